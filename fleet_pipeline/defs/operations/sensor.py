"""The sensor that turns settled files into partitions and runs."""

from functools import partial

import dagster as dg
import sqlalchemy as sa

from fleet_pipeline.defs.dispatch import Dispatch
from fleet_pipeline.defs.operations.assets import BATCHES, batch_job
from fleet_pipeline.defs.partitions import show_ledger
from fleet_pipeline.defs.resources import Fleet
from fleet_pipeline.defs.scanning import scan
from fleet_pipeline.ledger import batches
from fleet_pipeline.operations.intake import batches_with_work, claim_arrivals
from fleet_pipeline.operations.projects import all_projects, projects

OF_A_PROJECT = sa.exists().where(projects.c.name == batches.c.container)


# The daemon leaves 5 s between ticks. Asking for exactly that would often skip one.
@dg.sensor(job=batch_job, minimum_interval_seconds=1, default_status=dg.DefaultSensorStatus.RUNNING)
def new_deliveries(context: dg.SensorEvaluationContext, fleet: Fleet) -> dg.SensorResult:
    """Lists each project's container, and runs every batch that the ledger has work for. It reads no file."""
    dispatch = Dispatch(context.instance, batch_job.name)
    with fleet.open() as installation, installation.database.session() as session:
        looks = {
            each.name: partial(claim_arrivals, installation, session, each) for each in all_projects(session)
        }
        faults = scan(context, session, installation.settings, looks)
        dispatch.request(batches_with_work(session))
        show_ledger(context.instance, BATCHES, session, OF_A_PROJECT, dispatch)
    return dispatch.result(faults)
