"""Statements with a sheet or a file for each item, which has a figure for each firm and period."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from creditrs.data import vendors
from creditrs.data.statements.spreads import line_of
from creditrs.data.statements.spreads.periods import period_of
from creditrs.data.wide import FIRM, PERIOD_END
from creditrs.errors import InputError
from creditrs.reading.cells import holds_dates
from creditrs.reading.dates import parse_dates, period_months
from creditrs.reading.headers import first_of
from creditrs.reading.table import Table

_FEWEST_ITEMS, _FEWEST_PERIODS = 3, 2
# Among many tickers a few read like lines, such as NI and CASH. A statement has more.
_FEW_LINES = 0.1


def are_items(names: Sequence[str]) -> bool:
    """Tell the names of sheets or files of which several are lines, total assets among them."""
    lines = set(map(line_of, names)) - {None}
    return "total_assets" in lines and len(lines) >= _FEWEST_ITEMS


def joined_matrices(tables: dict[str, Table], name: str) -> Table | None:
    """Make one table of those that are named after lines, if they are such matrices."""
    matrices = {item: _figures(table.frame) for item, table in tables.items()}
    columns = {item: figures for item, figures in matrices.items() if figures is not None}
    if not are_items(list(columns)):
        return None
    frame = pd.concat(columns, axis=1).dropna(how="all").sort_index().reset_index()
    note = f"Each of {', '.join(map(repr, columns))} was read as one item of all firms and periods."
    first = tables[next(iter(columns))]
    return replace(
        first, frame=frame.set_axis(frame.index + 1), name=name, notes=[note], skipped={}
    )


def _figures(frame: pd.DataFrame) -> pd.Series | None:
    """Index a matrix's figures by firm and period, whichever of those its columns are."""
    periods = {name: period for name in frame if (period := period_of(str(name)))}
    try:
        if len(periods) >= _FEWEST_PERIODS:
            firm = vendors.firm_column(frame.columns) or frame.columns[0]
            matrix = frame.set_index(firm)[list(periods)]
            matrix = matrix.set_axis(parse_dates(list(periods.values())), axis=1).T
        elif holds_dates(dates := frame.iloc[:, 0]) or first_of([dates.name], vendors.YEARS):
            matrix = frame.iloc[:, 1:].set_axis(_ends(dates))
        else:
            return None
    except InputError:
        return None
    firms = list(map(str, matrix.columns))
    is_statement = sum(bool(line_of(firm)) for firm in firms) > _FEW_LINES * len(firms)
    if is_statement or not (matrix.index.is_unique and matrix.columns.is_unique):
        return None
    numbers = matrix.set_axis(firms, axis=1).apply(pd.to_numeric, errors="coerce")
    return numbers.rename_axis(index=PERIOD_END, columns=FIRM).unstack()


def _ends(dates: pd.Series) -> pd.Series:
    """Read the periods. pandas saves a quarter as its first day."""
    days = parse_dates(dates)
    are_quarters = period_months(dates.name) == 3 and days.dt.is_quarter_start.all()
    return days + pd.offsets.QuarterEnd(0) if are_quarters else days
