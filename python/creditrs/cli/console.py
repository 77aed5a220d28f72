"""What a command shows: progress, its summary, and whose fault an error is."""

import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from creditrs.errors import InputError

if TYPE_CHECKING:
    from creditrs.studies.engine.result import StudyResult

# The findings that the terminal shows. The rest are left to the report.
_TOPICS = {
    *("Groups", "Unseen firms", "Later dates", "Random split", "Watchlist", "Cautions"),
    *("Firms not named", "No clear skill", "Few firms", "Few events", "Unusually good"),
}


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
    """Print a line. A name from a file can neither steer the terminal nor fail to encode."""
    text = "".join(c if c.isprintable() else " " for c in text)
    encoding = sys.stdout.encoding or "utf-8"
    text = text.encode(encoding, "replace").decode(encoding)
    if indent and sys.stdout.isatty():
        width = min(shutil.get_terminal_size().columns, 100)
        text = f"\n{indent}".join(textwrap.wrap(text, width - len(indent)))
    click.echo(indent + text)


def say_summary(result: "StudyResult", report: Path) -> None:
    """End a study with its counts, its main findings and the report's path."""
    from creditrs.report import summarize
    from creditrs.report.wording import TITLES, counted

    data, columns = result.data, result.excluded["name"][result.excluded["kind"] == "column"]
    say(
        f"{TITLES[result.kind]}: {len(data.frame):,} of {counted(data.n_rows, 'row')} and "
        f"{counted(len(data.inputs), 'input')} used."
    )
    if len(columns):
        more = f" and {len(columns) - 8} more" if len(columns) > 8 else ""
        say(f"Columns left out: {', '.join(map(str, columns.head(8)))}{more}.", "  ")
    for note in data.notes:
        say(note, "  ")
    for finding in summarize(result):
        if finding.topic in _TOPICS:
            say(finding.text, "  ")
    say(f"Report: {report}")
