"""Weighted ridge regression from sums that many priors can share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls

_BATCH = 4096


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
        expand: Callable[[np.ndarray], np.ndarray] = np.array,
    ) -> Self:
        """Sum over the design ``expand(X)``, a new array that is never held whole."""
        width = expand(X[:1]).shape[1]
        gram, moments, sums = np.zeros((width, width)), np.zeros(width), np.zeros(width)
        for start in range(0, len(X), _BATCH):
            rows = slice(start, start + _BATCH)
            design, root = expand(X[rows]), np.sqrt(weights[rows])
            design *= root[:, None]
            gram += design.T @ design
            moments += (y[rows] * root) @ design
            sums += root @ design
        means = sums / weights.sum()
        return cls(gram - np.outer(sums, means), moments, means)

    def solve(
        self, scales: np.ndarray, penalty: float, signs: np.ndarray | None = None
    ) -> np.ndarray:
        """Minimise the squared error plus ``penalty * |coefficients / scales|²``.

        A scale of 0 leaves its column out. A sign of +1 or -1 keeps a coefficient on that side.
        """
        coefficients = np.zeros(len(scales))
        used = np.flatnonzero(scales > 0)
        system = self.gram[used].take(used, axis=1)
        system.flat[:: len(used) + 1] += penalty / scales[used] ** 2
        bounds = np.zeros(len(used)) if signs is None else signs[used]
        coefficients[used] = solve_signed(system, self.moments[used], bounds)
        return coefficients


def solve_signed(system: np.ndarray, moments: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """Minimise ``x @ system @ x / 2 - x @ moments``, keeping each x on the side of its sign."""
    # With the signed coefficients last, a corner of the factor is their own small problem.
    order = np.argsort(signs != 0, kind="stable")
    last = slice(np.count_nonzero(signs == 0), None)
    bound, result = order[last], np.zeros(len(order))
    if not len(order):
        return result
    system = system[order].take(order, axis=1) if len(bound) else system
    lower = cholesky(system.T, lower=True, check_finite=False)
    half = solve_triangular(lower, moments[order], lower=True, check_finite=False)
    if len(bound):
        corner = lower[last, last].T * signs[bound]
        sizes = nnls(corner, half[last], maxiter=100 * len(bound))[0]
        half[last] = corner @ sizes
    result[order] = solve_triangular(lower.T, half, check_finite=False)
    if len(bound):
        result[bound] = signs[bound] * sizes
    return result
