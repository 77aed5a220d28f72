"""Which rating was in force for a firm on a day."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from creditrs.credit.scales import NOTCHES
from creditrs.data.moments import SPAN, moments, next_in_unit, occurs, pair_numbers

NONE, UNREADABLE = -1, -2
# A bond that is not repaid is marked as defaulted only after its grace period.
_GRACE_DAYS = 31
# The symbols that the short-term scales share with the long-term one.
SHARED_SYMBOLS = (NOTCHES.index("C"), NOTCHES.index("B"))


@dataclass(frozen=True)
class History:
    """Spells of ratings, sorted by their start. A firm's spells overlap if it has several bonds.

    `starts`, `ends` and `defaults` are `moments`, and `notches` are positions on `grades`.
    """

    starts: np.ndarray
    ends: np.ndarray
    notches: np.ndarray
    defaults: np.ndarray
    grades: pd.CategoricalDtype

    @classmethod
    def of(
        cls,
        firms: np.ndarray,
        dates: pd.Series,
        parsed: pd.DataFrame,
        *,
        units: np.ndarray | None = None,
        expiry: pd.Series | None = None,
        times: pd.Series | None = None,
    ) -> Self:
        """Build from actions, in any order. Each lasts until its unit's next one or its `expiry`.

        `parsed` comes from `parse_ratings`. A unit is a bond, or by default the firm. Actions of
        one day are ordered by `times`, and then by `_precedence`.
        """
        order = np.argsort(_precedence(parsed), kind="stable")
        if times is not None:
            order = order[np.argsort(pd.factorize(times, sort=True)[0][order], kind="stable")]
        at = moments(firms, dates)
        order = order[np.argsort(at[order], kind="stable")]
        starts = at[order]
        last = (starts // SPAN + 1) * SPAN - 1 if expiry is None else moments(firms, expiry)[order]
        units = firms if units is None else pair_numbers(firms, units)
        ends = next_in_unit(units[order], starts, last)
        unreadable = (parsed["status"] == "unreadable").to_numpy()
        notches = np.where(unreadable, UNREADABLE, parsed["rating"].cat.codes)[order]
        is_default = (parsed["status"] == "default").to_numpy()[order]
        defaults = np.sort(starts[is_default & (starts <= last + _GRACE_DAYS)])
        spells = np.flatnonzero((notches != NONE) & (starts < ends))
        # Among bonds rated on one day, the worst rating comes last and so counts.
        spells = spells[np.lexsort((notches[spells], starts[spells]))]
        return cls(starts[spells], ends[spells], notches[spells], defaults, parsed["rating"].dtype)

    @property
    def default_notch(self) -> int:
        """The position of default, which is the last on the scale."""
        return len(self.grades.categories) - 1

    def in_force(self, at: np.ndarray) -> np.ndarray:
        """Return the notch of the latest spell that is open at each moment, or `NONE`."""
        # A spell that never ends and holds no rating stops every search.
        ends, notches = np.r_[np.iinfo(np.int64).max, self.ends], np.r_[NONE, self.notches]
        latest = np.searchsorted(self.starts, at, "right")
        longest = int(np.bincount(self.starts // SPAN, minlength=1).max())
        # reach[k][i] is the last end among the 2**k spells up to i: ended runs are skipped whole.
        reach = [ends]
        overlapping = (self.ends[:-1] > self.starts[1:]).any()
        while overlapping and (run := 2 ** (len(reach) - 1)) < longest:
            reach.append(np.r_[reach[-1][:run], np.maximum(reach[-1][run:], reach[-1][:-run])])
        for level in reversed(range(len(reach))):
            latest -= (reach[level][latest] <= at) * 2**level
        return np.where(ends[latest] > at, notches[latest], NONE)

    def outcome(self, now: np.ndarray, then: np.ndarray) -> np.ndarray:
        """Return the notch in force `then`. A default since `now` stands, whatever follows it."""
        return np.where(occurs(self.defaults, now, then), self.default_notch, self.in_force(then))

    def steps(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each moment at which a firm's rating starts, moves or ends, and the new notch."""
        at = np.unique(np.r_[self.starts, self.ends, self.defaults, self.defaults + 1])
        notches = np.where(np.isin(at, self.defaults), self.default_notch, self.in_force(at))
        # Each firm's last spell ends by its last moment, so no run reaches into the next firm.
        moves = (notches != np.r_[NONE, notches[:-1]]) & (at % SPAN < SPAN - 1)
        return at[moves], notches[moves]

    def ratings(self, notches: np.ndarray) -> pd.Categorical:
        """Spell notches as ratings."""
        return pd.Categorical.from_codes(notches.clip(NONE), dtype=self.grades)


def _precedence(parsed: pd.DataFrame) -> np.ndarray:
    """Rank the actions of one unit and day. The highest stands, so row order does not matter.

    A withdrawal stands, since agencies affirm a rating as they withdraw it. Of several ratings
    the worst stands, except that B or C beside another is taken for the short-term rating. A
    blank or an unreadable symbol gives way to any rating.
    """
    notches = parsed["rating"].cat.codes.to_numpy().astype(np.int64)
    grades, status = parsed["rating"].cat.categories, parsed["status"]
    shared = SHARED_SYMBOLS if tuple(grades) == NOTCHES else ()
    weakest_first = [
        (status == "not rated").to_numpy(),
        (status == "unreadable").to_numpy(),
        *(notches == notch for notch in shared),
    ]
    ranks = np.select(weakest_first, range(-len(weakest_first), 0), notches)
    return np.where(status == "withdrawn", len(grades), ranks).astype(np.int16)
