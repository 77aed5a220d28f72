"""The record of the rating study: its metrics, findings and report."""

from collections.abc import Iterator

import pandas as pd

from creditrs.errors import setting
from creditrs.judge.answers import Subject
from creditrs.judge.tables import SIGNIFICANCE
from creditrs.parameters import SCENARIOS
from creditrs.report import diagnostics, frame
from creditrs.report.findings.models import firms_repeat, flattered
from creditrs.report.scores import Scores
from creditrs.report.study import Contest, Finding, Metric, Section, Study
from creditrs.report.wording import (
    SPLITS,
    counted,
    fine,
    fine_percent,
    fixed,
    listed,
    percent,
    plural,
)

_RANGE_AIM = 0.9
_MANY_NOT_RATED = 0.1
_STOPPING_RULE = (
    "The paper's stopping rule can make selection look helpful: it ends a branch whenever the "
    "inputs drawn there show nothing, which weakens a forest most when it has many useless inputs."
)


def _describe(scores: Scores, split: str) -> str:
    step, accuracy = scores.result.settings["step"], scores.get("accuracy", split)
    near = f", and was within one {step} for {percent(scores.get('within_one', split).value)}"
    notches = f", or {fixed(scores.get('mean_notch_error', split).value)} notches"
    return (
        f"the model gave the right {step} for {percent(accuracy.value)} of rows (95% interval "
        f"{accuracy.span(percent)}){near if len(scores.result.classes) > 2 else ''}. "
        f"Its mean error was {fine(scores.get(split=split).value)} {plural(step)}"
        f"{'' if step == 'notch' else notches}."
    )


def _find(scores: Scores) -> Iterator[Finding]:
    yield from _not_rated(scores)
    yield _certainty(scores)
    if _has_selection(scores.result):
        yield _important_inputs(scores)
        yield from _selection(scores)
    random, unseen = (
        scores.get("likeliest_accuracy", s, "forest") for s in ("random_rows", "new_firms")
    )
    if firms_repeat(scores) and random.known and unseen.known:
        text = "The paper's random split of the rows puts the accuracy of the forest's vote at "
        yield Finding("The paper's split", text + flattered(random, unseen, percent))


def _not_rated(scores: Scores) -> Iterator[Finding]:
    table = scores.result.predictions
    tested = table[(table["split"] == scores.split) & (table["model"] == scores.model)]
    rows = tested[~tested["rated"]]
    if rows.empty:
        return
    firms = len(set(diagnostics.firms_of(scores.result, rows)))
    count, share = rows["row"].nunique(), len(rows) / len(tested)
    text = (
        f"On {SPLITS[scores.split]}, the model did not rate {counted(count, 'row')} "
        f"of {counted(firms, 'firm')} ({percent(share)} of those tested), as too small or too "
        "incomplete. No model's figures include them; predictions.csv marks them. To judge every "
        f"row, pass {setting('limits', False)}."
    )
    yield Finding("Not rated", text, share > _MANY_NOT_RATED)


def _certainty(scores: Scores) -> Finding:
    rows, covered = diagnostics.held_out(scores.result), scores.get("range_coverage")
    given = diagnostics.chance_of(scores.result, rows, "predicted").mean()
    text = (
        f"On average the model gave its own grade a probability of {percent(given)}, and that "
        f"grade was right for {percent(scores.get('accuracy').value)} of rows."
    )
    short = covered.high < _RANGE_AIM
    if covered.known:
        step, width = scores.result.settings["step"], scores.get("range_width").value
        text = (
            f"On {SPLITS[scores.split]}, the model's range of grades held the actual {step} for "
            f"{percent(covered.value)} of rows ({covered.span(percent)}), "
            f"{'short of' if short else 'against'} an aim of {percent(_RANGE_AIM)}. "
            f"The range spans {fixed(width, 1)} {plural(step)} on average. {text}"
        )
    notches = scores.get("notch_coverage")
    if notches.known and scores.result.settings["step"] != "notch":
        short |= notches.high < _RANGE_AIM
        text += (
            f"\nIts range of notches spans {fixed(scores.get('notch_range_width').value, 1)} on "
            f"average, and held the actual one for {percent(notches.value)} of rows "
            f"({notches.span(percent)})."
        )
    return Finding("Certainty", text, short)


