"""The few lines with which the console sums up a study."""

from collections.abc import Iterator

from creditrs.report.findings import summarize
from creditrs.studies.engine.kind import Finding, Verdict
from creditrs.studies.engine.result import StudyResult

# The report lists the rest.
_COLUMNS_NAMED = 8


def summary(result: StudyResult) -> Iterator[str]:
    """Yield an opening line, the notes, the main findings, and all that limit the model's use."""
    kind = result.record
    yield f"{kind.title}: {', '.join(kind.scope(result))}."
    yield from _left_out(result)
    yield from result.notes
    for finding in summarize(result):
        if finding.caution or kind.console_topics is None or finding.topic in kind.console_topics:
            yield f"{_lead_in(finding)}{finding.text}"


def _lead_in(finding: Finding) -> str:
    if isinstance(finding, Verdict):
        return f"{finding.topic} [{finding.ruling}] "
    return f"{finding.topic} [caution] " if finding.caution else ""


def _left_out(result: StudyResult) -> Iterator[str]:
    excluded = result.excluded
    if rows := (excluded["kind"] == "row").sum():
        yield f"Rows left out: {rows:,}."
    columns = excluded["name"][excluded["kind"] == "column"]
    if len(columns):
        more = f" and {len(columns) - _COLUMNS_NAMED} more" if len(columns) > _COLUMNS_NAMED else ""
        yield f"Columns left out: {', '.join(map(str, columns.head(_COLUMNS_NAMED)))}{more}."
