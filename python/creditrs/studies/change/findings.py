"""The findings of a change study."""

from collections.abc import Iterator

from creditrs.report.findings import events as event_findings
from creditrs.report.findings.events import ranking
from creditrs.report.scores import Scores
from creditrs.report.study import Finding
from creditrs.report.wording import listed, percent
from creditrs.studies.result import StudyResult

# An AUC that reaches this is more often a leak than skill.
_SUSPECT_AUC = 0.95


def find(result: StudyResult) -> Iterator[Finding]:
    """Yield the findings, the most important first."""
    scores = Scores(result)
    return event_findings.find(scores, _describe, _watchlist(scores), _SUSPECT_AUC)


def _describe(scores: Scores, split: str) -> str:
    if not scores.get(split=split).known:
        return "the model's ranking cannot be judged, as none of the rows, or all, were downgraded."
    caught = scores.get("top_tenth_capture", split)
    return (
        f"{ranking(scores, split, 'a firm about to be downgraded above one that was not')} "
        f"Its riskiest tenth of rows held {percent(caught.value)} of the downgrades "
        f"({caught.span(percent)}); a random tenth would hold 10%."
    )


def _watchlist(scores: Scores) -> Iterator[Finding]:
    watchlist, counts = scores.result.watchlist, scores.result.class_counts.set_index("class")
    if watchlist is None or watchlist["p_downgrade"].nunique() < 2:
        return
    top = watchlist.head(3)
    names = top["name"].astype(object).fillna(top["firm"]) if "name" in top else top["firm"]
    rows = zip(names, top["rating"], top["p_downgrade"], strict=True)
    firms = listed(f"{name} ({rating}, {percent(chance)})" for name, rating, chance in rows)
    share = counts.loc["downgrade", "rows"] / counts["rows"].sum()
    text = (
        f"Of the rated firms with recent figures, the likeliest to be downgraded are {firms}. "
        f"Over the whole study, {percent(share)} of known outcomes were downgrades."
    )
    yield Finding("Watchlist", text)
