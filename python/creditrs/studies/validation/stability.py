"""How firms are spread over the grades, and how they move between them."""

from typing import NamedTuple

import numpy as np

from creditrs.models.profile import MODERATE_PSI, stability_index
from creditrs.studies.validation import verdicts

# No grade should hold more of the firms than this, unless the scale has very few grades.
_LARGEST_SHARE = 0.3
# However few the grades, none should hold more than this.
_MOST_OF_FEW = 2 / 3
# With fewer firms, an index of 0.1 is within chance, and so is a crowded grade.
_ENOUGH_FIRMS = 50


class Concentration(NamedTuple):
    """How unevenly firms are spread over the grades.

    `variation` is the coefficient of variation of the grades' shares. `herfindahl` is 0
    where all grades are equally full, and 1 where one holds every firm.
    """

    variation: float
    herfindahl: float


def concentration(firms: np.ndarray) -> Concentration:
    """Measure the spread of a portfolio, given the number of firms in each grade."""
    shares, n_grades = firms / firms.sum(), len(firms)
    variation = np.sqrt(n_grades * ((shares - 1 / n_grades) ** 2).sum())
    if n_grades == 1:
        return Concentration(0.0, 1.0)
    index = 1 + np.log((variation**2 + 1) / n_grades) / np.log(n_grades)
    return Concentration(float(variation), float(index))


def spread_verdict(firms: np.ndarray) -> str:
    """Call a portfolio concentrated if one grade holds over 30%, and twice an even share."""
    if firms.sum() < _ENOUGH_FIRMS:
        return verdicts.TOO_FEW_FIRMS
    limit = np.clip(2 / len(firms), _LARGEST_SHARE, _MOST_OF_FEW)
    return verdicts.CONCENTRATED if firms.max() / firms.sum() > limit else verdicts.PASS


def shift(before: np.ndarray, now: np.ndarray, n_firms: int) -> tuple[float, float, str]:
    """Compare two counts by grade: the population stability index, its p-value and a verdict."""
    index, p_value = stability_index(
        before / before.sum(), now / now.sum(), before.sum(), now.sum(), n_firms
    )
    if index >= MODERATE_PSI and p_value < verdicts.LEVEL:
        return index, p_value, verdicts.SHIFTED
    can_tell = index < MODERATE_PSI and n_firms >= _ENOUGH_FIRMS
    return index, p_value, verdicts.PASS if can_tell else verdicts.TOO_FEW_FIRMS


def bandwidths(moves: np.ndarray) -> tuple[float, float]:
    """Return how far the downgrades went, and the upgrades, as a share of the farthest possible.

    `moves` counts the firms that went from each grade to each, best first. These are the ECB's
    matrix weighted bandwidths above and below the diagonal. A direction with no move gives 0.
    """
    end = np.arange(len(moves))
    start = end[:, None]
    farthest = np.maximum(start, len(moves) - 1 - start)

    def bandwidth(side: np.ndarray) -> float:
        most = (moves * farthest)[side].sum()
        return float((moves * abs(end - start))[side].sum() / most) if most else 0.0

    return bandwidth(end > start), bandwidth(end < start)
