"""`creditrs predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from creditrs.cli import options
from creditrs.cli.console import blaming, progress_bar, say, say_rows
from creditrs.cli.outputs import input_files, table_paths

if TYPE_CHECKING:
    from creditrs.reading.table import Table


@click.command()
@click.argument("model", type=options.INPUT)
@options.together(options.file, options.table_out("scored"))
@click.option(
    "--reasons", type=click.IntRange(0), metavar="N", help="Reasons for each row.  [default: 3]"
)
@options.together(options.jobs, options.reading, options.rating, options.joining())
def predict(
    model: Path, file: Path, out: Path | None, reasons: int | None, n_jobs: int | None, **given: Any
) -> None:
    """Score new rows with a saved model.

    MODEL is a study's model.creditrs. Columns of FILE are matched by name. Include each firm's
    earlier rows, since the model reads them. A model from watch also needs the current rating, in
    FILE or from --ratings.
    """
    from creditrs.data.excluded import skipped_rows
    from creditrs.models.file.container import load
    from creditrs.models.scoring.table import drift_table, score_table
    from creditrs.report.spreadsheets import write_table
    from creditrs.runtime import thread_count, thread_limit

    inputs = [file, model, *input_files(given)]
    paths = table_paths(out or Path(f"{file.stem}-scored.csv"), ["drift", "excluded"], inputs)
    with progress_bar("Scoring"), thread_limit(thread_count(n_jobs)):
        with blaming(model):
            fitted = load(model)
        with blaming(file, *input_files(given)):
            table = _rows_to_score(file, fitted, options.given(given))
            frame = table.frame
            scores = score_table(fitted, frame, **options.given({"reasons": reasons}))
            drift = drift_table(fitted, frame)
    excluded = skipped_rows(table)
    write_table(
        scores.rename_axis("row").reset_index(), paths[0], {"drift": drift, "excluded": excluded}
    )
    say_rows("Rows scored", table, excluded)
    say(f"Rows outside the training data: {scores['outside'].sum():,}.")
    moved = drift[drift["drift"] != "none"]
    say(f"Inputs that drifted from the training data: {len(moved)} of {len(drift)}.")
    for row in moved.head(5).itertuples():
        say(f"{row.feature}: {row.drift} (stability index {row.psi:.2f})", "  ")
    say(f"Drift: {paths[1]}")
    say(f"Predictions: {paths[0]}")


def _rows_to_score(file: Path, model: Any, given: dict[str, Any]) -> "Table":
    """Read a file, and prepare it as the model's study did."""
    from creditrs.data.preparation import Preparation
    from creditrs.data.sources import split_options

    steps = model.preparation_
    if steps is None:
        steps = Preparation(model.firm, model.date, rating_input=getattr(model, "rating", None))
    reading, side_files, settings = split_options(**given)
    return steps.amended(**settings).apply(file, options=reading, **side_files)
