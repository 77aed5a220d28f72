"""The findings of a rating study."""

from collections.abc import Iterator

from creditrs.judge.tables import SIGNIFICANCE
from creditrs.parameters import SCENARIOS
from creditrs.report import diagnostics
from creditrs.report.findings import models as common
from creditrs.report.findings.sense import credit_sense, too_good
from creditrs.report.scores import Scores
from creditrs.report.study import Finding
from creditrs.report.wording import (
    SPLITS,
    counted,
    fine,
    fixed,
    listed,
    percent,
    plural,
)
from creditrs.studies.result import StudyResult

_RANGE_AIM = 0.9
_FEW_FIRMS = 30
# Agreement this close takes another rating, or a copy of this one, among the inputs.
_SUSPECT_KAPPA = 0.95
_STOPPING_RULE = (
    "The paper's stopping rule can make selection look helpful: it ends a branch whenever the "
    "inputs drawn there show nothing, which weakens a forest most when it has many useless inputs."
)
_IF_BEATEN = {
    "last-rating": "The model is not shown earlier ratings: for a firm that has one, that rating "
    "is the better guide."
}


def find(result: StudyResult) -> Iterator[Finding]:
    """Yield the findings, the most important first."""
    scores = Scores(result)
    yield from common.performance(scores, _describe)
    yield from _weak_evidence(scores)
    yield from too_good(scores, "kappa", _SUSPECT_KAPPA, [scores.split])
    yield from common.baselines(scores, _IF_BEATEN)
    yield from common.flattery(scores, "accuracy", "accuracy", percent, _points)
    yield _what_matters(scores)
    yield from credit_sense(scores)
    yield from _selection(scores)
    yield from _certainty(scores)
    yield from common.drift(scores)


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


def _weak_evidence(scores: Scores) -> Iterator[Finding]:
    # Always giving the middle class can beat the commonest on mean error, but not on kappa.
    if (kappa := scores.get("kappa")).low <= 0:
        text = (
            f"On {SPLITS[scores.split]}, the model's grades do not clearly agree with the actual "
            f"ones more than chance would (kappa {fine(kappa.value)}, {kappa.span(fine)}), "
            "whichever baselines it beats."
        )
        yield Finding("No clear skill", text, True)
    data = scores.result.data
    firms = len(data.frame) if data.firm is None else data.frame[data.firm].nunique()
    if firms < _FEW_FIRMS:
        yield Finding(
            "Few firms", f"With only {firms} firms, figures and intervals are rough.", True
        )


def _points(higher: float, lower: float) -> str:
    return f"{round(100 * higher) - round(100 * lower)} points"


def _what_matters(scores: Scores) -> Finding:
    selection = scores.result.selection
    assert selection is not None
    ranked, inputs = selection[selection["null"].to_numpy(bool)], counted(len(selection), "input")
    if ranked.empty:
        text = f"Of {inputs}, none proved more important than chance."
    else:
        link = ", led by" if len(ranked) > 5 else ":"
        text = (
            f"Of {inputs}, {len(ranked)} proved more important than chance{link} "
            f"{listed(map(scores.label, ranked['feature'].head(5)))}. {_luck(scores)}"
        )
    return common.what_matters(scores, text, not ranked.empty)


def _luck(scores: Scores) -> str:
    if scores.result.settings["as_published"] and common.firms_repeat(scores):
        return "The published test shuffles rows, not firms, so many of them may be noise."
    return "An input that is only noise passes this test one time in twenty."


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
    yield Finding("Selection", f"{text}\n{_same_sets(scores.result)}".strip())


def _same_sets(result: StudyResult) -> str:
    assert result.selection is not None
    by_set: dict[bytes, list[str]] = {}
    for name in SCENARIOS:
        by_set.setdefault(result.selection[name].to_numpy(bool).tobytes(), []).append(name)
    clauses = []
    for names in by_set.values():
        size = int(result.selection[names[0]].sum())
        if size == 0:
            clauses.append(f"{listed(names)} {'keep' if names[1:] else 'keeps'} no input")
        elif names[1:]:
            same = f"{size} inputs" if size > 1 else "input"
            clauses.append(f"{listed(names)} keep the same {same}")
    return f"On all rows, {'; '.join(clauses)}." if clauses else ""


def _certainty(scores: Scores) -> Iterator[Finding]:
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
    yield Finding("Certainty", text, short)
