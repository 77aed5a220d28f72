"""The findings of the studies of rare events: downgrades and distress."""

from collections.abc import Iterator
from itertools import combinations

from creditrs.report.findings import common
from creditrs.report.findings.common import Finding, named
from creditrs.report.scores import Scores
from creditrs.report.wording import (
    EVENTS,
    SPLITS,
    counted,
    fine,
    fine_percent,
    listed,
    p_value,
    percent,
    whole,
)
from creditrs.studies import diagnostics

PAPER_MODELS = ("isomap-rvm", "isomap-svm", "pca-rvm")
_FEW_EVENTS = 30
_SUSPECT_AUC = 0.98


def find(scores: Scores) -> Iterator[Finding]:
    """Yield the findings, most important first."""
    result = scores.result
    yield from common.performance(scores, _change if result.kind == "change" else _distress)
    yield from _few_events(scores)
    yield from _too_good(scores)
    yield from common.baselines(scores)
    yield from _watchlist(scores) if result.kind == "change" else _paper_models(scores)
    yield from common.flattery(scores)
    yield from common.what_matters(scores)
    yield _certainty(scores)
    yield from common.drift(scores)


def _ranking(scores: Scores, split: str, pair: str) -> str:
    auc = scores.get(split=split)
    text = (
        f"the model ranked {pair} in {percent(auc.value)} of such pairs (AUC {fine(auc.value)}, "
        f"95% interval {auc.span(fine)})"
    )
    return text + ("." if auc.low > 0.5 else ", which is not clearly better than a coin.")


def _change(scores: Scores, split: str) -> str:
    if not scores.get(split=split).known:
        return "the model's ranking cannot be judged, as none of the rows, or all, were downgraded."
    caught = scores.get("top_tenth_capture", split)
    return (
        f"{_ranking(scores, split, 'a firm about to be downgraded above one that was not')} "
        f"Its riskiest tenth of rows held {percent(caught.value)} of the downgrades "
        f"({caught.span(percent)}); a random tenth would hold 10%."
    )


def _distress(scores: Scores, split: str) -> str:
    if not scores.get(split=split).known:
        return "the model's ranking cannot be judged, as none of the rows, or all, were distressed."
    missed, alarmed, total = (
        percent(scores.get(metric, split).value)
        for metric in ("type_1_error", "type_2_error", "total_error")
    )
    return (
        f"{_ranking(scores, split, 'a distressed firm above a healthy one')} At its cut-off it "
        f"missed {missed} of distressed cases (type I error) and flagged {alarmed} of healthy "
        f"ones (type II), so {total} of its calls were wrong."
    )


def _few_events(scores: Scores) -> Iterator[Finding]:
    noun = "downgrade" if scores.result.kind == "change" else "distressed case"
    rows = diagnostics.held_out(scores.result)
    count = rows["row"][diagnostics.events(scores.result, rows)[0]].nunique()
    if count < _FEW_EVENTS:
        text = f"The test on {SPLITS[scores.split]} held {counted(count, noun)}"
        yield Finding("Few events", f"{text}, so its figures and intervals are rough.", True)


def _too_good(scores: Scores) -> Iterator[Finding]:
    if scores.get().low > _SUSPECT_AUC:
        text = (
            "Ratios seldom separate firms this well. Check that the leading inputs were known "
            "before the event, and were compiled in the same way for all firms."
        )
        yield Finding("Unusually good", text, True)


def _certainty(scores: Scores) -> Finding:
    result = scores.result
    rows = diagnostics.held_out(result)
    happened, given = diagnostics.events(result, rows)
    text = (
        f"On {SPLITS[scores.split]}, the model expected {EVENTS[result.kind]} in "
        f"{fine_percent(given.mean())} of rows, and it came in {fine_percent(happened.mean())}"
    )
    surprise = happened - given
    biased = bool(
        abs(surprise.mean()) > diagnostics.margin(surprise, diagnostics.firms_of(result, rows))
    )
    if biased:
        text += f": it clearly {'understated' if surprise.mean() > 0 else 'overstated'} the risk"
    gap = 100 * scores.get("calibration_error").value
    text += (
        f". Within each tenth of risk, the two differed by {gap:.1f} percentage points on average."
    )
    return Finding("Certainty", text, biased)


def _watchlist(scores: Scores) -> Iterator[Finding]:
    watchlist, counts = scores.result.watchlist, scores.result.class_counts.set_index("class")
    if watchlist is None or watchlist["p_downgrade"].nunique() < 2:
        return
    top = watchlist[~watchlist["stale"]].head(3)
    firms = listed(f"{r.firm} ({r.rating}, {percent(r.p_downgrade)})" for r in top.itertuples())
    share = counts.loc["downgrade", "rows"] / counts["rows"].sum()
    text = (
        f"Of the firms with recent figures, the likeliest to be downgraded are {firms}. "
        f"Over the whole study, {percent(share)} of known outcomes were downgrades."
    )
    yield Finding("Watchlist", text)


def _paper_models(scores: Scores) -> Iterator[Finding]:
    names = [name for name in PAPER_MODELS if scores.get("total_error", model=name).known]
    if len(names) < 2:
        return
    tests = scores.result.mcnemar.set_index(["split", "model", "against"])
    rows = len(diagnostics.held_out(scores.result))
    wrong = [whole(rows * scores.get("total_error", model=name).value) for name in names]
    text = (
        f"On {SPLITS[scores.split]}, {listed(map(named, names))} had AUCs of "
        f"{listed(fine(scores.get(model=name).value) for name in names)}, and made "
        f"{listed(wrong)} wrong calls in {whole(rows)}. "
    )
    clear = []
    for pair in combinations(names, 2):
        test = tests.loc[(scores.split, *pair)]
        if test["p_value"] <= 0.05:
            fewer, more = pair[
                :: 1 if test["only_model_wrong"] < test["only_against_wrong"] else -1
            ]
            clear.append(
                f"{named(fewer)} made fewer than {named(more)} (p {p_value(test['p_value'])})"
            )
    if clear:
        text += f"Beyond noise, by McNemar's test, {listed(clear)}."
    else:
        text += "By McNemar's test, the gaps in wrong calls are no more than noise."
    yield Finding("Isomap and the RVM", text)
