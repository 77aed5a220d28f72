"""The one index of a table's rows by firm and time: as-of joins, lags and trailing sums."""

from copy import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from creditrs import _core

DAYS_A_MONTH = 30.44
# How far a period may end from its nominal day: retailers' quarters have 12 to 16 weeks.
SLACK_DAYS = 24
# The units in which pandas holds times.
_TICKS_A_DAY = {
    np.dtype(f"datetime64[{unit}]"): 86_400 * 1000**power
    for power, unit in enumerate(("s", "ms", "us", "ns"))
}


class Panel:
    """The firm and the date of each row of a table, sorted so that rows can find each other.

    Searches answer with row numbers of that table, and with -1 where there is none; `take` turns
    them into values. A row that lacks a firm or a date has no past, and is never found.

    Parameters
    ----------
    firms : ndarray of int
        A number from 0 for each row's firm, or -1.
    dates : array-like of datetime64
        Each row's date, or NaT. The time of day is ignored.

    Attributes
    ----------
    order : ndarray
        The rows by firm, then date, then their place in the table. Unplaced rows come last.
    days : ndarray
        The day of each position in `order`, counted from 1970.
    starts : ndarray
        The position at which each firm begins, and lastly the number of placed rows.
    """

    def __init__(self, firms: np.ndarray, dates: Any) -> None:
        self.firms, self.dates = _integers(firms), as_days(dates)
        self.starts, self.order, self.days = _core.panel_sort(self.firms, day_numbers(self.dates))
        self._lags: dict[int, np.ndarray] = {}

    def __len__(self) -> int:
        return len(self.firms)

    @cached_property
    def placed(self) -> np.ndarray:
        """A mask of the rows that have both a firm and a date."""
        return (self.firms >= 0) & ~np.isnat(self.dates)

    @cached_property
    def first(self) -> np.ndarray:
        """The position at which each position's firm begins. See `today`."""
        return self._pasts[0]

    @property
    def today(self) -> np.ndarray:
        """The one at which its date begins. Position ``i`` has the past ``first[i]:today[i]``."""
        return self._pasts[1]

    @cached_property
    def _pasts(self) -> list[np.ndarray]:
        return _core.panel_pasts(self)

    def where(self, kept: np.ndarray) -> "Panel":
        """Index only the rows of a mask. All rows keep their numbers."""
        return self if np.all(kept) else Panel(np.where(kept, self.firms, -1), self.dates)

    def unsort(self, values: np.ndarray) -> np.ndarray:
        """Put values that go by position back in the table's order."""
        result = np.empty_like(values)
        result[self.order] = values
        return result

    def as_of(
        self, firms: np.ndarray, dates: Any, *, within: float | None = None, until: Any = None
    ) -> np.ndarray:
        """Find each firm's latest row on or before each date. Of one day's, that is the last.

        With `within`, a row more than that many days old is not found. `until` gives each row of
        the panel the day on which it ends, or NaT: the answer is then the latest that has not.
        """
        days, ends = day_numbers(dates), None if until is None else day_numbers(until)
        rows = _core.panel_as_of(self, _integers(firms), days, ends)
        if within is not None and len(self):
            rows[days - day_numbers(self.dates)[rows] > within] = -1
        return rows

    def after(self, firms: np.ndarray, dates: Any) -> np.ndarray:
        """Find each firm's first row after each date."""
        return _core.panel_after(self, _integers(firms), day_numbers(dates))

    def any_between(self, firms: np.ndarray, after: Any, until: Any) -> np.ndarray:
        """Tell whether each firm has a row later than `after`, and no later than `until`."""
        return take(self.dates, self.after(firms, after)) <= as_days(until)

    def last_dates(self, firms: np.ndarray) -> np.ndarray:
        """Give the date of each firm's last row, or NaT."""
        return take(self.dates, self.as_of(firms, np.full(len(firms), np.datetime64("9999-12-31"))))

    def lag(self, months: int) -> np.ndarray:
        """Give each row its firm's row of about that many months earlier, or later if negative."""
        if months not in self._lags:
            wanted = self.dates - np.timedelta64(round(months * DAYS_A_MONTH), "D")
            rows = self.after(self.firms, wanted - np.timedelta64(SLACK_DAYS + 1, "D"))
            is_near = take(self.dates, rows) <= wanted + np.timedelta64(SLACK_DAYS, "D")
            self._lags[months] = np.where(is_near, rows, -1)
        return self._lags[months]

    def earlier(self, values: np.ndarray, months: int) -> np.ndarray:
        """Give each row its firm's value of some months earlier, or NaN."""
        return take(values, self.lag(months))

    @cached_property
    def previous(self) -> np.ndarray:
        """The row that comes before each row among its firm's."""
        opens = self.starts[:-1][np.diff(self.starts) > 0]
        rows = np.roll(self.order, 1)
        rows[opens] = rows[self.starts[-1] :] = -1
        return self.unsort(rows)

    @cached_property
    def following(self) -> np.ndarray:
        """The row that comes after each row among its firm's."""
        rows, later = np.full(len(self), -1), np.flatnonzero(self.previous >= 0)
        rows[self.previous[later]] = later
        return rows

    @cached_property
    def gaps(self) -> np.ndarray:
        """The days since each row's previous one, or NaN."""
        return (self.dates - take(self.dates, self.previous)) / np.timedelta64(1, "D")

    @cached_property
    def usual_gap(self) -> int | None:
        """The median number of months between a firm's dates, if any firm has two."""
        gaps = self.gaps[self.gaps > 0]
        return round(np.median(gaps) / DAYS_A_MONTH) if len(gaps) else None

    @cached_property
    def keys(self) -> np.ndarray:
        """A number that the rows of one firm and date share, and that sorts them; else -1."""
        is_new = np.zeros(len(self) + 1, dtype=bool)
        is_new[1:-1] = self.days[1:] != self.days[:-1]
        is_new[self.starts[self.starts > 0]] = True
        numbers = is_new[:-1].astype(np.int64)
        np.cumsum(numbers, out=numbers)
        numbers[self.starts[-1] :] = -1
        return self.unsort(numbers)

    def repeats(self) -> tuple[np.ndarray, np.ndarray]:
        """List the rows that repeat a firm and date, and for each the row before it."""
        again = np.flatnonzero(self.today != np.arange(len(self)))
        return self.order[again], self.order[again - 1]

    def trailing_sum(self, values: np.ndarray, months: int = 12, step: int = 3) -> np.ndarray:
        """Add up the periods of `step` months in the `months` to each row; NaN if one lacks."""
        return values + sum(self.earlier(values, back) for back in range(step, months, step))

    @property
    def depth(self) -> np.ndarray:
        """The number of rows in each row's past."""
        return self.unsort(self.today - self.first)

    def past_sum(self, values: np.ndarray) -> np.ndarray:
        """Add up each column over each row's past. NaN counts as 0; whole numbers add exactly."""
        columns = np.asarray(values if values.ndim == 2 else values[:, None], np.float64)
        return _core.panel_past_sums(self, self.first, self.today, columns).reshape(values.shape)

    def within(self, days: int) -> Self:
        """Keep only the last `days` of each row's past."""
        oldest = self.after(self.firms, self.dates - np.timedelta64(days + 1, "D"))[self.order]
        recent = copy(self)
        recent.first = np.maximum(self.first, take(self.unsort(self.today), oldest))
        return recent


