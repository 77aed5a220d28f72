"""The point-in-time join of ratios to the rating that followed them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from creditrs.data import vendors
from creditrs.data.excluded import Exclusions
from creditrs.data.label_dates import LABEL_DATE, role_copies
from creditrs.data.layouts.plain import NAMES
from creditrs.data.layouts.wrds import FISCAL_QUARTER
from creditrs.data.links import Match, match_firms, number_codes
from creditrs.data.moments import SPAN, moments, usual_gap
from creditrs.data.ratings.actions import AgencyRatings, RatingsFile
from creditrs.data.ratings.columns import RATINGS_FILE
from creditrs.data.ratings.later import PAST_THE_END, Later, is_rated, look_up
from creditrs.errors import InputError
from creditrs.reading.dates import add_months, check_months, parse_dates
from creditrs.reading.headers import first_of, kept_apart
from creditrs.reading.table import Table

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
    ratings, label_dates
        Each row's rating, and the day on which it was in force.
    reasons : Exclusions
        The rows that have no rating.
    source : AgencyRatings
        The history that the ratings came from.
    match : Match
        Each row's firm in that history.
    firm, date, lag
        Those that the join used.
    """

    table: Table
    ratings: pd.Categorical
    label_dates: pd.Series
    reasons: Exclusions
    source: AgencyRatings
    match: Match
    firm: str
    date: str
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

    def changes(self, months: int) -> pd.DataFrame:
        """Tell how the rating of each of `rows` changed within `months`, by the whole history."""
        used, history, end = self.reasons.used, self.source.history, self.source.end
        firms, now = self.match.left[used], self.label_dates[used]
        then, reasons = add_months(now, months), Exclusions(len(firms))
        later = look_up(history, firms, now, then, (then <= end).to_numpy(), reasons, PAST_THE_END)
        at_end = moments(firms, pd.Series(end, now.index))
        outcome = Later(later, then, is_rated(history, at_end), reasons)
        last_rating = history.ratings(history.in_force(at_end))
        return outcome.changes(self.ratings.codes[used]).assign(last_rating=last_rating)

    def matches(self) -> pd.DataFrame:
        """List each firm of the ratios: by which column it was found, and how many rows it gave."""
        frame = self.table.frame
        firms = number_codes(frame[self.firm])[0]
        columns = {"firm": frame[self.firm]}
        if (name := first_of(frame.columns.drop(self.firm), NAMES)) is not None:
            columns["name"] = frame[name]
        rows = pd.DataFrame(columns | {"matched_by": self.match.by, "rated": self.reasons.used})
        summary = {name: (name, "first") for name in rows.columns.drop("rated")}
        counts = {"rows": ("rated", "size"), "rated_rows": ("rated", "sum")}
        listed = rows[firms >= 0].groupby(firms[firms >= 0]).agg(**summary, **counts)
        return listed.reset_index(drop=True)


def join_ratings(table: Table, ratings: Table, issues: Table | None, how: JoinOptions) -> Joined:
    """Find the rating in force a horizon after each row became public, as `build_panel` does."""
    check_months(horizon=how.horizon, lag=how.lag)
    horizon = HORIZON if how.horizon is None else how.horizon
    frame = table.frame.copy(deep=False)
    date = vendors.date_column(frame, how.date)
    frame[date] = parse_dates(frame[date], how.day_first)
    source, match = _read_ratings(frame, date, ratings, issues, how)
    firm = how.firm or vendors.firm_column(frame.columns) or match.column
    firms, codes = number_codes(frame[firm])

    reasons = Exclusions(len(frame))
    reasons.add(firms < 0, "no firm")
    reasons.add(frame[date].isna(), "no valid date")
    vendors.mark_duplicate_statements(frame, reasons)
    _mark_repeated_quarters(frame, firms, date, reasons, how.day_first)
    reasons.add(match.left < 0, "firm not in the ratings")

    lag = how.lag if how.lag is not None else LAG * vendors.is_period_end(frame, date)
    public, ahead = add_months(frame[date], lag), add_months(frame[date], lag + horizon)
    late = (ahead > source.end).to_numpy()
    asked = ahead.clip(upper=source.end) if how.current else ahead
    known = ~late | how.current
    grades = look_up(source.history, match.left, public, asked, known, reasons, PAST_THE_END)
    if not reasons.used.any():
        raise InputError(
            f"No row of the ratios gets a rating: {reasons.tally()}. The ratings end on "
            f"{source.end:%Y-%m-%d}. Check that the two files cover the same firms and years."
        )
    notes = [*table.notes, *ratings.notes, _timing(date, lag, horizon)]
    notes += [_matched(firms, codes, match), *source.notes]
    if how.current and (held := (late & reasons.used).sum()):
        notes.append(f"{held:,} rows are later than the ratings, and keep the last one known.")
    table = replace(table, frame=frame, notes=notes)
    return Joined(table, grades, ahead, reasons, source, match, firm, date, int(lag))


