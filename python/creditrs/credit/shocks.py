"""Shocks: lasting changes to a firm's statement items, and what each carries through to.

A shock is a share of the item's absolute value, so -20% deepens a loss. No tax relief softens it.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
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
_LIQUID, _OWNED = ("cash", "current_assets", "total_assets"), ("equity", "retained_earnings")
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

    Shocks to cash, debt, interest, revenue and EBITDA carry through to other items, and are made in
    that order, each on the result of those before. A year of the profit that they cost then comes
    out of equity and cash. A shock to any other item changes it alone.
    """
    shocked = _Amounts(items)
    for name in [*CARRIED, *sorted(shocks.keys() - CARRIED.keys())]:
        if name not in shocks:
            continue
        if np.isnan(shocked.figure(name)).all():
            raise InputError(
                f"The statements give no {name}, so it cannot be shocked. Add that item, or name "
                "its column with `items`."
            )
        if name in CARRIED:
            CARRIED[name](shocked, shocks[name])
        else:
            shocked.add([name], shocked.share_of(name, shocks[name]))
    _settle(shocked)
    return items.assign(**shocked.changed)


def lacks_item(items: pd.DataFrame, name: str) -> np.ndarray:
    """Mark the rows on which a shock to an item has no figure to act."""
    return np.isnan(_Amounts(items).figure(name))


def item_label(name: str) -> str:
    """Write an item's name as in a sentence."""
    return name.upper() if name.startswith("ebit") else name.replace("_", " ")


@dataclass
class _Amounts:
    """A table of items, with the columns that the shocks have changed so far and their `profit`."""

    given: pd.DataFrame
    changed: dict[str, np.ndarray] = field(default_factory=dict)
    profit: np.ndarray | float = 0.0

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self.given:
            return np.full(len(self.given), np.nan)
        return self.changed.get(name, self.given[name].to_numpy(float, na_value=np.nan))

    def figure(self, name: str) -> np.ndarray:
        """Return what a shock to an item is a share of. EBIT stands in for a missing EBITDA."""
        return _or_else(self[name], self["ebit"]) if name == "ebitda" else self[name]

    def share_of(self, name: str, share: float) -> np.ndarray:
        """Return a share of an item's absolute value, which is 0 where the item is missing."""
        return share * _or_else(np.abs(self.figure(name)), 0)

    def add(self, names: Iterable[str], change: np.ndarray) -> None:
        self.changed |= {name: self[name] + change for name in names if name in self.given}

    def earn(self, names: Iterable[str], change: np.ndarray) -> None:
        self.add(names, change)
        self.profit = self.profit + change


def _gain_cash(items: _Amounts, share: float) -> None:
    """Cash is won or lost outright, so the owners bear it."""
    items.add([*_LIQUID, *_OWNED], items.share_of("cash", share))


def _settle(items: _Amounts) -> None:
    """A change in profit is paid in cash. What the firm has no cash for, it borrows short."""
    borrowed = np.maximum(-items.profit - _or_else(items["cash"], 0).clip(0), 0)
    items.add(_OWNED, np.asarray(items.profit))
    items.add(_LIQUID, items.profit + borrowed)
    items.add(["short_term_debt", "debt", "current_liabilities", "total_liabilities"], borrowed)


def _borrow(items: _Amounts, share: float) -> None:
    """New debt is paid out to the owners, and costs what the old does."""
    borrowed = items.share_of("debt", share)
    items.add(["long_term_debt"], items.share_of("long_term_debt", share))
    items.add(["short_term_debt", "current_liabilities"], items.share_of("short_term_debt", share))
    items.add(["debt", "total_liabilities"], borrowed)
    items.add(["equity"], -borrowed)
    _pay_interest(items, share)


def _pay_interest(items: _Amounts, share: float) -> None:
    paid = items.share_of("interest", share)
    items.add(["interest"], paid)
    items.earn(_BELOW_INTEREST, -paid)


def _sell(items: _Amounts, share: float) -> None:
    """Sales are won or lost at the gross margin, or at EBITDA's where the costs are not given."""
    gross_profit = _or_else(items["revenue"] - items["cost_of_sales"], items["ebitda"])
    # A firm that sells below cost is not helped by selling less.
    earned = share * _or_else(gross_profit.clip(0), 0)
    sold = items.share_of("revenue", share)
    items.add(["revenue"], sold)
    items.add(["cost_of_sales"], sold - earned)
    items.earn(_EARNINGS, earned)


def _earn(items: _Amounts, share: float) -> None:
    items.earn(_EARNINGS, items.share_of("ebitda", share))


# The items whose shocks carry through to others, in the order in which they are made.
CARRIED = {
    "cash": _gain_cash,
    "debt": _borrow,
    "interest": _pay_interest,
    "revenue": _sell,
    "ebitda": _earn,
}


def _or_else(values: np.ndarray, other: np.ndarray | float) -> np.ndarray:
    return np.where(np.isnan(values), other, values)
