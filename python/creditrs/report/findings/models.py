"""Findings that all studies of models share. Each says only what the study's intervals support."""

import math
from collections.abc import Callable, Iterator, Mapping

from creditrs.credit.agencies import agency_column
from creditrs.report import diagnostics
from creditrs.report.scores import Scores
from creditrs.report.study import UNSIGNED, Finding
from creditrs.report.wording import (
    SPLITS,
    counted,
    day,
    fine,
    listed,
    sentence_case,
)

# Describes the saved model's scores on a split, as sentences that follow a lead-in.
Describe = Callable[[Scores, str], str]

# The weights of categories have no interval, so only a gap this wide is called one.
_CLEARLY_HEAVIER = 1.25


def firms_repeat(scores: Scores) -> bool:
    """Tell whether any firm has several rows."""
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
            f"{scores.named(rival)} ({fine(scores.get(split=split, model=rival).value)})"
            for rival in rivals
            if scores.verdict(rival, split) == verdict
        ]
        sentences += (
            [f"{phrase} {listed(names, 'or' if verdict == 'level' else 'and')}."] if names else []
        )
    own = f"{scores.contest.measure_name} {fine(scores.get(split=split).value)}"
    return f"On {SPLITS[split]}, the model ({own}) {' It '.join(sentences)}"


def baselines(scores: Scores, if_beaten: Mapping[str, str] | None = None) -> Iterator[Finding]:
    """Compare the saved model with the baselines, and with the best other model if that beat it.

    `if_beaten` has a sentence to add for a rival that beats the model.
    """
    lines, caution, simple = [], False, scores.contest.baselines
    fair = [split for split in scores.splits if split in ("new_firms", "later_dates")]
    for split in fair or scores.splits[:1]:
        verdicts = {
            name: scores.verdict(name, split)
            for name in scores.models(split)
            if scores.gap(name, split).known and name != UNSIGNED
        }
        ahead = [name for name in verdicts if name not in simple and verdicts[name] == "worse"]
        ahead.sort(key=lambda name: -abs(scores.gap(name, split).value))
        rivals = [name for name in verdicts if name in simple] + ahead[:1]
        if not rivals:
            continue
        lines.append(_standing(scores, rivals, split))
        caution |= any(verdicts[name] != "better" for name in rivals)
        for rival, sentence in (if_beaten or {}).items():
            if verdicts.get(rival) == "worse":
                lines[-1] += f" {sentence}"
    if lines:
        yield Finding("Against baselines", "\n".join(lines), caution)


def flattery(
    scores: Scores,
    metric: str,
    measure: str,
    write: Callable[[float], str],
    write_gain: Callable[[float, float], str],
) -> Iterator[Finding]:
    """Say how much higher a random split would have put `metric`, which is called `measure`."""
    if scores.result.data.firm is None:
        return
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
        size = write_gain(random.value, unseen.value)
        unclear = "gap may be chance" if gain > 0 else "does not flatter"
        verdict = f"flatters by {size}" if gain > margin else unclear
        figures = f"{write(random.value)}, against {write(unseen.value)} on unseen firms"
        if not sentences:
            whose = "the model" if model == scores.model else scores.named(model)
            sentences.append(
                f"A random split of the rows would have put the {measure} of {whose} at {figures}: "
                f"that {verdict}."
            )
        elif gain > margin:
            sentences.append(f"For {scores.named(model)} it gives {figures}, which {verdict}.")
    if sentences:
        yield Finding("Random split", " ".join(sentences))


def what_matters(scores: Scores, text: str, any_input: bool) -> Finding:
    """Follow `text`, on the inputs that weigh most, with the categories and kinds of risk."""
    if any_input:
        text = f"{text}\n{' '.join(_categories(scores))}".strip()
    return Finding("What matters", text, not any_input)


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
