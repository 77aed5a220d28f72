"""The scores that `RatingModel` chooses among, all fitted at once on one set of rows."""

from dataclasses import dataclass, replace
from math import ceil
from typing import Self

import numpy as np

from creditrs.models.components.boosting import BoosterSettings, boost_mean
from creditrs.models.components.expansions import Linear
from creditrs.models.components.forest import Forest
from creditrs.models.components.landmarks import Landmarks
from creditrs.models.components.ridge import Ridge
from creditrs.models.components.sampling import firm_weights, normal_scores, spread_over_firms
from creditrs.models.components.terms import Terms
from creditrs.models.features.ranked import CURRENT, GAP, LASTING, SPREAD, TEXT, Features
from creditrs.models.features.schema import Schema
from creditrs.models.features.screening import Screener, Screening
from creditrs.models.features.signs import Monotonic, Signs
from creditrs.models.rating.priors import SMOOTH, TREND, Prior, deviations
from creditrs.models.rating.scorer import Scorer
from creditrs.models.rows import Rows

NAMES = [name for name, prior in SMOOTH.items() for _ in prior.penalties] + ["forest"]

# How far apart the kernel sets two rows that differ in each kind of feature, in the order of
# `KINDS`, and the relevance that it gives a derived ratio.
_STRETCH, _DERIVED_RELEVANCE = np.array([0.9, 0.35, 0, 1, 1, 2.3, 1.5]), 0.4
# The kernel of two typical rows is exp(-_GAMMA). A larger value makes it more local.
_GAMMA = 1.4
# The kernel's landmarks if it sees every feature, and the fewest. More are slower and no better.
_LANDMARKS, _FEWEST_LANDMARKS = 400, 100
# The features' variances are taken from this many rows.
_VARIANCE_ROWS = 20_000

# This many signed ratios get a slope of their own in each of this many levels, such as sectors. A
# level needs this share of the rows, or its slopes would follow a few firms.
_GATED_RATIOS, _GATES, _LEAST_GATE = 8, 32, 0.03

# The trees learn what is left after this share of a straight trend, which they draw badly.
_TREND_SHARE = 0.35
# The trees' steps add up to this, and none is larger than the second. More would fit chance.
_TOTAL_STEPS, _LARGEST_STEP = 7, 0.3
# A tree's leaves, the rows in each unless the table is tiny, and the cuts that a feature offers.
_LEAVES, _LEAF_ROWS, _BINS = 12, 20, 31
# A leaf's step is shrunk as if it held this many more firms with nothing to learn.
_LEAF_PENALTY = 5.0
# A tree sees this share of the features, which makes the trees differ.
_TREE_SHARE = 0.18


@dataclass(frozen=True)
class TrainingFirms:
    """What every fold learns from: the `usable` positions of `rows`, the rest being history.

    `firms` and `notches` go by usable row.
    """

    rows: Rows
    usable: np.ndarray
    firms: np.ndarray
    notches: np.ndarray
    screener: Screener

    @classmethod
    def of(
        cls,
        schema: Schema,
        monotonic: Monotonic,
        rows: Rows,
        usable: np.ndarray,
        notches: np.ndarray,
    ) -> Self:
        """Settle the signs, ranks and levels, which use no rating."""
        rated = rows.take(usable)
        signs = None if monotonic is None else Signs.fit(monotonic, schema, rated.values)
        history = bool(rows.timeline.depth[usable].any())
        plain = Features.fit(schema, rated, schema.numeric | schema.graded, history, signs)
        return cls(rows, usable, rated.firms, notches[usable], Screener.of(plain, rows, usable))


@dataclass(frozen=True)
class Candidates:
    """Scores on shared features, in the order of `NAMES`.

    The `scorer` has a column of weights for each. Its forest belongs to the last alone.
    """

    screening: Screening
    scorer: Scorer

    @classmethod
    def fit(cls, training: TrainingFirms, part: np.ndarray, trees: int, seed: int) -> Self:
        """Fit on a mask of the `training` rows."""
        firms = training.firms[part]
        weights = firm_weights(firms)
        y = normal_scores(training.notches[part], weights)
        screening = training.screener(part, y, weights)
        features = screening.features
        X = features(training.rows, training.usable[part])
        width, limits = X.shape[1], _Limits.of(features)

        gated = _gated_ratios(screening, X, limits)
        terms = Terms.of(width, features.n_ratios, gated)
        landmarks, kernel_size = _place_landmarks(screening, X, firms, limits)
        ridge = Ridge.of(X, y, weights, terms, landmarks)
        n_terms, n_landmarks = len(terms.features), len(landmarks.points)

        def solve(prior: Prior) -> np.ndarray:
            of_terms = deviations(screening, prior, gated) * limits.allowed[terms.features]
            scales = np.r_[of_terms, np.full(n_landmarks, prior.kernel * kernel_size)]
            signs = np.r_[limits.harms[terms.features], np.zeros(n_landmarks)]
            return ridge.path(scales, prior.penalties, signs)

        solutions = np.vstack([*map(solve, SMOOTH.values()), _TREND_SHARE * solve(TREND)]).T
        offsets = -ridge.means @ solutions
        residual = y - X @ solutions[:width, -1] - offsets[-1]
        scorer = Scorer(
            features,
            Linear(solutions[:n_terms], offsets),
            landmarks.stretch,
            landmarks.expansion(solutions[n_terms:]) if kernel_size else None,
            _boost(features, X, residual, weights, limits, trees, seed),
            ridge.means[:width],
            gated,
        )
        return cls(screening, scorer)

    def scores(self, rows: Rows, wanted: np.ndarray) -> np.ndarray:
        """Return `wanted` rows x candidates."""
        X = self.scorer.features(rows, wanted)
        scores = self.scorer.smooth(X)
        if self.scorer.forest:
            scores[:, -1] += self.scorer.forest(X)
        return scores

    def blend(self, shares: np.ndarray) -> Scorer:
        """Fold a weighted sum of the candidates into one score, without the parts that it lacks."""
        curves, kernel, forest = self.scorer.curves, self.scorer.kernel, self.scorer.forest
        curves = Linear(curves.weights @ shares, float(curves.bias @ shares))
        kernel = kernel and replace(kernel, weights=kernel.weights @ shares)
        forest = forest and replace(forest, values=shares[-1] * forest.values)
        return replace(
            self.scorer,
            curves=curves,
            kernel=kernel if kernel and kernel.weights.any() else None,
            forest=forest if shares[-1] else None,
        )


