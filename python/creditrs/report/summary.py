"""What the console says of a study: paragraphs under headings."""

from collections.abc import Iterator
from typing import NamedTuple

from creditrs.report.findings import summarize
from creditrs.report.study import Study

# For each reason. The report lists the rest.
_COLUMNS_NAMED = 5


class Passage(NamedTuple):
    """A heading and the paragraphs under it. A `caution` limits the model's use."""

    heading: str
    paragraphs: list[str]
    caution: bool = False


def summary(result: Study) -> Iterator[Passage]:
    """Yield what was studied, the main findings and all that limit the model's use, and notes."""
    kind = result.record
    yield Passage(f"{kind.title}: {', '.join(kind.scope(result))}.", list(_left_out(result)))
    for finding in summarize(result):
        if finding.caution or kind.console_topics is None or finding.topic in kind.console_topics:
            heading = f"{finding.topic} [{finding.mark}]" if finding.mark else finding.topic
            yield Passage(heading, finding.text.splitlines(), finding.caution)
    if result.notes:
        yield Passage("Keep in mind", [f"- {note}" for note in result.notes])


def _left_out(result: Study) -> Iterator[str]:
    excluded = result.excluded
    if rows := (excluded["kind"] == "row").sum():
        yield f"Rows left out: {rows:,}."
    columns = excluded[excluded["kind"] == "column"].groupby("reason", sort=False, observed=True)
    if groups := [f"{_some(list(names))} ({reason})" for reason, names in columns["name"]]:
        yield f"Columns left out: {'; '.join(groups)}."


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _COLUMNS_NAMED} more" if len(names) > _COLUMNS_NAMED else ""
    return ", ".join(map(str, names[:_COLUMNS_NAMED])) + more
