"""Percentile ranks within a firm's own past."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from creditrs.errors import InputError
from creditrs.models.features.schema import Schema, as_frame, require
from creditrs.models.features.timeline import Timeline, firm_codes, row_dates
from creditrs.reading.dates import day_order
from creditrs.threads import map_threads

# Comparing with each earlier row is fastest up to here; longer histories are split in halves.
_SHORT = 128
_BLOCK_CELLS = 1 << 16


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
    ranks = np.empty(values.shape)

    def rank(block: tuple[np.ndarray, np.ndarray]) -> None:
        starts, lengths = block
        # Time x firms. A shorter history repeats its last row, which is in nobody's past.
        sorted_rows = starts + np.arange(lengths.max())[:, None].clip(max=lengths - 1)
        rows, today = timeline.order[sorted_rows], timeline.today[sorted_rows] - starts
        cells = values[rows]
        known = ~np.isnan(cells)
        before = known.cumsum(axis=0, dtype=np.int32) - known
        count = before[today, np.arange(len(starts))] * known
        with np.errstate(invalid="ignore"):
            ranks[rows] = (count + _lead(cells, today)) / (2 * count)

    map_threads(rank, _blocks(timeline, values.shape[1]))
    return ranks


def _blocks(timeline: Timeline, width: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Group histories of like length, to fit the cache: where each starts, and its length."""
    starts, lengths = np.unique(timeline.first, return_counts=True)
    longest_first = np.argsort(-lengths, kind="stable")
    blocks = []
    while len(longest_first):
        size = 1 + _BLOCK_CELLS // (lengths[longest_first[0]] * max(1, width))
        firms, longest_first = longest_first[:size], longest_first[size:]
        blocks.append((starts[firms], lengths[firms]))
    return blocks


def _lead(cells: np.ndarray, today: np.ndarray) -> np.ndarray:
    """In time x firms x columns, count smaller minus larger values among the first `today`."""
    lead = np.zeros(cells.shape, np.int64 if len(cells) > _SHORT else np.int8)
    if len(cells) > _SHORT:
        for firm, j in np.ndindex(cells.shape[1:]):
            lead[:, firm, j] = _long_lead(cells[:, firm, j], today[:, firm])
        return lead
    past = np.broadcast_to(today[:, :, None], cells.shape).astype(np.int8, order="C")
    for time, earlier in enumerate(cells[:-1]):
        later = slice(time + 1, None)
        sign = (cells[later] > earlier).view(np.int8) - (cells[later] < earlier).view(np.int8)
        lead[later] += sign * (past[later] > time).view(np.int8)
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
