"""What every credit model shares: reading a frame by column name, explaining, and saving."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from creditrs.errors import InputError
from creditrs.models.features.schema import Schema, as_frame, require
from creditrs.models.features.timeline import Timeline, firm_codes, row_dates
from creditrs.models.profile import Profile
from creditrs.reading.dates import day_order

_BATCH_ROWS = 1024


@dataclass(frozen=True)
class Rows:
    """A table as a model sees it.

    `values` is rows x inputs, as `Schema.values` gives it. `firms` numbers the firms, and `dates`
    is None without a date column.
    """

    values: np.ndarray
    firms: np.ndarray
    dates: np.ndarray | None
    index: pd.Index

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def timeline(self) -> Timeline:
        """Each row's past; without dates, nobody has one."""
        return self.timeline_of(self.firms)

    def timeline_of(self, groups: np.ndarray) -> Timeline:
        """Each row's past within its group."""
        undated = np.full(len(self), np.datetime64("NaT", "D"))
        return Timeline.of(groups, undated if self.dates is None else self.dates)

    def batches(self, mask: np.ndarray | None = None) -> list[np.ndarray]:
        """Split the rows, or those in `mask`, into runs of whole firms that fit in the cache."""
        rows = np.arange(len(self)) if mask is None else np.flatnonzero(mask)
        rows = rows[np.argsort(self.firms[rows], kind="stable")]
        firms = self.firms[rows]
        return np.split(rows, np.unique(firms.searchsorted(firms[::_BATCH_ROWS])))[1:]

    def take(self, rows: np.ndarray) -> "Rows":
        """Select or reorder rows."""
        dates = None if self.dates is None else self.dates[rows]
        values = self.values.T.take(rows, axis=1).T
        return Rows(values, self.firms[rows], dates, self.index[rows])


class CreditModel(BaseEstimator):
    """The base of the models that take a frame. Subclasses have `firm` and `date` parameters.

    Attributes
    ----------
    schema_ : Schema
        The input columns, and the levels of those that hold text.
    profile_ : Profile
        The distribution of the training inputs.
    preparation_ : Preparation or None
        How a study made the inputs from its files, which scoring repeats. It is None after `fit`.
    """

    firm: Any
    date: Any
    preparation_: Any = None

    @property
    def inputs_(self) -> list[Any]:
        """The names of the input columns."""
        return self.schema_.names

    @property
    def uses_history(self) -> bool:
        """Whether predictions look at earlier rows, and so need the firm and date columns."""
        return False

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
        frame = require(frame, [*named, *(() if columns is None else columns)])
        firms = firm_codes(frame, self.firm)
        dates = None if self.date is None else row_dates(frame, self.date)
        self.day_first_ = None if dates is None else day_order(frame[self.date])
        if columns is None:
            roles = {self.firm, self.date, getattr(target, "name", None)}
            columns = [name for name in frame.columns if name not in roles]
            if not columns:
                raise InputError("The table has no inputs. Add columns of ratios.")
        self.schema_ = Schema.fit(frame[list(columns)], firms)
        values = self.schema_.values(frame)
        inputs = pd.DataFrame(values, columns=self.inputs_, copy=False)
        for name in inputs.columns[~self.schema_.numeric]:
            inputs[name] = pd.Categorical(frame[name])
        self.profile_ = Profile.fit(inputs)
        self.preparation_ = None
        return Rows(values, firms, dates, frame.index)

    def _rows(self, table: Any) -> Rows:
        """Read a table to predict on. Column order and further columns do not matter."""
        check_is_fitted(self)
        frame = as_frame(table)
        values = self.schema_.values(frame)
        if not self.uses_history:
            return Rows(values, np.arange(len(frame)), None, frame.index)
        dates = row_dates(frame, self.date, self.day_first_)
        return Rows(values, firm_codes(frame, self.firm), dates, frame.index)

    def _explanation(
        self, rows: Rows, base: Any, parts: np.ndarray, sources: np.ndarray | None = None
    ) -> pd.DataFrame:
        """Lay out `explain`'s result. Column j of `parts` counts toward input ``sources[j]``."""
        if sources is not None:
            parts = parts @ (sources[:, None] == np.arange(len(self.inputs_)))
        cells = np.column_stack([np.broadcast_to(base, len(rows)), parts])
        return pd.DataFrame(cells, rows.index, ["base", *self.inputs_], copy=False)
