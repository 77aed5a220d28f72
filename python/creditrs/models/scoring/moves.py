"""How far a row's main ratios would have to move to change its predicted class."""

from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter
from typing import Self

import numpy as np
import pandas as pd

from creditrs.models.base import Rows
from creditrs.models.profile import number
from creditrs.models.scoring.reasons import Reasons, largest, percentile

# A ratio moves outwards by so many training percentiles; the first change is then bisected.
STEPS = (16, 100)
# Where the main ratios cannot change the class even together, so many are moved.
WIDE = 12
# Rows that are searched together, their pasts included.
BATCH_ROWS = 16_384
NO_MOVE = "no move of the main ratios within the training range changes it"


def find_moves(reasons: Reasons, count: int) -> pd.DataFrame:
    """Search each row's `count` main ratios, up and down, for a value that changes its class.

    Each ratio moves alone, with all else fixed. Where none suffices, they move together, by equal
    percentiles, and failing that the twelve main ratios do. If the model reads history, only each
    firm's latest rows are searched. A grade looks through one good quarter, so there a move lasts:
    earlier values that fall short of it move too.

    Returns
    -------
    DataFrame
        One row for each ratio of each move, nearest move first: ``row`` (a position in the
        table), ``move`` (shared by ratios that move together), its ``steps`` in percentiles,
        ``feature``, ``value``, ``needed``, and the ``outcome`` that the model gave at that value.
    """
    model = reasons.model
    grid = np.full((len(model.inputs_), 101), np.nan)
    for position in np.flatnonzero(model.schema_.numeric).tolist():
        # Rounded first, so that the value which is printed is the value which was tried.
        grid[position] = [float(f"{value:.4g}") for value in reasons.quantiles(position)]
    rows = np.flatnonzero(_searched(reasons.rows))
    batch_of = (reasons.rows.timeline.depth[rows] + 1).cumsum() // BATCH_ROWS
    batches = np.split(rows, np.flatnonzero(np.diff(batch_of)) + 1)
    found = pd.concat(
        _Search.of(reasons, grid, batch, max(count, WIDE)).moves(count) for batch in batches
    )
    found = found.sort_values(["row", "steps", "move"], kind="stable", ignore_index=True)
    return found.assign(
        feature=pd.Series(model.inputs_, dtype=object).to_numpy()[found["feature"]],
        outcome=model.outcomes[found["outcome"]],
    )


def moves_in_words(reasons: Reasons, count: int) -> np.ndarray:
    """Return a sentence for each row; it is empty for a row that was not searched."""
    found = find_moves(reasons, count)
    lasts = reasons.model.needs_lasting_moves & (reasons.rows.timeline.depth > 0)
    words = np.where(_searched(reasons.rows), NO_MOVE, "").astype(object)
    told: dict[int, list[str]] = {}
    records = found.to_numpy(object).tolist()
    for (row, _, steps), group in groupby(records, itemgetter(0, 1, 2)):
        ratios = list(group)
        clauses = [
            f"{name} {'up' if needed > value else 'down'} from {number(value)} to {number(needed)}"
            for *_, name, value, needed, _ in ratios[:count]
        ]
        if len(ratios) > count:
            clauses.append(f"{len(ratios) - count} more ratios moved by up to {steps} percentiles")
        gives = ", if lasting, gives" if lasts[row] else " gives"
        told.setdefault(row, []).append(f"{' and '.join(clauses)}{gives} {ratios[0][-1]}")
    words[list(told)] = ["; ".join(moves) for moves in told.values()]
    return words


