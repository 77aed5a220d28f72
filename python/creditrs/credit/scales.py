"""Long-term ratings of S&P, Fitch, Moody's and DBRS, and users' own scales."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from creditrs.credit.marks import INDIA, split_marks
from creditrs.errors import InputError, setting
from creditrs.patterns import Pattern
from creditrs.reading.codes import as_series, code, fold

NOTCHES = (
    "AAA", "AA+", "AA", "AA-", "A+", "A", "A-", "BBB+", "BBB", "BBB-", "BB+", "BB", "BB-",
    "B+", "B", "B-", "CCC+", "CCC", "CCC-", "CC", "C", "D",
)  # fmt: skip
MAX_UNREADABLE = 0.05

# Global ratings count wherever they make this share of a column's ratings. Fewer are taken for
# strays among national ones.
_MIN_GLOBAL = 0.1
# Ordered categories are a user's own scale if more than this share are no agency's symbols.
_OWN_SYMBOLS = 0.2
# Advice spells out a scale of up to this many grades.
_MOST_ADVISED = 30


class Reading(NamedTuple):
    """One value: its position on the scale (-1 for none), and the country of a national scale."""

    notch: int
    status: str
    watch: str | None = None
    country: str | None = None


_STATUSES = ["rated", "default", "withdrawn", "not rated", "unreadable"]
_STATUS_TYPE = pd.CategoricalDtype(_STATUSES)
_AGENCY_GRADES = pd.CategoricalDtype(NOTCHES, ordered=True)
_UNREADABLE, _NOT_RATED = Reading(-1, "unreadable"), Reading(-1, "not rated")
_IN_DEFAULT = ("DEFAULT", "DEFAULTED", "AUSFALL", "DÉFAUT", "DEFAUT", "IMPAGO", "违约")


def _spellings() -> dict[str, Reading]:
    """List every bare symbol, in capitals and without spaces."""
    same = {notch: notch for notch in NOTCHES} | {"CA": "CC"}
    # Chinese agencies divide AAA, which the common scale does not.
    same |= {"AAA+": "AAA", "AAA-": "AAA"}
    moodys = {"AA": "AA", "A": "A", "BBB": "BAA", "BB": "BA", "B": "B", "CCC": "CAA"}
    for letters, stem in moodys.items():
        # Korean agencies write the middle notch with a zero.
        same |= {stem: letters, f"{stem}2": letters, f"{letters}0": letters}
        same |= {f"{stem}1": f"{letters}+", f"{stem}3": f"{letters}-"}
    for letters in [*moodys, "CC", "C"]:
        for word, sign in (("HIGH", "+"), ("LOW", "-")):
            # DBRS also divides CC and C, which the common scale does not.
            notch = letters + sign if letters in moodys else letters
            same |= {letters + form: notch for form in (word, word[0], f"({word})", f"({word[0]})")}
    readings = {symbol: Reading(NOTCHES.index(notch), "rated") for symbol, notch in same.items()}
    for symbol in ("D", "DD", "DDD", "SD", "RD", "LD", "R", *_IN_DEFAULT):
        readings[symbol] = Reading(NOTCHES.index("D"), "default")
    for symbol in ("WR", "WD", "WDN", "SUSP", "SUSPENDED", "PIF", "PAIDINFULL", "MATURED"):
        readings[symbol] = Reading(-1, "withdrawn")
    unrated = ("", "NR", "N.R.", "N/R", "NOTRATED", "UNRATED", "NAV", "NA", "N/A", "N.A.", "NM",
               "N.M.", "N.S.", "NAN", "NONE", "NULL", "-", "--", "?", ".", "KEINRATING",
               "NONNOTÉ", "SINCALIFICAR", "无评级", "未评级")  # fmt: skip
    return readings | dict.fromkeys(unrated, _NOT_RATED)


_SYMBOLS = _spellings()
_REVIEW = r"(?:CREDITWATCH|RATINGWATCH|WATCH|CW|RUR|UR|(?:UNDER|ON)?REVIEW(?:FOR)?)[-:]?"
_WATCHES = {
    "negative": Pattern(rf"\*-|RWN|CWN(?![A-Z])|{_REVIEW}(?:NEG(?:ATIVE)?|DOWN(?:GRADE)?|DNG)"),
    "positive": Pattern(rf"\*\+|RWP|CWP(?![A-Z])|{_REVIEW}(?:POS(?:ITIVE)?|UP(?:GRADE|G)?)"),
    "developing": Pattern(rf"\*|RWE|{_REVIEW}(?:DEV(?:ELOPING)?|EVOLVING|UNCERTAIN)?"),
}
_SHORT_TERM = (
    r"A-[123]\+?|B-[123]|(?:P|PRIME)-?[123]|NP|NOTPRIME|F-?[123]\+?|SP-[123]\+?|V?MIG-?[123]"
    r"|R-[1-5](?:\(?(?:HIGH|MIDDLE|LOW|H|M|L)\)?)?|SGL-[1-4]|(?:MX|BR|AR)-[1-4]"
)
# In India these are short-term grades, although Moody's long-term ones look the same.
_INDIAN_SHORT_TERM = r"A[1-4]\+?"
_PROVISIONAL = Pattern(r"^(?:\(P\)|\(?PRELIM(?:INARY)?\.?\)?|PROVISIONAL)")
# DBRS and others say why a rating ended, as in "Discontinued-Repaid".
_ENDED = Pattern(
    r"(?:DISC(?:ONTINUED|\.)?|WITHDRAWN|ZURÜCKGEZOGEN|RETIR(?:ÉE?|AD[AO])|RITIRATO"
    r"|(?:撤销|终止)(?:评级)?)(?:[-(:].*)?"
)
# What may follow a symbol and leaves its notch alone: qualifiers, outlooks, the loss given
# default, and after a slash the short-term or recovery rating.
_NOTES = Pattern(
    r"(?:[][(),;/.↑↓▲▼]|OUTLOOK:?|AUSBLICK:?|PERSPECTIV[AE]:?|稳定|正面|负面|DEVELOPING|EVOLVING"
    r"|E?STA(?:BLE|BILE?)?|(?:NEG|POS)(?:[AI]TIV[AEO]?)?|NM|NR|--|UNSOLICITED|PRELIM(?:INARY)?"
    r"|EXP|HYB|SF|PI|CR|CE|SO|-PD|U|E|REAFFIRMED|ISSUERNOTCOOPERATING"
    r"|(?<=[-+\d])-(?=STA|NEG|POS)|-?LGD-?[1-6](?:[,;-]?\d+%)?"
    rf"|(?<=/)(?:{_SHORT_TERM}|{_INDIAN_SHORT_TERM}|RR[1-6]|B|C))*+"
)
# No rating is longer than this, and searching longer text for one would be slow.
_LONGEST = 60


def parse_ratings(values: Iterable[Any], scale: Sequence[Any] | None = None) -> pd.DataFrame:
    """Read long-term ratings as S&P, Fitch, Moody's, DBRS and data vendors write them.

    Parameters
    ----------
    values : array-like
        The ratings. They are not changed.
    scale : sequence, optional
        The grades of an internal scale, numeric or not, best first. An ordered categorical whose
        categories are not agency ratings brings its own.

    Returns
    -------
    pandas.DataFrame
        One row a value, with the index of a Series. ``rating`` is an ordered categorical, best
        first, in S&P's spelling or that of `scale`. ``status`` is ``"rated"``, ``"default"``,
        ``"withdrawn"``, ``"not rated"`` or ``"unreadable"``; the last three have no rating.
        ``watch`` is ``"negative"``, ``"positive"``, ``"developing"`` or missing.
        A national scale, as in ``CRISIL AA+`` or ``brAA``, is read only if nearly all the ratings
        are on it. It is never mixed with another: the values of other scales are unreadable.

    Examples
    --------
    >>> parse_ratings(["Baa1", "BBB (low)", "A- *-", "SD"])["rating"].tolist()
    ['BBB+', 'BBB-', 'A-', 'D']
    """
    series = as_series(values)
    rating, readings, positions = _parse_distinct(series, scale)
    _, status, watch, _ = zip(*readings, strict=True)
    table = pd.DataFrame({"rating": rating, "status": status, "watch": watch})
    return table.take(positions).set_axis(series.index)


def notches_of(values: pd.Series) -> np.ndarray:
    """Give agency ratings their positions among `NOTCHES`, and other values -1."""
    rating, _, positions = _parse_distinct(values, None)
    return rating.codes[positions]


def _parse_distinct(
    values: pd.Series, scale: Sequence[Any] | None
) -> tuple[pd.Categorical, list[Reading], np.ndarray]:
    """Return each distinct value's rating and reading, and each row's position among those."""
    grades = own_scale(values, scale)
    positions, readings = _read_distinct(values, grades)
    other = _on_other_scale(readings, positions)
    readings = [_UNREADABLE if stray else each for each, stray in zip(readings, other, strict=True)]
    dtype = pd.CategoricalDtype(grades, ordered=True) if grades else _AGENCY_GRADES
    notches = [reading.notch for reading in readings]
    return pd.Categorical.from_codes(notches, dtype=dtype), readings, positions


def on_other_scale(values: pd.Series) -> np.ndarray:
    """Mark the agency ratings that are not on the column's main scale, global or national."""
    positions, readings = _read_distinct(values, None)
    return _on_other_scale(readings, positions)[positions]


