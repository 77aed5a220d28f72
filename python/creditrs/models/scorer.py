"""A fitted score, as every model has it: features, and a weighted sum of parts that read them."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from creditrs.models.rows import Rows
from creditrs.threads import one_blas_thread


class Encoder(Protocol):
    """The map from rows to the columns that the parts read."""

    @property
    def history(self) -> bool:
        """Whether a row's columns depend on its firm's earlier rows."""

    def __call__(self, rows: Rows, at: np.ndarray) -> np.ndarray:
        """Return the columns of the rows `at`, for which the others are history."""

    def to_inputs(
        self, effects: np.ndarray, X: np.ndarray, rows: Rows, at: np.ndarray
    ) -> np.ndarray:
        """Credit the `effects` of the columns `X` of those rows to the inputs."""


class Part(Protocol):
    """A fitted function of rows x columns."""

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Score each row, higher for a worse credit. A part of a change model gives chances."""

    def attribute(self, X: np.ndarray) -> tuple[float, np.ndarray]:
        """Return a base, and rows x columns that add up to the score less the base."""


@dataclass(frozen=True)
class Scorer:
    """The `bias` plus each of the `parts` times its weight.

    The parts read the columns that `features` gives or, if that is None, the inputs as they are.
    """

    features: Encoder | None
    parts: list[Part]
    weights: np.ndarray
    bias: float = 0.0

    @classmethod
    def of(cls, features: Encoder | None, part: Part, weight: float = 1, bias: float = 0) -> Self:
        """Score by one part alone."""
        return cls(features, [part], np.array([weight], float), bias)

    @property
    def history(self) -> bool:
        """Whether a row's score depends on its firm's earlier rows."""
        return self.features is not None and self.features.history

    def __call__(self, rows: Rows, wanted: np.ndarray | None = None) -> np.ndarray:
        """Score each row, or the `wanted` ones, for which the others are history."""
        return rows.map(lambda *batch: self.combine(self._columns(*batch)), wanted, self.history)

    def combine(self, X: np.ndarray) -> np.ndarray:
        """Score rows whose features are at hand."""
        scores = (weight * part(X) for weight, part in zip(self.weights, self.parts, strict=True))
        return np.asarray(sum(scores, self.bias))

    def attribute(self, rows: Rows, wanted: np.ndarray | None = None) -> tuple[float, np.ndarray]:
        """Return a base, and rows x inputs that add up to the score less the base."""
        # Every batch finds the same base.
        bases = []

        def split(batch: Rows, at: np.ndarray) -> np.ndarray:
            X = self._columns(batch, at)
            base, effects = self.bias, np.zeros(X.shape)
            for weight, part in zip(self.weights, self.parts, strict=True):
                part_base, part_effects = part.attribute(X)
                base += weight * part_base
                effects += weight * part_effects
            bases.append(base)
            return self.features.to_inputs(effects, X, batch, at) if self.features else effects

        with one_blas_thread():
            effects = rows.map(split, wanted, self.history)
        return bases[0], effects

    def _columns(self, rows: Rows, at: np.ndarray) -> np.ndarray:
        return self.features(rows, at) if self.features else rows.values[at]
