"""S&P Capital IQ: statements, and the ratings that replaced Compustat's monthly file in 2017."""

from creditrs.data.layouts.layout import Layout

LAYOUT = Layout(
    name="Capital IQ",
    ratings=("ratingsymbol", "currentratingsymbol"),
    action_dates=("ratingdate", "rdate"),
    period_ends=("iq_period_end", "iq_perioddate_bs"),
    signature=("IQ_TOTAL_ASSETS", "IQ_TOTAL_REV", "EBT Incl. Unusual Items"),
    lines={
        "current_assets": "IQ_TOTAL_CA",
        "cash": "IQ_CASH_ST_INVEST",
        "short_term_investments": "IQ_ST_INVEST",
        "receivables": "IQ_AR|IQ_TOTAL_RECEIV",
        "plant": "IQ_NPPE",
        "current_liabilities": "IQ_TOTAL_CL",
        "current_portion": "IQ_CURRENT_PORT_DEBT|Curr. Port. of LT Debt",
        "retained_earnings": "IQ_RE",
        "gross_profit": "IQ_GP",
        "depreciation": "IQ_DA_CF|IQ_DA|Depreciation & Amort., Total",
        "pretax_income": "EBT Incl. Unusual Items",
        "operating_cash_flow": "IQ_CASH_OPER",
    },
)
