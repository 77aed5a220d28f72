"""Ratios derived from two columns: what ranks of the columns alone cannot show.

The gap between two margins is the interest burden, and a margin times a turnover is a return.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

QUOTIENT, DIFFERENCE, PRODUCT = range(3)
_SPREAD_ROWS = 256
# Keeps a near copy of a known feature from winning on the little by which it differs.
_LEAST_NOVELTY = 0.06


@dataclass(frozen=True)
class Pairs:
    """Derived ratio i is ``kinds[i]`` of input ``left[i]`` and input ``right[i]``.

    `units` holds each input's typical size, which a quotient divides out.
    """

    kinds: np.ndarray
    left: np.ndarray
    right: np.ndarray
    units: np.ndarray

    @classmethod
    def every(cls, values: np.ndarray, columns: np.ndarray) -> Self:
        """List all that can be derived from these `columns` of `values`."""
        left, right = (columns[side] for side in np.triu_indices(len(columns), 1))
        units = np.ones(values.shape[1])
        for j in columns:
            sizes = np.abs(values[:, j])
            sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
            units[j] = np.quantile(sizes, 0.5, method="lower") if len(sizes) else 1
        return cls(np.repeat(range(3), len(left)), np.tile(left, 3), np.tile(right, 3), units)

    def __len__(self) -> int:
        return len(self.kinds)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return rows x derived ratios."""
        derived = np.empty((len(self), len(values)), values.dtype)
        with np.errstate(all="ignore"):
            raw = np.ascontiguousarray(values.T)
            scaled = raw / self.units[:, None].astype(values.dtype)
            for kind in range(3):
                at = self.kinds == kind
                source = raw if kind == DIFFERENCE else scaled
                a, b = source[self.left[at]], source[self.right[at]]
                if kind == QUOTIENT:
                    # Ordered like a / b for positive values, but with no jump where b changes sign.
                    derived[at] = (a - b) / (np.abs(a) + np.abs(b))
                else:
                    derived[at] = a - b if kind == DIFFERENCE else a * b
        return derived.T

    def best(
        self,
        values: np.ndarray,
        known: np.ndarray,
        residual: np.ndarray,
        weights: np.ndarray,
        count: int,
    ) -> Self:
        """Keep the `count` that best predict `residual`, beyond what the `known` features do."""
        if not len(self):
            return self
        with np.errstate(over="ignore"):
            candidates = _squash(self(values.astype(np.float32)).T)
        root = np.sqrt(weights / weights.sum()).astype(np.float32)
        candidates *= root
        design = np.c_[known, np.ones(len(known))] * root[:, None]
        lower = np.linalg.cholesky(design.T @ design + 1e-4 * np.eye(design.shape[1]))
        basis = (design @ np.linalg.inv(lower).T).astype(np.float32)
        shared = candidates @ basis
        novelty = np.einsum("ij,ij->i", candidates, candidates) - (shared**2).sum(axis=1)
        fit = candidates @ (residual * root).astype(np.float32)
        merit = np.abs(fit) / (np.sqrt(novelty.clip(0)) + _LEAST_NOVELTY)
        kept = np.sort(np.argsort(-merit, kind="stable")[:count])
        return type(self)(self.kinds[kept], self.left[kept], self.right[kept], self.units)


def _squash(candidates: np.ndarray) -> np.ndarray:
    """Bring each row into (-1, 1) around its median, in place: a cheap stand-in for its ranks."""
    sample = np.sort(candidates[:, :: 1 + candidates.shape[1] // _SPREAD_ROWS])
    last = (~np.isnan(sample)).sum(axis=1, keepdims=True) - 1
    low, middle, high = (np.take_along_axis(sample, last * tenths // 10, 1) for tenths in (2, 5, 8))
    with np.errstate(all="ignore"):
        candidates -= middle
        candidates /= np.abs(candidates) + (high - low)
    candidates[np.isnan(candidates)] = 0
    return candidates
