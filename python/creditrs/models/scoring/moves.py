"""Advice: how far a row's main ratios would have to move together to change its result.

The ratios move by equal numbers of training percentiles, called steps. All rows are searched at
once, so that each round of the search is one call of the model.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from creditrs.models.profile import number, percentile
from creditrs.models.rows import Rows
from creditrs.models.scoring.reasons import Reasons, largest
from creditrs.models.scoring.sense import HIGHEST, LOWEST, InputSense

# Where the main ratios cannot change the result, so many are moved.
WIDE = 12
# Rows that are searched together, their pasts included. More need more memory, and gain no speed.
BATCH_ROWS = 16_384
NO_MOVE = "no move of the main ratios within the training range changes it"


class Move(NamedTuple):
    """The fewest `steps` that give a `row` another `outcome`, for the `worse` or for the better.

    `ratios` holds the position among the inputs of each ratio that moves, its value, and the value
    that it needs.
    """

    row: int
    worse: bool
    steps: int
    outcome: object
    ratios: list[tuple[int, float, float]]

    def phrases(self, sense: InputSense) -> list[str]:
        """Say how each ratio moves."""
        phrases = []
        for j, value, needed in self.ratios:
            way = "up" if needed > value else "down"
            if value < 0 and sense.negative_is_worst[j]:
                way = "turning positive,"
            phrases.append(
                f"{sense.model.inputs_[j]} {way} from {number(value)} to {number(needed)}"
            )
        return phrases


def find_moves(reasons: Reasons, table: Rows, searched: np.ndarray, count: int) -> list[Move]:
    """Find the nearest move for the worse and for the better of each `searched` row of `table`.

    The row's `count` main ratios move, with all else fixed, and failing that its twelve main ratios
    do. If the model looks through one good period, a move lasts: the firm's earlier values that
    fall short of it move too. The moves come by row, the nearer first.
    """
    batch_of = (table.timeline.depth[searched] + 1).cumsum() // BATCH_ROWS
    moves: list[Move] = []
    for batch in np.split(searched, np.flatnonzero(np.diff(batch_of)) + 1):
        for worse in (True, False):
            rows = batch
            for width in sorted({count, max(count, WIDE)}):
                found = _Paths.of(reasons, table, rows, width, worse).search()
                rows = np.setdiff1d(rows, [move.row for move in found])
                moves += found
    return sorted(moves, key=lambda move: (move.row, len(move.ratios) > count, move.steps))


def moves_in_words(reasons: Reasons, table: Rows, searched: np.ndarray, count: int) -> np.ndarray:
    """Return a sentence for each `searched` row, and an empty one for the others."""
    model = reasons.sense.model
    lasts = model.needs_lasting_moves & (table.timeline.depth > 0)
    told: dict[int, list[str]] = {}
    for move in find_moves(reasons, table, searched, count):
        phrases = move.phrases(reasons.sense)
        if more := len(phrases[count:]):
            if move.row in told:
                continue
            phrases[count:] = [f"{more} more ratios moved by up to {move.steps} percentiles"]
        gives = ", if lasting, gives" if lasts[move.row] else " gives"
        told.setdefault(move.row, []).append(f"{' and '.join(phrases)}{gives} {move.outcome}")
    words = np.full(len(table), "", dtype=object)
    words[searched] = NO_MOVE
    words[list(told)] = ["; ".join(moves) for moves in told.values()]
    return words


@dataclass(frozen=True)
class _Paths:
    """The way that each of some `rows` moves. The other arrays are rows x ratios.

    `inputs` gives each ratio's position among the model's inputs, and `ranks` the percentile at
    which it starts. `ways` is +1 for a ratio that rises, -1 for one that falls, and else 0.
    """

    sense: InputSense
    table: Rows
    worse: bool
    rows: np.ndarray
    inputs: np.ndarray
    ranks: np.ndarray
    ways: np.ndarray

    @classmethod
    def of(cls, reasons: Reasons, table: Rows, rows: np.ndarray, width: int, worse: bool) -> Self:
        """Choose each row's `width` main ratios, and turn them for the `worse` or the better."""
        sense, harms = reasons.sense, reasons.harms[rows]
        values = sense.in_order(table.values[rows])
        # A ratio matters if it moves this row, or if it moves rows in general.
        weights = np.abs(harms) + sense.influence * abs(sense.model.wording.harm)
        # With net cash, a move of a net debt ratio has no clear meaning.
        is_clear = ~np.isnan(values) & ~((values < 0) & sense.negative_is_ambiguous)
        weights *= sense.levers & is_clear
        inputs = largest(weights, width)
        values, harms, weights = (
            np.take_along_axis(cells, inputs, axis=1) for cells in (values, harms, weights)
        )
        ranks = np.zeros(inputs.shape, int)
        for j in np.unique(inputs):
            ranks[inputs == j] = percentile(values[inputs == j], sense.grid[j])
        # Without a sign, a ratio's effect and its side of the median tell which way does harm.
        guessed = np.where(harms * (ranks - 49.5) < 0, -1, 1)
        harmful = np.where(sense.signs[inputs], -sense.signs[inputs], guessed) * (weights > 0)
        return cls(sense, table, worse, rows, inputs, ranks, harmful if worse else -harmful)

    def search(self) -> list[Move]:
        """Try each path at its far end, and bisect those on which the result changes."""
        paths = np.flatnonzero(self.ways.any(axis=1))
        if not len(paths):
            return []
        model = self.sense.model
        toward = 1 if self.worse == (model.wording.harm > 0) else -1
        now = model.choose(model.probabilities(self.table, self.rows[paths]))
        too_few, enough = np.zeros(len(paths), int), np.full(len(paths), HIGHEST)
        results = model.choose(self._try(paths, enough))
        changes = (results - now) * toward > 0
        while len(open_ := np.flatnonzero(changes & (enough - too_few > 1))):
            steps = (too_few[open_] + enough[open_]) // 2
            found = model.choose(self._try(paths[open_], steps))
            hit = (found - now[open_]) * toward > 0
            too_few[open_[~hit]] = steps[~hit]
            enough[open_[hit]], results[open_[hit]] = steps[hit], found[hit]
        return self._moves(paths[changes], enough[changes], model.outcomes[results[changes]])

    def _moves(self, paths: np.ndarray, steps: np.ndarray, outcomes: np.ndarray) -> list[Move]:
        rows, inputs = self.rows[paths], self.inputs[paths]
        values = self.table.values[rows[:, None], inputs]
        needed = self._moved(values, paths, steps)
        moves = []
        for row, n_steps, outcome, *ratios in zip(
            *(array.tolist() for array in (rows, steps, outcomes, inputs, values, needed)),
            strict=True,
        ):
            # A gap stays one, and is neither below nor above itself.
            moved = [(j, a, b) for j, a, b in zip(*ratios, strict=True) if a < b or a > b]
            moves.append(Move(row, self.worse, n_steps, outcome, moved))
        return moves

    def _moved(self, values: np.ndarray, paths: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """Move `values` so many `steps` along their `paths`, unless they lie further already."""
        inputs, ways = self.inputs[paths], self.ways[paths]
        ranks = (self.ranks[paths] + ways * steps[:, None]).clip(LOWEST, HIGHEST)
        old, new = self.sense.in_order(values, inputs), self.sense.grid[inputs, ranks]
        return np.where(np.where(ways > 0, old < new, (ways < 0) & (old > new)), new, values)

    def _try(self, paths: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """Predict a moved copy of each path's row, as a firm of its own with a copy of its past."""
        model = self.sense.model
        trial, own = self.table.with_pasts(self.rows[paths])
        moving = np.arange(len(trial)) if model.needs_lasting_moves else own
        copy_of = trial.firms[moving]
        cells = moving[:, None], self.inputs[paths[copy_of]]
        trial.values[cells] = self._moved(trial.values[cells], paths[copy_of], steps[copy_of])
        return model.probabilities(trial, own)
