"""What stands above a spread's figures: each column's period, and captions such as the unit."""

import re
from dataclasses import dataclass
from typing import Any

import pandas as pd

from creditrs.data.statements.amounts import AMOUNTS_IN
from creditrs.data.statements.flows import LONGEST_PERIOD
from creditrs.data.statements.headers import SOME_DOLLAR, any_match, stated_currency, stated_unit
from creditrs.errors import InputError
from creditrs.reading.date_forms import is_date
from creditrs.reading.dates import parse_dates
from creditrs.reading.headers import key
from creditrs.reading.numbers import is_number

TextRows = list[list[str]]

_AROUND_A_DATE = re.compile(
    r"\b(for the |fiscal |financial )*(year|quarter|period|(\d\d?|three|six|nine|twelve) "
    r"(months?|weeks))( end(ed|ing)| to)?\b|\bas (of|at)\b|\b(fiscal|ltm|ttm|fye|ye|12m|actuals?"
    r"|(un)?audited|restated|reclassified|press release)\b|(?<=\d) ?(\(?a\)?|\*+)$|年度$"
    r"|\bq[1-4](?= \w+[-/.]\w+[-/.])|\bfy(?= ?[a-z]|.*\d[-/.]\d+[-/.])"
    r"|(?<=\d)[ _]fy$|(?<=\d)_q[1-4]$"
    r"|^[fy](?=\d{4})|([$€£]|\b(usd|eur|gbp|chf)) ?('?000s?|mn?)?(?!\w)"
)
_FORECAST = re.compile(
    r"(?<=\d) ?\(?[efpb]\)?$|\b(est(imated?)?|forecasts?|budget|plan|project(ed|ions?))\b"
)
# What a heading says of the months that its flows cover: a count, or else the first name here.
_COUNTED = re.compile(r"\b([1-9]\d{0,2})[ -]?(m\b|months?\b|weeks?\b)")
_LENGTHS = {
    "12": re.compile(r"\b(ltm|ttm|twelve months)\b"),
    "9": re.compile(r"\bnine months\b"),
    "6": re.compile(r"\bsix months\b|(?<![a-z])(h[12]|[12]h)|\bhalf"),
    "3": re.compile(r"\bthree months\b|(?<![a-z])(f?q[1-4]|[1-4]q)|quarter"),
    "": re.compile(r"\b(ytd|interim)\b"),
}
_INTERIM, _WEEKS_A_MONTH = ("3", "6", "9", ""), 52 / 12
_SPANNING = re.compile(r"(month|week|year)s? ended|^(forecast|project|estimate)\w*( period)?$")
_TRAILING = re.compile("[lt]tm")
_YEAR = re.compile(r"(fy|cy)? ?(\d\d)?\d\d")
_LAST_DAY = re.compile(
    r"(\d\d? )?\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?(?(1)| \d\d?)\b(?!,? \d)"
)
_DAY_ZERO = pd.Timestamp(1899, 12, 30)
_SIGNS = {"€": "EUR", "£": "GBP", "$": SOME_DOLLAR}
_STATES_UNIT = re.compile(r"[$€£¥元]|000|illion|housand|\bTEUR\b|crore|lakh|\bcr\b", re.IGNORECASE)
_READ_FROM_TITLES = {"currency", "unit", "units"}


class RepeatedPeriodError(InputError):
    """One heading of a spread seems mistyped."""


@dataclass(frozen=True)
class FigureColumns:
    """The columns of reported figures.

    Attributes
    ----------
    ends : dict
        The end of each one's period, by its position.
    months : dict
        The months that their flows cover, by the period's end, where the headings say.
    notes : list of str
        Which columns are left out.
    """

    ends: dict[int, pd.Timestamp]
    months: dict[pd.Timestamp, str]
    notes: list[str]


