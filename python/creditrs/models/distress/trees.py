"""The tree parts of the distress models, and the pairs of ratios that they may split on."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import logit

from creditrs import _core
from creditrs.estimators.forest import CurvatureForestClassifier
from creditrs.estimators.ranks import PercentileRanker
from creditrs.estimators.trees import Booster, from_boosting
from creditrs.models.distress.training import Training
from creditrs.models.features.pairs import DIFFERENCE, QUOTIENT, Pairs
from creditrs.models.features.schema import Schema
from creditrs.runtime import job
from creditrs.threads import map_threads, one_openmp_thread

_PARTNERS = 2
_MAX_PAIRS = 128
_LEAST_CORRELATION = 0.3
_LARGEST = 1e300
# A forest's probability stays this far from 0 and 1, so that its log-odds are finite.
_MARGIN = 0.004


@dataclass(frozen=True)
class TreeInputs:
    """The numbers, then quotients and differences of related ones, then each text's levels.

    Ratios that move together mostly share an item, so their quotient or difference is another
    ratio: net over operating margin is the burden of interest and tax. Trees cannot cut along it.
    """

    schema: Schema
    pairs: Pairs

    @classmethod
    def fit(cls, training: Training, most: int = _MAX_PAIRS) -> Self:
        """Pair each number with the two whose ranks follow it most closely. No label is used."""
        numeric = np.flatnonzero(training.schema.numeric)
        left = right = numeric[:0]
        if most and len(numeric) > 1:
            values = training.values[:: 1 + len(training) // 20_000, numeric]
            left, right = numeric[_closest_pairs(values)[:, :most]]
        kinds, units = (
            np.repeat([QUOTIENT, DIFFERENCE], len(left)),
            np.ones(len(training.schema.names)),
        )
        return cls(training.schema, Pairs(kinds, np.tile(left, 2), np.tile(right, 2), units))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return finite numbers and NaN."""
        blocks = [values[:, self.schema.numeric], self.pairs(values)]
        for j, levels in enumerate(self.schema.levels):
            if levels is not None:
                blocks.append(values[:, [j]] == np.arange(len(levels)))
        columns = np.hstack(blocks, dtype=np.float64)
        return columns.clip(-_LARGEST, _LARGEST, out=columns)

    def by_input(self, shares: np.ndarray) -> np.ndarray:
        """Carry the columns' shares back to the inputs, halving each pair's between its two."""
        own = np.eye(len(self.schema.names))
        halves = (own[self.pairs.left] + own[self.pairs.right]) / 2
        levels = own.repeat([len(levels or ()) for levels in self.schema.levels], axis=0)
        return shares @ np.vstack([own[self.schema.numeric], halves, levels])


def _closest_pairs(values: np.ndarray) -> np.ndarray:
    ranks = np.asarray(PercentileRanker(fill=0.5).fit_transform(values)) - 0.5
    ranks /= np.linalg.norm(ranks, axis=0).clip(1e-9)
    closeness = np.abs(ranks.T @ ranks)
    np.fill_diagonal(closeness, 0)
    chosen = np.zeros(closeness.shape, bool)
    np.put_along_axis(chosen, np.argsort(-closeness, kind="stable")[:, :_PARTNERS], True, axis=1)
    pairs = np.triu((chosen | chosen.T) & (closeness > _LEAST_CORRELATION)).nonzero()
    return np.array(pairs)[:, np.argsort(-closeness[pairs], kind="stable")]


@dataclass(frozen=True)
class BoostedPart:
    """The mean log-odds of some boosters."""

    inputs: TreeInputs
    boosters: list[_core.Trees]

    @classmethod
    def fit(
        cls, training: Training, inputs: TreeInputs, folds: int, rounds: int
    ) -> tuple[Self, np.ndarray]:
        """Fit one booster a fold. Also return each row's score from the one without its firm."""
        columns, labels = inputs(training.values), training.distressed
        everything = np.ones(len(labels), bool)
        splits = list(training.folds(folds)) or [(everything, ~everything)]
        boosters = map_threads(
            lambda fold: _boost(columns, labels, splits[fold][0], rounds, training.seed ^ fold),
            range(len(splits)),
        )
        held_out = np.full(len(labels), np.nan)
        for trees, (_, test) in zip(boosters, splits, strict=True):
            held_out[test] = trees.predict(columns[test], job(None))[:, 0]
        return cls(inputs, boosters), held_out

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Score each row."""
        columns = self.inputs(values)
        return np.mean([trees.predict(columns, job(None))[:, 0] for trees in self.boosters], axis=0)

    def attribute(self, values: np.ndarray) -> tuple[float, np.ndarray]:
        """Return exact tree Shapley values."""
        columns, weight = self.inputs(values), [1 / len(self.boosters)]
        base, shares = 0.0, np.zeros(columns.shape)
        for trees in self.boosters:
            more_base, more = trees.shap_values(columns, weight, job(None))
            base, shares = base + more_base, shares + more
        return base, self.inputs.by_input(shares)


def _boost(
    columns: np.ndarray, labels: np.ndarray, rows: np.ndarray, rounds: int, seed: int
) -> _core.Trees:
    """Fit scikit-learn's histogram boosting, with trees whose size follows the rarer class's."""
    columns, distressed = columns[rows], labels[rows]
    rare = min(distressed.sum(), (~distressed).sum())
    booster = Booster(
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
    with one_openmp_thread():
        return from_boosting(booster.fit(columns, distressed))


@dataclass(frozen=True)
class ForestPart:
    """The log-odds of a forest's probability."""

    inputs: TreeInputs
    trees: _core.Trees

    @classmethod
    def fit(cls, training: Training, inputs: TreeInputs, trees: int) -> tuple[Self, np.ndarray]:
        """Also return each row's score from the trees that left its firm out."""
        forest = CurvatureForestClassifier(trees, importance=False, random_state=training.seed)
        forest.fit(inputs(training.values), training.distressed, groups=training.firms)
        return cls(inputs, forest.trees_), _log_odds(forest.oob_decision_function_[:, 1])

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Score each row."""
        return _log_odds(self.trees.predict(self.inputs(values), job(None))[:, 1])

    def attribute(self, values: np.ndarray) -> tuple[float, np.ndarray]:
        """Stretch the probability's exact tree Shapley values to the scale of log-odds."""
        base, shares = self.trees.shap_values(self.inputs(values), [0.0, 1.0], job(None))
        gaps = shares.sum(axis=1)
        gaps[np.abs(gaps) < 1e-9] = 1e-9
        shares *= ((_log_odds(base + gaps) - _log_odds(base)) / gaps)[:, None]
        return float(_log_odds(base)), self.inputs.by_input(shares)


def _log_odds(probability: np.ndarray | float) -> np.ndarray:
    return logit(_MARGIN + (1 - 2 * _MARGIN) * probability)
