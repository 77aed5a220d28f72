"""Each row's rating some months later, and whether that is a change."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from creditrs.credit.scales import read_ratings
from creditrs.data.excluded import Exclusions
from creditrs.data.links import number_codes
from creditrs.data.panel import Panel, as_days, pair_numbers
from creditrs.data.ratings import own
from creditrs.data.ratings.coverage import end_of_ratings, lapses, mistyped_dates, snapshot_months
from creditrs.data.ratings.history import DAY, NONE, UNREADABLE, History
from creditrs.data.ratings.raters import infer_raters, raters
from creditrs.data.ratings.section import Ratings
from creditrs.reading.dates import add_months
from creditrs.reading.table import Table

CHANGES = pd.CategoricalDtype(["downgrade", "none", "upgrade"], ordered=True)
DOWNGRADE, NO_CHANGE, UPGRADE = range(3)
# In a panel, a rating bridges missing rows if the firm is back within this many months.
_BRIDGE_MONTHS = 12
PAST_THE_END = "past the end of the ratings"


@dataclass(frozen=True)
class Later:
    """What became of each row's rating.

    Attributes
    ----------
    ratings : pandas.Categorical
        The rating at the horizon. It is known for the rows that `reasons` has not left out.
    dates : pandas.Series
        When the horizon ends.
    still_rated : ndarray
        Whether the firm has a rating other than default when its ratings end.
    """

    ratings: pd.Categorical
    dates: pd.Series
    still_rated: np.ndarray
    reasons: Exclusions

    def changes(self, now: np.ndarray) -> pd.DataFrame:
        """Compare the notches `now` with the later ones, as `rating_changes` describes."""
        self.reasons.add(now < 0, "no current rating")
        known, index = self.reasons.used, self.dates.index
        steps = np.where(known, NO_CHANGE + np.sign(now - self.ratings.codes), -1)
        columns = {
            "change": pd.Categorical.from_codes(steps, dtype=CHANGES),
            "next_rating": pd.Series(self.ratings, index).where(known),
            "known_on": self.dates.where(known),
            "reason": self.reasons.series(index),
            "still_rated": self.still_rated,
        }
        return pd.DataFrame(columns, index)


def look_up(
    history: History,
    firms: np.ndarray,
    now: pd.Series,
    then: pd.Series,
    reasons: Exclusions,
) -> pd.Categorical:
    """Return the ratings in force `then`, and leave out the rows that get none."""
    notches = history.outcome(firms, now, then)
    reasons.add(notches == NONE, "no rating in force")
    reasons.add(notches == UNREADABLE, "the rating in force is unreadable")
    return history.ratings(notches)


def agencies_of(
    frame: pd.DataFrame, column: Any, firms: np.ndarray, scale: Sequence[Any] | None
) -> pd.Series:
    """Name the agency of each rating beside a table's figures."""
    return raters(frame, infer_raters(frame, Ratings(column, tuple(scale or ()))), firms)


def later_in_table(
    parsed: pd.DataFrame,
    firms: np.ndarray,
    agencies: pd.Series,
    dates: pd.Series,
    months: int,
    reasons: Exclusions,
) -> Later:
    """Follow each agency's rating of each firm through the table's own rows.

    In a panel, a firm is followed as far as it has rows. In a history of actions, its last rating
    stays in force until the end of the file.
    """
    reasons.add(mistyped_dates(dates), "a date far from all the others")
    used, streams = reasons.used, pair_numbers(firms, agencies)
    then = month_end(add_months(dates, months))
    if not used.any():
        return Later(parsed["rating"].array, then, used, reasons)
    rows = Panel(np.where(used, streams, -1), dates)
    step = snapshot_months(rows, parsed["rating"].cat.codes.to_numpy(), likely=True)
    file_end, actions = dates[used].max(), parsed.assign(firm=streams, date=rows.dates)
    by_agency = dates.where(used).groupby(pd.factorize(agencies)[0])
    last = by_agency.transform(end_of_ratings, file_end)
    # A default is known before the horizon ends, but the survivors of its dates are not.
    unfinished = (then > month_end(last)).to_numpy()
    if step:
        # Whole months are compared, since fiscal periods of 13 weeks end on drifting days.
        last = pd.Series(rows.last_dates(streams), dates.index)
        next_month = as_days(month_end(dates)) + DAY
        actions["lapses"] = np.maximum(lapses(rows, step, _BRIDGE_MONTHS), next_month)
    history = History.of(actions[used])
    if step:
        gone = (then > month_end(last)) & ~history.defaults.any_between(streams, dates, then)
        reasons.add(gone, f"no row of the firm {months} months later")
    reasons.add(unfinished, f"the file ends within {months} months")
    ratings = look_up(history, streams, dates, then, reasons)
    return Later(ratings, then, history.is_rated(streams, last), reasons)


