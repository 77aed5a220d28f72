"""Which rows a model learns from, in what order, and with what weight."""

import numpy as np
from pandas.util import hash_array
from scipy.special import ndtri

from creditrs.models.rows import Rows

# Past these, more rows barely move the estimates, and would only cost time and memory.
MAX_HISTORY_ROWS = 300_000
MAX_TRAINING_ROWS = 100_000
# A firm's rows are much alike, so it gives this many, or more while the total is below the second.
_ROWS_PER_FIRM, _ENOUGH_ROWS = 12, 4000
# However long their histories, firms up to this number are kept, so that there are folds to deal.
_LAST_SURE_FIRM = 10
# A prime, which scatters the firms' numbers over the places in a history.
_PHASE_STEP = 7919
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def shuffled_firms(
    rows: Rows, target: np.ndarray, seed: int, most: int = MAX_HISTORY_ROWS
) -> tuple[Rows, np.ndarray]:
    """Sort rows by firm and date, with the firms in a random order and numbered from 0.

    The order comes from the rows' content, so it is the same however the table was sorted. Firms
    past the first `most` rows are left out. Also returns where each row was.
    """
    days = np.zeros(len(rows), np.int64) if rows.dates is None else rows.dates.view(np.int64)
    content = np.full(len(rows), seed, np.uint64)
    for column in (*rows.values.T, days, target):
        # Adding 0 makes -0 into 0, and fmax gives every NaN the same bits.
        content = hash_array(content * _MIXER + np.fmax(column + 0.0, -np.inf).view(np.uint64))
    keys = np.zeros(rows.firms.max() + 1, np.uint64)
    np.add.at(keys, rows.firms, content)
    unrated = np.bincount(rows.firms, target >= 0) == 0
    order = np.lexsort((content, days, rows.firms, keys[rows.firms], unrated[rows.firms]))
    firms = np.r_[0, np.diff(rows.firms[order]) != 0].cumsum()
    kept = firms <= max(firms[:most][-1], _LAST_SURE_FIRM)
    taken = rows.take(order[kept])
    return Rows(taken.values, firms[kept], taken.dates, taken.index), order[kept]


def thinned(firms: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """Pick the `usable` rows to learn from. A long history gives evenly spaced ones."""
    rows = np.flatnonzero(usable)
    place, length = _places(firms[rows])
    count = np.count_nonzero(place == 0)
    most = min(max(_ROWS_PER_FIRM, _ENOUGH_ROWS // count), max(1, MAX_TRAINING_ROWS // count))
    # Firms start at different phases, or with one row a firm it would always be the first.
    phase = firms[rows] * _PHASE_STEP % length
    return rows[(place * most + phase) % length < most][:MAX_TRAINING_ROWS]


def spread_over_firms(firms: np.ndarray, count: int) -> np.ndarray:
    """Pick `count` rows: one of each firm, then a second of each, and so on."""
    mixed = np.lexsort((hash_array(np.arange(len(firms))), firms))
    return mixed[np.argsort(_places(firms)[0], kind="stable")[:count]]


def firm_weights(firms: np.ndarray) -> np.ndarray:
    """Weigh rows so that a firm counts as the square root of its number of rows.

    The weights add up to the number of firms.
    """
    counts = np.bincount(firms)
    weights = counts[firms] ** -0.5
    return weights * (np.count_nonzero(counts) / weights.sum())


def normal_scores(notches: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Space the grades as a standard normal variable would be, whatever their scale."""
    shares = np.bincount(notches, weights) / weights.sum()
    scores = ndtri((shares.cumsum() - shares / 2)[notches])
    scores -= np.average(scores, weights=weights)
    return scores / max(np.sqrt(np.average(scores**2, weights=weights)), 1e-6)


def _places(firms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For sorted `firms`, give each row's place among its firm's rows, and their number."""
    return np.arange(len(firms)) - firms.searchsorted(firms), np.bincount(firms)[firms]
