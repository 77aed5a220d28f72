"""The forest against its plain definition, and against peers."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

from creditrs import CurvatureForestClassifier, _core
from creditrs.estimators.columns import encode_columns
from reference import forest as reference

CATEGORICAL = [False, False, False, False, True]


def mixed_data(rows, classes, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "smooth": rng.standard_t(3, rows),
            "gaps": np.where(rng.random(rows) < 0.2, np.nan, rng.normal(size=rows)),
            "ties": rng.choice([-1.0, 0, 1, np.inf], rows, p=[0.1, 0.7, 0.15, 0.05]),
            "noise": rng.random(rows),
            "sector": rng.choice([*"abcdef", None], rows),
        }
    )
    score = X.smooth.clip(-2, 2) + X.gaps.fillna(1) + X.ties.clip(upper=2)
    score += X.sector.isin(["b", "e"]) + 0.5 * rng.normal(size=rows)
    return X, pd.qcut(score, classes, labels=False).to_numpy(copy=True)


def opened(forest, X):
    edges, roots = reference.unpack(forest.trees_)
    return reference.to_bytes(encode_columns(forest, X, forest.levels_), edges), roots


def one_tree(X, y, sample_weight=None, seed=0, **parameters):
    """A tree, the input as bytes, and the rows that it was grown on."""
    forest = CurvatureForestClassifier(1, random_state=seed, **parameters)
    x, (root,) = opened(forest.fit(X, y, sample_weight), X)
    return forest, root, x, np.flatnonzero(np.isnan(forest.oob_decision_function_[:, 0]))


@pytest.mark.parametrize("df", [1, 2, 3, 4, 9, 60, 315, 5000])
def test_log_p_values_stay_accurate_where_p_underflows(df):
    for statistic in [1e-9, 0.5, df * 0.8, df, df * 1.5 + 4, 2500 + df, 1e5, 1e7]:
        expected = reference.log_p_value(statistic, df)
        assert _core.log_p_value(statistic, df) == pytest.approx(expected, rel=1e-7, abs=1e-9)


@pytest.mark.parametrize(
    ("split", "classes", "ordinal", "alpha"),
    [
        ("curvature", 2, False, 0.05),
        ("curvature", 4, True, 1),
        ("interaction", 2, False, 1),
        ("interaction", 5, False, 0.05),
        ("interaction", 5, True, 0.05),
        ("interaction", 30, False, 0.2),
    ],
)
def test_each_node_follows_the_tests(split, classes, ordinal, alpha):
    X, y = mixed_data(400, classes)
    settings = {"split": split, "alpha": alpha, "ordinal": ordinal, "as_published": True}
    _, root, x, sample = one_tree(X, y, max_features=None, **settings)
    assert len(sample) == round(0.632 * len(y))
    nodes = list(reference.visit(root, x, sample))
    assert len(nodes) > 10
    for node, rows, right in nodes:
        here, target, weights = x[rows], y[rows], np.ones(len(rows))
        pure = len(set(target)) == 1
        pairs = split == "interaction"
        tests = {} if pure else reference.node_tests(here, target, CATEGORICAL, pairs, ordinal)
        least = min(tests.values(), default=0)
        if not node.children:
            assert least > np.log(alpha) - 1e-4 if alpha < 1 else pure
            shares = np.bincount(target, minlength=classes) / len(rows)
            np.testing.assert_allclose(node.value, shares, atol=1e-6)
            continue
        assert least < np.log(alpha) + 1e-4
        winners = [columns for columns, log_p in tests.items() if log_p < least + 1e-3]
        gain = reference.gini_gain(right, target, weights, ordinal)

        def best(column, here=here, target=target, weights=weights):
            is_subset = CATEGORICAL[column]
            found = reference.best_gain(here[:, column], target, weights, is_subset, ordinal)
            # With more than two classes, subsets come from an ordering and are near the best.
            return found * 0.7 if is_subset and classes > 2 else found

        rivals = [max(map(best, columns)) for columns in winners if node.column in columns]
        assert gain >= min(rivals) * (1 - 1e-4) - 1e-6


@pytest.mark.parametrize(
    ("classes", "ordinal", "min_leaf"), [(2, False, 1), (4, False, 7), (4, True, 3)]
)
def test_cart_takes_the_best_weighted_cut_of_any_column(classes, ordinal, min_leaf):
    X, y = mixed_data(320, classes)
    X = X if classes == 2 else X.drop(columns="sector")
    weights = np.random.default_rng(1).uniform(0.2, 3, len(y))
    settings = {"ordinal": ordinal, "min_samples_leaf": min_leaf, "class_weight": {0: 2.5}}
    _, root, x, sample = one_tree(X, y, weights, split="cart", max_features=None, **settings)
    weights = weights * np.where(y == 0, 2.5, 1)
    # A light row is drawn less often, and counts as a mean one when it is.
    weights = np.maximum(weights, weights.mean())
    for node, rows, right in reference.visit(root, x, sample):
        assert len(rows) >= min_leaf
        best = max(
            reference.best_gain(column, y[rows], weights[rows], is_subset, ordinal, min_leaf)
            for column, is_subset in zip(x[rows].T, CATEGORICAL, strict=False)
        )
        if node.children:
            gain = reference.gini_gain(right, y[rows], weights[rows], ordinal)
            assert gain == pytest.approx(best, rel=2e-4, abs=1e-5)
        else:
            assert best == -np.inf or len(set(y[rows])) == 1
            shares = np.bincount(y[rows], weights[rows], classes) / weights[rows].sum()
            np.testing.assert_allclose(node.value, shares, atol=1e-6)


@pytest.mark.parametrize("rows", [1, 7, 700])
@pytest.mark.parametrize("classes", [3, 22])
def test_predictions_are_the_mean_of_the_leaves(rows, classes):
    X, y = mixed_data(2500, classes)
    forest = CurvatureForestClassifier(8, split="cart", random_state=0).fit(X, y)
    new, _ = mixed_data(700, classes, seed=1)
    x, roots = opened(forest, new[:rows])
    expected = np.mean([reference.predict(root, x) for root in roots], axis=0)
    np.testing.assert_array_equal(forest.predict_proba(new[:rows]), expected)


@pytest.mark.parametrize("ordinal", [False, True])
def test_importances_agree_with_shuffling_each_column_in_turn(ordinal):
    X, y = mixed_data(500, 4)
    rng = np.random.default_rng(0)
    rises = []
    for seed in range(120):
        _, root, x, sample = one_tree(X, y, seed=seed, ordinal=ordinal)
        out = np.setdiff1d(np.arange(len(y)), sample)
        sets = [[0], [1], [2], [3], [4], [0, 1], [2, 3, 4]]
        rises.append(
            [reference.permutation_rise(root, x[out], y[out], s, rng, ordinal) for s in sets]
        )
    forest = CurvatureForestClassifier(2000, ordinal=ordinal, random_state=0)
    forest.fit(X, y, feature_groups={"smooth": "main", "gaps": "main"})
    table = pd.concat([forest.importance_table_, forest.group_importance_table_])
    assert table.index.tolist() == [*X.columns, "main", "other"]
    error = np.std(rises, axis=0) / np.sqrt(len(rises))
    assert (np.abs(table["mean"] - np.mean(rises, axis=0)) < 3.5 * error).all()
    np.testing.assert_allclose(table["std"], np.std(rises, axis=0), rtol=0.3)
    np.testing.assert_allclose(table["score"], table["mean"] / table["std"])


def test_shapley_values_equal_brute_force():
    X, y = mixed_data(300, 3)
    forest = CurvatureForestClassifier(3, alpha=1, random_state=0).fit(X, y)
    weights = np.array([0.5, -1, 4])
    base, values = forest.shap_values(X, weights)
    x, roots = opened(forest, X)
    for row in [0, 63, 64, 255, 256, 299]:
        bases, exact = zip(
            *(reference.shapley_values(r, x[row], weights) for r in roots), strict=True
        )
        assert base == pytest.approx(np.mean(bases))
        np.testing.assert_allclose(values[row], np.mean(exact, axis=0), atol=1e-12)
    np.testing.assert_allclose(
        base + values.sum(axis=1), forest.predict_proba(X) @ weights, atol=1e-12
    )


def test_cart_is_as_accurate_as_scikit_learn():
    X, y = mixed_data(4000, 4)
    X = X.drop(columns="sector").clip(upper=1e9)
    ours = CurvatureForestClassifier(60, split="cart", bootstrap=True, random_state=0)
    peer = RandomForestClassifier(60, random_state=0)
    scores = [model.fit(X[:1500], y[:1500]).score(X[1500:], y[1500:]) for model in (ours, peer)]
    assert scores[0] == pytest.approx(scores[1], abs=0.02)


SAME_EVERYWHERE = """
import hashlib, sys
sys.path[:0] = sys.argv[1:]
from test_forest_reference import CurvatureForestClassifier, mixed_data
X, y = mixed_data(1500, 5)
digest = hashlib.sha256()
for settings in ({}, {"split": "cart"}, {"ordinal": True, "alpha": 1}):
    forest = CurvatureForestClassifier(10, random_state=0, **settings).fit(X, y, 1 + X.noise)
    _, shapley = forest.shap_values(X[:70])
    for result in (forest.predict_proba(X), forest.feature_importances_, shapley):
        digest.update(result.tobytes())
print(digest.hexdigest())
"""


def test_portable_and_vector_code_give_the_same_bits(request):
    command = [sys.executable, "-c", SAME_EVERYWHERE, request.path.parent, request.path.parents[1]]
    digests = {
        subprocess.check_output(command, env=os.environ | {"CREDITRS_SIMD": level})
        for level in ("portable", "avx2", "widest")
    }
    assert len(digests) == 1
