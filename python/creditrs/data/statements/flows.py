"""Turning flows into those of trailing years, given what the spec says that they cover."""

from functools import cached_property

import numpy as np
import pandas as pd

from creditrs.credit.items import LINES
from creditrs.data.layouts.layout import CASH_FLOW, INCOME, PERIOD, QUARTER, TO_DATE
from creditrs.data.panel import DAYS_A_MONTH, SLACK_DAYS, Panel, take
from creditrs.data.statements.columns import column_values
from creditrs.data.statements.headers import is_in_cash_flow, span_of
from creditrs.data.statements.section import Statements
from creditrs.reading.codes import code, map_distinct
from creditrs.reading.headers import first_of
from creditrs.reading.numbers import as_numbers

# The columns in which a table says how many months its flows cover, and its cash flows do.
FLOW_MONTHS, CASH_FLOW_MONTHS = "flow_months", "cash_flow_months"
LENGTHS = (FLOW_MONTHS, "pddur", "period duration", "period length", "number of months",
           "no. of months", "months covered", "months")  # fmt: skip
_STARTS = ("start date", "period start", "period start date")
_ENDS = ("end date", "period end", "period end date", "report date")
LONGEST_PERIOD = 23
SHORTER = "another row of its date covers more months"
_PERIOD_TYPES = ("period type", "report type", "frequency", "fiscal period", "period",
                 "dimension", "timeframe")  # fmt: skip
_MONTHS_OF_TYPES = {"FY": 12, "TTM": 12, "LTM": 12, "ANNUAL": 12, "12M": 12, "6M": 6, "3M": 3,
                    "QUARTERLY": 3, "ARQ": 3, "MRQ": 3, "ARY": 12, "MRY": 12, "ART": 12,
                    "MRT": 12}  # fmt: skip
_CASH_FLOWS = {"operating_cash_flow", "capex", "dividends"}
# A fiscal period of whole weeks may end this far from the end of a month.
DRIFT = np.timedelta64(7, "D")


def statement_of(line: str, source: str) -> str | None:
    """Name the statement in which a line's source is a flow. A balance has none."""
    if not LINES[line].is_flow:
        return None
    return CASH_FLOW if line in _CASH_FLOWS or is_in_cash_flow(source) else INCOME


def sources_in(section: Statements, statement: str) -> list[str]:
    """List the columns or formulas of a statement's flows."""
    pairs = ((line, source) for line in section.items for source in section.sources(line))
    return [source for line, source in pairs if statement_of(line, source) == statement]


def stated_months(frame: pd.DataFrame, statement: str = INCOME) -> np.ndarray:
    """Give the months that each row says a statement's flows cover, or NaN."""
    if statement == CASH_FLOW and CASH_FLOW_MONTHS in frame:
        own = as_numbers(frame[CASH_FLOW_MONTHS])
        return np.where(np.isnan(own), stated_months(frame), own)
    start, end = (first_of(frame.columns, names) for names in (_STARTS, _ENDS))
    if start and end and frame[start].dtype.kind == frame[end].dtype.kind == "M":
        months = ((frame[end] - frame[start]).dt.days / DAYS_A_MONTH).round()
        if months.isin([3, 6, 9, 12]).mean() > 1 / 2 and FLOW_MONTHS not in frame:
            return months.where(months.between(1, LONGEST_PERIOD)).to_numpy()
    # Beside TEJ's column of year and month, "Month" counts the months of the flows.
    is_tej = first_of(frame.columns, ["yyyy/mm", "年/月"])
    if column := first_of(frame.columns, (*LENGTHS, "month", "月份") if is_tej else LENGTHS):
        months = pd.to_numeric(frame[column], errors="coerce").astype(float)
        # "Months" may also count the time to a default, or since a firm was founded.
        if column == FLOW_MONTHS or months.isin([3, 6, 9, 12]).sum() >= months.count() / 2:
            return months.where(months.between(1, LONGEST_PERIOD)).to_numpy()
    for column in filter(None, (first_of(frame.columns, [name]) for name in _PERIOD_TYPES)):
        months = map_distinct(frame[column], lambda kind: _MONTHS_OF_TYPES.get(str(kind).upper()))
        if months.notna().any():
            return months.to_numpy(float, na_value=np.nan)
    return np.full(len(frame), np.nan)


