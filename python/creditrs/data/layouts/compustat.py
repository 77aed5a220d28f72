"""Compustat: statements in several versions, and S&P's ratings month by month until 2017."""

from typing import Any

import numpy as np
import pandas as pd

from creditrs.credit.items import LINES
from creditrs.data.excluded import Exclusions
from creditrs.data.layouts.layout import CASH_FLOW, QUARTER, TO_DATE, YEAR, Layout
from creditrs.patterns import Pattern
from creditrs.reading.codes import map_distinct
from creditrs.reading.headers import first_of

_FIRM = ("gvkey", "global company key")
_PERIOD_END = ("datadate", "data date")
_RATING = ("splticrm", "S&P Domestic Long Term Issuer Credit Rating")
# The columns that tell the versions of one statement apart, each with the version that counts.
_MAIN_VERSIONS = {
    ("indfmt", "industry format"): "INDL",
    ("datafmt", "data format"): "STD",
    ("consol", "level of consolidation - company annual descriptor"): "C",
}

# Each line's annual mnemonics, in lower case, and the labels that follow each.
_LINES = {
    "total_assets": "at|Assets - Total",
    "current_assets": "act|Current Assets - Total",
    "cash": "che|Cash and Short-Term Investments",
    "receivables": "rect|Receivables - Total",
    "inventory": "invt|Inventories - Total",
    "plant": "ppent|Property, Plant and Equipment - Total (Net)",
    "total_liabilities": "lt|Liabilities - Total",
    "current_liabilities": "lct|Current Liabilities - Total",
    "payables": "ap|Accounts Payable - Trade|Account Payable/Creditors - Trade",
    "short_term_debt": "dlc|Debt in Current Liabilities - Total|Debt in Current Liabilities",
    "long_term_debt": "dltt|Long-Term Debt - Total",
    "equity": "seq|Stockholders Equity - Parent|Stockholders Equity > Parent > Index Fundamental > "
    "Quarterly|ceq|Common/Ordinary Equity - Total",
    "total_equity": "teq|Stockholders Equity - Total",
    "liabilities_and_equity": "lse|Liabilities and Stockholders Equity - Total",
    "retained_earnings": "re|Retained Earnings",
    "preferred_stock": "pstk|Preferred/Preference Stock (Capital) - Total",
    "minority_interest": "mibt|Noncontrolling Interests - Total - Balance Sheet|"
    "mib|Noncontrolling Interest (Balance Sheet)",
    "deferred_taxes": "txditc|Deferred Taxes and Investment Tax Credit",
    "market_value": "mkvalt|Market Value - Total - Fiscal|Market Value - Total",
    "share_price": "prcc_f|Price Close - Annual - Fiscal|Price Close - Quarter",
    "shares": "csho|Common Shares Outstanding",
    "revenue": "sale|Sales/Turnover (Net)|revt|Revenue - Total",
    "cost_of_sales": "cogs|Cost of Goods Sold",
    "gross_profit": "gp|Gross Profit (Loss)",
    "overheads": "xsga|Selling, General and Administrative Expense",
    "costs_before_depreciation": "xopr|Operating Expenses - Total",
    "ebitda": "ebitda|Earnings Before Interest|oibdp|Operating Income Before Depreciation|"
    "Operating Income Before Depreciation - Quarterly",
    "depreciation": "dp|Depreciation and Amortization|Depreciation and Amortization - Total",
    "ebit": "ebit|Earnings Before Interest and Taxes|oiadp|Operating Income After Depreciation|"
    "Operating Income After Depreciation - Quarterly",
    "interest": "xint|Interest and Related Expense - Total",
    "pretax_income": "pi|Pretax Income",
    "tax": "txt|Income Taxes - Total",
    "net_income": "ib|Income Before Extraordinary Items|ni|Net Income (Loss)",
    "dividends": "dvc|Dividends Common/Ordinary",
    "operating_cash_flow": "oancf|Operating Activities - Net Cash Flow",
    "capex": "capx|Capital Expenditures",
}


def _forms(line: str) -> dict[str, str | None]:
    """List a line's headers, with the quarterly mnemonics, and say what each one's flows cover."""
    forms: dict[str, str | None] = {}
    for header in _LINES[line].split("|"):
        stem, is_mnemonic = header.removesuffix("_f"), header.islower()
        forms |= {header: YEAR, stem + "q": QUARTER} if is_mnemonic else {header: None}
        forms |= {stem + "y": TO_DATE} if is_mnemonic and LINES[line].is_flow else {}
    return forms


def _mark_repeats(frame: pd.DataFrame, reasons: Exclusions) -> None:
    """Leave out a statement's other versions, wherever the main one is there too."""
    firms = (*_FIRM, "tic", "ticker symbol", "cusip", "cik", "conm")
    periods = (*_PERIOD_END, "fyear", "data year - fiscal")
    statement = [first_of(frame.columns, names) for names in (firms, periods)]
    if not all(statement):
        return
    for headers, main in _MAIN_VERSIONS.items():
        if (column := first_of(frame.columns, headers)) is None:
            continue
        versions = map_distinct(frame[column], lambda value: str(value).strip().upper())
        others = sorted(set(versions.dropna().unique()) - {main})
        if not others:
            continue
        is_main = versions.isin([main]) & reasons.used
        has_main = is_main.groupby([frame[part] for part in statement]).transform("any")
        for other in others:
            repeats = versions.isin([other]) & np.asarray(has_main, bool)
            reasons.add(repeats, f"repeats its statement as {other}")
    _mark_other_calendar(frame, statement, reasons)


def _mark_other_calendar(frame: pd.DataFrame, statement: list[Any], reasons: Exclusions) -> None:
    """Keep one of the two rows that a quarter has when its firm changes the fiscal year.

    Compustat gives a calendar quarter only to the row that counts. Without that, the last is kept.
    """
    quarter = first_of(frame.columns, ["fqtr", "fiscal quarter", "datafqtr"])
    if quarter is None or not first_of(statement, _PERIOD_END):
        return
    rows = frame.reset_index(drop=True)[reasons.used]
    if calendar := first_of(frame.columns, ["datacqtr", "calendar data year and quarter"]):
        rows = rows.iloc[np.argsort(rows[calendar].notna().to_numpy(), kind="stable")]
    is_other = rows.duplicated(statement, keep="last")
    is_other &= ~rows.duplicated([*statement, quarter], keep=False)
    marks = is_other.reindex(range(len(frame)), fill_value=False).to_numpy()
    reasons.add(marks, "repeats its quarter under another fiscal year")


LAYOUT = Layout(
    name="Compustat",
    firm_codes=(_FIRM,),
    period_ends=_PERIOD_END,
    ratings=_RATING,
    sectors=("gsector", "gic sectors"),
    signature=("Assets - Total", "Sales/Turnover (Net)"),
    lines={line: "|".join(_forms(line)) for line in _LINES},
    code=Pattern(r"(?<=^\()\w+(?=\) )|(?<= \()\w+(?=\)$)|^\w+(?= -- )"),
    unit=1e6,
    flows={CASH_FLOW: TO_DATE}
    | {header: span for line in _LINES for header, span in _forms(line).items() if span},
    mark_repeats=_mark_repeats,
)
