"""All that the report knows of a study: its tables, and the record of its kind."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, Literal, NamedTuple, Self, TypeVar

import pandas as pd

from creditrs.data.dataset import Dataset
from creditrs.data.excluded import combine
from creditrs.data.spec.record import Spec
from creditrs.errors import InputError
from creditrs.judge.answers import Subject

# The recommended model, fitted without signs.
UNSIGNED = "no-signs"
_ABSENT: Any = None

T = TypeVar("T")
Role = Literal["own", "rival", "baseline", "paper"]
Ruling = Literal["passed", "failed", "cannot tell"]


class Finding(NamedTuple):
    """Plain sentences on one topic, a paragraph a line. A `caution` limits the model's use."""

    topic: str
    text: str
    caution: bool = False

    @property
    def mark(self) -> str:
        """The word that stands beside the topic, if any."""
        return "caution" if self.caution else ""


class Verdict(Finding):
    """A finding that answers a question. Unless its `ruling` is ``"passed"``, it is a caution."""

    ruling: Ruling

    def __new__(cls, topic: str, text: str, ruling: Ruling) -> Self:
        """Make the finding, which unpacks into the same three parts as any other."""
        verdict = super().__new__(cls, topic, text, ruling != "passed")
        verdict.ruling = ruling
        return verdict

    @property
    def mark(self) -> str:
        """The ruling."""
        return self.ruling

    def __getnewargs__(self) -> tuple[str, str, Ruling]:
        return self.topic, self.text, self.ruling


class Headline(NamedTuple):
    """A figure that heads the report, already written, with a caption and a smaller note."""

    figure: str
    caption: str
    note: str = ""


class Section(NamedTuple):
    """A part of the report, shown unless `when` says that the result has nothing for it.

    Its template is ``<name>.html`` in the kind's own ``templates`` folder or, failing that, among
    the report's shared sections. The findings with its `topics` stand there, not at the top.
    """

    name: str
    title: str
    when: "Callable[[Study], object] | None" = None
    topics: Collection[str] = ()


FINDINGS = Section("findings", "Findings")
EXCLUDED = Section("excluded", "Data and what was left out")
SETTINGS = Section("settings", "Settings")


class Metric(NamedTuple):
    """How a metric is shown. `sign` is +1 where more is better, and -1 where less is."""

    name: str
    write: Callable[[float], str]
    sign: int
    meaning: str


class Entrant(NamedTuple):
    """How a sentence calls one of a study's models, and in what role it took part."""

    title: str
    role: Role


@dataclass(frozen=True, kw_only=True)
class Contest:
    """How a kind of study that fits models scores them on held-out rows.

    Attributes
    ----------
    subject : Subject
        What the models predict.
    metrics : mapping
        The metrics that the report's tables show. Models are compared on the first.
    measure_name : str
        How a sentence calls that first metric.
    further : sequence of str
        The judge's other metrics that are worked out.
    headlines : sequence of (metric, write, caption)
        The figures that open the report. A caption may name the study's ``{step}``.
    skill : (metric, float, float)
        The metric that shows skill, its value by chance, and one that is more often a leak.
    """

    subject: Subject
    metrics: Mapping[str, Metric]
    measure_name: str
    further: Sequence[str]
    headlines: Sequence[tuple[str, Callable[[float], str], str]]
    skill: tuple[str, float, float]

    @property
    def metric(self) -> str:
        """The metric on which models are compared."""
        return next(iter(self.metrics))

    @property
    def measured(self) -> list[str]:
        """All the metrics that are worked out."""
        return [*self.metrics, *self.further, "calibration_error"]


