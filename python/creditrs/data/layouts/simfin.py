"""SimFin's bulk files, in which costs are negative."""

from creditrs.data.layouts.layout import Layout

LAYOUT = Layout(
    name="SimFin",
    period_ends=("report date",),
    signature=("SimFinId",),
    lines={
        "payables": "Payables & Accruals",
        "short_term_debt": "Short Term Debt",
        "net_interest_income": "Interest Expense, Net",
        "capex": "Change in Fixed Assets & Intangibles",
    },
    unit=1,
    blank_is_nil=dict.fromkeys(["short_term_debt", "long_term_debt"], "total_liabilities"),
)
