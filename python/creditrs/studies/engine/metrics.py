"""Each metric, computed for many resamples of the firms at once.

Every metric is a function of sums over rows. Those are added up by firm once, and a resample is a
row of weights on the firms, so that a thousand resamples are one matrix product.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from creditrs.studies.engine.evaluation import Forecast

N_RESAMPLES = 1000
# Beyond this many, firms are pooled at random: as valid, and the cost stops growing.
MAX_BLOCKS = 1000
_SCORE_BINS = 512
_CALIBRATION_BINS = 10

Metrics = dict[str, np.ndarray]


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

    def totals(self, cells: np.ndarray, size: int, values: np.ndarray | None = None) -> np.ndarray:
        """Add `values`, or ones, into `size` cells. `cells` has one entry or one row a row."""
        n_blocks = self.weights.shape[1]
        flat = (cells.T + size * self.blocks).T.ravel()
        table = np.bincount(flat, None if values is None else values.ravel(), n_blocks * size)
        table = table.reshape(n_blocks, size)
        return self.weights @ (
            csr_array(table) if np.count_nonzero(table) < table.size / 16 else table
        )

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Average one value a row."""
        return (
            self.weights
            @ np.bincount(self.blocks, values)
            / (self.weights @ np.bincount(self.blocks))
        )


def measure(kind: str, actual: np.ndarray, forecast: Forecast, resamples: Resamples) -> Metrics:
    """Return each metric of this kind of study, one value a resample; NaN where it is undefined."""
    with np.errstate(invalid="ignore", divide="ignore"):
        metrics = _MEASURES[kind](actual, forecast, resamples)
        _, predicted, observed = calibration_bins(kind, actual, forecast, resamples)
        count = resamples.weights @ np.bincount(resamples.blocks)
        events = forecast.probabilities.shape[1] if kind == "rating" else 1
        metrics["calibration_error"] = np.abs(predicted - observed).sum(axis=1) / (count * events)
    return metrics


def calibration_bins(
    kind: str, actual: np.ndarray, forecast: Forecast, resamples: Resamples
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each bin's count, sum of probabilities and count of events, by resample."""
    chances = forecast.probabilities
    happened = actual[:, None] == np.arange(chances.shape[1])
    if kind == "rating":
        edges = np.arange(1, _CALIBRATION_BINS) / _CALIBRATION_BINS
    else:
        # The event is rare, so bins of equal width would nearly all be empty.
        event = 0 if kind == "change" else 1
        chances, happened = chances[:, event], happened[:, event]
        edges = np.quantile(chances, np.arange(1, _CALIBRATION_BINS) / _CALIBRATION_BINS)
    bins = np.searchsorted(edges, chances)
    count, predicted, observed = (
        resamples.totals(bins, _CALIBRATION_BINS, values) for values in (None, chances, happened)
    )
    return count, predicted, observed


def _agreement(actual: np.ndarray, forecast: Forecast, resamples: Resamples) -> Metrics:
    truth, guess, mean = actual.astype(float), forecast.predicted.astype(float), resamples.mean
    miss = np.abs(guess - truth)
    by_chance = mean(truth**2) + mean(guess**2) - 2 * mean(truth) * mean(guess)
    return {
        "accuracy": mean(miss == 0),
        "within_one": mean(miss <= 1),
        "mean_class_error": mean(miss),
        "kappa": 1 - mean(miss**2) / by_chance,
    }


def _rating(actual: np.ndarray, forecast: Forecast, resamples: Resamples) -> Metrics:
    metrics = _agreement(actual, forecast, resamples)
    at_least = forecast.probabilities.cumsum(axis=1)[:, :-1]
    reached = actual[:, None] <= np.arange(at_least.shape[1])
    metrics["ranked_probability_score"] = resamples.mean(((at_least - reached) ** 2).mean(axis=1))
    if forecast.grade_range:
        best, worst = forecast.grade_range
        metrics["range_coverage"] = resamples.mean((best <= actual) & (actual <= worst))
        metrics["range_width"] = resamples.mean(worst - best + 1)
    return metrics


def _change(actual: np.ndarray, forecast: Forecast, resamples: Resamples) -> Metrics:
    down, _, up = forecast.probabilities.T
    auc, capture = _ranking(actual == 0, down, resamples)
    return _agreement(actual, forecast, resamples) | {
        "downgrade_auc": auc,
        "upgrade_auc": _ranking(actual == 2, up, resamples)[0],
        "top_tenth_capture": capture,
        "brier": resamples.mean((down - (actual == 0)) ** 2),
    }


def _distress(actual: np.ndarray, forecast: Forecast, resamples: Resamples) -> Metrics:
    distressed, wrong = actual == 1, forecast.predicted != actual
    chance, mean = forecast.probabilities[:, 1], resamples.mean
    return {
        "auc": _ranking(distressed, chance, resamples)[0],
        "type_1_error": mean(wrong & distressed) / mean(distressed),
        "type_2_error": mean(wrong & ~distressed) / mean(~distressed),
        "total_error": mean(wrong),
        "brier": mean((chance - distressed) ** 2),
    }


def _ranking(events: np.ndarray, scores: np.ndarray, resamples: Resamples) -> np.ndarray:
    """Return the AUC and the top tenth's share of events. Only resamples bin the scores."""
    _, ranks, ties = np.unique(-scores, return_inverse=True, return_counts=True)
    exact = np.bincount(2 * ranks + events, minlength=2 * len(ties))[None]
    bins = ((ties.cumsum() - ties) * _SCORE_BINS // len(scores))[ranks]
    bins = np.unique(bins, return_inverse=True)[1]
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


_MEASURES = {"rating": _rating, "change": _change, "distress": _distress}
