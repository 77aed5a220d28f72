"""Telling the columns whose figures show them to be another line than their names say."""

from itertools import product

import numpy as np
import pandas as pd

from creditrs.credit.items import LINES
from creditrs.credit.vocabulary import terms
from creditrs.data.statements.headers import LineMatch, is_in_cash_flow
from creditrs.reading.headers import words
from creditrs.reading.numbers import as_numbers

# A line's name, the line that it really is, and the lines whose sum shows it. The column may differ
# from that sum by the given share of the first of them.
_MISNAMED = (
    ("total_liabilities", "liabilities_and_equity", "total_assets", 1e-4),
    ("equity", "liabilities_and_equity", "total_assets", 1e-4),
    ("equity", "total_equity", "equity minority_interest", 1e-4),
    ("revenue", "total_income", "other_income revenue", 0.02),
    # In India and China, "operating income" is often revenue.
    ("ebit", "revenue", "total_income -other_income", 1e-3),
    ("ebit", "revenue", "cost_of_sales gross_profit", 1e-3),
    ("ebit", "revenue", "revenue", 0.03),
    *(
        ("ebit", "ebitda", f"{depreciation} interest pretax_income {other}", 0.1)
        for depreciation in ("depreciation", "plant_depreciation")
        for other in ("", "-other_income")
    ),
)
_MOSTLY, _SAMPLE = 0.7, 2000
_NETTED = ("net_interest_income", "net_finance_costs")
# Between gross and operating profit, so many lines are tried with either sign, in so many rows.
_MOST_STEPS, _FEW_ROWS = 9, 8
# Such a sum holds within this share of the gross profit, which allows for rounding.
_EXACT = 2e-4
# Revenue is at least this many times the operating profit.
_LEAST_COVER = 1.5

# For each line, the figures of each column that is named like it.
Samples = dict[str, dict[str, np.ndarray]]


def as_they_add_up(frame: pd.DataFrame, matches: dict[str, LineMatch]) -> dict[str, LineMatch]:
    """Give each column the line that the arithmetic of its statement bears out."""
    samples: Samples = {}
    for column, (line, _) in matches.items():
        if frame[column].dtype.kind in "fiu":
            samples.setdefault(line, {})[column] = as_numbers(frame[column])[:_SAMPLE]
    meant = _sums(samples) | _net_interest(samples) | _after_interest(frame, samples)
    meant |= _income_as_revenue(samples)
    return matches | {column: matches[column]._replace(line=line) for column, line in meant.items()}


def _sums(samples: Samples) -> dict[str, str]:
    """Find the columns that are the sum which another line is."""
    meant = {}
    for named, line, parts, slack in _MISNAMED:
        addends = [_signed(samples, part) for part in parts.split()]
        for (column, whole), *others in product(samples.get(named, {}).items(), *addends):
            if named == "ebit" and _says_ebit(column):
                continue
            figures = np.array([values for _, values in others])
            is_given = (np.abs(whole * figures[0]) > 0) & np.isfinite(figures.sum(axis=0))
            is_sum = np.abs(whole - figures.sum(axis=0)) <= slack * np.abs(figures[0])
            # One row may come near a sum by chance.
            is_exact = np.isclose(whole, figures.sum(axis=0), rtol=_EXACT)
            is_enough = is_given.sum() > 1 or is_exact[is_given].all()
            if column not in dict(others) and is_enough and _is_usual(is_sum[is_given]):
                meant[column] = line
    return meant


def _says_ebit(label: str) -> bool:
    """Tell a label that leaves no room for another meaning, as "Operating profit" does."""
    return "ebit" in terms(label) or {"before", "interest"} <= {*terms(label)}


def _signed(samples: Samples, term: str) -> list[tuple[str, np.ndarray]]:
    """List a line's columns as terms of a sum. Costs count as positive."""
    line, sign = term.removeprefix("-"), -1 if term.startswith("-") else 1
    return [
        (column, sign * (np.abs(values) if LINES[line].is_cost else values))
        for column, values in samples.get(line, {}).items()
    ]


def _is_usual(holds: np.ndarray) -> bool:
    return bool(holds.sum() > _MOSTLY * len(holds))


def _net_interest(samples: Samples) -> dict[str, str]:
    """Tell whether net interest is positive when earned or when paid. Labels say either."""
    netted = {column: x for line in _NETTED for column, x in samples.get(line, {}).items()}
    for column, values in samples.get("interest", {}).items():
        if (values > 0).any() and (values < 0).any() and "net" in terms(column):
            netted[column] = values
    ebits, pretaxes = (samples.get(line, {}).values() for line in ("ebit", "pretax_income"))
    meant = {}
    for (column, values), ebit, pretax in product(netted.items(), ebits, pretaxes):
        for line, earned in zip(_NETTED, (values, -values), strict=True):
            is_given = np.abs(earned * (pretax - ebit)) > 0
            explains = np.abs(pretax - ebit - earned) < np.abs(earned) / 2
            if _is_usual(explains[is_given]):
                meant[column] = line
    return meant


def _after_interest(frame: pd.DataFrame, samples: Samples) -> dict[str, str]:
    """Find an "operating profit" from which finance costs were taken, as is usual in Asia.

    The lines between it and the gross profit, or else revenue, add up to it only with those
    costs.
    """
    place = frame.columns.get_loc
    costs = [*samples.get("interest", ()), *samples.get("net_finance_costs", ())]
    meant = {}
    starts = samples.get("gross_profit", {}) or samples.get("revenue", {})
    for gross, profit in product(starts, samples.get("ebit", ())):
        between = frame.columns[place(gross) + 1 : place(profit)]
        paid = [name for name in costs if name in between and not is_in_cash_flow(name)]
        steps = [name for name in between if frame[name].dtype.kind in "fiu"]
        if paid and len(steps) <= _MOST_STEPS and not _says_ebit(profit):
            figures = frame[[gross, profit, *steps]].dropna(subset=[gross, profit]).head(_FEW_ROWS)
            others = figures.drop(columns=paid, errors="ignore")
            if _adds_up(figures) and not _adds_up(others):
                meant[profit] = "profit_after_financing"
    return meant


def _adds_up(figures: pd.DataFrame) -> bool:
    """Tell whether some further columns, with either sign, lead from the first to the second."""
    start, end, *steps = np.nan_to_num(figures.to_numpy(float, na_value=np.nan)).T
    sums = start[None]
    for step in steps:
        sums = np.concatenate([sums, sums + step, sums - step])
    return len(start) > 1 and bool((np.abs(sums - end) <= _EXACT * np.abs(start)).all(axis=1).any())


def _income_as_revenue(samples: Samples) -> dict[str, str]:
    """Find an "operating income" that is far above the operating profit, where revenue lacks."""
    profits = samples.get("ebit", {}) if "revenue" not in samples else {}
    return {
        column: "revenue"
        for (column, income), (other, profit) in product(profits.items(), repeat=2)
        if "income" in words(column) and "profit" in words(other) and not (income < 0).any()
        if _is_usual((income > _LEAST_COVER * np.abs(profit))[np.isfinite(income + profit)])
    }
