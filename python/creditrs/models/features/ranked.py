"""What `RatingModel` sees: normal scores of the inputs, and of each firm's past."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import ndtri

from creditrs.estimators.ranks import PercentileRanker
from creditrs.models.base import Rows
from creditrs.models.features.gaps import GapFiller
from creditrs.models.features.levels import one_hot
from creditrs.models.features.pairs import Pairs
from creditrs.models.features.schema import Schema
from creditrs.models.features.timeline import Timeline

# The kinds of feature, in their order. With history, a ratio gives the first four: LASTING is its
# mean so far and TYPICAL lies halfway between that and its recent mean. Without, it gives TYPICAL
# alone, which is then the row's own score. GAP flags a missing number, TEXT flags a level, and
# PAST_TEXT is the share of the firm's rows so far at that level.
KINDS = TYPICAL, CURRENT, LASTING, SPREAD, GAP, TEXT, PAST_TEXT = range(7)

RECENT_DAYS = 550
MAX_FLAGS = 256
_LEAST_GAPS = 0.03
_TAIL = 0.025
# A spread starts from this variance, so that a firm with no past does not look steady.
_FIRST_VARIANCE = 0.2
# Scores are whole multiples of this, so that their running sums are exact.
_STEP = 2.0**-16


@dataclass(frozen=True)
class Features:
    """The map from rows to features.

    Attributes
    ----------
    numbers : ndarray
        The inputs that are used as numbers. With the derived `pairs`, they are the ratios.
    gaps : ndarray
        The inputs that are often missing.
    texts : ndarray of shape (2, n)
        The input and the level of each flag. The first `varying` change within a firm.
    history : bool
        Whether earlier rows are used.
    filler : GapFiller or None
        Estimates a ratio of which the firm has had no value yet. Without it, that is the median.
    """

    numbers: np.ndarray
    pairs: Pairs
    ranker: PercentileRanker | None
    gaps: np.ndarray
    texts: np.ndarray
    varying: int
    history: bool
    filler: GapFiller | None = None

    @classmethod
    def fit(cls, schema: Schema, training: Rows, ranked: np.ndarray, history: bool) -> Self:
        """Take every input that varies in the `training` rows, which are sorted by firm.

        `ranked` marks the inputs to use as numbers, which text in a meaningful order may be too.
        """
        values = training.values
        varies = np.fmin.reduce(values) < np.fmax.reduce(values)
        missing = np.isnan(values).mean(axis=0)
        gaps = np.flatnonzero(schema.numeric & (np.abs(missing - 0.5) < 0.5 - _LEAST_GAPS))
        same_firm = np.diff(training.firms) == 0
        flags = []
        for j in np.flatnonzero(~schema.numeric):
            steady = not (history and (np.abs(np.diff(values[:, j])) > 0)[same_firm].any())
            levels, counts = np.unique(values[~np.isnan(values[:, j]), j], return_counts=True)
            flags += [(steady, j, *level) for level in zip(levels, counts, strict=True)]
        commonest = sorted(sorted(flags, key=lambda flag: -flag[3])[:MAX_FLAGS])
        table = np.array(commonest, np.intp).reshape(-1, 4).T
        numbers = np.flatnonzero(ranked & varies)
        pairs = Pairs.every(values, numbers[:0])
        plain = cls(numbers, pairs, None, gaps, table[1:3], int((table[0] == 0).sum()), history)
        return plain.with_ratios(values, numbers, pairs)

    def with_ratios(self, values: np.ndarray, numbers: np.ndarray, pairs: Pairs) -> Self:
        """Use these ratios instead, ranked among the training `values`."""
        ratios = np.c_[values[:, numbers], pairs(values)]
        ranker = PercentileRanker(128).fit(ratios) if len(numbers) else None
        return replace(self, numbers=numbers, pairs=pairs, ranker=ranker)

    def with_filler(self, values: np.ndarray, apart: np.ndarray) -> Self:
        """Learn to fill gaps from the training `values`, but for the inputs marked `apart`."""
        linked = np.flatnonzero(np.r_[~apart[self.numbers], np.ones(len(self.pairs), bool)])
        return replace(self, filler=GapFiller.fit(self.scores(values), linked))

    @property
    def n_ratios(self) -> int:
        """The number of inputs that are used as numbers, and of ratios derived from them."""
        return len(self.numbers) + len(self.pairs)

    @property
    def kinds(self) -> np.ndarray:
        """Each feature's kind."""
        tracks = [self.n_ratios] + 3 * [self.n_ratios * self.history]
        return np.repeat(KINDS, [*tracks, len(self.gaps), self.texts.shape[1], self.varying])

    @property
    def sources(self) -> np.ndarray:
        """2 x features: the inputs that each comes from, which differ only for a derived ratio."""
        ratios = np.c_[[self.numbers] * 2, [self.pairs.left, self.pairs.right]]
        others = np.r_[self.gaps, self.texts[0], self.texts[0, : self.varying]]
        return np.c_[np.tile(ratios, 4 if self.history else 1), [others] * 2]

    def by_ratio(self, of_numbers: np.ndarray, of_pairs: float) -> np.ndarray:
        """Give each feature the value of its ratio, or 1 if it has none."""
        ratios = np.r_[of_numbers, np.full(len(self.pairs), of_pairs)]
        tracks = np.tile(ratios, 4 if self.history else 1)
        return np.r_[tracks, np.ones(len(self.kinds) - len(tracks))]

    def to_inputs(self, parts: np.ndarray, pull: np.ndarray, n_inputs: int) -> np.ndarray:
        """Credit the features' `parts` to the inputs.

        The two inputs of a derived ratio share its part as their TYPICAL features' `pull` does.
        """
        of_inputs = np.full((len(parts), n_inputs), 1e-9)
        of_inputs[:, self.numbers] += pull[:, : len(self.numbers)]
        (left, right), inputs = self.sources, np.eye(n_inputs)
        of_left = parts * of_inputs[:, left] / (of_inputs[:, left] + of_inputs[:, right])
        return of_left @ inputs[left] + (parts - of_left) @ inputs[right]

    def __call__(self, rows: Rows, wanted: np.ndarray | None = None) -> np.ndarray:
        """Return rows x features, or the `wanted` rows alone, for which the others are history."""
        wanted = np.arange(len(rows)) if wanted is None else wanted
        X = np.empty((len(wanted), len(self.kinds)))
        place = np.full(len(rows), -1)
        place[wanted] = np.arange(len(wanted))
        needed = np.isin(rows.firms, rows.firms[wanted]) if self.history else place >= 0
        for batch in rows.batches(needed):
            at = np.flatnonzero(place[batch] >= 0)
            X[place[batch[at]]] = self._of_batch(rows.take(batch), at)
        return X

    def scores(self, values: np.ndarray) -> np.ndarray:
        """Return the ratios' normal scores, NaN where one is missing."""
        if not self.ranker:
            return np.empty((len(values), 0))
        ranks = self.ranker.rank(np.c_[values[:, self.numbers], self.pairs(values)])
        return ndtri(ranks.clip(_TAIL, 1 - _TAIL))

    def _of_batch(self, rows: Rows, at: np.ndarray) -> np.ndarray:
        values = rows.values
        flags = one_hot(values, self.texts)
        others = [np.isnan(values[:, self.gaps])[at], flags[at]]
        scores, fill = self.scores(values), self.filler or np.nan_to_num
        if not self.history:
            return np.hstack([fill(scores[at]), *others])

        known = ~np.isnan(scores)
        steps = np.where(known, scores / _STEP, 0).astype(np.int64, order="C")
        past, recent = rows.timeline, rows.timeline.within(RECENT_DAYS)

        def so_far(cells: np.ndarray, timeline: Timeline = past) -> np.ndarray:
            return (timeline.past_sum(cells) + cells)[at]

        count, recent_count = so_far(known), so_far(known, recent)
        divisor = count.clip(1)
        lasting = so_far(steps) / divisor * _STEP
        spread = np.sqrt((so_far(steps**2) * _STEP**2 + _FIRST_VARIANCE) / divisor - lasting**2)
        lasting = fill(np.where(count, lasting, np.nan))
        lately = so_far(steps, recent) / recent_count.clip(1) * _STEP
        lately = np.where(recent_count, lately, lasting)
        current = np.where(known[at], steps[at] * _STEP, lately)
        shares = so_far(flags[:, : self.varying]) / (past.depth[at, None] + 1)
        return np.hstack([(lately + lasting) / 2, current, lasting, spread, *others, shares])
