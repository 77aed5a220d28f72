from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import log_loss

from creditrs.models.components.trees import BoosterSettings, Forest
from creditrs.runtime import thread_limit
from reference.boosting import training_scores

SETTINGS = BoosterSettings(40, 0.2, 8, 10, 1.0, 63, 4, 4, seed=0)
FREE = np.zeros(4)


def sample(size, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(size, 4))
    y = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] - X[:, 3] + rng.logistic(size=size) / 2 > 0.5
    X[rng.random(size) < 0.1 + 0.2 * y, 1] = np.nan
    return X, y


def fit(X, y, signs=FREE, **changes):
    return Forest.boost(X, y, signs, replace(SETTINGS, **changes))


def test_matches_the_plain_reference():
    X, y = sample(300)
    X = X.round()
    X[::17, 3] = np.inf
    expected = training_scores(X, y, 4, 0.2, 8, 10, 1.0)
    assert_allclose(fit(X, y, rounds=4)(X), expected, atol=1e-5)


def test_is_as_accurate_as_scikit_learn():
    (X, y), (new, actual) = sample(2000), sample(4000, seed=1)
    peer = HistGradientBoostingClassifier(
        learning_rate=0.2, max_iter=40, max_leaf_nodes=8, min_samples_leaf=10, max_bins=63
    )
    ours = log_loss(actual, 1 / (1 + np.exp(-fit(X, y)(new))))
    assert ours < log_loss(actual, peer.fit(X, y).predict_proba(new)) + 0.01


@pytest.mark.parametrize("column", range(4))
def test_signs_hold_whatever_the_data_says(column):
    X, y = sample(1500)
    signs = np.array([1, -1, 1, -1])
    scores, raised = fit(X, y, signs, max_leaves=31), X.copy()
    raised[:, column] += np.random.default_rng(0).exponential(size=len(X))
    moves = signs[column] * (scores(raised) - scores(X))
    assert moves.min() >= 0
    assert moves.max() > 0


def test_threads_change_nothing():
    X, y = sample(4000)
    with thread_limit(1):
        alone = fit(X, y, rounds=5, tree_columns=3)
    with thread_limit(3):
        assert_array_equal(fit(X, y, rounds=5, tree_columns=3)(X), alone(X))


def test_one_class_is_refused():
    with pytest.raises(ValueError, match="both classes"):
        fit(np.eye(4), np.ones(4, bool))


def test_squared_error_matches_scikit_learn_and_keeps_a_sign():
    rng = np.random.default_rng(0)
    X, weights = rng.integers(8, size=(500, 3)).astype(float), rng.uniform(0.5, 2, 500)
    y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2] / 20 + rng.normal(size=500)
    settings = BoosterSettings(10, 0.2, 6, 10, 2.0, 31, 3, 3, 0)
    peer = HistGradientBoostingRegressor(
        learning_rate=0.2, max_iter=10, max_leaf_nodes=6, min_samples_leaf=10, l2_regularization=2
    )
    free, signed = (Forest.boost(X, (y, weights), np.array([s, 0, 0]), settings) for s in (0, 1))
    expected = peer.fit(X, y, weights).predict(X)
    np.testing.assert_allclose(free(X), expected, atol=1e-4)
    raised = X + np.array([1, 0, 0])
    rises = [t(raised) - t(X) for t in (free, signed)]
    assert rises[0].min() < 0 <= rises[1].min()
