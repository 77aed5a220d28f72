"""What the rating and change models see: normal scores of the inputs, and of each firm's past."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from creditrs import _core
from creditrs.estimators.ranks import PercentileRanker
from creditrs.models.features.gaps import GapFiller
from creditrs.models.features.levels import by_input, common_levels, one_hot
from creditrs.models.features.pairs import Pairs
from creditrs.models.features.schema import Schema
from creditrs.models.features.signs import Signs
from creditrs.models.rows import Rows
from creditrs.runtime import job
from creditrs.threads import map_threads

# The kinds of feature, in their order. With history, a ratio gives the first four: LASTING is its
# mean so far and TYPICAL lies halfway between that and its recent mean. Without, it gives TYPICAL
# alone, which is then the row's own score. GAP flags a missing number, TEXT flags a level, and
# PAST_TEXT is the share of the firm's rows so far at that level.
KINDS = TYPICAL, CURRENT, LASTING, SPREAD, GAP, TEXT, PAST_TEXT = range(7)

# The recent past is long enough to hold an annual report besides the row's own.
RECENT_DAYS = 550
# An input gets a gap flag if at least this share of its rows is missing, and as much is not.
_LEAST_GAPS = 0.03
# A ranking keeps this many training values. More would only lengthen the search.
_QUANTILES = 128
# Stands for the infinite worst case, so that a product of two such values is still a number.
_LARGEST = 1e100
# Flags are cut to whole multiples of this, so that their running sums are exact.
_STEP = 2.0**-16
# A table of up to this many rows is not worth splitting into batches.
_FEW_ROWS = 1024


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
    signs : Signs or None
        Rewrites the inputs first. A gap then counts as the firm's last known value or else as the
        training median, in derived ratios too, so that it can never be a merit.
    level_shares : ndarray or None
        What each flag is when its text is missing or unknown. Without them, it is 0.
    """

    numbers: np.ndarray
    pairs: Pairs
    ranker: PercentileRanker | None
    gaps: np.ndarray
    texts: np.ndarray
    varying: int
    history: bool
    filler: GapFiller | None = None
    signs: Signs | None = None
    level_shares: np.ndarray | None = None

    @classmethod
    def fit(
        cls,
        schema: Schema,
        training: Rows,
        ranked: np.ndarray,
        history: bool,
        signs: Signs | None = None,
    ) -> Self:
        """Take every input that varies in the `training` rows, which are sorted by firm.

        `ranked` marks the inputs to use as numbers, which text in a meaningful order may be too.
        """
        values = rewritten(training.values, signs)
        numbers = np.flatnonzero(ranked & (np.fmin.reduce(values) < np.fmax.reduce(values)))
        missing = np.isnan(values).mean(axis=0)
        gaps = np.flatnonzero(schema.numeric & (np.minimum(missing, 1 - missing) > _LEAST_GAPS))
        texts, varying = common_levels(values, ~schema.numeric, training.firms if history else None)
        shares = None
        if signs:
            shares = one_hot(values, texts).mean(axis=0) / (1 - missing[texts[0]])
        ranker = PercentileRanker(_QUANTILES).fit(values[:, numbers]) if len(numbers) else None
        pairs = Pairs.none(values.shape[1])
        return cls(numbers, pairs, ranker, gaps, texts, varying, history, None, signs, shares)

    def with_ratios(self, kept: np.ndarray, pairs: Pairs, values: np.ndarray) -> Self:
        """Keep these positions of `numbers`, and add `pairs`, ranked among rewritten `values`."""
        assert self.ranker
        ranker = copy(self.ranker)
        ranker.knots_ = [self.ranker.knots_[j] for j in kept]
        ranker.ranks_ = [self.ranker.ranks_[j] for j in kept]
        chosen = replace(self, numbers=self.numbers[kept], pairs=pairs, ranker=ranker)
        if len(pairs):
            of_pairs = PercentileRanker(_QUANTILES).fit(chosen._derived(values))
            ranker.knots_ += of_pairs.knots_
            ranker.ranks_ += of_pairs.ranks_
        ranker.n_features_in_ = chosen.n_ratios
        return chosen

    @property
    def n_ratios(self) -> int:
        """The number of inputs that are used as numbers, and of ratios derived from them."""
        return len(self.numbers) + len(self.pairs)

    @property
    def kinds(self) -> np.ndarray:
        """Each feature's kind."""
        summaries = [self.n_ratios] + 3 * [self.n_ratios * self.history]
        return np.repeat(KINDS, [*summaries, len(self.gaps), self.texts.shape[1], self.varying])

    @property
    def sources(self) -> np.ndarray:
        """2 x features: the inputs that each comes from, which differ only for a derived ratio."""
        ratios = np.c_[[self.numbers] * 2, [self.pairs.left, self.pairs.right]]
        others = np.r_[self.gaps, self.texts[0], self.texts[0, : self.varying]]
        return np.c_[np.tile(ratios, 4 if self.history else 1), [others] * 2]

    @property
    def harms(self) -> np.ndarray:
        """For each input, +1 if more may only worsen the credit, -1 if it may only improve it."""
        return -self.signs.directions if self.signs else np.zeros(len(self.pairs.units), np.int64)

    def by_ratio(
        self, of_numbers: np.ndarray, of_pairs: np.ndarray | float, of_others: float = 1
    ) -> np.ndarray:
        """Give each feature the value of its ratio, or `of_others` if it has none."""
        ratios = np.r_[of_numbers, np.broadcast_to(of_pairs, len(self.pairs))]
        summaries = np.tile(ratios, 4 if self.history else 1)
        return np.r_[summaries, np.full(self._n_flags, of_others)]

    def to_inputs(self, parts: np.ndarray, pull: np.ndarray, n_inputs: int) -> np.ndarray:
        """Credit the features' `parts` to the inputs.

        The two inputs of a derived ratio share its part as they do `pull`, which is rows x
        `numbers`.
        """
        of_inputs = np.full((len(parts), n_inputs), 1e-9)
        of_inputs[:, self.numbers] += pull
        left, right = self.sources
        of_left = parts * of_inputs[:, left] / (of_inputs[:, left] + of_inputs[:, right])
        return by_input(of_left, left, n_inputs) + by_input(parts - of_left, right, n_inputs)

    def __call__(self, rows: Rows, wanted: np.ndarray | None = None) -> np.ndarray:
        """Return rows x features, or the `wanted` rows alone, for which the others are history."""
        return self.apply(lambda X: X, rows, wanted)

    def apply(
        self,
        function: Callable[[np.ndarray], np.ndarray],
        rows: Rows,
        wanted: np.ndarray | None = None,
    ) -> np.ndarray:
        """Return ``function(self(rows, wanted))``, in batches that threads share."""
        wanted = np.arange(len(rows)) if wanted is None else wanted
        if len(rows) <= _FEW_ROWS or not len(wanted):
            return function(self._of_batch(rows, wanted))
        is_wanted = np.zeros(len(rows), bool)
        is_wanted[wanted] = True
        needed = np.isin(rows.firms, rows.firms[wanted]) if self.history else is_wanted
        batches = rows.batches(needed)

        def of_batch(batch: np.ndarray) -> np.ndarray:
            return function(self._of_batch(rows.take(batch), np.flatnonzero(is_wanted[batch])))

        results, done = np.concatenate(map_threads(of_batch, batches)), np.concatenate(batches)
        places = np.empty(len(rows), np.intp)
        places[done[is_wanted[done]]] = np.arange(len(results))
        order = places[wanted]
        return results if np.array_equal(order, np.arange(len(results))) else results[order]

    def scores(self, values: np.ndarray) -> np.ndarray:
        """Return the ratios' normal scores of rewritten `values`, NaN where one is missing."""
        if not self.ranker:
            return np.empty((len(values), 0))
        ratios = np.concatenate([values[:, self.numbers], self._derived(values)], axis=1)
        return _core.normal_scores(ratios, *self._rankings, job(None))

    @property
    def _n_flags(self) -> int:
        return len(self.gaps) + self.texts.shape[1] + self.varying

    @cached_property
    def _rankings(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """All knots and ranks end to end, and where each ratio's start."""
        assert self.ranker
        knots, ranks = self.ranker.knots_, self.ranker.ranks_
        return np.concatenate(knots), np.concatenate(ranks), np.cumsum([0, *map(len, knots)])

    def _derived(self, values: np.ndarray) -> np.ndarray:
        derived = self.pairs(values)
        if self.signs and (undefined := np.isnan(derived)).any():
            # Zero over zero lies between its neighbours, and must not pass for a gap.
            both_zero = (values[:, self.pairs.left] == 0) & (values[:, self.pairs.right] == 0)
            derived[undefined & both_zero] = 0
        return derived

    def _of_batch(self, rows: Rows, at: np.ndarray) -> np.ndarray:
        """Return the features of the rows `at`."""
        if not self.history:
            values = rows.values[at]
            scores = self._filled(self.scores(rewritten(values, self.signs, fill=True)))
            return np.hstack([scores, np.isnan(values[:, self.gaps]), self._flags(values)])

        values, timeline, ratios = rows.values, rows.timeline, self.n_ratios
        if self.signs and np.isnan(values).any():
            values = _core.carry_forward(values, timeline, job(None))
        scores = self.scores(rewritten(values, self.signs, fill=True))
        X = _core.past_summaries(scores, timeline, at, RECENT_DAYS, self._n_flags, job(None))
        # Until a firm has a value of a ratio, one estimate stands for all three of its means.
        if (unknown := np.isnan(X[:, :ratios])).any():
            estimates = np.tile(self._filled(X[:, LASTING * ratios : SPREAD * ratios]), 3)
            np.copyto(X[:, : SPREAD * ratios], estimates, where=np.tile(unknown, 3))

        flags = self._flags(rows.values)
        others = [np.isnan(rows.values[:, self.gaps])[at], flags[at]]
        if self.varying:
            steps = (flags[:, : self.varying] / _STEP).astype(np.int64)
            so_far = (timeline.past_sum(steps) + steps) * _STEP / (timeline.depth[:, None] + 1)
            others.append(so_far[at])
        X[:, 4 * ratios :] = np.concatenate(others, axis=1)
        return X

    def _filled(self, scores: np.ndarray) -> np.ndarray:
        return self.filler(scores) if self.filler else np.where(np.isnan(scores), 0, scores)

    def _flags(self, values: np.ndarray) -> np.ndarray:
        flags = one_hot(values, self.texts)
        if self.level_shares is None:
            return flags
        return np.where(np.isnan(values[:, self.texts[0]]), self.level_shares, flags)


def rewritten(values: np.ndarray, signs: Signs | None, fill: bool = False) -> np.ndarray:
    """Apply the `signs`, if there are any, with a large number in place of infinity."""
    return signs(values, fill).clip(-_LARGEST, _LARGEST) if signs else values
