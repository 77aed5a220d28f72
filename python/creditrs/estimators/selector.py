"""Feature selection by permutation importance and by null importance."""

import math
from itertools import pairwise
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
from creditrs.estimators.forest_input import ForestInput, TrainingSet, check_forest_input
from creditrs.parameters import SCENARIOS, check_choice, check_count, draw_seed
from creditrs.runtime import job

MAX_PERMUTATIONS = 1_000_000
# With early stopping, a column's test ends once this many refits have reached its score. More
# would find slightly more of the weakest columns, and each costs 1 / level refits.
STOPPING_HITS = 3
# Refits between two looks at whether any column is still open. It never changes the result.
REFITS_A_ROUND = 20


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
        The number of refits. ``correction="fdr"`` raises it to at least columns / `level`, and
        `early_stopping` lowers it.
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
    early_stopping : bool, default=False
        Run only the refits that the verdicts need, by the sequential test of Besag and Clifford
        (1991): at most 59 at a `level` of 0.05. It keeps noise no more often than the full test,
        but its p-values are coarser.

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
    tree_importances_ : ndarray of shape (n_trees, n_features)
        Each tree's rise in error when the column is shuffled, on the real target. ``mean`` and
        ``std`` sum these up.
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
        early_stopping: bool = False,
    ) -> None:
        self.method = method
        self.forest = forest
        self.n_permutations = n_permutations
        self.level = level
        self.threshold = threshold
        self.correction = correction
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.early_stopping = early_stopping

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
        data = check_forest_input(self, forest, X, y, None, groups)
        if self.random_state is not None:
            data.settings["seed"] = draw_seed(self.random_state)
        shuffles = self._shuffles(len(data.names))
        n_jobs = forest.n_jobs if self.n_jobs is None else self.n_jobs
        real, self.tree_importances_ = _core.forest_importances(
            data.training, data.settings, job(n_jobs)
        )
        table = importance_table(data.names, real)[["score", "mean", "std"]]
        scores = table["score"].to_numpy()
        run_test = self._sequential_test if self.early_stopping else self._full_test
        self.null_scores_, p_values = run_test(data, scores, shuffles, n_jobs)
        if self.correction == "fdr":
            from scipy.stats import false_discovery_control

            p_values = false_discovery_control(p_values)

        threshold = self.threshold
        self.threshold_ = float(
            table["score"].agg(threshold) if isinstance(threshold, str) else threshold
        )
        permutation = scores > max(self.threshold_, 0)
        null = p_values <= self.level
        self.table_ = table.assign(
            threshold=self._scores_to_exceed(),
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
        check_choice("early_stopping", self.early_stopping, (False, True))
        check_count("n_permutations", self.n_permutations)
        if not (isinstance(self.level, Real) and 0 < float(self.level) <= 1):
            raise ValueError(f"level must be above 0 and at most 1, not {self.level!r}.")
        if not isinstance(self.forest, CurvatureForestClassifier | None):
            raise ValueError(f"forest must be a CurvatureForestClassifier, not {self.forest!r}.")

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

    def _full_test(
        self, data: ForestInput, scores: np.ndarray, shuffles: int, n_jobs: int | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Run every refit, and return the null scores and the p-values."""
        nulls = _null_scores(data, range(shuffles), n_jobs)
        hits = (self._rivals(nulls) >= scores).sum(axis=0)
        return nulls, (1 + hits) / (1 + shuffles)

    def _sequential_test(
        self, data: ForestInput, scores: np.ndarray, shuffles: int, n_jobs: int | None
    ) -> tuple[np.ndarray, np.ndarray]:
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
            nulls = np.vstack([nulls, _null_scores(data, range(len(nulls), stop), n_jobs)])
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

    def _scores_to_exceed(self) -> np.ndarray:
        """Return the null score that each column must exceed to be kept."""
        nulls = self._rivals(self.null_scores_)
        ends = np.full((1, nulls.shape[1]), np.inf)
        descending = np.vstack([ends, -np.sort(-nulls, axis=0), -ends])
        return descending[self._passing_ranks(len(nulls))]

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


def _null_scores(data: ForestInput, shuffles: range, n_jobs: int | None) -> np.ndarray:
    """Score the columns on each shuffle, on threads or on the active joblib backend's workers."""
    workers = joblib.effective_n_jobs(None) if n_jobs is None else 1
    if workers == 1:
        return _refit(data.training, data.settings, shuffles.start, shuffles.stop, n_jobs)
    batches = min(len(shuffles), 2 * workers)
    bounds = np.linspace(shuffles.start, shuffles.stop, batches + 1).astype(int).tolist()
    calls = (
        joblib.delayed(_refit)(data.training, data.settings, start, stop)
        for start, stop in pairwise(bounds)
    )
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