def _read_ratings(
    frame: pd.DataFrame, date: str, ratings: Table, issues: Table | None, how: JoinOptions
) -> tuple[AgencyRatings, Match]:
    """Read one agency's history from the ratings file, and find the ratios' firms in it."""
    file = RatingsFile.open(
        ratings.frame, None if issues is None else issues.frame,
        rating=how.rating, date_like=date, agency=how.agency,
        scale=how.scale, day_first=how.day_first,
    )  # fmt: skip
    issuers = file.issuers
    of = RATINGS_FILE if issues is None else "the issues file"
    match = match_firms(frame, issuers.frame, how.firm, of, issuers.same_firm)
    firms = match.right[issuers.rows]
    raters = file.raters(firms)
    if how.agency is None:
        own, agency = raters.usual_rows(firms, RATINGS_FILE)
    else:
        own, agency = raters.rows_of(how.agency, RATINGS_FILE, not how.agency_remembered)
    return file.ratings_of(agency, own, firms), match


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


def _matched(firms: np.ndarray, codes: pd.Index, match: Match) -> str:
    """Say how many of the ratios' firms were found, and by what."""
    by = np.full(len(codes) + 1, -1)
    found = match.by.codes >= 0
    by[firms[found]] = match.by.codes[found]
    by = by[:-1]
    counts = np.bincount(by[by >= 0], minlength=len(match.by.categories))
    ways = [f"{n:,} by {name!r}" for name, n in zip(match.by.categories, counts, strict=True) if n]
    note = f"Of the {len(codes):,} firms, the ratings file has {' and '.join(ways)}."
    if (by < 0).any():
        examples = ", ".join(codes[by < 0][:3].str.upper())
        note += f" It lacks {(by < 0).sum():,}, such as {examples}."
    return note


def _mark_repeated_quarters(
    table: pd.DataFrame, firms: np.ndarray, date: str, reasons: Exclusions, day_first: bool | None
) -> None:
    """Keep the first row of each fiscal quarter, or calendar quarter, of a monthly file."""
    fiscal = first_of(table.columns.drop(date), FISCAL_QUARTER)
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
    days = moments(firms, dates)[rows] % SPAN
    first = np.full(len(distinct), SPAN)
    np.minimum.at(first, groups, days)
    earliest = rows[days == first[groups]]
    repeats = used.copy()
    repeats[_one_of_each(table, earliest, quarters[earliest])] = False
    reasons.add(repeats & named, "repeats its fiscal quarter")
    reasons.add(repeats, "repeats its calendar quarter")


def _one_of_each(table: pd.DataFrame, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Choose one of each group's rows: the fullest, and then by content, never by order."""
    tied = pd.Series(groups).duplicated(keep=False).to_numpy()
    if not tied.any():
        return rows
    rivals = table.iloc[rows[tied]]
    content = pd.util.hash_pandas_object(rivals, index=False)
    order = np.lexsort((content, rivals.isna().sum(axis=1)))
    chosen = order[~pd.Series(groups[tied][order]).duplicated().to_numpy()]
    return np.r_[rows[~tied], rows[tied][chosen]]
