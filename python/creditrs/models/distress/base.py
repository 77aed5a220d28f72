"""What the distress models share: the target, calibration, the base rate and the cut-off."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.base import ClassifierMixin

from creditrs.errors import InputError
from creditrs.models.base import CreditModel, EffectWording
from creditrs.models.distress.blend import Blend
from creditrs.models.distress.rows import DistressRows
from creditrs.models.features.schema import as_frame
from creditrs.models.rows import Rows
from creditrs.parameters import draw_seed
from creditrs.threads import one_blas_thread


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

    risk_outcome = 1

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

    @property
    def tipping_point(self) -> float:
        """The chance of staying healthy below which a firm is called distressed."""
        return 1 - self.cutoff_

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
        base, shares = self.blend_.attribute(rows.values)
        return base + self.shift_, shares

    def _scores(self, rows: Rows) -> np.ndarray:
        return self.blend_(rows.values) + self.shift_

    def _fit_blend(self, rows: DistressRows) -> Blend:
        raise NotImplementedError

    def _read_training(self, frame: Any, distressed: Any) -> DistressRows:
        labels = _labels(distressed)
        rows = self._fit_rows(frame, labels)
        firms = None if self.firm is None else rows.firms
        seed = draw_seed(self.random_state)
        return DistressRows.of(self.schema_, rows.values, labels.to_numpy(), firms, seed)

    def _learn(self, rows: DistressRows) -> None:
        seen = float(rows.distressed.mean())
        rate = seen if self.base_rate is None else float(self.base_rate)
        self.classes_ = np.array([False, True])
        self.blend_ = self._fit_blend(rows)
        self.shift_ = float(logit(rate) - logit(seen))
        self.cutoff_ = rate if self.cost_ratio == "balanced" else 1 / (1 + float(self.cost_ratio))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "blend_")


def fit_together(
    models: Sequence[DistressClassifier], frame: Any, distressed: Any, unlabelled: Any = None
) -> None:
    """Fit models that have one `firm`, `date` and seed, reading and embedding the rows only once.

    The models that are `as_published` scale and embed a frame of `unlabelled` rows with the others.
    """
    for model in models:
        check_decision(model.base_rate, model.cost_ratio)
    first = models[0]
    rows = first._read_training(frame, distressed)
    if unlabelled is not None:
        rows = replace(rows, unlabelled=first.schema_.values(as_frame(unlabelled)))
    for model in models[1:]:
        model._copy_fitted(first)
    with one_blas_thread():
        for model in models:
            model._learn(rows)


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
