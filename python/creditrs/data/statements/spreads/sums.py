"""Finding, by arithmetic alone, which rows of a spread add up to which."""

import numpy as np

# A total may differ from the sum of its rows by this share, or by half a unit for each row, as
# rounding makes it, as long as that is under the larger share.
_EXACT, _ROUNDED = 2e-4, 3e-3


def wholes_of(figures: np.ndarray, is_total: list[bool]) -> np.ndarray:
    """Give each row the row that it is a part of, or -1.

    `figures` has a row for each line and a column for each period. A total stands under its parts
    or above them. Only a row that `is_total` by its label may have a single part.
    """
    values, wholes = np.nan_to_num(figures), np.full(len(figures), -1)
    rows = np.flatnonzero(~np.isnan(figures).all(axis=1))
    # A total under its parts may have parts that are totals above theirs.
    for order in (rows, rows[::-1], rows):
        open_rows: list[int] = []
        for row in order[wholes[order] < 0].tolist():
            if not (wholes == row).any():
                for _ in range(_n_parts(values[row], values[open_rows[::-1]], is_total[row])):
                    wholes[open_rows.pop()] = row
            open_rows.append(row)
    return wholes


def _n_parts(total: np.ndarray, nearest_first: np.ndarray, is_total: bool) -> int:
    """Count the nearest rows that add up to a row in every period in which it has a figure."""
    is_given = total != 0
    total, parts = total[is_given], nearest_first[:, is_given]
    if not parts.size:
        return 0
    n_figures = np.cumsum(parts.any(axis=1))
    slack = np.clip(n_figures[:, None] / 2, _EXACT * np.abs(total), _ROUNDED * np.abs(total))
    fits = (np.abs(parts.cumsum(axis=0) - total) <= slack).all(axis=1)
    fits &= n_figures >= (1 if is_total else 2)
    return int(fits.argmax()) + 1 if fits.any() else 0
