"""A saved creditrs model under test: its answers, and what it remembers of its development."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from creditrs.errors import InputError
from creditrs.judge.answers import Answers
from creditrs.models.base import CreditModel
from creditrs.models.development import Development
from creditrs.models.file.container import load
from creditrs.models.scoring.assessment import Assessment
from creditrs.report import wording as w
from creditrs.studies.validation import verdicts
from creditrs.studies.validation.stability import shift
from creditrs.studies.validation.trial import Trial
from creditrs.studies.validation.verdicts import ALL, NORMAL_95, Check, Reply, Role

# The report lists the rest.
_INPUTS_NAMED = 5
# The metrics that are compared with development, the preferred first: the study's name, and ours.
_COMPARED = {"auc": "auc", "downgrade_auc": "auc", "mean_notch_error": "mean_notch_error"}
# An AUC of 1 has no log-odds.
_MOST_AUC = 0.999


def open_model(model: Any) -> tuple[str, CreditModel]:
    """Return a name for the model, and the model, which may be given by the path of its file."""
    if isinstance(model, str | PathLike):
        return Path(model).stem, load(model)
    if not isinstance(model, CreditModel):
        raise InputError(
            f"`model` must be a creditrs model or its file, not a {type(model).__name__}. To judge "
            "any other model, put its answers in a column, and name that with `pd` or `score`."
        )
    return "model", model


def own_grades(model: CreditModel) -> list[Any] | None:
    """Return the grades of the internal scale that a model was trained on, if it was."""
    classes = getattr(model, "rating_classes_", None)
    return getattr(model, "scale_", None) if classes is None else classes.scale


def change_horizon(model: CreditModel) -> int | None:
    """Return the months that a model of rating changes looks ahead; None for any other model."""
    return getattr(model, "horizon", None)


def answers_of(scored: Assessment, event: str | None) -> Answers:
    """Read a model's answers. A probability of another `event` than the tested one only ranks."""
    model, results = scored.model, scored.results
    is_its_event = event == (verdicts.DOWNGRADE if change_horizon(model) else verdicts.DEFAULT)
    if model.risk_outcome is not None:
        chance = scored.probabilities[:, model.risk_outcome]
        return Answers(risk=chance, chance=chance if is_its_event else None)
    return Answers(
        risk=results["expected_notch" if model.gives_notches else "expected_class"].to_numpy(),
        chance=results["pd"].to_numpy() if is_its_event and "pd" in results else None,
        grades=results[scored.grade_column].array,
    )


def as_good_as_built(past: Development | None, trial: Trial, ranking: Check) -> Iterator[Reply]:
    """Set the first metric that both have beside its value in the model's study.

    Rows that are too few for the test of the `ranking` are too few to pass this one.
    """
    shared = [
        m for m in _COMPARED.items() if past and m[0] in past.metrics and m[1] in trial.metrics
    ]
    if past is None or not shared:
        return
    theirs, ours = shared[0]
    before, now = past.metrics[theirs][0], trial.estimate(ours)
    values, lows, highs = _as_loss(ours, np.transpose([past.metrics[theirs], now[:3]]))
    # Both figures are estimates, so both intervals count.
    error = np.hypot(*(highs - lows)) / (2 * NORMAL_95)
    # Intervals from few defaults are too narrow, so that a one-sided test would fail too often.
    z, p_value = verdicts.two_sided(values[1] - values[0], error)
    otherwise = ranking.verdict if ranking.verdict in verdicts.TOO_FEW else verdicts.PASS
    check = Check(
        "development", ALL, z, p_value, otherwise, verdicts.WORSE, p_value if z > 0 else 1
    )
    lead = {
        verdicts.PASS: "Yes, within chance." if z > 0 else "Yes.",
        verdicts.WORSE: "No: it does worse than in its study.",
    }.get(check.verdict, f"There are {check.verdict} to tell.")
    facts = (
        f"Its {verdicts.METRIC_NAMES[ours]} is {w.fine(now.value)} here, and was {w.fine(before)} "
        f"on {w.SPLITS[past.split]} in its study; {w.p_is(p_value)}."
    )
    columns = ["metric", "split", "before", "now", "low", "high", "z", "p_value"]
    table = pd.DataFrame([(ours, past.split, before, *now[:3], z, p_value)], columns=columns)
    yield Reply(
        "As good as when built?",
        lead,
        facts,
        check.ruling,
        [check],
        {"development": table},
        Role.DECIDES,
    )


def _as_loss(metric: str, values: np.ndarray) -> np.ndarray:
    """Put a metric on a scale where more is worse, and where its estimates are about normal.

    An AUC that is high by luck also has too narrow an interval, which its log-odds do not.
    """
    return -special.logit(values.clip(1 - _MOST_AUC, _MOST_AUC)) if metric == "auc" else values


def shift_since_built(scored: Assessment, rows: np.ndarray, n_firms: int) -> list[Check]:
    """Compare the classes that it gives these rows with those that it gave in its study."""
    past = scored.model.development_
    if past is None:
        return []
    classes = scored.results["predicted"].cat.codes.to_numpy()[rows]
    now = np.bincount(classes, minlength=len(past.predicted))
    firms_before = min(scored.model.profile_.n_firms or np.inf, past.predicted.sum())
    return [shift("psi_development", ALL, past.predicted, now, int(firms_before), n_firms)]


def drift(scored: Assessment, rows: np.ndarray, n_firms: int) -> Reply:
    """Compare the inputs of these rows with those of training. The inputs share the level."""
    level = verdicts.LEVEL / scored.inputs.shape[1]
    table = scored.model.profile_.drift(scored.inputs.iloc[rows], n_firms, level)
    moved = table[table["drift"] != "none"]
    lead = f"Yes: none of {len(table)} has drifted beyond chance."
    reply = Reply("Are its inputs as they were?", lead, "", "passed", tables={"drift": table})
    if not len(moved):
        return reply
    named = (f"{r.feature} ({w.fixed(r.psi)})" for r in moved.head(_INPUTS_NAMED).itertuples())
    facts, count = f"By stability index: {w.listed(named)}.", f"{len(moved)} of {len(table)}"
    if (moved["drift"] == "large").any():
        return reply._replace(lead=f"No: {count} inputs drifted.", facts=facts, ruling="failed")
    return reply._replace(lead=f"Mostly: {count} drifted, but none far.", facts=facts)
