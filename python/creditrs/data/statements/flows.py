"""What period a column of flows covers, and its flows as those of trailing years."""

from functools import cached_property

import numpy as np
import pandas as pd

from creditrs.data.statements.headers import (
    COMPUSTAT,
    CSMAR,
    PLAIN,
    QUARTER,
    TO_DATE,
    YEAR,
    LineMatch,
)
from creditrs.data.statements.mapping import ItemMap, column_values
from creditrs.data.statements.periods import Periods
from creditrs.data.statements.rows import StatementRows
from creditrs.reading.codes import code, map_distinct
from creditrs.reading.headers import first_of
from creditrs.reading.numbers import as_numbers

# The column in which a table says how many months its flows cover.
FLOW_MONTHS = "flow_months"
LENGTHS = (FLOW_MONTHS, "pddur", "period duration", "period length", "number of months",
           "no. of months", "months covered", "months")  # fmt: skip
_LONGEST_PERIOD = 23
_PERIOD_TYPES, _YEARLY = ("period type", "fiscal period", "period"), {"FY", "TTM", "LTM", "12M"}
# Quarterly statements give these only as running totals.
_CASH_FLOWS = {"operating_cash_flow", "capex", "dividends"}
# Flows cover a year already if their sum would give the median firm this much revenue for its
# assets, and also this much interest on its debt.
_MOST_TURNOVER, _MOST_INTEREST = 2.0, 0.14


class Flows:
    """Turns the flows of one table into trailing years."""

    def __init__(self, rows: StatementRows, found: ItemMap) -> None:
        self._frame, self._periods, self._found = rows.table.frame, rows.periods, found
        self._kinds_read: dict[str, None] = {}
        self._n_scaled = 0

    def of_trailing_years(self, values: np.ndarray, match: LineMatch) -> np.ndarray:
        """Convert one column. A row that lacks some of its year's other rows has no value."""
        lengths, years = self._lengths, values
        is_as_given = np.ones(len(values), bool)
        if lengths is not None and (lengths == 12).all():
            return values
        # Under a plain header, one firm's rows may be quarters and another's years.
        is_unmarked = self._found.layout == PLAIN and match.period is None
        for periods in self._periods.by_frequency if is_unmarked else [self._periods]:
            period = match.period or self._period(values, match.line, periods)
            if (converted := self._converted(values, period, periods)) is not None:
                is_own = periods is self._periods or periods.firms >= 0
                years = np.where(is_own, converted, years)
                is_as_given &= np.logical_not(is_own)
        if lengths is None:
            return years
        # A change of fiscal year leaves one long or short period among the years.
        months = np.where(is_as_given & (lengths > 0), lengths, 12)
        self._n_scaled = max(self._n_scaled, int((months != 12).sum()))
        return np.where(lengths == 12, values, years * (12 / months))

    def notes(self) -> list[str]:
        """Say how flows of less than a year were read."""
        notes = []
        if kinds := " and ".join(kind for kind in self._kinds_read if kind != YEAR):
            notes.append(
                f"The {kinds} flows were turned into trailing years, so a row has flows only if "
                "its firm has the year's other rows. If they cover a year already, add a column "
                f"{FLOW_MONTHS!r} of 12."
            )
        if YEAR in self._kinds_read:
            notes.append(
                "The rows are less than a year apart, but their flows seem to cover a year. If "
                f"they are of quarters, add a column {FLOW_MONTHS!r} of 3."
            )
        if self._n_scaled:
            notes.append(f"Rows whose flows were scaled to twelve months: {self._n_scaled:,}.")
        return notes

    def _converted(self, values: np.ndarray, period: str, periods: Periods) -> np.ndarray | None:
        """Return the trailing years, or None if the values are those already."""
        if period == QUARTER:
            self._kinds_read["half-yearly" if periods.months_apart == 6 else "quarterly"] = None
            return periods.year_from_parts(values)
        if period == TO_DATE and len(periods.order):
            months_run = self._months_run(values, periods)
            if (months_run != 12).any():
                self._kinds_read["year-to-date"] = None
                return periods.year_from_running_totals(values, months_run)
        return None

    @cached_property
    def _lengths(self) -> np.ndarray | None:
        """The months that each row's flows cover, where the table says."""
        if column := first_of(self._frame.columns, LENGTHS):
            months = pd.to_numeric(self._frame[column], errors="coerce").astype(float)
            # "Months" may also count the time to a default, or since a firm was founded.
            if months.isin([3, 6, 9, 12]).sum() >= months.count() / 2:
                return months.where(months <= _LONGEST_PERIOD).to_numpy()
        column = first_of(self._frame.columns, _PERIOD_TYPES)
        if column is None or self._frame[column].dtype.kind != "O":
            return None
        return np.where(self._frame[column].isin(_YEARLY), 12.0, np.nan)

    def _period(self, values: np.ndarray, line: str, periods: Periods) -> str:
        """Tell what a column of flows covers, where its header does not say."""
        if self._found.layout == CSMAR:
            return TO_DATE
        if periods.months_apart == 12:
            return YEAR
        if self._found.layout == COMPUSTAT:
            return TO_DATE if line in _CASH_FLOWS else QUARTER
        # Revenue shows the pattern best, but cash flow statements may run while it does not.
        revenue = self._raw("revenue")
        shown = periods.period_shown_by(np.abs(values) if revenue is None else revenue)
        if shown == YEAR or (shown == QUARTER and self._is_too_much_to_add(periods)):
            self._kinds_read[YEAR] = None
            return YEAR
        is_apart = shown == QUARTER and line in _CASH_FLOWS
        return periods.period_shown_by(np.abs(values)) if is_apart else shown

    def _is_too_much_to_add(self, periods: Periods) -> bool:
        if self._lengths is not None and (self._lengths < 12).any():
            return False

        def yearly(flow: str, *balances: str) -> float:
            top, parts = self._raw(flow), [p for p in map(self._raw, balances) if p is not None]
            if top is None or not parts:
                return 0.0
            top, bottom = np.abs(top[periods.order]), np.abs(sum(parts))[periods.order]
            shares = (top / np.where(bottom > 0, bottom, np.nan))[(top > 0) & (bottom > 0)]
            return np.median(shares) * 12 / periods.months_apart if len(shares) else 0.0

        parts = ("long_term_debt", "short_term_debt", "short_term_loans", "current_portion")
        interest = yearly("interest", "debt") or yearly("interest", *parts)
        return interest > _MOST_INTEREST and yearly("revenue", "total_assets") > _MOST_TURNOVER

    def _raw(self, line: str) -> np.ndarray | None:
        columns = self._found.columns_of(line)
        return column_values(self._frame, columns[0]) if columns else None

    def _months_run(self, totals: np.ndarray, periods: Periods) -> np.ndarray:
        """Count the months of its fiscal year that each row covers."""
        columns = self._frame.columns
        if quarter := first_of(columns, ["fqtr", "fiscal quarter"]):
            return 3 * map_distinct(self._frame[quarter], _quarter_number).to_numpy(float)
        if month := first_of(columns, ["fyr", "fiscal year-end month"]):
            return periods.months_since(as_numbers(self._frame[month]))
        if self._found.layout == CSMAR:
            return periods.months_since(12)
        revenue = self._raw("revenue")
        if revenue is not None and periods.period_shown_by(revenue) == TO_DATE:
            totals = revenue
        return periods.months_since(periods.year_ends_shown_by(totals))


def _quarter_number(value: object) -> float:
    """Read 3, ``Q3`` or ``2021Q3``."""
    digit = code(value)[-1:]
    return float(digit) if digit.isdecimal() else np.nan
