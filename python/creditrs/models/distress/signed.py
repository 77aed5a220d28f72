"""The inputs of a distress model with signs: none is missing, and a gap can only count against."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from creditrs.models.distress.rows import DistressRows
from creditrs.models.features.levels import by_input
from creditrs.models.features.ranked import rewritten
from creditrs.models.features.schema import Schema
from creditrs.models.features.signs import Signs

# An input gets a flag for its gaps if it has this many, and this share. Fewer tell nothing.
_LEAST_GAPS, _LEAST_GAP_SHARE = 3, 0.005


@dataclass(frozen=True)
class SignedInputs:
    """The inputs as `signs` rewrites them, then a flag for the gaps of each in `flagged`.

    A missing number stands at the training median, and its flag can only raise the chance of
    distress. So leaving a figure out never scores better than giving a middling one.
    """

    signs: Signs
    flagged: np.ndarray

    @classmethod
    def fit(cls, signs: Signs, rows: DistressRows) -> tuple[Self, DistressRows]:
        """Choose the flags. Also return the rows with these inputs in the place of their own."""
        gaps = np.isnan(rows.values).sum(axis=0) * rows.schema.numeric
        often = gaps >= max(_LEAST_GAPS, _LEAST_GAP_SHARE * len(rows))
        inputs = cls(signs, np.flatnonzero(often & (gaps < len(rows))))
        flags = [f"{rows.schema.names[j]} is missing" for j in inputs.flagged]
        schema = Schema([*rows.schema.names, *flags], [*rows.schema.levels, *[None] * len(flags)])
        # Where more is never worse, more never raises the chance of distress.
        of_distress = np.r_[-signs.directions, np.ones(len(flags), int)]
        return inputs, replace(rows, schema=schema, values=inputs(rows.values), signs=of_distress)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return rows x inputs and flags."""
        filled = rewritten(values, self.signs, fill=True)
        return np.hstack([filled, np.isnan(values[:, self.flagged])])

    def by_input(self, shares: np.ndarray) -> np.ndarray:
        """Count each flag's share toward its input."""
        count = len(self.signs.directions)
        return by_input(shares, np.r_[np.arange(count), self.flagged], count)
