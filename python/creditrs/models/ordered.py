"""What the models of ordered classes share: ratings, and rating changes."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin

from creditrs.credit.classes import RatingClasses
from creditrs.credit.scales import read_ratings
from creditrs.errors import InputError
from creditrs.models.base import CreditModel, EffectWording, Rows
from creditrs.reading.codes import as_series

Classes = int | str | Sequence[Any] | RatingClasses


class OrderedModel(ClassifierMixin, CreditModel):
    """A credit model whose classes are ordered. Subclasses give `_probabilities` and `_split`."""

    @property
    def classes_(self) -> np.ndarray:
        """The labels of the classes, in the order of `predict_proba`'s columns."""
        raise NotImplementedError

    @property
    def outcomes(self) -> np.ndarray:
        """The labels of the classes."""
        return self.classes_

    def predict_proba(self, frame: Any) -> np.ndarray:
        """Return the probability of each class: rows x `classes_`."""
        return self._probabilities(self.read_rows(frame))

    def predict(self, frame: Any) -> pd.Series:
        """Return each row's class, as an ordered categorical with the index of `frame`."""
        rows = self.read_rows(frame)
        chosen = self._labelled(self._choose(self._probabilities(rows)))
        return pd.Series(chosen, rows.index, name="predicted")

    def expected_class(self, frame: Any) -> pd.Series:
        """Return the probability-weighted position in `classes_`, the first being 0."""
        rows = self.read_rows(frame)
        return pd.Series(expected(self._probabilities(rows)), rows.index, name="expected_class")

    def _choose(self, probabilities: np.ndarray) -> np.ndarray:
        """Take the median class, which has the smallest expected distance from the true one."""
        return (probabilities.cumsum(axis=1) < 0.5).sum(axis=1)

    def _accuracy(self, frame: Any, actual: np.ndarray, sample_weight: Any) -> float:
        weights = (actual >= 0) * (1 if sample_weight is None else np.asarray(sample_weight))
        return float(np.average(self.predict(frame).cat.codes == actual, weights=weights))


@dataclass(frozen=True)
class Grades:
    """The target: each row's notch on the scale and its class, both -1 where it has no rating."""

    notches: np.ndarray
    classes: np.ndarray
    n_classes: int


class GradeModel(OrderedModel):
    """A model of ratings. Subclasses give `_fit`, and have `classes` and `scale` parameters.

    Attributes
    ----------
    rating_classes_ : RatingClasses
        The division of the scale into classes.
    """

    classes: Classes
    scale: Sequence[Any] | None
    needs_lasting_moves = True

    @property
    def classes_(self) -> np.ndarray:
        """The labels of the classes, best first."""
        return np.array(self.rating_classes_.labels, dtype=object)

    @property
    def wording(self) -> EffectWording:
        """Effects are told in classes, or in notches where each is a class."""
        grade = f"the grade by {{:.2f}} {self.rating_classes_.step}"
        return EffectWording(f"improves {grade}", f"worsens {grade}")

    def fit(self, frame: Any, ratings: Any) -> Self:
        """Learn from a table and its ratings.

        Parameters
        ----------
        frame : DataFrame
            The inputs, with the `firm` and `date` columns if those are set.
        ratings : array-like
            One rating a row, matched by position, in any form that `parse_ratings` reads. A row
            without one serves only as its firm's history.
        """
        ratings = as_series(ratings)
        rows = self._fit_rows(frame, ratings, self._columns())
        if isinstance(self.classes, RatingClasses):
            self.rating_classes_ = self.classes
        else:
            self.rating_classes_ = RatingClasses.fit(ratings, self.classes, self.scale)
        grades = self._grades(ratings)
        if len(np.unique(grades.classes[grades.classes >= 0])) < 2:
            raise InputError(
                "The ratings fall in only one class, or none. Add firms with other ratings, or "
                "choose finer classes."
            )
        self._fit(rows, grades)
        return self

    def predict_range(self, frame: Any, coverage: float = 0.9) -> pd.DataFrame:
        """Return the ``best`` and ``worst`` class of a range that holds `coverage` of new firms."""
        return self.grade(frame, coverage)[["best", "worst"]]

    def grade(self, frame: Any, coverage: float = 0.9) -> pd.DataFrame:
        """Predict everything in one pass.

        Returns
        -------
        DataFrame
            ``predicted``, the range from ``best`` to ``worst``, ``expected_class``, and a
            ``p_<class>`` column for each class.
        """
        if not 0 < coverage < 1:
            raise InputError(f"coverage is a share between 0 and 1, such as 0.9, not {coverage}.")
        return self.summarise(self.read_rows(frame), coverage)

    def summarise(self, rows: Rows, coverage: float = 0.9) -> pd.DataFrame:
        """Return what `grade` does, for rows that are read already."""
        probabilities = self._probabilities(rows)
        chosen = self._choose(probabilities)
        inside = centrality(probabilities) >= min(self._least_centrality(coverage), 0.499)
        last = inside.shape[1] - 1
        columns = {
            "predicted": self._labelled(chosen),
            "best": self._labelled(np.minimum(inside.argmax(axis=1), chosen)),
            "worst": self._labelled(np.maximum(last - inside[:, ::-1].argmax(axis=1), chosen)),
            "expected_class": expected(probabilities),
        }
        return pd.DataFrame(columns | self._chances(probabilities), rows.index)

    def score(self, frame: Any, ratings: Any, sample_weight: Any = None) -> float:
        """Return the share of rated rows that are predicted in their own class."""
        return self._accuracy(frame, self._grades(as_series(ratings)).classes, sample_weight)

    def _fit(self, rows: Rows, grades: Grades) -> None:
        raise NotImplementedError

    def _columns(self) -> Sequence[Any] | None:
        """Name the inputs; None takes every column."""
        return None

    def _least_centrality(self, coverage: float) -> float:
        return (1 - coverage) / 2

    def _grades(self, ratings: pd.Series) -> Grades:
        division = self.rating_classes_
        if ratings.dtype == pd.CategoricalDtype(division.labels, ordered=True):
            notches = ratings.cat.codes.to_numpy(np.intp)
            return Grades(notches, notches, len(division.labels))
        parsed = read_ratings(ratings, division.scale)
        if len(unread := ratings[parsed["status"].to_numpy() == "unreadable"]):
            warnings.warn(
                f"{len(unread)} ratings, such as {unread.iloc[0]!r}, are unreadable and left out.",
                stacklevel=3,
            )
        classes = division.transform(parsed["rating"]).cat.codes.to_numpy(np.intp)
        return Grades(parsed["rating"].cat.codes.to_numpy(np.intp), classes, len(division.labels))


def expected(probabilities: np.ndarray) -> np.ndarray:
    """Return each row's probability-weighted class position."""
    return (probabilities * np.arange(probabilities.shape[1])).sum(axis=1)


def centrality(probabilities: np.ndarray) -> np.ndarray:
    """For each class, the smaller of the chances of it or better, and of it or worse."""
    or_better = probabilities.cumsum(axis=1)
    return np.minimum(or_better, 1 - or_better + probabilities)
