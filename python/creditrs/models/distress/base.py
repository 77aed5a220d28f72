"""What the distress models share: the target, calibration, the base rate and the cut-off."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.base import ClassifierMixin

from creditrs.errors import InputError
from creditrs.models.base import CreditModel, EffectWording, Rows
from creditrs.models.distress.training import Training
from creditrs.parameters import draw_seed
from creditrs.threads import one_blas_thread


class Part(Protocol):
    """A fitted scoring function of the values that `Schema.values` gives."""

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Score each row, higher for distress."""

    def attribute(self, values: np.ndarray) -> tuple[float, np.ndarray]:
        """Return a base, and rows x inputs that add up to the score less the base."""


@dataclass(frozen=True)
class Blend:
    """Log-odds of distress at the training rows' base rate: a weighted sum of named parts."""

    parts: dict[str, Part]
    weights: dict[str, float]
    bias: float


class DistressClassifier(ClassifierMixin, CreditModel):
    """The base of the distress models, which differ in the `Blend` that they fit.

    Attributes
    ----------
    classes_ : ndarray
        ``[False, True]``.
    blend_ : Blend
    shift_ : float
        What `base_rate` adds to the log-odds.
    cutoff_ : float
        `predict` calls a firm distressed above this probability.
    """

    def __init__(
        self,
        firm: Any = None,
        date: Any = None,
        base_rate: float | None = None,
        random_state: Any = None,
        *,
        cost_ratio: float | str = 1.0,
        quick: bool = False,
    ) -> None:
        self.firm = firm
        self.date = date
        self.base_rate = base_rate
        self.random_state = random_state
        self.cost_ratio = cost_ratio
        self.quick = quick

    def fit(self, frame: Any, distressed: Any) -> Self:
        """Learn from a frame, and a value for each of its rows that is true for distress."""
        training = self._training(frame, distressed)
        with one_blas_thread():
            return self._keep(self._fit_blend(training), training)

    @property
    def outcomes(self) -> np.ndarray:
        """Healthy, then distressed."""
        return np.array(["healthy", "distressed"], dtype=object)

    @property
    def wording(self) -> EffectWording:
        """Effects are told in log-odds."""
        odds = "the log-odds of distress by {:.2f}"
        return EffectWording(f"lowers {odds}", f"raises {odds}")

    def decision_function(self, frame: Any) -> np.ndarray:
        """Return each row's score: the log-odds of distress."""
        return self._scores(self.read_rows(frame))

    def predict_proba(self, frame: Any) -> np.ndarray:
        """Return rows x 2 probabilities: healthy, then distressed."""
        return self._probabilities(self.read_rows(frame))

    def predict(self, frame: Any) -> pd.Series:
        """Return true where the probability of distress is above `cutoff_`."""
        rows = self.read_rows(frame)
        distressed = self._choose(self._probabilities(rows)) == 1
        return pd.Series(distressed, rows.index, name="distressed")

    def _probabilities(self, rows: Rows) -> np.ndarray:
        scores = self._scores(rows)
        return expit(np.column_stack([-scores, scores]))

    def _choose(self, probabilities: np.ndarray) -> np.ndarray:
        return (probabilities[:, 1] > self.cutoff_).astype(np.intp)

    def _split(self, rows: Rows) -> tuple[Any, np.ndarray]:
        base, shares = self.blend_.bias + self.shift_, np.zeros(rows.values.shape)
        for name, part in self.blend_.parts.items() if len(rows) else ():
            part_base, part_shares = part.attribute(rows.values)
            base += self.blend_.weights[name] * part_base
            shares += self.blend_.weights[name] * part_shares
        return base, shares

    def _fit_blend(self, training: Training) -> Blend:
        raise NotImplementedError

    def _training(self, frame: Any, distressed: Any) -> Training:
        check_decision(self.base_rate, self.cost_ratio)
        labels = _labels(distressed)
        rows = self._fit_rows(frame, labels)
        seed = draw_seed(self.random_state)
        firms = None if self.firm is None else rows.firms
        return Training.of(self.schema_, rows.values, labels.to_numpy(), firms, seed)

    def _keep(self, blend: Blend, training: Training) -> Self:
        seen = float(training.distressed.mean())
        rate = seen if self.base_rate is None else float(self.base_rate)
        self.classes_ = np.array([False, True])
        self.blend_ = blend
        self.shift_ = float(logit(rate) - logit(seen))
        self.cutoff_ = rate if self.cost_ratio == "balanced" else 1 / (1 + float(self.cost_ratio))
        return self

    def _scores(self, rows: Rows) -> np.ndarray:
        scores = np.full(len(rows), self.blend_.bias + self.shift_)
        for name, part in self.blend_.parts.items() if len(rows) else ():
            scores += self.blend_.weights[name] * part(rows.values)
        return scores

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "blend_")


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
    cells = np.asarray(distressed, dtype=object)
    if cells.ndim != 1:
        raise InputError("The target must be one column, true for distress.")
    labels = pd.Series(cells, name=getattr(distressed, "name", None))
    odd = labels[~labels.isin([False, True])]
    if len(odd):
        raise InputError(
            f"The target holds {odd.iloc[0]!r}. Pass true or 1 for distress and false or 0 "
            "otherwise, such as frame['status'] == 'ST', and drop rows without a label."
        )
    if labels.nunique() == 1:
        raise InputError("The target has one class. Pass both healthy and distressed firms.")
    return labels.astype(bool)
