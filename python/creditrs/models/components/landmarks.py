"""A radial kernel as a few columns of a regression (Nyström's method)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg.lapack import dtrtri

from creditrs.models.components.expansions import KernelExpansion, rbf_kernel

# Added to the kernel's diagonal, so that landmarks may coincide.
_JITTER = 1e-4


@dataclass(frozen=True)
class Landmarks:
    """The columns ``exp(-gamma * |stretched(X) - points|²) @ whitener``.

    After the triangular `whitener`, a plain ridge penalty is the kernel's own.
    """

    stretch: np.ndarray
    points: np.ndarray
    gamma: float
    whitener: np.ndarray

    @classmethod
    def at(cls, X: np.ndarray, stretch: np.ndarray, gamma: float) -> Self:
        """Put a landmark on each row of `X`."""
        points = stretched(X, stretch)
        kernel = rbf_kernel(points, points, gamma) + _JITTER * np.eye(len(points))
        return cls(stretch, points, gamma, dtrtri(np.linalg.cholesky(kernel).T)[0])

    def expansion(self, coefficients: np.ndarray) -> KernelExpansion:
        """Turn the columns' `coefficients` into a function of stretched features."""
        return KernelExpansion(self.points, self.whitener @ coefficients, 0.0, self.gamma)


def stretched(X: np.ndarray, stretch: np.ndarray) -> np.ndarray:
    """Return the features whose `stretch` is not 0, multiplied by it."""
    (used,) = stretch.nonzero()
    return X.take(used, axis=1) * stretch[used]
