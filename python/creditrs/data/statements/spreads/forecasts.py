"""Telling the last periods of a model from the reported ones, where no heading above them does."""

import numpy as np
import pandas as pd

from creditrs.data.statements.spreads.figures import amounts_in
from creditrs.data.statements.spreads.sections import line_of
from creditrs.data.statements.spreads.sheets import Sheet

# Reported figures have few decimals. A line that has so few in its first period was typed, and a
# later period is computed if this share of such lines has more. One or two figures show nothing.
_TYPED_DECIMALS, _COMPUTED_SHARE, _FEWEST_LONG = 3, 1 / 4, 3
_RATE_DECIMALS, _ROUND_DIGITS, _MANY_YEARS = 3, 3, 3


def forecasts_in(cells: pd.DataFrame, sheets: list[Sheet]) -> tuple[pd.Index, str]:
    """Find a firm's forecasts, and say what shows the first.

    `cells` has the figures of its `sheets` as text, with a row for each period in order.
    """
    years, amounts = cells.index.year, amounts_in(cells, cells.columns)
    revenue = next((row for label, row in amounts.items() if line_of(label) == "revenue"), None)
    headed = years.isin({year for sheet in sheets for year in sheet.forecast_years})
    n_reported = {
        "another spread heads them so": np.flatnonzero(~headed).max(initial=-1) + 1,
        "the balance sheets end years before them": _n_with_balances(years, amounts),
        "their figures have the long decimals of a calculation. Round them to keep them": (
            _n_typed(np.array(list(amounts.values())).reshape(-1, len(cells)).T)
        ),
        "their revenue grows by an exact rate": 0
        if revenue is None
        else _n_before_set_growth(revenue),
    }
    why = min(n_reported, key=lambda reason: n_reported[reason] or len(cells))
    return cells.index[n_reported[why] or len(cells) :], why


def _n_with_balances(years: pd.Index, amounts: dict[str, np.ndarray]) -> int:
    """Count the periods up to the last of several balance sheets, if many years follow it."""
    assets = (row for label, row in amounts.items() if line_of(label) == "total_assets")
    given = np.flatnonzero(np.isfinite(list(assets)).reshape(-1, len(years)).any(axis=0))
    is_outrun = len(given) > 1 and years[-1] - years[given[-1]] >= _MANY_YEARS
    return int(given[-1]) + 1 if is_outrun else len(years)


def _n_typed(figures: np.ndarray) -> int:
    """Count the periods before lines that were typed at first get long decimals for good."""
    is_given = np.abs(figures) > 0
    is_long = is_given & ~np.isclose(figures, figures.round(_TYPED_DECIMALS), rtol=1e-12, atol=0)
    was_typed = ~is_long[is_given.argmax(axis=0), np.arange(figures.shape[1])]
    n_long, n_given = is_long[:, was_typed].sum(axis=1), is_given[:, was_typed].sum(axis=1)
    n_typed = int(np.flatnonzero(n_long < _COMPUTED_SHARE * n_given).max(initial=-1)) + 1
    return n_typed if n_long[n_typed:].sum() >= _FEWEST_LONG else len(figures)


def _n_before_set_growth(revenue: np.ndarray) -> int:
    """Count the periods before revenue, having grown freely, grows by a round rate for good."""
    growth = revenue[1:] / np.where(revenue[:-1] > 0, revenue[:-1], np.nan)
    is_set = np.isclose(growth, growth.round(_RATE_DECIMALS), rtol=1e-12, atol=0) & (growth != 1)
    is_set &= growth > 0
    # A round figure may grow by a round rate by chance.
    is_set &= np.array([float(f"{x:.{_ROUND_DIGITS}g}") != x for x in revenue[:-1]], bool)
    free = np.flatnonzero(~is_set & np.isfinite(growth))
    if not len(free) or not is_set[free[-1] + 1 :][:1].any():
        return len(revenue)
    n_free = int(free[-1]) + 2
    # So may any figure in one period, unless that gives it decimals which the others lack.
    has_decimals = revenue[n_free] % 1 > 0 and not np.nansum(revenue[:n_free] % 1)
    return n_free if has_decimals or is_set[n_free - 1 :].sum() > 1 else len(revenue)
