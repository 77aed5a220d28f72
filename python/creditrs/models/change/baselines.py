"""The change models that `ChangeModel` is compared with. All take its parameters."""

from typing import Any

import numpy as np

from creditrs.models.base import Rows
from creditrs.models.change.base import ChangeClassifier, SignalClassifier
from creditrs.models.change.labels import DOWNGRADE, NONE, UPGRADE
from creditrs.models.change.predictors import ChangeForest, Odds, log_odds
from creditrs.models.components.expansions import KernelExpansion, Linear
from creditrs.models.ordered import expected
from creditrs.threads import map_threads

# A grade's rates start from this many rows at the overall rates, so a rare grade's stay sensible.
_PRIOR_ROWS = 10
_SVM_FOLDS = 3
# A machine's time grows with the square of its rows; this many of each class are enough.
_SVM_ROWS = 1000


class MigrationModel(ChangeClassifier):
    """Predict each grade's rates of change in training: the migration matrix alone."""

    def _fit(self, rows: Rows, changes: np.ndarray) -> None:
        known = changes >= 0
        grades = self.schema_.levels[self.inputs_.index(self.rating)] or ()
        # The last row stays empty, for a missing rating.
        counts = np.zeros((len(grades) + 1, 3))
        np.add.at(counts, (self._notches(rows)[known].astype(int), changes[known]), 1)
        counts += _PRIOR_ROWS * counts.sum(axis=0) / counts.sum()
        self.rates_ = counts / counts.sum(axis=1, keepdims=True)

    def _probabilities(self, rows: Rows) -> np.ndarray:
        notches = np.nan_to_num(self._notches(rows), nan=-1).astype(int)
        return self._possible(rows, self.rates_[notches])

    def _split(self, rows: Rows) -> tuple[Any, np.ndarray]:
        base, parts = expected(self.rates_[-1:]), np.zeros(rows.values.shape)
        parts[:, self.inputs_.index(self.rating)] = expected(self._probabilities(rows)) - base
        return base, parts


class NoChangeModel(MigrationModel):
    """Predict with certainty that every rating stays."""

    def _fit(self, rows: Rows, changes: np.ndarray) -> None:
        super()._fit(rows, np.where(changes < 0, -1, NONE))


class ForestChangeModel(SignalClassifier):
    """The published curvature forest, on the signals of `ChangeModel`."""

    def _learn(
        self, X: np.ndarray, changes: np.ndarray, firms: np.ndarray, seed: int
    ) -> tuple[list[Any], np.ndarray]:
        settings = {"n_estimators": self.n_estimators, "random_state": seed}
        return [ChangeForest.fit(X, changes, firms, **settings)[0]], np.ones(1)


class SVMChangeModel(SignalClassifier):
    """Support vector machines for a downgrade and an upgrade, on the signals of `ChangeModel`.

    Each is the mean of three machines, whose held-out firms give its log-odds by Platt scaling.
    """

    def _learn(
        self, X: np.ndarray, changes: np.ndarray, firms: np.ndarray, seed: int
    ) -> tuple[list[Any], np.ndarray]:
        def fit(change: int) -> Linear | KernelExpansion:
            return _machine(X, changes, change, firms % _SVM_FOLDS, np.random.default_rng(seed))

        return [Odds(*map_threads(fit, [DOWNGRADE, UPGRADE]))], np.ones(1)


def _machine(
    X: np.ndarray, changes: np.ndarray, change: int, folds: np.ndarray, rng: np.random.Generator
) -> Linear | KernelExpansion:
    from sklearn.svm import SVC

    gamma, scores = 0.5 / X.shape[1], np.zeros((len(X), 1))
    sides = [rng.permutation(np.flatnonzero(changes == c))[:_SVM_ROWS] for c in (NONE, change)]
    if min(len(np.unique(folds[side])) for side in sides) < 2:
        return log_odds(X, changes, change, np.zeros(X.shape[1]))
    rows, weights, bias = np.concatenate(sides), np.zeros(len(X)), 0.0
    for fold in range(_SVM_FOLDS):
        train = rows[folds[rows] != fold]
        svc = SVC(gamma=gamma, class_weight="balanced").fit(X[train], changes[train] == change)
        machine = KernelExpansion.from_svc(svc)
        scores[folds == fold, 0] = machine(X[folds == fold])
        weights[train[svc.support_]] += machine.weights / _SVM_FOLDS
        bias += float(machine.bias) / _SVM_FOLDS
    platt, used = log_odds(scores, changes, change, np.full(1, 3.0)), weights != 0
    slope = float(platt.weights[0])
    return KernelExpansion(X[used], slope * weights[used], slope * bias + platt.bias, gamma)