def own_scale(values: pd.Series, scale: Sequence[Any] | None) -> list[Any] | None:
    """Return the grades of the user's scale, best first, or None for the agencies' scale."""
    if scale is None:
        if not (isinstance(values.dtype, pd.CategoricalDtype) and values.dtype.ordered):
            return None
        categories = values.cat.categories.tolist()
        unread = np.mean([_read_agency(grade) == _UNREADABLE for grade in categories] or 0)
        return categories if unread > _OWN_SYMBOLS else None
    grades = [] if isinstance(scale, str) else pd.Index(list(scale)).tolist()
    if len(grades) < 2 or len({code(grade) for grade in grades}) < len(grades):
        raise InputError(
            f"The scale {scale!r} must list two or more different grades, best first, "
            "such as `scale=[1, 2, 3]`."
        )
    return grades


def read_ratings(
    values: pd.Series, scale: Sequence[Any] | None = None, among: int | None = None
) -> pd.DataFrame:
    """Parse a column, refusing it if over a twentieth of its rows, or of `among`, is unreadable."""
    among = len(values) if among is None else among
    rating, readings, positions = _parse_distinct(values, scale)
    statuses = np.array([_STATUSES.index(reading.status) for reading in readings], np.int8)
    status = pd.Categorical.from_codes(statuses[positions], dtype=_STATUS_TYPE)
    parsed = pd.DataFrame({"rating": rating[positions], "status": status}, values.index)
    unreadable = status == "unreadable"
    if unreadable.sum() > MAX_UNREADABLE * among:
        examples = ", ".join(repr(str(value)) for value in values[unreadable].unique()[:4])
        column = "the ratings" if values.name is None else f"column {values.name!r}"
        expected = "long-term agency ratings" if scale is None else "on the given scale"
        raise InputError(
            f"{unreadable.sum()} of {among} values in {column} are not {expected}, such as "
            f"{examples}. Name the column that holds the long-term rating, or list every grade of "
            f"your own scale, best first, with {scale_advice(values)}."
        )
    return parsed


