"""`creditrs distress`."""

from typing import Any

import click

from creditrs.cli import options
from creditrs.cli.options import option
from creditrs.cli.study import study_files


@click.command()
@options.files
@options.together(options.target, options.statuses, options.firm, options.date)
@option("--horizon MONTHS", "Predict this far ahead.  [default: 24 for names and dates, else 0]")
@option("--min-horizon MONTHS", "Leave out rows whose firm fails within this time.")
@option("--match COL", "Match healthy firms to each distressed one by this industry and year.")
@option("--match-ratio N", "Healthy firms to each.  [default: 3]")
@option("--base-rate X", "Correct probabilities to this share of distress.")
@option("--cost-ratio X", "The cost of a missed distress over that of a false alarm.")
@options.together(options.as_published, options.signs, options.study, options.figures)
def distress(**given: Any) -> None:
    """Fit a model of failure, and test it on unseen firms.

    FILE has one row a firm, or one a firm and date. Failed and healthy firms may come in two
    files, with no --target.
    """
    study_files("distress", **given)
