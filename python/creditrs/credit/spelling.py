"""Reducing the many spellings of a financial header to one.

``Tot Debt LF``, ``IQ_TOTAL_DEBT`` and ``Total debt (USD m)`` differ only in abbreviations and in
words that do not change what is measured. Any other word is kept, so a header that says more than
we understand, such as ``Debt growth``, matches nothing.
"""

import re
import unicodedata
from functools import lru_cache

from creditrs.patterns import Pattern
from creditrs.reading.headers import words

OVER = "/"

_ABBREVIATIONS = {
    "acct": "account", "amort": "amortization", "amortisation": "amortization",
    "borrow": "borrowing", "capitalisation": "capitalization", "com": "common",
    "cov": "coverage", "cover": "coverage", "covg": "coverage", "cur": "current",
    "curr": "current", "depr": "depreciation", "eq": "equity", "eqty": "equity", "eqy": "equity",
    "equiv": "equivalent", "exp": "expense", "expend": "expenditure", "expn": "expense",
    "fncl": "financial", "inc": "income", "int": "interest", "liab": "liability",
    "lt": "long term", "lvrg": "leverage", "mgn": "margin", "mkt": "market", "mrgn": "margin",
    "op": "operating", "oper": "operating", "prof": "profit", "px": "price", "rcv": "receivable",
    "rev": "revenue", "shrhldr": "shareholder", "st": "short term", "stockholder": "shareholder",
    "tang": "tangible", "turn": "turnover", "val": "value",
}  # fmt: skip

_FILLER = Pattern(
    "total|tot|ratio|and|the|of|s|in|average|avg|adjusted|adj|reported|annual(i[sz]ed)?"
    "|ltm|ttm|lf|ly|fy|fq|mrq|mry|ytd|latest|x|percent(age)?|pct"
    "|usd|eur|gbp|jpy|cny|rmb|chf|cad|aud|inr|krw|brl|sek"
    "|thousand|million|billion|k|m|mm|mn|mil|mln|bn"
)
# Bloomberg's prefixes for its three statements, Capital IQ's, FactSet's and Refinitiv's.
_VENDOR = Pattern(r"^(BS_|IS_|CF_(?!TO_)|IQ_|SP_|FF_|TR\.(F\.)?|bs_|iq_|ff_)")
_TRAILING_YEAR = Pattern(
    r"(?<![a-z])(t|trail(ing)?|last)[ _]?(12|twelve)[ _]?m(o|onths?)?(?![a-z])", re.IGNORECASE
)
_UNIT = Pattern(r"(?<![\d,])'?000'?s?(?!\d)|\((百万|万|亿|千)?元\)|\([倍次天]\)")
_DIVIDED_BY = Pattern(r"(as an? |as )?(%|(?<![a-z])(pct|percent(age)?))[ _]of[ _]|÷", re.I)


@lru_cache(maxsize=8192)
def tokens(header: str) -> tuple[str, ...]:
    """Give the words of a header that say what it measures, each in one spelling.

    Examples
    --------
    >>> tokens("Tot Liab / Assets (%) LF")
    ('liability', '/', 'asset')
    """
    text = _VENDOR.sub("", _without_accents(header).strip())
    text = _UNIT.sub(" ", _TRAILING_YEAR.sub(" ", _DIVIDED_BY.sub(OVER, text)))
    spelled: list[str] = []
    for part in text.split(OVER):
        singulars = map(singular, words(part).split())
        spelled += " ".join(_ABBREVIATIONS.get(word, word) for word in singulars).split()
        spelled.append(OVER)
    return tuple(word for word in spelled[:-1] if not _FILLER.fullmatch(word))


def spelling(header: str) -> str:
    """Run a header's `tokens` together, so that ``CapEx`` and ``capex`` are alike."""
    return "".join(tokens(header))


def singular(word: str) -> str:
    """Take the ending of a plural off a word in lower case."""
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word == "taxes":
        return "tax"
    # Short words that end in s are abbreviations, such as eps.
    is_plural = len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us"))
    return word[:-1] if is_plural else word


def _without_accents(text: str) -> str:
    if text.isascii():
        return text
    letters = unicodedata.normalize("NFKD", text)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
