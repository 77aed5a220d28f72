"""The findings of the studies of rare events: downgrades and distress."""

from collections.abc import Iterable, Iterator

from creditrs.report import diagnostics
from creditrs.report.findings import models as common
from creditrs.report.findings.sense import credit_sense, too_good
from creditrs.report.scores import Scores
from creditrs.report.study import Finding
from creditrs.report.wording import (
    SPLITS,
    counted,
    fine,
    fine_percent,
    listed,
    percent,
)

# With events at fewer firms than this, an AUC is too rough to rely on.
_FEW_EVENTS = 30


def find(
    scores: Scores, describe: common.Describe, own: Iterable[Finding], suspect_auc: float
) -> Iterator[Finding]:
    """Yield the findings, the most important first, with a kind's `own` in their place.

    Honest figures hardly ever reach `suspect_auc`.
    """
    yield from common.performance(scores, describe)
    yield from _no_skill(scores)
    yield from _few_events(scores)
    yield from too_good(scores, scores.metric, suspect_auc, [scores.split, "later_dates"])
    yield from common.baselines(scores)
    yield from own
    yield from common.flattery(scores, scores.metric, scores.contest.measure_name, fine, _gain)
    yield _what_matters(scores)
    yield from credit_sense(scores)
    yield _certainty(scores)
    yield from common.drift(scores)


def _gain(higher: float, lower: float) -> str:
    return fine(higher - lower)


def _what_matters(scores: Scores) -> Finding:
    ranked = diagnostics.drivers(scores.result).query("share > 0")
    text = "No input moves the model's results."
    if len(ranked):
        leading = map(scores.label, ranked["feature"].head(5))
        text = f"The model's results move most with {listed(leading)}."
    return common.what_matters(scores, text, len(ranked) > 0)


def ranking(scores: Scores, split: str, pair: str) -> str:
    """Put the AUC in words. `pair` says which of two firms should rank above the other."""
    auc = scores.get(split=split)
    text = (
        f"the model ranked {pair} in {percent(auc.value)} of such pairs (AUC {fine(auc.value)}, "
        f"95% interval {auc.span(fine)})"
    )
    return text + ("." if auc.low > 0.5 else ", which is not clearly better than a coin.")


def _no_skill(scores: Scores) -> Iterator[Finding]:
    if scores.get().low <= 0.5:
        text = (
            f"On {SPLITS[scores.split]}, the model's ranking is not clearly better than chance. "
            "Do not rely on the firms that it puts first."
        )
        yield Finding("No clear skill", text, True)


def _few_events(scores: Scores) -> Iterator[Finding]:
    rows = diagnostics.held_out(scores.result)
    cases = rows[diagnostics.expectations(scores.result, rows)[0].astype(bool)]
    # One event labels all of a firm's rows within the horizon, so firms are what counts.
    count, firms = cases["row"].nunique(), len(set(diagnostics.firms_of(scores.result, cases)))
    if firms < _FEW_EVENTS:
        held = counted(count, scores.contest.subject.case)
        held += f" of only {counted(firms, 'firm')}" if firms < count else ""
        text = f"The test on {SPLITS[scores.split]} held {held}"
        yield Finding("Few events", f"{text}, so its figures and intervals are rough.", True)


def _certainty(scores: Scores) -> Finding:
    result = scores.result
    rows = diagnostics.held_out(result)
    happened, given = diagnostics.expectations(result, rows)
    text = (
        f"On {SPLITS[scores.split]}, the model expected {scores.contest.subject.noun} in "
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
