"""The inputs of a distress model with signs: none is missing, and a gap can only count against."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from creditrs.models.components.expansions import Linear
from creditrs.models.components.folds import held_out
from creditrs.models.components.ordered_logit import SlopePrior, fit_logistic
from creditrs.models.distress.rows import DistressRows
from creditrs.models.features.levels import by_input
from creditrs.models.features.ranked import rewritten
from creditrs.models.features.schema import Schema
from creditrs.models.features.signs import Signs

# An input gets a flag for its gaps if it has this many, and this share. Fewer tell nothing.
_LEAST_GAPS, _LEAST_GAP_SHARE = 3, 0.005
# A gap in an input that is missing less often than this is unusual. Such gaps are also counted
# together, since a small sample shows too few of each.
_USUAL_GAP_SHARE = 0.25
# The prior deviation of what one gap adds to the log-odds.
_GAP_DEVIATION = 1.0


@dataclass(frozen=True)
class SignedInputs:
    """The inputs as `signs` rewrites them, then what is known of their gaps.

    That is a flag for each input in `flagged`, and the number of gaps in those in `counted`, if
    there are any. A missing number stands at the training median, and these columns can only raise
    the chance of distress. So leaving a figure out never scores better than giving a middling one.
    """

    signs: Signs
    flagged: np.ndarray
    counted: np.ndarray

    @classmethod
    def fit(cls, signs: Signs, rows: DistressRows) -> tuple[Self, DistressRows]:
        """Choose the flags. Also return the rows with these inputs in the place of their own."""
        gaps = np.isnan(rows.values).sum(axis=0) * rows.schema.numeric
        often = gaps >= max(_LEAST_GAPS, _LEAST_GAP_SHARE * len(rows))
        unusual = np.flatnonzero((gaps > 0) & (gaps < _USUAL_GAP_SHARE * len(rows)))
        counted = unusual if len(unusual) > 1 else unusual[:0]
        inputs = cls(signs, np.flatnonzero(often & (gaps < len(rows))), counted)

        added = [f"{rows.schema.names[j]} is missing" for j in inputs.flagged]
        added += ["unusual gaps"] if len(counted) else []
        schema = Schema([*rows.schema.names, *added], [*rows.schema.levels, *[None] * len(added)])
        # Where more is never worse, more never raises the chance of distress.
        of_distress = np.r_[-signs.directions, np.ones(len(added), int)]
        return inputs, replace(rows, schema=schema, values=inputs(rows.values), signs=of_distress)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return rows x inputs, flags and the count."""
        blocks = [rewritten(values, self.signs, fill=True), np.isnan(values[:, self.flagged])]
        if len(self.counted):
            blocks.append(np.isnan(values[:, self.counted]).sum(axis=1, keepdims=True))
        return np.hstack(blocks)

    def by_input(self, shares: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Credit a flag's share to its input, and the count's to the gaps in the row's `values`."""
        sources = np.r_[np.arange(values.shape[1]), self.flagged]
        result = by_input(shares[:, : len(sources)], sources, values.shape[1])
        if len(self.counted):
            gaps = np.isnan(values[:, self.counted])
            # That there is no gap is to the credit of them all.
            gaps[~gaps.any(axis=1)] = True
            result[:, self.counted] += shares[:, -1:] * gaps / gaps.sum(axis=1, keepdims=True)
        return result


@dataclass(frozen=True)
class GapPart:
    """Logistic regression on the last columns of `SignedInputs`, which tell of the gaps.

    Among many ratios, the other parts overlook such rare flags unless they have many rows.
    """

    linear: Linear

    @classmethod
    def fit(cls, rows: DistressRows, width: int, folds: np.ndarray) -> tuple[Self, np.ndarray]:
        """Fit to the last `width` columns. Also return each row's score without its fold."""
        gaps, prior = rows.values[:, -width:], SlopePrior(_GAP_DEVIATION, signs=1)

        def fitted(among: np.ndarray | slice) -> Linear:
            return fit_logistic(gaps[among], rows.distressed[among], prior, rows.worth)

        scores = held_out(folds, lambda train, test: fitted(train)(gaps[test]))
        return cls(fitted(slice(None))), scores

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Score each row."""
        return self.linear(values[:, -len(self.linear.weights) :])

    def attribute(self, values: np.ndarray) -> tuple[float, np.ndarray]:
        """Return exact Shapley values against a row without gaps."""
        weights = np.r_[np.zeros(values.shape[1] - len(self.linear.weights)), self.linear.weights]
        return float(self.linear.bias), values * weights
