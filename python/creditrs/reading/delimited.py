"""Delimited text, such as CSV, to a grid of cells."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from statistics import mode

import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from creditrs.errors import InputError, setting
from creditrs.reading import limits
from creditrs.reading.cells import in_parallel
from creditrs.reading.grid import Grid, Row, table_of_rows, text_schema
from creditrs.reading.header_row import HEAD_ROWS, header_position, is_value
from creditrs.reading.numbers import is_number

_DELIMITERS = ",;\t|"
# The sniffer is slow, so it sees this many whole lines, and in a wide file only the fewest.
_SNIFFED_LINES, _FEWEST_SNIFFED_LINES, _SNIFFED_CHARACTERS = 30, 5, 2**14
# A thread parses this many bytes at a time. Smaller pieces share out better, and cost more each.
_PIECE_BYTES = 2**22
# Cells may hold long texts, such as the transcript of a call.
_LONGEST_ROW = 2 * _PIECE_BYTES
_PADDED_BATCH_ROWS = 10_000


@dataclass(frozen=True)
class _Dialect:
    """How a file's lines are cut into cells.

    `header` is the position of the header, and `width` the number of cells in a row. A `padded`
    file has spaces that align its columns or stand before quotation marks.
    """

    delimiter: str
    header: int
    width: int
    padded: bool

    def fit(self, cells: Row, position: int) -> list[str | None]:
        """Fit a row to the table's width. Only empty cells may be cut from the data."""
        if position > self.header:
            too_many = any(cell.strip() for cell in cells[self.width :])
            # Between spaces an empty cell leaves no trace, so the later ones would shift left.
            shifted = self.delimiter == " " and len(cells) < self.width
            if too_many or (shifted and any(map(is_number, cells))):
                raise InputError(
                    f"Row {position + 1} has {len(cells)} cells, but the header has {self.width}. "
                    f"Put quotes around text and numbers that contain {self.delimiter!r}, or pass "
                    "`delimiter` if that is not what separates the cells."
                )
        return [cell or None for cell in cells[: self.width]] + [None] * (self.width - len(cells))


def read_delimited(text: bytes, delimiter: str | None, n_lines: int) -> tuple[Grid, str]:
    """Split UTF-8 text into cells, and return them with the delimiter."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_ROW))
    sample = _first_lines(text)
    # The option holds for all the files of a job, and some of them may not use it.
    chosen = delimiter if delimiter and delimiter in "".join(sample) else _sniff(sample)
    limits.check(sample[0].count(chosen) + 1 if chosen != " " else 1, limits.MAX_COLUMNS, "columns")

    head = _head(_lines(text), chosen)
    header = header_position(head)
    names, below = head[header], [row for row in head[header + 1 :] if any(row)]
    if chosen != delimiter and len(names) == 1:
        _refuse_unsplit(below)
    # Rows have one cell more than the header if they end in a delimiter, or begin with R's names.
    one_more = mode([len(row) for row in below] or [0]) == len(names) + 1
    padded = chosen == " " or _head(sample, chosen) != _head(sample, chosen, skip_spaces=False)
    dialect = _Dialect(chosen, header, len(names) + one_more, padded)
    limits.check_shape(n_lines - 1, dialect.width)

    cells, odd_rows = _parse_padded(text, dialect) if padded else _parse(text, dialect)
    if one_more and all(row[-1] for row in below):
        odd_rows[header] = ["", *names]
    grid = _with_odd_rows(cells, odd_rows, dialect)
    if len(grid) < n_lines:
        _refuse_open_quote(grid, chosen)
    return grid, chosen


def _lines(text: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(text), "utf-8")


def _rows(lines: Iterable[str], delimiter: str, skip_spaces: bool = True) -> Iterator[Row]:
    if delimiter == " ":
        lines = (line.strip() for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=skip_spaces)


def _head(lines: Iterable[str], delimiter: str, skip_spaces: bool = True) -> list[Row]:
    rows = islice(_rows(lines, delimiter, skip_spaces), HEAD_ROWS)
    return [[cell.strip() for cell in row] for row in rows]


def _first_lines(text: bytes) -> list[str]:
    """Return the lines to sniff. They are whole: part of a line shows no pattern."""
    stream, lines = _lines(text), list[str]()
    while len(lines) < _SNIFFED_LINES and (line := stream.readline(_LONGEST_ROW)):
        if "\0" in line:
            raise UnicodeError("it has zero bytes")
        lines.append(line)
        if len(lines) >= _FEWEST_SNIFFED_LINES and sum(map(len, lines)) > _SNIFFED_CHARACTERS:
            break
    return lines or [""]


def _sniff(lines: list[str]) -> str:
    """Find the delimiter."""
    if _is_aligned(lines):
        return " "
    dialect = clevercsv.Sniffer().sniff("".join(lines), delimiters=list(_DELIMITERS))
    return (dialect and dialect.delimiter) or ","


def _is_aligned(lines: list[str]) -> bool:
    """Tell columns that only spaces separate. The sniffer would also split prose at its spaces."""
    filled = [line.strip() for line in lines if line.strip()]
    if len(filled) < 2 or any(mark in filled[0] for mark in _DELIMITERS):
        return False
    names, *rows = _head(filled, " ")
    # R writes no name above its row names.
    regular = {len(row) for row in rows} in ({len(names)}, {len(names) + 1})
    return len(names) > 1 and regular and any(is_number(cell) for row in rows for cell in row)


def _refuse_unsplit(rows: list[Row]) -> None:
    """Refuse a table of one column whose cells each hold several figures."""
    figures = [sum(map(is_number, re.split(r"[\s:~^#]+", row[0]))) for row in rows]
    if 2 * sum(count > 1 for count in figures) > len(rows):
        raise InputError(
            f"Its lines, such as {rows[0][0][:60]!r}, could not be split into cells. Pass what "
            f"separates them, such as {setting('delimiter', 'space')}, or save it as CSV."
        )


def _parse(text: bytes, dialect: _Dialect) -> tuple[pa.Table, dict[int, Row]]:
    """Return the rows that have the table's width, and the others by their position."""
    parsed = in_parallel(lambda piece: _parse_piece(piece, dialect), list(_pieces(text)))
    odd_rows, start = {}, 0
    for cells, odd_lines in parsed:
        for position, line in odd_lines.items():
            (odd_rows[start + position],) = _head([line], dialect.delimiter)
        start += len(cells) + len(odd_lines)
    return pa.concat_tables(cells for cells, _ in parsed), odd_rows


