"""The target of a study, from a column of the same table: a rating, or distress."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from creditrs.data.cells import holds_dates
from creditrs.data.codes import code, fold, map_distinct
from creditrs.data.dates import add_months, parse_dates
from creditrs.data.excluded import Reasons
from creditrs.data.history import NONE, UNREADABLE, History, moments, occurs
from creditrs.data.ratings import read_ratings
from creditrs.errors import InputError

DISTRESS_HORIZON = 24
# Special treatment, and the later stages of suspension and delisting.
_ST_NAME = re.compile(r"(?:X[DR]|DR)?(?:[SGN]?\*S?ST|[SGN]?ST(?![A-Z])|PT(?![ -~])|退市)|.*退$")
_TRUTH = {"true": "1", "false": "0"}


@dataclass(frozen=True)
class Timeline:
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
    timeline: Timeline,
    reasons: Reasons,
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
    now, then, observed = _look_ahead(firms, dates, used, horizon)
    defaulted = history.defaults_between(now, then)
    notches = np.where(defaulted, len(own.cat.categories) - 1, history.in_force(then))
    reasons.add(~observed & ~defaulted, f"no row of the firm {horizon} months later")
    reasons.add(notches == NONE, "no rating in force")
    reasons.add(notches == UNREADABLE, "the rating in force is unreadable")
    ahead = pd.Categorical.from_codes(notches.clip(NONE), dtype=own.dtype)
    note = f"Each row has the same firm's rating {horizon} months later (--horizon)."
    return Labels(pd.Series(ahead, column.index, name=column.name), own, horizon, notes=[note])


def distress_kind(column: pd.Series) -> str:
    """Tell whether a target holds ``"dates"`` of distress, ``"names"`` with ST, or ``"flags"``."""
    distinct = column.dropna().drop_duplicates()
    years = column.dtype.kind in "fi" and len(distinct) and distinct.between(1901, 2100).all()
    if years or holds_dates(column):
        return "dates"
    return "names" if len(distinct) > 2 and any(map(_is_st, distinct)) else "flags"


def distress_labels(
    column: pd.Series,
    timeline: Timeline,
    reasons: Reasons,
    distressed: object,
    horizon: int | None,
    day_first: bool | None,
) -> Labels:
    """Tell for each row whether the firm is distressed, or becomes so within `horizon` months."""
    kind = "flags" if distressed is not None else distress_kind(column)
    if kind == "dates":
        months = horizon or DISTRESS_HORIZON
        return _from_dates(parse_dates(column, day_first), timeline, reasons, months)
    if distressed is not None and column.nunique() == 1:
        # Only the distressed are marked.
        column = column.astype(object).where(column.notna(), "(blank)")
    reasons.add(column.isna(), "no label")
    if kind == "names":
        state, value = map_distinct(column, _is_st).isin([True]), "ST"
        note = f"A name in {column.name!r} that starts with ST or *ST means distress."
        # With one row a firm there is no later name: the sample was drawn up already.
        followed = timeline.firms is not None and timeline.firms.max() + 1 < reasons.used.sum()
        if horizon is None and followed:
            horizon = DISTRESS_HORIZON
    else:
        state, value = _flags(column, distressed)
        chosen = "the rarer value" if distressed is None else "as given"
        note = f"{column.name} = {value} means distress ({chosen}; see --distressed)."
    if not horizon:
        return Labels(state, state, 0, value, [note])

    firms, dates = timeline.required("A horizon")
    used = reasons.used
    now, then, observed = _look_ahead(firms, dates, used, horizon)
    strikes = occurs(np.sort(now[used & state.to_numpy()]), now, then)
    reasons.add(state, "already in distress")
    # Near the end only the distressed would be known, which would inflate their share.
    end = _month_end(dates[used]).max()
    reasons.add(add_months(dates, horizon) > end, f"the file ends within {horizon} months")
    reasons.add(~observed & ~strikes, f"no row of the firm {horizon} months later")
    if not strikes[reasons.used].any():
        raise InputError(
            f"No firm goes from healthy to distressed within {horizon} months in column "
            f"{column.name!r}. If each row already holds ratios from before the event, pass "
            "--horizon 0; otherwise use the names of the time, or the dates of the events."
        )
    values = pd.Series(strikes, column.index, name=column.name)
    return Labels(values, values, horizon, value, [note, _timing(horizon)])


def _from_dates(events: pd.Series, timeline: Timeline, reasons: Reasons, months: int) -> Labels:
    if timeline.dates is None:
        raise InputError(f"Column {events.name!r} dates the distress. Date the rows with --date.")
    dates = timeline.dates
    firms = np.arange(len(dates)) if timeline.firms is None else timeline.firms
    struck = np.sort(moments(firms, events)[events.notna()])
    ahead = add_months(dates, months)
    now, dawn = (
        moments(firms, dates),
        moments(firms, pd.Series(pd.Timestamp(1900, 1, 1), dates.index)),
    )
    reasons.add(occurs(struck, dawn, now), "already in distress")
    end = max(dates.max(), events.max() + pd.offsets.YearEnd(0))
    reasons.add(ahead > end, f"the file ends within {months} months")
    values = pd.Series(occurs(struck, now, moments(firms, ahead)), events.index, name=events.name)
    note = f"{events.name!r} is the date of distress; a firm without one stays healthy."
    return Labels(values, values, months, "dated", [note, _timing(months)])


def _timing(months: int) -> str:
    return f"A row is distressed if its firm becomes so within {months} months (--horizon)."


def _look_ahead(
    firms: np.ndarray, dates: pd.Series, used: np.ndarray, months: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each row's moment, the one `months` later, and whether the firm is still seen then.

    Whole months are compared, since fiscal periods of 13 weeks end on drifting days.
    """
    then = moments(firms, _month_end(add_months(dates, months)))
    last = np.zeros(firms.max() + 2, dtype=np.int64)
    np.maximum.at(last, firms[used], moments(firms, _month_end(dates))[used])
    return moments(firms, dates), then, then <= last[firms]


