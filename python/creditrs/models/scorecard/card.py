"""A fitted page of points. Its formulas serve Python, Excel and SQL alike."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from creditrs.credit.formulas import Program

# So many more points halve the odds of distress, or of any grade or worse.
POINTS_TO_HALVE = 20
POINTS_A_LOG_ODDS = POINTS_TO_HALVE / math.log(2)
# Added before rounding, so that a value midway between two knots rounds alike in every program.
_NUDGE = 1e-6
# Added before asking for a positive value, so that zero passes too.
_TRACE = 1e-12
MISSING, NEGATIVE, OTHER = "missing", "negative", "other"


@dataclass(frozen=True)
class Line:
    """The points of one ratio: a broken line that is level beyond its first and last knots.

    Attributes
    ----------
    column : int
        The ratio's position among the model's inputs.
    knots, points : ndarray
        Rising values of the ratio, and the whole points at each. The least are 0.
    gap : int
        The points of a missing value.
    negative_is_worst : bool
        A negative value stems from a negative denominator, and gets no points.
    """

    column: int
    knots: np.ndarray
    points: np.ndarray
    gap: int
    negative_is_worst: bool

    def formula(self, value: str) -> str:
        """Write the points of the ratio that is named `value`."""
        pieces = [
            f"{end - start} * (min(max({value}, {low!r}), {high!r}) - {low!r}) / {high - low:.12g}"
            for (low, start), (high, end) in pairwise(self.pairs)
            if start != end
        ]
        line = f"round({self.pairs[0][1] + _NUDGE!r} + {' + '.join(pieces)})"
        if self.negative_is_worst:
            line = f"first({line} + 0 * positive({value} + {_TRACE!r}), 0 * {value})"
        return f"first({line}, {self.gap})"

    @property
    def pairs(self) -> list[tuple[float, int]]:
        """Each knot with its points."""
        return list(zip(self.knots.tolist(), self.points.tolist(), strict=True))

    def listed(self) -> list[tuple[Any, int]]:
        """List the values with their points, as the page shows them."""
        return [*self.pairs, *[(NEGATIVE, 0)] * self.negative_is_worst, (MISSING, self.gap)]


@dataclass(frozen=True)
class Levels:
    """The points of a sector or an agency: those of each level, and last those of any other."""

    column: int
    names: list[str]
    points: np.ndarray

    def __call__(self, codes: np.ndarray) -> np.ndarray:
        """Return the points of these positions in `names`, of which an unknown one is NaN."""
        return self.points[np.nan_to_num(codes, nan=-1).astype(np.intp)]

    def listed(self) -> list[tuple[Any, int]]:
        """List the levels with their points, as the page shows them."""
        return list(zip([*self.names, OTHER], self.points.tolist(), strict=True))


@dataclass(frozen=True)
class Card:
    """The scorecard, as a part of a model. It reads the model's inputs as they are.

    Attributes
    ----------
    usual : ndarray
        For each input, the mean points of the training firms, against which reasons are given.
    """

    lines: list[Line]
    levels: list[Levels]
    usual: np.ndarray

    @property
    def entries(self) -> list[Line | Levels]:
        """The ratios, and then the columns of text."""
        return [*self.lines, *self.levels]

    @property
    def most(self) -> int:
        """The most points that a firm can get. The least is 0."""
        return sum(int(entry.points.max()) for entry in self.entries)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Score each row. A score is higher for a worse credit, so it is minus the points."""
        return -self.points(X).sum(axis=1)

    def attribute(self, X: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the usual score, and the points that each input loses against its usual ones."""
        return -self.usual.sum(), self.usual - self.points(X)

    def points(self, X: np.ndarray) -> np.ndarray:
        """Return the points of rows x inputs. An input that is not on the card has none."""
        program = Program(np.full(len(X), -1))
        for line in self.lines:
            name = f"input_{line.column}"
            program.add_column(name, X[:, line.column])
            program.define(name, line.formula(name), longest=math.inf)
        points = np.zeros(X.shape)
        columns = [line.column for line in self.lines]
        points[:, columns] = program.run([f"input_{column}" for column in columns]).T
        for levels in self.levels:
            points[:, levels.column] = levels(X[:, levels.column])
        return points

    def table(self, inputs: Sequence[Any]) -> pd.DataFrame:
        """Lay the card out as ``input, value, points``, given the names of the model's inputs."""
        rows = [(inputs[entry.column], *row) for entry in self.entries for row in entry.listed()]
        return pd.DataFrame(rows, columns=["input", "value", "points"])
