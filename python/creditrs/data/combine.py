"""Several files to one table: those of the same columns are stacked, and the others joined."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from creditrs.data import vendors
from creditrs.data.downloads import with_firms, without_repeating_quarters
from creditrs.data.excluded import Exclusions
from creditrs.data.links import number_codes, shared_codes
from creditrs.data.outcome_words import means_distress
from creditrs.data.panel import Panel
from creditrs.data.side_by_side import (
    is_year_column,
    joined_on_codes,
    joined_on_shared_columns,
    period_column,
)
from creditrs.data.stacking import stack_tables
from creditrs.data.statements.dating import with_quarters_dated
from creditrs.data.statements.flows import (
    CASH_FLOW_MONTHS,
    FLOW_MONTHS,
    SHORTER,
    is_shorter,
    stated_months,
)
from creditrs.data.statements.recognition import lines_in
from creditrs.data.statements.rows import filled_down
from creditrs.errors import InputError
from creditrs.reading.dates import parse_dates
from creditrs.reading.headers import first_of, key
from creditrs.reading.table import Table


def combine_tables(
    tables: Sequence[Table],
    firm: str | None = None,
    date: str | None = None,
) -> Table:
    """Stack the tables that have the same columns, and join the others on firm and period.

    The result has the rows of the first table that has a date. A table with no date, such as a
    list of sectors or a table of codes, is joined on the firm alone, and its codes then serve to
    join the rest. `firm` and `date` name those columns where their headers are not usual ones.
    """
    if len(tables) == 1:
        return tables[0]
    named = [
        replace(table, name=table.name or f"table {number}")
        for number, table in enumerate(tables, 1)
    ]
    named = [_with_firms_filled_down(with_quarters_dated(table), date) for table in named]
    named = without_repeating_quarters(named, date)
    if (of_firms := with_firms(named, firm, date)) is not named:
        # Quarters may only show once the rows' firms are known.
        named = without_repeating_quarters(of_firms, date)
    pending = [stack_tables(group) for group in _alike(named, firm, date)]
    periods = [period_column(table.frame, date) for table in pending]
    precision = [0 if name is None else 1 if is_year_column(name) else 2 for name in periods]
    first = int(np.argmax(precision))
    result = pending.pop(_longest_statements(pending, precision, first))
    if pending:
        result = _main_statements(result, firm, date)
    while pending:
        linked = [n for n, t in enumerate(pending) if shared_codes(result.frame, t.frame, firm)]
        if not linked and (merged := joined_on_shared_columns(result, pending[0])):
            result, pending = merged, pending[1:]
            continue
        if not linked:
            raise InputError(
                f"{result.name} and {pending[0].name} have different columns and share no firm "
                "code, so they can be neither stacked nor joined. Name the code with `firm`, "
                "match two headers with `rename`, or add a table that has both codes. A file of "
                "dated series with no firm goes to `market`."
            )
        result = joined_on_codes(
            result, _main_statements(pending.pop(linked[0]), firm, date), firm, date
        )
    return result


def _with_firms_filled_down(table: Table, date: str | None) -> Table:
    """Name the firm in every row of a statement that names it only in its first."""
    frame = table.frame
    firm = vendors.firm_column(frame.columns)
    if firm and frame[firm].hasnans and (period := period_column(frame, date)) and lines_in(table):
        return table.with_column(firm, filled_down(frame[firm], frame[period]))
    return table


def _longest_statements(tables: list[Table], precision: list[int], first: int) -> int:
    """Choose the table whose rows to keep: the `first`, unless a longer has the same totals."""
    equals = [at for at in range(len(tables)) if precision[at] == precision[first]]
    rivals = [
        at
        for at in equals
        if len(equals) > 1 and {"total_assets", "revenue"} <= lines_in(tables[at])
    ]
    return max(rivals, key=lambda at: len(tables[at].frame)) if first in rivals else first


def _alike(tables: list[Table], firm: str | None, date: str | None) -> list[list[Table]]:
    """Group the tables that are exports of the same thing."""
    groups: list[list[Table]] = []
    for table in tables:
        for group in groups:
            # Files of failed and of healthy firms are stacked, even if both number theirs from 1.
            opposite = {means_distress(each.name) for each in (group[0], table)} == {True, False}
            if _are_alike(group[0].frame, table.frame, firm, date, opposite):
                group.append(table)
                break
        else:
            groups.append([table])
    return groups


def _are_alike(
    first: pd.DataFrame, second: pd.DataFrame, firm: str | None, date: str | None, other_firms: bool
) -> bool:
    """Tell tables with the same columns, or with most of them and other firms or periods."""
    if set(map(key, first.columns)) == set(map(key, second.columns)):
        return True
    ours, theirs = _figures(first), _figures(second)
    if len(ours & theirs) <= max(len(ours), len(theirs)) / 2:
        return False
    for codes in [] if other_firms else shared_codes(first, second, firm)[:1]:
        subjects = [_subjects(*each, date) for each in zip((first, second), codes, strict=True)]
        return len(subjects[0] & subjects[1]) <= min(map(len, subjects)) / 2
    return True


def _subjects(frame: pd.DataFrame, code: str, date: str | None) -> set[tuple[Any, Any]]:
    """Return the firms and periods that a table is about."""
    numbers, keys = number_codes(frame[code])
    period = period_column(frame, date)
    periods = [None] * len(frame) if period is None else frame[period].tolist()
    return set(zip(np.append(keys, "")[numbers], periods, strict=True))


def _figures(frame: pd.DataFrame) -> set[str]:
    """Name the columns of numbers that are no codes or years."""
    return {
        key(name)
        for name, values in frame.items()
        if values.dtype.kind in "fiu"
        and not vendors.firm_column([name])
        and not first_of([name], vendors.YEARS)
    }


def _main_statements(table: Table, firm: str | None, date: str | None) -> Table:
    """Leave out the second versions of a period, and note what a statement's own flows cover."""
    frame, reasons = table.frame, Exclusions(len(table.frame))
    vendors.mark_duplicate_statements(frame, reasons)
    months, period = stated_months(frame), period_column(frame, date)
    firm = firm if firm in frame else vendors.firm_column(frame.columns)
    if firm and period and not np.isnan(months).all() and (lines := lines_in(table)):
        periods = Panel(number_codes(frame[firm])[0], parse_dates(frame[period])).keys
        reasons.add(is_shorter(frame, periods), SHORTER)
        if lines & {"revenue", "operating_cash_flow"}:
            name = FLOW_MONTHS if "revenue" in lines else CASH_FLOW_MONTHS
            table = table.with_column(name, pd.Series(months, frame.index))
    return reasons.taken_from(table)