def _month_end(dates: pd.Series) -> pd.Series:
    return dates + pd.offsets.MonthEnd(0)


def _is_st(name: object) -> bool:
    return bool(_ST_NAME.match(unicodedata.normalize("NFKC", str(name)).upper().strip()))


def _flag(value: object) -> str:
    text = fold(value)
    return _TRUTH.get(text, text)


def _flags(column: pd.Series, distressed: object) -> tuple[pd.Series, str]:
    flags = map_distinct(column, _flag)
    counts = flags.value_counts()
    shown = {_flag(value): code(value) for value in column.dropna().unique()[::-1]}
    listed = ", ".join(repr(shown[flag]) for flag in counts.index[:6])
    if len(counts) < 2:
        raise InputError(
            f"Column {column.name!r} holds only one class ({listed or 'no value'}). A model needs "
            "both healthy and distressed firms: check the target column. If a blank means "
            "healthy, name the value for distress with --distressed."
        )
    if distressed is not None:
        flag = _flag(distressed)
        if flag not in counts:
            raise InputError(
                f"Column {column.name!r} has no value {distressed!r}. "
                f"Give --distressed one of {listed}."
            )
    elif len(counts) > 2:
        raise InputError(
            f"Column {column.name!r} has {len(counts)} values, such as {listed}, where two are "
            "expected. Check the target column, or name the value for distress with --distressed."
        )
    elif counts.iloc[0] == counts.iloc[1]:
        raise InputError(
            f"The values {listed} are equally common in column {column.name!r}, so neither is the "
            "rarer. Name the one that means distress with --distressed."
        )
    else:
        flag = counts.idxmin()
    return flags.isin([flag]), shown[flag]
