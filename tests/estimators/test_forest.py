import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.metrics import balanced_accuracy_score, log_loss

from creditrs import CurvatureForestClassifier as Forest
from creditrs import _core, report_progress
from creditrs.runtime import job


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def graded(rng, rows=600, columns=5, classes=4):
    X = rng.normal(size=(rows, columns))
    score = X[:, 0] - X[:, 1] + 0.5 * rng.normal(size=rows)
    return X, pd.qcut(score, classes, labels=False)


@pytest.mark.parametrize("split", ["curvature", "interaction"])
def test_no_kind_of_column_is_favoured_in_lohs_null_design(rng, split):
    counts = np.zeros(6)
    for seed in range(400):
        X = pd.DataFrame({f"c{k}": pd.Categorical(rng.integers(k, size=500)) for k in (2, 3, 6)})
        X = X.assign(a=rng.chisquare(1, 500), b=rng.normal(size=500), c=rng.random(500))
        forest = Forest(12, split, 1, None, max_depth=1, importance=False, random_state=seed)
        counts += forest.fit(X, rng.integers(2, size=500)).split_counts_
    np.testing.assert_allclose(counts / counts.sum(), 1 / 6, atol=0.025)


@pytest.mark.parametrize(("max_features", "alpha"), [("sqrt", 0.05), (None, 0.05), (None, 1)])
def test_a_checkerboard_among_noise_is_learned(rng, max_features, alpha):
    X = rng.random((4000, 10))
    y = (np.floor(4 * X[:, 0]) + np.floor(4 * X[:, 1])) % 2
    forest = Forest(alpha=alpha, max_features=max_features, random_state=0)
    forest.fit(X[:2000], y[:2000])
    assert forest.score(X[2000:], y[2000:]) > 0.9


def test_an_interaction_of_two_categories_is_learned(rng):
    a, b = rng.integers(6, size=(2, 1500))
    X = pd.DataFrame({"a": pd.Categorical(a), "b": pd.Categorical(b), "noise": rng.random(1500)})
    assert Forest(30, max_features=None, random_state=0).fit(X, (a + b) % 2).oob_score_ > 0.99


def test_the_stop_does_not_starve_trees_where_few_columns_matter(rng):
    X, y = graded(rng, 4000, columns=48)
    scores = [
        Forest(200, as_published=published, random_state=0)
        .fit(X[:2000], y[:2000])
        .score(X[2000:], y[2000:])
        for published in (True, False)
    ]
    assert scores[1] > scores[0] + 0.03


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize(
    ("drivers", "columns", "rows", "shares", "least"),
    [
        (1, 7, 400, [0.85], 0.96),
        (1, 30, 1000, [0.93], 0.96),
        (1, 500, 300, [0.9], 0.92),
        (2, 12, 1000, [0.6, 0.9], 0.85),
        (3, 90, 2000, [0.75], 0.8),
    ],
)
def test_no_class_is_lost_where_few_columns_matter(
    rng, grouped, drivers, columns, rows, shares, least
):
    X = rng.normal(size=(rows + 1500, columns))
    score = X[:, :drivers].sum(axis=1)
    y = np.searchsorted(np.quantile(score, shares), score)
    groups = np.arange(rows) // 4 if grouped else None
    forest = Forest(60, random_state=0).fit(X[:rows], y[:rows], groups=groups)
    assert balanced_accuracy_score(y[rows:], forest.predict(X[rows:])) > least


@pytest.mark.parametrize("ordinal", [False, True])
@pytest.mark.parametrize("driver", ["ends", "flag", "gaps", "levels"])
def test_no_root_misses_a_lone_driver_of_any_kind(rng, driver, ordinal):
    X = pd.DataFrame(rng.normal(size=(600, 40))).add_prefix("x")
    y = rng.random(600) < 0.15
    X["x33"] = {
        "ends": rng.choice([-1, 1], 600) * (y + rng.random(600)),
        "flag": y * 1.0,
        "gaps": X["x33"].mask(y),
        "levels": pd.Categorical(2 * rng.integers(10, size=600) + y),
    }[driver]
    forest = Forest(50, max_depth=1, ordinal=ordinal, random_state=0).fit(X, y)
    assert forest.split_counts_.sum() == 50
    assert forest.split_counts_[33] >= 42


