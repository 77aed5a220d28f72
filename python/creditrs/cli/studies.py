"""The commands that run a study."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import creditrs
from creditrs.cli import options
from creditrs.cli.console import blaming, progress_bar, say, say_summary
from creditrs.cli.outputs import check_study_folder, input_files

if TYPE_CHECKING:
    from creditrs.studies.engine.result import Kind


@click.command()
@options.folder
@options.seed
@options.jobs
def demo(out: Path, **given: Any) -> None:
    """Run rate and distress on simulated data.

    It needs no file and no network, and writes to DIR/rate and DIR/distress.
    """
    from creditrs.datasets import make_distress_sample, make_rating_panel

    check_study_folder(out / "rate", "rating")
    check_study_folder(out / "distress", "distress")
    shared: dict[str, Any] = options.given(given) | {"firm": "firm", "date": "date", "quick": True}
    seed = shared.get("random_state", 0)
    panel = make_rating_panel(n_firms=150, n_quarters=12, random_state=seed)
    sample = make_distress_sample(random_state=seed)
    panel.attrs["file"], sample.attrs["file"] = "Simulated panel", "Simulated sample"
    say("The demo's firms and figures are simulated.")
    _study("rating", panel, "rating", out / "rate", shared)
    say("")
    _study("distress", sample, "distressed", out / "distress", shared)


@click.command()
@options.together(options.file, options.rating, options.firm, options.date)
@options.months(
    "--horizon", "Predict the rating this far ahead.  [default: 3 with --ratings, else 0]"
)
@options.together(options.grading, options.as_published, options.study)
@options.together(options.joining(), options.reading)
def rate(file: Path, rating: str | None, out: Path, **given: Any) -> None:
    """Select ratios, test on unseen firms, and fit a rating model.

    FILE has one row a firm and date: CSV, Excel, Parquet, Stata, SAS or ARFF. Its ratings are in
    the column --rating, or in the file --ratings.
    """
    _require(given, rating=rating)
    _study_file("rating", file, rating, out, given)


@click.command()
@options.together(options.file, options.rating, options.firm, options.date)
@options.months("--horizon", "Predict a change within this time.  [default: 12]")
@options.together(options.study, options.joining(), options.reading)
def watch(file: Path, rating: str | None, out: Path, **given: Any) -> None:
    """Predict rating changes, and list the firms most at risk.

    FILE is as for rate. Without --ratings it needs --rating, --firm and --date.
    """
    _require(given, rating=rating, firm=given["firm"], date=given["date"])
    _study_file("change", file, rating, out, given)


@click.command()
@options.file
@options.column("--target", "Marks distress: two values, ST names, or event dates.", required=True)
@click.option(
    "--distressed", metavar="VALUE", help="The value that means distress.  [default: the rarer]"
)
@options.together(options.firm, options.date)
@options.months(
    "--horizon", "Predict distress this far ahead.  [default: 24 for names and dates, else 0]"
)
@options.column("--match", "Match healthy firms to each distressed one by this industry and year.")
@click.option("--match-ratio", type=int, metavar="N", help="Healthy firms to each.  [default: 3]")
@click.option(
    "--base-rate", type=float, metavar="P", help="Correct probabilities to this share of distress."
)
@click.option(
    "--cost-ratio",
    type=float,
    metavar="R",
    help="The cost of a missed distress over that of a false alarm.",
)
@options.together(options.as_published, options.study, options.reading)
def distress(file: Path, target: str, out: Path, **given: Any) -> None:
    """Compare Isomap-RVM with its rivals, and fit a distress model.

    FILE has one row a firm, or one a firm and date.
    """
    _study_file("distress", file, target, out, given)


def _require(given: dict[str, Any], **columns: str | None) -> None:
    """Ask for columns that only a ratings file's layout could otherwise give."""
    missing = [f"--{name}" for name, value in columns.items() if value is None]
    if missing and not given["ratings"]:
        raise click.UsageError(f"Missing option {', '.join(missing)}. Name the column of FILE.")


def _study_file(
    kind: "Kind", file: Path, target: str | None, out: Path, given: dict[str, Any]
) -> None:
    inputs = [file, *input_files(given)]
    check_study_folder(out, kind, inputs)
    with blaming(*inputs):
        _study(kind, file, target, out, options.for_study(given))


def _study(
    kind: "Kind", table: Any, target: str | None, out: Path, arguments: dict[str, Any]
) -> None:
    with progress_bar("Reading") as show:
        result = getattr(creditrs, f"{kind}_study")(table, target, progress=show, **arguments)
        show("Writing the report")
        report = result.write(out)
    say_summary(result, report)
