"""Numbers that stand for a missing value, such as -999."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from creditrs.reading.numbers import as_cells, read_numbers
from creditrs.reading.options import ReadOptions

_NINES = [10.0**digits - 1 for digits in range(2, 13)]
# The positive ones start higher, since 99 and 99.9 are ordinary percentages.
_PLACEHOLDERS = np.array(
    [-(nines + tail) for nines in _NINES for tail in (0, 0.9, 0.99)]
    + [nines + tail for nines in _NINES[1:] for tail in (0, 0.9, 0.99)]
).round(2)
# A placeholder is this many times the size that nine in ten of the other values stay under.
# A lower figure would find more, and take more true outliers for placeholders.
_TIMES_THE_USUAL = 20
# Values within this factor of a placeholder show that the column does reach so far.
_NEAR = 3
_SAMPLE = 1000


def without_codes(values: pd.Series, options: ReadOptions) -> pd.Series:
    """Set the user's codes for a gap to missing. A number matches however it is written."""
    if not options.missing:
        return values
    if values.dtype.kind == "O":
        return values.mask(values.isin(options.codes))
    # Where 0 is the code for a missing amount, a flag still needs its zeros. One row cannot show
    # which it is, so a column that the spec knows is taken for what it was.
    name = str(options.rename.get(values.name, values.name))
    is_exempt = name in options.flags or (name not in options.headers and is_flag(values))
    if values.dtype.kind not in "fi" or is_exempt:
        return values
    numbers, _ = read_numbers(as_cells(pd.Series(options.codes)), ".")
    return values.mask(values.isin(numbers))


def is_flag(values: pd.Series) -> bool:
    """Tell a column of zeros and ones."""
    # The first few values settle most columns.
    parts = (part.to_numpy(float, na_value=np.nan) for part in (values.iloc[:_SAMPLE], values))
    return values.dtype.kind in "fi" and all(((x == 0) | (x == 1) | (x != x)).all() for x in parts)


def mask_placeholders(columns: Any, placeholders: Mapping[str, Sequence[float]]) -> list[str]:
    """Set each column's placeholders to missing, in a frame or a dict. Return a note for each."""
    notes = []
    for name, codes in placeholders.items():
        for code in codes if name in columns else ():
            if (found := columns[name] == code).any():
                columns[name] = columns[name].mask(found)
                notes.append(
                    f"Column {name!r} has {code:.15g}, far from its other values, in "
                    f"{found.sum():,} of its cells. They count as missing."
                )
    return notes


def find_placeholders(values: pd.Series) -> tuple[float, ...]:
    """Find the runs of nines that are far from all other values of a column."""
    if values.dtype.kind not in "fi" or values.empty:
        return ()
    return tuple(map(float, _far_nines(values.to_numpy(np.float64, na_value=np.nan))))


def _far_nines(numbers: np.ndarray) -> list[float]:
    lowest, highest = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    candidates = _PLACEHOLDERS[(lowest <= _PLACEHOLDERS) & (highest >= _PLACEHOLDERS)]
    if not len(candidates):
        return []
    sample = numbers[:: len(numbers) // _SAMPLE + 1]
    sizes = np.abs(sample[(np.abs(sample) > 0) & ~np.isin(sample, candidates)])
    if not len(sizes):
        # Nothing to compare with, as in a file of one row: only the usual codes are taken.
        return [code for code in candidates if code <= -999 and code in numbers]
    far = _TIMES_THE_USUAL * np.quantile(sizes, 0.9, method="lower")
    tails = numbers[np.abs(numbers) >= far / _NEAR]
    return [code for code in candidates if abs(code) >= far and _stands_alone(code, tails)]


def _stands_alone(code: float, tails: np.ndarray) -> bool:
    """Tell whether a value is a spike. A positive one with neighbours is a cap, and is kept."""
    count = np.count_nonzero(tails == code)
    ratios = tails / code
    neighbours = np.count_nonzero((ratios > 1 / _NEAR) & (ratios < _NEAR)) - count
    return bool(count > neighbours if code < 0 else count > 1 and not neighbours)
