"""Tables in the UI. Dagster shows their cells as text, where it would read a sender's Markdown as markup."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import dagster as dg

LONGEST_CELL = 500


def table(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> dg.TableMetadataValue:
    records = [{name: _cell(row.get(name)) for name in columns} for row in rows]
    counts = {name for record in records for name, value in record.items() if isinstance(value, int)}
    schema = dg.TableSchema([dg.TableColumn(name, "int" if name in counts else "string") for name in columns])
    return dg.MetadataValue.table([dg.TableRecord(record) for record in records], schema)


def _cell(value: Any) -> str | int:
    if isinstance(value, int):
        return value
    text = "" if value is None else str(value)
    return text if len(text) <= LONGEST_CELL else f"{text[:LONGEST_CELL]}…"