def take(values: Any, rows: np.ndarray) -> np.ndarray:
    """Return the values of some rows. Row -1 gives NaN, NaT or False, and -1 among integers."""
    values = np.asarray(values)
    missing = {"M": "NaT", "i": -1, "b": False}.get(values.dtype.kind, np.nan)
    if not len(values):
        return np.full((len(rows), *values.shape[1:]), missing, values.dtype)
    taken = values[rows]
    taken[rows < 0] = missing
    return taken


def as_days(dates: Any) -> np.ndarray:
    """Return dates without their time of day."""
    stamps = np.asarray(dates)
    if stamps.dtype not in _TICKS_A_DAY:
        return np.ascontiguousarray(dates, "datetime64[D]")
    # Dividing is several times faster than NumPy's own conversion.
    stamps = np.ascontiguousarray(stamps)
    days = (stamps.view(np.int64) // _TICKS_A_DAY[stamps.dtype]).view("datetime64[D]")
    days[np.isnat(stamps)] = "NaT"
    return days


def day_numbers(dates: Any) -> np.ndarray:
    """Count the days from 1970 to each date. NaT becomes the least integer."""
    return as_days(dates).view(np.int64)


def pair_numbers(first: np.ndarray, second: np.ndarray | pd.Series) -> np.ndarray:
    """Number the distinct pairs, such as those of a firm and an agency. A blank is a value."""
    numbers, distinct = pd.factorize(second, use_na_sentinel=False)
    return pd.factorize(first.astype(np.int64) * len(distinct) + numbers)[0]


def _integers(firms: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(firms, np.int64)
