"""Which rows hold a firm's own long-term rating, and which a rating of another kind.

Vendors describe a rating in columns of any name: "Local Currency ST", "Senior Unsecured",
"FCLONG". So each column's values are searched for the words below, and the symbols are read too.
"""

import re
from collections.abc import Sequence
from enum import IntFlag, auto
from typing import Any

import numpy as np
import pandas as pd

from creditrs.credit.scales import NOTCHES, is_short_term, on_other_scale, own_scale, parse_ratings
from creditrs.data.excluded import Exclusions
from creditrs.data.moments import moments, pair_numbers
from creditrs.data.ratings.codes import code_columns, refuse_parallel_series, under_short_term_codes
from creditrs.data.ratings.descriptions import (
    ABOUT_RATINGS,
    ACTION_HEADER,
    MAX_TYPES,
    has_few_values,
)
from creditrs.data.ratings.history import SHARED_SYMBOLS
from creditrs.reading.codes import map_distinct
from creditrs.reading.headers import plain

# A column describes ratings if more than this share of its cells hold a known word. Fewer will do
# where its header speaks of ratings.
_DESCRIBED, _DESCRIBED_IF_TITLED = 0.5, 0.2


class Trait(IntFlag):
    """What a description says of a rating."""

    LONG = auto()
    SHORT = auto()
    ISSUER = auto()
    FAMILY = auto()
    ISSUE = auto()
    SENIOR = auto()
    JUNIOR = auto()
    LOCAL = auto()
    FOREIGN = auto()
    NATIONAL = auto()
    GLOBAL = auto()
    OTHER = auto()
    UNKNOWN = auto()


_WORDS = {
    Trait.LONG: r"\b(lt|l t|(std|fc|lc)?long(term)?|langfrist\w*|lange?|largo|longo|lungo|uzun"
    r"|dlugoterm\w*|panjang)\b|长期|長期|장기|долгосроч",
    Trait.SHORT: r"\b(st|s t|(std|fc|lc)?short(term)?|kurzfrist\w*|kurz|corto|curto|court|breve"
    r"|korte?|kisa|krotkoterm\w*|pendek|cp|commercial paper)\b|短期|단기|기업어음|краткосроч",
    Trait.ISSUER: r"\b(issuer|entity|obligor|organi[sz]ation|icr|idr|corporate credit|emittent\w*"
    r"|emiss?or|emetteur|unternehmens?(rating)?|corporativ[ao])\b|^(company|firm)$|主体|発行体|기업신용|эмитент",
    Trait.FAMILY: r"\b(corp(orate)? family|cfr)\b",
    Trait.ISSUE: r"\b(issue|instrument|security|bond|notes?|debentures?|debt|loan|facility"
    r"|program(me)?|mtn|anleihe\w*|emiss?ion(e|srating)?|emissao|dette|deuda|divida|obligation|bonos?)\b"
    r"|债项|债券|債券|회사채|облигац",
    Trait.SENIOR: r"\b(senior|sr|snr) (unsecured|unsec)\b|^senior$",
    Trait.JUNIOR: r"\b(sub|subord\w*|junior|secured|preferred|preference|hybrid|lien|covered"
    r"|nachrang\w*)\b|次级|劣後|후순위",
    Trait.LOCAL: r"\b(locale?|domestic|lc|(std|lc)long|(landes|lokal|inlands)wahrung"
    r"|moneda nacional)\b|本币|自国通貨",
    Trait.FOREIGN: r"\b(foreign|fc|fclong|(fremd|auslands)wahrung|devises?|extranjera"
    r"|estrangeira|etrangere|estera)\b|外币|外貨",
    Trait.NATIONAL: r"\b((national|natl|regional) (scale|long|short|lt|st|rating)|nsr"
    r"|(escala|echelle|scala) na[ctz]ionale?)\b",
    Trait.OTHER: r"\b(probability of default|pdr|recovery|loss given|lgd|viability|support rating"
    r"|support floor|financial strength|financial enhancement|baseline credit|liquidity rating"
    r"|grade liquidity|counterparty (risk|rating)|resolution counterparty|deposits? rating"
    r"|bank deposits?|stand ?alone|sacp|esg|xgs)\b|^(rating )?outlook$",
}
_PATTERNS = {trait: re.compile(form) for trait, form in _WORDS.items()}
_CURRENCY = Trait.LOCAL | Trait.FOREIGN
_FIRM_LEVEL = Trait.ISSUER | Trait.FAMILY
_ABOUT_CURRENCY = re.compile(r"currency|rating|wahrung|monnaie|devise|moneda|moeda|valuta|币|貨")
_SCALE_HEADER = re.compile(r"scale|e?s[ck]ala|echelle")
_SCALE_NAME = re.compile(r"(?P<national>na[ctz]ionale?)|interna[ctz]ionale?|globale?")
# Initials say the term only where a column holds nothing else: long and short, or largo and corto.
_TERM_INITIALS = ({"l": "long", "s": "short"}, {"lp": "long", "cp": "short"})
# The long-term grades that no short-term scale has, nor is mistaken for.
_LONG_ONLY = [
    position
    for position, notch in enumerate(NOTCHES)
    if notch not in ("A+", "A", "A-", "B", "C", "D")
]
# With fewer long-term ratings than this for each short-term one, a column is the short-term one.
_MIN_LONG_TERM = 0.1