def period_of(cell: str) -> str | None:
    """Spell a column's heading as a date: ``FY23``, ``2023A`` and ``2022/23`` are all 2023."""
    if not cell:
        return None
    text = " ".join(_AROUND_A_DATE.sub(" ", _one_line(cell)).split()).strip(" ,:()")
    text = re.sub(r"^(?:fy|cy) ?'?(\d\d)$", r"20\1", text.removesuffix(".0"))
    text = re.sub(r"^fy ?(\d\d/\d\d)$", r"20\1", text)
    text = re.sub(r"^((?:19|20)\d\d)(0[1-9]|1[0-2])$", r"\1-\2", text)
    text = re.sub(r"^(?:current|previous|prior) \(?(?=\d)", "", text)
    span = re.fullmatch(r"(?:fy ?)?(\d{4})[/-](\d\d|\d{4})", text)
    if span and str(int(span[1]) + 1).endswith(span[2]) and not cell.isdecimal():
        return str(int(span[1]) + 1)
    is_amount = is_number(text) and not re.fullmatch(r"(19[5-9]|20\d)\d(\d{4})?", text)
    return text if not is_amount and is_date(text) else None


def with_serials_as_dates(row: list[str]) -> list[str]:
    """Spell a row of Excel's day numbers as dates, if each is the last day of a month."""
    numbers = [cell for cell in row if is_number(cell)]
    if not all(re.fullmatch(r"[34]\d{4}", cell) for cell in numbers):
        return row
    days = {cell: _DAY_ZERO + pd.Timedelta(days=int(cell)) for cell in numbers}
    if not all(day.is_month_end for day in days.values()):
        return row
    return [f"{days[cell]:%Y-%m-%d}" if cell in days else cell for cell in row]


def _one_line(heading: str) -> str:
    """Spell a heading in lower case, without its line breaks and its marks of footnotes."""
    return " ".join(re.sub("[¹²³⁴†‡]", "", heading.lower()).split())


def read_columns(
    header: list[str], beside: TextRows, first: int, name: str, day_first: bool | None
) -> FigureColumns:
    """Date the columns from `first` on. The rows `beside` the header may say more of each."""
    header, beside = _with_quarters(header, beside), [*map(_with_spans, beside)]
    # What stands above the labels, such as "Nine months ended June 30", holds for every column.
    corner = (cell.lower() for row in (header, *beside) for cell in row[:first])
    common = " ".join(
        text for text in corner if re.search(r"\bend(ed|ing)?\b|\bas (of|at)\b", text)
    )
    headings = {
        j: [_one_line(row[j]) for row in (header, *beside) if row[j]]
        for j in range(first, len(header))
        if header[j]
    }
    forecasts = {j for j, texts in headings.items() if any(map(_FORECAST.search, texts))}
    texts = {j: text for j in headings if j not in forecasts and (text := period_of(header[j]))}
    months = {j: _months(" ".join([*headings[j], common]), texts.get(j, "")) for j in headings}
    # A quarter's flows beside a year's would pass for a collapse. Other lengths end a fiscal year.
    interim = {j for j in headings.keys() - forecasts if months[j] in _INTERIM}
    stubs = interim if texts.keys() - interim else set()
    texts = {
        j: _with_day(text, [*headings[j], common]) for j, text in texts.items() if j not in stubs
    }
    ends = parse_dates(
        pd.Series(texts, name=f"periods of {name}", dtype=object), day_first
    ).dropna()
    # A filing gives a quarter beside the year to its date, and the longer is the nearer to a year.
    longest_first = sorted(ends.index, key=lambda j: -int(months[j] or 0))
    again = ends.index[ends[longest_first].duplicated()[ends.index]]
    is_slip = len(again) == 1 and ends.nunique() > 1 and months[again[0]] in ("12", None)
    if is_slip and not any(_TRAILING.search(text) for j in again for text in headings[j]):
        raise RepeatedPeriodError(
            f"The period ending {ends[again[0]]:%Y-%m-%d} appears twice in {name!r}. Keep one "
            "column a period."
        )
    repeats, ends = set(again), ends.drop(again)
    undated = {j for j in headings.keys() - ends.index if re.search(r"\d\d|[lt]tm", headings[j][0])}
    left_out = {
        "Forecasts": forecasts,
        "Parts of a year": stubs,
        "Columns whose period is not understood": undated - forecasts - stubs - repeats,
        "Second columns of a period": repeats,
    }
    notes = [
        f"{kind} are left out: {', '.join(' '.join(header[j].split()) for j in sorted(columns))}."
        for kind, columns in left_out.items()
        if columns
    ]
    # Some head each year by its last quarter.
    are_years = all(re.search("q4|4q", text) for text in texts.values())
    stated = {} if are_years else {end: months[j] for j, end in ends.items()}
    return FigureColumns(dict(ends.items()), {end: n for end, n in stated.items() if n}, notes)


