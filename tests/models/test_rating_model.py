"""What `RatingModel` promises beyond the other rating models."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import ndtri

from creditrs import RatingModel
from creditrs.credit.scales import NOTCHES
from creditrs.datasets import make_rating_panel
from creditrs.models import training
from creditrs.models.features.encoder import LASTING, SPREAD, TYPICAL
from creditrs.models.rating.baselines import ForestRatingModel
from creditrs.runtime import thread_limit

RATIOS = ["debt_at", "de_ratio", "intcov", "cash_debt", "npm", "roa", "bm", "divyield"]


def simulate(firms, quarters, seed=0):
    panel = make_rating_panel(firms, quarters, seed)
    return panel[["firm", "date", "sector", *RATIOS]], panel["rating"]


def fit(frame, ratings, **options):
    roles = {name: name for name in ("firm", "date") if name in frame}
    model = RatingModel(**roles, classes="bands", random_state=0, n_estimators=24, **options)
    return model.fit(frame, ratings)


def graded(risk):
    """Turn a risk into notches around BBB."""
    return np.array(NOTCHES)[
        (8.5 + 3.5 * (risk - risk.mean()) / risk.std()).clip(0, 20).astype(int)
    ]


def error(model, frame, ratings):
    actual = model.rating_classes_.transform(ratings).cat.codes.to_numpy()
    return np.abs(model.predict(frame).cat.codes.to_numpy() - actual).mean()


@pytest.fixture(scope="module")
def small():
    frame, ratings = simulate(40, 10)
    return fit(frame, ratings), frame, ratings


@pytest.mark.parametrize("shape", [(150, 8), (500, 1)])
def test_accuracy_calibration_and_range_on_unseen_firms(shape):
    train, (frame, ratings) = simulate(*shape), simulate(1500, shape[1], seed=1)
    model = fit(*train)
    forest = ForestRatingModel("firm", "date", "bands", n_estimators=50, random_state=0).fit(*train)
    assert error(model, frame, ratings) < 0.9 * error(forest, frame, ratings)

    actual, result = model.rating_classes_.transform(ratings), model.grade(frame)
    assert 0.86 < ((result.best <= actual) & (actual <= result.worst)).mean() < 0.94
    chances = result.filter(like="p_").to_numpy().ravel()
    surprises = np.eye(5)[actual.cat.codes].ravel() - chances
    assert np.abs(np.bincount((5 * chances).astype(int), surprises)).sum() < 0.02 * len(chances)


def test_shuffled_labels_are_not_learned_by_heart():
    frame, _ = simulate(300, 6)
    firms = pd.factorize(frame.firm)[0]
    ratings = pd.Series(np.random.default_rng(0).choice(["AA", "A", "BBB", "BB", "B"], 300)[firms])
    model = fit(frame[firms < 100], ratings[firms < 100])
    # Validation by row is fooled by a firm's other rows.
    by_row = fit(frame[firms < 100].drop(columns=["firm", "date"]), ratings[firms < 100])
    assert by_row.predict_proba(frame).std(axis=0).max() > 0.05
    # Validation by firm sees through the firms' persistence, so the model claims to know nothing.
    assert model.predict_proba(frame).std(axis=0).max() < 0.05


def test_the_fit_depends_on_neither_row_order_firm_names_nor_threads(small):
    model, frame, ratings = small
    order = np.random.default_rng(0).permutation(len(frame))
    renamed = frame.assign(firm=frame.firm.str[::-1]).iloc[order]
    for threads in (1, 3):
        with thread_limit(threads):
            again = fit(renamed, ratings.iloc[order]).predict_proba(frame)
        assert_array_equal(again, model.predict_proba(frame))


def test_history_features_match_plain_means(small):
    _, frame, ratings = small
    model = fit(frame, ratings, monotonic=None)
    features = model.scorer_.features
    X, j = features.of_rows(model.read_rows(frame)), features.numbers.tolist().index(len(RATIOS))
    knots, ranks = features.ranking.knots[j], features.ranking.ranks[j]
    scores = pd.Series(ndtri(np.interp(frame.divyield, knots, ranks).clip(0.025, 0.975)))
    for at, row in frame.head(40).iterrows():
        seen = (frame.firm == row.firm) & (frame.date <= row.date) & scores.notna()
        recent = seen & (frame.date >= row.date - pd.Timedelta(days=550))
        if not recent.any():
            continue
        lasting, lately = scores[seen].mean(), scores[recent].mean()
        spread = np.sqrt((((scores[seen] - lasting) ** 2).sum() + 0.2) / seen.sum())
        found = [X[at, features.kinds == kind][j] for kind in (TYPICAL, LASTING, SPREAD)]
        assert_allclose(found, [(lasting + lately) / 2, lasting, spread], atol=1e-4)


def test_earlier_rows_are_used_and_count_toward_their_column(small):
    model, frame, _ = small
    latest = frame.date == frame.groupby("firm").date.transform("max")
    indebted = frame.assign(debt_at=frame.debt_at.where(latest, 2 * frame.debt_at))
    change = (model.explain(indebted) - model.explain(frame))[latest].mean()
    assert change["debt_at"] > max(0.1, 0.7 * change.sum())


def test_without_dates_there_is_no_history(small):
    _, frame, ratings = small
    model = fit(frame.drop(columns="date"), ratings)
    alone = model.predict_proba(frame.drop(columns=["firm", "date"]).iloc[[5]])
    assert_array_equal(alone[0], model.predict_proba(frame)[5])


def test_a_large_table_and_chosen_rows_of_it_score_as_single_firms_do(small):
    model, _, _ = small
    frame = simulate(700, 10, seed=1)[0].sample(frac=1, random_state=0)
    whole, wanted = model.predict_proba(frame), np.array([700, 3, 1200, 3])
    one = (frame.firm == frame.firm.iloc[3]).to_numpy()
    assert_array_equal(whole[one], model.predict_proba(frame[one]))
    assert_array_equal(whole[wanted], model.probabilities(model.read_rows(frame), wanted))


def test_one_row_is_read_as_it_is_among_others(small):
    model, frame, _ = small
    table = frame.head(6).assign(sector=["Energy", "energy ", "Banks", None, "Airlines", "Energy"])
    table = table.astype({"npm": "float32", "roa": "Float64"}).assign(bm=range(6))
    rows = [model.read_rows(table.iloc[[j]]).values[0] for j in range(6)]
    assert_array_equal(rows, model.read_rows(table, check_units=False).values)


def test_validation_selects_where_few_columns_matter():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 210)))
    model = fit(frame, graded(frame[3] - frame[204] + 0.2 * rng.normal(size=200)))
    assert model.blend_["selected"] > 2 * model.blend_["all"]
    assert {3, 204} <= set(model.selected_) and len(model.selected_) < 25
    assert set(model.explain(frame).iloc[:, 1:].abs().mean().nlargest(2).index) == {3, 204}


def test_a_gap_between_two_columns_is_found():
    rng = np.random.default_rng(0)
    margin, interest = rng.standard_t(2, 900), rng.uniform(0, 0.02, 900)
    frame = pd.DataFrame({"a": margin, "b": margin - interest, "x": rng.random(900)})
    ratings = graded(interest)
    assert error(fit(frame[:300], ratings[:300]), frame[300:], ratings[300:]) < 0.2


def test_a_large_table_is_thinned_by_firm(monkeypatch):
    monkeypatch.setattr(training, "MAX_TRAINING_ROWS", 50)
    firms = np.repeat(range(10), [1, 2, *[40] * 8])
    kept = training.thinned(firms, np.arange(len(firms)) != 1)
    assert np.bincount(firms[kept]).tolist() == [1, 1, *[5] * 8]
    assert set(np.diff(kept[firms[kept] == 4])) == {8}


@pytest.mark.parametrize(
    "columns",
    [
        {"sector": ["a", "b"] * 4},
        {"x": range(8)},
        {"x": [1.0] * 8, "y": [np.nan] * 8},
        {"x": [np.inf, -np.inf, 1e308, -1e308, 0, 5e-324, 1, 2], "y": [1e308, 1e-308] * 4},
    ],
)
@pytest.mark.parametrize("ratings", [["A", "B"] * 4, ["A"] * 7 + ["B"], ["A", "B", "NR", "C"] * 2])
@pytest.mark.filterwarnings("error")
def test_tiny_and_degenerate_tables(columns, ratings):
    frame = pd.DataFrame(columns)
    model = fit(frame, ratings)
    assert_allclose(model.predict_proba(frame).sum(axis=1), 1)
    assert_allclose(model.explain(frame).sum(axis=1), model.expected_class(frame), atol=1e-10)


def test_a_class_that_thinning_leaves_out_keeps_a_chance(small, monkeypatch):
    _, frame, ratings = small
    monkeypatch.setattr(training, "MAX_TRAINING_ROWS", 40)
    rare = ratings.replace(dict.fromkeys(NOTCHES[:4], "A")).mask(frame.index == 2, "AAA")
    assert 0 < fit(frame, rare).predict_proba(frame)[:, 0].mean() < 0.01


def test_an_input_of_ratings_is_used_in_their_order():
    rng = np.random.default_rng(0)
    notches = rng.integers(17, size=600)
    parent, ratings = (
        pd.DataFrame({"parent": np.take(NOTCHES, notches)}),
        np.take(NOTCHES, notches + 1),
    )
    ordered, unordered = (
        error(fit(frame[:70], ratings[:70]), frame[70:], ratings[70:])
        for frame in (parent, "level " + parent)
    )
    assert ordered < unordered / 2


def test_a_column_that_is_constant_in_a_fold_loses_no_model():
    table = pd.read_csv(Path(__file__).parent / "samples" / "constant_in_fold.csv")
    model = RatingModel("firm", "date", random_state=0).fit(table, table["rating"])
    assert model.score(table, table["rating"]) > table["rating"].value_counts(normalize=True).max()


@pytest.mark.parametrize("monotonic", ["auto", None])
@pytest.mark.parametrize("seed", range(3))
def test_degenerate_columns_change_little(seed, monotonic):
    panel = make_rating_panel(50, 12, random_state=seed)
    first = panel["firm"] == panel["firm"].iloc[0]
    degenerate = panel.assign(
        one_firm_differs=np.where(first, 7.0, 1.0),
        one_firm_has_it=np.where(first, 3.0, np.nan),
        one_row_differs=np.arange(len(panel)) == 5,
        copy=panel["debt_at"],
        rare_level=np.where(first, "rare", "usual"),
    )
    model = RatingModel("firm", "date", monotonic=monotonic, random_state=seed, n_estimators=10)
    plain, found = (
        model.fit(table, table["rating"]).predict_proba(table) for table in (panel, degenerate)
    )
    assert np.abs(found - plain).mean() < 0.05
