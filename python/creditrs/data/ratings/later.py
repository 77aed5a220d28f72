"""Each row's rating some months later, and whether that is a change."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from creditrs.credit.scales import read_ratings
from creditrs.data.excluded import Exclusions
from creditrs.data.moments import moments, occurs, pair_numbers
from creditrs.data.ratings.coverage import Rhythm, end_of_ratings, mistyped_dates
from creditrs.data.ratings.history import NONE, UNREADABLE, History
from creditrs.data.ratings.kinds import pass_over_other_kinds
from creditrs.data.ratings.raters import Raters
from creditrs.data.ratings.withdrawals import as_withdrawn
from creditrs.reading.dates import add_months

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
    notches = history.outcome(moments(firms, now), moments(firms, then))
    reasons.add(notches == NONE, "no rating in force")
    reasons.add(notches == UNREADABLE, "the rating in force is unreadable")
    return history.ratings(notches)


def is_rated(history: History, at: np.ndarray) -> np.ndarray:
    """Tell at each moment whether a rating other than default is in force."""
    notches = history.in_force(at)
    in_default = (notches == history.default_notch) & (len(history.defaults) > 0)
    return (notches >= 0) & ~in_default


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
    rhythm = Rhythm.of(streams[used], dates[used], parsed["rating"].cat.codes.to_numpy()[used])
    file_end, expiry = dates[used].max(), None
    by_agency = dates.where(used).groupby(pd.factorize(agencies)[0])
    last = by_agency.transform(lambda own: _end(own.dropna(), file_end))
    # A default is known before the horizon ends, but the survivors of its dates are not.
    unfinished = (then > month_end(last)).to_numpy()
    if rhythm.is_panel:
        # Whole months are compared, since fiscal periods of 13 weeks end on drifting days.
        last = dates.where(used).groupby(streams).transform("max")
        lapses = rhythm.expiry(streams[used], dates[used], _BRIDGE_MONTHS)
        expiry = np.maximum(lapses, month_end(dates[used]) + pd.Timedelta(days=1))
    history = History.of(streams[used], dates[used], parsed[used], expiry=expiry)
    if rhythm.is_panel:
        defaults = occurs(history.defaults, moments(streams, dates), moments(streams, then))
        gone = (then > month_end(last)) & ~defaults
        reasons.add(gone, f"no row of the firm {months} months later")
    reasons.add(unfinished, f"the file ends within {months} months")
    ratings = look_up(history, streams, dates, then, reasons)
    return Later(ratings, then, is_rated(history, moments(streams, last)), reasons)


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
    agencies = Raters.of(frame, column, firms, scale, source=agency).names
    streams = pair_numbers(firms, agencies)
    reasons = Exclusions(len(frame))
    reasons.add(firms < 0, "no firm")
    reasons.add(dates.isna(), "no date")
    reasons.add(_past_the_ratings(frame[column], dates), PAST_THE_END)
    pass_over_other_kinds(frame, column, streams, dates, reasons, scale, figures=True)
    parsed = read_ratings(as_withdrawn(frame, column, firms).where(reasons.used), scale)
    now = parsed["rating"].cat.codes.to_numpy()

    # Two ratings on one day are two agencies' or a mistake: neither says what is in force.
    same_day = pd.Series(now).where(now >= 0).groupby(moments(streams, dates))
    torn = (same_day.transform("min") < same_day.transform("max")).to_numpy()
    reasons.add(torn, "the firm has another rating on that day, and no other agency is named")
    return later_in_table(parsed, firms, agencies, dates, months, reasons).changes(now)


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
    streams = pair_numbers(firms, Raters.of(frame, column, firms, scale).names)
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


def _end(dates: pd.Series, file_end: pd.Timestamp) -> pd.Timestamp:
    return end_of_ratings(dates, file_end) if len(dates) else file_end
