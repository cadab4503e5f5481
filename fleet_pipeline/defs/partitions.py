"""Keeps a set of partitions in step with the ledger's batches."""

import dagster as dg
import sqlalchemy as sa

from fleet_pipeline.database import Session
from fleet_pipeline.defs.dispatch import Dispatch
from fleet_pipeline.ledger import Batch, batches

# Well below any database's limit on a statement's parameters.
KEYS_AT_ONCE = 5_000
MOST_RUNS_THAT_ONLY_SHOW = 10
MOST_SHOWN_AGAIN = 50


def show_ledger(
    instance: dg.DagsterInstance,
    partitions: dg.DynamicPartitionsDefinition,
    session: Session,
    belongs: sa.ColumnElement[bool],
    dispatch: Dispatch,
) -> None:
    """End a tick: add the missing partitions and, if the queue has room, runs that show what it lacks."""
    if (room := MOST_RUNS_THAT_ONLY_SHOW - dispatch.queued) > 0:
        dispatch.request(_unshown(session, belongs, room), priority=0)
    _show_again(session, add_missing_partitions(instance, partitions, session, belongs))
    # A request for a partition that somebody has deleted would fail the tick, for every sender.
    if partitions.name and dispatch.requests:
        instance.add_dynamic_partitions(
            partitions.name, [str(each.partition_key) for each in dispatch.requests]
        )


def add_missing_partitions(
    instance: dg.DagsterInstance,
    partitions: dg.DynamicPartitionsDefinition,
    session: Session,
    belongs: sa.ColumnElement[bool],
) -> list[str]:
    """Give every batch that `belongs` selects its partition. Returns the new keys, oldest first."""
    assert partitions.name
    names = sa.select(batches.c.name).where(belongs)
    # New batches are at one end and a loss of Dagster's state shows at the other, so most ticks stop here.
    ends = [session.scalar(names.order_by(order).limit(1)) for order in (batches.c.id, batches.c.id.desc())]
    if all(instance.has_dynamic_partition(partitions.name, name) for name in ends if name):
        return []
    known = set(instance.get_dynamic_partitions(partitions.name))
    missing = [name for (name,) in session.rows(names.order_by(batches.c.id)) if name not in known]
    for start in range(0, len(missing), KEYS_AT_ONCE):
        instance.add_dynamic_partitions(partitions.name, missing[start : start + KEYS_AT_ONCE])
    return missing


def _unshown(session: Session, belongs: sa.ColumnElement[bool], most: int) -> list[Batch]:
    """Batches that changed outside their own runs: through a command, a backfill or the release of a hold."""
    changed = sa.select(batches).where(batches.c.revision != batches.c.shown_revision, belongs)
    return [Batch(*row) for row in session.rows(changed.order_by(batches.c.id).limit(most))]


def _show_again(session: Session, added: list[str]) -> None:
    """If Dagster has lost its state, the latest batches get their verdicts back. A backfill does the rest."""
    lost = batches.c.name.in_(added[-MOST_SHOWN_AGAIN:]), batches.c.shown_revision > 0
    if added and session.rows(sa.select(batches.c.id).where(*lost)):
        with session.transaction():
            session.execute(batches.update().where(*lost).values(shown_revision=0))
