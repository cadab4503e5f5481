"""Holds. None is stored: each follows from the ledger's verdicts, so none can outlive its cause."""

from fleet_pipeline.ledger import Delivery, Ledger, Status, deliveries
from fleet_pipeline.operations.entity import WaitsFor


def holder(ledger: Ledger, waits_for: WaitsFor | None, batch_id: int) -> Delivery | None:
    """The rejected file that holds those of a batch's files which wait for its entity."""
    if waits_for is None:
        return None
    of_entity = deliveries.c.kind == waits_for.entity
    in_scope = [deliveries.c.batch_id == batch_id] if waits_for.same_batch_only else []
    rejected = ledger.latest(of_entity, deliveries.c.status == Status.REJECTED, *in_scope)
    if rejected and not ledger.latest(
        of_entity, deliveries.c.status == Status.LOADED, deliveries.c.id > rejected.id
    ):
        return rejected
    return None