@dataclass(frozen=True)
class _Limits:
    """What the inputs' signs ask of each feature.

    `harms` is +1 where more may only raise the score, -1 where it may only lower it, and else 0.
    A feature that is not `allowed` must have no effect.
    """

    harms: np.ndarray
    allowed: np.ndarray

    @classmethod
    def of(cls, features: Features) -> Self:
        of_inputs, kinds = features.harms, features.kinds
        harms = features.by_ratio(
            of_inputs[features.numbers], features.pairs.directions(of_inputs), of_others=0
        )
        if features.signs:
            harms[kinds == GAP] = 1
        # A mean rises with each value in it, but a spread does not.
        return cls(harms.astype(int), (harms == 0) | (kinds != SPREAD))


def _gated_ratios(screening: Screening, X: np.ndarray, limits: _Limits) -> np.ndarray:
    """Pair the common levels with the main signed ratios, as `Terms.of` takes them.

    A kernel would let such a ratio matter more in one sector than in another, but keeps no sign.
    These products do the same, and keep it.
    """
    by_relevance = np.argsort(-screening.mixed, kind="stable")
    ratios = by_relevance[limits.harms[by_relevance] != 0][:_GATED_RATIOS]
    flags = np.flatnonzero(screening.features.kinds == TEXT)
    shares = X[:, flags].mean(axis=0)
    common = np.argsort(-shares, kind="stable")[:_GATES]
    gates = flags[common[(shares[common] > _LEAST_GATE) & (shares[common] < 1)]]
    return np.array([np.repeat(gates, len(ratios)), np.tile(ratios, len(gates))])


def _place_landmarks(
    screening: Screening, X: np.ndarray, firms: np.ndarray, limits: _Limits
) -> tuple[Landmarks, float]:
    """Set up the kernel on the features that have no sign.

    Also return its size: 1 if it sees every feature, and less as signs keep more of them from it.
    """
    features = screening.features
    relevance = features.by_ratio(screening.mixed, _DERIVED_RELEVANCE)
    stretch, free = np.sqrt(relevance) * _STRETCH[features.kinds], limits.harms == 0
    # Each feature's part in the mean squared distance between two rows.
    distances = 2 * X[:_VARIANCE_ROWS].var(axis=0) * stretch**2
    seen = distances[free].sum()
    share = seen / (distances.sum() or 1)
    count = max(_FEWEST_LANDMARKS, round(_LANDMARKS * share**2))
    stretch *= free / (np.sqrt(seen) or 1)
    return Landmarks.at(X[spread_over_firms(firms, count)], stretch, _GAMMA), np.sqrt(share)


def _boost(
    features: Features,
    X: np.ndarray,
    residual: np.ndarray,
    weights: np.ndarray,
    limits: _Limits,
    trees: int,
    seed: int,
) -> Forest | None:
    """Boost trees that keep the signs on the residual, if there is a feature to split on."""
    # The typical level says nearly all that the current one and the mean so far do.
    columns = np.flatnonzero(limits.allowed & ~np.isin(features.kinds, [CURRENT, LASTING]))
    if not len(columns):
        return None
    seen = ceil(_TREE_SHARE * len(columns))
    settings = BoosterSettings(
        rounds=trees,
        learning_rate=min(_LARGEST_STEP, _TOTAL_STEPS / trees),
        max_leaves=_LEAVES,
        min_leaf=min(_LEAF_ROWS, 1 + len(X) // _LEAVES),
        l2=_LEAF_PENALTY,
        bins=_BINS,
        tree_columns=seen,
        node_columns=seen,
        seed=seed,
    )
    boosted = boost_mean(
        X.take(columns, axis=1), residual, weights, limits.harms[columns], settings
    )
    return Forest(boosted, np.ones(1), columns)
