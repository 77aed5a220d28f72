"""The target of a distress study: whether each row's firm fails, and how soon."""

import unicodedata
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from creditrs.data.excluded import Exclusions
from creditrs.data.labels import FirmDates, Labels, Target
from creditrs.data.panel import Panel, take
from creditrs.data.ratings.coverage import mistyped_dates
from creditrs.data.ratings.later import month_end
from creditrs.data.roles import SOURCE
from creditrs.data.spec.sections import Roles
from creditrs.data.statuses import Statuses, as_values, read_statuses
from creditrs.errors import InputError, setting
from creditrs.patterns import Pattern
from creditrs.reading.cells import holds_dates
from creditrs.reading.codes import map_distinct
from creditrs.reading.dates import add_months, check_months, parse_dates
from creditrs.reading.headers import first_of

DISTRESS_HORIZON = 24
# Special treatment, and the later stages of suspension and delisting.
_ST_NAME = Pattern(r"(?:X[DR]|DR)?(?:[SGN]?\*S?ST|[SGN]?ST(?![A-Z])|PT(?![ -~])|退市)|.*退$")
# Zero, or a date in one of the years that stand for none.
_NEVER = Pattern(r"0(\.0)?$|(\d\d?[-/.]\d\d?[-/.])?(0000|1899|1900|2099|2999|9999)")


@dataclass(frozen=True)
class DistressTarget(Target):
    """Statuses or a number, names with ST marks, or dates of distress.

    For names and dates the horizon is 24 months by default. With no `column`, the outcome is the
    file that a row came from.

    Attributes
    ----------
    distressed, healthy : optional
        The value or values that mean each, or a threshold such as ``"<=0"``.
    min_horizon : int or None
        Rows whose firm fails within this many months are left out.
    """

    distressed: object = None
    healthy: object = None
    min_horizon: int | None = None

    def default_column(self, frame: pd.DataFrame) -> str:
        """Take the file of each row, if failed and healthy firms came in files of their own."""
        if SOURCE not in frame:
            raise InputError(
                "Name the column that marks distress with `target`, or pass failed and healthy "
                "firms in two files."
            )
        return SOURCE

    def infer(self, frame: pd.DataFrame, roles: Roles) -> Roles:
        """Tell which of a column's statuses means distress, or ask."""
        column = first_of(frame.columns, [self.column or SOURCE])
        if column is None or self.kind(frame[column]) != "statuses":
            return roles
        try:
            statuses = read_statuses(frame[column], self.distressed, self.healthy)
        except InputError as error:
            return roles.asking("distressed", str(error))
        why = statuses.evidence
        return roles if why is None else roles.found("distressed", (statuses.value,), why)

    def needs_roles(self, values: pd.Series) -> bool:
        """Tell a target of names or dates, which must be followed through each firm's rows."""
        return self.kind(values) != "statuses"

    def labels(
        self, frame: pd.DataFrame, column: str, timeline: FirmDates, reasons: Exclusions
    ) -> Labels:
        """Tell for each row whether the firm is distressed, or becomes so within the horizon."""
        check_months(min_horizon=self.min_horizon)
        values, horizon = frame[column], self.horizon
        kind = self.kind(values)
        if kind == "dates":
            events = parse_dates(_without_never(values))
            labels = _from_dates(events, timeline, reasons, horizon or DISTRESS_HORIZON)
        else:
            if kind == "names":
                statuses = _from_names(values)
                # With one row a firm there is no later name: the sample was drawn up already.
                if horizon is None and _follows_firms(timeline, reasons):
                    horizon = DISTRESS_HORIZON
            else:
                statuses = read_statuses(values, self.distressed, self.healthy)
            labels = _from_statuses(statuses, values, timeline, reasons, horizon)
        if self.min_horizon:
            return _without_early_events(labels, reasons, self.min_horizon)
        return labels

    def kind(self, column: pd.Series) -> str:
        """Tell ``"dates"`` of distress, ``"names"`` with ST marks, and other ``"statuses"``."""
        if as_values(self.distressed) or as_values(self.healthy):
            return "statuses"
        distinct = _without_never(column.drop_duplicates()).dropna()
        years = column.dtype.kind in "fi" and len(distinct) and distinct.between(1901, 2100).all()
        if years or holds_dates(distinct):
            return "dates"
        return "names" if len(distinct) > 2 and any(map(_is_st, distinct)) else "statuses"


def _without_never(events: pd.Series) -> pd.Series:
    """Empty the cells by which databases say that an event has not happened."""
    return events.mask(
        map_distinct(events, lambda value: bool(_NEVER.match(str(value)))).isin([True])
    )


def _follows_firms(timeline: FirmDates, reasons: Exclusions) -> bool:
    return timeline.firms is not None and timeline.firms.max() + 1 < reasons.used.sum()


