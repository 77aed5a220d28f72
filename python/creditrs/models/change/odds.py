"""The probabilities of the three changes, from the odds of each move against none."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from creditrs.data.ratings.later import DOWNGRADE, NO_CHANGE, UPGRADE
from creditrs.models.components.curves import Linear
from creditrs.models.components.kernels import KernelExpansion, add_up_to
from creditrs.models.components.ordered_logit import SlopePrior, fit_logistic, softmax
from creditrs.models.ordered import expected

# The points and weights with which a slope is averaged along a path, by Gauss-Legendre quadrature.
_PATH = np.polynomial.legendre.leggauss(8)


@dataclass(frozen=True)
class Odds:
    """Probabilities from the log-odds of a downgrade and of an upgrade, each against no change."""

    down: Linear | KernelExpansion
    up: Linear | KernelExpansion

    @classmethod
    def fit(cls, X: np.ndarray, changes: np.ndarray, prior: SlopePrior) -> Self:
        """Fit two logistic regressions. A positive sign or mean in the prior favours an upgrade."""
        of_downgrade = replace(prior, signs=-prior.signs, mean=-prior.mean)
        return cls(
            log_odds(X, changes, DOWNGRADE, of_downgrade), log_odds(X, changes, UPGRADE, prior)
        )

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Return rows x changes."""
        return softmax(self._log_odds(X))

    def attribute(self, X: np.ndarray) -> tuple[float, np.ndarray]:
        """Split the expected class by integrated gradients from the average row, which is 0."""
        centre = np.zeros((1, X.shape[1]))
        start, end = self._log_odds(centre), self._log_odds(X)
        slopes = np.zeros(end.shape)
        for node, span in zip(*_PATH, strict=True):
            chances = softmax(start + (node + 1) / 2 * (end - start))
            slopes += span / 2 * chances * (np.arange(3) - expected(chances)[:, None])
        parts = slopes[:, [DOWNGRADE]] * self.down.attribute(X, centre[0])
        parts += slopes[:, [UPGRADE]] * self.up.attribute(X, centre[0])
        base = float(expected(softmax(start))[0])
        return base, add_up_to(parts, expected(softmax(end)) - base)

    def _log_odds(self, X: np.ndarray) -> np.ndarray:
        return np.column_stack([self.down(X), np.zeros(len(X)), self.up(X)])


def log_odds(X: np.ndarray, changes: np.ndarray, change: int, prior: SlopePrior) -> Linear:
    """Fit the log-odds of `change` against none."""
    rows = (changes == change) | (changes == NO_CHANGE)
    return fit_logistic(X[rows], changes[rows] == change, prior)
