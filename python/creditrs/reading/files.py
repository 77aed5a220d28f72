"""Opening files, packed or not."""

import gzip
import io
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from creditrs.errors import InputError
from creditrs.reading import limits
from creditrs.reading.typed import READERS

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON = (".json", ".jsonl", ".ndjson")
# The formats that may hold several tables, each on a sheet.
BOOKS = (*WORKBOOKS, *JSON)
_TABLES = (*WORKBOOKS, *READERS, ".csv", ".tsv", ".tab")
# The first bytes of an .xls file, and of the other workbooks.
COMPOUND_FILE, ZIP_FILE = b"\xd0\xcf\x11\xe0", b"PK\x03\x04"
_BLOCK_BYTES = 2**20


def unpack(path: Path) -> tuple[memoryview, str]:
    """Return a file's content, and the extension of its format."""
    with _opened(path) as (stream, suffix):
        source = stream if path.is_file() else io.BytesIO(stream.read())
        # A first pass holds nothing, so that a file past the limits is refused unread.
        size = _measure(source.read, suffix)
        if not size:
            raise InputError("It is empty. Export the table again.")
        source.seek(0)
        # NumPy asks the system for large pages, which fill several times faster than bytes do.
        content = np.empty(size, np.uint8).data
        filled = 0
        while filled < size and (count := source.readinto(content[filled : filled + _BLOCK_BYTES])):
            filled += count
        return content[:filled].toreadonly(), suffix


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, str]]:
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
    tables = [m for m in files if m.filename.lower().endswith(_TABLES)] or files
    if len(tables) != 1:
        raise InputError(f"It holds {len(tables)} tables. Unpack it and name one.")
    if tables[0].flag_bits & 1:
        raise InputError("It is locked with a password. Unpack it first.")
    return tables[0]


def _measure(read: Callable[[int], bytes], suffix: str) -> int:
    """Count a file's bytes. Refuse it as soon as it has too many, or too many lines of text."""
    size = feeds = returns = 0
    while block := read(_BLOCK_BYTES):
        size += len(block)
        limits.check(size, limits.MAX_BYTES, "bytes when unpacked")
        if suffix not in (*BOOKS, *READERS):
            feeds += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            returns += 0 if feeds else block.count(b"\r")
            limits.check((feeds or returns) - 1, limits.MAX_ROWS, "rows")
    return size