def changes_in_table(
    frame: pd.DataFrame,
    column: Any,
    firms: np.ndarray,
    dates: pd.Series,
    months: int,
    agency: Any,
    scale: Sequence[Any] | None,
) -> pd.DataFrame:
    """Read each row's change of rating off the table's later rows, as `rating_changes` does."""
    section, rows = Ratings(column, tuple(scale or ())), Panel(firms, dates)
    section = (
        infer_raters(frame, section) if agency == "auto" else replace(section, agency_column=agency)
    )
    section = own.infer_kinds(frame, section, rows).answered()
    agencies = raters(frame, section, firms)
    reasons = Exclusions(len(frame))
    reasons.add(firms < 0, "no firm")
    reasons.add(dates.isna(), "no date")
    reasons.add(_past_the_ratings(frame[column], dates), PAST_THE_END)
    symbols = own.counting_ratings(frame, section, rows, reasons)
    parsed = read_ratings(symbols.where(reasons.used), scale)
    now = parsed["rating"].cat.codes.to_numpy()

    # Two ratings on one day are two agencies' or a mistake: neither says what is in force.
    days = Panel(pair_numbers(firms, agencies), dates).keys
    same_day = pd.Series(now).where(now >= 0).groupby(days)
    torn = (same_day.transform("min") < same_day.transform("max")).to_numpy()
    reasons.add(torn, "the firm has another rating on that day, and no other agency is named")
    return later_in_table(parsed, firms, agencies, dates, months, reasons).changes(now)


def current_ratings(table: Table, column: str, scale: Sequence[Any] | None) -> pd.Series:
    """Return the ratings of rows to score, filled in as in a study if the rows say enough."""
    frame = table.frame
    if table.firm is None or table.date is None or frame[table.date].dtype.kind != "M":
        return frame[column]
    firms = number_codes(frame[table.firm])[0]
    return with_last_ratings(frame, column, firms, frame[table.date], scale)


def with_last_ratings(
    frame: pd.DataFrame,
    column: Any,
    firms: np.ndarray,
    dates: pd.Series,
    scale: Sequence[Any] | None,
) -> pd.Series:
    """Return a column of current ratings, filled in where the figures go on past its end.

    Such a row gets the rating of its firm's last row before that end, if that was recent then.
    """
    symbols, late = frame[column], _past_the_ratings(frame[column], dates)
    if not late.any():
        return symbols
    streams = pair_numbers(firms, agencies_of(frame, column, firms, scale))
    recent = ~late & (add_months(dates, _BRIDGE_MONTHS) > dates[~late].max()).to_numpy()
    rows = pd.DataFrame({"stream": streams, "date": dates.to_numpy(), "symbol": symbols.to_numpy()})
    last = rows[recent].sort_values(["date", "symbol"]).drop_duplicates("stream", keep="last")
    return symbols.mask(late, rows["stream"].map(last.set_index("stream")["symbol"]).to_numpy())


def _past_the_ratings(symbols: pd.Series, dates: pd.Series) -> np.ndarray:
    """Mark the rows that are later than every filled cell of a column of ratings."""
    filled = dates[symbols.notna().to_numpy()]
    end = filled[~mistyped_dates(filled)].max()
    return (dates > end).to_numpy() & symbols.isna().to_numpy()


def month_end(dates: pd.Series) -> pd.Series:
    """Move each date to the last day of its month."""
    return dates + pd.offsets.MonthEnd(0)
