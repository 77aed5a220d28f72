"""The point-in-time join of ratios to the rating that followed them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from creditrs.data import vendors
from creditrs.data.excluded import Exclusions
from creditrs.data.label_dates import LABEL_DATE, role_copies
from creditrs.data.links import Codes
from creditrs.data.matching import FirmMatch, Link
from creditrs.data.moments import moments
from creditrs.data.quarters import mark_repeated_quarters
from creditrs.data.ratings.actions import AgencyRatings, RatingsFile
from creditrs.data.ratings.columns import RATINGS_FILE, with_row_a_date
from creditrs.data.ratings.later import PAST_THE_END, Later, is_rated, look_up
from creditrs.errors import InputError
from creditrs.reading.dates import add_months, check_months, parse_dates
from creditrs.reading.headers import kept_apart
from creditrs.reading.table import Table
from creditrs.threads import call_together

RATING = "rating"
HORIZON = LAG = 3


@dataclass(frozen=True)
class JoinOptions:
    """How to join. The first eight are the options of `build_panel`.

    Attributes
    ----------
    current : bool
        Whether the rating serves as an input and not as a label. A row past the end of the
        ratings then keeps the last one that is known.
    agency_remembered : bool
        Whether `agency` is that of a saved model. A file that names no agency is then taken to
        be that one's, where a user's own choice would be refused.
    """

    rating: str | None
    firm: str | None
    date: str | None
    agency: str | None
    horizon: int | None
    lag: int | None
    scale: Sequence[Any] | None
    day_first: bool | None
    current: bool = False
    agency_remembered: bool = False


@dataclass(frozen=True)
class Joined:
    """Every row of the ratios, with its rating or the reason why it has none.

    Attributes
    ----------
    table : Table
        The ratios, with parsed dates and the notes of the join.
    reasons : Exclusions
        The rows that have no rating.
    ratings, label_dates
        For each of the other rows, its rating and the day on which that was in force.
    source : AgencyRatings
        The history that the ratings came from.
    codes, match
        The ratios' firms, and where they are in that history.
    firm, date, lag, horizon
        Those that the join used.
    """

    table: Table
    reasons: Exclusions
    ratings: pd.Categorical
    label_dates: pd.Series
    source: AgencyRatings
    codes: Codes
    match: FirmMatch
    firm: str
    date: str
    lag: int
    horizon: int

    def rows(self) -> pd.DataFrame:
        """Return the rows that have a rating, with it and its date."""
        frame = self.table.frame[self.reasons.used]
        labels = {RATING: self.ratings, LABEL_DATE: self.label_dates.to_numpy()}
        return _with_columns(frame, labels | role_copies(frame, self.firm, self.date))

    def split(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return `rows`, and the other rows with the reason."""
        frame = self.table.frame
        others, (rows, reasons) = call_together(
            lambda: frame[~self.reasons.used],
            lambda: (self.rows(), self.reasons.reasons()),
        )
        return rows, _with_columns(others, {"reason": reasons})

    def labelled(self) -> Table:
        """Return `rows` as a table that records the others."""
        skipped = self.reasons.added_to(self.table)
        return replace(self.table, frame=self.rows(), skipped=skipped)

    def matches(self) -> pd.DataFrame:
        """List each firm of the ratios, and how it was found in the ratings."""
        return self.match.table(self.codes, self.firm, self.reasons.used)

    def changes(self, months: int) -> pd.DataFrame:
        """Tell how the rating of each of `rows` changed within `months`, by the whole history."""
        history, end = self.source.history, self.source.end
        firms, now = self.match.firms[self.reasons.used], self.label_dates
        then, reasons = add_months(now, months), Exclusions(len(firms))
        reasons.add(then > end, PAST_THE_END)
        later = look_up(history, firms, now, then, reasons)
        at_end = moments(firms, pd.Series(end, now.index))
        outcome = Later(later, then, is_rated(history, at_end), reasons)
        last_rating = history.ratings(history.in_force(at_end))
        return outcome.changes(self.ratings.codes).assign(last_rating=last_rating)


