"""Findings that all three studies share. Each says only what the study's intervals support."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from creditrs.report.scores import Scores
from creditrs.report.wording import (
    BASELINES,
    MEASURES,
    METRICS,
    MODELS,
    SPLITS,
    counted,
    day,
    listed,
    percent,
    sentence_case,
)
from creditrs.studies import diagnostics

# Describes the saved model's scores on a split, as sentences that follow a lead-in.
Describe = Callable[[Scores, str], str]

# A random split is compared on the figure that people quote.
_QUOTED = {"rating": "accuracy", "change": "downgrade_auc", "distress": "auc"}


class Finding(NamedTuple):
    """A few plain sentences on one topic. `caution` marks those that limit the model's use."""

    topic: str
    text: str
    caution: bool = False


def named(model: str) -> str:
    """Name a model in words."""
    return MODELS.get(model, model)


def performance(scores: Scores, describe: Describe) -> Iterator[Finding]:
    """Say how the saved model did on each split that tests it fairly, and which are missing."""
    data, tested = (
        scores.result.data,
        [s for s in scores.splits if scores.model in scores.models(s)],
    )
    if "new_firms" in tested:
        text = f"On firms that it had not seen, {describe(scores, 'new_firms')}"
        if data.firm is None:
            text += (
                " No firm column was named, so each row counted as a firm. If a firm has several "
                "rows, these figures are too good: name the column (--firm)."
            )
        yield Finding("Unseen firms", text)
    elif "random_rows" in tested:
        text = f"On rows held out at random, {describe(scores, 'random_rows')}"
        yield Finding("Random split", text)
    if "later_dates" in tested:
        text = (
            f"Trained on the time before {day(diagnostics.cut(scores.result))} and tested from "
            f"then on, {describe(scores, 'later_dates')}"
        )
        if (strict := scores.get(split="new_firms_later_dates")).known and data.firm is not None:
            write = METRICS[scores.metric].write
            text += (
                f" For firms that were also unseen, the strictest test, the "
                f"{MEASURES[scores.result.kind]} was {write(strict.value)} ({strict.span(write)})."
            )
        yield Finding("Later dates", text)
    missing = [SPLITS[s] for s in ("new_firms", "later_dates") if s not in tested]
    if missing:
        text = f"The model was not tested on {' or on '.join(missing)}"
        if data.date is None and "new_firms" in tested:
            text += ", since no date column was named (--date)"
        yield Finding("Not tested", f"{text}. Nothing here shows how it would do there.", True)


def standing(scores: Scores, rivals: list[str], split: str, model: str = "") -> str:
    """Say which of `rivals` a model beat, matched and lost to, with their scores."""
    write = METRICS[scores.metric].write
    phrases = {
        "better": "clearly better than",
        "level": "not clearly different from",
        "worse": "clearly worse than",
    }
    clauses = []
    for verdict, phrase in phrases.items():
        names = [
            f"{named(rival)} ({write(scores.get(split=split, model=rival).value)})"
            for rival in rivals
            if scores.verdict(rival, split, model) == verdict
        ]
        clauses += [f"{phrase} {listed(names)}"] if names else []
    own = write(scores.get(split=split, model=model).value)
    return f"{MEASURES[scores.result.kind]} of {own} is {'; it is '.join(clauses)}."


def baselines(scores: Scores) -> Iterator[Finding]:
    """Compare the saved model with the baselines, and name any other model that beat it."""
    sentences, verdicts = [], set()
    fair = [split for split in scores.splits if split in ("new_firms", "later_dates")]
    for split in fair or scores.splits[:1]:
        compared = [name for name in scores.models(split) if scores.gap(name, split).known]
        if rivals := [name for name in compared if name in BASELINES]:
            sentences.append(f"On {SPLITS[split]}, the model's {standing(scores, rivals, split)}")
        verdicts |= {scores.verdict(name, split) for name in rivals}
        if "last-rating" in rivals and scores.verdict("last-rating", split) == "worse":
            sentences.append(
                "The model is not shown earlier ratings: for a firm that has one, that rating "
                "is the better guide."
            )
        others = [name for name in compared if name not in BASELINES]
        if ahead := [named(name) for name in others if scores.verdict(name, split) == "worse"]:
            verdicts.add("worse")
            sentences.append(f"On {SPLITS[split]}, {listed(ahead)} did clearly better than it.")
    if sentences:
        yield Finding(
            "Against baselines",
            " ".join(sentences),
            "better" not in verdicts or "worse" in verdicts,
        )


