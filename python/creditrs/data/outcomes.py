"""The target of a distress study: whether each row's firm fails."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd

from creditrs.data import vendors
from creditrs.data.excluded import Exclusions
from creditrs.data.history import moments, occurs
from creditrs.data.labels import FirmDates, Labels, Target, look_ahead, month_end
from creditrs.errors import InputError
from creditrs.reading.cells import holds_dates
from creditrs.reading.codes import code, fold, map_distinct
from creditrs.reading.dates import add_months, parse_dates
from creditrs.reading.headers import first_of

DISTRESS_HORIZON = 24
# Special treatment, and the later stages of suspension and delisting.
_ST_NAME = re.compile(r"(?:X[DR]|DR)?(?:[SGN]?\*S?ST|[SGN]?ST(?![A-Z])|PT(?![ -~])|退市)|.*退$")
_TRUTH = {"true": "1", "false": "0"}


@dataclass(frozen=True)
class DistressTarget(Target):
    """Distress flags, names with ST marks, or dates of distress.

    `distressed` is the value that means distress. For names and dates the horizon is 24 months by
    default.
    """

    distressed: object = None

    def usual_roles(self, frame: pd.DataFrame, column: str) -> tuple[str | None, str | None]:
        """Find the firm and the date by their names, for a target of names or dates."""
        if self.distressed is not None or distress_kind(frame[column]) == "flags":
            return None, None
        others = frame.columns.drop(column)
        return vendors.firm_column(others), first_of(others, ["date", *vendors.PERIOD_ENDS, "year"])

    def labels(
        self,
        frame: pd.DataFrame,
        column: str,
        timeline: FirmDates,
        reasons: Exclusions,
        day_first: bool | None,
    ) -> Labels:
        """Tell for each row whether the firm is distressed, or becomes so within the horizon."""
        options = (self.distressed, self.horizon, day_first)
        return distress_labels(frame[column], timeline, reasons, *options)


def distress_kind(column: pd.Series) -> str:
    """Tell whether a target holds ``"dates"`` of distress, ``"names"`` with ST, or ``"flags"``."""
    distinct = column.dropna().drop_duplicates()
    years = column.dtype.kind in "fi" and len(distinct) and distinct.between(1901, 2100).all()
    if years or holds_dates(column):
        return "dates"
    return "names" if len(distinct) > 2 and any(map(_is_st, distinct)) else "flags"


def distress_labels(
    column: pd.Series,
    timeline: FirmDates,
    reasons: Exclusions,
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
        note = f"{column.name} = {value} means distress ({chosen}; see `distressed`)."
    if not horizon:
        return Labels(state, state, 0, value, [note])

    firms, dates = timeline.required("A horizon")
    used = reasons.used
    now, then, observed = look_ahead(firms, dates, used, horizon)
    strikes = occurs(np.sort(now[used & state.to_numpy()]), now, then)
    reasons.add(state, "already in distress")
    # Near the end only the distressed would be known, which would inflate their share.
    end = month_end(dates[used]).max()
    reasons.add(add_months(dates, horizon) > end, f"the file ends within {horizon} months")
    reasons.add(~observed & ~strikes, f"no row of the firm {horizon} months later")
    if not strikes[reasons.used].any():
        raise InputError(
            f"No firm goes from healthy to distressed within {horizon} months in column "
            f"{column.name!r}. If each row already holds ratios from before the event, pass "
            "`horizon=0`; otherwise use the names of the time, or the dates of the events."
        )
    values = pd.Series(strikes, column.index, name=column.name)
    return Labels(values, values, horizon, value, [note, _timing(horizon)])


def _from_dates(events: pd.Series, timeline: FirmDates, reasons: Exclusions, months: int) -> Labels:
    if timeline.dates is None:
        raise InputError(f"Column {events.name!r} dates the distress. Date the rows with `date`.")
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
    return f"A row is distressed if its firm becomes so within {months} months (`horizon`)."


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
            "healthy, name the value for distress with `distressed`."
        )
    if distressed is not None:
        flag = _flag(distressed)
        if flag not in counts:
            raise InputError(
                f"Column {column.name!r} has no value {distressed!r}. "
                f"Give `distressed` one of {listed}."
            )
    elif len(counts) > 2:
        raise InputError(
            f"Column {column.name!r} has {len(counts)} values, such as {listed}, where two are "
            "expected. Check the target column, or name the value for distress with `distressed`."
        )
    elif counts.iloc[0] == counts.iloc[1]:
        raise InputError(
            f"The values {listed} are equally common in column {column.name!r}, so neither is the "
            "rarer. Name the one that means distress with `distressed`."
        )
    else:
        flag = counts.idxmin()
    return flags.isin([flag]), shown[flag]
