"""Finding the spreads in a file or a frame, and turning each so that its periods are rows."""

import os
import re
from collections.abc import Collection, Iterator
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
from creditrs.data.statements.headers import VENDORS, lists_lines, marked, vendor_of
from creditrs.data.statements.recognition import holds_statements, lines_in
from creditrs.data.statements.spreads.alignment import DASH, aligned, has_one_period
from creditrs.data.statements.spreads.captions import read_captions
from creditrs.data.statements.spreads.headings import (
    FigureColumns,
    read_columns,
)
from creditrs.data.statements.spreads.layout import (
    FEWEST_LINES,
    Block,
    TextRows,
    blocks_dated_by_titles,
    blocks_in,
    n_lines,
    tables_on,
)
from creditrs.data.statements.spreads.sections import line_of, outline
from creditrs.errors import InputError
from creditrs.reading.files import WORKBOOKS
from creditrs.reading.headers import first_of, kept_apart
from creditrs.reading.numbers import (
    NOT_CALCULATED,
    as_cells,
    decimal_mark,
    is_missing,
    is_number,
    read_numbers,
)
from creditrs.reading.table import ReadOptions, Table, read_grids

_LONGEST_TICKER = 5
# Labels stand in one of the first columns. A cover sheet and a spread have so many rows at most.
_LABEL_COLUMNS, _LONGEST_COVER, _LONGEST_SPREAD = 8, 60, 500
_RATE_DECIMALS, _LARGEST_RATE, _PER_CENT = 1, 2, 100
_MOST_CELLS = 50_000  # A model's sheet of share prices is longer than any spread.
# EDGAR's workbook of a filing has a sheet for each note too. The titles tell its statements.
_STATEMENT_OF_FILING = re.compile(
    r"(?!.*\b(details?|tables?|policies|parentheticals?|information|components|note)\b)"
    r".*(balance sheet|statement)",
    re.IGNORECASE,
)
_PLAN = re.compile(
    r"\b(dcf|forecast(s|ing)?|projections?|budget|valuation|consensus|scenarios?|worst)\b", re.I
)
NO_PERIODS = (
    "lists items in rows, but no row above them is recognised as periods. Head each column of "
    "figures like 2023 or 2023-12-31, as in the spread that `creditrs template` writes."
)
_TOTALS = ("total_assets", "revenue")
_CALCULATED = {*_TOTALS, "total_liabilities", "ebit", "net_income"}
_MAIN_LINES = (*_TOTALS, "operating_cash_flow")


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
    def amounts(self) -> pd.DataFrame:
        """The figures of the rows that are known lines, as numbers."""
        lines = self.cells[[label for label in self.lines if line_of(label)]]
        numbers = to_numbers(lines.to_numpy().ravel()).reshape(lines.shape)
        return pd.DataFrame(numbers, lines.index, lines.columns).dropna(axis=1, how="all")

    def amounts_of(self, line: str) -> pd.Series:
        """Return a line's figures as numbers."""
        label = next((label for label in self.amounts if line_of(label) == line), None)
        return pd.Series(dtype=float) if label is None else self.amounts[label].dropna()

    def figures_of(self, line: str) -> dict[pd.Timestamp, str]:
        """Return a line's figures by period. There are none if no row is that line."""
        label = next((label for label in self.cells if line_of(label) == line), None)
        return {} if label is None else self.cells[label].dropna().to_dict()


def sheets_in(source: Any, table: Table | None, options: ReadOptions) -> list[Sheet]:
    """Read the spreads in a file or frame. `table` is how it reads as a plain table, if it does."""
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        is_workbook = path.suffix.lower() in WORKBOOKS
        if table is not None and not (
            label_column(table.frame) is not None or (is_workbook and may_be_cover(table))
        ):
            return []
        try:
            grids = read_grids(path, options)
        except InputError:
            return []
        sheets = _read_book(grids, path, is_workbook, options)
        if table is None and not sheets and any(map(_lists_assets, grids.values())):
            raise InputError(f"{path.name} {NO_PERIODS}")
        return sheets
    if table is None or isinstance(source, Table):
        return []
    frame = table.frame
    if frame.index.dtype.kind == "O":
        frame = frame.rename_axis(" ").reset_index()
    if label_column(frame) is None:
        return []
    body = frame.astype(object).where(frame.notna(), "").astype(str).to_numpy().tolist()
    return _read_tables(tables_on([[*map(str, frame.columns)], *body]), None, None, options)


def label_column(frame: pd.DataFrame, among: int = _LABEL_COLUMNS) -> Any:
    """Find the one of the first columns that names the lines of a statement, or None."""
    for name, values in frame.iloc[:300, :among].items():
        labels = values.dropna().unique() if values.dtype.kind == "O" else []
        named = [label for label in map(str, labels) if line_of(label)]
        # Among many tickers, some read like lines: AP, NI, CASH.
        if 3 * len(named) < len(labels):
            named = [label for label in named if len(label) > _LONGEST_TICKER]
        if n_lines(named) >= FEWEST_LINES:
            return name
    return None


