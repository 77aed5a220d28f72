"""A weighted sum of fitted parts, and how held-out scores set its weights."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from creditrs.models.components.expansions import Linear
from creditrs.models.components.ordered_logit import SlopePrior, fit_logistic
from creditrs.models.distress.signed import SignedInputs

# A score's slope is expected near 1, give or take this, so that a few events cannot make it wild.
_SLOPE_DEVIATION = 0.5**0.5
# It stays positive, so that no ranking is turned over.
_LEAST_SLOPE = 0.05


class Part(Protocol):
    """A fitted scoring function of rows x inputs."""

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Score each row, higher for distress."""

    def attribute(self, values: np.ndarray) -> tuple[float, np.ndarray]:
        """Return a base, and rows x inputs that add up to the score less the base."""


@dataclass(frozen=True)
class Blend:
    """Log-odds of distress at the training rows' base rate: a weighted sum of named parts.

    The parts see these signed `inputs` or, if that is None, the values as they are.
    """

    parts: dict[str, Part]
    weights: dict[str, float]
    bias: float
    inputs: SignedInputs | None = None

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Score each row of what `Schema.values` gave."""
        values = self.inputs(values) if self.inputs else values
        scores = np.full(len(values), self.bias)
        for name, part in self.parts.items() if len(values) else ():
            scores += self.weights[name] * part(values)
        return scores

    def attribute(self, values: np.ndarray) -> tuple[float, np.ndarray]:
        """Return a base, and rows x inputs that add up to the score less the base."""
        seen = self.inputs(values) if self.inputs else values
        base, shares = self.bias, np.zeros(seen.shape)
        for name, part in self.parts.items() if len(values) else ():
            part_base, part_shares = part.attribute(seen)
            base += self.weights[name] * part_base
            shares += self.weights[name] * part_shares
        return base, self.inputs.by_input(shares, values) if self.inputs else shares


def calibrate(scores: np.ndarray, distressed: np.ndarray) -> tuple[float, float]:
    """Return the slope and the bias that turn held-out scores into log-odds."""
    prior = SlopePrior(_SLOPE_DEVIATION, signs=1, mean=1.0, least=_LEAST_SLOPE)
    fitted = fit_weights(scores[:, None], distressed, prior)
    return float(fitted.weights[0]), float(fitted.bias)


def fit_weights(scores: np.ndarray, distressed: np.ndarray, prior: SlopePrior) -> Linear:
    """Regress distress on columns of held-out scores, passing over rows that lack one.

    With too few firms to hold any out, the weights are the prior's.
    """
    known = ~np.isnan(scores).any(axis=1)
    if distressed[known].all() or not distressed[known].any():
        return Linear(np.full(scores.shape[1], prior.mean), 0.0)
    return fit_logistic(scores[known], distressed[known], prior)
