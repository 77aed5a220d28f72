"""`creditrs validate`."""

from typing import Any

import click

from creditrs.cli import options
from creditrs.cli.study import require_columns, study_files


@click.command()
@options.files
@options.column("--outcome", "What happened: default flags, dates of default, or actual ratings.")
@click.option(
    "--model", type=options.INPUT, multiple=True, help="A saved model.creditrs. Repeatable."
)
@options.column("--pd", "A model's probability of default. Repeatable.", multiple=True)
@options.column(
    "--grade", "The grades of that PD, or of a model without. Repeatable.", multiple=True
)
@options.column("--score", "A model's score, running either way. Repeatable.", multiple=True)
@options.column("--firm", "Identifies the firm.  [default: found by name]")
@options.column("--date", "The date of each row, to test each year.  [default: found by name]")
@options.column("--sector", "The sector, for the bias in each.  [default: found by name]")
@options.months("--horizon", "Take the outcome this far ahead.  [default: the model's]")
@options.together(options.statuses, options.master_scale, options.check_units)
@click.option(
    "--correlation",
    type=float,
    metavar="R",
    help="The asset correlation that the binomial test allows for.  [default: 0]",
)
@options.together(options.folder, options.seed, options.jobs)
@options.together(options.joining(), options.parsing, options.market, options.statements)
def validate(**given: Any) -> None:
    """Test any model against defaults or actual ratings, without refitting it.

    FILE has one row a firm, or one a firm and date. Name what to judge with --model, --pd, --grade
    or --score; two or more are also compared with each other.
    """
    require_columns(given, "outcome")
    study_files("validation", **given)
