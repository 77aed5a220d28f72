"""Putting every question to each model of a portfolio, and gathering the replies as tables."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from types import ModuleType

import numpy as np
import pandas as pd

from creditrs.judge.tables import by_split, metric_tables
from creditrs.report import wording as w
from creditrs.studies.validation import (
    against_defaults,
    against_ratings,
    saved,
    stability,
    verdicts,
)
from creditrs.studies.validation.opinion import opinion
from creditrs.studies.validation.portfolio import Portfolio
from creditrs.studies.validation.trial import Trial
from creditrs.studies.validation.verdicts import Reply, Role, together

# The metric that each paired test compares.
_PAIRED = {"delong": "auc", "paired_error": "mean_notch_error", "paired_tau": "kendall_tau"}


def examine(portfolio: Portfolio) -> dict[str, pd.DataFrame]:
    """Return ``metrics``, ``comparisons``, and the tables that `validation_study` lists."""
    trials = portfolio.trials
    asked = {name: list(_replies(portfolio, name)) for name in trials}
    parts = defaultdict(list)
    for name, replies in asked.items():
        checks = [check for reply in replies for check in reply.checks]
        for tables in [{"tests": verdicts.as_table(checks)}, *(each.tables for each in replies)]:
            for title, table in tables.items():
                if len(table):
                    parts[title].append(table if len(trials) == 1 else table.assign(model=name))
    pairs = [_compare(trials, *pair) for pair in combinations(trials, 2)]
    for pair in pairs:
        parts["paired"].append(pair.tables["paired"])
    found = {title: pd.concat(tables, ignore_index=True) for title, tables in parts.items()}
    if "years" in found:
        found["years"] = _with_years(found["years"], next(iter(trials.values())))

    periods: dict[str, dict] = defaultdict(dict)
    for name, trial in trials.items():
        for period in (trial, *trial.by_year):
            periods[period.group][name] = period.metrics
    found |= by_split({period: metric_tables(metrics) for period, metrics in periods.items()})
    listed = [(name, opinion(replies)) for name, replies in asked.items()]
    listed += [("", each) for each in pairs]
    listed += [(name, each) for name, replies in asked.items() for each in replies]
    rows = [(n, r.topic, f"{r.lead} {r.facts}".strip(), r.ruling or "") for n, r in listed]
    return found | {"verdicts": pd.DataFrame(rows, columns=["model", "topic", "text", "ruling"])}


def _tests_of(trial: Trial) -> ModuleType:
    """Return the module with the `summary`, the checks and the `replies` for such outcomes."""
    return against_defaults if trial.event else against_ratings


def _replies(portfolio: Portfolio, name: str) -> Iterator[Reply]:
    """Put each question that applies to one model, the most important first."""
    trial, scored = portfolio.trials[name], portfolio.scored.get(name)
    yield from questions(trial)
    yield from portfolio.remarks[name]
    shifts = []
    if scored:
        ranking = _tests_of(trial).ranking_check(trial)
        yield from saved.as_good_as_built(scored.model.development_, trial, ranking)
        shifts = saved.shift_since_built(scored, portfolio.rows, trial.n_firms)
    yield from stability.stable(trial, shifts)
    if trial.answers.grades is not None:
        yield stability.spread(trial)
    if scored:
        yield saved.drift(scored, portfolio.rows, trial.n_firms)


def questions(trial: Trial) -> Iterator[Reply]:
    """Set a model's answers against the outcomes: over all rows, by sector and by year."""
    yield from _tests_of(trial).replies(trial)
    if trial.sectors is not None:
        yield from _each_sector(trial)
    if trial.by_year:
        yield _each_year(trial)


def _each_sector(trial: Trial) -> Iterator[Reply]:
    tests, sectors = _tests_of(trial), trial.split(trial.sectors)
    if checks := together(list(filter(None, map(tests.level_check, sectors)))):
        table = pd.DataFrame({"sector": each.group} | tests.summary(each) for each in sectors)
        reply = verdicts.each_holds("sector", checks, trial.event or "firm")
        worst = table.iloc[np.argmin([each.doubt for each in checks])]
        if trial.event and reply.ruling == "failed":
            expected = w.fixed(worst["rows"] * worst["mean_pd"], 1)
            facts = (
                f"{worst['sector']} saw {worst['defaults']:,} {trial.event}s against {expected}."
            )
            reply = reply._replace(facts=facts)
        yield reply._replace(tables={"sectors": verdicts.with_verdicts(table, checks)})


def _each_year(trial: Trial) -> Reply:
    tests, years = _tests_of(trial), trial.by_year
    levels = filter(None, map(tests.level_check, years))
    checks = together([*levels, *map(tests.ranking_check, years)])
    levels_checked, rankings = checks[: -len(years)], checks[-len(years) :]
    table = pd.DataFrame({"year": int(each.group)} | tests.summary(each) for each in years)
    if levels_checked:
        table = verdicts.with_verdicts(table, levels_checked)
    ranking = [each.estimate(rankings[0].test)[:3] for each in years]
    table[["ranking", "ranking_low", "ranking_high"]] = np.array(ranking)
    table["ranking_verdict"] = [each.verdict for each in rankings]
    reply = verdicts.each_holds("year", checks, trial.event or "firm")
    if any(each.verdict == verdicts.TOO_LOW for each in checks) and not trial.correlation:
        reply = reply._replace(
            facts="Defaults cluster in bad years; `correlation` allows for that."
        )
    # One recession fails any long-run PD, so a year alone does not condemn a model.
    tables = {"years": verdicts.as_table(checks), "by_year": table}
    return reply._replace(tables=tables, role=Role.QUALIFIES)


def _with_years(tests: pd.DataFrame, trial: Trial) -> pd.DataFrame:
    """Put each test's year and that year's rows in the place of its group."""
    years = tests.pop("group").astype(int)
    tests.insert(0, "rows", years.map(trial.years.value_counts()))
    tests.insert(0, "year", years)
    return tests.sort_values("year", kind="stable", ignore_index=True)


def _compare(trials: dict[str, Trial], first: str, second: str) -> Reply:
    check = _tests_of(trials[first]).paired_check(trials[first], trials[second])
    table = verdicts.as_table([check]).drop(columns="group")
    tables = {"paired": pd.DataFrame({"model": [first], "against": [second]}).join(table)}
    if check.verdict in verdicts.TOO_FEW:
        lead = f"There are {check.verdict} to tell {first} from {second}."
        return Reply("Which is better?", lead, "", "cannot tell", tables=tables)
    beats = "is nearer to the ratings" if check.test == "paired_error" else "ranks firms better"
    lead = {
        verdicts.BETTER: f"{first} {beats} than {second}.",
        verdicts.WORSE: f"{second} {beats} than {first}.",
        verdicts.NO_CLEAR_GAP: f"{first} and {second} do not differ beyond chance.",
    }[check.verdict]
    metric = _PAIRED[check.test]
    ours, theirs = (w.fine(trials[name].metrics[metric][0]) for name in (first, second))
    facts = (
        f"On the same rows, the {verdicts.METRIC_NAMES[metric]} of {first} is {ours} and that of "
        f"{second} {theirs}; {w.p_is(check.p_value)}."
    )
    return Reply("Which is better?", lead, facts, tables=tables)
