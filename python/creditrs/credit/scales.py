"""Long-term ratings of S&P, Fitch, Moody's and DBRS, and users' own scales."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from creditrs.errors import InputError
from creditrs.reading.codes import as_series, code, fold

NOTCHES = (
    "AAA", "AA+", "AA", "AA-", "A+", "A", "A-", "BBB+", "BBB", "BBB-", "BB+", "BB", "BB-",
    "B+", "B", "B-", "CCC+", "CCC", "CCC-", "CC", "C", "D",
)  # fmt: skip
MAX_UNREADABLE = 0.05

# A position on the scale (-1 for none), the status and the watch.
Reading = tuple[int, str, str | None]
_UNREADABLE: Reading = (-1, "unreadable", None)
_NOT_RATED: Reading = (-1, "not rated", None)


def _spellings() -> dict[str, Reading]:
    """List every bare symbol, in capitals and without spaces."""
    same = {notch: notch for notch in NOTCHES} | {"CA": "CC"}
    moodys = {"AA": "AA", "A": "A", "BBB": "BAA", "BB": "BA", "B": "B", "CCC": "CAA"}
    for letters, stem in moodys.items():
        same |= {stem: letters, f"{stem}2": letters}
        same |= {f"{stem}1": f"{letters}+", f"{stem}3": f"{letters}-"}
    for letters in [*moodys, "CC", "C"]:
        for word, sign in (("HIGH", "+"), ("LOW", "-")):
            # DBRS also divides CC and C, which the common scale does not.
            notch = letters + sign if letters in moodys else letters
            same |= {letters + form: notch for form in (word, word[0], f"({word})", f"({word[0]})")}
    readings: dict[str, Reading] = {k: (NOTCHES.index(v), "rated", None) for k, v in same.items()}
    for symbol in ("D", "DD", "DDD", "SD", "RD", "LD", "R", "DEFAULT", "DEFAULTED"):
        readings[symbol] = (NOTCHES.index("D"), "default", None)
    for symbol in ("WR", "WD", "WITHDRAWN", "SUSP", "SUSPENDED", "PIF", "DISCONTINUED"):
        readings[symbol] = (-1, "withdrawn", None)
    unrated = ("", "NR", "N.R.", "N/R", "NOTRATED", "UNRATED", "NAV", "NA", "N/A", "N.A.", "NM",
               "N.M.", "N.S.", "NAN", "NONE", "NULL", "-", "--", "?", ".")  # fmt: skip
    return readings | dict.fromkeys(unrated, _NOT_RATED)


_SYMBOLS = _spellings()
_DASHES = dict.fromkeys([*range(0x2010, 0x2016), 0x2212], "-")
_REVIEW = r"(?:CREDITWATCH|RATINGWATCH|WATCH|CW|RUR|UR|(?:UNDER|ON)?REVIEW(?:FOR)?)[-:]?"
_WATCHES = {
    "negative": re.compile(rf"\*-|RWN|{_REVIEW}(?:NEG(?:ATIVE)?|DOWN(?:GRADE)?|DNG)"),
    "positive": re.compile(rf"\*\+|RWP|{_REVIEW}(?:POS(?:ITIVE)?|UP(?:GRADE|G)?)"),
    "developing": re.compile(rf"\*|RWE|{_REVIEW}(?:DEV(?:ELOPING)?|EVOLVING|UNCERTAIN)?"),
}
_SHORT_TERM = r"A-[123]\+?|B-[123]|P-[123]|NP|F-?[123]\+?|R-[1-5](?:\((?:HIGH|MIDDLE|LOW)\))?"
# What may follow a symbol and leaves its notch alone: qualifiers, outlooks, and after a slash
# the short-term or recovery rating.
_NOTES = re.compile(
    r"(?:[(),;/.]|UNSOLICITED|PRELIM(?:INARY)?|EXP|HYB|SF|PI|CR|-PD|OUTLOOK:?|STA(?:BLE)?|NM|NR|--"
    r"|NEG(?:ATIVE)?|POS(?:ITIVE)?|DEVELOPING|EVOLVING|U|E"
    rf"|(?<=/)(?:{_SHORT_TERM}|RR[1-6]|B|C))*+"
)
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

    Examples
    --------
    >>> parse_ratings(["Baa1", "BBB (low)", "A- *-", "SD"])["rating"].tolist()
    ['BBB+', 'BBB-', 'A-', 'D']
    """
    series = as_series(values)
    grades = own_scale(series, scale)
    read = _read_agency if grades is None else _scale_reader(grades)
    positions, distinct = pd.factorize(series)
    readings = [*map(read, distinct.tolist()), _NOT_RATED]
    notch, status, watch = zip(*readings, strict=True)
    table = pd.DataFrame(
        {
            "rating": pd.Categorical.from_codes(notch, grades or NOTCHES, ordered=True),
            "status": status,
            "watch": watch,
        }
    )
    return table.take(positions).set_axis(series.index)