def is_shorter(frame: pd.DataFrame, periods: np.ndarray) -> np.ndarray:
    """Mark a last quarter that stands beside its whole year. `periods` are a panel's keys."""
    months = pd.Series(stated_months(frame))
    return (periods >= 0) & (months.fillna(0) < months.groupby(periods).transform("max")).to_numpy()


def steps(panel: Panel) -> np.ndarray:
    """Give the months since each row's previous one, if they are 1 or a multiple of 3, or NaN."""
    months = panel.gaps / DAYS_A_MONTH
    nearest = np.where(np.round(months) == 1, 1, 3 * np.round(months / 3))
    is_near = np.abs(months - nearest) * DAYS_A_MONTH <= SLACK_DAYS
    return np.where(is_near & (nearest > 0), nearest, np.nan)


class Flows:
    """The flows of one table.

    Attributes
    ----------
    is_interim : ndarray
        Marks the rows, among those converted, that fall between two of a firm's yearly ones.
    is_part_year : ndarray
        Marks those whose flows covered less than a year.
    is_completed : ndarray
        Marks those that other rows made up to a year.
    is_scaled : ndarray
        Marks those that were scaled to twelve months, for want of other rows.
    """

    def __init__(self, frame: pd.DataFrame, panel: Panel, section: Statements) -> None:
        self._frame, self._panel, self._section = frame, panel, section
        # The months that each row covers, or None where all cover a year.
        self._months: dict[tuple[str, str], np.ndarray | None] = {}
        marks = np.zeros((4, len(frame)), bool)
        self.is_interim, self.is_part_year, self.is_completed, self.is_scaled = marks

    def of_years(self, values: np.ndarray, line: str, source: str) -> np.ndarray:
        """Convert the values that a line has from one source. A balance stays as it is."""
        statement, section = statement_of(line, source), self._section
        if statement is None or section.is_derived:
            return values
        span = span_of(source, section.vendor) or section.flows.get(statement, PERIOD)
        if (statement, span) not in self._months:
            covered = self._months_covered(statement, span)
            self._months[statement, span] = None if (covered == 12).all() else covered
        months = self._months[statement, span]
        if months is None:
            return values
        panel, years = self._panel, np.where(months == 12, values, np.nan)
        for length in np.unique(months[months < 12]).astype(int).tolist():
            own = np.where(months == length, values, np.nan)
            # The last full year, plus this part of a year, less the same part of the year before.
            year = own + panel.earlier(years, length) - panel.earlier(own, 12)
            if 12 % length == 0 and span != TO_DATE:
                # Filings give the last part of a year only within the whole.
                last = years - panel.earlier(panel.trailing_sum(own, 12 - length, length), length)
                parts = np.where(months == 12, last, own)
                summed = panel.trailing_sum(parts, 12, length)
                year = np.where(np.isnan(summed * own), year, summed)
            years = np.where(np.isnan(years), year, years)
        self.is_part_year |= (months < 12) & ~np.isnan(values)
        self.is_completed |= (months < 12) & ~np.isnan(years)
        lacks_year = np.isnan(years) & ~np.isnan(values * months)
        if not section.scale_part_years:
            # With no other part of a year near it, as on a change of fiscal year, it stands alone.
            near = (panel.earlier(months, back) < 12 for back in (-6, -3, 3, 6))
            lacks_year &= ~np.any(list(near), axis=0)
        self.is_scaled |= lacks_year
        return np.where(lacks_year, values * 12 / months, years)

    def dated(self, statement: str) -> Panel:
        """Index the rows that have flows of a statement, one a firm and date."""
        has = np.zeros(len(self._frame), bool)
        for source in sources_in(self._section, statement):
            has |= ~np.isnan(column_values(self._frame, source))
        has[self._panel.repeats()[0]] = False
        return self._panel if has.all() else self._panel.where(has)

    def _months_covered(self, statement: str, span: str) -> np.ndarray:
        stated = stated_months(self._frame, statement)
        if span == TO_DATE:
            # A heading such as Q4 may name the last quarter of figures that run all year.
            return np.where(stated >= 6, stated, self._months_run)
        if span != PERIOD or self._is_yearly or not np.isnan(stated).any():
            return np.where(np.isnan(stated), 3 if span == QUARTER else 12, stated)
        panel, usual = self.dated(statement), self._section.period_months or 12
        rows = panel.as_of(self._panel.firms, self._panel.dates, within=0)
        months, is_interim = _months_by_dates(panel, usual)
        self.is_interim |= take(is_interim, rows) & np.isnan(stated)
        return np.where(np.isnan(stated), np.where(rows < 0, usual, months[rows]), stated)

    @cached_property
    def _is_yearly(self) -> bool:
        """Whether periods are years, with no row nearer to its firm's last."""
        gaps = self._panel.gaps
        is_sooner = (gaps > 0) & (gaps < 12 * DAYS_A_MONTH - SLACK_DAYS)
        return self._section.period_months in (None, 12) and not is_sooner.any()

    @cached_property
    def _months_run(self) -> np.ndarray:
        """The months of its fiscal year that have run by each row."""
        frame, panel, section = self._frame, self._panel, self._section
        if quarter := first_of(frame.columns, ["fqtr", "fiscal quarter"]):
            return 3 * map_distinct(frame[quarter], _quarter_number).to_numpy(float)
        month = first_of(frame.columns, ["fyr", "fiscal year-end month"])
        if month or section.year_ends:
            year_ends = as_numbers(frame[month]) if month else section.year_ends
            ends = (panel.dates - DRIFT).astype("datetime64[M]").view(np.int64)
            return np.where(panel.placed, (ends - year_ends) % 12 + 1, 12)
        step = section.period_months or 12
        totals = section.sources("revenue") or section.sources("capex")
        if step == 12 or not totals:
            return np.full(len(frame), 12.0 if step == 12 else np.nan)
        return _months_since_fall(np.abs(column_values(frame, totals[0])), panel, step)


