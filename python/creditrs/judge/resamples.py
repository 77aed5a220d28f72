"""Many resamples of the firms at once.

Every metric is a function of sums over rows. Those are added up by firm once, and a resample is a
row of weights on the firms, so that a thousand resamples are one matrix product.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

N_RESAMPLES = 1000
# Beyond this many, firms are pooled at random: as valid, and the cost stops growing.
MAX_BLOCKS = 1000
# A table of so many cells, with less than this share of them filled, is multiplied as a sparse one.
_MANY_CELLS, _SPARSE_SHARE = 100_000, 1 / 16


@dataclass(frozen=True, eq=False)
class Resamples:
    """Each row's block of firms, and weights on the blocks. The first resample is the data."""

    blocks: np.ndarray
    weights: np.ndarray

    @classmethod
    def draw(cls, firms: np.ndarray, seed: int) -> "Resamples":
        """Draw firms with replacement."""
        rng = np.random.default_rng(seed)
        codes, distinct = pd.factorize(firms)
        size = min(len(distinct), MAX_BLOCKS)
        draws = (
            rng.integers(size, size=(N_RESAMPLES, size)) + size * np.arange(N_RESAMPLES)[:, None]
        )
        counts = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)
        return cls(rng.permutation(len(distinct))[codes] % size, np.vstack([np.ones(size), counts]))

    def take(self, rows: np.ndarray) -> "Resamples":
        """Keep the same draws of firms, for some of the rows."""
        return Resamples(self.blocks[rows], self.weights)

    def totals(self, cells: np.ndarray, size: int, values: np.ndarray | None = None) -> np.ndarray:
        """Add `values`, or ones, into `size` cells. `cells` has one entry or one row a row."""
        n_blocks = self.weights.shape[1]
        flat = (cells.T + size * self.blocks).T.ravel()
        table = np.bincount(flat, None if values is None else values.ravel(), n_blocks * size)
        table = table.reshape(n_blocks, size)
        if table.size < _MANY_CELLS or np.count_nonzero(table) >= _SPARSE_SHARE * table.size:
            return self.weights @ table
        from scipy.sparse import csr_array  # Slow to import.

        return self.weights @ csr_array(table)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Average one value a row."""
        return self._sum(values) / self.sizes

    def _sum(self, values: np.ndarray | None) -> np.ndarray:
        return self.weights @ np.bincount(self.blocks, values, self.weights.shape[1])

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of rows in each resample."""
        return self._sum(None)
