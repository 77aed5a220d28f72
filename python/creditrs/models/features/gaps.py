"""Estimating a row's missing normal scores from its other ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from creditrs.models.components.expansions import Linear

# Added to each score's variance, so that chance correlations among many columns count for little.
_SHRINKAGE = 0.3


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
