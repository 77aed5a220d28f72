"""`creditrs rate`."""

from typing import Any

import click

from creditrs.cli import options
from creditrs.cli.options import option
from creditrs.cli.study import require_columns, study_files


def _classes(ctx: click.Context, param: click.Parameter, text: str | None) -> Any:
    if text is None or text.lower() in ("bands", "notches"):
        return text and text.lower()
    return int(text) if text.isdecimal() else options.comma_list(ctx, param, text)


@click.command()
@options.together(options.files, options.rating, options.firm, options.date)
@option("--horizon MONTHS", "Predict this far ahead.  [default: 3 with --ratings, else 0]")
@option(
    "--classes CHOICE",
    "A number of balanced groups, 'bands', 'notches', or each class's worst grade, as in "
    "A-,BBB-,BB-.  [default: 5]",
    callback=_classes,
)
@option("--permutations N", "Shuffles of the null test.  [default: 200]", "n_permutations")
@options.together(
    options.categories, options.signs, options.limits, options.as_published, options.study
)
@options.together(options.joining(), options.figures)
def rate(**given: Any) -> None:
    """Fit a rating model, and test it on unseen firms and dates.

    FILE has one row a firm and date: CSV, Excel, Parquet, Stata, SAS or ARFF. Its ratings are in
    the column --rating, or in the file --ratings.
    """
    require_columns(given, "rating")
    study_files("rating", **given)
