"""Writing tables as CSV, Excel or Parquet: whole or not at all, and safe in a spreadsheet."""

import csv
import io
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from creditrs.atomic import replacing
from creditrs.patterns import Pattern

# A spreadsheet runs a cell that starts like this, unless it is a plain signed number.
_FORMULA = Pattern(r"(?![+-]\d*\.?\d+([eE][+-]?\d+)?\Z)(\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r])")
_MOST_DECIMALS = 12
_NEEDS_QUOTES = Pattern(r'[,;"\t\r\n]')


def table_files(path: str | os.PathLike[str], companions: Iterable[str] = ()) -> list[Path]:
    """List where `write_table` puts a table and each companion. A workbook holds them all."""
    path = Path(path)
    if path.suffix.lower() == ".xlsx":
        return [path, *(path for _ in companions)]
    suffix = path.suffix if path.suffix.lower() == ".parquet" else ".csv"
    return [path, *(path.with_name(f"{path.stem}-{name}{suffix}") for name in companions)]


def write_table(
    table: pd.DataFrame,
    path: str | os.PathLike[str],
    companions: Mapping[str, pd.DataFrame] | None = None,
    *,
    sheet: str = "table",
    digits: int | None = None,
    formats: Mapping[Any, str] | None = None,
) -> None:
    """Write `table` without its index: as Excel for .xlsx, Parquet for .parquet, and else CSV.

    Parameters
    ----------
    table : DataFrame
    path : str or path
    companions : dict, optional
        Further tables by name. They become further sheets, or the files of `table_files`.
    sheet : str
        The name of the table's own sheet.
    digits : int, optional
        The significant digits of figures in CSV. By default, and in other formats, all are kept.
    formats : dict, optional
        Excel's number format for some columns, such as ``{"pd": "0.00%"}``.
    """
    path, companions = Path(path), companions or {}
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix.lower() == ".xlsx":
        from creditrs.report.workbook import write_workbook

        with replacing(path) as draft:
            write_workbook({sheet: table, **companions}, draft, formats or {})
        return
    for file, each in zip(
        table_files(path, companions), [table, *companions.values()], strict=True
    ):
        if path.suffix.lower() == ".parquet":
            _write_parquet(each, file)
        else:
            write_csv(each, file, digits)


def write_csv(table: pd.DataFrame, path: str | os.PathLike[str], digits: int | None = None) -> None:
    """Write `table` without its index, replacing `path` only when the file is complete.

    Text that a spreadsheet would run as a formula gets a leading apostrophe. A file with text
    beyond ASCII starts with a byte-order mark, without which Excel garbles it.
    """
    import pyarrow as pa
    import pyarrow.csv

    names = [_as_text(name) for name in table.columns]
    columns, texts = [], []
    for _, column in table.items():
        if digits and column.dtype.kind == "f":
            column = _rounded(column.to_numpy(np.float64, na_value=np.nan), digits)
        if column.dtype.kind in "biuf":
            columns.append(pa.array(column, from_pandas=True))
            continue
        codes, values = pd.factorize(column)
        if isinstance(values, pd.DatetimeIndex):
            values = values.astype(str)
        words = [_as_text(value) for value in values]
        columns.append(pa.array(words, pa.large_string()).take(pa.array(codes, mask=codes < 0)))
        texts.append("".join(words))

    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(names)
    plain = all(map(str.isascii, names + texts))
    quoting = "needed" if any(map(_NEEDS_QUOTES.search, texts)) else "none"
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style=quoting)
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(header.getvalue().encode("utf-8" if plain else "utf-8-sig"))
        pyarrow.csv.write_csv(pa.table(columns, names=names), file, options)


def _write_parquet(table: pd.DataFrame, path: Path) -> None:
    # Parquet needs text for headers, and one type a column.
    mixed = [name for name, dtype in table.dtypes.items() if dtype == np.dtype(object)]
    typed = table.astype(dict.fromkeys(mixed, "string")).rename(columns=str)
    with replacing(path) as draft:
        pd.DataFrame(typed, copy=False).to_parquet(draft, index=False)


def _rounded(values: np.ndarray, digits: int) -> np.ndarray:
    """Round to significant digits, but never the whole part, which may be an identifier."""
    with np.errstate(all="ignore"):
        whole_digits = np.nan_to_num(np.floor(np.log10(np.abs(values))) + 1, posinf=0, neginf=0)
        unit = 10.0 ** (digits - whole_digits).clip(0, _MOST_DECIMALS)
        return np.round(values * unit) / unit


def _as_text(value: object) -> str:
    text = str(value)
    return f"'{text}" if _FORMULA.match(text) else text
