"""Freeing a sheet's labels and figures of what a web page or a program put around them."""

import csv
import re
from statistics import mode

from creditrs.data.statements.spreads.blocks import TextRows
from creditrs.data.statements.spreads.periods import period_headed, period_of
from creditrs.data.statements.spreads.sections import line_of
from creditrs.patterns import Pattern
from creditrs.reading.grid import fitted
from creditrs.reading.money import MONEY
from creditrs.reading.numbers import is_missing, is_number

# Marks of the direction of writing, and spaces without a width.
_INVISIBLE = dict.fromkeys([*range(0x200B, 0x2010), *range(0x202A, 0x202F), 0x2060, 0xFEFF])
_POWERS = {"k": 3, "thousand": 3, "万": 4, "l": 5, "lakh": 5, "m": 6, "mn": 6, "mio": 6, "mil": 6,
           "million": 6, "百万": 6, "cr": 7, "crore": 7, "亿": 8, "b": 9, "bn": 9, "bil": 9,
           "billion": 9, "t": 12, "trillion": 12}  # fmt: skip
_DRESSED = Pattern(
    rf"(?:'|=\"?)?(?P<sign>[-(\u2212]?) ?(?:{MONEY})?\s?(?P<inner>[-(\u2212]?)"
    rf"(?P<digits>\d[\d,.]*)\)?\s?(?P<scale>{'|'.join(_POWERS)})?s?\.?\s?(?:{MONEY})?"
    r"\)?(?:\"|\*+| ?\(\w\))?",
    re.IGNORECASE,
)
# The number of an account, as in "[101] Cash" or "1.01.02 - Cash".
_ACCOUNT = Pattern(r"^(\[\d+\]|\d[\d.]* ?[-\u2013:·]|\d{3,}[\d.]*) *(?=[^\W\d])")
# Excel and pandas head a column so if it has no heading.
_NO_HEADING = Pattern(r"Column\d+|Unnamed: \d+")
# A few cells such as "3m" are headings. So many are the sheet's way to write a figure.
_MANY = 6
_MOST_ROWS = 1000


def tidied(grid: TextRows) -> TextRows:
    """Give a sheet plain labels and figures."""
    if len(grid) > _MOST_ROWS:
        return grid
    grid = _with_lines_split(_with_figures_beside_labels(grid))
    grid = [
        [cell if cell.isascii() else cell.translate(_INVISIBLE) for cell in row] for row in grid
    ]
    grid = [[cell.replace("iso4217_", "") for cell in row] for row in grid]  # XBRL's currencies.
    cells = {cell for row in grid for cell in row if not is_number(cell)}
    figures = {cell: plain for cell in cells if (plain := _as_figure(cell))}
    labels = {cell: plain for cell in cells if (plain := _ACCOUNT.sub("", cell)) != cell}
    respelled = figures if len(figures) >= _MANY else {}
    respelled |= dict.fromkeys(filter(_NO_HEADING.fullmatch, cells), "")
    if any(line_of(plain) and not line_of(cell) for cell, plain in labels.items()):
        respelled |= {cell: plain for cell, plain in labels.items() if not period_headed(cell)}
    return [[respelled.get(cell, cell) for cell in row] for row in grid] if respelled else grid


def _with_figures_beside_labels(grid: TextRows) -> TextRows:
    """Fold a web page's table that was pasted into one column, with each label above its figures.

    A line that lacks some would get the others in the wrong periods, so it keeps none.
    """
    if any(is_number(cell) for row in grid[1:] for cell in row[1:]):
        return grid
    rows: TextRows = []
    for row in (row for row in grid if any(row)):
        is_value = is_number(row[0]) or is_missing(row[0]) or period_of(row[0]) or row[0] == "TTM"
        if rows and is_value and not any(row[1:]):
            rows[-1].append(row[0])
        else:
            rows.append(row[: 1 + max(j for j, cell in enumerate(row) if cell)])
    lengths = [len(row) for row in rows if line_of(row[0]) and any(map(is_number, row))]
    if len(lengths) < 2:
        return grid
    width = mode(lengths)
    return [row if len(row) == width else fitted(row[:1], width) for row in rows]


def _with_lines_split(grid: TextRows) -> TextRows:
    """Split the lines of a CSV file that were pasted into one column."""
    if any(any(row[1:]) for row in grid):
        return grid
    lines = [" ".join("".join(row).splitlines()) for row in grid]
    mark = max(",;\t", key="".join(lines).count)
    rows = [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=mark)]
    width = max(map(len, rows), default=0)
    return [fitted(row, width) for row in rows] if width > 1 else grid


def _as_figure(cell: str) -> str | None:
    """Spell ``Rs. 1,234 Cr`` as a number."""
    found = _DRESSED.fullmatch(cell)
    if not found or not is_number(found["digits"]) or period_headed(cell):
        return None
    sign, power = (
        "-" * bool(found["sign"] or found["inner"]),
        _POWERS.get((found["scale"] or "").lower()),
    )
    return f"{sign}{found['digits']}" + (f"e{power}" if power else "")
