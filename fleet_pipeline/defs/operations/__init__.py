"""The operational import in Dagster."""

import dagster as dg

from fleet_pipeline.defs.operations import overdue
from fleet_pipeline.defs.operations.assets import batch_assets, batch_job
from fleet_pipeline.defs.operations.census import registered_data
from fleet_pipeline.defs.operations.lineage import surrounding_specs
from fleet_pipeline.defs.operations.sensor import new_deliveries
from fleet_pipeline.settings import Settings


def definitions() -> dg.Definitions:
    settings = Settings.from_environment()
    return dg.Definitions(
        assets=[*batch_assets(settings), *surrounding_specs(settings)],
        asset_checks=[overdue.on_time],
        jobs=[batch_job, overdue.job],
        sensors=[new_deliveries, overdue.overdue_deliveries, registered_data],
    )
