"""Bytes to text."""

import codecs
import io
from itertools import islice

import chardet

from creditrs.errors import InputError, setting

# More lines make the detector surer and slower.
_DETECTED_LINES = 1000


def as_utf8(raw: bytes, encoding: str | None) -> tuple[bytes, list[str]]:
    """Return a file's text in UTF-8, with a note if its encoding had to be guessed."""
    name = codec_name(encoding or detect_encoding(raw))
    if name not in ("utf-8", "utf-8-sig"):
        raw = raw.decode(name).encode()
    guessed = encoding is None and not name.startswith("utf")
    note = f"The text was read as {name}. If letters look wrong, pass the right `encoding`."
    return raw.removeprefix(codecs.BOM_UTF8), [note] if guessed else []


def detect_encoding(raw: bytes) -> str:
    """Ask the detector about the lines that are not plain ASCII: figures would drown them out."""
    plain = raw.isascii() and b"\0" not in raw[:_DETECTED_LINES]
    lines = () if plain else io.BytesIO(raw)
    telling = (line for line in lines if not line.isascii() or b"\0" in line)
    sample = b"".join(islice(telling, _DETECTED_LINES))
    found = chardet.detect(
        sample, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True
    )
    if found["encoding"] is None:
        raise InputError("It is not text. Save it as CSV, or give it the extension of its format.")
    return found["encoding"]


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
