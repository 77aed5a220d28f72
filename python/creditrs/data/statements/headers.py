"""Telling which line of a statement a header names."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from creditrs.credit.items import LINES
from creditrs.credit.spelling import spelling
from creditrs.data.layouts import LAYOUTS
from creditrs.reading.headers import first_of, key, words

PLAIN, COMPUSTAT, CSMAR = "plain", "Compustat", "CSMAR"
# The period that a column of flows covers. None means that its header does not say.
YEAR, QUARTER, TO_DATE = "year", "quarter", "year to date"

_CSMAR_CODE = re.compile(r"(?<![A-Z\d])[A-D][\dA-Z]{2}\d{7}(?![A-Z\d])", re.IGNORECASE)
# How pandas tells a repeated header from the first.
_REPEAT = re.compile(r"(?<=\D)\.\d+$|(?<=[^\W_])_[xy]$")
_NO_AMOUNT = re.compile(r"%|\b(ratio|pct|percent(age)?|average|avg|x|ly)\b")
# Words around a line's name that say how it enters the statement.
_DECORATION = re.compile(
    r"^\W*(less|plus|add|减|加|其中)\s*:|^[一二三四五六]、|\(=\)"
    r"|\((loss(es)?|deficit|benefit|credit|used in|accumulated deficit|净?亏损[^)]*)\)\s*/?"
    r"|\(expense\)( benefit)?|/\s*\(?(loss|deficit)\)?|\((notes? ?)?\d{1,2}\)|\bgaap\b"
    r"|\((ebit|ebitda|ebt|pbt|pat|cogs|cfo|ocf|capex|d&a|pp&?e)\)|(?<=\w),? net of\b.*"
    r"|\((accumulated )?losses\)|\((in|ex)cl(\.|uding)? leases\)|(?<![a-z])[mk](usd|eur)\b",
    re.IGNORECASE,
)
# What data services append to a name, as in "[FY 2023] ($USDmm, Historical rate)" or "th USD".
_APPENDED = re.compile(
    r"\[(latest|ltm|[fc][yq])[^\]]*\]|\([$€£]?[A-Z]{3}(mm|bn|k)?, [^)]*\)"
    r"|\bth [A-Z]{3}\b|\blast avail\. yr|\b(US|[AC])\$",
    re.IGNORECASE,
)
_FROM_OPERATIONS = re.compile(
    r"(net)?cash(flow|inflow)?(provided|generated|used|by|from|/)*operatingactivity"
)
# These say less than the names that they are the `spelling` of, such as "Stocks".
_TOO_LOOSE = {"stock", "equity", "shortlongtermdebt", "actif", "activo", "ativo", "pasivo"}
_ADJUSTED = re.compile(r"\badj(usted)?\b")
_TRAILING = re.compile(r"\b(ttm|ltm|t 12 m|trail(ing)?|annual(i[sz]ed)?|fy)\b")
_CUMULATIVE = re.compile(r"\bytd\b")
_UNITS = (
    (1e9, re.compile(r"\b(billions?|bn)\b|十亿")),
    (1e8, re.compile(r"亿元")),
    (1e6, re.compile(r"\b(millions?|mm|mn|mil|mln|m|musd|meur)\b|百万")),
    (1e4, re.compile(r"万元")),
    (1e3, re.compile(r"\b(thousands?|th|000|k|[kt]eur|kusd)\b|千元")),
)
# Ranks: a vendor's code beats any plain name, and "Total revenue" beats "Revenue". Last come
# adjusted figures, and a vendor's headers in a table that does not seem to be that vendor's.
_FIRST_PLAIN_RANK, _RANKS_A_TIER, LAST_RESORT = 20, 3, 100


class LineMatch(NamedTuple):
    """The line that a header names. Of several headers for one line, the lowest rank is taken."""

    line: str
    rank: int
    layout: str
    period: str | None = None


@lru_cache(maxsize=2**14)
def vendor_match(header: str) -> LineMatch | None:
    """Match a CSMAR code, or a Compustat mnemonic or label, alone or together."""
    header = unrepeated(header)
    if code := _CSMAR_CODE.search(header):
        return _csmar().get(code[0].upper())
    bracketed = re.findall(r"^\((\w+)\) | \((\w+)\)$|^(\w+) -- ", header)
    for name in (header, *("".join(groups) for groups in bracketed)):
        if match := _mnemonics().get(name.lower()):
            return match
    return _labels().get(key(header))


@lru_cache(maxsize=2**14)
def plain_match(header: str) -> LineMatch | None:
    """Match a name such as ``Total Assets``, ``Tot Debt LF`` or ``Inventories, net``."""
    name = _DECORATION.sub(" ", _bare(header))
    spoken = words(name)
    if "%" in name or _NO_AMOUNT.search(spoken):
        return None
    names, spelled = _plain_names(), spelling(name).rstrip("/")
    if _FROM_OPERATIONS.fullmatch(spelled):
        spelled = spelling("operating cash flow")
    found = names.get(key(name)) or names.get(spelled) or names.get(spelled.removesuffix("net"))
    if found is None:
        return None
    line, tier = found
    if spelled == "equity":
        line = "total_equity" if "tot" in spoken else "equity"
    rank = _FIRST_PLAIN_RANK + _RANKS_A_TIER * tier + LAST_RESORT * bool(_ADJUSTED.search(spoken))
    if spelled.endswith("net"):  # An asset is wanted after allowances, but interest before income.
        rank += 2 * (line == "interest")
    elif not (spoken.startswith("tot") or " tot" in spoken):
        rank += 1
    return LineMatch(line, rank, PLAIN, _stated_period(header))


@lru_cache(maxsize=2**14)
def layout_matches(header: str) -> dict[int, LineMatch]:
    """Match a header in each of `LAYOUTS` that lists it, by the layout's position."""
    listed = _layouts_names().get(key(_bare(header)), {})
    period = _stated_period(header)
    return {position: LineMatch(*entry, PLAIN, period) for position, entry in listed.items()}


