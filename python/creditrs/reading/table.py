"""Reading a table from a file."""

import csv
import os
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from creditrs.errors import InputError
from creditrs.reading.cells import type_column, type_dates
from creditrs.reading.files import WORKBOOKS, unpack
from creditrs.reading.headers import kept_apart
from creditrs.reading.layout import HEAD_ROWS, Grid, find_layout
from creditrs.reading.numbers import Cells, as_cells, decimal_mark
from creditrs.reading.options import ReadOptions
from creditrs.reading.typed import READERS, read_typed
from creditrs.runtime import thread_count


@dataclass(frozen=True)
class Table:
    """A typed table, with what was decided on the way to it.

    Attributes
    ----------
    frame : pandas.DataFrame
        The rows, with unique labels and column names. A file's rows are labelled by their number.
    name : str or None
        The name of the file, or None for a frame.
    notes : list of str
        What the reader decided, in sentences for the user.
    skipped : dict
        The labels of the rows that were left out, by reason.
    long_names : dict
        A second name for some columns, from a row under the header.
    """

    frame: pd.DataFrame
    name: str | None = None
    notes: list[str] = field(default_factory=list)
    skipped: dict[str, list[Any]] = field(default_factory=dict)
    long_names: dict[str, str] = field(default_factory=dict)

    def to_frame(self) -> pd.DataFrame:
        """Return the rows for a user, with the other fields in the documented ``attrs``."""
        frame = self.frame.copy(deep=False)
        frame.attrs = {
            "file": self.name,
            "notes": list(self.notes),
            "excluded": _SharedRows(self.skipped),
            "labels": dict(self.long_names),
        }
        return frame


class _SharedRows(dict[str, list[Any]]):
    """Rows by reason, which pandas may share: it deep-copies ``attrs`` at nearly every step."""

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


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
    return _open_file(path, ReadOptions(sheet, encoding, decimal, day_first)).to_frame()


def open_table(source: Any, options: ReadOptions = ReadOptions()) -> Table:  # noqa: B008
    """Return the table of a path, of a pandas or polars frame, or a `Table` as it is."""
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        return _open_file(source, options)
    return Table(_own_frame(source))


def _own_frame(source: Any) -> pd.DataFrame:
    """Return a frame that we may change, with unique row labels and column names."""
    frame = source.to_pandas() if hasattr(source, "to_pandas") else source
    if not isinstance(frame, pd.DataFrame):
        kind = type(source).__name__
        raise InputError(f"Expected a DataFrame or the path of a file, not {kind}.")
    if any(name is not None and name not in frame for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    elif not frame.index.is_unique or frame.index.nlevels > 1:
        frame = frame.reset_index(drop=True)
    frame = frame.copy(deep=False)
    frame.columns = pd.Index(kept_apart(frame.columns))
    frame.attrs = {}
    return frame


def _open_file(path: str | os.PathLike[str], options: ReadOptions) -> Table:
    try:
        table = _read(Path(path).expanduser(), options.sheet, options.encoding, options.decimal)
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
    frame = table.frame
    if frame.empty:
        raise InputError(f"{path}: It has a header but no rows. Export the table again.")
    for name, dates in type_dates(frame, options.day_first).items():
        lost = frame[name][dates.isna() & frame[name].notna()]
        if len(lost):
            table.notes.append(
                f"Column {name!r} has impossible dates, such as {str(lost.iloc[0])!r} in row "
                f"{lost.index[0]}, in {len(lost)} of its cells. They count as missing."
            )
        frame[name] = dates
    return replace(table, name=Path(path).name)


def _read(path: Path, sheet: str | int | None, encoding: str | None, decimal: str | None) -> Table:
    raw, suffix, n_lines = unpack(path)
    if not raw:
        raise InputError("It is empty. Export the table again.")
    if suffix in READERS:
        return _from_typed(read_typed(raw, suffix, encoding), decimal or ".")
    if suffix in WORKBOOKS:
        from creditrs.reading.workbook import read_workbook

        grid, notes = read_workbook(raw, suffix, sheet)
        table = _from_grid(grid, decimal, ".")
        return replace(table, notes=table.notes + notes)
    from creditrs.reading.delimited import read_delimited

    grid, separator = read_delimited(raw, encoding, n_lines)
    del raw
    return _from_grid(grid, decimal, "." if separator == "," else None)


def _from_grid(grid: Grid, decimal: str | None, usual: str | None) -> Table:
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
    return Table(frame, notes=notes, skipped=layout.skipped, long_names=labels)


def _from_typed(frame: pd.DataFrame, decimal: str) -> Table:
    frame.columns = pd.Index(kept_apart(str(name).strip() for name in frame.columns))
    texts = {
        name: as_cells(values)
        for name, values in frame.items()
        if values.dtype.kind == "O" and not isinstance(values.dtype, pd.CategoricalDtype)
    }
    typed, notes = _type_columns(texts, decimal)
    frame = frame.assign(**typed).set_axis(np.arange(len(frame)) + 1)
    frame.attrs = {}
    return Table(frame, notes=notes)


def _type_columns(
    columns: dict[str, Cells], decimal: str | None
) -> tuple[dict[str, pd.Series], list[str]]:
    with ThreadPoolExecutor(thread_count(None)) as pool:
        typed = list(pool.map(lambda name: type_column(name, columns[name], decimal), columns))
    series = {name: values for name, (values, _) in zip(columns, typed, strict=True)}
    return series, [note for _, note in typed if note]
