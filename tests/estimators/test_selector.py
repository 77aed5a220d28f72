import joblib
import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control

from creditrs import CurvatureForestClassifier, ImportanceSelector

SMALL = CurvatureForestClassifier(60)


def uneven_panel(seed, firms=150, drivers=4, noise=20):
    """Persistent columns and sticky classes, with one to forty rows a firm."""
    rng = np.random.default_rng(seed)
    firm = np.repeat(np.arange(firms), np.clip(rng.lognormal(2, 1, firms).astype(int), 1, 40))
    X = rng.normal(size=(firms, drivers + noise))[firm]
    X += 0.25 * rng.normal(size=X.shape)
    score = X[:, :drivers].sum(axis=1) + 0.5 * rng.normal(size=firms)[firm]
    return X, pd.qcut(score, 5, labels=False), firm


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(400, 8))).add_prefix("x").assign(constant=1.0)
    return X, (X.x0 + 0.7 * X.x1 + 0.5 * rng.normal(size=400) > 0).to_numpy()


def test_shuffling_firms_keeps_drivers_and_a_twentieth_of_persistent_noise():
    kept = []
    for seed in range(8):
        X, y, firm = uneven_panel(seed)
        selector = ImportanceSelector(n_permutations=39, random_state=seed)
        kept.append(selector.fit(X, y, groups=firm).get_support())
    assert np.mean(kept, axis=0)[:4].mean() >= 0.9
    assert np.mean(kept, axis=0)[4:].mean() <= 0.08


def test_shuffling_rows_would_keep_persistent_noise():
    X, y, _ = uneven_panel(0)
    selector = ImportanceSelector(forest=SMALL, n_permutations=39, random_state=0).fit(X, y)
    assert selector.get_support()[4:].mean() > 0.7


def test_one_fit_decides_the_four_scenarios(data):
    selector = ImportanceSelector(forest=SMALL, random_state=0).fit(*data)
    table, nulls = selector.table_, selector.null_scores_
    assert nulls.shape == (200, 9)
    np.testing.assert_allclose(table.p_value, (1 + (nulls >= table.score.to_numpy()).sum(0)) / 201)
    assert table.null.equals(table.p_value <= 0.05)
    assert table.null.equals(table.score > table.threshold)
    assert table.permutation.equals(table.score > max(0, table.score.mean()))
    assert table.union.equals(table.null | table.permutation)
    assert table.intersection.equals(table.null & table.permutation)
    assert table.intersection[["x0", "x1"]].all()
    assert table.p_value["constant"] == 1
    names = selector.set_params(method="permutation").get_feature_names_out()
    assert names.tolist() == table.index[table.permutation].tolist()


def test_scores_are_those_of_the_forest(data):
    selector = ImportanceSelector(forest=SMALL, n_permutations=1, random_state=3).fit(*data)
    forest = CurvatureForestClassifier(60, random_state=3).fit(*data)
    np.testing.assert_array_equal(selector.table_.score, forest.feature_importances_)
    assert selector.tree_importances_.shape == (60, 9)
    np.testing.assert_allclose(selector.tree_importances_.mean(axis=0), selector.table_["mean"])
    np.testing.assert_allclose(selector.tree_importances_.std(axis=0), selector.table_["std"])


@pytest.mark.parametrize(
    ("shuffles", "level", "allowed", "refits"),
    [(200, 0.05, 3, 59), (39, 0.05, 2, 39), (200, 0.1, 3, 29), (5, 0.05, 1, 5)],
)
def test_early_stopping_is_the_test_of_besag_and_clifford(data, shuffles, level, allowed, refits):
    selector = ImportanceSelector(forest=SMALL, level=level, random_state=0)
    nulls = selector.set_params(n_permutations=refits).fit(*data).null_scores_
    full = selector.table_
    selector.set_params(n_permutations=shuffles, early_stopping=True).fit(*data)
    np.testing.assert_array_equal(selector.null_scores_, nulls)
    for position, (score, p_value) in enumerate(selector.table_[["score", "p_value"]].to_numpy()):
        hits = 1 + np.flatnonzero(nulls[:, position] >= score)
        ended = len(hits) >= allowed
        assert p_value == (allowed / hits[allowed - 1] if ended else full.p_value.iloc[position])
    pd.testing.assert_frame_equal(
        selector.table_.drop(columns="p_value"), full.drop(columns="p_value")
    )


def test_early_stopping_ends_as_soon_as_every_column_is_dropped():
    X, y = np.ones((50, 3)), np.arange(50) % 2
    selector = ImportanceSelector(forest=SMALL, early_stopping=True).fit(X, y)
    assert len(selector.null_scores_) == 3
    assert (selector.table_.p_value == 1).all()


def test_corrections(data):
    def fitted(correction):
        selector = ImportanceSelector(forest=SMALL, n_permutations=39, random_state=0)
        return selector.set_params(correction=correction).fit(*data)

    largest, fdr = fitted("max"), fitted("fdr")
    scores = fdr.table_.score.to_numpy()
    reached = (largest.null_scores_.max(axis=1)[:, None] >= scores).sum(axis=0)
    np.testing.assert_allclose(largest.table_.p_value, (1 + reached) / 40)
    assert len(fdr.null_scores_) == 9 / 0.05
    raw = (1 + (fdr.null_scores_ >= scores).sum(axis=0)) / 181
    np.testing.assert_allclose(fdr.table_.p_value, false_discovery_control(raw))
    assert fdr.table_.null.equals(fdr.table_.p_value <= 0.05)
    assert fdr.table_.null[["x0", "x1"]].all()
    assert fdr.table_.null.sum() <= 3


@pytest.mark.parametrize("early", [False, True])
def test_threads_and_joblib_batches_give_the_same_table(data, early):
    selector = ImportanceSelector("null", SMALL, 39, random_state=0, early_stopping=early)
    with joblib.parallel_config("threading", n_jobs=3):
        batched = selector.fit(*data).table_
    for n_jobs in (1, 4):
        pd.testing.assert_frame_equal(selector.set_params(n_jobs=n_jobs).fit(*data).table_, batched)


def test_an_empty_selection_is_a_result():
    X, y = np.ones((50, 3)), np.arange(50) % 2
    selector = ImportanceSelector("union", SMALL, n_permutations=20).fit(X, y)
    with pytest.warns(UserWarning, match="No features were selected"):
        assert selector.transform(X).shape == (50, 0)


@pytest.mark.parametrize(
    "parameters",
    [
        {"method": "boruta"},
        {"level": 0},
        {"correction": "holm"},
        {"threshold": "top"},
        {"n_permutations": 0},
    ],
)
def test_a_bad_parameter_is_named(data, parameters):
    with pytest.raises(ValueError, match=next(iter(parameters))):
        ImportanceSelector(**parameters).fit(*data)
