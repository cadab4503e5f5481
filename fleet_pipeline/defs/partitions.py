"""Keeps a set of partitions in step with the ledger's batches."""

import dagster as dg
import sqlalchemy as sa

from fleet_pipeline.database import Session
from fleet_pipeline.ledger import batches

# Well below any database's limit on a statement's parameters.
KEYS_AT_ONCE = 5_000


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
