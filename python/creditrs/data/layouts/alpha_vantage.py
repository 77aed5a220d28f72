"""Alpha Vantage, whose current debt includes what it calls short-term debt.

Its total of debt often lacks a part, or counts one twice.
"""

from creditrs.data.layouts.layout import Layout

LAYOUT = Layout(
    name="Alpha Vantage",
    period_ends=("fiscal date ending",),
    signature=("currentNetReceivables", "costofGoodsAndServicesSold"),
    lines={
        "cash_at_bank": "cashAndCashEquivalentsAtCarryingValue",
        "short_term_debt": "currentDebt|shortTermDebt",
        "long_term_debt": "longTermDebtNoncurrent|longTermDebt",
        "vendors_debt": "shortLongTermDebtTotal|Short & Long-Term Debt Total",
        "cost_of_sales": "costOfRevenue",
        "depreciation": "depreciationDepletionAndAmortization",
        "dividends": "dividendPayoutCommonStock|dividendPayout",
    },
    unit=1,
)