def test_many_weak_columns_are_followed_as_far_as_by_gini(rng):
    factors = rng.normal(size=(5000, 8))
    X = np.tile(factors, 4) + 0.7 * rng.normal(size=(5000, 32))
    y = pd.qcut(factors @ np.linspace(1, 0.1, 8), 5, labels=False)
    default, cart = (
        Forest(100, split, random_state=0).fit(X[:1500], y[:1500]).predict_proba(X[1500:])
        for split in ("interaction", "cart")
    )
    assert log_loss(y[1500:], default) < log_loss(y[1500:], cart) + 0.02


@pytest.mark.parametrize("firms", [60, 150])
def test_thin_tails_are_found_in_few_firms(rng, firms):
    firm, rows = np.arange(4000) // 5, 5 * firms
    X = 0.95 * rng.normal(size=(800, 48))[firm] + 0.3 * rng.normal(size=(4000, 48))
    y = X[:, :10].min(axis=1) > -1.5
    default, cart = (
        Forest(200, split, random_state=0).fit(X[:rows], y[:rows], groups=firm[:rows])
        for split in ("interaction", "cart")
    )
    assert default.score(X[rows:], y[rows:]) > cart.score(X[rows:], y[rows:]) - 0.03


def test_nodes_without_tests_do_not_favour_columns_of_many_values(rng):
    counts = np.zeros(2)
    for seed in range(30):
        X = pd.DataFrame({"few": rng.integers(3, size=30), "many": rng.random(30)})
        forest = Forest(20, max_features=None, max_depth=1, random_state=seed)
        counts += forest.fit(X, rng.permutation(30) % 2).split_counts_
    np.testing.assert_allclose(counts / counts.sum(), 0.5, atol=0.06)


def test_a_pair_that_draws_seldom_hold_is_found(rng):
    X = rng.normal(size=(3000, 200))
    y = (X[:, 17] > 0) != (X[:, 150] > 0)
    assert Forest(40, random_state=0).fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.95


def test_a_constraint_that_bars_the_best_column_leaves_the_next(rng):
    X = rng.normal(size=(800, 30))
    y = 2 * X[:, 0] + X[:, 1] > 1
    forest = Forest(40, max_depth=1, monotonic_cst={0: -1}, random_state=0).fit(X, y)
    assert forest.split_counts_[1] >= 32


def test_pure_noise_still_stops_early_among_many_columns(rng):
    X, y = rng.normal(size=(2000, 48)), rng.integers(3, size=2000)
    assert Forest(100, random_state=0).fit(X, y).split_counts_.sum() < 100 * 8


def test_the_significance_stop_prunes_noise(rng):
    X, y = rng.normal(size=(500, 4)), rng.integers(2, size=500)
    splits = [Forest(20, alpha=a, random_state=0).fit(X, y).split_counts_.sum() for a in (0.01, 1)]
    assert splits[0] < 40 < 1000 < splits[1]


@pytest.mark.parametrize("common", [0.0, 1.0])
def test_a_rare_value_keeps_its_own_bin(rng, common):
    X = np.full((60_000, 1), common)
    X[rng.choice(len(X), 6, replace=False)] = 0.5
    forest = Forest(20, random_state=0).fit(X, X[:, 0] == 0.5)
    assert forest.predict([[common], [0.5]]).tolist() == [False, True]


def test_every_one_of_255_values_can_be_told_apart(rng):
    values = np.repeat(rng.normal(size=255), rng.integers(20, 200, 255))
    odd = np.unique(values, return_inverse=True)[1] % 2
    assert Forest(9, split="cart", random_state=0).fit(values[:, None], odd).oob_score_ == 1


def test_missing_values_and_infinities_are_signals():
    X = np.repeat([-np.inf, -1e308, 0, 1e308, np.inf, np.nan], 30)[:, None]
    y = np.repeat(range(6), 30)
    forest = Forest(20, random_state=0).fit(X, y)
    np.testing.assert_array_equal(forest.predict(X), y)


