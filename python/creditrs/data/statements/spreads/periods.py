"""What one heading or title says of a period: when it ends, how long it is, and if it is a plan."""

import re
from contextlib import suppress
from functools import lru_cache

import pandas as pd

from creditrs.data.panel import DAYS_A_MONTH
from creditrs.data.statements.flows import LONGEST_PERIOD
from creditrs.errors import InputError
from creditrs.patterns import Pattern
from creditrs.reading.date_forms import is_date
from creditrs.reading.dates import parse_dates
from creditrs.reading.numbers import is_number

YEAR = Pattern(r"(fy|cy)? ?(\d\d)?\d\d")
FORECAST = Pattern(
    r"(?<=\d)[ _-]?[(\[]?([efpb]|proj|fcst)\.?[)\]]?$|^\(?[efp]\)?$"
    r"|\b(est(imates?|imated)?|forecast\w*|fcst|budget\w*|plan|proj(ected|ections?)?|expected"
    r"|pro[yj]e[ctç]+(ad|i[oó]n|[aã]o)\w*|presupuesto|pr[eé]vision\w*|prognose)\b|预测"
)
# A column under one of these words compares periods, and is of none.
COMPARISON = Pattern(
    r"%|\b(vs|chg|changes?|growth|cagr|yoy|var|varia\w+|diff\w*|delta|average|avg|an[aá]l[iy]s\w+"
    r"|vertical|horizontal|common.size|percent\w*|index|trend|ratios?|increase|decrease)\b"
)
# A date after one of these words is when something was done, and ends no period.
EVENT = Pattern(
    r"fil(ed|ing)|publi|announce|release|signed|prepared|restated date|generated|printed|download"
    r"|updated|valuation|price|maturity|\bdue\b|source|today",
    re.IGNORECASE,
)
# These label a row of such dates, one for each period.
EVENTS = Pattern(
    r"filed|publi(sh|cation)|announce|release|signed|prepared|start|begin"
    r"|(fill?ing|public|restated|source|update\w*|earnings|accepted|price|maturity).?date",
    re.IGNORECASE,
)
# The months that a heading names, of which "" are some part of a year.
INTERIM = ("3", "6", "9", "")

_AROUND_A_DATE = Pattern(
    r"\b(for the |fiscal |financial )*(year|quarter|period|(\d\d?|three|six|nine|twelve) "
    r"(months?|weeks))( end(ed|ing)| to)?\b|\bas (of|at|on)\b|\b(fiscal|ltm|ttm|fye|ye|12m|actuals?"
    r"|(un)?audited|restated|reclassified|press release)\b|(?<=\d)[ _-]?(\(?a\)?|\*+)$"
    r"|年度$|(?<=月)期$"
    r"|\bq[1-4](?= \w+[-/.]\w+[-/.])|\bfy(?= ?[a-z]|.*\d[-/.]\d+[-/.])"
    r"|(?<=\d)[ _]?fy$|(?<=\d)_q[1-4]$"
    r"|^[fy](?=\d{4})|([$€£]|\b(usd|eur|gbp|chf)) ?('?000s?|mn?)?(?!\w)"
)
# Rarer forms of a period, each with a usual one.
_RESPELLED = tuple(
    (Pattern(form), spelling)
    for form, spelling in (
        (r"^(?:timestamp)?\('([^']+)'.*\)$", r"\1"),  # As Python prints a date or a tuple.
        (
            r"^x(?=\d{4}|[\d.]{8})|(?<=\d{4})(y|h|-fy| ?\([1-9]\))$",
            "",
        ),  # R puts an X before a number.
        (r"^(\d{4}-\d\d-\d\d)\.\d$", r"\1"),  # pandas numbers a header that it has met.
        (r"^(?:f|12m ?)(\d\d|\d{4})$|^(\d\d)a$", r"fy\1\2"),
        (r"^([369])m ?(?:20)?(\d\d)$", r"0\1/20\2"),
        (r"^fy ?(\d{4})/(0?[1-9]|1[0-2])$", r"\2/\1"),
        (r"^fy ?(0?[1-9]|1[0-2])/(1[4-9]|2\d)$", r"\1/20\2"),
        (r"^(20\d\d) ?(\d\d/\d\d)$", r"\2/\1"),
        (r"^(\d{4}) (\d\d) (\d\d)$", r"\1-\2-\3"),
    )
)
# "June 30" is a day without its year, and no month of 2030.
_DAY_ALONE = Pattern(r"[a-z]+\.? 3[01]|feb[a-z]*\.? 2[89]")
_TWO_DIGITS, _LETTER = Pattern(r"\d\d"), Pattern(r"[^\W\d]")
_BETWEEN_WORDS = Pattern(r"[\s()\[\]_|]+|(?<=[a-z])-(?=[a-z])|(?<='\d\d)(?=[a-z])")
_MOST_WORDS_OF_DATE, _MOST_WORDS_OF_HEADING, _MOST_WORDS_OF_TITLE = 5, 9, 30
_FROM_TO = Pattern(r" (?:to|through|[-\u2013]|al|bis|au) |(?<=[a-z])-(?=[a-z])")
_DAY = r"(?:19|20)\d{6}|\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d\d)?\d\d"
_FIRST_AND_LAST_DAY = Pattern(rf"({_DAY})\s*(?:[-~_/\u2013]|to)\s*({_DAY})")
_MOST_BESIDE_DAYS = 16  # Characters, such as those that number the period.
_COUNTED = Pattern(r"\b([1-9]\d{0,2})[ -]?(m(?=\d\d|\b)|mths\b|months?\b|weeks?\b|days\b)")
_LENGTHS = {
    "12": Pattern(r"\b(ltm|ttm|twelve months)\b"),
    "9": Pattern(r"\bnine months\b"),
    "6": Pattern(r"\bsix months\b|(?<![a-z])(h[12]|(?<!\d)[12]h)|\bhalf"),
    "3": Pattern(r"\bthree months\b|(?<![a-z])(f?q[1-4]|[1-4]q)|quarter"),
    "1": Pattern(r"\b(the|one) month end"),
    "": Pattern(r"\b(ytd|interim)\b"),
}
# Days, weeks and months, by their first letter.
_IN_A_MONTH = {"d": DAYS_A_MONTH, "w": 52 / 12, "m": 1}


