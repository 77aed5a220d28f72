"""A fitted credit score: a curve for each feature, plus a radial kernel, plus a forest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from creditrs.models.components.expansions import KernelExpansion, Linear
from creditrs.models.components.forest import Forest
from creditrs.models.components.landmarks import stretched
from creditrs.models.components.terms import Terms
from creditrs.models.features.ranked import Features
from creditrs.models.rows import Rows
from creditrs.threads import one_blas_thread


@dataclass(frozen=True)
class Scorer:
    """The score of a row: higher is worse.

    Attributes
    ----------
    curves : Linear
        The weights of the features, of the ratios' pieces and of the `gated` products, in the
        order of `Terms.of`.
    kernel : KernelExpansion or None
        On the features whose `stretch` is not 0, multiplied by it.
    centre : ndarray
        The features of the average training row.
    gated : ndarray of shape (2, n), or None
        Each level's flag and the ratio that has a further slope within that level.
    """

    features: Features
    curves: Linear
    stretch: np.ndarray
    kernel: KernelExpansion | None
    forest: Forest | None
    centre: np.ndarray
    gated: np.ndarray | None = None

    def __call__(self, rows: Rows, wanted: np.ndarray | None = None) -> np.ndarray:
        """Score each row, or the `wanted` ones, for which the others are history."""
        return self.features.apply(self._score, rows, wanted)

    def smooth(self, X: np.ndarray) -> np.ndarray:
        """Score features by the curves and the kernel alone."""
        scores = self._terms.sums(X, self.curves.weights) + self.curves.bias
        return scores + self.kernel(stretched(X, self.stretch)) if self.kernel else scores

    def attribute(self, rows: Rows) -> tuple[float, np.ndarray]:
        """Return a base, and rows x inputs, which add up to the score."""
        features, centre = self.features, self.centre
        numbers = slice(len(features.numbers))
        relevance = self._relevance[numbers]

        def split(X: np.ndarray) -> np.ndarray:
            parts = self._terms.attribute(X, self.curves.weights, centre)
            if self.kernel:
                seen, reference = stretched(X, self.stretch), stretched(centre[None], self.stretch)
                parts[:, self.stretch > 0] += self.kernel.attribute(seen, reference[0])
            if self.forest:
                parts += self.forest.attribute(X)[1]
            pull = np.abs(X[:, numbers] - centre[numbers]) * relevance
            return features.to_inputs(parts, pull, rows.values.shape[1])

        with one_blas_thread():
            return self._base, features.apply(split, rows)

    @cached_property
    def _terms(self) -> Terms:
        return Terms.of(len(self.centre), self.features.n_ratios, self.gated)

    @cached_property
    def _base(self) -> float:
        centre = self.centre[None]
        return self.smooth(centre)[0] + (self.forest.attribute(centre)[0] if self.forest else 0)

    @property
    def _relevance(self) -> np.ndarray:
        """How much each feature matters. With signs, the kernel's stretch leaves most out."""
        return np.ones(len(self.stretch)) if self.features.signs else self.stretch

    def _score(self, X: np.ndarray) -> np.ndarray:
        return self.smooth(X) + (self.forest(X) if self.forest else 0)
