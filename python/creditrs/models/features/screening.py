"""A first, nearly linear look at the training rows: which ratios matter, and which to derive."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from creditrs.models.base import Rows
from creditrs.models.components.ridge import Ridge
from creditrs.models.features.pairs import Pairs
from creditrs.models.features.ranked import TEXT, Features
from creditrs.models.features.schema import Schema

MAX_RATIOS = 96
DERIVED = 16
# Derived ratios are sought among the pairs of this many inputs, on this many rows.
_PAIRED, _PAIR_ROWS = 24, 3000
_SCREEN_ROWS = 10_000
_REWEIGHTINGS = 8
_LEAST_SELECTED = 0.25


@dataclass(frozen=True)
class Screening:
    """The features to use, and three opinions of their inputs' relevance, each averaging about 1.

    `broad` goes by each input's own correlation with the target. `sparse` comes from a group
    lasso, and is 0 for the inputs that it does not select. `mixed` lies between.
    """

    features: Features
    broad: np.ndarray
    sparse: np.ndarray
    mixed: np.ndarray

    @classmethod
    def fit(
        cls,
        schema: Schema,
        rows: Rows,
        train: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray,
        signs: np.ndarray,
    ) -> Self:
        """Screen on the `train` rows. An input with a sign is kept, and feeds no other."""
        training = rows.take(train)
        history = bool(rows.timeline.depth[train].any())
        plain = Features.fit(schema, training, schema.numeric | schema.graded, history)
        if not len(plain.numbers):
            return cls(plain, *np.ones((3, 0)))
        y, weights = y[:_SCREEN_ROWS], weights[:_SCREEN_ROWS]
        y = y - np.average(y, weights=weights)
        plain = narrowed(plain, training.values, y, weights, 2 * MAX_RATIOS, signs != 0)
        X, p = plain(rows, train[:_SCREEN_ROWS]), len(plain.numbers)
        X = np.c_[X[:, :p], np.abs(X[:, :p]), X[:, plain.kinds == TEXT]]
        ridge, firms = Ridge.of(X, y, weights), weights.sum()

        def solve(relevance: np.ndarray, penalty: float) -> np.ndarray:
            size = np.sqrt(relevance / p)
            flags = np.full(X.shape[1] - 2 * p, 0.3)
            return ridge.solve(np.r_[0.5 * size, 0.3 * size, flags], penalty)

        explained = ridge.moments**2 / (ridge.gram.diagonal() + 1e-9) / firms
        bend = (explained[p : 2 * p] - 1 / firms).clip(0)
        broad = sparse = _mean_one(np.sqrt(explained[:p] + bend) + 0.1)
        for _ in range(_REWEIGHTINGS):
            sparse = _mean_one(np.hypot(*solve(sparse, 1)[: 2 * p].reshape(2, p)) + 1e-6)
        mixed = 0.7 * broad + 0.3 * sparse

        ranked, signed = np.argsort(-mixed, kind="stable"), signs[plain.numbers] != 0
        paired = np.sort(ranked[~signed[ranked]][:_PAIRED])
        few = np.arange(0, len(y), 1 + len(y) // _PAIR_ROWS)
        residual = y[few] - (X[few] - ridge.means) @ solve(mixed, 0.5)
        values, known = training.values[few], X[few][:, np.r_[paired, p + paired]]
        pairs = Pairs.every(values, plain.numbers[paired])
        pairs = pairs.best(values, known, residual, weights[few], min(DERIVED, len(paired)))

        kept = np.unique(np.r_[ranked[:MAX_RATIOS], paired, np.flatnonzero(signed)])
        features = plain.with_ratios(training.values, plain.numbers[kept], pairs)
        features = features.with_filler(training.values[:_SCREEN_ROWS], apart=signs != 0)
        selected = np.where(sparse >= _LEAST_SELECTED, sparse, 0)
        return cls(features, *(_mean_one(opinion[kept]) for opinion in (broad, selected, mixed)))


def narrowed(
    plain: Features,
    values: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    most: int,
    needed: np.ndarray,
) -> Features:
    """Keep the `needed` inputs and the `most` that follow `y` best: joint fits are cubic in them.

    `y` and `weights` belong to the first of the training `values`.
    """
    if len(plain.numbers) <= most:
        return plain
    scores = np.nan_to_num(plain.scores(values[: len(y)]))
    pulls = weights * (y - np.average(y, weights=weights))
    strength = np.hypot(pulls @ scores, pulls @ np.abs(scores))
    best = plain.numbers[np.argsort(-strength, kind="stable")[:most]]
    numbers = np.union1d(best, plain.numbers[needed[plain.numbers]])
    return plain.with_ratios(values, numbers, plain.pairs)


def _mean_one(values: np.ndarray) -> np.ndarray:
    return values / (values.mean() or 1)
