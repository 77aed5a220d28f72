"""What the other columns of a row say of its rating: of what kind it is, and whether it ends.

Vendors describe a rating in columns of any name: "Local Currency ST", "Senior Unsecured",
"Withdrawn". So each column's values are searched for known words, and the spec lists the result.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from enum import IntFlag, auto
from typing import Any

import numpy as np
import pandas as pd

from creditrs.credit.scales import NOTCHES, is_short_term, parse_ratings
from creditrs.data.panel import take
from creditrs.data.ratings.history import SHARED_SYMBOLS
from creditrs.data.ratings.section import Ratings
from creditrs.errors import InputError
from creditrs.patterns import Pattern
from creditrs.reading.codes import code
from creditrs.reading.headers import key, plain


class Trait(IntFlag):
    """What a description says of a rating."""

    LONG = auto()
    SHORT = auto()
    ISSUER = auto()
    FAMILY = auto()
    DEBT = auto()
    SENIOR = auto()
    JUNIOR = auto()
    INDIRECT = auto()  # Of guaranteed debt, or of a programme under which debt may be issued.
    LOCAL = auto()
    FOREIGN = auto()
    NATIONAL = auto()
    OTHER = auto()
    DEFAULT_RISK = auto()  # Moody's rating of the chance of default, where it marks a default.
    UNKNOWN = auto()
    WITHDRAWN = auto()
    DEFAULTED = auto()
    OUTLOOK = auto()


FIRM_LEVEL, CURRENCY = Trait.ISSUER | Trait.FAMILY, Trait.LOCAL | Trait.FOREIGN
EVENTS = Trait.WITHDRAWN | Trait.DEFAULTED | Trait.OUTLOOK
_NOTHING = Trait(0)
_WORDS = {
    Trait.LONG: r"\b(lt|l t|(std|fc|lc)?long(term)?|langfrist\w*|lange?|largo|longo|lungo|uzun"
    r"|dlugoterm\w*|panjang)\b|长期|長期|장기|долгосроч",
    Trait.SHORT: r"\b((?<!\d )st|s t|(std|fc|lc)?short(term)?|kurzfrist\w*|kurz|corto|curto"
    r"|court|breve|korte?|kisa|krotkoterm\w*|pendek|cp|commercial paper)\b"
    r"|短期|단기|기업어음|краткосроч",
    Trait.ISSUER: r"\b(issuer|entity|obligor|organi[sz]ation|icr|idr|corporate credit|emittent\w*"
    r"|emiss?or|emetteur|unternehmens?(rating)?|corporativ[ao])\b|^(company|firm)$|主体|発行体|기업신용|эмитент",
    Trait.FAMILY: r"\b(corp(orate)? family|cfr)\b",
    Trait.DEBT: r"\b(issue|instrument|security|bond|notes?|debentures?|debt|loan|facility"
    r"|program(me)?|mtn|anleihe\w*|emiss?ion(e|srating)?|emissao|dette|deuda|divida|obligation|bonos?)\b"
    r"|债项|债券|債券|회사채|облигац",
    Trait.SENIOR: r"\b(senior|sr|snr) (unsecured|unsec)\b|^(senior|sen|sr)$",
    Trait.JUNIOR: r"\b(sub|subord\w*|junior|secured|preferred|preference|hybrid|lien|covered"
    r"|nachrang\w*)\b|次级|劣後|후순위",
    Trait.INDIRECT: r"\b(backed|guaranteed|insured|shelf|mtn|program(me)?)\b",
    Trait.LOCAL: r"\b(locale?|domestic|lc|(std|lc)long|(landes|lokal|inlands)wahrung"
    r"|moneda nacional)\b|本币|自国通貨",
    Trait.FOREIGN: r"\b(foreign|fc|fclong|(fremd|auslands)wahrung|devises?|extranjera"
    r"|estrangeira|etrangere|estera)\b|外币|外貨",
    Trait.NATIONAL: r"\b((national|natl|regional) (scale|long|short|lt|st|rating)|nsr"
    r"|(escala|echelle|scala) na[ctz]ionale?)\b",
    Trait.OTHER: r"\b(recovery|loss given|lgd|viability|support rating|support floor|fsr|fer"
    r"|financial strength|financial enhancement|baseline credit|liquidity rating"
    r"|grade liquidity|counterparty (risk|rating)|resolution counterparty|deposits? rating"
    r"|bank deposits?|stand ?alone|sacp|esg|xgs)\b|^(rating )?outlook$",
    Trait.DEFAULT_RISK: r"\b(probability of default|pdr)\b",
}
# Codes that have a meaning only under their own headers: Capital IQ's flags, FISD's levels and
# reasons, and the classes of action of Rule 17g-7. The first form that fits a value counts.
_CODES = {
    "longtermflag": {"0|n|false": Trait.SHORT},
    "shorttermflag": {"1|y|true": Trait.SHORT},
    "globalornationalscaleind": {"n": Trait.NATIONAL},
    "securitylevel": {"sen|(senior|sr)(unsecured)?": Trait.SENIOR, ".*": Trait.JUNIOR},
    "reason": {"with": Trait.WITHDRAWN},
    "ratingactionclass(ification)?": {
        "wd": Trait.WITHDRAWN | Trait.DEFAULTED,
        "w[eo]": Trait.WITHDRAWN,
    },
    ".*(scale|e?s[ck]ala|echelle).*": {"na[ctz]ionale?": Trait.NATIONAL},
}
ACTION_HEADER = Pattern(r"action|reason|event|rating status|aktion|accion|\bacao|\bazione")
ABOUT_RATINGS = Pattern(r"rating|notation|calificacion|\bterm\b|seniority|\bscale\b|评级|등급")
_ABOUT_CURRENCY = Pattern(r"currency|rating|wahrung|monnaie|devise|moneda|moeda|valuta|币|貨")
# Initials say the term only where a column holds nothing else: long and short, or largo and corto.
_TERM_INITIALS = ({"l": "long", "s": "short"}, {"lp": "long", "cp": "short"})
_WITHDRAWN = (
    r"withdrawn|withdrawal|discontinued|zuruckgezogen|retirad[ao]|retiree?|retiro|retrait"
    r"|ritirato|ingetrokken|отозван|отзыв|撤销|撤回|终止|取り?下げ|취소"
)
_OUTLOOK = r"outlook|watch|ausblick|perspecti|展望|전망"
# In a column of actions any mention counts, but for "outlook withdrawn" and a reinstatement.
# In another column, the cell must say nothing else.
_WITHDRAWAL = Pattern(
    rf"(?!.*(reinstat|reassign))((?!{_OUTLOOK}).)*(withdraw|discontinu|\b({_WITHDRAWN})).*"
    r"|not rated|w[dr]"
)
_ONLY_WITHDRAWAL = Pattern(rf"(ratings? |评级)?({_WITHDRAWN})(评级)?")
_DIRECTION = Pattern(r".*(neg|pos|stab|devel|evolv|稳定|负面|正面).*")

# A column with more values than this holds names or remarks, as a sample of its rows shows.
_MAX_TYPES, _SAMPLE_ROWS = 300, 5000
# A column describes ratings if more than this share of its cells hold a known word. Fewer will do
# where its header speaks of ratings.
_DESCRIBED, _DESCRIBED_IF_TITLED = 0.5, 0.2
# A code is a short-term one if this share of its rows have symbols of that scale alone.
_SHORT_SYMBOLS = 0.2
# The long-term grades that no short-term scale has, and those that one is not even mistaken for.
_ALSO_SHORT = [-1, *SHARED_SYMBOLS, NOTCHES.index("D")]
_LIKE_SHORT = [*_ALSO_SHORT, *map(NOTCHES.index, ("A+", "A", "A-"))]
# With fewer long-term ratings than this for each short-term one, a column is the short-term one.
_MIN_LONG_TERM = 0.1
_NEARLY_ALL = 0.9


def infer_meanings(
    frame: pd.DataFrame,
    section: Ratings,
    firms: np.ndarray,
    notches: np.ndarray | None,
    figures: bool,
) -> Ratings:
    """Add what each value of the other columns says, where the section does not.

    `notches` are the ratings on the agencies' scale, or None for an internal one. Beside `figures`,
    a word such as "withdrawn" may be about a loan, so its header must speak of ratings.
    """
    meanings, evidence = dict(section.meanings), dict(section.evidence)
    short = short_symbols(frame[section.rating], notches)
    # Moody's marks its ratings of the chance of default in their symbols too, as in Ba3-PD.
    if of_default := [code(s) for s in frame[section.rating].unique() if "-PD" in str(s).upper()]:
        said = dict.fromkeys(sorted(of_default), _in_words(Trait.DEFAULT_RISK))
        meanings[str(section.rating)] = said | meanings.get(str(section.rating), {})
        evidence[f"meanings.{section.rating}"] = "the mark PD"
    for name, values in frame.items():
        if name in (section.rating, *section.instrument) or values.dtype.kind not in "Oiub":
            continue
        header = plain(name)
        if not ACTION_HEADER.search(header) and not has_few_values(values):
            continue
        rows, distinct = pd.factorize(values)
        texts = [plain(code(value)) for value in distinct.tolist()]
        found = _kinds(header, texts, rows, notches) | _coded(header, texts)
        if not figures or ABOUT_RATINGS.search(header) or header == "action":
            found |= _events(header, texts, rows, firms)
        if has(found, Trait.WITHDRAWN).any():
            found[_withdrawn_by_symbol(frame[section.rating], rows)] &= ~int(Trait.WITHDRAWN)
        why = "the words in its header and values"
        if notches is not None and short.any() and not found.any():
            found, why = _short_term_codes(rows, short, notches, firms), "its short-term symbols"
        read = zip(distinct.tolist(), found.tolist(), strict=False)
        if listed := {code(value): _in_words(Trait(traits)) for value, traits in read if traits}:
            if name not in meanings:
                evidence[f"meanings.{name}"] = why
            meanings[str(name)] = dict(sorted(listed.items())) | meanings.get(str(name), {})
    return replace(section, meanings=meanings, evidence=evidence)


def row_traits(frame: pd.DataFrame, section: Ratings) -> np.ndarray:
    """Give each row the traits that the section lists for its values."""
    traits = np.zeros(len(frame), dtype=np.int64)
    for name, meanings in section.meanings.items():
        listed = {code(value): _from_words(words) for value, words in meanings.items()}
        rows, distinct = pd.factorize(frame[name])
        traits |= np.array([*(listed.get(code(value), 0) for value in distinct.tolist()), 0])[rows]
    return traits


def has(traits: np.ndarray, trait: Trait) -> np.ndarray:
    """Mark the rows that have a trait, or any of several."""
    return traits & int(trait) != 0


def marks(values: pd.Series, test: Callable[[Any], bool]) -> np.ndarray:
    """Mark the rows whose value passes a test."""
    rows, distinct = pd.factorize(values)
    return np.array([*map(test, distinct.tolist()), False])[rows]


def has_few_values(values: pd.Series, most: int = _MAX_TYPES) -> bool:
    """Tell from a sample whether a column may hold types."""
    few_in_sample = values.iloc[:: len(values) // _SAMPLE_ROWS + 1].nunique() <= most
    return few_in_sample and values.nunique() <= most


def short_symbols(symbols: pd.Series, notches: np.ndarray | None) -> np.ndarray:
    """Mark the short-term symbols. A column of little else keeps them, and is then refused."""
    if notches is None:
        return np.zeros(len(symbols), dtype=bool)
    short = marks(symbols, is_short_term)
    return short & ((~np.isin(notches, _ALSO_SHORT)).sum() >= _MIN_LONG_TERM * short.sum())


def traits_in(text: str, header: str = "rating") -> Trait:
    """Find the known words in a description."""
    found = Trait(sum(trait for trait, form in _WORDS.items() if re.search(form, text)))
    if Trait.LONG in found:
        found &= ~Trait.SHORT
    # Alone, "foreign" may as well describe the firm's owner, and "insured" its deposits.
    is_clear = found & ~(CURRENCY | Trait.INDIRECT) or _ABOUT_CURRENCY.search(f"{text} {header}")
    return found if is_clear else _NOTHING


def _kinds(
    header: str, texts: list[str], rows: np.ndarray, notches: np.ndarray | None
) -> np.ndarray:
    """Give each distinct text its kind of rating, unless the column is about another thing."""
    titled, nothing = ABOUT_RATINGS.search(header), np.zeros(len(texts), dtype=np.int64)
    # A column of actions says "new issue" or "outlook revised" of any kind of rating.
    if ACTION_HEADER.search(header) or (notches is None and not titled):
        return nothing
    for initials in _TERM_INITIALS:
        texts = [initials[text] for text in texts] if set(texts) == set(initials) else texts
    found = np.array([traits_in(text, header) for text in texts], dtype=np.int64)
    traits = found[rows[rows >= 0]]
    if np.count_nonzero(traits) <= len(traits) * (_DESCRIBED_IF_TITLED if titled else _DESCRIBED):
        return nothing
    # "Short" beside BBB describes something else, such as a position or a loan.
    if notches is not None:
        called_short = notches[rows >= 0][has(traits, Trait.SHORT)]
        if (~np.isin(called_short, _LIKE_SHORT)).sum() > len(called_short) / 4:
            return nothing
    return np.where(found == 0, int(Trait.UNKNOWN), found)


def _coded(header: str, texts: list[str]) -> np.ndarray:
    """Give each distinct text the traits that it has as a vendor's code."""
    codes = next((codes for form, codes in _CODES.items() if re.fullmatch(form, key(header))), {})
    matches = ((t for form, t in codes.items() if re.fullmatch(form, key(text))) for text in texts)
    return np.array([next(traits, 0) for traits in matches], dtype=np.int64)


