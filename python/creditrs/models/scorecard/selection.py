"""Choosing a scorecard's inputs, one at a time, by how much each adds to a regression."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from creditrs.models.components.ridge import Ridge
from creditrs.models.scorecard.candidates import RatioCandidate, TextCandidate
from creditrs.models.scorecard.card import Card, Levels, Line

MAX_RATIOS = 10
# Two ratios whose ranks correlate more than this are near copies, of which a card takes one.
NEAR_COPY = 0.9
# At each step, so many of the most promising ratios are tried in full.
_SHORTLIST = 4
# An input must add this much to the explained sum of squares, in which a firm counts as 1.
_LEAST_GAIN = 0.05

Candidate = RatioCandidate | TextCandidate


@dataclass(frozen=True)
class Design:
    """The candidates' columns side by side, for the training rows.

    Attributes
    ----------
    columns : ndarray
        Rows x columns.
    owners, deviations, signs : ndarray
        For each column: its candidate, the prior deviation of its weight, and 1 if that weight
        may not be negative.
    """

    candidates: Sequence[Candidate]
    columns: np.ndarray
    owners: np.ndarray
    deviations: np.ndarray
    signs: np.ndarray

    @classmethod
    def of(cls, candidates: Sequence[Candidate], values: np.ndarray) -> Self:
        """Lay out the candidates for rows x inputs."""
        blocks = [each.design(values[:, each.column]) for each in candidates]
        owners = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
        deviations = np.concatenate([each.deviations for each in candidates])
        is_ratio = np.array([isinstance(each, RatioCandidate) for each in candidates])
        return cls(candidates, np.hstack(blocks), owners, deviations, is_ratio[owners].astype(int))

    def card(self, points: np.ndarray, values: np.ndarray, weights: np.ndarray) -> Card:
        """Make a card of each column's weight in `points`, given the training rows x inputs."""
        entries = [each.entry(points[self.owners == j]) for j, each in enumerate(self.candidates)]
        lines = [entry for entry in entries if isinstance(entry, Line)]
        lines.sort(key=lambda line: -line.points.max())
        levels = [entry for entry in entries if isinstance(entry, Levels)]
        given = Card(lines, levels, np.zeros(values.shape[1])).points(values)
        return Card(lines, levels, np.average(given, axis=0, weights=weights))


class Selection:
    """A regression of a target, which rises with credit quality, on some rows of a design.

    Attributes
    ----------
    chosen : list of int
        The candidates on the card.
    weights : ndarray
        Each column's weight, which is 0 for the others.
    """

    def __init__(
        self, design: Design, rows: np.ndarray, target: np.ndarray, weights: np.ndarray
    ) -> None:
        self._design = design
        target = target[rows] - np.average(target[rows], weights=weights[rows])
        self._ridge = Ridge.of(design.columns[rows], target, weights[rows])
        self._firsts = np.searchsorted(design.owners, np.arange(len(design.candidates)))
        self.chosen: list[int] = []
        self.weights, self._explained = np.zeros(len(design.owners)), 0.0

    def scores(self, rows: np.ndarray) -> np.ndarray:
        """Predict the target of some rows of the design, less its training mean."""
        return self._design.columns[rows] @ self.weights - self._ridge.means @ self.weights

    def choose(self) -> Self:
        """Take the agency, the best other column of text, and the ratios."""
        candidates = list(enumerate(self._design.candidates))
        texts = {j: each.is_agency for j, each in candidates if isinstance(each, TextCandidate)}
        self._add_best([j for j, is_agency in texts.items() if is_agency])
        self._add_best([j for j, is_agency in texts.items() if not is_agency])

        topics = {j: each.topic for j, each in candidates if isinstance(each, RatioCandidate)}
        left, uncovered = list(topics), set(topics.values()) - {None}
        for places in range(MAX_RATIOS, 0, -1):
            # The last places go to the topics that the card still lacks.
            wanted = [j for j in left if topics[j] in uncovered] if len(uncovered) >= places else []
            if not (
                self._add_best(self._promising(wanted)) or self._add_best(self._promising(left))
            ):
                break
            newest = self.chosen[-1]
            uncovered.discard(topics[newest])
            left = [j for j in left if j != newest and not self._are_near_copies(j, newest)]
            # A committee would read a second size as the same merit, counted twice.
            left = [j for j in left if not topics[j] == topics[newest] == "size"]
        return self

    def _add_best(self, options: Sequence[int]) -> bool:
        """Add the option that explains the most, and tell whether any explained enough."""
        fits = [(*self._fit([*self.chosen, option]), option) for option in options]
        if not fits:
            return False
        explained, weights, best = max(fits, key=lambda fit: fit[0])
        if explained < self._explained + _LEAST_GAIN:
            return False
        self._explained, self.weights = explained, weights
        self.chosen.append(best)
        return True

    def _fit(self, chosen: list[int]) -> tuple[float, np.ndarray]:
        """Return the sum of squares that these candidates explain, and each column's weight."""
        design, ridge = self._design, self._ridge
        is_chosen = np.zeros(len(design.candidates), bool)
        is_chosen[chosen] = True
        weights = ridge.solve(design.deviations * is_chosen[design.owners], 1.0, design.signs)
        return float(weights @ ridge.moments), weights

    def _promising(self, options: list[int]) -> list[int]:
        """Shortlist the options by the most that one of their columns would add to the fit."""
        if len(options) <= _SHORTLIST:
            return options
        gram, penalties = self._ridge.gram, self._design.deviations**-2.0
        active = np.flatnonzero(self.weights)
        shared = gram[active]
        inverse = np.linalg.inv(shared[:, active] + np.diag(penalties[active]))
        new_variance = gram.diagonal() - (shared * (inverse @ shared)).sum(axis=0) + penalties
        pulls = (self._ridge.moments - self.weights[active] @ shared).clip(0)
        gains = np.maximum.reduceat(pulls**2 / new_variance, self._firsts)
        return sorted(options, key=lambda option: -gains[option])[:_SHORTLIST]

    def _are_near_copies(self, one: int, other: int) -> bool:
        """Compare two ratios by their first columns, which are the normal scores of their ranks."""
        gram, (a, b) = self._ridge.gram, self._firsts[[one, other]]
        return bool(gram[a, b] ** 2 > NEAR_COPY**2 * gram[a, a] * gram[b, b])
