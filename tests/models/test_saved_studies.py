"""Models that the studies of a release saved score files as that release did.

Those of 0.2.0 came from `rate` on simulated statements, and from `rate` and `watch` on simulated
ratios with a history of ratings. expected.csv holds what `predict` of 0.2.0 gave for the first
class. Never write these files anew.
"""

from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from creditrs import load, score_table
from creditrs.models.scoring.assessment import assess

SAVED = Path(__file__).parents[1] / "saved_models" / "0.2.0" / "studies"
BORROWERS = Path(__file__).parent / "samples" / "borrowers"
EXPECTED = pd.read_csv(SAVED / "expected.csv").groupby(["model", "file"])["first_chance"]


@pytest.mark.parametrize(("name", "file"), list(EXPECTED.groups))
def test_a_studys_model_predicts_as_it_did(name, file, tmp_path):
    """The statements have no debt, no earnings or no interest, where 0.2.0 left gaps."""
    path = (BORROWERS if name == "statements" else SAVED) / file
    sides = {"ratings": SAVED / "history.csv"} if name == "watch" else {}
    load(SAVED / f"{name}.creditrs").save(tmp_path / "again.creditrs")
    for saved in (SAVED / f"{name}.creditrs", tmp_path / "again.creditrs"):
        chances = assess(load(saved), [path], **sides).probabilities
        assert_allclose(chances[:, 0], EXPECTED.get_group((name, file)), atol=1e-8)


def test_a_model_with_limits_and_prices_scores_as_it_did():
    folder = SAVED.parents[1] / "0.3.0" / "studies"
    files = {"table": folder / "statements.csv", "prices": folder / "prices.csv"}
    scores = score_table(load(folder / "study.creditrs"), **files, reasons=0)
    expected = pd.read_csv(folder / "expected.csv")
    assert expected["limit"].nunique() == 2
    assert_allclose(scores["pd"], expected["pd"], atol=1e-8)
    for name in ("notch", "model_notch", "limit"):
        assert scores[name].astype(object).fillna("").tolist() == expected[name].fillna("").tolist()
