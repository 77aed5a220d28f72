"""Kernel machines on an embedding of the training rows, as parts of a distress model."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from creditrs.models.components.expansions import KernelExpansion, add_up_to
from creditrs.models.components.folds import held_out
from creditrs.models.components.machines import expansion_of, fit_rvm, fit_svm
from creditrs.models.distress.embedding import Embedding
from creditrs.models.distress.rows import DistressRows


@dataclass(frozen=True)
class KernelPart:
    """An RBF machine on an embedding of these `inputs`, or of all if that is None."""

    embedding: Embedding
    expansion: KernelExpansion
    inputs: np.ndarray | None = None

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Score each row."""
        return self.expansion(self.embedding(values[:, self._seen]))

    def attribute(self, values: np.ndarray) -> tuple[float, np.ndarray]:
        """Take integrated gradients from the mean row, and carry them back through `slopes`."""
        space = self.embedding
        encoded = space.encode(values[:, self._seen])
        points, origin = space.reduce(encoded), space.reduce(space.reference[None])
        shares = self.expansion.attribute(points, origin[0])
        if space.slopes is not None:
            steps = points - origin
            gradients = np.divide(shares, steps, out=np.zeros_like(shares), where=steps != 0)
            carried = (encoded - space.reference) * (gradients @ space.slopes.T)
            shares = add_up_to(carried, shares.sum(axis=1))
        of_inputs = np.zeros(values.shape)
        of_inputs[:, self._seen] = space.encode.by_input(shares)
        return float(self.expansion(origin)[0]), of_inputs

    @property
    def _seen(self) -> np.ndarray | slice:
        return slice(None) if self.inputs is None else self.inputs


@dataclass(frozen=True)
class Machines:
    """Fits RVMs or, given `C`, SVMs to the rows' `points`.

    A machine's time grows with the square of its rows, so it gets a sample of at most `size`.
    With `balanced`, an SVM weighs the two classes alike.
    """

    rows: DistressRows
    points: np.ndarray
    size: int
    balanced: bool = True

    def fit(
        self, among: np.ndarray | None, gamma: float, C: float | None = None
    ) -> tuple[KernelExpansion, bool]:
        """Fit to a mask of the rows, or to all. Also return whether the machine converged."""
        drawn, offset = self.rows.sample(self.size, among)
        points, labels = self.points[drawn], self.rows.distressed[drawn]
        if C is not None:
            weights, bias = fit_svm(points, labels, gamma, C, self.balanced)
            return expansion_of(points, weights, bias, gamma), True
        weights, bias, converged = fit_rvm(points, labels, gamma, self.rows.worth)
        return expansion_of(points, weights, bias + offset, gamma), converged

    def held_out(self, folds: np.ndarray, **settings: float) -> np.ndarray:
        """Score each row by a machine that has not seen its fold."""
        return held_out(
            folds, lambda train, test: self.fit(train, **settings)[0](self.points[test])
        )

    def on_sample(self, size: int) -> Self:
        """Keep at most `size` of the rows, sparing the rarer class."""
        if len(self.rows) <= size:
            return self
        drawn, _ = self.rows.sample(size)
        return type(self)(self.rows.take(drawn), self.points[drawn], self.size, self.balanced)
