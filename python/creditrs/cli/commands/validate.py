"""`creditrs validate`."""

from typing import Any

import click

from creditrs.cli import options
from creditrs.cli.options import option
from creditrs.cli.study import require_columns, study_files


@click.command()
@options.files
@option("--outcome COL", "What happened: default flags, dates of default, or actual ratings.")
@option("--model FILE...", "A saved model.creditrs.")
@option("--pd COL...", "A model's probability of default.")
@option("--grade COL...", "The grades of that PD, or of a model without.")
@option("--score COL...", "A model's score, running either way.")
@options.firm
@option("--date COL", "The date of each row, to test each year.  [default: found by its header]")
@option("--sector COL", "The sector, to test each one.  [default: found by its header]")
@option("--count COL", "The borrowers in each row. --outcome then counts their defaults.")
@option("--horizon MONTHS", "Take the outcome this far ahead.  [default: the model's]")
@options.together(options.statuses, options.master_scale, options.limits, options.check_units)
@option("--correlation X", "The asset correlation that the binomial test allows for.  [default: 0]")
@options.together(options.folder, options.seed, options.jobs)
@options.together(options.joining(), options.parsing, options.market, options.statements)
def validate(**given: Any) -> None:
    """Test any model against defaults or actual ratings, without refitting it.

    FILE has one row a firm, or one a firm and date. Name what to judge with --model, --pd, --grade
    or --score; two or more are also compared with each other.
    """
    require_columns(given, "outcome")
    study_files("validation", **given)