def scale_advice(values: pd.Series) -> str:
    """Name the option of an internal scale, with its grades if they are a few whole numbers."""
    known = {code(value) for value in values.dropna().unique()}
    numbers = sorted(int(text) for text in known if text.isdecimal())
    others = [text for text in known if not text.isdecimal() and _read_agency(text) != _NOT_RATED]
    if not 1 < len(numbers) <= _MOST_ADVISED or len(others) > 1 or not all(map(is_default, others)):
        return setting("scale")
    return f"{setting('scale', [*numbers, *others])} if {numbers[0]} is the best"


def _read_distinct(values: pd.Series, grades: list[Any] | None) -> tuple[np.ndarray, list[Reading]]:
    """Read each distinct value once, and say where each row's reading is. A blank's is last."""
    read = _read_agency if grades is None else _scale_reader(grades)
    positions, distinct = pd.factorize(values)
    return positions, [*map(read, distinct.tolist()), _NOT_RATED]


def _on_other_scale(readings: list[Reading], positions: np.ndarray) -> np.ndarray:
    """Choose the column's scale, and mark the readings that are on another."""
    if not any(reading.country for reading in readings):
        return np.zeros(len(readings), dtype=bool)
    rows = Counter[str | None]()
    for reading, count in zip(readings, np.bincount(positions[positions >= 0]), strict=False):
        rows[reading.country] += count * (reading.status == "rated")
    main = max(sorted(filter(None, rows)), key=rows.__getitem__)
    # One value alone does not show a column's scale, unless it names its agency, as India's do.
    too_few = rows[main] < 2 and main != INDIA
    chosen = None if too_few or rows[None] >= max(_MIN_GLOBAL * rows.total(), 1) else main
    # A bare D or NR holds on any scale.
    scaled = [bool(each.country) or each.status == "rated" for each in readings]
    return np.array(scaled) & np.array([each.country != chosen for each in readings])


