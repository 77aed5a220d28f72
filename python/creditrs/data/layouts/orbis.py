"""Orbis and its national editions, such as Amadeus and Fame."""

from creditrs.data.layouts.layout import Layout

LAYOUT = Layout(
    name="Orbis",
    signature=(
        "P/L before tax",
        "Operating P/L [EBIT]",
        "P/L for period [Net income]",
        "Operating profit (loss) [EBIT]",
        "Operating revenue (Turnover)",
    ),
    lines={
        "inventory": "Stock",
        "noncurrent_assets": "Fixed assets",
        "payables": "Creditors",
        "short_term_debt": "Loans|Loans & short-term debt",
        "revenue": "Operating revenue (Turnover)",
        "ebit": "Operating P/L [EBIT]|Operating profit (loss) [EBIT]",
        "interest": "Interest paid",
        "pretax_income": "P/L before tax|Profit (loss) before tax [PBT]",
        "net_income": "P/L for period [Net income]|Profit (loss) for the period [Net income]|"
        "P/L after tax|Profit (loss) after tax [PAT]",
    },
)
