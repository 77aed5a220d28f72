"""A sum of one curve for each input, as the smooth part of a distress model with signs."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from creditrs.models.components.expansions import Linear
from creditrs.models.components.folds import held_out
from creditrs.models.components.ordered_logit import SlopePrior, fit_logistic
from creditrs.models.distress.embedding import InputScaler, embed
from creditrs.models.distress.rows import DistressRows
from creditrs.models.features.levels import by_input

# A curve is straight within each quarter of a ratio's ranks. More pieces would follow noise.
_PIECES = 4
# The prior deviation of the log-odds' rise along one piece.
_RISE_DEVIATION = 0.4
# So few slopes gain nothing from more rows than this, which would only cost time and memory.
_MOST_ROWS = 30_000


@dataclass(frozen=True)
class CurvePart:
    """Logistic regression on the pieces of each rank, every one of which keeps its input's sign.

    `centre` holds the pieces' means, against which a row is explained.
    """

    encode: InputScaler
    linear: Linear
    centre: np.ndarray

    @classmethod
    def fit(cls, rows: DistressRows, folds: np.ndarray) -> tuple[Self, np.ndarray]:
        """Also return each row's score from the curves that have not seen its fold."""
        embedding, points = embed(rows)
        encode, labels = embedding.encode, rows.distressed
        prior = SlopePrior(_RISE_DEVIATION, rows.signs[_sources(encode)])

        def fitted(among: np.ndarray | None) -> Linear:
            drawn, offset = rows.sample(_MOST_ROWS, among)
            linear = fit_logistic(_pieces(encode, points[drawn]), labels[drawn], prior, rows.worth)
            return Linear(linear.weights, linear.bias + offset)

        scores = held_out(folds, lambda train, test: fitted(train)(_pieces(encode, points[test])))
        centre = _pieces(encode, points[:: 1 + len(rows) // _MOST_ROWS]).mean(axis=0)
        return cls(encode, fitted(None), centre), scores

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Score each row."""
        return self.linear(_pieces(self.encode, self.encode(values)))

    def attribute(self, values: np.ndarray) -> tuple[float, np.ndarray]:
        """Return exact Shapley values against the mean row."""
        shares = self.linear.attribute(_pieces(self.encode, self.encode(values)), self.centre)
        base = float(self.linear(self.centre[None])[0])
        return base, by_input(shares, _sources(self.encode), values.shape[1])


def _pieces(encode: InputScaler, encoded: np.ndarray) -> np.ndarray:
    """Say how far each rank has come through each piece, from 0 to 1. The levels' flags follow."""
    ranks, flags = np.hsplit(encoded * _PIECES, [encode.ranks.schema.numeric.sum()])
    return np.hstack([*((ranks - piece).clip(0, 1) for piece in range(_PIECES)), flags])


def _sources(encode: InputScaler) -> np.ndarray:
    of_ranks, of_flags = np.split(encode.sources, [encode.ranks.schema.numeric.sum()])
    return np.r_[np.tile(of_ranks, _PIECES), of_flags]
