"""What a command shows: progress, its summary, and whose fault an error is."""

import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from creditrs.cli.flags import with_flags
from creditrs.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from creditrs.reading.table import Table


class BadInput(click.ClickException):
    """Something that the user can correct."""

    exit_code = 2


@contextmanager
def blaming(file: Path, *others: Path) -> Iterator[None]:
    """Put the files' names on an error in the input that names none of them."""
    try:
        yield
    except InputError as error:
        if any(path.name in str(error) for path in (file, *others)):
            raise
        joined = f" with {', '.join(map(str, others))}" if others else ""
        raise InputError(f"{file}{joined}: {error}") from error


@contextmanager
def progress_bar(first: str) -> Iterator[Callable[..., None]]:
    """Yield ``show(description, done, total)``, which draws only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda *_: None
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


def say(text: str, indent: str = "") -> None:
    """Print a line, with its settings spelt as flags.

    A name from a file can neither steer the terminal nor fail to encode.
    """
    text = "".join(c if c.isprintable() else " " for c in with_flags(text))
    encoding = sys.stdout.encoding or "utf-8"
    text = text.encode(encoding, "replace").decode(encoding)
    if indent and sys.stdout.isatty():
        width = min(shutil.get_terminal_size().columns, 100)
        lines = textwrap.wrap(text, width - len(indent), break_on_hyphens=False)
        text = f"\n{indent}".join(lines)
    click.echo(indent + text)


def say_rows(used: str, table: "Table", excluded: "pd.DataFrame") -> None:
    """Count the rows that were used, and give the commonest reasons for leaving others out."""
    for note in table.notes:
        say(note)
    reasons = excluded["reason"][excluded["kind"] == "row"]
    say(f"{used}: {len(table.frame):,}. Left out: {len(reasons):,}.")
    for reason, count in reasons.value_counts().head(5).items():
        say(f"{count:,}: {reason}", "  ")
