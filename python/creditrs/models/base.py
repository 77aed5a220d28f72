"""What every credit model shares: reading a frame by column name, explaining, and saving."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from creditrs.errors import InputError
from creditrs.models.agency import AgencyInput
from creditrs.models.development import (
    Development,
    training_fingerprints,
    training_rough_fingerprints,
)
from creditrs.models.features.schema import Schema, as_frame, with_needed_columns
from creditrs.models.features.timeline import firm_codes, row_dates
from creditrs.models.profile import Profile
from creditrs.models.rows import Rows
from creditrs.models.target_copies import copies_of
from creditrs.models.units import LEAST_FIRMS, refuse_wrong_units
from creditrs.reading.codes import as_series
from creditrs.reading.dates import day_order


@dataclass(frozen=True)
class EffectWording:
    """How an input's effect is told: a phrase each way, with ``{}`` for its size, and its unit."""

    better: str
    worse: str
    unit: str
    # An effect of one, as `explain` gives it, is told as this many units of harm.
    harm: float = 1.0


class CreditModel(BaseEstimator):
    """The base of the models that take a frame.

    A subclass has `firm` and `date` parameters, and gives `outcomes`, `wording`, `_probabilities`,
    `_split` and `_choose`. Scoring and studies then use it through the public methods alone:
    `read_rows` reads a table once, and `probabilities`, `effects` and `summarise` take those rows.

    Attributes
    ----------
    schema_ : Schema
        The input columns, and the levels of those that hold text.
    profile_ : Profile
        The distribution of the training inputs.
    spec_ : Spec or None
        How a study made the inputs from its files, which scoring repeats. It is None after `fit`.
    development_ : Development or None
        The held-out figures of the study that made the model. It is None after `fit`.
    fingerprints_, rough_fingerprints_ : ndarray or None
        Hashes of each training row's numbers, by which a validation leaves those rows out.
    check_units : bool
        Whether to refuse a column that lies, as a whole, a power of ten from its training values.
        Set it to False to score such a table all the same. It is not saved.
    """

    firm: Any
    date: Any
    spec_: Any = None
    development_: Development | None = None
    # The position in `outcomes` of the event whose chance the model gives, if it is of one.
    risk_outcome: int | None = None
    # Whether the model looks through one good period, so that advice must speak of a lasting move.
    needs_lasting_moves = False
    check_units = True
    _on_trial, _needs_ranges = False, True

    def on_trial(self, ranges: bool = False) -> Self:
        """Mark a new model as one that a study only tests on held-out rows, and return it.

        It predicts as it otherwise would. Its fit skips what only scoring, memos and validation
        need, such as `profile_`, so it cannot be saved. It checks no units: both sides of a split
        come from one file, where a far shift is drift. Ranges of grades widen for gaps only with
        `ranges`.
        """
        self._on_trial, self._needs_ranges, self.check_units = True, ranges, False
        return self

    @property
    def inputs_(self) -> list[Any]:
        """The names of the input columns."""
        return self.schema_.names

    @property
    def uses_history(self) -> bool:
        """Whether predictions look at earlier rows, and so need the firm and date columns."""
        return False

    @property
    def outcomes(self) -> np.ndarray:
        """The classes in words, in the order of `predict_proba`'s columns."""
        raise NotImplementedError

    @property
    def wording(self) -> EffectWording:
        """How reasons speak of this model's effects."""
        raise NotImplementedError

    @property
    def tipping_point(self) -> float:
        """The chance of an outcome or an earlier one below which a later outcome is predicted."""
        return 0.5

    @property
    def gives_notches(self) -> bool:
        """Whether the model gives each notch of a rating scale a probability."""
        return False

    @property
    def agency_input(self) -> AgencyInput | None:
        """The input that says on whose scale to grade, which a table need not have."""
        return None

    @property
    def limits(self) -> list[str]:
        """What the training data keeps the model from claiming, in sentences."""
        return []

    def read_rows(self, table: Any, check_units: bool | None = None) -> Rows:
        """Read a table to predict on. Column order and further columns do not matter.

        `check_units` takes the place of the model's own attribute.
        """
        check_is_fitted(self)
        frame = as_frame(table)
        if not set(frame.columns.tolist()).issuperset(self.inputs_) and self.agency_input:
            frame = self.agency_input.filled(frame)
        values = self.schema_.values(frame)
        if len(frame) >= LEAST_FIRMS and (self.check_units if check_units is None else check_units):
            n_firms = frame[self.firm].nunique() if self.firm in frame.columns else len(frame)
            insist = "set model.check_units = False"
            refuse_wrong_units(self.profile_, values, self.schema_.numeric, n_firms, insist)
        if not self.uses_history or len(frame) == 1:
            return Rows(values, np.arange(len(frame)), None, frame.index)
        dates = row_dates(frame, self.date, self.day_first_)
        return Rows(values, firm_codes(frame, self.firm), dates, frame.index)

    def probabilities(self, rows: Rows, wanted: np.ndarray | None = None) -> np.ndarray:
        """Return rows x `outcomes`, or the `wanted` positions, for which the rest are history."""
        return self._probabilities(rows) if wanted is None else self._of_wanted(rows, wanted)

    def choose(self, probabilities: np.ndarray) -> np.ndarray:
        """Return the position in `outcomes` that each row of `probabilities` predicts."""
        return self._choose(probabilities)

    def effects(self, rows: Rows, wanted: np.ndarray | None = None) -> np.ndarray:
        """Return each input's part in `explain`, for all rows or for the `wanted` positions."""
        effects = self._split(rows)[1]
        return effects if wanted is None else effects[wanted]

    def summarise(self, rows: Rows, probabilities: np.ndarray) -> pd.DataFrame:
        """Lay out the `probabilities` of `rows`: ``predicted``, and last a ``p_<outcome>`` each."""
        predicted = {"predicted": self._labelled(self._choose(probabilities))}
        return pd.DataFrame(predicted | self._chances(probabilities), rows.index)

    def explain(self, frame: Any) -> pd.DataFrame:
        """Split each row's result into a ``base`` and one part an input, which add up to it.

        The result is `expected_class` for a rating or a change, and the log-odds for distress.
        What is derived from an input, such as its history, counts toward that input.
        """
        rows = self.read_rows(frame)
        base, parts = self._split(rows)
        cells = np.column_stack([np.broadcast_to(base, len(rows)), parts])
        return pd.DataFrame(cells, rows.index, ["base", *self.inputs_], copy=False)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model to a file that `creditrs.load` opens."""
        from creditrs.models.file.container import save

        check_is_fitted(self)
        save(self, path)

    def _fit_rows(self, table: Any, target: Any, columns: Sequence[Any] | None = None) -> Rows:
        """Learn the inputs: `columns`, or all but the firm, the date and the target's own."""
        frame = as_frame(table)
        if len(target) != len(frame):
            raise InputError(
                f"The table has {len(frame)} rows and the target {len(target)}. "
                "Pass one target value for each row."
            )
        if not len(frame):
            raise InputError("The table has no rows. Pass the rows to learn from.")
        named = [name for name in (self.firm, self.date) if name is not None]
        frame = with_needed_columns(frame, [*named, *(() if columns is None else columns)])
        firms = firm_codes(frame, self.firm)
        dates = None if self.date is None else row_dates(frame, self.date)
        self.day_first_ = None if dates is None else day_order(frame[self.date])
        if columns is None:
            roles = {self.firm, self.date, getattr(target, "name", None)}
            roles.update(copies_of(target, frame))
            columns = [name for name in frame.columns if name not in roles]
            if not columns:
                raise InputError("The table has no inputs. Add columns of ratios.")
        self.schema_ = Schema.fit(frame[list(columns)], firms)
        rows = Rows(self.schema_.values(frame), firms, dates, frame.index)
        self.spec_ = self.development_ = None
        if not self._on_trial:
            self._describe_training(frame, rows, target)
        return rows

    def _describe_training(self, frame: pd.DataFrame, rows: Rows, target: Any) -> None:
        """Keep the distribution of the training inputs, and the hashes of the labelled rows."""
        values, firms, dates = rows.values, rows.firms, rows.dates
        inputs = pd.DataFrame(values, columns=self.inputs_, copy=False)
        for name in inputs.columns[~self.schema_.numeric]:
            inputs[name] = pd.Categorical(frame[name])
        self.profile_ = Profile.fit(inputs, None if self.firm is None else firms, dates)
        labelled = as_series(target).notna().to_numpy()
        numbers = values[np.ix_(labelled, self.schema_.numeric)]
        self.fingerprints_ = training_fingerprints(numbers)
        days = None if dates is None else dates[labelled]
        self.rough_fingerprints_ = training_rough_fingerprints(numbers, days)

    def _copy_fitted(self, other: "CreditModel") -> None:
        """Take over what a new model has learned so far, such as the inputs of the same table."""
        for name, learned in vars(other).items():
            if name.endswith("_"):
                setattr(self, name, learned)

    def _probabilities(self, rows: Rows) -> np.ndarray:
        raise NotImplementedError

    def _of_wanted(self, rows: Rows, wanted: np.ndarray) -> np.ndarray:
        """Give the probabilities of some rows. A model that reads history can skip the others."""
        return self._probabilities(rows)[wanted]

    def _split(self, rows: Rows) -> tuple[Any, np.ndarray]:
        """Return the base, and rows x inputs, which add up to the result that `explain` splits."""
        raise NotImplementedError

    def _choose(self, probabilities: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _labelled(self, positions: np.ndarray) -> pd.Categorical:
        return pd.Categorical.from_codes(positions, dtype=_ordered_type(*self.outcomes.tolist()))

    def _chances(self, probabilities: np.ndarray) -> dict[str, np.ndarray]:
        return {f"p_{label}": p for label, p in zip(self.outcomes, probabilities.T, strict=True)}


@lru_cache(maxsize=64, typed=True)  # Checking the labels takes longer than scoring one row.
def _ordered_type(*labels: Any) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(list(labels), ordered=True)
