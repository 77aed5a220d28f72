"""Ratings through time: which one was in force for a firm on a day."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

NONE, UNREADABLE = -1, -2
# Firm and day share one sortable number. Days count from before any date that is read.
_SPAN = 2**22
_FIRST_DAY = np.datetime64("1800-01-01").astype(np.int64)
_DAY = 86_400 * 10**6


def moments(firms: np.ndarray, dates: pd.Series) -> np.ndarray:
    """Number each firm and day so that they sort by firm, then day. A missing date comes last."""
    ticks = dates.to_numpy("datetime64[us]").view(np.int64)
    days = np.where(dates.isna(), _SPAN - 1, (ticks // _DAY - _FIRST_DAY).clip(0, _SPAN - 1))
    return firms.astype(np.int64) * _SPAN + days


def occurs(events: np.ndarray, after: np.ndarray, until: np.ndarray) -> np.ndarray:
    """Tell for each pair of `moments` whether one of the sorted `events` is in (after, until]."""
    return np.searchsorted(events, until, "right") > np.searchsorted(events, after, "right")


def next_in_unit(units: np.ndarray, at: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Return the moment of each row's successor in its unit, or `last` if that is earlier."""
    order = np.argsort(units.astype(np.int64) * _SPAN + at % _SPAN, kind="stable")
    followed = units[order[:-1]] == units[order[1:]]
    rows, successors = order[:-1][followed], order[1:][followed]
    ends = last.copy()
    ends[rows] = np.minimum(last[rows], at[successors])
    return ends


def usual_gap(firms: np.ndarray, dates: pd.Series) -> int | None:
    """Return the median number of months between a firm's dates, if any firm has two."""
    gaps = np.diff(np.sort(moments(firms, dates)[dates.notna()]))
    gaps = gaps[(gaps > 0) & (gaps < _SPAN // 2)]
    return round(np.median(gaps) / 30.44) if len(gaps) else None


@dataclass(frozen=True)
class History:
    """Spells of ratings, sorted by their start. A firm's spells overlap if it has several bonds."""

    starts: np.ndarray
    ends: np.ndarray
    notches: np.ndarray
    defaults: np.ndarray

    @classmethod
    def of(
        cls,
        firms: np.ndarray,
        dates: pd.Series,
        parsed: pd.DataFrame,
        units: np.ndarray | None = None,
        expiry: pd.Series | None = None,
    ) -> Self:
        """Build from actions. Each lasts until its unit's next action or its `expiry`.

        `parsed` comes from `parse_ratings`. A unit is a bond, or by default the firm.
        """
        starts = moments(firms, dates)
        last = (starts // _SPAN + 1) * _SPAN - 1 if expiry is None else moments(firms, expiry)
        ends = next_in_unit(firms if units is None else units, starts, last)
        unreadable = (parsed["status"] == "unreadable").to_numpy()
        notches = np.where(unreadable, UNREADABLE, parsed["rating"].cat.codes)
        # A bond that is not repaid is marked as defaulted only after its grace period.
        defaults = starts[(parsed["status"] == "default").to_numpy() & (starts <= last + 31)]
        spells = np.flatnonzero((notches != NONE) & (starts < ends))
        # Among bonds rated on one day, the worst rating comes last and so counts.
        spells = spells[np.lexsort((notches[spells], starts[spells]))]
        return cls(starts[spells], ends[spells], notches[spells], np.sort(defaults))

    def in_force(self, at: np.ndarray) -> np.ndarray:
        """Return the notch of the latest spell that is open at each moment, or `NONE`."""
        # A spell that never ends and holds no rating stops every search.
        ends, notches = np.r_[np.iinfo(np.int64).max, self.ends], np.r_[NONE, self.notches]
        latest = np.searchsorted(self.starts, at, "right")
        longest = int(np.bincount(self.starts // _SPAN, minlength=1).max())
        # reach[k][i] is the last end among the 2**k spells up to i: ended runs are skipped whole.
        reach = [ends]
        overlapping = (self.ends[:-1] > self.starts[1:]).any()
        while overlapping and (run := 2 ** (len(reach) - 1)) < longest:
            reach.append(np.r_[reach[-1][:run], np.maximum(reach[-1][run:], reach[-1][:-run])])
        for level in reversed(range(len(reach))):
            latest -= (reach[level][latest] <= at) * 2**level
        return np.where(ends[latest] > at, notches[latest], NONE)

    def defaults_between(self, after: np.ndarray, until: np.ndarray) -> np.ndarray:
        """Tell for each pair of moments whether the firm defaulted between them."""
        return occurs(self.defaults, after, until)
