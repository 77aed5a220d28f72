"""The quantiles of columns with their ranks, which `PercentileRanker` and the models share."""

from functools import lru_cache

import numpy as np

# Half of the largest float, so that the distance between two knots is finite.
_LARGEST = np.finfo(np.float64).max / 2


def quantile_ranks(values: np.ndarray, most: int) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Return up to `most` increasing values of each column, and their ranks from 0 to 1.

    Equal values share their middle rank. A column without values has one, of rank 0.5.
    """
    fitted = [_quantiles(column, most) for column in values.T]
    return [knots for knots, _ in fitted], [ranks for _, ranks in fitted]


def _quantiles(column: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    known = np.sort(column[~np.isnan(column)]).clip(-_LARGEST, _LARGEST)
    if not known.size:
        return np.zeros(1), np.full(1, 0.5)
    knots = known[_evenly_spaced(known.size, most)]
    knots = knots[np.append(True, knots[1:] != knots[:-1])]
    below, through = known.searchsorted(knots, "left"), known.searchsorted(knots, "right")
    return knots, (below + through) / (2 * known.size)


@lru_cache(maxsize=64)  # A table's columns mostly have the same number of values.
def _evenly_spaced(size: int, count: int) -> np.ndarray:
    return np.linspace(0, size - 1, count).round().astype(np.intp)
