"""Frames and arrays as the float matrix that the forest takes, with text as level codes."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_complex_dtype, is_numeric_dtype
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

MAX_LEVELS = 255

_FLOATS = (np.float64, np.float32)

Levels = dict[str, Any]


def learn_columns(estimator: BaseEstimator, X: Any) -> tuple[np.ndarray, list[Levels]]:
    """Record the columns on `estimator`, and return the matrix and the categorical columns.

    Each categorical column has its ``position``, its ``levels``, and whether they are ``ordered``.
    """
    frame = _as_frame(X)
    if frame is None:
        return validate_data(estimator, X, dtype=_FLOATS, ensure_all_finite=False), []
    validate_data(estimator, frame, skip_check_array=True)
    found = (
        _levels(position, frame.iloc[:, position])
        for position, dtype in enumerate(frame.dtypes)
        if not is_numeric_dtype(dtype)
    )
    categorical = [levels for levels in found if levels]
    return _encode(frame, categorical), categorical


def encode_columns(estimator: BaseEstimator, X: Any, categorical: list[Levels]) -> np.ndarray:
    """Return the matrix for new rows. A level not seen in training counts as missing."""
    names = getattr(estimator, "feature_names_in_", None)
    # scikit-learn's checks take longer than predicting a row, so matching input skips them.
    if isinstance(X, pd.DataFrame):
        matches = names is not None and X.columns.tolist() == names.tolist()
        values = X.to_numpy() if matches and not categorical else None
    else:
        matches = type(X) is np.ndarray and X.shape[1:] == (estimator.n_features_in_,)
        values = X if matches and names is None and not categorical else None
    if values is not None and values.dtype in _FLOATS and values.size and values.flags.aligned:
        return values

    frame = _as_frame(X)
    if frame is None and not categorical:
        return validate_data(estimator, X, reset=False, dtype=_FLOATS, ensure_all_finite=False)
    if frame is None:
        frame = pd.DataFrame(check_array(X, ensure_all_finite=False))
    validate_data(estimator, frame, reset=False, skip_check_array=True)
    return _encode(frame, categorical)


def _as_frame(X: Any) -> pd.DataFrame | None:
    """Return `X` as a pandas frame, or None for an array that can only hold numbers."""
    if isinstance(X, pd.DataFrame):
        return X
    if hasattr(X, "columns") and hasattr(X, "to_pandas"):
        return X.to_pandas()
    if isinstance(X, np.ndarray | list) and np.ndim(X) == 2 and np.asarray(X).dtype.kind in "OU":
        return pd.DataFrame(np.asarray(X, dtype=object))
    return None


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


def _encode(frame: pd.DataFrame, categorical: list[Levels]) -> np.ndarray:
    if frame.empty:
        check_array(np.empty(frame.shape))
    plain = [isinstance(dtype, np.dtype) and dtype.kind in "fiub" for dtype in frame.dtypes]
    if all(plain) and not categorical:
        values = frame.to_numpy()
        return values if values.dtype in _FLOATS else frame.to_numpy(np.float64)
    coded = {column["position"]: column for column in categorical}
    values = np.empty(frame.shape, order="F")
    for position, (_, column) in enumerate(frame.items()):
        if position in coded:
            values[:, position] = _codes(column, coded[position])
        else:
            values[:, position] = column.to_numpy() if plain[position] else _numbers(column)
    return values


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
