"""`creditrs migration`."""

from typing import Any

import click

from creditrs.cli import options
from creditrs.cli.options import option
from creditrs.cli.study import study_files


@click.command()
@options.files
@option("--rating COL", "The ratings.  [default: found by its header]")
@options.firm
@option("--date COL", "The date of each rating.  [default: found by its header]")
@option("--horizon MONTHS", "The span of the matrices.  [default: 12]")
@option("--agency NAME", "Follow this agency alone.  [default: each, apart]")
@options.together(options.issues, options.scale, options.folder, options.seed, options.parsing)
def migration(**given: Any) -> None:
    """Measure how ratings moved, and how often each grade defaulted.

    FILE is a history of ratings, in any layout that --ratings of rate reads. No ratios are needed.
    """
    study_files("migration", **given)
