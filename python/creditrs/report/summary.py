"""The few lines with which the console sums up a study."""

from creditrs.report.findings import summarize
from creditrs.report.wording import TITLES, counted
from creditrs.studies.engine.result import StudyResult

_TOPICS = {"Groups", "Unseen firms", "Later dates", "Random split", "Watchlist"}


def summary(result: StudyResult) -> list[str]:
    """Return an opening line, then the main findings and all that limit the model's use."""
    data, columns = result.data, result.excluded["name"][result.excluded["kind"] == "column"]
    lines = [
        f"{TITLES[result.kind]}: {len(data.frame):,} of {counted(data.n_rows, 'row')} and "
        f"{counted(len(data.inputs), 'input')} used."
    ]
    if len(columns):
        more = f" and {len(columns) - 8} more" if len(columns) > 8 else ""
        lines.append(f"Columns left out: {', '.join(map(str, columns.head(8)))}{more}.")
    shown = [each.text for each in summarize(result) if each.caution or each.topic in _TOPICS]
    return [*lines, *data.notes, *shown]
