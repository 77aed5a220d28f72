"""The cohort method: take the firms rated at each year's start, and see where they stand later."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from creditrs.data.panel import as_days
from creditrs.judge.resamples import Resamples
from creditrs.studies.migration.paths import Paths

# Cumulative default rates stop here. Few histories hold enough firms for longer.
MAX_YEARS = 10
_ENDINGS = _DEFAULTED, _WITHDREW, _LASTED = range(3)


@dataclass(frozen=True, eq=False)
class Cohorts:
    """One entry for each path and cohort that it belongs to.

    Attributes
    ----------
    years : ndarray
        The year in which the cohort starts.
    firms, starts : ndarray
        The firm, and its grade at that start.
    ends : ndarray
        Its state a horizon later, which is default if it defaulted at any time in between. It is
        -1 where the history ends first.
    lives, endings : ndarray
        How many whole years it was followed with a rating, and why no further: a default or a
        withdrawal in the next year, or the end of the history.
    """

    years: np.ndarray
    firms: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    lives: np.ndarray
    endings: np.ndarray

    @classmethod
    def of(cls, paths: Paths, horizon: int, every: int = 12) -> Self:
        """Form a cohort `every` so many months, and follow it for the horizon and for years."""
        cohorts = [_follow(paths, start, horizon) for start in _start_dates(paths, horizon, every)]
        return cls(*map(np.concatenate, zip(*cohorts, strict=True)))

    def counts(self, n_grades: int, resamples: Resamples) -> np.ndarray:
        """Count the moves over the horizon: resamples x grades x states."""
        known, n_states = self.ends >= 0, n_grades + 2
        cells = self.starts[known] * n_states + self.ends[known]
        totals = resamples.take(self.firms[known]).totals(cells, n_grades * n_states)
        return totals.reshape(-1, n_grades, n_states)

    def default_rates(self, n_grades: int, resamples: Resamples) -> np.ndarray:
        """Return the cumulative default rates: resamples x grades x years.

        This is a life table. A firm whose rating is withdrawn counts as at risk for half of that
        year, so that withdrawals do not pass for survivals.
        """
        shape = n_grades, MAX_YEARS + 1, len(_ENDINGS)
        cells = np.ravel_multi_index((self.starts, self.lives, self.endings), shape)
        exits = resamples.take(self.firms).totals(cells, math.prod(shape)).reshape(-1, *shape)
        lived_so_long = np.flip(np.flip(exits.sum(axis=3), axis=2).cumsum(axis=2), axis=2)
        defaults, withdrawals = exits[:, :, :-1, _DEFAULTED], exits[:, :, :-1, _WITHDREW]
        at_risk = lived_so_long[:, :, 1:] + defaults + withdrawals / 2
        with np.errstate(invalid="ignore"):
            return 1 - (1 - defaults / at_risk).cumprod(axis=2)


def _start_dates(paths: Paths, horizon: int, every: int) -> pd.DatetimeIndex:
    """Step on from the first 1 January. A history too short for that starts at its first date."""
    first, last = pd.to_datetime([paths.changes.dates.min(), paths.ends.max()])
    starts = pd.date_range(first + pd.offsets.YearBegin(0), last, freq=f"{every}MS")
    if len(starts) and starts[0] + pd.DateOffset(months=horizon) <= last:
        return starts
    return pd.DatetimeIndex([first])


def _follow(paths: Paths, start: pd.Timestamp, horizon: int) -> tuple[np.ndarray, ...]:
    """Return the fields of `Cohorts` for the one that forms on `start`."""
    anniversaries = [start + pd.DateOffset(years=n + 1) for n in range(MAX_YEARS)]
    later, yearly = as_days([start + pd.DateOffset(months=horizon)]), as_days(anniversaries)
    today = as_days([start]).repeat(len(paths.ends))
    members = paths.changes.as_of(np.arange(len(today)), today)
    members = members[(members >= 0) & (paths.states[members] < paths.default)]
    own, today = paths.changes.firms[members], today[: len(members)]
    default, withdrawal = (
        paths.next_day_in(s, own, today) for s in (paths.default, paths.withdrawn)
    )

    then = paths.states[paths.changes.as_of(own, later.repeat(len(own)))]
    ends, last_days = np.where(default <= later, paths.default, then), paths.ends[own]
    ends[later > last_days] = -1

    # Only whole years count: one that the history cuts short would hide some of its defaults.
    whole_years = np.searchsorted(yearly, last_days, "right")
    to_default, to_withdrawal = np.searchsorted(yearly, [default, withdrawal])
    lives = np.minimum.reduce([whole_years, to_default, to_withdrawal])
    endings = np.select(
        [lives == whole_years, lives == to_default], [_LASTED, _DEFAULTED], _WITHDREW
    )
    years = np.full(len(members), start.year)
    return years, paths.firms[members], paths.states[members], ends, lives, endings
