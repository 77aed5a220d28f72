"""Dating the rows of statements whose periods are in no column of a usual name and form."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from creditrs.data import vendors
from creditrs.data.excluded import Exclusions
from creditrs.data.panel import DAYS_A_MONTH
from creditrs.data.statements.flows import FLOW_MONTHS
from creditrs.data.statements.recognition import lines_in
from creditrs.data.statements.rows import FILING_DATES, PERIOD_ENDS, dating_column
from creditrs.data.statements.spreads.periods import (
    EVENTS,
    FORECAST,
    YEAR,
    months_covered,
    one_line,
    period_headed,
    period_within,
)
from creditrs.data.wide import PERIOD_END
from creditrs.errors import InputError
from creditrs.patterns import Pattern
from creditrs.reading.cells import dated_columns
from creditrs.reading.codes import code, map_distinct
from creditrs.reading.dates import parse_dates
from creditrs.reading.headers import first_of, plain
from creditrs.reading.table import Table

_YEARS = (*vendors.YEARS, "fyearq", "calendar year", "financial year", "year report", "report year")
_QUARTERS = ("quarter", "qtr", "fqtr", "fiscal quarter", "length report")
_PARTS = (*_QUARTERS, "fiscal period", "report period", "period", "fp")
_LAST_QUARTERS = {
    "1": "1",
    "2": "2",
    "3": "3",
    "4": "4",
    "H1": "2",
    "HY": "2",
    "H2": "4",
    "FY": "4",
}
_STARTS = ("start date", "period start", "period start date", "period begin date")
_FEWEST_LINES = 2
# A column of periods is among so many first or last ones, and has so many values at most.
_OUTER_COLUMNS, _MOST_PERIODS = 8, 500
# It has a period in this share of the rows. Others may say "TTM" or "Average".
_MOSTLY = 0.6
# Rates are under this share of the amounts in other rows.
_RATE_SIZE = 0.01
_DIGIT = Pattern(r"\d")


def with_rows_dated(table: Table) -> Table:
    """Give statements a column of periods, from one that is spelled as a spread's headings are."""
    frame = table.frame
    if _year_and_part(frame):
        return table
    named = first_of(frame.columns, PERIOD_ENDS) or vendors.usual_date(frame)
    if (named and _is_read(frame[named])) or len(lines_in(table)) < _FEWEST_LINES:
        return table
    column = period_column_by_values(frame, first=named)
    if column is None or column == named:
        return table if column is None else _dated_by(table, column)
    # In a list of firms, years under another header are those of a loan or of a first sale.
    firm = vendors.firm_column(frame.columns)
    if firm and frame[firm].is_unique and frame[column].nunique() > 1:
        return table
    note = f"Column {column!r} was taken for the period. If another is, name it with `date`."
    return _dated_by(replace(table, notes=[*table.notes, note]), column)


def without_undated_rows(table: Table) -> Table:
    """Leave out the rates and averages that were typed among statements, and are of no period.

    A row that names its firm, or has amounts like the others', only lacks a date and stays.
    """
    frame = table.frame
    if len(lines_in(table)) < _FEWEST_LINES or _year_and_part(frame):
        return table
    column = dating_column(frame)
    if column is None or first_of([column], FILING_DATES):
        return table
    periods, firm = frame[column], vendors.firm_column(frame.columns)
    is_undated = periods.isna() & (frame[firm].isna() if firm else True)
    if is_undated.any():
        sizes = (
            frame.select_dtypes("number").drop(columns=column, errors="ignore").abs().max(axis=1)
        )
        # One such row after a firm's years is its trailing year, or their average.
        is_last = is_undated.sum() == 1 and is_undated.iloc[-1] and firm is None
        is_undated &= is_last or ~(sizes > _RATE_SIZE * sizes[~is_undated].median())
    if periods.dtype.kind == "O" and _has_periods(periods):
        is_undated |= periods.isin(
            [x for x in periods.dropna().unique() if not _DIGIT.search(str(x))]
        )
    if not 0 < is_undated.mean() <= _MOSTLY:
        return table
    reasons = Exclusions(len(frame))
    reasons.add(is_undated.to_numpy(), "is of no period")
    return reasons.taken_from(table)


def with_months_since_start(table: Table) -> Table:
    """State the months that each row covers, where it has its period's first day too."""
    frame = table.frame
    start, end = first_of(frame.columns, _STARTS), first_of(frame.columns, PERIOD_ENDS)
    if not (start and end) or FLOW_MONTHS in frame or "revenue" not in lines_in(table):
        return table
    if frame[start].dtype.kind != "M" or frame[end].dtype.kind != "M":
        return table
    months = ((frame[end] - frame[start]).dt.days / DAYS_A_MONTH).round()
    are_periods = months.isin([3, 6, 9, 12]).mean() > _MOSTLY
    return table.with_column(FLOW_MONTHS, months) if are_periods else table


