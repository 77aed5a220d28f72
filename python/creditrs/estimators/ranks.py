"""Percentile ranks learned on training rows."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from creditrs.estimators.quantiles import quantile_ranks


class PercentileRanker(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Replace each value by its rank among the column's training values, from 0 to 1.

    Equal values share their middle rank, ranks between the kept quantiles are interpolated, and a
    value beyond the training range, infinity included, takes the rank of the nearest extreme.

    Parameters
    ----------
    n_quantiles : int, default=256
        The most values kept for one column.
    fill : float, optional
        The rank of a missing value. By default it stays missing.

    Attributes
    ----------
    knots_, ranks_ : list of ndarray
        For each column, the increasing values that were kept, and their ranks.
    """

    knots_: list[np.ndarray]
    ranks_: list[np.ndarray]

    def __init__(self, n_quantiles: int = 256, fill: float | None = None) -> None:
        self.n_quantiles = n_quantiles
        self.fill = fill

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn each column's quantiles."""
        if not isinstance(self.n_quantiles, Integral) or self.n_quantiles < 2:
            raise ValueError(f"n_quantiles must be 2 or more, not {self.n_quantiles!r}.")
        values = validate_data(self, X, dtype=np.float64, ensure_all_finite=False)
        self.knots_, self.ranks_ = quantile_ranks(values, self.n_quantiles)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return the ranks, as float64."""
        check_is_fitted(self)
        values = validate_data(self, X, dtype=np.float64, ensure_all_finite=False, reset=False)
        ranks = np.empty(values.shape, order="F")
        for j, column in enumerate(values.T):
            ranks[:, j] = np.interp(column, self.knots_[j], self.ranks_[j])
            ranks[np.isnan(column), j] = np.nan if self.fill is None else self.fill
        return ranks

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
