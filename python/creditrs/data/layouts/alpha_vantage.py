"""Alpha Vantage, whose totals of debt often lack a part, or count one twice.

Its short-term debt may include the current portion of long-term debt, and its current debt then has
that twice. So current debt counts only where the total bears it out, and otherwise the larger part.
"""

from creditrs.data.layouts.layout import Layout

LAYOUT = Layout(
    name="Alpha Vantage",
    period_ends=("fiscal date ending",),
    signature=("currentNetReceivables", "costofGoodsAndServicesSold"),
    lines={
        "cash_at_bank": "cashAndCashEquivalentsAtCarryingValue",
        "short_term_debt": "currentDebt",
        "short_term_loans": "shortTermDebt",
        "long_term_debt": "longTermDebtNoncurrent|longTermDebt",
        "vendors_debt": "shortLongTermDebtTotal|Short & Long-Term Debt Total",
        "cost_of_sales": "costOfRevenue",
        "depreciation": "depreciationDepletionAndAmortization",
        "dividends": "dividendPayoutCommonStock|dividendPayout",
    },
    unit=1,
    corrections={
        "short_term_debt": "first(short_term_debt + 0 * positive(0.005 * vendors_debt"
        " - abs(short_term_debt + long_term_debt - vendors_debt)),"
        " positive(max(short_term_loans, current_portion)), short_term_debt)"
    },
)
