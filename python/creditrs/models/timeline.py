"""Each row's place in its firm's history."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from creditrs.data.codes import as_codes
from creditrs.data.dates import AmbiguousDatesError, parse_dates, read_date
from creditrs.models.inputs import require


def firm_codes(frame: pd.DataFrame, firm: Any) -> np.ndarray:
    """Number the firms in the order of their names; a row without one is its own firm."""
    if firm is None:
        return np.arange(len(frame))
    require(frame, [firm])
    codes, names = pd.factorize(as_codes(frame[firm]), sort=True)
    unnamed = codes < 0
    codes[unnamed] = len(names) + np.arange(unnamed.sum())
    return codes


def row_dates(frame: pd.DataFrame, date: Any, day_first: bool | None = None) -> np.ndarray:
    """Read the date column as days, or NaT. `day_first` counts only if the column cannot tell."""
    require(frame, [date])
    try:
        dates = parse_dates(frame[date])
    except AmbiguousDatesError:
        if day_first is None:
            raise
        dates = parse_dates(frame[date], day_first)
    return dates.to_numpy("datetime64[D]")


def day_order(texts: pd.Series, dates: np.ndarray) -> bool | None:
    """Tell whether the day came first in `texts`, which read as `dates`; None if neither did."""
    telling = "".join(map(str, texts.iloc[np.flatnonzero(pd.DatetimeIndex(dates).day > 12)[:1]]))
    readable = [order for order in (True, False) if read_date(telling.strip().lower(), order)]
    return readable[0] if len(readable) == 1 else None


@dataclass(frozen=True)
class Timeline:
    """Rows sorted by firm, then date. A row's past is ``order[first[i]:today[i]]``.

    `first` and `today` are indexed, like `order`, by sorted position: they give where the firm's
    rows start, and where its rows of the same date start. A row with no date has no past and is
    in nobody's.
    """

    order: np.ndarray
    first: np.ndarray
    today: np.ndarray

    @classmethod
    def of(cls, firms: np.ndarray, dates: np.ndarray) -> Self:
        """Sort rows by their firm codes and dates."""
        order = np.lexsort((dates, firms))
        firms, dates = firms[order], dates[order]
        new_firm = np.isnat(dates) | (firms != np.roll(firms, 1))
        new_date = new_firm | (dates != np.roll(dates, 1))
        position = np.arange(len(order))
        first, today = (np.maximum.accumulate(position * new) for new in (new_firm, new_date))
        return cls(order, first, today)

    @property
    def depth(self) -> np.ndarray:
        """The number of earlier rows, for each row of the table."""
        return self.unsort(self.today - self.first)

    def unsort(self, values: np.ndarray) -> np.ndarray:
        """Put sorted `values` back in the table's order."""
        result = np.empty_like(values)
        result[self.order] = values
        return result

    def past_sum(self, column: np.ndarray) -> np.ndarray:
        """Add up each row's past. Whole numbers add exactly, so other firms leave no trace."""
        running = np.zeros(len(column) + 1, np.int64)
        np.cumsum(column[self.order], out=running[1:])
        return self.unsort(running[self.today] - running[self.first])
