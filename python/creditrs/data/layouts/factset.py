"""FactSet's fundamentals, by the names of their fields."""

from creditrs.data.layouts.layout import Layout

LAYOUT = Layout(
    name="FactSet",
    signature=("FF_ASSETS", "FF_SALES"),
    lines={
        "current_assets": "FF_ASSETS_CURR", "cash": "FF_CASH_ST", "receivables": "FF_RECEIV_ST",
        "inventory": "FF_INVEN", "plant": "FF_PPE_NET", "current_liabilities": "FF_LIABS_CURR",
        "payables": "FF_PAY_ACCT", "short_term_debt": "FF_DEBT_ST", "long_term_debt": "FF_DEBT_LT",
        "ebitda": "FF_EBITDA_OPER", "depreciation": "FF_DEP_AMORT_EXP", "ebit": "FF_EBIT_OPER",
        "pretax_income": "FF_PTX_INC", "operating_cash_flow": "FF_OPER_CF",
    },
)  # fmt: skip
