"""Alpha Vantage, whose totals of debt often lack a part, or count one twice.

Its short-term debt may include the current portion of long-term debt, and its current debt then has
that twice. So current debt counts only where the total bears it out, and otherwise the larger part.
"""

from creditrs.data.layouts.layout import Layout


def _borne_out(due: str) -> str:
    """Spell a formula that is the debt `due` within a year, where the total agrees with it."""
    return (
        f"{due} + 0 * positive(0.001 * vendors_debt - abs({due} + long_term_debt - vendors_debt))"
    )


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
        "short_term_debt": f"first({_borne_out('short_term_debt')},"
        f" {_borne_out('short_term_loans + current_portion')},"
        " positive(max(short_term_loans, current_portion)), short_term_debt)"
    },
)
