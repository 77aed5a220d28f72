"""Every metric of a study or a validation, by name. Each has one value a resample of the firms."""

from collections.abc import Callable, Iterable

import numpy as np

from creditrs.judge.answers import CALIBRATION_BINS, Answers, Outcomes
from creditrs.judge.resamples import Resamples
from creditrs.ranking import placements

# Resamples put a score in this many bins for Kendall's tau, which bounds their cost.
_TAU_BINS = 40
# The riskiest tenth of the rows is captured, and a resample moves its edge among these shares.
_CAPTURED, _NEAR_THE_EDGE = 0.1, (0.05, 0.15)

Metrics = dict[str, np.ndarray]
# Metrics by name, each worked out only if it is asked for.
_Offered = dict[str, Callable[[], np.ndarray]]


def measure(
    outcomes: Outcomes, answers: Answers, names: Iterable[str], resamples: Resamples
) -> Metrics:
    """Return those of the named metrics that the answers allow; NaN where one is undefined."""
    offered: _Offered = {}
    # ``within_one`` counts classes if the model calls any, and otherwise notches.
    for family in (_of_notches, _of_calls, _of_probabilities, _of_risk):
        offered |= family(outcomes, answers, resamples)
    with np.errstate(invalid="ignore", divide="ignore"):
        return {name: offered[name]() for name in names if name in offered}


def _of_notches(outcomes: Outcomes, answers: Answers, resamples: Resamples) -> _Offered:
    if answers.notches is None or outcomes.notches is None:
        return {}
    too_harsh, mean = answers.notches - outcomes.notches.astype(float), resamples.mean
    return {
        "mean_notch_error": lambda: mean(np.abs(too_harsh)),
        "bias": lambda: mean(too_harsh),
        "same_notch": lambda: mean(too_harsh == 0),
        "within_one": lambda: mean(np.abs(too_harsh) <= 1),
        "within_two": lambda: mean(np.abs(too_harsh) <= 2),
    } | _of_range(
        "notch_coverage", "notch_range_width", answers.notch_range, outcomes.notches, mean
    )


def _of_calls(outcomes: Outcomes, answers: Answers, resamples: Resamples) -> _Offered:
    if answers.predicted is None:
        return {}
    truth, guess = outcomes.actual.astype(float), answers.predicted.astype(float)
    miss, happened, mean = np.abs(guess - truth), outcomes.observed > 0, resamples.mean

    def kappa() -> np.ndarray:
        by_chance = mean(truth**2 + guess**2) - 2 * mean(truth) * mean(guess)
        return 1 - mean(miss**2) / by_chance

    return {
        "accuracy": lambda: mean(miss == 0),
        "within_one": lambda: mean(miss <= 1),
        "mean_class_error": lambda: mean(miss),
        "kappa": kappa,
        "type_1_error": lambda: mean((miss > 0) & happened) / mean(happened),
        "type_2_error": lambda: mean((miss > 0) & ~happened) / mean(~happened),
        "total_error": lambda: mean(miss > 0),
    } | _of_range("range_coverage", "range_width", answers.class_range, truth, mean)


def _of_range(
    coverage: str, width: str, ends: np.ndarray | None, actual: np.ndarray, mean: Callable
) -> _Offered:
    if ends is None:
        return {}
    best, worst = ends.T
    return {
        coverage: lambda: mean((best <= actual) & (actual <= worst)),
        width: lambda: mean(worst - best + 1),
    }


def _of_probabilities(outcomes: Outcomes, answers: Answers, resamples: Resamples) -> _Offered:
    actual, chances = outcomes.actual, answers.probabilities

    def ranked_probability_score() -> np.ndarray:
        at_least = chances.cumsum(axis=1)[:, :-1]
        reached = actual[:, None] <= np.arange(at_least.shape[1])
        return resamples.mean(((at_least - reached) ** 2).mean(axis=1))

    def calibration_error() -> np.ndarray:
        given, happened, bins = outcomes.subject.bets(actual, chances)
        gaps = resamples.totals(bins, CALIBRATION_BINS, given - happened)
        return np.abs(gaps).sum(axis=1) / resamples.sizes / given[0].size

    offered = {
        "ranked_probability_score": ranked_probability_score,
        "calibration_error": calibration_error,
        "likeliest_accuracy": lambda: resamples.mean(chances.argmax(axis=1) == actual),
        "downgrade_auc": lambda: auc(chances[:, 0], actual == 0, resamples),
        "upgrade_auc": lambda: auc(chances[:, 2], actual == 2, resamples),
    }
    return {} if chances is None else offered


