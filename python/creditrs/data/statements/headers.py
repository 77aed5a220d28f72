"""Telling which line of a statement a header names."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from creditrs.credit.items import CHECK_LINES, LINES
from creditrs.credit.ratios import RATIOS
from creditrs.credit.spelling import spelling
from creditrs.credit.vocabulary import simplified
from creditrs.data.layouts import LAYOUTS
from creditrs.data.layouts.layout import TO_DATE, YEAR, Layout
from creditrs.data.statements.phrases import NUMBERING, worded
from creditrs.patterns import Pattern
from creditrs.reading.headers import key, plain, words

VENDORS = {layout.name: layout for layout in LAYOUTS if layout.name}

# How pandas tells a repeated header from the first.
_REPEAT = Pattern(r"(?<=\D)\.\d+$|(?<=[^\W_])_[xy]$")
_NO_AMOUNT = Pattern(r"%|\b(ratio|pct|percent(age)?|average|avg|x|ly|per (\w+ )?share)\b")
# Words around a line's name that say how it enters the statement.
_DECORATION = Pattern(
    r"^\W*(less|plus|add|减|加|其中)\s*:|^[一二三四五六]、|\(=\)"
    r"|\((loss(es)?|deficit|deficiency|benefit|credit|used in|accumulated deficit"
    r"|净?亏损[^)]*|손실|결손금)\)\s*/?"
    r"|\(expense\)( benefit)?|/\s*\(?(loss|deficit)\)?|\((notes? ?)?\d{1,2}\)|\bgaap\b"
    r"|\((ebit|ebitda|ebt|pbt|pat|cogs|cfo|ocf|capex|d&a|pp&?e)\)|(?<=\w),? net of\b(?! current).*"
    r"|(?<=ebit )\(operating (income|profit)\)"
    r"|\((accumulated )?losses\)|\((in|ex)cl(\.|uding)? leases\)|(?<![a-z])[mk](usd|eur)\b",
    re.IGNORECASE,
)
# What data services append to a name, as in "[FY 2023] ($USDmm, Historical rate)" or "th USD".
_APPENDED = Pattern(
    r"\[(latest|ltm|[fc][yq])[^\]]*\]|\([$€£]?[A-Z]{3}(mm|bn|k)?, [^)]*\)"
    r"|\(in (b [A-Z]{3}|cr)\)|\((百万|万|亿|千)?元\)|\bth [A-Z]{3}\b|\bmil EUR\b"
    r"|\blast avail\. yr|\búlt\. año disp\."
    r"|\b(US|[AC])\$|[ _-]+\(?Q\)?$|\(\*\)|\s(?-i:EUR|USD|GBP)$|\(in iso4217_\w+\)",
    re.IGNORECASE,
)
# Many of EDGAR's workbooks spell a curly quote or a long dash so.
_GARBLED = Pattern("â€.|Â(?=\\s)")
# These say less than the names that they are the `spelling` of, such as "Stocks".
_TOO_LOOSE = {"stock", "equity", "shortlongtermdebt", "actif", "activo", "ativo", "pasivo"}
_ADJUSTED = Pattern(r"\badj(usted)?\b")
_TRAILING = Pattern(r"\b(ttm|ltm|t 12 m|trail(ing)?|annual(i[sz]ed)?|fy)\b")
_CUMULATIVE = Pattern(r"\bytd\b")
_UNITS = (
    (1e9, Pattern(r"\b(billions?|bn|in b)\b|十亿")),
    (1e7, Pattern(r"\b(crores?|(rs|inr|in) cr)\b")),
    (1e5, Pattern(r"\b(lakhs?|lacs)\b")),
    (1e8, Pattern(r"亿元")),
    (1e6, Pattern(r"\b(millions?|mm|mn|mil(?! eur)|mln|m|musd|meur|mio)\b|百万")),
    (1e4, Pattern(r"万元")),
    (1e3, Pattern(r"\b(thousands?|th|000|k|[kt]eur|kusd|mil eur)\b|千元")),
)
# These only look like a unit: that of a filing's shares, an amount within a label, and a name.
_NO_UNIT = Pattern(
    r"(\b(of|and) |^(?!.1,?000\b))[$€£] ?[1-9][\d,.]* ?([mb]illion|bn|mm?|k)?\b"
    r"|shares in \w+|except\b.*|(?<=\w-)million(?= \w)",
    re.IGNORECASE,
)
# Ranks: a vendor's code beats any plain name, and "Total revenue" beats "Revenue". Last come
# adjusted figures, and a vendor's headers in a table that does not seem to be that vendor's.
FIRST_PLAIN_RANK, _RANKS_A_TIER, LAST_RESORT = 20, 3, 100
_PHRASE_RANK, _FEWEST_CODES, _SHORT_CODE = 50, 3, 2
# These names may also head an asset or a cost.
_OWN_NAME_ONLY = {"deferred_taxes"}

SOME_DOLLAR, IN_CASH_FLOW = "$", "cash flow"
# A cash flow statement has the whole of these, while an income statement has some within the cost
# of sales. It repeats the others, perhaps with minority interests or as they were paid.
WHOLE_IN_CASH_FLOWS = {"depreciation", "plant_depreciation", "amortization"}
_REPEATED_IN_CASH_FLOWS = {
    "net_income",
    "net_loss",
    "closing_cash",
    *CHECK_LINES,
    "pretax_income",
    "interest",
    "net_finance_costs",
}
_MEANINGS = [IN_CASH_FLOW, "income statement", "non-current", "an asset"]
_MEANINGS += ["balance sheet", "a memorandum", "in %", "cash", "capex"]
_MEANINGS += [line.replace("_", " ") for line in LINES if "_" in line]
_MARK = Pattern(rf"(.+) \[({'|'.join(_MEANINGS)})\]", re.DOTALL)
_CURRENCY = Pattern(
    r"(?<![A-Z])(USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|INR|KRW|BRL|SEK|NOK|DKK|HKD|MXN|ZAR|SGD|NZD|PLN"
    r"|IDR|TWD|SAR|AED)(?![A-Z])"
)


class LineMatch(NamedTuple):
    """The line that a header names. Of several headers for one line, the lowest rank is taken."""

    line: str
    rank: int


@lru_cache(maxsize=2**14)
def plain_match(header: str) -> LineMatch | None:
    """Match a name such as ``Total Assets``, ``Tot Debt LF`` or ``Inventories, net``."""
    if mark := _MARK.fullmatch(unrepeated(header)):
        return _marked_match(mark[1], mark[2])
    name = _DECORATION.sub(" ", _bare(header))
    spoken = words(name)
    if "%" in name or _NO_AMOUNT.search(spoken):
        return None
    names, spelled = _plain_names(), spelling(name).rstrip("/")
    found = (
        names.get(key(name.replace(" & ", " and ")))
        or names.get(key(name))
        or names.get(key(simplified(name)))
        or names.get(spelled)
        or names.get(spelled.removesuffix("net"))
    )
    if found is None or (found[0] in _OWN_NAME_ONLY and header != found[0]):
        return None if header in RATIOS else _worded_match(_bare(header))
    line, tier = found
    if spelled == "equity":
        line = "total_equity" if "tot" in spoken else "equity"
    rank = FIRST_PLAIN_RANK + _RANKS_A_TIER * tier + LAST_RESORT * bool(_ADJUSTED.search(spoken))
    if spelled.endswith("net"):  # An asset is wanted after allowances, but interest before income.
        rank += 2 * (line == "interest")
    elif not (spoken.startswith("tot") or " tot" in spoken):
        rank += 1
    return LineMatch(line, rank)


def _worded_match(label: str) -> LineMatch | None:
    """Match a label by its terms. One that is in two scripts may say the same in each."""
    if found := worded(label):
        spoken = words(label)
        rank = _PHRASE_RANK + 2 * found[1] + ("tot" not in spoken)
        return LineMatch(found[0], rank + LAST_RESORT * bool(_ADJUSTED.search(spoken)))
    if (name := re.sub(NUMBERING, "", label)) != label:
        return plain_match(name)
    own, _, code = label.rpartition("_")
    is_bilingual = code.isascii() and own and not re.search("[A-Za-z]", own)
    return plain_match(own) if is_bilingual else None


def marked(label: str, meaning: str) -> str:
    """Add to a spread's label what its place shows it to mean."""
    return f"{label} [{meaning}]"


