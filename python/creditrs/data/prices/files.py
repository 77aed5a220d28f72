"""Opening files of share prices, folders of them, and tables with two rows of headers."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from creditrs.data.prices.headers import is_field
from creditrs.errors import InputError
from creditrs.patterns import Pattern
from creditrs.reading import limits
from creditrs.reading.files import WORKBOOKS
from creditrs.reading.headers import key
from creditrs.reading.table import ReadOptions, Table, open_table, read_grids
from creditrs.threads import map_threads

_IN_A_FOLDER = (".csv", ".tsv", ".txt", ".parquet", ".gz", ".zip", *WORKBOOKS)
# yfinance's two rows of headers begin with one of these, or with a blank.
_CORNERS = ("price", "ticker", "unnamed0")
# Parquet has one row of headers, in which pandas spells each pair as ('Close', 'AAPL').
_PAIR = Pattern(r"\('(.+)', '(.+)'\)")
# Files are opened this many at a time, so that too many rows are refused before all are read.
_FILES_AT_ONCE = 64


def open_prices(sources: Sequence[Any], options: ReadOptions) -> list[Table]:
    """Open paths and frames. A folder stands for its tables, and for those of its subfolders."""
    # What is stated of the main files' sheet and columns says nothing of these.
    options = replace(options, sheet=None, placeholders={})
    listed = [each for source in sources for each in _files_of(source)]
    tables: list[Table] = []
    for start in range(0, len(listed), _FILES_AT_ONCE):
        tables += map_threads(partial(_open, options), listed[start : start + _FILES_AT_ONCE])
        if sum(len(table.frame) for table in tables) > limits.MAX_ROWS:
            raise InputError(
                f"The files of prices have more than {limits.MAX_ROWS:,} rows, which is the limit. "
                "Export only the firms and years that you need, or weekly prices."
            )
    return tables


def _files_of(source: Any) -> list[Any]:
    if not (isinstance(source, str | os.PathLike) and Path(source).expanduser().is_dir()):
        return [source]
    # Names that start with ~ are Excel's locks. Vendors leave an empty file for a dead ticker.
    paths = sorted(Path(source).expanduser().rglob("[!.~]*"))
    tables = [path for path in paths if path.suffix.lower() in _IN_A_FOLDER and path.stat().st_size]
    tables = [path for path in tables if path.stem.lower() != "readme"]
    if not tables:
        raise InputError(f"{source}: This folder holds no table of prices. Check the path.")
    return tables


def _open(options: ReadOptions, source: Any) -> Table:
    if isinstance(source, pd.DataFrame):
        if source.index.dtype.kind == "M" and source.index.name is None:
            source = source.rename_axis("date")
        if source.columns.nlevels == 2:
            source = _with_row_a_ticker(source)
    table = open_table(source, options)
    pairs = {name: _PAIR.fullmatch(str(name)) for name in table.frame}
    if len(dates := [name for name, pair in pairs.items() if not pair]) == 1 < len(pairs):
        headers = pd.MultiIndex.from_tuples([pair.groups() for pair in pairs.values() if pair])
        return _lengthened(table, dates[0], headers)
    if table.name is None or key(table.frame.columns[0]) not in (*_CORNERS, "date"):
        return table
    head = next(iter(read_grids(source, options, head=2).values()), [])
    if len(head) < 2 or key(head[1][0]) not in ("", *_CORNERS):
        return table
    # A workbook has each upper header once, in merged cells.
    upper, lower = pd.Series(head[0][1:]).replace("", None).ffill(), head[1][1:]
    if not any(map(is_field, [*upper, *lower])) or not all(lower):
        return table
    return _lengthened(table, table.frame.columns[0], pd.MultiIndex.from_arrays([upper, lower]))


def _lengthened(table: Table, date: str, headers: pd.MultiIndex) -> Table:
    """Give the columns other than the `date` their two `headers`, and each ticker its own rows."""
    frame = table.frame.set_index(date).set_axis(headers, axis=1)
    return Table(_with_row_a_ticker(frame), table.name)


def _with_row_a_ticker(frame: pd.DataFrame) -> pd.DataFrame:
    """Lengthen yfinance's table, whose headers are a field and a ticker in either order."""
    # After `reset_index`, the date is a column with no second header.
    if frame.columns[0][1] == "":
        frame = frame.iloc[:, 1:].set_axis(pd.Index(frame.iloc[:, 0].to_numpy()))
    if not any(map(is_field, frame.columns.get_level_values(0))):
        frame = frame.swaplevel(axis=1)
    tickers = frame.columns.unique(1)
    fields = {
        field: frame[field].reindex(columns=tickers).to_numpy().ravel("F")
        for field in frame.columns.unique(0)
    }
    # Its Close is adjusted for splits, with or without an Adj Close beside it.
    if "Close" in fields and "Adj Close" not in fields:
        fields["Adj Close"] = fields.pop("Close")
    rows = pd.MultiIndex.from_product([tickers, frame.index], names=["ticker", "date"])
    return pd.DataFrame(fields, rows).reset_index()
