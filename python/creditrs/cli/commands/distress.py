"""`creditrs distress`."""

from typing import Any

import click

from creditrs.cli import options
from creditrs.cli.study import study_files


@click.command()
@options.files
@options.together(options.target, options.statuses, options.firm, options.date)
@options.months(
    "--horizon", "Predict distress this far ahead.  [default: 24 for names and dates, else 0]"
)
@options.months("--min-horizon", "Leave out rows whose firm fails within this time.")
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
@options.together(
    options.as_published,
    options.signs,
    options.study,
    options.statements,
    options.no_derive,
    options.reading,
)
def distress(**given: Any) -> None:
    """Compare Isomap-RVM with its rivals, and fit a distress model.

    FILE has one row a firm, or one a firm and date. Failed and healthy firms may come in two
    files, with no --target.
    """
    study_files("distress", **given)
