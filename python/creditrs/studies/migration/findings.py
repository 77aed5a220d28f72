"""What a history of ratings shows, in plain sentences."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from creditrs.report import wording as w
from creditrs.report.study import Finding, Study

# With fewer rows, one firm moves a grade's shares by more than three points.
_FEW_ROWS = 30
# From this share a year, how withdrawals are counted changes the default rates noticeably.
_MANY_WITHDRAWALS = 0.05
# The report lists the rest.
_NAMED = 4
# With fewer defaults in all, even their overall rate is uncertain by half.
_FEW_DEFAULTS = 20


def fates(result: Study) -> pd.Series:
    """Return the share of all cohorts' rows that was upgraded, downgraded, and so on."""
    cohorts = result.details["cohorts"].set_index("year")
    rows = cohorts.pop("rows")
    return cohorts.mul(rows, axis=0).sum() / rows.sum()


def find(result: Study) -> Iterator[Finding]:
    """Yield the findings, the most important first."""
    for question in (_moves, _defaults, _order, _withdrawals, _unreadable, _thin_grades, _agencies):
        yield from question(result)


def _moves(result: Study) -> Iterator[Finding]:
    shares, cohorts = fates(result).map(w.percent), result.details["cohorts"]
    text = (
        f"Within {w.counted(result.settings['horizon'], 'month')}, {shares['unchanged']} of "
        f"ratings stayed as they were, {shares['upgraded']} rose, {shares['downgraded']} fell, "
        f"{shares['defaulted']} defaulted and {shares['withdrawn']} were withdrawn."
    )
    harm = (cohorts["downgraded"] + cohorts["defaulted"])[cohorts["rows"] >= _FEW_ROWS]
    if len(harm) > 1 and harm.max() > harm.min():
        worst, best = cohorts["year"][[harm.idxmax(), harm.idxmin()]]
        text += (
            f" The cohort of {worst} fared worst, with {w.percent(harm.max())} falling or "
            f"defaulting, and that of {best} best, with {w.percent(harm.min())}."
        )
    yield Finding("Moves", text)


def _defaults(result: Study) -> Iterator[Finding]:
    if "master_scale" not in result.details:
        text = (
            "No firm defaulted, so the default rates are only upper bounds and there is no master "
            "scale. If defaults are kept elsewhere, add a row with the rating D for each."
        )
        if result.settings["scale"] is not None:
            text += " On an internal scale, default is a last grade that is named D or Default."
        yield Finding("No defaults", text, caution=True)
        return
    matrix = result.details["migration"]
    filled = matrix["from"][matrix["rows"] >= _FEW_ROWS]
    rates = result.details["default_rates"]
    first_year = rates[(rates["years"] == 1) & rates["grade"].isin(filled)]
    text = ""
    if len(first_year) > 1:
        best, worst = (
            f"{w.chance(row.rate)} for {row.grade} ({w.chance(row.low)} to {w.chance(row.high)})"
            for row in first_year.iloc[[0, -1]].itertuples()
        )
        text = f"The one-year default rate was {best}, and {worst}. "
    text += "master_scale.csv has smoothed rates for scoring, which never fall or reach 0."
    yield Finding("Defaults", text)
    if (count := result.settings["defaults"]) < _FEW_DEFAULTS:
        text = (
            f"The history holds only {w.counted(count, 'default')}, too few to found a master "
            "scale on. If it lists surviving firms alone, its rates are far too low."
        )
        yield Finding("Few defaults", text, caution=True)


def _order(result: Study) -> Iterator[Finding]:
    """Name the grades that defaulted clearly less often than the one before them."""
    rates = result.details["default_rates"].query("years == 1")
    grades, low, high = (rates[name].to_numpy() for name in ("grade", "low", "high"))
    pairs = [f"{grades[j + 1]} than {grades[j]}" for j in np.flatnonzero(high[1:] < low[:-1])]
    if pairs:
        text = f"A worse grade defaulted less often, beyond chance: {w.listed(pairs[:_NAMED])}."
        yield Finding("Grades out of order", text, caution=True)


def _withdrawals(result: Study) -> Iterator[Finding]:
    share = fates(result)["withdrawn"]
    is_many = share * 12 / result.settings["horizon"] >= _MANY_WITHDRAWALS
    if is_many and result.settings["defaults"]:
        text = (
            f"{w.percent(share)} of ratings were withdrawn. The default rates take those firms to "
            "have fared like the rest, so they lie above the matrix's column D. If weak firms "
            "leave before they default, the rates are still too low."
        )
        yield Finding("Withdrawals", text)


def _unreadable(result: Study) -> Iterator[Finding]:
    if count := result.settings["unreadable"]:
        text = (
            f"{w.counted(count, 'rating')} could not be read. Each counts as a withdrawal, so "
            "correct any that means default."
        )
        yield Finding("Unreadable ratings", text, caution=True)


def _thin_grades(result: Study) -> Iterator[Finding]:
    matrix = result.details["migration"]
    thin = matrix["from"][matrix["rows"] < _FEW_ROWS]
    if len(thin):
        text = f"The shares of {w.listed(thin)} rest on fewer than {_FEW_ROWS} rows, and are rough."
        yield Finding("Few firms", text, caution=True)


def _agencies(result: Study) -> Iterator[Finding]:
    if len(agencies := result.settings["agencies"]) > 1:
        text = (
            f"The ratings of {w.listed(agencies)} are followed apart and counted together, so a "
            "firm counts once for each. To follow one, pass `agency`."
        )
        yield Finding("Agencies", text)
