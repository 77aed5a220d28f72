"""The rows of a table of statements: whose they are, for which period, and since when public."""

import re
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from creditrs.data import vendors
from creditrs.data.excluded import Exclusions
from creditrs.data.layouts.plain import CUSIP
from creditrs.data.links import number_codes
from creditrs.data.panel import Panel, take
from creditrs.data.roles import firm_headers
from creditrs.data.statements.columns import column_values
from creditrs.data.statements.flows import SHORTER, is_shorter
from creditrs.data.statements.section import Statements
from creditrs.errors import InputError
from creditrs.reading.cells import dated_columns
from creditrs.reading.dates import DTYPE, are_numbered, parse_dates, parse_row_dates
from creditrs.reading.headers import first_of, named_column, words
from creditrs.reading.table import Table

PERIOD_ENDS = ("fiscal date", *vendors.PERIOD_ENDS, "data date", "period ending", "period ended",
                "balance sheet date", "statement date", "datafqtr",
                "datacqtr", "end date")  # fmt: skip
FILING_DATES = (*vendors.PUBLIC_DATES, "filed", "date filed", "filling date", "publish date",
                "rdq", "report date of quarterly earnings", "report date")  # fmt: skip
_MOST_SUPERSEDED, _FIRST_ROWS = 0.4, 200
# Where more of the rows than this share clash, the firm or the period is the wrong column.
MOST_CLASHES = 0.05
# A worse kind of code is taken if it leaves under this share as many rows that clash.
_FAR_FEWER = 0.1
_NO_DATE = "0000-00-00"  # As MySQL writes it.
_REPORTING_MONTHS = (3, 6, 12)


@dataclass(frozen=True)
class StatementRows:
    """A table's statements, with their dates parsed, and their places in their firms' histories."""

    table: Table
    section: Statements
    panel: Panel

    def name_of(self, position: int) -> str:
        """Name a row for a message, by its firm and period where it has them."""
        frame, firm, end = self.table.frame, self.section.firm_code, self.panel.dates[position]
        if np.isnat(end):
            return f"row {frame.index[position]}"
        return f"{'the row' if firm is None else frame[firm].iloc[position]} on {end}"

    def is_superseded(self) -> np.ndarray:
        """Mark the periods that first appeared as comparatives, beside a later one."""
        marks, later = np.zeros(len(self.panel), bool), self.panel.following
        if self.section.filed is not None:
            filed = self.table.frame[self.section.filed].to_numpy()
            marks = (take(self.panel.gaps, later) > 0) & (filed[later] <= filed)
        # Where that is the rule, the dates are those of an export and not of filings.
        return marks if marks.mean() < _MOST_SUPERSEDED else np.zeros_like(marks)


def infer_roles(table: Table, section: Statements) -> Statements:
    """Find the columns of the firm, of the period's end and of the filing date."""
    frame = table.frame
    firm = first_of(frame.columns, [table.firm or ""]) if table.firm else None
    period = section.period_end or (
        _period_column(frame, table.date) if table.date else dating_column(frame)
    )
    filed = first_of(frame.columns, FILING_DATES)
    filed = None if filed == period and first_of([str(filed)], PERIOD_ENDS) else filed
    firm = firm or _firm_column(frame, period)
    if not (firm or section.firm_code) and period and not _is_one_history(_ends(frame, period)):
        firm = _unnamed_firm(frame, _ends(frame, period))
    for name, column in (("firm_code", firm), ("period_end", period), ("filed", filed)):
        section = section.found(name, column, "its header") if column else section
        if (stated := getattr(section, name)) is not None:
            spelled: dict[str, Any] = {name: named_column(frame.columns, stated, name)}
            section = replace(section, **spelled)
    return section


