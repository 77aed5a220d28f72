"""The space in which a kernel machine works: scaled inputs, perhaps in fewer dimensions."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from creditrs.estimators.isomap import Isomap
from creditrs.models.components.expansions import Linear
from creditrs.models.distress.rows import DistressRows
from creditrs.models.features.levels import by_input
from creditrs.models.features.schema import RankEncoder, Schema

# The share of the variance that the principal components keep, as published.
PCA_VARIANCE = 0.85
# Two firms in different sectors are then about as far apart as they are in one ranked ratio.
_LEVEL_SCALE = 0.3
# A missing figure is as far from a known one as the median is from an extreme.
_GAP_SCALE = 0.5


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
class InputScaler:
    """Scaled numbers, a column for each level of a text, and a flag for the inputs in `gappy`."""

    ranks: RankEncoder
    gappy: np.ndarray

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Encode what `Schema.values` gave."""
        scales = np.where(self.ranks.schema.numeric[self.ranks.sources], 1.0, _LEVEL_SCALE)
        flags = _GAP_SCALE * np.isnan(values[:, self.gappy])
        return np.ascontiguousarray(np.hstack([self.ranks.transform(values) * scales, flags]))

    @property
    def sources(self) -> np.ndarray:
        """For each encoded column, the position of the input that it comes from."""
        return np.r_[self.ranks.sources, self.gappy].astype(np.intp)

    def by_input(self, shares: np.ndarray) -> np.ndarray:
        """Add up the shares of the columns that come from one input."""
        return by_input(shares, self.sources, len(self.ranks.schema.names))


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

    encode: InputScaler
    reducer: Isomap | Linear | None
    reference: np.ndarray
    slopes: np.ndarray | None
    spread: float

    @classmethod
    def fit(
        cls,
        schema: Schema,
        values: np.ndarray,
        reduction: str | None = None,
        scaling: str = "rank",
        n_neighbors: int = 7,
    ) -> Self:
        """Learn the scaling ("rank" or "range") and the reduction ("isomap", "pca" or None)."""
        if scaling == "rank":
            ranks = RankEncoder.fit(schema, values)
        else:
            scaler: Any = RangeScaler.fit(values[:, schema.numeric])
            ranks = RankEncoder(schema, scaler)
        # That a figure is missing is often telling, but flags would tear a manifold apart.
        gappy = np.flatnonzero(np.isnan(values).any(axis=0) & (reduction is None))
        encode = InputScaler(ranks, gappy)
        points = encoded = encode(values)
        reference = encoded.mean(axis=0)
        reducer: Isomap | Linear | None = None
        slopes = None
        if reduction == "isomap":
            reducer = Isomap(n_neighbors).fit_silently(encoded)
            points = reducer.embedding_
            slopes = _linear_fit(encoded - reference, points)
        elif reduction == "pca" and np.ptp(encoded, axis=0).any():
            reducer = _principal_components(encoded)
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


def embed(
    rows: DistressRows, reduction: str | None = None, scaling: str = "rank", n_neighbors: int = 7
) -> tuple[Embedding, np.ndarray]:
    """Return an embedding of the rows and their coordinates in it, which are worked out once.

    Only the published range scaling also learns from the rows' `unlabelled` ones.
    """
    settings = (reduction, scaling, n_neighbors)
    if settings not in rows.embeddings:
        values = rows.values
        if scaling == "range" and rows.unlabelled is not None:
            values = np.vstack([values, rows.unlabelled])
        embedding = Embedding.fit(rows.schema, values, *settings)
        rows.embeddings[settings] = embedding, embedding(rows.values)
    return rows.embeddings[settings]


def _principal_components(encoded: np.ndarray) -> Linear:
    from sklearn.decomposition import PCA  # Slow to import, and not needed to predict.

    return Linear.from_pca(PCA(PCA_VARIANCE, svd_solver="covariance_eigh").fit(encoded))


def _linear_fit(centred: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Regress the coordinates on the columns, with a ridge as large as a column's variance.

    Without so strong a ridge, correlated ratios get large slopes of opposite signs.
    """
    gram = centred.T @ centred
    ridge = gram.diagonal().mean() or 1.0
    return np.linalg.solve(gram + ridge * np.eye(len(gram)), centred.T @ points)
