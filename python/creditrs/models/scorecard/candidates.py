"""The inputs that may go on a scorecard, each as the columns of a regression."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np

from creditrs.credit.formulas import BOUND
from creditrs.credit.ratios import Ratio
from creditrs.models.scorecard.card import Levels, Line

# A line bends at these shares of the training firms, counted from the worst.
_SHARES = np.array([0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99])
# With no evidence of bends, points rise evenly with these normal scores of the shares.
_RISES = np.array([NormalDist().inv_cdf(share) for share in _SHARES])
# Past the worst firms of training, a line goes on falling by so much of a normal score.
_TAIL_RISE = 1.0
_DIGITS = 2
# The prior deviations of a line's slope, of each piece's own further slope, and of a level's
# effect, where the target has a deviation of 1.
_SLOPE, _PIECE, _LEVEL = 0.2, 0.2, 0.3
# The topic of each category of ratio. A card covers them all, where the data supports them.
TOPICS = {
    "leverage": "leverage", "coverage": "cover", "margin": "profit", "return": "profit",
    "liquidity": "liquidity", "size": "size",
}  # fmt: skip


@dataclass(frozen=True)
class RatioCandidate:
    """A ratio, as a rising line and a ramp between each two of its knots.

    Attributes
    ----------
    direction : int
        +1 if more of the ratio is better, and -1 if it is worse.
    knots, rises : ndarray
        The ratio's values from the worst to the best, and the normal score of each.
    stand_in : float
        The value as which a gap counts.
    """

    column: int
    topic: str | None
    direction: int
    knots: np.ndarray
    rises: np.ndarray
    stand_in: float
    negative_is_worst: bool

    @classmethod
    def of(
        cls,
        column: int,
        values: np.ndarray,
        weights: np.ndarray,
        ratio: Ratio | None,
        direction: int,
        negative_is_worst: bool,
    ) -> Self | None:
        """Place the knots on a ratio's training values. None if those hardly differ."""
        # A quotient at its bound stands for a division by zero, and is no measure.
        usable = np.isfinite(values) & (np.abs(values) != BOUND)
        if negative_is_worst:
            usable &= values >= 0
        values, weights = values[usable], weights[usable]
        if not len(values):
            return None
        if ratio and ratio.negative_is_nil and direction > 0:
            values = values.clip(0)
        order = np.argsort(direction * values)
        places = np.searchsorted(weights[order].cumsum(), _SHARES * weights.sum())
        knots = _rounded(values[order[places]])
        # Training says little of its very worst firms, and nothing of worse ones.
        tail = _rounded(np.array([2 * knots[0] - np.median(knots)]))[0]
        knots = np.r_[max(tail, 0) if values.min() >= 0 else tail, knots]
        rises = np.r_[_RISES[0] - _TAIL_RISE, _RISES]
        distinct = np.r_[np.diff(knots) != 0, True]
        if len(set(knots[1:])) < 2:
            return None
        # Silence must not pay. But a firm that has no share price hides nothing.
        stand_in = np.median(knots[1:]) if ratio and ratio.is_priced else knots[0]
        topic = TOPICS.get("size" if ratio.is_size else ratio.category) if ratio else None
        return cls(
            column, topic, direction, knots[distinct], rises[distinct], stand_in, negative_is_worst
        )

    @property
    def deviations(self) -> np.ndarray:
        """The prior deviation of each column's weight."""
        return np.r_[_SLOPE, np.full(len(self.knots) - 1, _PIECE)]

    def design(self, values: np.ndarray) -> np.ndarray:
        """Return rows x columns, which all rise as the ratio gets better."""
        values = np.where(np.isnan(values), self.stand_in, values)
        if self.negative_is_worst:
            values = np.where(values < 0, self.knots[0], values)
        passed = (values - self.knots[:-1, None]) / np.diff(self.knots)[:, None]
        ramps = passed.clip(0, 1) * np.diff(self.rises)[:, None]
        return np.vstack([ramps.sum(axis=0), ramps]).T

    def entry(self, weights: np.ndarray) -> Line | None:
        """Turn the columns' weights, in points, into a line. None if that is level."""
        points = np.rint(self.design(np.r_[self.knots, np.nan]) @ weights).astype(int)
        points, gap = points[:-1], int(points[-1])
        rises = np.diff(points) != 0
        bends = np.flatnonzero(np.r_[rises, False] | np.r_[False, rises])[:: self.direction]
        if not len(bends):
            return None
        return Line(self.column, self.knots[bends], points[bends], gap, self.negative_is_worst)


@dataclass(frozen=True)
class TextCandidate:
    """A column of text, as a flag for each of its levels."""

    column: int
    names: list[str]
    is_agency: bool

    @property
    def deviations(self) -> np.ndarray:
        """The prior deviation of each level's weight."""
        return np.full(len(self.names), _LEVEL)

    def design(self, codes: np.ndarray) -> np.ndarray:
        """Return rows x levels."""
        return (codes[:, None] == np.arange(len(self.names))).astype(float)

    def entry(self, weights: np.ndarray) -> Levels | None:
        """Turn the levels' weights into points. Any other level is like the average one."""
        points = np.rint(np.r_[weights, 0]).astype(int)
        return Levels(self.column, self.names, points - points.min()) if points.any() else None


def _rounded(values: np.ndarray) -> np.ndarray:
    """Round knots for people to read, to as few digits as tell them apart."""
    for digits in range(_DIGITS, 17):
        rounded = np.array([float(f"{value:.{digits}g}") for value in values])
        # A knot may be lost, but not most of them, as in a column of years.
        if len(set(rounded)) >= len(set(values)) - 1:
            break
    return rounded + 0.0