def _from_names(names: pd.Series) -> Statuses:
    note = f"A name in {names.name!r} that starts with ST or *ST means distress."
    return Statuses(map_distinct(names, _is_st).isin([True]), names.notna(), "ST", note)


def _is_st(name: object) -> bool:
    return bool(_ST_NAME.match(unicodedata.normalize("NFKC", str(name)).upper().strip()))


def _from_statuses(
    statuses: Statuses,
    column: pd.Series,
    timeline: FirmDates,
    reasons: Exclusions,
    horizon: int | None,
) -> Labels:
    """Take each row's own status, or look for distress in the firm's rows of the next months."""
    reasons.add(~statuses.known & column.isna(), "no label")
    reasons.add(~statuses.known, "the outcome is unknown")
    state = statuses.distressed.rename(column.name)
    fate = state if timeline.firms is None else state.groupby(timeline.firms).transform("any")
    own = Labels(state, state, 0, statuses.value, [statuses.note], fate)
    if not horizon:
        return own

    firms, dates = timeline.required("A horizon")
    used = reasons.used
    # Whole months are compared, since fiscal periods of 13 weeks end on drifting days.
    seen, then = Panel(firms, dates.where(used)), month_end(add_months(dates, horizon))
    observed = then <= month_end(pd.Series(seen.last_dates(firms), dates.index))
    events = pd.Series(take(dates, seen.where(state).after(firms, dates)), dates.index)
    strikes = (events.dt.normalize() <= then).to_numpy()
    reasons.add(state, "already in distress")
    # Near the end only the distressed would be known, which would inflate their share.
    end = month_end(dates[used & ~mistyped_dates(dates)]).max()
    reasons.add(add_months(dates, horizon) > end, f"the file ends within {horizon} months")
    reasons.add(~observed & ~strikes, f"no row of the firm {horizon} months later")
    if not strikes[reasons.used].any():
        raise InputError(
            f"No firm goes from healthy to distressed within {horizon} months in column "
            f"{column.name!r}. If each row already holds ratios from before the event, pass "
            f"{setting('horizon', 0)}; otherwise use the names of the time, or the dates of the "
            "events."
        )
    months = _months_between(month_end(dates), month_end(events.where(strikes)))
    return _looking_ahead(own, strikes, months, horizon)


def _from_dates(
    events: pd.Series, timeline: FirmDates, reasons: Exclusions, horizon: int
) -> Labels:
    """Label the rows from a column that holds the day on which a firm became distressed."""
    if timeline.dates is None:
        raise InputError(f"Column {events.name!r} dates the distress. Date the rows with `date`.")
    dates = timeline.dates
    firms = np.arange(len(dates)) if timeline.firms is None else timeline.firms
    first_event = events.groupby(firms).transform("min")
    reasons.add(first_event <= dates, "already in distress")
    ahead = add_months(dates, horizon)
    # One mistyped year must not make the firms that did not fail count as followed until then.
    known = pd.concat([dates, events.drop_duplicates() + pd.offsets.YearEnd(0)])
    end = known[~mistyped_dates(known)].max()
    reasons.add(ahead > end, f"the file ends within {horizon} months")
    strikes = ((first_event > dates) & (first_event <= ahead)).to_numpy()
    note = f"{events.name!r} is the date of distress; a firm without one stays healthy."
    state = (first_event <= dates).rename(events.name)
    own = Labels(state, state, 0, "dated", [note], first_event.notna())
    return _looking_ahead(own, strikes, _months_between(dates, first_event), horizon)


def _months_between(starts: pd.Series, ends: pd.Series) -> pd.Series:
    """Count the months from each start to its end, rounded up as `add_months` would have it."""
    months = 12 * (ends.dt.year - starts.dt.year) + ends.dt.month - starts.dt.month
    begun = (ends.dt.day > starts.dt.day) & ~starts.dt.is_month_end
    return (months + begun).clip(lower=1).astype(float)


def _looking_ahead(own: Labels, strikes: np.ndarray, months: pd.Series, horizon: int) -> Labels:
    timing = f"A row is distressed if its firm becomes so within {horizon} months (`horizon`)."
    return replace(
        own,
        values=pd.Series(strikes, own.values.index, name=own.values.name),
        months=horizon,
        notes=[*own.notes, timing],
        months_to_event=months.where(strikes),
    )


def _without_early_events(labels: Labels, reasons: Exclusions, months: int) -> Labels:
    """Leave out the rows whose event is so near that it is easy to foresee."""
    if labels.months_to_event is None or months >= labels.months:
        raise InputError(
            f"`min_horizon` needs a longer horizon, such as {setting('horizon', months + 12)}."
        )
    reasons.add(labels.months_to_event <= months, f"the firm fails within {months} months")
    if not labels.values[reasons.used].any():
        raise InputError(
            f"No firm fails more than {months} months after a row. Lower `min_horizon`."
        )
    note = f"Rows whose firm fails within the first {months} months are left out (`min_horizon`)."
    return replace(labels, notes=[*labels.notes, note])
