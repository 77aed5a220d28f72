"""Advice: how far a row's main ratios would have to move to change its result."""

from collections.abc import Callable
from itertools import groupby
from operator import itemgetter

import numpy as np
import pandas as pd

from creditrs.models.profile import PERCENTS, number, percentile
from creditrs.models.rows import Rows
from creditrs.models.scoring.reasons import Reasons, largest
from creditrs.models.scoring.search import Ladder, MovePaths, Search
from creditrs.models.scoring.sense import InputSense

# Where the main ratios cannot change the result even together, so many are moved.
WIDE = 12
# Rows that are searched together, their pasts included. More need more memory, and gain no speed.
BATCH_ROWS = 16_384
NO_MOVE = "no move of the main ratios within the training range changes it"


def find_moves(
    reasons: Reasons,
    table: Rows,
    probabilities: np.ndarray,
    searched: np.ndarray,
    count: int,
    ladder: Ladder | None = None,
    both_ways: bool = False,
) -> pd.DataFrame:
    """Search the `count` main ratios of some rows, up and down, for values that change the result.

    Each ratio moves alone, with all else fixed. Where none suffices, they move together, by equal
    percentiles, and failing that the twelve main ratios do. A ratio with a sign counts only where
    the result follows that sign. If the model looks through one good period, a move lasts: the
    firm's earlier values that fall short of it move too.

    Parameters
    ----------
    reasons : Reasons
    table : Rows
    probabilities : ndarray
        What the model gives the table's rows.
    searched : ndarray
        The positions of the rows to search.
    count : int
    ladder : Ladder, optional
        The results to change. By default they are the model's classes.
    both_ways : bool
        Go on until there is a move for the better and one for the worse, and not just either.

    Returns
    -------
    DataFrame
        One row for each ratio of each move, nearest move first: ``row`` (a position in the
        table), ``move`` (shared by ratios that move together), its ``steps`` in percentiles,
        whether it is for the ``worse``, ``input`` (a position), ``value``, ``needed``, and the
        ``outcome`` that the model gave at that value.
    """
    sense = reasons.sense
    ladder = ladder or Ladder.of_classes(sense.model)
    chances = ladder.from_classes(probabilities)
    search = Search(sense, ladder, table, _grid(sense), chances)
    batch_of = (table.timeline.depth[searched] + 1).cumsum() // BATCH_ROWS
    found = [
        moves
        for rows in np.split(searched, np.flatnonzero(np.diff(batch_of)) + 1)
        for moves in _search_batch(search, reasons.harms, rows, count, both_ways)
    ]
    moves = pd.concat(found).sort_values(["row", "steps", "move"], kind="stable")
    return moves.reset_index(drop=True)


def latest_rows(table: Rows) -> np.ndarray:
    """Return the positions of the rows that are in no other row's past."""
    if table.dates is None:
        return np.arange(len(table))
    dates = pd.Series(table.dates)
    return np.flatnonzero(~(dates < dates.groupby(table.firms).transform("max")))


def moves_in_words(
    reasons: Reasons, table: Rows, probabilities: np.ndarray, count: int
) -> np.ndarray:
    """Return a sentence for each row. If the model reads history, earlier rows get none."""
    model, searched = reasons.sense.model, latest_rows(table)
    found = find_moves(reasons, table, probabilities, searched, count)
    lasts = model.needs_lasting_moves & (table.timeline.depth > 0)
    records = zip(
        *(found[name].tolist() for name in ("row", "move", "steps", "outcome")),
        ratio_phrases(found, reasons.sense, model.inputs_.__getitem__),
        strict=True,
    )
    told: dict[int, list[str]] = {}
    for (row, _, steps, outcome), ratios in groupby(records, itemgetter(0, 1, 2, 3)):
        phrases = [ratio[-1] for ratio in ratios]
        if more := len(phrases[count:]):
            phrases[count:] = [f"{more} more ratios moved by up to {steps} percentiles"]
        gives = ", if lasting, gives" if lasts[row] else " gives"
        told.setdefault(row, []).append(f"{' and '.join(phrases)}{gives} {outcome}")
    words = np.full(len(table), "", dtype=object)
    words[searched] = NO_MOVE
    words[list(told)] = ["; ".join(moves) for moves in told.values()]
    return words


def ratio_phrases(
    moves: pd.DataFrame,
    sense: InputSense,
    name_of: Callable[[int], object],
    spell: Callable[[int, float], str] = lambda _, value: number(value),
) -> list[str]:
    """Say how each ratio of `moves` moves. `name_of` and `spell` take the input's position."""
    phrases = []
    for j, value, needed in zip(
        *(moves[c].tolist() for c in ("input", "value", "needed")), strict=True
    ):
        way = "up" if needed > value else "down"
        if value < 0 and sense.negative_is_worst[j]:
            way = "turning positive,"
        phrases.append(f"{name_of(j)} {way} from {spell(j, value)} to {spell(j, needed)}")
    return phrases


