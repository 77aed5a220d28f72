"""The analyst's spread: items in rows, periods in columns, and one sheet or file a firm."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from creditrs.credit.items import LINES
from creditrs.data import vendors
from creditrs.data.statements.amounts import AMOUNTS_IN
from creditrs.data.statements.headers import plain_match, stated_unit, vendor_match
from creditrs.data.statements.mapping import holds_statements
from creditrs.errors import InputError
from creditrs.reading.cells import type_column
from creditrs.reading.date_forms import is_date
from creditrs.reading.dates import parse_dates
from creditrs.reading.files import WORKBOOKS
from creditrs.reading.headers import first_of, kept_apart, key, words
from creditrs.reading.numbers import as_cells, decimal_mark, is_number
from creditrs.reading.table import ReadOptions, Table, read_grids

FIRM, PERIOD_END = "firm", "period_end"
Grid = list[list[str]]

_FEWEST_LINES = 3
# Labels stand in one of the first columns. A table with this many rows is not a cover sheet.
_LABEL_COLUMNS, _LONGEST_COVER = 4, 60
_AROUND_A_DATE = re.compile(
    r"\b(for the |fiscal |financial )*(year|quarter|(12|twelve) months) end(ed|ing)\b"
    r"|\bas (of|at)\b"
    r"|\bfiscal( year)?\b|\b(ltm|ttm|fye|actual|(un)?audited|restated)\b|(?<=\d) ?\(?a\)?$|年度$"
)
_FORECAST = re.compile(r"(?<=\d) ?\(?[efpb]\)?$|\b(est(imated?)?|forecast|budget|plan|projected)\b")
_NOT_A_FIRM = re.compile(
    r"(sheet|tabelle|feuil|hoja|工作表)\d*|(consolidated)?(balancesheets?|bs|is|cf|pl|pnl|income"
    r"|incomestatements?|profitandloss|profitloss|cashflows?(statements?)?|statementsof\w+|spreads?"
    r"|financials?(statements?)?|statements?|data|inputs?|资产负债表|利润表|现金流量表)"
)
_CASH_FLOW = re.compile(r"cash flow|^cf$|activities|changes? in|现金流量")
_BALANCE_SHEET = re.compile(r"balance|financial position|assets|liabilities|资产负债")
_CURRENCY = re.compile(r"\b(USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|INR|KRW|BRL|SEK|NOK|DKK|HKD)")
_STATES_UNIT = re.compile(r"[$€£¥元]|000|illion|housand")
_READ_ABOVE = {"currency", "unit", "units"}
_DASH = re.compile(r"[$€£]? ?[-\u2013\u2014]")


@dataclass(frozen=True)
class Sheet:
    """One firm's lines, as text, with one row a period."""

    firm: str
    file: str | None
    cells: pd.DataFrame
    notes: list[str]


def sheets_in(source: Any, table: Table | None, options: ReadOptions) -> list[Sheet]:
    """Read the spreads in a file or frame. `table` is how it reads as a plain table, if it does."""
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        may_be_cover = path.suffix.lower() in WORKBOOKS
        if table is not None and not (_lists_lines(table) or (may_be_cover and _is_cover(table))):
            return []
        try:
            grids = read_grids(path, options)
        except InputError:
            return []
        names = {name: path.stem if name == path.name else name for name in grids}
        return [
            sheet
            for name, grid in grids.items()
            for sheet in _read_grid(grid, names[name], path.stem, path.name, options)
        ]
    if table is None or isinstance(source, Table):
        return []
    frame = table.frame
    if not isinstance(frame.index, pd.RangeIndex) and frame.index.dtype.kind == "O":
        frame = frame.rename_axis(" ").reset_index()
    if not _lists_lines(Table(frame)):
        return []
    body = frame.astype(object).where(frame.notna(), "").astype(str).to_numpy().tolist()
    return list(_read_grid([[*map(str, frame.columns)], *body], "1", "1", None, options))


