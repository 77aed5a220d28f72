"""`creditrs migration`."""

from typing import Any

import click

from creditrs.cli import options
from creditrs.cli.study import study_files


@click.command()
@options.files
@options.column("--rating", "The ratings.  [default: found by name]")
@options.column("--firm", "Identifies the firm.  [default: found by name]")
@options.column("--date", "The date of each rating.  [default: found by name]")
@options.months("--horizon", "The span of the matrices.  [default: 12]")
@click.option("--agency", metavar="NAME", help="Follow this agency alone.  [default: each, apart]")
@options.together(options.issues, options.scale, options.folder, options.seed, options.parsing)
def migration(**given: Any) -> None:
    """Measure how ratings moved, and how often each grade defaulted.

    FILE is a history of ratings, in any layout that --ratings of rate reads. No ratios are needed.
    """
    study_files("migration", **given)
