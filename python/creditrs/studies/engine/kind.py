"""The record of a kind of study: all that the engine, report, writer and console know of it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

from creditrs.studies.engine.contest import Contest

if TYPE_CHECKING:
    from creditrs.studies.engine.result import StudyResult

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
    the report's shared sections.
    """

    name: str
    title: str
    when: "Callable[[StudyResult], object] | None" = None


FINDINGS = Section("findings", "Findings")
EXCLUDED = Section("excluded", "Data and what was left out")
SETTINGS = Section("settings", "Settings")


@dataclass(frozen=True, kw_only=True)
class Kind:
    """One kind of study. A result carries its record, so the functions here must be picklable.

    Attributes
    ----------
    name, title : str
        As in ``StudyResult.kind``, and as the report is headed.
    package : str
        The kind's folder, which holds ``templates/`` and ``charts.py``. Templates reach the
        latter as ``own``. A template ``intro.html`` there leads into the findings.
    tables : sequence of str
        What is written as CSV: fields of the result, or keys of its `details`.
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
        The models and metrics of a kind that fits models and tests them on held-out rows.
    """

    name: str
    title: str
    package: str
    tables: Sequence[str]
    scope: "Callable[[StudyResult], Iterable[str]]"
    findings: "Callable[[StudyResult], Iterable[Finding]]"
    sections: Sequence[Section]
    headlines: "Callable[[StudyResult], Iterable[Headline]] | None" = None
    console_topics: Collection[str] | None = None
    contest: Contest | None = None
