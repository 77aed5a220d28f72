"""Finding the spreads in a file or a frame."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from creditrs.credit.items import LINES
from creditrs.data import vendors
from creditrs.data.statements.amounts import AMOUNTS_IN
from creditrs.data.statements.flows import CASH_FLOW_MONTHS, FLOW_MONTHS, LENGTHS
from creditrs.data.statements.headers import VENDORS, vendor_of
from creditrs.data.statements.recognition import holds_statements, lines_in
from creditrs.data.statements.spreads.alignment import aligned, has_one_period
from creditrs.data.statements.spreads.blocks import (
    FEWEST_LINES,
    Block,
    TextRows,
    blocks_dated_by_titles,
    blocks_in,
    n_lines,
)
from creditrs.data.statements.spreads.captions import read_captions
from creditrs.data.statements.spreads.figures import (
    TOTALS,
    amounts_in,
    is_common_size,
    to_numbers,
    turned,
)
from creditrs.data.statements.spreads.grouping import by_firm, with_column_a_firm
from creditrs.data.statements.spreads.headings import (
    FigureColumns,
    read_columns,
)
from creditrs.data.statements.spreads.layout import tables_on
from creditrs.data.statements.spreads.periods import period_of, period_within
from creditrs.data.statements.spreads.plans import plans_among
from creditrs.data.statements.spreads.rearranging import with_tables_turned
from creditrs.data.statements.spreads.sections import line_of
from creditrs.data.statements.spreads.tidying import tidied
from creditrs.errors import InputError
from creditrs.patterns import Pattern
from creditrs.reading.files import BOOKS
from creditrs.reading.headers import first_of, words
from creditrs.reading.numbers import (
    NOT_CALCULATED,
    cell_text,
    is_number,
)
from creditrs.reading.table import ReadOptions, Table, read_grids

_LONGEST_TICKER = 5
# Labels stand in one of the first columns. A cover sheet and a spread have so many rows at most.
_LABEL_COLUMNS, _LONGEST_COVER, _LONGEST_SPREAD = 8, 60, 500
_MANY_SHEETS = 5  # A workbook with so many may have its statements on any.
_ALIKE = 2  # A total seldom changes by this factor in a year.
_LEAST_YEAR = np.timedelta64(300, "D")
_MOST_CELLS = 50_000  # A model's sheet of share prices is longer than any spread.
# EDGAR's workbook of a filing has a sheet for each note too. The titles tell its statements.
_STATEMENT_OF_FILING = Pattern(
    r"(?!.*\b(details?|tables?|policies|parentheticals?|information|components|note)\b)"
    r".*(balance sheet|statement)",
    re.IGNORECASE,
)
_OF_ALL_FIGURES = Pattern(r"^\W*((all )?(figures|amounts|values)|in |fiscal year)", re.IGNORECASE)
_NAMES_A_STATEMENT = Pattern(r"balance ?sheet|\bbs\b|financial (position|statements)")
NO_PERIODS = (
    "lists items in rows, but no row above them is recognised as periods. Head each column of "
    "figures like 2023 or 2023-12-31, as in the spread that `creditrs template` writes."
)
_CALCULATED = {*TOTALS, "total_liabilities", "ebit", "net_income"}
_MAIN_LINES = (*TOTALS, "operating_cash_flow")


@dataclass(frozen=True, eq=False)
class Sheet:
    """The lines under one row of periods.

    Attributes
    ----------
    file : Path or None
        The file, or None for a frame.
    name : str or None
        The sheet's name, in a workbook.
    title : str
        The first line of text above the periods.
    firm : str or None
        The firm, if a column names it.
    cells : pandas.DataFrame
        The figures as text, with one row a period, and the captions.
    notes : list of str
        What was left out.
    wholes : dict
        For each line that is a part of another, the other.
    lines : list of str
        The columns of `cells` that are no captions.
    doubtful : list of str
        The liabilities that are not counted as debt, and that might be.
    forecast_years : set of int
        The years whose columns are headed as forecasts.
    """

    file: Path | None
    name: str | None
    title: str
    firm: str | None
    cells: pd.DataFrame
    notes: list[str]
    wholes: dict[str, str]
    lines: list[str]
    doubtful: list[str]
    forecast_years: set[int]

    @cached_property
    def amounts(self) -> dict[str, np.ndarray]:
        """The figures of the rows that are known lines, and have any."""
        return amounts_in(self.cells, self.lines)

    @cached_property
    def _by_line(self) -> dict[str | None, dict[pd.Timestamp, float]]:
        ends = list(self.cells.index)
        return {
            line_of(label): {end: x for end, x in zip(ends, row.tolist(), strict=True) if x == x}
            for label, row in reversed(self.amounts.items())
        }

    @cached_property
    def is_interim(self) -> bool:
        """Tell a run of quarters or halves. Two columns may be a quarter and the year before it."""
        gaps = np.diff(np.sort(self.cells.index.to_numpy()))
        is_trailing = re.search(r"\b[tl]tm\b", self.name or "", re.IGNORECASE)
        return len(gaps) > 1 and bool(is_trailing or np.median(gaps) < _LEAST_YEAR)

    def figures_of(self, line: str) -> dict[pd.Timestamp, float]:
        """Return a line's figures by period. There are none if no row is that line."""
        return self._by_line.get(line, {})


