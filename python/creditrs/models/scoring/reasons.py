"""Each row's main reasons, in words and values."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from creditrs.credit.ratios.market import SHARE_SIGNALS
from creditrs.models.profile import number, percentile
from creditrs.models.rows import Rows
from creditrs.models.scoring.sense import InputSense

# An effect that would print as 0.00 is no reason.
LEAST_EFFECT = 0.005
# A word for each fifth of the percentiles, and for the hundredth.
_LEVELS = ("low", "fairly low", "typical", "fairly high", "high", "high")
FLOOR_REASON = "the floor for signs of failure"
NEGATIVE_DENOMINATOR = "negative, which ranks worst"


@dataclass(frozen=True)
class Reasons:
    """A model's account of a table.

    Attributes
    ----------
    inputs : DataFrame
        The inputs as the model read them: floats and text, under their training names.
    harms : ndarray of shape (n_rows, n_inputs)
        How much worse each input makes the result, in the unit of the model's `wording`.
    told : ndarray of shape (n_rows, n_inputs)
        The same, with 0 for what is no reason: a gap that helps, and the agency, which only sets
        the scale.
    """

    sense: InputSense
    inputs: pd.DataFrame
    harms: np.ndarray
    told: np.ndarray

    @classmethod
    def of(
        cls, sense: InputSense, rows: Rows, inputs: pd.DataFrame, wanted: np.ndarray | None = None
    ) -> Self:
        """Explain each of `rows`, or the `wanted` positions, which are then those of `inputs`."""
        model = sense.model
        harms = model.effects(rows, wanted) * model.wording.harm
        values = rows.values if wanted is None else rows.values[wanted]
        # What a model puts in a gap is a guess, and no merit of the firm's.
        told = np.where(np.isnan(values) & (harms < 0), 0, harms)
        if (agency := model.agency_input) is not None:
            told[:, model.inputs_.index(agency.column)] = 0
        return cls(sense, inputs, harms, told)

    def in_words(self, count: int, floor: np.ndarray | None = None) -> pd.DataFrame:
        """Return ``reason_1``, ``reason_2``..., largest effect first; empty where none is left.

        `floor` is the harm that the floor under the default probability adds to each row's.
        """
        told = self.told if floor is None else np.c_[self.told, floor]
        chosen = largest(np.abs(told), count)
        words = np.full((len(chosen), count), "", dtype=object)
        wording = self.sense.model.wording
        for position in np.unique(chosen):
            rows, ranks = np.nonzero(chosen == position)
            harms = told[rows, position].tolist()
            words[rows, ranks] = [
                f"{fact}: {(wording.worse if harm > 0 else wording.better).format(abs(harm))}"
                if abs(harm) >= LEAST_EFFECT
                else ""
                for fact, harm in zip(self._facts(position, rows), harms, strict=True)
            ]
        names = [f"reason_{rank + 1}" for rank in range(count)]
        return pd.DataFrame(words, self.inputs.index, names)

    def _facts(self, position: int, rows: np.ndarray) -> list[str]:
        """State one input's value in some rows, with its place among the training values."""
        if position == self.inputs.shape[1]:
            return [FLOOR_REASON] * len(rows)
        name, cells = self.inputs.columns[position], self.inputs.iloc[:, position].to_numpy()[rows]
        # The signals of share prices are in no file of the user's, so their codes would say little.
        if name in SHARE_SIGNALS:
            name = self.sense.label(position)
        values = cells.tolist()
        if self.sense.model.schema_.levels[position] is None:
            ranks = percentile(cells, self.sense.quantiles[position]).tolist()
            worst = (self.sense.negative_is_worst[position] & (cells < 0)).tolist()
            places = [
                NEGATIVE_DENOMINATOR if is_worst else f"{_LEVELS[rank // 20]}, percentile {rank}"
                for rank, is_worst in zip(ranks, worst, strict=True)
            ]
            values = [f"{number(v)} ({place})" for v, place in zip(values, places, strict=True)]
        return [
            f"{name} is {'missing' if gap else value}"
            for value, gap in zip(values, pd.isna(cells).tolist(), strict=True)
        ]


def largest(sizes: np.ndarray, count: int) -> np.ndarray:
    """Return the positions of each row's `count` largest sizes, largest first."""
    return np.argsort(-sizes, axis=1, kind="stable")[:, :count]
