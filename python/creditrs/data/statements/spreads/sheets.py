"""Finding the spreads in a file or a frame, and turning each so that its periods are rows."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from creditrs.credit.items import LINES
from creditrs.data import vendors
from creditrs.data.statements.amounts import AMOUNTS_IN
from creditrs.data.statements.flows import CASH_FLOW_MONTHS, FLOW_MONTHS, LENGTHS
from creditrs.data.statements.headers import VENDORS, lists_lines, marked, vendor_of
from creditrs.data.statements.recognition import holds_statements
from creditrs.data.statements.spreads.headings import (
    RepeatedPeriodError,
    TextRows,
    period_of,
    read_captions,
    read_columns,
    with_serials_as_dates,
)
from creditrs.data.statements.spreads.sections import line_of, outline
from creditrs.errors import InputError
from creditrs.reading.files import WORKBOOKS
from creditrs.reading.headers import first_of, kept_apart
from creditrs.reading.numbers import as_cells, decimal_mark, is_missing, is_number, read_numbers
from creditrs.reading.table import ReadOptions, Table, read_grids

_FEWEST_LINES, _LONGEST_TICKER = 2, 5
# Labels stand in one of the first columns. A cover sheet and a spread have so many rows at most.
_LABEL_COLUMNS, _LONGEST_COVER, _LONGEST_SPREAD = 4, 60, 500
_MOST_CELLS = 50_000  # A model's sheet of share prices is longer than any spread.
_FILING = re.compile(r"fil(ed|ing)|publi|announce|release|signed|prepared|restated date", re.I)
_KIND_OF_PERIOD = re.compile(r"fiscal period|period ?type", re.IGNORECASE)
# EDGAR's workbook of a filing has a sheet for each note too. The titles tell its statements.
_STATEMENT_OF_FILING = re.compile(
    r"(?!.*\b(details?|tables?|policies|parentheticals?|information|components|note)\b)"
    r".*(balance sheet|statement)",
    re.IGNORECASE,
)
_PLAN = re.compile(r"\b(dcf|forecast(s|ing)?|projections?|budget|valuation)\b", re.IGNORECASE)
NO_PERIODS = (
    "lists items in rows, but no row above them is recognised as periods. Head each column of "
    "figures like 2023 or 2023-12-31, as in the spread that `creditrs template` writes."
)
_DASH = re.compile(r"[$€£]? ?[-\u2013\u2014]")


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
            label_column(table.frame) is not None or (is_workbook and _may_have_others(table))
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
    return list(_read_grid([[*map(str, frame.columns)], *body], None, None, options))


def label_column(frame: pd.DataFrame, among: int = _LABEL_COLUMNS) -> Any:
    """Find the one of the first columns that names the lines of a statement, or None."""
    for name, values in frame.iloc[:300, :among].items():
        labels = values.dropna().unique() if values.dtype.kind == "O" else []
        named = [label for label in map(str, labels) if line_of(label)]
        # Among many tickers, some read like lines: AP, NI, CASH.
        if 3 * len(named) < len(labels):
            named = [label for label in named if len(label) > _LONGEST_TICKER]
        if _n_lines(named) >= _FEWEST_LINES:
            return name
    return None


def _n_lines(labels: Iterable[str]) -> int:
    """Count the lines named. Operating cash flow is enough, as some statements have no other."""
    lines = set(map(line_of, labels)) - {None}
    return max(len(lines), _FEWEST_LINES * ("operating_cash_flow" in lines))


def _lists_assets(grid: TextRows) -> bool:
    return any(line_of(cell) == "total_assets" for row in grid for cell in row[:_LABEL_COLUMNS])


def _may_have_others(table: Table) -> bool:
    """Tell a sheet that is no table of firms, so that the workbook's others are worth a look."""
    is_of_firms = vendors.firm_column(table.frame.columns) and len(table.frame) > _LONGEST_COVER
    is_small = len(table.frame) <= _LONGEST_SPREAD or table.frame.size <= _MOST_CELLS
    return is_small and not is_of_firms and not holds_statements(table)


def _read_book(
    grids: dict[str, TextRows], file: Path, is_workbook: bool, options: ReadOptions
) -> list[Sheet]:
    """Read each sheet of a file. A fault in a sheet matters only if it may be a statement."""
    sheets: list[Sheet] = []
    notes = []
    for layout in VENDORS.values():
        if (
            layout.sheet in grids
            and vendor_of([row[0] for row in grids[layout.sheet]]) == layout.name
        ):
            grids = {layout.sheet: grids[layout.sheet]}
    cover = next(iter(grids.values()), [])
    named = (cell for row in cover if row[0] == "Entity Registrant Name" for cell in row[1:])
    if registrant := next(filter(None, named), None):
        grids = {k: v for k, v in grids.items() if v and _STATEMENT_OF_FILING.match(v[0][0])}
    plans = [name for name in grids if _PLAN.search(name)]
    if plans and any(_label_position(grids[name]) is not None for name in grids.keys() - plans):
        grids = {name: grid for name, grid in grids.items() if name not in plans}
        notes.append(f"Sheets of plans are left out: {', '.join(map(repr, plans))}.")
    for name, grid in grids.items():
        try:
            found = list(_read_grid(grid, file, name if is_workbook else None, options))
        except RepeatedPeriodError:
            if not all(
                any(s.figures_of(line) for s in sheets) for line in ("total_assets", "revenue")
            ):
                raise
            continue
        # A filing states any unit but ones.
        unit = {AMOUNTS_IN: 1.0} if registrant else {}
        sheets += [
            s if AMOUNTS_IN in s.cells else replace(s, cells=s.cells.assign(**unit)) for s in found
        ]
        if not found and _lists_assets(grid):
            notes.append(f"Sheet {name!r} is left out: no row of it is recognised as periods.")
    return [
        replace(each, firm=each.firm or registrant, notes=each.notes + notes) for each in sheets
    ]


