"""One model for listed and unlisted firms: a second fit answers for the rows without prices."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from creditrs.credit.ratios.market import MARKET
from creditrs.models.base import CreditModel
from creditrs.models.description import Description
from creditrs.models.rows import Rows
from creditrs.models.training import Training
from creditrs.threads import call_together


@dataclass(frozen=True)
class Unlisted:
    """The positions of the inputs that come from share prices, and a model that never saw them."""

    signals: np.ndarray
    model: Any

    def among(self, rows: Rows) -> np.ndarray:
        """Return a mask of the rows that have none of the signals."""
        return np.isnan(rows.values[:, self.signals]).all(axis=1)

    def without_prices(self, rows: Rows) -> Rows:
        """Blank the signals."""
        values = rows.values.copy(order="K")
        values[:, self.signals] = np.nan
        return replace(rows, values=values)


class ForListedAndUnlisted(CreditModel):
    """A model that takes a lack of share prices for no gap. It comes before its family's base.

    Attributes
    ----------
    unlisted_ : Unlisted or None
        None if no input comes from share prices.
    """

    unlisted_: Unlisted | None = None

    def probabilities(self, rows: Rows, wanted: np.ndarray | None = None) -> np.ndarray:
        """Return rows x `outcomes`, or the `wanted` positions, for which the rest are history."""
        return self._by_listing(super().probabilities, "probabilities", rows, wanted)

    def _split(self, rows: Rows, wanted: np.ndarray | None) -> tuple[Any, np.ndarray]:
        if self.unlisted_ is None:
            return super()._split(rows, wanted)
        cells = self._by_listing(self._own_cells, "_own_cells", rows, wanted)
        return cells[:, 0], cells[:, 1:]

    def _own_cells(self, rows: Rows, wanted: np.ndarray | None) -> np.ndarray:
        """Put the base before the effects, since the two fits have different ones."""
        base, effects = super()._split(rows, wanted)
        return np.column_stack([np.broadcast_to(base, len(effects)), effects])

    def _fit(self, training: Training) -> None:
        self.unlisted_ = None
        is_signal = [ratio is not None and ratio.category == MARKET for ratio in self.input_ratios]
        signals = np.flatnonzero(is_signal & training.schema.numeric)
        if np.isnan(training.rows.values[:, signals]).all():
            super()._fit(training)
            return
        unlisted = Unlisted(signals, copy(self))
        blanked = replace(training, rows=unlisted.without_prices(training.rows))
        fit = super()._fit
        call_together(lambda: fit(training), lambda: unlisted.model._fit(blanked))
        self.unlisted_ = unlisted

    def _keep(self, description: Description) -> None:
        super()._keep(description)
        if self.unlisted_:
            second = self.unlisted_.model
            second.profile_ = description.profile
            second.fingerprints_ = second.rough_fingerprints_ = None

    def _by_listing(
        self, own: Callable[..., np.ndarray], method: str, rows: Rows, wanted: np.ndarray | None
    ) -> np.ndarray:
        """Answer for listed rows by the `own` method, and for the rest by the second fit's."""
        if self.unlisted_ is None:
            return own(rows, wanted)
        wanted = np.arange(len(rows)) if wanted is None else wanted
        lacks = self.unlisted_.among(rows)[wanted]
        if not lacks.any():
            return own(rows, wanted)
        other = getattr(self.unlisted_.model, method)
        of_unlisted = other(self.unlisted_.without_prices(rows), wanted[lacks])
        answers = np.empty((len(wanted), *of_unlisted.shape[1:]))
        answers[lacks] = of_unlisted
        if not lacks.all():
            answers[~lacks] = own(rows, wanted[~lacks])
        return answers
