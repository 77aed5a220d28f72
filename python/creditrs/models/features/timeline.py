"""Each row's place in its firm's history."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from creditrs.data.links import number_codes
from creditrs.models.features.schema import with_needed_columns
from creditrs.reading.dates import day_order, parse_row_dates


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


@dataclass(frozen=True)
class Timeline:
    """Rows sorted by firm, then date. A row's past is ``order[first[i]:today[i]]``.

    The other arrays go by sorted position too: where the firm's rows start, where its rows of the
    same date start, and the date. A row with no date has no past and is in nobody's.
    """

    order: np.ndarray
    first: np.ndarray
    today: np.ndarray
    days: np.ndarray

    @classmethod
    def of(cls, firms: np.ndarray, dates: np.ndarray) -> Self:
        """Sort rows by their firm codes and dates."""
        order = np.lexsort((dates, firms))
        firms, dates = firms[order], dates[order].astype("datetime64[D]")
        undated = np.isnat(dates)
        new_firm = undated | _changes(firms)
        new_date = new_firm | _changes(dates)
        position = np.arange(len(order))
        first, today = (np.maximum.accumulate(position * new) for new in (new_firm, new_date))
        return cls(order, first, today, np.where(undated, 0, dates.view(np.int64)))

    def within(self, days: int) -> Self:
        """Keep only the last `days` of each row's past."""
        clock = (self.first << 32) + self.days
        return replace(self, first=clock.searchsorted(clock - days))

    @property
    def depth(self) -> np.ndarray:
        """The number of earlier rows, for each row of the table."""
        return self.unsort(self.today - self.first)

    def unsort(self, values: np.ndarray) -> np.ndarray:
        """Put sorted `values` back in the table's order."""
        result = np.empty_like(values)
        result[self.order] = values
        return result

    def past_sum(self, values: np.ndarray) -> np.ndarray:
        """Add up each row's past. Whole numbers add exactly, so other firms leave no trace."""
        running = np.zeros((len(values) + 1, *values.shape[1:]), np.int64)
        np.cumsum(values[self.order], axis=0, out=running[1:])
        return self.unsort(running[self.today] - running[self.first])


def _changes(values: np.ndarray) -> np.ndarray:
    """Mark the values that differ from the one before, and the first."""
    marks = np.ones(len(values), bool)
    marks[1:] = values[1:] != values[:-1]
    return marks
