"""Each metric, computed for many resamples of the firms at once.

Every metric is a function of sums over rows. Those are added up by firm once, and a resample is a
row of weights on the firms, so that a thousand resamples are one matrix product.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

N_RESAMPLES = 1000
# Beyond this many, firms are pooled at random: as valid, and the cost stops growing.
MAX_BLOCKS = 1000
# More bins bring a resample's AUC nearer to the exact one, and cost time in proportion.
_SCORE_BINS = 512
# A table with fewer filled cells than this share is faster to multiply as a sparse one.
_SPARSE_SHARE = 1 / 16

Metrics = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Forecast:
    """One model's answers for a fold's test rows. Classes are positions in the study's order.

    `further` holds figures of one value a row, such as the error in notches, by metric name.
    """

    predicted: np.ndarray
    probabilities: np.ndarray
    grade_range: tuple[np.ndarray, np.ndarray] | None = None
    further: dict[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Put several folds' answers end to end."""
        ranges = [part.grade_range for part in parts if part.grade_range]
        return cls(
            np.concatenate([part.predicted for part in parts]),
            np.concatenate([part.probabilities for part in parts]),
            tuple(np.hstack(ranges)) if len(ranges) == len(parts) else None,
            {name: np.concatenate([p.further[name] for p in parts]) for name in parts[0].further},
        )


@dataclass(frozen=True, eq=False)
class Resamples:
    """Each row's block of firms, and weights on the blocks. The first resample is the data."""

    blocks: np.ndarray
    weights: np.ndarray

    @classmethod
    def draw(cls, firms: np.ndarray, seed: int) -> "Resamples":
        """Draw firms with replacement."""
        rng = np.random.default_rng(seed)
        codes, distinct = pd.factorize(firms)
        size = min(len(distinct), MAX_BLOCKS)
        draws = (
            rng.integers(size, size=(N_RESAMPLES, size)) + size * np.arange(N_RESAMPLES)[:, None]
        )
        counts = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)
        return cls(rng.permutation(len(distinct))[codes] % size, np.vstack([np.ones(size), counts]))

    def take(self, rows: np.ndarray) -> "Resamples":
        """Keep the same draws of firms, for some of the rows."""
        return Resamples(self.blocks[rows], self.weights)

    def totals(self, cells: np.ndarray, size: int, values: np.ndarray | None = None) -> np.ndarray:
        """Add `values`, or ones, into `size` cells. `cells` has one entry or one row a row."""
        n_blocks = self.weights.shape[1]
        flat = (cells.T + size * self.blocks).T.ravel()
        table = np.bincount(flat, None if values is None else values.ravel(), n_blocks * size)
        table = table.reshape(n_blocks, size)
        sparse = np.count_nonzero(table) < _SPARSE_SHARE * table.size
        return self.weights @ (csr_array(table) if sparse else table)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Average one value a row."""
        sums, rows = (np.bincount(self.blocks, x, self.weights.shape[1]) for x in (values, None))
        return self.weights @ sums / (self.weights @ rows)


def agreement(actual: np.ndarray, forecast: Forecast, resamples: Resamples) -> Metrics:
    """Measure how near the predicted classes lie to the actual ones."""
    truth, guess, mean = actual.astype(float), forecast.predicted.astype(float), resamples.mean
    miss = np.abs(guess - truth)
    by_chance = mean(truth**2) + mean(guess**2) - 2 * mean(truth) * mean(guess)
    return {
        "accuracy": mean(miss == 0),
        "within_one": mean(miss <= 1),
        "mean_class_error": mean(miss),
        "kappa": 1 - mean(miss**2) / by_chance,
    }


def ranking(events: np.ndarray, scores: np.ndarray, resamples: Resamples) -> np.ndarray:
    """Return the AUC, and the share of the events that the highest tenth of scores holds.

    The data's own figures are exact. For resamples, neighbouring scores share a bin.
    """
    _, ranks, ties = np.unique(-scores, return_inverse=True, return_counts=True)
    exact = np.bincount(2 * ranks + events, minlength=2 * len(ties))[None]
    higher = ties.cumsum() - ties
    bins = np.unique(higher * _SCORE_BINS // len(scores), return_inverse=True)[1][ranks]
    values = _auc_and_capture(resamples.totals(2 * bins + events, 2 * bins.max() + 2))
    values[:, :1] = _auc_and_capture(exact)
    return values


def _auc_and_capture(counts: np.ndarray) -> np.ndarray:
    """Read counts of (others, events) from the highest score down. Ties count in proportion."""
    others, events = counts[:, 0::2], counts[:, 1::2]
    caught = events.cumsum(axis=1)
    auc = np.einsum("ij,ij->i", others, caught - events / 2) / (others.sum(axis=1) * caught[:, -1])
    listed = others.cumsum(axis=1) + caught
    tenth = listed[:, -1] / 10
    edge = np.arange(len(counts)), (listed >= tenth[:, None]).argmax(axis=1)
    beyond = (listed[edge] - tenth) / (others[edge] + events[edge])
    return np.array([auc, (caught[edge] - beyond * events[edge]) / caught[:, -1]])
