"""A frame's text as level codes, so that the whole frame is a matrix of floats."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_complex_dtype, is_numeric_dtype

MAX_LEVELS = 255
FLOATS = (np.float64, np.float32)

# A categorical column: its ``position``, its ``levels``, and whether they are ``ordered``.
Levels = dict[str, Any]


def find_levels(frame: pd.DataFrame) -> list[Levels]:
    """Describe each categorical column."""
    found = (
        _levels(position, frame.iloc[:, position])
        for position, dtype in enumerate(frame.dtypes)
        if not is_numeric_dtype(dtype)
    )
    return [levels for levels in found if levels]


def unordered(categorical: list[Levels]) -> list[int]:
    """Return the positions of the columns whose levels have no order."""
    return [column["position"] for column in categorical if not column["ordered"]]


def as_matrix(frame: pd.DataFrame, categorical: list[Levels]) -> np.ndarray:
    """Return rows x columns of floats. A level that is not listed counts as missing."""
    plain = [isinstance(dtype, np.dtype) and dtype.kind in "fiub" for dtype in frame.dtypes]
    if all(plain) and not categorical:
        values = frame.to_numpy()
        return values if values.dtype in FLOATS else frame.to_numpy(np.float64)
    coded = {column["position"]: column for column in categorical}
    values = np.empty(frame.shape, order="F")
    for position, (_, column) in enumerate(frame.items()):
        if position in coded:
            values[:, position] = _codes(column, coded[position])
        else:
            values[:, position] = column.to_numpy() if plain[position] else _numbers(column)
    return values


def _levels(position: int, column: pd.Series) -> Levels | None:
    """Describe a categorical column, or return None if it holds numbers."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        if column.cat.ordered:
            levels = [_plain(level) for level in column.cat.categories]
            return {"position": position, "levels": levels, "ordered": True}
    elif infer_dtype(column, skipna=True) != "string" or _spells_numbers(column):
        return None
    counts = [(-n, str(level), _plain(level)) for level, n in column.value_counts().items() if n]
    levels = [level for *_, level in sorted(counts, key=lambda count: count[:2])]
    return {"position": position, "levels": levels, "ordered": False}


def _spells_numbers(text: pd.Series) -> bool:
    return not pd.isna(pd.to_numeric(text.dropna().unique(), errors="coerce")).any()


def _plain(level: Any) -> str | float:
    level = level.item() if isinstance(level, np.generic) else level
    return level if isinstance(level, str | int | float) else str(level)


def _codes(column: pd.Series, known: Levels) -> np.ndarray:
    """Code each level by its rank. The rarest levels of a long unordered list share a code."""
    last = np.inf if known["ordered"] else MAX_LEVELS - 1
    code = {level: min(rank, last) for rank, level in enumerate(known["levels"])}
    rows, levels = pd.factorize(column)
    return np.array([*(code.get(_plain(level), np.nan) for level in levels), np.nan])[rows]


def _numbers(column: pd.Series) -> np.ndarray:
    remedy = "Make it all numbers or all text, as in training, or drop it."
    if is_complex_dtype(column):
        raise ValueError(f"Complex data not supported, in column {column.name!r}. {remedy}")
    if column.dtype.kind in "mM":
        raise ValueError(f"Column {column.name!r} holds dates or durations. {remedy}")
    try:
        return column.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise type(error)(f"Column {column.name!r} is not numeric: {error}. {remedy}") from None
