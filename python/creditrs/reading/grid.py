"""A sheet as it was saved: every cell is text, and nothing is yet known to be a header."""

import csv
import io
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple, Self, TypeAlias

import numpy as np
import pyarrow as pa

from creditrs import _core
from creditrs.errors import InputError
from creditrs.runtime import thread_count

Cells: TypeAlias = pa.ChunkedArray
Row: TypeAlias = list[str]


class Numbers(NamedTuple):
    """A column's plain numbers, with NaN elsewhere, and its other cells: None if they are many."""

    values: np.ndarray
    words: list[str] | None


class Grid:
    """Delimited UTF-8 text, which the core cuts into rows. Positions count from 0."""

    def __init__(self, text: bytes | memoryview, delimiter: str) -> None:
        self.delimiter = delimiter
        self._rows = _core.TextRows(text, ord(delimiter))

    @classmethod
    def of_rows(cls, rows: Iterable[Sequence[str]]) -> Self:
        """Hold a workbook's cells, so that they are read just as those of a text file are."""
        text = io.StringIO()
        csv.writer(text).writerows(rows)
        return cls(text.getvalue().encode(), ",")

    def __len__(self) -> int:
        return len(self._rows)

    def rows(self, positions: Iterable[int], width: int | None = None) -> list[Row]:
        """Return rows of trimmed cells, cut or padded to `width` if it is given."""
        rows = ([cell.rstrip("\0").strip() for cell in self._rows.row(at)] for at in positions)
        return [row if width is None else fitted(row, width) for row in rows]

    def spanning(self) -> list[int]:
        """Return the positions of the rows that take several lines."""
        return self._rows.spanning()

    def equal_to(self, row: Row) -> np.ndarray:
        """Mark the rows that equal `row`, but for empty cells at the end."""
        return self._rows.equal_to(row, _job())

    def columns(
        self,
        positions: np.ndarray,
        width: int,
        texts: Collection[int],
        numbers: Collection[int] = (),
        mark: str = ".",
    ) -> tuple[dict[int, Cells], dict[int, Numbers]]:
        """Read some columns of a table as `texts`, and others as `numbers` with this decimal mark.

        Raises
        ------
        InputError
            If a row has more than `width` cells.
        """
        texts, numbers = set(texts), set(numbers)
        kinds = "".join("n" if j in numbers else "t" if j in texts else "-" for j in range(width))
        values = np.empty((len(numbers), len(positions)))
        pieces, words, too_long, too_short = self._rows.columns(
            positions.astype(np.uintp), kinds, ord(mark), values, _job()
        )
        # Between spaces an empty cell leaves no trace, so the later ones would shift left.
        for at in (too_long, too_short if self.delimiter == " " else None):
            if at is not None:
                count = len(self._rows.row(at))
                raise InputError(
                    f"Row {at + 1} has {count} cells, but the header has {width}. "
                    f"Put quotes around text and numbers that contain {self.delimiter!r}, or pass "
                    "`delimiter` if that is not what separates the cells."
                )
        return (
            dict(zip(sorted(texts), map(_as_cells, pieces), strict=True)),
            dict(zip(sorted(numbers), map(Numbers, values, words), strict=True)),
        )


class StoredSheet(NamedTuple):
    """One of a file's sheets. Making its grid takes time, so that is left until it is wanted."""

    name: str
    n_cells: int
    grid: Callable[[], Grid]


def named_sheet(names: list[str], sheet: str | int) -> str:
    """Find the sheet that a user gives by its name or its number."""
    if str(sheet) in names:
        return str(sheet)
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(names):
        return names[int(sheet) - 1]
    raise InputError(
        f"It has no sheet {sheet!r}. Name one of {', '.join(map(repr, names))}, or count from 1."
    )


def fitted(row: Row, width: int) -> Row:
    """Cut a row to `width` cells, or pad it with empty ones."""
    return row[:width] + [""] * (width - len(row))


def _job() -> _core.Job:
    # Without the progress callback, which belongs to a study's fits.
    return _core.Job(thread_count(None))


def _as_cells(pieces: list[tuple[np.ndarray, np.ndarray]]) -> Cells:
    """View the core's offsets and bytes as Arrow text, in which an empty cell is null."""
    arrays = []
    for offsets, characters in pieces:
        filled = np.packbits(offsets[1:] > offsets[:-1], bitorder="little")
        buffers = [pa.py_buffer(part) for part in (filled, offsets, characters)]
        arrays.append(pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers))
    return pa.chunked_array(arrays, pa.string())
