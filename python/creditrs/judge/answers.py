"""What the judge is given: the outcome of each row, and each model's answers for the same rows."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd

CALIBRATION_BINS = 10
_TENTHS = np.arange(1, CALIBRATION_BINS) / CALIBRATION_BINS


@dataclass(frozen=True)
class Subject:
    """What is predicted: one rare event or, by default, one of several ordered classes.

    Its methods take positions among the classes, and rows x classes of probabilities.

    Attributes
    ----------
    position : int or None
        That of the event among the classes. It is None if the classes are ordered.
    noun, case, cases : str
        The event, as in "expected a downgrade", "held one downgrade" and "Downgrades caught".
    seldom_likeliest : bool
        Whether models seldom call the event at all, so that a group of rows is better judged by
        its predicted rate than by its wrong calls.
    """

    position: int | None = None
    noun: str = "a class"
    case: str = "row"
    cases: str = "Rows"
    seldom_likeliest: bool = False

    @property
    def is_share(self) -> bool:
        """Whether it is an event, so that the mean of its outcomes is a share."""
        return self.position is not None

    @property
    def error_name(self) -> str:
        """What the mean of `error` is called."""
        return "Share of wrong calls" if self.is_share else "Mean error"

    def observed(self, actual: np.ndarray) -> np.ndarray:
        """Tell whether the event happened, or return the class's position."""
        return actual == self.position if self.is_share else actual

    def expected(self, probabilities: np.ndarray) -> np.ndarray:
        """Return the expectation of `observed`."""
        return probabilities @ self.observed(np.arange(probabilities.shape[1]))

    def forecast(self, predicted: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """Return what a group's `observed` is set against: the event's chance, or the class."""
        return self.expected(probabilities) if self.is_share else predicted

    def error(self, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """Tell which calls were wrong, or return the number of classes by which each is off."""
        return predicted != actual if self.is_share else np.abs(predicted - actual)

    def misses(self, actual: np.ndarray, predicted: np.ndarray, chance: np.ndarray) -> np.ndarray:
        """List the uncalled events or the wrong classes, the furthest off first.

        `chance` is the probability that was given to what happened.
        """
        missed = self.error(actual, predicted) * (self.observed(actual) if self.is_share else 1)
        order = np.lexsort((chance, -missed.astype(float)))
        return order[missed[order] > 0]

    def bets(self, actual: np.ndarray, probabilities: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return each probability that calibration checks, whether it came true, and its bin.

        An event's probabilities are binned by tenths of the rows, since most are near 0.
        """
        if self.is_share:
            chances = self.expected(probabilities)
            return (
                chances,
                self.observed(actual),
                np.quantile(chances, _TENTHS).searchsorted(chances),
            )
        happened = actual[:, None] == np.arange(probabilities.shape[1])
        return probabilities, happened, _TENTHS.searchsorted(probabilities)


@dataclass(frozen=True, eq=False)
class _Rows:
    """A record whose arrays have one entry a row."""

    def _arrays(self) -> dict[str, Any]:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return {name: value for name, value in values.items() if hasattr(value, "shape")}

    def take(self, rows: np.ndarray) -> Self:
        """Keep these rows."""
        return replace(self, **{name: array[rows] for name, array in self._arrays().items()})


@dataclass(frozen=True, eq=False)
class Outcomes(_Rows):
    """What happened to each row.

    Attributes
    ----------
    actual : ndarray
        The position of its class.
    firms : ndarray
        A number for its firm. A firm's rows err together, so they are resampled together.
    subject : Subject
    notches : ndarray or None
        The position of its rating on the whole scale, best first.
    """

    actual: np.ndarray
    firms: np.ndarray
    subject: Subject = Subject()
    notches: np.ndarray | None = None

    @property
    def observed(self) -> np.ndarray:
        """Whether the event happened, or the class's position. Either way, higher is worse."""
        return self.subject.observed(self.actual)


@dataclass(frozen=True, eq=False)
class Answers(_Rows):
    """One model's answers. What it does not give is None, and so are the metrics that need it.

    Attributes
    ----------
    predicted : ndarray
        The position of the class that it calls.
    probabilities : ndarray
        Rows x classes.
    notches : ndarray
        The position of its grade on the scale of the actual ratings.
    class_range, notch_range : ndarray
        Rows x 2: the best and the worst that it holds likely.
    chance : ndarray
        The probability of the event, from a model that gives no `probabilities`.
    risk : ndarray
        What ranks the rows, higher being riskier, likewise.
    grades : Categorical
        Its grades on any scale, best first.
    rated : ndarray of bool
        False where it declined to answer, whatever the other arrays hold there. None means that
        it answered for every row.
    """

    predicted: Any = None
    probabilities: Any = None
    _: KW_ONLY
    notches: Any = None
    class_range: Any = None
    notch_range: Any = None
    chance: Any = None
    risk: Any = None
    grades: pd.Categorical | None = None
    rated: Any = None

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Put several folds' answers end to end."""
        names = parts[0]._arrays()
        return cls(**{n: np.concatenate([getattr(part, n) for part in parts]) for n in names})
