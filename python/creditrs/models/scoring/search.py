"""Finding how far ratios must move along a path before a row's result changes.

A path moves some ratios of one row by equal numbers of training percentiles, called steps. All
paths advance together, so that each round of the search is one call of the model.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import logit, ndtri

from creditrs.models.base import CreditModel
from creditrs.models.profile import PERCENTS
from creditrs.models.rows import Rows
from creditrs.models.scoring.sense import InputSense

# Advice stays within these percentiles, since the last one at each end is often an error.
LOWEST, HIGHEST = 1, 99
# Models are nearly straight in the normal scores of percentiles, so guesses interpolate in those.
_NORMAL_SCORES = ndtri((PERCENTS / 100).clip(0.02, 0.98)) + PERCENTS * 1e-3
# After so many guesses a path is bisected, which bounds the search where guesses creep.
_GUESSES = 5
_LEAST_CHANCE = 1e-9


@dataclass(frozen=True)
class Ladder:
    """The ordered results that a search tries to change: a model's classes, or its notches.

    Attributes
    ----------
    labels : ndarray
    from_classes : callable
        Turns the probabilities of the model's classes into those of the labels.
    choose : callable
        Turns those into positions among the labels.
    """

    labels: np.ndarray
    from_classes: Callable[[np.ndarray], np.ndarray]
    choose: Callable[[np.ndarray], np.ndarray]

    @classmethod
    def of_classes(cls, model: CreditModel) -> Self:
        """Take the classes that the model predicts."""
        return cls(model.outcomes, np.asarray, model.choose)


@dataclass(frozen=True)
class MovePaths:
    """Trial moves of rows. On one path, some ratios of one row move together, step by step.

    `rows` and `toward` have one value a path, and the other arrays are paths x ratios.

    Attributes
    ----------
    rows : ndarray
        The position of each path's row in the table.
    toward : ndarray
        +1 if only a later label counts as a change, -1 if only an earlier one, and 0 if any does.
    inputs, ranks : ndarray
        Each ratio's position among the inputs, and the percentile at which it starts.
    ways : ndarray
        +1 for a ratio that rises, -1 for one that falls, and 0 for one that stays.
    """

    rows: np.ndarray
    toward: np.ndarray
    inputs: np.ndarray
    ranks: np.ndarray
    ways: np.ndarray

    def take(self, which: np.ndarray) -> "MovePaths":
        """Select some paths."""
        return MovePaths(*(array[which] for array in vars(self).values()))

    def and_back(self) -> "MovePaths":
        """Add the opposite of each path."""
        both = self.take(np.tile(np.arange(len(self.rows)), 2))
        toward, ways = np.r_[self.toward, -self.toward], np.r_[self.ways, -self.ways]
        return replace(both, toward=toward, ways=ways)

    @property
    def room(self) -> np.ndarray:
        """The steps after which no ratio of a path can move further."""
        ahead = np.where(self.ways > 0, HIGHEST - self.ranks, self.ranks - LOWEST)
        return (ahead * np.abs(self.ways)).max(axis=1, initial=0)

    def ranks_after(self, steps: np.ndarray) -> np.ndarray:
        """Return the ratios' percentiles after so many `steps` along each path."""
        return (self.ranks + self.ways * steps[:, None]).clip(LOWEST, HIGHEST)


