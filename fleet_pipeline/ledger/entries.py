"""Reading and writing one sender's part of the ledger."""

import json
import secrets
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from fleet_pipeline.database import Session, now
from fleet_pipeline.errors import SetupError
from fleet_pipeline.ledger.tables import batches, deliveries

STAMP = "%Y%m%dT%H%M%SZ"


class Status(StrEnum):
    PENDING = "pending"
    HELD = "held"
    LOADED = "loaded"
    REJECTED = "rejected"
    WITHDRAWN = "withdrawn"
    """Replaced, renamed or deleted before it was read, or put back to wait for a file that was."""
    VALIDATED = "validated"
    """Read by a lease import that stores nothing, and left where it was."""


@dataclass(frozen=True)
class Batch:
    id: int
    name: str
    """The container and a time, as in `north__20270102T060000Z`: sortable, and Dagster's partition key."""
    container: str
    created_at: datetime
    revision: int
    """Rises with every change to one of its deliveries."""
    shown_revision: int
    """The revision that Dagster shows."""

    @staticmethod
    def container_of(name: str) -> str:
        return name.rpartition("__")[0]


@dataclass(frozen=True)
class Delivery:
    """One arrival of one file. Ids rise in order of arrival."""

    id: int
    batch_id: int
    container: str
    name: str
    kind: str | None
    """The entity, or the file's part in a lease import. None if its name says neither."""
    token: str
    """Unguessable, so that a sender can't occupy the names under which the file will be stored."""
    size: int
    arrived_at: datetime
    """By the storage's clock, or the sender's."""
    received_at: datetime
    root_version: str | None
    """The version that lies at the container's root, if one does."""
    sha256: str | None
    """Set once the original is in custody."""
    status: Status
    due_in_drop: int | None
    """While the file awaits a verdict: its turn. Files that were noticed together share one."""
    superseded_by: int | None
    """The redelivery that took a rejected file's place."""
    decided_at: datetime | None
    location: str | None
    """Where it lies in `archive/` or `error/`, or will once it is filed."""
    unfiled: bool
    """The container does not show the ledger's verdict yet."""
    outcome: dict[str, Any]
    """Counts and the first issues, in whatever form its import keeps them."""

    @classmethod
    def from_row(cls, row: sa.Row[Any]) -> "Delivery":
        values = {column.name: row._mapping[column] for column in deliveries.columns}
        return cls(**{**values, "status": Status(row.status), "outcome": json.loads(row.outcome or "{}")})


class Ledger:
    """Whoever writes through it holds the lock that is named for the container."""

    def __init__(self, session: Session, container: str) -> None:
        self.session = session
        self.container = container

    def open_batch(self) -> Batch:
        created_at = now()
        latest = self.batches(newest=1)
        # Names have whole seconds, and must stay distinct and in order whatever the clock does.
        named_for = created_at
        if latest:
            previous = datetime.strptime(latest[0].name.rpartition("__")[2], STAMP).replace(tzinfo=UTC)
            named_for = max(created_at, previous.replace(tzinfo=None) + timedelta(seconds=1))
        values: dict[str, Any] = {
            "name": f"{self.container}__{named_for:{STAMP}}",
            "container": self.container,
            "created_at": created_at,
            "revision": 0,
            "shown_revision": 0,
        }
        with self.session.transaction():
            return Batch(self.session.insert(batches, **values), **values)

    def batches(self, *conditions: sa.ColumnElement[bool], newest: int | None = None) -> list[Batch]:
        """Newest first."""
        query = sa.select(batches).where(batches.c.container == self.container, *conditions)
        return [Batch(*row) for row in self.session.rows(query.order_by(batches.c.id.desc()).limit(newest))]

    def batch(self, name: str) -> Batch:
        for found in self.batches(batches.c.name == name):
            return found
        raise SetupError(f"The ledger has no batch {name!r}.")

    def mark_shown(self, batch: Batch) -> None:
        with self.session.transaction():
            self.session.execute(
                batches.update().where(batches.c.id == batch.id).values(shown_revision=batch.revision)
            )

    def next_drop(self) -> int:
        """A turn after that of every file that is due."""
        due = self.find(deliveries.c.due_in_drop > 0)
        return max((delivery.due_in_drop or 0 for delivery in due), default=0) + 1

    def register(
        self,
        batch_id: int,
        name: str,
        kind: str | None,
        *,
        drop: int,
        size: int,
        arrived_at: datetime,
        root_version: str | None = None,
        token: str | None = None,
        sha256: str | None = None,
    ) -> Delivery:
        """Note a file that lies at the root, or that `Custody.receive` has taken in."""
        values: dict[str, Any] = dict.fromkeys(deliveries.c.keys()) | {
            "batch_id": batch_id,
            "container": self.container,
            "name": name,
            "kind": kind,
            "token": token or new_token(),
            "size": size,
            "arrived_at": arrived_at.astimezone(UTC).replace(tzinfo=None)
            if arrived_at.tzinfo
            else arrived_at,
            "received_at": now(),
            "root_version": root_version,
            "sha256": sha256,
            "status": Status.PENDING,
            "due_in_drop": drop,
            "unfiled": False,
        }
        del values["id"]
        with self.session.transaction():
            self._revise(batch_id)
            return Delivery(**{**values, "id": self.session.insert(deliveries, **values), "outcome": {}})

    def update(self, delivery: Delivery, **changes: Any) -> Delivery:
        values = {**changes, "outcome": json.dumps(changes["outcome"])} if "outcome" in changes else changes
        with self.session.transaction():
            self.session.execute(deliveries.update().where(deliveries.c.id == delivery.id).values(values))
            if changes.keys() & {"status", "outcome", "superseded_by"}:
                self._revise(delivery.batch_id)
        return replace(delivery, **changes)

    def withdraw(self, delivery: Delivery) -> Delivery:
        """Note that a file was not read. A rejection that it was to correct stands again."""
        with self.session.transaction():
            in_batch = deliveries.c.batch_id == delivery.batch_id
            for rejected in self.find(in_batch, deliveries.c.superseded_by == delivery.id):
                self.update(rejected, superseded_by=None)
            return self.update(delivery, status=Status.WITHDRAWN, due_in_drop=None, root_version=None)

    def find(self, *conditions: sa.ColumnElement[bool]) -> list[Delivery]:
        """Oldest first."""
        return sorted(self._select(sa.select(deliveries), *conditions), key=lambda delivery: delivery.id)

    def latest(self, *conditions: sa.ColumnElement[bool]) -> Delivery | None:
        query = sa.select(deliveries).order_by(deliveries.c.id.desc()).limit(1)
        return next(iter(self._select(query, *conditions)), None)

    def waiting(self) -> list[Delivery]:
        return self.find(deliveries.c.status.in_([Status.PENDING, Status.HELD]))

    def unfiled(self) -> list[Delivery]:
        return self.find(deliveries.c.unfiled == sa.true())

    def _select(self, query: sa.Select[Any], *conditions: sa.ColumnElement[bool]) -> list[Delivery]:
        rows = self.session.rows(query.where(deliveries.c.container == self.container, *conditions))
        return [Delivery.from_row(row) for row in rows]

    def _revise(self, batch_id: int) -> None:
        self.session.execute(
            batches.update().where(batches.c.id == batch_id).values(revision=batches.c.revision + 1)
        )


def new_token() -> str:
    return secrets.token_hex(8)