def pass_over_other_kinds(
    frame: pd.DataFrame,
    column: Any,
    streams: np.ndarray,
    dates: pd.Series | None,
    reasons: Exclusions,
    scale: Sequence[Any] | None,
    *,
    figures: bool,
) -> np.ndarray:
    """Leave out the rows that hold no firm's long-term rating, and return each row's traits.

    Parameters
    ----------
    frame : DataFrame
        A ratings file, or a table of figures with their ratings.
    column : str
        The ratings.
    streams : ndarray
        A number for each pair of firm and agency. Each keeps one kind of rating.
    dates : Series or None
        The rows' dates.
    reasons : Exclusions
        Where the rows are left out.
    scale : sequence or None
        The grades of an internal scale.
    figures : bool
        Whether the table holds figures. Its columns may then describe the firm or a loan, so a
        firm is never left out for having only ratings of its debt.
    """
    symbols = frame[column]
    notches = None
    if own_scale(symbols, scale) is None:
        notches = parse_ratings(symbols)["rating"].cat.codes.to_numpy()
        reasons.add(on_other_scale(symbols), "a rating on another scale")
    short = _short_symbols(symbols, notches)
    reasons.add(short, "a short-term rating")

    traits, described = np.zeros(len(frame), dtype=np.int64), [column]
    for name, values in frame.items():
        # A column of actions says "new issue" or "outlook revised" of any kind of rating.
        if name != column and values.dtype.kind == "O" and not ACTION_HEADER.search(plain(name)):
            found = _column_traits(values, notches)
            traits |= found
            if np.any(found):
                described.append(name)
    codes = code_columns(frame.drop(columns=described))
    if notches is not None:
        reasons.add(under_short_term_codes(codes, short, notches, streams), "a short-term rating")
    if traits.any():
        _keep_one_kind(traits, streams, reasons, figures)
    if short.any() and notches is not None and dates is not None:
        # The table mixes terms, so B or C on the day of another rating is the short-term one.
        days, shared = moments(streams, dates), np.isin(notches, SHARED_SYMBOLS)
        beside = np.isin(days, days[reasons.used & (notches >= 0) & ~shared])
        reasons.add(shared & beside & ~has(traits, Trait.LONG), "a short-term rating")
    if notches is not None and dates is not None:
        rated = reasons.used & (notches >= 0)
        # Among figures, a whole number is a flag or a count that may well move the rating.
        sources = [values for values in codes if values.dtype.kind == "O" or not figures]
        refuse_parallel_series(sources, rated, streams, dates, notches)
    return traits


def header_rank(header: str) -> tuple[bool, ...]:
    """Order the headers of ratings so that a firm's own long-term one comes first."""
    found = Trait(_traits(plain(header), "rating"))
    others = Trait.SHORT, Trait.OTHER | Trait.NATIONAL, Trait.JUNIOR, Trait.ISSUE | Trait.SENIOR
    return tuple(bool(found & trait) for trait in (*others, Trait.FOREIGN))


def has(traits: np.ndarray, trait: Trait) -> np.ndarray:
    """Mark the rows that have a trait, or any of several."""
    return traits & int(trait) != 0


