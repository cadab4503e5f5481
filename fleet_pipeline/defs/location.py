"""Both imports' definitions, with what they share."""

import warnings
from importlib import import_module
from importlib.util import find_spec

import dagster as dg

from fleet_pipeline.defs import alerts, operations
from fleet_pipeline.defs.resources import resources


def definitions(executor: dg.ExecutorDefinition = dg.in_process_executor) -> dg.Definitions:
    """A run's steps share one process by default, as starting one takes longer than loading a daily file."""
    with warnings.catch_warnings():
        # Partitioned checks are a preview, which is why Dagster is pinned.
        warnings.simplefilter("ignore", dg.PreviewWarning)
        parts = [operations.definitions(), alerts.definitions()]
        if find_spec("fleet_pipeline.defs.lease"):
            parts.append(import_module("fleet_pipeline.defs.lease").definitions())
    return dg.Definitions.merge(*parts, dg.Definitions(resources=resources(), executor=executor))
