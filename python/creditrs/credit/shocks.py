"""Shocks: lasting changes to a firm's statement items, and what each carries through to.

A shock is a share of the item's absolute value, so -20% deepens a loss. No tax relief softens it.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from creditrs.errors import InputError, setting

_HELPFUL = (
    "revenue", "ebitda", "ebit", "pretax_income", "net_income", "operating_cash_flow", "cash",
    "current_assets", "total_assets", "equity", "retained_earnings", "market_value",
)  # fmt: skip
_HARMFUL = (
    "cost_of_sales", "interest", "tax", "capex", "debt", "short_term_debt", "long_term_debt",
    "current_liabilities", "total_liabilities",
)  # fmt: skip
# Whether more of an item is better (+1) or worse (-1) for credit. For others, either may hold.
ITEM_SIGNS = dict.fromkeys(_HELPFUL, 1) | dict.fromkeys(_HARMFUL, -1)

_BELOW_INTEREST = ("pretax_income", "net_income", "operating_cash_flow")
_EARNINGS = ("ebitda", "ebit", *_BELOW_INTEREST)
_NEVER_NEGATIVE = {"revenue", "interest", "debt", "total_assets", "cash", "market_value"}
# A bare number beyond this was more likely meant as a percent: -20 for -20%.
_LARGEST_BARE_SHARE = 5


def read_change(name: Any, change: Any) -> float:
    """Read the size of the shock to `name`, as a share such as -0.2 or as text such as "-20%"."""
    text = str(change).strip().replace("\u2212", "-")
    in_percent = text.endswith("%")
    try:
        share = float(text.removesuffix("%")) / (100 if in_percent else 1)
    except ValueError:
        share = math.nan
    if not math.isfinite(share) or (not in_percent and abs(share) >= _LARGEST_BARE_SHARE):
        raise InputError(
            f"The shock to {name} cannot be {change!r}. Give a percent with its mark, as in "
            f"{setting('shocks', {name: '-20%'})}, or a share such as -0.2."
        )
    if share < -1 and name in _NEVER_NEGATIVE:
        raise InputError(f"{name} cannot fall by more than 100%. Give a smaller shock.")
    return share


def shock_items(items: pd.DataFrame, shocks: Mapping[str, float]) -> pd.DataFrame:
    """Return a table of standard items as it would be under `shocks`.

    Shocks to debt, interest, revenue and EBITDA carry through to other items, and are made in that
    order, each on the result of those before. A shock to any other item changes it alone.
    """
    shocked = items.copy()
    for name in [*CARRIED, *sorted(shocks.keys() - CARRIED.keys())]:
        if name not in shocks:
            continue
        if shocked_figure(items, name).isna().all():
            raise InputError(
                f"The statements give no {name}, so it cannot be shocked. Add that item, or name "
                "its column with `items`."
            )
        if name in CARRIED:
            CARRIED[name](shocked, shocks[name])
        else:
            _add(shocked, [name], _share_of(shocked, name, shocks[name]))
    return shocked


def shocked_figure(items: pd.DataFrame, name: str) -> pd.Series:
    """Return what a shock to an item is a share of. EBIT stands in for a missing EBITDA."""
    figure = items[name] if name in items else pd.Series(np.nan, items.index)
    return figure.fillna(shocked_figure(items, "ebit")) if name == "ebitda" else figure


def item_label(name: str) -> str:
    """Write an item's name as in a sentence."""
    return name.upper() if name.startswith("ebit") else name.replace("_", " ")


def _borrow(items: pd.DataFrame, share: float) -> None:
    """New debt is paid out to the owners, and costs what the old does."""
    borrowed, due_soon = (_share_of(items, name, share) for name in ("debt", "short_term_debt"))
    _add(items, ["long_term_debt"], _share_of(items, "long_term_debt", share))
    _add(items, ["short_term_debt", "current_liabilities"], due_soon)
    _add(items, ["debt", "total_liabilities"], borrowed)
    _add(items, ["equity"], -borrowed)
    _pay_interest(items, share)


def _pay_interest(items: pd.DataFrame, share: float) -> None:
    paid = _share_of(items, "interest", share)
    _add(items, ["interest"], paid)
    _add(items, _BELOW_INTEREST, -paid)


def _sell(items: pd.DataFrame, share: float) -> None:
    """Sales are won or lost at the gross margin, or at EBITDA's where the costs are not given."""
    known = items.reindex(columns=["revenue", "cost_of_sales", "ebitda"])
    gross_profit = (known["revenue"] - known["cost_of_sales"]).fillna(known["ebitda"])
    # A firm that sells below cost is not helped by selling less.
    earned = share * gross_profit.clip(lower=0).fillna(0).to_numpy()
    sold = _share_of(items, "revenue", share)
    _add(items, ["revenue"], sold)
    _add(items, ["cost_of_sales"], sold - earned)
    _add(items, _EARNINGS, earned)


def _earn(items: pd.DataFrame, share: float) -> None:
    _add(items, _EARNINGS, _share_of(items, "ebitda", share))


CARRIED = {"debt": _borrow, "interest": _pay_interest, "revenue": _sell, "ebitda": _earn}


def _share_of(items: pd.DataFrame, name: str, share: float) -> np.ndarray:
    """Return a share of an item's absolute value, which is 0 where the item is missing."""
    return share * shocked_figure(items, name).abs().fillna(0).to_numpy()


def _add(items: pd.DataFrame, names: Any, change: np.ndarray) -> None:
    for name in items.columns.intersection(names):
        items[name] = items[name] + change
