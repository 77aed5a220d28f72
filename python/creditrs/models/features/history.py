"""Percentile ranks within a firm's own past."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from creditrs import _core
from creditrs.data.panel import Panel
from creditrs.errors import InputError
from creditrs.models.features.schema import Schema, as_frame, with_needed_columns
from creditrs.models.rows import firm_codes, row_dates
from creditrs.reading.dates import day_order
from creditrs.runtime import job


class HistoryRanker(TransformerMixin, BaseEstimator):
    """Rank each ratio among the same firm's earlier values.

    The rank is the share of earlier values that are smaller, equal ones counting half: 1 is a
    record high, 0 a record low. It is missing where the value is, or where the firm has no earlier
    value. Earlier means a strictly earlier date in the table passed to `transform`.

    Parameters
    ----------
    firm, date : str
        The columns that name the firm and give the date.

    Attributes
    ----------
    columns_ : list
        The columns that are ranked: all the others that hold numbers.
    """

    def __init__(self, firm: Any, date: Any) -> None:
        self.firm = firm
        self.date = date

    def fit(self, X: Any, y: Any = None) -> Self:
        """Note which columns hold numbers. No value is kept."""
        frame = with_needed_columns(as_frame(X), [self.firm, self.date])
        self.day_first_ = day_order(frame[self.date])
        self.columns_ = list(frame.drop(columns=[self.firm, self.date]).select_dtypes("number"))
        if not self.columns_:
            raise InputError("There is nothing to rank. Pass a frame with columns of numbers.")
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        """Return the ranks, with the index of `X` and the names of the ranked columns."""
        check_is_fitted(self)
        frame = as_frame(X)
        values = Schema(self.columns_, [None] * len(self.columns_)).values(frame)
        dates = row_dates(frame, self.date, self.day_first_)
        ranks = _core.past_ranks(values, Panel(firm_codes(frame, self.firm), dates), job(None))
        return pd.DataFrame(ranks, frame.index, self.columns_, copy=False)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the ranked columns."""
        check_is_fitted(self)
        return np.array(self.columns_, dtype=object)
