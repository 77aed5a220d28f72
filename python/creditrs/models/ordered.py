"""What the models of ordered classes share: ratings, and rating changes."""

from typing import Any

import numpy as np
import pandas as pd

from creditrs.models.base import CreditModel


class OrderedModel(CreditModel):
    """A credit model whose classes are ordered."""

    @property
    def classes_(self) -> np.ndarray:
        """The labels of the classes, in the order of `predict_proba`'s columns."""
        raise NotImplementedError

    @property
    def outcomes(self) -> np.ndarray:
        """The labels of the classes."""
        return self.classes_

    def predict(self, frame: Any) -> pd.Series:
        """Return each row's class, as an ordered categorical with the index of `frame`."""
        rows = self.read_rows(frame)
        chosen = self._labelled(self.choose(self.probabilities(rows)))
        return pd.Series(chosen, rows.index, name="predicted")

    def expected_class(self, frame: Any) -> pd.Series:
        """Return the probability-weighted position in `classes_`, the first being 0."""
        rows = self.read_rows(frame)
        return pd.Series(expected(self.probabilities(rows)), rows.index, name="expected_class")

    def choose(self, probabilities: np.ndarray) -> np.ndarray:
        """Return each row's median class."""
        return median(probabilities)

    def _accuracy(self, frame: Any, actual: np.ndarray, sample_weight: Any) -> float:
        weights = (actual >= 0) * (1 if sample_weight is None else np.asarray(sample_weight))
        return float(np.average(self.predict(frame).cat.codes == actual, weights=weights))


def expected(probabilities: np.ndarray) -> np.ndarray:
    """Return each row's probability-weighted class position."""
    return (probabilities * np.arange(probabilities.shape[1])).sum(axis=1)


def median(probabilities: np.ndarray) -> np.ndarray:
    """Return each row's median position, which has the least expected distance from the truth."""
    return (probabilities.cumsum(axis=1) < 0.5).sum(axis=1)
