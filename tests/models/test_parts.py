import numpy as np
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from creditrs.models.components.expansions import KernelExpansion, Linear
from creditrs.models.features.gaps import GapFiller

X = np.random.default_rng(0).random((200, 4))
Y = X[:, 0] + X[:, 1] * X[:, 2] > 0.7
CENTRE = np.full(4, 0.5)


def test_parts_score_like_the_models_they_copy():
    svc, logit, pca = SVC(gamma=2.0).fit(X, Y), LogisticRegression().fit(X, Y), PCA(2).fit(X)
    assert_allclose(KernelExpansion.from_svc(svc)(X), svc.decision_function(X), atol=1e-10)
    assert_allclose(Linear.from_logistic(logit)(X), logit.decision_function(X))
    assert_allclose(Linear.from_pca(pca)(X), pca.transform(X), atol=1e-12)


def test_kernel_attributions_match_small_steps_along_the_path():
    part = KernelExpansion.from_svc(SVC(gamma=2.0).fit(X, Y))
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
    filler = GapFiller.fit(scores, np.arange(1, 5))
    covariance, filled = np.linalg.inv(filler.precision), filler(scores)
    assert_allclose(filled[:, 0], np.nan_to_num(scores[:, 0]))
    for row, found in zip(scores[:, 1:], filled[:, 1:], strict=True):
        known = ~np.isnan(row)
        expected = covariance[:, known] @ np.linalg.solve(covariance[known][:, known], row[known])
        assert_allclose(found, expected, atol=1e-12)