def _lists_assets(grid: TextRows) -> bool:
    return any(line_of(cell) == "total_assets" for row in grid for cell in row[:_LABEL_COLUMNS])


def may_be_cover(table: Table) -> bool:
    """Tell a sheet that is no table of firms, so that the workbook's others are worth a look."""
    is_of_firms = vendors.firm_column(table.frame.columns) and len(table.frame) > _LONGEST_COVER
    is_small = len(table.frame) <= _LONGEST_SPREAD or table.frame.size <= _MOST_CELLS
    has_assets = holds_statements(table) and "total_assets" in lines_in(table)
    return is_small and not is_of_firms and not has_assets


def _read_book(
    grids: dict[str, TextRows], file: Path, is_workbook: bool, options: ReadOptions
) -> list[Sheet]:
    """Read a file's sheets. Plans, and sheets with no row of periods, only fill a gap."""
    cover = next(iter(grids.values()), [])
    named = (cell for row in cover if row[0] == "Entity Registrant Name" for cell in row[1:])
    registrant = next(filter(None, named), None)
    grids = _without_notes(grids, bool(registrant))
    tables = {name: tables_on(grid) for name, grid in grids.items()}
    plans = [name for name in grids if _PLAN.search(name)]
    others = [name for name in grids if name not in plans]
    turns = [(name, False) for name in others + plans] + [(name, True) for name in others]
    sheets: list[Sheet] = []
    titled: list[Sheet] = []
    for name, by_titles in turns:
        lacking = [line for line in _MAIN_LINES if not any(s.figures_of(line) for s in sheets)]
        is_spare = by_titles or (name in plans and bool(others))
        wanted = [line for line in lacking if by_titles or line in _TOTALS[: 1 + bool(sheets)]]
        if is_spare and not wanted:
            continue
        titles = [file.stem, name, *_titles(grids[name])] if by_titles else None
        try:
            found = _read_tables(tables[name], file, name if is_workbook else None, options, titles)
        except InputError:  # A fault in a sheet matters only if it may be a statement.
            if not is_spare and {*_TOTALS} & {*lacking}:
                raise
            continue
        if not is_spare or any(each.figures_of(line) for each in found for line in wanted):
            # A filing's titles state any unit but ones.
            is_filed = registrant and grids[name][0][0]
            (titled if by_titles else sheets).extend(map(_in_ones, found) if is_filed else found)
    sheets += titled
    _refuse_unsaved_results(file, tables, sheets)
    unread = [name for name in grids if is_workbook and all(s.name != name for s in sheets)]
    notes = [
        f"Sheet {name!r} is left out: no row of it is recognised as periods."
        for name in unread
        if name in others and _lists_assets(grids[name])
    ]
    if listed := ", ".join(repr(name) for name in unread if name in plans):
        notes.append(f"Sheets of plans are left out: {listed}.")
    return [
        replace(each, firm=each.firm or registrant, notes=each.notes + notes) for each in sheets
    ]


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
    for name, found in tables.items():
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
    where, sheets = name or (file.name if file else "the table"), []
    captions: dict[str, Any] = {}
    for rows, labels in tables:
        blocks = blocks_in(rows, labels)
        if titles is not None:
            blocks = [] if blocks else blocks_dated_by_titles(rows, labels, titles)
            blocks = list(filter(has_one_period, blocks))
        for block in (aligned(block, where) for block in blocks):
            captions |= read_captions(block.above, [block.header, *block.below])
            for columns in read_columns(block, where, options.day_first):
                sheets += _read_block(block, columns, captions, file, name)
    return sheets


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
    section = " ".join([name or (file.stem if file else ""), *titles])
    for firm, rows in _by_firm(block.header, block.body, block.labels).items():
        cells, wholes, doubtful = _turned(rows, block.labels, columns.ends, section)
        cells = cells.rename(columns={first_of(cells, LENGTHS): FLOW_MONTHS})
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
        if len(cells) and not _is_common_size(cells):
            notes, planned = columns.notes, columns.forecast_years
            yield Sheet(file, name, title, firm, cells, notes, wholes, lines, doubtful, planned)


def _is_common_size(cells: pd.DataFrame) -> bool:
    """Tell a statement in shares of its total, or as an index on its first year."""
    lines = cells[[label for label in cells if line_of(label)]]
    figures = lines.apply(pd.to_numeric, errors="coerce").round(6)
    # Shares may follow the amounts, so a total's first row tells.
    firsts = {line_of(label): label for label in figures.columns[::-1]}
    totals = (figures[firsts[line]] for line in _TOTALS if line in firsts)
    is_whole = len(figures) > 1 and any(total.isin([1, 100]).all() for total in totals)
    is_index = figures.shape[1] > FEWEST_LINES and (figures == 100).all(axis=1).any()
    is_shares = figures.shape[1] > FEWEST_LINES and figures.abs().max(axis=None) <= 1
    has_decimals = (figures.round(2) != figures)[figures.notna()].any(axis=None)
    return bool(has_decimals and (is_whole or is_index or is_shares))


