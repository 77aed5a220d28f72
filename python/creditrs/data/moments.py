"""A firm and a day as one number, so that one sorted search finds what a firm did by a day."""

import numpy as np
import pandas as pd

# Each firm has this many days to itself. They count from before any date that is read.
SPAN = 2**22
_FIRST_DAY = np.datetime64("1800-01-01").astype(np.int64)
_MICROSECONDS_A_DAY = 86_400 * 10**6
DAYS_A_MONTH = 30.44


def moments(firms: np.ndarray, dates: pd.Series) -> np.ndarray:
    """Number each firm and day so that they sort by firm, then day. A missing date comes last."""
    stamps = dates.to_numpy("datetime64[us]")
    days = stamps.view(np.int64) // _MICROSECONDS_A_DAY - _FIRST_DAY
    np.clip(days, 0, SPAN - 1, out=days)
    days[np.isnat(stamps)] = SPAN - 1
    return days + firms.astype(np.int64, copy=False) * SPAN


def days_of(at: np.ndarray) -> np.ndarray:
    """Return the day of each moment."""
    return (at % SPAN + _FIRST_DAY).astype("datetime64[D]").astype("datetime64[us]")


def occurs(events: np.ndarray, after: np.ndarray, until: np.ndarray) -> np.ndarray:
    """Tell for each pair of `moments` whether one of the sorted `events` is in (after, until]."""
    return np.searchsorted(events, until, "right") > np.searchsorted(events, after, "right")


def next_in_unit(units: np.ndarray, at: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Return the moment of each row's successor in its unit, or `last` if that is earlier.

    Rows of one unit and day follow each other in the order given.
    """
    order = np.argsort(units.astype(np.int64) * SPAN + at % SPAN, kind="stable")
    followed = units[order[:-1]] == units[order[1:]]
    rows, successors = order[:-1][followed], order[1:][followed]
    ends = last.copy()
    ends[rows] = np.minimum(last[rows], at[successors])
    return ends


def usual_gap(firms: np.ndarray, dates: pd.Series) -> int | None:
    """Return the median number of months between a firm's dates, if any firm has two."""
    at = np.sort(moments(firms, dates)[dates.notna()])
    gaps = np.diff(at)[np.diff(at // SPAN) == 0]
    gaps = gaps[gaps > 0]
    return round(np.median(gaps) / DAYS_A_MONTH) if len(gaps) else None


def pair_numbers(first: np.ndarray, second: np.ndarray | pd.Series) -> np.ndarray:
    """Number the distinct pairs, such as those of a firm and an agency. A blank is a value."""
    numbers, distinct = pd.factorize(second, use_na_sentinel=False)
    return pd.factorize(first.astype(np.int64) * len(distinct) + numbers)[0]
