"""Chinese statements: under their official names, and under the fields of the data services.

Flows are of the year to date, and "operating profit" is after finance costs.
"""

from dataclasses import replace

import pandas as pd

from creditrs.data.excluded import Exclusions
from creditrs.data.layouts import csmar
from creditrs.data.layouts.layout import Layout

LAYOUT = Layout(
    name="Chinese statements",
    firm_codes=(("股票代码", "公司代码", "上市公司代码_Comcd", "最新股票代码_Lstkcd", "公司代號"),),
    period_ends=("报告日期", "报告日", "报表日期", "截止日期_Enddt"),
    signature=("资产总计", "负债合计", "营业总收入", "利润总额", "经营活动产生的现金流量净额"),
    currency="CNY",
    flows=csmar.LAYOUT.flows,
    year_ends=12,
    blank_is_nil=dict.fromkeys(
        [*csmar.LAYOUT.blank_is_nil, "current_borrowings", "noncurrent_borrowings"],
        "total_liabilities",
    ),
)

# Each line's fields at Tushare, East Money (as AKShare gives them) and Wind.
_FIELDS = {
    "total_assets": "sumasset",
    "current_assets": "sumlasset",
    "total_liabilities": "sumliab",
    "current_liabilities": "sumlliab",
    "cash_at_bank": "money_cap|monetaryfund|MONETARYFUNDS|MONETARY_CAP",
    "short_term_investments": "trad_asset|TRADE_FINASSET_NOTFVTPL|TRADE_FINASSET|"
    "TRADABLE_FIN_ASSETS",
    "receivables": "accounts_receiv|ACCOUNTS_RECE|ACCT_RCV|accountrec",
    "plant": "fix_assets|FIXED_ASSET|fix_assets_total",
    "payables": "acct_payable|ACCOUNTS_PAYABLE|accountpay",
    "short_term_loans": "st_borr|SHORT_LOAN|ST_BORROW",
    "current_portion": "non_cur_liab_due_1y|NONCURRENT_LIAB_1YEAR|NON_CUR_LIAB_DUE_WITHIN_1Y|"
    "nonlliaboneyear",
    "bank_loans": "lt_borr|LONG_LOAN|LT_BORROW",
    "bonds": "bond_payable|BONDS_PAYABLE|bondpay",
    "equity": "total_hldr_eqy_inc_min_int|TOTAL_EQUITY|TOT_SHRHLDR_EQY_INCL_MIN_INT|sumshequity",
    "surplus_reserve": "surplus_rese|SURPLUS_RESERVE|SURPLUS_RSRV",
    "undistributed_profit": "undistr_porfit|UNASSIGN_RPOFIT|UNDISTRIBUTED_PROFIT|retainedearning",
    "revenue": "revenue|OPERATE_INCOME|OPER_REV|total_revenue|TOTAL_OPERATE_INCOME|TOT_OPER_REV|"
    "operatereve|totaloperatereve",
    "cost_of_sales": "oper_cost|OPERATE_COST|LESS_OPER_COST|operateexp",
    "costs_with_financing": "total_cogs|TOTAL_OPERATE_COST|TOT_OPER_COST|totaloperateexp",
    "interest": "fin_exp_int_exp|FE_INTEREST_EXPENSE|STMNOTE_FINEXP",
    "net_finance_costs": "fin_exp|FINANCE_EXPENSE|LESS_FIN_EXP|financeexp",
    "profit_after_financing": "operate_profit|OPER_PROFIT",
    "pretax_income": "total_profit|TOT_PROFIT|sumprofit",
    "net_income": "n_income|NETPROFIT|NET_PROFIT_INCL_MIN_INT_INC|PARENT_NETPROFIT",
    "operating_cash_flow": "n_cashflow_act|NETCASH_OPERATE|NET_CASH_FLOWS_OPER_ACT|"
    "netoperatecashflow",
    "capex": "c_pay_acq_const_fiolta|CONSTRUCT_LONG_ASSET|CASH_PAY_ACQ_CONST_FIOLTA|buyfilassetpay",
    "plant_depreciation": "depr_fa_coga_dpba|FA_IR_DEPR",
    "amortization": "amort_intang_assets|IA_AMORTIZE",
}
_WIND_CONSOLIDATED = 408001000


def _mark_repeats(frame: pd.DataFrame, reasons: Exclusions) -> None:
    """Leave out Tushare's later copies of a statement, and Wind's other types of it."""
    if {"ts_code", "end_date", "update_flag"} <= set(frame.columns):
        rows = frame[["ts_code", "end_date", "update_flag"]].reset_index(drop=True)
        is_later = rows.sort_values("update_flag", kind="stable").duplicated(
            ["ts_code", "end_date"]
        )
        reasons.add(is_later.sort_index().to_numpy(), "restates a period that was filed earlier")
    if "STATEMENT_TYPE" in frame:
        is_main = pd.to_numeric(frame["STATEMENT_TYPE"], errors="coerce") == _WIND_CONSOLIDATED
        reasons.add(~is_main & is_main.any(), "not the consolidated statement as first filed")


SERVICES = replace(
    LAYOUT,
    name="Tushare, AKShare or Wind",
    firm_codes=(("ts_code", "secucode", "s_info_windcode", "wind_code"),),
    period_ends=(),
    public_dates=("ann_date", "notice_date", "ann_dt"),
    signature=(
        "money_cap", "n_income", "n_cashflow_act", "total_hldr_eqy_exc_min_int", "MONETARYFUNDS",
        "TOTAL_OPERATE_INCOME", "NETCASH_OPERATE", "MONETARY_CAP", "TOT_OPER_REV", "sumshequity",
        "totaloperatereve", "netoperatecashflow",
    ),
    lines=_FIELDS,
    unit=1,
    mark_repeats=_mark_repeats,
)  # fmt: skip
