"""Simulated financial statements that balance, with ratings and later defaults."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from creditrs.credit.scales import NOTCHES

_TAX_RATE = 0.25
_WORST = NOTCHES.index("CC")
Year = dict[str, np.ndarray]


class _Traits(NamedTuple):
    """What lasts of a firm. Each sector has typical values."""

    margin: np.ndarray  # EBITDA over revenue
    overheads: np.ndarray  # This and the next two are shares of revenue too.
    plant: np.ndarray
    inventory: np.ndarray
    cyclicality: np.ndarray


_SECTORS = {
    "Chemicals": (0.17, 0.12, 0.55, 0.13, 1.2),
    "Machinery": (0.14, 0.17, 0.25, 0.17, 1.3),
    "Retail": (0.08, 0.21, 0.20, 0.12, 0.7),
    "Software": (0.24, 0.40, 0.10, 0.01, 0.8),
    "Utilities": (0.30, 0.10, 1.70, 0.04, 0.3),
}

# The hard cases: the assets of the tiny firm, and the share that the failing one writes off.
_TINY_ASSETS, _WRITTEN_OFF = 0.5, 0.6


def make_statements(
    n_firms: int = 200, n_years: int = 8, random_state: int | None = 0
) -> pd.DataFrame:
    """Simulate annual statements in millions, each with a rating and what followed.

    Profits that are not paid out add to equity, and debt funds the rest, so every balance sheet
    balances. The rating follows size, leverage, coverage and margin with a lag, and a judgement
    that the statements do not show. Weak firms default, and then file no more.

    Parameters
    ----------
    n_firms : int
        Number of firms.
    n_years : int
        Length of the longest history. The last year ends on 31 December 2023.
    random_state : int or None
        Seed.

    Returns
    -------
    pandas.DataFrame
        ``firm``, ``period_end``, ``sector``, ``rating``, ``defaulted`` and 22 standard items,
        sorted by firm and year. ``defaulted`` is 1 if the firm defaulted in the next year. It is
        from after the rating, so drop it from a study of ratings.
    """
    rng = np.random.default_rng(random_state)
    sectors = rng.integers(len(_SECTORS), size=n_firms)
    typical = np.array(list(_SECTORS.values()))[sectors].T
    traits = _Traits(*(typical * rng.lognormal(0, 0.22, typical.shape)))
    appetite = rng.lognormal(np.log(2.4), 0.62, n_firms).clip(0.2, 8)  # For debt, over EBITDA.
    judgement = rng.normal(0, 0.9, n_firms)

    year = _opening(rng, traits, appetite)
    notch, is_alive = _deserved(year, traits) + judgement, np.ones(n_firms, bool)
    frames = []
    for end in pd.date_range(end="2023-12-31", periods=n_years, freq="YE", unit="us"):
        year = _next_year(rng, year, traits, appetite, notch)
        deserved = _deserved(year, traits) + judgement + rng.normal(0, 0.4, n_firms)
        # An agency waits for a clear gap, and then closes most of it.
        gap = deserved - notch
        notch = (notch + np.where(np.abs(gap) > 0.9, 0.7 * gap, 0)).round().clip(0, _WORST)
        defaults = rng.random(n_firms) < 1 / (1 + np.exp(-0.6 * (deserved - 18)))
        labels = {
            "firm": np.char.mod("F%04d", np.arange(n_firms) + 1),
            "period_end": end,
            "sector": np.array(list(_SECTORS))[sectors],
            "rating": np.array(NOTCHES)[notch.astype(int)],
            "defaulted": defaults.astype(int),
        }
        frames.append(pd.DataFrame(labels | _as_reported(year))[is_alive])
        is_alive &= ~defaults
    return pd.concat(frames).sort_index(kind="stable").reset_index(drop=True)


def _opening(rng: np.random.Generator, traits: _Traits, appetite: np.ndarray) -> Year:
    """Draw the year before the first, which only serves as an opening balance."""
    revenue = rng.lognormal(np.log(2500), 1.25, len(appetite))
    ebitda = traits.margin * revenue
    year = {"revenue": revenue, "ebitda": ebitda, "debt": appetite * ebitda}
    year["cash"] = revenue * rng.lognormal(np.log(0.07), 0.6, len(revenue))
    year["plant"] = traits.plant * revenue
    year["goodwill"] = ebitda * rng.uniform(1, 4, len(revenue)) + 0.4 * year["debt"]
    year["rate"] = rng.lognormal(np.log(0.048), 0.3, len(revenue))
    year["interest"] = year["rate"] * year["debt"]
    year["due_soon"] = rng.beta(2, 12, len(revenue))
    year |= _working_capital(revenue, traits)
    year["equity"] = _operating_capital(year) + year["cash"] - year["debt"]
    year["retained_earnings"] = year["equity"] - 0.15 * revenue * rng.random(len(revenue))
    return year


def _next_year(
    rng: np.random.Generator, last: Year, traits: _Traits, appetite: np.ndarray, notch: np.ndarray
) -> Year:
    n_firms = len(notch)
    demand = traits.cyclicality * (rng.normal(0, 0.035) + rng.normal(0, 0.06, n_firms))
    revenue = last["revenue"] * np.exp(0.03 + demand)
    # Margins move with demand, and drift back to the firm's own.
    margin = 0.7 * last["ebitda"] / last["revenue"] + 0.3 * traits.margin
    margin += 0.15 * demand + 0.08 * traits.margin * rng.standard_t(3, n_firms).clip(-8, 4)
    year = {"revenue": revenue, "ebitda": margin * revenue, "goodwill": last["goodwill"]}
    year["cost_of_sales"] = revenue * np.maximum(1 - traits.overheads - margin, 0.05)
    year["depreciation"] = 0.07 * last["plant"] + 0.005 * revenue
    # Most debt was issued years ago, so its cost says little about today's rating.
    market_rate = (0.03 + 0.002 * notch) * rng.lognormal(0, 0.25, n_firms)
    year["rate"] = 0.85 * last["rate"] + 0.15 * market_rate
    year["interest"] = year["rate"] * last["debt"]
    year["pretax_income"] = year["ebitda"] - year["depreciation"] - year["interest"]
    year["tax"] = _TAX_RATE * np.maximum(year["pretax_income"], 0)
    year["net_income"] = year["pretax_income"] - year["tax"]

    expansion = 0.4 * (traits.plant * revenue - last["plant"])
    year["capex"] = np.maximum(year["depreciation"] + expansion, 0.3 * year["depreciation"])
    year["plant"] = last["plant"] + year["capex"] - year["depreciation"]
    year |= _working_capital(revenue * rng.lognormal(0, 0.04, n_firms), traits)
    invested = _operating_capital(year) - _operating_capital(last)
    year["operating_cash_flow"] = year["net_income"] - invested + year["capex"]

    # Owners take what keeps debt near their appetite. Lenders fund a shortfall.
    free_cash_flow = year["operating_cash_flow"] - year["capex"]
    usual_cash = 0.08 * revenue * np.clip(margin / traits.margin, 0.2, 1.5)
    year["cash"] = (0.75 * last["cash"] + 0.25 * usual_cash) * rng.lognormal(0, 0.2, n_firms)
    spare = free_cash_flow - (year["cash"] - last["cash"])
    borrowing = 0.3 * (appetite * traits.margin * revenue - last["debt"])
    payout = np.maximum(spare + borrowing, 0)
    year["debt"] = last["debt"] - spare + payout
    for name in ("equity", "retained_earnings"):
        year[name] = last[name] + year["net_income"] - payout
    year["due_soon"] = 0.6 * last["due_soon"] + 0.4 * rng.beta(2, 12, n_firms)
    return year


def _working_capital(revenue: np.ndarray, traits: _Traits) -> Year:
    return {
        "receivables": (0.08 + 0.2 * traits.overheads) * revenue,
        "inventory": traits.inventory * revenue,
        "payables": (0.05 + 0.3 * traits.inventory) * revenue,
        "accruals": 0.06 * revenue,
        "provisions": 0.08 * revenue,
    }


def _operating_capital(year: Year) -> np.ndarray:
    """Sum what debt and equity must fund, apart from cash."""
    assets = year["plant"] + year["goodwill"] + year["receivables"] + year["inventory"]
    return assets - year["payables"] - year["accruals"] - year["provisions"]


def _deserved(year: Year, traits: _Traits) -> np.ndarray:
    """Give the notch that the figures deserve, counting from 0 for AAA."""
    earnings = np.maximum(year["ebitda"], 0.01 * year["revenue"])
    leverage = np.log(0.5 + year["debt"] / earnings)
    burden = np.minimum(year["interest"] / earnings, 1.2)
    size = np.log(year["revenue"] / 2500)
    cushion = np.log(year["cash"] / year["revenue"] / 0.08)
    margin = earnings / year["revenue"] - 0.15
    steadiness = np.log(traits.cyclicality)
    return 6.2 + 2.6 * leverage + 3 * burden - 1.1 * size - 0.4 * cushion - 5 * margin + steadiness


def _as_reported(year: Year) -> Year:
    """Round the lines, and add the totals up from the rounded ones."""
    line = {name: values.round(1) for name, values in year.items()}
    short_term_debt = (year["due_soon"] * year["debt"]).round(1)
    current_assets = line["cash"] + line["receivables"] + line["inventory"]
    assets = current_assets + line["plant"] + line["goodwill"]
    liabilities = line["payables"] + line["accruals"] + line["provisions"] + line["debt"]
    pretax_income = line["ebitda"] - line["depreciation"] - line["interest"]
    reported = {
        **{name: line[name] for name in ("cash", "receivables", "inventory")},
        "current_assets": current_assets,
        "plant": line["plant"],
        "total_assets": assets,
        "payables": line["payables"],
        "short_term_debt": short_term_debt,
        "current_liabilities": line["payables"] + line["accruals"] + short_term_debt,
        "long_term_debt": line["debt"] - short_term_debt,
        "total_liabilities": liabilities,
        "retained_earnings": line["retained_earnings"],
        "equity": assets - liabilities,
        **{name: line[name] for name in ("revenue", "cost_of_sales", "ebitda", "depreciation")},
        "interest": line["interest"],
        "pretax_income": pretax_income,
        "net_income": pretax_income - line["tax"],
        "operating_cash_flow": line["operating_cash_flow"],
        "capex": line["capex"],
    }
    return {name: values.round(1) for name, values in reported.items()}


def with_hard_cases(statements: pd.DataFrame) -> pd.DataFrame:
    """Make the last firm of some simulated statements tiny, and let the largest other one fail.

    In its last year that firm writes off most of its assets that are not current.
    """
    frame = statements.copy()
    is_tiny = frame["firm"] == frame["firm"].iloc[-1]
    amounts = frame.select_dtypes("float").columns
    frame.loc[is_tiny, amounts] *= _TINY_ASSETS / frame["total_assets"].iloc[-1]
    latest = frame[~is_tiny].drop_duplicates("firm", keep="last")
    row = latest["total_assets"].idxmax()
    lost = frame.loc[row, "total_assets"] - frame.loc[row, "current_assets"]
    hit = ["total_assets", "equity", "retained_earnings", "pretax_income", "net_income"]
    frame.loc[row, hit] -= round(_WRITTEN_OFF * lost, 1)
    frame.loc[row, "plant"] = round((1 - _WRITTEN_OFF) * frame.loc[row, "plant"], 1)
    return frame
