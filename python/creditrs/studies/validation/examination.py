"""Putting each model of a portfolio through the tests, over all rows and year by year."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from creditrs.judge.metrics import Metrics, Resamples
from creditrs.judge.tables import by_split, metric_tables
from creditrs.studies.validation import stability, verdicts
from creditrs.studies.validation.candidates import Candidate
from creditrs.studies.validation.portfolio import Portfolio
from creditrs.studies.validation.verdicts import ALL, Test
from creditrs.threads import map_threads

Tables = dict[str, pd.DataFrame]


def examine(portfolio: Portfolio, seed: int) -> Tables:
    """Return ``metrics``, ``comparisons``, and the tables that `validation_study` lists."""
    resamples = Resamples.draw(portfolio.outcomes.firms, seed)
    periods = {ALL: np.arange(len(portfolio.rows))} | _years(portfolio)

    def one_period(period: str) -> tuple[dict[str, Metrics], dict[str, list[Test]]]:
        rows = periods[period]
        outcomes = portfolio.outcomes
        if period != ALL:
            outcomes = outcomes.year(rows, len(periods) - 1)
        drawn, candidates = resamples.take(rows), [c.take(rows) for c in portfolio.candidates]
        with np.errstate(invalid="ignore", divide="ignore"):
            metrics = {each.name: outcomes.measure(each, drawn) for each in candidates}
            tests = {c.name: list(outcomes.overall_tests(c, metrics[c.name])) for c in candidates}
        return metrics, tests

    found = dict(zip(periods, map_threads(one_period, list(periods)), strict=True))
    tables = by_split({period: metric_tables(metrics) for period, (metrics, _) in found.items()})

    metrics, tests = found[ALL]
    by_model: dict[str, Tables] = {}
    for candidate in portfolio.candidates:
        name = candidate.name
        by_model[name] = _in_depth(portfolio, candidate, metrics[name], tests[name])
        if len(periods) > 1:
            yearly = {year: found[year][1][name] for year in periods if year != ALL}
            by_model[name] |= _over_the_years(portfolio, candidate, periods, yearly)
    return tables | _stacked(by_model) | _paired(portfolio, metrics)


def _years(portfolio: Portfolio) -> dict[str, np.ndarray]:
    """Return the rows of each year, if there are several."""
    if portfolio.years is None or len(years := np.unique(portfolio.years)) < 2:
        return {}
    return {str(year): np.flatnonzero(portfolio.years == year) for year in years}


def _in_depth(
    portfolio: Portfolio, candidate: Candidate, metrics: Metrics, overall: list[Test]
) -> Tables:
    """Run the tests that look at all rows at once: by grade, and against development."""
    outcomes = portfolio.outcomes
    grades = outcomes.by_grade(candidate)
    tables = {"grades": grades} | outcomes.tables(candidate)
    tests = [*overall, *outcomes.further_tests(candidate, grades)]
    if candidate.grades is not None:
        counts = grades["rows"].to_numpy()
        index = stability.concentration(counts).herfindahl
        tests.append(Test("concentration", ALL, index, np.nan, stability.spread_verdict(counts)))
    if saved := portfolio.saved.get(candidate.name):
        n_firms, ranking = outcomes.firms.max() + 1, overall[0].verdict
        undecided = ranking if ranking in verdicts.TOO_FEW else None
        tables["drift"] = saved.drift(portfolio.rows, n_firms)
        tables["development"] = past = saved.development(metrics)
        tests += saved.development_tests(past, undecided, portfolio.rows, n_firms)
    return tables | {"tests": pd.DataFrame(tests).astype({"statistic": float})}


def _over_the_years(
    portfolio: Portfolio,
    candidate: Candidate,
    periods: dict[str, np.ndarray],
    tests: dict[str, list[Test]],
) -> Tables:
    """List each year's tests, and follow each firm's grade from one year to the next."""
    assert portfolio.years is not None
    bands, n_bands = candidate.bands, len(candidate.bands.categories)
    rows = pd.DataFrame({"firm": portfolio.outcomes.firms, "year": portfolio.years})
    # A firm with several rows in a year counts once, in its middle grade.
    grade = rows.assign(grade=bands.codes).groupby(["year", "firm"])["grade"].median().astype(int)
    all_moves, records = np.zeros((n_bands, n_bands), dtype=int), []
    for year, yearly in tests.items():
        yearly = list(yearly)
        if str(int(year) - 1) in tests:
            before, now = grade[int(year) - 1], grade[int(year)]
            old, new = (np.bincount(each, minlength=n_bands) for each in (before, now))
            yearly.append(Test("psi", ALL, *stability.shift(old, new, n_firms=len(now))))
            np.add.at(all_moves, tuple(before.align(now, join="inner")), 1)
        records += [(int(year), len(periods[year]), *test) for test in yearly]
    years = pd.DataFrame(records, columns=["year", "rows", *Test._fields]).drop(columns="group")
    starts, ends = np.nonzero(all_moves)
    grades = bands.categories.astype(str)
    moves = {"from": grades[starts], "to": grades[ends], "firms": all_moves[starts, ends]}
    tables = {"years": years, "moves": pd.DataFrame(moves)}
    if all_moves.any():
        down, up = stability.bandwidths(all_moves)
        kept = np.trace(all_moves) / all_moves.sum()
        summary = {"firms": all_moves.sum(), "same_grade": kept, "down": down, "up": up}
        tables["bandwidths"] = pd.DataFrame([summary])
    return tables


def _stacked(by_model: dict[str, Tables]) -> Tables:
    """Stack the models' tables of one name, under a last column ``model``."""
    parts: dict[str, list[pd.DataFrame]] = {}
    for model, tables in by_model.items():
        for name, table in tables.items():
            if len(table):
                parts.setdefault(name, []).append(table.assign(model=model))
    return {name: pd.concat(tables, ignore_index=True) for name, tables in parts.items()}


def _paired(portfolio: Portfolio, metrics: dict[str, Metrics]) -> Tables:
    def rows() -> Iterator[tuple[Any, ...]]:
        for first, second in combinations(portfolio.candidates, 2):
            test = portfolio.outcomes.paired_test(first, second, metrics)
            yield first.name, second.name, test.test, test.statistic, test.p_value, test.verdict

    columns = ["model", "against", "test", "statistic", "p_value", "verdict"]
    return {"paired": pd.DataFrame(rows(), columns=columns)} if portfolio.candidates[1:] else {}
