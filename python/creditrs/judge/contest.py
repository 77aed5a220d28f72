"""How a kind of study that fits models judges them: what they predict, and by which metrics."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from creditrs.judge.metrics import Forecast, Metrics, Resamples

CALIBRATION_BINS = 10
_TENTHS = np.arange(1, CALIBRATION_BINS) / CALIBRATION_BINS


class Metric(NamedTuple):
    """How a metric is shown. `sign` is +1 where more is better, and -1 where less is."""

    name: str
    write: Callable[[float], str]
    sign: int
    meaning: str


@dataclass(frozen=True)
class OrderedClasses:
    """The subject of a study that predicts one of several ordered classes.

    Its methods take positions in the study's classes, and rows x classes of probabilities.
    """

    noun = "a class"
    case = "row"
    error_name = "Mean error"
    is_share = False
    seldom_likeliest = False

    def observed(self, actual: np.ndarray) -> np.ndarray:
        """Return what happened as a number: the class's position."""
        return actual

    def expected(self, probabilities: np.ndarray) -> np.ndarray:
        """Return the expectation of `observed`."""
        return probabilities @ np.arange(probabilities.shape[1])

    def forecast(self, predicted: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """Return the number that a group's `observed` is set against: the class predicted."""
        return predicted

    def error(self, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """Return the number of classes by which each prediction is off."""
        return np.abs(predicted - actual)

    def misses(self, actual: np.ndarray, predicted: np.ndarray, chance: np.ndarray) -> np.ndarray:
        """List the wrong rows, the furthest off first. `chance` was given to what happened."""
        order = np.lexsort((chance, -self.error(actual, predicted)))
        return order[(actual != predicted)[order]]

    def bets(self, actual: np.ndarray, probabilities: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return each probability that calibration checks, whether it came true, and its bin."""
        happened = actual[:, None] == np.arange(probabilities.shape[1])
        return probabilities, happened, np.searchsorted(_TENTHS, probabilities)


@dataclass(frozen=True)
class Event:
    """The subject of a study that predicts a rare event. Its methods are those of `OrderedClasses`.

    Attributes
    ----------
    position : int
        Of the event among the study's classes.
    noun, case, cases : str
        The event, as in "expected a downgrade", "held one downgrade" and "Downgrades caught".
    seldom_likeliest : bool
        Whether models seldom call the event at all, so that a group of rows is better judged by
        its predicted rate than by its wrong calls.
    """

    position: int
    noun: str
    case: str
    cases: str
    seldom_likeliest: bool = False

    error_name = "Share of wrong calls"
    is_share = True

    def observed(self, actual: np.ndarray) -> np.ndarray:
        """Tell whether the event happened."""
        return actual == self.position

    def expected(self, probabilities: np.ndarray) -> np.ndarray:
        """Return the event's probability."""
        return probabilities[:, self.position]

    def forecast(self, predicted: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """Return the event's probability, which a group's observed rate is set against."""
        return self.expected(probabilities)

    def error(self, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """Tell which calls were wrong."""
        return predicted != actual

    def misses(self, actual: np.ndarray, predicted: np.ndarray, chance: np.ndarray) -> np.ndarray:
        """List the events that were not called, the least expected first."""
        order = np.argsort(chance, kind="stable")
        return order[(self.observed(actual) & (actual != predicted))[order]]

    def bets(self, actual: np.ndarray, probabilities: np.ndarray) -> tuple[np.ndarray, ...]:
        """Bin the event's probabilities by tenths of the rows, since most are near 0."""
        chances = self.expected(probabilities)
        bins = np.searchsorted(np.quantile(chances, _TENTHS), chances)
        return chances, self.observed(actual), bins


@dataclass(frozen=True, kw_only=True)
class Contest:
    """The models that a kind of study compares on held-out rows, and how it scores them.

    Attributes
    ----------
    subject : OrderedClasses or Event
        What the models predict.
    models : mapping
        Each model's name in tables, and how a sentence calls it.
    recommended : str
        What the recommended model is made of.
    baselines : collection of str
        The simple models that the saved one has to beat.
    measure : callable
        Gives each metric of a forecast, one value a resample.
    metrics : mapping
        The metrics that the report's tables show. Models are compared on the first.
    measure_name : str
        How a sentence calls that first metric.
    """

    subject: OrderedClasses | Event
    models: Mapping[str, str]
    recommended: str
    baselines: Collection[str]
    measure: Callable[[np.ndarray, Forecast, Resamples], Metrics]
    metrics: Mapping[str, Metric]
    measure_name: str

    @property
    def metric(self) -> str:
        """The metric on which models are compared."""
        return next(iter(self.metrics))