@dataclass(frozen=True, kw_only=True)
class Kind:
    """One kind of study. A result carries its record, so the functions here must be picklable.

    Attributes
    ----------
    name, title : str
        As in ``StudyResult.kind``, and as the report is headed.
    package : str
        The kind's folder, which holds ``templates/`` and perhaps ``charts.py``. Templates
        reach that as ``own``. A template ``intro.html`` there leads into the findings.
    scope : callable
        Gives the phrases under the title, such as ``"2,029 rows of 593 firms"``.
    findings : callable
        Gives the findings, the most important first.
    sections : sequence of Section
        The report, from top to bottom.
    headlines : callable, optional
        Gives the figures above the findings.
    console_topics : collection of str, optional
        The findings that the console prints beside every caution. By default it prints all.
    contest : Contest, optional
        The metrics of a kind that fits models and tests them on held-out rows.
    """

    name: str
    title: str
    package: str
    scope: "Callable[[Study], Iterable[str]]"
    findings: "Callable[[Study], Iterable[Finding]]"
    sections: Sequence[Section]
    headlines: "Callable[[Study], Iterable[Headline]] | None" = None
    console_topics: Collection[str] | None = None
    contest: Contest | None = None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Study:
    """The tables of a finished study. `StudyResult` describes them, and adds ways to write them."""

    record: Kind
    settings: dict[str, Any]
    notes: list[str] = field(default_factory=list)
    excluded: pd.DataFrame = field(default_factory=lambda: combine([]))
    classes: list[str] = field(default_factory=list)
    # Every study that fits models has these, and the code that they share takes them for granted.
    data: Dataset = _ABSENT
    metrics: pd.DataFrame = _ABSENT
    predictions: pd.DataFrame = _ABSENT
    comparisons: pd.DataFrame = _ABSENT
    mcnemar: pd.DataFrame = _ABSENT
    calibration: pd.DataFrame = _ABSENT
    folds: pd.DataFrame = _ABSENT
    class_counts: pd.DataFrame = _ABSENT
    model: Any = None
    spec: Spec | None = None
    entrants: dict[str, Entrant] = field(default_factory=dict)
    details: dict[str, pd.DataFrame] = field(default_factory=dict)
    groups: Mapping[str, "Study"] = field(default_factory=dict)
    _remembered: dict[str, Any] = field(default_factory=dict, init=False)

    @property
    def kind(self) -> str:
        """The name of the kind of study."""
        return self.record.name

    @property
    def contest(self) -> Contest:
        """The models that the study compared, and its metrics."""
        if self.record.contest is None:
            raise InputError(f"A {self.kind} study fits no models, so it has none to look into.")
        return self.record.contest

    @property
    def matches(self) -> pd.DataFrame | None:
        """With a file of ratings: each firm, how it was found there, and its rated rows."""
        return None if self.data is None or "group" in self.settings else self.data.matches

    @property
    def listed(self) -> pd.DataFrame | None:
        """With share prices: each firm, its rows with signals, and its first and last price."""
        return None if self.data is None or "group" in self.settings else self.data.listed

    def table(self, name: str) -> pd.DataFrame | None:
        """Return the table called `name`, from `details` or else from the fields."""
        return self.details.get(name, getattr(self, name, None))

    def needed(self, name: str) -> pd.DataFrame:
        """Return a table of one study without groups, or say why there is none."""
        self.require_single()
        if (table := self.table(name)) is None:
            raise InputError(f"This {self.kind} study has no {name.replace('_', ' ')}.")
        return table

    def require_single(self) -> None:
        """Refuse a study with ``by``, whose groups have their own classes and models."""
        if self.groups:
            first = next(iter(self.groups))
            raise InputError(f"This study has groups. Pass one, such as result.groups[{first!r}].")

    def __repr__(self) -> str:
        return f"<{self.kind} study: {', '.join(self.record.scope(self))}>"


def remembered(compute: Callable[[Study], T]) -> Callable[[Study], T]:
    """Work something costly out once a study: findings, charts and the console all ask for it."""
    key = f"{compute.__module__}.{compute.__qualname__}"

    @wraps(compute)
    def recall(result: Study) -> T:
        if key not in result._remembered:
            result._remembered[key] = compute(result)
        return result._remembered[key].copy()

    return recall
