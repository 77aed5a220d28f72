"""The rating models that `RatingModel` is compared with."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from creditrs.estimators.growth import Growth
from creditrs.models.components.curves import Curves, Linear
from creditrs.models.components.ordered_logit import OrderedLink
from creditrs.models.components.trees import Forest
from creditrs.models.features.encoder import Features
from creditrs.models.graded import Classes, GradeModel, HeldOut
from creditrs.models.ordered import expected
from creditrs.models.rows import Rows
from creditrs.models.scorer import Scorer
from creditrs.models.training import Training


@dataclass(eq=False, repr=False)
class Baseline(GradeModel):
    """A plain model of ratings, without signs, which predicts the likeliest class.

    Parameters
    ----------
    firm, date, classes, scale
        As in `RatingModel`.
    random_state : int, optional
        Not used: accepted so that all rating models are built alike.
    """

    firm: Any = None
    date: Any = None
    classes: Classes = 5
    scale: Sequence[Any] | None = None
    random_state: int | None = None

    def choose(self, probabilities: np.ndarray) -> np.ndarray:
        """Return each row's likeliest class."""
        return probabilities.argmax(axis=1)


class MajorityModel(Baseline):
    """Predict the commonest class, with the training shares as probabilities.

    Parameters
    ----------
    firm, date, classes, scale, random_state
        As in `RatingModel`.
    """

    def probabilities(self, rows: Rows, wanted: np.ndarray | None = None) -> np.ndarray:
        """Return the training shares, once for each row."""
        return np.tile(self.shares_, (len(rows if wanted is None else wanted), 1))

    def _fit_classes(self, training: Training) -> HeldOut | None:
        counts = np.bincount(training.classes[training.classes >= 0], minlength=len(self.classes_))
        self.shares_ = counts / counts.sum()
        return None

    def _split(self, rows: Rows, wanted: np.ndarray | None) -> tuple[Any, np.ndarray]:
        return expected(self.shares_[None]), np.zeros(_values(rows, wanted).shape)


class OrderedLogitModel(Baseline):
    """An ordered logit on percentile ranks and levels, which predicts the likeliest class.

    A slight ridge penalty keeps it finite on separable rows. `explain` gives the score's exact
    Shapley values against the average training row, rescaled to the expected class.

    Parameters
    ----------
    firm, date, classes, scale, random_state
        As in `RatingModel`.
    """

    def _fit_classes(self, training: Training) -> None:
        rated = np.flatnonzero(training.classes >= 0)
        features = Features.percentiles(self.schema_, training.rows.values[rated])
        X = features.of_rows(training.rows, rated)
        self.link_, slopes = OrderedLink.fit(
            X, training.classes[rated], len(self.classes_), np.ones(len(X)), penalty=1.0
        )
        self.scorer_ = Scorer.of(features, Curves.straight(Linear(slopes, 0.0), X.mean(axis=0)))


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

    def _fit_classes(self, training: Training) -> HeldOut | None:
        super()._fit_classes(training)
        self.trees_: Forest | None = None
        if not self.inputs_:
            return None
        rated = np.flatnonzero(training.classes >= 0)
        self.trees_, out_of_bag = Forest.grow(
            training.rows.values_of(rated),
            training.classes[rated],
            None if self.firm is None else training.rows.firms[rated],
            np.eye(len(self.classes_)),
            Growth(
                self.n_estimators,
                self.random_state,
                bootstrap=self.bootstrap,
                as_published=self.as_published,
            ),
            categorical=np.flatnonzero(~self.schema_.numeric).tolist(),
        )
        # A row that every tree drew has no such probabilities.
        judged = out_of_bag.sum(axis=1) > 0
        if not judged.any():
            return None
        return HeldOut(rated[judged], out_of_bag[judged], np.ones(judged.sum()))

    def probabilities(self, rows: Rows, wanted: np.ndarray | None = None) -> np.ndarray:
        """Return rows x classes, for all rows or the `wanted` ones."""
        values = _values(rows, wanted)
        if self.trees_ is None or not len(values):
            return super().probabilities(rows, wanted)
        return self.trees_(values)

    def _split(self, rows: Rows, wanted: np.ndarray | None) -> tuple[Any, np.ndarray]:
        values = _values(rows, wanted)
        if self.trees_ is None or not len(values):
            return super()._split(rows, wanted)
        return self.trees_.attribute(values)


def _values(rows: Rows, wanted: np.ndarray | None) -> np.ndarray:
    return rows.values if wanted is None else rows.values[wanted]
