"""The recommended model of rating changes."""

from typing import Any

import numpy as np
from scipy.special import softmax

from creditrs.models.change.base import SignalClassifier
from creditrs.models.change.predictors import ChangeForest, Odds
from creditrs.models.change.signals import LEADING
from creditrs.threads import map_threads

_FOLDS = 4
_VALIDATION_ROWS = 20_000
# The prior deviation of a leading signal's slope, and of all the other slopes together.
_PRIORS = [(0.06, 0.15), (0.3, 0.1), (0.2, 0.5)]
_FOREST_SHARES = np.linspace(0.1, 0.9, 5)
# With few changes to go by, the regression is the safer part.
_FOREST_PRIOR = np.array([8, 4, 2, 1, 0.5])
# Neighbouring rows of a firm share most of their horizon, so several count as one observation.
_ROWS_PER_OBSERVATION = 6


class ChangeModel(SignalClassifier):
    """Predict whether a rating goes down, stays or goes up within a horizon.

    It sees each ratio and its rank within the firm's past, the current rating and its past, the
    other agencies' recent ratings, and the gap between the rating and the grade that the ratios
    deserve. It blends logistic regression with a forest, by their fit on held-out firms.

    Parameters
    ----------
    firm, date, rating : str
        The columns that name the firm, and give the date and the rating in force on it.
    random_state : int, optional
        The seed.
    horizon : int, default=12
        Months ahead.
    agency : str or None, default="auto"
        The column that names the agency. By default it is found by its header or its values.
    scale : sequence, optional
        The grades of an internal scale, best first.
    n_estimators : int, default=200
        The number of trees.

    Attributes
    ----------
    classes_ : ndarray
        Downgrade, none and upgrade, so `expected_class` is below 1 where a downgrade is the
        likelier move.
    agency_ : str or None
        The agency column in use.

    Notes
    -----
    `explain` uses exact tree Shapley values for the forest, and integrated gradients from the
    average training row for the regression. The gap's part goes to the inputs that widen it.

    Examples
    --------
    >>> from creditrs.datasets import make_rating_panel
    >>> panel = make_rating_panel(40, 16)
    >>> ChangeModel("firm", "date", "rating").fit(panel).predict_proba(panel).shape[1]
    3
    """

    def _learn(
        self, X: np.ndarray, changes: np.ndarray, firms: np.ndarray, seed: int
    ) -> tuple[list[Any], np.ndarray]:
        forest, by_forest = ChangeForest.fit(
            X,
            changes,
            firms,
            n_estimators=self.n_estimators,
            split="curvature",
            alpha=1,
            max_features=0.3,
            min_samples_leaf=max(8, len(X) // 1000),
            random_state=seed,
        )
        few = slice(_VALIDATION_ROWS)
        by_regression = _held_out(X[few], changes[few], firms[few])
        actual = np.eye(3, dtype=bool)[changes[few]]
        shares = _FOREST_SHARES[:, None, None]
        chances = (1 - shares) * by_regression[:, actual] + shares * by_forest[few][actual]
        evidence = np.nansum(np.log(chances), axis=2) / _ROWS_PER_OBSERVATION
        belief = softmax(evidence + np.log(_FOREST_PRIOR)[:, None])
        share, of_priors = belief.sum(axis=1) @ _FOREST_SHARES, belief.sum(axis=0)
        prior = np.exp(of_priors @ np.log(_PRIORS))
        return [_regression(X, changes, *prior), forest], np.array([1 - share, share])


def _regression(X: np.ndarray, changes: np.ndarray, leading: float, others: float) -> Odds:
    rest = X.shape[1] - LEADING
    scales = np.r_[np.full(LEADING, leading), np.full(rest, others / max(1, rest) ** 0.5)]
    return Odds.fit(X, changes, scales)


def _held_out(X: np.ndarray, changes: np.ndarray, firms: np.ndarray) -> np.ndarray:
    """Return priors x rows x changes, each row predicted without its firm."""
    probabilities = np.empty((len(_PRIORS), len(X), 3))

    def fill(fold: int) -> None:
        test = firms % _FOLDS == fold
        for held, prior in zip(probabilities, _PRIORS, strict=True):
            held[test] = _regression(X[~test], changes[~test], *prior)(X[test])

    map_threads(fill, range(_FOLDS))
    return probabilities