def test_missing_values_unseen_in_training_follow_the_majority():
    X = np.arange(100.0)[:, None]
    assert Forest(20, random_state=0).fit(X, X[:, 0] > 80).predict([[np.nan]]) == [False]
    assert Forest(20, random_state=0).fit(X, X[:, 0] > 20).predict([[np.nan]]) == [True]


def test_levels_are_matched_by_value(rng):
    sector = rng.choice(["air", "bank", "oil", "能源"], 400, p=[0.1, 0.7, 0.1, 0.1])
    y = np.isin(sector, ["air", "能源"])
    forest = Forest(20, random_state=0).fit(pd.DataFrame({"sector": sector}), y)
    new = ["能源", "unseen", None, "air", "oil"]
    for frame in (
        pd.DataFrame({"sector": new}),
        pd.DataFrame({"sector": pd.Categorical(new)}),
        pl.DataFrame({"sector": new}),
    ):
        assert forest.predict(frame).tolist() == [True, False, False, True, False]


def test_the_rarest_of_many_levels_share_a_bin(rng):
    level = np.r_[np.repeat(np.arange(200), 20), np.arange(200, 900)]
    X = pd.DataFrame({"level": [f"L{code}" for code in level]})
    assert Forest(20, random_state=0).fit(X, (level % 2) | (level >= 200)).oob_score_ > 0.99


def test_the_form_of_the_input_does_not_change_the_forest(rng):
    X, y = graded(rng)
    X = X.astype(np.float32).astype(float)
    X[::9, 0] = np.nan
    frame = pd.DataFrame(X).add_prefix("x")
    forms = [
        X.astype(np.float32),
        np.asfortranarray(X),
        np.repeat(X, 2, axis=1)[:, ::2],
        X.tolist(),
    ]
    forms += [frame, frame.astype("Float64"), frame.astype(object), pl.from_pandas(frame)]
    expected = Forest(10, random_state=0).fit(X, y).predict_proba(X)
    for form in forms:
        np.testing.assert_array_equal(
            Forest(10, random_state=0).fit(form, y).predict_proba(form), expected
        )


def test_an_ordered_target_keeps_its_order(rng):
    X, y = graded(rng)
    grades = pd.Series(pd.Categorical.from_codes(y + 1, ["AAA", "AA", "A", "BBB", "BB"], True))
    forest = Forest(50, ordinal=True, random_state=0).fit(X, grades)
    assert forest.classes_.tolist() == ["AA", "A", "BBB", "BB"]
    median = (forest.predict_proba(X).cumsum(axis=1) < 0.5).sum(axis=1)
    np.testing.assert_array_equal(forest.predict(X), forest.classes_[median])
    with pytest.raises(ValueError, match="needs the order of the classes"):
        forest.fit(X, grades.astype(str))


