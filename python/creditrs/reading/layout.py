"""Finding the table among a sheet's titles, units, summaries and footnotes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from creditrs.errors import InputError
from creditrs.reading.dates import is_date
from creditrs.reading.numbers import Cells, is_missing, is_number

HEAD_ROWS = 60
_EDGE_ROWS = 30
_JUDGED = 200
_SUMMARY = re.compile(
    r"(grand |sub-?|weighted )?(totals?|sum|summe|summary|averages?|avg|mean|median|min(imum)?"
    r"|max(imum)?|count|std\.? ?dev\w*|合计|总计|平均值?|均值|中位[数值]|합계|평균)\W*(\(.*\))?"
    r"|.*\(\d[\d,]* (securities|companies|firms|members)\)",
    re.IGNORECASE,
)
Row = list[str]


@dataclass(frozen=True)
class Grid:
    """Every cell of a sheet as text. Row ``i`` of the file is row ``order[i]`` of `cells`."""

    cells: pa.Table
    order: np.ndarray

    def rows(self, positions: Sequence[int] | np.ndarray) -> list[Row]:
        """Return a few rows, trimmed."""
        picked = [self.cells.slice(self.order[position], 1) for position in positions]
        table = pa.concat_tables(picked or [self.cells.slice(0, 0)])
        columns = ([(cell or "").strip() for cell in c.to_pylist()] for c in table.columns)
        return [list(row) for row in zip(*columns, strict=True)]

    def columns(self, positions: np.ndarray) -> list[Cells]:
        """Return every column at many rows, without a copy where they lie together."""
        wanted = self.order[positions]
        if len(wanted) and (np.diff(wanted) == 1).all():
            return self.cells.slice(wanted[0], len(wanted)).columns
        return self.cells.take(wanted).columns

    def equal_to(self, row: Row) -> np.ndarray:
        """Mark the rows of the file that equal `row`."""
        same, cells = np.ones(len(self.order), dtype=bool), self.cells
        for j, text in enumerate(row):
            equal = pc.equal(pc.utf8_trim_whitespace(cells[j]), text).fill_null(not text)
            if not pc.all(equal, min_count=0).as_py():
                same[same], cells = equal.to_numpy(), cells.filter(equal)
        return same[self.order]


@dataclass(frozen=True)
class Layout:
    """Where the table is. `labels` is a second row of names, or blank.

    `body` holds positions from 0, and `skipped` the numbers of rows from 1, by reason.
    """

    names: Row
    labels: Row
    body: np.ndarray
    skipped: dict[str, list[int]]


def header_position(head: list[Row]) -> int:
    """Return the first row with the most different words: titles have few, and data has numbers."""
    scores = [len({cell for cell in row[:_JUDGED] if _is_word(cell)}) for row in head]
    if not any(any(row) for row in head):
        raise InputError("It is empty. Export the table again.")
    filled = [at for at, row in enumerate(head) if any(row)]
    for at, following in pairwise(filled):
        # In a narrow table, a title or a line such as "Source:,WRDS" has as many words.
        titled = following > at + 1 or head[at][0].endswith(":")
        rival = scores[following] >= 0.6 * scores[at] and not any(map(is_value, head[following]))
        scores[at] *= not (titled and rival)
    position = int(np.argmax(scores))
    # Names that are missing or repeated must not let a row of data win.
    for earlier in range(position - 1, -1, -1):
        if scores[earlier] > max(2, 0.7 * scores[position]) and any(map(is_value, head[position])):
            position = earlier
    figures = [cell for cell in head[position][:_JUDGED] if is_number(cell) and not cell.isdigit()]
    if len(figures) > scores[position] or not scores[position]:
        raise InputError("It has no header. Put a row of column names above the data.")
    return position


def find_layout(grid: Grid) -> Layout:
    """Tell the header and the data from the rows around them."""
    head = grid.rows(range(min(HEAD_ROWS, len(grid.order))))
    header = header_position(head)
    names, blank = head[header], [""] * len(head[header])
    empty = grid.equal_to(blank)
    skipped = dict.fromkeys(range(header), "above the header")
    if header and _two_tiers(head[header - 1], names):
        names = [lower or upper for upper, lower in zip(head[header - 1], names, strict=True)]

    repeats = grid.equal_to(head[header])
    body = header + np.flatnonzero(~(empty | repeats)[header:])
    sample = grid.rows(body[np.linspace(0, len(body) - 1, min(len(body), _EDGE_ROWS), dtype=int)])
    kinds = _Kinds(sample, len(names))
    labels = blank
    for position, row in zip(body[:_EDGE_ROWS], grid.rows(body[:_EDGE_ROWS]), strict=True):
        if kinds.is_legend(row):
            skipped[position] = "names or units under the header"
            if position == header + 1 and _two_tiers(names, row):
                names = [lower or upper for upper, lower in zip(names, row, strict=True)]
            elif position == header + 1:
                labels = row
        elif kinds.is_summary(row, set_apart=any(empty[position + 1 : position + 2])):
            skipped[position] = "a summary row"
        else:
            break
    tail = body[: -_EDGE_ROWS - 1 : -1]
    for position, row in zip(tail, grid.rows(tail), strict=True):
        if kinds.is_summary(row, set_apart=empty[position - 1]):
            skipped.setdefault(position, "a summary row")
        elif kinds.is_note(row):
            skipped.setdefault(position, "a note under the table")
        else:
            break

    last = np.flatnonzero(~empty)[-1]
    skipped |= dict.fromkeys(np.flatnonzero(empty[:last]), "an empty row")
    skipped |= dict.fromkeys(np.flatnonzero(repeats[header:])[1:] + header, "repeats the header")
    data = ~(empty | repeats)
    data[list(skipped)] = False
    by_reason: dict[str, list[int]] = {}
    for position, reason in sorted(skipped.items()):
        by_reason.setdefault(reason, []).append(int(position) + 1)
    return Layout(names, labels, np.flatnonzero(data), by_reason)


class _Kinds:
    """Which columns hold figures and which describe the row, going by a sample of the data."""

    def __init__(self, sample: list[Row], width: int) -> None:
        data = [row for row in sample if any(map(is_value, row))]
        columns = [[row[j] for row in data] for j in range(width)]
        self.figures = [j for j, cells in enumerate(columns) if _mostly_figures(cells)]
        self.described = [
            j
            for j, cells in enumerate(columns)
            if j not in self.figures and 2 * sum(map(bool, cells)) > len(cells)
        ]

    def is_legend(self, row: Row) -> bool:
        """Tell a row of long names or units: it has words where figures belong, and no value."""
        if not self.figures or any(map(is_value, row)):
            return False
        unnamed = bool(self.described) and not any(row[j] for j in self.described)
        return unnamed or any(_is_word(row[j]) for j in self.figures)

    def is_summary(self, row: Row, set_apart: bool) -> bool:
        """Tell a row of totals or averages. A firm called Total has its other details too."""
        words = [cell for cell in row if _is_word(cell)]
        details = sum(not is_missing(row[j]) for j in self.described)
        if len(words) > 1 or details > 1:
            return False
        if words and _SUMMARY.fullmatch(words[0]):
            return True
        return set_apart and details < len(self.described) and any(map(is_number, row))

    def is_note(self, row: Row) -> bool:
        """Tell a line of prose, which commas may have cut into a few cells."""
        filled = [cell for cell in row if cell]
        if not self.figures or len(row) < 3 or any(map(is_number, filled)):
            return False
        alone = len(filled) == 1 and not (filled[0].isascii() and filled[0].isalnum())
        return alone or ":" in filled[0] or (filled[0].count(" ") > 3 and self.is_legend(row))


def is_value(cell: str) -> bool:
    """Tell a number or a date."""
    return is_number(cell) or is_date(cell)


def _is_word(cell: str) -> bool:
    return not (is_value(cell) or is_missing(cell))


def _mostly_figures(cells: Row) -> bool:
    return sum(map(is_number, cells)) > sum(not is_missing(cell) for cell in cells) / 2


def _two_tiers(upper: Row, lower: Row) -> bool:
    """Tell merged header cells: each of two rows names columns that the other leaves blank."""
    names = [cell for cell in lower if cell]
    pairs = list(zip(upper, lower, strict=True))
    return (
        sum(map(bool, upper)) > 1
        and len(set(names)) == len(names)
        and any(top and not bottom for top, bottom in pairs)
        and any(bottom and not top for top, bottom in pairs)
    )
