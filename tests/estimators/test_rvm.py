import contextlib
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.datasets import make_blobs, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from creditrs import RVMClassifier, _core
from reference import rvm as reference

KERNELS = ["rbf", "linear", "poly", "sigmoid"]
X, y = make_moons(150, noise=0.3, random_state=0)


def kernel_of(model, a, b):
    options = {"gamma": model.gamma_, "degree": model.degree, "coef0": model.coef0}
    return pairwise_kernels(a, b, metric=model.kernel, filter_params=True, **options)


@parametrize_with_checks([RVMClassifier()])
def test_follows_scikit_learn(estimator, check):
    check(estimator)


def test_column_names_and_polars():
    check_dataframe_column_names_consistency("RVMClassifier", RVMClassifier())
    frame = pl.DataFrame(X, schema=["a", "b"])
    model = RVMClassifier().fit(frame, pl.Series(y))
    # Older scikit-learn cannot read the names of a newer polars frame, for any estimator.
    if hasattr(StandardScaler().fit(frame), "feature_names_in_"):
        assert list(model.feature_names_in_) == ["a", "b"]
    assert_array_equal(model.predict_proba(frame), RVMClassifier().fit(X, y).predict_proba(X))


def test_ripley(public_data):
    train, test = (pd.read_csv(public_data / f"ripley_{part}.csv") for part in ("train", "test"))
    model = RVMClassifier(gamma=4).fit(train[["xs", "ys"]], train.yc)
    assert 1 - model.score(test[["xs", "ys"]], test.yc) <= 0.106
    assert len(model.relevance_) <= 7


def test_pima(public_data):
    train, test = (
        pd.read_csv(public_data / f"pima_{p}.csv", index_col=0) for p in ("train", "test")
    )
    train_y, test_y = train.pop("type"), test.pop("type")
    model = RVMClassifier(gamma=0.04).fit((train - train.mean()) / train.std(), train_y)
    assert 1 - model.score((test - train.mean()) / train.std(), test_y) <= 0.22
    assert len(model.relevance_) <= 7


def test_agrees_with_the_papers_update():
    model = RVMClassifier(gamma=1.0).fit(X, y)
    weights, evidence = reference.fit(kernel_of(model, X, X), y)
    new = make_moons(500, noise=0.3, random_state=1)[0]
    expected = expit(reference.with_bias(kernel_of(model, new, X)) @ weights)
    assert model.log_evidence_ > evidence - 1
    assert np.abs(model.predict_proba(new)[:, 1] - expected).mean() < 0.03


@pytest.mark.parametrize("rows", [150, 700])
@pytest.mark.parametrize(
    ("kernel", "gamma"), [*((kernel, 0.7) for kernel in KERNELS), ("rbf", 0.02), ("rbf", 20)]
)
def test_ends_at_the_mode_with_no_column_worth_adding(kernel, gamma, rows):
    X, y = make_moons(rows, noise=0.3, random_state=2)
    model = RVMClassifier(kernel, gamma, coef0=0.5).fit(X, y)
    columns = kernel_of(model, X, X)
    alpha = np.r_[model.intercept_alpha_, model.alpha_[0]]
    used = np.isfinite(alpha)
    design = reference.with_bias(columns[:, model.relevance_])[:, used]
    weights, _, evidence = reference.laplace(design, y, alpha[used])
    assert_allclose(model.decision_function(X), design @ weights, atol=1e-4)
    assert model.log_evidence_ == pytest.approx(evidence, abs=1e-3)
    others = np.delete(columns, model.relevance_, axis=1)
    assert reference.gains(others, design, y, alpha[used]).max() < 3 * model.tol


def test_order_threads_cache_and_pickling_change_no_bit():
    X, y = make_moons(1300, noise=0.3, random_state=3)
    expected = RVMClassifier(n_jobs=1).fit(X, y).predict_proba(X)
    order = np.random.default_rng(0).permutation(len(X))
    model = RVMClassifier(n_jobs=3, cache_size=2).fit(np.asfortranarray(X[order]), y[order])
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X), expected)
    assert_array_equal(model.predict_proba(X[7:8]), expected[7:8])
    assert_array_equal(model.relevance_vectors_, X[order][model.relevance_])


def test_a_weight_is_a_count():
    counts = np.random.default_rng(0).integers(4, size=len(X))
    weighted = RVMClassifier().fit(X, y, sample_weight=counts)
    repeated = RVMClassifier().fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_array_equal(weighted.predict_proba(X), repeated.predict_proba(X))
    assert weighted.gamma_ == pytest.approx(1 / (2 * X.repeat(counts, axis=0).var()))


