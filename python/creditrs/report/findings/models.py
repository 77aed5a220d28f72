"""Findings that all studies of models share. Each says only what the study's intervals support."""

import math
from collections.abc import Callable, Iterable, Iterator

from creditrs.credit.agencies import agency_column
from creditrs.report import diagnostics
from creditrs.report.findings.sense import credit_sense, too_good
from creditrs.report.scores import Estimate, Scores
from creditrs.report.study import UNSIGNED, Finding, Study
from creditrs.report.wording import (
    SPLITS,
    counted,
    day,
    fine,
    listed,
    percent,
    sentence_case,
)

# Describes the saved model's scores on a split, as sentences that follow a lead-in.
Describe = Callable[[Scores, str], str]
Find = Callable[[Scores], Iterable[Finding]]

# The weights of categories have no interval, so only a gap this wide is called one.
_CLEARLY_HEAVIER = 1.25
# With fewer firms than this, or fewer that have the event, figures are too rough to rely on.
_FEW_FIRMS = 30
_IF_BEATEN = {
    "last-rating": " The model is not shown earlier ratings: for a firm that has one, that rating "
    "is the better guide."
}


def find(describe: Describe, own: Find, result: Study) -> Iterator[Finding]:
    """Yield the findings, the most important first, with a kind's `own` in their place."""
    scores = Scores(result)
    yield from _performance(scores, describe)
    for more in (_weak_evidence, too_good, _baselines, _rivals, own):
        yield from more(scores)
    for more in (_flattery, _what_matters, credit_sense, drift):
        yield from more(scores)


def firms_repeat(scores: Scores) -> bool:
    """Tell whether any firm has several rows."""
    data = scores.result.data
    return data.firm is not None and not data.frame[data.firm].is_unique


def _performance(scores: Scores, describe: Describe) -> Iterator[Finding]:
    """Say how the saved model did on each split that tests it fairly, and which are missing."""
    data = scores.result.data
    tested = [split for split in scores.splits if scores.model in scores.models(split)]
    if "new_firms" in tested:
        yield Finding(
            "Unseen firms", f"On firms that it had not seen, {describe(scores, 'new_firms')}"
        )
    elif "random_rows" in tested:
        yield Finding(
            "Random split", f"On rows held out at random, {describe(scores, 'random_rows')}"
        )
        if not firms_repeat(scores):
            tested.append("new_firms")
    if data.firm is None:
        text = (
            "No firm column was named, so each row counted as a firm. If a firm can have several "
            "rows, these figures may be much too good: name the column (`firm`)."
        )
        yield Finding("Firms not named", text, True)
    if "later_dates" in tested:
        text = (
            f"Trained on the time before {day(diagnostics.cut(scores.result))} and tested from "
            f"then on, {describe(scores, 'later_dates')}"
        )
        if (strict := scores.get(split="new_firms_later_dates")).known and firms_repeat(scores):
            text += (
                f" For firms that were also unseen, the strictest test, the "
                f"{scores.contest.measure_name} was {fine(strict.value)} ({strict.span(fine)})."
            )
        yield Finding("Later dates", text)
    missing = [SPLITS[s] for s in ("new_firms", "later_dates") if s not in " ".join(tested)]
    if missing:
        text = f"The model was not tested on {' or on '.join(missing)}"
        if data.date is None and "new_firms" in tested:
            text += ", since no date column was named (`date`)"
        text += ". Nothing here shows how it would do there."
        if data.date is None and (advice := data.spec.roles.evidence.get("date")):
            text += f" {advice}"
        yield Finding("Not tested", text, True)


def _weak_evidence(scores: Scores) -> Iterator[Finding]:
    result, subject, split = scores.result, scores.contest.subject, SPLITS[scores.split]
    metric, by_chance, _ = scores.contest.skill
    if (skill := scores.get(metric)).low <= by_chance:
        text = (
            f"On {split}, the model is not clearly better than chance "
            f"({scores.contest.metrics[metric].name} {fine(skill.value)}, {skill.span(fine)}), "
            "whichever baselines it beats. Do not rely on its results."
        )
        yield Finding("No clear skill", text, True)
    rows = diagnostics.held_out(result)
    if subject.is_share:
        rows = rows[diagnostics.expectations(result, rows)[0]]
    # One event labels all of a firm's rows within the horizon, so firms are what counts.
    count, firms = rows["row"].nunique(), len(set(diagnostics.firms_of(result, rows)))
    if firms < _FEW_FIRMS:
        held = counted(count, subject.case) + f" of only {counted(firms, 'firm')}" * (firms < count)
        text = f"The test on {split} held {held}, so its figures and intervals are rough."
        yield Finding("Few events" if subject.is_share else "Few firms", text, True)


def _standing(scores: Scores, rivals: list[str], split: str) -> str:
    """Say which of `rivals` the saved model beat, matched and lost to, with their scores."""
    metric, by_chance, _ = scores.contest.skill
    phrases = {
        # The intervals leave out the luck of training, which is all that separates models of noise.
        "better": "was ahead of" if scores.get(metric, split).low <= by_chance else "clearly beat",
        "level": "was not clearly different from",
        "worse": "clearly lost to",
    }
    sentences = []
    for verdict, phrase in phrases.items():
        names = [
            f"{scores.named(rival)} ({fine(scores.get(split=split, model=rival).value)})"
            for rival in rivals
            if scores.verdict(rival, split) == verdict
        ]
        sentences += (
            [f"{phrase} {listed(names, 'or' if verdict == 'level' else 'and')}."] if names else []
        )
    own = f"{scores.contest.measure_name} {fine(scores.get(split=split).value)}"
    return f"On {SPLITS[split]}, the model ({own}) {' It '.join(sentences)}"


