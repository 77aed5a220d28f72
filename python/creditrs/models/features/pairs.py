"""Ratios derived from two columns: what ranks of the columns alone cannot show.

The gap between two margins is the interest burden, and a margin times a turnover is a return.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from creditrs import _core
from creditrs.runtime import job

# QUOTIENT is (a - b) / (|a| + |b|): ordered like a / b, but with no jump where b changes sign.
# SCALED is a times the positive part of b, so that unlike PRODUCT it always rises with a.
QUOTIENT, DIFFERENCE, PRODUCT, SCALED = range(4)
# Keeps a near copy of a known feature from winning on the little by which it differs.
_LEAST_NOVELTY = 0.06
# Added to the known features' variances, so that they may be copies of each other.
_JITTER = 1e-4
# Ratios whose scores are more related than this, or which are equal in this share of a class's
# rows, are one figure twice.
_MOST_CORRELATION, _MOST_TIES = 0.95, 0.05


@dataclass(frozen=True)
class Pairs:
    """Derived ratio i is ``kinds[i]`` of input ``left[i]`` and input ``right[i]``.

    `units` holds each input's typical size, which all but a difference divide out.
    """

    kinds: np.ndarray
    left: np.ndarray
    right: np.ndarray
    units: np.ndarray

    @classmethod
    def none(cls, n_inputs: int) -> Self:
        """Derive nothing."""
        empty = np.empty(0, np.intp)
        return cls(empty, empty, empty, np.ones(n_inputs))

    @classmethod
    def every(cls, columns: np.ndarray, units: np.ndarray, directions: np.ndarray) -> Self:
        """List all that can be derived from these `columns` without breaking the inputs' signs.

        Two inputs of the same sign give nothing: their quotient rises with one and falls with the
        other. `directions` has each input's sign.
        """
        left, right = (columns[side] for side in np.triu_indices(len(columns), 1))
        of_left, of_right = directions[left], directions[right]
        opposed, free = of_left * of_right <= 0, (of_left == 0) & (of_right == 0)
        groups = [
            (QUOTIENT, left, right, opposed),
            (DIFFERENCE, left, right, opposed),
            (PRODUCT, left, right, free),
            (SCALED, left, right, (of_left != 0) & (of_right == 0)),
            (SCALED, right, left, (of_left == 0) & (of_right != 0)),
        ]
        listed = [(np.full(kept.sum(), kind), a[kept], b[kept]) for kind, a, b, kept in groups]
        kinds, left, right = np.hstack(listed)
        return cls(kinds, left, right, units)

    def __len__(self) -> int:
        return len(self.kinds)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return rows x derived ratios."""
        return _core.derive_pairs(values, self, job(None))

    def directions(self, of_inputs: np.ndarray) -> np.ndarray:
        """Return the sign that each derived ratio must have for its inputs to keep theirs."""
        return np.sign(of_inputs[self.left] - of_inputs[self.right])

    def best(
        self,
        values: np.ndarray,
        known: np.ndarray,
        residual: np.ndarray,
        weights: np.ndarray,
        directions: np.ndarray,
        count: int,
    ) -> Self:
        """Keep the `count` that best predict `residual`, beyond what the `known` features do.

        One with a sign, from the inputs' `directions`, counts only if the residual goes its way.
        """
        roots = np.sqrt(weights / weights.sum())
        targets = np.column_stack([known, np.ones(len(known)), residual]) * roots[:, None]
        products = _core.match_pairs(values, self, roots, targets, job(None))
        with_known, with_residual, with_itself = products[:, :-2], *products[:, -2:].T

        design = targets[:, :-1]
        precision = np.linalg.inv(design.T @ design + _JITTER * np.eye(design.shape[1]))
        explained = ((with_known @ precision) * with_known).sum(axis=1)
        novelty = np.sqrt((with_itself - explained).clip(0))
        signs = self.directions(directions)
        fit = np.where(signs, signs * with_residual, np.abs(with_residual))
        kept = np.sort(np.argsort(-fit / (novelty + _LEAST_NOVELTY), kind="stable")[:count])
        return self._take(kept)

    def without_copies(
        self, values: np.ndarray, inputs: np.ndarray, scores: np.ndarray, events: np.ndarray
    ) -> Self:
        """Drop the pairs of `inputs` that are one figure twice, in all rows or in one class.

        `scores` are the inputs' normal scores, and `events` marks the rows of the second class.
        """
        centred = scores - scores.mean(axis=0)
        centred /= np.linalg.norm(centred, axis=0).clip(1e-9)
        copies = np.abs(centred.T @ centred) > _MOST_CORRELATION
        for of_class in (events, ~events):
            columns = values[np.ix_(of_class, inputs)].T.copy()
            # Two zeros are no copy: they only share a numerator that the firm lacks.
            columns[columns == 0] = np.nan
            copies |= (columns[:, None] == columns).sum(axis=2) > _MOST_TIES * of_class.sum()
        places = np.zeros(len(self.units), np.intp)
        places[inputs] = np.arange(len(inputs))
        return self._take(~copies[places[self.left], places[self.right]])

    def _take(self, kept: np.ndarray) -> Self:
        return replace(self, kinds=self.kinds[kept], left=self.left[kept], right=self.right[kept])


def typical_sizes(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return each input's unit: for these `columns` the median size of what is not 0, or else 1."""
    sizes = np.abs(values[:, columns].T, order="C")
    sizes[~(sizes > 0)] = np.inf
    sizes.sort()
    middle = ((sizes < np.inf).sum(axis=1) - 1).clip(0) // 2
    units = np.ones(values.shape[1])
    units[columns] = np.nan_to_num(sizes[np.arange(len(columns)), middle], posinf=1)
    return units