def stack(sheets: list[Sheet], options: ReadOptions) -> Table:
    """Put a firm's sheets side by side, and the firms under one another."""
    by_firm: dict[str, list[pd.DataFrame]] = {}
    for sheet in sheets:
        by_firm.setdefault(sheet.firm, []).append(sheet.cells)
    firms = {firm: _side_by_side(parts) for firm, parts in by_firm.items()}
    cells = pd.concat(firms, names=[FIRM, PERIOD_END])
    taken = [name for name in cells if first_of([name], [FIRM, PERIOD_END])]
    frame = cells.drop(columns=taken).reset_index()
    frame.index += 1
    texts = frame.iloc[:, 2:]
    decimal = (
        options.decimal
        or decimal_mark(texts.drop(columns=AMOUNTS_IN, errors="ignore").stack().dropna())
        or "."
    )
    columns = {FIRM: frame[FIRM], PERIOD_END: frame[PERIOD_END]}
    notes = [note for sheet in sheets for note in sheet.notes]
    for name, values in texts.items():
        if name == AMOUNTS_IN:
            columns[AMOUNTS_IN] = values.astype(float)
            continue
        columns[str(name)], noted = type_column(str(name), as_cells(values), decimal, frame.index)
        notes += noted
    files = {sheet.file for sheet in sheets}
    name = files.pop() if len(files) == 1 else "the spreads"
    return Table(pd.DataFrame(columns), name, list(dict.fromkeys(notes)))


