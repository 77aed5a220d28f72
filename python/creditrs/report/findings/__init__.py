"""What a study found, in plain sentences."""

from collections.abc import Iterator

import pandas as pd

from creditrs.report import diagnostics
from creditrs.report.scores import Scores
from creditrs.report.study import Finding, Study, remembered
from creditrs.report.wording import SPLITS, counted, listed

# Of what was left out for one reason, so many are named.
_EXAMPLES, _EXAMPLES_ON_SCREEN = 5, 3


@remembered
def summarize(result: Study) -> list[Finding]:
    """Return the findings that open the report.

    Parameters
    ----------
    result : StudyResult

    Returns
    -------
    list of Finding
        Named tuples ``topic, text, caution``, the most important first.
    """
    if result.groups:
        return list(_across_groups(result))
    return list(result.record.findings(result))


def summary(result: Study) -> Iterator[Finding]:
    """Yield what the console may say: the scope, the main findings, and every caution."""
    kind, omitted = result.record, left_out(result, _EXAMPLES_ON_SCREEN)
    columns, rows = (omitted[omitted["kind"] == each] for each in ("column", "row"))
    total = rows["count"].sum()
    lines = [f"Rows left out: {total:,}. Most often: {why}." for why in rows["reason"][:1]]
    if reasons := [f"{each.names} ({each.reason})" for each in columns.itertuples()]:
        lines.append(f"Columns left out: {'; '.join(reasons)}.")
    yield Finding(f"{kind.title}: {', '.join(kind.scope(result))}.", "\n".join(lines))
    for finding in summarize(result):
        if finding.caution or kind.console_topics is None or finding.topic in kind.console_topics:
            yield finding


def left_out(result: Study, most_columns: int = 100) -> pd.DataFrame:
    """Count what was left out by kind and reason, the commonest first, with some of its names."""
    groups = result.excluded.groupby(["kind", "reason"], sort=False, observed=True)["name"]
    most = {"column": most_columns, "row": _EXAMPLES}
    records = [(*key, len(names), listed(names, most=most[key[0]])) for key, names in groups]
    table = pd.DataFrame(records, columns=["kind", "reason", "count", "names"])
    return table.sort_values(["kind", "count"], ascending=[True, False])


def _across_groups(result: Study) -> Iterator[Finding]:
    contest, split = result.contest, diagnostics.splits(result)[0]
    metric = contest.metrics[contest.metric]
    text = f"Each value of {result.settings['by']} was studied on its own, with its own model: "
    text += f"{counted(len(result.groups), 'group')} in all."
    scored = {name: Scores(group).get(split=split) for name, group in result.groups.items()}
    ranked = sorted((each.value, name) for name, each in scored.items() if each.known)
    if len(ranked) > 1:
        (low, lowest), (high, highest) = ranked[0], ranked[-1]
        measure = contest.measure_name
        text += (
            f" On {SPLITS[split]}, the {measure} runs from {metric.write(low)} in {lowest} to "
            f"{metric.write(high)} in {highest}."
        )
        if scored[lowest].high >= scored[highest].low:
            text += " Their intervals overlap, so the difference may be chance."
        if len({tuple(group.classes) for group in result.groups.values()}) > 1:
            text += " The groups have different classes, so their errors are not on one scale."
    yield Finding("Groups", text)
    cautions: dict[str, list[str]] = {}
    for name, group in result.groups.items():
        for finding in summarize(group):
            if finding.caution:
                cautions.setdefault(finding.topic, []).append(name)
    if cautions:
        lines = ["These findings limit a group's model; each group's own findings say how."]
        for topic, names in cautions.items():
            where = "every group" if len(names) == len(result.groups) else listed(names)
            lines.append(f"{topic}: {where}.")
        yield Finding("Cautions", "\n".join(lines), True)
