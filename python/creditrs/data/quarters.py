"""One row a quarter, from a file that repeats each quarter's figures month by month."""

import numpy as np
import pandas as pd

from creditrs.data.excluded import Exclusions
from creditrs.data.layouts.wrds import FISCAL_QUARTER
from creditrs.data.panel import Panel
from creditrs.reading.dates import parse_dates
from creditrs.reading.headers import first_of


def mark_repeated_quarters(
    table: pd.DataFrame, firms: np.ndarray, date: str, reasons: Exclusions
) -> None:
    """Keep the first row of each fiscal quarter, or calendar quarter, of a monthly file."""
    fiscal = first_of(table.columns.drop(date), FISCAL_QUARTER)
    firms, dates = np.where(reasons.used, firms, -1), table[date]
    if fiscal is not None:
        quarters = Panel(firms, parse_dates(table[fiscal]))
        reasons.add(_later_rows(table, quarters.keys, dates), "repeats its fiscal quarter")
        firms = np.where(quarters.placed, -1, firms)
    elif Panel(firms, dates).usual_gap not in (0, 1):
        return
    if (firms >= 0).any():
        quarters = Panel(firms, dates + pd.offsets.QuarterEnd(0))
        reasons.add(_later_rows(table, quarters.keys, dates), "repeats its calendar quarter")


def _later_rows(table: pd.DataFrame, quarters: np.ndarray, dates: pd.Series) -> np.ndarray:
    """Mark all but the earliest row of each quarter.

    Of several on that date the fullest is taken, and then one by its content, never by its place.
    """
    days, earliest = (
        dates.to_numpy().view(np.int64),
        np.full(len(dates) + 1, np.iinfo(np.int64).max),
    )
    np.minimum.at(earliest, quarters, days)
    later = (quarters >= 0) & (days > earliest[quarters])
    firsts = np.flatnonzero((quarters >= 0) & ~later)
    tied = firsts[np.bincount(quarters[firsts])[quarters[firsts]] > 1]
    rivals = table.iloc[tied]
    content = pd.util.hash_pandas_object(rivals, index=False)
    ranked = tied[np.lexsort((content, rivals.isna().sum(axis=1)))]
    later[ranked[pd.Series(quarters[ranked]).duplicated().to_numpy()]] = True
    return later
