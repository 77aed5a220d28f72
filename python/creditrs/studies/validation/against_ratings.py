"""The questions that are put to a model when the outcomes are an agency's ratings."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from creditrs.judge.tables import summarise
from creditrs.report import wording as w
from creditrs.studies.validation import verdicts
from creditrs.studies.validation.trial import Trial
from creditrs.studies.validation.verdicts import ALL, LEVEL, Check, Reply, Role

# With fewer firms than this, resampling them gives too narrow an interval.
ENOUGH_FIRMS = 10
# A large portfolio makes any bias significant. Less than half a notch rounds to the same grade.
_MATERIAL_BIAS = 0.5
_NOTCHES_A_LETTER = 3


def summary(trial: Trial) -> dict[str, Any]:
    """Sum up a group's rows. Its bias has a t interval and test that take firms as clusters."""
    actual, n_firms = trial.outcomes.actual, trial.n_firms
    found = {"rows": len(actual), "firms": n_firms, "mean_actual_notch": actual.mean()}
    if trial.answers.notches is None:
        return found
    too_harsh = trial.answers.notches - actual.astype(float)
    bias = too_harsh.mean()
    by_firm = np.bincount(trial.outcomes.firms, too_harsh - bias)
    with np.errstate(invalid="ignore", divide="ignore"):
        error = np.sqrt(by_firm @ by_firm * n_firms / (n_firms - 1)) / len(actual)
        p_value = 2 * special.stdtr(n_firms - 1, -abs(bias) / error) if bias else 1.0
    margin = special.stdtrit(n_firms - 1, 1 - LEVEL / 2) * error
    return found | {
        "mean_notch_error": np.abs(too_harsh).mean(),
        "within_two": (np.abs(too_harsh) <= 2).mean(),
        "bias": bias,
        "low": bias - margin,
        "high": bias + margin,
        "p_value": p_value,
    }


def level_check(trial: Trial) -> Check | None:
    """Test whether a group's grades are too kind or too harsh."""
    if trial.answers.notches is None:
        return None
    found = summary(trial)
    bias, p_value, enough = found["bias"], found["p_value"], found["firms"] >= ENOUGH_FIRMS
    fault = verdicts.TOO_KIND if bias < 0 else verdicts.TOO_HARSH
    # A bias that is not found passes only if its interval rules out a whole step of the scale.
    step = _NOTCHES_A_LETTER if trial.in_letters and trial.group != ALL else 1
    narrow = max(abs(found["low"]), abs(found["high"])) < step
    otherwise = verdicts.PASS if enough and narrow else verdicts.TOO_FEW_FIRMS
    # Letters are so coarse that a sound model can leave a group up to half of one off.
    doubt = p_value if enough and abs(bias) >= _MATERIAL_BIAS * step else 1.0
    return Check("bias", trial.group, bias, p_value, otherwise, fault, doubt)


def ranking_check(trial: Trial) -> Check:
    """Test whether Kendall's tau is adequate. The p-value that is shown is against chance."""
    tau = trial.estimate("kendall_tau")
    check = Check("kendall_tau", trial.group, tau.value, tau.p_value, verdicts.TOO_FEW_FIRMS)
    if trial.n_firms < ENOUGH_FIRMS:
        return check
    return verdicts.ranked(check, tau.value, trial.standard_error("kendall_tau"))


def paired_check(first: Trial, second: Trial) -> Check:
    """Compare two models on the same resamples: by their errors if both give notches."""
    ours, theirs = first.metrics, second.metrics
    if "mean_notch_error" in ours.keys() & theirs.keys():
        name, lead = "paired_error", theirs["mean_notch_error"] - ours["mean_notch_error"]
    else:
        name, lead = "paired_tau", ours["kendall_tau"] - theirs["kendall_tau"]
    value, _, _, p_value = summarise([lead])[0]
    if first.n_firms < ENOUGH_FIRMS:
        return Check(name, ALL, value, p_value, verdicts.TOO_FEW_FIRMS)
    return verdicts.paired(name, value, p_value)


def replies(trial: Trial) -> Iterator[Reply]:
    """Answer the questions on bias, ranking and closeness.

    Groups are the model's own grades. Grouped by the agency's, even a perfect model would seem too
    harsh at the top and too kind at the bottom, since it cannot know all that the agency does.
    """
    if bias := level_check(trial):
        yield _unbiased(trial, bias)
    actual = pd.Categorical.from_codes(trial.outcomes.actual, trial.scale, ordered=True)
    pairs = pd.DataFrame({"actual": actual, "grade": trial.bands})
    counts = pairs.groupby(["actual", "grade"], observed=True).size().reset_index(name="rows")
    yield _ranking(trial)._replace(tables={"pairs": counts})
    grades = trial.split(trial.bands)
    table = pd.DataFrame({"grade": each.group} | summary(each) for each in grades)
    if bias is None:
        lead = "It gives no grades on the scale of the ratings, so only its ranking is tested."
        advice = "If both are on an internal scale, list its grades with `scale`."
        yield Reply("Error in notches", lead, advice, tables={"grades": table})
        return
    yield _closeness(trial)
    checks = verdicts.together(list(filter(None, map(level_check, grades))))
    tables = {"grades": verdicts.with_verdicts(table, checks)}
    yield verdicts.each_holds("grade", checks, "firm")._replace(checks=checks, tables=tables)


def _unbiased(trial: Trial, check: Check) -> Reply:
    bias = trial.estimate("bias")
    lead = {
        verdicts.PASS: "Yes: any bias is under half a notch, or within chance.",
        verdicts.TOO_FEW_FIRMS: "There are too few firms to tell.",
    }.get(check.verdict, f"No: it is about {check.described}.")
    facts = f"The mean gap is {w.fixed(bias.value)} notches ({bias.span(w.fixed)}), "
    facts += "where less than 0 is too kind."
    return Reply("Is it unbiased?", lead, facts, check.ruling, [check], role=Role.NEEDED)


def _ranking(trial: Trial) -> Reply:
    check, tau = ranking_check(trial), trial.estimate("kendall_tau")
    facts = (
        f"Kendall's tau with the ratings is {w.fixed(tau.value)} ({tau.span(w.fixed)}), where 0 is "
        f"chance, 1 is the same order and {verdicts.ADEQUATE_RANKING} is adequate."
    )
    lead = verdicts.RANKINGS[check.verdict]
    return Reply(verdicts.RANKING_TOPIC, lead, facts, check.ruling, [check], role=Role.NEEDED)


def _closeness(trial: Trial) -> Reply:
    error = trial.estimate("mean_notch_error")
    lead = f"It misses by {w.fixed(error.value)} notches on average ({error.span(w.fixed)})."
    same, one, two = (
        w.percent(trial.metrics[n][0]) for n in ("same_notch", "within_one", "within_two")
    )
    facts = f"It hits {same} of ratings exactly"
    facts += (
        ", by their letters."
        if trial.in_letters
        else f", {one} within one notch and {two} within two."
    )
    return Reply("How close is it?", lead, facts)