def _read_agency(value: object) -> Reading:
    text, _, country = split_marks(value)
    if country == INDIA and is_short_term(value):
        return _UNREADABLE
    reading = _read_symbol(text)
    return reading if reading == _UNREADABLE else reading._replace(country=country)


def _read_symbol(text: str) -> Reading:
    if text in _SYMBOLS or len(text) > _LONGEST:
        return _SYMBOLS.get(text, _UNREADABLE)
    if text.startswith("#N/A"):
        return _NOT_RATED
    if _ENDED.fullmatch(text):
        return _SYMBOLS["WR"]
    text, watch = _without_watch(text)
    # Moody's marks a limited default after the rating, and S&P may default the short term alone.
    text, defaults = re.subn(r"/(?:LD|SD|RD|D)$", "", text)
    for end in range(len(text), 0, -1):
        if text[:end] in _SYMBOLS and _NOTES.fullmatch(text, end):
            reading = _SYMBOLS["D" if defaults else text[:end]]
            if reading != _NOT_RATED or text.startswith("NR"):
                return reading._replace(watch=watch)
    return _UNREADABLE


def _without_watch(text: str) -> tuple[str, str | None]:
    """Take off the marks of a provisional rating and of a watch, and give the watch's direction."""
    text = _PROVISIONAL.sub("", text)
    for direction, mark in _WATCHES.items():
        if mark.search(text):
            return mark.sub("", text, count=1), direction
    return text, None


def _scale_reader(grades: list[Any]) -> Callable[[object], Reading]:
    exact = {code(grade): position for position, grade in enumerate(grades)}
    folded = {fold(text): position for text, position in exact.items()}
    if len(folded) < len(exact):
        folded = {}

    def read(value: object) -> Reading:
        text = code(value)
        position = exact.get(text, folded.get(fold(text)))
        agency = _read_agency(text)
        if position is None:
            return agency if agency.notch < 0 else _UNREADABLE
        defaulted = agency.status == "default" and position == len(grades) - 1
        return Reading(position, "default" if defaulted else "rated")

    return read


def is_default(value: object) -> bool:
    """Tell the symbols of a default, on any agency's scale."""
    return _read_agency(value).status == "default"


def is_short_term(value: object) -> bool:
    """Tell the symbols that only the agencies' short-term scales use."""
    text, _, country = split_marks(value)
    forms = f"{_SHORT_TERM}|{_INDIAN_SHORT_TERM}" if country == INDIA else _SHORT_TERM
    if len(text) > _LONGEST:
        return False
    return bool(re.fullmatch(f"(?:{forms}){_NOTES.pattern}", _without_watch(text)[0]))
