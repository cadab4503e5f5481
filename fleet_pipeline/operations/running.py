"""The order in which deliveries get their verdicts. Dagster's assets and `load` both run through here.

The order follows from the ledger alone. A run first finishes every earlier drop, so the result
is the same whichever run starts first, and whichever assets it selects.
"""

from dataclasses import dataclass, field

from fleet_pipeline.errors import retrying
from fleet_pipeline.installation import Installation
from fleet_pipeline.ledger import Batch, Delivery, Status, deliveries
from fleet_pipeline.operations.entities import ENTITIES
from fleet_pipeline.operations.holds import holder
from fleet_pipeline.operations.judging import Judge
from fleet_pipeline.operations.projects import find_project
from fleet_pipeline.operations.verdict import Verdict

KINDS = [*ENTITIES, None]
"""None stands for the files whose names give no entity."""


@dataclass
class Run:
    judge: Judge
    judged: dict[int, tuple[Delivery, Verdict]] = field(default_factory=dict)
    """By delivery id, in the order of judging: the delivery as it was before, and its verdict."""

    def finish_drops(self, last: int) -> None:
        for drop in sorted({each.due_in_drop or 0 for each in self._due(last)}):
            self.take_turns(drop)

    def take_turns(self, drop: int) -> None:
        held = self.judge.ledger.find(deliveries.c.status == Status.HELD)
        for kind in sorted({each.kind for each in [*held, *self._due(drop)]}, key=KINDS.index):
            self.take_turn(kind, drop)

    def take_turn(self, kind: str | None, drop: int, replays: list[Delivery] | None = None) -> None:
        """Judge one kind's files that are due or held, oldest first."""
        ledger = self.judge.ledger
        held = ledger.find(deliveries.c.status == Status.HELD, deliveries.c.kind == kind)
        turn = {each.id: each for each in [*(replays or []), *held, *self._due(drop)] if each.kind == kind}
        for _, delivery in sorted(turn.items()):
            self._judge(delivery)

    def hold_followers(self, kind: str | None, drop: int) -> None:
        """Dagster skips what follows a rejected file, so those files are held and secured here."""
        for delivery in self._due(drop):
            waits_for = ENTITIES[delivery.kind].waits_for if delivery.kind else None
            if waits_for and waits_for.entity == kind and self.judge.holder_of(delivery):
                self._judge(delivery)

    def _due(self, drop: int) -> list[Delivery]:
        return self.judge.ledger.find(deliveries.c.due_in_drop.between(1, drop))

    def _judge(self, delivery: Delivery) -> None:
        if verdict := self.judge.judge(delivery):
            self.judged[delivery.id] = delivery, verdict


@dataclass(frozen=True)
class EntityResult:
    """Where one entity of one batch stands after its turn."""

    batch: Batch
    files: list[Delivery]
    """Oldest first, without those that were withdrawn or that a redelivery has superseded."""
    replays: dict[int, Verdict]
    """By delivery id, what reading a decided file again gave. A loaded file stays loaded whatever that is."""
    holds_others: bool
    """A rejected file of this entity, in this batch, holds the entities that wait for it."""


def run_entity(
    installation: Installation, batch_name: str, kind: str | None, *, replay: bool
) -> EntityResult:
    """Do one entity's part of a batch. With `replay`, files that have a verdict are read again too."""

    def attempt() -> EntityResult:
        with installation.custody(Batch.container_of(batch_name)) as custody:
            ledger = custody.ledger
            in_batch = deliveries.c.batch_id == ledger.batch(batch_name).id
            run = Run(Judge(installation, custody, find_project(ledger.session, ledger.container)))
            run.judge.mend()
            drop = max((each.due_in_drop or 0 for each in ledger.find(in_batch)), default=0)
            run.finish_drops(drop - 1)
            if waits_for := ENTITIES[kind].waits_for if kind else None:
                run.take_turn(waits_for.entity, drop)

            standing = (
                in_batch,
                deliveries.c.kind == kind,
                deliveries.c.status != Status.WITHDRAWN,
                deliveries.c.superseded_by.is_(None),
            )
            replays = ledger.find(*standing, deliveries.c.decided_at.is_not(None)) if replay and kind else []
            run.take_turn(kind, drop, replays)
            run.hold_followers(kind, drop)

            batch = ledger.batch(batch_name)
            awaiting = {
                each.waits_for
                for each in ENTITIES.values()
                if each.waits_for and each.waits_for.entity == kind
            }
            holders = [holder(ledger, each, batch.id) for each in awaiting]
            return EntityResult(
                batch,
                ledger.find(*standing),
                {each.id: run.judged[each.id][1] for each in replays if each.id in run.judged},
                any(each and each.batch_id == batch.id for each in holders),
            )

    return retrying(attempt)
