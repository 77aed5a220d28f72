"""What the models of ratings share: classes, the notches within them, and ranges of both."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd

from creditrs.credit.classes import RatingClasses
from creditrs.credit.scales import NOTCHES, read_ratings
from creditrs.errors import InputError
from creditrs.models.agency import AgencyInput
from creditrs.models.base import EffectWording, fit_together
from creditrs.models.components.ordered_logit import OrderedLink, rescaled
from creditrs.models.limits import Limits
from creditrs.models.medians import grade_medians, sector_medians
from creditrs.models.notches import Notches, risk_scores
from creditrs.models.ordered import OrderedModel, expected, median
from creditrs.models.ranges import GAP_MARGIN, GapDoubt, central_range, widened
from creditrs.models.rows import Rows
from creditrs.models.training import Training
from creditrs.parameters import draw_seed
from creditrs.reading.codes import as_series
from creditrs.threads import call_together

Classes = int | str | Sequence[Any] | RatingClasses

# The notches and the doubt about gaps have few parameters, which so many rows settle.
_CALIBRATION_ROWS = 4000


@dataclass(frozen=True)
class HeldOut:
    """Some rated rows by position, with the class probabilities that they got as new firms."""

    rows: np.ndarray
    probabilities: np.ndarray
    weights: np.ndarray


class GradeModel(OrderedModel):
    """A model of ratings. Subclasses give `_fit_classes`, and have `classes` and `scale`.

    Attributes
    ----------
    scorer_, link_ : Scorer, OrderedLink
        The score, and the ordered logit that turns it into probabilities.
    rating_classes_ : RatingClasses
        The division of the scale into classes.
    notches_ : Notches or None
        The division of each class's probability among its notches.
    limits_ : Limits or None
        The rules by which scoring limits the grades. The methods here do not apply them.
    grade_medians_, sector_medians_ : dict
        For each letter grade with enough training firms, the median of each input.
    """

    classes: Classes
    scale: Sequence[Any] | None
    random_state: Any
    link_: OrderedLink
    needs_lasting_moves = True
    # Below this, the model's probabilities are rounding or noise, and say nothing of its score.
    _least_chance = 1e-9
    # The calibration of the range of classes, which a model that validates itself sets.
    centralities_: np.ndarray | None = None
    # The training rows from which a model on trial has yet to learn the doubt that gaps cause.
    _rows_to_blank: np.ndarray | None = None

    @property
    def classes_(self) -> np.ndarray:
        """The labels of the classes, best first."""
        return np.array(self.rating_classes_.labels, dtype=object)

    @property
    def wording(self) -> EffectWording:
        """Effects are told in classes, or in notches where each is a class."""
        step = self.rating_classes_.step
        grade = f"the grade by {{:.2f}} {step}"
        return EffectWording(f"improves {grade}", f"worsens {grade}", f"{step}es")

    @property
    def gives_notches(self) -> bool:
        """Whether the model learned notches, or has one class for each."""
        self.check_fitted()
        return self.notches_ is not None or self.rating_classes_.step == "notch"

    @property
    def notch_labels(self) -> list[Any]:
        """The grades of the scale, best first."""
        return list(self.rating_classes_.scale or NOTCHES)

    @property
    def agency_input(self) -> AgencyInput | None:
        """The input that names the agency, if the training ratings came from several."""
        return AgencyInput.find(self.schema_, self.profile_)

    @property
    def used_inputs(self) -> list[Any]:
        """The inputs whose lack counts towards not rating a firm."""
        return self.inputs_

    @property
    def limits(self) -> list[str]:
        """Say if training had only letters, or only part of the scale."""
        if self.notches_ is None:
            return []
        return self.notches_.limits(self.rating_classes_.scale)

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
        fit_together([self], frame, ratings)
        return self

    def probabilities(self, rows: Rows, wanted: np.ndarray | None = None) -> np.ndarray:
        """Return rows x classes, or the `wanted` positions, for which the rest are history."""
        return self.link_.probabilities(self.scorer_(rows, wanted))

    def predict_range(self, frame: Any, coverage: float = 0.9) -> pd.DataFrame:
        """Return the ``best`` and ``worst`` class of a range that holds `coverage` of new firms."""
        return self.grade(frame, coverage)[["best", "worst"]]

    def notch_probabilities(self, frame: Any) -> pd.DataFrame:
        """Return each row's probability of each notch of the scale, whatever the classes are.

        The notches of a class add up to its probability, except that a row which lacks inputs has
        them spread wider, and leaning to the worse. A notch that training never saw has none.
        """
        rows = self.read_rows(frame)
        chances = self.notch_chances(rows, self.probabilities(rows))
        return pd.DataFrame(chances, rows.index, self.notch_labels)

    def notch_chances(self, rows: Rows, probabilities: np.ndarray) -> np.ndarray:
        """Return `notch_probabilities` for `rows` whose classes have these `probabilities`."""
        return widened(self.split_classes(probabilities), self._doubt(rows), GAP_MARGIN)

    def split_classes(self, probabilities: np.ndarray) -> np.ndarray:
        """Divide the probabilities of the classes among their notches."""
        if not self.gives_notches:
            raise InputError(
                "This model knows classes alone, since creditrs 0.1.0 saved it or it was given "
                "classes for ratings. Fit it again on the ratings themselves."
            )
        return probabilities if self.notches_ is None else self.notches_(probabilities)

    def grade(self, frame: Any, coverage: float = 0.9) -> pd.DataFrame:
        """Predict everything in one pass. A row that lacks inputs gets wider ranges.

        Returns
        -------
        DataFrame
            ``predicted``, the range from ``best`` to ``worst``, and ``expected_class``; the median
            ``notch``, the range from ``best_notch`` to ``worst_notch``, and ``expected_notch``, 0
            being the best; and a ``p_<class>`` column for each class.
        """
        if not 0 < coverage < 1:
            raise InputError(f"coverage is a share between 0 and 1, such as 0.9, not {coverage}.")
        rows = self.read_rows(frame)
        return self.summarise(rows, self.probabilities(rows), coverage)

    def summarise(
        self, rows: Rows, probabilities: np.ndarray, coverage: float = 0.9
    ) -> pd.DataFrame:
        """Lay out the `probabilities` of `rows` as `grade` does."""
        chosen, doubt = self.choose(probabilities), self._doubt(rows)
        ends = central_range(probabilities, chosen, doubt, coverage, self.centralities_)
        grades = map(self._labelled, (chosen, *ends))
        columns: dict[str, Any] = dict(zip(("predicted", "best", "worst"), grades, strict=True))
        columns["expected_class"] = expected(probabilities)
        if self.gives_notches:
            columns |= self._notch_columns(self.split_classes(probabilities), doubt, coverage)
        return pd.DataFrame(columns | self._chances(probabilities), rows.index)

    def score(self, frame: Any, ratings: Any, sample_weight: Any = None) -> float:
        """Return the share of rated rows that are predicted in their own class."""
        return self._accuracy(frame, self._grades(as_series(ratings))[0], sample_weight)

    def _read_training(self, frame: Any, target: Any) -> Training:
        ratings = as_series(target)
        rows, describe = self._fit_rows(frame, ratings, self._columns())
        if isinstance(self.classes, RatingClasses):
            self.rating_classes_ = self.classes
        else:
            self.rating_classes_ = RatingClasses.fit(ratings, self.classes, self.scale)
        classes, notches = self._grades(ratings)
        if len(np.unique(classes[classes >= 0])) < 2:
            raise InputError(
                "The ratings fall in only one class, or none. Add firms with other ratings, or "
                "choose finer classes."
            )
        in_notches = notches is not None
        notches = classes if notches is None else notches
        seed = draw_seed(self.random_state)
        return Training(self.schema_, rows, classes, notches, seed, describe, in_notches)

    def _fit(self, training: Training) -> None:
        held = self._fit_classes(training)
        if held is None:
            rated = _few(np.flatnonzero(training.classes >= 0))
            held = HeldOut(rated, self.probabilities(training.rows, rated), np.ones(len(rated)))
        values = training.rows.values[_few(held.rows)]
        call_together(lambda: self._fit_notches(training, held), lambda: self._fit_doubt(values))
        rated = training.rows.values[_few(np.flatnonzero(training.classes >= 0))]
        ratios = dict(zip(self.inputs_, self.input_ratios, strict=True))
        used = set(self.used_inputs).intersection(compress(self.inputs_, self.schema_.numeric))
        self.limits_: Limits | None = Limits.fit(ratios, rated, used)

    def _fit_classes(self, training: Training) -> HeldOut | None:
        """Set `scorer_` and `link_`. A model too simple to overfit need not hold out any rows."""
        raise NotImplementedError

    def _split(self, rows: Rows, wanted: np.ndarray | None) -> tuple[Any, np.ndarray]:
        return rescaled(self.link_.expected, *self.scorer_.attribute(rows, wanted))

    def _fit_notches(self, training: Training, held: HeldOut) -> None:
        """Learn the notches, and what each grade looks like."""
        self.notches_: Notches | None = None
        self.grade_medians_: dict[str, np.ndarray] = {}
        self.sector_medians_: dict[str, np.ndarray] = {}
        if not training.in_notches:
            return
        rows, division = training.rows, self.rating_classes_
        seen = np.isin(np.arange(len(self.notch_labels)), training.notches)
        self.notches_ = Notches.fit(
            division.starts,
            seen,
            held.probabilities,
            training.notches[held.rows],
            held.weights,
            rows.firms[held.rows],
            self._least_chance,
        )
        if not self._on_trial:
            few, ratios = _few(held.rows), self.input_ratios
            values, notches, firms = rows.values_of(few), training.notches[few], rows.firms[few]
            self.grade_medians_ = grade_medians(ratios, values, notches, firms, division)
            self.sector_medians_ = sector_medians(ratios, values, firms, self.schema_)

    def _fit_doubt(self, values: np.ndarray) -> None:
        """Learn the doubt that gaps cause, from some training `values`."""
        self.gap_doubt_: GapDoubt | None = None
        if self._needs_ranges and self._on_trial:
            # Measuring it takes thousands of scores, and test rows often have no gap.
            self._rows_to_blank = values
        elif self._needs_ranges:
            self.gap_doubt_ = GapDoubt.fit(values, self._risk_alone)

    def _risk_alone(self, values: np.ndarray) -> np.ndarray:
        """Score each row of `values` as a firm without a past."""
        return risk_scores(self.probabilities(Rows.alone(values)), self._least_chance)

    def _notch_columns(
        self, chances: np.ndarray, doubt: np.ndarray, coverage: float
    ) -> dict[str, Any]:
        centralities = self.centralities_ if self.notches_ is None else self.notches_.centralities
        notch, scale = median(chances), pd.CategoricalDtype(self.notch_labels, ordered=True)
        best, worst = central_range(chances, notch, doubt, coverage, centralities)
        positions = {"notch": notch, "best_notch": best, "worst_notch": worst}
        grades = {name: pd.Categorical.from_codes(p, dtype=scale) for name, p in positions.items()}
        return grades | {"expected_notch": expected(widened(chances, doubt, GAP_MARGIN))}

    def _doubt(self, rows: Rows) -> np.ndarray:
        if self._rows_to_blank is not None and np.isnan(rows.values).any():
            self.gap_doubt_ = GapDoubt.fit(self._rows_to_blank, self._risk_alone)
            self._rows_to_blank = None
        return np.zeros(len(rows)) if self.gap_doubt_ is None else self.gap_doubt_(rows)

    def _columns(self) -> Sequence[Any] | None:
        """Name the inputs; None takes every column."""
        return None

    def _grades(self, ratings: pd.Series) -> tuple[np.ndarray, np.ndarray | None]:
        """Give each row its class and, unless the ratings are classes, its notch; -1 for none."""
        division = self.rating_classes_
        if _is_graded_as(ratings, division.labels):
            classes = ratings.cat.codes.to_numpy(np.intp)
            return classes, classes if division.step == "notch" else None
        # A study has read the ratings already, and passes them to some fifty fits.
        if not _is_graded_as(ratings, division.scale or NOTCHES):
            parsed = read_ratings(ratings, division.scale)
            if len(unread := ratings[parsed["status"].array == "unreadable"]):
                some = f"{len(unread)} ratings, such as {unread.iloc[0]!r}"
                warnings.warn(f"{some}, are unreadable and left out.", stacklevel=5)
            ratings = parsed["rating"]
        notches = ratings.cat.codes.to_numpy(np.intp)
        return np.searchsorted(division.starts, notches, side="right") - 1, notches


def _is_graded_as(ratings: pd.Series, grades: Sequence[Any]) -> bool:
    """Tell an ordered categorical of exactly these `grades`."""
    ordered = getattr(ratings.dtype, "ordered", False)
    return bool(ordered) and ratings.cat.categories.tolist() == list(grades)


def _few(rows: np.ndarray) -> np.ndarray:
    """Thin out `rows` evenly, to `_CALIBRATION_ROWS` at most."""
    return rows[:: 1 + len(rows) // _CALIBRATION_ROWS]