def flattery(scores: Scores) -> Iterator[Finding]:
    """Say how much better a random split would have looked than unseen firms."""
    metric = _QUOTED[scores.result.kind]
    pairs = (
        (model, scores.get(metric, "random_rows", model), scores.get(metric, "new_firms", model))
        for model in (scores.model, "forest")
    )
    found = next((pair for pair in pairs if pair[1].known and pair[2].known), None)
    if found is None:
        return
    model, random, unseen = found
    write = percent if metric == "accuracy" else METRICS[metric].write
    measure = "accuracy" if metric == "accuracy" else MEASURES[scores.result.kind]
    whose = "" if model == scores.model else f" for {named(model)}"
    text = (
        f"A random split of the rows would have shown{whose} {'a' if measure[0] == 'd' else 'an'} "
        f"{measure} of {write(random.value)}, against {write(unseen.value)} on unseen firms. "
    )
    # The two splits test different rows, so their margins add as for independent samples.
    margin = math.hypot(random.high - random.low, unseen.high - unseen.low) / 2
    if (gain := random.value - unseen.value) > margin:
        size = f"{100 * gain:.0f} points" if metric == "accuracy" else write(gain)
        text += f"It flatters by {size}"
        counts = scores.result.data
        repeats = counts.firm is not None and counts.frame[counts.firm].duplicated().any()
        text += ", as the same firms are on both sides of it." if repeats else "."
    else:
        text += "It would not clearly have flattered the model."
    yield Finding("Random split", text)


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
            text = f"Of {inputs}, none is more important than it would be by chance."
        else:
            verb = "is" if len(ranked) == 1 else "are"
            link = ", led by" if len(ranked) > 5 else ":"
            text = (
                f"Of {inputs}, {len(ranked)} {verb} more important than chance would make "
                f"{'it' if len(ranked) == 1 else 'them'}{link} {listed(ranked['feature'].head(5))}."
            )
    if len(ranked):
        text = " ".join([text, *_categories(scores)])
    yield Finding("What matters", text, ranked.empty)


def _categories(scores: Scores) -> Iterator[str]:
    table = diagnostics.category_weights(scores.result).query("category != 'other'")
    if len(table) > 1 and len(top := table.query("weight > 0")["category"].head(3)):
        rest = f", followed by {listed(top.iloc[1:])}" if len(top) > 1 else ""
        yield f"Among the categories of ratios, {top.iloc[0]} weighs most{rest}."
    risks = diagnostics.category_weights(scores.result, "risk").set_index("risk")["weight"]
    both = risks[risks.index.isin(["business", "financial"])]
    if len(both) == 2 and both.iloc[0] > 0:
        # These weights have no interval, so only a wide gap is called one.
        verb = (
            "weighs more than" if both.iloc[0] > 1.25 * both.iloc[1] else "weighs about as much as"
        )
        yield f"{sentence_case(both.index[0])} risk {verb} {both.index[1]} risk."


def calibration(scores: Scores) -> str:
    """Say how far the probabilities were from what happened, on the main split."""
    error = scores.get("calibration_error").value
    return (
        f"its probabilities differed from how often outcomes happened by {100 * error:.1f} "
        "percentage points on average."
    )


def drift(scores: Scores) -> Iterator[Finding]:
    """Say whether the inputs changed between the training period and the test period."""
    if (cut := diagnostics.cut(scores.result)) is None:
        return
    table = diagnostics.drift(scores.result)
    large, moderate = (table["feature"][table["drift"] == size] for size in ("large", "moderate"))
    moved, verb = (large, "widely") if len(large) else (moderate, "moderately")
    if moved.empty:
        text = f"No input shifted notably between the rows before {day(cut)} and those after."
    else:
        text = (
            f"Of {counted(len(table), 'input')}, {len(moved)} shifted {verb} between the rows "
            f"before {day(cut)} and those after{', most of all' if len(moved) > 3 else ':'} "
            f"{listed(moved.head(3))}."
        )
    yield Finding("Drift", text, len(large) > 0)
