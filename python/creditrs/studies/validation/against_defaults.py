"""The questions that are put to a model when the outcomes are defaults."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from creditrs.ranking import placements
from creditrs.report import wording as w
from creditrs.studies.validation import calibration, verdicts
from creditrs.studies.validation.calibration import ENOUGH_DEFAULTS, PRUDENT
from creditrs.studies.validation.trial import Trial
from creditrs.studies.validation.verdicts import (
    ALL,
    LEVEL,
    MOST_NAMED,
    Check,
    Reply,
    Role,
    together,
)

# With fewer defaults than this, or fewer survivors, the interval of an AUC is not to be trusted.
_ENOUGH_TO_RANK = 10
# The confidence of the upper bounds, as in Pluto and Tasche's own tables.
_BOUND_CONFIDENCE = 0.9
# A PD that is about this many times too high was probably given in percent.
_LIKE_PERCENT = 30
# An AUC above this is seldom reached by a model that did not know the outcome.
_TOO_GOOD = 0.99
# Enough points for a smooth curve on a page.
_CAP_POINTS = 200


def summary(trial: Trial) -> dict[str, Any]:
    """Count a group's rows and defaults."""
    happened, chance = trial.outcomes.observed, trial.answers.chance
    low, high = calibration.rate_interval(len(happened), happened.sum())
    return {
        "rows": len(happened),
        "defaults": happened.sum(),
        "mean_pd": np.nan if chance is None else chance.mean(),
        "default_rate": happened.mean(),
        "low": low,
        "high": high,
    }


def level_check(trial: Trial) -> Check | None:
    """Test whether a group's PD is too low. The statistic is the number of defaults.

    The exact binomial test decides, since Jeffreys' rejects a true PD too often.
    """
    if trial.answers.chance is None:
        return None
    firms, defaults, chance = _counts(trial)
    p_value = float(calibration.binomial(firms, defaults, chance, _correlation(trial)))
    otherwise = verdicts.PASS if firms * chance >= ENOUGH_DEFAULTS else verdicts.TOO_FEW_DEFAULTS
    check = Check("binomial", trial.group, defaults, p_value, otherwise, verdicts.TOO_LOW, p_value)
    return check._replace(jeffreys=float(calibration.jeffreys(firms, defaults, chance)))


def ranking_check(trial: Trial) -> Check:
    """Test whether the AUC is adequate. The p-value that is shown is against chance."""
    if not _can_rank(trial):
        return Check("auc", trial.group, np.nan, np.nan, verdicts.TOO_FEW_DEFAULTS)
    auc, error = calibration.delong(
        _placements(trial), trial.outcomes.observed, trial.outcomes.firms
    )
    p_value = verdicts.two_sided(auc - 0.5, error)[1]
    check = Check("auc", trial.group, auc, p_value, verdicts.TOO_FEW_DEFAULTS)
    return verdicts.ranked(check, 2 * auc - 1, 2 * error)


def paired_check(first: Trial, second: Trial) -> Check:
    """Compare two rankings of the same rows by DeLong's test."""
    if not _can_rank(first):
        return Check("delong", ALL, np.nan, np.nan, verdicts.TOO_FEW_DEFAULTS)
    gaps = _placements(first) - _placements(second)
    lead = calibration.delong(gaps, first.outcomes.observed, first.outcomes.firms)
    return verdicts.paired("delong", *verdicts.two_sided(*lead))


def _counts(trial: Trial) -> tuple[int, int, float]:
    """Return the number of rows and of defaults, and the mean PD."""
    happened = trial.outcomes.observed
    return len(happened), int(happened.sum()), trial.answers.chance.mean()


def _correlation(trial: Trial) -> float:
    """Years have economies of their own, so their sum varies less than one year would."""
    return trial.correlation / (1 if trial.years is None else len(trial.years.unique()))


def _can_rank(trial: Trial) -> bool:
    return np.bincount(trial.outcomes.observed, minlength=2).min() >= _ENOUGH_TO_RANK


def _placements(trial: Trial) -> np.ndarray:
    return placements(trial.answers.risk, trial.outcomes.observed)


def replies(trial: Trial) -> Iterator[Reply]:
    """Answer the questions on the PD and the ranking."""
    grades = trial.split(trial.bands)
    table = pd.DataFrame({"grade": each.group} | summary(each) for each in grades)
    table["upper_bound"] = calibration.prudent_bounds(
        table["rows"], table["defaults"], _BOUND_CONFIDENCE
    )
    if trial.answers.chance is not None:
        high_enough = _high_enough(trial, grades)
        table = verdicts.with_verdicts(table, high_enough.checks[1:])
        yield high_enough
        yield _right(trial, grades, is_too_low=high_enough.ruling == "failed")
    tables = {"grades": table}
    if trial.outcomes.observed.any():
        tables["cap"] = cap_curve(trial.answers.risk, trial.outcomes.observed)
    yield _ranking(trial)._replace(tables=tables)
    if trial.answers.grades is not None and len(grades) > 1:
        yield _in_order(trial, table)
    if trial.answers.chance is None:
        lead = f"It gives no probability of {trial.event}, so only its ranking is tested."
        advice = "Name a column of PDs with `pd`, or give each grade's PD with `master_scale`."
        yield Reply("Calibration", lead, advice * (trial.event == verdicts.DEFAULT))
    yield from _bounds(trial, table)


