"""The change models that `ChangeModel` is compared with. None has signs."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from creditrs.data.ratings.later import DOWNGRADE, NO_CHANGE, UPGRADE
from creditrs.models.change.base import ChangeClassifier
from creditrs.models.change.odds import Odds, log_odds
from creditrs.models.change.signal_model import SignalClassifier, SignalRows
from creditrs.models.components.curves import Linear
from creditrs.models.components.kernels import KernelExpansion, fit_svm
from creditrs.models.components.ordered_logit import SlopePrior
from creditrs.models.ordered import expected
from creditrs.models.rows import Rows
from creditrs.models.training import Training
from creditrs.threads import map_threads

# A grade's rates start from this many rows at the overall rates, so a rare grade's stay sensible.
_PRIOR_ROWS = 10
_SVM_FOLDS = 3
# A machine's time grows with the square of its rows; this many of each class are enough.
_SVM_ROWS = 1000
# gamma times the number of signals: half of the customary 1, which follows noise.
_SVM_GAMMA = 0.5
# The prior deviation of the slope from a machine's score to log-odds, which leaves it nearly free.
_PLATT_DEVIATION = 3.0


class MigrationModel(ChangeClassifier):
    """Predict each grade's rates of change in training: the migration matrix alone."""

    def _fit(self, training: Training) -> None:
        rows, changes = training.rows, training.classes
        known = changes >= 0
        grades = self.schema_.levels[self.inputs_.index(self.rating)] or ()
        # The last row stays empty, for a missing rating.
        counts = np.zeros((len(grades) + 1, 3))
        np.add.at(counts, (self._notches(rows)[known].astype(int), changes[known]), 1)
        counts += _PRIOR_ROWS * counts.sum(axis=0) / counts.sum()
        self.rates_ = counts / counts.sum(axis=1, keepdims=True)

    def probabilities(self, rows: Rows, wanted: np.ndarray | None = None) -> np.ndarray:
        """Return the rates of each row's grade."""
        notches = np.nan_to_num(self._notches(rows, wanted), nan=-1).astype(int)
        return self._possible(rows, wanted, self.rates_[notches])

    def _split(self, rows: Rows, wanted: np.ndarray | None) -> tuple[Any, np.ndarray]:
        base, ends = expected(self.rates_[-1:]), expected(self.probabilities(rows, wanted))
        parts = np.zeros((len(ends), len(self.inputs_)))
        parts[:, self.inputs_.index(self.rating)] = ends - base
        return base, parts


class NoChangeModel(MigrationModel):
    """Predict with certainty that every rating stays."""

    def _fit(self, training: Training) -> None:
        super()._fit(replace(training, classes=np.where(training.classes < 0, -1, NO_CHANGE)))


class ForestChangeModel(SignalClassifier):
    """The published curvature forest, on the signals of `ChangeModel`."""

    def _learn(self, rows: SignalRows) -> tuple[list[Any], np.ndarray]:
        return [rows.grow_forest(n_estimators=self.n_estimators)[0]], np.ones(1)


class SVMChangeModel(SignalClassifier):
    """Support vector machines for a downgrade and an upgrade, on the signals of `ChangeModel`.

    Each is the mean of three machines, whose held-out firms give its log-odds by Platt scaling.
    """

    def _learn(self, rows: SignalRows) -> tuple[list[Any], np.ndarray]:
        return [Odds(*map_threads(partial(_svm_log_odds, rows), [DOWNGRADE, UPGRADE]))], np.ones(1)


def _svm_log_odds(rows: SignalRows, change: int) -> Linear | KernelExpansion:
    """Fit the log-odds of `change` against none: constant, if too few firms have either."""
    X, changes, folds = rows.X, rows.changes, rows.firms % _SVM_FOLDS
    rng = np.random.default_rng(rows.seed)
    sides = [rng.permutation(np.flatnonzero(changes == c))[:_SVM_ROWS] for c in (NO_CHANGE, change)]
    if min(len(np.unique(folds[side])) for side in sides) < 2:
        return log_odds(X, changes, change, SlopePrior(0.0))

    drawn, gamma = np.concatenate(sides), _SVM_GAMMA / X.shape[1]
    scores, weights, bias = np.zeros(len(X)), np.zeros(len(X)), 0.0
    for fold in range(_SVM_FOLDS):
        train = drawn[folds[drawn] != fold]
        test = (folds == fold) & np.isin(changes, [NO_CHANGE, change])
        fold_weights, fold_bias = fit_svm(X[train], changes[train] == change, gamma)
        scores[test] = KernelExpansion.of(X[train], fold_weights, fold_bias, gamma)(X[test])
        weights[train] += fold_weights / _SVM_FOLDS
        bias += fold_bias / _SVM_FOLDS
    platt = log_odds(scores[:, None], changes, change, SlopePrior(_PLATT_DEVIATION))
    slope = float(platt.weights[0])
    return KernelExpansion.of(X, slope * weights, slope * bias + float(platt.bias), gamma)
