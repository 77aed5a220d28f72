"""Telling when a column to be scored is in another unit than in training."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from creditrs.credit.ratios import find_ratio
from creditrs.errors import InputError, setting
from creditrs.models.profile import Profile, number

# With fewer firms than this, a column cannot lie anywhere as a whole: its rows are flagged instead.
LEAST_FIRMS = 3
# A shift is the distance between two medians, in powers of ten. One of 30 times is refused if all
# values lie in training's outer hundredth. A few like firms may well share an extreme ratio, so
# only with many is it enough that most lie in the outer twentieth, or that the shift is 6 times.
_LARGE_SHIFT, _SMALL_SHIFT = 1.5, 0.8
_MANY_FIRMS, _MOST_ROWS = 8, 0.75
# Amounts come in steps of a thousand, and unrated firms are often far smaller than rated ones.
_AMOUNTS_SHIFT = 2.5
# Percents, thousands, millions and billions. A shift within `_NEAR` of one is taken for it.
_USUAL_POWERS, _NEAR = np.array([2, 3, 6, 9]), 1.0
# A median needs no more rows than this.
_SAMPLE_ROWS = 512
_MAX_NAMED = 3


def firms_for_units(firms: pd.Series) -> int:
    """Count the `firms` as far as the check of units tells numbers apart: a sample may do."""
    sampled = firms.iloc[:: 1 + len(firms) // _SAMPLE_ROWS].nunique()
    return sampled if sampled >= _MANY_FIRMS else firms.nunique()


def refuse_wrong_units(
    profile: Profile,
    values: np.ndarray,
    numeric: np.ndarray,
    n_firms: int,
    insist: str,
    derived: Collection[str] = (),
    unit: float | None = None,
) -> None:
    """Refuse rows x inputs if a `numeric` column lies as a whole a power of ten from training.

    `insist` tells the caller's way to score them all the same. The `derived` columns were worked
    out from statements that were taken to be in `unit`, so only an amount can be wrong in them.
    """
    if n_firms < LEAST_FIRMS:
        return
    sample = values[:: 1 + len(values) // _SAMPLE_ROWS, numeric].T
    now, before = _Magnitudes(sample), _Magnitudes(profile.quantiles)
    shifts = now.at(0.5) - before.at(0.5)
    large, all_beyond = np.abs(shifts) >= _LARGE_SHIFT, now.share_beyond(before, 0.01, shifts) == 1
    wrong = large & all_beyond
    if n_firms >= _MANY_FIRMS:
        wrong |= large & (now.share_beyond(before, 0.05, shifts) >= _MOST_ROWS)
        wrong |= all_beyond & (np.abs(shifts) >= _SMALL_SHIFT)
    names = profile.numeric
    faulty = [
        j
        for j in np.flatnonzero(wrong)
        if _tells_of_unit(names[j], now.sorted[j], shifts[j], names[j] in derived)
    ]
    if not faulty:
        return
    powers = {j: _likely_power(shifts[j]) for j in faulty}
    remedy = "Convert to the unit of training."
    if sizes := [j for j in faulty if _is_size(names[j])]:
        power = _likely_power(float(np.median(shifts[sizes])))
        powers |= dict.fromkeys(sizes, power)
        if unit is not None:
            remedy = f"To convert the statements, pass {setting('unit', unit / 10.0**power)}."
    faults = [
        _fault(names[j], powers[j], 10 ** now.at(0.5)[j], 10 ** before.at(0.5)[j])
        for j in faulty[:_MAX_NAMED]
    ]
    if more := len(faulty[_MAX_NAMED:]):
        faults.append(f"The same goes for {more} more.")
    raise InputError(f"{' '.join(faults)} {remedy} If the values are right as they are, {insist}.")


class _Magnitudes:
    """The base-10 logarithms of each column's absolute values, without zeros and gaps."""

    def __init__(self, columns: np.ndarray) -> None:
        usable = np.isfinite(columns) & (columns != 0)
        self.sorted = np.sort(np.log10(np.abs(np.where(usable, columns, np.nan))), axis=1)
        self.counts = usable.sum(axis=1)

    def at(self, share: float) -> np.ndarray:
        """Return a quantile of each column, or NaN where it has no value."""
        places = np.round(share * (self.counts - 1).clip(0)).astype(int)
        return self.sorted[np.arange(len(places)), places]

    def share_beyond(self, other: "_Magnitudes", tail: float, shifts: np.ndarray) -> np.ndarray:
        """Return the share of each column that lies in `other`'s tail on the shift's side."""
        above = (self.sorted > other.at(1 - tail)[:, None]).sum(axis=1)
        below = (self.sorted < other.at(tail)[:, None]).sum(axis=1)
        return np.where(shifts > 0, above, below) / self.counts.clip(1)


def _tells_of_unit(name: object, magnitudes: np.ndarray, shift: float, is_derived: bool) -> bool:
    """Rule out a series that all firms share, and firms that are merely small or unusual."""
    if len(np.unique(magnitudes[~np.isnan(magnitudes)])) < LEAST_FIRMS:
        return False
    return abs(shift) >= _AMOUNTS_SHIFT or not (is_derived or (_is_size(name) and shift < 0))


def _is_size(name: object) -> bool:
    ratio = find_ratio(name)
    return ratio is not None and ratio.is_size


def _likely_power(shift: float) -> int:
    usual = _USUAL_POWERS[np.abs(_USUAL_POWERS - abs(shift)).argmin()]
    is_usual = abs(shift) >= _LARGE_SHIFT and abs(usual - abs(shift)) <= _NEAR
    return int(np.sign(shift) * usual) if is_usual else round(shift)


def _fault(name: object, power: int, now: float, before: float) -> str:
    return (
        f"Column {name!r} seems to be in another unit, {10 ** abs(power):,} times too "
        f"{'large' if power > 0 else 'small'}: its typical size is {number(now)}, and in training "
        f"it was {number(before)}."
    )