def _grid(sense: InputSense) -> np.ndarray:
    """Give each lever a value for each percentile. None is negative where that means the worst."""
    grid = np.full(sense.quantiles.shape, np.nan)
    for j in np.flatnonzero(sense.levers):
        ratio, values = sense.ratios[j], sense.quantiles[j]
        if sense.negative_is_worst[j] or (ratio and ratio.negative_is_ambiguous and values[-1] > 0):
            values = values[values >= 0]
            values = values[PERCENTS * (len(values) - 1) // 100]
        # Rounded first, so that the value which is printed is the value which was tried.
        grid[j] = [float(f"{value:.4g}") for value in values]
    return grid


def _search_batch(
    search: Search, harms: np.ndarray, rows: np.ndarray, count: int, both_ways: bool
) -> list[pd.DataFrame]:
    """Search the ratios of some rows one by one, and then more of them at once where that fails."""
    widest = _harmful_paths(search, harms, rows, max(count, WIDE))
    width = widest.inputs.shape[1]
    found = [_moves(search, _alone(widest, count, search.sense).and_back(), first_number=0)]
    for together in sorted({min(count, width), width}) if width > 1 else ():
        first = slice(together)
        ratios = (array[:, first] for array in (widest.inputs, widest.ranks, widest.ways))
        paths = MovePaths(widest.rows, widest.toward, *ratios).and_back()
        so_far = pd.concat(found)
        if both_ways:
            worse = paths.toward * search.sense.model.wording.harm > 0
            done = np.isin(2 * paths.rows + worse, 2 * so_far["row"] + so_far["worse"])
        else:
            done = np.isin(paths.rows, so_far["row"])
        found.append(_moves(search, paths.take(~done), first_number=len(so_far)))
    return found


def _harmful_paths(search: Search, harms: np.ndarray, rows: np.ndarray, width: int) -> MovePaths:
    """Make one path a row, on which its `width` main ratios all move for the worse."""
    sense, model = search.sense, search.sense.model
    values = sense.in_order(search.table.values[rows])
    # Outside the grid's sign, as with net cash, a move has no clear meaning.
    movable = sense.levers & ~np.isnan(values) & ~((values < 0) & _is_ambiguous(sense))
    # A ratio matters if it moves this row, or if it moves rows in general.
    weight = np.abs(harms[rows]) + sense.influence * abs(model.wording.harm)
    inputs = largest(np.where(movable, weight, -1), min(width, sense.levers.sum()))
    values, harms, movable = (
        np.take_along_axis(cells, inputs, axis=1) for cells in (values, harms[rows], movable)
    )
    ranks = np.zeros(inputs.shape, int)
    for j in np.unique(inputs):
        ranks[inputs == j] = percentile(values[inputs == j], search.grid[j])
    # Without a sign, a ratio's effect and its side of the median tell which way does harm.
    guessed = np.where(harms * (ranks - 49.5) < 0, -1, 1)
    ways = np.where(sense.signs[inputs], -sense.signs[inputs], guessed) * movable
    toward = np.full(len(rows), 1 if model.wording.harm > 0 else -1)
    return MovePaths(rows, toward, inputs, ranks, ways)


def _is_ambiguous(sense: InputSense) -> np.ndarray:
    return np.array([bool(ratio and ratio.negative_is_ambiguous) for ratio in sense.ratios], bool)


def _alone(paths: MovePaths, count: int, sense: InputSense) -> MovePaths:
    """Give each of the first `count` ratios a path of its own. An unsigned one may go any way."""
    path, ratio = np.nonzero(paths.ways[:, :count])
    inputs, ranks, ways = (a[path, ratio, None] for a in (paths.inputs, paths.ranks, paths.ways))
    toward = paths.toward[path] * (sense.signs[inputs[:, 0]] != 0)
    return MovePaths(paths.rows[path], toward, inputs, ranks, ways)


def _moves(search: Search, paths: MovePaths, first_number: int) -> pd.DataFrame:
    """Walk `paths`, and list the ratios of those that change the result."""
    paths, steps, results = search.walk(paths)
    needed = search.targets(paths, steps)
    move, ratio = np.nonzero(~np.isnan(needed))
    rows, inputs = paths.rows[move], paths.inputs[move, ratio]
    columns = {
        "row": rows,
        "move": first_number + move,
        "steps": steps[move],
        "worse": paths.toward[move] * search.sense.model.wording.harm > 0,
        "input": inputs,
        "value": search.table.values[rows, inputs],
        "needed": needed[move, ratio],
        "outcome": pd.Series(search.ladder.labels[results[move]], dtype=object),
    }
    return pd.DataFrame(columns)
