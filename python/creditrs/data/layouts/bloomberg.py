"""Bloomberg: fields by mnemonic, and the standardised statements of its FA screen."""

from creditrs.data.layouts.layout import Layout

LAYOUT = Layout(
    name="Bloomberg",
    signature=(
        "BS_TOT_ASSET",
        "SALES_REV_TURN",
        "Accounts & Notes Receiv",
        "Property, Plant & Equip, Net",
    ),
    lines={
        "total_assets": "BS_TOT_ASSET",
        "current_assets": "BS_CUR_ASSET_REPORT",
        "cash": "CASH_AND_MARKETABLE_SECURITIES|C&CE_AND_STI_DETAILED|Cash, Cash Equivalents & STI",
        "cash_at_bank": "BS_CASH_NEAR_CASH_ITEM",
        "short_term_investments": "BS_MKT_SEC_OTHER_ST_INVEST",
        "receivables": "BS_ACCT_NOTE_RCV|Accounts & Notes Receiv",
        "inventory": "BS_INVENTORIES",
        "plant": "BS_NET_FIX_ASSET|Property, Plant & Equip, Net",
        "total_liabilities": "BS_TOT_LIAB2",
        "current_liabilities": "BS_CUR_LIAB",
        "payables": "BS_ACCT_PAYABLE",
        # These are totals, with leases and the current part of long-term debt.
        "short_term_debt": "BS_ST_BORROW|ST Debt",
        "long_term_debt": "BS_LT_BORROW|LT Debt",
        "debt": "SHORT_AND_LONG_TERM_DEBT",
        "equity": "Equity Before Minority Interest",
        "minority_interest": "MINORITY_NONCONTROLLING_INTEREST|Minority/Non Controlling Interest",
        "retained_earnings": "BS_PURE_RETAINED_EARNINGS|BS_RETAIN_EARN",
        "market_value": "HISTORICAL_MARKET_CAP|CUR_MKT_CAP",
        "revenue": "SALES_REV_TURN",
        "cost_of_sales": "IS_COGS_TO_FE_AND_PP_AND_G|Cost of Revenue",
        "depreciation": "CF_DEPR_AMORT",
        "ebit": "IS_OPER_INC",
        "interest": "IS_INT_EXPENSE",
        "tax": "IS_INC_TAX_EXP",
        "operating_cash_flow": "CF_CASH_FROM_OPER",
        "capex": "CAPITAL_EXPEND|CF_CAP_EXPEND_PRPTY_ADD|Acq of Fixed & Intang",
    },
)
