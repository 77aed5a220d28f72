"""The point-in-time join of ratios to the rating that followed them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from creditrs.data import vendors
from creditrs.data.excluded import Exclusions, rows_where
from creditrs.data.join_record import HORIZON, LAG, RATING, record_columns, timing
from creditrs.data.layouts.wrds import FISCAL_QUARTER
from creditrs.data.links import Codes
from creditrs.data.matching import FirmMatch, infer_codes, match_firms
from creditrs.data.panel import Panel
from creditrs.data.ratings.actions import AgencyRatings, follow, infer_rhythm, infer_rows
from creditrs.data.ratings.columns import infer_columns
from creditrs.data.ratings.file import RatingsFile
from creditrs.data.ratings.later import PAST_THE_END, Later, look_up
from creditrs.data.ratings.raters import infer_agency
from creditrs.data.ratings.section import Ratings
from creditrs.errors import InputError
from creditrs.reading.dates import add_months, check_months, parse_dates
from creditrs.reading.headers import first_of, kept_apart
from creditrs.reading.table import Table
from creditrs.threads import call_together


@dataclass(frozen=True)
class Joined:
    """Every row of the ratios, with its rating or the reason why it has none.

    Attributes
    ----------
    table : Table
        The ratios, with their firm, their parsed date and the notes of the join.
    reasons : Exclusions
        The rows that have no rating.
    ratings, label_dates
        For each of the other rows, its rating and the day on which that was in force.
    source : AgencyRatings
        The history that the ratings came from.
    match : FirmMatch
        Where the ratios' firms are in that history.
    section, horizon
        Those that the join used.
    """

    table: Table
    reasons: Exclusions
    ratings: pd.Categorical
    label_dates: pd.Series
    source: AgencyRatings
    match: FirmMatch
    section: Ratings
    horizon: int

    def labelled(self) -> Table:
        """Return the rows that have a rating, with it and the record of the join."""
        rated = self.reasons.taken_from(self.table)
        record = record_columns(rated, self.label_dates, self.section, self.horizon)
        return replace(rated, frame=_with_columns(rated.frame, {RATING: self.ratings} | record))

    def left_out(self) -> pd.DataFrame:
        """Return the rows that have no rating, with the reason."""
        rows = rows_where(self.table.frame, ~self.reasons.used)
        return _with_columns(rows, {"reason": self.reasons.reasons()})

    def matches(self) -> pd.DataFrame:
        """List each firm of the ratios, and how it was found in the ratings."""
        return self.match.table(str(self.table.firm), self.reasons.used)

    def changes(self, months: int) -> pd.DataFrame:
        """Tell how each labelled row's rating changed within `months`, by the whole history."""
        history, end = self.source.history, pd.Series(self.source.end, self.label_dates.index)
        firms, now = self.match.firms[self.reasons.used], self.label_dates
        then, reasons = add_months(now, months), Exclusions(len(firms))
        reasons.add(then > end, PAST_THE_END)
        ratings = look_up(history, firms, now, then, reasons)
        later = Later(ratings, then, history.is_rated(firms, end), reasons)
        last_rating = history.ratings(history.in_force(firms, end))
        return later.changes(self.ratings.codes).assign(last_rating=last_rating)


def infer(
    table: Table, file: RatingsFile, stated: Ratings, remembered: str | None = None
) -> Ratings:
    """Find how a ratings file is read, and joined to a table of ratios.

    A file that names no agency is taken to hold the ratings of the one `remembered` by a model.
    """
    if table.frame.empty:
        raise InputError("The ratios have no rows. Check the filter that made the table.")
    date = vendors.date_column(table.frame, table.date)
    section = infer_columns(file.frame, stated, date_like=date)
    if section.lag is None and vendors.is_period_end(_with_dates(table, date), date):
        section = section.found("lag", LAG, f"{date!r} is the end of a period")
    section = section.found("lag", 0, f"{date!r} is the day of publication")
    section = infer_codes(table, file.issuers, section)
    if section.questions:
        return section
    section, names = infer_rows(file, section, remembered)
    section = infer_agency(names, section)
    return section if section.questions else infer_rhythm(file, section, names)


