"""Rearranging a sheet so that each line is one row, with its label first and its periods above."""

from collections import Counter
from itertools import takewhile

from creditrs.data import vendors
from creditrs.data.statements.spreads.blocks import FEWEST_LINES, TextRows, has_amounts, n_lines
from creditrs.data.statements.spreads.headings import may_be_firm
from creditrs.data.statements.spreads.periods import period_headed, period_of
from creditrs.data.statements.spreads.sections import line_of
from creditrs.reading.grid import fitted
from creditrs.reading.headers import first_of
from creditrs.reading.numbers import is_number

# A longer sheet is a program's export, which needs none of this.
_MOST_ROWS = 1000
_LABEL_COLUMNS = 8


def rearranged(grid: TextRows) -> TextRows:
    """Undo each unusual arrangement that a sheet has."""
    if not 0 < len(grid) <= _MOST_ROWS:
        return grid
    grid = with_tables_turned(grid, fewest=2)
    grid = _with_periods_on_top(_with_labels_first(grid))
    return _with_label_in_each_row(grid)


def with_tables_turned(grid: TextRows, fewest: int) -> TextRows:
    """Turn tables that have their periods in rows into spreads, if the sheet has so many."""
    first = _first_column(grid)
    is_dated = [bool(row and period_headed(row[first])) for row in grid]
    starts = [at for at in range(1, len(grid)) if is_dated[at] and not is_dated[at - 1]]
    starts = [at for at in starts if n_lines(grid[at - 1]) >= FEWEST_LINES]
    if len(starts) < fewest:
        return grid
    turned: TextRows = []
    end = 0
    for start in starts:
        turned += [row[first:][:1] for row in grid[end : start - 1]]
        end = start + len(list(takewhile(bool, is_dated[start:])))
        turned += map(list, zip(*(row[first:] for row in grid[start - 1 : end]), strict=True))
    width = max(map(len, turned))
    return [fitted(row, width) for row in turned]


def _first_column(grid: TextRows) -> int:
    return min((j for row in grid for j, cell in enumerate(row) if cell), default=0)


def _with_labels_first(grid: TextRows) -> TextRows:
    """Move labels that come after figures: last, as pandas may write them, or between two years."""
    columns = list(zip(*grid, strict=True))
    labels = next((j for j, column in enumerate(columns) if n_lines({*column})), 0)
    if not labels or n_lines(columns[labels]) < FEWEST_LINES:
        return grid
    rows = [at for at, label in enumerate(columns[labels]) if line_of(label)]
    # A title, which is alone in its row, may have a date too.
    heads = [at for at in range(rows[0]) if sum(map(bool, grid[at])) > 1]

    def is_period(column: tuple[str, ...]) -> bool:
        amounts = [column[at] for at in rows if is_number(column[at]) and not period_of(column[at])]
        return 2 * len(amounts) > len(rows) and any(
            column[at] and period_headed(column[at]) for at in heads
        )

    start = next((j for j in range(labels) if is_period(columns[j])), None)
    if start is None:
        return grid
    return [[*row[:start], row[labels], *row[start:labels], *row[labels + 1 :]] for row in grid]


def _with_periods_on_top(grid: TextRows) -> TextRows:
    """Move the periods up, where records were turned under a header that only numbers them."""
    numbers = [cell for cell in grid[0] if cell.isdecimal()]
    if len(numbers) < 2 or numbers != [str(n) for n in range(len(numbers))]:
        return grid
    for at, row in enumerate(grid):
        is_named = first_of(row[:1], ["date", "end date", *vendors.PERIOD_ENDS, *vendors.YEARS])
        if is_named and all(map(period_of, row[1:])):
            return [row, *grid[1:at], *grid[at + 1 :]]
    return grid


def _with_label_in_each_row(grid: TextRows) -> TextRows:
    """Bring down the labels of a sheet whose lines are all headings of the rows with figures.

    Those rows have no label of their own, or are those of the same firms under each line.
    """
    first = _first_column(grid)
    own = [row[first] for row in grid if has_amounts(row, first)]
    headings = [row[first] for row in grid if not has_amounts(row, first)]
    if not own or n_lines(own) or n_lines(headings) <= FEWEST_LINES:
        return grid
    if n_lines(cell for row in grid for cell in row[first + 1 : first + _LABEL_COLUMNS]):
        return grid
    counts = Counter(own)
    if not all(n > FEWEST_LINES and (not name or may_be_firm(name)) for name, n in counts.items()):
        return grid
    rows, heading = [], ""
    for row in grid:
        name, figures = row[first], row[first + 1 :]
        if has_amounts(row, first):
            rows.append([name, heading, *figures])
            continue
        heading = name or heading
        if any(map(period_headed, figures)):
            rows.append(["Company" if any(counts) else "", "", *figures])
    return rows or grid
