"""The rows of a table of statements: whose they are, for which period, and since when public."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from creditrs.data import vendors
from creditrs.data.excluded import Exclusions
from creditrs.data.links import number_codes
from creditrs.data.statements.mapping import ItemMap, column_values
from creditrs.data.statements.periods import Periods
from creditrs.errors import InputError
from creditrs.reading.codes import code, map_distinct
from creditrs.reading.dates import DTYPE, are_numbered, parse_dates, parse_row_dates
from creditrs.reading.headers import first_of, named_column
from creditrs.reading.table import Table

_PERIOD_ENDS = (*vendors.PERIOD_ENDS, "data date", "period ending", "period ended",
                "fiscal date ending", "balance sheet date", "statement date", "datafqtr",
                "datacqtr")  # fmt: skip
_FILING_DATES = (*vendors.PUBLIC_DATES, "filed", "date filed", "filling date", "publish date",
                 "rdq", "report date of quarterly earnings")  # fmt: skip
_MOST_SUPERSEDED = 0.4


@dataclass(frozen=True)
class StatementRows:
    """A table's statements, without the second versions that vendors export.

    Attributes
    ----------
    table : Table
        The rows, with the period's end parsed.
    firm, period : str or None
        The columns that hold the firm and the period's end.
    periods : Periods
        The rows' order within their firms.
    filed : pandas.Series or None
        The day on which each row became public, if the table says.
    """

    table: Table
    firm: str | None
    period: str | None
    periods: Periods
    filed: pd.Series | None

    def name_of(self, label: Hashable) -> str:
        """Name a row for a message, by its firm and period where it has them."""
        position = self.table.frame.index.get_loc(label)
        end = self.periods.ends[position]
        if self.firm is None or np.isnat(end):
            return f"row {label}"
        return f"{self.table.frame[self.firm].iloc[position]} on {end}"

    def is_superseded(self) -> np.ndarray:
        """Mark the periods that first appeared as comparatives, beside a later one."""
        marks, order = np.zeros(len(self.periods), bool), self.periods.order
        if self.filed is not None:
            filed, firms, ends = self.filed.to_numpy(), self.periods.firms, self.periods.ends
            this, later = order[:-1], order[1:]
            is_next = (firms[this] == firms[later]) & (ends[this] < ends[later])
            marks[this] = is_next & (filed[later] <= filed[this])
        # Where that is the rule, the dates are those of an export and not of filings.
        return marks if marks.mean() < _MOST_SUPERSEDED else np.zeros_like(marks)


def find_rows(
    table: Table,
    found: ItemMap,
    firm: str | None,
    date: str | None,
    day_first: bool | None,
    once: bool,
) -> StatementRows:
    """Place each row in its firm's history, and refuse a period that has two sets of figures.

    With `once`, a period that comes twice with the same figures is refused too. A study allows
    that, since each agency's rating may have a row.
    """
    frame = table.frame.copy(deep=False)
    firm = (
        vendors.firm_column(frame.columns)
        if firm is None
        else named_column(frame, firm, "the firm")
    )
    if date is None and (ends := _ends_of_numbered_quarters(frame)) is not None:
        frame["period_end"] = ends
    period = _period_column(frame, date)
    filing = first_of(frame.columns, _FILING_DATES)
    for column in (period, filing):
        if column is not None and not are_numbered(frame[column]):
            frame[column] = parse_dates(frame[column], day_first)
    if firm is not None and period is not None:
        frame[firm] = _filled_down(frame[firm], frame[period])
    if filing and period and frame[period].dtype.kind == frame[filing].dtype.kind == "M":
        # No statement is public before its period has ended.
        frame[filing] = frame[filing].mask(frame[filing] < frame[period])
    reasons = Exclusions(len(frame))
    vendors.mark_duplicate_statements(frame, reasons)
    rows = _placed(reasons.taken_from(replace(table, frame=frame)), firm, period, filing)

    if rows.filed is not None and len(rows.periods.repeats()[0]):
        reasons = Exclusions(len(rows.periods))
        reasons.add(_is_restated(rows, found), "restates a period that was filed earlier")
        rows = _placed(reasons.taken_from(rows.table), firm, period, filing)
    _refuse_repeats(rows, found, once)
    return rows


def _filled_down(firms: pd.Series, periods: pd.Series) -> pd.Series:
    """Repeat each firm in the blanks below it, where a table names it only on its first row."""
    if not (firms.hasnans and firms.dropna().is_unique and 2 * firms.count() <= len(firms)):
        return firms
    filled = firms.ffill()
    return firms if pd.MultiIndex.from_arrays([filled, periods]).has_duplicates else filled


def _ends_of_numbered_quarters(frame: pd.DataFrame) -> pd.Series | None:
    """Date the rows of a table that has no dates, but a year and a quarter of 1 to 4."""
    year = first_of(frame.columns, [*vendors.YEARS, "fyearq"])
    quarter = first_of(frame.columns, ["quarter", "qtr", "fqtr", "fiscal quarter"])
    if not (year and quarter) or first_of(frame.columns, [*_PERIOD_ENDS, "date"]):
        return None
    numbers = map_distinct(frame[quarter], lambda value: code(value).upper().removeprefix("Q"))
    if not numbers.dropna().isin(list("1234")).all():
        return None
    return parse_dates(map_distinct(frame[year], code) + "Q" + numbers)


def _period_column(frame: pd.DataFrame, date: str | None) -> str | None:
    """Find the period's end. A study's date may instead be that of a filing or a rating."""
    usual = first_of(frame.columns, _PERIOD_ENDS)
    if date is not None:
        date = named_column(frame.columns, date, "the date")
        return usual if usual and not first_of([date], _PERIOD_ENDS) else date
    unfiled = frame.drop(columns=[name for name in frame if first_of([name], _FILING_DATES)])
    found = usual or vendors.usual_date(unfiled) or vendors.year_column(frame)
    return found or first_of(frame.columns, ["dates", *_FILING_DATES])


def _placed(
    table: Table, firm: str | None, period: str | None, filing: str | None
) -> StatementRows:
    frame = table.frame
    ends = np.full(len(frame), "NaT", DTYPE)
    if period is not None:
        ends = parse_row_dates(frame[period]).to_numpy()
    if firm is None:
        periods = Periods(np.zeros(len(frame), int), ends)
        if not _is_one_history(periods):
            firm = _unnamed_firm(frame, periods.ends)
            periods = Periods(np.arange(len(frame)), ends)
    if firm is not None:
        periods = Periods(_firm_numbers(frame[firm]), ends)
    return StatementRows(table, firm, period, periods, None if filing is None else frame[filing])


def _firm_numbers(codes: pd.Series) -> np.ndarray:
    # Whole numbers have one spelling each, so there is no need to spell them.
    return pd.factorize(codes)[0] if codes.dtype.kind in "iu" else number_codes(codes)[0]


def _unnamed_firm(frame: pd.DataFrame, ends: np.ndarray) -> str | None:
    """Find a column of text whose values recur, but never within a period, as firms' names do."""
    for name, values in frame.items():
        if values.dtype.kind == "O" and not values.hasnans:
            periods = Periods(pd.factorize(values)[0], ends)
            if not len(periods.repeats()[0]) and (periods.before(periods.months_apart) >= 0).any():
                return str(name)
    return None