def sheets_in(source: Any, table: Table | None, options: ReadOptions) -> list[Sheet]:
    """Read the spreads in a file or frame. `table` is how it reads as a plain table, if it does."""
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        is_workbook = path.suffix.lower() in BOOKS
        if table is not None and not (
            _may_have_labels(table.frame) or (is_workbook and may_be_cover(table))
        ):
            return []
        try:
            grids = read_grids(path, options)
        except InputError:
            return []
        if not grids and table is not None:  # The format stores types, and holds one table.
            grids = {path.name: _as_text(table.frame)}
        sheets = _read_book(grids, path, is_workbook, options)
        if table is None and not sheets and any(map(_lists, grids.values())):
            raise InputError(f"{path.name} {NO_PERIODS}")
        return sheets
    if table is None or isinstance(source, Table):
        return []
    frame = table.frame
    if frame.index.dtype.kind == "O":
        frame = frame.rename_axis(" ").reset_index()
    if label_column(frame) is None:
        return []
    return _read_tables(tables_on(_as_text(frame)), None, None, options)


def _as_text(frame: pd.DataFrame) -> TextRows:
    body = frame.astype(object).where(frame.notna(), "").map(cell_text).to_numpy().tolist()
    return [[*map(str, frame.columns)], *body]


def _has_further_tables(frame: pd.DataFrame) -> bool:
    """Tell a first column whose periods start again under another header."""
    firsts = frame.iloc[:, 0].dropna().astype(str)
    is_period = firsts.map(period_of).notna()
    return bool(firsts[is_period].duplicated().any() and not is_period.all())


def _may_have_labels(frame: pd.DataFrame) -> bool:
    """Tell a table with a column of lines, once its cells are tidied."""
    if label_column(frame) is not None or label_column(frame.iloc[:, -1:]) is not None:
        return True
    if len(frame) > _LONGEST_SPREAD:
        return False
    if _has_further_tables(frame):
        return True
    if not any(period_within(str(name).replace(",", " ")) for name in frame):
        return False
    rows = tidied(_as_text(frame.iloc[:, :_LABEL_COLUMNS]))
    return label_column(pd.DataFrame(rows, dtype=object)) is not None


def label_column(frame: pd.DataFrame, among: int = _LABEL_COLUMNS) -> Any:
    """Find the one of the first columns that names the lines of a statement, or None."""
    for name, values in frame.iloc[:300, :among].items():
        labels = values.dropna().unique() if values.dtype.kind == "O" else []
        named = [label for label in map(str, labels) if line_of(label)]
        # Among many tickers, some read like lines: AP, NI, CASH.
        if 3 * len(named) < len(labels):
            named = [
                label for label in named if len(label) > _LONGEST_TICKER or not label.isascii()
            ]
        if n_lines(named) >= FEWEST_LINES:
            return name
    return None


def _lists(grid: TextRows, lines: Collection[str] = ("total_assets",)) -> bool:
    return any(line_of(cell) in lines for row in grid for cell in row[:_LABEL_COLUMNS])


def may_be_cover(table: Table) -> bool:
    """Tell a sheet that is no table of firms, so that the workbook's others are worth a look."""
    is_of_firms = vendors.firm_column(table.frame.columns) and len(table.frame) > _LONGEST_COVER
    is_model = len(table.sheets) >= _MANY_SHEETS and not is_of_firms
    is_model |= any(_NAMES_A_STATEMENT.search(words(name)) for name in table.sheets)
    if is_model and "total_assets" not in lines_in(table):
        return True
    is_small = len(table.frame) <= _LONGEST_SPREAD or table.frame.size <= _MOST_CELLS
    if holds_statements(table) and "total_assets" in (lines := lines_in(table)):
        # One firm's balance sheet may have its income statement on another sheet.
        is_of_one = len(table.frame) <= _LONGEST_COVER and not vendors.firm_column(table.frame)
        return is_of_one and "revenue" not in lines
    return is_small and not is_of_firms


