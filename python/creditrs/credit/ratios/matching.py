"""Recognising a ratio by its header.

A wrong sign does more harm than none, so every word of a header must be understood. A header is
tried as a vendor's exact name, as one of the table's names, and as a quotient of two amounts.
"""

import re
import unicodedata
from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import cache, lru_cache

from creditrs.credit.ratios.market import MARKET
from creditrs.credit.ratios.quotients import Amount, amounts, quotient
from creditrs.credit.ratios.ratio import Ratio
from creditrs.credit.ratios.table import RATIOS
from creditrs.credit.spelling import OVER, spelling, tokens
from creditrs.patterns import Pattern
from creditrs.reading.headers import key, words

_LONGEST_HEADER = 200

# Marks that leave a ratio's sign as it is, but make its column another one.
_PERCENT = Pattern(r"%(?! ?of\b)|(?<![a-z])(pct|percent(age)?)(?![a-z]|[ _]of)", re.IGNORECASE)
_LOGARITHM = Pattern(r"^(?i:log(10|arithm)?|ln)(?![a-z])|(?<![A-Za-z])(?i:log|ln)\)?$")
_PERIOD = Pattern(
    r"(?<![a-z\d])(lag(ged)?[ _]?\d*|(t|ltm|year|f[yq]) ?- ?\d|f[yq]\d|q[1-4]"
    r"|((fy|cy)? ?(19|20)|fy ?)\d\d[aef]?"
    r"|\d+[ _-]?y(ea)?r?s?[ _](avg|average|mean)|(prior|previous|last)[ _]year)(?![a-z\d])"
    r"|(?<=[a-z)])\.\d+$",  # A repeated header is numbered.
    re.IGNORECASE,
)
_VARIANT = Pattern(r"(?<=[率数期比)])[A-D]$")  # CSMAR's ways to average the denominator.
# Which profit a return takes, as in "ROA using P/L before tax".
_BASIS = Pattern(
    r"((?<=ro[ae])|(?<=roce))(\([a-c]\))? (using|before|after)"
    r"( (p/l|net income|before|after|and|%|interest|tax|depreciation))+"
    r"|\((摊薄|平均|加权|扣除|[/、,])+\)",  # Diluted, average, weighted, or before one-off items.
    re.IGNORECASE,
)
# What vendors add to a name without changing the figure.
_ASIDE = Pattern(
    r"(?<![a-z])(latest quarter|last avail\.? y(ea)?r|historic(al)?( rate)?|daily time series|th"
    r"|(usd|eur|gbp)mm|actual|consolidated|normali[sz]ed|intraday)(?![a-z])|\((loss|deficit)\)",
    re.IGNORECASE,
)

# RESSET ends a Chinese label with its own name for the field, as in 流动比率(%)_Currt. An ending
# that says what a user made of the column is no such name.
_RESSET_FIELD = Pattern(
    r"(?<=[\u4e00-\u9fff)])(\((NULL)?\))?_"
    r"(?!(?i:diff|delta|chg|change|growth|yoy|qoq|std|var|vol|rank|dummy|flag|sq|inv|neg|lag|lead"
    r"|log|ln|ttm)(?![a-z]))[A-Z][A-Za-z\d]{2,}$"
)
# A query across CSMAR's tables puts the table's name before the code, as in fi_t1f011201a.
_CSMAR_CODE = Pattern(
    r"(?:(?<![A-Z\d])|(?<=FI_T\d)|(?<=FI_T\d\d))(F\d{6}[A-D]?|[AB]\d{9})(?![A-Z\d])", re.IGNORECASE
)
_ARITHMETIC = Pattern(r"[<>=^*²Δ∆]|^\s*[-\u2212]")
_DIVIDER = Pattern(r"/|to|2|over|per")
_NO_QUOTIENT = Pattern(r"[&+\u2212]|\s([-\u2013]|in)\s|(?<![A-Za-z])(?i:and)(?![a-z])|And")
_GLOSS = Pattern(r"[()\[\]]|\s[-\u2013\u2014]\s|:")

# Headers that mean a ratio to some and its opposite to others. A bank's capital ratio is equity,
# and WRDS's is debt. In translations from Chinese an "asset-liability ratio" is liabilities/assets.
_AMBIGUOUS = {"capitalratio", "assetliabilityratio", "assetsliabilitiesratio", "assetdebtratio"}
# Words that are a ratio only when the header says so: "Debt" is an amount, "Debt ratio" is not.
_NEEDS_RATIO = {"debt", "liability", "equity", "cash", "current", "workingcapital", "de", "tier1"}
# Kinds of amount that seldom begin the name of another amount.
_OFTEN_ABOVE = {"earnings", "debt", "net debt", "equity", "reserves", "working capital"}
# An abbreviation or a bare word is understood within a quotient, but is no size by itself.
_VAGUE = {"income", "book", "cf", "ta", "ni", "pat", "cfo"}
# Next to another amount these seldom make a quotient: earning assets, book debts, debt investments.
_OFTEN_IN_NAMES = {"income", "earning", "book", "investment"}


