import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit

from creditrs.models.components.ordered_logit import OrderedLink, SlopePrior, fit_logistic, rescaled

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 3))
Y = np.searchsorted([-1, 0.5, 2], X @ [1.5, -1, 0] + RNG.logistic(size=400))
WEIGHTS = RNG.uniform(0.2, 2, 400)


def test_newton_finds_the_optimum_of_the_plain_likelihood():
    def loss(theta):
        chances = np.diff(expit(theta[3:] - (X @ theta[:3])[:, None]), prepend=0, append=1)
        return theta[:3] @ theta[:3] - WEIGHTS @ np.log(chances[np.arange(400), Y].clip(1e-99))

    link, slopes = OrderedLink.fit(X, Y, 4, WEIGHTS, penalty=2)
    assert_allclose(np.r_[slopes, link.cuts], minimize(loss, [0, 0, 0, -1, 0, 1]).x, atol=1e-3)


def test_unseen_classes_have_no_chance():
    link, slopes = OrderedLink.fit(X, np.array([1, 2, 4, 5])[Y], 7, WEIGHTS, penalty=1)
    dense, _ = OrderedLink.fit(X, Y, 4, WEIGHTS, penalty=1)
    chances = link.probabilities(X @ slopes)
    assert not chances[:, [0, 3, 6]].any()
    assert_allclose(chances[:, [1, 2, 4, 5]], dense.probabilities(X @ slopes))


def test_rescaled_parts_add_up_even_where_they_cancel():
    link = OrderedLink(np.array([-1.0, 0.0, 2.0]))
    parts = np.array([[1, 2.0], [1, -1], [0, 0], [1, -1 + 1e-9], [-50, 3]])
    base, scaled = rescaled(link.expected, 0.3, parts)
    assert_allclose(base + scaled.sum(axis=1), link.expected(0.3 + parts.sum(axis=1)), atol=1e-12)
    assert (np.sign(scaled) == np.sign(parts)).all()


@pytest.mark.parametrize("rows", [60, 5000])
def test_signed_slopes_match_a_general_optimiser(rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 12)) + 2 * rng.normal(size=(rows, 1))
    happened, weights = X @ rng.normal(size=12) > rng.logistic(size=rows), rng.random(rows)
    prior = SlopePrior(rng.uniform(0.1, 2, 12), np.arange(12) % 3 - 1, mean=0.1, least=0.02)

    def loss(theta):
        margins = np.where(happened, 1, -1) * (X @ theta[:-1] + theta[-1])
        strain = (theta[:-1] - prior.mean) / prior.deviation
        return weights @ np.logaddexp(0, -margins) + strain @ strain / 2

    sides = {-1: (None, -0.02), 0: (None, None), 1: (0.02, None)}
    bounds = [sides[sign] for sign in [*prior.signs, 0]]
    expected = minimize(loss, np.zeros(13), bounds=bounds, tol=1e-13).x
    fitted = fit_logistic(X, happened, prior, weights)
    assert_allclose([*fitted.weights, fitted.bias], expected, atol=2e-3)
    assert (fitted.weights * prior.signs == 0.02).any()


def test_a_wide_regression_is_at_its_optimum():
    rng = np.random.default_rng(0)
    X, happened = rng.normal(size=(20, 90)), np.arange(20) % 3 == 0
    prior = SlopePrior(rng.uniform(0.1, 2, 90), np.arange(90) < 8)
    fitted = fit_logistic(X, happened, prior)
    pull = (happened - expit(fitted(X))) @ X - fitted.weights / prior.deviation**2
    held = fitted.weights == 0
    assert_allclose(pull[~held], 0, atol=1e-3)
    assert (pull[held] < 0).all()
    assert 0 < held.sum() == held[:8].sum()
