"""Feature selection by permutation importance and by null importance."""

import math
from itertools import chain, pairwise
from numbers import Real
from typing import Any, Self

import joblib
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from creditrs import _core
from creditrs.estimators.forest import CurvatureForestClassifier, importance_table
from creditrs.estimators.training import Training, prepare
from creditrs.parameters import check_choice, check_count, draw_seed
from creditrs.runtime import job

SCENARIOS = ("permutation", "null", "union", "intersection")
MAX_PERMUTATIONS = 1_000_000


class ImportanceSelector(SelectorMixin, BaseEstimator):
    """Keep the columns whose out-of-bag permutation importance stands out.

    One fit decides all four scenarios, so `method` can be changed without fitting again.

    Parameters
    ----------
    method : {"null", "permutation", "union", "intersection"}, default="null"
        "permutation" keeps scores above 0 and above `threshold`. "null" keeps scores that refits
        on a shuffled target seldom reach. The others combine those two sets.
    forest : CurvatureForestClassifier, optional
        The settings of the real fit and of each refit. By default 200 trees that take at most
        four rows of each group.
    n_permutations : int, default=200
        The number of refits. ``correction="fdr"`` raises it to at least columns / `level`.
    level : float, default=0.05
        "null" keeps a column whose p-value is at most this.
    threshold : {"mean", "median"} or float, default="mean"
        The score that "permutation" must exceed.
    correction : {"fdr", "max"}, optional
        Allow for testing many columns, by Benjamini-Hochberg or by comparing each score with
        each refit's largest.
    n_jobs : int, optional
        Threads; all cores by default. Where a joblib backend with several workers is active and
        this is None, batches of refits go to those workers. The result depends on neither.
    random_state : int, RandomState or Generator, optional
        The seed. By default that of `forest`.

    Attributes
    ----------
    table_ : DataFrame
        For each column: ``score``, ``mean`` and ``std``; ``threshold``, the null score that it
        had to exceed before any false-discovery correction; ``p_value``, after the correction;
        and whether ``permutation``, ``null``, ``union`` and ``intersection`` keep it.
    threshold_ : float
        The score that "permutation" had to exceed.
    null_scores_ : ndarray of shape (n_refits, n_features)
        The scores on shuffled targets.
    """

    def __init__(
        self,
        method: str = "null",
        forest: CurvatureForestClassifier | None = None,
        n_permutations: int = 200,
        level: float = 0.05,
        threshold: str | float = "mean",
        correction: str | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.method = method
        self.forest = forest
        self.n_permutations = n_permutations
        self.level = level
        self.threshold = threshold
        self.correction = correction
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Score the columns on the real target and on shuffled ones.

        Parameters
        ----------
        X : frame or array-like of shape (n_rows, n_features)
            The inputs.
        y : array-like of shape (n_rows,)
            The classes.
        groups : array-like of shape (n_rows,), optional
            Trees draw whole groups, and a shuffle gives each group the history of another.
            Within a group, rows must be in time order.

        Returns
        -------
        self
        """
        self._check_parameters()
        forest = self.forest
        if forest is None:
            forest = CurvatureForestClassifier(n_estimators=200, max_rows_per_group=4)
        data = prepare(self, forest, X, y, None, groups)
        if self.random_state is not None:
            data.settings["seed"] = draw_seed(self.random_state)
        shuffles = self.n_permutations
        if self.correction == "fdr":
            shuffles = max(shuffles, math.ceil(len(data.names) / self.level))
        if shuffles > MAX_PERMUTATIONS:
            raise ValueError(
                f"This takes {shuffles:,} refits, and the limit is {MAX_PERMUTATIONS:,}. "
                'Lower n_permutations or, with correction="fdr", raise level.'
            )
        n_jobs = forest.n_jobs if self.n_jobs is None else self.n_jobs
        real, *nulls = _all_refits(data.training, data.settings, shuffles + 1, n_jobs)
        self.null_scores_ = np.array([scores for _, _, scores in nulls])

        table = importance_table(data.names, real)[["score", "mean", "std"]]
        scores = table["score"].to_numpy()
        threshold = self.threshold
        self.threshold_ = float(
            table["score"].agg(threshold) if isinstance(threshold, str) else threshold
        )
        to_exceed, p_values = self._test(scores)
        permutation = scores > max(self.threshold_, 0)
        null = p_values <= self.level
        self.table_ = table.assign(
            threshold=to_exceed,
            p_value=p_values,
            permutation=permutation,
            null=null,
            union=permutation | null,
            intersection=permutation & null,
        )
        return self

    def _check_parameters(self) -> None:
        check_choice("method", self.method, SCENARIOS)
        check_choice("correction", self.correction, (None, "fdr", "max"))
        if not isinstance(self.threshold, Real) or math.isnan(self.threshold):
            check_choice("threshold", self.threshold, ("mean", "median"))
        check_count("n_permutations", self.n_permutations)
        if not (isinstance(self.level, Real) and 0 < float(self.level) <= 1):
            raise ValueError(f"level must be above 0 and at most 1, not {self.level!r}.")
        if not isinstance(self.forest, CurvatureForestClassifier | None):
            raise ValueError(f"forest must be a CurvatureForestClassifier, not {self.forest!r}.")

    def _test(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the null score that each column must exceed, and its p-value."""
        nulls = self.null_scores_
        if self.correction == "max":
            nulls = np.broadcast_to(nulls.max(axis=1, keepdims=True), nulls.shape)
        # The p-value of a score that 0, 1, 2... nulls reach.
        possible = np.arange(1, len(nulls) + 2) / (len(nulls) + 1)
        p_values = possible[(nulls >= scores).sum(axis=0)]
        if self.correction == "fdr":
            from scipy.stats import false_discovery_control

            p_values = false_discovery_control(p_values)
        ends = np.full((1, len(scores)), np.inf)
        descending = np.vstack([ends, -np.sort(-nulls, axis=0), -ends])
        return descending[(possible <= self.level).sum()], p_values

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "table_")
        check_choice("method", self.method, SCENARIOS)
        return self.table_[self.method].to_numpy(copy=True)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _all_refits(
    training: Training, settings: dict[str, Any], count: int, n_jobs: int | None
) -> list[np.ndarray]:
    workers = joblib.effective_n_jobs(None) if n_jobs is None else 1
    if workers == 1:
        return _refits(training, settings, 0, count, n_jobs)
    bounds = np.linspace(0, count, min(count, 2 * workers) + 1).astype(int).tolist()
    batches = (joblib.delayed(_refits)(training, settings, *ends) for ends in pairwise(bounds))
    return list(chain.from_iterable(joblib.Parallel()(batches)))


def _refits(
    training: Training, settings: dict[str, Any], start: int, stop: int, n_jobs: int | None = None
) -> list[np.ndarray]:
    return _core.refit_importances(training, settings, start, stop, job(n_jobs))
