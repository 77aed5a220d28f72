"""Trees, from the curvature forest or the booster, as a part of a credit model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from creditrs import _core
from creditrs.estimators.growth import Growth, TrainingSet
from creditrs.models.components.curves import Linear
from creditrs.models.components.ordered_logit import logit, rescaled
from creditrs.runtime import job

# A forest's probability stays this far from 0 and 1, so that its log-odds are finite.
_MARGIN = 0.004


@dataclass(frozen=True)
class BoosterSettings:
    """How a booster grows. rust/boosting/fit.rs describes each setting."""

    rounds: int
    learning_rate: float
    max_leaves: int
    min_leaf: int
    l2: float
    bins: int
    tree_columns: int
    node_columns: int
    seed: int


@dataclass(frozen=True)
class Forest:
    """Trees whose result is the mean of their classes' `values`, weighted by probability.

    `values` has a number or a row for each class that the trees know: ``[0, 1]`` gives the
    probability of the second class, and an identity matrix gives every probability. A booster has
    one output, which its one value scales. The trees see these `columns` of their input, or all if
    that is None.
    """

    trees: _core.Trees
    values: np.ndarray
    columns: np.ndarray | None = None

    @classmethod
    def grow(
        cls,
        X: np.ndarray,
        labels: np.ndarray,
        firms: np.ndarray | None,
        values: np.ndarray,
        growth: Growth,
        categorical: Sequence[int] = (),
        signs: np.ndarray | int = 0,
    ) -> tuple[Self, np.ndarray]:
        """Grow trees on whole firms. Also return each row's result from the trees without its firm.

        `labels` are positions in `values`, and `categorical` lists the columns of level codes. The
        result is NaN for a row that every tree drew.
        """
        labels = labels.astype(np.intp)
        training = TrainingSet.of(X, labels, firms, categorical, signs)
        trees, out_of_bag, _ = _core.fit_forest(training, growth.settings(training), [], job(None))
        forest = cls(trees, np.asarray(values, float)[np.unique(labels)])
        return forest, Linear(forest.values, 0.0)(out_of_bag)

    @classmethod
    def boost(
        cls,
        X: np.ndarray,
        target: np.ndarray | tuple[np.ndarray, np.ndarray],
        signs: np.ndarray,
        settings: BoosterSettings,
        columns: np.ndarray | None = None,
    ) -> Self:
        """Boost the log-odds of true and false labels, or the mean of numbers with their weights.

        The result never falls as a column with a sign of +1 rises, and never rises with one of -1.
        """
        if columns is not None:
            X, signs = X.take(columns, axis=1), signs[columns]
        trees = _core.fit_booster(X, target, signs.astype(int).tolist(), settings, job(None))
        return cls(trees, np.ones(1), columns)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Return each row's result."""
        return Linear(self.values, 0.0)(self.trees.predict(self._seen(X), job(None)))

    def attribute(self, X: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the mean training result, and exact tree Shapley values for the columns of `X`.

        Where the results are probabilities, what is split is the expected position among them.
        """
        values = self.values
        weights = values if values.ndim == 1 else values @ np.arange(values.shape[1])
        base, seen = self.trees.shap_values(self._seen(X), weights.tolist(), job(None))
        if self.columns is None:
            return base, seen
        parts = np.zeros(X.shape)
        parts[:, self.columns] = seen
        return base, parts

    def _seen(self, X: np.ndarray) -> np.ndarray:
        return X if self.columns is None else X.take(self.columns, axis=1)


@dataclass(frozen=True)
class ForestOdds:
    """The log-odds of the probability that a `forest` gives."""

    forest: Forest

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Score each row."""
        return forest_log_odds(self.forest(X))

    def attribute(self, X: np.ndarray) -> tuple[float, np.ndarray]:
        """Stretch the probability's exact tree Shapley values to the scale of log-odds."""
        return rescaled(forest_log_odds, *self.forest.attribute(X))


def forest_log_odds(probabilities: np.ndarray) -> np.ndarray:
    """Return finite log-odds, even where every tree agrees."""
    return logit(_MARGIN + (1 - 2 * _MARGIN) * probabilities)
