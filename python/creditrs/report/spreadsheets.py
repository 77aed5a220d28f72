"""Writing one file: whole or not at all, and safe to open in a spreadsheet."""

import csv
import io
import os
import re

import pandas as pd

from creditrs.atomic import replacing

# A spreadsheet runs a cell that starts like this, unless it is a plain signed number.
_FORMULA = re.compile(
    r"(?![+-]\d*\.?\d+([eE][+-]?\d+)?\Z)(\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r])"
)
_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]')


def write_csv(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write `table` without its index, replacing `path` only when the file is complete.

    Text that a spreadsheet would run as a formula gets a leading apostrophe. A file with text
    beyond ASCII starts with a byte-order mark, without which Excel garbles it.
    """
    import pyarrow as pa
    import pyarrow.csv

    names = [_as_text(name) for name in table.columns]
    columns, texts = [], []
    for _, column in table.items():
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


def _as_text(value: object) -> str:
    text = str(value)
    return f"'{text}" if _FORMULA.match(text) else text
