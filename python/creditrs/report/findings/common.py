"""Findings that all three studies share. Each says only what the study's intervals support."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from creditrs.report.scores import Scores
from creditrs.report.wording import (
    BASELINES,
    MEASURES,
    MODELS,
    SPLITS,
    counted,
    day,
    fine,
    listed,
    percent,
    sentence_case,
)
from creditrs.studies import diagnostics

# Describes the saved model's scores on a split, as sentences that follow a lead-in.
Describe = Callable[[Scores, str], str]


class Finding(NamedTuple):
    """Plain sentences on one topic, a paragraph a line. A `caution` limits the model's use."""

    topic: str
    text: str
    caution: bool = False


def named(model: str) -> str:
    """Name a model in words."""
    return MODELS.get(model, model)


def _firms_repeat(scores: Scores) -> bool:
    data = scores.result.data
    return data.firm is not None and not data.frame[data.firm].is_unique


def performance(scores: Scores, describe: Describe) -> Iterator[Finding]:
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
        if not _firms_repeat(scores):
            tested.append("new_firms")
    if data.firm is None:
        text = (
            "No firm column was named, so each row counted as a firm. If a firm can have several "
            "rows, these figures may be much too good: name the column (--firm)."
        )
        yield Finding("Firms not named", text, True)
    if "later_dates" in tested:
        text = (
            f"Trained on the time before {day(diagnostics.cut(scores.result))} and tested from "
            f"then on, {describe(scores, 'later_dates')}"
        )
        if (strict := scores.get(split="new_firms_later_dates")).known and _firms_repeat(scores):
            text += (
                f" For firms that were also unseen, the strictest test, the "
                f"{MEASURES[scores.result.kind]} was {fine(strict.value)} ({strict.span(fine)})."
            )
        yield Finding("Later dates", text)
    missing = [SPLITS[s] for s in ("new_firms", "later_dates") if s not in " ".join(tested)]
    if missing:
        text = f"The model was not tested on {' or on '.join(missing)}"
        if data.date is None and "new_firms" in tested:
            text += ", since no date column was named (--date)"
        yield Finding("Not tested", f"{text}. Nothing here shows how it would do there.", True)


def _standing(scores: Scores, rivals: list[str], split: str) -> str:
    """Say which of `rivals` the saved model beat, matched and lost to, with their scores."""
    phrases = {
        "better": "clearly beat",
        "level": "was not clearly different from",
        "worse": "clearly lost to",
    }
    sentences = []
    for verdict, phrase in phrases.items():
        names = [
            f"{named(rival)} ({fine(scores.get(split=split, model=rival).value)})"
            for rival in rivals
            if scores.verdict(rival, split) == verdict
        ]
        sentences += (
            [f"{phrase} {listed(names, 'or' if verdict == 'level' else 'and')}."] if names else []
        )
    own = f"{MEASURES[scores.result.kind]} {fine(scores.get(split=split).value)}"
    return f"On {SPLITS[split]}, the model ({own}) {' It '.join(sentences)}"


def baselines(scores: Scores) -> Iterator[Finding]:
    """Compare the saved model with the baselines, and with the best other model if that beat it."""
    lines, caution = [], False
    fair = [split for split in scores.splits if split in ("new_firms", "later_dates")]
    for split in fair or scores.splits[:1]:
        verdicts = {
            name: scores.verdict(name, split)
            for name in scores.models(split)
            if scores.gap(name, split).known
        }
        ahead = [name for name in verdicts if name not in BASELINES and verdicts[name] == "worse"]
        ahead.sort(key=lambda name: -abs(scores.gap(name, split).value))
        rivals = [name for name in verdicts if name in BASELINES] + ahead[:1]
        if not rivals:
            continue
        lines.append(_standing(scores, rivals, split))
        caution |= any(verdicts[name] != "better" for name in rivals)
        if verdicts.get("last-rating") == "worse":
            lines[-1] += (
                " The model is not shown earlier ratings: for a firm that has one, that rating "
                "is the better guide."
            )
    if lines:
        yield Finding("Against baselines", "\n".join(lines), caution)