def _side_by_side(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """Join one firm's statements by period. Its captions are the same on each."""
    cells = pd.concat(parts, axis=1).sort_index()
    captions = cells.columns.isin([AMOUNTS_IN, "currency"]) & cells.columns.duplicated()
    cells = cells.loc[:, ~captions]
    return cells.set_axis(kept_apart(cells.columns), axis=1)


def _line(label: str) -> str | None:
    match = plain_match(label) or vendor_match(label) if 0 < len(label) < 120 else None
    return match.line if match else None


def _lists_lines(table: Table) -> bool:
    """Tell a table in which one of the first columns names the lines of a statement."""
    head = table.frame.iloc[:300, :_LABEL_COLUMNS]
    texts = [values.dropna().unique() for _, values in head.items() if values.dtype.kind == "O"]
    return any(len({_line(str(text)) for text in labels} - {None}) >= 2 for labels in texts)


def _is_cover(table: Table) -> bool:
    n_numeric = sum(dtype.kind in "fiu" for dtype in table.frame.dtypes)
    return len(table.frame) <= _LONGEST_COVER and n_numeric < 2 and not holds_statements(table)


def _period(cell: str) -> str | None:
    """Spell a column's heading as a date: ``FY23``, ``2023A`` and ``2022/23`` are all 2023."""
    text = _AROUND_A_DATE.sub(" ", " ".join(cell.lower().split())).strip(" ,:()")
    text = re.sub(r"^(?:fy|cy) ?'?(\d\d)$", r"20\1", text.removesuffix(".0"))
    span = re.fullmatch(r"(?:fy ?)?(\d{4})[/-](\d\d|\d{4})", text)
    if span and str(int(span[1]) + 1).endswith(span[2]):
        return str(int(span[1]) + 1)
    is_amount = is_number(text) and not re.fullmatch(r"(19[5-9]|20\d)\d(\d{4})?", text)
    return text if not is_amount and is_date(text) else None


def _read_grid(
    grid: Grid, name: str, stem: str, file: str | None, options: ReadOptions
) -> Iterator[Sheet]:
    width = max(map(len, grid), default=0)
    grid = [[*row, *[""] * (width - len(row))] for row in grid]
    lines = [[_line(row[j]) for row in grid] for j in range(min(width, _LABEL_COLUMNS))]
    counts = [len(set(column) - {None}) for column in lines]
    if max(counts, default=0) < (2 if _NOT_A_FIRM.fullmatch(key(name)) else _FEWEST_LINES):
        return
    labels = counts.index(max(counts))
    is_filled = [any(map(is_number, row[labels + 1 :])) for row in grid]
    first = next((i for i, line in enumerate(lines[labels]) if line and is_filled[i]), 0)
    header = _header_row(grid[:first], labels)
    if header is None:
        return
    periods, notes = _periods(grid[header], labels, name, options)
    captions = _captions(grid[: header + 1], grid[header + 1 : first])
    firm_column = vendors.firm_column(cell for j, cell in enumerate(grid[header]) if j != labels)
    bodies: dict[str, Grid] = {}
    firm = stem if _NOT_A_FIRM.fullmatch(key(name)) else name
    for row in grid[header + 1 :]:
        if firm_column is not None:
            firm = row[grid[header].index(firm_column)] or firm
        if any(row) and [row[j] for j in periods] != [grid[header][j] for j in periods]:
            bodies.setdefault(firm, []).append(row)
        elif any(row):  # A repeated header starts a section.
            bodies.setdefault(firm, []).append(row[: labels + 1] + [""] * (width - labels - 1))
    title = " ".join([name, *(row[labels] for row in grid[: header + 1])])
    for firm, body in bodies.items():
        cells = _lines(body, labels, periods, title)
        cells = cells.assign(**{k: v for k, v in captions.items() if not first_of(cells, [k])})
        yield Sheet(firm, file, cells, notes)


def _header_row(rows: Grid, labels: int) -> int | None:
    """Find the row with most periods. Of two, as years above their last days, take the later."""
    counts = [sum(_period(cell) is not None for cell in row[labels + 1 :]) for row in rows]
    best = max(reversed(range(len(rows))), key=counts.__getitem__, default=None)
    return best if best is not None and counts[best] else None


def _periods(
    header: list[str], labels: int, name: str, options: ReadOptions
) -> tuple[dict[int, pd.Timestamp], list[str]]:
    """Give each column of reported figures its period's end."""
    cells = dict(enumerate(header[labels + 1 :], labels + 1))
    texts = {j: text for j, cell in cells.items() if (text := _period(cell))}
    ends = parse_dates(pd.Series(texts, name=f"periods of {name}"), options.day_first).dropna()
    if repeated := [end for end, count in Counter(ends).items() if count > 1]:
        raise InputError(
            f"The period ending {repeated[0]:%Y-%m-%d} appears twice in {name!r}. Keep one column "
            "a period."
        )
    forecasts = [cell for cell in cells.values() if _FORECAST.search(cell.lower())]
    notes = [f"Forecasts are left out: {', '.join(forecasts)}."] if forecasts else []
    return dict(ends.items()), notes


def _captions(above: Grid, below: Grid) -> dict[str, Any]:
    """Read the unit and the currency from the titles, and such pairs as ``Sector | Energy``."""
    titles = [cell for row in above + below for cell in row if cell and not is_number(cell)]
    captions: dict[str, Any] = {}
    for row in above[:-1]:
        pair = [cell for cell in row if cell]
        if len(pair) == 2 and not any(map(_period, pair)):
            captions[pair[0].rstrip(":")] = pair[1]
    # A lone "m" or "k" is a unit only beside a currency, not in "3M Company".
    stating = [text for text in titles if _STATES_UNIT.search(text) or _CURRENCY.search(text)]
    if unit := next(filter(None, map(stated_unit, stating)), None):
        captions[AMOUNTS_IN] = unit
    currency = next(filter(None, map(_CURRENCY.search, titles)), None)
    captions = {name: text for name, text in captions.items() if key(name) not in _READ_ABOVE}
    return captions | ({"currency": currency[0]} if currency else {})


def _lines(body: Grid, labels: int, periods: dict[int, pd.Timestamp], title: str) -> pd.DataFrame:
    """Turn the rows into columns, each under a name that says which section it is from."""
    names, rows = [], []
    section = words(title)
    is_cash_flow = bool(_CASH_FLOW.search(section) and not _BALANCE_SHEET.search(section))
    for row in body:
        label, values = row[labels].rstrip(":"), [row[j] for j in periods]
        if not any(values):
            section = words(" ".join(row[: labels + 1]))
            is_cash_flow = bool(_CASH_FLOW.search(section)) or (
                is_cash_flow and not _BALANCE_SHEET.search(section)
            )
        elif label:
            names.append(_in_section(label, section, is_cash_flow))
            # An accountant's dash is nil.
            rows.append(["0" if _DASH.fullmatch(text) else text or None for text in values])
    cells = pd.DataFrame(rows, kept_apart(names), list(periods.values()), dtype=object).T
    return cells[cells.notna().any(axis=1)]


def _in_section(label: str, section: str, is_cash_flow: bool) -> str:
    """Tell ``Inventory`` in a cash flow statement, or ``Borrowings`` that are current."""
    line = _line(label)
    if line is not None and is_cash_flow and not LINES[line].is_flow:
        return f"Change in {label}"
    if line == "debt" and "current" in section and "total" not in words(label):
        return "Long-term debt" if re.search("non ?current", section) else "Short-term debt"
    return label
