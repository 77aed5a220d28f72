"""The tables of one download: whose statements they are, and which of them repeat others."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from creditrs.data import vendors
from creditrs.data.links import number_codes, shared_codes
from creditrs.data.panel import Panel
from creditrs.data.roles import firm_headers
from creditrs.data.side_by_side import is_key, period_column
from creditrs.data.stacking import listed
from creditrs.data.statements.files import yearly_lines
from creditrs.data.statements.pairing import firms_within, shared_start
from creditrs.data.statements.recognition import lines_in
from creditrs.data.statements.spreads.owners import without_statement
from creditrs.errors import InputError
from creditrs.reading.cells import holds_dates
from creditrs.reading.dates import parse_dates
from creditrs.reading.headers import key
from creditrs.reading.table import Table

FIRM = "firm"
# A line that each statement has.
_TOTALS = {"total_assets", "revenue", "operating_cash_flow"}
_SAID_MONTHS = {"quarterly": 3, "yearly": 12, "annual": 12}
_FEW_REPEATS, _LONGEST_HISTORY = 0.05, 1000


def without_repeating_quarters(tables: list[Table], date: str | None) -> list[Table]:
    """Leave out a table of quarters where another has the same statement of its firms by year."""
    statements = [_Statement(table, date) for table in tables]
    years = [each for each in statements if each.months == 12]
    quarters = [each for each in statements if each.months in (3, 6)]
    repeats = [each.table for each in quarters if any(map(each.repeats, years))]
    if not repeats:
        return tables
    names = listed([str(table.name) for table in repeats])
    note = f"Quarters beside the same statements by year are left out: {names}."
    kept = [table for table in tables if not any(table is each for each in repeats)]
    return [replace(table, notes=[*table.notes, note]) for table in kept]


class _Statement:
    """A table's firms, and the usual months between their rows if it holds a statement."""

    def __init__(self, table: Table, date: str | None) -> None:
        frame = table.frame
        self.table, self.headers = table, set(map(key, frame.columns))
        self.firms, self.months = {_name_of(table)}, None
        self.span = (pd.Timestamp.min, pd.Timestamp.max)
        if not _TOTALS & lines_in(table):
            return
        numbers = np.zeros(len(frame), int)
        if firm := vendors.firm_column(frame.columns):
            numbers, codes = number_codes(frame[firm])
            self.firms = set(codes)
        # With one row a firm, only the name shows what the rows cover.
        said = (months for word, months in _SAID_MONTHS.items() if word in str(table.name).lower())
        self.months = next(said, None)
        with suppress(InputError):
            if period := period_column(frame, date):
                dates = parse_dates(frame[period])
                self.months = Panel(numbers, dates).usual_gap or self.months
                self.span = (dates.min(), dates.max())

    def repeats(self, other: "_Statement") -> bool:
        """Tell whether another table has most of these columns, and these firms at the time."""
        are_alike = 2 * len(self.headers & other.headers) > len(self.headers | other.headers)
        is_later = self.span[0] > other.span[1] or self.span[1] < other.span[0]
        n_own = len(self.firms - other.firms)
        return are_alike and n_own <= _FEW_REPEATS * len(self.firms) and not is_later


def with_firms(tables: list[Table], firm: str | None, date: str | None) -> list[Table]:
    """Name the firm in statements that have no column of firms, if they show who it is."""
    firsts = [table.frame.iloc[:, 0] for table in tables]
    is_index = all(each.name == "Unnamed: 0" and each.dtype.kind == "O" for each in firsts)
    if is_index and not any(map(holds_dates, firsts)) and all(map(lines_in, tables)):
        # pandas saves an index of tickers without a header.
        return [replace(t, frame=t.frame.rename(columns={"Unnamed: 0": FIRM})) for t in tables]
    bare = [t for t in tables if not (vendors.firm_column(t.frame.columns) or firm in t.frame)]
    if not bare:
        return _with_one_header(tables, firm)
    if not all(_is_one_history(table, date) for table in bare):
        if len(bare) == len(tables) > 1 and (code := _shared_code(tables, date)):
            return [table.with_column(FIRM, table.frame[code]) for table in tables]
        return _with_one_header(tables, firm)
    if len(bare) < len(tables):
        return _with_only_firm(tables, bare)
    names = _names_of(tables, date)
    return [_of_firm(*pair) for pair in zip(tables, names, strict=True)] if names else tables


def _with_one_header(tables: list[Table], firm: str | None) -> list[Table]:
    """Give the firms one header in all statements, if each has the same firms under another."""
    named = next((table for table in tables if vendors.firm_column(table.frame.columns)), None)
    if named is None or not lines_in(named):
        return tables
    firms = named.frame[vendors.firm_column(named.frame.columns)]

    def headed(table: Table) -> Table:
        frame = table.frame
        if firms.dtype.kind != "O" or shared_codes(named.frame, frame, firm) or not lines_in(table):
            return table
        texts = (values for _, values in frame.items() if values.dtype.kind == "O")
        same = next((values for values in texts if is_key(firms, values)), None)
        return table if same is None else table.with_column(str(firms.name), same)

    return [headed(table) for table in tables]


