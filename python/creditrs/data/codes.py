"""One spelling for a code, whether a file held it as text or as a number."""

from collections.abc import Callable
from typing import Any

import pandas as pd


def code(value: object) -> str:
    """Spell one value so that ``"001001"``, ``1001`` and ``1001.0`` are equal."""
    text = str(value).strip()
    whole, _, fraction = text.partition(".")
    return whole.lstrip("0") or "0" if whole.isdecimal() and not fraction.strip("0") else text


def as_codes(values: pd.Series) -> pd.Series:
    """Spell firm codes or category levels by `code`. Missing and blank values become missing."""
    return map_distinct(values, lambda value: code(value) or None)


def map_distinct(values: pd.Series, function: Callable[[Any], object]) -> pd.Series:
    """Call `function` once for each distinct value. Missing values stay missing."""
    positions, distinct = pd.factorize(values)
    mapped = pd.Series([*map(function, distinct.tolist()), None])
    return mapped.take(positions).set_axis(values.index).rename(values.name)
