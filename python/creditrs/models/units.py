"""Telling when a column to be scored is in another unit than in training."""

import numpy as np

from creditrs.credit.ratios import find_ratio
from creditrs.errors import InputError
from creditrs.models.profile import Profile, number

# With fewer firms than this, a column cannot lie anywhere as a whole: its rows are flagged instead.
LEAST_FIRMS = 3
# A few like firms may well share an extreme ratio, so they must lie beyond all but one training
# row in a hundred. From this many firms on, it is enough that most lie beyond all but five.
_MANY_FIRMS, _MOST_ROWS = 8, 0.75
# The least distance between the two medians, in powers of ten, under the strict and the loose rule.
_STRICT_SHIFT, _LOOSE_SHIFT = 0.8, 1.5
# Unrated firms are often far smaller than rated ones, and amounts come in steps of a thousand.
_SMALLER_FIRMS = 2.3
# Percents, thousands, millions and billions. A shift within `_NEAR` of one is taken for it.
_USUAL_POWERS, _NEAR = np.array([2, 3, 6, 9]), 1.0
# A median needs no more rows than this.
_SAMPLE_ROWS = 512
_MAX_NAMED = 3


class WrongUnitsError(InputError):
    """Columns are in another unit. Amounts among them are too large by ten to `size_power`."""

    def __init__(self, message: str, size_power: int | None = None) -> None:
        super().__init__(message)
        self.size_power = size_power


def refuse_wrong_units(profile: Profile, values: np.ndarray, n_firms: int, insist: str) -> None:
    """Refuse rows x numeric inputs if a column lies as a whole a power of ten from training.

    `insist` tells the caller's way to score them all the same.
    """
    if n_firms < LEAST_FIRMS:
        return
    sample = values[:: 1 + len(values) // _SAMPLE_ROWS].T
    now, before = _Magnitudes(sample), _Magnitudes(profile.quantiles)
    shifts = now.at(0.5) - before.at(0.5)
    wrong = (np.abs(shifts) >= _STRICT_SHIFT) & (now.share_beyond(before, 0.01, shifts) == 1)
    if n_firms >= _MANY_FIRMS:
        mostly = now.share_beyond(before, 0.05, shifts) >= _MOST_ROWS
        wrong |= (np.abs(shifts) >= _LOOSE_SHIFT) & mostly
    faulty = [
        j
        for j in np.flatnonzero(wrong)
        if _tells_of_unit(profile.numeric[j], now.sorted[j], shifts[j])
    ]
    if not faulty:
        return
    sizes = [shifts[j] for j in faulty if _is_size(profile.numeric[j])]
    size_power = _likely_power(float(np.median(sizes))) if sizes else None
    faults = [
        _fault(
            profile.numeric[j],
            size_power if size_power and _is_size(profile.numeric[j]) else _likely_power(shifts[j]),
            *(10 ** magnitudes.at(0.5)[j] for magnitudes in (now, before)),
        )
        for j in faulty[:_MAX_NAMED]
    ]
    if more := len(faulty[_MAX_NAMED:]):
        faults.append(f"The same goes for {more} more.")
    faults.append(
        f"Convert to the unit of training. If the values are right as they are, {insist}."
    )
    raise WrongUnitsError(" ".join(faults), size_power)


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


def _tells_of_unit(name: object, magnitudes: np.ndarray, shift: float) -> bool:
    """Rule out a series that all firms share, and the size of firms that are merely small."""
    if len(np.unique(magnitudes[~np.isnan(magnitudes)])) < LEAST_FIRMS:
        return False
    return not (_is_size(name) and -_SMALLER_FIRMS < shift < 0)


def _is_size(name: object) -> bool:
    ratio = find_ratio(name)
    return ratio is not None and ratio.is_size


def _likely_power(shift: float) -> int:
    usual = _USUAL_POWERS[np.abs(_USUAL_POWERS - abs(shift)).argmin()]
    is_usual = abs(shift) >= _LOOSE_SHIFT and abs(usual - abs(shift)) <= _NEAR
    return int(np.sign(shift) * usual) if is_usual else round(shift)


def _fault(name: object, power: int, now: float, before: float) -> str:
    return (
        f"Column {name!r} seems to be in another unit, {10 ** abs(power):,} times too "
        f"{'large' if power > 0 else 'small'}: its typical size is {number(now)}, and in training "
        f"it was {number(before)}."
    )