def _fair_splits(scores: Scores) -> list[str]:
    return [split for split in scores.splits if split in ("new_firms", "later_dates")] or [
        scores.split
    ]


def _baselines(scores: Scores) -> Iterator[Finding]:
    """Compare the saved model with the baselines, and with the best other model if that beat it."""
    lines, caution = [], False
    for split in _fair_splits(scores):
        ours = (name for name in scores.models(split, ["own", "paper"]) if name != UNSIGNED)
        ahead = [name for name in ours if scores.verdict(name, split) == "worse"]
        ahead.sort(key=lambda name: -abs(scores.gap(name, split).value))
        simple = [
            name for name in scores.models(split, ["baseline"]) if scores.gap(name, split).known
        ]
        if verdicts := {name: scores.verdict(name, split) for name in simple + ahead[:1]}:
            advice = (_IF_BEATEN.get(name, "") for name in simple if verdicts[name] == "worse")
            lines.append(_standing(scores, list(verdicts), split) + "".join(advice))
            caution |= set(verdicts.values()) != {"better"}
    if lines:
        yield Finding("Against baselines", "\n".join(lines), caution)


def _rivals(scores: Scores) -> Iterator[Finding]:
    rivals = {
        split: [name for name in scores.models(split, ["rival"]) if scores.gap(name, split).known]
        for split in _fair_splits(scores)
    }
    if lines := [_standing(scores, names, split) for split, names in rivals.items() if names]:
        if scores.result.model.uses_history:
            lines.append("Rivals saw each row alone, and the model also its firm's earlier rows.")
        yield Finding("Rivals", "\n".join(lines))


def _flattery(scores: Scores) -> Iterator[Finding]:
    """Say how much higher a random split would have put the first headline."""
    metric, write, _ = scores.contest.headlines[0]
    random, unseen = (scores.get(metric, split) for split in ("random_rows", "new_firms"))
    if scores.result.data.firm is not None and random.known and unseen.known:
        name = "accuracy" if metric == "accuracy" else scores.contest.measure_name
        text = f"A random split of the rows would have put the {name} of the model at "
        yield Finding("Random split", text + flattered(random, unseen, write))


def flattered(random: Estimate, unseen: Estimate, write: Callable[[float], str]) -> str:
    """End a sentence on a figure of the random split by setting it against that of unseen firms."""
    # The two splits test different rows, so their margins add as for independent samples.
    margin = math.hypot(random.high - random.low, unseen.high - unseen.low) / 2
    gain, points = (
        random.value - unseen.value,
        round(100 * random.value) - round(100 * unseen.value),
    )
    verdict = "gap may be chance" if gain > 0 else "does not flatter"
    if gain > margin:
        verdict = (
            f"flatters by {points} points" if write is percent else f"flatters by {fine(gain)}"
        )
    return f"{write(random.value)}, against {write(unseen.value)} on unseen firms: that {verdict}."


def _what_matters(scores: Scores) -> Iterator[Finding]:
    ranked = diagnostics.drivers(scores.result).query("share > 0")["feature"]
    if ranked.empty:
        yield Finding("What matters", "No input moves the model's results.", True)
        return
    text = f"The model's results move most with {listed(map(scores.label, ranked.head(5)))}."
    yield Finding("What matters", f"{text}\n{' '.join(_categories(scores))}".strip())


def _categories(scores: Scores) -> Iterator[str]:
    table = diagnostics.category_weights(scores.result).query("category != 'other'")
    if len(table) > 1 and len(top := table.query("weight > 0")["category"].head(3)):
        rest = f", followed by {listed(top.iloc[1:])}" if len(top) > 1 else ""
        yield f"Among the recognised categories of ratios, {top.iloc[0]} weighs most{rest}."
    risks = diagnostics.category_weights(scores.result, "risk")
    both = risks[risks["risk"].isin(["business", "financial"])]
    if len(both) == 2 and both["weight"].iloc[0] > 0:
        first, second = (
            f"{row.risk} risk ({counted(row.features, 'ratio')})" for row in both.itertuples()
        )
        wide = both["weight"].iloc[0] > _CLEARLY_HEAVIER * both["weight"].iloc[1]
        verb = "weighs more than" if wide else "weighs about as much as"
        yield f"{sentence_case(first)} {verb} {second}."


def drift(scores: Scores) -> Iterator[Finding]:
    """Say whether the inputs changed between the training period and the test period."""
    if (cut := diagnostics.cut(scores.result)) is None:
        return
    table, data = diagnostics.drift(scores.result), scores.result.data
    # Which agencies rated in a period says nothing of the firms, and the model reads the agency.
    is_agency = table["feature"].isin([agency_column(data.frame[data.inputs])])
    agencies_moved, table = (table["drift"][is_agency] != "none").any(), table[~is_agency]
    large, moderate = (table["feature"][table["drift"] == size] for size in ("large", "moderate"))
    moved, verb = (large, "widely") if len(large) else (moderate, "moderately")
    if moved.empty:
        text = f"No input clearly shifted between the rows before {day(cut)} and those after."
    else:
        text = (
            f"Of {counted(len(table), 'input')}, {len(moved)} shifted {verb} between the rows "
            f"before {day(cut)} and those after{', most of all' if len(moved) > 3 else ':'} "
            f"{listed(map(scores.label, moved.head(3)))}."
        )
    if agencies_moved:
        text += " That leaves aside the mix of agencies, which changed."
    yield Finding("Drift", text, len(large) > 0)
