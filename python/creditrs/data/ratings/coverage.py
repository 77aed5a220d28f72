"""How far a file's ratings reach: where the file ends, and how long one row speaks for."""

from dataclasses import dataclass
from typing import Self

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
    days = np.sort(day_numbers(dates))
    gap = (file_end - dates.max()).days
    stopped = gap > _MIN_GAP and _missed_rows(days, gap) >= _MISSED_ROWS
    return dates.max() if stopped else file_end


def _missed_rows(days: np.ndarray, gap: int) -> float:
    """Estimate how many rows a gap after the sorted `days` would hold at their latest pace."""
    recent = len(days) - np.searchsorted(days, days[-1] - _PACE_WINDOW, "right")
    return float(recent * gap / _PACE_WINDOW)


@dataclass(frozen=True)
class Rhythm:
    """How a firm's rows follow each other, which tells snapshots from rating actions.

    A snapshot says what the rating was on a regular date, and speaks only until the next is due.
    An action changes or affirms the rating, which then stays until the next action.

    Attributes
    ----------
    months : int
        The frequency that fits most of the gaps between a firm's rows.
    n_gaps : int
        How many such gaps there are.
    regular, unchanged : float
        The shares of them that have that frequency, and across which the rating is the same.
    at_month_turn : bool
        Whether nearly all dates lie at the turn of a month.
    shared_dates : bool
        Whether a date has several firms on average.
    """

    months: int
    n_gaps: int
    regular: float
    unchanged: float
    at_month_turn: bool
    shared_dates: bool

    @classmethod
    def of(cls, rows: Panel, ratings: np.ndarray) -> Self:
        """Measure the placed rows, given a number for each one's rating."""
        follows = rows.gaps > 0
        gaps, n_gaps = rows.gaps[follows], max(int(follows.sum()), 1)
        fits = [(abs(gaps - n * DAYS_A_MONTH) <= _DRIFT_DAYS).sum() for n in _FREQUENCIES]
        # Ties go to the longest frequency, which lets the fewest rows expire.
        best, months = max(zip(fits, _FREQUENCIES, strict=True))
        days = pd.Series(rows.dates[rows.placed]).value_counts(sort=False)
        counts, day_of_month = days.to_numpy(), days.index.day
        at_turn = counts[(day_of_month >= _TURN_STARTS) | (day_of_month <= _TURN_ENDS)].sum()
        return cls(
            months=months,
            n_gaps=len(gaps),
            regular=best / n_gaps,
            unchanged=(ratings == ratings[rows.previous])[follows].sum() / n_gaps,
            at_month_turn=bool(at_turn >= _NEARLY_ALL * counts.sum()),
            shared_dates=bool(counts.sum() >= _ROWS_A_SHARED_DATE * len(days)),
        )

    @property
    def is_snapshots(self) -> bool:
        """Whether a ratings file holds snapshots. In doubt it holds actions, as most do.

        Snapshots are dated by the calendar and mostly one period apart. Since a few actions may
        be too, they must also repeat ratings, be monthly, or keep their step over many rows.
        """
        by_calendar = self.at_month_turn or self.shared_dates
        steady = self.regular >= _NEARLY_ALL and self.n_gaps >= _MANY_GAPS
        unlike_actions = self.unchanged >= _OFTEN_UNCHANGED or self.months == 1 or steady
        return by_calendar and self.regular >= _REGULAR_SNAPSHOTS and unlike_actions

    @property
    def is_panel(self) -> bool:
        """Whether a table of figures has a row a period. In doubt it has, as most do."""
        least = _REGULAR_AT_TURN if self.at_month_turn else _REGULAR_PANEL
        return self.regular >= least or not self.n_gaps


def lapses(snapshots: Panel, months: int, bridge: int = 0) -> np.ndarray:
    """Return when each snapshot lapses: when the next is due, or comes a few days late.

    With `bridge`, it also lasts until a next one that comes within that many months.
    """
    dates = pd.Series(snapshots.dates)
    following = take(snapshots.dates, snapshots.after(snapshots.firms, snapshots.dates))
    latest = as_days(add_months(dates, max(months, bridge))) + np.timedelta64(_DRIFT_DAYS, "D")
    return np.where(following <= latest, following, as_days(add_months(dates, months)))
