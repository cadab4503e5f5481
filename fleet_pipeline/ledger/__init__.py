"""The record of every delivery, and the custody of its bytes. Both imports keep theirs here."""

from fleet_pipeline.ledger.arrivals import settled_arrivals
from fleet_pipeline.ledger.crashes import CrashLog, GivenUp
from fleet_pipeline.ledger.custody import ORIGINALS, Custody, OriginalAltered, stored_name, stored_stem
from fleet_pipeline.ledger.entries import Batch, Delivery, Ledger, Status
from fleet_pipeline.ledger.tables import batches, deliveries

__all__ = [
    "ORIGINALS",
    "Batch",
    "CrashLog",
    "Custody",
    "Delivery",
    "GivenUp",
    "Ledger",
    "OriginalAltered",
    "Status",
    "batches",
    "deliveries",
    "settled_arrivals",
    "stored_name",
    "stored_stem",
]
