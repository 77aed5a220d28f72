"""Frames and arrays as the matrix that the forest takes, after scikit-learn's checks."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

from creditrs.estimators.levels import FLOATS, Levels, as_matrix, find_levels


def learn_columns(estimator: BaseEstimator, X: Any) -> tuple[np.ndarray, list[Levels]]:
    """Record the columns on `estimator`, and return the matrix and the categorical columns."""
    frame = _as_frame(X)
    if frame is None:
        return validate_data(estimator, X, dtype=FLOATS, ensure_all_finite=False), []
    validate_data(estimator, frame, skip_check_array=True)
    categorical = find_levels(frame)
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
    if values is not None and values.dtype in FLOATS and values.size and values.flags.aligned:
        return values

    frame = _as_frame(X)
    if frame is None and not categorical:
        return validate_data(estimator, X, reset=False, dtype=FLOATS, ensure_all_finite=False)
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


def _encode(frame: pd.DataFrame, categorical: list[Levels]) -> np.ndarray:
    if frame.empty:
        check_array(np.empty(frame.shape))
    return as_matrix(frame, categorical)
