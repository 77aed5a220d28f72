"""Bytes to text."""

import codecs
import io
import re
from itertools import islice

import numpy as np
import pyarrow as pa

from creditrs.errors import InputError, setting

# More lines make the detector surer and slower.
_DETECTED_LINES = 1000
_PLAIN_TEXT = re.compile(rb"[ -~\t\r\n]*")
# DOS programs end a file with this.
_END_OF_FILE = b"\x1a"


def as_stream(raw: memoryview) -> io.BufferedReader:
    """Open bytes as a file, without copying them."""
    return io.BufferedReader(pa.BufferReader(raw))


def as_utf8(raw: memoryview, encoding: str | None) -> tuple[memoryview, list[str]]:
    """Return a file's text in UTF-8, with a note if its encoding had to be guessed."""
    name = codec_name(encoding or detect_encoding(raw))
    if name not in ("ascii", "utf-8", "utf-8-sig"):
        raw = memoryview(str(raw, name).encode())
    start = len(codecs.BOM_UTF8) if raw[:3] == codecs.BOM_UTF8 else 0
    end = -1 if raw[-1:] == _END_OF_FILE else None
    guessed = encoding is None and not name.startswith(("ascii", "utf"))
    note = f"The text was read as {name}. If letters look wrong, pass the right `encoding`."
    return raw[start:end], [note] if guessed else []


def detect_encoding(raw: memoryview) -> str:
    """Ask the detector about a file's letters."""
    sample = _lettered_lines(raw)
    if _PLAIN_TEXT.fullmatch(sample):
        return "ascii"
    import chardet  # Loading it takes a tenth of the time to score one row.

    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(sample, encoding_era=era, prefer_superset=not sample.isascii())
    if found["encoding"] is None:
        raise InputError(
            "It is not text. Save it as CSV, give it the extension of its format, or name its "
            "`encoding`."
        )
    return found["encoding"]


def _lettered_lines(raw: memoryview) -> bytes:
    """Return the first line and those that are not ASCII. Figures would drown their letters out."""
    lines = as_stream(raw)
    if np.frombuffer(raw, np.uint8).max(initial=0) < 128:
        return lines.readline()
    first, others = lines.readline(), (line for line in lines if not line.isascii())
    return first + b"".join(islice(others, _DETECTED_LINES))


def codec_name(encoding: str) -> str:
    """Return Python's own name for an encoding, or refuse one that it does not know."""
    try:
        "a".encode(encoding)
    except LookupError:
        raise InputError(
            f"There is no encoding {encoding!r}. Try {setting('encoding', 'utf-8')} or "
            f"{setting('encoding', 'cp1252')}."
        ) from None
    return codecs.lookup(encoding).name
