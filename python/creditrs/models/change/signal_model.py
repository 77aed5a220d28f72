"""The change models that blend parts on `Signals`, and how several of them share that work."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from creditrs.data.ratings.later import CHANGES
from creditrs.models.change.base import ChangeClassifier, ChangeRows
from creditrs.models.change.odds import Odds
from creditrs.models.change.signals import Signals, batches_of
from creditrs.models.components.forest import Forest
from creditrs.models.components.ordered_logit import SlopePrior
from creditrs.models.components.sampling import shuffled_firms
from creditrs.models.features.signs import Signs
from creditrs.models.ordered import expected
from creditrs.models.rows import Rows
from creditrs.threads import map_threads, one_blas_thread

# Past this, more rows barely move the estimates, and would only cost time and memory.
MAX_ROWS = 100_000


@dataclass(frozen=True)
class SignalRows:
    """The signals `X` of the rows whose change is known, sorted by firm in a random order."""

    signals: Signals
    X: np.ndarray
    changes: np.ndarray
    firms: np.ndarray
    seed: int

    def grow_forest(
        self, columns: np.ndarray | None = None, **settings: Any
    ) -> tuple[Forest, np.ndarray]:
        """Grow a forest on all signals or on these `columns`, and give its chances out of bag."""
        X = self.X if columns is None else self.X.take(columns, axis=1)
        outcomes = np.eye(len(CHANGES.categories))
        forest, out_of_bag = Forest.fit(
            X, self.changes, self.firms, outcomes, random_state=self.seed, **settings
        )
        return replace(forest, columns=columns), out_of_bag


class SignalClassifier(ChangeClassifier):
    """A change model that blends parts on `Signals`. Subclasses give `_learn`.

    Attributes
    ----------
    parts_ : list
        Each gives the probabilities of rows of signals, and splits their expected class.
    shares_ : ndarray
        The parts' weights.
    """

    @property
    def uses_history(self) -> bool:
        """Predictions always look at earlier rows."""
        return True

    def effects(self, rows: Rows, wanted: np.ndarray | None = None) -> np.ndarray:
        """Return each input's part in `explain`. Rows that are not `wanted` are only history."""
        return self._split(rows, wanted)[1]

    def _fit(self, training: ChangeRows) -> None:
        signs = self._fit_signs(training.rows)
        if signs is None and training.unsigned is None:
            training.unsigned = self._fit_signals(training, None)
        rows = self._fit_signals(training, signs) if signs else training.unsigned
        self.signals_ = rows.signals
        if np.ptp(rows.changes):
            self.parts_, self.shares_ = self._learn(rows)
        else:
            constant = Odds.fit(rows.X, rows.changes, SlopePrior(0.0))
            self.parts_, self.shares_ = [constant], np.ones(1)

    def _fit_signs(self, rows: Rows) -> Signs | None:
        """Settle the inputs' signs, for a model that has them."""
        return None

    def _fit_signals(self, training: ChangeRows, signs: Signs | None) -> SignalRows:
        rows, places = shuffled_firms(training.rows, training.changes, training.seed, MAX_ROWS)
        agency = self.inputs_.index(self.agency_) if self.agency_ in self.inputs_ else -1
        rating = self.inputs_.index(self.rating)
        signals, X = Signals.fit(self.schema_, rows, rating, agency, signs)
        changes = training.changes[places]
        known = changes >= 0
        return SignalRows(signals, X[known], changes[known], rows.firms[known], training.seed)

    def _learn(self, rows: SignalRows) -> tuple[list[Any], np.ndarray]:
        """Return the fitted parts and their weights."""
        raise NotImplementedError

    def _probabilities(self, rows: Rows) -> np.ndarray:
        return self._of_wanted(rows, np.arange(len(rows)))

    def _of_wanted(self, rows: Rows, wanted: np.ndarray) -> np.ndarray:
        probabilities = np.empty((len(wanted), len(self.classes_)))

        def fill(batch: tuple[Rows, np.ndarray, np.ndarray]) -> None:
            history, at, places = batch
            X = self.signals_.with_terms(history, at)[0]
            probabilities[places] = self._of_signals(X, self._notches(history)[at])

        map_threads(fill, batches_of(rows, wanted))
        return probabilities

    def _of_signals(self, X: np.ndarray, notches: np.ndarray) -> np.ndarray:
        blended = self.shares_[0] * self.parts_[0](X)
        for share, part in zip(self.shares_[1:], self.parts_[1:], strict=True):
            blended += share * part(X)
        return self._possible(notches, blended)

    def _split(self, rows: Rows, wanted: np.ndarray | None = None) -> tuple[Any, np.ndarray]:
        count = len(rows if wanted is None else wanted)
        base, result = np.empty(count), np.empty((count, len(self.inputs_)))

        def fill(batch: tuple[Rows, np.ndarray, np.ndarray]) -> None:
            history, at, places = batch
            X, terms = self.signals_.with_terms(history, at)
            bases, parts = zip(*(part.attribute(X) for part in self.parts_), strict=True)
            start, blended = self.shares_ @ bases, np.tensordot(self.shares_, parts, 1)
            effects = self.signals_.to_inputs(blended, terms, len(self.inputs_))
            # What the ends of the scale rule out is the rating's doing.
            end = expected(self._of_signals(X, self._notches(history)[at]))
            effects[:, self.signals_.rating] += end - start - effects.sum(axis=1)
            base[places], result[places] = start, effects

        with one_blas_thread():
            map_threads(fill, batches_of(rows, wanted))
        return base, result


def probabilities_together(
    models: Sequence[ChangeClassifier], rows: Rows, wanted: np.ndarray
) -> list[np.ndarray]:
    """Give each model's probabilities of the `wanted` rows, working out shared signals once."""
    signals: dict[int, np.ndarray] = {}

    def answer(model: ChangeClassifier) -> np.ndarray:
        if not isinstance(model, SignalClassifier):
            return model.probabilities(rows, wanted)
        if id(model.signals_) not in signals:
            signals[id(model.signals_)] = model.signals_(rows, wanted)
        return model._of_signals(signals[id(model.signals_)], model._notches(rows)[wanted])

    return [answer(model) for model in models]
