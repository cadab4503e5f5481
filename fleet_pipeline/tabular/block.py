"""A run of data rows, as typed columns."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fleet_pipeline.tabular.buffers import from_numpy, mask, present
from fleet_pipeline.tabular.cells import Grid
from fleet_pipeline.tabular.columns import Column
from fleet_pipeline.tabular.faults import NO_ISSUES, gathered, issues
from fleet_pipeline.tabular.reading import Reading, WholeFile
from fleet_pipeline.tabular.wording import quoted


class Block:
    rows: pa.Array
    """The number of each data row in the file, from 1."""
    text: dict[str, pa.Array]
    """Each column's trimmed cells: null where empty or absent, and in ragged rows."""
    values: dict[str, pa.Array]
    """Each column's typed values: also null where the cell failed."""
    issues: pa.Table

    def __init__(
        self,
        grid: Grid,
        first_row: int,
        columns: Sequence[Column],
        positions: Mapping[str, int],
        file: WholeFile,
        cell_count: int,
    ) -> None:
        self._grid = grid
        self.rows = row_numbers(grid, first_row)
        self.text, self.values = {}, {}
        found = [self._wrong_cell_counts(file.separator, cell_count)]
        for column in columns:
            position = positions.get(column.name)
            text = pa.nulls(len(grid), pa.string()) if position is None else grid.text[position]
            cells = Reading(column.name, column.label, text, self.rows, file)
            is_empty = text.null_count == len(text)
            self.text[column.name] = text
            self.values[column.name] = (
                pa.nulls(len(text), column.arrow_type) if is_empty else column.read_cells(cells)
            )
            if column.required and text.null_count:
                missing = mask(~present(text) & ~grid.is_ragged)
                message = f"{column.label} is empty, but every row needs it."
                found.append(
                    issues("missing_value", message, where=missing, row=self.rows, column=column.name)
                )
            found += cells.found
        self.issues = gathered(found)
        if sum(table.num_rows > 0 for table in found) > 1:
            self.issues = self.issues.take(pc.sort_indices(self.issues["row"]))

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def ragged(self) -> dict[int, list[str]]:
        """The cells of each row that has too few or too many, by row number."""
        rows = self.rows.filter(mask(self._grid.is_ragged))
        return dict(zip(rows.to_pylist(), self._grid.ragged_cells.to_pylist(), strict=True))

    def _wrong_cell_counts(self, separator: str, expected: int) -> pa.Table:
        cells = self._grid.ragged_cells
        if len(cells) == 0:
            return NO_ISSUES
        rows, counts = self.rows.filter(mask(self._grid.is_ragged)), pc.list_value_length(cells)
        start = quoted(cells.values.take(cells.offsets[:-1]))
        name = "a tab" if separator == "\t" else f"'{separator}'"
        shifted = f"Put quotes around a value that holds {name}, and remove any extra cell."
        cases = [
            (
                pc.less,
                (" has only ", counts, f" of its {expected} cells. Give every column a cell, even if empty."),
            ),
            (pc.greater, (" has ", counts, f" cells instead of {expected}. {shifted}")),
            (pc.equal, (f" has a value in a column that has no name. {shifted}",)),
        ]
        found = gathered(
            [
                issues(
                    "wrong_cell_count",
                    "The row that starts with ",
                    start,
                    *problem,
                    where=compare(counts, expected),
                    row=rows,
                )
                for compare, problem in cases
            ]
        )
        return found if found["row"].num_chunks == 1 else found.take(pc.sort_indices(found["row"]))


def row_numbers(grid: Grid, first_row: int) -> pa.Array:
    return from_numpy(np.arange(first_row, first_row + len(grid), dtype=np.int32), pa.int32())
