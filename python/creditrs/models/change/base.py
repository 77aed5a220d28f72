"""What the models of rating changes share."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from creditrs.credit.agencies import agency_column
from creditrs.credit.scales import own_scale, read_ratings
from creditrs.data.ratings.later import CHANGES, DOWNGRADE, NO_CHANGE, UPGRADE
from creditrs.errors import InputError
from creditrs.models.base import EffectWording, fit_together
from creditrs.models.change.labels import rating_changes
from creditrs.models.features.schema import MAX_LEVELS, as_frame, with_needed_columns
from creditrs.models.ordered import OrderedModel
from creditrs.models.rows import Rows
from creditrs.models.training import Training
from creditrs.parameters import draw_seed
from creditrs.reading.codes import as_series


@dataclass(eq=False, repr=False)
class ChangeClassifier(OrderedModel):
    """A model of downgrade, none or upgrade. Subclasses give `_fit`."""

    risk_outcome = 0

    firm: Any
    date: Any
    rating: Any
    random_state: int | None = None
    _: KW_ONLY
    horizon: int = 12
    agency: Any = "auto"
    scale: Sequence[Any] | None = None
    n_estimators: int = 200

    @property
    def classes_(self) -> np.ndarray:
        """Downgrade, none and upgrade."""
        return CHANGES.categories.to_numpy(object)

    @property
    def wording(self) -> EffectWording:
        """An effect moves the chance of an upgrade less that of a downgrade."""
        unit = "percentage points"
        points = f"by {{:.2f}} {unit}"
        return EffectWording(
            f"favours an upgrade {points}", f"favours a downgrade {points}", unit, -100
        )

    def read_rows(self, table: Any, check_units: bool | None = None) -> Rows:
        """Read a table to predict on, with its ratings in any agency's spelling."""
        spelled = self._with_notches(table) if hasattr(self, "scale_") else table
        return super().read_rows(spelled, check_units)

    def fit(self, frame: Any, changes: Any = None) -> Self:
        """Learn from a panel.

        Parameters
        ----------
        frame : DataFrame
            The inputs, with the `firm`, `date` and `rating` columns.
        changes : array-like, optional
            "downgrade", "none" or "upgrade" for each row, matched by position. By default they
            are read off the frame by `rating_changes`. A row without one serves only as history.
        """
        fit_together([self], frame, changes)
        return self

    def score(self, frame: Any, changes: Any = None, sample_weight: Any = None) -> float:
        """Return the share of known changes that are predicted rightly."""
        actual = self._changes(frame, changes).cat.codes.to_numpy()
        return self._accuracy(frame, actual, sample_weight)

    def _read_training(self, frame: Any, target: Any) -> Training:
        roles = [self.firm, self.date, self.rating]
        frame = with_needed_columns(as_frame(frame), roles)
        self.agency_ = agency_column(frame, roles) if self.agency == "auto" else self.agency
        self.scale_ = own_scale(frame[self.rating], self.scale)
        if len(self.scale_ or ()) > MAX_LEVELS:
            raise InputError(f"The scale has over {MAX_LEVELS} grades. Group them into fewer.")
        changes = self._changes(frame, target)
        rows, describe = self._fit_rows(self._with_notches(frame), changes)
        codes = changes.cat.codes.to_numpy(np.intp)
        codes = np.where(np.isnan(self._notches(rows)), -1, codes)
        if (codes < 0).all():
            raise InputError(
                f"No rating is followed by one from the same agency {self.horizon} months later. "
                "Use a longer history, or a shorter horizon."
            )
        return Training(self.schema_, rows, codes, codes, draw_seed(self.random_state), describe)

    def _changes(self, frame: Any, changes: Any) -> pd.Series:
        if changes is None:
            options = (self.horizon, self.agency_, self.scale_)
            return rating_changes(frame, self.firm, self.date, self.rating, *options)["change"]
        given = as_series(changes)
        if len(other := given[given.notna() & ~given.isin(CHANGES.categories)]):
            raise InputError(
                f"A change is 'downgrade', 'none' or 'upgrade', not {other.iloc[0]!r}. "
                "Leave the changes out to have them read off the ratings."
            )
        return given.astype(CHANGES)

    def _with_notches(self, table: Any) -> pd.DataFrame:
        frame = with_needed_columns(as_frame(table), [self.rating]).copy(deep=False)
        frame[self.rating] = read_ratings(frame[self.rating], self.scale_)["rating"].array
        return frame

    def _notches(self, rows: Rows, wanted: np.ndarray | None = None) -> np.ndarray:
        notches = rows.values[:, self.inputs_.index(self.rating)]
        return notches if wanted is None else notches[wanted]

    def _possible(
        self, rows: Rows, wanted: np.ndarray | None, probabilities: np.ndarray
    ) -> np.ndarray:
        """Move what cannot happen at the two ends of the scale to no change."""
        notches = self._notches(rows, wanted)
        worst = len(self.schema_.levels[self.inputs_.index(self.rating)] or ()) - 1
        for change, stuck in ((UPGRADE, notches == 0), (DOWNGRADE, notches == worst)):
            probabilities[stuck, NO_CHANGE] += probabilities[stuck, change]
            probabilities[stuck, change] = 0
        return probabilities
