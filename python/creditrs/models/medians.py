"""What a typical firm of each grade looked like in training, for memos to compare with."""

import numpy as np
import pandas as pd

from creditrs.credit.classes import RatingClasses
from creditrs.credit.ratios import Ratio
from creditrs.credit.scales import NOTCHES
from creditrs.models.features.signs import CENTRED

# The median of fewer firms says little, and would give their own figures away.
MIN_FIRMS = 5
# The rare letters at each end go with their neighbours.
_LETTERS = {"AAA-AA": "AAA", "A": "A+", "BBB": "BBB+", "BB": "BB+", "B": "B+", "CCC-D": "CCC+"}


def letter_groups(division: RatingClasses) -> tuple[list[str], list[int]]:
    """Name the groups of grades, and give each one's first notch. An own scale has its classes."""
    if division.scale is not None:
        return division.labels, division.starts
    return list(_LETTERS), [NOTCHES.index(first) for first in _LETTERS.values()]


def grade_medians(
    ratios: list[Ratio | None],
    values: np.ndarray,
    notches: np.ndarray,
    firms: np.ndarray,
    division: RatingClasses,
) -> dict[str, np.ndarray]:
    """Return the median of each input for each of the `letter_groups` that has enough firms.

    A ratio with a negative denominator counts as infinite, since it is worse than any other.
    """
    turns = np.array([bool(r and r.negative_is_worst) for r in ratios], bool)
    mostly_positive = (values < 0).mean(axis=0) < CENTRED
    values = np.where(turns & mostly_positive & (values < 0), np.inf, values)
    labels, starts = letter_groups(division)
    groups = np.searchsorted(starts, notches, side="right") - 1
    medians = pd.DataFrame(values).groupby(groups).median()
    return {
        labels[group]: row
        for group, row in zip(medians.index, medians.to_numpy(float), strict=True)
        if len(np.unique(firms[groups == group])) >= MIN_FIRMS
    }