def any_match(header: str) -> LineMatch | None:
    """Match a header on its own, whatever its layout."""
    listed = next(iter(layout_matches(header).values()), None)
    return plain_match(header) or listed or vendor_match(header)


def vendor_of(headers: Iterable[str]) -> int | None:
    """Return the position in `LAYOUTS` of the first whose signature is among the headers."""
    names = [_bare(header) for header in headers]
    return next((n for n, layout in enumerate(LAYOUTS) if first_of(names, layout.signature)), None)


def unrepeated(header: str) -> str:
    """Spell ``Inventory.1`` as the file did."""
    return _REPEAT.sub("", header.strip())


@lru_cache(maxsize=2**14)
def _bare(header: str) -> str:
    return _APPENDED.sub(" ", unrepeated(unicodedata.normalize("NFKC", header)))


def _stated_period(header: str) -> str | None:
    spoken = words(header)
    return YEAR if _TRAILING.search(spoken) else TO_DATE if _CUMULATIVE.search(spoken) else None


def is_csmar_code(header: str) -> bool:
    """Tell the code of any line of CSMAR's statements, whether or not it is one of the items."""
    return bool(_CSMAR_CODE.search(header))


def stated_unit(text: str) -> float | None:
    """Read the unit that a header or a caption states, as in ``Revenue ($m)`` or ``EUR '000``."""
    spoken = re.sub(r"\b(t|trail(ing)?) 12 m\b", "", words(text.replace("mm,", " mm ")))
    return next((unit for unit, pattern in _UNITS if pattern.search(spoken)), None)


@cache
def _csmar() -> dict[str, LineMatch]:
    return {
        code: LineMatch(item.name, rank, CSMAR, TO_DATE)
        for item in LINES.values()
        for rank, code in enumerate(item.csmar.split())
    }


@cache
def _mnemonics() -> dict[str, LineMatch]:
    index = {}
    for item in LINES.values():
        for position, mnemonic in enumerate(item.compustat):
            stem = mnemonic.removesuffix("_f")
            forms = {mnemonic: YEAR, stem + "q": QUARTER}
            forms |= {stem + "y": TO_DATE} if item.is_flow else {}
            for offset, (name, period) in enumerate(forms.items()):
                index[name] = LineMatch(item.name, 3 * position + offset, COMPUSTAT, period)
    return index


@cache
def _labels() -> dict[str, LineMatch]:
    """Index Compustat's labels, which its annual and quarterly files mostly share."""
    labels = {
        label: LineMatch(item.name, 3 * position, COMPUSTAT)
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
    del index[key("net_interest_income")]  # To a bank, that is revenue.
    for item in LINES.values():
        for tier, names in enumerate(item.names.split(">")):
            for name in filter(str.strip, names.split("|")):
                index[key(name)] = (item.name, tier)
                index.setdefault("total" + key(name), (item.name, tier))
                if spelling(name) not in _TOO_LOOSE:
                    index[spelling(name)] = (item.name, tier)
    return index


@cache
def _layouts_names() -> dict[str, dict[int, tuple[str, int]]]:
    """Give each header of the layouts its line and rank in each layout that lists it."""
    index: dict[str, dict[int, tuple[str, int]]] = {}
    for position, layout in enumerate(LAYOUTS):
        for line, headers in layout.lines.items():
            for rank, header in enumerate(headers.split("|")):
                index.setdefault(key(header), {})[position] = (line, rank)
    return index
