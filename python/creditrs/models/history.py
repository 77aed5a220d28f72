"""Percentile ranks within a firm's own past."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from creditrs.data.dates import day_order
from creditrs.errors import InputError
from creditrs.models.inputs import Schema, as_frame, require
from creditrs.models.threads import map_threads
from creditrs.models.timeline import Timeline, firm_codes, row_dates

# Comparing with each earlier row is fastest up to here; longer histories are split in halves.
_SHORT = 128
_BLOCK = 1 << 15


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
        frame = require(as_frame(X), [self.firm, self.date])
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
        ranks = past_ranks(values, Timeline.of(firm_codes(frame, self.firm), dates))
        return pd.DataFrame(ranks, frame.index, self.columns_, copy=False)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the ranked columns."""
        check_is_fitted(self)
        return np.array(self.columns_, dtype=object)


def past_ranks(values: np.ndarray, timeline: Timeline) -> np.ndarray:
    """Rank every cell of rows x columns among the firm's earlier values of its column."""
    ranks = np.empty(values.shape, order="F")
    blocks = _blocks(timeline)

    def rank(j: int) -> None:
        column = values[:, j][timeline.order]
        lead = np.empty(len(column))
        for rows, today in blocks:
            lead[rows] = _lead(column[rows], today)
        known = ~np.isnan(values[:, j])
        count = timeline.past_sum(known) * known
        with np.errstate(invalid="ignore"):
            ranks[:, j] = (count + timeline.unsort(lead)) / (2 * count)

    map_threads(rank, range(values.shape[1]), worthwhile=len(values) > _BLOCK)
    return ranks


def _blocks(timeline: Timeline) -> list[tuple[np.ndarray, np.ndarray]]:
    """Stack equally long histories as time x firms: positions, and their pasts' lengths."""
    starts, lengths = np.unique(timeline.first, return_counts=True)
    blocks = []
    for length in np.unique(lengths):
        alike = starts[lengths == length]
        for part in np.array_split(alike, min(len(alike), 1 + len(alike) * length // _BLOCK)):
            rows = part + np.arange(length)[:, None]
            blocks.append((rows, timeline.today[rows] - part))
    return blocks


def _lead(values: np.ndarray, today: np.ndarray) -> np.ndarray:
    """Count smaller minus larger values among the first `today` of each history."""
    if len(values) > _SHORT:
        return np.column_stack([_long_lead(*firm) for firm in zip(values.T, today.T, strict=True)])
    lead = np.zeros(values.shape, np.int8)
    today = today.astype(np.int8)
    for time, earlier in enumerate(values[:-1]):
        later = slice(time + 1, None)
        sign = (values[later] > earlier).view(np.int8) - (values[later] < earlier).view(np.int8)
        lead[later] += sign * (today[later] > time)
    return lead


def _long_lead(values: np.ndarray, today: np.ndarray) -> np.ndarray:
    """Do the same for one firm: a past is one block of 2**bit rows for each bit of its length."""
    n = len(values)
    known = ~np.isnan(values)
    level = np.unique(values, return_inverse=True)[1]
    lead = np.zeros(n, np.int64)
    for bit in range(n.bit_length()):
        keys = np.sort(((np.arange(n) >> bit) * n + level)[known])
        rows = np.flatnonzero(known & ((today >> bit) % 2 == 1))
        start = ((today[rows] >> bit) - 1) * n
        key = start + level[rows]
        smaller = keys.searchsorted(key) - keys.searchsorted(start)
        lead[rows] += smaller - (keys.searchsorted(start + n) - keys.searchsorted(key + 1))
    return lead
