"""The tree parts of the distress models, and the pairs of ratios that they may split on."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import joblib
import numpy as np
from scipy.special import logit
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import ThreadpoolController

from creditrs import _core
from creditrs.estimators.forest import CurvatureForestClassifier
from creditrs.estimators.ranks import PercentileRanker
from creditrs.estimators.trees import from_boosting
from creditrs.models.distress_training import Training
from creditrs.models.inputs import Schema
from creditrs.runtime import job, thread_count

_PARTNERS = 2
_MAX_PAIRS = 128
_LEAST_CORRELATION = 0.3
_LARGEST = 1e300
# A forest's probability stays this far from 0 and 1, so that its log-odds are finite.
_MARGIN = 0.004


@dataclass(frozen=True)
class Pairs:
    """The inputs, then the quotient and the difference of related ratios, then each text's levels.

    Ratios that move together mostly share an item, so their quotient or difference is another
    ratio: net over operating margin is the burden of interest and tax. Trees cannot cut along it.
    """

    schema: Schema
    first: np.ndarray
    second: np.ndarray

    @classmethod
    def fit(cls, training: Training) -> Self:
        """Pair each number with the two whose ranks follow it most closely. No label is used."""
        numeric = np.flatnonzero(training.schema.numeric)
        if len(numeric) < 2:
            return cls(training.schema, numeric[:0], numeric[:0])
        values = training.values[:: 1 + len(training) // 20_000, numeric]
        ranks = PercentileRanker(fill=0.5).fit_transform(values) - 0.5
        ranks /= np.linalg.norm(ranks, axis=0).clip(1e-9)
        closeness = np.abs(ranks.T @ ranks).round(9)
        np.fill_diagonal(closeness, 0)
        chosen = np.zeros(closeness.shape, bool)
        partners = np.argsort(-closeness, kind="stable")[:, :_PARTNERS]
        np.put_along_axis(chosen, partners, True, axis=1)
        first, second = np.triu((chosen | chosen.T) & (closeness > _LEAST_CORRELATION)).nonzero()
        closest = np.argsort(-closeness[first, second], kind="stable")[:_MAX_PAIRS]
        return cls(training.schema, numeric[first[closest]], numeric[second[closest]])

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return finite numbers and NaN."""
        first, second = values[:, self.first], values[:, self.second]
        with np.errstate(all="ignore"):
            blocks = [values[:, self.schema.numeric], first / second, first - second]
        for j, levels in enumerate(self.schema.levels):
            if levels is not None:
                blocks.append(values[:, [j]] == np.arange(len(levels)))
        return np.hstack(blocks, dtype=np.float64).clip(-_LARGEST, _LARGEST)

    def by_input(self, shares: np.ndarray) -> np.ndarray:
        """Carry the columns' shares back to the inputs, halving each pair's between its two."""
        own = np.eye(len(self.schema.names))
        halves = (own[self.first] + own[self.second]) / 2
        levels = own.repeat([len(levels or ()) for levels in self.schema.levels], axis=0)
        return shares @ np.vstack([own[self.schema.numeric], halves, halves, levels])


@dataclass(frozen=True)
class BoostedPart:
    """The mean log-odds of some boosters."""

    pairs: Pairs
    boosters: list[_core.Trees]

    @classmethod
    def fit(
        cls, training: Training, pairs: Pairs, folds: int, rounds: int
    ) -> tuple[Self, np.ndarray]:
        """Fit one booster a fold. Also return each row's score from the one without its firm."""
        columns, labels = pairs(training.values), training.distressed
        everything = np.ones(len(labels), bool)
        splits = list(training.folds(folds)) or [(everything, ~everything)]
        boosters = joblib.Parallel(min(thread_count(None), len(splits)), backend="threading")(
            joblib.delayed(_boost)(columns, labels, train, rounds, training.seed + number)
            for number, (train, _) in enumerate(splits)
        )
        held_out = np.full(len(labels), np.nan)
        for trees, (_, test) in zip(boosters, splits, strict=True):
            held_out[test] = trees.predict(columns[test], job(None))[:, 0]
        return cls(pairs, boosters), held_out

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Score each row."""
        columns = self.pairs(values)
        return np.mean([trees.predict(columns, job(None))[:, 0] for trees in self.boosters], axis=0)

    def attribute(self, values: np.ndarray) -> tuple[float, np.ndarray]:
        """Return exact tree Shapley values."""
        columns, weight = self.pairs(values), [1 / len(self.boosters)]
        base, shares = 0.0, np.zeros(columns.shape)
        for trees in self.boosters:
            more_base, more = trees.shap_values(columns, weight, job(None))
            base, shares = base + more_base, shares + more
        return base, self.pairs.by_input(shares)


def _boost(
    columns: np.ndarray, labels: np.ndarray, rows: np.ndarray, rounds: int, seed: int
) -> _core.Trees:
    """Fit scikit-learn's histogram boosting, with trees whose size follows the rarer class's."""
    columns, distressed = columns[rows], labels[rows]
    rare = min(distressed.sum(), (~distressed).sum())
    booster = HistGradientBoostingClassifier(
        learning_rate=min(0.2, 10 / rounds),
        max_iter=rounds,
        max_leaf_nodes=int(np.clip(np.sqrt(rare), 4, 31)),
        min_samples_leaf=int(np.clip(len(columns) // 20, 2, 20)),
        l2_regularization=1.0,
        max_features=0.3,
        max_bins=63 if len(columns) < 20_000 else 255,
        early_stopping=False,
        random_state=seed,
    )
    # scikit-learn cannot bin a column that is empty.
    columns[:, np.isnan(columns).all(axis=0)] = 0
    # OpenMP hangs in a forked child unless it keeps to one thread. The limit is this thread's own.
    with _openmp().limit(limits=1):
        return from_boosting(booster.fit(columns, distressed))


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")


@dataclass(frozen=True)
class ForestPart:
    """The log-odds of a forest's probability."""

    pairs: Pairs
    trees: _core.Trees

    @classmethod
    def fit(cls, training: Training, pairs: Pairs, trees: int) -> tuple[Self, np.ndarray]:
        """Also return each row's score from the trees that left its firm out."""
        forest = CurvatureForestClassifier(trees, importance=False, random_state=training.seed)
        forest.fit(pairs(training.values), training.distressed, groups=training.firms)
        return cls(pairs, forest.trees_), _log_odds(forest.oob_decision_function_[:, 1])

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Score each row."""
        return _log_odds(self.trees.predict(self.pairs(values), job(None))[:, 1])

    def attribute(self, values: np.ndarray) -> tuple[float, np.ndarray]:
        """Stretch the probability's exact tree Shapley values to the scale of log-odds."""
        base, shares = self.trees.shap_values(self.pairs(values), [0.0, 1.0], job(None))
        gaps = shares.sum(axis=1)
        gaps[np.abs(gaps) < 1e-9] = 1e-9
        shares *= ((_log_odds(base + gaps) - _log_odds(base)) / gaps)[:, None]
        return float(_log_odds(base)), self.pairs.by_input(shares)


def _log_odds(probability: np.ndarray | float) -> np.ndarray:
    return logit(_MARGIN + (1 - 2 * _MARGIN) * probability)
