"""`creditrs panel`."""

from pathlib import Path
from typing import Any

import click

from creditrs.cli import options
from creditrs.cli.console import blaming, progress_bar, say, say_rows
from creditrs.cli.options import option
from creditrs.cli.outputs import input_files, table_paths


@click.command()
@options.together(options.files, options.rating, options.firm, options.date)
@options.table_out("panel")
@option("--horizon MONTHS", "Take the rating in force this long after publication.  [default: 3]")
@options.together(options.joining(required=True), options.figures)
def panel(files: tuple[Path, ...], out: Path | None, **given: Any) -> None:
    """Join ratios to a history of ratings, for inspection.

    Each row of FILE gets the rating in force a horizon after its figures became public. The rows
    that get none are listed, with reasons, in a second file, and a third says which firms matched.
    """
    from creditrs.data.excluded import skipped_rows
    from creditrs.data.spec.steps import load_table
    from creditrs.report.spreadsheets import write_table

    inputs = [*files, *input_files(given)]
    paths = table_paths(out or Path(f"{files[0].stem}-panel.csv"), ["excluded", "matches"], inputs)
    with progress_bar("Joining"), blaming(*inputs):
        table, _, join, *_ = load_table(files, **options.given(given))
    assert join is not None
    excluded = skipped_rows(table)
    companions = {"excluded": excluded, "matches": join.matches()}
    write_table(table.frame, paths[0], companions, sheet="panel")
    say_rows("Rows with a rating", table, excluded)
    say(f"Left out: {paths[1]}")
    say(f"Firms: {paths[2]}")
    say(f"Panel: {paths[0]}")