def apply(
    table: Table, file: RatingsFile, section: Ratings, horizon: int | None, current: bool = False
) -> Joined:
    """Find the rating in force `horizon` months after each row became public.

    If the rating is `current`, it is an input and no label. A row past the end of the ratings then
    keeps the last one that is known.
    """
    check_months(horizon=horizon, lag=section.lag)
    horizon, lag = HORIZON if horizon is None else horizon, section.lag or 0
    date = vendors.date_column(table.frame, table.date)
    firm = table.firm or vendors.firm_column(table.frame.columns) or next(iter(section.matched_on))
    codes = Codes(_with_dates(table, date))
    # The two files have nothing to do with each other until their firms are matched.
    reasons, source = call_together(
        lambda: _unusable_rows(codes, firm, date), lambda: follow(file, section)
    )
    match = match_firms(codes, file.issuers, section.matched_on, file.owners(section))
    reasons.add(match.firms < 0, "firm not in the ratings")

    rows = np.flatnonzero(reasons.used)
    dates, unrated = codes.frame[date].iloc[rows], Exclusions(len(rows))
    public, ahead = add_months(dates, lag), add_months(dates, lag + horizon)
    late = (ahead > source.end).to_numpy()
    # Defaults are left out there too: without the survivors they would inflate their share.
    unrated.add(late & (not current), PAST_THE_END)
    grades = look_up(
        source.history, match.firms[rows], public, ahead.clip(upper=source.end), unrated
    )
    reasons.add_among(rows, unrated)
    rated = unrated.used
    if not rated.any():
        raise InputError(
            f"No row of the ratios gets a rating: {reasons.tally()}. The ratings end on "
            f"{source.end:%Y-%m-%d}. Check that the two files cover the same firms and years."
        )

    notes = [*table.notes, *file.table.notes, timing(date, lag, horizon)]
    notes += [match.note(firm), source.summary, *source.notes]
    if held := (late & rated).sum():
        notes.append(f"{held:,} rows are later than the ratings, and keep the last one known.")
    table = replace(table, frame=codes.frame, notes=notes, firm=firm, date=date)
    return Joined(table, reasons, grades[rated], ahead[rated], source, match, section, horizon)


def _with_dates(table: Table, date: str) -> pd.DataFrame:
    return table.with_column(date, parse_dates(table.frame[date])).frame


def _unusable_rows(codes: Codes, firm: str, date: str) -> Exclusions:
    """Find the rows of the ratios that are no observations, whatever the ratings say."""
    frame, firms = codes.frame, codes.numbers(firm)[0]
    reasons = Exclusions(len(frame))
    reasons.add(firms < 0, "no firm")
    reasons.add(frame[date].isna(), "no valid date")
    vendors.mark_duplicate_statements(frame, reasons)
    _mark_repeated_quarters(frame, firms, date, reasons)
    return reasons


def _mark_repeated_quarters(
    table: pd.DataFrame, firms: np.ndarray, date: str, reasons: Exclusions
) -> None:
    """Keep the first row of each fiscal quarter, or calendar quarter, of a monthly file."""
    fiscal = first_of(table.columns.drop(date), FISCAL_QUARTER)
    firms, dates = np.where(reasons.used, firms, -1), table[date]
    if fiscal is not None:
        quarters = Panel(firms, parse_dates(table[fiscal]))
        reasons.add(_later_rows(table, quarters.keys, dates), "repeats its fiscal quarter")
        firms = np.where(quarters.placed, -1, firms)
    elif Panel(firms, dates).usual_gap not in (0, 1):
        return
    if (firms >= 0).any():
        quarters = Panel(firms, dates + pd.offsets.QuarterEnd(0))
        reasons.add(_later_rows(table, quarters.keys, dates), "repeats its calendar quarter")


def _later_rows(table: pd.DataFrame, quarters: np.ndarray, dates: pd.Series) -> np.ndarray:
    """Mark all but the earliest row of each quarter.

    Of several on that date the fullest is taken, and then one by its content, never by its place.
    """
    days, earliest = (
        dates.to_numpy().view(np.int64),
        np.full(len(dates) + 1, np.iinfo(np.int64).max),
    )
    np.minimum.at(earliest, quarters, days)
    later = (quarters >= 0) & (days > earliest[quarters])
    firsts = np.flatnonzero((quarters >= 0) & ~later)
    tied = firsts[np.bincount(quarters[firsts])[quarters[firsts]] > 1]
    rivals = table.iloc[tied]
    content = pd.util.hash_pandas_object(rivals, index=False)
    ranked = tied[np.lexsort((content, rivals.isna().sum(axis=1)))]
    later[ranked[pd.Series(quarters[ranked]).duplicated().to_numpy()]] = True
    return later


def _with_columns(frame: pd.DataFrame, columns: Mapping[str, Any]) -> pd.DataFrame:
    """Add columns. One of the user's that has the same name is kept, numbered."""
    frame = frame.copy(deep=False)
    frame.columns = pd.Index(kept_apart([*columns, *frame.columns])[len(columns) :])
    return pd.concat([frame, pd.DataFrame(columns, frame.index, copy=False)], axis=1)
