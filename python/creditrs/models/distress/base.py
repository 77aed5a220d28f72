"""What the distress models share: the target, calibration, the base rate and the cut-off."""

from dataclasses import KW_ONLY, dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from creditrs.errors import InputError
from creditrs.models.base import CreditModel, EffectWording, fit_together
from creditrs.models.components.ordered_logit import SlopePrior, expit, fit_logistic, logit
from creditrs.models.rows import Rows
from creditrs.models.scorer import Scorer
from creditrs.models.training import Training, row_hashes
from creditrs.parameters import draw_seed

# Where a distinct row has more copies than this on average, the inputs are few and coarse, and
# equal rows are different firms.
_MOST_COPIES = 5
# A score's slope is expected near 1, give or take this, so that a few events cannot make it wild.
_SLOPE_DEVIATION = 0.5**0.5
# It stays positive, so that no ranking is turned over.
_LEAST_SLOPE = 0.05


@dataclass(eq=False, repr=False)
class DistressClassifier(CreditModel):
    """The base of the distress models, which differ in the `Scorer` that they fit.

    Attributes
    ----------
    classes_ : ndarray
        ``[False, True]``.
    scorer_ : Scorer
        The log-odds of distress at the training rows' base rate.
    shift_ : float
        What `base_rate` adds to the log-odds.
    cutoff_ : float
        `predict` calls a firm distressed above this probability.
    """

    risk_outcome = 1

    firm: Any = None
    date: Any = None
    base_rate: float | None = None
    random_state: Any = None
    _: KW_ONLY
    cost_ratio: float | str = 1.0
    quick: bool = False

    def fit(self, frame: Any, distressed: Any) -> Self:
        """Learn from a frame, and a value for each of its rows that is true for distress."""
        fit_together([self], frame, distressed)
        return self

    @property
    def outcomes(self) -> np.ndarray:
        """Healthy, then distressed."""
        return np.array(["healthy", "distressed"], dtype=object)

    @property
    def wording(self) -> EffectWording:
        """Effects are told in log-odds."""
        odds = "the log-odds of distress by {:.2f}"
        return EffectWording(f"lowers {odds}", f"raises {odds}", "log-odds")

    def decision_function(self, frame: Any) -> np.ndarray:
        """Return each row's score: the log-odds of distress."""
        return self._log_odds(self.read_rows(frame), None)

    def predict(self, frame: Any) -> pd.Series:
        """Return true where the probability of distress is above `cutoff_`."""
        rows = self.read_rows(frame)
        distressed = self.choose(self.probabilities(rows)) == 1
        return pd.Series(distressed, rows.index, name="distressed")

    def score(self, frame: Any, distressed: Any, sample_weight: Any = None) -> float:
        """Return the share of rows that `predict` gets right."""
        right = self.predict(frame).to_numpy() == np.asarray(distressed)
        return float(np.average(right, weights=sample_weight))

    def probabilities(self, rows: Rows, wanted: np.ndarray | None = None) -> np.ndarray:
        """Return rows x 2 probabilities: healthy, then distressed."""
        scores = self._log_odds(rows, wanted)
        return expit(np.column_stack([-scores, scores]))

    def choose(self, probabilities: np.ndarray) -> np.ndarray:
        """Return 1 where the probability of distress is above `cutoff_`, and else 0."""
        return (probabilities[:, 1] > self.cutoff_).astype(np.intp)

    def _log_odds(self, rows: Rows, wanted: np.ndarray | None) -> np.ndarray:
        return self.scorer_(rows, wanted) + self.shift_

    def _split(self, rows: Rows, wanted: np.ndarray | None) -> tuple[Any, np.ndarray]:
        base, effects = self.scorer_.attribute(rows, wanted)
        return base + self.shift_, effects

    def _fit_scorer(self, training: Training) -> Scorer:
        """Learn the log-odds of the `events` of rows whose firms are in a random order."""
        raise NotImplementedError

    def _read_training(self, frame: Any, target: Any) -> Training:
        labels = _labels(target)
        rows, describe = self._fit_rows(frame, labels)
        classes, seed = labels.to_numpy(np.intp), draw_seed(self.random_state)
        if self.firm is None:
            rows = replace(rows, firms=_copies_as_firms(rows.values))
        training = Training(self.schema_, rows, classes, classes, seed, describe)
        return training.shuffled(most=len(rows))[0]

    def _fit(self, training: Training) -> None:
        check_decision(self.base_rate, self.cost_ratio)
        seen = float(training.events.mean())
        rate = seen if self.base_rate is None else float(self.base_rate)
        self.classes_ = np.array([False, True])
        self.scorer_ = self._fit_scorer(training)
        self.shift_ = float(logit(rate) - logit(seen))
        self.cutoff_ = rate if self.cost_ratio == "balanced" else 1 / (1 + float(self.cost_ratio))


def calibrate(scores: np.ndarray, distressed: np.ndarray) -> tuple[float, float]:
    """Return the slope and the bias that turn held-out scores into log-odds.

    Rows without a score are passed over. If those leave one class, the scores stay as they are.
    """
    known = ~np.isnan(scores)
    if distressed[known].all() or not distressed[known].any():
        return 1.0, 0.0
    prior = SlopePrior(_SLOPE_DEVIATION, signs=1, mean=1.0, least=_LEAST_SLOPE)
    fitted = fit_logistic(scores[known, None], distressed[known], prior)
    return float(fitted.weights[0]), float(fitted.bias)


def check_decision(base_rate: Any, cost_ratio: Any) -> None:
    """Refuse a base rate or a cost ratio that has no meaning."""
    if base_rate is not None and not (isinstance(base_rate, Real) and 0 < float(base_rate) < 1):
        raise InputError(
            f"The base rate cannot be {base_rate!r}. Give the share of firms that become "
            "distressed, between 0 and 1: 0.02 for 2%."
        )
    positive = isinstance(cost_ratio, Real) and 0 < float(cost_ratio) < np.inf
    if not positive and cost_ratio != "balanced":
        raise InputError(
            f"The cost ratio cannot be {cost_ratio!r}. Give the cost of a missed distress over "
            "that of a false alarm, as a positive number, or 'balanced'."
        )


def _labels(distressed: Any) -> pd.Series:
    cells = np.asarray(distressed)
    cells = cells if cells.dtype.kind in "biu" else np.asarray(distressed, dtype=object)
    if cells.ndim != 1:
        raise InputError("The target must be one column, true for distress.")
    labels = pd.Series(cells, name=getattr(distressed, "name", None))
    odd = labels[~labels.isin([False, True])]
    if len(odd):
        raise InputError(
            f"The target holds {odd.tolist()[0]!r}. Pass true or 1 for distress and false or 0 "
            "otherwise, such as frame['status'] == 'ST', and drop rows without a label."
        )
    if labels.nunique() == 1:
        raise InputError("The target has one class. Pass both healthy and distressed firms.")
    return labels.astype(bool)


def _copies_as_firms(values: np.ndarray) -> np.ndarray:
    """Take equal rows for one firm, so that no row is held out from its own copy."""
    firms, distinct = pd.factorize(row_hashes(values.T))
    return firms if len(distinct) > len(values) / _MOST_COPIES else np.arange(len(values))
