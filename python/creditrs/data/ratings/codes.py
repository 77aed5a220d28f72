"""Columns that tell kinds of rating apart by codes we do not know. The ratings then show it."""

import re

import numpy as np
import pandas as pd

from creditrs.credit.scales import NOTCHES
from creditrs.data.moments import moments, pair_numbers
from creditrs.data.ratings.descriptions import ACTION_HEADER, has_few_values
from creditrs.data.ratings.history import SHARED_SYMBOLS
from creditrs.errors import InputError, setting
from creditrs.reading.headers import plain

_MAX_CODES, _MAX_SERIES = 12, 4
# A column restates the rating, as its number or its band, if that fixes this share of its cells.
_RESTATED = 0.9
# A rating that goes to and fro makes series of its upgrades and downgrades, too.
_ABOUT_MOVES = re.compile(rf"{ACTION_HEADER.pattern}|outlook|watch|change|grade|\bup\b|negati|调")
# A code is a short-term one if this share of its rows have symbols of that scale alone.
_SHORT_SYMBOLS = 0.2
# Series run side by side if a firm's rows switch between them this often, and following each apart
# leaves at most this share of the rating's moves. With fewer steps, chance could explain it.
_SWITCHES, _MOVES_LEFT, _LEAST_STEPS = 0.3, 0.5, 20


def code_columns(frame: pd.DataFrame) -> list[pd.Series]:
    """Return the columns of text or whole numbers that have only a few values."""
    columns = (values for _, values in frame.items() if values.dtype.kind in "Oiu")
    return [values for values in columns if has_few_values(values, _MAX_CODES)]


def under_short_term_codes(
    columns: list[pd.Series], short: np.ndarray, notches: np.ndarray, firms: np.ndarray
) -> np.ndarray:
    """Mark the rows of each code that has `short` symbols and no plainly long-term one.

    Its B and C are then short-term too. A code that goes with a firm, such as its name, is no type.
    """
    marked = np.zeros(len(short), dtype=bool)
    long_term = (notches >= 0) & ~np.isin(notches, [*SHARED_SYMBOLS, NOTCHES.index("D")])
    for values in columns if short.any() else ():
        codes = pd.factorize(values, use_na_sentinel=False)[0]
        for code in np.setdiff1d(codes[short], codes[long_term]):
            rows = codes == code
            beside_others = np.isin(firms[rows], firms[~rows]).mean() > 0.5
            marked |= rows & (beside_others and short[rows].mean() >= _SHORT_SYMBOLS)
    return marked


def refuse_parallel_series(
    columns: list[pd.Series],
    rated: np.ndarray,
    firms: np.ndarray,
    dates: pd.Series,
    notches: np.ndarray,
) -> None:
    """Refuse `rated` rows that mix two sources or types, whose difference would pass for moves."""
    if not columns:
        return
    rows = np.flatnonzero(rated)
    rows = rows[np.lexsort((notches[rows], moments(firms, dates)[rows]))]
    firms, notches = firms[rows], notches[rows].astype(np.int64)
    moves = _moves(firms, notches)
    for values in columns:
        codes = pd.factorize(values, use_na_sentinel=False)[0][rows]
        switches = (np.diff(codes) != 0) & (np.diff(firms) == 0)
        if switches.sum() < max(_SWITCHES * len(moves), _LEAST_STEPS):
            continue
        if not _may_name_series(values.iloc[rows], codes, notches):
            continue
        apart = _moves(pair_numbers(firms, codes), notches)
        if len(apart) >= _LEAST_STEPS and apart.mean() < _MOVES_LEFT * moves.mean():
            counts = values.iloc[rows].astype(str).value_counts().sort_index()
            raise InputError(
                f"Column {values.name!r} divides each firm's ratings into series that disagree: "
                f"{', '.join(map(repr, counts.index))}. Keep the rows of one, or choose it with "
                f"{setting('rename', {values.name: 'agency'})} "
                f"{setting('agency', counts.idxmax())}."
            )


def _may_name_series(values: pd.Series, codes: np.ndarray, notches: np.ndarray) -> bool:
    """Tell a column from those that follow from the rating, or from its moves."""
    distinct = values.unique()
    if len(distinct) > _MAX_SERIES or _ABOUT_MOVES.search(plain([values.name, *distinct])):
        return False
    return bool(pd.crosstab(notches, codes).max(axis=1).sum() < _RESTATED * len(codes))


def _moves(series: np.ndarray, notches: np.ndarray) -> np.ndarray:
    """Return the notches between each row and the next of its series. Rows are in date order."""
    order = np.argsort(series, kind="stable")
    return np.abs(np.diff(notches[order]))[np.diff(series[order]) == 0]