def _by_firm(header: list[str], body: TextRows, labels: int) -> dict[str | None, TextRows]:
    """Group the rows by a column of firms, in which a blank repeats the firm above."""
    column = vendors.firm_column(cell for j, cell in enumerate(header) if j != labels)
    if column is None:
        return {None: body}
    groups: dict[str | None, TextRows] = {}
    firm = None
    for row in body:
        firm = row[header.index(column)] or firm
        groups.setdefault(firm, []).append(row)
    return groups


def _figure(text: str, is_vendors: bool) -> str | None:
    """Read a dash as nil, as accountants do. A vendor writes 0, and has a long dash for a gap."""
    if is_vendors and text == "\u2014":
        return "n/a"
    return "0" if DASH.fullmatch(text) else text or None


def decimal_of(texts: Collection[str]) -> str:
    """Find a spread's decimal mark. Beside 310, the point of 1.310 marks thousands."""
    if shown := decimal_mark(texts):
        return shown
    whole = [digits for text in texts if (digits := text.strip("-()")).isdecimal() and int(digits)]
    has_points = any("." in text and is_number(text) for text in texts)
    return "," if has_points and len(whole) > 1 and max(map(len, whole)) <= len("999") else "."


def to_numbers(texts: Any) -> np.ndarray:
    """Read a spread's cells as numbers, all with one decimal mark."""
    cells = pd.Series(texts, dtype=object)
    return read_numbers(as_cells(cells), decimal_of(cells.dropna()))[0]


def _are_rates(labels: list[str], figures: np.ndarray) -> list[bool]:
    """Mark the rows that repeat a line's name over its growth or its share of a total."""
    sizes = np.nan_to_num(np.abs(figures)).max(axis=1, initial=0)
    lines, largest = [*map(line_of, labels)], dict[str | None, float]()
    for line, size in zip(lines, sizes, strict=True):
        largest[line] = max(size, largest.get(line, 0))
    is_fraction = (figures.round(_RATE_DECIMALS) != figures).any(axis=1, where=~np.isnan(figures))
    is_fraction |= np.isin(np.array(lines, str), _TOTALS)
    return [
        bool(line and size < _LARGEST_RATE and largest[line] > _PER_CENT * size > 0 and fraction)
        for line, size, fraction in zip(lines, sizes, is_fraction, strict=True)
    ]


def _turned(
    rows: TextRows, labels: int, ends: dict[int, pd.Timestamp], title: str
) -> tuple[pd.DataFrame, dict[str, str], list[str]]:
    """Turn the rows that have figures into columns. Also return `Sheet.wholes` and `doubtful`."""
    rows = [row for row in rows if not row[labels].startswith("Check")]
    texts_of = [*zip(*rows, strict=True)][: labels + 2]
    is_vendors = any(map(lists_lines, texts_of))
    cells = [[_figure(row[j], is_vendors) for j in ends] for row in rows]
    figures = to_numbers([text for row in cells for text in row]).reshape(len(rows), len(ends))
    for at in np.flatnonzero(np.isnan(figures).all(axis=1)):
        if line_of(rows[at][labels]) and not all(is_missing(text or "") for text in cells[at]):
            cells[at] = [None] * len(ends)  # It heads a section, and the words head its columns.
    are_rates = _are_rates([row[labels] for row in rows], figures)
    texts = []
    for row, own, is_rate in zip(rows, cells, are_rates, strict=True):
        text = row[labels].rstrip(":") if any(own) else " ".join(row[: labels + 1])
        # A common-size statement repeats the labels, with shares in place of amounts.
        is_share = (is_rate or "%" in "".join(filter(None, own))) and "%" not in text
        texts.append(marked(text, "in %") if is_share and text else text)
    # A line whose every cell says that it has no figure heads no section.
    is_void = [any(own) and all(is_missing(text or "") for text in own) for own in cells]
    shown = ["" if void else text for text, void in zip(texts, is_void, strict=True)]
    found = outline(shown, figures, title)
    names = [name or text for name, text in zip(found.names, texts, strict=True)]
    kept = [at for at, own in enumerate(cells) if any(own) and names[at]]
    spelled = dict(zip(kept, kept_apart(names[at] for at in kept), strict=True))
    columns = {spelled[at]: cells[at] for at in kept}
    for at, whole in found.wholes.items():
        if names[at].endswith("borrowings]"):  # The total shows that a blank is none.
            is_nil = np.isnan(figures[at]) & ~np.isnan(figures[whole])
            columns[spelled[at]] = np.where(is_nil, "0", np.array(cells[at], object)).tolist()
    for line, total in found.nil.items():
        nil = [None if np.isnan(figure) else "0" for figure in figures[total]]
        columns[marked(f"None in {texts[total]}", line.replace("_", " "))] = nil
    pairs = found.wholes.items()
    wholes = {spelled[a]: spelled[b] for a, b in pairs if a in spelled and b in spelled}
    table = pd.DataFrame(columns, pd.DatetimeIndex(list(ends.values())), dtype=object)
    # A blank form has its months filled in, and nothing else.
    is_filled = table.drop(columns=first_of(table, LENGTHS) or []).notna().any(axis=1)
    return table[is_filled], wholes, found.doubtful
