"""A first, nearly linear look at the training rows: which ratios matter, and which to derive."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from creditrs.models.base import Rows
from creditrs.models.components.ridge import Ridge
from creditrs.models.features.gaps import GapFiller
from creditrs.models.features.pairs import Pairs, typical_sizes
from creditrs.models.features.ranked import TEXT, Features, rewritten

# The most inputs and derived ratios that go on to the full fit, whose cost grows with their cube.
MAX_RATIOS, MAX_DERIVED = 96, 16
# Screening looks at this many rows. More would barely change the order of the inputs.
_SCREEN_ROWS = 10_000
# Derived ratios are sought among the pairs of this many inputs, on this many rows. A wider search
# finds more that fit by chance.
_PAIRED, _PAIR_ROWS = 24, 3000

# The prior deviations of all slopes together, of all bends together, and of each level's effect.
_SLOPES, _BENDS, _LEVEL = 0.5, 0.3, 0.3
# Added to each input's own correlation, since one that shows nothing alone may matter jointly.
_LEAST_BROAD = 0.1
# Each reweighting takes the ridge closer to a group lasso, which sets weak inputs to 0.
_REWEIGHTINGS, _LASSO_PENALTY = 8, 1.0
# The lasso selects an input with at least this share of the mean relevance.
_LEAST_SELECTED = 0.25
# The lasso's share in the mixed opinion. It is sharper than the broad one, but less steady.
_SPARSE_SHARE = 0.3
# The fit that derived ratios must improve on is penalised lightly, to leave them only what is new.
_RESIDUAL_PENALTY = 0.5


@dataclass(frozen=True)
class Screening:
    """The features to use, and three opinions of their inputs' relevance, each averaging about 1.

    `broad` goes by each input's own correlation with the target. `sparse` comes from a group
    lasso, and is 0 for the inputs that it does not select. `mixed` lies between.
    """

    features: Features
    broad: np.ndarray
    sparse: np.ndarray
    mixed: np.ndarray

    @classmethod
    def fit(
        cls, plain: Features, rows: Rows, train: np.ndarray, y: np.ndarray, weights: np.ndarray
    ) -> Self:
        """Screen `plain` features on the `train` rows, whose target `y` rises with risk."""
        if not len(plain.numbers):
            return cls(plain, *np.ones((3, 0)))
        values = rewritten(rows.values[train], plain.signs)
        train, y, weights = train[:_SCREEN_ROWS], y[:_SCREEN_ROWS], weights[:_SCREEN_ROWS]
        y = y - np.average(y, weights=weights)
        plain = narrowed(plain, values, y, weights, 2 * MAX_RATIOS)

        first = _FirstFit.of(plain, plain(rows, train), y, weights)
        broad = first.correlations()
        sparse = first.group_lasso(broad)
        mixed = (1 - _SPARSE_SHARE) * broad + _SPARSE_SHARE * sparse

        by_relevance = np.argsort(-mixed, kind="stable")
        kept, paired = np.sort(by_relevance[:MAX_RATIOS]), np.sort(by_relevance[:_PAIRED])
        pairs = first.derive(plain, values, paired, mixed)
        features = plain.with_ratios(values, plain.numbers[kept], pairs)
        if not features.signs:
            filler = GapFiller.fit(features.scores(values[:_SCREEN_ROWS]))
            features = replace(features, filler=filler)
        selected = np.where(sparse >= _LEAST_SELECTED, sparse, 0)
        return cls(features, *(_mean_one(opinion[kept]) for opinion in (broad, selected, mixed)))


@dataclass(frozen=True)
class _FirstFit:
    """A regression on each input's score (its slope), on its size (its bend), and on the levels.

    `harms` has each input's sign. A signed input has no bend, which could undo it.
    """

    design: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    ridge: Ridge
    harms: np.ndarray

    @classmethod
    def of(cls, plain: Features, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Self:
        harms, scores = plain.harms[plain.numbers], X[:, : len(plain.numbers)]
        design = np.hstack([scores, np.abs(scores) * (harms == 0), X[:, plain.kinds == TEXT]])
        return cls(design, y, weights, Ridge.of(design, y, weights), harms)

    def correlations(self) -> np.ndarray:
        """Rate each input by how much of the target its slope and its bend explain alone."""
        count, firms = len(self.harms), self.weights.sum()
        explained = self.ridge.moments**2 / (self.ridge.gram.diagonal() + 1e-9) / firms
        slope = explained[:count] * (self.harms * self.ridge.moments[:count] >= 0)
        # A bend must explain more than chance would.
        bend = (explained[count : 2 * count] - 1 / firms).clip(0)
        return _mean_one(np.sqrt(slope + bend) + _LEAST_BROAD)

    def group_lasso(self, relevance: np.ndarray) -> np.ndarray:
        """Rate each input by the size of its slope and bend, refitting with that as the prior."""
        count = len(self.harms)
        for _ in range(_REWEIGHTINGS):
            slopes, bends = self._solve(relevance, _LASSO_PENALTY)[: 2 * count].reshape(2, count)
            relevance = _mean_one(np.hypot(slopes, bends) + 1e-6)
        return relevance

    def derive(
        self, plain: Features, values: np.ndarray, paired: np.ndarray, relevance: np.ndarray
    ) -> Pairs:
        """Find the ratios of two `paired` inputs that best explain what this fit leaves."""
        few = np.arange(0, len(self.y), 1 + len(self.y) // _PAIR_ROWS)
        design, values, inputs = self.design[few], values[few], plain.numbers[paired]
        fitted = (design - self.ridge.means) @ self._solve(relevance, _RESIDUAL_PENALTY)
        known = design[:, np.r_[paired, len(self.harms) + paired[self.harms[paired] == 0]]]
        pairs = Pairs.every(inputs, typical_sizes(values, inputs), plain.harms)
        residual, count = self.y[few] - fitted, min(MAX_DERIVED, len(paired))
        return pairs.best(values, known, residual, self.weights[few], plain.harms, count)

    def _solve(self, relevance: np.ndarray, penalty: float) -> np.ndarray:
        count = len(self.harms)
        scales, signs = np.full(self.design.shape[1], _LEVEL), np.zeros(self.design.shape[1])
        scales[: 2 * count] = np.outer([_SLOPES, _BENDS], np.sqrt(relevance / count)).ravel()
        signs[:count] = self.harms
        return self.ridge.solve(scales, penalty, signs)


def narrowed(
    plain: Features, values: np.ndarray, y: np.ndarray, weights: np.ndarray, most: int
) -> Features:
    """Keep the `most` inputs that follow `y` best, since joint fits are cubic in them.

    `y` and `weights` belong to the first of the training `values`.
    """
    if len(plain.numbers) <= most:
        return plain
    scores = np.nan_to_num(plain.scores(values[: len(y)]))
    pulls = weights * (y - np.average(y, weights=weights))
    strength = np.hypot(pulls @ scores, pulls @ np.abs(scores))
    best = np.sort(np.argsort(-strength, kind="stable")[:most])
    return plain.with_ratios(values, plain.numbers[best], plain.pairs)


def _mean_one(values: np.ndarray) -> np.ndarray:
    return values / (values.mean() or 1)
