"""Telling which line of a statement a header names."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

from creditrs.credit.items import LINES
from creditrs.credit.spelling import spelling
from creditrs.reading.headers import key, words

PLAIN, COMPUSTAT, CSMAR = "plain", "Compustat", "CSMAR"
# The period that a column of flows covers. None means that its header does not say.
YEAR, QUARTER, TO_DATE = "year", "quarter", "year to date"

_CSMAR_CODE = re.compile(r"(?<![A-Z\d])[A-D][\dA-Z]{2}\d{7}(?![A-Z\d])", re.IGNORECASE)
_REPEAT = re.compile(r"(?<=\D)\.\d+$")
_NO_AMOUNT = re.compile(r"%|\b(ratio|pct|percent(age)?|average|avg|x|ly)\b")
# Words around a line's name that say how it enters the statement.
_DECORATION = re.compile(
    r"^\W*(less|plus|add|减|加|其中)\s*:|^[一二三四五六]、|\(=\)"
    r"|\((loss(es)?|deficit|benefit|credit|expense|used in|accumulated deficit|净?亏损[^)]*)\)\s*/?"
    r"|/\s*\(?(loss|deficit)\)?",
    re.IGNORECASE,
)
_TRAILING = re.compile(r"\b(ttm|ltm|t 12 m|trail(ing)?|annual(i[sz]ed)?|fy)\b")
_CUMULATIVE = re.compile(r"\bytd\b")
_UNITS = (
    (1e9, re.compile(r"\b(billions?|bn)\b|十亿")),
    (1e8, re.compile(r"亿元")),
    (1e6, re.compile(r"\b(millions?|mm|mn|mil|mln|m)\b|百万")),
    (1e4, re.compile(r"万元")),
    (1e3, re.compile(r"\b(thousands?|000|k)\b|千元")),
)
# Ranks: a vendor's code beats any plain name, and "Total revenue" beats "Revenue".
_FIRST_PLAIN_RANK, _RANKS_A_TIER = 10, 2


class Match(NamedTuple):
    """The line that a header names. Of several headers for one line, the lowest rank is taken."""

    line: str
    rank: int
    layout: str
    period: str | None = None


@lru_cache(maxsize=2**14)
def vendor_match(header: str) -> Match | None:
    """Match a CSMAR code, or a Compustat mnemonic or label, alone or together."""
    header = _REPEAT.sub("", header.strip())
    if code := _CSMAR_CODE.search(header):
        return _csmar().get(code[0].upper())
    bracketed = re.findall(r"^\((\w+)\) | \((\w+)\)$|^(\w+) -- ", header)
    for name in (header, *("".join(groups) for groups in bracketed)):
        if match := _mnemonics().get(name.lower()):
            return match
    return _labels().get(key(header))


@lru_cache(maxsize=2**14)
def plain_match(header: str) -> Match | None:
    """Match a name such as ``Total Assets``, ``Tot Debt LF`` or ``Inventories, net``."""
    header = _REPEAT.sub("", unicodedata.normalize("NFKC", header).strip())
    spoken = words(header)
    if "%" in header or _NO_AMOUNT.search(spoken):
        return None
    names, spelled = _plain_names(), spelling(_DECORATION.sub(" ", header))
    found = names.get(spelled) or names.get(key(header)) or names.get(spelled.removesuffix("net"))
    if found is None:
        return None
    line, tier = found
    is_total = spoken.startswith("tot") or " tot" in spoken or spelled.endswith("net")
    rank = _FIRST_PLAIN_RANK + _RANKS_A_TIER * tier + (not is_total)
    period = YEAR if _TRAILING.search(spoken) else TO_DATE if _CUMULATIVE.search(spoken) else None
    return Match(line, rank, PLAIN, period)


def is_csmar_code(header: str) -> bool:
    """Tell the code of any line of CSMAR's statements, whether or not it is one of the items."""
    return bool(_CSMAR_CODE.search(header))


def stated_unit(text: str) -> float | None:
    """Read the unit that a header or a caption states, as in ``Revenue ($m)`` or ``EUR '000``."""
    spoken = re.sub(r"\b(t|trail(ing)?) 12 m\b", "", words(text))
    return next((unit for unit, pattern in _UNITS if pattern.search(spoken)), None)


@cache
def _csmar() -> dict[str, Match]:
    return {
        code: Match(item.name, rank, CSMAR, TO_DATE)
        for item in LINES.values()
        for rank, code in enumerate(item.csmar.split())
    }


@cache
def _mnemonics() -> dict[str, Match]:
    index = {}
    for item in LINES.values():
        for position, mnemonic in enumerate(item.compustat):
            stem = mnemonic.removesuffix("_f")
            forms = {mnemonic: YEAR, stem + "q": QUARTER}
            forms |= {stem + "y": TO_DATE} if item.is_flow else {}
            for offset, (name, period) in enumerate(forms.items()):
                index[name] = Match(item.name, 3 * position + offset, COMPUSTAT, period)
    return index


@cache
def _labels() -> dict[str, Match]:
    """Index Compustat's labels, which its annual and quarterly files mostly share."""
    labels = {
        label: Match(item.name, 3 * position, COMPUSTAT)
        for item in LINES.values()
        for position, label in enumerate(item.compustat.values())
    }
    for label, mnemonic in {
        "Stockholders' Equity - Total": "seq",
        "Stockholders Equity > Parent > Index Fundamental > Quarterly": "seq",
        "Debt in Current Liabilities": "dlc",
        "Account Payable/Creditors - Trade": "ap",
        "Depreciation and Amortization - Total": "dp",
        "Operating Income Before Depreciation - Quarterly": "oibdp",
        "Operating Income After Depreciation - Quarterly": "oiadp",
        "Market Value - Total": "mkvalt",
        "Price Close - Quarter": "prcc_f",
    }.items():
        labels[label] = _mnemonics()[mnemonic]._replace(period=None)
    return {key(label): match for label, match in labels.items()}


@cache
def _plain_names() -> dict[str, tuple[str, int]]:
    """Give each spelling its line and tier. An item's own name counts where no entry lists it."""
    index = {spelling(name): (name, 0) for name in LINES}
    index |= {key(name): (name, 0) for name in LINES}
    for item in LINES.values():
        for tier, names in enumerate(item.names.split(">")):
            for name in filter(str.strip, names.split("|")):
                index[spelling(name)] = index[key(name)] = (item.name, tier)
                index.setdefault("total" + key(name), (item.name, tier))
    return index
