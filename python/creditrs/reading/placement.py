"""Finding the table among a sheet's titles, units, summaries and footnotes."""

import re
from dataclasses import dataclass
from itertools import accumulate
from statistics import mode

import numpy as np

from creditrs.patterns import Pattern
from creditrs.reading import limits
from creditrs.reading.grid import Grid, Row, fitted
from creditrs.reading.header_row import (
    HEAD_ROWS,
    header_position,
    is_period,
    is_value,
    is_word,
    mostly_figures,
)
from creditrs.reading.numbers import is_missing, is_number

# Units, summaries and notes are looked for in this many rows at each end of the data.
_EDGE_ROWS = 30
_LEGEND = "names or units under the header"
_SUMMARY = Pattern(
    r"(grand |sub-?|weighted )?(totals?|sum|summe|summary|averages?|avg|mean|median|min(imum)?"
    r"|max(imum)?|count|cagr|std\.? ?dev\w*|合计|总计|平均值?|均值|中位[数值]|합계|평균|合計"
    r"|gesamt(summe|ergebnis)?|insgesamt|mittelwert|durchschnitt|moyenne|m[eé]dian[ae]|promedio"
    r"|total(e| g[eé]n[eé]ral)|m[eé]dia|suma|somme|итого|всего|среднее)\W*(\(.*\))?"
    r"|.*\(\d[\d,]* (securities|companies|firms|members)\)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Placement:
    """Where the table is. `labels` is a second row of names, or blank.

    `body` holds positions from 0, and `skipped` the numbers of rows from 1, by reason.
    """

    names: Row
    labels: Row
    body: np.ndarray
    skipped: dict[str, list[int]]


def find_placement(grid: Grid) -> Placement:
    """Tell the header and the data from the rows around them."""
    head = grid.rows(range(min(HEAD_ROWS, len(grid))))
    header = header_position(head)
    names = _names_of_all_cells(head[header], head[header + 1 :])
    width = len(names)
    limits.check_shape(len(grid) - header - 1, width)
    if header:
        names = _with_row_above(fitted(head[header - 1], width), names)
    labels = [""] * width
    if dated := _with_periods_below(names, head[header + 1 : header + 2]):
        names, header = dated, header + 1
    empty, repeats = grid.equal_to([]), grid.equal_to(head[header])
    data = ~(empty | repeats)
    data[: header + 1] = repeats[: header + 1] = False

    edges = _rows_at_the_edges(grid, np.flatnonzero(data), empty, width)
    if edges.get(header + 1) == _LEGEND:
        (under,) = grid.rows([header + 1], width)
        if _two_tiers(names, under):
            names = _merged(names, under)
        else:
            labels = under
    data[list(edges)] = False

    last = len(grid) - int(np.argmin(empty[::-1]))
    skipped = dict.fromkeys(range(header), "above the header") | edges
    skipped |= dict.fromkeys(np.flatnonzero(empty[:last]), "an empty row")
    skipped |= dict.fromkeys(np.flatnonzero(repeats), "repeats the header")
    by_reason: dict[str, list[int]] = {}
    for position, reason in sorted(skipped.items()):
        by_reason.setdefault(reason, []).append(int(position) + 1)
    return Placement(names, labels, np.flatnonzero(data), by_reason)


def _names_of_all_cells(names: Row, below: list[Row]) -> Row:
    """Add a blank name if rows have one more cell: R's row names, or an empty one at the end."""
    below = [row for row in below if any(row)]
    if not below or mode(map(len, below)) != len(names) + 1:
        return names
    return ["", *names] if all(row[-1] for row in below) else [*names, ""]


def _rows_at_the_edges(
    grid: Grid, body: np.ndarray, empty: np.ndarray, width: int
) -> dict[int, str]:
    """Find the rows at the top and the bottom of `body` that are no data, with the reasons."""
    spread = np.linspace(0, len(body) - 1, min(len(body), _EDGE_ROWS), dtype=int)
    kinds = _Kinds(grid.rows(body[spread], width), width)
    top, bottom = body[:_EDGE_ROWS], body[-_EDGE_ROWS:]
    found = {}
    for position, row in zip(top, grid.rows(top, width), strict=True):
        if kinds.is_legend(row):
            found[position] = _LEGEND
        elif kinds.is_summary(row, set_apart=any(empty[position + 1 : position + 2])):
            found[position] = "a summary row"
        else:
            break
    for position, row in zip(bottom[::-1], grid.rows(bottom, width)[::-1], strict=True):
        if kinds.is_summary(row, set_apart=empty[position - 1]):
            found.setdefault(position, "a summary row")
        elif kinds.is_note(row):
            found.setdefault(position, "a note under the table")
        else:
            break
    return found


class _Kinds:
    """Which columns hold figures and which describe the row, going by a sample of the data."""

    def __init__(self, sample: list[Row], width: int) -> None:
        data = [row for row in sample if any(map(is_value, row))]
        columns = [[row[j] for row in data] for j in range(width)]
        self.figures = [j for j, cells in enumerate(columns) if mostly_figures(cells)]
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
        return unnamed or any(is_word(row[j]) for j in self.figures)

    def is_summary(self, row: Row, set_apart: bool) -> bool:
        """Tell a row of totals or averages. A firm called Total has its other details too."""
        words = [cell for cell in row if is_word(cell)]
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


def _with_row_above(upper: Row, names: Row) -> Row:
    """Complete the header from merged cells above it: further names, or the years of groups."""
    if _two_tiers(upper, names):
        return _merged(upper, names)
    repeated = {name for name in names if name and names.count(name) > 1}
    if not repeated or len({cell for cell in upper if is_period(cell)}) < 2:
        return names
    # A merged cell holds its text in the first of its columns alone.
    periods = accumulate(upper, _or_earlier)
    return [
        f"{name} {period}" if name and is_period(period) else name
        for name, period in zip(names, periods, strict=True)
    ]


def _with_periods_below(names: Row, below: list[Row]) -> Row | None:
    """Complete names that each span the same run of periods, which the next row gives."""
    under = fitted(below[0], len(names)) if below else []
    periods = [cell for cell in under if cell and is_period(cell)]
    if not 1 < len(set(periods)) <= len(periods) / 2:
        return None
    pairs = list(zip(accumulate(names, _or_earlier), under, strict=True))
    dated = [pair for pair in pairs if pair[1] in periods]
    has_amounts = any(is_number(cell) and cell not in periods for cell in under)
    if has_amounts or len(set(dated)) < len(dated) or len(dated) < 2 * len(dict(dated)):
        return None
    return [
        f"{name} {cell}" if cell in periods else cell or own
        for (name, cell), own in zip(pairs, names, strict=True)
    ]


def _merged(upper: Row, lower: Row) -> Row:
    return [bottom or top for top, bottom in zip(upper, lower, strict=True)]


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


def _or_earlier(earlier: str, cell: str) -> str:
    return cell or earlier
