"""Which rating was in force for a firm on a day."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from creditrs.credit.scales import NOTCHES
from creditrs.data.panel import Panel, as_days, take

NONE, UNREADABLE = -1, -2
# The rank of a rating that counts only while it marks a default. It then comes before all others.
ASIDE = -1
# The symbols that the short-term scales share with the long-term one.
SHARED_SYMBOLS = (NOTCHES.index("C"), NOTCHES.index("B"))
DAY = np.timedelta64(1, "D")
# A bond that is not repaid is marked as defaulted only after its grace period.
_GRACE = 31 * DAY


@dataclass(frozen=True)
class History:
    """Spells of ratings. A firm's spells overlap if it has several bonds, or kinds of rating.

    Attributes
    ----------
    ranked : list of Panel
        The starts of the spells of each rank. The first rank that has an open spell decides.
    ends, notches : ndarray
        The day on which each spell ends, or NaT, and its position on `grades`.
    defaults : Panel
        The days on which firms defaulted.
    """

    ranked: list[Panel]
    ends: np.ndarray
    notches: np.ndarray
    defaults: Panel
    grades: pd.CategoricalDtype

    @classmethod
    def of(cls, actions: pd.DataFrame) -> Self:
        """Follow actions, given in any order. Each lasts until its series' next, or it lapses.

        The columns are ``firm`` and ``date``, and ``rating`` and ``status`` as `parse_ratings`
        gives them. Optional ones are ``series``, a number for each of a firm's bonds and kinds of
        rating; its ``rank``; the ``time`` of day; and the day on which the rating ``lapses``.
        """
        usual = {
            "series": actions["firm"],
            "rank": 0,
            "time": 0,
            "lapses": np.datetime64("NaT", "s"),
        }
        actions = actions.assign(**{name: usual[name] for name in usual if name not in actions})
        actions = actions.iloc[np.lexsort((_precedence(actions), actions["time"]))]
        series = Panel(actions["series"].to_numpy(), actions["date"])
        ends = np.fmin(take(series.dates, series.following), as_days(actions["lapses"]))

        # Among bonds rated on one day, the worst rating comes last and so counts.
        notches = actions["rating"].cat.codes.mask(actions["status"] == "unreadable", UNREADABLE)
        order = np.argsort(notches.to_numpy(), kind="stable")
        actions, notches, ends = actions.iloc[order], notches.to_numpy()[order], ends[order]
        starts, ranks = (
            Panel(actions["firm"].to_numpy(), actions["date"]),
            actions["rank"].to_numpy(),
        )
        in_time = ~(starts.dates > as_days(actions["lapses"]) + _GRACE)
        defaulted, aside = (actions["status"] == "default").to_numpy() & in_time, ranks == ASIDE
        is_spell = (notches != NONE) & ~aside
        ranked = [starts.where(is_spell & (ranks == rank)) for rank in np.unique(ranks[is_spell])]
        if (marks := defaulted & aside).any():
            # A firm with no rating that counts is in no sample, and so its default must not be.
            counting = cls(ranked, ends, notches, starts, actions["rating"].dtype)
            rated = [
                counting.in_force(starts.firms, starts.dates - n * DAY) != NONE for n in (0, 1)
            ]
            defaulted &= ~aside | rated[0] | rated[1]
            # Such a default holds until the next word on the rating that counts.
            next_word = take(starts.dates, starts.where(~aside).after(starts.firms, starts.dates))
            ends = np.where(marks, np.fmin(ends, next_word), ends)
            ranked = [starts.where(defaulted & aside & (notches != NONE)), *ranked]
        return cls(ranked, ends, notches, starts.where(defaulted), actions["rating"].dtype)

    @property
    def default_notch(self) -> int:
        """The position of default, which is the last on the scale."""
        return len(self.grades.categories) - 1

    def in_force(self, firms: np.ndarray, dates: Any) -> np.ndarray:
        """Return the notch of the best rank's latest spell that is open on each date, or `NONE`."""
        spells, dates = np.full(len(firms), -1), as_days(dates)
        for starts in self.ranked:
            spells = np.where(spells < 0, starts.as_of(firms, dates, until=self.ends), spells)
        return take(self.notches, spells)

    def outcome(self, firms: np.ndarray, now: Any, then: Any) -> np.ndarray:
        """Return the notch in force `then`. A default since `now` stands, whatever follows it."""
        defaulted = self.defaults.any_between(firms, now, then)
        return np.where(defaulted, self.default_notch, self.in_force(firms, then))

    def is_default(self, notches: np.ndarray) -> np.ndarray:
        """Mark the notches that are defaults. The last grade of an internal scale need not be."""
        return (notches == self.default_notch) & self.defaults.placed.any()

    def is_rated(self, firms: np.ndarray, dates: Any) -> np.ndarray:
        """Tell on each date whether a rating other than default is in force."""
        notches = self.in_force(firms, dates)
        return (notches >= 0) & ~self.is_default(notches)

    def steps(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """List the firm, the day and the new notch each time a rating starts, moves or ends."""
        # A default that is withdrawn at once still lasts a day.
        edges = [(each, days) for each in self.ranked for days in (each.dates, self.ends)]
        edges += [(self.defaults, self.defaults.dates + days) for days in (0 * DAY, DAY)]
        firms = np.concatenate([each.firms[each.placed] for each, _ in edges])
        moments = Panel(firms, np.concatenate([days[each.placed] for each, days in edges]))
        notches = self.outcome(firms, moments.dates - DAY, moments.dates)
        moves = moments.placed & (notches != take(notches, moments.previous))
        rows = moments.order[moves[moments.order]]
        return firms[rows], moments.dates[rows], notches[rows]

    def ratings(self, notches: np.ndarray) -> pd.Categorical:
        """Spell notches as ratings."""
        return pd.Categorical.from_codes(notches.clip(NONE), dtype=self.grades)


def _precedence(actions: pd.DataFrame) -> np.ndarray:
    """Rank the actions of one series and day. The highest stands, so row order does not matter.

    A withdrawal stands, since agencies affirm a rating as they withdraw it. Of several ratings
    the worst stands, except that B or C beside another is taken for the short-term rating. A
    blank or an unreadable symbol gives way to any rating.
    """
    notches = actions["rating"].cat.codes.to_numpy().astype(np.int64)
    grades, status = actions["rating"].cat.categories, actions["status"]
    shared = SHARED_SYMBOLS if tuple(grades) == NOTCHES else ()
    weakest_first = [
        (status == "not rated").to_numpy(),
        (status == "unreadable").to_numpy(),
        *(notches == notch for notch in shared),
    ]
    ranks = np.select(weakest_first, range(-len(weakest_first), 0), notches)
    ended = (status == "withdrawn") | ((status == "default") & (notches == NONE))
    return np.where(ended, len(grades), ranks).astype(np.int16)
