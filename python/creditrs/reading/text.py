"""Bytes to text."""

import codecs
import io
import re
from itertools import islice

import chardet
import numpy as np
import pyarrow as pa

from creditrs.errors import InputError, setting

# More lines make the detector surer and slower.
_DETECTED_LINES = 1000
_FIRST_BYTES = 4096
# DOS programs end a file with this.
_END_OF_FILE = b"\x1a"


def as_stream(raw: memoryview) -> io.BufferedReader:
    """Open bytes as a file, without copying them."""
    return io.BufferedReader(pa.BufferReader(raw))


def as_utf8(raw: memoryview, encoding: str | None) -> tuple[memoryview, list[str]]:
    """Return a file's text in UTF-8, with a note if its encoding had to be guessed."""
    name = codec_name(encoding or detect_encoding(raw))
    if name not in ("utf-8", "utf-8-sig"):
        raw = memoryview(str(raw, name).encode())
    start = len(codecs.BOM_UTF8) if raw[:3] == codecs.BOM_UTF8 else 0
    end = -1 if raw[-1:] == _END_OF_FILE else None
    guessed = encoding is None and not name.startswith("utf")
    note = f"The text was read as {name}. If letters look wrong, pass the right `encoding`."
    return raw[start:end], [note] if guessed else []


def detect_encoding(raw: memoryview) -> str:
    """Ask the detector about the lines that are not plain ASCII: figures would drown them out."""
    # UTF-16 spells even ASCII with zero bytes, and has no lines until it is decoded.
    if re.search(rb"\0\w", raw[:_FIRST_BYTES]):
        sample = bytes(raw[:_FIRST_BYTES])
    else:
        is_ascii = np.frombuffer(raw, np.uint8).max(initial=0) < 128
        lines = () if is_ascii else as_stream(raw)
        sample = b"".join(islice((line for line in lines if not line.isascii()), _DETECTED_LINES))
    found = chardet.detect_all(
        sample,
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
    )
    # A lone accent or currency sign fits several encodings equally. The commonest then wins.
    best = max(found, key=lambda each: (each["confidence"], each["encoding"] == "Windows-1252"))
    if best["encoding"] is None:
        raise InputError("It is not text. Save it as CSV, or give it the extension of its format.")
    return best["encoding"]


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
