"""Delimited text, such as CSV, to a grid of cells."""

import io
import re

from creditrs.errors import InputError, setting
from creditrs.reading import limits
from creditrs.reading.grid import Grid
from creditrs.reading.header_row import HEAD_ROWS, is_value
from creditrs.reading.numbers import is_number
from creditrs.reading.text import as_stream

_DELIMITERS = ",;\t|"
# The sniffer is slow, so it sees this many whole lines, and in a wide file only the fewest.
_SNIFFED_LINES, _FEWEST_SNIFFED_LINES, _SNIFFED_CHARACTERS = 30, 5, 2**14
_LONGEST_SNIFFED_LINE = 2**20
# The sniffer remembers what it made of each cell, and all digits are alike to it.
_SAME_DIGITS = str.maketrans("023456789", "1" * 9)


def read_delimited(text: memoryview, delimiter: str | None) -> Grid:
    """Cut UTF-8 text into rows of cells."""
    lines = _first_lines(text)
    # The option holds for all the files of a job, and some of them may not use it.
    chosen = delimiter if delimiter and delimiter in "".join(lines) else _sniff(lines)
    if chosen != " ":
        limits.check(lines[0].count(chosen) + 1, limits.MAX_COLUMNS, "columns")
    grid = Grid(text, chosen)
    if chosen != delimiter:
        _refuse_unsplit(grid)
    _refuse_open_quote(grid)
    return grid


def _first_lines(text: memoryview) -> list[str]:
    """Return the lines to sniff. They are whole: part of a line shows no pattern."""
    stream, lines = io.TextIOWrapper(as_stream(text), "utf-8"), list[str]()
    while len(lines) < _SNIFFED_LINES and (line := stream.readline(_LONGEST_SNIFFED_LINE)):
        # Exports of fixed width pad a cell with zero bytes. Before a letter they mean UTF-16.
        if re.search(r"\0\w", line):
            raise UnicodeError("it has zero bytes")
        lines.append(line)
        if len(lines) >= _FEWEST_SNIFFED_LINES and sum(map(len, lines)) > _SNIFFED_CHARACTERS:
            break
    return lines or [""]


def _sniff(lines: list[str]) -> str:
    """Find the delimiter."""
    if _is_aligned(lines):
        return " "
    sample = "".join(lines)
    present = [mark for mark in _DELIMITERS if mark in sample]
    if len(present) < 2:
        return "".join(present) or ","
    import clevercsv  # Slow to import, and most files leave no choice.

    dialect = clevercsv.Sniffer().sniff(sample.translate(_SAME_DIGITS), delimiters=present)
    return (dialect and dialect.delimiter) or ","


def _is_aligned(lines: list[str]) -> bool:
    """Tell columns that only spaces separate. The sniffer would also split prose at its spaces."""
    filled = [line for line in lines if line.strip()]
    if len(filled) < 2 or any(mark in filled[0] for mark in _DELIMITERS):
        return False
    grid = Grid("".join(filled).encode(), " ")
    names, *rows = grid.rows(range(len(grid)))
    # R writes no name above its row names.
    regular = {len(row) for row in rows} in ({len(names)}, {len(names) + 1})
    return len(names) > 1 and regular and any(is_number(cell) for row in rows for cell in row)


def _refuse_unsplit(grid: Grid) -> None:
    """Refuse a text whose lines stay whole, though most of them hold several figures."""
    rows = [row for row in grid.rows(range(min(HEAD_ROWS, len(grid)))) if any(row)]
    whole = [row[0] for row in rows if len(row) == 1]
    unsplit = [line for line in whole if _has_several_cells(line)]
    if 2 * len(unsplit) > len(rows):
        raise InputError(
            f"Its lines, such as {unsplit[0][:60]!r}, could not be split into cells. Pass what "
            f"separates them, such as {setting('delimiter', 'space')}, or save it as CSV."
        )


def _has_several_cells(line: str) -> bool:
    figures = sum(map(is_number, re.split(r"[\s:~^#]+", line)))
    return figures > 1 or (figures == 1 and "  " in line)


def _refuse_open_quote(grid: Grid) -> None:
    """Refuse a cell whose lines look like rows: an unclosed quotation mark swallowed them."""
    if not (spanning := grid.spanning()):
        return
    widths = {len(row) for row in grid.rows(range(min(HEAD_ROWS, len(grid))))}
    widest = max(widths)
    for at in spanning:
        for cell in grid.rows([at])[0]:
            lines = [line.split(grid.delimiter) for line in cell.splitlines()[1:]]
            rows = sum(len(line) == widest and any(map(is_value, line)) for line in lines)
            if rows and 2 * rows > len(lines) - 2:
                raise InputError(f'Row {at + 1} opens a quotation mark (") and does not close it.')