def own_scale(values: pd.Series, scale: Sequence[Any] | None) -> list[Any] | None:
    """Return the grades of the user's scale, best first, or None for the agencies' scale."""
    if scale is None:
        if not (isinstance(values.dtype, pd.CategoricalDtype) and values.dtype.ordered):
            return None
        categories = values.cat.categories.tolist()
        unread = np.mean([_read_agency(grade) == _UNREADABLE for grade in categories] or 0)
        return categories if unread > 0.2 else None
    grades = [] if isinstance(scale, str) else pd.Index(list(scale)).tolist()
    if len(grades) < 2 or len({code(grade) for grade in grades}) < len(grades):
        raise InputError(
            f"The scale {scale!r} must list two or more different grades, best first, "
            "such as `scale=[1, 2, 3]`."
        )
    return grades


def read_ratings(values: pd.Series, scale: Sequence[Any] | None = None) -> pd.DataFrame:
    """Parse a column of ratings, refusing it if more than a twentieth is unreadable."""
    parsed = parse_ratings(values, scale)
    unreadable = (parsed["status"] == "unreadable").to_numpy()
    if unreadable.sum() > MAX_UNREADABLE * len(values):
        examples = ", ".join(repr(str(value)) for value in values[unreadable].unique()[:4])
        column = "the ratings" if values.name is None else f"column {values.name!r}"
        expected = "long-term agency ratings" if scale is None else "on the given scale"
        raise InputError(
            f"{unreadable.sum()} of {len(values)} values in {column} are not {expected}, such as "
            f"{examples}. Name the column that holds the long-term rating, or list every grade of "
            "your own scale, best first, with `scale`."
        )
    return parsed


def _read_agency(value: object) -> Reading:
    text = "".join(unicodedata.normalize("NFKC", str(value)).translate(_DASHES).upper().split())
    if text in _SYMBOLS or len(text) > _LONGEST:
        return _SYMBOLS.get(text, _UNREADABLE)
    if text.startswith("#N/A"):
        return _NOT_RATED
    text, watch = text.removeprefix("(P)"), None
    for direction, mark in _WATCHES.items():
        if mark.search(text):
            text, watch = mark.sub("", text, count=1), direction
            break
    # Moody's marks a limited default after the rating, and S&P may default the short term alone.
    text, defaults = re.subn(r"/(?:LD|SD|RD|D)$", "", text)
    for end in range(len(text), 0, -1):
        if text[:end] in _SYMBOLS and _NOTES.fullmatch(text, end):
            notch, status, _ = _SYMBOLS["D" if defaults else text[:end]]
            if status != "not rated" or text.startswith("NR"):
                return notch, status, watch
    return _UNREADABLE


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
            return agency if agency[0] < 0 else _UNREADABLE
        defaulted = agency[1] == "default" and position == len(grades) - 1
        return position, "default" if defaulted else "rated", None

    return read


def is_short_term(value: object) -> bool:
    """Tell the symbols that only the agencies' short-term scales use."""
    return bool(re.fullmatch(_SHORT_TERM, "".join(str(value).upper().split())))
