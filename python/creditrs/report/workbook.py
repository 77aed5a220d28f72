"""Excel workbooks with typed and formatted cells.

XlsxWriter lays out the workbook, its styles and its headers. It would take a Python call for each
cell, so the rows are spelled out a column at a time, and put into its sheets.
"""

import io
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name, xl_rowcol_to_cell

from creditrs.errors import InputError
from creditrs.patterns import Pattern

MAX_ROWS, MAX_COLUMNS = 1_048_575, 16_384
# Excel keeps 15 digits, so a longer identifier is written as text.
_LONGEST_WHOLE = 10**15
# Excel has no earlier date.
_FIRST_DAY = pd.Timestamp("1900-03-01")
_DAY_ZERO = pd.Timestamp("1899-12-30")
_NARROWEST, _WIDEST, _NUMBER_WIDTH = 8, 70, 12
_HEADER = {"bold": True, "font_color": "#ffffff", "bg_color": "#1d4f91"}
_LONGEST_TEXT = 32_767
# A sheet of more cells may pass 2 GB, and needs the larger form of a zip file.
_MANY_CELLS = 5_000_000
# So many rows are spelled out at once, which bounds the memory.
_ROWS_AT_ONCE = 8192
# XML cannot hold control characters. Excel reads them as _x000D_, so text of that form is escaped.
_UNWRITABLE = Pattern("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class _Column(NamedTuple):
    """A column's cells, as floats, truths or texts, with its number format and its width."""

    cells: pd.Series
    number_format: str
    width: int


def write_workbook(
    sheets: Mapping[str, pd.DataFrame], path: Path, formats: Mapping[Any, str]
) -> None:
    """Write one sheet a table, each under a frozen header. Text never becomes a formula or link."""
    for name, table in sheets.items():
        if len(table) > MAX_ROWS or table.shape[1] > MAX_COLUMNS:
            raise InputError(
                f"The table {name!r} has {len(table):,} rows and {table.shape[1]:,} columns, and "
                f"a sheet holds {MAX_ROWS:,} and {MAX_COLUMNS:,}. Write a .csv or .parquet file."
            )
    layout, parts = io.BytesIO(), {}
    with Workbook(layout, {"in_memory": True}) as book:
        style_of = cache(lambda number_format: book.add_format({"num_format": number_format}))
        for number, (name, table) in enumerate(sheets.items(), start=1):
            columns = [_typed(column) for _, column in table.items()]
            styles = [
                style_of(formats.get(header, column.number_format))
                for header, column in zip(table, columns, strict=True)
            ]
            _lay_out(book, name, table, columns, styles)
            parts[f"xl/worksheets/sheet{number}.xml"] = len(table), columns, styles
    with ZipFile(layout) as empty, ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as filled:
        for name in empty.namelist():
            if name not in parts:
                filled.writestr(name, empty.read(name))
                continue
            n_rows, columns, styles = parts[name]
            with filled.open(name, "w", force_zip64=n_rows * len(columns) > _MANY_CELLS) as part:
                for piece in _with_rows(empty.read(name), n_rows, columns, styles):
                    part.write(piece)


def _lay_out(
    book: Workbook, name: str, table: pd.DataFrame, columns: list[_Column], styles: list[Any]
) -> None:
    """Add a sheet that has all but its rows."""
    sheet, header_style = book.add_worksheet(name), book.add_format(_HEADER)
    for position, header in enumerate(map(str, table)):
        # The filter's button covers about three characters of the header.
        width = np.clip(max(columns[position].width + 1, len(header) + 3), _NARROWEST, _WIDEST)
        sheet.set_column(position, position, width, styles[position])
        sheet.write_string(0, position, header, header_style)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table), max(table.shape[1] - 1, 0))


