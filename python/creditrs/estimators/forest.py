"""The random forest with curvature and interaction tests."""

from collections.abc import Hashable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from creditrs import _core
from creditrs.estimators.columns import encode_columns
from creditrs.estimators.forest_input import check_forest_input
from creditrs.estimators.growth import importance_table
from creditrs.runtime import job


class CurvatureForestClassifier(ClassifierMixin, BaseEstimator):
    """A random forest that picks each split's column by a significance test.

    Tests, unlike the Gini gain, do not favour columns with many distinct values, and they can
    find pairs of columns that matter only together. Text and categorical columns, missing values
    and infinities need no preprocessing.

    Parameters
    ----------
    n_estimators : int, default=500
        The number of trees.
    split : {"interaction", "curvature", "cart"}, default="interaction"
        Test columns and pairs, test columns alone, or take the best Gini cut of any column.
    alpha : float, default=0.05
        The level of the tests; a lower one gives smaller trees. Where the target looks like
        noise, a node with no p-value below it is a leaf. Otherwise only a node that is too small
        to reach it is. 1 turns the stop off; "cart" has none.
    max_features : {"sqrt", "log2"}, int, float or None, default="sqrt"
        The columns drawn at each node, as a rule, a count or a share; None is all of them.
        Small nodes that are split without tests draw at most three, and a small table in which
        no column stands out draws twice as many.
    max_depth : int, optional
        The greatest depth of a tree.
    min_samples_leaf : int or float, default=1
        The fewest rows in a leaf, as a count or a share.
    bootstrap : bool, default=False
        Draw each tree's rows with replacement, in place of 63.2% of them without.
    class_weight : dict or "balanced", optional
        Weights of the classes, which multiply those of the rows.
    ordinal : bool, default=False
        Treat the classes as ordered, and predict the median class.
    monotonic_cst : array-like or dict, optional
        For each column, +1 if more never moves a row toward earlier classes, -1 for the reverse,
        or 0. More than two classes need ``ordinal=True``.
    importance : bool, default=True
        Compute out-of-bag permutation importance while fitting.
    n_jobs : int, optional
        Threads; all cores by default. The forest does not depend on it.
    random_state : int, RandomState or Generator, optional
        The seed.
    max_rows_per_group : int, optional
        With `groups`, a tree takes at most this many rows of each group, to grow on or to measure
        importance on.
    as_published : bool, default=False
        Split exactly as the paper does, by the drawn columns alone. By default, a node whose draw
        shows nothing clear also tests all other columns, a failed test ends a node only where the
        target looks like noise, and a pair is cut only if it wins clearly.

    Attributes
    ----------
    classes_ : ndarray
        The classes that occur: in their own order for an ordered categorical, else sorted.
    oob_score_ : float
        Accuracy on the rows, or groups, that each tree left out.
    oob_decision_function_ : ndarray of shape (n_rows, n_classes)
        Those rows' probabilities. NaN for a row that no tree left out, or that has no weight.
    feature_importances_ : ndarray of shape (n_features,)
        The mean rise in a tree's error when the column is shuffled, over its deviation.
    importance_table_ : DataFrame
        ``mean``, ``std`` and ``score`` for each column.
    group_importance_table_ : DataFrame
        The same for each of `feature_groups`, if `fit` was given them.
    split_counts_ : ndarray of shape (n_features,)
        How many splits use each column.
    trees_ : Trees
        The fitted trees.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> CurvatureForestClassifier(random_state=0).fit(X, y).oob_score_ > 0.9
    True
    """

    def __init__(
        self,
        n_estimators: int = 500,
        split: str = "interaction",
        alpha: float = 0.05,
        max_features: str | float | None = "sqrt",
        max_depth: int | None = None,
        min_samples_leaf: float = 1,
        bootstrap: bool = False,
        class_weight: Mapping[Any, float] | str | None = None,
        ordinal: bool = False,
        monotonic_cst: ArrayLike | Mapping[Any, int] | None = None,
        importance: bool = True,
        n_jobs: int | None = None,
        random_state: Any = None,
        max_rows_per_group: int | None = None,
        as_published: bool = False,
    ) -> None:
        self.n_estimators = n_estimators
        self.split = split
        self.alpha = alpha
        self.max_features = max_features
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.bootstrap = bootstrap
        self.class_weight = class_weight
        self.ordinal = ordinal
        self.monotonic_cst = monotonic_cst
        self.importance = importance
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.max_rows_per_group = max_rows_per_group
        self.as_published = as_published

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        feature_groups: Mapping[Any, Hashable] | None = None,
    ) -> Self:
        """Grow the forest.

        Parameters
        ----------
        X : frame or array-like of shape (n_rows, n_features)
            The inputs.
        y : array-like of shape (n_rows,)
            The classes. An ordered categorical keeps its order.
        sample_weight : array-like of shape (n_rows,), optional
            Weights of the rows. A row below the mean weight is drawn less often, one above it
            counts for more in cuts and leaves, and one of weight 0 is left out.
        groups : array-like of shape (n_rows,), optional
            Trees draw whole groups, so out-of-bag figures are for unseen groups.
        feature_groups : dict, optional
            Maps columns to names. Columns of one name are also shuffled together, and a column
            that is not listed belongs to "other".

        Returns
        -------
        self
        """
        data = check_forest_input(self, self, X, y, sample_weight, groups)
        groupings = {}
        if self.importance:
            groupings["columns"] = (np.arange(len(data.names)), data.names)
        if feature_groups is not None:
            names = pd.Index([feature_groups.get(name, "other") for name in data.names])
            groupings["groups"] = names.factorize(use_na_sentinel=False)
        members = [codes.tolist() for codes, _ in groupings.values()]
        self.trees_, out_of_bag, importances = _core.fit_forest(
            data.training, data.settings, members, job(self.n_jobs)
        )
        self.classes_ = data.classes
        self.levels_ = data.levels
        self.importances_ = {
            kind: (names.tolist(), values)
            for (kind, (_, names)), values in zip(groupings.items(), importances, strict=True)
        }

        judged = ~np.isnan(out_of_bag[:, 0])
        right = (self._choose(out_of_bag) == data.training.labels)[judged]
        weights = data.training.row_weights
        weights = None if weights is None else weights[judged]
        self.oob_score_ = float(np.average(right, weights=weights)) if judged.any() else np.nan
        self.oob_decision_function_ = out_of_bag
        if not isinstance(data.used, slice):
            self.oob_decision_function_ = np.full((np.shape(y)[0], len(data.classes)), np.nan)
            self.oob_decision_function_[data.used] = out_of_bag
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Predict class probabilities.

        Parameters
        ----------
        X : frame or array-like of shape (n_rows, n_features)
            The inputs. A level that training did not see counts as missing.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            In the order of `classes_`.
        """
        values = self._encode(X)
        return self.trees_.predict(values, job(self.n_jobs))

    def predict(self, X: Any) -> np.ndarray:
        """Predict the likeliest class or, with ``ordinal=True``, the median class.

        Parameters
        ----------
        X : frame or array-like of shape (n_rows, n_features)
            The inputs.

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        chosen = self._choose(self.predict_proba(X))
        return self.classes_[chosen]

    def shap_values(self, X: Any, weights: ArrayLike | None = None) -> tuple[float, np.ndarray]:
        """Split ``predict_proba(X) @ weights`` among the columns, by exact tree Shapley values.

        Parameters
        ----------
        X : frame or array-like of shape (n_rows, n_features)
            The inputs.
        weights : array-like of shape (n_classes,), optional
            By default 0, 1, 2..., which explains the expected class position: for two classes,
            the probability of the second.

        Returns
        -------
        base : float
            The mean over the trees' training samples.
        values : ndarray of shape (n_rows, n_features)
            Each row adds up to its result less `base`.
        """
        values = self._encode(X)
        weights = np.arange(len(self.classes_)) if weights is None else weights
        return self.trees_.shap_values(values, np.ravel(weights).tolist(), job(self.n_jobs))

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's importance score."""
        return self._importance("columns", "fit with importance=True")["score"].to_numpy(copy=True)

    @property
    def importance_table_(self) -> pd.DataFrame:
        """Each column's ``mean``, ``std`` and ``score``."""
        return self._importance("columns", "fit with importance=True").rename_axis("feature")

    @property
    def group_importance_table_(self) -> pd.DataFrame:
        """Each feature group's ``mean``, ``std`` and ``score``."""
        return self._importance("groups", "pass feature_groups to fit").rename_axis("group")

    @property
    def split_counts_(self) -> np.ndarray:
        """How many splits use each column."""
        check_is_fitted(self)
        return self.trees_.split_counts()

    def _importance(self, kind: str, remedy: str) -> pd.DataFrame:
        check_is_fitted(self)
        if kind not in self.importances_:
            raise AttributeError(f"This importance was not computed; {remedy}.")
        return importance_table(*self.importances_[kind])

    def _encode(self, X: Any) -> np.ndarray:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return encode_columns(self, X, self.levels_)

    def _choose(self, probabilities: np.ndarray) -> np.ndarray:
        if self.ordinal:
            return (probabilities.cumsum(axis=1) < 0.5).sum(axis=1)
        return probabilities.argmax(axis=1)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "trees_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
