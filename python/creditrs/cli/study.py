"""What every command that runs a study does, whatever its kind."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import creditrs
from creditrs.cli import options
from creditrs.cli.commands.inspect import inspect
from creditrs.cli.console import WIDTH, BadInput, blaming, progress_bar, say
from creditrs.cli.flags import as_flags, as_typed, spelling, with_flags
from creditrs.cli.outputs import check_study_folder, input_files
from creditrs.errors import Unanswered

if TYPE_CHECKING:
    from creditrs.studies.result import StudyResult

# The lines that a summary should keep within, and the notes that it gives all the same.
_SCREEN, _FEWEST_NOTES = 30, 3


def require_columns(given: dict[str, Any], *names: str) -> None:
    """Ask for columns that only a ratings file's layout could otherwise give."""
    missing = [f"--{name}" for name in names if given[name] is None]
    if missing and not (given["ratings"] or given["spec"]):
        raise click.UsageError(f"Missing option {', '.join(missing)}. Name the column of FILE.")


def study_files(kind: str, files: tuple[Path, ...], folder: Path, **given: Any) -> None:
    """Run ``creditrs.<kind>_study`` on a command's files, once `folder` is known to be usable."""
    inputs = [*files, *input_files(given)]
    check_study_folder(folder, kind, inputs)
    try:
        with blaming(*inputs):
            study_table(kind, list(files) if files[1:] else files[0], folder, **given)
    except Unanswered as error:
        # `inspect` reads a table of figures for a model, which is not what the other two read.
        if kind in ("validation", "migration"):
            raise
        words = [*map(str, files), *as_flags(inspect, options.given(given)), "--out", "spec.toml"]
        way = f"To answer in a spec instead: creditrs inspect {as_typed(words)}"
        raise BadInput(f"{with_flags(str(error))}\n{way}") from error


def study_table(
    kind: str, table: Any, folder: Path, spelt_as: click.Command | None = None, **given: Any
) -> "StudyResult":
    """Run a study, write it to `folder`, and sum it up.

    The report names the flags of the command `spelt_as`, by default the one that is running.
    """
    from creditrs.report.folder import MODEL, SPEC, write_study

    signs = {"monotonic": None} if given.pop("no_monotonic", False) else {}
    if signs and given["monotonic"]:
        raise click.UsageError("Give --monotonic or --no-signs, not both.")
    study = getattr(creditrs, f"{kind}_study")
    with progress_bar("Reading") as show:
        result = study(table, progress=show, **options.given(given) | signs)
        show("Writing the report")
        report = write_study(result, folder, spelling(spelt_as))
    _say_summary(result)
    say(f"How the files were read: {folder / SPEC}")
    if result.model is not None:
        files = "FILE --prices PRICES" if given.get("prices") else "FILE"
        say(f"To score new firms: creditrs predict {as_typed([str(folder / MODEL)])} {files}")
    say(f"Report: {report}")
    return result


def _say_summary(result: "StudyResult") -> None:
    """Print the scope, the main finding and every caution, and then what else fits the screen."""
    from creditrs.report.findings import summary

    scope, *findings = summary(result)
    needed = [scope, *findings[:1], *(each for each in findings[1:] if each.caution)]
    room = _SCREEN - sum(_height(each.text) for each in needed)
    notes = [f"- {note}" for note in result.notes]
    # What was decided on the user's behalf comes before the lesser findings.
    while len(notes) > _FEWEST_NOTES and _height("\n".join(notes)) > room:
        notes.pop()
    room -= _height("\n".join(notes))
    unsaid = len(result.notes) - len(notes)
    for finding in (scope, *findings):
        if finding not in needed and _height(finding.text) > room:
            unsaid += 1
            continue
        room -= 0 if finding in needed else _height(finding.text)
        heading = f"{finding.topic} [{finding.mark}]" if finding.mark else finding.topic
        _say_passage(heading, finding.text.splitlines(), finding.caution)
    if notes:
        _say_passage("Keep in mind", notes, caution=False)
    if unsaid:
        say(f"Further findings and notes, in the report: {unsaid}.")


def _say_passage(heading: str, paragraphs: list[str], caution: bool) -> None:
    say(heading, bold=True, fg="yellow" if caution else None)
    for paragraph in paragraphs:
        say(paragraph, "  ")
    say("")


def _height(text: str) -> int:
    """Count the lines that some paragraphs take, with their heading and the gap after them."""
    return 2 + sum(len(paragraph) // WIDTH + 1 for paragraph in text.splitlines())