@dataclass(frozen=True)
class Search:
    """Tries moves of a table's rows on the model.

    Attributes
    ----------
    grid : ndarray of shape (n_inputs, 101)
        The value that each percentile stands for.
    chances : ndarray
        Each row's probabilities of the ladder's labels, before any move.
    """

    sense: InputSense
    ladder: Ladder
    table: Rows
    grid: np.ndarray
    chances: np.ndarray

    def walk(self, paths: MovePaths) -> tuple[MovePaths, np.ndarray, np.ndarray]:
        """Return the paths that change their row's result, with their steps and new results.

        Each is tried at its far end first. Where the result changes, the search narrows down to
        one step between a number that is too few and one that is enough.
        """
        paths = paths.take(paths.room > 0)
        far_chances = self._try(paths, paths.room)
        now, results = map(self.ladder.choose, (self.chances[paths.rows], far_chances))
        toward = np.sign(results - now)
        changes = (toward != 0) & (toward != -paths.toward)
        paths = replace(paths, toward=toward).take(changes)
        now, results = now[changes], results[changes]

        too_few, enough = np.zeros(len(now), int), paths.room
        short = self._margins(self.chances[paths.rows], now, paths.toward)
        past = self._margins(far_chances[changes], now, paths.toward)
        progress = _progress(paths)
        rounds = 0
        while len(at := np.flatnonzero(enough - too_few > 1)):
            steps = (too_few[at] + enough[at]) // 2
            if (rounds := rounds + 1) <= _GUESSES:
                steps = _guess(progress[at], too_few[at], enough[at], short[at], past[at])
            chances = self._try(paths.take(at), steps)
            found = self.ladder.choose(chances)
            margins = self._margins(chances, now[at], paths.toward[at])
            hit = np.sign(found - now[at]) == paths.toward[at]
            too_few[at[~hit]], short[at[~hit]] = steps[~hit], margins[~hit]
            enough[at[hit]], past[at[hit]], results[at[hit]] = steps[hit], margins[hit], found[hit]
        return paths, enough, results

    def targets(self, paths: MovePaths, steps: np.ndarray) -> np.ndarray:
        """Return the ratios' values after so many `steps`, and NaN for a ratio that stays."""
        new = self.grid[paths.inputs, paths.ranks_after(steps)]
        old = self.table.values[paths.rows[:, None], paths.inputs]
        return np.where(self._falls_short(old, new, paths), new, np.nan)

    def _falls_short(self, old: np.ndarray, new: np.ndarray, paths: MovePaths) -> np.ndarray:
        old = self.sense.in_order(old, paths.inputs)
        return np.where(paths.ways > 0, old < new, (paths.ways < 0) & (old > new))

    def _try(self, paths: MovePaths, steps: np.ndarray) -> np.ndarray:
        """Predict a moved copy of each path's row, as a firm of its own with a copy of its past."""
        if not len(steps):
            return self.chances[:0]
        model = self.sense.model
        trial, own = self.table.with_pasts(paths.rows)
        moving = np.arange(len(trial)) if model.needs_lasting_moves else own
        path_of = trial.firms[moving]
        cells = moving[:, None], paths.inputs[path_of]
        old, new = trial.values[cells], self.targets(paths, steps)[path_of]
        trial.values[cells] = np.where(self._falls_short(old, new, paths.take(path_of)), new, old)
        return self.ladder.from_classes(model.probabilities(trial, own))

    def _margins(self, chances: np.ndarray, now: np.ndarray, toward: np.ndarray) -> np.ndarray:
        """Say in log-odds how far each row lies past the boundary that its path must cross."""
        or_earlier = chances.cumsum(axis=1)[np.arange(len(now)), now - (toward < 0)]
        odds = logit(or_earlier.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE))
        return toward * (logit(self.sense.model.tipping_point) - odds)


def _progress(paths: MovePaths) -> np.ndarray:
    """Return paths x 101: how far the ratios have moved after each step, in normal scores."""
    progress = np.zeros((len(paths.rows), len(PERCENTS)))
    for ranks, ways in zip(paths.ranks.T[:, :, None], paths.ways.T[:, :, None], strict=True):
        progress += ways * _NORMAL_SCORES[(ranks + ways * PERCENTS).clip(0, 100)]
    return progress


def _guess(
    progress: np.ndarray,
    too_few: np.ndarray,
    enough: np.ndarray,
    short: np.ndarray,
    past: np.ndarray,
) -> np.ndarray:
    """Interpolate the step at which the margin passes 0, given its values `short` and `past`."""
    start, end = (progress[np.arange(len(progress)), steps] for steps in (too_few, enough))
    share = -short / (past - short).clip(_LEAST_CHANCE)
    steps = (progress < (start + share * (end - start))[:, None]).sum(axis=1)
    return steps.clip(too_few + 1, enough - 1)