def with_quarters_dated(table: Table) -> Table:
    """Date the rows of statements that have no dates, but a year and a part of it such as Q1."""
    frame = table.frame
    if (columns := _year_and_part(frame)) is None or not lines_in(table):
        return table
    year, part = columns
    parts = map_distinct(frame[part], _part)
    quarters = parts.map(_LAST_QUARTERS)
    ends = parse_dates(map_distinct(frame[year], code) + "Q" + quarters)
    table = table.with_column(PERIOD_END, ends)
    # A half that stands between the first and the third quarter shows that all run from January.
    kinds = {*parts.dropna()}
    if kinds & {"HY", "H1"} and not kinds & {"2", "H2"} and FLOW_MONTHS not in frame:
        return table.with_column(FLOW_MONTHS, 3 * quarters.astype(float))
    return table


def _year_and_part(frame: pd.DataFrame) -> tuple[str, str] | None:
    """Find the columns of the year and of its part, in a table that has no better date."""
    year = first_of(frame.columns, _YEARS)
    for part in filter(None, (first_of(frame.columns, [name]) for name in _PARTS if year)):
        has_dates = first_of(frame.columns.drop(part), [*PERIOD_ENDS, "date"])
        parts = {*map(_part, frame[part].dropna().unique()[:_MOST_PERIODS])}
        # Under another header, bare numbers may count anything, and any date is a better guide.
        is_quarter = first_of([part], _QUARTERS) or (
            frame[part].dtype.kind == "O" and not dated_columns(frame)
        )
        if is_quarter and not has_dates and parts <= _LAST_QUARTERS.keys() and parts - {"FY"}:
            return str(year), part
    return None


def _part(value: object) -> str:
    return code(value).upper().removeprefix("Q")


def dated_by_names(tables: list[Table]) -> list[Table]:
    """Date statements that have a file or a sheet for each period, and name it there alone."""
    periods = [period_within(Path(str(table.name).replace(".", " ")).name) for table in tables]
    if len(set(periods)) < 2 or not all(periods):
        return tables
    for table in tables:
        frame = table.frame
        is_dated = first_of(frame.columns, PERIOD_ENDS) or vendors.usual_date(frame)
        if is_dated or len(lines_in(table)) < _FEWEST_LINES:
            return tables
    note = "Each file or sheet has no column of periods, and was dated by its name."
    tables = [replace(table, notes=[*table.notes, note]) for table in tables]
    return [
        table.with_column(PERIOD_END, pd.Series(parse_dates([period])[0], table.frame.index))
        for table, period in zip(tables, periods, strict=True)
    ]


def period_column_by_values(frame: pd.DataFrame, first: str | None = None) -> str | None:
    """Find a column whose values are periods, whatever its header."""
    outer = [*frame.columns[:_OUTER_COLUMNS], *frame.columns[-_OUTER_COLUMNS:]]
    for name in dict.fromkeys([*filter(None, [first]), *outer]):
        is_other = vendors.FOUNDED.search(plain(name)) or EVENTS.search(str(name))
        if not is_other and _has_periods(frame[name]) and not lines_in(Table(frame[[name]])):
            return name
    return None


def _has_periods(values: pd.Series) -> bool:
    """Tell a column of periods. Numbers may be codes or counts, unless they are a run of years."""
    counts = values.value_counts()
    if not 0 < len(counts) <= _MOST_PERIODS:
        return False
    is_period = [bool(period_headed(_spelled(value))) for value in counts.index]
    if values.dtype.kind in "fiu":
        years = sorted(counts.index)
        return all(is_period) and 1 < len(years) > (years[-1] - years[0]) / 2
    return counts[is_period].sum() >= _MOSTLY * len(values)


def _spelled(value: object) -> str:
    return str(value).removesuffix(".0")


def _is_read(values: pd.Series) -> bool:
    """Tell a column that is read as dates as it stands, and that marks no row as a forecast."""
    if values.dtype.kind != "O":
        return True
    distinct = values.dropna().unique()[:_MOST_PERIODS]
    try:
        parse_dates(values)
    except InputError:
        return False
    return not any(FORECAST.search(one_line(str(value))) for value in distinct)


def _dated_by(table: Table, column: str) -> Table:
    """Put the periods of a column in its place, and leave out the rows that are forecasts."""
    frame = table.frame
    texts = map_distinct(frame[column], lambda value: one_line(_spelled(value)))
    periods = map_distinct(texts, period_headed)
    try:
        ends = parse_dates(periods.rename(column), table.reading.day_first)
    except InputError:
        return table
    is_plan = map_distinct(texts, lambda text: bool(FORECAST.search(text))).eq(True) & ends.notna()
    months = pd.to_numeric(map_distinct(texts, months_covered))
    are_years = all(YEAR.fullmatch(period) for period in periods.dropna().unique())
    # The header of the year stays, since its figures may end on any day.
    name = column if first_of([column], vendors.YEARS) else "year" if are_years else PERIOD_END
    name = column if name in frame else name
    frame = frame.assign(**{column: ends}).rename(columns={column: name})
    if months.notna().any() and FLOW_MONTHS not in frame:
        frame[FLOW_MONTHS] = months.fillna(12)
    notes = [f"Forecasts are left out: {', '.join(table.frame[column][is_plan].unique()[:8])}."]
    notes = [*table.notes, *notes[: int(is_plan.any())]]
    return replace(table, frame=frame[~is_plan], notes=notes)
