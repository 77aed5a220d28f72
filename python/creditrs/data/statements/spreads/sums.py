"""Finding, by arithmetic alone, which rows of a spread add up to which."""

from itertools import compress, pairwise, product

import numpy as np

# A total may differ from the sum of its rows by this share, or by half a unit for each row, as
# rounding makes it, as long as that is under the larger share.
_EXACT, _ROUNDED = 2e-4, 3e-3
# A slip or a restatement may spoil a sum in some periods, but not in this share of them.
_MOST_SLIPS = 0.34
# Sums of any choice of rows are tried among so many at most.
_MOST_CHOICES = 10


def wholes_of(
    figures: np.ndarray, is_total: list[bool], sides: np.ndarray | None = None
) -> np.ndarray:
    """Give each row the row that it is a part of, or -1.

    `figures` has a row for each line and a column for each period. A total stands under its parts
    or above them. Only a row that `is_total` by its label may have a single part. `sides` is 1
    for a total of assets and -1 for one of claims: they are equal, but neither holds the other.
    """
    values, wholes = np.nan_to_num(figures), np.full(len(figures), -1)
    sides = np.zeros(len(figures)) if sides is None else sides
    rows = np.flatnonzero(~np.isnan(figures).all(axis=1))
    # Of two neighbours that change alike, the second is the only part of the first.
    for first, second in reversed(list(pairwise(rows.tolist()))):
        is_twin = (values[first] == values[second]).all() and len({*values[first]} - {0}) > 1
        if is_twin and not (is_total[first] or is_total[second]):
            wholes[second] = first
    twins = wholes.copy()
    rows, wholes = rows[twins[rows] < 0], np.full(len(figures), -1)
    # A total under its parts may have parts that are totals above theirs.
    for order in (rows, rows[::-1], rows):
        open_rows: list[int] = []
        for row in order[wholes[order] < 0].tolist():
            if not (wholes == row).any():
                nearest = np.array(open_rows[::-1], dtype=int)
                nearest = nearest[np.logical_and.accumulate(sides[nearest] * sides[row] >= 0)]
                for _ in range(_n_parts(values[row], values[nearest], is_total[row])):
                    wholes[open_rows.pop()] = row
            open_rows.append(row)
    return np.maximum(wholes, twins)


def _n_parts(total: np.ndarray, nearest_first: np.ndarray, is_total: bool) -> int:
    """Count the nearest rows that add up to a row in most periods in which it has a figure."""
    is_given = total != 0
    total, parts = total[is_given], nearest_first[:, is_given]
    if not parts.size:
        return 0
    n_figures = np.cumsum(parts.any(axis=1))
    slack = np.clip(n_figures[:, None] / 2, _EXACT * np.abs(total), _ROUNDED * np.abs(total))
    shares = (np.abs(parts.cumsum(axis=0) - total) <= slack).mean(axis=1)
    # Lines that seldom change may agree by chance, so only a total by name may have slips.
    least = 1 - _MOST_SLIPS if is_total else 1
    shares[n_figures < (1 if is_total else 2)] = 0
    return int(shares.argmax()) + 1 if shares.max() >= least else 0


def parts_among(figures: np.ndarray, is_total: list[bool]) -> set[int]:
    """Find the rows that are within another, which is the sum of some of them in any order."""
    values, parts = np.nan_to_num(figures), set[int]()
    # Of two equal rows, the one that is called a total is the whole.
    smallest_first = np.lexsort((is_total, np.abs(values).sum(axis=1))).tolist()
    for place, row in enumerate(smallest_first):
        others = [each for each in smallest_first[:place] if each not in parts][-_MOST_CHOICES:]
        is_given = values[row] != 0
        if not others or is_given.sum() < (1 if is_total[row] else 2):
            continue
        choices = np.array(list(product((0, 1), repeat=len(others))))
        total = values[row, is_given]
        fits = np.abs(choices @ values[others][:, is_given] - total) <= _ROUNDED * np.abs(total)
        shares = fits.mean(axis=1)
        # Two loans may be of one size.
        shares[choices.sum(axis=1) < (1 if is_total[row] or len(set(total)) > 2 else 2)] = 0
        if shares.max() >= 1 - _MOST_SLIPS:
            parts.update(compress(others, choices[shares.argmax()]))
    return parts
