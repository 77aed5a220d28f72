"""The record that the studies which fit models share: scope, headlines, findings and sections."""

from collections.abc import Iterator, Sequence
from functools import partial

from creditrs.report import diagnostics
from creditrs.report.findings.models import Describe, Find, find
from creditrs.report.scores import Scores
from creditrs.report.study import (
    EXCLUDED,
    FINDINGS,
    SETTINGS,
    Contest,
    Headline,
    Kind,
    Metric,
    Section,
    Study,
)
from creditrs.report.wording import SPLITS, counted, day, fine_percent, fixed

ACCURACY = Metric("Accuracy", fine_percent, 1, "the share of rows given the right class")
BRIER = Metric(
    "Brier score", partial(fixed, digits=4), -1, "the mean squared error of the probability"
)

_CONSOLE_TOPICS = (
    *("Groups", "Unseen firms", "Later dates", "Random split", "Not rated", "Rivals"),
    *("Watchlist", "Time to the event", "Credit sense", "Contradicted signs"),
)
# As many as fit side by side on a page.
_HEADLINES = 4


def contest_kind(
    name: str,
    title: str,
    contest: Contest,
    describe: Describe,
    own: Find,
    first: Sequence[Section] = (),
    last: Sequence[Section] = (),
) -> Kind:
    """Make the record of a kind of study that fits models, whose report is about the saved one.

    `describe` puts that model's scores in words, and `own` gives the kind's further findings. Its
    own sections come `first`, after the findings, or `last`, after all that is said of the model.
    """
    sections = (
        *(FINDINGS, *first, Section("models", "Accuracy"), Section("inputs", "What matters")),
        Section("sense", "Credit sense", _has_main_numbers),
        Section("errors", "Errors and calibration"),
        Section("scorecard", "The scorecard", lambda result: "scorecard" in result.details),
        Section("drift", "Drift", diagnostics.cut),
        *last,
        Section("splits", "The other splits", _has_other_splits),
        *(Section("items", "Statement items", _from_statements), EXCLUDED, SETTINGS),
    )
    return Kind(
        name=name,
        title=title,
        package=f"creditrs.studies.{name}",
        scope=_scope,
        findings=partial(find, describe, own),
        sections=sections,
        headlines=_headlines,
        console_topics=_CONSOLE_TOPICS,
        contest=contest,
    )


def _from_statements(result: Study) -> bool:
    return bool(result.data.spec.statements.items)


def _has_other_splits(result: Study) -> bool:
    return len(diagnostics.splits(result)) > 1


def _has_main_numbers(result: Study) -> bool:
    return not diagnostics.credit_sense(result).empty


def _scope(result: Study) -> Iterator[str]:
    """Count the rows, firms and inputs that a study used, and give its period."""
    data = result.data
    rows = counted(len(data.frame), "row")
    if data.firm is not None:
        rows += f" of {counted(data.frame[data.firm].nunique(), 'firm')}"
    yield rows
    yield counted(len(data.inputs), "input")
    if data.date is not None:
        yield f"{day(data.frame[data.date].min())} to {day(data.frame[data.date].max())}"


def _headlines(result: Study) -> Iterator[Headline]:
    """Give the contest's headlines on the main split, and fill up from the next."""
    scores = Scores(result)
    second = "later_dates" if scores.split == "new_firms" else "new_firms_later_dates"
    wanted = [(s, *each) for s in (scores.split, second) for each in result.contest.headlines]
    for split, metric, write, caption in wanted[:_HEADLINES]:
        if (found := scores.get(metric, split)).known:
            caption = f"{caption.format_map(result.settings)} on {SPLITS[split]}"
            yield Headline(write(found.value), caption, f"95% interval {found.span(write)}")