def _read_book(
    grids: dict[str, TextRows], file: Path, is_workbook: bool, options: ReadOptions
) -> list[Sheet]:
    """Read a file's sheets. Plans, and sheets with no row of periods, only fill a gap."""
    cover = next(iter(grids.values()), [])
    named = (cell for row in cover if row[0] == "Entity Registrant Name" for cell in row[1:])
    registrant = next(filter(None, named), None)
    grids = _without_notes(grids, bool(registrant))
    tables = {name: tables_on(grid) for name, grid in grids.items()}
    plans = plans_among(grids)
    others = [name for name in grids if name not in plans]
    turns = [(name, False) for name in others + plans] + [(name, True) for name in others]
    sheets: list[Sheet] = []
    titled: list[Sheet] = []
    faults: dict[str, InputError] = {}
    for name, by_titles in turns:
        lacking = [line for line in _MAIN_LINES if not any(s.figures_of(line) for s in sheets)]
        is_spare = by_titles or (name in plans and bool(others))
        wanted = [line for line in lacking if by_titles or line in TOTALS[: 1 + bool(sheets)]]
        if is_spare and not wanted:
            continue
        titles = [file.stem, name, *_titles(grids[name])] if by_titles else None
        try:
            found = _read_tables(tables[name], file, name if is_workbook else None, options, titles)
        except InputError as error:  # A fault in a sheet matters only if it may be a statement.
            if not is_spare and _lists(grids[name], {*TOTALS} & {*lacking}):
                faults[name] = error
            continue
        if not is_spare or any(each.figures_of(line) for each in found for line in wanted):
            # A filing's titles state any unit but ones.
            is_filed = registrant and grids[name][0][0]
            (titled if by_titles else sheets).extend(map(_in_ones, found) if is_filed else found)
    sheets += titled
    sheets += _lacking_among_tables({n: grids[n] for n in others if not tables[n]}, sheets, options)
    _refuse_unsaved_results(file, tables, sheets)
    lacking = [line for line in _MAIN_LINES if not any(s.figures_of(line) for s in sheets)]
    for name, fault in faults.items():
        if _lists(grids[name], {*TOTALS} & {*lacking}):
            raise fault
    unread = [name for name in grids if is_workbook and all(s.name != name for s in sheets)]
    notes = [
        f"Sheet {name!r} is left out: no row of it is recognised as periods."
        for name in unread
        if name in others and name not in faults and _lists(grids[name], ["total_assets", *lacking])
    ]
    notes += [f"Sheet {name!r} is left out. {fault}" for name, fault in faults.items()]
    if listed := ", ".join(repr(name) for name in unread if name in plans):
        notes.append(f"Sheets of plans are left out: {listed}.")
    return [
        replace(each, firm=each.firm or registrant, notes=each.notes + notes) for each in sheets
    ]


def _lacking_among_tables(
    grids: dict[str, TextRows], spreads: list[Sheet], options: ReadOptions
) -> list[Sheet]:
    """Read a statement that the spreads lack from a sheet that has its periods in rows."""
    lacking = [line for line in _MAIN_LINES if not any(s.figures_of(line) for s in spreads)]
    if {*TOTALS} <= {*lacking}:
        return []
    found: list[Sheet] = []
    for name, grid in grids.items():
        if lacking and len(grid) <= _LONGEST_COVER:
            with suppress(InputError):
                tables = tables_on(with_tables_turned(grid, fewest=1))
                found += _read_tables(tables, spreads[0].file, name, options)
    found = [sheet for sheet in found if any(map(sheet.figures_of, lacking))]
    # Tables that hold all that the spreads do are the statements, and are read as they stand.
    are_whole = all(any(sheet.figures_of(line) for sheet in found) for line in TOTALS)
    return [] if are_whole else found


def _without_notes(grids: dict[str, TextRows], is_filing: bool) -> dict[str, TextRows]:
    """Keep the statements of a filing, or the one sheet in which a vendor has all its figures."""
    if is_filing:
        return {k: v for k, v in grids.items() if v and _STATEMENT_OF_FILING.match(v[0][0] or k)}
    for name, sheet in ((layout.name, layout.sheet) for layout in VENDORS.values()):
        if sheet in grids and vendor_of([row[0] for row in grids[sheet]]) == name:
            return {sheet: grids[sheet]}
    return grids


def _refuse_unsaved_results(
    file: Path, tables: dict[str, list[tuple[TextRows, int]]], sheets: list[Sheet]
) -> None:
    """Refuse a workbook in which a line is a formula without a result, and is typed nowhere."""
    typed = {line_of(label) for sheet in sheets for label in sheet.amounts}
    for name, found in tables.items() if _CALCULATED - typed else ():
        for label in (row[at] for rows, at in found for row in rows if NOT_CALCULATED in row):
            if line_of(label) in _CALCULATED - typed:
                raise InputError(
                    f"{file.name}: {label!r} in sheet {name!r} is a formula whose result was never "
                    "saved. Open the workbook in Excel or LibreOffice, and save it."
                )


