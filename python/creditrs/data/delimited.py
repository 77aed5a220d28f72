"""CSV and TSV text to a grid of cells."""

import csv
import io
from itertools import islice
from statistics import mode

import chardet
import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..errors import InputError
from . import limits
from .layout import HEAD_ROWS, Grid, header_position

# Short headers give a detector little to go on, so it chooses among those that analysts meet.
_ENCODINGS = [
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp949", "cp1252",
]  # fmt: skip
_BLOCK = 2**22
_SNIFFED = 2**14


def decode(raw: bytes, encoding: str | None) -> str:
    """Turn a file's bytes into text."""
    found = (
        encoding
        or chardet.detect(raw, max_bytes=len(raw) or 1, include_encodings=_ENCODINGS)["encoding"]
    )
    if found is None:
        raise InputError("It is not text. Save it as CSV, or give it the extension of its format.")
    try:
        return raw.decode(found).removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"It is not {found} text ({error}). Name its encoding with --encoding (encoding=)."
        ) from error


def read_delimited(text: str, n_lines: int) -> tuple[Grid, str]:
    """Split text into cells, and return them with the separator."""
    dialect = clevercsv.Sniffer().sniff(text[:_SNIFFED], delimiters=[",", ";", "\t", "|"])
    separator = (dialect and dialect.delimiter) or ","
    lines = io.StringIO(text[:_BLOCK], newline="")
    limits.check(lines.readline().count(separator) + 1, limits.MAX_COLUMNS, "columns")
    lines.seek(0)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    head = [[cell.strip() for cell in row] for row in islice(reader, HEAD_ROWS)]
    header = header_position(head)
    named = len(head[header])
    below = [row for row in head[header + 1 :] if any(row)]
    width = named + (mode([len(row) for row in below] or [0]) == named + 1)
    limits.check_shape(n_lines - 1, width)

    if f'"{separator} "' in text[:_SNIFFED]:
        # Arrow takes a quotation mark after a space for text.
        text = text.replace(f'{separator} "', f'{separator}"')

    odd: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        odd[row.number - 1] = row.text
        return "skip"

    names = [str(j) for j in range(width)]
    cells = pyarrow.csv.read_csv(
        pa.BufferReader(text.encode()),
        # Arrow numbers the rows that it sets aside only when it reads on one thread.
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        ),
    )
    rows = {at: _split(line, separator, width, at, header) for at, line in odd.items()}
    if width > named and all(row[-1] for row in below):
        # R writes no name above its row names.
        rows[header] = [None, *head[header]]
    regular = np.ones(len(cells) + len(rows), dtype=bool)
    regular[list(rows)] = False
    order = np.where(regular, regular.cumsum(), len(cells) + (~regular).cumsum()) - 1
    if rows:
        extra = pa.table(list(zip(*rows.values(), strict=True)), schema=cells.schema)
        cells = pa.concat_tables([cells, extra])
    grid = Grid(cells, order)
    if len(order) < n_lines:
        _refuse_open_quote(grid, separator)
    return grid, separator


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
            if cell.partition("\n")[2].count(separator) >= max(width - 1, 1):
                row = np.flatnonzero(grid.order == at)[0] + 1
                raise InputError(f'Row {row} opens a quotation mark (") and does not close it.')
