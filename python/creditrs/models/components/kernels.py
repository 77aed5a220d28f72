"""Radial kernels as parts of a score. They hold plain arrays, and no scikit-learn object."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from creditrs import _core
from creditrs.runtime import job

# Cells of a kernel matrix that are held at once: small enough to stay in the cache.
_CELLS = 1 << 18
# Six points on the way from 0 to 1, each with the share of the way that it stands for.
_PATH = (np.transpose(np.polynomial.legendre.leggauss(6)) + np.array([1, 0])) / 2
# The RVM's tolerance of log evidence, and its most passes, vectors and bytes of cached kernel.
# The tolerance is ten times `RVMClassifier`'s, since the last small gains change no ranking.
_RVM_LIMITS = (0.1, 300, 1000, 800_000_000)


@dataclass(frozen=True)
class KernelExpansion:
    """``exp(-gamma * |X - vectors|²) @ weights + bias``."""

    vectors: np.ndarray
    weights: np.ndarray
    bias: np.ndarray | float
    gamma: float

    @classmethod
    def of(cls, points: np.ndarray, weights: np.ndarray, bias: float, gamma: float) -> Self:
        """Keep the `points` that have weight."""
        return cls(points[weights != 0], weights[weights != 0], bias, gamma)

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


@dataclass(frozen=True)
class Space:
    """The coordinates in which a kernel measures distances.

    Attributes
    ----------
    stretch : ndarray
        Each feature is multiplied by this, and left out where it is 0.
    centre : ndarray
        The features of the average training row, against which a row is explained.
    reducer : Isomap, Linear or None
        Takes the stretched features to fewer dimensions.
    slopes : ndarray or None
        Stretched features x coordinates: the reducer itself or, for Isomap, a linear fit to it.
    """

    stretch: np.ndarray
    centre: np.ndarray
    reducer: Any = None
    slopes: np.ndarray | None = None

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Return each row's coordinates."""
        if self.reducer is None:
            return self.stretched(X)
        reduce: Callable = getattr(self.reducer, "transform", self.reducer)
        return np.asarray(reduce(self.stretched(X))) if len(X) else self(self.centre[None])[:0]

    def stretched(self, X: np.ndarray) -> np.ndarray:
        """Return the features that count, each multiplied by its stretch."""
        (used,) = self.stretch.nonzero()
        return X.take(used, axis=1) * self.stretch[used]


@dataclass(frozen=True)
class Kernel:
    """A kernel `expansion` on the coordinates of a `space`."""

    space: Space
    expansion: KernelExpansion

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Score each row."""
        return self.expansion(self.space(X))

    def attribute(self, X: np.ndarray) -> tuple[float, np.ndarray]:
        """Take integrated gradients from the centre, and carry them back through any reducer."""
        space = self.space
        points, origin = space(X), space(space.centre[None])
        shares = self.expansion.attribute(points, origin[0])
        if space.slopes is not None:
            steps = points - origin
            gradients = np.divide(shares, steps, out=np.zeros_like(shares), where=steps != 0)
            carried = space.stretched(X - space.centre) * (gradients @ space.slopes.T)
            shares = add_up_to(carried, shares.sum(axis=1))
        effects = np.zeros(X.shape)
        effects[:, space.stretch != 0] = shares
        return float(self.expansion(origin)[0]), effects


@dataclass(frozen=True)
class Landmarks:
    """A kernel as a few columns of a regression, by Nyström's method.

    The columns are ``exp(-gamma * |stretched features - points|²) @ whitener``. After the
    triangular `whitener`, a plain ridge penalty is the kernel's own.
    """

    stretch: np.ndarray
    points: np.ndarray
    gamma: float
    whitener: np.ndarray

    @classmethod
    def at(cls, X: np.ndarray, stretch: np.ndarray, gamma: float) -> Self:
        """Put a landmark on each row of `X`."""
        points = Space(stretch, X[0])(X)
        return cls(stretch, points, gamma, _core.landmark_whitener(points, gamma, job(None)))

    def kernel(self, coefficients: np.ndarray, centre: np.ndarray) -> Kernel:
        """Turn the columns' `coefficients` into a function of the features."""
        expansion = KernelExpansion(self.points, self.whitener @ coefficients, 0.0, self.gamma)
        return Kernel(Space(self.stretch, centre), expansion)


def fit_svm(
    points: np.ndarray, labels: np.ndarray, gamma: float, C: float = 1.0, balanced: bool = True
) -> tuple[np.ndarray, float]:
    """Return each row's weight in a support vector machine, mostly 0, and the machine's bias.

    With `balanced`, the errors of each class cost the same in all. Without it, a machine ignores
    a rare class, and its scores hardly rank the rows.
    """
    shares = np.bincount(labels) / len(labels) if balanced else np.full(2, 0.5)
    return _core.svm_fit(points, labels, (C / (2 * shares)).tolist(), gamma, job(None))


def fit_rvm(
    points: np.ndarray, labels: np.ndarray, gamma: float, row_weight: float
) -> tuple[np.ndarray, float, bool]:
    """Return each row's weight in a relevance vector machine, its bias, and if it converged."""
    classes, row_weights = labels.astype(np.uintp), np.full(len(labels), row_weight)
    kernel = ("rbf", gamma, 0, 0.0)
    _, machines = _core.rvm_fit(points, classes, row_weights, kernel, _RVM_LIMITS, job(None))
    vectors, (bias, _precision), _evidence, _passes, converged = machines[0]
    weights = np.zeros(len(points))
    for row, weight, _precision in vectors:
        weights[row] = weight
    return weights, bias, converged


def add_up_to(parts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Share what each row of `parts` lacks of its total, in proportion to the parts' sizes."""
    sizes = np.abs(parts)
    sizes[~sizes.any(axis=1)] = 1
    return parts + sizes * ((totals - parts.sum(axis=1)) / sizes.sum(axis=1))[:, None]
