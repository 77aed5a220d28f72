"""The marks around a rating symbol that say whose it is, and on which country's scale."""

import re
import unicodedata
from typing import NamedTuple

from creditrs.patterns import Pattern

INDIA = "India"
_DASHES = dict.fromkeys([*range(0x2010, 0x2016), 0x2212], "-")
# What agencies, or those who copy their ratings, write before the symbol.
_GLOBAL_PREFIXES = {"S&P": "S&P", "MOODY'S": "Moody's", "MOODYS": "Moody's", "FITCH": "Fitch",
                    "DBRS": "DBRS"}  # fmt: skip
_INDIAN_PREFIXES = {"CRISIL": "CRISIL", "ICRA": "ICRA", "CARE": "CARE", "IND": "India Ratings",
                    "BWR": "Brickwork", "ACUITE": "Acuité", "SMERA": "Acuité",
                    "IVR": "Infomerics"}  # fmt: skip
_PREFIXES = _GLOBAL_PREFIXES | _INDIAN_PREFIXES
_PREFIX = Pattern(rf"(?:PROVISIONAL)?\[?({'|'.join(_PREFIXES)})\]?[:-]?(?=[A-DNW(P])")
# Each national scale, and its codes: S&P's before the symbol, Moody's after a dot, and Fitch's in
# brackets. Global and national grades cannot be compared: a country's best borrower is its AAA.
_COUNTRIES = {
    "Argentina": "RA AR ARG", "Brazil": "BR BRA", "Chile": "CL CHL", "China": "CN CHN",
    "Colombia": "CO COL", INDIA: "IN IND", "Indonesia": "ID IDN", "Israel": "IL ISR",
    "Kazakhstan": "KZ KAZ", "Mexico": "MX MEX", "Nigeria": "NG NGA", "Peru": "PE PER",
    "Russia": "RU RUS", "South Africa": "ZA ZAF", "Sri Lanka": "LK LKA", "Taiwan": "TW TWN",
    "Thailand": "TH THA", "Turkey": "TR TUR", "Ukraine": "UA UKR",
}  # fmt: skip
_COUNTRY = {code: country for country, codes in _COUNTRIES.items() for code in codes.split()}
_CODES = "|".join(_COUNTRY)
_NATIONAL = Pattern(rf"^({_CODES})(?=[A-D])|\.({_CODES})\b|\(({_CODES})\)")


class Marked(NamedTuple):
    """A rating in capitals and without spaces, and what its marks said."""

    symbol: str
    agency: str | None = None
    country: str | None = None


def split_marks(value: object) -> Marked:
    """Take an agency's name and a national scale's code off a rating.

    Examples
    --------
    >>> split_marks("CRISIL AA+/Stable")
    Marked(symbol='AA+/STABLE', agency='CRISIL', country='India')
    >>> split_marks("Aa2.br")
    Marked(symbol='AA2', agency=None, country='Brazil')
    """
    text = "".join(unicodedata.normalize("NFKC", str(value)).translate(_DASHES).upper().split())
    if prefix := _PREFIX.match(text):
        country = INDIA if prefix[1] in _INDIAN_PREFIXES else None
        # The name may be repeated before a short-term rating that follows.
        symbol = re.sub(rf"\[?{prefix[1]}\]?", "", text[prefix.end() :])
        return Marked(symbol, _PREFIXES[prefix[1]], country)
    if code := _NATIONAL.search(text):
        symbol = text[: code.start()] + text[code.end() :]
        return Marked(symbol, country=_COUNTRY[code[code.lastindex or 0]])
    return Marked(text)
