"""Simulated share prices for the firms of a simulated panel."""

import numpy as np
import pandas as pd

from creditrs.credit.scales import NOTCHES

_WEEKS_A_YEAR = 52
# The yearly volatility of a BBB firm's share, and by what share it rises with each worse notch.
_BBB, _BBB_VOLATILITY, _VOLATILITY_A_NOTCH = NOTCHES.index("BBB"), 0.3, 0.09
# A share loses this much of its log price in the year before a downgrade of one notch.
_FALL_A_NOTCH = 0.5


def make_prices(
    panel: pd.DataFrame, listed_share: float = 0.85, random_state: int | None = 0
) -> pd.DataFrame:
    """Simulate weekly share prices for some of a panel's firms.

    The share of a weaker firm is more volatile and less traded, and it falls in the year before a
    downgrade. Prices begin three years before the panel, and end half a year after it.

    Parameters
    ----------
    panel : pandas.DataFrame
        ``firm``, ``date`` and ``rating``, as from `make_rating_panel`.
    listed_share : float
        The share of the firms that have prices.
    random_state : int or None
        Seed.

    Returns
    -------
    pandas.DataFrame
        ``firm``, ``date``, ``adj_close`` and ``volume``.
    """
    rng = np.random.default_rng(random_state)
    first, last = panel["date"].min(), panel["date"].max()
    weeks = pd.date_range(
        first - pd.DateOffset(years=3), last + pd.DateOffset(months=6), freq="W-FRI", unit="us"
    )
    rated = panel.assign(notch=pd.Index(NOTCHES).get_indexer(panel["rating"]))
    history = rated.pivot_table("notch", "date", "firm").ffill().bfill()
    listed = history.loc[:, rng.random(history.shape[1]) < listed_share]
    notches = listed.reindex(weeks, method="ffill").bfill()
    # The market sees each change of rating coming, a little more each week.
    foreseen = notches[::-1].rolling(_WEEKS_A_YEAR, min_periods=1).mean()[::-1].to_numpy()
    habits = rng.normal(0, 0.12, notches.shape[1])
    volatility = _BBB_VOLATILITY * np.exp(_VOLATILITY_A_NOTCH * (foreseen - _BBB) + habits)
    noise = volatility * rng.normal(size=notches.shape) / _WEEKS_A_YEAR**0.5
    prices = 40 * np.exp(noise.cumsum(axis=0) - _FALL_A_NOTCH * (foreseen - foreseen[0]))
    sizes = rng.normal(18, 1, notches.shape[1]) - 0.2 * (foreseen - _BBB)
    traded = rng.lognormal(sizes, 0.3)
    return pd.DataFrame(
        {
            "firm": listed.columns.repeat(len(weeks)),
            "date": np.tile(weeks, notches.shape[1]),
            "adj_close": prices.ravel("F").round(4),
            "volume": (traded / prices).ravel("F").astype(np.int64),
        }
    )
