"""A history of ratings as paths: the states that each firm passed through, and when."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from creditrs.data.panel import Panel, as_days, pair_numbers, take

DEFAULT, WITHDRAWN = "D", "withdrawn"
DAYS_A_YEAR = 365.25


@dataclass(frozen=True, eq=False)
class Paths:
    """Changes of state. A path is one agency's view of one firm.

    Attributes
    ----------
    scale, grades : list of str
        The grades short of default, best first, and those of them that occur.
    changes : Panel
        The path and the day of each change.
    firms : ndarray
        A number for each change's firm, from 0.
    states : ndarray
        The state that begins then: a position in `grades`, `default` or `withdrawn`.
    ends : ndarray
        For each path, the day on which its agency's ratings end. Its last state holds until then.
    step : float
        The years between snapshots, or 0 where each change is known to the day.
    """

    scale: list[str]
    grades: list[str]
    changes: Panel
    firms: np.ndarray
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

    def next_day_in(self, state: int, paths: np.ndarray, days: np.ndarray) -> np.ndarray:
        """Return the first day after each of `days` on which a path enters a state, or NaT."""
        return take(self.changes.dates, self.changes.where(self.states == state).after(paths, days))

    @classmethod
    def of(cls, spells: pd.DataFrame, snapshot_months: int) -> Self:
        """Follow the spells of `read_history`. An unreadable rating counts as none."""
        rated, defaulted = (spells["status"].eq(s).to_numpy() for s in ("rated", "default"))
        scale = [str(grade) for grade in spells["rating"].cat.categories]
        notches, places = np.unique(spells["rating"].cat.codes[rated], return_inverse=True)
        states = np.where(defaulted, len(notches), len(notches) + 1)
        states[rated] = places

        firms = pd.factorize(spells["firm"])[0]
        paths = pair_numbers(firms, spells["agency"])
        ends = spells["until"].groupby(paths).max()
        # Files end some days short of the month or the year that they cover.
        ends = ends.where(ends < ends.max(), ends.max() + pd.offsets.MonthBegin())
        if scale[-1] == DEFAULT or defaulted.any():
            scale.pop()
        grades, changes = [scale[notch] for notch in notches], Panel(paths, spells["date"])
        return cls(scale, grades, changes, firms, states, as_days(ends), snapshot_months / 12)
