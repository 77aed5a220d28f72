"""A history of ratings as paths: the states that each firm passed through, and when."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from creditrs.data.moments import pair_numbers
from creditrs.data.ratings.spells import RatingSpells

DEFAULT, WITHDRAWN = "D", "withdrawn"
DAYS_A_YEAR = 365.25


@dataclass(frozen=True, eq=False)
class Paths:
    """Changes of state, sorted by path and then by day. A path is one agency's view of one firm.

    Attributes
    ----------
    scale, grades : list of str
        The grades short of default, best first, and those of them that occur.
    paths, firms : ndarray
        A number for each change's path and for its firm, from 0.
    days : ndarray
        The day of each change, counted from 1970.
    states : ndarray
        The state that begins then: a position in `grades`, `default` or `withdrawn`.
    ends : ndarray
        For each path, the day on which its agency's ratings end. Its last state holds until then.
    step : float
        The years between snapshots, or 0 where each change is known to the day.
    """

    scale: list[str]
    grades: list[str]
    paths: np.ndarray
    firms: np.ndarray
    days: np.ndarray
    states: np.ndarray
    ends: np.ndarray
    step: float = 0.0

    @property
    def default(self) -> int:
        """The state of default, which follows the grades."""
        return len(self.grades)

    @property
    def withdrawn(self) -> int:
        """The state of having no rating, which comes last."""
        return len(self.grades) + 1

    @property
    def labels(self) -> list[str]:
        """The name of each state. Default is spelled out where ``D`` is an ordinary grade."""
        return [*self.grades, "defaulted" if DEFAULT in self.grades else DEFAULT, WITHDRAWN]

    @cached_property
    def goes_on(self) -> np.ndarray:
        """A mask of the changes that their path follows with another."""
        return np.r_[self.paths[1:] == self.paths[:-1], False]

    @cached_property
    def until(self) -> np.ndarray:
        """The day on which each state gives way to the next; infinity for a path's last."""
        return np.where(self.goes_on, np.roll(self.days, -1), np.inf)

    @cached_property
    def next_default(self) -> np.ndarray:
        """The day of the path's first default at or after each change; infinity if it has none."""
        return self._next_day_in(self.default)

    @cached_property
    def next_withdrawal(self) -> np.ndarray:
        """The day of its first withdrawal, likewise."""
        return self._next_day_in(self.withdrawn)

    def _next_day_in(self, state: int) -> np.ndarray:
        entries = np.flatnonzero(self.states == state)
        following = np.r_[entries, -1][entries.searchsorted(np.arange(len(self.days)))]
        own = (following >= 0) & (self.paths[following] == self.paths)
        return np.where(own, self.days[following], np.inf)

    def in_force(self, day: float) -> np.ndarray:
        """Return the position of the change in force on `day`, for each path that has begun."""
        return np.flatnonzero((self.days <= day) & (day < self.until))

    def state_on(self, day: float) -> np.ndarray:
        """Return each path's state on `day`, by the path's number. One not begun is withdrawn."""
        states, changes = np.full(len(self.ends), self.withdrawn), self.in_force(day)
        states[self.paths[changes]] = self.states[changes]
        return states

    @classmethod
    def of(cls, history: RatingSpells) -> Self:
        """Follow each agency's ratings of each firm. An unreadable rating counts as none."""
        spells = history.spells
        rated, defaulted = (spells["status"].eq(s).to_numpy() for s in ("rated", "default"))
        scale = [str(grade) for grade in spells["rating"].cat.categories]
        notches, places = np.unique(spells["notch"][rated], return_inverse=True)
        states = np.where(defaulted, len(notches), len(notches) + 1)
        states[rated] = places

        firms = pd.factorize(spells["firm"])[0]
        paths = pd.factorize(pair_numbers(firms, spells["agency"]))[0]
        days, until = (day_numbers(spells[name]) for name in ("date", "until"))
        # Files end some days short of the month or the year that they cover.
        end = day_numbers([history.end + pd.offsets.MonthBegin()])[0]
        ends = pd.Series(until).groupby(paths).max().to_numpy()
        ends = np.where(ends >= day_numbers([history.end]), end, ends)
        if scale[-1] == DEFAULT or defaulted.any():
            scale.pop()
        grades, step = [scale[notch] for notch in notches], history.snapshot_months / 12
        return cls(scale, grades, paths, firms, days, states, ends, step)


def day_numbers(dates: Any) -> np.ndarray:
    """Count the days from 1970 to each date."""
    return pd.DatetimeIndex(dates).to_numpy("datetime64[D]").astype(float)
