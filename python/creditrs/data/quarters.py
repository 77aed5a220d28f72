"""One row a quarter, from a file that repeats each quarter's figures month by month."""

import numpy as np
import pandas as pd

from creditrs.data.excluded import Exclusions
from creditrs.data.layouts.wrds import FISCAL_QUARTER
from creditrs.data.moments import moments, usual_gap
from creditrs.reading.dates import parse_dates
from creditrs.reading.headers import first_of


def mark_repeated_quarters(
    table: pd.DataFrame, firms: np.ndarray, date: str, reasons: Exclusions, day_first: bool | None
) -> None:
    """Keep the first row of each fiscal quarter, or calendar quarter, of a monthly file."""
    fiscal = first_of(table.columns.drop(date), FISCAL_QUARTER)
    used, dates = reasons.used, table[date]
    if fiscal is None and usual_gap(firms[used], dates[used]) not in (0, 1):
        return
    periods = pd.Series(pd.NaT, table.index, dates.dtype)
    if fiscal is not None:
        periods = parse_dates(table[fiscal], day_first)
    named = periods.notna().to_numpy()
    quarters = moments(firms, periods)
    if not named.all():
        # The two kinds of quarter are numbered apart, by their sign.
        calendar = moments(firms, dates + pd.offsets.QuarterEnd(0))
        quarters = np.where(named, quarters, -1 - calendar)
    repeats = used.copy()
    repeats[_first_rows(table, np.flatnonzero(used), quarters, dates.to_numpy())] = False
    reasons.add(repeats & named, "repeats its fiscal quarter")
    reasons.add(repeats, "repeats its calendar quarter")


def _first_rows(
    table: pd.DataFrame, rows: np.ndarray, groups: np.ndarray, dates: np.ndarray
) -> np.ndarray:
    """Choose the earliest of `rows` in each group.

    Of several on that date the fullest is taken, and then one by its content, never by its place.
    """
    if len(rows) < len(groups):
        groups, dates = groups[rows], dates[rows]
    # Exports come sorted by firm and date, and then need no sorting.
    steps = np.diff(groups)
    if ((steps < 0) | ((steps == 0) & (dates[1:] < dates[:-1]))).any():
        order = np.lexsort((dates, groups))
        rows, dates, steps = rows[order], dates[order], np.diff(groups[order])
    opens = np.r_[True, steps != 0][: len(rows)]
    same_day = np.r_[False, (steps == 0) & (dates[1:] == dates[:-1])][: len(rows)]
    if not same_day.any():
        return rows[opens]

    days = np.cumsum(~same_day)
    earliest = np.isin(days, days[opens])
    rows, days = rows[earliest], days[earliest]
    tied = pd.Series(days).duplicated(keep=False).to_numpy()
    rivals = table.iloc[rows[tied]]
    content = pd.util.hash_pandas_object(rivals, index=False)
    order = np.lexsort((content, rivals.isna().sum(axis=1)))
    chosen = order[~pd.Series(days[tied][order]).duplicated().to_numpy()]
    return np.r_[rows[~tied], rows[tied][chosen]]
