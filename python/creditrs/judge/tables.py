"""The judge's tables: metrics with intervals, paired tests, calibration and unrated rows."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from creditrs.distributions import chi_square_tail, heads_at_most
from creditrs.judge.answers import Answers, Outcomes
from creditrs.judge.metrics import Metrics, measure
from creditrs.judge.resamples import Resamples

# A gap between models counts as real if its p-value is at most this.
SIGNIFICANCE = 0.05
# A 95% interval leaves out one resample in so many at each end.
_ONE_IN = 40
_COLUMNS = {
    "metrics": ["model", "metric", "value", "low", "high"],
    "comparisons": ["model", "against", "metric", "difference", "low", "high", "p_value"],
    "mcnemar": ["model", "against", "only_model_wrong", "only_against_wrong", "p_value"],
    "calibration": ["model", "predicted", "observed", "count"],
    "not_rated": ["model", "rows", "firms"],
}


def judge(
    outcomes: Outcomes, answers: Mapping[str, Answers], metrics: Sequence[str], seed: int
) -> dict[str, pd.DataFrame]:
    """Score models that call a class for the same rows, on the same resamples of their firms.

    A row that a model did not rate is counted in ``not_rated``, and left out of every model's
    figures, so that the models are still compared on the same rows.
    """
    declined = {name: ~each.rated for name, each in answers.items() if each.rated is not None}
    not_rated = [(n, rows.sum(), len(set(outcomes.firms[rows]))) for n, rows in declined.items()]
    if declined:
        kept = ~np.any(list(declined.values()), axis=0)
        outcomes, answers = outcomes.take(kept), {n: each.take(kept) for n, each in answers.items()}
    resamples = Resamples.draw(outcomes.firms, seed)
    values = {name: measure(outcomes, each, metrics, resamples) for name, each in answers.items()}
    wrong = {name: each.predicted != outcomes.actual for name, each in answers.items()}
    pairs = permutations(answers, 2)
    records = {
        "mcnemar": [(a, b, *mcnemar(wrong[a], wrong[b], outcomes.firms)) for a, b in pairs],
        "calibration": [(n, *row) for n in answers for row in _calibration(outcomes, answers[n])],
        "not_rated": not_rated,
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


def _calibration(outcomes: Outcomes, answers: Answers) -> Iterator[tuple[float, float, int]]:
    """Yield each filled bin's mean probability, the share that came true, and its size."""
    given, happened, bins = map(
        np.ravel, outcomes.subject.bets(outcomes.actual, answers.probabilities)
    )
    sums = (np.bincount(bins, each) for each in (given, happened, None))
    for predicted, observed, count in zip(*sums, strict=True):
        if count:
            yield predicted / count, observed / count, int(count)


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
        p_value = 2 * heads_at_most(min(only_first, only_second), len(leads))
    else:
        p_value = chi_square_tail(leads.sum() ** 2 / (leads**2).sum(), 1)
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