def unmarked(header: str) -> str:
    """Spell a label as its spread did."""
    mark = _MARK.fullmatch(unrepeated(header))
    return mark[1] if mark else header


def is_in_cash_flow(header: str) -> bool:
    """Tell a line that stood in a spread's cash flow statement, and is usually of another."""
    return unrepeated(header).endswith(f"[{IN_CASH_FLOW}]")


def _marked_match(label: str, meaning: str) -> LineMatch | None:
    if (line := meaning.replace(" ", "_")) in LINES:
        return LineMatch(line, FIRST_PLAIN_RANK)
    match = any_match(label) if meaning == IN_CASH_FLOW else None
    if match is None or match.line not in WHOLE_IN_CASH_FLOWS | _REPEATED_IN_CASH_FLOWS:
        return None
    is_whole = match.line in WHOLE_IN_CASH_FLOWS
    return LineMatch(match.line, FIRST_PLAIN_RANK if is_whole else 2 * LAST_RESORT + match.rank)


@lru_cache(maxsize=2**14)
def vendor_matches(header: str) -> dict[str, LineMatch]:
    """Match a header in the layout of each vendor that lists it."""
    if "%" in header:
        return {}
    found = ((name, _listed(name).get(_key(header, name))) for name in VENDORS)
    return {name: match for name, match in found if match}