def one_line(heading: str) -> str:
    """Spell a heading in lower case, without its line breaks and its marks of footnotes."""
    return " ".join(re.sub("[¹²³⁴†‡]", "", heading.lower()).replace("\u2019", "'").split())


@lru_cache(maxsize=2**14)
def period_of(cell: str) -> str | None:
    """Spell a cell that is just a period as a date: ``FY23``, ``2023A`` and ``2022/23`` as 2023."""
    if not _TWO_DIGITS.search(cell):
        return None
    days = _FIRST_AND_LAST_DAY.search(cell.lower())
    if days and len(cell) <= len(days[0]) + _MOST_BESIDE_DAYS:
        return period_of(days[2])
    text = one_line(cell)
    for pattern, spelling in _RESPELLED:
        text = pattern.sub(spelling, text)
    text = " ".join(_AROUND_A_DATE.sub(" ", text).split()).strip(" ,:()")
    text = re.sub(r"^(?:fy|cy)[ -]?'?(\d\d)$", r"20\1", text.removesuffix(".0"))
    text = re.sub(r"^(?:fy ?'?|(?=(?:[12][3-9]|2[0-2])[/-]))(\d\d[/-]\d\d)$", r"20\1", text)
    text = re.sub(r"^((?:19|20)\d\d)(0[1-9]|1[0-2])$", r"\1-\2", text)
    span = re.fullmatch(r"(?:fy ?)?(\d{4}) ?[-/\u2013] ?(\d\d|\d{4})", text)
    if span and str(int(span[1]) + 1).endswith(span[2]) and not cell.isdecimal():
        return str(int(span[1]) + 1)
    is_amount = is_number(text) and not re.fullmatch(r"(19[5-9]|20\d)\d(\d{4})?", text)
    return text if not is_amount and is_date(text) and not _DAY_ALONE.fullmatch(text) else None


def period_within(text: str) -> str | None:
    """Find the fullest date among the words of a title, or the last of several as full."""
    tokens = _BETWEEN_WORDS.split(one_line(text)) if _TWO_DIGITS.search(text) else []
    for size in range(_MOST_WORDS_OF_DATE, 0, -1) if len(tokens) <= _MOST_WORDS_OF_TITLE else ():
        for start in range(len(tokens) - size, -1, -1):
            if period := period_of(" ".join(tokens[start : start + size]).strip(".,;-")):
                return period
    return None


@lru_cache(maxsize=2**14)
def period_headed(cell: str) -> str | None:
    """Spell a column's heading as a date, whatever few words stand around it."""
    if (period := period_of(cell)) or not _LETTER.search(cell) or is_number(cell):
        return period
    text = one_line(cell)
    if len(text.split()) > _MOST_WORDS_OF_HEADING or COMPARISON.search(text) or EVENT.search(text):
        return None
    period = period_within(re.sub(r"(?<=\d)[efpb]\b", "", re.sub(r"^(\d\d[efp])$", r"fy\1", text)))
    is_one_of_several = len(set(re.findall(r"\b(?:19|20)\d\d\b", text))) > 1
    return None if period and YEAR.fullmatch(period) and is_one_of_several else period


def months_covered(heading: str) -> str | None:
    """Say how many months a heading in lower case gives its flows, if it does."""
    if counted := _COUNTED.search(heading):
        months = round(int(counted[1]) / _IN_A_MONTH[counted[2][0]])
        return str(months) if months <= LONGEST_PERIOD else ""  # As since the firm was founded.
    stated = (months for months, pattern in _LENGTHS.items() if pattern.search(heading))
    return _months_between(heading) or next(stated, None)


def _months_between(heading: str) -> str | None:
    """Count the months of ``01/07/2023 to 31/12/2023`` or ``January - June 2023``."""
    days = _FIRST_AND_LAST_DAY.search(heading)
    *before, after = days.groups() if days else _FROM_TO.split(heading)
    if not before or not (last := period_within(after)) or YEAR.fullmatch(last):
        return None
    year = re.split(r"\D", last)[-1]
    first = period_within(before[-1]) or period_within(f"{before[-1]} {year}")
    with suppress(InputError):
        if first and not YEAR.fullmatch(first):
            start, end = parse_dates(pd.Series([first, last], dtype=object))
            start = start.replace(day=1) if start.is_month_end and not days else start
            months = round((end - start).days / DAYS_A_MONTH)
            return str(months) if 0 < months <= LONGEST_PERIOD else None
    return None
