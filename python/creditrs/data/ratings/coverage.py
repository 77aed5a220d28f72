"""How far a file's ratings reach: where the file ends, and how long one row speaks for."""

import numpy as np
import pandas as pd

from creditrs.data.panel import DAYS_A_MONTH, Panel, as_days, day_numbers, take
from creditrs.reading.dates import add_months

_YEAR = 365
# A few dates at a file's end are mistyped if a gap parts them from the rest. The gap must be
# longer than that between yearly snapshots, and is then too long if it passes a generation, or
# would have held many rows at the pace of the years before it.
_FEW_ROWS = 0.01
_MIN_GAP, _GENERATION, _PACE_WINDOW = 400, 25 * _YEAR, 3 * _YEAR
_MISSED_ROWS = 50
# Snapshots are taken this many months apart, give or take the days by which a period's last
# working day, or a fiscal year of 52 weeks, drifts.
_FREQUENCIES = (1, 3, 6, 12)
_DRIFT_DAYS = 7
# The turn of a month runs from this day to that day of the next, and "nearly all" is this share.
_TURN_STARTS, _TURN_ENDS, _NEARLY_ALL = 26, 3, 0.9
# Dates are shared if they have this many rows on average.
_ROWS_A_SHARED_DATE = 3
# The least shares of regular gaps in snapshots, in a panel, and in a panel at the turns of months.
# Lower ones would let ratings lapse that are still in force; higher ones would keep stale ones.
_REGULAR_SNAPSHOTS, _REGULAR_PANEL, _REGULAR_AT_TURN = 0.5, 0.7, 0.3
# Actions seldom keep one step over this many gaps, or repeat the rating across this share of them.
_MANY_GAPS, _OFTEN_UNCHANGED = 20, 0.3


def mistyped_dates(dates: pd.Series) -> np.ndarray:
    """Mark the few dates that lie far before or after all the others, such as 2091 for 2019."""
    days = day_numbers(dates)
    known = dates.notna().to_numpy()
    ordered = np.sort(days[known])
    few = min(max(2, int(_FEW_ROWS * len(ordered))), (len(ordered) - 1) // 2)
    gaps = np.diff(ordered)
    mistyped = np.zeros(len(days), dtype=bool)
    for last in np.flatnonzero(gaps > _MIN_GAP):
        gap, before, after = gaps[last], ordered[last], ordered[last + 1]
        if last < few and gap > _GENERATION:
            mistyped |= days <= before
        elif last >= len(gaps) - few:
            silent = _missed_rows(ordered[: last + 1], gap) >= _MISSED_ROWS
            mistyped |= (days >= after) & (gap > _GENERATION or silent)
    return mistyped & known


def end_of_ratings(dates: pd.Series, file_end: pd.Timestamp) -> pd.Timestamp:
    """Return the last day that one agency's rows speak for.

    That is the end of the file, unless the agency's rows stop so long before it that they were
    plainly exported at another time.
    """
    days = np.sort(day_numbers(dates.dropna()))
    gap = (file_end - dates.max()).days if len(days) else 0
    stopped = gap > _MIN_GAP and _missed_rows(days, gap) >= _MISSED_ROWS
    return dates.max() if stopped else file_end


def _missed_rows(days: np.ndarray, gap: int) -> float:
    """Estimate how many rows a gap after the sorted `days` would hold at their latest pace."""
    recent = len(days) - np.searchsorted(days, days[-1] - _PACE_WINDOW, "right")
    return float(recent * gap / _PACE_WINDOW)


def snapshot_months(rows: Panel, ratings: np.ndarray, *, likely: bool) -> int:
    """Return the months between snapshots, or 0 if the placed rows are rating actions.

    A snapshot says what the rating was on a regular date, and speaks only until the next is due.
    An action changes or affirms the rating, which then stays until the next action. Snapshots are
    `likely` in a table of figures, and need more evidence in a ratings file. `ratings` has a number
    for each row's.
    """
    follows = rows.gaps > 0
    gaps = rows.gaps[follows]
    if not len(gaps):
        return _FREQUENCIES[-1] * likely
    fits = [(abs(gaps - n * DAYS_A_MONTH) <= _DRIFT_DAYS).mean() for n in _FREQUENCIES]
    # Ties go to the longest frequency, which lets the fewest rows expire.
    regular, months = max(zip(fits, _FREQUENCIES, strict=True))
    shares = pd.Series(rows.dates[rows.placed]).value_counts(normalize=True)
    at_turn = (
        shares[(shares.index.day >= _TURN_STARTS) | (shares.index.day <= _TURN_ENDS)].sum()
        >= _NEARLY_ALL
    )
    if likely:
        return months if regular >= (_REGULAR_AT_TURN if at_turn else _REGULAR_PANEL) else 0
    # A few actions may be dated by the calendar and a period apart too. So snapshots must also
    # repeat ratings, be monthly, or keep their step over many rows.
    by_calendar = at_turn or rows.placed.sum() >= _ROWS_A_SHARED_DATE * len(shares)
    repeats = (ratings == ratings[rows.previous])[follows].mean() >= _OFTEN_UNCHANGED
    unlike_actions = repeats or months == 1 or (regular >= _NEARLY_ALL and len(gaps) >= _MANY_GAPS)
    return months if by_calendar and regular >= _REGULAR_SNAPSHOTS and unlike_actions else 0


def lapses(snapshots: Panel, months: int, bridge: int = 0) -> np.ndarray:
    """Return when each snapshot lapses: when the next is due, or comes a few days late.

    With `bridge`, it also lasts until a next one that comes within that many months.
    """
    dates = pd.Series(snapshots.dates)
    following = take(snapshots.dates, snapshots.after(snapshots.firms, snapshots.dates))
    latest = as_days(add_months(dates, max(months, bridge))) + np.timedelta64(_DRIFT_DAYS, "D")
    return np.where(following <= latest, following, as_days(add_months(dates, months)))