def any_match(header: str) -> LineMatch | None:
    """Match a header on its own, whatever its layout."""
    return plain_match(header) or next(iter(vendor_matches(header).values()), None)


def vendor_of(headers: Sequence[str]) -> str | None:
    """Name the vendor whose table has these headers, if they show one."""
    counts = {}
    for name, layout in VENDORS.items():
        # EDGAR's "Assets, Total" is not Compustat's "Assets - Total".
        keys = {_key(header, name) for header in headers if not header.endswith(", Total")}
        listed = [header for header in headers if name in vendor_matches(header)]
        if keys & {*map(key, layout.signature)} or _has_codes(layout, listed, keys):
            counts[name] = len(listed)
    return max(counts, key=counts.__getitem__, default=None)


def lists_lines(labels: Sequence[str]) -> bool:
    """Tell the labels of a vendor whose own lines are known from those that a person typed."""
    vendor = vendor_of(labels)
    return bool(vendor and VENDORS[vendor].lines)


def _has_codes(layout: Layout, listed: list[str], keys: set[str]) -> bool:
    """Tell a vendor's codes from chance, since "at" or "re" alone may mean anything."""
    named = {_key(header, layout.name): plain_match(header) for header in listed}
    n_telling = sum(match is None for match in named.values()) if layout.code else 0
    if keys & {key(name) for names in (*layout.firm_codes, layout.period_ends) for name in names}:
        return n_telling > 0
    return n_telling >= _FEWEST_CODES - 1 and len(named) >= _FEWEST_CODES


def span_of(header: str, vendor: str | None) -> str | None:
    """Say what a column of flows covers, if its header does."""
    spoken = words(header)
    if vendor and (span := VENDORS[vendor].flows.get(_key(header, vendor))):
        return span
    return YEAR if _TRAILING.search(spoken) else TO_DATE if _CUMULATIVE.search(spoken) else None


@lru_cache(maxsize=2**16)
def _key(header: str, vendor: str) -> str:
    """Spell a header for a vendor's list: as the code within it, if that is listed."""
    pattern = VENDORS[vendor].code
    code = pattern and pattern.search(unrepeated(header))
    if not (code and key(code[0]) in _listed(vendor)):
        return key(_bare(header))
    # Two letters may mean anything, as in "Deferred revenue (LT)", so the label must agree.
    label = unrepeated(header).replace(f"({code[0]})", "")
    agrees = len(code[0]) > _SHORT_CODE or key(label) in _listed(vendor) or plain_match(label)
    return key(code[0]) if agrees or label == unrepeated(header) else key(_bare(header))


def unrepeated(header: str) -> str:
    """Spell ``Inventory.1`` as the file did."""
    return _REPEAT.sub("", header.strip())


@lru_cache(maxsize=2**14)
def _bare(header: str) -> str:
    name = unicodedata.normalize("NFKC", _GARBLED.sub(" ", header))
    return _APPENDED.sub(" ", unrepeated(name))


def stated_unit(text: str) -> float | None:
    """Read the unit that a header or a caption states, as in ``Revenue ($m)`` or ``EUR '000``."""
    text = _NO_UNIT.sub(" ", text)
    spoken = re.sub(r"\b(t|trail(ing)?) 12 m\b", "", plain(text.replace("mm,", " mm ")))
    return next((unit for unit, pattern in _UNITS if pattern.search(spoken)), None)


def stated_currency(text: str) -> str | None:
    """Read the code of a currency in a header or a caption."""
    found = _CURRENCY.search(text.replace("TEUR", "EUR"))
    return found[0] if found else None


@cache
def _plain_names() -> dict[str, tuple[str, int]]:
    """Give each spelling its line and tier. An item's own name counts where no entry lists it."""
    named = [name for name, line in LINES.items() if not line.adds_up]
    index = {spell(name): (name, 0) for spell in (spelling, key) for name in named}
    del index[key("net_interest_income")]  # To a bank, that is revenue.
    del index[spelling("total_income")]  # "Income" alone may be any.
    for item in LINES.values():
        for tier, names in enumerate(item.names.split(">")):
            for name in filter(str.strip, names.split("|")):
                index[key(name)] = (item.name, tier)
                index.setdefault("total" + key(name), (item.name, tier))
                if spelling(name) not in _TOO_LOOSE:
                    index[spelling(name)] = (item.name, tier)
    return index


@cache
def _listed(vendor: str) -> dict[str, LineMatch]:
    return {
        key(header): LineMatch(line, rank)
        for line, headers in VENDORS[vendor].lines.items()
        for rank, header in enumerate(headers.split("|"))
    }
