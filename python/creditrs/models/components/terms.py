"""The terms of a score that is a weighted sum: features, pieces of them, and their products."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from creditrs import _core
from creditrs.runtime import job

# A curve is straight between the quartiles of a normal score. More knots would follow chance.
_KNOTS = [-np.inf, -0.67, 0, 0.67, np.inf]
PIECES = len(_KNOTS) - 1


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

    def attribute(self, X: np.ndarray, weights: np.ndarray, reference: np.ndarray) -> np.ndarray:
        """Split each row's sum, less that of `reference`, by the features' exact Shapley values."""
        return _core.term_parts(X, self, weights, reference, job(None))