def _in_ones(sheet: Sheet) -> Sheet:
    cells = sheet.cells
    return sheet if AMOUNTS_IN in cells else replace(sheet, cells=cells.assign(**{AMOUNTS_IN: 1.0}))


def _titles(grid: TextRows) -> list[str]:
    """Give the texts above a sheet's first figures."""
    head = takewhile(lambda row: not any(map(is_number, row)), grid)
    return [cell for row in head for cell in row if cell]


def _read_tables(
    tables: list[tuple[TextRows, int]],
    file: Path | None,
    name: str | None,
    options: ReadOptions,
    titles: list[str] | None = None,
) -> list[Sheet]:
    """Read the blocks of one sheet. With `titles`, it has no row of periods and they date it."""
    where = name or (file.name if file else "the table")
    sheets: list[Sheet] = []
    captions: dict[str, Any] = {}
    for rows, labels in tables:
        blocks = blocks_in(rows, labels)
        if titles is not None:
            blocks = [] if blocks else blocks_dated_by_titles(rows, labels, titles)
            blocks = [b if has_one_period(b) else with_column_a_firm(b) for b in blocks]
        for block in (aligned(block, where) for block in blocks if block.body):
            footer = list(filter(_OF_ALL_FIGURES.search, block.footer))
            captions |= read_captions(block.above, [block.header, *block.below, footer])
            remarks = _notes_on_unheaded(block, where)
            for columns in read_columns(block, where, options.day_first):
                noted = replace(columns, notes=columns.notes + remarks)
                sheets += _read_block(block, noted, captions, file, name)
    return sheets


def _notes_on_unheaded(block: Block, name: str) -> list[str]:
    """Say if a column next to the periods has amounts like theirs, and no heading at all."""
    dated = [j for j, cell in enumerate(block.header) if j > block.labels and period_of(cell)]
    totals = [row for row in block.body if line_of(row[block.labels]) in TOTALS]
    near = range(block.labels + 1, min(max(dated, default=0) + 2, len(block.header)))
    for j in near if dated and totals else ():
        if not any(row[j] for row in (*block.above[-1:], block.header, *block.below)):
            figure, other = np.abs(to_numbers([totals[0][j] or None, totals[0][dated[-1]] or None]))
            if other / _ALIKE < figure < other * _ALIKE:
                return [f"A column of {name!r} is left out, since no period heads it."]
    return []


def _read_block(
    block: Block,
    columns: FigureColumns,
    captions: dict[str, Any],
    file: Path | None,
    name: str | None,
) -> Iterator[Sheet]:
    """Make a spread of each firm's rows in some columns of a block."""
    corner = block.header[: block.labels + 1]
    titles = [cell for row in (*block.above, corner) for cell in row if cell]
    place = name or (file.stem if file else "")
    # Above a balance sheet, CF is a ticker and no cash flow statement.
    is_ticker = place == "CF" and _lists(block.body)
    section = " ".join(titles if is_ticker else [place, *titles])
    for firm, rows in by_firm(block.header, block.body, block.labels).items():
        cells, wholes, doubtful = turned(rows, block.labels, columns.ends, section)
        if length := first_of(cells, LENGTHS):
            cells = cells.rename(columns={length: FLOW_MONTHS})
        lines = [label for label in cells if label != FLOW_MONTHS]
        found = set(map(line_of, lines))
        added = {k: v for k, v in captions.items() if not first_of(cells, [k])}
        has_flows = any(LINES[line].is_flow for line in found if line)
        if columns.months and has_flows and FLOW_MONTHS not in cells:
            is_cash = "operating_cash_flow" in found and "revenue" not in found
            months = pd.Series(columns.months, dtype=object)
            added[CASH_FLOW_MONTHS if is_cash else FLOW_MONTHS] = months
        cells = pd.concat([cells, pd.DataFrame(added, cells.index)], axis=1)
        title, firm = next(iter(titles), ""), firm or columns.firm or captions.get("Firm")
        notes, planned = columns.notes, columns.forecast_years
        sheet = Sheet(file, name, title, firm, cells, notes, wholes, lines, doubtful, planned)
        # A view in shares may keep the title of the statement, but it names no firm as a form does.
        has_unit = AMOUNTS_IN in captions and "Firm" in captions
        if len(cells) and not is_common_size(sheet.amounts, has_unit):
            yield sheet
