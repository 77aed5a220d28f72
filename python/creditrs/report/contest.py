"""How a kind of study that fits models judges them: what they predict, and by which metrics."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from creditrs.judge.answers import Subject


class Metric(NamedTuple):
    """How a metric is shown. `sign` is +1 where more is better, and -1 where less is."""

    name: str
    write: Callable[[float], str]
    sign: int
    meaning: str


@dataclass(frozen=True, kw_only=True)
class Contest:
    """The models that a kind of study compares on held-out rows, and how it scores them.

    Attributes
    ----------
    subject : Subject
        What the models predict.
    models : mapping
        Each model's name in tables, and how a sentence calls it.
    recommended : str
        What the recommended model is made of.
    baselines : collection of str
        The simple models that the saved one has to beat.
    measured : sequence of str
        The judge's metrics that are worked out.
    metrics : mapping
        The metrics that the report's tables show. Models are compared on the first.
    measure_name : str
        How a sentence calls that first metric.
    """

    subject: Subject
    models: Mapping[str, str]
    recommended: str
    baselines: Collection[str]
    measured: Sequence[str]
    metrics: Mapping[str, Metric]
    measure_name: str

    @property
    def metric(self) -> str:
        """The metric on which models are compared."""
        return next(iter(self.metrics))