def _pieces(text: bytes) -> Iterator[memoryview]:
    """Cut the text at line ends that are outside quotation marks.

    Arrow could share out the work itself, but would then not tell where an odd row stood.
    """
    start = end = quotes = 0
    while end < len(text):
        previous, end = end, text.find(b"\n", end + _PIECE_BYTES) + 1 or len(text)
        if text.find(b'"', previous, end) >= 0:
            characters = np.frombuffer(text, np.uint8)[previous:end]
            quotes += int(np.count_nonzero(characters == ord('"')))
        if quotes % 2 == 0 or end == len(text):
            yield memoryview(text)[start:end]
            start = end


def _parse_piece(piece: memoryview, dialect: _Dialect) -> tuple[pa.Table, dict[int, str]]:
    odd_lines: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        odd_lines[row.number - 1] = row.text
        return "skip"

    schema = text_schema(dialect.width)
    cells = pyarrow.csv.read_csv(
        pa.BufferReader(piece),
        pyarrow.csv.ReadOptions(
            column_names=schema.names, use_threads=False, block_size=_LONGEST_ROW
        ),
        pyarrow.csv.ParseOptions(
            delimiter=dialect.delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=schema, null_values=[""], strings_can_be_null=True),
    )
    return cells, odd_lines


def _parse_padded(text: bytes, dialect: _Dialect) -> tuple[pa.Table, dict[int, Row]]:
    """Do as `_parse` does with Python's slower reader, which can skip spaces before a cell."""
    rows = enumerate(_rows(_lines(text), dialect.delimiter))
    tables, odd_rows = [], dict[int, Row]()
    while batch := list(islice(rows, _PADDED_BATCH_ROWS)):
        odd_rows |= {at: row for at, row in batch if len(row) != dialect.width}
        regular = (dialect.fit(row, at) for at, row in batch if len(row) == dialect.width)
        tables.append(table_of_rows(regular, dialect.width))
    return pa.concat_tables(tables), odd_rows


def _with_odd_rows(cells: pa.Table, odd_rows: dict[int, Row], dialect: _Dialect) -> Grid:
    """Append the rows of another width, and record where each row stood in the file."""
    if not odd_rows:
        return Grid(cells, np.arange(len(cells)))
    positions = sorted(odd_rows)
    fitted = table_of_rows((dialect.fit(odd_rows[at], at) for at in positions), dialect.width)
    regular = np.ones(len(cells) + len(fitted), dtype=bool)
    regular[positions] = False
    order = np.empty(len(regular), dtype=np.int64)
    order[regular], order[positions] = np.arange(len(cells)), np.arange(len(cells), len(order))
    return Grid(pa.concat_tables([cells, fitted]), order)


def _refuse_open_quote(grid: Grid, delimiter: str) -> None:
    """Refuse a cell whose lines look like rows: an unclosed quotation mark swallowed them."""
    width = grid.cells.num_columns
    for column in grid.cells.columns:
        broken = pc.indices_nonzero(pc.match_substring(column, "\n").fill_null(False))
        for at, cell in zip(broken.to_pylist(), column.take(broken).to_pylist(), strict=True):
            lines = [line.split(delimiter) for line in cell.splitlines()[1:]]
            rows = sum(len(line) == width and any(map(is_value, line)) for line in lines)
            if 2 * rows > len(lines) - 2 and rows:
                row = np.flatnonzero(grid.order == at)[0] + 1
                raise InputError(f'Row {row} opens a quotation mark (") and does not close it.')
