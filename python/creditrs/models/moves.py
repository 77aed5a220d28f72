"""How far a row's main ratios would have to move to change its predicted class."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from creditrs.models.base import Rows
from creditrs.models.distress_base import DistressClassifier
from creditrs.models.reasons import Reasons, largest, number, percentile

# A ratio moves outwards by so many training percentiles; the first change is then bisected.
STEPS = (4, 16, 40, 100)
# So many of `Rows.batches` are searched together, to spread the cost of a call to the model.
RUNS = 16
NO_MOVE = "no move of the main ratios within the training range changes it"


def find_moves(reasons: Reasons, count: int) -> pd.DataFrame:
    """Search each row's `count` main ratios, up and down, for a value that changes its class.

    Each ratio moves alone, with all else fixed. Where none suffices, they move together, by equal
    percentiles. If the model reads history, only each firm's latest rows are searched.

    Returns
    -------
    DataFrame
        One row for each ratio of each move, nearest move first: ``row`` (a position in the
        table), ``move`` (shared by ratios that move together), ``feature``, ``value``, ``needed``,
        and the ``outcome`` that the model gave at that value.
    """
    model, rows = reasons.model, reasons.rows
    numeric = np.flatnonzero(model.schema_.numeric)
    grid = np.full((len(model.inputs_), 101), np.nan)
    for position in numeric:
        # Rounded first, so that the value which is printed is the value which was tried.
        grid[position] = [float(f"{value:.4g}") for value in reasons.quantiles(position)]
    searched = _searched(reasons)
    runs = rows.batches() or [np.arange(0)]
    batches = (np.concatenate(runs[first : first + RUNS]) for first in range(0, len(runs), RUNS))
    found = pd.concat(
        [_moves_in(reasons, grid, batch, batch[searched[batch]], count) for batch in batches]
    )
    found = found.sort_values(["row", "steps", "move"], kind="stable", ignore_index=True)
    return found.drop(columns="steps").assign(
        feature=np.array(model.inputs_, dtype=object)[found["feature"]],
        outcome=_labels(model)[found["outcome"]],
    )


def moves_in_words(reasons: Reasons, count: int) -> np.ndarray:
    """Return a sentence for each row; it is empty for a row that was not searched."""
    clauses: dict[int, dict[tuple[int, str], list[str]]] = {}
    for row, move, name, value, needed, outcome in find_moves(reasons, count).itertuples(False):
        clause = (
            f"{name} {'up' if needed > value else 'down'} from {number(value)} to {number(needed)}"
        )
        clauses.setdefault(row, {}).setdefault((move, outcome), []).append(clause)
    words = np.where(_searched(reasons), NO_MOVE, "").astype(object)
    for row, moves in clauses.items():
        words[row] = "; ".join(
            f"{' and '.join(ways)} gives {to}" for (_, to), ways in moves.items()
        )
    return words


@dataclass(frozen=True)
class _Search:
    """Some rows' main ratios. Arrays are rows x ratios; `history` holds their firms' rows."""

    reasons: Reasons
    grid: np.ndarray
    history: np.ndarray
    rows: np.ndarray
    ratios: np.ndarray
    values: np.ndarray
    ranks: np.ndarray

    def moved(self, which: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        """Return the ratios of rows `which`, shifted by so many percentiles."""
        old = self.values[which]
        new = self.grid[self.ratios[which], (self.ranks[which] + shifts).clip(0, 100)]
        return np.where(((shifts > 0) & (new > old)) | ((shifts < 0) & (new < old)), new, old)

    def classes(self, which: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        """Predict moved copies. They share their firm's latest date, so none is another's past."""
        start = len(self.history)
        trial = self.reasons.rows.take(np.r_[self.history, self.rows[which]])
        np.put_along_axis(trial.values[start:], self.ratios[which], self.moved(which, shifts), 1)
        return _classify(self.reasons.model, trial)[start:]

    def walk(self, which: np.ndarray, ways: np.ndarray, now: np.ndarray) -> tuple[np.ndarray, ...]:
        """Follow each of `ways` to a change of class. Return those that get there, and how."""
        outcomes = now[which]
        safe, enough = np.zeros((2, len(which)), int)

        def attempt(paths: np.ndarray, steps: np.ndarray) -> None:
            found = self.classes(which[paths], ways[paths] * steps[:, None])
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
        return tuple(part[enough > 0] for part in (which, ways, enough, outcomes))


def _moves_in(
    reasons: Reasons, grid: np.ndarray, batch: np.ndarray, rows: np.ndarray, count: int
) -> pd.DataFrame:
    values, effects = reasons.rows.values[rows], reasons.effects[rows]
    movable = ~np.isnan(values) & ~np.isnan(grid[:, 0])
    ratios = largest(np.where(movable, np.abs(effects), -1), count)
    values, effects, movable = (
        np.take_along_axis(a, ratios, 1) for a in (values, effects, movable)
    )
    ranks = np.zeros(ratios.shape, int)
    for position in np.unique(ratios):
        ranks[ratios == position] = percentile(values[ratios == position], grid[position])
    history = batch if reasons.model.uses_history else batch[:0]
    search = _Search(reasons, grid, history, rows, ratios, values, ranks)
    every = np.arange(len(rows))
    now = search.classes(every, np.zeros_like(ranks))

    def both_ways(which: np.ndarray, ways: np.ndarray) -> tuple[np.ndarray, ...]:
        return search.walk(np.r_[which, which], np.r_[ways, -ways], now)

    which, ratio = np.nonzero(movable)
    alone = both_ways(which, np.eye(ratios.shape[1], dtype=int)[ratio])
    # A ratio's effect, and its side of the median, tell which way raises the score.
    raising = (np.sign(effects * (ranks - 49.5)) * movable).astype(int)
    stuck = np.setdiff1d(every, alone[0])
    together = both_ways(stuck, raising[stuck])
    which, ways, steps, outcomes = map(np.concatenate, zip(alone, together, strict=True))
    needed = search.moved(which, ways * steps[:, None])
    move, ratio = np.nonzero((needed != values[which]) & (ways != 0))
    row = which[move]
    return pd.DataFrame(
        {
            "row": rows[row],
            "move": move,
            "steps": steps[move],
            "feature": ratios[row, ratio],
            "value": values[row, ratio],
            "needed": needed[move, ratio],
            "outcome": outcomes[move],
        }
    )


def _searched(reasons: Reasons) -> np.ndarray:
    """Mark the rows that are in no other row's past."""
    rows = reasons.rows
    if rows.dates is None:
        return np.ones(len(rows), bool)
    dates = pd.Series(rows.dates)
    return ~(dates < dates.groupby(rows.firms).transform("max")).to_numpy()


def _classify(model: Any, rows: Rows) -> np.ndarray:
    if isinstance(model, DistressClassifier):
        return (expit(model._scores(rows)) > model.cutoff_).astype(int)
    return model._choose(model._probabilities(rows))


def _labels(model: Any) -> np.ndarray:
    distress = isinstance(model, DistressClassifier)
    return np.array(["healthy", "distressed"], dtype=object) if distress else model.classes_