def test_more_classes_are_one_against_the_rest():
    X, y = make_blobs(200, centers=4, random_state=0)
    model = RVMClassifier().fit(X, np.array(list("abcd"))[y])
    for index in range(4):
        alone = RVMClassifier().fit(X, y == index)
        assert_allclose(model.decision_function(X)[:, index], alone.decision_function(X))


def test_without_vectors_predicts_the_base_rate():
    model = RVMClassifier(gamma=1e-30).fit(X, np.arange(150) < 30)
    assert len(model.relevance_) == 0
    assert_allclose(model.predict_proba(X)[:, 1], 0.2)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("gamma", ["scale", 1e-300, 1e-7, 1e9, 1e300])
@pytest.mark.parametrize(
    "inputs", [X + 9 * y[:, None], X.round(), X * [1, 0], X * 0, X * 1e12, X * 1e300, X * 1e-300]
)
def test_stays_finite(kernel, gamma, inputs):
    model = RVMClassifier(kernel, gamma).fit(inputs[:60], y[:60])
    assert np.isfinite(model.decision_function(np.r_[inputs, X * 1e305])).all()
    assert np.isfinite(model.log_evidence_)


@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_units_do_not_matter(scale):
    expected = RVMClassifier().fit(X, y).predict_proba(X)
    assert_allclose(RVMClassifier().fit(X * scale, y).predict_proba(X * scale), expected, atol=1e-6)


@pytest.mark.parametrize("limit", [{"max_iter": 1}, {"max_vectors": 2}])
def test_says_when_it_has_not_converged(limit):
    with pytest.warns(ConvergenceWarning, match="not converged"):
        model = RVMClassifier(gamma=5, **limit).fit(X, y)
    assert not model.converged_
    assert len(model.relevance_) <= model.max_vectors


@pytest.mark.parametrize(
    "bad", [{"kernel": "neural"}, {"gamma": 0}, {"gamma": np.nan}, {"gamma": "x"}, {"tol": 0}]
)
def test_names_a_bad_parameter(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        RVMClassifier(**bad).fit(X, y)


def test_refuses_too_many_rows():
    with pytest.raises(ValueError, match="at most 100000 rows"):
        RVMClassifier().fit(np.zeros((100_001, 1)), np.arange(100_001) % 2)


def matrices(**finite):
    shapes = array_shapes(min_dims=2, max_dims=2, min_side=0, max_side=6)
    return arrays(float, shapes, elements=st.floats(**finite))


@given(st.data(), matrices(allow_nan=False, allow_infinity=False), st.sampled_from(KERNELS))
def test_fitting_odd_arrays_gives_finite_weights_or_an_error(data, values, kernel):
    labels = data.draw(arrays(np.uintp, len(values), elements=st.integers(0, 3)))
    weights = data.draw(arrays(float, len(values), elements=st.floats(0, 1e100)))
    spec = (kernel, data.draw(st.none() | st.floats(0)), data.draw(st.integers(0, 999)), 1.0)
    with contextlib.suppress(ValueError):
        _, machines = _core.rvm_fit(values, labels, weights, spec, (0.01, 50, 9, 0), _core.Job(1))
        for vectors, (bias, _), evidence, _, _ in machines:
            assert np.isfinite([bias, evidence, *(weight for _, weight, _ in vectors)]).all()


@given(matrices(), matrices(), matrices(), st.sampled_from(KERNELS), st.floats())
def test_summing_odd_arrays_gives_the_right_shape_or_an_error(rows, vectors, weights, name, gamma):
    with contextlib.suppress(ValueError):
        sums = _core.kernel_sums(rows[::-1], vectors, weights.T, (name, gamma, 3, 0), _core.Job(2))
        assert sums.shape == (len(rows), len(weights))


@pytest.mark.parametrize("classes", [2, 3])
def test_a_linear_machine_has_the_slopes_of_its_score(classes):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 3)) + 1
    y = np.digitize(2 * X[:, 0] - X[:, 1] + rng.normal(size=150), [0, 2][: classes - 1])
    rvm = RVMClassifier("linear").fit(X, y)
    scores = X @ rvm.coef_.T + rvm.intercept_
    np.testing.assert_allclose(scores.squeeze(), rvm.decision_function(X), atol=1e-9)
    assert rvm.coef_[-1, 0] > 0 > rvm.coef_[-1, 1]
    assert not hasattr(RVMClassifier().fit(X, y), "coef_")