def test_one_seed_gives_one_forest_at_any_thread_count(rng):
    X, y = graded(rng, 1500)
    one, many, other = (
        Forest(30, n_jobs=jobs, random_state=seed).fit(X, y, groups=np.arange(1500) // 5)
        for jobs, seed in [(1, 0), (5, 0), (1, 1)]
    )
    assert pickle.dumps(one.trees_) == pickle.dumps(many.trees_) != pickle.dumps(other.trees_)
    np.testing.assert_array_equal(one.feature_importances_, many.feature_importances_)
    np.testing.assert_array_equal(one.oob_decision_function_, many.oob_decision_function_)


@pytest.mark.parametrize("bootstrap", [False, True])
def test_groups_keep_the_out_of_bag_score_honest(rng, bootstrap):
    firm = np.repeat(np.arange(150), 10)
    X = rng.normal(size=(150, 6))[firm] + 0.01 * rng.normal(size=(1500, 6))
    y = rng.integers(2, size=150)[firm]
    forest = Forest(50, bootstrap=bootstrap, random_state=0)
    assert forest.fit(X, y).oob_score_ > 0.95
    assert forest.fit(X, y, groups=firm).oob_score_ < 0.62


def test_a_tree_takes_few_rows_of_each_group(rng):
    X, y = graded(rng, 1000)
    forest = Forest(1, max_rows_per_group=3, random_state=0).fit(X, y, groups=np.arange(1000) % 100)
    assert forest.trees_.to_arrays()["covers"].sum() == 63 * 3
    assert np.isfinite(forest.oob_decision_function_[:, 0]).sum() == 37 * 10


@pytest.mark.parametrize("split", ["interaction", "cart"])
def test_heavy_rows_outweigh_light_ones(rng, split):
    X = rng.normal(size=(1200, 3))
    heavy = np.arange(1200) < 400
    y = (X[:, 0] > 0) == heavy
    forest = Forest(50, split, random_state=0).fit(X, y, sample_weight=np.where(heavy, 1, 1e-3))
    new = rng.normal(size=(500, 3))
    assert forest.score(new, new[:, 0] > 0) > 0.95


def test_rows_without_weight_are_as_if_absent(rng):
    X, y = graded(rng)
    keep = rng.random(len(y)) < 0.7
    weighted = Forest(20, random_state=0).fit(X, y, sample_weight=keep)
    plain = Forest(20, random_state=0).fit(X[keep], y[keep])
    np.testing.assert_array_equal(weighted.predict_proba(X), plain.predict_proba(X))
    assert np.isnan(weighted.oob_decision_function_[~keep]).all()


def test_balanced_class_weights_find_more_of_a_rare_class(rng):
    X = rng.normal(size=(3000, 3))
    y = X[:, 0] + rng.normal(size=3000) > 2.3
    forests = [
        Forest(50, class_weight=w, min_samples_leaf=20, random_state=0) for w in (None, "balanced")
    ]
    plain, balanced = (forest.fit(X, y).oob_decision_function_[y, 1].mean() for forest in forests)
    assert balanced > plain + 0.25


@pytest.mark.parametrize(("split", "classes"), [("interaction", 6), ("cart", 6), ("curvature", 2)])
def test_constraints_hold_exactly_under_sweeps_with_missing_values(rng, split, classes):
    X, y = graded(rng, 1000, classes=classes)
    X[rng.random(X.shape) < 0.15] = np.nan
    # The third column is noise, and the second is constrained against its true direction.
    directions = [1, 1, -1, 0, 0]
    forest = Forest(25, split, 1, ordinal=classes > 2, monotonic_cst=directions, random_state=0)
    forest.fit(X, y)
    for column, direction in enumerate(directions[:3]):
        swept = np.repeat(X[:40], 62, axis=0)
        swept[:, column] = np.tile([-np.inf, *np.linspace(-3, 3, 60), np.inf], 40)
        probabilities = forest.predict_proba(swept)
        steps = np.diff(probabilities.cumsum(axis=1).reshape(40, 62, -1), axis=1)
        assert probabilities.min() >= 0
        assert (direction * steps).max() <= 1e-15
        assert column > 0 or steps.sum(axis=1).min() < -0.3


def test_a_pickle_predicts_the_same_and_holds_no_training_value(rng):
    X, y = graded(rng)
    forest = Forest(20, random_state=0).fit(X, y)
    saved = pickle.dumps(forest)
    np.testing.assert_array_equal(pickle.loads(saved).predict_proba(X), forest.predict_proba(X))
    assert not any(value.tobytes() in saved for value in X.ravel())


def test_importance_is_finite_for_one_tree_and_zero_for_a_constant(rng):
    X, y = graded(rng)
    X[:, 4] = 7
    scores = Forest(1, max_features=None, random_state=0).fit(X, y).feature_importances_
    assert np.isfinite(scores).all()
    assert scores[0] > scores[4] == 0
    assert not hasattr(Forest(1, importance=False).fit(X, y), "feature_importances_")


def test_progress_counts_the_trees(rng):
    seen = []
    with report_progress(lambda *state: seen.append(state)):
        Forest(40).fit(*graded(rng))
    assert seen[-1] == (40, 40)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"split": "best"}, "split must be one of"),
        ({"alpha": 0}, "alpha"),
        ({"alpha": np.nan}, "alpha"),
        ({"n_estimators": 0}, "n_estimators"),
        ({"n_estimators": 10**12}, "n_estimators"),
        ({"max_features": "half"}, "max_features"),
        ({"min_samples_leaf": -1}, "min_samples_leaf"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"class_weight": "even"}, "class_weight"),
        ({"class_weight": {0: -1}}, "negative"),
        ({"monotonic_cst": [1]}, "each of the 5 columns"),
        ({"monotonic_cst": {"debt": 1}}, "debt"),
        ({"monotonic_cst": [1, 0, 0, 0, 0]}, "set ordinal=True"),
    ],
)
def test_a_bad_parameter_is_named(rng, parameters, message):
    with pytest.raises(ValueError, match=message):
        Forest(**parameters).fit(*graded(rng))


