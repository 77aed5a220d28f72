"""The forms in which vendors and spreadsheets write one date."""

import calendar
from datetime import date, timedelta

from creditrs.patterns import Pattern

# Two-digit years from here on are in the 1900s, as in POSIX.
_CENTURY_PIVOT = 69
_BUDDHIST_YEARS, _BUDDHIST_ERA = range(2530, 2600), 543
# How each month begins in English, German, French, Spanish, Portuguese, Italian, Dutch and Russian.
_MONTH_NAMES = (
    "jan jän ene gen янв", "feb fév fev фев", "mar mär mrz maa mrt мар", "apr avr abr апр",
    "may mai mag mei мая май", "jun juin giu июн", "jul juil lug июл", "aug aoû aou ago авг",
    "sep set сен", "oct okt out ott окт", "nov ноя", "dec dez déc dic дек",
)  # fmt: skip
_MONTHS = {name: n for n, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_CHINESE_DIGITS = str.maketrans("一二三四", "1234")

_YEAR, _SHORT = r"(?P<year>\d{4})", r"'?(?P<year>\d{4}|\d\d)"
_GAP = r"(?: de |[-/., ]*)"
_DAY, _MONTH = r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?", r"(?P<month>\d\d?)"
_NAME = rf"(?P<name>{'|'.join(_MONTHS)})[^\W\d_]*"
_QUARTER, _HALF = r"(?P<quarter>[1-4])", r"(?P<half>[12])"
_FISCAL = r"(?:fy|cy|gj)"
_TIME = r"(?:[t :]+\d\d?:\d\d[\d:.]* ?(?:[ap]m)? ?(?:z|utc|[-+][\d:]+)?)?"
_WEEKDAY = r"(?:[a-z]+day,? )?"
EITHER_ORDER = Pattern(rf"(\d\d?)[-/. ] ?(\d\d?)[-/. ] ?(\d{{4}}|\d\d){_TIME}")
SHORT_PARTS = Pattern(rf"(\d\d)[-/.](\d\d)[-/.](\d\d){_TIME}")
_FORMS = [
    Pattern(form)
    for form in (
        rf"{_YEAR}[-/.年년] ?{_MONTH}[-/.月월] ?{_DAY}[日일.]?{_TIME}",
        r"(?P<day>2[89]|3[01])(?P<month>\d\d)(?P<year>(?:19|20)\d\d)",  # A month's end, day first.
        rf"(?=(?:19|2\d)){_YEAR}(?P<month>\d\d)(?P<day>\d\d)?",
        rf"{_FISCAL}? ?(?=(?:18|19|2\d)){_YEAR}(?:年[度报]?|년)?",
        rf"{_FISCAL} ?{_SHORT}",
        rf"{_WEEKDAY}{_DAY}{_GAP}{_NAME}{_GAP}{_SHORT}{_TIME}",
        rf"{_NAME}{_GAP}{_SHORT}",
        rf"{_WEEKDAY}{_NAME}{_GAP}{_DAY}[-/, ]+{_SHORT}{_TIME}",
        rf"{_YEAR}{_GAP}{_NAME}(?:{_GAP}{_DAY})?",
        # T is for "trimestre".
        rf"{_FISCAL}? ?{_YEAR}{_GAP}[qt]{_QUARTER}",
        rf"{_FISCAL} ?{_SHORT}{_GAP}q{_QUARTER}",
        rf"[fc]?q{_QUARTER}{_GAP}{_FISCAL}? ?{_SHORT}",
        rf"t{_QUARTER}[-/ ]{_YEAR}",
        rf"{_QUARTER}(?:[qt]|\. quartal){_GAP}{_FISCAL}? ?{_SHORT}",
        rf"{_YEAR}[年년] ?第?{_QUARTER}(?:季[度报]?|분기)",
        rf"{_YEAR}{_GAP}h{_HALF}",
        rf"h{_HALF}[-/ ]{_YEAR}",
        rf"{_YEAR}[-/m年년] ?{_MONTH}[月월]?",
        rf"{_YEAR}\.(?P<month>\d\d)",
        rf"{_MONTH}[-/.]{_YEAR}",
    )
]
_TWO_YEARS = Pattern(rf"{_FISCAL}? ?(\d{{4}})[-/](\d\d|\d{{4}})")
_YEAR_AS_DAY = Pattern(rf"(\d\d?)-{_NAME}")
# Later numbers are the last days of months.
_LATEST_AS_DAY = 27
# Every form has a year, so this quickly rules most text out.
_DIGITS = Pattern(r"\d\d")
# From 1970 on. Smaller numbers are more likely the days since 1960 that SAS and Stata count.
_SERIAL = Pattern(r"(25[6-9]\d\d|2[6-9]\d{3}|[3-7]\d{4})(?:\.\d+)?")
_EXCEL_EPOCH = date(1899, 12, 30)


def spell(value: object) -> str:
    """Spell a cell as `read_date` expects it."""
    return " ".join(str(value).lower().translate(_CHINESE_DIGITS).split()).removesuffix(".0")


def is_date(text: str) -> bool:
    """Tell whether one cell is a date, in either order of day and month."""
    if not _DIGITS.search(text):
        return False
    if (parts := SHORT_PARTS.fullmatch(text)) and assemble(*parts.groups()):
        return True
    (text,) = with_fiscal_years([text.lower().translate(_CHINESE_DIGITS)])
    return any(read_date(text, day_first) for day_first in (True, False))


def read_date(text: str, day_first: bool) -> date | None:
    """Read one date that went through `spell`, or return None."""
    if match := EITHER_ORDER.fullmatch(text):
        day, month = match.group(1, 2) if day_first else match.group(2, 1)
        return assemble(year=match[3], month=month, day=day)
    for form in _FORMS:
        if match := form.fullmatch(text):
            return assemble(**match.groupdict())
    match = _SERIAL.fullmatch(text)
    return _EXCEL_EPOCH + timedelta(int(match[1])) if match else None


def with_fiscal_years(texts: list[str]) -> list[str]:
    """Replace fiscal years such as ``2019-20`` by the year in which they end.

    ``2011-12`` may also be a month, so all such texts must be years, and one must be no month.
    """
    spans = {text: match.groups() for text in texts if (match := _TWO_YEARS.fullmatch(text))}
    ends = {text: str(int(first) + 1) for text, (first, _) in spans.items()}
    consecutive = all(ends[text].endswith(second) for text, (_, second) in spans.items())
    if consecutive and not all(1 <= int(second) <= 12 for _, second in spans.values()):
        return [ends.get(text, text) for text in texts]
    return texts


def with_short_years(texts: list[str]) -> list[str]:
    """Spell ``23-Mar``, which Excel made of March 2023, as that, if the years run on."""
    found = {text: match for text in texts if (match := _YEAR_AS_DAY.fullmatch(text.lower()))}
    years = sorted({int(match[1]) for match in found.values()})
    if (
        len(years) < 2
        or years != list(range(years[0], years[-1] + 1))
        or years[-1] > _LATEST_AS_DAY
    ):
        return texts
    spelled = {text: f"{match['name']} {2000 + int(match[1])}" for text, match in found.items()}
    return [spelled.get(text, text) for text in texts]


def full_year(digits: str) -> int:
    """Read a year of two or four digits. Thai statements count from the Buddha's death."""
    year = int(digits)
    if year in _BUDDHIST_YEARS:
        return year - _BUDDHIST_ERA
    return year if len(digits) == 4 else year + (2000 if year < _CENTURY_PIVOT else 1900)


def assemble(
    year: str,
    month: str = "12",
    day: str | None = None,
    name: str = "",
    quarter: str = "",
    half: str = "",
) -> date | None:
    """Return the day with these parts, or the last day of the period. None if there is none."""
    number = _MONTHS.get(name) or 3 * int(quarter or 0) or 6 * int(half or 0) or int(month)
    try:
        last = calendar.monthrange(full_year(year), number)[1]
        found = date(full_year(year), number, int(day or last))
    except ValueError:
        return None
    # Spreadsheets show an empty date as a day of January 1900 or December 1899.
    return found if found.year > 1900 else None
