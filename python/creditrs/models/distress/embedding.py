"""The space in which a kernel machine works: scaled inputs, perhaps in fewer dimensions."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from creditrs.models.components.curves import Linear
from creditrs.models.components.kernels import Space
from creditrs.models.features.encoder import GAP, TEXT, Features
from creditrs.models.features.ranking import Ranking
from creditrs.models.features.schema import Schema
from creditrs.models.rows import Rows
from creditrs.models.training import Training

# The share of the variance that the principal components keep, as published.
PCA_VARIANCE = 0.85
# Two firms in different sectors are then about as far apart as they are in one ranked ratio.
_LEVEL_SCALE = 0.3
# A missing figure is as far from a known one as the median is from an extreme.
_GAP_SCALE = 0.5


class Embedding(NamedTuple):
    """The `features` of some rows, `X`, and their `points` in a kernel's `space`."""

    features: Features
    space: Space
    X: np.ndarray
    points: np.ndarray


def embed(
    training: Training, reduction: str | None = None, scaling: str = "rank", n_neighbors: int = 7
) -> Embedding:
    """Embed the training rows, once for all the models that ask for the same.

    Only the published range scaling also learns from the `unlabelled` rows.
    """
    values = training.rows.values
    if scaling == "range" and training.unlabelled is not None:
        values = np.vstack([values, training.unlabelled])

    def work() -> Embedding:
        features = training.once(scaling, lambda: scaled_inputs(training.schema, values, scaling))
        if reduction is None:
            # That a figure is missing is often telling, but flags would tear a manifold apart.
            features = replace(features, gaps=np.flatnonzero(np.isnan(values).any(axis=0)))
        X = features.of_rows(Rows.alone(values))
        space = fit_space(features, X, reduction, n_neighbors)
        return Embedding(features, space, X[: len(training)], space(X[: len(training)]))

    return training.once((reduction, scaling, n_neighbors), work)


def isomap_of(schema: Schema, values: np.ndarray, scaling: str) -> Any:
    """Return the Isomap that a model would fit to these `values`."""
    features = scaled_inputs(schema, values, scaling)
    return fit_space(features, features.of_rows(Rows.alone(values)), "isomap").reducer


def scaled_inputs(schema: Schema, values: np.ndarray, scaling: str) -> Features:
    """Learn to scale each number from 0 to 1: by its "rank", or by its "range" as published."""
    if scaling == "rank":
        return Features.percentiles(schema, values)
    numbers = values[:, schema.numeric]
    finite = pd.DataFrame(np.where(np.abs(numbers) < 1e300, numbers, np.nan))
    return Features.plain(schema, *by_range(*finite.quantile([0, 1, 0.5]).fillna(0).to_numpy()))


def by_range(low: np.ndarray, high: np.ndarray, median: np.ndarray) -> tuple[Ranking, np.ndarray]:
    """Scale from each column's least value to its greatest. A gap scores as the median."""
    knots = [np.unique(ends) for ends in zip(low, high, strict=True)]
    ranking = Ranking(knots, [np.arange(len(ends), dtype=float) for ends in knots], tail=None)
    return ranking, ranking(median[None])[0]


def stretch_of(features: Features) -> np.ndarray:
    """Return how far apart each of some scaled inputs may set two rows."""
    return np.select([features.kinds == TEXT, features.kinds == GAP], [_LEVEL_SCALE, _GAP_SCALE], 1)


def fit_space(
    features: Features, X: np.ndarray, reduction: str | None, n_neighbors: int = 7
) -> Space:
    """Learn the reduction ("isomap", "pca" or None) of the scaled inputs `X`."""
    # Both are slow to import, and a model without them does not need them to predict.
    from sklearn.decomposition import PCA

    from creditrs.estimators.isomap import Isomap

    space = Space(stretch_of(features), X.mean(axis=0))
    stretched = space(X)
    if reduction == "isomap":
        isomap = Isomap(n_neighbors).fit_silently(stretched)
        slopes = _linear_fit(stretched - stretched.mean(axis=0), isomap.embedding_)
        return replace(space, reducer=isomap, slopes=slopes)
    if reduction == "pca" and np.ptp(stretched, axis=0).any():
        pca = PCA(PCA_VARIANCE, svd_solver="covariance_eigh").fit(stretched)
        slopes = np.array(pca.components_.T, float)
        return replace(space, reducer=Linear(slopes, -pca.mean_ @ slopes), slopes=slopes)
    return space


def _linear_fit(centred: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Regress the coordinates on the columns, with a ridge as large as a column's variance.

    Without so strong a ridge, correlated ratios get large slopes of opposite signs.
    """
    gram = centred.T @ centred
    ridge = gram.diagonal().mean() or 1.0
    return np.linalg.solve(gram + ridge * np.eye(len(gram)), centred.T @ points)
