"""Finding what each statement's flows cover, from what a table states and what reconciles."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from creditrs.data.layouts.layout import CASH_FLOW, INCOME, PERIOD, TO_DATE, YEAR, Layout
from creditrs.data.panel import Panel
from creditrs.data.statements.columns import column_values
from creditrs.data.statements.flows import (
    DRIFT,
    FLOW_MONTHS,
    Flows,
    sources_in,
    stated_months,
    steps,
)
from creditrs.data.statements.headers import VENDORS, span_of
from creditrs.data.statements.section import Statements
from creditrs.reading.codes import code
from creditrs.reading.headers import first_of
from creditrs.reading.table import Table

# The line of each statement that is never negative, so that its running total cannot fall.
_NEVER_NEGATIVE = {INCOME: "revenue", CASH_FLOW: "capex"}
# Retained earnings reconcile if they grow by the year's profit less dividends, within this share.
_RECONCILED = 0.02
# A running total grows by a third or more three times, and then falls to a quarter. By halves it
# doubles and halves. Growth above and below these factors counts as such a rise and such a fall.
_RUNNING_STEPS = {1: (1.05, 0.2), 3: (1.2, 0.45), 6: (1.7, 0.62)}
# Seasons may do that for a year or two, which is cause to ask. They do not in this many steps.
_RUNNING_SHARE, _FEWEST_STEPS, _MANY_STEPS = 0.8, 3, 24
# Few firms sell this many times their assets and also pay this much interest on their debt.
_MOST_TURNOVER, _MOST_INTEREST = 2.0, 0.14
_DATES_OF_REPORT = 3


def infer_spans(table: Table, panel: Panel, section: Statements) -> Statements:
    """Settle how long a period is, and whether flows are of periods, of years or to date."""
    frame, name = table.frame, table.name or ""
    flows = Flows(frame, panel, section)
    dated = flows.dated(INCOME)
    dated = dated if dated.placed.any() else panel
    if month := _year_end_of_report(frame, panel, section):
        why = "a balance sheet is compared with the year's end, and flows with a year before"
        section = section.found("year_ends", month, why)
        for statement in (INCOME, CASH_FLOW):
            section = section.found(f"flows.{statement}", TO_DATE, why)
    if (dated.usual_gap or 3) == 3 and _says_quarters(frame, name):
        section = section.found("period_months", 3, "the file speaks of quarters")
    section = section.found("period_months", *_usual_step(dated))
    layout = VENDORS.get(section.vendor or "")
    for statement in (INCOME, CASH_FLOW):
        sources = sources_in(section, statement)
        if statement in section.flows or all(span_of(each, section.vendor) for each in sources):
            continue
        if layout and statement in layout.flows and not _falls(frame, dated, section, layout):
            why = f"{layout.name} gives them so"
            section = section.found(f"flows.{statement}", layout.flows[statement], why)
        elif np.isnan(stated_months(frame, statement)).any():
            section = _with_span(statement, frame, flows.dated(statement), panel, section)
    return section


def _year_end_of_report(frame: pd.DataFrame, panel: Panel, section: Statements) -> int | None:
    """Find the month in which the year ends, if a table is one interim report of unstated months.

    Its three dates are the report's, the end of the last year, and a year before the report's.
    """
    if len(frame) != _DATES_OF_REPORT or not np.isnan(stated_months(frame)).all():
        return None
    before, year_end, last = np.argsort(panel.dates)
    has_balances = np.isfinite(_values(frame, section, "total_assets"))
    is_report = panel.lag(12)[last] == before and has_balances[[year_end, last]].all()
    if not is_report or has_balances[before]:
        return None
    return int((panel.dates[year_end] - DRIFT).astype("datetime64[M]").view(np.int64)) % 12 + 1


def _says_quarters(frame: pd.DataFrame, name: str) -> bool:
    """Tell rows that are numbered as quarters before the last, or a file that is named for them."""
    column = first_of(
        frame.columns, ["fqtr", "fiscal quarter", "quarter", "fiscal period", "period"]
    )
    numbers = [] if column is None else map(code, frame[column].dropna().unique())
    pattern = r"(\d{4}\W?)?Q[123]" + ("" if "period" in str(column).lower() else "|[123]")
    is_numbered = any(re.fullmatch(pattern, number) for number in numbers)
    return is_numbered or ("quarterly" in name.lower() and "annual" not in name.lower())


def _falls(frame: pd.DataFrame, dated: Panel, section: Statements, layout: Layout) -> bool:
    """Tell revenue that often falls within a fiscal year, and so is no total to date after all."""
    revenue = _values(frame, section, "revenue")
    before = dated.earlier(revenue, 3)
    months = dated.dates.astype("datetime64[M]").view(np.int64)
    is_step = np.isfinite(revenue * before) & ((months - (layout.year_ends or 0)) % 12 > 2)
    return bool(layout.year_ends) and (revenue < before)[is_step].sum() > is_step.sum() / 5


def _usual_step(panel: Panel) -> tuple[int, str]:
    gaps = steps(panel)[panel.gaps > 0]
    for months in (1, 3, 6):
        if (gaps == months).sum() > max(len(gaps) / 2, 1):
            return months, f"most of a firm's statements are {months} months apart"
    return 12, "the statements do not follow each other at shorter steps"


def _with_span(
    statement: str, frame: pd.DataFrame, dated: Panel, panel: Panel, section: Statements
) -> Statements:
    """Decide for rows that may be less than a year apart, or ask."""
    name, step = f"flows.{statement}", _usual_step(dated)[0]
    if step == 12:
        return section
    if statement == INCOME and (span := _reconciled(frame, panel, section)):
        return section.found(name, span, "retained earnings then grow by each year's profit")
    flow = np.abs(_values(frame, section, _NEVER_NEGATIVE[statement]))
    before = dated.earlier(flow, step)
    is_pair = (flow > 0) & (before > 0)
    is_repeat = (flow == before) & (flow == dated.earlier(flow, 2 * step))
    if is_pair.sum() / 4 < is_repeat[is_pair].sum() < 0.75 * is_pair.sum():
        return section.found(name, YEAR, "rows repeat the figures until the next year's come")
    growth, (rise, fall) = flow[is_pair] / before[is_pair], _RUNNING_STEPS[step]
    runs = len(growth) >= _FEWEST_STEPS and (growth < fall).mean() <= 1.2 * step / 12 + 0.1
    runs = runs and ((growth > rise) | (growth < fall)).mean() >= _RUNNING_SHARE
    if runs and len(growth) >= _MANY_STEPS:
        return section.found(name, TO_DATE, "the totals build up and start afresh, year after year")
    if not runs and statement == CASH_FLOW:
        span = section.flows.get(INCOME, PERIOD)
        return section.found(name, span, "as in the income statement")
    if not (runs or step == 1 or _is_too_much(frame, section, step)):
        return section.found(name, PERIOD, f"the rows are {step} months apart")
    return section.asking(
        name,
        f"The rows are {step} months apart, but the {statement.replace('_', ' ')} statement's "
        f"figures may cover {'the year to date' if runs else 'whole years'}. Add a column "
        f'{FLOW_MONTHS!r} with the months that each row covers, or set {name} to "{PERIOD}", '
        f'"{YEAR}" or "{TO_DATE}" in the spec.',
    )


def _reconciled(frame: pd.DataFrame, panel: Panel, section: Statements) -> str | None:
    """Return the one reading under which profits add up to the growth of retained earnings."""
    retained = _values(frame, section, "retained_earnings")
    grown = retained - panel.earlier(retained, 12)
    kept = _values(frame, section, "net_income")
    kept = kept - np.nan_to_num(np.abs(_values(frame, section, "dividends")))
    n_rows = {}
    for span in (PERIOD, TO_DATE, YEAR):
        trial = replace(section, flows={INCOME: span}, scale_part_years=False)
        year = Flows(frame, panel, trial).of_years(kept, "net_income", "")
        n_rows[span] = int((np.abs(year - grown) < _RECONCILED * np.abs(year)).sum())
    *_, second, first = sorted(n_rows, key=n_rows.__getitem__)
    # A few rows agree by chance, so a tenth of those that can be tested must.
    enough = max(2 * n_rows[second] + 1, _FEWEST_STEPS, np.isfinite(grown * kept).sum() / 10)
    return first if n_rows[first] >= enough else None


def _is_too_much(frame: pd.DataFrame, section: Statements, step: int) -> bool:
    """Tell flows whose sum over a year would be beyond belief for the median firm."""

    def yearly(flow: str, *balances: str) -> float:
        held = np.nansum([np.abs(_values(frame, section, line)) for line in balances], axis=0)
        shares = pd.Series(np.abs(_values(frame, section, flow))) / np.where(held, held, np.nan)
        return float(shares[shares > 0].median()) * 12 / step

    debts = ("debt",) if "debt" in section.items else ("long_term_debt", "short_term_debt")
    is_dear = yearly("interest", *debts) > _MOST_INTEREST
    return is_dear and yearly("revenue", "total_assets") > _MOST_TURNOVER


def _values(frame: pd.DataFrame, section: Statements, line: str) -> np.ndarray:
    sources = section.sources(line)
    return column_values(frame, sources[0]) if sources else np.full(len(frame), np.nan)
