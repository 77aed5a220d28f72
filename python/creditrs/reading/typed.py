"""The formats that store their columns' types: Parquet, Stata, SAS and ARFF."""

import io
import re

import pandas as pd

from creditrs.errors import InputError
from creditrs.reading import limits

_ARFF_DATE = re.compile(r"""(?im)^(\s*@attribute\s+(?:'.*?'|".*?"|\S+)\s+)date\b.*""")
_SAS_EPOCH = pd.Timestamp(1960, 1, 1)
_SAS_DATES = (b"DATE", b"YYMMDD", b"MMDDYY", b"DDMMYY", b"E8601DA")


def read_typed(raw: bytes, suffix: str, encoding: str | None) -> pd.DataFrame:
    """Read a file whose extension is one of `READERS`."""
    try:
        frame = READERS[suffix](raw, encoding)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # On a damaged file these readers raise errors of every kind.
        raise InputError(
            f"It cannot be read as {suffix} ({error or type(error).__name__}). "
            "Export it again, or save it as CSV."
        ) from error
    limits.check_shape(*frame.shape)
    return frame


def _parquet(raw: bytes, encoding: str | None) -> pd.DataFrame:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(io.BytesIO(raw))
    limits.check_shape(file.metadata.num_rows, file.metadata.num_columns)
    return file.read().to_pandas(ignore_metadata=True, date_as_object=False)


def _stata(raw: bytes, encoding: str | None) -> pd.DataFrame:
    frame = pd.read_stata(io.BytesIO(raw)).infer_objects()
    for name, dates in frame.select_dtypes("datetime").items():
        if dates.dropna().dt.is_month_start.all():
            # pandas gives a year, quarter or month its first day. The stored count tells which.
            stored = pd.read_stata(io.BytesIO(raw), columns=[name], convert_dates=False)[name]
            months = 12 * (dates.dt.year - 1960) + dates.dt.month - 1
            for length, count in ((12, dates.dt.year), (3, months // 3), (1, months)):
                if (stored == count)[dates.notna()].all():
                    frame[name] = dates + pd.offsets.MonthEnd(length)
    # Value labels come back ordered by their codes, which says nothing of best and worst.
    return frame.astype(dict.fromkeys(frame.select_dtypes("category"), object))


def _sas(raw: bytes, encoding: str | None) -> pd.DataFrame:
    return pd.read_sas(io.BytesIO(raw), format="sas7bdat", encoding=encoding or "infer")


def _sas_transport(raw: bytes, encoding: str | None) -> pd.DataFrame:
    with pd.read_sas(
        io.BytesIO(raw), format="xport", encoding=encoding or "latin-1", iterator=True
    ) as reader:
        # pandas reads this format's zero as its smallest positive number, and leaves dates as days.
        frame = reader.read().replace(16.0**-65, 0.0)
        for name, field in zip(frame.columns, reader.fields, strict=True):
            if field["nform"].rstrip(b"0123456789.NS") in _SAS_DATES:
                frame[name] = _SAS_EPOCH + pd.to_timedelta(frame[name], unit="D")
    return frame


def _arff(raw: bytes, encoding: str | None) -> pd.DataFrame:
    import arff

    from creditrs.reading.delimited import text_stream

    text = text_stream(raw, encoding).read().expandtabs(1)
    # The library has no date type. As text, dates are read like those of any other file.
    content = arff.load(_ARFF_DATE.sub(r"\1string", text))
    return pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])


READERS = {
    ".parquet": _parquet,
    ".pq": _parquet,
    ".dta": _stata,
    ".sas7bdat": _sas,
    ".xpt": _sas_transport,
    ".arff": _arff,
}
