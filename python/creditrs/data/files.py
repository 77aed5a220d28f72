"""Opening files, packed or not, and the formats that store their own types."""

import gzip
import io
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import IO

import pandas as pd

from ..errors import InputError
from . import limits

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
TYPED = (".parquet", ".pq", ".dta", ".sas7bdat", ".xpt", ".arff")
_TEXT = (".csv", ".tsv", ".tab")


def unpack(path: Path) -> tuple[bytes, str, int]:
    """Return a file's content, the extension of its format, and for text its number of lines."""
    with _opened(path) as (stream, suffix):
        source = stream if path.is_file() else io.BytesIO(stream.read())
        # A first pass holds nothing, so that a file past the limits is refused unread.
        n_lines = _measure(source.read, suffix)
        source.seek(0)
        return source.read(), suffix, n_lines


def read_typed(raw: bytes, suffix: str, encoding: str | None) -> pd.DataFrame:
    """Read Parquet, Stata, SAS or ARFF."""
    try:
        frame = _read_typed(raw, suffix, encoding)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # On a damaged file these readers raise errors of every kind.
        raise InputError(
            f"It cannot be read as {suffix} ({error or type(error).__name__}). "
            "Export it again, or save it as CSV."
        ) from error
    limits.check_shape(*frame.shape)
    return frame


@contextmanager
def _opened(path: Path) -> Iterator[tuple[IO[bytes] | gzip.GzipFile, str]]:
    suffix = path.suffix.lower()
    if suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            member = _only_table(archive)
            limits.check(member.file_size, limits.MAX_BYTES, "bytes when unpacked")
            with archive.open(member) as stream:
                yield stream, PurePath(member.filename).suffix.lower()
    elif suffix == ".gz":
        with gzip.open(path) as unpacked:
            yield unpacked, PurePath(path.stem).suffix.lower()
    else:
        limits.check(path.stat().st_size, limits.MAX_BYTES, "bytes")
        with path.open("rb") as stream:
            yield stream, suffix


def _only_table(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    """Vendors pack a table with its description and their terms of use."""
    files = [m for m in archive.infolist() if not (m.is_dir() or m.filename.startswith("__MACOSX"))]
    tables = [m for m in files if m.filename.lower().endswith(WORKBOOKS + TYPED + _TEXT)] or files
    if len(tables) != 1:
        raise InputError(f"It holds {len(tables)} tables. Unpack it and name one.")
    return tables[0]


def _measure(read: Callable[[int], bytes], suffix: str) -> int:
    size = feeds = returns = 0
    while block := read(2**22):
        size += len(block)
        limits.check(size, limits.MAX_BYTES, "bytes when unpacked")
        if suffix not in WORKBOOKS + TYPED:
            feeds += block.count(b"\n")
            returns += 0 if feeds else block.count(b"\r")
            limits.check((feeds or returns) - 1, limits.MAX_ROWS, "rows")
    return feeds or returns


def _read_typed(raw: bytes, suffix: str, encoding: str | None) -> pd.DataFrame:
    if suffix in (".parquet", ".pq"):
        from pyarrow.parquet import ParquetFile

        file = ParquetFile(io.BytesIO(raw))
        limits.check_shape(file.metadata.num_rows, file.metadata.num_columns)
        return file.read().to_pandas(ignore_metadata=True, date_as_object=False)
    if suffix == ".dta":
        frame = pd.read_stata(io.BytesIO(raw))
        # Value labels come back ordered by their codes, which says nothing of best and worst.
        return frame.astype(dict.fromkeys(frame.select_dtypes("category"), object))
    if suffix == ".sas7bdat":
        return pd.read_sas(io.BytesIO(raw), format="sas7bdat", encoding=encoding or "infer")
    if suffix == ".xpt":
        frame = pd.read_sas(io.BytesIO(raw), format="xport", encoding=encoding or "latin-1")
        # pandas reads this format's zero as its smallest positive number.
        return frame.replace(16.0**-65, 0.0)
    from scipy.io.arff import loadarff

    from .delimited import text_stream

    frame = pd.DataFrame(loadarff(text_stream(raw, encoding))[0])
    return frame.apply(lambda cells: cells.str.decode("ascii") if cells.dtype == object else cells)
