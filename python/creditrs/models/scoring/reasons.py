"""Each row's main reasons, in words and values."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from creditrs.models.base import Rows
from creditrs.models.features.schema import require
from creditrs.models.profile import number

# An effect that would print as 0.00 is no reason.
LEAST_EFFECT = 0.005
# A word for each fifth of the percentiles, and for the hundredth.
_LEVELS = ("low", "fairly low", "typical", "fairly high", "high", "high")


@dataclass(frozen=True)
class Reasons:
    """A model's account of a table.

    Attributes
    ----------
    inputs : DataFrame
        The inputs as the model read them: floats and text, under their training names.
    effects : ndarray of shape (n_rows, n_inputs)
        What `explain` gives, without the base.
    """

    model: Any
    rows: Rows
    inputs: pd.DataFrame
    effects: np.ndarray

    @classmethod
    def of(cls, model: Any, frame: pd.DataFrame) -> Self:
        """Explain each row of `frame`."""
        rows = model.read_rows(frame)
        effects = model.effects(rows)
        return cls(model, rows, read_inputs(model, frame, rows), effects)

    def in_words(self, count: int) -> pd.DataFrame:
        """Return ``reason_1``, ``reason_2``..., largest effect first; empty where none is left."""
        chosen = largest(np.abs(self.effects), count)
        words = np.full((len(chosen), count), "", dtype=object)
        wording = self.model.wording
        for position in np.unique(chosen):
            rows, ranks = np.nonzero(chosen == position)
            effects = (self.effects[rows, position] * wording.harm).tolist()
            words[rows, ranks] = [
                f"{fact}: {(wording.worse if effect > 0 else wording.better).format(abs(effect))}"
                if abs(effect) >= LEAST_EFFECT
                else ""
                for fact, effect in zip(self._facts(position, rows), effects, strict=True)
            ]
        names = [f"reason_{rank + 1}" for rank in range(count)]
        return pd.DataFrame(words, self.inputs.index, names)

    def quantiles(self, position: int) -> np.ndarray:
        """Return percentiles 0 to 100 of a numeric input in training."""
        profile = self.model.profile_
        return profile.quantiles[profile.numeric.index(self.model.inputs_[position])]

    def _facts(self, position: int, rows: np.ndarray) -> list[str]:
        name, cells = self.model.inputs_[position], self.inputs.iloc[rows, position]
        if self.model.schema_.levels[position] is None:
            ranks = percentile(cells.to_numpy(), self.quantiles(position)).tolist()
            values = [
                f"{number(value)} ({_LEVELS[rank // 20]}, percentile {rank})"
                for value, rank in zip(cells.tolist(), ranks, strict=True)
            ]
        else:
            values = cells.tolist()
        return [
            f"{name} is {'missing' if gap else value}"
            for value, gap in zip(values, cells.isna().tolist(), strict=True)
        ]


def read_inputs(model: Any, frame: pd.DataFrame, rows: Rows) -> pd.DataFrame:
    """Label the `rows` that a model made of `frame`. Text that it does not know stays as given."""
    schema = model.schema_
    frame = require(frame, schema.names)
    inputs = pd.DataFrame(rows.values, frame.index, schema.names, copy=False)
    for name, levels, codes in zip(schema.names, schema.levels, rows.values.T, strict=True):
        if levels is not None:
            texts, known = frame[name].to_numpy(object, copy=True), ~np.isnan(codes)
            texts[known] = np.array(levels, dtype=object)[codes[known].astype(int)]
            inputs[name] = texts
    return inputs


def largest(sizes: np.ndarray, count: int) -> np.ndarray:
    """Return the positions of each row's `count` largest sizes, largest first."""
    return np.argsort(-sizes, axis=1, kind="stable")[:, :count]


def percentile(values: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """Return each value's whole percentile; among equal quantiles, the middle one."""
    below, through = quantiles.searchsorted(values, "left"), quantiles.searchsorted(values, "right")
    return ((below + through) // 2).clip(0, 100)
