"""Ranges of grades that hold a stated share of new firms, also of those that lack inputs."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit, ndtri

from creditrs.models.base import Rows
from creditrs.models.profile import Profile, percentile

_TAILS = np.linspace(0, 1, 201)
# The variance of the logistic noise around a score, to which a gap's variance is added.
_NOISE = np.pi**2 / 3
# Only the inputs that go most with the score are followed, which keeps wide tables cheap.
_MOST_INPUTS = 64
# A ridge penalty, as a share of each input's variance: near copies then share their weight.
_PENALTY = 0.05
# Straight lines miss part of what the model sees. Their variances are scaled up by at most this.
_MOST_SCALING = 2.0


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
    least = tail + (least - tail) / _stretch(doubt)
    # A grade that training never saw has no chance, and ends no range.
    inside = (centrality(widened(probabilities, doubt)) >= least) & (probabilities > 0)
    inside[np.arange(len(chosen)), chosen] = True
    return inside.argmax(axis=1), inside.shape[1] - 1 - inside[:, ::-1].argmax(axis=1)


def widened(probabilities: np.ndarray, doubt: np.ndarray) -> np.ndarray:
    """Spread each row's probabilities around its median, as if its score had this more variance."""
    gappy, result = doubt > 0, probabilities.copy()
    odds = logit(probabilities[gappy].cumsum(axis=1)[:, :-1].clip(0, 1))
    spread = np.diff(expit(odds / _stretch(doubt[gappy])), prepend=0, append=1)
    spread *= probabilities[gappy] > 0
    result[gappy] = spread / spread.sum(axis=1, keepdims=True)
    return result


def _stretch(doubt: np.ndarray) -> np.ndarray:
    """Return, as a column, how many times wider each row's noise is for its gaps."""
    return np.sqrt(1 + doubt[:, None] / _NOISE)


@dataclass(frozen=True)
class GapDoubt:
    """How far a row's score may be off for the inputs that it lacks.

    Attributes
    ----------
    columns : ndarray
        The positions of the inputs that are followed.
    covariance : ndarray
        The covariance of their parts in the score, which a regression on their ranks estimates.
        A row loses the parts of the inputs that it lacks, and these add up.
    """

    columns: np.ndarray
    covariance: np.ndarray

    @classmethod
    def fit(
        cls, profile: Profile, numeric: np.ndarray, values: np.ndarray, scores: np.ndarray
    ) -> Self:
        """Learn from rows x inputs and their `scores`. The mask `numeric` marks the numbers."""
        columns = np.flatnonzero(numeric)
        ranks = np.empty((len(values), len(columns)))
        for j, (column, quantiles) in enumerate(zip(columns, profile.quantiles, strict=True)):
            ranks[:, j] = percentile(values[:, column], quantiles)
        known = ~np.isnan(values[:, columns])
        normal = np.where(known, ndtri((ranks + 1) / 102), 0)
        normal -= normal.mean(axis=0)
        with_score = np.einsum("ij,i->j", normal, scores) / len(values)

        kept = np.sort(np.argsort(-np.abs(with_score), kind="stable")[:_MOST_INPUTS])
        among = np.einsum("ij,ik->jk", normal[:, kept], normal[:, kept]) / len(values)
        slopes = np.linalg.solve(among + _PENALTY * np.eye(len(kept)), with_score[kept])
        explained = slopes @ among @ slopes
        scaling = min(scores.var() / explained, _MOST_SCALING) if explained > 0 else 0
        # An input's gaps in training made it look steadier than it is.
        slopes /= np.sqrt(known[:, kept].mean(axis=0).clip(1 / len(values)))
        return cls(columns[kept], scaling * among * np.outer(slopes, slopes))

    def __call__(self, rows: Rows) -> np.ndarray:
        """Return each row's variance. An earlier value of the firm's stands in for a gap."""
        lacking = np.isnan(rows.values[:, self.columns])
        if rows.dates is not None and lacking.any():
            lacking &= rows.timeline.past_sum(~lacking) == 0
        gappy, doubt = lacking.any(axis=1), np.zeros(len(rows))
        pulls = np.einsum("ij,jk->ik", lacking[gappy], self.covariance)
        doubt[gappy] = (pulls * lacking[gappy]).sum(axis=1)
        return doubt
