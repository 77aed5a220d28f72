"""Findings on whether a model can be believed: its credit sense, and results that are too good."""

from collections.abc import Iterable, Iterator

import pandas as pd

from creditrs.errors import setting
from creditrs.report import diagnostics
from creditrs.report.scores import Scores
from creditrs.report.study import UNSIGNED, Finding
from creditrs.report.wording import SPLITS, counted, fine, listed, percent

# A sentence names no more inputs than this. The report's table has the rest.
_NAMED = 4
# An input that orders this share of pairs on its own explains a suspect result.
_GIVES_IT_AWAY = 0.9
# If inputs without a sign carry more of the model than this, signs vouch for little of it.
_MOSTLY_FREE = 0.5


def credit_sense(scores: Scores) -> Iterator[Finding]:
    """Say what the signs are and cost, and which main inputs go the wrong way or have none."""
    table = diagnostics.credit_sense(scores.result)
    if table.empty:
        return
    signs = getattr(scores.result.model, "signs_", None)
    if signs:
        opening = (
            f"The model is held to a sign on {counted(len(signs), 'input')}: a worse value there "
            "never improves a firm's result."
        )
    else:
        cause = (
            "" if table["expected"].any() else " None of its main inputs is a ratio that has one."
        )
        opening = f"The model is held to no signs, so a worse figure may improve a result.{cause}"
    costly = scores.verdict(UNSIGNED, model="recommended") == "worse"
    sentences = [opening, *_cost(scores)]
    if costly and signs:
        sentences.append(
            f"To give up that promise for accuracy, pass {setting('monotonic', None)}."
        )
    yield Finding("Credit sense", " ".join(sentences), costly or not signs)
    yield from _wrong_way(scores, table)
    yield from _contradicted(scores, table[table["contradicted"]])
    yield from _without_sign(scores, table[table["expected"] == 0])


def _cost(scores: Scores) -> Iterator[str]:
    signed, free = scores.get(model="recommended"), scores.get(model=UNSIGNED)
    if not free.known:
        return
    verdict = {
        "better": "so they clearly help",
        "level": "a gap that may be chance",
        "worse": "so they clearly cost accuracy",
    }[scores.verdict(UNSIGNED, model="recommended")]
    whose = "its" if scores.model == "recommended" else "the recommended model's"
    yield (
        f"On {SPLITS[scores.split]}, {whose} {scores.contest.measure_name} was "
        f"{fine(signed.value)} with signs and {fine(free.value)} without, {verdict}."
    )


def _wrong_way(scores: Scores, table: pd.DataFrame) -> Iterator[Finding]:
    wrong = table["fitted"] == table["expected"].map({1: "worse", -1: "better"})
    if names := list(table["feature"][wrong & ~table["imposed"]]):
        text = (
            f"The model moves against credit sense with {_some(scores, names)}: a worse value "
            "improves a firm's result. The recommended model, with signs, cannot do that."
        )
        yield Finding("Wrong direction", text, True)


def _contradicted(scores: Scores, table: pd.DataFrame) -> Iterator[Finding]:
    if table.empty:
        return
    table = table.sort_values("cost", ascending=False, kind="stable")
    first = table.iloc[0]
    costs = (
        f"{scores.label(row.feature)} ({percent(row.cost)})"
        for row in table.head(_NAMED).itertuples()
    )
    text = (
        f"The data clearly runs against {counted(len(table), 'sign')}: {listed(costs)}. The figure "
        "is the share of the held-out squared error that goes with it. Such a ratio often "
        "stands in for something that the inputs lack, such as size. To free the sign, pass "
        f"{setting('monotonic', {first['feature']: 0})}."
    )
    yield Finding("Contradicted signs", text)


def _without_sign(scores: Scores, table: pd.DataFrame) -> Iterator[Finding]:
    if table.empty:
        return
    first, share = table["feature"].iloc[0], table["share"].sum()
    text = (
        f"No direction is expected of {_some(scores, table['feature'])}, with {percent(share)} of "
        "the model's contributions, so check the fitted ones. If more of an input should never be "
        f"worse, say so as in {setting('monotonic', {first: 1})}; -1 is never better."
    )
    yield Finding("Inputs without a sign", text, bool(share > _MOSTLY_FREE))


def _some(scores: Scores, names: Iterable[object]) -> str:
    return listed(map(scores.label, names), most=_NAMED)


def too_good(scores: Scores) -> Iterator[Finding]:
    """Warn of a skill that honest figures hardly ever reach, and name the input behind it."""
    metric, _, limit = scores.contest.skill
    # Ratings seldom move, so they are easy to predict for known firms at later dates.
    splits = [scores.split, "later_dates"] if scores.contest.subject.is_share else [scores.split]
    split = next((each for each in splits if scores.get(metric, each).value >= limit), None)
    if split is None:
        return
    alone = diagnostics.strength_alone(scores.result).iloc[0]
    if alone["concordance"] >= _GIVES_IT_AWAY:
        suspect = alone["feature"]
        cause = (
            f"The column {suspect} alone orders {percent(alone['concordance'])} of pairs rightly."
        )
    else:
        leading = diagnostics.drivers(scores.result)
        leading = leading[leading["feature"].isin(scores.result.data.inputs)].head(3)
        suspect = leading["feature"].iloc[0]
        shares = (f"{row.feature} ({percent(row.share)})" for row in leading.itertuples())
        cause = (
            f"No input does it alone; the model's contributions come most from {listed(shares)}."
        )
    text = (
        f"Financial figures seldom predict this well ({scores.contest.metrics[metric].name} "
        f"{fine(scores.get(metric, split).value)} on {SPLITS[split]}). {cause} Check that "
        f"{suspect} was known before the outcome, and was compiled in the same way for all firms. "
        f"If not, pass {setting('drop', [suspect])}."
    )
    yield Finding("Unusually good", text, True)
