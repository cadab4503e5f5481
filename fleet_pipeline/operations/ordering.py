"""Puts a large file's staged rows in an order that the stored table's indexes take quickly.

Looking up, updating and inserting keys that come in no order takes two to three times as long.
"""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa

from fleet_pipeline.operations.entity import Entity
from fleet_pipeline.operations.staging import Staging

FEWEST_ROWS = 10_000
MOST_DESCENTS = 100
"""In a file that counts as in order."""
STRETCH_ROWS = 1_000_000


def descents(entity: Entity, values: Mapping[str, pa.Array]) -> int:
    """How often a block's key is below the one before it."""
    leading = values[entity.key[0]]
    return int(pc.less(leading[1:], leading[:-1]).true_count)


def best_order(staging: Staging, staged_rows: int, all_descents: int) -> list[sa.ColumnElement[Any]]:
    """Empty if the file's own order will do."""
    entity, rows = staging.entity, staging.rows
    if staged_rows < FEWEST_ROWS:
        return []
    if all_descents > MOST_DESCENTS:
        return [rows.c[name] for name in entity.key]
    if entity.indexes and staged_rows > STRETCH_ROWS:
        # A stretch's keys lie on few pages, which stay in the cache while the second index is swept.
        return [rows.c.source_row // STRETCH_ROWS, *(rows.c[name] for name in entity.indexes[0])]
    return []
