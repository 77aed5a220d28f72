"""A table as the arrays that models read."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from creditrs.models.features.timeline import Timeline

# Larger batches would spill out of the cache, and smaller ones spend their time in Python.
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

    def with_pasts(self, rows: np.ndarray) -> tuple["Rows", np.ndarray]:
        """Copy each of `rows`, after its past, as a firm of its own. Also say where each is."""
        timeline = self.timeline
        first, today = (timeline.unsort(ends)[rows] for ends in (timeline.first, timeline.today))
        sizes = today - first + 1
        firms, own = np.repeat(np.arange(len(rows)), sizes), sizes.cumsum() - 1
        taken = timeline.order[(today - own)[firms] + np.arange(len(firms))]
        taken[own] = rows
        return replace(self.take(taken), firms=firms), own
