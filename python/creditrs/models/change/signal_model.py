"""The change models that blend parts on `Signals`, and how several of them share that work."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from creditrs.data.ratings.later import CHANGES
from creditrs.estimators.growth import Growth
from creditrs.models.change.base import ChangeClassifier
from creditrs.models.change.odds import Odds
from creditrs.models.change.signals import Signals
from creditrs.models.components.ordered_logit import SlopePrior
from creditrs.models.components.trees import Forest
from creditrs.models.features.signs import Signs
from creditrs.models.ordered import expected
from creditrs.models.rows import Rows
from creditrs.models.scorer import Scorer
from creditrs.models.training import Training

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
        self, signs: np.ndarray | int = 0, **settings: Any
    ) -> tuple[Forest, np.ndarray]:
        """Grow a forest with these `settings` of `Growth`, and give its chances out of bag."""
        outcomes = np.eye(len(CHANGES.categories))
        growth = Growth(random_state=self.seed, **settings)
        return Forest.grow(self.X, self.changes, self.firms, outcomes, growth, signs=signs)


class SignalClassifier(ChangeClassifier):
    """A change model that blends parts on `Signals`. Subclasses give `_learn`.

    Attributes
    ----------
    scorer_ : Scorer
        Its parts each give the probabilities of rows of signals, and split their expected class.
    """

    def probabilities(self, rows: Rows, wanted: np.ndarray | None = None) -> np.ndarray:
        """Return rows x changes, or the `wanted` positions, for which the rest are history."""
        return self._possible(rows, wanted, self.scorer_(rows, wanted))

    def _fit(self, training: Training) -> None:
        signs = self._fit_signs(training.rows)
        if signs:
            rows = self._fit_signals(training, signs)
        else:
            rows = training.once("signals", lambda: self._fit_signals(training, None))
        if np.ptp(rows.changes):
            self.scorer_ = Scorer(rows.signals, *self._learn(rows))
        else:
            self.scorer_ = Scorer.of(rows.signals, Odds.fit(rows.X, rows.changes, SlopePrior(0.0)))

    def _fit_signs(self, rows: Rows) -> Signs | None:
        """Settle the inputs' signs, for a model that has them."""
        return None

    def _fit_signals(self, training: Training, signs: Signs | None) -> SignalRows:
        training, _ = training.shuffled(MAX_ROWS)
        rows, changes = training.rows, training.classes
        agency = self.inputs_.index(self.agency_) if self.agency_ in self.inputs_ else -1
        rating = self.inputs_.index(self.rating)
        signals, X = Signals.fit(training, rating, agency, signs)
        known = changes >= 0
        return SignalRows(signals, X[known], changes[known], rows.firms[known], training.seed)

    def _learn(self, rows: SignalRows) -> tuple[list[Any], np.ndarray]:
        """Return the fitted parts and their weights."""
        raise NotImplementedError

    def _split(self, rows: Rows, wanted: np.ndarray | None) -> tuple[Any, np.ndarray]:
        base, effects = self.scorer_.attribute(rows, wanted)
        # What the ends of the scale rule out is the rating's doing.
        ruled_out = expected(self.probabilities(rows, wanted)) - base - effects.sum(axis=1)
        effects[:, self.inputs_.index(self.rating)] += ruled_out
        return base, effects
