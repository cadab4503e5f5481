"""The sensor that turns settled files into partitions and runs."""

from functools import partial

import dagster as dg
import sqlalchemy as sa

from fleet_pipeline.database import Session
from fleet_pipeline.defs.dispatch import Dispatch
from fleet_pipeline.defs.operations.assets import BATCHES, batch_job
from fleet_pipeline.defs.partitions import add_missing_partitions
from fleet_pipeline.defs.resources import Fleet
from fleet_pipeline.defs.scanning import scan
from fleet_pipeline.ledger import Batch, batches
from fleet_pipeline.operations.intake import batches_with_work, claim_arrivals
from fleet_pipeline.operations.projects import all_projects, projects

OF_A_PROJECT = sa.exists().where(projects.c.name == batches.c.container)
MOST_RUNS_THAT_ONLY_SHOW = 10
MOST_SHOWN_AGAIN = 50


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
        if (room := MOST_RUNS_THAT_ONLY_SHOW - dispatch.queued) > 0:
            dispatch.request(_unshown(session, room), priority=0)
        _show_again(session, add_missing_partitions(context.instance, BATCHES, session, OF_A_PROJECT))
    return dispatch.result(faults)


def _unshown(session: Session, most: int) -> list[Batch]:
    """Batches that changed outside their own runs: through `load`, a backfill or the release of a hold."""
    changed = sa.select(batches).where(batches.c.revision != batches.c.shown_revision, OF_A_PROJECT)
    return [Batch(*row) for row in session.rows(changed.order_by(batches.c.id).limit(most))]


def _show_again(session: Session, added: list[str]) -> None:
    """If Dagster has lost its state, the latest batches get their verdicts back. A backfill does the rest."""
    lost = batches.c.name.in_(added[-MOST_SHOWN_AGAIN:]), batches.c.shown_revision > 0
    if added and session.rows(sa.select(batches.c.id).where(*lost)):
        with session.transaction():
            session.execute(batches.update().where(*lost).values(shown_revision=0))
