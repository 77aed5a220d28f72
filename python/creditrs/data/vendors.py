"""Finding a table's firm and date by the names of all vendors' layouts."""

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

from creditrs.data.excluded import Exclusions
from creditrs.data.layouts import LAYOUTS
from creditrs.data.layouts.wrds import FISCAL_QUARTER
from creditrs.errors import InputError
from creditrs.patterns import Pattern
from creditrs.reading.cells import dated_columns
from creditrs.reading.headers import first_of, key, named_column, plain, words

# The headers of a firm's founding or listing, which dates no row.
FOUNDED = Pattern(
    r"found|incorp|establ|grundung|creation|constituc|fundac|\b(ipo|list(ed|ing)|birth)\b|成立|上市|설립"
)


def _of_all_layouts(field: str) -> tuple[Any, ...]:
    return tuple(name for layout in LAYOUTS for name in getattr(layout, field))


FIRM_CODES: tuple[tuple[str, ...], ...] = _of_all_layouts("firm_codes")
PUBLIC_DATES: tuple[str, ...] = _of_all_layouts("public_dates")
PERIOD_ENDS: tuple[str, ...] = _of_all_layouts("period_ends")
ACTION_DATES: tuple[str, ...] = _of_all_layouts("action_dates")
RATINGS: tuple[str, ...] = _of_all_layouts("ratings")
# A column that is called just that is the user's own choice, and comes before a vendor's.
SECTORS: tuple[str, ...] = ("sector", *_of_all_layouts("sectors"))
YEARS = ("fyear", "fiscal year", "year", "fy", "geschäftsjahr", "jahr", "exercice", "année",
         "annee", "ejercicio", "año", "ano", "anno", "jaar", "rok", "год", "会计年度", "年度",
         "年份", "회계연도", "연도")  # fmt: skip
_PERIODS = ("period", "quarter", *YEARS)
# With this share of month ends, a date of unknown name is taken for the end of a period.
_MONTH_ENDS = 0.9


def firm_column(columns: Iterable[str]) -> str | None:
    """Return the most reliable firm code among the columns."""
    return first_of(columns, [name for kind in FIRM_CODES for name in kind])


def date_column(table: pd.DataFrame, name: str | None) -> str:
    """Return the date of a table of ratios: the one named, or else the usual one."""
    if name is not None:
        return named_column(table.columns, name, "the date", "the ratios")
    if (found := usual_date(table)) is None:
        raise InputError("No column of the ratios is recognised as the date. Name it with `date`.")
    return found


def usual_date(table: pd.DataFrame) -> str | None:
    """Find the date of a table of figures: the day it became public, if that is given."""
    if named := first_of(table.columns, [*PUBLIC_DATES, "date", *PERIOD_ENDS]):
        return named
    dated = [name for name in dated_columns(table) if not FOUNDED.search(plain(name))]
    return dated[0] if len(dated) == 1 else first_of(table.columns, _PERIODS)


def is_period_end(table: pd.DataFrame, date: str) -> bool:
    """Tell whether a parsed date column is the end of the period, not the day it became public."""
    if first_of([date], PERIOD_ENDS + _PERIODS) or re.search(r"fiscal|period|\bend\b", words(date)):
        return True
    # WRDS labels its public date plain "Date", beside the fiscal quarter's end.
    beside = first_of(table.columns, FISCAL_QUARTER)
    if beside or re.search("publi|availab|filing|filed|anno|rdq|公告", key(date)):
        return False
    return bool(pd.Series(table[date].dropna().unique()).dt.is_month_end.mean() > _MONTH_ENDS)


def mark_duplicate_statements(table: pd.DataFrame, reasons: Exclusions) -> None:
    """Leave out the further versions of a statement that some vendors export."""
    for layout in LAYOUTS:
        if layout.mark_repeats is not None:
            layout.mark_repeats(table, reasons)
