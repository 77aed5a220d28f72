"""A split's predictions as tables: metrics with intervals, paired tests and calibration."""

from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from creditrs.judge.contest import CALIBRATION_BINS, Contest
from creditrs.judge.metrics import Forecast, Metrics, Resamples

# A gap between models counts as real if its p-value is at most this.
SIGNIFICANCE = 0.05
# A 95% interval leaves out one resample in so many at each end.
_ONE_IN = 40
_COLUMNS = {
    "metrics": ["model", "metric", "value", "low", "high"],
    "comparisons": ["model", "against", "metric", "difference", "low", "high", "p_value"],
    "mcnemar": ["model", "against", "only_model_wrong", "only_against_wrong", "p_value"],
    "calibration": ["model", "predicted", "observed", "count"],
}


def score_split(
    contest: Contest,
    actual: np.ndarray,
    forecasts: dict[str, Forecast],
    firms: np.ndarray,
    seed: int,
) -> dict[str, pd.DataFrame]:
    """Score models that all answered for the same rows, on the same resamples of their firms."""
    resamples = Resamples.draw(firms, seed)
    as_is = Resamples(resamples.blocks, resamples.weights[:1])
    values = {name: measure(contest, actual, each, resamples) for name, each in forecasts.items()}
    wrong = {name: each.predicted != actual for name, each in forecasts.items()}
    pairs = list(permutations(forecasts, 2))
    records = {
        "mcnemar": [(a, b, *mcnemar(wrong[a], wrong[b], firms)) for a, b in pairs],
        "calibration": [
            (model, predicted / count, observed / count, int(count))
            for model, forecast in forecasts.items()
            for count, predicted, observed in np.vstack(
                _calibration_bins(contest, actual, forecast, as_is)
            ).T
            if count
        ],
    }
    return metric_tables(values) | _tables(records)


def metric_tables(values: dict[str, Metrics]) -> dict[str, pd.DataFrame]:
    """Lay out each model's resampled metrics with intervals, and each pair's differences."""
    keys = [(model, metric) for model in values for metric in values[model]]
    summary = summarise([values[model][metric] for model, metric in keys])
    pairs = permutations(values, 2)
    shared = [(a, b, metric) for a, b in pairs for metric in values[a] if metric in values[b]]
    gaps = summarise([values[a][metric] - values[b][metric] for a, b, metric in shared])
    records = {
        "metrics": [(*key, *row[:3]) for key, row in zip(keys, summary, strict=True)],
        "comparisons": [(*key, *row) for key, row in zip(shared, gaps, strict=True)],
    }
    return _tables(records)


def by_split(scores: dict[str, dict[str, pd.DataFrame]]) -> dict[str, pd.DataFrame]:
    """Stack each split's tables of one name, under a first column ``split``."""
    return {
        name: pd.concat({split: each[name] for split, each in scores.items()}, names=["split"])
        .reset_index("split")
        .reset_index(drop=True)
        for name in next(iter(scores.values()))
    }


def _tables(records: dict[str, Any]) -> dict[str, pd.DataFrame]:
    return {name: pd.DataFrame(rows, columns=_COLUMNS[name]) for name, rows in records.items()}


def measure(
    contest: Contest, actual: np.ndarray, forecast: Forecast, resamples: Resamples
) -> Metrics:
    """Return each of the contest's metrics, one value a resample; NaN where it is undefined."""
    with np.errstate(invalid="ignore", divide="ignore"):
        metrics = contest.measure(actual, forecast, resamples)
        count, predicted, observed = _calibration_bins(contest, actual, forecast, resamples)
        metrics["calibration_error"] = np.abs(predicted - observed).sum(axis=1) / count.sum(axis=1)
    return metrics


def _calibration_bins(
    contest: Contest, actual: np.ndarray, forecast: Forecast, resamples: Resamples
) -> list[np.ndarray]:
    """Return each bin's count, sum of probabilities and count of events, by resample."""
    chances, happened, bins = contest.subject.bets(actual, forecast.probabilities)
    return [resamples.totals(bins, CALIBRATION_BINS, each) for each in (None, chances, happened)]


def mcnemar(first: np.ndarray, second: np.ndarray, firms: np.ndarray) -> tuple[int, int, float]:
    """Count the rows that only one of two models got wrong, and test whether they differ.

    A firm's rows err together, so where one firm has several such rows the variance is summed
    over firms. Otherwise the test is the exact binomial one.
    """
    differ = first != second
    only_first, only_second = int((first & differ).sum()), int((second & differ).sum())
    if only_first == only_second:
        return only_first, only_second, 1.0
    leads = np.bincount(pd.factorize(firms[differ])[0], np.where(first[differ], 1.0, -1.0))
    if len(leads) == differ.sum():
        p_value = 2 * special.bdtr(min(only_first, only_second), len(leads), 0.5)
    else:
        p_value = special.chdtrc(1, leads.sum() ** 2 / (leads**2).sum())
    return only_first, only_second, min(1.0, float(p_value))


def summarise(series: list[np.ndarray]) -> np.ndarray:
    """Return each series' value, its 95% interval, and a two-sided p-value against zero."""
    if not series:
        return np.empty((0, 4))
    table = np.array(series)
    # Sorting puts last the resamples in which a metric was undefined.
    value, draws = table[:, 0], np.sort(table[:, 1:], axis=1)
    defined = (~np.isnan(draws)).sum(axis=1)
    each, tail = np.arange(len(table)), defined // _ONE_IN
    low, high = draws[each, tail], draws[each, defined - 1 - tail]
    rarer = np.minimum((draws <= 0).sum(axis=1), (draws >= 0).sum(axis=1))
    p_value = np.where(np.isnan(value), np.nan, np.minimum(1, 2 * (rarer + 1) / (defined + 1)))
    # Resampling inflates an absolute gap such as calibration error, and can leave the value out.
    return np.column_stack([value, np.minimum(low, value), np.maximum(high, value), p_value])
