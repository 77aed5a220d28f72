"""Finding the spreads in a file or a frame, and turning each so that its periods are rows."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

import pandas as pd

from creditrs.data import vendors
from creditrs.data.statements.flows import FLOW_MONTHS, LENGTHS
from creditrs.data.statements.recognition import holds_statements
from creditrs.data.statements.spreads.headings import (
    TextRows,
    period_of,
    read_captions,
    read_columns,
)
from creditrs.data.statements.spreads.sections import line_of, row_names
from creditrs.errors import InputError
from creditrs.reading.files import WORKBOOKS
from creditrs.reading.headers import first_of, kept_apart
from creditrs.reading.numbers import is_number
from creditrs.reading.table import ReadOptions, Table, read_grids

_FEWEST_LINES, _LONGEST_TICKER = 2, 5
# Labels stand in one of the first columns. A table with this many rows is not a cover sheet.
_LABEL_COLUMNS, _LONGEST_COVER = 4, 60
_FILING = re.compile(r"fil(ed|ing)|publi|announce|release|signed|prepared", re.IGNORECASE)
_DASH = re.compile(r"[$€£]? ?[-\u2013\u2014]")


@dataclass(frozen=True)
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
    """

    file: Path | None
    name: str | None
    title: str
    firm: str | None
    cells: pd.DataFrame
    notes: list[str]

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
            label_column(table.frame) is not None or (is_workbook and _is_cover(table))
        ):
            return []
        try:
            grids = read_grids(path, options)
        except InputError:
            return []
        return [
            sheet
            for name, grid in grids.items()
            for sheet in _read_grid(grid, path, name if is_workbook else None, options)
        ]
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
        if len(set(map(line_of, named))) >= _FEWEST_LINES:
            return name
    return None


def _is_cover(table: Table) -> bool:
    n_numeric = sum(dtype.kind in "fiu" for dtype in table.frame.dtypes)
    return len(table.frame) <= _LONGEST_COVER and n_numeric < 2 and not holds_statements(table)


def _read_grid(
    grid: TextRows, file: Path | None, name: str | None, options: ReadOptions
) -> Iterator[Sheet]:
    """Cut a sheet at each row of periods. A section or a firm may have such a row of its own."""
    width = min(len(grid[0]), _LABEL_COLUMNS) if grid else 0
    counts = [len({line_of(row[j]) for row in grid} - {None}) for j in range(width)]
    if max(counts, default=0) < _FEWEST_LINES:
        return
    labels = counts.index(max(counts))
    headers = _header_rows(grid, labels)
    starts = [_start_of_titles(grid, header, labels) for header in headers]
    captions: dict[str, Any] = {}
    for header, (start, end) in zip(headers, pairwise([0, *starts[1:], len(grid)]), strict=False):
        above, body = grid[start:header], grid[header + 1 : end]
        below = list(takewhile(lambda row: not _has_amounts(row, labels), body))
        beside = [row for row in above[-1:] + below[:1] if _heads_columns(row, labels)]
        where = name or (file.name if file else "the table")
        columns = read_columns(grid[header], beside, labels + 1, where, options.day_first)
        captions |= read_captions(above, [grid[header], *below])
        titles = [cell for row in (*above, grid[header][: labels + 1]) for cell in row if cell]
        section = " ".join([name or (file.stem if file else ""), *titles])
        for firm, rows in _by_firm(grid[header], body, labels).items():
            cells = _turned(rows, labels, columns.ends, section)
            if columns.months and not first_of(cells, LENGTHS):
                cells[FLOW_MONTHS] = pd.Series(columns.months, dtype=object)
            cells = cells.assign(**{k: v for k, v in captions.items() if not first_of(cells, [k])})
            if len(cells):
                yield Sheet(file, name, next(iter(titles), ""), firm, cells, columns.notes)


def _has_amounts(row: list[str], labels: int) -> bool:
    return any(is_number(cell) and not period_of(cell) for cell in row[labels + 1 :])


def _heads_columns(row: list[str], labels: int) -> bool:
    """Tell a row such as ``Actual | Budget`` from a title, or a pair such as ``Company | 3M``."""
    return sum(map(bool, row[labels + 1 :])) > any(row[: labels + 1])


def _header_rows(grid: TextRows, labels: int) -> list[int]:
    """Find the rows of periods. Of two that adjoin, as years above last days, take the later."""
    first = next(
        (i for i, row in enumerate(grid) if line_of(row[labels]) and _has_amounts(row, labels)), 0
    )
    periods = [
        set() if _has_amounts(row, labels) else {*map(period_of, row[labels + 1 :])} - {None}
        for row in grid
    ]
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


def _turned(rows: TextRows, labels: int, ends: dict[int, pd.Timestamp], title: str) -> pd.DataFrame:
    """Turn the rows that have figures into columns."""
    figures = [[row[j] for j in ends] for row in rows]
    has_figures = [any(texts) for texts in figures]
    texts = [
        row[labels].rstrip(":") if has else " ".join(row[: labels + 1])
        for row, has in zip(rows, has_figures, strict=True)
    ]
    # A common-size statement repeats the labels, with shares in place of amounts.
    are_shares = [
        "%" in "".join(row) and "%" not in text for row, text in zip(figures, texts, strict=True)
    ]
    texts = [text + " %" * is_share for text, is_share in zip(texts, are_shares, strict=True)]
    names = row_names(texts, has_figures, title)
    kept = [i for i, has in enumerate(has_figures) if has and names[i]]
    # An accountant's dash is nil.
    values = [["0" if _DASH.fullmatch(text) else text or None for text in figures[i]] for i in kept]
    index = kept_apart(names[i] for i in kept)
    cells = pd.DataFrame(values, index, list(ends.values()), dtype=object).T
    return cells[cells.notna().any(axis=1)]
