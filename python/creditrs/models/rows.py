"""A table as the arrays that models read."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from creditrs.data.links import number_codes
from creditrs.data.panel import Panel
from creditrs.models.features.schema import with_needed_columns
from creditrs.reading.dates import day_order, parse_row_dates
from creditrs.threads import map_threads

# Larger batches would spill out of the cache, and smaller ones spend their time in Python.
_BATCH_ROWS = 4096


class Batch(NamedTuple):
    """Some wanted rows: their positions `at` in a table of `rows`, and `places` among all."""

    rows: "Rows"
    at: np.ndarray
    places: np.ndarray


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

    @classmethod
    def alone(cls, values: np.ndarray) -> Self:
        """Take each row of `values` for a firm without a past."""
        return cls(values, np.arange(len(values)), None, pd.RangeIndex(len(values)))

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def timeline(self) -> Panel:
        """Each row's place in its firm's history. Without dates, no row has a past."""
        undated = np.full(len(self), np.datetime64("NaT", "D"))
        return Panel(self.firms, undated if self.dates is None else self.dates)

    def values_of(self, rows: np.ndarray) -> np.ndarray:
        """Copy the values of some rows, with each column's together, as most steps read them."""
        return self.values.T.take(rows, axis=1).T

    def take(self, rows: np.ndarray) -> "Rows":
        """Select or reorder rows."""
        dates = None if self.dates is None else self.dates[rows]
        return Rows(self.values_of(rows), self.firms[rows], dates, self.index[rows])

    def with_pasts(self, rows: np.ndarray) -> tuple["Rows", np.ndarray]:
        """Copy each of `rows`, after its past, as a firm of its own. Also say where each is."""
        timeline = self.timeline
        first, today = (timeline.unsort(ends)[rows] for ends in (timeline.first, timeline.today))
        sizes = today - first + 1
        firms, own = np.repeat(np.arange(len(rows)), sizes), sizes.cumsum() - 1
        taken = timeline.order[(today - own)[firms] + np.arange(len(firms))]
        taken[own] = rows
        return replace(self.take(taken), firms=firms), own

    def batches(self, wanted: np.ndarray, history: bool) -> list[Batch]:
        """Split the `wanted` rows into batches. With `history`, each holds its firms whole."""
        places = np.arange(len(wanted))
        if len(self) <= _BATCH_ROWS or not len(wanted):
            return [Batch(self, wanted, places)]
        if not history:
            runs = np.array_split(places, ceil(len(wanted) / _BATCH_ROWS))
            return [Batch(self, wanted[run], run) for run in runs]
        needed = np.flatnonzero(np.isin(self.firms, self.firms[wanted]))
        needed = needed[np.argsort(self.firms[needed], kind="stable")]
        firms, positions = self.firms[needed], np.empty(len(self), np.intp)
        positions[needed] = np.arange(len(needed))
        starts = np.unique(firms.searchsorted(firms[::_BATCH_ROWS]))
        places = np.argsort(positions[wanted], kind="stable")
        runs = np.split(places, positions[wanted[places]].searchsorted(starts[1:]))
        return [
            Batch(self.take(members), positions[wanted[run]] - start, run)
            for start, members, run in zip(starts, np.split(needed, starts[1:]), runs, strict=True)
        ]

    def map(
        self,
        function: Callable[["Rows", np.ndarray], np.ndarray],
        wanted: np.ndarray | None,
        history: bool,
    ) -> np.ndarray:
        """Return ``function(rows, at)`` for all or the `wanted` rows, in batches on threads."""
        wanted = np.arange(len(self)) if wanted is None else wanted
        return map_batches(function, self.batches(wanted, history))


def map_batches(
    function: Callable[[Rows, np.ndarray], np.ndarray], batches: list[Batch]
) -> np.ndarray:
    """Do the same for `batches` that are at hand, and that several functions may share."""
    results = map_threads(lambda batch: function(batch.rows, batch.at), batches)
    joined = np.empty((sum(map(len, results)), *results[0].shape[1:]))
    for batch, result in zip(batches, results, strict=True):
        joined[batch.places] = result
    return joined


def firm_codes(frame: pd.DataFrame, firm: Any) -> np.ndarray:
    """Number the firms; a row without one is its own firm."""
    if firm is None:
        return np.arange(len(frame))
    codes, names = number_codes(with_needed_columns(frame, [firm])[firm])
    unnamed = codes < 0
    codes[unnamed] = len(names) + np.arange(unnamed.sum())
    return codes


def row_dates(frame: pd.DataFrame, date: Any, day_first: bool | None = None) -> np.ndarray:
    """Read the date column as days, or NaT. `day_first` counts only if the column cannot tell."""
    column = with_needed_columns(frame, [date])[date]
    if day_first is not None and day_order(column) is not None:
        day_first = None
    return parse_row_dates(column, day_first).to_numpy("datetime64[D]")
