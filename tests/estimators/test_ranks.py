import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import rankdata
from sklearn.utils.estimator_checks import parametrize_with_checks

from creditrs.estimators.ranks import PercentileRanker


@parametrize_with_checks([PercentileRanker()])
def test_follows_scikit_learn(estimator, check):
    check(estimator)


def test_training_values_get_their_middle_rank():
    X = np.random.default_rng(0).integers(9, size=(200, 3)) ** 3
    assert_allclose(PercentileRanker().fit_transform(X), (rankdata(X, axis=0) - 0.5) / 200)


def test_few_quantiles_are_kept_and_ranks_stay_close():
    X = np.random.default_rng(0).standard_cauchy((20_000, 2))
    ranker = PercentileRanker().fit(X)
    assert max(map(len, ranker.knots_)) == 256
    assert_allclose(ranker.transform(X), rankdata(X, axis=0) / len(X), atol=1 / 255)


def test_infinite_and_missing_values():
    X = np.array([[-np.inf, np.nan], [0, np.nan], [1, np.nan], [np.inf, np.nan]])
    new = np.array([[-np.inf, 3], [1, np.nan], [np.inf, 0], [np.nan, 0]])
    assert_array_equal(
        PercentileRanker().fit(X).transform(new),
        [[0.125, 0.5], [0.625, np.nan], [0.875, 0.5], [np.nan, 0.5]],
    )
    assert PercentileRanker(fill=0.25).fit(X).transform(new)[3, 0] == 0.25