def _read_grid(
    grid: TextRows, file: Path | None, name: str | None, options: ReadOptions
) -> Iterator[Sheet]:
    """Cut a sheet at each row of periods. A section or a firm may have such a row of its own."""
    if (labels := _label_position(grid)) is None:
        return
    if not (headers := _header_rows(grid, labels)):
        grid = [row if line_of(row[labels]) else with_serials_as_dates(row) for row in grid]
        headers = _header_rows(grid, labels)
    starts = [_start_of_titles(grid, header, labels) for header in headers]
    captions: dict[str, Any] = {}
    for header, (start, end) in zip(headers, pairwise([0, *starts[1:], len(grid)]), strict=False):
        above, body = grid[start:header], grid[header + 1 : end]
        below = list(takewhile(lambda row: not _has_amounts(row, labels), body))
        beside = [row for row in above[-1:] + below[:1] if _heads_columns(row, labels)]
        beside += [row for row in above + body if _KIND_OF_PERIOD.fullmatch(row[labels])][:1]
        where = name or (file.name if file else "the table")
        columns = read_columns(grid[header], beside, labels + 1, where, options.day_first)
        captions |= read_captions(above, [grid[header], *below])
        titles = [cell for row in (*above, grid[header][: labels + 1]) for cell in row if cell]
        section = " ".join([name or (file.stem if file else ""), *titles])
        for firm, rows in _by_firm(grid[header], body, labels).items():
            cells, wholes, doubtful = _turned(rows, labels, columns.ends, section)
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
            title, firm = next(iter(titles), ""), firm or captions.get("Firm")
            if len(cells):
                yield Sheet(file, name, title, firm, cells, columns.notes, wholes, lines, doubtful)


def _label_position(grid: TextRows) -> int | None:
    """Find the column that names the most lines, if any names several."""
    width = min(len(grid[0]), _LABEL_COLUMNS) if grid else 0
    counts = [_n_lines(row[j] for row in grid) for j in range(width)]
    if max(counts, default=0) < _FEWEST_LINES:
        return None
    best = counts.index(max(counts))
    # Bloomberg gives a field's code beside its label, and the label is the better guide.
    are_codes = counts[0] >= _FEWEST_LINES and sum("_" in row[best] for row in grid) > 1
    return 0 if are_codes else best


def _has_amounts(row: list[str], labels: int) -> bool:
    return any(is_number(cell) and not period_of(cell) for cell in row[labels + 1 :])


def _heads_columns(row: list[str], labels: int) -> bool:
    """Tell a row such as ``Actual | Budget`` from a title, or a pair such as ``Company | 3M``."""
    return sum(map(bool, row[labels + 1 :])) > any(row[: labels + 1])


def _header_rows(grid: TextRows, labels: int) -> list[int]:
    """Find the rows of periods. Of two that adjoin, as years above last days, take the later."""
    periods = [
        set() if _has_amounts(row, labels) else {*map(period_of, row[labels + 1 :])} - {None}
        for row in grid
    ]
    dated = next((i for i, found in enumerate(periods) if found), len(grid))
    lines = (i for i in range(dated + 1, len(grid)) if line_of(grid[i][labels]))
    first = next((i for i in lines if _has_amounts(grid[i], labels)), 0)
    # A line's amounts may look like years, so such a row is the header only if no other is.
    above = [i for i in range(first) if periods[i] and not _FILING.search(grid[i][labels])]
    if not above:
        return []
    top = max(above, key=lambda i: (len(periods[i]), -i if line_of(grid[i][labels]) else i))
    # Further down, a row of periods has some of the first one's, and figures under it.
    return [
        i
        for i in range(top, len(grid))
        if i == top
        or (
            i > first
            and periods[i] & periods[top]
            and (periods[i] == periods[top] or not line_of(grid[i][labels]))
            and any(_has_amounts(row, labels) for row in grid[i + 1 : i + 6])
        )
    ]


def _start_of_titles(grid: TextRows, header: int, labels: int) -> int:
    above = takewhile(lambda row: not _has_amounts(row, labels), reversed(grid[:header]))
    return header - len(list(above))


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
    return "0" if _DASH.fullmatch(text) else text or None


def _turned(
    rows: TextRows, labels: int, ends: dict[int, pd.Timestamp], title: str
) -> tuple[pd.DataFrame, dict[str, str], list[str]]:
    """Turn the rows that have figures into columns. Also return `Sheet.wholes` and `doubtful`."""
    rows = [row for row in rows if not row[labels].startswith("Check")]
    texts_of = [*zip(*rows, strict=True)][: labels + 2]
    is_vendors = any(map(lists_lines, texts_of))
    cells = [[_figure(row[j], is_vendors) for j in ends] for row in rows]
    flat = pd.Series([text for row in cells for text in row], dtype=object)
    numbers, _ = read_numbers(as_cells(flat), decimal_mark(flat.dropna()) or ".")
    figures = numbers.reshape(len(rows), len(ends))
    texts = []
    for row, own in zip(rows, cells, strict=True):
        text = row[labels].rstrip(":") if any(own) else " ".join(row[: labels + 1])
        # A common-size statement repeats the labels, with shares in place of amounts.
        is_share = "%" in "".join(filter(None, own)) and "%" not in text
        texts.append(text + " %" * is_share)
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
