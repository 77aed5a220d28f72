"""The rating models that `RatingModel` is compared with."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from creditrs.estimators.forest import CurvatureForestClassifier
from creditrs.models.components.expansions import Linear
from creditrs.models.components.ordered_logit import OrderedLink
from creditrs.models.features.levels import by_input
from creditrs.models.features.schema import RankEncoder
from creditrs.models.graded import Classes, GradeModel, Grades, HeldOut
from creditrs.models.ordered import expected
from creditrs.models.rows import Rows


class MajorityModel(GradeModel):
    """Predict the commonest class, with the training shares as probabilities.

    Parameters
    ----------
    firm, date, classes, scale
        As in `RatingModel`.
    random_state : int, optional
        Not used: accepted so that all rating models are built alike.
    """

    def __init__(
        self,
        firm: Any = None,
        date: Any = None,
        classes: Classes = 5,
        scale: Sequence[Any] | None = None,
        random_state: int | None = None,
    ) -> None:
        self.firm = firm
        self.date = date
        self.classes = classes
        self.scale = scale
        self.random_state = random_state

    def _fit(self, rows: Rows, grades: Grades) -> HeldOut | None:
        counts = np.bincount(grades.classes[grades.classes >= 0], minlength=grades.n_classes)
        self.shares_ = counts / counts.sum()
        return None

    def _probabilities(self, rows: Rows) -> np.ndarray:
        return np.tile(self.shares_, (len(rows), 1))

    def _split(self, rows: Rows) -> tuple[Any, np.ndarray]:
        return expected(self.shares_[None]), np.zeros(rows.values.shape)

    def _choose(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities.argmax(axis=1)


class OrderedLogitModel(MajorityModel):
    """An ordered logit on percentile ranks and levels, which predicts the likeliest class.

    A slight ridge penalty keeps it finite on separable rows. `explain` gives the score's exact
    Shapley values against the average training row, rescaled to the expected class.

    Parameters
    ----------
    firm, date, classes, scale, random_state
        As in `MajorityModel`.
    """

    def _fit(self, rows: Rows, grades: Grades) -> None:
        rated = grades.classes >= 0
        values = rows.values if rated.all() else rows.values[rated]
        self.encoder_ = RankEncoder.fit(self.schema_, values)
        X = self.encoder_.transform(values)
        self.centre_ = X.mean(axis=0)
        self.link_, slopes = OrderedLink.fit(
            X, grades.classes[rated], grades.n_classes, np.ones(len(X)), penalty=1.0
        )
        self.linear_ = Linear(slopes, 0.0)

    def _probabilities(self, rows: Rows) -> np.ndarray:
        return self.link_.probabilities(self.linear_(self.encoder_.transform(rows.values)))

    def _split(self, rows: Rows) -> tuple[Any, np.ndarray]:
        parts = self.linear_.attribute(self.encoder_.transform(rows.values), self.centre_)
        parts = by_input(parts, self.encoder_.sources, len(self.inputs_))
        return self.link_.rescale(self.linear_(self.centre_[None])[0], parts)


class ForestRatingModel(MajorityModel):
    """The published model: a curvature forest on each row's own values, blind to class order.

    `explain` gives exact tree Shapley values.

    Parameters
    ----------
    firm, date, classes, scale
        As in `RatingModel`. With `firm`, each tree draws whole firms.
    columns : list, optional
        The inputs, all by default. With none, the model is a `MajorityModel`.
    n_estimators, bootstrap, as_published
        As in `CurvatureForestClassifier`.
    random_state : int, optional
        The seed.
    """

    # Leaves give chances of exactly 0, and one such would otherwise set a row's notch.
    _least_chance = 1e-4

    def __init__(
        self,
        firm: Any = None,
        date: Any = None,
        classes: Classes = 5,
        scale: Sequence[Any] | None = None,
        columns: Sequence[Any] | None = None,
        n_estimators: int = 500,
        bootstrap: bool = False,
        as_published: bool = False,
        random_state: int | None = None,
    ) -> None:
        super().__init__(firm, date, classes, scale, random_state)
        self.columns = columns
        self.n_estimators = n_estimators
        self.bootstrap = bootstrap
        self.as_published = as_published

    def _columns(self) -> Sequence[Any] | None:
        return self.columns

    def _fit(self, rows: Rows, grades: Grades) -> HeldOut | None:
        super()._fit(rows, grades)
        self.forest_ = None
        if not self.inputs_:
            return None
        rated = np.flatnonzero(grades.classes >= 0)
        rows = rows if len(rated) == len(rows) else rows.take(rated)
        self.forest_ = forest = CurvatureForestClassifier(
            self.n_estimators,
            bootstrap=self.bootstrap,
            as_published=self.as_published,
            importance=False,
            random_state=self.random_state,
        ).fit(
            self.schema_.frame(rows.values),
            grades.classes[rated],
            groups=None if self.firm is None else rows.firms,
        )
        out_of_bag = np.zeros((len(rated), grades.n_classes))
        out_of_bag[:, forest.classes_] = forest.oob_decision_function_
        # A row that every tree drew has no such probabilities.
        judged = out_of_bag.sum(axis=1) > 0
        if not judged.any():
            return None
        return HeldOut(rated[judged], out_of_bag[judged], np.ones(judged.sum()))

    def _probabilities(self, rows: Rows) -> np.ndarray:
        probabilities = super()._probabilities(rows)
        if self.forest_ is not None and len(rows):
            inputs = self.schema_.frame(rows.values)
            probabilities[:, self.forest_.classes_] = self.forest_.predict_proba(inputs)
        return probabilities

    def _split(self, rows: Rows) -> tuple[Any, np.ndarray]:
        if self.forest_ is None or not len(rows):
            return super()._split(rows)
        positions = self.forest_.classes_.astype(float)
        return self.forest_.shap_values(self.schema_.frame(rows.values), positions)