def _is_one_history(table: Table, date: str | None) -> bool:
    """Tell a statement with one row a period, which is one firm's."""
    period = period_column(table.frame, date)
    if not (period and lines_in(table)):
        return False
    periods = table.frame[period].dropna()
    is_short = len(periods) <= _LONGEST_HISTORY
    return periods.is_unique or (is_short and table.frame.drop_duplicates()[period].is_unique)


def _shared_code(tables: list[Table], date: str | None) -> str | None:
    """Find a column of every statement that, with the period, tells nearly all its rows apart."""
    frames = [table.frame for table in tables]
    periods = [period_column(frame, date) for frame in frames]
    if not ((all(periods) and any(map(lines_in, tables))) or any(map(yearly_lines, tables))):
        return None
    shared = [name for name in frames[0] if all(name in frame for frame in frames)]
    for name in dict.fromkeys([*firm_headers(shared), *shared]):
        is_code = name not in periods and not lines_in(Table(frames[0][[name]]))
        if not (is_code and all(is_key(frames[0][name], frame[name]) for frame in frames)):
            continue
        repeats = (
            f.duplicated([name, end or name]).mean() for f, end in zip(frames, periods, strict=True)
        )
        if frames[0][name].dtype.kind != "M" and max(repeats) < _FEW_REPEATS:
            return name
    return None


def _with_only_firm(tables: list[Table], bare: list[Table]) -> list[Table]:
    """Give the statements that name no firm the only one that the others name."""
    named = [table.frame for table in tables if not any(table is each for each in bare)]
    column = next(iter(firm_headers(list(named[0].columns))), None)
    if not all(column in frame for frame in named):
        return tables
    firms = pd.concat(frame[column] for frame in named).dropna().unique()
    return [
        table
        if column in table.frame or len(firms) != 1
        else _of_firm(table, firms[0], str(column))
        for table in tables
    ]


def _names_of(tables: list[Table], date: str | None) -> list[str]:
    """Name each table's firm. There are several if two have one statement of the same time."""
    names, files = [*map(_name_of, tables)], {_file_and_sheet(table)[0] for table in tables}
    is_one_name = len(set(names)) == 1 and all(names)
    if not any(_overlap(tables, line, date) for line in ("total_assets", "revenue")):
        shared = names[0] if is_one_name else shared_start(names)
        return [(files.pop() if len(files) == 1 and not is_one_name else shared) or "1"] * len(
            tables
        )
    kinds = [" ".join(sorted(lines_in(table) & _TOTALS)) for table in tables]
    firms = (
        firms_within(dict(zip(names, kinds, strict=True))) if len({*names}) == len(names) else {}
    )
    if len(files) == 1 and not firms and len({*names}) == len(names):
        _refuse_unpaired(tables)
    return [firms.get(name, name) for name in names] if all(names) and not is_one_name else []


def _refuse_unpaired(sheets: list[Table]) -> None:
    """Refuse a workbook in which no sheet shows which balance sheet an income statement is of."""
    balances, flows = (
        [_file_and_sheet(sheet)[1] for sheet in sheets if line in lines_in(sheet)]
        for line in ("total_assets", "revenue")
    )
    if balances and flows and not {*balances} & {*flows}:
        raise InputError(
            f"It is not clear which of the sheets {listed(balances + flows)} are one firm's. Name "
            "them alike, as in 'Acme BS' and 'Acme P&L', or give each a column of firms."
        )


def _overlap(tables: list[Table], line: str, date: str | None) -> bool:
    """Tell whether, of the tables that have a line, one starts before another has ended."""
    frames = (table.frame for table in tables if line in lines_in(table))
    periods = [frame[period_column(frame, date)].dropna() for frame in frames]
    with suppress(InputError):
        periods = [parse_dates(each) for each in periods]
        spans = sorted((each.min(), each.max()) for each in periods if len(each))
        return any(start <= end for (_, end), (start, _) in pairwise(spans))
    return any({*one} & {*other} for one, other in combinations(periods, 2))


def _file_and_sheet(table: Table) -> tuple[str, str]:
    parts = re.fullmatch(r"(.*?\.\w+) \[(.*)\]", str(table.name))
    return (Path(parts[1]).stem, parts[2]) if parts else (Path(str(table.name)).stem, "")


def _name_of(table: Table) -> str:
    """Give what names a table's sheet, or else its file, besides the statement."""
    file, sheet = _file_and_sheet(table)
    return without_statement(sheet) or without_statement(file)


def _of_firm(table: Table, name: object, column: str = FIRM) -> Table:
    return table.with_column(column, pd.Series(name, table.frame.index))
