"""The operational import's part of the schema."""

import sqlalchemy as sa

from fleet_pipeline.database import Dialect, Procedure
from fleet_pipeline.operations.entities import ENTITIES
from fleet_pipeline.operations.procedures import prepare, promote, validate
from fleet_pipeline.operations.references import REFERENCE_TABLES
from fleet_pipeline.operations.staging import Staging

# A declaration makes its tables on first use, so that a load pays only for those that it needs.
TABLES = [
    *(reference.table for reference in REFERENCE_TABLES.values()),
    *(table for entity in ENTITIES.values() for table in (entity.table, entity.history)),
]


def procedures(dialect: Dialect) -> list[Procedure]:
    return [
        step(Staging(entity, dialect))
        for entity in ENTITIES.values()
        for step in (prepare, validate, promote)
    ]


def work_tables(dialect: Dialect) -> list[sa.Table]:
    return [table for entity in ENTITIES.values() for table in Staging(entity, dialect).tables]
