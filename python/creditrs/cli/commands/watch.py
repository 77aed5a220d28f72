"""`creditrs watch`."""

from typing import Any

import click

from creditrs.cli import options
from creditrs.cli.options import option
from creditrs.cli.study import require_columns, study_files


@click.command()
@click.argument("files", type=options.FILE_OR_FOLDER, nargs=-1, metavar="FILE...")
@options.together(options.rating, options.firm, options.date)
@option("--horizon MONTHS", "Predict a change within this time.  [default: 12]")
@options.together(options.signs, options.study, options.joining(), options.figures)
def watch(**given: Any) -> None:
    """Predict rating changes, and list the firms most at risk.

    FILE has one row a firm and date. Without --ratings it needs --rating, --firm and --date.
    With --prices, a history of ratings alone will do, as FILE or as --ratings.
    """
    if not given["files"]:
        if not (given["ratings"] and given["prices"]):
            raise click.UsageError("Missing argument 'FILE...', or --ratings with --prices.")
        history = given["ratings"]
        given |= {"files": history if isinstance(history, tuple) else (history,), "ratings": None}
    if not given["prices"]:
        require_columns(given, "rating", "firm", "date")
    study_files("change", **given)
