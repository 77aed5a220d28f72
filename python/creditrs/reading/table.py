"""Reading a table from a file."""

import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd
import pyarrow as pa

from creditrs.errors import InputError, setting
from creditrs.reading import limits
from creditrs.reading.books import main_sheet, sheets_of
from creditrs.reading.cells import type_dates
from creditrs.reading.columns import grid_columns, typed_frame
from creditrs.reading.delimited import read_delimited
from creditrs.reading.files import unpack
from creditrs.reading.grid import Grid, Row, fitted
from creditrs.reading.header_row import HEAD_ROWS, NoTableError
from creditrs.reading.headers import kept_apart
from creditrs.reading.numbers import as_cells, decimal_mark
from creditrs.reading.options import ReadOptions
from creditrs.reading.placeholders import mask_placeholders, without_codes
from creditrs.reading.placement import find_placement
from creditrs.reading.text import as_utf8
from creditrs.reading.typed import READERS, StoredColumns, read_typed

_DEFAULTS = ReadOptions()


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
    firm, date : str or None
        The columns that say whose a row is and when, once they are stated or found.
    reading : ReadOptions
        How the file was read, with the evidence for what was not stated.
    sheets : tuple of str
        The sheets that this one was chosen from.
    """

    frame: pd.DataFrame
    name: str | None = None
    notes: list[str] = field(default_factory=list)
    skipped: dict[str, list[Any] | pd.Index] = field(default_factory=dict)
    long_names: dict[str, str] = field(default_factory=dict)
    firm: str | None = None
    date: str | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)
    sheets: tuple[str, ...] = ()

    def with_column(self, name: str, values: pd.Series) -> Self:
        """Return the table with a column added or replaced."""
        frame = self.frame.copy(deep=False)
        frame[name] = values
        return replace(self, frame=frame)

    def to_frame(self) -> pd.DataFrame:
        """Return the rows for a user, with the other fields in the documented ``attrs``."""
        frame = self.frame.copy(deep=False)
        frame.attrs = {
            "file": self.name,
            "notes": list(self.notes),
            "excluded": _SharedRows({why: list(rows) for why, rows in self.skipped.items()}),
            "labels": dict(self.long_names),
        }
        return frame


class _SharedRows(dict[str, list[Any]]):
    """Rows by reason, which pandas may share: it deep-copies ``attrs`` at nearly every step."""

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


def open_table(source: Any, options: ReadOptions = _DEFAULTS) -> Table:
    """Return the table of a path, of a pandas or polars frame, or a `Table` as it is."""
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        return _open_file(source, options)
    frame = _own_frame(source)
    if options.missing:
        columns = {name: without_codes(values, options) for name, values in frame.items()}
        frame = pd.DataFrame(columns, copy=False)
    notes = mask_placeholders(frame, options.placeholders)
    if options.day_first is not None or options.usual_day_first is not None:
        for name, dates in type_dates(frame, options)[0].items():
            frame[name] = dates
    return Table(frame, notes=notes)


def open_sheets(path: str | os.PathLike[str], options: ReadOptions = _DEFAULTS) -> list[Table]:
    """Return the table on each visible sheet of a workbook, named ``file [sheet]``.

    Sheets without one, such as a cover, are passed over.
    """
    tables = []
    with _explained(path):
        for sheet, grid in _grids(Path(path).expanduser(), options).items():
            with suppress(NoTableError):
                table = _from_grid(grid, options, ".")
                tables.append(replace(table, name=f"{Path(path).name} [{sheet}]"))
    return tables


def read_grids(
    path: str | os.PathLike[str], options: ReadOptions = _DEFAULTS, head: int | None = None
) -> dict[str, list[Row]]:
    """Return the rows of each visible sheet as trimmed text, with no search for a header.

    A text file has one sheet, named as the file is. Formats that store types have none. With
    `head`, only that many rows are returned.
    """
    with _explained(path):
        grids = _grids(Path(path).expanduser(), options, marks_unsaved=True)
        return {name: _first_rows(grid, head) for name, grid in grids.items()}


def table_of_rows(rows: list[Row], options: ReadOptions = _DEFAULTS) -> Table:
    """Type rows of text that were rearranged after `read_grids`. The first is the header."""
    return _from_grid(Grid.of_rows(rows), options, ".")


def _first_rows(grid: Grid, count: int | None) -> list[Row]:
    rows = grid.rows(range(len(grid))[:count])
    width = max(map(len, rows), default=0)
    limits.check_shape(len(rows), width)
    return [fitted(row, width) for row in rows]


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
    with _explained(path):
        table = _read(Path(path).expanduser(), options)
    return replace(table, name=Path(path).name)


@contextmanager
def _explained(path: str | os.PathLike[str]) -> Iterator[None]:
    """Turn whatever goes wrong in reading into a message that names the file."""
    try:
        yield
    except InputError as error:
        raise error.within(f"{path}: ") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}. Check the path.") from error
    except (UnicodeError, pa.ArrowInvalid) as error:
        raise InputError(
            f"{path}: Its text cannot be read ({error}). Name its encoding, "
            f"such as {setting('encoding', 'cp1252')}."
        ) from error
    except (EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
        raise InputError(f"{path}: It is damaged ({error}). Export it again.") from error


def _read(path: Path, options: ReadOptions) -> Table:
    raw, suffix = unpack(path)
    notes: list[str] = []
    if suffix in READERS:
        table = _from_stored(read_typed(raw, suffix, options.encoding), options)
    elif sheets := sheets_of(raw, suffix, options):
        grid, notes = main_sheet(sheets)
        names = tuple(sheet.name for sheet in sheets if sheet.n_cells)
        table = replace(_from_grid(grid, options, "."), sheets=names)
    else:
        text, notes = as_utf8(raw, options.encoding)
        grid = read_delimited(text, options.delimiter)
        table = _from_grid(grid, options, "." if grid.delimiter == "," else None)
    return replace(table, notes=table.notes + notes)


def _grids(path: Path, options: ReadOptions, marks_unsaved: bool = False) -> dict[str, Grid]:
    raw, suffix = unpack(path)
    if suffix in READERS:
        return {}
    if sheets := sheets_of(raw, suffix, options, marks_unsaved):
        return {sheet.name: sheet.grid() for sheet in sheets if sheet.n_cells}
    return {path.name: read_delimited(as_utf8(raw, options.encoding)[0], options.delimiter)}


def _from_grid(grid: Grid, options: ReadOptions, usual_decimal: str | None) -> Table:
    """Find the table on a sheet and type it. `usual_decimal` holds if no number shows the mark."""
    placement = find_placement(grid)
    headers = [" ".join(name.split()) for name in placement.names]
    names, rows = kept_apart(headers), pd.Index(placement.body + 1)
    sample = grid.rows(placement.body[:: len(rows) // HEAD_ROWS + 1], len(names))
    if shown := decimal_mark(cell for row in sample for cell in row):
        options = options.found("decimal", shown, "the numbers show it")
    options = replace(options, decimal=options.decimal or options.usual_decimal or usual_decimal)
    columns = grid_columns(grid, rows, names, sample, options)
    frame, notes, options = typed_frame(columns, rows, options)
    unnamed = [name for name, header in zip(names, headers, strict=True) if not header]
    if blank := [name for name in unnamed if not frame[name].count()]:
        frame = frame.drop(columns=blank)
    long_names = {name: label for name, label in zip(names, placement.labels, strict=True) if label}
    return Table(frame, None, notes, placement.skipped, long_names, reading=options)


def _from_stored(stored: StoredColumns, options: ReadOptions) -> Table:
    """Type the text columns of a format that stores types: they may hold numbers or dates."""
    names = kept_apart(str(name).strip() for name in stored.frame.columns)
    rows = pd.RangeIndex(1, len(stored.frame) + 1)
    columns = {
        name: as_cells(values) if _is_text(values) else values
        for name, values in stored.frame.set_axis(names, axis=1).set_axis(rows).items()
    }
    options = replace(options, decimal=options.decimal or ".")
    frame, notes, options = typed_frame(columns, rows, options)
    long_names = {name: label for name, label in zip(names, stored.labels, strict=False) if label}
    return Table(frame, notes=notes, long_names=long_names, reading=options)


def _is_text(values: pd.Series) -> bool:
    return values.dtype.kind == "O" and not isinstance(values.dtype, pd.CategoricalDtype)
