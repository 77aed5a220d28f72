"""The point-in-time join of ratios to the rating that followed them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from creditrs.data import vendors
from creditrs.data.actions import read_actions
from creditrs.data.excluded import Exclusions
from creditrs.data.history import NONE, UNREADABLE, moments, usual_gap
from creditrs.data.label_dates import LABEL_DATE, role_copies
from creditrs.data.links import number_codes
from creditrs.errors import InputError
from creditrs.reading.dates import add_months, check_months, parse_dates
from creditrs.reading.headers import first_of, kept_apart
from creditrs.reading.table import Table

RATING = "rating"
HORIZON = LAG = 3


@dataclass(frozen=True)
class Joined:
    """Every row of the ratios, with its rating or the reason why it has none.

    `firm`, `date`, `agency` and `lag` are those that the join used.
    """

    table: Table
    ratings: pd.Categorical
    label_dates: pd.Series
    reasons: Exclusions
    firm: str
    date: str
    agency: str | None
    lag: int

    def rows(self) -> pd.DataFrame:
        """Return the rows that have a rating, with it and its date."""
        used = self.reasons.used
        frame = self.table.frame[used]
        labels = {RATING: self.ratings[used], LABEL_DATE: self.label_dates[used]}
        return with_columns(frame, labels | role_copies(frame, self.firm, self.date))

    def labelled(self) -> Table:
        """Return `rows` as a table that records the others."""
        skipped = self.reasons.added_to(self.table)
        return replace(self.table, frame=self.rows(), skipped=skipped)


def join_ratings(
    table: Table,
    ratings: Table,
    issues: Table | None,
    *,
    rating: str | None,
    firm: str | None,
    date: str | None,
    agency: str | None,
    horizon: int | None,
    lag: int | None,
    scale: Sequence[Any] | None,
    day_first: bool | None,
) -> Joined:
    """Find the rating in force `horizon` months after each row became public, as `build_panel`."""
    check_months(horizon=horizon, lag=lag)
    horizon = HORIZON if horizon is None else horizon
    frame = table.frame.copy(deep=False)
    date = vendors.date_column(frame, date)
    frame[date] = parse_dates(frame[date], day_first)
    actions = read_actions(
        frame, ratings.frame, None if issues is None else issues.frame,
        firm=firm, rating=rating, date=date, agency=agency, scale=scale, day_first=day_first,
    )  # fmt: skip
    firm = firm or vendors.firm_column(frame.columns) or actions.link
    firms = number_codes(frame[firm])[0]

    reasons = Exclusions(len(frame))
    reasons.add(firms < 0, "no firm")
    reasons.add(frame[date].isna(), "no valid date")
    vendors.mark_duplicate_statements(frame, reasons)
    _mark_repeated_quarters(frame, firms, date, reasons, day_first)
    reasons.add(actions.firms < 0, "firm not in the ratings")

    if lag is None:
        lag = LAG if vendors.is_period_end(frame, date) else 0
    public, ahead = add_months(frame[date], lag), add_months(frame[date], lag + horizon)
    now, then = moments(actions.firms, public), moments(actions.firms, ahead)
    notches = actions.history.in_force(then)
    defaulted = actions.history.defaults_between(now, then)
    notches[defaulted] = len(actions.grades.categories) - 1
    reasons.add((ahead > actions.last_date) & ~defaulted, "past the end of the ratings")
    reasons.add(notches == NONE, "no rating in force")
    reasons.add(notches == UNREADABLE, "the rating in force is unreadable")
    if not reasons.used.any():
        raise InputError(
            f"No row of the ratios gets a rating: {reasons.tally()}. "
            "Check that the two files cover the same firms and years."
        )
    grades = pd.Categorical.from_codes(notches.clip(NONE), dtype=actions.grades)
    notes = [*table.notes, *ratings.notes, _timing(date, lag, horizon), *actions.notes]
    table = replace(table, frame=frame, notes=notes)
    return Joined(table, grades, ahead, reasons, firm, date, actions.agency, int(lag))


def with_columns(frame: pd.DataFrame, columns: Mapping[str, Any]) -> pd.DataFrame:
    """Add columns. One of the user's that has the same name is kept, numbered."""
    frame = frame.copy(deep=False)
    frame.columns = pd.Index(kept_apart([*columns, *frame.columns])[len(columns) :])
    return pd.concat([frame, pd.DataFrame(columns, frame.index)], axis=1)


def _timing(date: str, lag: int, horizon: int) -> str:
    known = f"{lag} months after {date!r}" if lag else f"on {date!r}"
    later = f"{horizon} months after that" if horizon else "on that day"
    return (
        f"Ratios count as public {known} (`lag`), and each row has the rating in force "
        f"{later} (`horizon`)."
    )


def _mark_repeated_quarters(
    table: pd.DataFrame, firms: np.ndarray, date: str, reasons: Exclusions, day_first: bool | None
) -> None:
    """Keep the first row of each fiscal quarter, or calendar quarter, of a monthly file."""
    fiscal = first_of(table.columns.drop(date), vendors.FISCAL_QUARTER)
    used, dates = reasons.used, table[date]
    if fiscal is None and usual_gap(firms[used], dates[used]) not in (0, 1):
        return
    periods = pd.Series(pd.NaT, table.index, dates.dtype)
    if fiscal is not None:
        periods = parse_dates(table[fiscal], day_first)
    named = periods.notna().to_numpy()
    quarters = moments(firms, periods)
    if not named.all():
        # The two kinds of quarter are numbered apart, by their sign.
        calendar = moments(firms, dates + pd.offsets.QuarterEnd(0))
        quarters = np.where(named, quarters, -1 - calendar)
    rows = np.flatnonzero(used)
    groups, distinct = pd.factorize(quarters[rows])
    # Of rows on one date, the first in the file stays.
    ranks = moments(np.zeros_like(rows), dates.iloc[rows]) * len(table) + rows
    first = np.full(len(distinct), ranks.max(initial=0))
    np.minimum.at(first, groups, ranks)
    repeats = used.copy()
    repeats[first % len(table)] = False
    reasons.add(repeats & named, "repeats its fiscal quarter")
    reasons.add(repeats, "repeats its calendar quarter")
