"""Checking the weights of rows."""

from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils import check_array

from creditrs.errors import InputError


def check_row_weights(sample_weight: Any, rows: int) -> np.ndarray:
    """Return one weight a row. A single number is the weight of every row, and None is 1."""
    if sample_weight is None:
        return np.ones(rows)
    if isinstance(sample_weight, Real):
        sample_weight = np.full(rows, sample_weight)
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, order="C", input_name="sample_weight"
    )
    if weights.shape != (rows,):
        raise InputError(f"sample_weight has shape {weights.shape}; give one weight a row.")
    if weights.min() < 0 or not weights.any():
        raise InputError("sample_weight must not be negative, and not every weight can be zero.")
    return weights
