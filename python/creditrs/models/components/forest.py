"""Trees, from the curvature forest or the booster, as a part of a credit model."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from creditrs import _core
from creditrs.estimators.forest import CurvatureForestClassifier
from creditrs.models.components.expansions import Linear
from creditrs.runtime import job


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
    def fit(
        cls,
        X: np.ndarray,
        labels: np.ndarray,
        firms: np.ndarray,
        values: np.ndarray,
        **settings: Any,
    ) -> tuple[Self, np.ndarray]:
        """Grow trees on whole firms. Also return each row's result from the trees without its firm.

        `labels` are positions in `values`, and `settings` go to `CurvatureForestClassifier`.
        """
        grown = CurvatureForestClassifier(importance=False, **settings)
        grown.fit(X, labels.astype(np.intp), groups=firms)
        forest = cls(grown.trees_, np.asarray(values, float)[grown.classes_])
        return forest, Linear(forest.values, 0.0)(grown.oob_decision_function_)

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