def flattery(scores: Scores) -> Iterator[Finding]:
    """Say how much better a random split would have looked than unseen firms."""
    if scores.result.data.firm is None:
        return
    rating = scores.result.kind == "rating"
    metric, write = ("accuracy", percent) if rating else (scores.metric, fine)
    measure = "accuracy" if rating else MEASURES[scores.result.kind]
    sentences: list[str] = []
    for model in dict.fromkeys([scores.model, "forest"]):
        random, unseen = (
            scores.get(metric, split, model) for split in ("random_rows", "new_firms")
        )
        if not (random.known and unseen.known):
            continue
        # The two splits test different rows, so their margins add as for independent samples.
        margin = math.hypot(random.high - random.low, unseen.high - unseen.low) / 2
        gain = random.value - unseen.value
        size = (
            f"{round(100 * random.value) - round(100 * unseen.value)} points"
            if rating
            else fine(gain)
        )
        unclear = "gap may be chance" if gain > 0 else "does not flatter"
        verdict = f"flatters by {size}" if gain > margin else unclear
        figures = f"{write(random.value)}, against {write(unseen.value)} on unseen firms"
        if not sentences:
            whose = "the model" if model == scores.model else named(model)
            sentences.append(
                f"A random split of the rows would have put the {measure} of {whose} at {figures}: "
                f"that {verdict}."
            )
        elif gain > margin:
            sentences.append(f"For {named(model)} it gives {figures}, which {verdict}.")
    if sentences:
        yield Finding("Random split", " ".join(sentences))


def what_matters(scores: Scores) -> Iterator[Finding]:
    """Name the inputs and categories that weigh most, and set business against financial risk."""
    result = scores.result
    if result.selection is None:
        ranked = diagnostics.drivers(result).query("share > 0")
        text = (
            f"The model's results move most with {listed(ranked['feature'].head(5))}."
            if len(ranked)
            else "No input moves the model's results."
        )
    else:
        ranked = result.selection[result.selection["null"].to_numpy(bool)]
        inputs = counted(len(result.selection), "input")
        if ranked.empty:
            text = f"Of {inputs}, none proved more important than chance."
        else:
            link = ", led by" if len(ranked) > 5 else ":"
            text = (
                f"Of {inputs}, {len(ranked)} proved more important than chance{link} "
                f"{listed(ranked['feature'].head(5))}. {_luck(scores)}"
            )
    if len(ranked):
        text = f"{text}\n{' '.join(_categories(scores))}".strip()
    yield Finding("What matters", text, ranked.empty)


def _luck(scores: Scores) -> str:
    if scores.result.settings["as_published"] and _firms_repeat(scores):
        return "The published test shuffles rows, not firms, so many of them may be noise."
    return "An input that is only noise passes this test one time in twenty."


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
        # These weights have no interval, so only a wide gap is called one.
        wide = both["weight"].iloc[0] > 1.25 * both["weight"].iloc[1]
        verb = "weighs more than" if wide else "weighs about as much as"
        yield f"{sentence_case(first)} {verb} {second}."


def drift(scores: Scores) -> Iterator[Finding]:
    """Say whether the inputs changed between the training period and the test period."""
    if (cut := diagnostics.cut(scores.result)) is None:
        return
    table = diagnostics.drift(scores.result)
    large, moderate = (table["feature"][table["drift"] == size] for size in ("large", "moderate"))
    moved, verb = (large, "widely") if len(large) else (moderate, "moderately")
    if moved.empty:
        text = f"No input clearly shifted between the rows before {day(cut)} and those after."
    else:
        text = (
            f"Of {counted(len(table), 'input')}, {len(moved)} shifted {verb} between the rows "
            f"before {day(cut)} and those after{', most of all' if len(moved) > 3 else ':'} "
            f"{listed(moved.head(3))}."
        )
    yield Finding("Drift", text, len(large) > 0)
