"""CSV and TSV text to a grid of cells."""

import csv
import io
from contextlib import suppress
from itertools import islice
from statistics import mode

import chardet
import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from creditrs.errors import InputError
from creditrs.reading import limits
from creditrs.reading.layout import HEAD_ROWS, Grid, header_position, is_value
from creditrs.runtime import thread_count

# Short headers give a detector little to go on, so it chooses among those that analysts meet.
_ENCODINGS = [
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "gb18030",
    "cp949",
    "cp1252",
]
_DETECTED = 2**24
_SNIFFED = 2**14
_BLOCK = 2**22


def text_stream(raw: bytes, encoding: str | None) -> io.TextIOWrapper:
    """Open a file's bytes as text."""
    if encoding is None:
        encoding = chardet.detect(raw, max_bytes=_DETECTED, include_encodings=_ENCODINGS)[
            "encoding"
        ]
    if encoding is None:
        raise InputError("It is not text. Save it as CSV, or give it the extension of its format.")
    try:
        return io.TextIOWrapper(io.BytesIO(raw), encoding)
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. Try utf-8 or cp1252.") from None


def read_delimited(raw: bytes, encoding: str | None, n_lines: int) -> tuple[Grid, str]:
    """Split text into cells, and return them with the separator."""
    stream = text_stream(raw, encoding)
    start = stream.read(_SNIFFED)
    if "\0" in start:
        raise UnicodeError("it has zero bytes")
    dialect = clevercsv.Sniffer().sniff(start, delimiters=[",", ";", "\t", "|"])
    separator = (dialect and dialect.delimiter) or ","
    stream.seek(0)
    limits.check(stream.readline(_BLOCK).count(separator) + 1, limits.MAX_COLUMNS, "columns")
    stream.seek(0)
    # Cells may hold long texts, such as the transcript of a call.
    csv.field_size_limit(max(csv.field_size_limit(), _BLOCK))
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
    head = [[cell.strip() for cell in row] for row in islice(reader, HEAD_ROWS)]
    header = header_position(head)
    named = len(head[header])
    below = [row for row in head[header + 1 :] if any(row)]
    width = named + (mode([len(row) for row in below] or [0]) == named + 1)
    limits.check_shape(n_lines - 1, width)
    if f'"{separator} "' in start:
        # Arrow takes a quotation mark after a space for text.
        raw = raw.replace(f'{separator} "'.encode(), f'{separator}"'.encode())

    cells, odd = _parse(raw, stream.encoding, separator, width)
    rows = {at: _split(line, separator, width, at, header) for at, line in odd.items()}
    if width > named and all(row[-1] for row in below):
        # R writes no name above its row names.
        rows[header] = [None, *head[header]]
    regular = np.ones(len(cells) + len(rows), dtype=bool)
    regular[list(rows)] = False
    order = np.empty(len(regular), dtype=np.int64)
    order[regular], order[~regular] = np.arange(len(cells)), np.arange(len(cells), len(order))
    if rows:
        extra = pa.table(list(zip(*rows.values(), strict=True)), schema=cells.schema)
        cells = pa.concat_tables([cells, extra])
    grid = Grid(cells, order)
    if len(order) < n_lines:
        _refuse_open_quote(grid, separator)
    return grid, separator


def _parse(
    raw: bytes, encoding: str, separator: str, width: int
) -> tuple[pa.Table, dict[int, str]]:
    """Return the rows with `width` cells, and the text of the others by position."""
    names = [str(j) for j in range(width)]
    odd: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        odd[row.number - 1] = row.text
        return "skip"

    def read(threads: bool) -> pa.Table:
        return pyarrow.csv.read_csv(
            pa.BufferReader(raw),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=threads, block_size=_BLOCK, encoding=encoding
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=not threads or raw.find(b'"', _SNIFFED) > 0,
                ignore_empty_lines=False,
                invalid_row_handler=None if threads else set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )

    # Arrow tells where a row of another length stood only when it reads on one thread.
    if len(raw) > _BLOCK and thread_count(None) > 1 and encoding == "utf-8":
        with suppress(pa.ArrowInvalid):
            return read(threads=True), odd
    return read(threads=False), odd


def _split(line: str, separator: str, width: int, position: int, header: int) -> list[str | None]:
    """Fit a row of another length to the table. Only empty cells may be cut from the data."""
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    if position > header and any(cell.strip() for cell in cells[width:]):
        raise InputError(
            f"Row {position + 1} has {len(cells)} cells, but the header has {width}. "
            f"Put quotes around text and numbers that contain {separator!r}."
        )
    return [cell or None for cell in cells[:width]] + [None] * (width - len(cells))


def _refuse_open_quote(grid: Grid, separator: str) -> None:
    """A quotation mark that is never closed swallows the rows after it."""
    width = grid.cells.num_columns
    for column in grid.cells.columns:
        broken = pc.indices_nonzero(pc.match_substring(column, "\n").fill_null(False))
        for at, cell in zip(broken.to_pylist(), column.take(broken).to_pylist(), strict=True):
            lines = [line.split(separator) for line in cell.splitlines()[1:]]
            rows = sum(len(line) == width and any(map(is_value, line)) for line in lines)
            if 2 * rows > len(lines) - 2 and rows:
                row = np.flatnonzero(grid.order == at)[0] + 1
                raise InputError(f'Row {row} opens a quotation mark (") and does not close it.')
