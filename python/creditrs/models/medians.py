"""The typical training firm of each grade and sector, for memos to compare with."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from creditrs.credit.classes import RatingClasses
from creditrs.credit.ratios import Ratio
from creditrs.credit.scales import NOTCHES
from creditrs.data.vendors import SECTORS
from creditrs.models.features.schema import Schema
from creditrs.models.features.signs import CENTRED
from creditrs.reading.headers import first_of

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
    """Return the median of each input for each of the `letter_groups` that has enough firms."""
    labels, starts = letter_groups(division)
    groups = pd.Categorical.from_codes(np.searchsorted(starts, notches, side="right") - 1, labels)
    return medians_by_group(ratios, values, groups, firms)


def sector_input(schema: Schema) -> int | None:
    """Return the position of the input that gives each firm's sector, if there is one."""
    texts = [name for name, levels in zip(schema.names, schema.levels, strict=True) if levels]
    name = first_of(texts, SECTORS)
    return None if name is None else schema.names.index(name)


def sector_medians(
    ratios: list[Ratio | None], values: np.ndarray, firms: np.ndarray, schema: Schema
) -> dict[str, np.ndarray]:
    """Return the median of each input for each sector that has enough firms."""
    if (position := sector_input(schema)) is None:
        return {}
    codes = np.nan_to_num(values[:, position], nan=-1).astype(np.intp)
    sectors = pd.Categorical.from_codes(codes, schema.levels[position])
    return medians_by_group(ratios, values, sectors, firms)


def medians_by_group(
    ratios: list[Ratio | None], values: np.ndarray, groups: ArrayLike, firms: np.ndarray
) -> dict[str, np.ndarray]:
    """Return the median of each input for each of the `groups` that has enough firms.

    A ratio with a negative denominator counts as infinite, since it is worse than any other.
    """
    turns = np.array([bool(r and r.negative_is_worst) for r in ratios], bool)
    mostly_positive = (values < 0).mean(axis=0) < CENTRED
    values = np.where(turns & mostly_positive & (values < 0), np.inf, values)
    codes, labels = pd.factorize(groups, sort=True)
    members = {label: codes == code for code, label in enumerate(labels)}
    return {
        label: _column_medians(values[rows])
        for label, rows in members.items()
        if len(pd.unique(firms[rows])) >= MIN_FIRMS
    }


def _column_medians(values: np.ndarray) -> np.ndarray:
    """Pass over gaps, and give NaN for a column that has nothing else."""
    known = (~np.isnan(values)).sum(axis=0)
    middles = np.take_along_axis(np.sort(values, axis=0), np.array([known - 1, known]) // 2, axis=0)
    with np.errstate(invalid="ignore"):
        return (middles / 2).sum(axis=0)