def _events(header: str, texts: list[str], rows: np.ndarray, firms: np.ndarray) -> np.ndarray:
    """Mark the distinct texts that withdraw the rating, or give the direction of its outlook."""
    if re.search(_OUTLOOK, header):
        return np.array([bool(_DIRECTION.fullmatch(text)) for text in texts], bool) * int(
            Trait.OUTLOOK
        )
    form = _WITHDRAWAL if ACTION_HEADER.search(header) else _ONLY_WITHDRAWAL
    says = np.array([bool(form.fullmatch(text)) for text in texts], bool)
    if says.any():
        # Another column of ratings, such as the one before, has withdrawals of its own.
        says &= parse_ratings(texts)["rating"].notna().mean() < 0.5
        # A status that is copied to all of a firm's rows says nothing of any one date.
        by_firm = pd.Series(take(says, rows)).groupby(firms).agg(["size", "sum"])
        followed = by_firm[(by_firm["size"] > 1) & (by_firm["sum"] > 0)]
        says &= not (followed["sum"] == followed["size"]).mean() > 0.5
    return says * int(Trait.WITHDRAWN)


def _withdrawn_by_symbol(symbols: pd.Series, rows: np.ndarray) -> np.ndarray:
    """Mark the distinct values nearly all of whose rows have Moody's WR.

    The symbol then tells the withdrawals, for Moody's gives their class to reinstated ratings too.
    """
    shares = pd.Series(marks(symbols, lambda symbol: symbol == "WR")).groupby(rows).mean()
    return shares.loc[0:].to_numpy() >= _NEARLY_ALL


def _short_term_codes(
    rows: np.ndarray, short: np.ndarray, notches: np.ndarray, firms: np.ndarray
) -> np.ndarray:
    """Mark each unknown code that has `short` symbols and no plainly long-term one.

    Its B and C are then short-term too. A code that goes with a firm, such as its name, is no type.
    """
    found = np.zeros(rows.max() + 1, dtype=np.int64)
    for position in np.setdiff1d(
        rows[short], [-1, *np.unique(rows[~np.isin(notches, _ALSO_SHORT)])]
    ):
        own = rows == position
        if np.isin(firms[own], firms[~own]).mean() > 0.5 and short[own].mean() >= _SHORT_SYMBOLS:
            found[position] = Trait.SHORT
    return found


def _in_words(traits: Trait) -> str:
    return " ".join(str(trait.name).lower() for trait in traits)


def _from_words(words: str) -> int:
    names = set(words.upper().replace(",", " ").split())
    if unknown := names - set(Trait.__members__):
        raise InputError(
            f"{min(unknown).lower()!r} in the spec's meanings says nothing of a rating. "
            f"Choose among: {_in_words(~_NOTHING)}."
        )
    return int(sum(Trait[name] for name in names))
