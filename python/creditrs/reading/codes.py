"""One spelling for a code, whether a file held it as text or as a number."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from creditrs.errors import InputError

# A final period ends an abbreviation, but in a code up to this long it tells two tickers apart.
_LONGEST_TICKER = 6


def as_series(values: Iterable[Any]) -> pd.Series:
    """View one column of values as a Series."""
    if isinstance(values, pd.Series):
        return values
    if getattr(values, "ndim", 1) != 1:
        raise InputError("Expected one column of values, not a table. Pass a Series or a list.")
    return pd.Series(values.to_pandas() if hasattr(values, "to_pandas") else values)


def code(value: object) -> str:
    """Spell one value so that ``"001001"``, ``1001`` and ``1001.0`` are equal."""
    text = str(value).strip()
    whole, _, fraction = text.partition(".")
    return whole.lstrip("0") or "0" if whole.isdecimal() and not fraction.strip("0") else text


def fold(value: object) -> str:
    """Spell one value for comparing: by `code`, and without case, width or extra spaces."""
    text = str(value)
    if text.isascii() and text.isalnum():
        return text.lstrip("0") or "0" if text.isdecimal() else text.lower()
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return code(text.removesuffix(".") if len(text) > _LONGEST_TICKER else text)


def as_codes(values: pd.Series) -> pd.Series:
    """Give the values that `fold` alike their commonest spelling. Blanks become missing."""
    positions, spelled = distinct_codes(values)
    return _at_positions(spelled, positions, values)


def distinct_codes(values: pd.Series) -> tuple[np.ndarray, list[str | None]]:
    """Number the distinct values, -1 for a missing one, and spell each as `as_codes` does."""
    positions, distinct = pd.factorize(values)
    counts = np.bincount(positions + 1, minlength=len(distinct) + 1)[1:]
    texts = list(map(code, distinct.tolist()))
    ranked = sorted(zip((-counts).tolist(), texts, strict=True), reverse=True)
    spellings = {fold(text): text or None for _, text in ranked}
    return positions, [spellings[fold(text)] for text in texts]


def level_positions(values: pd.Series, levels: Sequence[str]) -> np.ndarray:
    """Find each value among `levels`: its position, -1 if it is missing, or -2 if it is unseen."""
    known = {fold(level): position for position, level in enumerate(levels)} | {"": -1}
    positions, distinct = pd.factorize(values)
    return np.array([*(known.get(fold(value), -2) for value in distinct.tolist()), -1])[positions]


def map_distinct(values: pd.Series, function: Callable[[Any], object]) -> pd.Series:
    """Call `function` once for each distinct value. Missing values stay missing."""
    positions, distinct = pd.factorize(values)
    return _at_positions(map(function, distinct.tolist()), positions, values)


def _at_positions(distinct: Iterable[object], positions: np.ndarray, like: pd.Series) -> pd.Series:
    return pd.Series([*distinct, None]).take(positions).set_axis(like.index).rename(like.name)
