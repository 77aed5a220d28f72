"""Weighted ridge regression from sums that many priors can share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from creditrs import _core
from creditrs.models.components.curves import Terms
from creditrs.models.components.kernels import Landmarks
from creditrs.runtime import job


@dataclass(frozen=True)
class Ridge:
    """The centred cross-products of a design with itself and with a target whose mean is 0."""

    gram: np.ndarray
    moments: np.ndarray
    means: np.ndarray

    @classmethod
    def of(
        cls,
        X: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray,
        terms: Terms | None = None,
        landmarks: Landmarks | None = None,
    ) -> Self:
        """Sum over a design: the columns of `X` or else its `terms`, and then any `landmarks`."""
        terms = terms or Terms.of(X.shape[1])
        products = _core.cross_products(X, terms, landmarks, y, weights, job(None))
        return cls(products[:-2], *products[-2:])

    def solve(
        self, scales: np.ndarray, penalty: float, signs: np.ndarray | None = None
    ) -> np.ndarray:
        """Minimise the squared error plus ``penalty * |coefficients / scales|²``.

        A scale of 0 leaves its column out. A sign of +1 or -1 keeps a coefficient on that side.
        """
        return self.path(scales, [penalty], signs)[0]

    def path(
        self, scales: np.ndarray, penalties: Sequence[float], signs: np.ndarray | None = None
    ) -> np.ndarray:
        """Solve for several penalties, each from the last solution, and return a row for each."""
        signs = np.zeros(len(scales), np.int8) if signs is None else signs.astype(np.int8)
        return _core.ridge_path(self.gram, self.moments, scales, signs, penalties, job(None))
