"""The tags of runs."""

import dagster as dg

from fleet_pipeline.ledger import Batch

CONTAINER = "fleet/container"
"""A project's name, or `lease-` and a company's. The run queue starts one run at a time for each value."""
REVISION = "fleet/revision"
"""The batch's revision in the ledger when a sensor asked for the run."""
BACKFILL = "dagster/backfill"
PARTITION = "dagster/partition"
PRIORITY = "dagster/priority"


def batch_tags(batch: Batch) -> dict[str, str]:
    return {CONTAINER: batch.container, REVISION: str(batch.revision)}


def asked_for_by_ledger(run: dg.DagsterRun) -> bool:
    """Not a backfill, a launch by hand or a re-execution."""
    return REVISION in run.tags and not run.parent_run_id


def tag_with_container(context: dg.AssetExecutionContext) -> None:
    """Dagster gives a backfill's runs no tags by partition, so they tag themselves."""
    if CONTAINER not in context.run.tags:
        run_id, container = context.run.run_id, Batch.container_of(context.partition_key)
        context.instance.add_run_tags(run_id, {CONTAINER: container})
