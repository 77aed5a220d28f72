"""What the studies of rare events say alike: of downgrades, and of distress."""

from creditrs.report import diagnostics
from creditrs.report.scores import Scores
from creditrs.report.study import Finding
from creditrs.report.wording import SPLITS, fine, fine_percent, percent


def ranking(scores: Scores, split: str, pair: str) -> str:
    """Put the AUC in words. `pair` says which of two firms should rank above the other."""
    auc = scores.get(split=split)
    text = (
        f"the model ranked {pair} in {percent(auc.value)} of such pairs (AUC {fine(auc.value)}, "
        f"95% interval {auc.span(fine)})"
    )
    return text + ("." if auc.low > 0.5 else ", which is not clearly better than a coin.")


def certainty(scores: Scores) -> Finding:
    """Say whether the event came as often as the model expected."""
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
