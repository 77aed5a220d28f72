"""Ranges of grades that hold a stated share of new firms, also of those that lack inputs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from creditrs.models.components.ordered_logit import expit, logit, softmax
from creditrs.models.rows import Rows

_TAILS = np.linspace(0, 1, 201)
# The variance of the logistic noise around a score, to which a gap's variance is added.
_NOISE = np.pi**2 / 3
# A gap's error is taken to be normal, and is summed over these points, in standard deviations.
_ERRORS = np.linspace(-2.8, 2.8, 15)
_ERROR_WEIGHTS = softmax(-(_ERRORS**2) / 2)
# The inputs whose loss is measured. On a wider table they are those that go most with the score.
_MOST_INPUTS = 128
# So many rows are scored in all to measure it, and at least so many for each input.
_TRIALS, _LEAST_ROWS = 3000, 40
# A filled gap hides the weak firms, which carry most of the default risk. So the chances behind a
# default probability lean to the bad side, by this many standard deviations of the gap's error.
GAP_MARGIN = 0.5


def centrality(probabilities: np.ndarray) -> np.ndarray:
    """For each grade, the smaller of the chances of it or better, and of it or worse."""
    or_better = probabilities.cumsum(axis=1)
    return np.minimum(or_better, 1 - or_better + probabilities)


def held_out_centralities(
    probabilities: np.ndarray, actual: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Tabulate how central the `actual` grades of held-out rows were, for `central_range`."""
    central = centrality(probabilities)[np.arange(len(actual)), actual]
    # The conformal correction: the fewer the firms, the further into their tail.
    tails = (_TAILS - (1 - _TAILS) / weights.sum()).clip(0)
    return np.quantile(central, tails, weights=weights, method="inverted_cdf")


def central_range(
    probabilities: np.ndarray,
    chosen: np.ndarray,
    doubt: np.ndarray,
    coverage: float,
    centralities: np.ndarray | None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the best and worst grade of each row's range, which always holds the `chosen` one.

    `doubt` is the variance that gaps add to each row's score. Without `held_out_centralities`,
    the probabilities are taken at their word.
    """
    tail = (1 - coverage) / 2
    least = tail if centralities is None else np.interp(1 - coverage, _TAILS, centralities)
    # Held-out rows allow a wider tail, since whole grades overshoot it. Spread thin, they do less.
    least = tail + (least - tail) / np.sqrt(1 + doubt[:, None] / _NOISE)
    # A grade that training never saw has no chance, and ends no range.
    inside = (centrality(widened(probabilities, doubt)) >= least) & (probabilities > 0)
    inside[np.arange(len(chosen)), chosen] = True
    return inside.argmax(axis=1), inside.shape[1] - 1 - inside[:, ::-1].argmax(axis=1)


def widened(probabilities: np.ndarray, doubt: np.ndarray, margin: float = 0.0) -> np.ndarray:
    """Spread each row's probabilities, as if its score had `doubt` more variance.

    They stay around their median, or move `margin` standard deviations of that doubt for the worse.
    """
    gappy, result = doubt > 0, probabilities.copy()
    odds = logit(probabilities[gappy].cumsum(axis=1)[:, :-1].clip(0, 1))
    deviations = np.sqrt(doubt[gappy, None])
    shifted = zip(_ERRORS - margin, _ERROR_WEIGHTS, strict=True)
    or_better = sum(weight * expit(odds + error * deviations) for error, weight in shifted)
    result[gappy] = np.diff(or_better, prepend=0, append=1).clip(0) * (probabilities[gappy] > 0)
    return result


@dataclass(frozen=True)
class GapDoubt:
    """How far a row's score may be off for the inputs that it lacks.

    Attributes
    ----------
    columns : ndarray
        The positions of the inputs that were measured.
    moments : ndarray
        The mean products of the shifts that blanking each input gave the scores of training rows.
        A row with several gaps is off by the sum of their shifts.
    """

    columns: np.ndarray
    moments: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray, score: Callable[[np.ndarray], np.ndarray]) -> Self:
        """Blank each input in some training `values`, and see how that moves their `score`."""
        width = min(values.shape[1], _MOST_INPUTS)
        count = min(len(values), max(_TRIALS // (width + 1), _LEAST_ROWS))
        sample = values[np.linspace(0, len(values) - 1, count).astype(int)]
        scores = score(sample)
        columns = np.arange(width) if width == values.shape[1] else _most_telling(sample, scores)
        blanked = np.tile(sample, (width, 1))
        blanked[np.arange(len(blanked)), columns.repeat(count)] = np.nan
        shifts = score(blanked).reshape(width, count) - scores if width else np.empty((0, count))
        # A row that lacked the input already could not be moved, and does not count for it.
        shifts /= np.sqrt((~np.isnan(sample[:, columns])).sum(axis=0).clip(1))[:, None]
        return cls(columns, np.einsum("ik,jk->ij", shifts, shifts))

    def __call__(self, rows: Rows) -> np.ndarray:
        """Return each row's variance. An earlier value of the firm's stands in for a gap."""
        lacking = np.isnan(rows.values[:, self.columns])
        if rows.dates is not None and lacking.any():
            lacking &= rows.timeline.past_sum(~lacking) == 0
        gappy, doubt = lacking.any(axis=1), np.zeros(len(rows))
        pulls = np.einsum("ij,jk->ik", lacking[gappy], self.moments)
        doubt[gappy] = (pulls * lacking[gappy]).sum(axis=1)
        return doubt


def _most_telling(values: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return the positions of the inputs whose ranks go most with the `scores`."""
    ranks = pd.DataFrame(values).rank(pct=True).fillna(0.5).to_numpy()
    strengths = np.abs(np.einsum("ij,i->j", ranks, scores - scores.mean()))
    return np.sort(np.argsort(-strengths, kind="stable")[:_MOST_INPUTS])