def _months_by_dates(panel: Panel, usual: int) -> tuple[np.ndarray, np.ndarray]:
    """Give each row the months by which its firm reports, and mark rows between yearly ones."""
    gaps, firms, n_firms = steps(panel), np.maximum(panel.firms, 0), panel.firms.max(initial=0) + 1
    n_gaps = np.bincount(firms, panel.gaps > 0, n_firms)
    of_firms = np.full(n_firms, usual)
    for length in (3, 6, 12):
        # One short gap may be a last quarter or a change of fiscal year, so it takes two.
        n_near = np.bincount(firms, gaps == length, n_firms)
        of_firms[(2 * n_near > n_gaps) & (n_near >= (1 if length == 12 else 2))] = length
    months = of_firms[firms].astype(float)
    is_closing = (panel.dates - DRIFT).astype("M8[M]") != (panel.dates + DRIFT).astype("M8[M]")
    is_interim = (months == 12) & np.isin(gaps, (3, 6, 9)) & is_closing
    is_interim &= take(is_closing, panel.previous) & ~take(~is_interim, panel.lag(12))
    # Among quarters, a row that is a year from its neighbour may cover either.
    is_unclear = (months < 12) & (np.where(panel.gaps > 0, gaps, take(gaps, panel.following)) == 12)
    return np.where(is_interim | is_unclear, np.nan, months), is_interim


def _months_since_fall(totals: np.ndarray, panel: Panel, step: int) -> np.ndarray:
    """Count the months of a running total, which falls only when a new fiscal year begins."""
    before = panel.earlier(totals, step)
    months, n_rises = np.where(totals < before, step, np.nan), np.zeros(len(totals))
    for _ in range(12 // step - 1):
        months = np.where(totals >= before, panel.earlier(months, step) + step, months)
        n_rises = np.where(totals >= before, panel.earlier(n_rises, step) + 1, 0)
    # A firm's first rows follow no fall, but a total that has risen all year is the year's.
    months = np.where(np.isnan(months) & (n_rises == 12 // step - 1), 12, months)
    for back in range(step, 12, step):
        months = np.where(
            np.isnan(months) & (panel.earlier(months, -back) == 12), 12 - back, months
        )
    return np.where(months <= 12, months, np.nan)


def _quarter_number(value: object) -> float:
    """Read 3, ``Q3`` or ``2021Q3``."""
    digit = code(value)[-1:]
    return float(digit) if digit.isdecimal() else np.nan
