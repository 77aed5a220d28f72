"""The target of a study, from a column of the same table: the rating, now or later."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from creditrs.credit.scales import read_ratings
from creditrs.data.excluded import Exclusions
from creditrs.data.history import NONE, UNREADABLE, History, moments
from creditrs.errors import InputError
from creditrs.reading.dates import add_months


@dataclass(frozen=True)
class FirmDates:
    """Each row's firm, numbered, and its date. Either is None if the table does not say."""

    firms: np.ndarray | None
    dates: pd.Series | None

    def required(self, purpose: str) -> tuple[np.ndarray, pd.Series]:
        """Return both, or refuse."""
        if self.firms is None or self.dates is None:
            raise InputError(f"{purpose} needs each row's firm and date. Pass --firm and --date.")
        return self.firms, self.dates


@dataclass(frozen=True)
class Labels:
    """A target for every row. `now` is the row's own, if `values` lie `months` ahead."""

    values: pd.Series
    now: pd.Series
    months: int = 0
    distressed: str | None = None
    notes: list[str] = field(default_factory=list)


def rating_labels(
    column: pd.Series,
    timeline: FirmDates,
    reasons: Exclusions,
    scale: Sequence[Any] | None,
    horizon: int | None,
) -> Labels:
    """Take each row's own rating, or the same firm's `horizon` months later."""
    parsed = read_ratings(column, scale)
    own = parsed["rating"].rename(column.name)
    if not horizon:
        for text in column[parsed["status"] == "unreadable"].unique()[:20]:
            reasons.add(column.isin([text]), f"unreadable rating {str(text)!r}")
        reasons.add(parsed["status"] == "unreadable", "unreadable rating")
        reasons.add(parsed["status"] == "withdrawn", "rating withdrawn")
        reasons.add(own.isna(), "not rated")
        return Labels(own, own)

    firms, dates = timeline.required("A horizon")
    used = reasons.used
    history = History.of(firms[used], dates[used], parsed[used])
    now, then, observed = look_ahead(firms, dates, used, horizon)
    defaulted = history.defaults_between(now, then)
    notches = np.where(defaulted, len(own.cat.categories) - 1, history.in_force(then))
    reasons.add(~observed & ~defaulted, f"no row of the firm {horizon} months later")
    reasons.add(notches == NONE, "no rating in force")
    reasons.add(notches == UNREADABLE, "the rating in force is unreadable")
    ahead = pd.Categorical.from_codes(notches.clip(NONE), dtype=own.dtype)
    note = f"Each row has the same firm's rating {horizon} months later (--horizon)."
    return Labels(pd.Series(ahead, column.index, name=column.name), own, horizon, notes=[note])


def look_ahead(
    firms: np.ndarray, dates: pd.Series, used: np.ndarray, months: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each row's moment, the one `months` later, and whether the firm is still seen then.

    Whole months are compared, since fiscal periods of 13 weeks end on drifting days.
    """
    then = moments(firms, month_end(add_months(dates, months)))
    last = np.zeros(firms.max() + 2, dtype=np.int64)
    np.maximum.at(last, firms[used], moments(firms, month_end(dates))[used])
    return moments(firms, dates), then, then <= last[firms]


def month_end(dates: pd.Series) -> pd.Series:
    """Move each date to the last day of its month."""
    return dates + pd.offsets.MonthEnd(0)
