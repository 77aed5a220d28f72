"""What is known of a row and of its firm's past, before a model has weighed any of it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from creditrs import _core
from creditrs.models.change.rating_past import RatingPast
from creditrs.models.features.encoder import CURRENT, LASTING, TEXT, TYPICAL, Features
from creditrs.models.rows import Rows
from creditrs.runtime import job


@dataclass(frozen=True)
class Tracks:
    """Arrays with one row for each row that was asked for.

    Attributes
    ----------
    notches : ndarray
        The rating's position on its scale.
    current, typical, lasting : ndarray
        Each ratio's normal score, and its means over the firm's past, as `Features` gives them.
    in_spell : ndarray
        Its mean since the rating last changed.
    flags : ndarray
        The levels of the texts.
    rating_past : ndarray
        The signals of `RatingPast`.
    ranks : ndarray
        For each ratio without a sign, its rank within the firm's past, from 0 to 1 or NaN.
    """

    notches: np.ndarray
    current: np.ndarray
    typical: np.ndarray
    lasting: np.ndarray
    in_spell: np.ndarray
    flags: np.ndarray
    rating_past: np.ndarray
    ranks: np.ndarray

    @classmethod
    def of(cls, features: Features, rating: int, agency: int, rows: Rows, at: np.ndarray) -> Self:
        """Follow the rows `at`. `rating` and `agency` are positions among the inputs."""
        X, kinds = features(rows, np.arange(len(rows))), features.kinds
        current = X.compress(kinds == CURRENT, axis=1)
        typical, lasting, flags = (
            X[np.ix_(at, kinds == kind)] for kind in (TYPICAL, LASTING, TEXT)
        )
        past = RatingPast.of(rows, rating, agency)
        free = features.numbers[ratio_signs(features) == 0]
        return cls(
            notches=rows.values[at, rating],
            current=current[at],
            typical=typical,
            lasting=lasting,
            in_spell=past.mean_in_spell(current)[at],
            flags=flags,
            rating_past=past.signals[at],
            ranks=_core.past_ranks(rows.values[:, free], rows.timeline, job(None))[at],
        )

    @property
    def levels(self) -> np.ndarray:
        """The current scores, then the flags."""
        return np.hstack([self.current, self.flags])


def ratio_signs(features: Features) -> np.ndarray:
    """For each ratio, +1 if more is never better, -1 if it is never worse, and 0 if it is free."""
    return features.input_signs[features.numbers]
