"""Which of a firm's ratings count as its own long-term rating, and in what order."""

from typing import Any

import numpy as np
import pandas as pd

from creditrs.credit.scales import notches_of, on_other_scale, own_scale
from creditrs.data.excluded import Exclusions
from creditrs.data.panel import Panel, pair_numbers
from creditrs.data.ratings.history import SHARED_SYMBOLS
from creditrs.data.ratings.meanings import CURRENCY, EVENTS, FIRM_LEVEL, Trait, has, short_symbols
from creditrs.data.ratings.section import Ratings

_SHORT, _OTHER_TYPE = "a short-term rating", "another type of rating"
_OTHER_SCALE, _OTHER_CURRENCY = "a rating on another scale", "a rating in another currency"
_OF_DEBT, _NOT_SENIOR = "a rating of debt, not of the firm", "not senior unsecured"


def agency_notches(symbols: pd.Series, section: Ratings) -> np.ndarray | None:
    """Give the symbols' places on the agencies' scale, or None if they are on an internal one."""
    return notches_of(symbols) if own_scale(symbols, section.grades) is None else None


def ranks(traits: np.ndarray) -> np.ndarray:
    """Order the kinds that count, from 0: the issuer's rating, the family's, and then debt's.

    Within each of these levels, a rating that rests on a guarantee or a programme comes second.
    """
    level = np.select([has(traits, Trait.FAMILY), _is_debt(traits)], [1, 2], 0)
    return 2 * level + has(traits, Trait.INDIRECT)


def pass_over_other_kinds(
    symbols: pd.Series,
    section: Ratings,
    traits: np.ndarray,
    firms: np.ndarray,
    dates: Any,
    reasons: Exclusions,
    *,
    figures: bool,
) -> None:
    """Leave out the rows that never hold a firm's long-term rating.

    `firms` has a number for each pair of firm and agency. A table of `figures` shows one rating
    a row and not when it ends, so there a firm's debt counts only if the firm has no other rating.
    """
    notches = agency_notches(symbols, section)
    short = short_symbols(symbols, notches)
    if notches is not None:
        reasons.add(on_other_scale(symbols), _OTHER_SCALE)
    reasons.add(short | has(traits, Trait.SHORT), _SHORT)
    if traits.any():
        _pass_over_described(traits, firms, dates, reasons, figures)
    if short.any() and notches is not None:
        # The table mixes terms, so B or C on the day of another rating is the short-term one.
        shared = np.isin(notches, SHARED_SYMBOLS)
        long_term = Panel(np.where(reasons.used & (notches >= 0) & ~shared, firms, -1), dates)
        beside = long_term.as_of(firms, dates, within=0) >= 0
        reasons.add(shared & beside & ~has(traits, Trait.LONG), _SHORT)


def _pass_over_described(
    traits: np.ndarray, firms: np.ndarray, dates: Any, reasons: Exclusions, figures: bool
) -> None:
    def prefer_others(marked: np.ndarray, groups: np.ndarray, reason: str) -> None:
        """Leave out the marked rows of each group that has unmarked ones too."""
        if marked.any():
            reasons.add(marked & np.isin(groups, groups[reasons.used & ~marked]), reason)

    whole_file, debt = np.zeros_like(firms), _is_debt(traits)
    prefer_others(has(traits, Trait.OTHER | Trait.DEFAULT_RISK), whole_file, _OTHER_TYPE)
    prefer_others(has(traits, Trait.NATIONAL), whole_file, _OTHER_SCALE)
    # Beside figures, a column may describe the firm's loan, and so no firm is lost for it.
    scope = firms if figures else whole_file
    prefer_others(debt & has(traits, Trait.JUNIOR), scope, _NOT_SENIOR)
    prefer_others(debt & ~has(traits, Trait.SENIOR), scope, _OF_DEBT)
    prefer_others(debt & figures, firms, _OF_DEBT)
    prefer_others(traits & ~int(EVENTS) == Trait.UNKNOWN, firms, _OTHER_TYPE)

    # Fitch's main rating names no currency, and its local one is a second opinion. Bonds in any
    # currency are one firm's debt.
    series = pair_numbers(firms, ranks(traits))
    foreign = has(traits, Trait.FOREIGN) & ~debt
    if foreign.any() and not figures:
        # Agencies rated in foreign currency first, so that rating counts until there is another.
        others = Panel(np.where(reasons.used & ~foreign, series, -1), dates)
        reasons.add(foreign & (others.as_of(series, dates) >= 0), _OTHER_CURRENCY)
    else:
        prefer_others(foreign, series, _OTHER_CURRENCY)
    unstated = has(traits, FIRM_LEVEL) & ~has(traits, CURRENCY) & reasons.used
    reasons.add(has(traits, Trait.LOCAL) & np.isin(series, series[unstated]), _OTHER_CURRENCY)


def _is_debt(traits: np.ndarray) -> np.ndarray:
    return has(traits, Trait.DEBT | Trait.SENIOR | Trait.JUNIOR) & ~has(traits, FIRM_LEVEL)
