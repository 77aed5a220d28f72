"""The record of the change study: its metrics, findings and report."""

from collections.abc import Iterator

from creditrs.judge.answers import Subject
from creditrs.report import frame
from creditrs.report.findings.events import certainty, ranking
from creditrs.report.scores import Scores
from creditrs.report.study import Contest, Finding, Metric, Section
from creditrs.report.wording import fine, fine_percent, listed, percent


def _describe(scores: Scores, split: str) -> str:
    if not scores.get(split=split).known:
        return "the model's ranking cannot be judged, as none of the rows, or all, were downgraded."
    caught = scores.get("top_tenth_capture", split)
    return (
        f"{ranking(scores, split, 'a firm about to be downgraded above one that was not')} "
        f"Its riskiest tenth of rows held {percent(caught.value)} of the downgrades "
        f"({caught.span(percent)}); a random tenth would hold 10%."
    )


def _find(scores: Scores) -> Iterator[Finding]:
    yield from _watchlist(scores)
    yield certainty(scores)


def _watchlist(scores: Scores) -> Iterator[Finding]:
    watchlist = scores.result.details["watchlist"]
    counts = scores.result.class_counts.set_index("class")
    if watchlist["p_downgrade"].nunique() < 2:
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


CONTEST = Contest(
    subject=Subject(0, "a downgrade", "downgrade", "Downgrades", seldom_likeliest=True),
    metrics={
        "downgrade_auc": Metric(
            "Downgrade AUC", fine, 1, "the chance that a downgraded row is ranked above another"
        ),
        "top_tenth_capture": Metric(
            "Caught in top tenth", fine_percent, 1, "the share of downgrades in the riskiest tenth"
        ),
        "upgrade_auc": Metric("Upgrade AUC", fine, 1, "the same for upgrades"),
        "brier": frame.BRIER,
        "accuracy": frame.ACCURACY,
    },
    measure_name="downgrade AUC",
    further=("within_one", "mean_class_error", "kappa"),
    headlines=(
        ("downgrade_auc", fine, "downgrade AUC"),
        ("top_tenth_capture", percent, "of downgrades in the top tenth"),
    ),
    skill=("downgrade_auc", 0.5, 0.95),
)
CHANGE = frame.contest_kind(
    "change", "Rating-change study", CONTEST, _describe, _find, [Section("watchlist", "Watchlist")]
)
