from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.svm import SVC

from creditrs import RVMClassifier
from creditrs.models.components.kernels import KernelExpansion, fit_rvm, fit_svm
from creditrs.models.features.ranking import GapFiller

X = np.random.default_rng(0).random((200, 4))
Y = X[:, 0] + X[:, 1] * X[:, 2] > 0.7
CENTRE = np.full(4, 0.5)


@pytest.mark.parametrize(
    ("gamma", "C", "balanced"), [(2.0, 1.0, True), (0.1, 100.0, False), (9.0, 0.01, True)]
)
def test_the_svm_scores_like_scikit_learn(gamma, C, balanced):
    # Copies of a row, some with the other label, have no curvature between them.
    points, labels = np.vstack([X, X[:20]]), np.r_[Y, Y[:10], ~Y[10:20]]
    peer = SVC(gamma=gamma, C=C, class_weight="balanced" if balanced else None, tol=1e-6)
    ours = KernelExpansion.of(points, *fit_svm(points, labels, gamma, C, balanced), gamma)
    assert_allclose(ours(X), peer.fit(points, labels).decision_function(X), atol=5e-3)


def test_parts_score_like_the_models_they_copy():
    rvm = RVMClassifier(gamma=2.0, tol=0.1).fit(X, Y)
    weights, bias, _ = fit_rvm(X, Y, 2.0, row_weight=1.0)
    assert_allclose(
        KernelExpansion.of(X, weights, bias, 2.0)(X), rvm.decision_function(X), atol=1e-9
    )


def test_kernel_attributions_match_small_steps_along_the_path():
    part = KernelExpansion.of(X, *fit_svm(X, Y, 2.0), 2.0)
    point, expected = np.tile(CENTRE, (5, 1)), np.zeros((5, 4))
    for j in np.tile(range(4), 200):
        before = part(point)
        point[:, j] += (X[:5, j] - 0.5) / 200
        expected[:, j] += part(point) - before
    parts = part.attribute(X[:5], CENTRE)
    assert_allclose(parts, expected, atol=0.01)
    assert_allclose(parts.sum(axis=1), part(X[:5]) - part(CENTRE[None]), atol=1e-12)


def test_gaps_are_filled_by_the_conditional_mean():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(60, 1)) + rng.normal(size=(60, 5))
    scores[rng.random(scores.shape) < 0.4] = np.nan
    filler = replace(GapFiller.fit(scores[:, 1:]), columns=np.arange(1, 5))
    covariance, filled = np.linalg.inv(filler.precision), filler(scores)
    assert_allclose(filled[:, 0], np.nan_to_num(scores[:, 0]))
    for row, found in zip(scores[:, 1:], filled[:, 1:], strict=True):
        known = ~np.isnan(row)
        expected = covariance[:, known] @ np.linalg.solve(covariance[known][:, known], row[known])
        assert_allclose(found, expected, atol=1e-12)
