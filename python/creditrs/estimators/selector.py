"""Feature selection by permutation importance and by null importance."""

import math
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from creditrs.estimators.forest import CurvatureForestClassifier
from creditrs.estimators.forest_input import check_forest_input
from creditrs.estimators.importance_test import ImportanceTest
from creditrs.parameters import SCENARIOS, check_choice, check_count, draw_seed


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
        test = ImportanceTest(
            data.training,
            data.settings,
            self.n_permutations,
            self.early_stopping,
            self.level,
            self.threshold,
            self.correction,
            n_jobs=forest.n_jobs if self.n_jobs is None else self.n_jobs,
        )
        self.table_, self.null_scores_, self.threshold_, self.tree_importances_ = test.run(
            data.names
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
