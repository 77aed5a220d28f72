"""Orbis and its national editions, such as Amadeus and Fame."""

from creditrs.data.layouts.layout import Layout

LAYOUT = Layout(
    name="Orbis",
    signature=("P/L before tax", "Operating P/L [EBIT]", "P/L for period [Net income]"),
    lines={
        "inventory": "Stock",
        "noncurrent_assets": "Fixed assets",
        "payables": "Creditors",
        "short_term_debt": "Loans",
        "revenue": "Operating revenue (Turnover)",
        "ebit": "Operating P/L [EBIT]",
        "interest": "Interest paid",
        "pretax_income": "P/L before tax",
        "net_income": "P/L for period [Net income]|P/L after tax",
    },
)
