"""Writing a file whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a path to write to, which takes the place of `path` if the block succeeds."""
    path = Path(path)
    with tempfile.TemporaryDirectory(prefix=".creditrs-", dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        yield draft
        # A full disk may show only when the data is flushed.
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)


def write_text(path: str | os.PathLike[str], text: str) -> None:
    """Write a file of UTF-8 text."""
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")
