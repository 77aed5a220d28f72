"""Sharadar's core fundamentals, which give each period in up to six dimensions."""

import pandas as pd

from creditrs.data.excluded import Exclusions
from creditrs.data.layouts.layout import Layout

# As reported or most recent, for trailing years, years or quarters. The first that is there counts.
_DIMENSIONS = ("ART", "ARY", "ARQ", "MRT", "MRY", "MRQ")


def _mark_repeats(frame: pd.DataFrame, reasons: Exclusions) -> None:
    """Keep the rows of one dimension."""
    if {"dimension", "datekey"} <= set(frame.columns):
        given = set(frame["dimension"].dropna().unique())
        if main := next((name for name in _DIMENSIONS if name in given), None):
            reasons.add(
                frame["dimension"] != main, f"repeats its period in another way than {main}"
            )


LAYOUT = Layout(
    name="Sharadar",
    period_ends=("reportperiod",),
    signature=("assetsc", "liabilitiesc", "cashneq"),
    lines={
        "current_assets": "assetsc", "cash_at_bank": "cashneq", "plant": "ppnenet",
        "short_term_investments": "investmentsc", "current_liabilities": "liabilitiesc",
        "short_term_debt": "debtc", "long_term_debt": "debtnc", "retained_earnings": "retearn",
        "cost_of_sales": "cor", "depreciation": "depamor", "operating_cash_flow": "ncfo",
        "dividends": "ncfdiv",
    },
    unit=1,
    mark_repeats=_mark_repeats,
)  # fmt: skip
