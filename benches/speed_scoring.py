"""Scores to Excel beside the released version, and shocks and memos at two sizes."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import creditrs
from creditrs.data.spec.steps import load_table
from harness import Row, seconds
from released import race_call

SIMULATED = """
from creditrs.datasets import make_rating_panel
known, rows = make_rating_panel(150, 12), make_rating_panel({firms}, {quarters}, random_state=1)
model = creditrs.RatingModel("firm", "date", random_state=0).fit(known, known["rating"])
"""
STRESS = {"ebitda": "-20%", "interest": "+30%"}
SCORE = "creditrs.score_table(model, rows)"


def scores_to_excel(folder: Path) -> Iterator[Row]:
    """Write the scores of 10,000 rows, reasons included: alone, and with the scoring."""
    setup = SIMULATED.format(firms=3400, quarters=4) + "rows = rows[:10_000]\n"
    setup += "from creditrs.report.spreadsheets import write_table\n"
    write = f"write_table(scores, {str(folder / 'scores.xlsx')!r})"
    yield race_call("Scores to Excel, 10,000 rows", f"{setup}scores = {SCORE}", write, 3)
    both = write.replace("scores,", f"{SCORE},")
    yield race_call("Scoring with reasons and writing to Excel, 10,000 rows", setup, both)


def statement_model() -> creditrs.RatingModel:
    """Fit the model that a study of simulated statements would save."""
    roles = {"firm": "firm", "date": "period_end"}
    table, spec, *_ = load_table(creditrs.datasets.make_statements(), **roles)
    inputs = table.frame[[*roles.values(), *spec.statements.ratios]]
    model = creditrs.RatingModel(**roles, random_state=0).fit(inputs, table.frame["rating"])
    model.spec_ = spec
    return model


def stress_and_memos(folder: Path) -> Iterator[Row]:
    """Nothing else does this work, so these rows have no peer."""
    model, saved, file = statement_model(), folder / "model.creditrs", folder / "firms.csv"
    model.save(saved)
    shocks = [f"--shock={item}={change}" for item, change in STRESS.items()]
    for firms in (30, 300):
        creditrs.datasets.make_statements(firms, 3, random_state=1).to_csv(file, index=False)
        calls = {
            "Stress with reasons": ("scores.xlsx", partial(creditrs.score_table, model, file, 3)),
            "Memos": ("memos.html", partial(creditrs.write_memos, model, file, folder / "m.html")),
        }
        for work, (out, call) in calls.items():
            title = f"{work}, three years of {firms} simulated firms"
            yield Row(f"{title}, in Python", seconds(partial(call, STRESS)), {})
            command = ["-m", "creditrs", "predict", saved, file, *shocks, "--out", folder / out]
            start = partial(subprocess.check_output, [sys.executable, *command])
            yield Row(f"{title}, `predict --out {out}`", seconds(start), {})


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from scores_to_excel(Path(folder))
        yield from stress_and_memos(Path(folder))
