"""Reports the assets that no run materializes, which the lineage would otherwise show as missing."""

import json

import dagster as dg
import sqlalchemy as sa

from fleet_pipeline.defs.operations.lineage import CONTAINERS, REFERENCE_DATA, view_sources
from fleet_pipeline.defs.resources import Fleet
from fleet_pipeline.operations.projects import projects
from fleet_pipeline.operations.references import REFERENCE_TABLES

# A new vehicle makes no loaded batch out of date.
NEVER_STALE = {"dagster/data_version": "1"}


@dg.sensor(minimum_interval_seconds=60, default_status=dg.DefaultSensorStatus.RUNNING)
def registered_data(context: dg.SensorEvaluationContext, fleet: Fleet) -> dg.SensorResult:
    """Shows in the lineage how many projects, vehicles, components and codes are registered."""
    with fleet.open() as installation, installation.database.session() as session:

        def rows(table: sa.Table) -> int:
            return int(session.scalar(sa.select(sa.func.count()).select_from(table)))

        found = {
            CONTAINERS: {"projects": rows(projects)},
            REFERENCE_DATA: {name: rows(reference.table) for name, reference in REFERENCE_TABLES.items()},
        }
    found |= {key: {} for key in view_sources()}
    known = json.loads(context.cursor or "{}")
    return dg.SensorResult(
        asset_events=[
            dg.AssetMaterialization(key, metadata=counts, tags=NEVER_STALE)
            for key, counts in found.items()
            if known.get(key.to_user_string()) != counts
        ],
        cursor=json.dumps({key.to_user_string(): counts for key, counts in found.items()}),
    )
