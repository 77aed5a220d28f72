"""CSMAR: Chinese listed firms, with the parent's own statements and opening balances."""

import re

import pandas as pd

from creditrs.data.excluded import Exclusions
from creditrs.data.layouts.layout import CASH_FLOW, INCOME, TO_DATE, Layout
from creditrs.patterns import Pattern
from creditrs.reading.codes import as_codes
from creditrs.reading.headers import first_of

_PERIOD_ENDS = ("accper", "统计截止日期", "会计期间", "截止日期", "会计截止日期")
_SCOPE = ("typrep", "报表类型", "报表类型编码")

_LINES = {
    "total_assets": "A001000000", "current_assets": "A001100000",
    "cash_at_bank": "A001101000", "short_term_investments": "A001107000",
    "noncurrent_assets": "A001200000", "receivables": "A001111000", "inventory": "A001123000",
    "plant": "A001212000", "total_liabilities": "A002000000", "payables": "A002108000",
    "current_liabilities": "A002100000", "noncurrent_liabilities": "A002200000",
    "short_term_loans": "A002101000", "current_portion": "A002125000", "bonds": "A002203000",
    "bank_loans": "A002201000", "equity": "A003000000", "surplus_reserve": "A003103000",
    "undistributed_profit": "A003105000", "liabilities_and_equity": "A004000000",
    "revenue": "B001101000|B001100000", "cost_of_sales": "B001201000", "tax": "B002100000",
    "costs_with_financing": "B001200000", "interest": "B001211101", "net_income": "B002000000",
    "net_finance_costs": "B001211000", "profit_after_financing": "B001300000",
    "pretax_income": "B001000000", "operating_cash_flow": "C001000000", "capex": "C002006000",
    "plant_depreciation": "D000103000", "amortization": "D000104000",
}  # fmt: skip


def _mark_repeats(frame: pd.DataFrame, reasons: Exclusions) -> None:
    """Leave out what repeats a group's statement, unless the file holds nothing else."""
    if scope := first_of(frame.columns, _SCOPE):
        parent = as_codes(frame[scope]).isin(["B", "b"])
        reasons.add(parent & ~parent.all(), "statement of the parent company alone")
    period = first_of(frame.columns, _PERIOD_ENDS)
    if period and frame[period].dtype.kind == "M":
        opening = frame[period].dt.is_year_start
        reasons.add(opening & ~opening.all(), "opening balance of the year")


LAYOUT = Layout(
    name="CSMAR",
    firm_codes=(("stkcd", "证券代码", "股票代码"),),
    period_ends=_PERIOD_ENDS,
    sectors=("indcd",),
    signature=("stkcd", "accper", "统计截止日期", "会计期间", *_LINES.values()),
    lines=_LINES,
    code=Pattern(r"(?<![A-Z\d])[A-D][\dA-Z]{2}\d{7}(?![A-Z\d])", re.IGNORECASE),
    unit=1,
    currency="CNY",
    flows={INCOME: TO_DATE, CASH_FLOW: TO_DATE},
    year_ends=12,
    blank_is_nil=dict.fromkeys(
        ["short_term_loans", "current_portion", "bank_loans", "bonds"], "total_liabilities"
    ),
    mark_repeats=_mark_repeats,
)
