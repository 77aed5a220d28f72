"""The signals of one clean series of prices, worked out from their definitions."""

import numpy as np
import pandas as pd


def signals(prices: pd.Series, traded: pd.Series, day: pd.Timestamp) -> np.ndarray:
    """Both series are indexed by date, in order."""
    known, nothing = prices[:day], np.full(8, np.nan)
    moves = known.index[1:][np.diff(known) != 0]
    if moves.empty or (day - moves[-1]).days > 65:
        return nothing

    def window(days: int) -> pd.Series:
        return known.iloc[np.argmin(abs((known.index[-1] - known.index).days - days)) :]

    def years(part: pd.Series) -> float:
        return (part.index[-1] - part.index[0]).days / 365.25

    quarter, year, three_years = window(91), window(365), window(1096)
    if years(quarter) < 45.5 / 365.25 or years(year) < 182.5 / 365.25:
        return nothing
    return np.array(
        [
            *(np.sqrt(np.sum(np.diff(np.log(part)) ** 2) / years(part))
              for part in (quarter, year, three_years)),
            year.iloc[-1] / year.iloc[0] - 1,
            year.iloc[-1] / three_years.iloc[0] - 1,
            1 - year.iloc[-1] / year.max(),
            1 - year.iloc[-1] / three_years.max(),
            traded[year.index[1:]].sum() / years(year) / 252,
        ]
    )  # fmt: skip