def _of_risk(outcomes: Outcomes, answers: Answers, resamples: Resamples) -> _Offered:
    """Offer the metrics of the ranking and, if there is one, of the event's probability."""
    observed, chance, risk, mean = outcomes.observed, answers.chance, answers.risk, resamples.mean
    if answers.probabilities is not None:
        risk = chance = outcomes.subject.expected(answers.probabilities)
    if not outcomes.subject.is_share:
        return {"kendall_tau": lambda: kendall_tau(risk, observed, resamples)}
    offered = {
        "auc": lambda: auc(risk, observed, resamples),
        "accuracy_ratio": lambda: 2 * auc(risk, observed, resamples) - 1,
        "top_tenth_capture": lambda: _capture(risk, observed, resamples),
        "default_rate": lambda: mean(observed),
    }
    if chance is not None:
        offered["mean_pd"] = lambda: mean(chance)
        offered["brier"] = lambda: mean((chance - observed) ** 2)
    return offered


def auc(risk: np.ndarray, happened: np.ndarray, resamples: Resamples) -> np.ndarray:
    """Return the AUC, exactly for the data and to first order for each resample.

    Each row keeps the placement that it has in the data, so nothing is ranked again.
    """
    places, rate = placements(risk, happened), resamples.mean(happened)
    of_events = resamples.mean(places * happened) / rate
    of_others = resamples.mean(places * ~happened) / (1 - rate)
    return (of_events + (of_others - of_others[0])).clip(0, 1)


def _capture(risk: np.ndarray, happened: np.ndarray, resamples: Resamples) -> np.ndarray:
    """Return the share of the events in the riskiest tenth. Tied rows count in proportion."""
    _, levels, ties = np.unique(-risk, return_inverse=True, return_counts=True)

    def within(share: float) -> np.ndarray:
        return ((share * len(risk) - (ties.cumsum() - ties)) / ties).clip(0, 1)[levels]

    listed, near = within(_CAPTURED), within(_NEAR_THE_EDGE[1]) - within(_NEAR_THE_EDGE[0])
    # A resample may hold more of the listed rows than a tenth, and drops those at the edge.
    dropped = (resamples.mean(listed) - _CAPTURED) * np.average(happened, weights=near)
    return ((resamples.mean(listed * happened) - dropped) / resamples.mean(happened)).clip(0, 1)


def kendall_tau(risk: np.ndarray, notches: np.ndarray, resamples: Resamples) -> np.ndarray:
    """Return Kendall's tau-b in each resample. Only resamples bin the scores."""
    values, levels = np.unique(risk, return_inverse=True)
    if len(values) == 1:
        return np.zeros(len(resamples.weights))
    if len(values) > _TAU_BINS:
        levels = np.quantile(risk, np.arange(1, _TAU_BINS) / _TAU_BINS).searchsorted(risk)
    grades = np.unique(notches, return_inverse=True)[1]
    shape = levels.max() + 1, grades.max() + 1
    counts = resamples.totals(levels * shape[1] + grades, np.prod(shape)).reshape(-1, *shape)

    # Among the rows of lower risk than a cell's: those with a better rating, less the worse.
    safer = counts.cumsum(axis=1) - counts
    up_to = safer.cumsum(axis=2)
    agreement = (counts * ((up_to - safer) - (up_to[:, :, -1:] - up_to))).sum(axis=(1, 2))
    all_pairs = counts.sum(axis=(1, 2)) ** 2
    untied = [(all_pairs - (counts.sum(axis=axis) ** 2).sum(axis=1)) / 2 for axis in (1, 2)]
    with np.errstate(invalid="ignore"):
        taus = agreement / np.sqrt(untied[0] * untied[1])
    if len(values) > _TAU_BINS:
        from scipy.stats import kendalltau

        taus += kendalltau(risk, notches).statistic - taus[0]
    return taus.clip(-1, 1)
