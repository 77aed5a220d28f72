"""What a study predicts, and the simplest case of it: the rating, now or later."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from creditrs.credit.scales import read_ratings
from creditrs.data.excluded import Exclusions
from creditrs.data.join import Joined
from creditrs.data.join_record import RATING, label_dates
from creditrs.data.ratings.later import (
    CHANGES,
    NO_CHANGE,
    agencies_of,
    changes_in_table,
    later_in_table,
    with_last_ratings,
)
from creditrs.data.spec.record import Spec
from creditrs.data.spec.sections import Roles
from creditrs.errors import InputError
from creditrs.reading.dates import add_months

# So many unreadable symbols are quoted, each as a reason of its own. The rest share one.
_MAX_QUOTED = 20
CHANGE_HORIZON = 12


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
    row that is labelled distressed does. For a study of rating changes, `changes` is as in
    `Dataset`.
    """

    values: pd.Series
    now: pd.Series
    months: int = 0
    distressed: str | None = None
    notes: list[str] = field(default_factory=list)
    fate: pd.Series | None = None
    months_to_event: pd.Series | None = None
    changes: pd.DataFrame | None = None

    @property
    def moves(self) -> pd.Series | None:
        """Which way each row's rating goes within the horizon, if the study looks ahead."""
        if self.changes is not None:
            return self.changes["change"].reindex(self.values.index)
        if not self.months or self.values.dtype == bool:
            return None
        now, later = self.now.cat.codes, self.values.cat.codes
        steps = (NO_CHANGE + np.sign(now - later)).where((now >= 0) & (later >= 0), -1)
        return pd.Series(pd.Categorical.from_codes(steps, dtype=CHANGES), self.values.index)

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

    key: ClassVar[str] = "target"
    """The key of a spec that names the column."""
    role: ClassVar[str] = "the target"
    """What messages call the column."""
    is_rating: ClassVar[bool] = False
    """Whether the column holds ratings."""
    is_input: ClassVar[bool] = False
    """Whether the model reads the column's present value, so that scoring needs it too."""

    def stated(self) -> dict[str, Any]:
        """Return the target as keys of a spec."""
        return {self.key if name == "column" else name: each for name, each in vars(self).items()}

    def filled(self, spec: Spec) -> Self:
        """Take from a spec what the target leaves unsaid."""
        facts, keys = spec.facts(), dict(zip(vars(self), self.stated(), strict=True))
        unsaid = [name for name, value in vars(self).items() if value is None]
        return replace(self, **{name: facts.get(keys[name]) for name in unsaid})

    def infer(self, frame: pd.DataFrame, roles: Roles) -> Roles:
        """Add what the outcome's values mean to `roles`, or ask."""
        return roles

    def after(self, join: Joined) -> "Target":
        """Return the target of a table to which a join has added the ratings."""
        return replace(self, column=RATING, horizon=None)

    def default_column(self, frame: pd.DataFrame) -> str:
        """Find the outcome of a target that names no column, or refuse."""
        raise InputError("Name the column to predict, or pass a history of ratings.")

    def needs_roles(self, values: pd.Series) -> bool:
        """Tell whether these labels cannot be read without each row's firm and date."""
        return False

    def labels(
        self, frame: pd.DataFrame, column: str, timeline: FirmDates, reasons: Exclusions
    ) -> Labels:
        """Label every row, and add those that have no label to `reasons`."""
        raise NotImplementedError


@dataclass(frozen=True)
class RatingTarget(Target):
    """A rating. `scale` lists the grades of an internal scale, best first."""

    scale: Sequence[Any] | None = None

    key, role = "rating", "the rating"
    is_rating = True

    def labels(
        self, frame: pd.DataFrame, column: str, timeline: FirmDates, reasons: Exclusions
    ) -> Labels:
        """Take each row's own rating, or the same agency's at the horizon."""
        if not self.horizon:
            return _own_ratings(frame[column], reasons, self.scale)
        firms, dates = timeline.required("A horizon")
        parsed = read_ratings(frame[column], self.scale)
        agencies = agencies_of(frame, column, firms, self.scale)
        later = later_in_table(parsed, firms, agencies, dates, self.horizon, reasons)
        ahead = pd.Series(later.ratings, frame.index, name=column)
        note = f"Each row has the same firm's rating {self.horizon} months later (`horizon`)."
        return Labels(ahead, parsed["rating"].rename(column), self.horizon, notes=[note])


@dataclass(frozen=True)
class ChangeTarget(RatingTarget):
    """The current rating, of which a study predicts the change within `horizon` months."""

    is_input = True

    def filled(self, spec: Spec) -> Self:
        """Take from a spec what the target leaves unsaid, and look a year ahead by default."""
        target = super().filled(spec)
        return target if target.horizon is not None else replace(target, horizon=CHANGE_HORIZON)

    def after(self, join: Joined) -> Target:
        """Read the changes off the whole history, which says more than the rows do."""
        return _JoinedChanges(RATING, self.horizon, self.scale, join.changes(self.horizon or 0))

    def labels(
        self, frame: pd.DataFrame, column: str, timeline: FirmDates, reasons: Exclusions
    ) -> Labels:
        """Take each row's own rating, and its change by the table's later rows."""
        firms, dates = timeline.required("A rating change")
        months = self.horizon or 0
        changes = changes_in_table(frame, column, firms, dates, months, "auto", self.scale)
        # Ratings that were joined ahead of their rows change that much later too.
        latest = add_months(label_dates(frame, dates), months)
        changes["known_on"] = changes["known_on"].mask(latest > changes["known_on"], latest)
        current = with_last_ratings(frame, column, firms, dates, self.scale)
        return replace(_own_ratings(current, reasons, self.scale), changes=changes)


@dataclass(frozen=True)
class _JoinedChanges(ChangeTarget):
    """The same, where a ratings file has told the changes already."""

    changes: pd.DataFrame | None = None

    def labels(
        self, frame: pd.DataFrame, column: str, timeline: FirmDates, reasons: Exclusions
    ) -> Labels:
        return replace(_own_ratings(frame[column], reasons, self.scale), changes=self.changes)


def _own_ratings(column: pd.Series, reasons: Exclusions, scale: Sequence[Any] | None) -> Labels:
    """Take each row's own rating, and leave out the rows that have none."""
    parsed = read_ratings(column, scale)
    own, unreadable = parsed["rating"].rename(column.name), parsed["status"] == "unreadable"
    for text in column[unreadable].unique()[:_MAX_QUOTED]:
        reasons.add(column.isin([text]), f"unreadable rating {str(text)!r}")
    reasons.add(unreadable, "unreadable rating")
    reasons.add(parsed["status"] == "withdrawn", "rating withdrawn")
    reasons.add(own.isna(), "not rated")
    return Labels(own, own)
