"""Fitted scoring functions that hold plain arrays, so a saved model needs no scikit-learn object.

Weights are ``(inputs,)`` for one score a row, or ``(inputs, scores)`` for several.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from creditrs import _core
from creditrs.runtime import job

# Cells of a kernel matrix that are held at once: small enough to stay in the cache.
_CELLS = 1 << 18
# Six points on the way from 0 to 1, each with the share of the way that it stands for.
_PATH = (np.transpose(np.polynomial.legendre.leggauss(6)) + np.array([1, 0])) / 2


@dataclass(frozen=True)
class Linear:
    """``X @ weights + bias``."""

    weights: np.ndarray
    bias: np.ndarray | float

    @classmethod
    def from_pca(cls, pca: Any) -> Self:
        """Copy the projection of a fitted, unwhitened PCA."""
        weights = np.array(pca.components_.T, float)
        return cls(weights, -pca.mean_ @ weights)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Score each row."""
        # Unlike a BLAS product, this rounds a row the same way whatever rows come with it.
        return np.einsum("ij,j...->i...", np.ascontiguousarray(X), self.weights) + self.bias

    def attribute(self, X: np.ndarray, reference: np.ndarray) -> np.ndarray:
        """Split ``self(X) - self(reference)`` among the columns: its exact Shapley values."""
        return (X - reference) * self.weights


@dataclass(frozen=True)
class KernelExpansion:
    """``exp(-gamma * |X - vectors|²) @ weights + bias``."""

    vectors: np.ndarray
    weights: np.ndarray
    bias: np.ndarray | float
    gamma: float

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Score each row."""
        X, vectors, weights = map(np.ascontiguousarray, (X, self.vectors, self.weights))
        columns = weights if weights.ndim == 2 else weights[:, None]
        sums = _core.kernel_sums(X, vectors, columns, ("rbf", self.gamma, 3, 0.0), job(None))
        return sums.reshape(len(X), *weights.shape[1:]) + self.bias

    def attribute(self, X: np.ndarray, reference: np.ndarray) -> np.ndarray:
        """Split ``self(X) - self(reference)`` among the columns, by integrated gradients.

        The gradient is averaged along the line from `reference` to the row, by Gauss-Legendre
        quadrature, whose small remainder is shared out so that the parts add up exactly.
        """
        offsets = self.vectors - reference
        at_reference = (offsets**2).sum(axis=1)
        parts = np.empty(X.shape)
        for rows in self._batches(len(X)):
            step = X[rows] - reference
            # Along the line, each squared distance is a parabola in the share of the way gone.
            along, length = 2 * step @ offsets.T, (step**2).sum(axis=1, keepdims=True)
            pulls, retreat = np.zeros(along.shape), np.zeros(length.shape)
            for gone, span in _PATH:
                pull = np.exp(self.gamma * (gone * (along - gone * length) - at_reference))
                pull *= span * self.weights
                pulls += pull
                retreat += gone * pull.sum(axis=1, keepdims=True)
            parts[rows] = 2 * self.gamma * (pulls @ offsets - retreat * step) * step
        return add_up_to(parts, self(X) - self(reference[None]))

    def _batches(self, rows: int) -> list[slice]:
        size = max(1, _CELLS // max(1, len(self.vectors)))
        return [slice(start, start + size) for start in range(0, rows, size)]


def rbf_kernel(X: np.ndarray, vectors: np.ndarray, gamma: float) -> np.ndarray:
    """Return ``exp(-gamma * |x - v|²)`` for each pair, without scikit-learn's checks and copies."""
    kernel = X @ (2 * gamma * vectors.T)
    kernel -= gamma * np.einsum("ij,ij->i", X, X)[:, None]
    kernel -= gamma * np.einsum("ij,ij->i", vectors, vectors)
    return np.exp(kernel, out=kernel)


def add_up_to(parts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Share what each row of `parts` lacks of its total, in proportion to the parts' sizes."""
    sizes = np.abs(parts)
    sizes[~sizes.any(axis=1)] = 1
    return parts + sizes * ((totals - parts.sum(axis=1)) / sizes.sum(axis=1))[:, None]
