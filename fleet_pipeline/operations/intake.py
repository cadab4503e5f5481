"""Enters new files in the ledger, each in its batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from fleet_pipeline.database import Session
from fleet_pipeline.installation import Installation
from fleet_pipeline.ledger import (
    Batch,
    Custody,
    Delivery,
    Ledger,
    Status,
    batches,
    deliveries,
    settled_arrivals,
)
from fleet_pipeline.operations.entities import AWAITED, ENTITIES
from fleet_pipeline.operations.holds import holder
from fleet_pipeline.operations.naming import entity_of
from fleet_pipeline.operations.projects import Project, projects

MOST_FILES_PER_BATCH = 5_000


@dataclass(frozen=True)
class Arrival:
    name: str
    size: int
    arrived_at: datetime
    root_version: str | None = None
    token: str | None = None
    sha256: str | None = None


def register_drop(ledger: Ledger, arrivals: Sequence[Arrival]) -> list[Delivery]:
    """Files that came together. One with the name of a rejected file rejoins its batch; the rest open one."""
    registered = []
    with ledger.session.transaction():
        drop = ledger.next_drop()
        standing = ledger.find(deliveries.c.status == Status.REJECTED, deliveries.c.superseded_by.is_(None))
        rejected_as: dict[str, list[Delivery]] = {}
        for rejected in standing:
            rejected_as.setdefault(rejected.name.casefold(), []).append(rejected)
        new_batch = None
        rejoined = set()
        for arrival in arrivals:
            if replaced := rejected_as.pop(arrival.name.casefold(), []):
                batch_id = replaced[-1].batch_id
                rejoined.add(batch_id)
            else:
                new_batch = new_batch or ledger.open_batch()
                batch_id = new_batch.id
            delivery = ledger.register(batch_id, kind=entity_of(arrival.name), drop=drop, **vars(arrival))
            registered.append(delivery)
            for rejected in replaced[-1:]:
                ledger.update(rejected, superseded_by=delivery.id, due_in_drop=None)
        # A batch that is rejoined runs again, which gives its other rejected files another try.
        for others in rejected_as.values():
            for rejected in others:
                if rejected.batch_id in rejoined and rejected.kind:
                    ledger.update(rejected, due_in_drop=drop)
    return registered


def claim_arrivals(installation: Installation, session: Session, project: Project) -> list[Delivery]:
    """Register a project's settled files, reading none. Does nothing while a load of the project runs."""
    with session.lock(project.name, wait=False) as ours:
        if not ours:
            return []
        ledger = Ledger(session, project.name)
        entries = settled_arrivals(Custody(installation.storage, ledger), installation.settle_seconds)
        # What a batch has no room for makes the next one, so it must not be what the others wait for.
        taken = set(
            sorted(entries, key=lambda entry: entity_of(entry.name) not in AWAITED)[:MOST_FILES_PER_BATCH]
        )
        arrivals = [
            Arrival(each.name, each.size, each.arrived_at, each.version) for each in entries if each in taken
        ]
        return register_drop(ledger, arrivals) if arrivals else []


def batches_with_work(session: Session) -> list[Batch]:
    """Every project's batches that a run would advance, in the order in which to run them."""
    unfinished = sa.union_all(
        sa.select(deliveries).where(deliveries.c.due_in_drop > 0),
        sa.select(deliveries).where(deliveries.c.unfiled == sa.true()),
        sa.select(deliveries)
        .join(projects, projects.c.name == deliveries.c.container)
        .where(deliveries.c.status == Status.HELD),
    )
    names = set(session.fetch_all(sa.select(projects.c.name))["name"].to_pylist())
    turns: dict[int, tuple[int, bool]] = {}
    releasable: dict[tuple[int, str], bool] = {}
    for delivery in map(Delivery.from_row, session.rows(unfinished)):
        if delivery.container not in names:
            continue
        if delivery.status is Status.HELD and not delivery.unfiled:
            case = delivery.batch_id, delivery.kind or ""
            if case not in releasable:
                waits_for = ENTITIES[case[1]].waits_for
                releasable[case] = not holder(
                    Ledger(session, delivery.container), waits_for, delivery.batch_id
                )
            if not releasable[case]:
                continue
        turn = delivery.due_in_drop or 0, delivery.kind not in AWAITED
        turns[delivery.batch_id] = min(turn, turns.get(delivery.batch_id, turn))
    return [
        Batch(*row)
        for batch_id in sorted(turns, key=lambda each: (turns[each], each))
        for row in session.rows(sa.select(batches).where(batches.c.id == batch_id))
    ]
