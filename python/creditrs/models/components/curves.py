"""Scores that are weighted sums: of features, of pieces of them, and of their products.

Weights are ``(terms,)`` for one score a row, or ``(terms, scores)`` for several.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from creditrs import _core
from creditrs.runtime import job

# A curve is straight between the quartiles of a normal score. More knots would follow chance.
_KNOTS = [-np.inf, -0.67, 0, 0.67, np.inf]
PIECES = len(_KNOTS) - 1


@dataclass(frozen=True)
class Linear:
    """``X @ weights + bias``."""

    weights: np.ndarray
    bias: np.ndarray | float

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Score each row."""
        # Unlike a BLAS product, this rounds a row the same way whatever rows come with it.
        return np.einsum("ij,j...->i...", np.ascontiguousarray(X), self.weights) + self.bias

    def attribute(self, X: np.ndarray, reference: np.ndarray) -> np.ndarray:
        """Split ``self(X) - self(reference)`` among the columns: its exact Shapley values."""
        return (X - reference) * self.weights


@dataclass(frozen=True)
class Terms:
    """Term i is feature ``features[i]`` held between ``lows[i]`` and ``highs[i]``.

    It is multiplied by feature ``gates[i]``, a flag from 0 to 1, unless that is -1. So every term
    rises with its feature, and a weight's sign is the sign of its effect.
    """

    features: np.ndarray
    lows: np.ndarray
    highs: np.ndarray
    gates: np.ndarray

    @classmethod
    def of(cls, width: int, curved: int = 0, gated: np.ndarray | None = None) -> Self:
        """List `width` features, the pieces of the first `curved`, and the `gated` products.

        `gated` is 2 x products: the position of the gate, and that of the feature.
        """
        gates, gated_features = np.empty((2, 0), np.intp) if gated is None else gated
        features = np.r_[np.arange(width), np.tile(np.arange(curved), PIECES), gated_features]
        whole = (-np.inf, np.inf)
        counts = [width, *[curved] * PIECES, len(gates)]
        lows, highs = np.repeat([whole, *pairwise(_KNOTS), whole], counts, axis=0).T
        return cls(features, lows, highs, np.r_[np.full(len(features) - len(gates), -1), gates])

    def sums(self, X: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Add up each row's terms, with `weights` of shape ``(terms,)`` or ``(terms, sums)``."""
        columns = weights if weights.ndim == 2 else weights[:, None]
        return _core.term_sums(X, self, columns, job(None)).reshape(len(X), *weights.shape[1:])


@dataclass(frozen=True)
class Curves:
    """A broken line for each feature: the weighted sum of some `terms`, plus a `bias`.

    A row is explained against `centre`, the features of the average training row.
    """

    terms: Terms
    weights: np.ndarray
    bias: Any
    centre: np.ndarray

    @classmethod
    def straight(cls, line: Linear, centre: np.ndarray) -> Self:
        """Give each feature one slope."""
        return cls(Terms.of(len(centre)), line.weights, line.bias, centre)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Score each row."""
        return self.terms.sums(X, self.weights) + self.bias

    def attribute(self, X: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the centre's score, and the features' exact Shapley values against it."""
        effects = _core.term_parts(X, self.terms, self.weights, self.centre, job(None))
        return float(self(self.centre[None])[0]), effects
