"""Both imports' definitions, with what they share."""

import warnings

import dagster as dg

from fleet_pipeline.defs import alerts, lease, operations
from fleet_pipeline.defs.resources import resources


def definitions(executor: dg.ExecutorDefinition = dg.in_process_executor) -> dg.Definitions:
    """A run's steps share one process by default, as starting one takes longer than loading a daily file."""
    with warnings.catch_warnings():
        # Partitioned checks are a preview, which is why Dagster is pinned.
        warnings.simplefilter("ignore", dg.PreviewWarning)
        parts = [operations.definitions(), lease.definitions(), alerts.definitions()]
    return dg.Definitions.merge(*parts, dg.Definitions(resources=resources(), executor=executor))
