"""The space in which a kernel machine works: scaled inputs, perhaps in fewer dimensions."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.linear_model import ridge_regression

from creditrs.estimators.isomap import Isomap
from creditrs.models.components.expansions import Linear
from creditrs.models.distress.training import Training
from creditrs.models.features.schema import RankEncoder

PCA_VARIANCE = 0.85
# Two firms in different sectors are then about as far apart as they are in one ranked ratio.
_LEVEL_SCALE = 0.3
_GAP_SCALE = 0.5
_RIDGE = 1.0


@dataclass(frozen=True)
class RangeScaler:
    """The published scaling, from the least value to the greatest. A gap takes the median."""

    low: np.ndarray
    high: np.ndarray
    median: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray) -> Self:
        """Learn each column's finite range."""
        finite = pd.DataFrame(np.where(np.abs(values) < 1e300, values, np.nan))
        return cls(*finite.quantile([0, 1, 0.5]).fillna(0).to_numpy())

    def rank(self, values: np.ndarray) -> np.ndarray:
        """Return values between 0 and 1."""
        filled = np.where(np.isnan(values), self.median, values).clip(self.low, self.high)
        return (filled - self.low) / np.where(self.high > self.low, self.high - self.low, 1)


@dataclass(frozen=True)
class Encoder:
    """Scaled numbers, a column for each level of a text, and a flag for the inputs in `gappy`."""

    ranks: RankEncoder
    gappy: np.ndarray

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Encode what `Schema.values` gave."""
        scales = np.where(self.ranks.schema.numeric[self.ranks.sources], 1.0, _LEVEL_SCALE)
        flags = _GAP_SCALE * np.isnan(values[:, self.gappy])
        return np.ascontiguousarray(np.hstack([self.ranks.transform(values) * scales, flags]))

    def by_input(self, shares: np.ndarray) -> np.ndarray:
        """Add up the shares of the columns that come from one input."""
        return shares @ np.eye(len(self.ranks.schema.names))[np.r_[self.ranks.sources, self.gappy]]


@dataclass(frozen=True)
class Embedding:
    """Inputs to coordinates.

    Attributes
    ----------
    reference : ndarray
        The mean encoded row, against which a row is explained.
    slopes : ndarray
        Encoded columns x coordinates: the map itself or, for Isomap, a linear fit to it.
    spread : float
        The training rows' mean squared distance from their centre.
    """

    encode: Encoder
    reducer: Isomap | Linear | None
    reference: np.ndarray
    slopes: np.ndarray | None
    spread: float

    @classmethod
    def fit(
        cls,
        training: Training,
        reduction: str | None = None,
        scaling: str = "rank",
        n_neighbors: int = 7,
        unlabelled: np.ndarray | None = None,
    ) -> Self:
        """Learn the scaling and the reduction, from the training rows and any `unlabelled` ones."""
        schema, values = training.schema, training.values
        if unlabelled is not None:
            values = np.vstack([values, unlabelled])
        if scaling == "rank":
            ranks = RankEncoder.fit(schema, values)
        else:
            scaler: Any = RangeScaler.fit(values[:, schema.numeric])
            ranks = RankEncoder(schema, scaler)
        # That a figure is missing is often telling, but flags would tear a manifold apart.
        encode = Encoder(ranks, np.flatnonzero(np.isnan(values).any(axis=0) & (reduction is None)))
        points = encoded = encode(values)
        reference = encoded.mean(axis=0)
        reducer: Isomap | Linear | None = None
        slopes = None
        if reduction == "isomap":
            reducer = Isomap(n_neighbors).fit_silently(encoded)
            points = reducer.embedding_
            # A strong ridge: without it, correlated ratios get large slopes of opposite signs.
            centred = encoded - reference
            slopes = ridge_regression(
                centred, points, alpha=len(encoded) * _RIDGE * (encoded.var(axis=0).mean() or 1)
            ).T.reshape(len(reference), -1)
        elif reduction == "pca" and np.ptp(encoded, axis=0).any():
            reducer = Linear.from_pca(PCA(PCA_VARIANCE, svd_solver="covariance_eigh").fit(encoded))
            points, slopes = reducer(encoded), reducer.weights
        spread = float(points.var(axis=0).sum()) or 1.0
        return cls(encode, reducer, reference, slopes, spread)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return the coordinates of what `Schema.values` gave."""
        return self.reduce(self.encode(values))

    def reduce(self, encoded: np.ndarray) -> np.ndarray:
        """Return the coordinates of encoded rows."""
        if isinstance(self.reducer, Isomap):
            return np.asarray(self.reducer.transform(encoded))
        return encoded if self.reducer is None else self.reducer(encoded)
