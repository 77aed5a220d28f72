"""The last day of each period, where a heading gives it in part or Excel has changed it."""

import re

import pandas as pd

from creditrs.data.panel import DAYS_A_MONTH
from creditrs.data.statements.spreads.periods import YEAR
from creditrs.errors import InputError
from creditrs.patterns import Pattern
from creditrs.reading.date_forms import full_year
from creditrs.reading.dates import add_months, parse_dates

_MONTH = (
    r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|ust|t|t?ember|ober)?"
)
LAST_DAY = Pattern(
    rf"(\d\d?(st|th)?[ -])?\b{_MONTH}\b\.?(?(1)| \d\d?\b)|^{_MONTH}$|(?<=ends in ){_MONTH}\b"
    rf"|(?<=[a-z]-){_MONTH}(?=\. all)|^(2[89]|3[01])/\d\d$"
)
_NO_SUCH_DAY = Pattern(
    r"\b31(?=(st)?\W+(apr|jun|sep|nov))|((?<=june )|(?<=april )|(?<=september ))31\b"
)
_FULL_DATE = Pattern(r"\d+[-/.]\w+[-/.]\d+|[a-z]{3,}\.? \d\d?[,/] ?\d{4}")
# A fiscal period of whole weeks may end this far from the end of a month.
_DRIFT = pd.Timedelta(days=7)
# Days of one month stand for years only if they reach this one.
_FIRST_SHORT_YEAR = 10
_LONGEST_GAP = 5  # Years.
_DAY_ZERO, _YEARS = pd.Timestamp(1899, 12, 30), (1950, 2060)


def year_of(period: str) -> int:
    """Give the year of a period, without asking in which order its day and month come."""
    full = re.search(r"(19|20)\d\d|\b25[3-9]\d\b", period)
    return full_year(full[0] if full else re.findall(r"\d\d", period)[-1])


def with_day(period: str, texts: list[str]) -> str:
    """Complete a bare year by a last day that stands near it, as in ``Years ended June 30``."""
    day = next(filter(None, map(LAST_DAY.search, texts)), None)
    if not (day and YEAR.fullmatch(period)):
        return period
    return f"{day[0]}{'/' if '/' in day[0] else ' '}{year_of(period)}"


def last_days(periods: dict[int, str], name: str, day_first: bool | None) -> pd.Series:
    """Read the periods' last days, undoing what Excel makes of a month that is typed into it."""
    texts = pd.Series(periods, name=f"periods of {name}", dtype=object)
    texts = texts.str.replace(_NO_SUCH_DAY.pattern, "30", regex=True)
    ends = parse_dates(texts, day_first).dropna()
    # It takes a year in a cell for dates for the number of a day, which is in 1905.
    serials = (ends - _DAY_ZERO).dt.days
    if len(ends) and serials.between(*_YEARS).all():
        return parse_dates(serials.astype(str))
    # It takes Mar-21 and Mar-22 for two days of this March.
    # One of them may have been put right by hand, with its day left standing.
    mistyped = {end for end in ends if end.year != 2000 + end.day}
    is_one_month = ends.dt.month.nunique() == 1 and len({end.year for end in mistyped}) == 1
    is_one_month &= len(mistyped) > 1 or ends.dt.year.nunique() == 1 < ends.nunique()
    days = ends.dt.day.drop_duplicates().sort_values()
    if is_one_month and days.max() >= _FIRST_SHORT_YEAR and days.diff().max() <= _LONGEST_GAP:
        years = [end.replace(year=2000 + end.day, day=1) for end in ends]
        ends = pd.Series(years, ends.index, ends.dtype)
    # It takes Mar 2022 for the first of that month. The first of January may stand for a year.
    are_months = all(end.day == 1 for end in ends) and any(end.month > 1 for end in ends)
    if are_months and len(ends) > 1:
        return ends + pd.offsets.MonthEnd(0)
    # It may do so in just one column.
    is_last = ends.dt.is_month_end
    is_month = (ends.dt.day == 1) & ends.dt.month.isin(ends[is_last].dt.month)
    return ends.mask(is_month & (is_month | is_last).all(), ends + pd.offsets.MonthEnd(0))


def with_stated_days(
    ends: pd.Series, headings: dict[int, list[str]], day_first: bool | None
) -> pd.Series:
    """Move fiscal years and quarters to the last days that another row gives for some of them."""
    days = {j: text for j, own in headings.items() for text in own[1:] if _FULL_DATE.match(text)}
    if not days or any(_FULL_DATE.match(own[0]) for own in headings.values()):
        return ends
    try:
        stated = parse_dates(pd.Series(days, dtype=object), day_first).dropna()
    except InputError:
        return ends
    months = ((stated - ends[stated.index]).dt.days / DAYS_A_MONTH).round()
    usual = int(months.median()) if len(months) else 0
    moved = add_months(ends, usual)
    fitting = stated[(stated - moved[stated.index]).abs() <= _DRIFT]
    is_shown = 2 * len(fitting) > len(stated) and abs(usual) <= 12
    return fitting.combine_first(moved) if is_shown else ends