def find_ratio(header: Hashable, long_name: str = "") -> Ratio | None:
    """Recognise the ratio that a column holds.

    Parameters
    ----------
    header : str
        A name from WRDS, CSMAR, Bloomberg or Capital IQ, or a plain one. It may carry a unit or a
        period, as in ``Debt/EBITDA (x) LTM``.
    long_name : str, optional
        The column's description, which is tried when the header is a bare code.

    Returns
    -------
    Ratio or None
        An entry of `RATIOS`, or a description of a quotient that the table does not list. None
        means that the header is not understood in full, as with ``ROA volatility``.
    """
    return _find(str(header)) or _find(long_name)


def is_share_signal(header: Hashable) -> bool:
    """Tell a column that comes from share prices, which an unlisted firm cannot have."""
    ratio = find_ratio(header)
    return ratio is not None and ratio.category == MARKET


def in_percent(header: Hashable) -> bool:
    """Tell whether a header says that its values are percentages."""
    return bool(_PERCENT.search(_plain(str(header))))


def is_logarithm(header: Hashable) -> bool:
    """Tell whether a header says that its values are logarithms."""
    return bool(_LOGARITHM.search(_plain(str(header))))


def same_ratio(a: Hashable, b: Hashable) -> bool:
    """Tell whether one column can stand in for another, as ``Net Profit Margin`` can for ``npm``.

    Both must name one ratio, in one unit and for one period: ``npm (%)`` and ``npm 2021`` cannot
    stand in for ``npm``.
    """
    a, b = _plain(str(a)), _plain(str(b))
    first, second = _find(a), _find(b)
    if first is None or second is None:
        return False
    return first == second and _marks(a) == _marks(b)


def _plain(header: str) -> str:
    return _RESSET_FIELD.sub("", unicodedata.normalize("NFKC", header).strip())


def _marks(header: str) -> tuple[object, ...]:
    """List what sets a column apart from others of the same ratio."""
    if _is_second_debt_to_assets(header):
        header = header.removesuffix(".1")
    notes = [key(match[0]) for mark in (_PERIOD, _BASIS) for match in mark.finditer(header)]
    variant = _VARIANT.search(header)
    code = _CSMAR_CODE.search(header)
    # CSMAR's first variant is A in a name and 01 in a code.
    number = "ABCD".index(variant[0]) + 1 if variant else int(code[0][5:7]) if code else 1
    return in_percent(header), is_logarithm(header), notes, max(number, 1)


def _is_second_debt_to_assets(header: str) -> bool:
    """WRDS gives debt_at and then debt_assets one label, so the second arrives numbered."""
    return key(header) == key(RATIOS["debt_assets"].wrds) + "1"


@lru_cache(maxsize=8192)
def _find(header: str) -> Ratio | None:
    header = _plain(header)
    if not header or len(header) > _LONGEST_HEADER or _ARITHMETIC.search(header):
        return None
    if _is_second_debt_to_assets(header):
        return RATIOS["debt_assets"]
    bare = header
    for mark in (_BASIS, _PERIOD, _ASIDE, _PERCENT, _VARIANT, _LOGARITHM):
        bare = mark.sub(" ", bare).strip(" _")
    ratio = _by_vendor_name(bare) or _by_words(bare, header) or _by_gloss(bare)
    if ratio and ratio.is_size and in_percent(header):
        # "EBITDA %" is a margin, but "Revenue %" may be a growth rate or a share of anything.
        return _find(f"{bare} margin") if ratio.name != "revenue" else None
    if ratio and _LOGARITHM.search(header):  # A logarithm is negative wherever a ratio is below 1.
        return replace(ratio, negative_is_worst=False, negative_is_ambiguous=False)
    return ratio


def _by_vendor_name(header: str) -> Ratio | None:
    """Match a mnemonic, a WRDS label, both together, or a CSMAR code.

    Mnemonics are matched with their underscores: ``lt_debt`` is a ratio, ``LT Debt`` an amount.
    """
    if code := _CSMAR_CODE.search(header):
        starts = _csmar_codes().items()
        return next((ratio for start, ratio in starts if code[0].upper().startswith(start)), None)
    for piece in re.findall(r"\w+", header.lower()):
        name = re.sub(r"_(ttm|ltm|t12m|lf|fy|adj|avg)$", "", piece)
        if ratio := RATIOS.get(name):
            rest = header.lower().replace(piece, " ", 1)
            is_alone = not spelling(rest) and "ratio" not in rest
            if is_alone or (ratio.wrds and key(rest) == key(ratio.wrds)):
                return ratio
    return _wrds_labels().get(key(header))


