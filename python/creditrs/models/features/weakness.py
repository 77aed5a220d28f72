"""How weak a signed input's value is, also past the training range, and what a gap counts as."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist
from typing import Self

import numpy as np

from creditrs import _core
from creditrs.credit.ratios import Ratio
from creditrs.models.features.ranking import Ranking
from creditrs.runtime import job

# A gap's estimate lies this many deviations of its own error to the bad side, so that few firms are
# really weaker than it.
LEAN = 2.0
# It leans by this share of that where the firm gave the input before, which bounds it too.
_LATER = 0.75
# Two inputs are related from this correlation on.
_RELATED = 0.2
# The normal scores of training's percentiles 1 to 99, and the further deviations that an adverse
# figure can count for.
_WITHIN, _BEYOND = np.linspace(-2.33, 2.33, 17), np.array([1.0, 2.0, 3.0])
_SCORES = np.r_[_WITHIN, _WITHIN[-1] + _BEYOND]
_SHARES = np.array([NormalDist().cdf(score) for score in _WITHIN])
# A model's curves are only known within training, so past it a deviation counts for this share of
# one. A size counts for less still: ratings follow it closely, but failures do not.
_PACE, _PACE_OF_SIZES = 0.5, 0.25
# So many rows settle the percentiles and the correlations.
_ROWS = 2000
# Stands for the infinite worst case, so that sums and products of such values are still numbers.
LARGEST = 1e100


@dataclass(frozen=True)
class Weakness:
    """One scale for all signed inputs, from strong to far beyond the weakest training firms.

    A gap is estimated on it from the firm's known input that went most closely with that one in
    training. Only inputs that go the same way count, so a worse figure never improves an estimate.

    Attributes
    ----------
    columns, harm : ndarray
        The signed inputs, and for each +1 if more is worse or -1 if less is.
    levels : ndarray of shape (n_columns, n_scores)
        Each input times its `harm`, at rising normal scores.
    correlations : ndarray of shape (n_columns, n_columns)
        Those of the scores, or 0 where they are negative.
    leans : ndarray
        Each input's `LEAN`, which is 0 where a gap hides nothing.
    paces : ndarray
        What a deviation past the training range counts for in each input.
    market_value : int or None
        The position of market value among the `columns`, if it is one of them.
    of_market_value : ndarray
        The positions of the ratios that set a book figure against it. They lean only in a row that
        has a market value, since there it is the book figure that was left out.
    """

    columns: np.ndarray
    harm: np.ndarray
    levels: np.ndarray
    correlations: np.ndarray
    leans: np.ndarray
    paces: np.ndarray
    market_value: int | None
    of_market_value: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray, directions: np.ndarray, ratios: Mapping[int, Ratio]) -> Self:
        """Learn from training `values` along which the inputs' `directions` hold.

        `ratios` gives the known ratio that some of the inputs hold, by position.
        """
        sample = values[:: 1 + len(values) // _ROWS]
        columns = np.flatnonzero((directions != 0) & ~np.isnan(sample).all(axis=0))
        harm = -directions[columns]
        adverse = (sample[:, columns] * harm).clip(-LARGEST, LARGEST)
        places = np.round(_SHARES[:, None] * ((~np.isnan(adverse)).sum(axis=0) - 1)).astype(int)
        within = np.take_along_axis(np.sort(adverse, axis=0), places, axis=0).T
        known = [ratios.get(j, Ratio("", "")) for j in columns.tolist()]
        shrinks = np.array([ratio.is_size or ratio.negative_is_nil for ratio in known], bool)
        leans = np.array([0.0 if ratio.is_priced else LEAN for ratio in known])
        market_value = next((j for j, r in enumerate(known) if r.name == "market_value"), None)
        of_market_value = np.flatnonzero([ratio.is_of_market_value for ratio in known])
        leans[of_market_value] = LEAN
        paces = np.array([_PACE_OF_SIZES if ratio.is_size else _PACE for ratio in known])
        levels = np.c_[within, _beyond(within, shrinks)]
        scale = cls(columns, harm, levels, np.empty(0), leans, paces, market_value, of_market_value)

        scores = scale._scores(adverse).clip(max=_WITHIN[-1])
        scores = np.nan_to_num(scores - np.nanmean(scores, axis=0))
        scores /= np.sqrt((scores**2).sum(axis=0)).clip(1e-12)
        return replace(scale, correlations=np.einsum("ij,ik->jk", scores, scores).clip(0, 1))

    def with_tails(self, ranking: Ranking, inputs: np.ndarray) -> Ranking:
        """Make a ranking of these `inputs` go on past the weakest hundredth of each signed one."""
        knots, ranks = list(ranking.knots), list(ranking.ranks)
        for j, harm, levels, pace in zip(
            self.columns, self.harm, self.levels, self.paces, strict=True
        ):
            weakest, beyond = levels[len(_WITHIN) - 1], levels[len(_WITHIN) :]
            if j not in inputs or not weakest < beyond[0] < LARGEST:
                continue
            at = int(np.searchsorted(inputs, j))
            # In this order, and with these signs, the weakest knots come last.
            adverse, order = harm * knots[at][::harm], ranks[at][::harm]
            kept = adverse < weakest
            last = np.interp(weakest, adverse, order)
            knots[at] = harm * np.r_[adverse[kept], weakest, beyond][::harm]
            ranks[at] = np.r_[order[kept], last, (harm > 0) + harm * pace * _BEYOND][::harm]
        return replace(ranking, knots=knots, ranks=ranks)

    def fill(self, values: np.ndarray, earlier: np.ndarray) -> np.ndarray:
        """Return `earlier` with each signed gap of `values` estimated.

        `earlier` has the firm's last known value in each gap. The worse of the two counts, unless a
        gap in that input hides nothing.
        """
        gappy = np.flatnonzero(np.isnan(values)[:, self.columns].any(axis=1))
        if not len(gappy):
            return earlier
        adverse, last = (table[gappy][:, self.columns] * self.harm for table in (values, earlier))
        rules, filled = (_SCORES, _LATER, _WITHIN[-1], _RELATED), earlier.copy("K")
        estimates = _core.estimate_gaps(self._scores(adverse), last, self, rules, job(None))
        filled[np.ix_(gappy, self.columns)] = estimates * self.harm
        return filled

    @cached_property
    def _scores(self) -> Ranking:
        """Turns inputs times their `harm` into normal scores. Equal levels share their mean."""
        distinct = [np.unique(levels, return_inverse=True) for levels in self.levels]
        scores = [np.bincount(groups, _SCORES) / np.bincount(groups) for _, groups in distinct]
        return Ranking([levels for levels, _ in distinct], scores, tail=None)


def _beyond(within: np.ndarray, shrinks: np.ndarray) -> np.ndarray:
    """Continue each input's levels past the weakest, at the pace at which they left the median.

    A size or a cover `shrinks` towards 0 by equal factors. Any other input goes on by steps that
    double, so that an error in one cell cannot count for much.
    """
    median, weakest, span = within[:, [len(_WITHIN) // 2]], within[:, [-1]], _WITHIN[-1]
    levels = weakest + (weakest - median) / span * (2**_BEYOND - 1)
    shrinks = shrinks & (median[:, 0] < weakest[:, 0]) & (weakest[:, 0] < 0)
    levels[shrinks] = weakest[shrinks] * (weakest[shrinks] / median[shrinks]) ** (_BEYOND / span)
    return levels
