"""`creditrs watch`."""

from typing import Any

import click

from creditrs.cli import options
from creditrs.cli.options import option
from creditrs.cli.study import require_columns, study_files


@click.command()
@options.together(options.files, options.rating, options.firm, options.date)
@option("--horizon MONTHS", "Predict a change within this time.  [default: 12]")
@options.together(options.signs, options.study, options.joining(), options.figures)
def watch(**given: Any) -> None:
    """Predict rating changes, and list the firms most at risk.

    FILE is as for rate. Without --ratings it needs --rating, --firm and --date.
    """
    require_columns(given, "rating", "firm", "date")
    study_files("change", **given)