def _by_words(bare: str, header: str) -> Ratio | None:
    if key(bare) in _AMBIGUOUS:
        return None
    spelled = spelling(bare)
    says_ratio = "ratio" in words(bare).split()
    if spelled in _NEEDS_RATIO and says_ratio:
        return _names().get(spelled + "ratio")
    if ratio := _names().get(spelled) or _names().get(key(bare)):
        return ratio
    amount = amounts().get(spelled)
    if amount and amount.name != "capital":  # "Debt equity" is capital only as a denominator.
        if amount.kind == "earnings" and (says_ratio or in_percent(header)):
            return _listed(amount, amounts()["revenue"])
        is_size = not (spelled in _VAGUE or says_ratio or amount.kind == "market")
        return _names().get(spelling(amount.name)) if is_size else None
    for numerator, denominator in _stated_quotients(spelled):
        return _listed(numerator, denominator) or quotient(numerator, denominator)
    return None if _NO_QUOTIENT.search(bare) else _by_adjacent_amounts(bare, header)


def _by_adjacent_amounts(bare: str, header: str) -> Ratio | None:
    """Read ``debt ebitda`` as a quotient, preferring the shortest numerator.

    Two amounts side by side may be one, as in "Capital assets". So the header must say that it is
    a ratio, or the quotient must be a usual one.
    """
    parts = tokens(bare)
    is_marked = "ratio" in words(bare).split() or in_percent(header)
    for cut in range(1, len(parts)):
        above, below = "".join(parts[:cut]), "".join(parts[cut:])
        if above not in amounts() or below not in amounts() or amounts()[above] == amounts()[below]:
            continue
        numerator, denominator = amounts()[above], amounts()[below]
        found = _listed(numerator, denominator) or quotient(numerator, denominator)
        is_usual = found.name in RATIOS or (found.sign and numerator.kind in _OFTEN_ABOVE)
        # Capital IQ calls the balance sheet's total IQ_TOTAL_LIAB_EQUITY.
        is_name = {above, below} & _OFTEN_IN_NAMES or (above, below) == ("liability", "equity")
        if is_marked or (is_usual and not is_name and numerator.kind != "cash"):
            return found
    return None


def _by_gloss(header: str) -> Ratio | None:
    """Match a header that names one ratio twice, as ``ROE - Return On Equity`` does."""
    parts = [part.strip() for part in _GLOSS.split(header) if spelling(part)]
    found = {_by_vendor_name(part) or _by_words(part, part) for part in parts}
    return found.pop() if len(found) == 1 and len(parts) > 1 else None


def _stated_quotients(spelled: str) -> Iterator[tuple[Amount, Amount]]:
    """Read ``A/B``, ``A to B``, ``A margin``, ``return on B`` and the like as two amounts."""
    readings = [(spelled[: m.start()], spelled[m.end() :]) for m in _DIVIDER.finditer(spelled)]
    if spelled.endswith("margin"):
        readings.append((spelled.removesuffix("margin"), "revenue"))
    if spelled.endswith("interestcoverage"):
        readings.append((spelled.removesuffix("interestcoverage"), "interest"))
    if spelled.endswith("turnover"):
        readings.append(("revenue", spelled.removesuffix("turnover")))
    if spelled.startswith("returnon"):
        readings.append(("netincome", spelled.removeprefix("returnon")))
    for above, below in readings:
        if above in amounts() and below in amounts():
            is_margin = spelled.endswith("margin")
            if not is_margin or amounts()[above].kind in {"earnings", "other"}:
                yield amounts()[above], amounts()[below]


def _listed(numerator: Amount, denominator: Amount) -> Ratio | None:
    return _names().get(numerator.name + OVER + denominator.name)


@cache
def _names() -> dict[str, Ratio]:
    """Index the table by each spelling of each name, and by the two amounts of each quotient."""
    index: dict[str, Ratio] = {}
    for ratio in RATIOS.values():
        short_name = [] if "_" in ratio.name else [ratio.name]
        for name in filter(None, [ratio.label, *short_name, *ratio.names.split("|")]):
            spelled = spelling(name)
            if spelled in _NEEDS_RATIO and "ratio" in name.lower():
                spelled += "ratio"
            above, _, below = spelled.partition(OVER)
            if above in amounts() and below in amounts():
                index.setdefault(amounts()[above].name + OVER + amounts()[below].name, ratio)
            else:
                index.setdefault(spelled, ratio)
                index.setdefault(key(name), ratio)
    return index


@cache
def _wrds_labels() -> dict[str, Ratio]:
    return {key(ratio.wrds): ratio for ratio in RATIOS.values() if ratio.wrds}


@cache
def _csmar_codes() -> dict[str, Ratio]:
    return {start: ratio for ratio in RATIOS.values() for start in ratio.csmar.split()}