def join_ratings(table: Table, ratings: Table, issues: Table | None, how: JoinOptions) -> Joined:
    """Find the rating in force a horizon after each row became public, as `build_panel` does."""
    check_months(horizon=how.horizon, lag=how.lag)
    horizon = HORIZON if how.horizon is None else how.horizon
    frame = table.frame.copy(deep=False)
    if frame.empty:
        raise InputError("The ratios have no rows. Check the filter that made the table.")
    date = vendors.date_column(frame, how.date)
    frame[date] = parse_dates(frame[date], how.day_first)
    lag = how.lag if how.lag is not None else LAG * vendors.is_period_end(frame, date)

    codes = Codes(frame)
    file, link = _open_ratings(codes, date, ratings, issues, how)
    firm = how.firm or vendors.firm_column(frame.columns) or link.pairs[0][0]
    # The two files have nothing to do with each other until their firms are matched.
    reasons, source = call_together(
        lambda: _unusable_rows(codes, firm, date, how.day_first),
        lambda: _one_agency(file, link.owners[file.issuers.rows], how),
    )
    match = link.match()
    reasons.add(match.firms < 0, "firm not in the ratings")

    rows = np.flatnonzero(reasons.used)
    dates, unrated = frame[date].iloc[rows], Exclusions(len(rows))
    public, ahead = add_months(dates, lag), add_months(dates, lag + horizon)
    late = (ahead > source.end).to_numpy()
    asked = ahead.clip(upper=source.end) if how.current else ahead
    # Defaults are left out there too: without the survivors they would inflate their share.
    unrated.add(late & (not how.current), PAST_THE_END)
    grades = look_up(source.history, match.firms[rows], public, asked, unrated)
    reasons.add_among(rows, unrated)
    rated = unrated.used
    if not rated.any():
        raise InputError(
            f"No row of the ratios gets a rating: {reasons.tally()}. The ratings end on "
            f"{source.end:%Y-%m-%d}. Check that the two files cover the same firms and years."
        )

    notes = [*table.notes, *ratings.notes, _timing(date, lag, horizon)]
    notes += [match.note(*codes.numbers(firm)), source.summary, *source.notes]
    if how.current and (held := (late & rated).sum()):
        notes.append(f"{held:,} rows are later than the ratings, and keep the last one known.")
    table = replace(table, frame=frame, notes=notes)
    return Joined(
        table, reasons, grades[rated], ahead[rated], source, codes, match,
        firm, date, int(lag), horizon,
    )  # fmt: skip


def _open_ratings(
    codes: Codes, date: str, ratings: Table, issues: Table | None, how: JoinOptions
) -> tuple[RatingsFile, Link]:
    """Recognise the ratings file, and the codes that lead to it from the ratios."""
    file = RatingsFile.open(
        with_row_a_date(ratings).frame, None if issues is None else issues.frame,
        rating=how.rating, date_like=date, agency=how.agency,
        scale=how.scale, day_first=how.day_first,
    )  # fmt: skip
    issuers, of = file.issuers, RATINGS_FILE if issues is None else "the issues file"
    return file, Link.between(codes, Codes(issuers.frame), how.firm, of, issuers.same_firm)


def _unusable_rows(codes: Codes, firm: str, date: str, day_first: bool | None) -> Exclusions:
    """Find the rows of the ratios that are no observations, whatever the ratings say."""
    frame, firms = codes.frame, codes.numbers(firm)[0]
    reasons = Exclusions(len(frame))
    reasons.add(firms < 0, "no firm")
    reasons.add(frame[date].isna(), "no valid date")
    vendors.mark_duplicate_statements(frame, reasons)
    mark_repeated_quarters(frame, firms, date, reasons, day_first)
    return reasons


def _one_agency(file: RatingsFile, firms: np.ndarray, how: JoinOptions) -> AgencyRatings:
    """Follow the firms through the ratings of the agency asked for, or of the usual one."""
    raters = file.raters(firms)
    if how.agency is None:
        own, agency = raters.usual_rows(firms, RATINGS_FILE)
    else:
        own, agency = raters.rows_of(how.agency, RATINGS_FILE, not how.agency_remembered)
    return file.ratings_of(agency, own, firms)


def _with_columns(frame: pd.DataFrame, columns: Mapping[str, Any]) -> pd.DataFrame:
    """Add columns. One of the user's that has the same name is kept, numbered."""
    frame = frame.copy(deep=False)
    frame.columns = pd.Index(kept_apart([*columns, *frame.columns])[len(columns) :])
    return pd.concat([frame, pd.DataFrame(columns, frame.index, copy=False)], axis=1)


def _timing(date: str, lag: int, horizon: int) -> str:
    known = f"{lag} months after {date!r}" if lag else f"on {date!r}"
    later = f"{horizon} months after that" if horizon else "on that day"
    return (
        f"Ratios count as public {known} (`lag`), and each row has the rating in force "
        f"{later} (`horizon`)."
    )
