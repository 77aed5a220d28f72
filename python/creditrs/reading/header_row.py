"""Telling which of a sheet's first rows is the header."""

from itertools import pairwise

import numpy as np

from creditrs.errors import InputError
from creditrs.patterns import Pattern
from creditrs.reading.date_forms import is_date
from creditrs.reading.grid import Row
from creditrs.reading.numbers import is_missing, is_number

# The header is looked for among this many rows, judging by this many cells of each.
HEAD_ROWS = 60
_JUDGED_CELLS = 200
# A row with this share of another's names rivals it: under a title, and above a row of data.
_RIVALS_TITLE, _RIVALS_DATA = 0.6, 0.7
# Years, months and days in digits. Other numbers that could be dates are far more often amounts.
_PERIOD_IN_DIGITS = Pattern(r"(19|20)\d\d(\.?\d\d|\d{4})?")


class NoTableError(InputError):
    """A sheet has no header, or no rows under it."""


def header_position(head: list[Row]) -> int:
    """Return the first row with the most different names: titles have few, and data has numbers."""
    filled = [at for at, row in enumerate(head) if any(row)]
    if not filled:
        raise NoTableError("It is empty. Export the table again.")
    head = [row[:_JUDGED_CELLS] for row in head]
    scores = [
        len({cell for cell in row if is_word(cell)}) + _period_names(head, at)
        for at, row in enumerate(head)
    ]
    for at, following in pairwise(filled):
        # In a narrow table, a title or a line such as "Source:,WRDS" has as many words.
        titled = following > at + 1 or head[at][0].endswith(":")
        rival = titled and scores[following] >= _RIVALS_TITLE * scores[at]
        if rival and not any(map(is_value, head[following])):
            scores[at] = 0
    position = int(np.argmax(scores))
    # Names that are missing or repeated must not let a row of data win.
    for earlier in reversed(range(position)):
        rival = scores[earlier] > max(2, _RIVALS_DATA * scores[position])
        if rival and any(map(is_value, head[position])) and not _period_names(head, position):
            position = earlier
    if not scores[position] or _is_record(head, position):
        raise NoTableError(
            f"It has no header: row {position + 1} holds data. Put a row of column names above it."
        )
    return position


def is_value(cell: str) -> bool:
    """Tell a number or a date."""
    return is_number(cell) or is_date(cell)


def is_word(cell: str) -> bool:
    """Tell a cell that is neither a value nor missing."""
    return not (is_value(cell) or is_missing(cell))


def is_period(cell: str) -> bool:
    """Tell a year, quarter or date that could name a column."""
    return (not is_number(cell) or bool(_PERIOD_IN_DIGITS.fullmatch(cell))) and is_date(cell)


def mostly_figures(cells: Row) -> bool:
    """Tell whether most of the cells that are filled are numbers."""
    return sum(map(is_number, cells)) > sum(not is_missing(cell) for cell in cells) / 2


def _column(rows: list[Row], j: int) -> Row:
    return [row[j] for row in rows if j < len(row)]


def _period_names(head: list[Row], at: int) -> int:
    """Count the periods in a row such as ``Item, 2021, 2022``, if they name its columns."""
    row, below = head[at], head[at + 1 :]
    if any(is_number(cell) and not is_period(cell) for cell in row):
        return 0
    periods = [j for j, cell in enumerate(row) if is_period(cell)]
    if len(periods) < 2 or periods[1] != periods[0] + 1:
        return 0
    if len({row[j] for j in periods}) < len(periods):
        return 0
    for above in head[:at]:
        if len({above[j] for j in periods if j < len(above) and is_word(above[j])}) == len(periods):
            return 0
    under = [cell for cell in _column(below, periods[0]) if not is_missing(cell)]
    return len(periods) if 2 * sum(map(is_period, under)) < len(under) else 0


def _is_record(head: list[Row], at: int) -> bool:
    """Tell a row of data from a header, some of whose names may be numbers."""
    row, below = head[at], head[at + 1 :]
    if _period_names(head, at):
        return False
    if not any(map(is_value, row)):
        # A table of words alone shows a record by cells that recur in their columns.
        others = [each for each in below if each != row and not any(map(is_value, each))]
        recurring = sum(bool(cell) and cell in _column(others, j) for j, cell in enumerate(row))
        return 2 * len(others) > len(below) and 2 * recurring > len(row)
    numbers = [cell for cell in row if is_number(cell)]
    measured = [cell for cell in numbers if not cell.isdigit()]
    if len(measured) > sum(map(is_word, row)):
        return True
    columns = [(cell, _column(below, j)) for j, cell in enumerate(row)]
    if any(is_word(cell) and mostly_figures(under) for cell, under in columns):
        return False
    # Whole numbers that name columns, such as the codes of a statement's lines, are in order.
    whole = [int(cell) for cell in numbers if cell.isdecimal()]
    shuffled = sorted(set(whole)) not in (whole, whole[::-1])
    recurs = any(is_word(cell) and cell in under for cell, under in columns)
    dated = any(is_date(cell) and under and is_period(under[0]) for cell, under in columns)
    return bool(measured) or shuffled or recurs or dated
