"""What every credit model shares: reading a frame by column name, explaining, and saving."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from operator import eq
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd

from creditrs.credit.ratios import Ratio, find_ratio
from creditrs.errors import InputError
from creditrs.models.agency import AgencyInput
from creditrs.models.description import Description, describe
from creditrs.models.development import Development
from creditrs.models.estimator import Classifier
from creditrs.models.features.schema import Schema, as_frame, with_needed_columns
from creditrs.models.features.signs import read_choices
from creditrs.models.rows import Rows, firm_codes, row_dates
from creditrs.models.scorer import Scorer
from creditrs.models.training import Training
from creditrs.models.units import LEAST_FIRMS, firms_for_units, refuse_wrong_units
from creditrs.reading.codes import as_series, code, map_distinct
from creditrs.reading.dates import day_order
from creditrs.threads import one_blas_thread

# A column is compared with the target on so many rows first, which rules out nearly all.
_FIRST_ROWS = 16


@dataclass(frozen=True)
class EffectWording:
    """How an input's effect is told: a phrase each way, with ``{}`` for its size, and its unit."""

    better: str
    worse: str
    unit: str
    # An effect of one, as `explain` gives it, is told as this many units of harm.
    harm: float = 1.0


class CreditModel(Classifier):
    """The base of the models that take a frame.

    A model is a `Scorer`, and a link from its score to the chances of the `outcomes`. A family
    gives `outcomes`, `wording`, `_read_training`, `probabilities`, `_split` and `choose`, and each
    of its models gives `_fit`. Scoring and studies use a model through the public methods alone:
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
    scorer_: Scorer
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
    def input_ratios(self) -> list[Ratio | None]:
        """The known ratio that each input holds, as the user declared it or as its header says."""
        pairs = zip(self.inputs_, self.schema_.numeric, strict=True)
        ratios = [find_ratio(name) if numeric else None for name, numeric in pairs]
        for j, choice in read_choices(getattr(self, "monotonic", None), self.schema_).items():
            if isinstance(choice, Ratio):
                ratios[j] = choice
        return ratios

    @property
    def uses_history(self) -> bool:
        """Whether predictions look at earlier rows, and so need the firm and date columns."""
        self.check_fitted()
        return hasattr(self, "scorer_") and self.scorer_.history

    @property
    def outcomes(self) -> np.ndarray:
        """The classes in words, in the order of `predict_proba`'s columns."""
        raise NotImplementedError

    @property
    def wording(self) -> EffectWording:
        """How reasons speak of this model's effects."""
        raise NotImplementedError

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
        self.check_fitted()
        frame = as_frame(table)
        if not set(frame.columns.tolist()).issuperset(self.inputs_) and self.agency_input:
            frame = self.agency_input.filled(frame)
        values = self.schema_.values(frame)
        if len(frame) >= LEAST_FIRMS and (self.check_units if check_units is None else check_units):
            n_firms = firms_for_units(frame[self.firm]) if self.firm in frame else len(frame)
            insist = "set model.check_units = False"
            refuse_wrong_units(self.profile_, values, self.schema_.numeric, n_firms, insist)
        if not self.uses_history or len(frame) == 1:
            return Rows(values, np.arange(len(frame)), None, frame.index)
        dates = row_dates(frame, self.date, self.day_first_)
        return Rows(values, firm_codes(frame, self.firm), dates, frame.index)

    def probabilities(self, rows: Rows, wanted: np.ndarray | None = None) -> np.ndarray:
        """Return rows x `outcomes`, or the `wanted` positions, for which the rest are history."""
        raise NotImplementedError

    def choose(self, probabilities: np.ndarray) -> np.ndarray:
        """Return the position in `outcomes` that each row of `probabilities` predicts."""
        raise NotImplementedError

    def effects(self, rows: Rows, wanted: np.ndarray | None = None) -> np.ndarray:
        """Return each input's part in `explain`, for all rows or for the `wanted` positions."""
        return self._split(rows, wanted)[1]

    def summarise(self, rows: Rows, probabilities: np.ndarray) -> pd.DataFrame:
        """Lay out the `probabilities` of `rows`: ``predicted``, and last a ``p_<outcome>`` each."""
        predicted = {"predicted": self._labelled(self.choose(probabilities))}
        return pd.DataFrame(predicted | self._chances(probabilities), rows.index)

    def predict_proba(self, frame: Any) -> np.ndarray:
        """Return the probability of each class: rows x `classes_`."""
        return self.probabilities(self.read_rows(frame))

    def explain(self, frame: Any) -> pd.DataFrame:
        """Split each row's result into a ``base`` and one part an input, which add up to it.

        The result is `expected_class` for a rating or a change, and the log-odds for distress.
        What is derived from an input, such as its history, counts toward that input.
        """
        rows = self.read_rows(frame)
        base, parts = self._split(rows, None)
        cells = np.column_stack([np.broadcast_to(base, len(rows)), parts])
        return pd.DataFrame(cells, rows.index, ["base", *self.inputs_], copy=False)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model to a file that `creditrs.load` opens."""
        from creditrs.models.file.container import save

        self.check_fitted()
        save(self, path)

    def _fit_rows(
        self, table: Any, target: Any, columns: Sequence[Any] | None = None
    ) -> tuple[Rows, Callable[[], Description | None]]:
        """Learn the inputs: `columns`, or all but the firm, the date and the target's own.

        Return the rows, and the work of describing them, which no fit has to wait for.
        """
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
            roles.update(_copies_of(target, frame))
            columns = [name for name in frame.columns if name not in roles]
            if not columns:
                raise InputError("The table has no inputs. Add columns of ratios.")
        self.schema_ = Schema.fit(frame[list(columns)], firms)
        rows = Rows(self.schema_.values(frame), firms, dates, frame.index)
        self.spec_ = self.development_ = None
        if self._on_trial:
            return rows, lambda: None
        names_firms = self.firm is not None
        return rows, cache(partial(describe, self.schema_, frame, rows, target, names_firms))

    def _keep(self, description: Description) -> None:
        self.profile_, self.fingerprints_, self.rough_fingerprints_ = description

    def _read_training(self, frame: Any, target: Any) -> Training:
        """Learn the inputs and the classes, which the models that are fitted together share."""
        raise NotImplementedError

    def _fit(self, training: Training) -> None:
        raise NotImplementedError

    def _split(self, rows: Rows, wanted: np.ndarray | None) -> tuple[Any, np.ndarray]:
        """Return the base, and rows x inputs, which add up to the result that `explain` splits."""
        raise NotImplementedError

    def _labelled(self, positions: np.ndarray) -> pd.Categorical:
        return pd.Categorical.from_codes(positions, dtype=_ordered_type(*self.outcomes.tolist()))

    def _chances(self, probabilities: np.ndarray) -> dict[str, np.ndarray]:
        return {f"p_{label}": p for label, p in zip(self.outcomes, probabilities.T, strict=True)}


def fit_together(
    models: Sequence[CreditModel], frame: Any, target: Any = None, unlabelled: Any = None
) -> None:
    """Fit new models of one family that have the same columns, classes and seed.

    The table is read once, and what several of them need, such as its ranks, is worked out once.
    The models that are `as_published` scale and embed a frame of `unlabelled` rows with the others.
    """
    first = models[0]
    training = first._read_training(frame, target)
    if unlabelled is not None:
        training = replace(training, unlabelled=first.schema_.values(as_frame(unlabelled)))
    learned = {name: value for name, value in vars(first).items() if name.endswith("_")}
    with one_blas_thread():
        for model in models:
            vars(model).update(learned)
            model._fit(training)
    if description := training.describe():
        for model in models:
            model._keep(description)


def _copies_of(target: Any, frame: pd.DataFrame) -> list[Any]:
    """Find the columns that hold the target itself, which an array or a list does not name."""
    target = as_series(target)
    rows = np.flatnonzero(target.notna())
    if not len(rows):
        return []
    first = [_spelled(cell) for cell in target.iloc[rows[:_FIRST_ROWS]]]
    cells = frame.iloc[rows[:_FIRST_ROWS]].to_numpy(object)
    alike = [j for j, column in enumerate(cells.T) if all(map(eq, map(_spelled, column), first))]
    whole = map_distinct(target.iloc[rows], _spelled).tolist() if alike else []
    copies = (j for j in alike if map_distinct(frame.iloc[rows, j], _spelled).tolist() == whole)
    return [frame.columns[j] for j in copies]


def _spelled(cell: Any) -> str:
    return code(int(cell) if isinstance(cell, bool | np.bool_) else cell)


@lru_cache(maxsize=64, typed=True)  # Checking the labels takes longer than scoring one row.
def _ordered_type(*labels: Any) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(list(labels), ordered=True)