@dataclass(frozen=True)
class _Search:
    """The search for some rows, each with a past from `first` to `today` in the timeline.

    The last five arrays are rows x main ratios. A way has +1, -1 or 0 for each of those ratios.
    """

    reasons: Reasons
    grid: np.ndarray
    rows: np.ndarray
    first: np.ndarray
    today: np.ndarray
    ratios: np.ndarray
    values: np.ndarray
    effects: np.ndarray
    movable: np.ndarray
    ranks: np.ndarray

    @classmethod
    def of(cls, reasons: Reasons, grid: np.ndarray, rows: np.ndarray, count: int) -> Self:
        values, effects = reasons.rows.values[rows], reasons.effects[rows]
        movable = ~np.isnan(values) & ~np.isnan(grid[:, 0])
        ratios = largest(np.where(movable, np.abs(effects), -1), count)
        values, effects, movable = (
            np.take_along_axis(a, ratios, 1) for a in (values, effects, movable)
        )
        ranks = np.zeros(ratios.shape, int)
        for position in np.unique(ratios):
            ranks[ratios == position] = percentile(values[ratios == position], grid[position])
        timeline = reasons.rows.timeline
        first, today = (timeline.unsort(ends)[rows] for ends in (timeline.first, timeline.today))
        return cls(reasons, grid, rows, first, today, ratios, values, effects, movable, ranks)

    def moves(self, count: int) -> pd.DataFrame:
        stuck, width = np.arange(len(self.rows)), self.ratios.shape[1]
        now = self._classes(stuck, np.zeros_like(self.ranks))
        which, ratio = np.nonzero(self.movable[:, :count])
        walks = [self._walk(which, np.eye(width, dtype=int)[ratio], now)]
        # A ratio's effect, and its side of the median, tell which way raises the score.
        raising = (np.sign(self.effects * (self.ranks - 49.5)) * self.movable).astype(int)
        for together in sorted({min(count, width), width}):
            stuck = np.setdiff1d(stuck, walks[-1][0])
            walks.append(self._walk(stuck, raising[stuck] * (np.arange(width) < together), now))
        which, ways, steps, outcomes = map(np.concatenate, zip(*walks, strict=True))
        needed = self._targets(which, ways * steps[:, None])
        move, ratio = np.nonzero(~np.isnan(needed))
        columns = {
            "row": self.rows[which[move]],
            "move": move,
            "steps": steps[move],
            "feature": self.ratios[which[move], ratio],
            "value": self.values[which[move], ratio],
            "needed": needed[move, ratio],
            "outcome": outcomes[move],
        }
        return pd.DataFrame(columns)

    def _walk(self, which: np.ndarray, ways: np.ndarray, now: np.ndarray) -> list[np.ndarray]:
        """Follow each way and its opposite. Return those that change the class, and how."""
        which, ways = np.r_[which, which], np.r_[ways, -ways]
        outcomes = now[which]
        safe, enough = np.zeros((2, len(which)), int)

        def attempt(paths: np.ndarray, steps: np.ndarray) -> None:
            found = self._classes(which[paths], ways[paths] * steps[:, None])
            changed = found != now[which[paths]]
            safe[paths[~changed]] = steps[~changed]
            enough[paths[changed]], outcomes[paths[changed]] = steps[changed], found[changed]

        room = np.where(ways > 0, 100 - self.ranks[which], self.ranks[which]) * np.abs(ways)
        room = room.max(axis=1, initial=0)
        for step in STEPS:
            if len(paths := np.flatnonzero((enough == 0) & (safe < room))):
                attempt(paths, room[paths].clip(max=step))
        while len(paths := np.flatnonzero(enough - safe > 1)):
            attempt(paths, (safe[paths] + enough[paths]) // 2)
        return [part[enough > 0] for part in (which, ways, enough, outcomes)]

    def _targets(self, which: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        """Return the values so many percentiles away, and NaN for a ratio that stays."""
        old = self.values[which]
        new = self.grid[self.ratios[which], (self.ranks[which] + shifts).clip(0, 100)]
        return np.where(np.where(shifts > 0, new > old, (shifts < 0) & (new < old)), new, np.nan)

    def _classes(self, which: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        """Predict moved copies of rows, each as a firm of its own with a copy of its past."""
        model, table = self.reasons.model, self.reasons.rows
        sizes = self.today[which] - self.first[which] + 1
        copy, own = np.repeat(np.arange(len(which)), sizes), sizes.cumsum() - 1
        taken = table.timeline.order[(self.today[which] - own)[copy] + np.arange(len(copy))]
        taken[own] = self.rows[which]
        trial = replace(table.take(taken), firms=copy)
        moving = np.arange(len(copy)) if model.needs_lasting_moves else own
        paths = copy[moving]
        cells = moving[:, None], self.ratios[which[paths]]
        old, new = trial.values[cells], self._targets(which, shifts)[paths]
        trial.values[cells] = np.where(np.where(shifts[paths] > 0, old < new, old > new), new, old)
        return model.choose(model.probabilities(trial, own))


def _searched(rows: Rows) -> np.ndarray:
    """Mark the rows that are in no other row's past."""
    if rows.dates is None:
        return np.ones(len(rows), bool)
    dates = pd.Series(rows.dates)
    return ~(dates < dates.groupby(rows.firms).transform("max")).to_numpy()
