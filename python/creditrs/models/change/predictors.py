"""The parts that change models blend."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from creditrs import _core
from creditrs.estimators.forest import CurvatureForestClassifier
from creditrs.models.change.labels import DOWNGRADE, NONE, UPGRADE
from creditrs.models.components.expansions import KernelExpansion, Linear, add_up_to
from creditrs.models.components.ordered_logit import OrderedLink
from creditrs.models.ordered import expected
from creditrs.runtime import job

_PATH_STEPS = 8


@dataclass(frozen=True)
class ChangeForest:
    """Trees, and the changes that they know of."""

    trees: _core.Trees
    classes: np.ndarray

    @classmethod
    def fit(
        cls, X: np.ndarray, changes: np.ndarray, firms: np.ndarray, **settings: Any
    ) -> tuple[Self, np.ndarray]:
        """Grow trees on whole firms. Also return each row's out-of-bag probabilities."""
        forest = CurvatureForestClassifier(importance=False, **settings)
        forest.fit(X, changes, groups=firms)
        held_out = np.zeros((len(X), 3))
        held_out[:, forest.classes_] = forest.oob_decision_function_
        return cls(forest.trees_, forest.classes_), held_out

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Return rows x changes."""
        probabilities = np.zeros((len(X), 3))
        probabilities[:, self.classes] = self.trees.predict(X, job(None))
        return probabilities

    def attribute(self, X: np.ndarray) -> tuple[float, np.ndarray]:
        """Split the expected class by exact tree Shapley values."""
        return self.trees.shap_values(X, self.classes.astype(float).tolist(), job(None))


@dataclass(frozen=True)
class Odds:
    """Probabilities from the log-odds of a downgrade and of an upgrade, each against no change."""

    down: Linear | KernelExpansion
    up: Linear | KernelExpansion

    @classmethod
    def fit(cls, X: np.ndarray, changes: np.ndarray, scales: np.ndarray) -> Self:
        """Fit two logistic regressions."""
        return cls(*(log_odds(X, changes, change, scales) for change in (DOWNGRADE, UPGRADE)))

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Return rows x changes."""
        return softmax(self._log_odds(X), axis=1)

    def attribute(self, X: np.ndarray) -> tuple[float, np.ndarray]:
        """Split the expected class by integrated gradients from the average row, which is 0."""
        centre = np.zeros((1, X.shape[1]))
        start, end = self._log_odds(centre), self._log_odds(X)
        slopes = np.zeros(end.shape)
        for node, span in zip(*np.polynomial.legendre.leggauss(_PATH_STEPS), strict=True):
            chances = softmax(start + (node + 1) / 2 * (end - start), axis=1)
            slopes += span / 2 * chances * (np.arange(3) - expected(chances)[:, None])
        parts = slopes[:, [DOWNGRADE]] * self.down.attribute(X, centre[0])
        parts += slopes[:, [UPGRADE]] * self.up.attribute(X, centre[0])
        base = float(expected(softmax(start, axis=1))[0])
        return base, add_up_to(parts, expected(softmax(end, axis=1)) - base)

    def _log_odds(self, X: np.ndarray) -> np.ndarray:
        return np.column_stack([self.down(X), np.zeros(len(X)), self.up(X)])


def log_odds(X: np.ndarray, changes: np.ndarray, change: int, scales: np.ndarray) -> Linear:
    """Fit the log-odds of `change` against none; `scales` are the slopes' prior deviations."""
    rows = (changes == change) | (changes == NONE)
    happened = changes[rows] == change
    if happened.all() or not happened.any():
        # Half a case on each side keeps the odds finite.
        odds = (happened.sum() + 0.5) / ((~happened).sum() + 0.5)
        return Linear(np.zeros(X.shape[1]), float(np.log(odds)))
    link, slopes = OrderedLink.fit(
        X[rows] * scales, happened.astype(int), 2, np.ones(rows.sum()), 1
    )
    return Linear(slopes * scales, -float(link.cuts[0]))
