"""A fitted credit score: a curve for each feature, plus a radial kernel, plus a forest."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from creditrs.models.base import Rows
from creditrs.models.components.expansions import KernelExpansion, Linear
from creditrs.models.components.forest import Forest
from creditrs.models.features.ranked import Features
from creditrs.threads import map_threads, one_blas_thread

# A curve is straight between the quartiles of a normal score.
_KNOTS = [-np.inf, -0.67, 0, 0.67, np.inf]
PIECES = len(_KNOTS) - 1


def bend(X: np.ndarray, curved: int) -> np.ndarray:
    """Append the pieces of the first `curved` features. Each piece rises with its feature."""
    return np.hstack([X, *(X[:, :curved].clip(low, high) for low, high in pairwise(_KNOTS))])


def bent_from(width: int, curved: int) -> np.ndarray:
    """For each column of `bend`'s result, the feature that it comes from."""
    return np.r_[np.arange(width), np.tile(np.arange(curved), PIECES)]


@dataclass(frozen=True)
class Scorer:
    """The score of a row: higher is worse.

    Attributes
    ----------
    curves : Linear
        On the features and their pieces, as `bend` gives them.
    kernel : KernelExpansion
        On the features whose `stretch` is not 0, multiplied by it.
    centre : ndarray
        The features of the average training row.
    """

    features: Features
    curves: Linear
    stretch: np.ndarray
    kernel: KernelExpansion | None
    forest: Forest | None
    centre: np.ndarray

    def __call__(self, rows: Rows) -> np.ndarray:
        """Score each row."""

        def score(X: np.ndarray) -> np.ndarray:
            return self._smooth(X) + (self.forest(X) if self.forest else 0)

        return self._in_batches(rows, score, ())

    def attribute(self, rows: Rows) -> tuple[float, np.ndarray]:
        """Return a base, and rows x inputs, which add up to the score."""
        centre, curved = self.centre[None], self.features.n_ratios
        width, n_inputs = len(self.centre), rows.values.shape[1]
        unbend = np.eye(width)[bent_from(width, curved)]

        def split(X: np.ndarray) -> np.ndarray:
            parts = self.forest.attribute(X)[1] if self.forest else np.zeros(X.shape)
            if self.kernel:
                parts[:, self.stretch > 0] += self.kernel.attribute(
                    stretched(X, self.stretch), stretched(centre, self.stretch)[0]
                )
            parts += self.curves.attribute(bend(X, curved), bend(centre, curved)) @ unbend
            return self.features.to_inputs(parts, np.abs(X - centre) * self.stretch, n_inputs)

        base = self._smooth(centre)[0] + (self.forest.attribute(centre)[0] if self.forest else 0)
        with one_blas_thread():
            return base, self._in_batches(rows, split, (n_inputs,))

    def _smooth(self, X: np.ndarray) -> np.ndarray:
        scores = self.curves(bend(X, self.features.n_ratios))
        return scores + self.kernel(stretched(X, self.stretch)) if self.kernel else scores

    def _in_batches(
        self, rows: Rows, function: Callable[[np.ndarray], np.ndarray], shape: tuple[int, ...]
    ) -> np.ndarray:
        result = np.empty((len(rows), *shape))

        def fill(batch: np.ndarray) -> None:
            result[batch] = function(self.features(rows.take(batch)))

        map_threads(fill, rows.batches())
        return result


def stretched(X: np.ndarray, stretch: np.ndarray) -> np.ndarray:
    """Return the features as the kernel sees them."""
    used = np.flatnonzero(stretch)
    return X.take(used, axis=1) * stretch[used]