def _is_one_history(periods: Periods) -> bool:
    """Tell whether rows that name no firm are the successive periods of one."""
    n_firsts = (periods.before(periods.months_apart) < 0).sum()
    return n_firsts == 1 and not len(periods.repeats()[0])


def _differ(
    rows: StatementRows, found: ItemMap, these: np.ndarray, those: np.ndarray
) -> np.ndarray:
    """Tell, for pairs of rows, whether any of their figures differ."""
    differ = np.zeros(len(these), bool)
    for column in found.matches:
        values = column_values(rows.table.frame, column)
        differ |= ~np.isclose(values[these], values[those], rtol=1e-9, atol=0, equal_nan=True)
    return differ


def _is_restated(rows: StatementRows, found: ItemMap) -> np.ndarray:
    """Mark the rows whose period was filed earlier with other figures."""
    assert rows.filed is not None
    placed = rows.periods.order
    filed = pd.Series(rows.filed.to_numpy()[placed], placed).dropna().sort_values(kind="stable")
    period = [rows.periods.firms[filed.index], rows.periods.ends[filed.index]]
    first = filed.index.to_series().groupby(period).transform("first").to_numpy()
    is_later = filed.to_numpy() > rows.filed.to_numpy()[first]
    is_restated = np.zeros(len(rows.periods), bool)
    is_restated[filed.index] = is_later & _differ(rows, found, filed.index.to_numpy(), first)
    return is_restated


def _refuse_repeats(rows: StatementRows, found: ItemMap, once: bool) -> None:
    again, before = rows.periods.repeats()
    if len(again) and not once:
        differ = _differ(rows, found, again, before)
        again, before = again[differ], before[differ]
    if not len(again):
        return
    frame, (first, second) = rows.table.frame, (before[0], again[0])
    others = f" So do {len(again) - 1:,} more." if len(again) > 1 else ""
    raise InputError(
        f"The period ending {rows.periods.ends[second]} of {str(frame[rows.firm].iloc[second])!r} "
        f"appears twice, in rows {frame.index[first]} and {frame.index[second]}.{others} Keep one "
        f"statement a firm and period. If {rows.firm!r} and {rows.period!r} are not the firm and "
        "the period's end, name those with `firm` and `date`."
    )
