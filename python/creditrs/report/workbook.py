"""Excel workbooks with typed and formatted cells."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from xlsxwriter import Workbook

from creditrs.errors import InputError

MAX_ROWS, MAX_COLUMNS = 1_048_575, 16_384
# Excel keeps 15 digits, so a longer identifier is written as text.
_LONGEST_WHOLE = 10**15
# Excel has no earlier date.
_FIRST_DAY = pd.Timestamp("1900-03-01")
_DAY_ZERO = pd.Timestamp("1899-12-30")
_NARROWEST, _WIDEST, _NUMBER_WIDTH = 8, 70, 12
_HEADER = {"bold": True, "font_color": "#ffffff", "bg_color": "#1d4f91"}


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
    # Each row goes to a scratch file as it is written, so memory does not grow with the table.
    options = {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}
    with Workbook(path, options) as book:
        for name, table in sheets.items():
            _write_sheet(book, name, table, formats)


def _write_sheet(book: Workbook, name: str, table: pd.DataFrame, formats: Mapping) -> None:
    sheet, header_style = book.add_worksheet(name), book.add_format(_HEADER)
    writers = {str: sheet.write_string, float: sheet.write_number, bool: sheet.write_boolean}
    columns, styles = [], []
    for position, (header, column) in enumerate(table.items()):
        cells, number_format, width = _cells(column)
        columns.append(cells)
        styles.append(book.add_format({"num_format": formats.get(header, number_format)}))
        # The filter's button covers about three characters of the header.
        width = np.clip(max(width + 1, len(str(header)) + 3), _NARROWEST, _WIDEST)
        sheet.set_column(position, position, width)
        sheet.write_string(0, position, str(header), header_style)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table), max(table.shape[1] - 1, 0))
    for row, line in enumerate(zip(*columns, strict=True), start=1):
        for position, cell in enumerate(line):
            if cell is not None:
                writers[type(cell)](row, position, cell, styles[position])


def _cells(column: pd.Series) -> tuple[list[Any], str, int]:
    """Return a column as floats, truths, texts and None, with its number format and its width."""
    kind, known = column.dtype.kind, column.dropna()
    if kind == "b":
        return column.to_numpy(object, na_value=None).tolist(), "General", _NARROWEST
    if kind == "M" and (known.dt.tz_localize(None) >= _FIRST_DAY).all():
        days = (column.dt.tz_localize(None) - _DAY_ZERO) / pd.Timedelta(days=1)
        timed = (days.dropna() % 1 != 0).any()
        number_format = "yyyy-mm-dd hh:mm" if timed else "yyyy-mm-dd"
        return _numbers(days), number_format, len(number_format) + 1
    if kind == "f" or (kind in "iu" and (known.abs() < _LONGEST_WHOLE).all()):
        number_format = _float_format(known) if kind == "f" else "0"
        largest = known[np.isfinite(known)].abs().max() if len(known) else 0
        return _numbers(column), number_format, max(len(f"{largest:,.0f}") + 1, _NUMBER_WIDTH)
    gaps = column.isna().tolist()
    texts = [None if gap else str(cell) or None for cell, gap in zip(column, gaps, strict=True)]
    return texts, "@", max(map(len, filter(None, texts)), default=0)


def _numbers(column: pd.Series) -> list[Any]:
    """List the numbers. Excel has no infinity, so that is text."""
    values = column.to_numpy(np.float64, na_value=np.nan)
    cells = values.astype(object)
    cells[np.isinf(values)] = values[np.isinf(values)].astype(str).tolist()
    cells[np.isnan(values)] = None
    return cells.tolist()


def _float_format(known: pd.Series) -> str:
    """Show amounts whole and ratios to three decimals. The cells keep every digit."""
    typical = known.abs().median() if len(known) else 0
    if typical >= 10_000:
        return "#,##0"
    return "0" if (known == known.round()).all() else "#,##0.000"
