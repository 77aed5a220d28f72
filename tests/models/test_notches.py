from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from creditrs import InputError, RatingModel, load, score_table
from creditrs.credit.default_rates import INDICATIVE
from creditrs.credit.scales import NOTCHES
from creditrs.models.rating.baselines import ForestRatingModel, MajorityModel, OrderedLogitModel


@cache
def firms(count, seed):
    """Simulate firms whose notch follows three ratios, with noise of a notch and a half."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(count, 3)), columns=["a", "b", "c"])
    notches = 9 + frame @ [2.5, 1.5, 0.3] + rng.logistic(0, 0.83, count)
    return frame, notches.round().clip(0, 18).astype(int)


def spelled(notches):
    return np.array(NOTCHES)[notches]


@cache
def fitted(classes=5):
    frame, notches = firms(700, 0)
    return RatingModel(classes=classes, random_state=0, n_estimators=12).fit(
        frame, spelled(notches)
    )


def holds(scores, notches):
    return notches.between(scores["best_notch"].cat.codes, scores["worst_notch"].cat.codes).mean()


@pytest.mark.parametrize("classes", [2, 5, "notches"])
def test_notches_hold_on_new_firms_whatever_the_classes(classes):
    model, (frame, notches) = fitted(classes), firms(3000, 1)
    scores, chances = score_table(model, frame, reasons=0), model.notch_probabilities(frame)
    # The noise alone leaves a mean error of 1.14 notches.
    assert (scores["notch"].cat.codes - notches).abs().mean() < 1.27
    assert holds(scores, notches) == pytest.approx(0.9, abs=0.035)
    assert scores["pd"].mean() == pytest.approx(INDICATIVE.rates.iloc[notches].mean(), rel=0.3)
    assert_allclose(scores["expected_notch"], chances @ np.arange(len(NOTCHES)))
    by_class = np.add.reduceat(chances.to_numpy(), model.rating_classes_.starts, axis=1)
    assert_allclose(by_class, model.predict_proba(frame), atol=1e-12)
    assert (model.rating_classes_.transform(scores["notch"]) == scores["predicted"]).all()


@pytest.mark.parametrize("lacking", [["a"], ["b"], ["a", "b", "c"]])
def test_the_range_of_a_row_with_gaps_widens_to_hold(lacking):
    model, (frame, notches) = fitted(), firms(3000, 1)
    scores = score_table(model, frame.assign(**dict.fromkeys(lacking, np.nan)), 0, limits=False)
    assert 0.85 < holds(scores, notches) < 0.96
    actual = model.rating_classes_.transform(spelled(notches))
    assert actual.between(scores["best"], scores["worst"]).mean() > 0.85
    assert scores["outside_why"].str.contains(f"{lacking[0]}, a main input, is missing").all()


def test_a_gap_in_a_minor_input_is_not_flagged():
    assert score_table(fitted(), firms(700, 0)[0].assign(c=np.nan), 0)["outside"].sum() == 0


@pytest.mark.parametrize("kind", [MajorityModel, OrderedLogitModel, ForestRatingModel])
def test_the_baselines_have_notches_too(kind):
    (frame, notches), (new, actual) = firms(700, 0), firms(3000, 1)
    model = kind(random_state=0).fit(frame, spelled(notches))
    assert 0.87 < holds(model.grade(new), actual) < 0.95


def test_letters_and_a_narrow_span_are_told_and_not_exceeded():
    frame, notches = firms(700, 0)
    letters = pd.Series(spelled(notches.clip(5, 11))).str.rstrip("+-")
    scores = score_table(OrderedLogitModel().fit(frame, letters), frame, reasons=0)
    assert set(scores[["notch", "best_notch", "worst_notch"]].stack()) == {"A", "BBB", "BB"}
    notes = " ".join(scores.attrs["notes"])
    assert all(claim in notes for claim in ("letter ratings only", "above A,", "below BB,"))
    assert not fitted().limits


def test_an_internal_scale_has_a_pd_only_from_its_own_master_scale():
    frame, notches = firms(700, 0)
    model = OrderedLogitModel(classes=2, scale=[1, 2, 3, 4]).fit(frame, 1 + notches // 5)
    assert "pd" not in score_table(model, frame, reasons=0)
    rates = {1: 0.001, 2: 0.01, 3: 0.05, 4: 0.2}
    scores = score_table(model, frame, reasons=0, master_scale=rates)
    assert set(scores["notch"]) == set(rates)
    assert_allclose(scores["pd"], model.notch_probabilities(frame) @ [*rates.values()])


def test_the_chance_of_the_grade_d_is_told_from_the_pd():
    notes = score_table(fitted("notches"), firms(700, 0)[0][:1], reasons=0).attrs["notes"]
    assert any(note.startswith("p_D is the chance of being rated D today") for note in notes)


def test_a_model_of_the_first_release_scores_without_notches():
    folder = Path(__file__).parents[1] / "saved_models/0.1.0"
    model, rows = load(folder / "rating.creditrs"), pd.read_csv(folder / "rows.csv")
    scores = score_table(model, rows, shocks={model.inputs_[-1]: 0.5})
    assert {"predicted", "best", "reason_1", "stressed_predicted"} <= set(scores)
    assert not {"notch", "pd"} & set(scores)
    with pytest.raises(InputError, match="fit it again"):
        score_table(model, rows, master_scale={"A": 0.1})
