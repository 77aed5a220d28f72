"""Whether a row ends a rating, where its symbol does not show it."""

import re
from typing import Any

import numpy as np
import pandas as pd

from creditrs.credit.scales import parse_ratings
from creditrs.data.ratings.descriptions import (
    ABOUT_RATINGS,
    ACTION_HEADER,
    MAX_TYPES,
    has_few_values,
)
from creditrs.reading.codes import map_distinct
from creditrs.reading.headers import plain

_WITHDRAWN = (
    r"withdrawn|withdrawal|discontinued|zuruckgezogen|retirad[ao]|retiree?|retiro|retrait"
    r"|ritirato|ingetrokken|отозван|отзыв|撤销|撤回|终止|取り?下げ|취소"
)
# In a column of actions any mention counts. In another, the cell must say nothing else.
_WITHDRAWAL = re.compile(rf"withdraw|discontinu|^(not rated|w[dr])$|\b({_WITHDRAWN})")
_ONLY_WITHDRAWAL = re.compile(rf"(ratings? |评级)?({_WITHDRAWN})(评级)?")
_OUTLOOK = re.compile(r"outlook|watch|ausblick|perspecti|展望|전망")
_DIRECTION = re.compile(r"neg|pos|stab|estab|devel|evolv|稳定|负面|正面")
_REINSTATED = re.compile(r"reinstat|reassign")


def withdrawals(frame: pd.DataFrame, firms: np.ndarray, *, figures: bool) -> np.ndarray:
    """Mark the rows on which a column says that the rating, often repeated, is withdrawn.

    `frame` lacks the ratings themselves. Beside `figures`, such a word may be about a loan or a
    listing, so the header must speak of ratings, or be a plain "action".
    """
    marked = np.zeros(len(frame), dtype=bool)
    for name, values in frame.items():
        header = plain(name)
        if values.dtype.kind != "O" or _OUTLOOK.search(header):
            continue
        if figures and not (ABOUT_RATINGS.search(header) or header == "action"):
            continue
        if ACTION_HEADER.search(header):
            says = map_distinct(values, _is_withdrawal).isin([True]).to_numpy()
        elif has_few_values(values):
            says = map_distinct(values, _is_only_withdrawal).isin([True]).to_numpy()
        else:
            continue
        if says.any() and not _holds_symbols(values) and not _is_todays_status(says, firms):
            marked |= says
    return marked


def as_withdrawn(frame: pd.DataFrame, column: Any, firms: np.ndarray) -> pd.Series:
    """Return the ratings beside a table's figures, with WR where another column withdraws them.

    A default stays, since agencies withdraw a rating as they mark one.
    """
    symbols, marked = frame[column], withdrawals(frame.drop(columns=[column]), firms, figures=True)
    if not marked.any():
        return symbols
    marked &= (parse_ratings(symbols)["status"] != "default").to_numpy()
    if isinstance(symbols.dtype, pd.CategoricalDtype):
        # Its categories may be the scale, and a blank ends a rating too.
        return symbols.mask(marked)
    return symbols.astype(object).mask(marked, "WR")


def outlooks_alone(frame: pd.DataFrame, column: Any) -> np.ndarray:
    """Mark the rows that have no rating because they only move the outlook or the watch."""
    blank = frame[column].isna().to_numpy()
    marked = np.zeros(len(frame), dtype=bool)
    for name, values in frame.items():
        if blank.any() and values.dtype.kind == "O" and _OUTLOOK.search(plain(name)):
            moves = map_distinct(values, lambda value: bool(_DIRECTION.search(plain(value))))
            marked |= moves.isin([True]).to_numpy()
    return marked & blank


def _is_withdrawal(action: object) -> bool:
    text = plain(action)
    # "Outlook withdrawn" leaves the rating, but "Withdrawn; outlook stable" does not.
    found = _WITHDRAWAL.search(text)
    return bool(
        found and not _OUTLOOK.search(text, 0, found.start()) and not _REINSTATED.search(text)
    )


def _is_only_withdrawal(value: object) -> bool:
    return bool(_ONLY_WITHDRAWAL.fullmatch(plain(value)))


def _holds_symbols(values: pd.Series) -> bool:
    """Tell another column of ratings, such as the one before or another agency's."""
    ratings = parse_ratings(values.value_counts().index[:MAX_TYPES])["rating"]
    return bool(ratings.notna().mean() >= 0.5)


def _is_todays_status(marked: np.ndarray, firms: np.ndarray) -> bool:
    """Tell a status that is copied to all of a firm's rows, and says nothing of any one date."""
    by_firm = pd.Series(marked).groupby(firms).agg(["size", "sum"])
    followed = by_firm[(by_firm["size"] > 1) & (by_firm["sum"] > 0)]
    return bool((followed["sum"] == followed["size"]).mean() > 0.5)