def _high_enough(trial: Trial, grades: list[Trial]) -> Reply:
    """Test all rows at half of the level, and the grades between them at the other half."""
    [overall] = together(list(filter(None, [level_check(trial)])), share=0.5)
    by_grade = together(list(filter(None, map(level_check, grades))), share=0.5)
    firms, defaults, chance = _counts(trial)
    facts = (
        f"It expected {w.fixed(firms * chance, 1)} {trial.event}s ({w.chance(chance)}), and there "
        f"{'was' if defaults == 1 else 'were'} {defaults:,} ({w.chance(defaults / firms)}); "
        f"{w.p_is(overall.p_value)}, and the limit is {LEVEL / 2}."
    )
    too_low = _some_grades([each.group for each in by_grade if each.failed], len(grades))
    ruling = "failed" if too_low else overall.ruling
    if overall.failed:
        factor = f" by a factor of about {defaults / firms / chance:.2g}" if chance else ""
        lead = f"No: the {trial.chance_name} is too low{factor}."
        facts += f" It is too low in {too_low}." * bool(too_low)
    elif too_low:
        lead = f"Not in every grade: the {trial.chance_name} is too low in {too_low}."
    elif ruling == "cannot tell":
        lead = f"There are too few {trial.event}s to tell."
        facts += f" The test needs about {ENOUGH_DEFAULTS} expected ones."
    else:
        lead = "Yes."
        if sparse := sum(each.verdict == verdicts.TOO_FEW_DEFAULTS for each in by_grade):
            facts += f" In {sparse} of {len(grades)} grades, too few are expected to tell."
    topic = f"Is the {trial.chance_name} high enough?"
    return Reply(topic, lead, facts, ruling, [overall, *by_grade], role=Role.NEEDED)


def _right(trial: Trial, grades: list[Trial], is_too_low: bool) -> Reply:
    """Test the PD for errors in either direction, by two tests at half of the level each."""
    firms, defaults, chance = _counts(trial)
    enough = firms * chance >= ENOUGH_DEFAULTS
    fault, exact = verdicts.MISFIT, _either_way(trial)
    if exact < LEVEL:
        fault = verdicts.TOO_LOW if defaults > firms * chance else verdicts.TOO_HIGH
    # Both tests are approximate, and take defaults to be independent. Where either assumption is
    # in doubt, they fail only if exact tests do too.
    least = 0.0 if enough else exact
    if trial.correlation:
        least = (len(grades) + 1) * min(map(_either_way, [trial, *grades])) / 2
    tested = {
        "hosmer_lemeshow": calibration.hosmer_lemeshow(*zip(*map(_counts, grades), strict=True)),
        "spiegelhalter": calibration.spiegelhalter(trial.outcomes.observed, trial.answers.chance),
    }
    otherwise = verdicts.PASS if enough else verdicts.TOO_FEW_DEFAULTS
    checks = [
        Check(name, ALL, *found, otherwise, fault, 2 * max(least, found.p_value))
        if found.p_value >= 0
        else Check(name, ALL, *found, otherwise)
        for name, found in tested.items()
    ]
    facts = (
        f"Hosmer and Lemeshow's test of all grades gives {w.p_is(checks[0].p_value)}, and "
        f"Spiegelhalter's of all firms {w.p_is(checks[1].p_value)}. The limit is {LEVEL / 2} each."
    )
    worst = min(checks, key=lambda each: each.doubt)
    if not worst.failed and any(each.p_value < LEVEL / 2 for each in checks):
        doubted = "independent defaults" if trial.correlation else f"many {trial.event}s"
        facts += f" Both assume {doubted}, and exact tests that do not assume so find no fault."
    name, ruling, role = trial.chance_name, worst.ruling, Role.DECIDES
    lead = {
        verdicts.PASS: "Yes, within chance.",
        verdicts.TOO_FEW_DEFAULTS: f"There are too few {trial.event}s to tell.",
        verdicts.TOO_LOW: f"No: the {name} is too low.",
        verdicts.TOO_HIGH: f"No: the {name} is too high, and overstates the risk.",
        verdicts.MISFIT: f"No: the {name} fits on average, but not by grade.",
    }[worst.verdict]
    if is_too_low and ruling == "passed":
        lead = "These two tests find no fault, but the test above, of too low alone, does."
        ruling = "cannot tell"
    if worst.verdict == verdicts.TOO_HIGH:
        times = firms * chance / (defaults + 1)
        # A margin of caution, or a run of good years, leaves a sound PD somewhat too high.
        role = Role.QUALIFIES if times <= PRUDENT else role
        lead += " It may be in percent: if so, divide it by 100." * bool(times > _LIKE_PERCENT)
    return Reply(f"Is the {name} right?", lead, facts, ruling, checks, role=role)