def placed_rows(table: Table, section: Statements) -> StatementRows:
    """Parse the rows' dates, and leave out the second versions that vendors export."""
    frame = table.frame.copy(deep=False)
    firm, period, filing = section.firm_code, section.period_end, section.filed
    if filing is not None and frame[filing].dtype.kind == "O":
        frame[filing] = frame[filing].mask(frame[filing] == _NO_DATE)
    for column in (period, filing):
        if column is not None and not are_numbered(frame[column]):
            frame[column] = parse_dates(frame[column])
    if firm is not None and period is not None:
        frame[firm] = filled_down(frame[firm], frame[period])
    if filing and period and frame[period].dtype.kind == frame[filing].dtype.kind == "M":
        # No statement is public before its period has ended.
        frame[filing] = frame[filing].mask(frame[filing] < frame[period])
    reasons = Exclusions(len(frame))
    vendors.mark_duplicate_statements(frame, reasons)
    return _placed(reasons.taken_from(replace(table, frame=frame)), section)


def find_rows(table: Table, section: Statements) -> StatementRows:
    """Keep each period as it was first filed, and none that has two sets of figures.

    A period may come twice with the same figures, since each agency's rating may have a row.
    """
    rows = placed_rows(table, section)
    if section.filed is not None and len(rows.panel.repeats()[0]):
        reasons = Exclusions(len(rows.panel))
        reasons.add(_is_restated(rows), "restates a period that was filed earlier")
        rows = _placed(reasons.taken_from(rows.table), section)
    if len(rows.panel.repeats()[0]):
        reasons = Exclusions(len(rows.panel))
        reasons.add(is_shorter(rows.table.frame, rows.panel.keys), SHORTER)
        rows = _placed(reasons.taken_from(rows.table), section)
    again, before = rows.panel.repeats()
    differ = _differ(rows, again, before)
    if not differ.any():
        return rows
    clashes = np.isin(rows.panel.keys, rows.panel.keys[again[differ]])
    if clashes.mean() > MOST_CLASHES:
        _refuse_repeats(rows, again[differ], before[differ])
    first = rows.name_of(again[differ][0])
    note = f"Periods that appear twice with different figures are left out, such as {first}."
    reasons = Exclusions(len(rows.panel))
    reasons.add(clashes, "its period appears twice, with different figures")
    table = replace(rows.table, notes=[*rows.table.notes, note])
    return _placed(reasons.taken_from(table), section)


def _firm_numbers(frame: pd.DataFrame, firm: str | None) -> np.ndarray:
    """Number the firms. Without a column of them, each row is one."""
    if firm is None:
        return np.arange(len(frame))
    numbers, codes = pd.factorize(frame[firm])
    return numbers if _are_spelled_once(codes, firm) else number_codes(frame[firm])[0]


def _are_spelled_once(codes: pd.Index, header: str) -> bool:
    """Tell codes of which no two can mean one firm: whole numbers, or words in capitals."""
    if codes.dtype.kind in "iu":
        return True
    text = " ".join(map(str, codes.tolist()))
    is_word_each = text.count(" ") == len(codes) - 1 and not first_of([header], CUSIP)
    return (
        is_word_each and bool(re.fullmatch(r"[A-Z\d ]+", text, re.ASCII)) and " 0" not in f" {text}"
    )


def filled_down(firms: pd.Series, periods: pd.Series) -> pd.Series:
    """Repeat each firm in the blanks below it, where a table names it only on its first row."""
    if not (firms.hasnans and firms.dropna().is_unique and 2 * firms.count() <= len(firms)):
        return firms
    filled = firms.ffill()
    return firms if pd.MultiIndex.from_arrays([filled, periods]).has_duplicates else filled


def _period_column(frame: pd.DataFrame, date: str | None) -> str | None:
    """Find the period's end. A study's date may instead be that of a filing or a rating."""
    usual = first_of(frame.columns, PERIOD_ENDS)
    if date := first_of(frame.columns, [date]) if date else None:
        return usual if usual and not first_of([date], PERIOD_ENDS) else date
    unfiled = frame.drop(columns=[name for name in frame if first_of([name], FILING_DATES)])
    found = usual or vendors.usual_date(unfiled)
    found = found or next((c for c in dated_columns(unfiled) if _names_an_end(c)), None)
    return found or first_of(frame.columns, ["dates", *FILING_DATES])


def dating_column(frame: pd.DataFrame) -> str | None:
    """Find the period's end among the columns that hold dates. A "period" may be just a label."""
    first = column = _period_column(frame, None)
    while column is not None:
        try:
            _ends(frame.head(_FIRST_ROWS), column)
        except InputError:
            frame = frame.drop(columns=column)
            column = _period_column(frame, None)
        else:
            return column
    return first


