"""The file of scores: CSV, Excel or Parquet, with what belongs beside it."""

from pathlib import Path

import pandas as pd

from creditrs.models.scoring.assessment import STRESSED, Assessment
from creditrs.models.scoring.notes import scoring_notes
from creditrs.report.spreadsheets import write_table

# Enough for probabilities to add up, and for firms to be ranked by them.
CSV_DIGITS = 6

_MEANINGS = {
    "row": "The row's place in the file, or among the periods of its statements.",
    "final_notch": "The notch after an analyst's overrides.",
    "final_pd": "The pd after those overrides, which is the one to book.",
    "pd_": "The chance of default within three or five years, before any override.",
    "predicted": "The predicted class.",
    "best": "With worst, a range of classes that holds 90% of new firms.",
    "expected_class": "The probability-weighted class. The best is 0.",
    "notch": "The median notch.",
    "best_notch": "With worst_notch, a range of notches that holds 90% of new firms.",
    "expected_notch": "The probability-weighted notch. The best of the scale is 0.",
    "pd": "The chance of default within a year: the master scale, averaged over the notches. "
    "Missing inputs raise it by a margin, and signs of failure put a floor under it.",
    "model_notch": "The model's own notch, before any limit.",
    "limit": "The rule that bound the grade, or why the firm is not rated.",
    "scale": "The agency whose scale the grade is on. The grade is not that agency's rating.",
    STRESSED: "The same figure under the shocks.",
    "p_": "The chance that the firm belongs in this class. For a rating, that means today.",
    "reason_": "The inputs with the largest effects, against an average training firm.",
    "to_change": "How far the main ratios would have to move to change the predicted class.",
    "outside": "Whether the row is unlike the training data, and so less to be trusted.",
    "doubt": "What does not add up in the row's statement. Check it before you trust the result.",
}


def write_scores(
    assessment: Assessment, path: Path, reasons: int, drift: pd.DataFrame, excluded: pd.DataFrame
) -> None:
    """Write the scores, with the drift, what was left out and any migration under the shocks."""
    scores = assessment.scores(reasons)
    scores.insert(0, "row", scores.index, allow_duplicates=True)
    companions = {"drift": drift, "excluded": excluded}
    if assessment.shocks:
        companions["migration"] = assessment.migration()
    if path.suffix.lower() == ".xlsx":
        companions["notes"] = _legend(scores, scoring_notes(assessment))
    formats = {
        name: form for name in (*assessment.results, "final_pd", *drift) if (form := _format(name))
    }
    write_table(scores, path, companions, sheet="scores", digits=CSV_DIGITS, formats=formats)


def _legend(scores: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Explain the columns, since a workbook is passed on without the manual."""
    lines = [
        (f"{name}..." if name.endswith("_") else name, meaning)
        for name, meaning in _MEANINGS.items()
        if name in scores or (name.endswith("_") and not scores.filter(regex=f"^{name}").empty)
    ]
    # Advice on settings is for whoever ran the command.
    plain = [
        ". ".join(s for s in note.split(". ") if "`" not in s).rstrip(".") + "." for note in notes
    ]
    return pd.DataFrame([*lines, *(("Note", note) for note in plain)], columns=["about", "text"])


def _format(column: str) -> str | None:
    name = column.removeprefix(STRESSED)
    if name in ("pd", "final_pd") or name.startswith("pd_"):
        return "0.000%"
    if name.startswith(("p_", "missing_")):
        return "0.0%"
    return "0.00" if name.startswith("expected_") or name == "psi" else None