def _with_spans(row: list[str]) -> list[str]:
    """Repeat a heading such as ``6 Months Ended`` or ``Forecast`` over the blanks after it."""
    spread = list(row)
    for j in range(2, len(row)):
        if not row[j] and _SPANNING.search(spread[j - 1].lower()):
            spread[j] = spread[j - 1]
    return spread


def _with_quarters(header: list[str], beside: TextRows) -> list[str]:
    """Join a row of years, perhaps in merged cells, and a row of quarters next to it."""
    joined, year = list(header), ""
    for j, cell in enumerate(header):
        year = period_of(cell) or year
        for quarter in (row[j] for row in beside if re.fullmatch("[Qq][1-4]", row[j])):
            joined[j] = f"{year} {quarter}" if _YEAR.fullmatch(year) else cell
        if not cell and any(row[j] in ("FY", "Year") for row in beside):
            joined[j] = year
    return joined


def _months(heading: str, period: str) -> str | None:
    if counted := _COUNTED.search(heading):
        months = round(int(counted[1]) / (_WEEKS_A_MONTH if "w" in counted[2] else 1))
        return str(months) if months <= LONGEST_PERIOD else ""  # As since the firm was founded.
    stated = (months for months, pattern in _LENGTHS.items() if pattern.search(heading))
    return next(stated, "12" if _YEAR.fullmatch(period) else None)


def _with_day(period: str, texts: list[str]) -> str:
    """Complete a bare year by a last day that stands near it, as in ``Years ended June 30``."""
    day = next(filter(None, map(_LAST_DAY.search, texts)), None)
    return f"{day[0]} {period[-4:]}" if day and _YEAR.fullmatch(period) else period


def read_captions(above: TextRows, others: TextRows) -> dict[str, Any]:
    """Read the unit and the currency from any title, and pairs such as ``Sector | Energy``."""
    captions: dict[str, Any] = {}
    for row in above:
        pair = [cell for cell in row if cell]
        if len(pair) == 2 and not any(map(period_of, pair)):
            captions[pair[0].rstrip(":")] = pair[1]
    stated = {key(name): text for name, text in captions.items()}
    # A figure above the periods, such as today's market value, is of none of them.
    captions = {
        name: text
        for name, text in captions.items()
        if key(name) not in _READ_FROM_TITLES and not (is_number(text) and any_match(name))
    }
    if stated.get("unit", "").lower() == "ones":
        captions[AMOUNTS_IN] = 1.0
    titles = [cell for row in above + others for cell in row if cell and not is_number(cell)]
    # A lone "m" or "k" is a unit only beside a currency, not in "3M Company".
    stating = [text for text in titles if _STATES_UNIT.search(text) or stated_currency(text)]
    if unit := next(filter(None, map(stated_unit, stating)), None):
        captions[AMOUNTS_IN] = unit
    currency = next(filter(None, map(stated_currency, titles)), None)
    signs = (code for sign, code in _SIGNS.items() if any(sign in text for text in titles))
    named = stated.get("currency", "")
    currency = named.upper() if re.fullmatch("[A-Za-z]{3}", named) else currency
    code = currency or next(signs, None)
    return captions | ({"currency": code} if code else {})
