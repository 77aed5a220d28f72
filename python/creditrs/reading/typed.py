"""The formats that store their columns' types: Parquet, Stata, SAS and ARFF."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import pandas as pd
from pandas.io.stata import StataReader

from creditrs.errors import InputError
from creditrs.reading import limits
from creditrs.reading.arff import read_arff
from creditrs.reading.codes import code, map_distinct
from creditrs.reading.text import as_stream, as_utf8, codec_name, detect_encoding

_SAS_EPOCH = pd.Timestamp(1960, 1, 1)
_SAS_DATES = (b"DATE", b"YYMMDD", b"MMDDYY", b"DDMMYY", b"E8601DA")
# pandas reads a zero of SAS's transport format as that format's smallest positive number.
_SAS_ZERO = 16.0**-65
# Latin-1 gives each byte one letter, so text that was read with it can be decoded again.
_BYTES_AS_TEXT = "latin-1"


class StoredColumns(NamedTuple):
    """A file's columns, and the label of each where the format has them."""

    frame: pd.DataFrame
    labels: tuple[str, ...] = ()


def read_typed(raw: memoryview, suffix: str, encoding: str | None) -> StoredColumns:
    """Read a file whose extension is one of `READERS`."""
    try:
        stored = READERS[suffix](raw, encoding and codec_name(encoding))
    except (InputError, MemoryError, UnicodeError):
        raise
    except Exception as error:  # On a damaged file these readers raise errors of every kind.
        raise InputError(
            f"It cannot be read as {suffix} ({error or type(error).__name__}). "
            "Export it again, or save it as CSV."
        ) from error
    limits.check_shape(*stored.frame.shape)
    return stored


def _parquet(raw: memoryview, encoding: str | None) -> StoredColumns:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(as_stream(raw))
    limits.check_shape(file.metadata.num_rows, file.metadata.num_columns)
    return StoredColumns(file.read().to_pandas(ignore_metadata=True, date_as_object=False))


def _arff(raw: memoryview, encoding: str | None) -> StoredColumns:
    return StoredColumns(read_arff(str(as_utf8(raw, encoding)[0], "utf-8")))


def _stata(raw: memoryview, encoding: str | None) -> StoredColumns:
    # pandas warns where it falls back on Latin-1, which `_decoded` puts right.
    with (
        warnings.catch_warnings(record=True, action="always", category=UnicodeWarning) as caught,
        StataReader(as_stream(raw), convert_categoricals=False) as reader,
    ):
        frame = reader.read().infer_objects()
        labels = tuple(reader.variable_labels().values())
        if label_sets := reader.value_labels():
            # pandas refuses to give two codes one label, and has no public list of who uses a set.
            for name, set_name in zip(frame.columns, reader._lbllist, strict=True):
                if set_name in label_sets and frame[name].dtype.kind in "fi":
                    frame[name] = _labelled(frame[name], label_sets[set_name])
    _end_stata_periods(frame, raw)
    # Files name no encoding before Stata 14, whose format is number 118.
    opening = bytes(raw[:64])
    modern = opening.startswith(b"<stata_dta>") and b"<release>117" not in opening
    if modern and not any(each.category is UnicodeWarning for each in caught):
        return StoredColumns(frame, labels)
    return _decoded(StoredColumns(frame, labels), encoding)


def _labelled(codes: pd.Series, labels: dict[int, str]) -> pd.Series:
    """Replace codes by their labels, as plain text: their order says nothing of best and worst."""
    return map_distinct(codes, lambda value: labels.get(value, code(value)))


def _end_stata_periods(frame: pd.DataFrame, raw: memoryview) -> None:
    """Move years, half-years, quarters and months from their first day to their last."""
    dated = frame.select_dtypes("datetime")
    names = [name for name, dates in dated.items() if dates.dropna().dt.is_month_start.all()]
    if not names:
        return
    # The stored count, of periods since 1960 or of years, tells how long a period is.
    with warnings.catch_warnings(action="ignore", category=UnicodeWarning):
        counts = pd.read_stata(
            as_stream(raw), columns=names, convert_dates=False, convert_categoricals=False
        )
    for name in names:
        dates = dated[name]
        months = 12 * (dates.dt.year - 1960) + dates.dt.month - 1
        for length in (12, 6, 3, 1):
            expected = dates.dt.year if length == 12 else months // length
            if (counts[name] == expected)[dates.notna()].all():
                frame[name] = dates + pd.offsets.MonthEnd(length)


def _sas(raw: memoryview, encoding: str | None) -> StoredColumns:
    with pd.read_sas(
        as_stream(raw), format="sas7bdat", encoding=_BYTES_AS_TEXT, iterator=True
    ) as reader:
        limits.check_shape(reader.row_count, reader.column_count)
        frame, named = reader.read(), reader.inferred_encoding
        labels = tuple(column.label for column in reader.columns)
    declared = None if named.startswith("unknown") else named
    return _decoded(StoredColumns(frame, labels), encoding or declared)


def _sas_transport(raw: memoryview, encoding: str | None) -> StoredColumns:
    with pd.read_sas(
        as_stream(raw), format="xport", encoding=_BYTES_AS_TEXT, iterator=True
    ) as reader:
        frame, fields = reader.read().replace(_SAS_ZERO, 0.0), reader.fields
    for name, field in zip(frame.columns, fields, strict=True):
        if field["nform"].rstrip(b"0123456789.NS") in _SAS_DATES:
            frame[name] = _SAS_EPOCH + pd.to_timedelta(frame[name], unit="D")
    labels = tuple(field["label"].decode(_BYTES_AS_TEXT) for field in fields)
    return _decoded(StoredColumns(frame, labels), encoding)


def _decoded(stored: StoredColumns, encoding: str | None) -> StoredColumns:
    """Decode the names, labels and cells of a file that was read with `_BYTES_AS_TEXT`."""
    frame, labels = stored
    worded = [name for name, values in frame.items() if values.dtype.kind == "O"]
    cells = (text for name in worded for text in frame[name].dropna().unique())
    foreign = {
        text: text.encode(_BYTES_AS_TEXT)
        for text in (*frame.columns, *labels, *cells)
        if isinstance(text, str) and not text.isascii() and max(text) <= "\xff"
    }
    if not foreign:
        return stored
    encoding = encoding or detect_encoding(memoryview(b"\n".join(foreign.values())))
    # These formats cut a text at a number of bytes, which may be within a letter.
    texts = {text: raw.decode(encoding, "replace") for text, raw in foreign.items()}
    for name in worded:
        frame[name] = map_distinct(frame[name], lambda text: texts.get(text, text))
    return StoredColumns(
        frame.rename(columns=texts), tuple(texts.get(text, text) for text in labels)
    )


READERS: dict[str, Callable[[memoryview, str | None], StoredColumns]] = {
    ".parquet": _parquet,
    ".pq": _parquet,
    ".dta": _stata,
    ".sas7bdat": _sas,
    ".xpt": _sas_transport,
    ".arff": _arff,
}
