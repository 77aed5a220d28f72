"""The plain challengers of the distress study."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.linear_model import LogisticRegression

from creditrs.models.components.expansions import Linear
from creditrs.models.distress.base import Blend, DistressClassifier
from creditrs.models.distress.embedding import Embedding
from creditrs.models.distress.training import Training, calibrate
from creditrs.models.distress.trees import ForestPart, TreeInputs


@dataclass(frozen=True)
class LinearPart:
    """Logistic regression on an embedding without reduction."""

    embedding: Embedding
    linear: Linear

    @classmethod
    def fit(
        cls, embedding: Embedding, points: np.ndarray, distressed: np.ndarray, C: float = 1.0
    ) -> Self:
        """Fit to rows that are already embedded."""
        # A weight on every row acts as C does, a parameter that scikit-learn 1.10 deprecates.
        fitted = LogisticRegression(max_iter=1000).fit(points, distressed, np.full(len(points), C))
        return cls(embedding, Linear.from_logistic(fitted))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Score each row."""
        return self.linear(self.embedding(values))

    def attribute(self, values: np.ndarray) -> tuple[float, np.ndarray]:
        """Return exact Shapley values against the mean row."""
        space = self.embedding
        shares = self.linear.attribute(space(values), space.reference)
        return float(self.linear(space.reference[None])[0]), space.encode.by_input(shares)


class LogisticDistressModel(DistressClassifier):
    """Logistic regression on percentile ranks. Its parameters are those of `DistressModel`."""

    def _fit_blend(self, training: Training) -> Blend:
        embedding = Embedding.fit(training)
        part = LinearPart.fit(embedding, embedding(training.values), training.distressed)
        return Blend({"logistic": part}, {"logistic": 1.0}, 0.0)


class ForestDistressModel(DistressClassifier):
    """The curvature forest, calibrated out of bag. Its parameters are those of `DistressModel`."""

    def _fit_blend(self, training: Training) -> Blend:
        no_pairs = TreeInputs.fit(training, most=0)
        part, held_out = ForestPart.fit(training, no_pairs, 100 if self.quick else 500)
        weights, bias = calibrate(held_out[:, None], training.distressed, np.ones(1))
        return Blend({"forest": part}, {"forest": float(weights[0])}, bias)
