"""A first, nearly linear look at the training rows: which ratios matter, and which to derive."""

from dataclasses import dataclass, replace
from math import ceil, comb
from typing import Self

import numpy as np

from creditrs.models.components.ridge import Ridge
from creditrs.models.features.encoder import TEXT, TYPICAL, Features, rewritten
from creditrs.models.features.pairs import Pairs, typical_sizes
from creditrs.models.features.ranking import GapFiller
from creditrs.models.rows import Rows

# The most inputs and derived ratios that go on to the full fit, whose cost grows with their cube.
MAX_RATIOS, MAX_DERIVED = 96, 16
# Screening looks at this many rows. More would barely change the order of the inputs.
_SCREEN_ROWS = 12_000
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


@dataclass(frozen=True)
class Screener:
    """What screening needs of the training rows. It uses no target, so all folds share it.

    Attributes
    ----------
    plain : Features
        Those of every input, with no derived ratio.
    values : ndarray
        The training rows' inputs, as the signs rewrite them.
    scores, flags : ndarray
        The first training rows' typical score of each input, and their flags of levels.
    shuns_copies : bool
        Whether two inputs that are one figure twice derive no ratio. What little they differ by
        tells how the table was put together, and where the healthy and the distressed firms come
        from different sources, it gives the class away.
    """

    plain: Features
    values: np.ndarray
    scores: np.ndarray
    flags: np.ndarray
    shuns_copies: bool

    @classmethod
    def of(
        cls, plain: Features, rows: Rows, training: np.ndarray, shuns_copies: bool = False
    ) -> Self:
        """Prepare to screen on the `training` positions of `rows`, or on a part of them."""
        used = np.flatnonzero(np.isin(plain.kinds, [TYPICAL, TEXT]))
        first = training[:_SCREEN_ROWS]
        X = rows.map(lambda *batch: plain(*batch).take(used, axis=1), first, plain.history)
        scores, flags = np.split(X, [len(plain.numbers)], axis=1)
        return cls(
            plain, rewritten(rows.values[training], plain.signs), scores, flags, shuns_copies
        )

    def __call__(self, part: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Screening:
        """Screen on a mask of the training rows, whose target `y` rises with risk."""
        plain, values = self.plain, self.values[part]
        if not len(plain.numbers):
            return Screening(plain, *np.ones((3, 0)))
        seen = np.flatnonzero(part[: len(self.scores)])
        y, weights, scores = y[: len(seen)], weights[: len(seen)], self.scores[seen]
        y = y - np.average(y, weights=weights)
        # Positions in `plain.numbers`. The opinions below go by position in these.
        tried = _strongest(scores, y, weights, 2 * MAX_RATIOS)
        signs = plain.input_signs[plain.numbers[tried]]

        first = _FirstFit.of(scores[:, tried], self.flags[seen], signs, y, weights)
        broad = first.correlations()
        sparse = first.group_lasso(broad)
        mixed = (1 - _SPARSE_SHARE) * broad + _SPARSE_SHARE * sparse
        selected = np.where(sparse >= _LEAST_SELECTED, sparse, 0)

        by_relevance = np.argsort(-mixed, kind="stable")
        kept, paired = np.sort(by_relevance[:MAX_RATIOS]), np.sort(by_relevance[:_PAIRED])
        inputs = plain.numbers[tried[paired]]
        pairs = Pairs.every(inputs, typical_sizes(values[first.few], inputs), plain.input_signs)
        if self.shuns_copies:
            few = first.few
            pairs = pairs.without_copies(
                values[few], inputs, scores[few][:, tried[paired]], y[few] > 0
            )
        pairs = first.best_pairs(pairs, values, plain.input_signs, paired, mixed)
        features = plain.with_ratios(tried[kept], pairs, values)
        if not features.signs:
            features = replace(features, filler=GapFiller.fit(features.scores(values[: len(y)])))
        opinions = (_mean_one(opinion[kept]) for opinion in (broad, selected, mixed))
        return Screening(features, *opinions)


@dataclass(frozen=True)
class _FirstFit:
    """A regression on each input's score (its slope), on its size (its bend), and on the levels.

    `signs` is +1 for an input that may only raise the risk, and -1 if only lower it.
    A signed input has no bend, which could undo it.
    """

    design: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    ridge: Ridge
    signs: np.ndarray

    @classmethod
    def of(
        cls,
        scores: np.ndarray,
        flags: np.ndarray,
        signs: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray,
    ) -> Self:
        design = np.hstack([scores, np.abs(scores) * (signs == 0), flags])
        return cls(design, y, weights, Ridge.of(design, y, weights), signs)

    def correlations(self) -> np.ndarray:
        """Rate each input by how much of the target its slope and its bend explain alone."""
        count, firms = len(self.signs), self.weights.sum()
        explained = self.ridge.moments**2 / (self.ridge.gram.diagonal() + 1e-9) / firms
        slope = explained[:count] * (self.signs * self.ridge.moments[:count] >= 0)
        # A bend must explain more than chance would.
        bend = (explained[count : 2 * count] - 1 / firms).clip(0)
        return _mean_one(np.sqrt(slope + bend) + _LEAST_BROAD)

    def group_lasso(self, relevance: np.ndarray) -> np.ndarray:
        """Rate each input by the size of its slope and bend, refitting with that as the prior."""
        count = len(self.signs)
        for _ in range(_REWEIGHTINGS):
            slopes, bends = self._solve(relevance, _LASSO_PENALTY)[: 2 * count].reshape(2, count)
            relevance = _mean_one(np.hypot(slopes, bends) + 1e-6)
        return relevance

    @property
    def few(self) -> np.ndarray:
        """The positions of the rows on which derived ratios are sought."""
        return np.arange(0, len(self.y), 1 + len(self.y) // _PAIR_ROWS)

    def best_pairs(
        self,
        pairs: Pairs,
        values: np.ndarray,
        input_signs: np.ndarray,
        paired: np.ndarray,
        relevance: np.ndarray,
    ) -> Pairs:
        """Keep those `pairs` of the `values` that best explain what this fit leaves.

        `paired` has the positions of their inputs in this fit.
        """
        few, design = self.few, self.design[self.few]
        fitted = (design - self.ridge.means) @ self._solve(relevance, _RESIDUAL_PENALTY)
        bends = len(self.signs) + paired[self.signs[paired] == 0]
        # Where signs rule out many pairs, fewer of the rest are worth having.
        allowed = len(pairs) / max(1, 3 * comb(len(paired), 2))
        count = ceil(allowed * min(MAX_DERIVED, len(paired)))
        known, residual = design[:, np.r_[paired, bends]], self.y[few] - fitted
        return pairs.best(values[few], known, residual, self.weights[few], input_signs, count)

    def _solve(self, relevance: np.ndarray, penalty: float) -> np.ndarray:
        count = len(self.signs)
        scales, signs = np.full(self.design.shape[1], _LEVEL), np.zeros(self.design.shape[1])
        scales[: 2 * count] = np.outer([_SLOPES, _BENDS], np.sqrt(relevance / count)).ravel()
        signs[:count] = self.signs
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
    return plain.with_ratios(_strongest(scores, y, weights, most), plain.pairs, values)


def _strongest(scores: np.ndarray, y: np.ndarray, weights: np.ndarray, most: int) -> np.ndarray:
    """Return the positions of the `most` columns whose scores or sizes follow `y` best."""
    pulls = weights * (y - np.average(y, weights=weights))
    strength = np.hypot(pulls @ scores, pulls @ np.abs(scores))
    return np.sort(np.argsort(-strength, kind="stable")[:most])


def _mean_one(values: np.ndarray) -> np.ndarray:
    return values / (values.mean() or 1)