def _with_rows(sheet: bytes, n_rows: int, columns: list[_Column], styles: list[Any]) -> Iterator:
    """Yield the XML of a sheet in pieces, with the rows under its header."""
    corner = xl_rowcol_to_cell(n_rows, max(len(columns) - 1, 0))
    sheet = re.sub(rb'<dimension ref="[^"]*"', f'<dimension ref="A1:{corner}"'.encode(), sheet)
    head, end, tail = sheet.partition(b"</sheetData>")
    yield head
    for start in range(0, n_rows if columns else 0, _ROWS_AT_ONCE):
        stop = min(start + _ROWS_AT_ONCE, n_rows)
        row, cells = pa.array(np.arange(start, stop) + 2).cast(pa.string()), []
        for position, (column, style) in enumerate(zip(columns, styles, strict=True)):
            # The workbook's own default style is given no number.
            opening = f'<c r="{xl_col_to_name(position)}', row, f'" s="{style.xf_index or 0}"'
            cells.append(_joined(*opening, _contents(column.cells.iloc[start:stop]), "</c>"))
        rows = _joined('<row r="', row, '">', *(each.fill_null("") for each in cells), "</row>")
        yield "".join(rows.to_pylist()).encode()
    yield end + tail


def _joined(*pieces: Any) -> pa.Array:
    """Join texts row by row. A row is null where any of its pieces is."""
    return pc.binary_join_element_wise(*pieces, "")


def _contents(cells: pd.Series) -> pa.Array:
    """Spell out each cell's type and value. An empty cell is null."""
    if cells.dtype.kind == "b":
        return _joined(' t="b"><v>', pa.array(cells).cast(pa.int8()).cast(pa.string()), "</v>")
    if cells.dtype.kind == "f":
        digits = pa.array(cells, from_pandas=True).cast(pa.string())
        numbers, infinite = _joined("><v>", digits, "</v>"), np.isinf(cells.to_numpy())
        # Excel has no infinity, so that is text.
        return pc.if_else(infinite, _inline(digits), numbers) if infinite.any() else numbers
    codes, values = pd.factorize(cells)
    texts = pa.array([_escaped(str(value)) or None for value in values.tolist()], pa.string())
    return _inline(texts).take(pa.array(codes, mask=codes < 0))


def _inline(texts: pa.Array) -> pa.Array:
    return _joined(' t="inlineStr"><is><t xml:space="preserve">', texts, "</t></is>")


def _escaped(text: str) -> str:
    text = text[:_LONGEST_TEXT].replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    if text.isprintable() and "_x" not in text:
        return text
    return _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def _typed(column: pd.Series) -> _Column:
    kind, known = column.dtype.kind, column.dropna()
    if kind == "b":
        return _Column(column, "General", _NARROWEST)
    if kind == "M" and (known.dt.tz_localize(None) >= _FIRST_DAY).all():
        days = (column.dt.tz_localize(None) - _DAY_ZERO) / pd.Timedelta(days=1)
        timed = (days.dropna() % 1 != 0).any()
        number_format = "yyyy-mm-dd hh:mm" if timed else "yyyy-mm-dd"
        return _Column(days, number_format, len(number_format) + 1)
    if kind == "f" or (kind in "iu" and (known.abs() < _LONGEST_WHOLE).all()):
        number_format = _float_format(known) if kind == "f" else "0"
        largest = known[np.isfinite(known)].abs().max() if len(known) else 0
        numbers = pd.Series(column.to_numpy(np.float64, na_value=np.nan))
        return _Column(numbers, number_format, max(len(f"{largest:,.0f}") + 1, _NUMBER_WIDTH))
    texts = column.astype("string")
    return _Column(texts, "@", texts.str.len().max() if len(known) else 0)


def _float_format(known: pd.Series) -> str:
    """Show amounts whole and ratios to three decimals. The cells keep every digit."""
    typical = known.abs().median() if len(known) else 0
    if typical >= 10_000:
        return "#,##0"
    return "0" if (known == known.round()).all() else "#,##0.000"
