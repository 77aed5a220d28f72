"""Refinitiv's standardised statements, and the fundamentals of its successor LSEG."""

from creditrs.data.layouts.layout import Layout
from creditrs.patterns import Pattern

LAYOUT = Layout(
    name="Refinitiv",
    signature=(
        "Property/Plant/Equipment, Total - Net",
        "Notes Payable/Short Term Debt",
        "Revenue from Business Activities - Total",
        "Debt - Long-Term - Total",
    ),
    lines={
        "plant": "Property/Plant/Equipment, Total - Net|Property Plant & Equipment - Net - Total",
        "receivables": "Accounts & Notes Receivable - Trade - Net|"
        "Loans & Receivables - Net - Short-Term",
        "payables": "Trade Accounts & Trade Notes Payable - Short-Term",
        "short_term_debt": "Short-Term Debt & Current Portion of Long-Term Debt",
        "long_term_debt": "Debt - Long-Term - Total|Total Long Term Debt",
        "equity": "Shareholders' Equity - Attributable to Parent Shareholders - Total",
        "revenue": "Revenue from Business Activities - Total",
        "cost_of_sales": "Cost of Operating Revenue|Cost of Revenues - Total",
        "short_term_loans": "Notes Payable/Short Term Debt",
        "current_portion": "Current Port. of LT Debt/Capital Leases",
        "depreciation": "Depreciation Depletion & Amortization - Cash Flow|"
        "Depreciation/Depletion|Depreciation/Amortization",
        "interest": "Interest Expense, Net Non-Operating|Interest Expense, Net - Operating",
    },
)

# Worldscope's items, which Datastream writes as WC02999 and WRDS as ITEM2999.
_ITEMS = {
    "total_assets": 2999, "current_assets": 2201, "cash": 2001, "receivables": 2051,
    "inventory": 2101, "plant": 2501, "total_liabilities": 3351, "current_liabilities": 3101,
    "payables": 3040, "short_term_debt": 3051, "long_term_debt": 3251, "debt": 3255,
    "equity": 3995, "common_equity": 3501, "minority_interest": 3426, "preferred_stock": 3451,
    "retained_earnings": 3495, "market_value": 8001, "revenue": 1001, "cost_of_sales": 1051,
    "depreciation": 1151, "ebit": 18191, "ebitda": 18198, "interest": 1251, "pretax_income": 1401,
    "tax": 1451, "net_income": 1651, "operating_cash_flow": 4860, "capex": 4601,
}  # fmt: skip
WORLDSCOPE = Layout(
    name="Worldscope",
    signature=("WC02999", "ITEM2999"),
    lines={line: f"WC{number:05}|ITEM{number}" for line, number in _ITEMS.items()},
    code=Pattern(r"\bWC\d{5}\b"),
)
