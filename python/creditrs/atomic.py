"""Writing a file whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Give a new folder inside `parent` for drafts, and remove it afterwards.

    Python's temporary folders are private, and on Windows a file drafted there would stay so.
    This one takes the permissions of `parent`, and hands them on.
    """
    folder = parent / f".creditrs-{os.urandom(6).hex()}"
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a path to write to, which takes the place of `path` if the block succeeds."""
    path = Path(path)
    try:
        with scratch_folder(path.parent) as scratch:
            draft = scratch / path.name
            yield draft
            # A full disk may show only when the data is flushed.
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(path)
    except OSError as error:
        # The user knows nothing of the draft.
        error.filename, error.filename2 = os.fspath(path), None
        raise


def write_text(path: str | os.PathLike[str], text: str) -> None:
    """Write a file of UTF-8 text."""
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")