def test_bad_data_is_named(rng):
    X, y = graded(rng)
    frame = pd.DataFrame(X, columns=[*"abcde"])
    forest = Forest(5).fit(frame, y)
    with pytest.raises(ValueError, match="missing:\n- e"):
        forest.predict(frame.drop(columns="e"))
    with pytest.raises(ValueError, match="Column 'a' is not numeric"):
        forest.predict(frame.assign(a="n.a."))
    with pytest.raises(ValueError, match="Column 'when' holds dates"):
        forest.fit(frame.assign(when=pd.Timestamp("2020")), y)
    with pytest.raises(ValueError, match="only one class"):
        forest.fit(X, 0 * y)
    with pytest.raises(ValueError, match="groups has missing values"):
        forest.fit(X, y, groups=np.where(y == 0, None, "firm"))
    with pytest.raises(ValueError, match="1 to 1000 classes"):
        forest.fit(np.zeros((3000, 1)), np.arange(3000) % 1001)


@given(
    arrays(np.float64, st.tuples(st.integers(2, 80), st.integers(1, 4))),
    st.fixed_dictionaries(
        {
            "split": st.sampled_from(["interaction", "curvature", "cart"]),
            "alpha": st.sampled_from([1e-300, 0.5, 1]),
            "max_features": st.sampled_from([1, 10**6, None]),
            "min_samples_leaf": st.sampled_from([1, 2, 10**12]),
            "bootstrap": st.booleans(),
            "ordinal": st.booleans(),
            "max_rows_per_group": st.sampled_from([1, None]),
            "class_weight": st.sampled_from([None, "balanced", {0: 1e300}, {0: 1e-300}]),
        }
    ),
    st.integers(0, 1000),
)
def test_odd_input_gives_probabilities(X, parameters, seed):
    rng = np.random.default_rng(seed)
    y = np.r_[0, 1, rng.integers(6, size=len(X) - 2)]
    frame = pd.DataFrame(X).assign(level=pd.Categorical(rng.integers(9, size=len(X))))
    frame.columns = frame.columns.astype(str)
    weights = 10.0 ** rng.integers(-200, 200, len(X)) if seed % 2 else None
    forest = Forest(4, random_state=seed, **parameters)
    forest.fit(frame, y, weights, rng.integers(1 + seed % 9, size=len(X)) if seed % 3 else None)
    probabilities = pickle.loads(pickle.dumps(forest)).predict_proba(frame)
    assert probabilities.min() >= 0
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert np.isfinite(forest.feature_importances_).all()
    assert np.isfinite(forest.shap_values(frame)[1]).all()


def test_damaged_trees_are_refused_or_harmless(rng):
    X, y = graded(rng, 200)
    frame = pd.DataFrame(X).add_prefix("x").assign(level=pd.Categorical(y % 3))
    trees = Forest(3, random_state=0).fit(frame, y).trees_
    refused = 0
    for _ in range(1500):
        saved = trees.to_arrays()
        name = rng.choice(list(saved))
        raw = saved[name].view(np.uint8)
        raw[rng.integers(len(raw))] = rng.choice([0, 1, 2, 255, rng.integers(256)])
        saved[name] = saved[name][: -1 if rng.random() < 0.1 else None]
        try:
            damaged = _core.Trees.from_arrays(saved)
        except ValueError:
            refused += 1
        else:
            assert np.isfinite(damaged.predict(np.c_[X, y], job(1))).all()
            assert damaged.shap_values(np.c_[X, y][:2], [0, 1, 2, 3], job(1))[1].shape == (2, 6)
    assert 300 < refused < 1500
