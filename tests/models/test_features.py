"""The core's loops under the models, against their plain definitions."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import lsq_linear

from creditrs import _core
from creditrs.credit.ratios import RATIOS
from creditrs.data.panel import Panel
from creditrs.models.blending.search import weigh
from creditrs.models.components.curves import Curves, Terms
from creditrs.models.components.kernels import Landmarks
from creditrs.models.components.ridge import Ridge
from creditrs.models.features.pairs import DIFFERENCE, Pairs, typical_sizes
from creditrs.models.features.ranking import Ranking
from creditrs.models.features.weakness import Weakness
from creditrs.models.training import held_out
from creditrs.runtime import job, thread_limit
from reference import features as plain

RNG = np.random.default_rng(0)
X = np.c_[RNG.normal(size=(1300, 5)), RNG.random(1300) < 0.3]
WEIGHTS = RNG.uniform(0.5, 2, 1300)
Y = X @ [1, -1, 1, -1, 1, 1] + RNG.normal(size=1300)
Y -= np.average(Y, weights=WEIGHTS)
TERMS = Terms.of(6, curved=2, gated=np.array([[5, 5], [0, 3]]))


def test_derived_ratios_match_their_formulas_and_keep_their_inputs_signs():
    values, signs = np.where(RNG.random(X.shape) < 0.1, np.nan, X), np.array([1, -1, 0, 1, 0, 0])
    units = typical_sizes(values, np.arange(5))
    assert_allclose(units, [*np.nanquantile(np.abs(values[:, :5]), 0.5, 0, method="lower"), 1])
    pairs = Pairs.every(np.arange(5), units, signs)
    assert set(pairs.kinds) == {0, 1, 2, 3}
    parts = zip(pairs.kinds, pairs.left, pairs.right, strict=True)
    expected = [plain.derived(k, *values.T[[a, b]], *units[[a, b]]) for k, a, b in parts]
    assert_array_equal(pairs(values).T, expected)
    for j in np.flatnonzero(signs):
        moves = pairs(X + 0.5 * signs[j] * np.eye(6)[j]) - pairs(X)
        assert (moves * pairs.directions(signs)).min() >= 0
        assert not moves[:, pairs.directions(signs) == 0].any()


@pytest.mark.parametrize(("sign", "is_found"), [(0, True), (1, True), (-1, False)])
def test_the_search_finds_a_pair_unless_it_goes_against_a_sign(sign, is_found):
    values = np.c_[X[:, 0] + X[:, 1] / 50, X[:, [0, 2, 3]]]
    signs = np.array([sign, 0, 0, 0])
    pairs = Pairs.every(np.arange(4), np.ones(4), signs)
    best = pairs.best(values, values[:, 1:], X[:, 1], WEIGHTS, signs, 1)
    assert ([*best.kinds, *best.left, *best.right] == [DIFFERENCE, 0, 1]) == is_found


def test_normal_scores_match_interpolated_ranks():
    ranking = Ranking.fit(X[:200, 4:], tail=0.025)
    values = np.r_[X[:, 4:], [[np.nan, np.inf], [-np.inf, 0.5]]]
    expected = map(plain.normal_scores, values.T, ranking.knots, ranking.ranks)
    assert_allclose(ranking(values).T, list(expected), atol=1e-13)


def test_estimates_of_gaps_match_their_plain_definition():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(900, 6)) + rng.normal(size=(900, 1)) * [1, -1, 2, 0, 0, 1]
    scale = Weakness.fit(values, np.array([1, -1, 1, 1, 0, 1]), {})
    leans, of_market_value = scale.leans * [1, 1, 0, 1, 1], np.array([1, 4])
    scale = replace(scale, leans=leans, market_value=2, of_market_value=of_market_value)
    gappy = np.where(rng.random(values.shape) < 0.4, np.nan, 2 * values)
    earlier = np.where(np.isnan(gappy) & (rng.random(values.shape) < 0.5), values[::-1], gappy)
    for last in (gappy, earlier):
        assert_allclose(
            scale.fill(gappy, last), plain.estimated_gaps(scale, gappy, last), atol=1e-12
        )


def test_a_gap_in_a_ratio_of_market_value_leans_only_for_a_listed_firm():
    values = np.random.default_rng(0).lognormal(size=(900, 2))
    ratios = {0: RATIOS["market_value"], 1: RATIOS["lt_market"]}
    rows = np.array([[1.0, np.nan], [np.nan, np.nan]])
    listed, unlisted = Weakness.fit(values, np.array([1, -1]), ratios).fill(rows, rows)[:, 1]
    assert listed > np.quantile(values[:, 1], 0.95)
    assert unlisted == pytest.approx(np.median(values[:, 1]), rel=0.01)


def test_summaries_and_filled_gaps_match_a_walk_through_each_firms_past():
    firms = RNG.integers(12, size=150)
    dates = np.datetime64("2020-01-01") + np.timedelta64(275, "D") * RNG.integers(12, size=150)
    dates[::20] = np.datetime64("NaT", "D")
    scores = np.where(RNG.random((150, 2)) < 0.4, np.nan, X[:150, :2])
    timeline, wanted = Panel(firms, dates), RNG.integers(150, size=200)
    found = _core.past_summaries(scores, timeline, wanted, 550, 0, job(None))
    filled = _core.carry_forward(scores, timeline, job(None))
    for j, column in enumerate(scores.T):
        expected = [plain.summaries(column, firms, dates, row, 550) for row in wanted]
        assert_allclose(found[:, j::2], expected, atol=1e-4)
        assert_array_equal(filled[:, j], plain.carried_forward(column, firms, dates))


def test_terms_are_summed_and_split_by_shapley_values():
    weights, reference = RNG.normal(size=len(TERMS.features)), X.mean(axis=0)
    assert_allclose(TERMS.sums(X, weights), plain.term_columns(X, TERMS) @ weights, atol=1e-12)
    # Only features 0, 3 and 5 interact, so the others may keep one place in every order.
    expected = np.zeros(X.shape)
    for order in permutations([0, 3, 5]):
        point = np.tile(reference, (len(X), 1))
        for j in (*order, 1, 2, 4):
            before = TERMS.sums(point, weights)
            point[:, j] = X[:, j]
            expected[:, j] += (TERMS.sums(point, weights) - before) / 6
    assert_allclose(Curves(TERMS, weights, 0.0, reference).attribute(X)[1], expected, atol=1e-12)


def test_cross_products_match_the_whole_design_on_any_number_of_threads():
    landmarks = Landmarks.at(X[:20], np.array([0.3, 0, 0.5, 0.2, 0, 1]), 1.4)
    design = np.c_[plain.term_columns(X, TERMS), plain.landmark_columns(X, landmarks)]
    means = np.average(design, 0, WEIGHTS)
    ridges = []
    for threads in (1, 2):
        with thread_limit(threads):
            ridges.append(Ridge.of(X, Y, WEIGHTS, TERMS, landmarks))
    assert_array_equal(ridges[0].gram, ridges[1].gram)
    assert_allclose(ridges[0].means, means, atol=1e-5)
    assert_allclose(ridges[0].moments, WEIGHTS * Y @ design, atol=0.01)
    assert_allclose(ridges[0].gram, WEIGHTS * (design - means).T @ (design - means), atol=0.02)


def test_a_path_of_signed_ridges_matches_bounded_least_squares():
    design = RNG.normal(size=(40, 3)) @ RNG.normal(size=(3, 30)) + 0.3 * RNG.normal(size=(40, 30))
    y, scales, signs = RNG.normal(size=40), RNG.uniform(0.5, 2, 30), RNG.integers(-1, 2, 30)
    scales[-1] = 0
    ridge, penalties = Ridge(design.T @ design, y @ design, np.zeros(30)), [9, 1, 0.01]
    bounds = np.where(signs[:-1] > 0, 0, -np.inf), np.where(signs[:-1] < 0, 0, np.inf)
    for penalty, found in zip(penalties, ridge.path(scales, penalties, signs), strict=True):
        stacked = np.vstack([design[:, :-1], np.diag(penalty**0.5 / scales[:-1])])
        expected = lsq_linear(stacked, np.r_[y, np.zeros(29)], bounds, "bvls").x
        assert_allclose(found, [*expected, 0], atol=1e-8)
        assert (found * signs).min() >= 0


@pytest.mark.parametrize("penalties", [[30, 10, 3], [30, 1e-4]], ids=["descended", "factored"])
def test_a_path_of_large_ridges_gives_the_best_scores(penalties):
    rng = np.random.default_rng(0)
    design = rng.normal(size=(400, 5)) @ rng.normal(size=(5, 300)) + rng.normal(size=(400, 300))
    y = design[:, :20].sum(axis=1) + rng.normal(size=400)
    scales, signs = rng.uniform(0.01, 0.1, 300), rng.integers(-1, 2, 300)
    ridge = Ridge(design.T @ design, y @ design, np.zeros(300))
    bounds = np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)
    for penalty, found in zip(penalties, ridge.path(scales, penalties, signs), strict=True):
        stacked = np.vstack([design, np.diag(penalty**0.5 / scales)])
        expected = lsq_linear(stacked, np.r_[y, np.zeros(300)], bounds, "bvls").x
        assert_allclose(design @ found, design @ expected, atol=1e-4 * y.std())
        assert (found * signs).min() >= 0


def test_each_row_is_predicted_without_its_firm():
    firms = RNG.integers(10, size=60)
    seen = held_out(firms % 3, lambda train, test: np.isin(firms[test], firms[train]))
    assert_array_equal(seen, 0)
    assert np.isnan(held_out(firms % 1, lambda train, test: firms[test])).all()


def test_options_are_weighed_by_prior_and_evidence():
    assert_allclose(weigh(np.eye(2), np.log([1, 6]), [3, 1]), [1 / 3, 2 / 3])
