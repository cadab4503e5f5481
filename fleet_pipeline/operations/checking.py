"""Applies the row rules to a block of a file."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from fleet_pipeline.database import Session
from fleet_pipeline.operations.entity import KEY_SEPARATOR
from fleet_pipeline.operations.projects import Project
from fleet_pipeline.operations.references import Resolver, joined
from fleet_pipeline.operations.rules import RowRule, Rows
from fleet_pipeline.tabular import NO_ISSUES, Block, Sheet


@dataclass(frozen=True)
class Checked:
    rows: pa.Array
    values: dict[str, pa.Array]
    errors: pa.Table
    warnings: pa.Table


class Checker:
    """Reads its registers when it is made. After that it needs no database, and any thread may use it."""

    def __init__(
        self,
        session: Session,
        project: Project,
        sheet: Sheet,
        key: Sequence[str],
        rules: Sequence[RowRule],
    ) -> None:
        self._resolver = Resolver(session, project, sheet)
        self._key = key
        self._rules = rules

    def check(self, block: Block) -> Checked:
        rows = Rows(block, dict(block.values))
        errors, warnings = [NO_ISSUES], [NO_ISSUES]
        for column, found in self._resolver.resolve(rows):
            (warnings if column.lenient else errors).append(found)
        errors += [found for rule in self._rules for found in rule.check(rows)]
        broken = pa.concat_tables(errors)
        if len(block.ragged_rows):
            # Its cells read as empty, and its one fault is named already.
            broken = broken.filter(pc.invert(pc.is_in(broken["row"], block.ragged_rows)))
        return Checked(
            block.rows,
            rows.values,
            self._with_keys(pa.concat_tables([block.issues, broken]), rows),
            self._with_keys(pa.concat_tables(warnings), rows),
        )

    def _with_keys(self, found: pa.Table, rows: Rows) -> pa.Table:
        if not found.num_rows:
            return found
        places = pc.subtract(found["row"].combine_chunks(), rows.block.rows[0])
        parts = [
            pc.coalesce(rows.values[name].take(places).cast(pa.string()), rows.block.text[name].take(places))
            for name in self._key
        ]
        return found.set_column(found.schema.get_field_index("key"), "key", joined(parts, KEY_SEPARATOR))
