"""Refinitiv's standardised statements."""

from creditrs.data.layouts.layout import Layout

LAYOUT = Layout(
    name="Refinitiv",
    signature=("Property/Plant/Equipment, Total - Net", "Notes Payable/Short Term Debt"),
    lines={
        "plant": "Property/Plant/Equipment, Total - Net",
        "short_term_loans": "Notes Payable/Short Term Debt",
        "current_portion": "Current Port. of LT Debt/Capital Leases",
        "depreciation": "Depreciation/Depletion|Depreciation/Amortization",
        "interest": "Interest Expense, Net Non-Operating|Interest Expense, Net - Operating",
    },
)
