"""Closing prices that are dated by the first day of their week, month or quarter.

Read as dated, each would be known before it happened. Every firm is judged by its own dates.
"""

import numpy as np
import pandas as pd

# A month's first trading day is no later than this one.
_FIRST_TRADING_DAY = 4
# A firm's dates show a pattern if there are this many, and more than this share of them fit it.
_FEWEST, _MOSTLY = 3, 0.8
_SUNDAY, _MONDAY = 6, 0
_MONTHS_A_QUARTER = 3
# A first look takes every so many rows, and rules a firm out if it has seen this many of them.
_STRIDE, _ENOUGH = 23, 10


def period_ends(dates: np.ndarray, firms: np.ndarray) -> np.ndarray:
    """Move the dates that begin a firm's periods to their last days, or return `dates` itself."""
    rows = np.flatnonzero(_may_have_pattern(dates, firms)[firms])
    rows = rows[~np.isnat(dates[rows])]
    if not len(rows):
        return dates
    owners, days = firms[rows], dates[rows].astype("M8[D]")
    calendar = pd.DatetimeIndex(np.arange(days.min(), days.max() + np.timedelta64(1, "D")))
    in_calendar, counts = (days - days.min()).view(np.int64), np.bincount(owners)

    def starts(is_start: np.ndarray) -> np.ndarray:
        """Find the rows on such days of the calendar, of the firms that have few others."""
        found = np.flatnonzero(is_start[in_calendar])
        fitting = np.bincount(owners[found], minlength=len(counts))
        has_pattern = (fitting >= _FEWEST) & (fitting > _MOSTLY * counts)
        return found[has_pattern[owners[found]]]

    monthly = starts(calendar.day <= _FIRST_TRADING_DAY)
    weekly = starts(calendar.day_of_week.isin([_SUNDAY, _MONDAY]))
    if not (len(monthly) or len(weekly)):
        return dates
    ends = dates.copy()
    ends[rows[weekly]] = np.busday_offset(days[weekly], 0, "forward", "Fri")
    ends[rows[monthly]] = _month_ends(days[monthly], owners[monthly])
    return ends


def _may_have_pattern(dates: np.ndarray, firms: np.ndarray) -> np.ndarray:
    """Mark each firm, and last the code -1, unless a quick look shows that its prices are daily."""
    seen, owners = pd.DatetimeIndex(dates[::_STRIDE]), firms[::_STRIDE] + 1
    is_start = (seen.day <= _FIRST_TRADING_DAY) | seen.day_of_week.isin([_SUNDAY, _MONDAY])
    size = firms.max(initial=-1) + 2
    counts, starts = np.bincount(owners, minlength=size), np.bincount(owners, is_start, size)
    return np.append(((counts < _ENOUGH) | (2 * starts > counts))[1:], False)


def _month_ends(days: np.ndarray, firms: np.ndarray) -> np.ndarray:
    """Give the last day of each one's month, or of three months if the firm's are so far apart."""
    months = days.astype("M8[M]")
    table = pd.DataFrame({"firm": firms, "month": months.view(np.int64), "day": days})
    phases = (table["month"] % _MONTHS_A_QUARTER).groupby(firms).transform("nunique")
    lengths = np.where(phases == 1, _MONTHS_A_QUARTER, 1).astype("m8[M]")
    ends = (months + lengths).astype("M8[D]") - np.timedelta64(1, "D")
    # Yahoo adds the day of the download to the month in progress, and that date is true.
    is_first = table["day"] == table.groupby(["firm", "month"])["day"].transform("min")
    return np.where(is_first, ends, days)
