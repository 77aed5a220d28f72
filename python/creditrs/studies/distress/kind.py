"""The record of the distress study: its metrics, findings and report."""

import math
from collections.abc import Iterator
from itertools import combinations

from creditrs.errors import setting
from creditrs.judge.answers import Subject
from creditrs.judge.tables import SIGNIFICANCE
from creditrs.report import diagnostics, frame
from creditrs.report.findings.events import certainty, ranking
from creditrs.report.scores import Scores
from creditrs.report.study import Contest, Finding, Metric, Section, Study
from creditrs.report.wording import SPLITS, fine, fine_percent, listed, p_value, percent, whole

_PAPER_MODELS = ("isomap-rvm", "isomap-svm", "pca-rvm")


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


def _find(scores: Scores) -> Iterator[Finding]:
    yield from _time_to_event(scores)
    yield certainty(scores)
    yield from _paper_models(scores)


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


def _has_timing(result: Study) -> bool:
    return "time_to_event" in result.details


CONTEST = Contest(
    subject=Subject(1, "distress", "distressed case", "Distressed firms"),
    metrics={
        "auc": Metric(
            "AUC", fine, 1, "the chance that a distressed firm is ranked above a healthy one"
        ),
        "type_1_error": Metric("Type I error", fine_percent, -1, "distressed firms called healthy"),
        "type_2_error": Metric(
            "Type II error", fine_percent, -1, "healthy firms called distressed"
        ),
        "total_error": Metric("Total error", fine_percent, -1, "all wrong calls"),
        "brier": frame.BRIER,
    },
    measure_name="AUC",
    further=(),
    headlines=(
        ("auc", fine, "AUC"),
        ("type_1_error", percent, "of distress missed"),
        ("type_2_error", percent, "of the healthy flagged"),
    ),
    skill=("auc", 0.5, 0.97),
)
_SECTIONS = (
    Section("timing", "Time to the event", _has_timing),
    Section("paper", "The paper's Isomap and RVM", topics=["Isomap and the RVM"]),
)
DISTRESS = frame.contest_kind(
    "distress", "Distress study", CONTEST, _describe, _find, last=_SECTIONS
)
