"""What every command that runs a study does, whatever its kind."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import creditrs
from creditrs.cli import options
from creditrs.cli.console import blaming, progress_bar, say
from creditrs.cli.flags import spelling
from creditrs.cli.outputs import check_study_folder, input_files

if TYPE_CHECKING:
    from creditrs.studies.result import StudyResult


def require_columns(given: dict[str, Any], *names: str) -> None:
    """Ask for columns that only a ratings file's layout could otherwise give."""
    missing = [f"--{name}" for name in names if given[name] is None]
    if missing and not (given["ratings"] or given["spec"]):
        raise click.UsageError(f"Missing option {', '.join(missing)}. Name the column of FILE.")


def study_files(kind: str, files: tuple[Path, ...], folder: Path, **given: Any) -> None:
    """Run ``creditrs.<kind>_study`` on a command's files, once `folder` is known to be usable."""
    inputs = [*files, *input_files(given)]
    check_study_folder(folder, kind, inputs)
    with blaming(*inputs):
        study_table(kind, list(files) if files[1:] else files[0], folder, **given)


def study_table(
    kind: str, table: Any, folder: Path, spelt_as: click.Command | None = None, **given: Any
) -> "StudyResult":
    """Run a study, write it to `folder`, and sum it up.

    The report names the flags of the command `spelt_as`, by default the one that is running.
    """
    from creditrs.report.folder import write_study

    signs = {"monotonic": None} if given.pop("no_monotonic", False) else {}
    if signs and given["monotonic"]:
        raise click.UsageError("Give --monotonic or --no-signs, not both.")
    study = getattr(creditrs, f"{kind}_study")
    with progress_bar("Reading") as show:
        result = study(table, progress=show, **options.given(given) | signs)
        show("Writing the report")
        report = write_study(result, folder, spelling(spelt_as))
    _say_summary(result)
    say(f"Report: {report}")
    return result


def _say_summary(result: "StudyResult") -> None:
    from creditrs.report.findings import summary

    for finding in summary(result):
        heading = f"{finding.topic} [{finding.mark}]" if finding.mark else finding.topic
        say(heading, bold=True, fg="yellow" if finding.caution else None)
        for paragraph in finding.text.splitlines():
            say(paragraph, "  ")
        say("")
