import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

import creditrs
from creditrs import RatingModel, ScorecardModel, parse_ratings
from creditrs.credit.ratios import find_ratio
from creditrs.datasets import make_distress_sample, make_rating_panel


@pytest.fixture(scope="module")
def panel():
    table = make_rating_panel(240, 4)
    is_training = table["firm"].factorize()[0] < 160
    return table[is_training], table[~is_training]


@pytest.fixture(scope="module")
def model(panel):
    return ScorecardModel("firm", "date", random_state=0).fit(panel[0], panel[0]["rating"])


def points_by_hand(page, row):
    """Read the printed page as a person would."""
    total = 0
    for name, lines in page.groupby("input"):
        points, value = dict(zip(lines["value"], lines["points"], strict=True)), row[name]
        knots = [each for each in points if not isinstance(each, str)]
        if not knots:
            total += points.get(value, points["other"])
        elif np.isnan(value):
            total += points["missing"]
        elif value >= 0 or "negative" not in points:
            total += np.floor(np.interp(value, knots, [points[each] for each in knots]) + 0.500001)
    return total


def test_the_page_gives_the_points(model, panel):
    rows = panel[1][:40].copy()
    ratios = list(model.signs_)
    rows[ratios] = rows[ratios].mask(np.random.default_rng(0).random((40, len(ratios))) < 0.1)
    expected = [points_by_hand(model.table_, row) for _, row in rows.iterrows()]
    assert model.grade(rows)["points"].tolist() == expected


def test_the_page_is_short_and_runs_with_the_signs(model, panel):
    assert 5 <= len(model.signs_) <= 10
    for line in model.card.lines:
        name = model.inputs_[line.column]
        assert (model.signs_[name] * np.diff(line.points) >= 0).all()
        assert find_ratio(name).sign in (0, model.signs_[name])
    categories = {find_ratio(name).category for name in model.signs_}
    assert {"leverage", "coverage"} <= categories
    assert categories & {"margin", "return"}


def test_it_takes_one_of_two_near_copies(panel):
    table = panel[0][["firm", "debt_at", "npm"]].copy()
    table["twin"] = table["debt_at"] + np.random.default_rng(0).normal(0, 0.01, len(table))
    model = ScorecardModel("firm").fit(table, panel[0]["rating"])
    assert len({"debt_at", "twin"} & set(model.used_inputs)) == 1


def test_it_takes_one_size():
    sizes = pd.DataFrame(np.random.default_rng(0).lognormal(size=(200, 2)))
    sizes.columns = ["total_assets", "revenue"]
    ratings = pd.qcut(sizes.prod(axis=1), 3, ["BB", "BBB", "A"]).astype(str)
    assert len(ScorecardModel().fit(sizes, ratings).used_inputs) == 1


def test_error_and_range_on_unseen_firms(model, panel):
    train, test = panel
    # It too sees one period here. Its lead comes from averaging 48 simulated ratios, each noisy.
    full = RatingModel("firm", random_state=0).fit(train, train["rating"])
    actual = parse_ratings(test["rating"])["rating"].cat.codes
    own, best = (
        (each.grade(test)["notch"].cat.codes - actual).abs().mean() for each in (model, full)
    )
    assert own < 1.4 * best
    graded = model.grade(test)
    assert (
        actual.between(*(graded[end].cat.codes for end in ("best_notch", "worst_notch"))).mean()
        > 0.8
    )


def test_no_gap_and_no_worse_figure_gains_a_point(model, panel):
    test = panel[1]
    before = model.grade(test)["points"]
    for name, sign in model.signs_.items():
        worse = test[name] - sign * test[name].abs()
        for changed in (np.nan, worse)[find_ratio(name).is_priced :]:
            model.check_units = False
            assert (model.grade(test.assign(**{name: changed}))["points"] <= before).all()


def test_reasons_add_up_and_name_only_the_page(model, panel):
    parts = model.explain(panel[1])
    assert_allclose(parts.sum(axis=1), model.expected_class(panel[1]), atol=1e-6)
    assert set(parts.columns[parts.any()]) == {"base", *model.used_inputs}


def test_two_values_make_it_a_model_of_distress(model, tmp_path):
    sample = make_distress_sample(1200)
    train, test = sample[:800], sample[800:]
    distress = clone(model).fit(train, train["distressed"])
    chances = distress.predict_proba(test)[:, 1]
    assert roc_auc_score(test["distressed"], chances) > 0.8
    assert chances.mean() == pytest.approx(test["distressed"].mean(), abs=0.04)
    points = creditrs.score_table(distress, test, reasons=0)["points"]
    slope = np.polyfit(points, distress.decision_function(test), 1)[0]
    assert slope == pytest.approx(-np.log(2) / 20)
    distress.save(tmp_path / "model.creditrs")
    loaded = creditrs.load(tmp_path / "model.creditrs")
    assert isinstance(loaded, ScorecardModel)
    assert (loaded.predict_proba(test)[:, 1] == chances).all()


def test_two_ratings_are_still_ratings(panel):
    ratings = np.where(panel[0]["debt_at"] > panel[0]["debt_at"].median(), "BB", "A")
    model = ScorecardModel("firm", "date").fit(panel[0].drop(columns="rating"), ratings)
    assert set(model.grade(panel[1])["notch"]) == {"A", "BB"}


def test_noise_gives_a_model_and_constants_a_message():
    rng = np.random.default_rng(0)
    noise, ratings = pd.DataFrame({"x": rng.random(12)}), rng.choice(["A", "BBB", "BB"], 12)
    assert_allclose(ScorecardModel().fit(noise, ratings).predict_proba(noise).sum(axis=1), 1)
    with pytest.raises(creditrs.InputError, match="a ratio whose values differ"):
        ScorecardModel().fit(noise.assign(x=1.0), ratings)
