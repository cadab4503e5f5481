"""The SQL database: sessions, portable types, migrations, and one small module per dialect."""

from fleet_pipeline.database.catalog import Argument, Procedure, Schema, View, metadata
from fleet_pipeline.database.dialect import Dialect
from fleet_pipeline.database.engine import Database
from fleet_pipeline.database.expressions import Comparable, Probe, Readable
from fleet_pipeline.database.session import Session
from fleet_pipeline.database.types import Exact, Instant, Words, now, sql_type

__all__ = [
    "Argument",
    "Comparable",
    "Database",
    "Dialect",
    "Exact",
    "Instant",
    "Probe",
    "Procedure",
    "Readable",
    "Schema",
    "Session",
    "View",
    "Words",
    "metadata",
    "now",
    "sql_type",
]
