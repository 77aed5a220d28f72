"""A distress model's training rows, and validation inside them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import logit

from creditrs.models.components.folds import deal_firms
from creditrs.models.features.schema import Schema

# Where a distinct row has more copies than this on average, the inputs are few and coarse, and
# equal rows are different firms.
_MOST_COPIES = 5


@dataclass(frozen=True)
class DistressRows:
    """Training rows, sorted by their values so that the order in which they came never matters.

    Attributes
    ----------
    values : ndarray
        Rows x inputs, as `Schema.values` gives them.
    firms : ndarray
        Each row's firm, as a number.
    signs : ndarray
        For each input, +1 if more of it must never lower the chance of distress, -1 if it must
        never raise it, and 0 if it is free.
    unlabelled : ndarray or None
        Further values, which are only scaled and embedded along with these.
    embeddings : dict
        Those that were fitted to these rows, so that several models can share one.
    """

    schema: Schema
    values: np.ndarray
    distressed: np.ndarray
    firms: np.ndarray
    signs: np.ndarray
    seed: int
    unlabelled: np.ndarray | None = None
    embeddings: dict[Any, Any] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls,
        schema: Schema,
        values: np.ndarray,
        distressed: np.ndarray,
        firms: np.ndarray | None,
        seed: int,
    ) -> Self:
        """Sort the rows, with every input free. Without `firms`, copies of a row are one firm."""
        order = np.lexsort([distressed, *values.T[::-1]])
        values = values[order]
        firms = _copies_as_firms(values) if firms is None else pd.factorize(firms[order])[0]
        return cls(schema, values, distressed[order], firms, np.zeros(values.shape[1], int), seed)

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def worth(self) -> float:
        """The evidence in one row: less than 1 on a panel, where a firm's rows are much alike.

        A firm's rows of the rarer class count as two rows at most, however many they are.
        """
        firms = self.firms[self.distressed == (self.distressed.mean() < 0.5)]
        rows_per_firm = len(firms) / len(np.unique(firms))
        return 2 / (1 + rows_per_firm)

    def sample(self, size: int, among: np.ndarray | None = None) -> tuple[np.ndarray, float]:
        """Draw at most `size` rows, perhaps from a mask, sparing the rarer class.

        Also return what to add to log-odds that were learned from them.
        """
        rows = np.arange(len(self)) if among is None else np.flatnonzero(among)
        if len(rows) <= size:
            return rows, 0.0
        rare, common = sorted((rows[self.distressed[rows] == c] for c in (0, 1)), key=len)
        rng = np.random.default_rng(self.seed)
        rare = rng.permutation(rare)[: size // 2]
        drawn = np.sort(np.r_[rare, rng.permutation(common)[: size - len(rare)]])
        before, after = logit([self.distressed[rows].mean(), self.distressed[drawn].mean()])
        return drawn, float(before - after)

    def take(self, rows: np.ndarray) -> Self:
        """Keep the rows at these ascending positions."""
        if len(rows) == len(self):
            return self
        return replace(
            self, values=self.values[rows], distressed=self.distressed[rows], firms=self.firms[rows]
        )

    def with_inputs(self, inputs: np.ndarray) -> Self:
        """Keep the inputs at these ascending positions."""
        if len(inputs) == len(self.signs):
            return self
        names, levels = self.schema.names, self.schema.levels
        schema = Schema([names[j] for j in inputs], [levels[j] for j in inputs])
        return replace(self, schema=schema, values=self.values[:, inputs], signs=self.signs[inputs])

    def folds(self, most: int) -> np.ndarray:
        """Give each row a fold of whole firms. Each has both classes, so there may be only one."""
        firms = pd.factorize(self.firms)[0]
        share = np.bincount(firms, self.distressed) / np.bincount(firms)
        count = min(most, int((share > 0).sum()), int((share < 1).sum()))
        by_outcome = np.lexsort([np.random.default_rng(self.seed).random(len(share)), share])
        return deal_firms(firms, count, by_outcome)


def _copies_as_firms(values: np.ndarray) -> np.ndarray:
    """Number the runs of equal rows in sorted `values`."""
    same = (values[1:] == values[:-1]) | (np.isnan(values[1:]) & np.isnan(values[:-1]))
    firms = np.r_[0, np.cumsum(~same.all(axis=1))]
    return firms if firms[-1] >= len(values) / _MOST_COPIES else np.arange(len(values))
