"""A sheet as it was saved: every cell is text, and nothing is yet known to be a header."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Cells: TypeAlias = pa.ChunkedArray
Row: TypeAlias = list[str]


@dataclass(frozen=True)
class Grid:
    """Every cell of a sheet as text. Row ``i`` of the file is row ``order[i]`` of `cells`."""

    cells: pa.Table
    order: np.ndarray

    def __len__(self) -> int:
        return len(self.order)

    def rows(self, positions: Sequence[int] | np.ndarray) -> list[Row]:
        """Return rows with their cells trimmed. An empty cell is an empty text."""
        wanted = self.order[np.asarray(positions, dtype=np.intp)]
        # Slices are free, whereas `take` would first join all the pieces of every column.
        runs = np.split(wanted, np.flatnonzero(np.diff(wanted) != 1) + 1)
        table = pa.concat_tables(self._slice(run) for run in runs).combine_chunks()
        columns = ([(cell or "").strip() for cell in c.to_pylist()] for c in table.columns)
        return [list(row) for row in zip(*columns, strict=True)]

    def columns(self, positions: np.ndarray) -> list[Cells]:
        """Return every column at many rows, without a copy where they lie together."""
        wanted = self.order[positions]
        together = (np.diff(wanted) == 1).all()
        return (self._slice(wanted) if together else self.cells.take(wanted)).columns

    def equal_to(self, row: Row) -> np.ndarray:
        """Mark the rows of the file that equal `row`."""
        same, candidates = np.ones(len(self), dtype=bool), self.cells
        for j, text in enumerate(row):
            if not len(candidates):
                break
            equal = pc.equal(pc.utf8_trim_whitespace(candidates[j]), text).fill_null(not text)
            if not pc.all(equal).as_py():
                same[same], candidates = equal.to_numpy(), candidates.filter(equal)
        return same[self.order]

    def _slice(self, run: np.ndarray) -> pa.Table:
        return self.cells.slice(run[0] if len(run) else 0, len(run))


def text_schema(width: int) -> pa.Schema:
    """Describe columns of text that are named by their position."""
    return pa.schema([(str(j), pa.string()) for j in range(width)])


def table_of_rows(rows: Iterable[Sequence[str | None]], width: int) -> pa.Table:
    """Turn rows of `width` cells into columns."""
    columns = list(zip(*rows, strict=True)) or [()] * width
    return pa.table(columns, schema=text_schema(width))
