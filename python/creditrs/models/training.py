"""What a model learns from: the rows and their labels, in what order, and with what weight."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import NormalDist
from typing import Any, Self

import numpy as np
from pandas.util import hash_array

from creditrs.models.components.ordered_logit import logit
from creditrs.models.description import Description
from creditrs.models.features.schema import Schema
from creditrs.models.rows import Rows
from creditrs.threads import map_threads

# Past these, more rows barely move the estimates, and would only cost time and memory.
MAX_HISTORY_ROWS = 300_000
MAX_TRAINING_ROWS = 100_000
# A firm's rows are much alike, so it gives this many, or more while the total is below the second.
_ROWS_PER_FIRM, _ENOUGH_ROWS = 8, 4000
# However long their histories, firms up to this number are kept, so that there are folds to deal.
_LAST_SURE_FIRM = 10
# A prime, which scatters the firms' numbers over the places in a history.
_PHASE_STEP = 7919
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Training:
    """The training rows of one or several models, as they were read once.

    Attributes
    ----------
    classes : ndarray
        Each row's position in the model's outcomes, or -1 for a row that serves only as history.
    notches : ndarray
        The same on the finest scale that the labels had, which only ratings tell from `classes`.
    describe : callable
        Gives the description of the whole table, or None for models on trial. It works it out once.
    in_notches : bool
        Whether `notches` are those of a rating scale.
    unlabelled : ndarray or None
        The values of further rows, which only the published distress models look at.
    shared : dict
        What one model worked out from these rows and the others need too, such as their ranks.
    """

    schema: Schema
    rows: Rows
    classes: np.ndarray
    notches: np.ndarray
    seed: int
    describe: Callable[[], Description | None]
    in_notches: bool = False
    unlabelled: np.ndarray | None = None
    shared: dict[Any, Any] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.rows)

    def once(self, key: Any, work: Callable[[], Any]) -> Any:
        """Do some `work` for the first model that asks by this `key`, and keep it for the rest."""
        if key not in self.shared:
            self.shared[key] = work()
        return self.shared[key]

    def take(self, rows: np.ndarray) -> Self:
        """Select or reorder rows."""
        classes, notches = self.classes[rows], self.notches[rows]
        return replace(self, rows=self.rows.take(rows), classes=classes, notches=notches)

    def shuffled(self, most: int = MAX_HISTORY_ROWS) -> tuple[Self, np.ndarray]:
        """Sort rows by firm and date, with the firms in a random order and numbered from 0.

        The order comes from the rows' content, so it is the same however the table was sorted.
        Firms past the first `most` rows are left out. Also returns where each row was.
        """
        rows = self.rows
        days = np.zeros(len(rows), np.int64) if rows.dates is None else rows.dates.view(np.int64)
        content = row_hashes([*rows.values.T, days, self.notches], self.seed)
        keys = np.zeros(rows.firms.max() + 1, np.uint64)
        np.add.at(keys, rows.firms, content)
        unrated = np.bincount(rows.firms, self.notches >= 0) == 0
        order = np.lexsort((content, days, rows.firms, keys[rows.firms], unrated[rows.firms]))
        firms = np.r_[0, np.diff(rows.firms[order]) != 0].cumsum()
        kept = firms <= max(firms[:most][-1], _LAST_SURE_FIRM)
        taken = self.take(order[kept])
        return replace(taken, rows=replace(taken.rows, firms=firms[kept])), order[kept]

    @cached_property
    def events(self) -> np.ndarray:
        """Of two classes, a mask of the rows in the second."""
        return self.classes == 1

    @cached_property
    def row_weight(self) -> float:
        """The evidence in one row of two classes: less than 1 where a firm has many.

        A firm's rows of the rarer class are much alike, and count as two rows at most.
        """
        firms = self.rows.firms[self.events == (self.events.mean() < 0.5)]
        return 2 / (1 + len(firms) / len(np.unique(firms)))

    def sample(self, size: int) -> tuple[np.ndarray, float]:
        """Draw at most `size` rows of two classes, sparing the rarer class.

        Also return what to add to log-odds that were learned from them.
        """
        rows = np.arange(len(self))
        if len(rows) <= size:
            return rows, 0.0
        rare, common = sorted((rows[self.classes[rows] == c] for c in (0, 1)), key=len)
        rng = np.random.default_rng(self.seed)
        rare = rng.permutation(rare)[: size // 2]
        drawn = np.sort(np.r_[rare, rng.permutation(common)[: size - len(rare)]])
        before, after = logit([self.events[rows].mean(), self.events[drawn].mean()])
        return drawn, float(before - after)

    def at_most(self, size: int) -> tuple[Self, float]:
        """Keep a `sample` of the rows, the same for all models, with what to add to log-odds."""
        if len(self) <= size:
            return self, 0.0
        drawn, offset = self.sample(size)
        return self.once(("sample", size), lambda: self.take(drawn)), offset

    def even_folds(self, most: int) -> np.ndarray:
        """Deal `shuffled` firms into folds that each have both classes, so perhaps into one."""
        firms = np.unique(self.rows.firms, return_inverse=True)[1]
        share = np.bincount(firms, self.events) / np.bincount(firms)
        count = min(most, int((share > 0).sum()), int((share < 1).sum()))
        by_outcome = np.argsort(share, kind="stable")
        return np.argsort(by_outcome)[firms] % count


def row_hashes(columns: Any, seed: int = 0) -> np.ndarray:
    """Hash each row of some columns of numbers."""
    hashes = np.full(len(columns[0]), seed, np.uint64)
    for column in columns:
        # Adding 0 makes -0 into 0, and fmax gives every NaN the same bits.
        hashes = hash_array(hashes * _MIXER + np.fmax(column + 0.0, -np.inf).view(np.uint64))
    return hashes


def held_out(
    folds: np.ndarray, predict: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> np.ndarray:
    """Predict each row without its fold, with the folds side by side on threads.

    ``predict(train, test)`` takes two masks, and returns one result for each test row. With a
    single fold there is nothing to learn from, and every result is NaN.
    """
    tests = [folds == fold for fold in np.unique(folds)]
    if len(tests) < 2:
        return np.full(len(folds), np.nan)
    parts = map_threads(lambda test: predict(~test, test), tests)
    results = np.empty((len(folds), *parts[0].shape[1:]))
    for test, part in zip(tests, parts, strict=True):
        results[test] = part
    return results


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
    middles = (shares.cumsum() - shares / 2).clip(1e-9, 1 - 1e-9)
    scores = np.array([NormalDist().inv_cdf(middle) for middle in middles])[notches]
    scores -= np.average(scores, weights=weights)
    return scores / max(np.sqrt(np.average(scores**2, weights=weights)), 1e-6)


def _places(firms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For sorted `firms`, give each row's place among its firm's rows, and their number."""
    return np.arange(len(firms)) - firms.searchsorted(firms), np.bincount(firms)[firms]