def _short_symbols(symbols: pd.Series, notches: np.ndarray | None) -> np.ndarray:
    """Mark the short-term symbols. A column of little else keeps them, and is then refused."""
    if notches is None:
        return np.zeros(len(symbols), dtype=bool)
    short = map_distinct(symbols, is_short_term).isin([True]).to_numpy()
    long_term = (notches >= 0) & ~np.isin(notches, [*SHARED_SYMBOLS, NOTCHES.index("D")])
    return short & (long_term.sum() >= _MIN_LONG_TERM * short.sum())


def _column_traits(values: pd.Series, notches: np.ndarray | None) -> np.ndarray | int:
    """Read each row's traits off a column, or return 0 if it does not describe the ratings.

    `notches` are the rows' ratings on the agencies' scale, or None for an internal scale.
    """
    if not has_few_values(values):
        return 0
    positions, distinct = pd.factorize(values)
    titled = bool(ABOUT_RATINGS.search(plain(values.name)))
    if len(distinct) > MAX_TYPES or (notches is None and not titled):
        return 0
    texts = [plain(value) for value in distinct.tolist()]
    for initials in _TERM_INITIALS:
        texts = [initials[text] for text in texts] if set(texts) == set(initials) else texts
    found = np.array([*(_traits(text, plain(values.name)) for text in texts), 0])
    traits, filled = found[positions], positions >= 0
    if np.count_nonzero(traits) <= filled.sum() * (_DESCRIBED_IF_TITLED if titled else _DESCRIBED):
        return 0
    # "Short" beside BBB describes something else, such as a position or a loan.
    short = has(traits, Trait.SHORT)
    if notches is not None and np.isin(notches[short], _LONG_ONLY).sum() > short.sum() / 4:
        return 0
    return np.where(filled & (traits == 0), int(Trait.UNKNOWN), traits)


def _traits(text: str, header: str) -> int:
    found = Trait(0)
    for trait, pattern in _PATTERNS.items():
        if pattern.search(text):
            found |= trait
    if Trait.LONG in found:
        found &= ~Trait.SHORT
    if _SCALE_HEADER.search(header) and (scale := _SCALE_NAME.fullmatch(text)):
        found |= Trait.NATIONAL if scale["national"] else Trait.GLOBAL
    # Alone, "foreign" may as well describe the firm's owner.
    if not found & ~_CURRENCY and not _ABOUT_CURRENCY.search(f"{text} {header}"):
        return 0
    return int(found)


def _keep_one_kind(
    traits: np.ndarray, streams: np.ndarray, reasons: Exclusions, figures: bool
) -> None:
    """Leave out what is never a firm's rating, and then all but the best kind that a firm has."""
    reasons.add(has(traits, Trait.SHORT), "a short-term rating")
    for trait, reason in (
        (Trait.OTHER, "another type of rating"),
        (Trait.NATIONAL, "a rating on another scale"),
    ):
        other = has(traits, trait)
        reasons.add(other & (reasons.used & ~other).any(), reason)

    firm_level = has(traits, _FIRM_LEVEL)
    junior = has(traits, Trait.JUNIOR) & ~firm_level
    debt = has(traits, Trait.ISSUE | Trait.SENIOR | Trait.JUNIOR) & ~firm_level
    # A ratings file gives ratings of debt only if it has nothing better for any firm.
    scope = streams if figures else np.zeros_like(streams)
    _prefer_others(debt, scope, reasons, "a rating of debt, not of the firm")
    _prefer_others(junior, scope, reasons, "not senior unsecured")
    _prefer_others(traits == Trait.UNKNOWN, streams, reasons, "another type of rating")

    # Moody's moves a firm between its issuer and family ratings, so both stay.
    series = pair_numbers(streams, has(traits, Trait.FAMILY))
    _prefer_others(has(traits, Trait.FOREIGN), series, reasons, "a rating in another currency")
    # Fitch's main rating names no currency, and its local one is a second opinion.
    unstated = has(traits, _FIRM_LEVEL) & ~has(traits, _CURRENCY) & reasons.used
    second = has(traits, Trait.LOCAL) & np.isin(series, series[unstated])
    reasons.add(second, "a rating in another currency")


def _prefer_others(
    marked: np.ndarray, groups: np.ndarray, reasons: Exclusions, reason: str
) -> None:
    """Leave out the marked rows of each group that has unmarked ones too."""
    if marked.any():
        reasons.add(marked & np.isin(groups, groups[reasons.used & ~marked]), reason)