def _names_an_end(header: str) -> bool:
    return bool(re.search(r"period|fiscal|\bend(ing|ed)?\b", words(header)))


def _firm_column(frame: pd.DataFrame, period: str | None) -> str | None:
    """Find the best code that tells the rows apart. Two classes of shares have one CIK."""
    codes = [code for kind in vendors.FIRM_CODES if (code := first_of(frame.columns, kind))]
    codes = [code for code in (*codes, *firm_headers(list(frame.columns))) if frame[code].count()]
    if len(set(codes)) > 1 and period and frame.duplicated([codes[0], period]).any():
        # A code that is new in each row numbers the rows.
        is_ticker = partial(first_of, names=["ticker", "symbol"])
        codes[1:] = [code for code in codes[1:] if is_ticker([code]) or not frame[code].is_unique]
        n_repeats = {code: frame.duplicated([code, period]).sum() for code in codes}
        finest = min(codes, key=n_repeats.__getitem__)
        return finest if n_repeats[finest] < _FAR_FEWER * n_repeats[codes[0]] else codes[0]
    return next(iter(codes), None)


def _ends(frame: pd.DataFrame, period: str | None) -> np.ndarray:
    if period is None:
        return np.full(len(frame), "NaT", DTYPE)
    return parse_row_dates(frame[period]).to_numpy()


def _placed(table: Table, section: Statements) -> StatementRows:
    ends = _ends(table.frame, section.period_end)
    firms = _firm_numbers(table.frame, section.firm_code)
    is_one_firm = section.firm_code is None and _is_one_history(ends)
    return StatementRows(table, section, Panel(0 * firms if is_one_firm else firms, ends))


def _unnamed_firm(frame: pd.DataFrame, ends: np.ndarray) -> str | None:
    """Find a column of text whose values recur, but never within a period, as firms' names do."""
    for name, values in frame.items():
        if values.dtype.kind == "O" and not values.hasnans:
            panel = Panel(pd.factorize(values)[0], ends)
            if not len(panel.repeats()[0]) and panel.usual_gap in _REPORTING_MONTHS:
                return str(name)
    return None


def _is_one_history(ends: np.ndarray) -> bool:
    """Tell whether rows that name no firm are the successive periods of one."""
    panel = Panel(np.zeros(len(ends), int), ends)
    is_regular = len(ends) == 1 or panel.usual_gap in _REPORTING_MONTHS
    return bool(is_regular and panel.placed.all() and not len(panel.repeats()[0]))


def _differ(rows: StatementRows, these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """Tell, for pairs of rows, whether any of their figures differ."""
    differ, frame = np.zeros(len(these), bool), rows.table.frame
    for column in rows.section.columns(frame.columns) if len(these) else ():
        values = column_values(frame, column)
        differ |= ~np.isclose(values[these], values[those], rtol=1e-9, atol=0, equal_nan=True)
    return differ


def _is_restated(rows: StatementRows) -> np.ndarray:
    """Mark the rows whose period was filed earlier with other figures."""
    filed, periods = rows.table.frame[rows.section.filed].to_numpy(), rows.panel.keys
    by_filing = np.argsort(filed, kind="stable")
    first = np.empty_like(by_filing)
    first[by_filing] = pd.Series(by_filing).groupby(periods[by_filing]).transform("first")
    return (periods >= 0) & (filed > filed[first]) & _differ(rows, np.arange(len(first)), first)


def _refuse_repeats(rows: StatementRows, again: np.ndarray, before: np.ndarray) -> None:
    """Refuse the rows at the positions `again`, which repeat the periods of those `before`."""
    frame, firm, period = rows.table.frame, rows.section.firm_code, rows.section.period_end
    others = f" So do {len(again) - 1:,} more." if len(again) > 1 else ""
    raise InputError(
        f"The period ending {rows.panel.dates[again[0]]} of {str(frame[firm].iloc[again[0]])!r} "
        f"appears twice, in rows {frame.index[before[0]]} and {frame.index[again[0]]}.{others} "
        f"Delete one of them, so that {firm!r} and {period!r} tell the rows apart."
    )
