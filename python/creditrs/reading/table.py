"""Reading a table from a file."""

import csv
import os
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from creditrs.data.excluded import record
from creditrs.errors import InputError
from creditrs.reading.cells import type_column, type_dates
from creditrs.reading.files import WORKBOOKS, unpack
from creditrs.reading.headers import kept_apart
from creditrs.reading.layout import HEAD_ROWS, Grid, find_layout
from creditrs.reading.numbers import Cells, as_cells, decimal_mark
from creditrs.reading.typed import READERS, read_typed
from creditrs.runtime import thread_count


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
) -> pd.DataFrame:
    """Read a table as a vendor or a spreadsheet saved it.

    Titles, units, summaries and empty rows are skipped. Numbers, dates and missing values are
    recognised in their usual spellings, and codes keep their leading zeros.

    Parameters
    ----------
    path : path
        A CSV, TSV, Excel, Parquet, Stata, SAS or ARFF file, perhaps packed as ``.zip`` or ``.gz``.
    sheet : str or int, optional
        A workbook's sheet, by name or counting from 1. By default the first that holds a table.
    encoding : str, optional
        The encoding of a text file, where it is not detected rightly.
    decimal : {".", ","}, optional
        The decimal mark, where no number shows how ``1,234`` is meant.
    day_first : bool, optional
        Whether ``01/02/2006`` is in February, where no date shows it. Without it such a column
        stays text, and is refused if it is used as the date.

    Returns
    -------
    pandas.DataFrame
        The index is the row of the file, counting from 1 as a spreadsheet does.
        ``attrs["excluded"]`` gives the skipped rows by reason, and
        ``attrs["notes"]`` says what else the reader decided.

    Raises
    ------
    InputError
        If the file cannot be read, is ambiguous, or is past the limits on size.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
    try:
        frame = _read(Path(path).expanduser(), sheet, encoding, decimal)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}. Check the path.") from error
    except (UnicodeError, csv.Error, pa.ArrowInvalid) as error:
        raise InputError(
            f"{path}: Its text cannot be read ({error}). Close any open quotation mark, or name "
            "its encoding with --encoding (encoding=), such as cp1252."
        ) from error
    except (EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
        raise InputError(f"{path}: It is damaged ({error}). Export it again.") from error
    if frame.empty:
        raise InputError(f"{path}: It has a header but no rows. Export the table again.")
    for name, dates in type_dates(frame, day_first).items():
        lost = frame[name][dates.isna() & frame[name].notna()]
        if len(lost):
            frame.attrs["notes"].append(
                f"Column {name!r} has impossible dates, such as {str(lost.iloc[0])!r} in row "
                f"{lost.index[0]}, in {len(lost)} of its cells. They count as missing."
            )
        frame[name] = dates
    frame.attrs["file"] = Path(path).name
    return frame


def as_table(table: Any, **reading: Any) -> pd.DataFrame:
    """Return a frame of our own, with unique labels, from a path or a pandas or polars frame."""
    if isinstance(table, str | os.PathLike):
        return read_table(table, **reading)
    frame = table.to_pandas() if hasattr(table, "to_pandas") else table
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"Expected a DataFrame or the path of a file, not {type(table).__name__}.")
    if any(name is not None and name not in frame for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    elif not frame.index.is_unique or frame.index.nlevels > 1:
        frame = frame.reset_index(drop=True)
    frame = frame.copy(deep=False)
    frame.columns = pd.Index(kept_apart(frame.columns))
    return frame


def _read(
    path: Path, sheet: str | int | None, encoding: str | None, decimal: str | None
) -> pd.DataFrame:
    raw, suffix, n_lines = unpack(path)
    if not raw:
        raise InputError("It is empty. Export the table again.")
    if suffix in READERS:
        return _from_typed(read_typed(raw, suffix, encoding), decimal or ".")
    if suffix in WORKBOOKS:
        from creditrs.reading.workbook import read_workbook

        grid, notes = read_workbook(raw, suffix, sheet)
        frame = _from_grid(grid, decimal, ".")
        frame.attrs["notes"] += notes
        return frame
    from creditrs.reading.delimited import read_delimited

    grid, separator = read_delimited(raw, encoding, n_lines)
    del raw
    return _from_grid(grid, decimal, "." if separator == "," else None)


def _from_grid(grid: Grid, decimal: str | None, usual: str | None) -> pd.DataFrame:
    layout = find_layout(grid)
    sample = grid.rows(layout.body[:: len(layout.body) // HEAD_ROWS + 1])
    decimal = decimal or decimal_mark(cell for row in sample for cell in row) or usual
    headers = [" ".join(name.split()) for name in layout.names]
    names = kept_apart(headers)
    columns = {
        name: cells
        for name, header, cells in zip(names, headers, grid.columns(layout.body), strict=True)
        if header or cells.null_count < len(cells)
    }
    typed, notes = _type_columns(columns, decimal)
    frame = pd.DataFrame(typed, copy=False).set_axis(layout.body + 1)
    labels = {name: label for name, label in zip(names, layout.labels, strict=True) if label}
    frame.attrs = {"notes": notes, "labels": labels}
    record(frame, layout.skipped)
    return frame


def _from_typed(frame: pd.DataFrame, decimal: str) -> pd.DataFrame:
    frame.columns = pd.Index(kept_apart(str(name).strip() for name in frame.columns))
    texts = {
        name: as_cells(values)
        for name, values in frame.items()
        if values.dtype.kind == "O" and not isinstance(values.dtype, pd.CategoricalDtype)
    }
    typed, notes = _type_columns(texts, decimal)
    frame = frame.assign(**typed).set_axis(np.arange(len(frame)) + 1)
    frame.attrs = {"notes": notes, "excluded": {}}
    return frame


def _type_columns(
    columns: dict[str, Cells], decimal: str | None
) -> tuple[dict[str, pd.Series], list[str]]:
    with ThreadPoolExecutor(thread_count(None)) as pool:
        typed = list(pool.map(lambda name: type_column(name, columns[name], decimal), columns))
    series = {name: values for name, (values, _) in zip(columns, typed, strict=True)}
    return series, [note for _, note in typed if note]
