"""The signals from share prices, beside the same in pandas. Both start from a DataFrame.

Ours also looks for splits, misprints and repeated days, which the peers do not.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from accuracy_data import public_tables, with_signals
from creditrs.credit.ratios.market import SHARE_SIGNALS
from harness import Row, public_file, race

WINDOWS = {"3m": "91D", "1y": "365D", "3y": "1096D"}


def by_rolling(rows: pd.DataFrame, prices: pd.DataFrame) -> pd.DataFrame:
    """Roll windows over every day, and join the rows to them as of their dates."""
    prices = prices[prices["ticker"].isin(rows["firm"].unique())].set_index("date")
    firms, close = prices["ticker"], prices["close"].astype(float)
    squares = np.log(close).groupby(firms).diff() ** 2
    daily = pd.DataFrame({"close": close, "squares": squares, "traded": close * prices["volume"]})

    def rolling(column: str, span: str, closed: str = "right") -> pd.api.typing.RollingGroupby:
        return daily[column].groupby(firms).rolling(WINDOWS[span], closed=closed)

    found = {f"volatility_{s}": np.sqrt(252 * rolling("squares", s).mean()) for s in WINDOWS}
    for span, name in (("1y", "share_return"), ("3y", "share_return_3y")):
        found[name] = close.to_numpy() / rolling("close", span, "both").first() - 1
        found[f"drawdown_{span}"] = 1 - close.to_numpy() / rolling("close", span, "both").max()
    found["value_traded"] = rolling("traded", "1y").mean()
    signals = pd.DataFrame({name: values.to_numpy() for name, values in found.items()})
    signals = signals.assign(date=prices.index, code=firms.cat.codes.to_numpy(np.int64))
    asked = rows.assign(code=firms.cat.categories.get_indexer(rows["firm"])).sort_values("date")
    joined = pd.merge_asof(
        asked, signals.sort_values("date"), on="date", by="code", tolerance=pd.Timedelta(days=65)
    )
    return joined.set_axis(asked.index).loc[rows.index]


def by_slicing(rows: pd.DataFrame, prices: pd.DataFrame) -> pd.DataFrame:
    """Slice the firm's series for each row, which is the quicker way where rows are few."""
    series = dict(iter(prices.set_index("date").groupby("ticker")))

    def signals(firm: str, day: pd.Timestamp) -> list[float]:
        if firm not in series:
            return []
        parts = [series[firm].loc[day - pd.Timedelta(span) : day] for span in WINDOWS.values()]
        closes = [part["close"].to_numpy(float) for part in parts]
        if len(closes[0]) < 2:
            return []
        return [
            *(np.sqrt(252 * np.mean(np.diff(np.log(close)) ** 2)) for close in closes),
            *(close[-1] / close[0] - 1 for close in closes[1:]),
            *(1 - close[-1] / close.max() for close in closes[1:]),
            np.mean(closes[1] * parts[1]["volume"].to_numpy()),
        ]

    return pd.DataFrame(map(signals, rows["firm"], rows["date"]), rows.index, SHARE_SIGNALS)


def run() -> Iterator[Row]:
    if not (path := public_file("us_prices.parquet")):
        return
    prices = pd.read_parquet(path).astype({"date": "datetime64[us]"})
    rated = dict(public_tables())["delwadia"][["firm", "date"]]
    quarter_ends = pd.date_range("2007-03-31", "2017-09-30", freq="QE", unit="us")
    every = pd.MultiIndex.from_product([prices["ticker"].unique().tolist(), quarter_ends])
    for rows in (rated, every.to_frame(index=False, name=["firm", "date"])):
        peers = {"pandas, rolling": by_rolling} | ({"slicing": by_slicing} if rows is rated else {})
        ours = with_signals(rows, prices)[SHARE_SIGNALS]
        for peer in peers.values():
            # The peers count a year as 252 days, and begin a window up to a weekend later.
            gaps = (peer(rows, prices)[SHARE_SIGNALS] - ours).abs().median() / ours.std()
            assert (gaps < 0.02).all(), gaps
        yield race(
            f"Signals for {len(rows):,} rows, from {len(prices):,} prices",
            partial(with_signals, rows, prices),
            {name: partial(peer, rows, prices) for name, peer in peers.items()},
            target=10,
        )
