"""From the probabilities of a model's classes to those of the notches within them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Self

import numpy as np

from creditrs.credit.scales import NOTCHES
from creditrs.models.components.ordered_logit import OrderedLink, logit
from creditrs.models.medians import MIN_FIRMS
from creditrs.models.ranges import held_out_centralities

# Keeps the shares within a class defined where the link gives it no chance at all.
_FLOOR = 1e-30
# A grade so rare that none of its rows was held out counts as this much of a row, to have a chance.
_RARE_WEIGHT = 0.1
_SLOPE_PENALTY = 0.02
# Few samples reach the very ends of the agencies' scale. One that reaches these needs no warning.
_GOOD_ENOUGH, _WEAK_ENOUGH = NOTCHES.index("AA-"), NOTCHES.index("CCC+")


@dataclass(frozen=True)
class Notches:
    """Divides each class's probability among its notches, by an ordered logit on `risk_scores`.

    The notches of a class add up to the class, so the median notch lies in the median class, and
    whatever makes the classes worse makes the notches worse.

    Attributes
    ----------
    classes : ndarray
        The class of each notch of the scale.
    seen : ndarray
        A mask of the notches that training had. The others get no probability.
    span : tuple of int
        The best and the worst notch of which training had several firms, or firms beyond.
    least_chance : float
        As in `risk_scores`.
    link, slope : OrderedLink, float
        The ordered logit.
    centralities : ndarray or None
        The calibration of the range, as `held_out_centralities` gives it.
    """

    classes: np.ndarray
    seen: np.ndarray
    span: tuple[int, int]
    least_chance: float
    link: OrderedLink
    slope: float
    centralities: np.ndarray | None = None

    @classmethod
    def fit(
        cls,
        starts: list[int],
        seen: np.ndarray,
        probabilities: np.ndarray,
        notches: np.ndarray,
        weights: np.ndarray,
        firms: np.ndarray,
        least_chance: float,
    ) -> Self:
        """Learn from the class `probabilities` of some rows, and their actual `notches`.

        `starts` gives each class's first notch.
        """
        classes = np.searchsorted(starts, np.arange(len(seen)), side="right") - 1
        link, slope = fit_link(risk_scores(probabilities, least_chance), notches, weights, seen)
        fitted = cls(classes, seen, _known_span(notches, firms), least_chance, link, slope)
        centralities = held_out_centralities(fitted(probabilities), notches, weights)
        return replace(fitted, centralities=centralities)

    def limits(self, scale: Sequence[Any] | None) -> list[str]:
        """Say what the training ratings keep a model from claiming. `scale` is an internal one."""
        grades, (best, worst) = list(scale or NOTCHES), self.span
        limits = []
        if scale is None and not any(grade[-1] in "+-" for grade in compress(grades, self.seen)):
            limits.append("Training had letter ratings only, so no grade has a plus or a minus.")
        if best > (0 if scale else _GOOD_ENOUGH):
            limits.append(
                f"Training had few or no firms rated above {grades[best]}, so a stronger firm "
                "looks weaker than it is."
            )
        if self.lacks_weak_firms(scale):
            limits.append(
                f"Training had few or no firms rated below {grades[worst]}, so the model's own "
                "grade of a weaker firm is too kind."
            )
        return limits

    def lacks_weak_firms(self, scale: Sequence[Any] | None) -> bool:
        """Tell whether training stopped well short of the worst grades."""
        return self.span[1] < (len(scale) - 1 if scale else _WEAK_ENOUGH)

    def __call__(self, probabilities: np.ndarray) -> np.ndarray:
        """Turn rows x classes into rows x notches."""
        scores = self.slope * risk_scores(probabilities, self.least_chance)
        shares = self.link.probabilities(scores)
        shares = np.where(self.seen, shares.clip(_FLOOR), 0)
        starts = np.flatnonzero(np.diff(self.classes, prepend=-1))
        totals = np.add.reduceat(shares, starts, axis=1).clip(_FLOOR)
        return probabilities[:, self.classes] * (shares / totals[:, self.classes])


def _known_span(notches: np.ndarray, firms: np.ndarray) -> tuple[int, int]:
    """Return the best and the worst notch that `MIN_FIRMS` firms reach or pass."""
    bests, worsts = (np.sort(_least_by_firm(side * notches, firms)) * side for side in (1, -1))
    enough = min(MIN_FIRMS, (len(bests) + 1) // 2) - 1
    return int(bests[enough]), int(worsts[enough])


def _least_by_firm(values: np.ndarray, firms: np.ndarray) -> np.ndarray:
    order = np.argsort(values)
    return values[order[np.unique(firms[order], return_index=True)[1]]]


def risk_scores(probabilities: np.ndarray, least_chance: float) -> np.ndarray:
    """Sum up each row as its mean log-odds of lying beyond a boundary between two classes.

    For an ordered logit this is the score itself, less a constant. Chances nearer to 0 or 1 than
    `least_chance` count alike.
    """
    or_better = probabilities.cumsum(axis=1)[:, :-1]
    return -logit(or_better.clip(least_chance, 1 - least_chance)).mean(axis=1)


def fit_link(
    scores: np.ndarray, grades: np.ndarray, weights: np.ndarray, seen: np.ndarray
) -> tuple[OrderedLink, float]:
    """Fit an ordered logit to held-out `scores`, and return it with their slope.

    `seen` marks the grades that occur anywhere in training, each of which gets some chance.
    """
    rare = np.setdiff1d(np.flatnonzero(seen), grades)
    rare_scores = np.quantile(scores, (grades < rare[:, None]).mean(axis=1))
    X = np.r_[scores, rare_scores][:, None]
    target = np.r_[grades, rare], len(seen), np.r_[weights, np.full(len(rare), _RARE_WEIGHT)]
    link, (slope,) = OrderedLink.fit(X, *target, penalty=_SLOPE_PENALTY)
    if slope <= 0:
        # The scores are noise, and turning them over would break the signs.
        link, (slope,) = OrderedLink.fit(0 * X, *target, penalty=1)
    return link, float(slope)
