"""Bytes to text."""

import codecs
import io
import re
from itertools import filterfalse, islice

import chardet

from creditrs.errors import InputError, setting

# More lines make the detector surer and slower.
_DETECTED_LINES = 1000
_FIRST_BYTES = 1000
# DOS programs end a file with this.
_END_OF_FILE = b"\x1a"


def as_utf8(raw: bytes, encoding: str | None) -> tuple[bytes, list[str]]:
    """Return a file's text in UTF-8, with a note if its encoding had to be guessed."""
    name = codec_name(encoding or detect_encoding(raw))
    if name not in ("utf-8", "utf-8-sig"):
        raw = raw.decode(name).encode()
    guessed = encoding is None and not name.startswith("utf")
    note = f"The text was read as {name}. If letters look wrong, pass the right `encoding`."
    return raw.removeprefix(codecs.BOM_UTF8).removesuffix(_END_OF_FILE), [note] if guessed else []


def detect_encoding(raw: bytes) -> str:
    """Ask the detector about the lines that are not plain ASCII: figures would drown them out."""
    # UTF-16 spells even ASCII with zero bytes, and has no lines until it is decoded.
    if re.search(rb"\0\w", raw[:_FIRST_BYTES]):
        sample = raw
    else:
        lines = () if raw.isascii() else io.BytesIO(raw)
        sample = b"".join(islice(filterfalse(bytes.isascii, lines), _DETECTED_LINES))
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
