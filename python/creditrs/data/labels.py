"""What a study predicts, and the simplest case of it: the rating, now or later."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from creditrs.credit.agencies import agency_column, row_agencies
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
            raise InputError(f"{purpose} needs each row's firm and date. Pass `firm` and `date`.")
        return self.firms, self.dates


@dataclass(frozen=True)
class Labels:
    """A target for every row. `now` is the row's own, if `values` lie `months` ahead.

    For distress, `fate` tells whether the row's firm ever fails, and `months_to_event` how soon a
    row that is labelled distressed does.
    """

    values: pd.Series
    now: pd.Series
    months: int = 0
    distressed: str | None = None
    notes: list[str] = field(default_factory=list)
    fate: pd.Series | None = None
    months_to_event: pd.Series | None = None

    def of_rows(self, used: np.ndarray) -> Self:
        """Keep the labels of the marked rows."""
        series = {name: each for name, each in vars(self).items() if isinstance(each, pd.Series)}
        return replace(self, **{name: each[used] for name, each in series.items()})


@dataclass(frozen=True)
class Target:
    """What a study predicts. Each kind of study has a subclass, which reads its labels.

    Attributes
    ----------
    column : str or None
        The column that holds the outcome. A ratings file may leave it to be found.
    horizon : int or None
        Months by which the outcome moves ahead; None for the kind's own default.
    """

    column: str | None = None
    horizon: int | None = None

    role: ClassVar[str] = "the target"
    """What messages call the column."""
    is_input: ClassVar[bool] = False
    """Whether the model reads the column's present value, so that scoring needs it too."""

    def join_options(self) -> dict[str, Any]:
        """Return the target's part in the options of `load_table`."""
        return {}

    def joined(self, column: str) -> Self:
        """Return the target of a table to which a ratings file has added `column`."""
        return replace(self, column=column, horizon=None)

    def default_column(self, frame: pd.DataFrame) -> str:
        """Find the outcome of a target that names no column, or refuse."""
        raise InputError("Name the column to predict, or pass a history of ratings.")

    def usual_roles(self, frame: pd.DataFrame, column: str) -> tuple[str | None, str | None]:
        """Find the firm and the date, if the labels cannot be read without them."""
        return None, None

    def labels(
        self,
        frame: pd.DataFrame,
        column: str,
        timeline: FirmDates,
        reasons: Exclusions,
        day_first: bool | None,
    ) -> Labels:
        """Label every row, and add those that have no label to `reasons`."""
        raise NotImplementedError


@dataclass(frozen=True)
class RatingTarget(Target):
    """A rating. `scale` lists the grades of an internal scale, best first."""

    scale: Sequence[Any] | None = None

    role = "the rating"

    def join_options(self) -> dict[str, Any]:
        """Name the column of the ratings file, and how far ahead its rating is taken."""
        options = {"rating": self.column, "horizon": self.horizon, "scale": self.scale}
        return options | {"outcome": self.column}

    def labels(
        self,
        frame: pd.DataFrame,
        column: str,
        timeline: FirmDates,
        reasons: Exclusions,
        day_first: bool | None,
    ) -> Labels:
        """Take each row's own rating, or the same agency's at the horizon."""
        if self.horizon:
            timeline = _by_agency(frame, column, timeline)
        return rating_labels(frame[column], timeline, reasons, self.scale, self.horizon)


@dataclass(frozen=True)
class ChangeTarget(RatingTarget):
    """The current rating, of which a study predicts the change within `horizon` months."""

    is_input = True

    def join_options(self) -> dict[str, Any]:
        """Ask for the rating in force on the day a row became public."""
        return super().join_options() | {"horizon": 0}

    def joined(self, column: str) -> Self:
        """Keep the horizon, which the join has not used."""
        return replace(self, column=column)

    def labels(
        self,
        frame: pd.DataFrame,
        column: str,
        timeline: FirmDates,
        reasons: Exclusions,
        day_first: bool | None,
    ) -> Labels:
        """Take each row's own rating."""
        return rating_labels(frame[column], timeline, reasons, self.scale, None)


def _by_agency(frame: pd.DataFrame, column: str, timeline: FirmDates) -> FirmDates:
    """Follow each agency's ratings of a firm apart."""
    source = agency_column(frame, [column])
    if source is None or timeline.firms is None:
        return timeline
    numbers, names = pd.factorize(row_agencies(frame, source), use_na_sentinel=False)
    return FirmDates(pd.factorize(timeline.firms * len(names) + numbers)[0], timeline.dates)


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
    note = f"Each row has the same firm's rating {horizon} months later (`horizon`)."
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
