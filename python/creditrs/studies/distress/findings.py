"""The findings of a distress study."""

import math
from collections.abc import Iterator
from itertools import combinations

from creditrs.errors import setting
from creditrs.judge.tables import SIGNIFICANCE
from creditrs.report import diagnostics
from creditrs.report.findings import events as event_findings
from creditrs.report.findings.events import ranking
from creditrs.report.scores import Scores
from creditrs.report.study import Finding
from creditrs.report.wording import SPLITS, fine, listed, p_value, percent, whole
from creditrs.studies.result import StudyResult

_PAPER_MODELS = ("isomap-rvm", "isomap-svm", "pca-rvm")
# An AUC that reaches this is more often a leak than skill.
_SUSPECT_AUC = 0.97


def find(result: StudyResult) -> Iterator[Finding]:
    """Yield the findings, the most important first."""
    scores = Scores(result)
    own = [*_time_to_event(scores), *_paper_models(scores)]
    return event_findings.find(scores, _describe, own, _SUSPECT_AUC)


def _describe(scores: Scores, split: str) -> str:
    if not scores.get(split=split).known:
        return "the model's ranking cannot be judged, as none of the rows, or all, were distressed."
    missed, alarmed, total = (
        percent(scores.get(metric, split).value)
        for metric in ("type_1_error", "type_2_error", "total_error")
    )
    return (
        f"{ranking(scores, split, 'a distressed firm above a healthy one')} At its cut-off it "
        f"missed {missed} of distressed cases (type I error) and flagged {alarmed} of healthy "
        f"ones (type II), so {total} of its calls were wrong."
    )


def _time_to_event(scores: Scores) -> Iterator[Finding]:
    if (table := scores.result.table("time_to_event")) is None:
        return
    table = table[(table["split"] == scores.split) & (table["model"] == scores.model)]
    if len(table) < 2:
        return
    first, last = table.iloc[0], table.iloc[-1]
    aucs = (
        f"{fine(row.auc)} ({fine(row.low)} to {fine(row.high)}) in year {row.year}"
        for row in table.itertuples()
    )
    text = (
        f"Of the distressed cases, {percent(first['events'] / table['events'].sum())} came in year "
        f"{first['year']} after the figures. The AUC was {listed(aucs)}."
    )
    # The years share their healthy rows, so adding their margins in squares errs on the safe side.
    margin = math.hypot(first["high"] - first["low"], last["high"] - last["low"]) / 2
    fades = bool(first["auc"] - last["auc"] > margin)
    if fades:
        text += (
            " So the overall figure overstates how early the model warns. To predict the later "
            f"cases alone, pass {setting('min_horizon', 12 * int(first['year']))}."
        )
    yield Finding("Time to the event", text, fades)


def _paper_models(scores: Scores) -> Iterator[Finding]:
    names = [name for name in _PAPER_MODELS if scores.get("total_error", model=name).known]
    if len(names) < 2:
        return
    tests = scores.result.mcnemar.set_index(["split", "model", "against"])
    rows = len(diagnostics.held_out(scores.result))
    wrong = [whole(rows * scores.get("total_error", model=name).value) for name in names]
    text = (
        f"On {SPLITS[scores.split]}, {listed(map(scores.named, names))} had AUCs of "
        f"{listed(fine(scores.get(model=name).value) for name in names)}, and made "
        f"{listed(wrong)} wrong calls in {whole(rows)}. "
    )
    clear = []
    for pair in combinations(names, 2):
        test = tests.loc[(scores.split, *pair)]
        if test["p_value"] <= SIGNIFICANCE:
            first_is_better = test["only_model_wrong"] < test["only_against_wrong"]
            fewer, more = map(scores.named, pair if first_is_better else reversed(pair))
            clear.append(f"{fewer} made fewer than {more} (p {p_value(test['p_value'])})")
    if clear:
        text += f"Beyond noise, by McNemar's test, {listed(clear)}."
    else:
        text += "By McNemar's test, the gaps in wrong calls are no more than noise."
    yield Finding("Isomap and the RVM", text)
