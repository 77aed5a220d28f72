"""Which columns' importances stand out, among the others' and against shuffled targets."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd

from creditrs import _core
from creditrs.estimators.growth import TrainingSet, importance_table
from creditrs.runtime import job

MAX_PERMUTATIONS = 1_000_000
# With early stopping, a column's test ends once this many refits have reached its score. More
# would find slightly more of the weakest columns, and each costs 1 / level refits.
STOPPING_HITS = 3
# Refits between two looks at whether any column is still open. It never changes the result.
REFITS_A_ROUND = 20


class Verdicts(NamedTuple):
    """What a test found. `ImportanceSelector` describes each, as one of its attributes."""

    table: pd.DataFrame
    null_scores: np.ndarray
    threshold: float
    tree_importances: np.ndarray


@dataclass(frozen=True)
class ImportanceTest:
    """Both tests, on forests of this `training` set with these `settings`.

    The other fields are the parameters of `ImportanceSelector`, which checks them.
    """

    training: TrainingSet
    settings: dict[str, Any]
    n_permutations: int
    early_stopping: bool
    level: float = 0.05
    threshold: str | float = "mean"
    correction: str | None = None
    n_jobs: int | None = None

    def run(self, names: Any) -> Verdicts:
        """Score the columns, which have these `names`, on the real target and on shuffled ones."""
        shuffles = self._shuffles(len(names))
        real, by_tree = _core.forest_importances(self.training, self.settings, job(self.n_jobs))
        measured = importance_table(names, real)
        scores = measured["score"].to_numpy()
        run_test = self._sequential_test if self.early_stopping else self._full_test
        nulls, p_values = run_test(scores, shuffles)
        if self.correction == "fdr":
            from scipy.stats import false_discovery_control

            p_values = false_discovery_control(p_values)

        threshold = self.threshold
        if isinstance(threshold, str):
            threshold = float(measured["score"].agg(threshold))
        permutation, null = scores > max(threshold, 0), p_values <= self.level
        columns = {
            "score": scores,
            "mean": measured["mean"].to_numpy(),
            "std": measured["std"].to_numpy(),
            "threshold": self._scores_to_exceed(nulls),
            "p_value": p_values,
            "permutation": permutation,
            "null": null,
            "union": permutation | null,
            "intersection": permutation & null,
        }
        return Verdicts(pd.DataFrame(columns, names), nulls, float(threshold), by_tree)

    def _shuffles(self, columns: int) -> int:
        shuffles = self.n_permutations
        if self.correction == "fdr":
            shuffles = max(shuffles, math.ceil(columns / self.level))
        if shuffles > MAX_PERMUTATIONS:
            raise ValueError(
                f"This takes {shuffles:,} refits, and the limit is {MAX_PERMUTATIONS:,}. "
                'Lower n_permutations or, with correction="fdr", raise level.'
            )
        return shuffles

    def _full_test(self, scores: np.ndarray, shuffles: int) -> tuple[np.ndarray, np.ndarray]:
        """Run every refit, and return the null scores and the p-values."""
        nulls = self._null_scores(range(shuffles))
        hits = (self._rivals(nulls) >= scores).sum(axis=0)
        return nulls, (1 + hits) / (1 + shuffles)

    def _sequential_test(self, scores: np.ndarray, shuffles: int) -> tuple[np.ndarray, np.ndarray]:
        """Run refits until each column has its verdict, and return the null scores and p-values.

        A hit is a refit that reaches a column's score. A column whose last allowed hit comes at
        refit n has the p-value hits / n. Any other has the p-value of the full test.
        """
        allowed = max(1, min(STOPPING_HITS, self._passing_ranks(shuffles)))
        if self.correction != "fdr":
            # After so many refits, a column that is still open passes whatever follows.
            shuffles = max(1, min(shuffles, math.ceil(allowed / self.level) - 1))
        nulls = np.empty((0, len(scores)))
        while len(nulls) < shuffles:
            # Rounds grow with the refits run, so that a long test takes few of them.
            stop = min(shuffles, len(nulls) + max(REFITS_A_ROUND, len(nulls) // 4))
            nulls = np.vstack([nulls, self._null_scores(range(len(nulls), stop))])
            hits = (self._rivals(nulls) >= scores).cumsum(axis=0)
            ended = hits[-1] >= allowed
            ended_at = 1 + (hits < allowed).sum(axis=0)
            if ended.all():
                return nulls[: ended_at.max()], allowed / ended_at
        return nulls, np.where(ended, allowed / ended_at, (1 + hits[-1]) / (1 + shuffles))

    def _rivals(self, nulls: np.ndarray) -> np.ndarray:
        """Return the null scores that each column is compared with."""
        if self.correction == "max":
            return np.broadcast_to(nulls.max(axis=1, keepdims=True), nulls.shape)
        return nulls

    def _passing_ranks(self, shuffles: int) -> int:
        """Count the top ranks, among the real score and so many nulls, that pass at `level`."""
        return int((np.arange(1, shuffles + 2) / (shuffles + 1) <= self.level).sum())

    def _scores_to_exceed(self, nulls: np.ndarray) -> np.ndarray:
        """Return the null score that each column must exceed to be kept."""
        nulls = self._rivals(nulls)
        ends = np.full((1, nulls.shape[1]), np.inf)
        descending = np.vstack([ends, -np.sort(-nulls, axis=0), -ends])
        return descending[self._passing_ranks(len(nulls))]

    def _null_scores(self, shuffles: range) -> np.ndarray:
        """Score the columns on each shuffle, on threads or on the joblib backend's workers."""
        refit = partial(_refit, self.training, self.settings)
        workers = joblib.effective_n_jobs(None) if self.n_jobs is None else 1
        if workers == 1:
            return refit(shuffles.start, shuffles.stop, self.n_jobs)
        batches = min(len(shuffles), 2 * workers)
        bounds = np.linspace(shuffles.start, shuffles.stop, batches + 1).astype(int).tolist()
        calls = (joblib.delayed(refit)(start, stop) for start, stop in pairwise(bounds))
        return np.vstack(joblib.Parallel()(calls))


def _refit(
    training: TrainingSet,
    settings: dict[str, Any],
    start: int,
    stop: int,
    n_jobs: int | None = None,
) -> np.ndarray:
    # The core counts shuffles from 1, since 0 is the fit on the real target.
    return _core.null_scores(training, settings, start + 1, stop + 1, job(n_jobs))
