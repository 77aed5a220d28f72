"""Each ratio's place among the training rows, and an estimate of those that a row lacks."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from creditrs import _core
from creditrs.estimators.quantiles import quantile_ranks
from creditrs.models.components.curves import Linear
from creditrs.runtime import job

# A ranking keeps this many training values. More would only lengthen the search.
_QUANTILES = 128
# Ranks stay this far from 0 and 1, so that no outlier counts for more than two deviations.
TAIL = 0.025
# Added to each score's variance, so that chance correlations among many columns count for little.
_SHRINKAGE = 0.3


@dataclass(frozen=True)
class Ranking:
    """For each column, some increasing training values, its `knots`, and their `ranks`.

    Ranks are interpolated between the knots, and level beyond them. With a `tail`, they stay that
    far from 0 and 1 and are spaced like a standard normal variable: they become normal scores.
    """

    knots: list[np.ndarray]
    ranks: list[np.ndarray]
    tail: float | None

    @classmethod
    def fit(cls, values: np.ndarray, tail: float | None) -> Self:
        """Learn the ranks of each column of the training `values`."""
        return cls(*quantile_ranks(values, _QUANTILES), tail)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return each cell's rank or normal score, and NaN for a missing one."""
        return _core.rank_scores(values, *self._end_to_end, self.tail, job(None))

    def extended(self, kept: np.ndarray, values: np.ndarray) -> Self:
        """Keep some columns, and then learn those of further `values`."""
        knots, ranks = quantile_ranks(values, _QUANTILES)
        knots[:0], ranks[:0] = [self.knots[j] for j in kept], [self.ranks[j] for j in kept]
        return replace(self, knots=knots, ranks=ranks)

    @cached_property
    def _end_to_end(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """All knots, all ranks, and where each column's start."""
        starts = np.cumsum([0, *map(len, self.knots)])
        return np.concatenate([[], *self.knots]), np.concatenate([[], *self.ranks]), starts


@dataclass(frozen=True)
class GapFiller:
    """The conditional mean under a normal distribution of some `columns`, with mean 0."""

    columns: np.ndarray
    precision: np.ndarray

    @classmethod
    def fit(cls, scores: np.ndarray) -> Self:
        """Learn how the columns of the training `scores` move together."""
        known, width = np.nan_to_num(scores), scores.shape[1]
        covariance = known.T @ known / len(known) + _SHRINKAGE * np.eye(width)
        return cls(np.arange(width), np.linalg.inv(covariance))

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        """Return `scores` without gaps. Those outside `columns` become 0."""
        filled, missing = np.nan_to_num(scores), np.isnan(scores[:, self.columns])
        counts = missing.sum(axis=1)
        # Rows with equally many gaps have systems of one size, which are solved in one call.
        for count in np.unique(counts[counts > 0]):
            rows = np.flatnonzero(counts == count)[:, None]
            gaps = missing[rows[:, 0]].nonzero()[1].reshape(-1, count)
            pull = Linear(self.precision, 0.0)(filled[rows, self.columns])
            systems = self.precision[gaps[:, :, None], gaps[:, None]]
            solved = np.linalg.solve(systems, np.take_along_axis(pull, gaps, 1)[:, :, None])
            filled[rows, self.columns[gaps]] = -solved[:, :, 0]
        return filled
