"""`creditrs predict`."""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from creditrs.cli import options
from creditrs.cli.console import blaming, progress_bar, say, say_rows
from creditrs.cli.flags import spelling
from creditrs.cli.options import option
from creditrs.cli.outputs import PAGES, input_files, table_paths, writable

if TYPE_CHECKING:
    import pandas as pd

    from creditrs.models.scoring.assessment import Assessment

_NAMED = 5


@click.command()
@click.argument("model", type=options.INPUT)
@options.files
@option(
    "--out FILE",
    "A .csv, .xlsx or .parquet file for the scores, or a .html file for memos.  "
    "[default: FILE's name + -scored.csv, here]",
    type=options.OUTPUT,
)
@option("--shock ITEM=CHANGE...", "Stress an item or a ratio, as in ebitda=-20%.", "shocks")
@option("--only FIRM...", "Score this firm alone.")
@option("--reasons N", "Reasons for each row.  [default: 3]", type=click.IntRange(0), default=3)
@option("--overrides FILE", "Changes to grades: firm; notches, grade or cap; reason; approver.")
@options.together(options.master_scale, options.limits, options.check_units, options.jobs)
@options.together(options.firm, options.date, options.rating, options.joining())
@options.together(options.statements, options.reading)
def predict(
    model: Path,
    files: tuple[Path, ...],
    out: Path | None,
    reasons: int,
    n_jobs: int | None,
    **given: Any,
) -> None:
    """Score firms with a saved model, and write a table or memos.

    MODEL is a study's model.creditrs, which repeats the study's steps on FILE. Columns are matched
    by name. Include each firm's earlier rows, since the model reads them. A model from watch also
    needs the current rating, in FILE or from --ratings.
    """
    from creditrs.data.excluded import skipped_rows
    from creditrs.models.file.container import load
    from creditrs.models.scoring.assessment import assess
    from creditrs.runtime import thread_count, thread_limit

    inputs = [*files, model, *input_files(given)]
    out = out or Path(f"{files[0].resolve().stem}-scored.csv")
    as_memos = out.suffix.lower() in PAGES
    companions = ["drift", "excluded", *(["migration"] if given["shocks"] else [])]
    paths = writable([out], inputs) if as_memos else table_paths(out, companions, inputs)
    with progress_bar("Scoring"), thread_limit(thread_count(n_jobs)):
        with blaming(model):
            fitted = load(model)
        with blaming(*files, *input_files(given)):
            assessment = assess(fitted, files, **options.given(given))
            drift, excluded = assessment.drift(), skipped_rows(assessment.table)
            if as_memos:
                from creditrs.report.memos.document import save_memos

                save_memos(assessment, out, _fingerprinted(model), spelling())
            else:
                from creditrs.report.score_file import write_scores

                write_scores(assessment, out, reasons, drift, excluded)
    say_rows("Rows scored", assessment.table, excluded)
    _say_findings(assessment, drift)
    for name, path in zip(companions, paths[1:], strict=False):
        if path != out and name != "excluded":
            say(f"{name.capitalize()}: {path}")
    say(f"{'Memos' if as_memos else 'Predictions'}: {out}")


def _fingerprinted(model: Path) -> str:
    """Name a model file so that it can be told from a later one of the same name."""
    return f"{model.name} (SHA-256 {hashlib.sha256(model.read_bytes()).hexdigest()[:12]})"


def _say_findings(assessment: "Assessment", drift: "pd.DataFrame") -> None:
    from creditrs.models.scoring.notes import FIRMS_FOR_DRIFT, scoring_notes, stress_summary

    say(f"Rows outside the training data: {assessment.flags['outside'].sum():,}.")
    moved = drift[drift["drift"] != "none"]
    if assessment.n_firms >= FIRMS_FOR_DRIFT or len(moved):
        say(f"Inputs that drifted from the training data: {len(moved)} of {len(drift)}.")
    for row in moved.head(_NAMED).itertuples():
        say(f"{row.feature}: {row.drift} (stability index {row.psi:.2f})", "  ")
    for note in scoring_notes(assessment):
        say(note)
    if assessment.shocks:
        say(stress_summary(assessment))