def _important_inputs(scores: Scores) -> Finding:
    selection = scores.result.details["selection"]
    passed = selection["feature"][selection["null"].to_numpy(bool)]
    text = f"Of {counted(len(selection), 'input')}, {len(passed) or 'none'} proved more important "
    text += "than chance to the forest"
    if len(passed):
        luck = "An input that is only noise passes this test one time in twenty"
        if scores.result.settings["as_published"] and firms_repeat(scores):
            luck = "The published test shuffles rows, not firms, so many of them may be noise"
        link = ", led by" if len(passed) > 5 else ":"
        text += f"{link} {listed(map(scores.label, passed.head(5)))}. {luck}"
    return Finding("Important inputs", f"{text}.")


def _selection(scores: Scores) -> Iterator[Finding]:
    gaps = {name: scores.gap("forest", model=f"forest+{name}") for name in SCENARIOS}
    gaps = {name: gap for name, gap in gaps.items() if gap.known}
    if not gaps:
        return

    def scenarios(verdict: str, split: str = "") -> list[str]:
        return [n for n in gaps if scores.verdict("forest", split, f"forest+{n}") == verdict]

    def with_errors(names: list[str]) -> str:
        return listed(f"{n} ({fine(scores.get(model=f'forest+{n}').value)})" for n in names)

    better, worse = scenarios("better"), scenarios("worse")
    # Several scenarios were tried, so the best has to pass a stricter test.
    sure = any(gaps[name].p_value * len(gaps) <= SIGNIFICANCE for name in better)
    if better:
        text = "Selecting inputs helped." if sure else "Selecting inputs may have helped."
    else:
        text = f"Selecting inputs did not {'help' if worse else 'clearly help'}."
    changes = [f"fell clearly with {with_errors(better)}"] if better else []
    changes += [f"rose clearly with {with_errors(worse)}"] if worse else []
    text += (
        f" On {SPLITS[scores.split]}, the forest's mean error was "
        f"{fine(scores.get(model='forest').value)} with all inputs, and "
        f"{' but '.join(changes) or 'no scenario changed it by more than chance could'}."
    )
    if better and not sure:
        text += f" With {len(gaps)} scenarios tried, such a gain can be luck."
    if scores.result.settings["as_published"]:
        text += f" {_STOPPING_RULE}"
    if scores.split != "later_dates":
        for verdict, verb in (("better", "lowered"), ("worse", "raised")):
            if names := scenarios(verdict, "later_dates"):
                text += f" On later dates, {listed(names)} clearly {verb} the error."
    yield Finding("Selection", f"{text}\n{_same_sets(scores.result.details['selection'])}".strip())


def _same_sets(selection: pd.DataFrame) -> str:
    by_set: dict[bytes, list[str]] = {}
    for name in SCENARIOS:
        by_set.setdefault(selection[name].to_numpy(bool).tobytes(), []).append(name)
    clauses = []
    for names in by_set.values():
        size = int(selection[names[0]].sum())
        if size == 0:
            clauses.append(f"{listed(names)} {'keep' if names[1:] else 'keeps'} no input")
        elif names[1:]:
            same = f"{size} inputs" if size > 1 else "input"
            clauses.append(f"{listed(names)} keep the same {same}")
    return f"On all rows, {'; '.join(clauses)}." if clauses else ""


def _has_selection(result: Study) -> bool:
    return "stability" in result.details


CONTEST = Contest(
    subject=Subject(),
    metrics={
        "mean_class_error": Metric("Mean error", fine, -1, "the mean number of steps off"),
        "mean_notch_error": Metric("Notch error", fixed, -1, "the mean number of notches off"),
        "accuracy": frame.ACCURACY,
        "within_one": Metric("Within one", fine_percent, 1, "the share at most one step off"),
        "kappa": Metric("Kappa", fine, 1, "agreement beyond chance, with quadratic weights"),
    },
    measure_name="mean error",
    further=(
        *("ranked_probability_score", "range_coverage", "range_width"),
        *("notch_coverage", "notch_range_width", "likeliest_accuracy"),
    ),
    headlines=(
        ("accuracy", percent, "right {step}"),
        ("within_one", percent, "within one {step}"),
        ("mean_notch_error", fixed, "mean error in notches"),
    ),
    # Agreement of 0.95 takes another rating, or a copy of this one, among the inputs.
    skill=("kappa", 0, 0.95),
)
_PAPER = Section(
    "paper",
    "The paper's forest and its selection",
    _has_selection,
    ("Important inputs", "Selection", "The paper's split"),
)
RATING = frame.contest_kind("rating", "Rating study", CONTEST, _describe, _find, last=[_PAPER])
