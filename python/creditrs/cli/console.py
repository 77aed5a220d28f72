"""What a command shows: progress, its summary, and whose fault an error is."""

import shutil
import sys
import textwrap
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from creditrs.cli.flags import spelling
from creditrs.errors import SETTING_MARK, InputError

if TYPE_CHECKING:
    import pandas as pd

    from creditrs.reading.table import Table

# Longer lines of prose are hard to read.
WIDTH = 100
_LOG_SECONDS = 20
_NO_BREAK = "\N{NO-BREAK SPACE}"


class BadInput(click.ClickException):
    """Something that the user can correct."""

    exit_code = 2


@contextmanager
def blaming(file: Path, *others: Path) -> Iterator[None]:
    """Put the files' names on an error in the input that names none of them."""
    try:
        yield
    except InputError as error:
        if not any(path.name in str(error) for path in (file, *others)):
            joined = f" with {', '.join(map(str, others))}" if others else ""
            error.within(f"{file}{joined}: ")
        raise


@contextmanager
def progress_bar(first: str) -> Iterator[Callable[..., None]]:
    """Yield ``show(description, done, total)``, which draws a bar or, in a log, writes lines."""
    if not sys.stderr.isatty():
        with _logged_progress(first) as log:
            yield log
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    columns = ("{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        stages = {first: bar.add_task(first, total=None)}

        def show(description: str, done: int = 0, total: int | None = None) -> None:
            if description not in stages:
                bar.remove_task(stages.popitem()[1])
                stages[description] = bar.add_task(description, total=total)
            bar.update(stages[description], completed=done, total=total)

        yield show


@contextmanager
def _logged_progress(first: str) -> Iterator[Callable[..., None]]:
    """Write where the work stands at fixed times, even while one task runs for long."""
    stage, start, ended = [first], time.monotonic(), threading.Event()

    def show(description: str, done: int = 0, total: int | None = None) -> None:
        stage[0] = f"{description}: {done} of {total} tasks" if total else description

    def write() -> None:
        while not ended.wait(_LOG_SECONDS):
            click.echo(f"{stage[0]}, after {time.monotonic() - start:.0f} s", err=True)

    writer = threading.Thread(target=write, daemon=True)
    writer.start()
    try:
        yield show
    finally:
        ended.set()
        writer.join()


def say(text: str, indent: str = "", **style: Any) -> None:
    """Print a line, with its settings spelt as flags. Indented text is a paragraph, and wraps.

    A name from a file can neither steer the terminal nor fail to encode.
    """
    spell, encoding = spelling(), sys.stdout.encoding or "utf-8"
    text = "".join(c if c.isprintable() else " " for c in text)
    text = SETTING_MARK.sub(lambda mark: _unbroken(spell(mark)), text)
    lines = _wrapped(text, indent) if indent else [text]
    text = "\n".join(lines).replace(_NO_BREAK, " ").encode(encoding, "replace").decode(encoding)
    click.secho(text, **style)


def _unbroken(advice: str) -> str:
    """Keep advice on one line, so that it can be pasted."""
    return "".join(c if c.isprintable() and c != " " else _NO_BREAK for c in advice)


def _wrapped(paragraph: str, indent: str) -> list[str]:
    """Fit a paragraph to the terminal. For a file or a pipe, COLUMNS sets the width."""
    width = shutil.get_terminal_size((WIDTH, 0)).columns
    return textwrap.wrap(
        paragraph,
        min(width, WIDTH) if sys.stdout.isatty() else width,
        initial_indent=indent,
        subsequent_indent=indent + "  " * paragraph.startswith("- "),
        break_long_words=False,
        break_on_hyphens=False,
    )


def say_rows(used: str, table: "Table", excluded: "pd.DataFrame") -> None:
    """Count the rows that were used, and give the commonest reasons for leaving others out."""
    for note in table.notes:
        say(note)
    reasons = excluded["reason"][excluded["kind"] == "row"]
    say(f"{used}: {len(table.frame):,}. Left out: {len(reasons):,}.")
    for reason, count in reasons.value_counts().head(5).items():
        say(f"{count:,}: {reason}", "  ")
