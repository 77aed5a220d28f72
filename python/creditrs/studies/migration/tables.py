"""The matrices and default rates of a history, with intervals, as tables."""

import itertools

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

from creditrs.credit.default_rates import INDICATIVE, LONGER
from creditrs.credit.scales import NOTCHES
from creditrs.judge.resamples import Resamples
from creditrs.judge.tables import summarise
from creditrs.studies.engine.moves import move_shares
from creditrs.studies.migration import durations
from creditrs.studies.migration.cohorts import Cohorts
from creditrs.studies.migration.paths import Paths

# No grade is free of risk. This is the lowest rate of the indicative master scale.
_LEAST_PD = 0.00005
_DIGITS = 8
_TAIL = 0.025


def migration_tables(
    paths: Paths, cohorts: Cohorts, horizon: int, seed: int
) -> dict[str, pd.DataFrame]:
    """Return the tables that `migration_study` lists."""
    resamples = Resamples.draw(np.arange(paths.firms.max() + 1), seed)
    grades, states = paths.grades, paths.labels
    firms = _firms_by_grade(cohorts, len(grades))

    counts = cohorts.counts(len(grades), resamples)
    generators, years = durations.intensities(paths, resamples)
    chances = durations.transitions(generators, horizon / 12, paths.step)
    with np.errstate(invalid="ignore"):
        shares = counts / counts.sum(axis=2, keepdims=True)
    # A resample in which nobody held a grade says nothing of it.
    chances[years == 0] = np.nan

    by_duration = pd.DataFrame(chances[0], columns=states[:-1])
    by_duration.insert(0, "from", grades)
    by_duration.insert(1, "firm_years", years[0])
    intervals = {
        "cohort": _estimates(shares, grades, states, firms),
        "duration": _estimates(chances, grades, states[:-1]),
    }
    tables = {
        "migration": move_shares(counts[0], grades, states),
        "duration": by_duration[years[0] > 0],
        "intervals": pd.concat(intervals, names=["method"]).reset_index("method"),
        "default_rates": _default_rates(cohorts, grades, firms, resamples),
        "cohorts": _by_cohort(cohorts, paths),
    }
    if (paths.states == paths.default).any():
        tables["master_scale"] = _master_scale(
            paths, generators[:1], years[0], tables["default_rates"]
        )
    return {name: table.reset_index(drop=True) for name, table in tables.items()}


def _firms_by_grade(cohorts: Cohorts, n_grades: int) -> np.ndarray:
    """Count the distinct firms that began a cohort in each grade."""
    pairs = pd.unique(cohorts.firms * n_grades + cohorts.starts)
    return np.bincount(pairs % n_grades, minlength=n_grades)


def _estimates(
    values: np.ndarray, grades: list[str], columns: list, firms: np.ndarray | None = None
) -> pd.DataFrame:
    """Lay out resamples x grades x columns as ``from, to, share, low, high``, where it is known.

    Resampling cannot show what never happened. So with the number of `firms` behind each share,
    an interval reaches at least as far as the exact binomial one of a share of 0 or 1.
    """
    cells = pd.DataFrame(itertools.product(grades, columns), columns=["from", "to"])
    share, low, high, _ = summarise(list(values.reshape(len(values), -1).T)).T
    if firms is not None:
        unseen = 1 - _TAIL ** (1 / np.maximum(firms, 1).repeat(len(columns)))
        low, high = np.minimum(low, 1 - unseen), np.maximum(high, unseen)
    return cells.assign(share=share, low=low, high=high).dropna(subset="share")


def _default_rates(
    cohorts: Cohorts, grades: list[str], firms: np.ndarray, resamples: Resamples
) -> pd.DataFrame:
    rates = cohorts.default_rates(len(grades), resamples)
    table = _estimates(rates, grades, list(range(1, rates.shape[2] + 1)), firms)
    return table.rename(columns={"from": "grade", "to": "years", "share": "rate"})


def _by_cohort(cohorts: Cohorts, paths: Paths) -> pd.DataFrame:
    """Give each cohort's size, and the share of it that met each fate within the horizon."""
    starts, ends = cohorts.starts, cohorts.ends
    fates = {
        "upgraded": ends < starts,
        "unchanged": ends == starts,
        "downgraded": (ends > starts) & (ends < paths.default),
        "defaulted": ends == paths.default,
        "withdrawn": ends == paths.withdrawn,
    }
    years = pd.DataFrame(fates)[ends >= 0].groupby(pd.Index(cohorts.years[ends >= 0], name="year"))
    return years.size().to_frame("rows").join(years.mean()).reset_index()


def _master_scale(
    paths: Paths, generator: np.ndarray, years: np.ndarray, measured: pd.DataFrame
) -> pd.DataFrame:
    """Give every grade a one-year default rate, and longer ones as far as cohorts were followed.

    The one-year rates are the duration method's. An agency's grade below all that were held gets at
    least the indicative rate, since the history says nothing of it. Longer rates are the cohorts'
    own, which show that firms keep falling, or the duration method's where no member defaulted.
    """
    worst = paths.scale.index(paths.grades[np.flatnonzero(years)[-1]])
    below = slice(worst + 1, None)
    one_year = _rising(paths, durations.transitions(generator, 1, paths.step)[0, :, -1], years)
    if tuple(paths.scale) == NOTCHES[:-1]:
        one_year[below] = one_year[below].clip(INDICATIVE.rates.to_numpy()[:-1][below])
    table = pd.DataFrame({"grade": paths.scale, "pd": one_year})
    for name, span in LONGER.items():
        seen = measured[measured["years"] == span].set_index("grade")["rate"].reindex(paths.grades)
        if seen.notna().any():
            compounded = durations.transitions(generator, span, paths.step)[0, :, -1]
            rates = np.where(seen > 0, seen, compounded).clip(span * _LEAST_PD)
            rates = _rising(paths, rates, years)
            # A grade below all that were held takes its shape over time from the worst of those.
            survival = 1 - np.array([rates[worst], one_year[worst]]).clip(max=1 - _LEAST_PD)
            rates[below] = 1 - (1 - one_year[below]) ** np.divide(*np.log(survival))
            table[name] = np.maximum.accumulate(rates.clip(table.iloc[:, -1].to_numpy()))
    return table.round(_DIGITS)


def _rising(paths: Paths, rates: np.ndarray, years: np.ndarray) -> np.ndarray:
    """Spread the rates of the grades that occur over the whole scale, so that they never fall.

    Where a worse grade did better, the two are pooled by the years spent in them. A grade that
    nobody held lies between its neighbours, on a log scale.
    """
    held = years > 0
    rising = isotonic_regression(rates[held], weights=years[held]).x.clip(_LEAST_PD)
    places = [paths.scale.index(grade) for grade in np.array(paths.grades)[held]]
    logs = np.interp(np.arange(len(paths.scale)), places, np.log(rising))
    # Rounding must not make a level stretch fall.
    return np.maximum.accumulate(np.exp(logs))