def _either_way(trial: Trial) -> float:
    """Return the two-sided p-value of the number of defaults."""
    firms, defaults, chance = _counts(trial)
    tails = calibration.binomial(
        firms, [defaults, firms - defaults], [chance, 1 - chance], _correlation(trial)
    )
    return 2 * tails.min()


def _ranking(trial: Trial) -> Reply:
    check, event = ranking_check(trial), trial.event
    lead, ruling = verdicts.RANKINGS[check.verdict].replace("default", str(event)), check.ruling
    if not _can_rank(trial):
        facts = f"The test needs {_ENOUGH_TO_RANK} rows of each outcome, and the {event}s number "
        facts += f"{trial.outcomes.observed.sum():,}."
        return Reply(verdicts.RANKING_TOPIC, lead, facts, ruling, [check], role=Role.NEEDED)
    auc = trial.estimate("auc")
    facts = (
        f"A firm that saw a {event} ranks as riskier than one that did not in "
        f"{w.percent(auc.value)} of pairs: the AUC is {w.fine(auc.value)} ({auc.span(w.fine)}), "
        f"where 0.5 is chance and 0.7 is adequate. "
        f"The accuracy ratio is {w.fixed(2 * auc.value - 1)}."
    )
    if auc.value > _TOO_GOOD:
        lead = f"Too well to be trusted: check that it was set before the {event}s."
        check, ruling = check._replace(otherwise=verdicts.TOO_GOOD), "cannot tell"
    return Reply(verdicts.RANKING_TOPIC, lead, facts, ruling, [check], role=Role.NEEDED)


def cap_curve(risk: np.ndarray, defaulted: np.ndarray) -> pd.DataFrame:
    """Return the share of ``defaults`` found in each share of ``rows``, the riskiest first."""
    _, levels, rows = np.unique(-risk, return_inverse=True, return_counts=True)
    listed = np.r_[0, rows.cumsum()] / len(risk)
    found = np.r_[0, np.bincount(levels, defaulted).cumsum()] / defaulted.sum()
    shown = listed if len(listed) <= _CAP_POINTS else np.linspace(0, 1, _CAP_POINTS + 1)
    return pd.DataFrame({"rows": shown, "defaults": np.interp(shown, listed, found)})


def _in_order(trial: Trial, grades: pd.DataFrame) -> Reply:
    """Test whether a worse grade defaults less often than a better one."""
    tested, pool = calibration.order_of_grades(
        grades["rows"].to_numpy(), grades["defaults"].to_numpy()
    )
    otherwise = verdicts.PASS if _can_rank(trial) else verdicts.TOO_FEW_DEFAULTS
    check = Check("grade_order", ALL, *tested, otherwise, verdicts.INVERTED, tested.p_value)
    lead = {
        verdicts.PASS: "Yes, within chance.",
        verdicts.INVERTED: f"No: a better grade sees more {trial.event}s than a worse one.",
    }.get(check.verdict, f"There are too few {trial.event}s to tell.")
    facts = "No grade has a lower rate than a better one."
    if tested.p_value < 1:
        better, worse = (
            f"{w.chance(each.default_rate)} in {each.grade} ({each.defaults:,} of {each.rows:,})"
            for each in grades.iloc[pool].iloc[[0, -1]].itertuples()
        )
        facts = f"The rate falls from {better} to {worse}; {w.p_is(tested.p_value)}."
    return Reply("Are the grades in order?", lead, facts, check.ruling, [check], role=Role.DECIDES)


def _bounds(trial: Trial, grades: pd.DataFrame) -> Iterator[Reply]:
    few = grades[grades["defaults"] < ENOUGH_DEFAULTS]
    if len(few):
        lead = (
            f"Of {w.counted(len(grades), 'grade')}, {len(few)} saw fewer than {ENOUGH_DEFAULTS} "
            f"{trial.event}s, so their rates say little."
        )
        facts = (
            f"With {w.percent(_BOUND_CONFIDENCE)} confidence the true rate of "
            f"{_some_grades([few['grade'].iloc[0]], 1)} is at most "
            f"{w.chance(few['upper_bound'].iloc[0])}, if no worse grade is safer. The table of "
            "grades has such a bound for each."
        )
        yield Reply("How high could it be?", lead, facts)


def _some_grades(grades: list[str], among: int) -> str:
    """Name a few grades or bands, and count them if there are more."""
    if len(grades) > MOST_NAMED:
        return f"{len(grades)} of {among} grades"
    return w.listed(grade if grade.startswith("band") else f"grade {grade}" for grade in grades)
