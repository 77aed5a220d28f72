"""What vendors call their columns, and which of their rows are not observations."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from creditrs.data.excluded import Exclusions
from creditrs.errors import InputError, setting
from creditrs.reading.cells import dated_columns
from creditrs.reading.codes import as_codes
from creditrs.reading.headers import first_of, key, require, words

CUSIP = ("cusip", "issuer_cusip", "complete_cusip", "ncusip", "cusip6", "cusip8", "cusip9",
         "cusip identifier - historical", "historical cusip")  # fmt: skip
# Each group names one kind of firm code. The more reliable kinds come first.
FIRM_CODES = (
    ("gvkey", "global company key"),
    ("permno", "lpermno", "crsp permanent issue number"),
    ("permco", "lpermco"),
    ("stkcd", "证券代码", "股票代码"),
    ("issuer_id",),
    ("firm", "firm_id", "firm_code"),
    ("company_id", "entity_id", "obligor_id", "borrower_id", "obligor_identifier"),
    ("cik", "cik number", "central index key"),
    ("lei", "legal entity identifier"),
    CUSIP,
    ("isin",),
    ("ticker", "tic", "ticker symbol", "symbol", "exchange ticker symbol - historical"),
    ("company", "company name", "conm", "corporation", "issuer", "issuer name", "obligor", "name"),
    ("id",),
)
FISCAL_QUARTER = ("qdate", "fiscal quarter end")
PUBLIC_DATES = ("public_date", "publication_date", "filing_date", "announcement_date")
PERIOD_ENDS = ("datadate", "accper", "统计截止日期", "会计期间", "period_end", "period_end_date",
               *FISCAL_QUARTER, "adate", "fiscal year end")  # fmt: skip
_PERIODS = ("period", "quarter", "fyear", "fiscal year", "year")
ACTION_DATES = ("rating_date", "rating_action_date", "action_date", "effective_date")
RATINGS = ("splticrm", "S&P Domestic Long Term Issuer Credit Rating", "rating", "credit_rating",
           "long_term_rating", "rating_symbol", "grade")  # fmt: skip
SECTORS = ("sector", "gsector", "gicdesc", "gics sector", "gic sectors", "industry", "indcd")


def firm_column(columns: Iterable[str]) -> str | None:
    """Return the most reliable firm code among the columns."""
    return first_of(columns, [name for kind in FIRM_CODES for name in kind])


def find(table: pd.DataFrame, name: str | None, usual: Iterable[str], role: str, of: str) -> str:
    """Return the column that the user named, or else the one with a usual name."""
    if name is not None:
        return require(table.columns, name, role, of)
    usual = list(usual)
    found = first_of(table.columns, usual)
    if found is None:
        raise InputError(
            f"No column of {of} is recognised as the {role}. Say which of "
            f"{', '.join(map(repr, table.columns[:15]))} it is with "
            f"{setting('rename', {'NAME': usual[0]})}."
        )
    return found


def date_column(table: pd.DataFrame, name: str | None) -> str:
    """Return the date of a table of ratios: the day it became public, if that is given."""
    if name is not None:
        return require(table.columns, name, "the date", "the ratios")
    if (found := usual_date(table)) is None:
        raise InputError("No column of the ratios is recognised as the date. Name it with `date`.")
    return found


def usual_date(table: pd.DataFrame) -> str | None:
    """Find the date of a table of ratios by its name, or as the only column of dates."""
    if named := first_of(table.columns, [*PUBLIC_DATES, "date", *PERIOD_ENDS]):
        return named
    dated = dated_columns(table)
    return dated[0] if len(dated) == 1 else first_of(table.columns, _PERIODS)


def is_period_end(table: pd.DataFrame, date: str) -> bool:
    """Tell whether a parsed date column is the end of the period, not the day it became public."""
    if first_of([date], PERIOD_ENDS + _PERIODS) or re.search(r"fiscal|period|\bend\b", words(date)):
        return True
    # WRDS labels its public date plain "Date", beside the fiscal quarter's end.
    beside = first_of(table.columns, FISCAL_QUARTER)
    if beside or re.search("publi|availab|filing|filed|anno|rdq|公告", key(date)):
        return False
    return bool(pd.Series(table[date].dropna().unique()).dt.is_month_end.mean() > 0.9)


def mark_duplicate_statements(table: pd.DataFrame, reasons: Exclusions) -> None:
    """Leave out the second versions of a statement that CSMAR and Compustat export."""
    if scope := first_of(table.columns, ["typrep", "报表类型", "报表类型编码"]):
        parent = as_codes(table[scope]).isin(["B", "b"])
        reasons.add(parent & ~parent.all(), "statement of the parent company alone")
    period = first_of(table.columns, ["accper"])
    if period and table[period].dtype.kind == "M":
        opening = table[period].dt.is_year_start
        reasons.add(opening & ~opening.all(), "opening balance of the year")
    statement = [first_of(table.columns, [name]) for name in ("gvkey", "datadate")]
    for name, second in (("indfmt", "FS"), ("datafmt", "SUMM_STD")):
        if all(statement) and (column := first_of(table.columns, [name])):
            other = table[column].isin([second])
            paired = (~other).groupby([table[part] for part in statement]).transform("any")
            reasons.add(other & np.asarray(paired, bool), f"repeats its statement as {second}")
