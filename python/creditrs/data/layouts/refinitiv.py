"""Refinitiv's standardised statements, and the fundamentals of its successor LSEG."""

from creditrs.data.layouts.layout import Layout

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
