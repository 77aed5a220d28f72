"""Logistic regression on ranks, as a part of a distress model."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from creditrs.models.components.expansions import Linear
from creditrs.models.components.folds import held_out
from creditrs.models.components.ordered_logit import SlopePrior, fit_logistic
from creditrs.models.distress.embedding import Embedding, embed
from creditrs.models.distress.rows import DistressRows


@dataclass(frozen=True)
class LinearPart:
    """Logistic regression on an embedding without reduction."""

    embedding: Embedding
    linear: Linear

    @classmethod
    def fit(cls, rows: DistressRows, row_weight: float, among: np.ndarray | None = None) -> Self:
        """Fit to a mask of the rows, or to all. A slope's prior deviation is 1."""
        embedding, points = embed(rows)
        chosen = slice(None) if among is None else among
        prior = SlopePrior(1.0, rows.signs[embedding.encode.sources])
        linear = fit_logistic(points[chosen], rows.distressed[chosen], prior, row_weight)
        return cls(embedding, linear)

    @classmethod
    def held_out(cls, rows: DistressRows, row_weight: float, folds: np.ndarray) -> np.ndarray:
        """Score each row by a regression that has not seen its fold."""
        points = embed(rows)[1]
        return held_out(
            folds, lambda train, test: cls.fit(rows, row_weight, train).linear(points[test])
        )

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Score each row."""
        return self.linear(self.embedding(values))

    def attribute(self, values: np.ndarray) -> tuple[float, np.ndarray]:
        """Return exact Shapley values against the mean row."""
        space = self.embedding
        shares = self.linear.attribute(space(values), space.reference)
        return float(self.linear(space.reference[None])[0]), space.encode.by_input(shares)
