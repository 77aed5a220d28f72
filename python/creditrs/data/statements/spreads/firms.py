"""Deciding whose each spread is, and making one table of all."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from creditrs.data.statements.amounts import AMOUNTS_IN
from creditrs.data.statements.headers import unrepeated
from creditrs.data.statements.spreads.sheets import Sheet
from creditrs.errors import InputError
from creditrs.reading.cells import type_column
from creditrs.reading.headers import first_of, kept_apart
from creditrs.reading.numbers import as_cells, decimal_mark
from creditrs.reading.table import ReadOptions, Table

FIRM, PERIOD_END = "firm", "period_end"
_STATEMENT_WORD = (
    r"(?:(?:sheet|tabelle|feuil|hoja|工作表)\d*|consolidated|standardi[sz]ed|adjusted|as reported"
    r"|gaap|annual|quarterly|bal(?:ance)?|sheets|bs|is|cfs?|p ?[&n]? ?l|income|stmt|statements?"
    r"|profit(?: and | ?& ?| or | )?loss|cash|flows?|of|operations|position|spreads?|financials?"
    r"|data|inputs?|key stats|summary|ratios|资产负债表|利润表|现金流量表)"
)
_STATEMENT = rf"{_STATEMENT_WORD}(?:[\W_]*{_STATEMENT_WORD})*[\W_]*"
_ENDS_IN_STATEMENT = re.compile(rf"(?:^|[\W_]+){_STATEMENT}$", re.IGNORECASE)
_STARTS_WITH_STATEMENT = re.compile(rf"^{_STATEMENT}[\W_]", re.IGNORECASE)
_LONGEST_NAME = 100


def is_statement_name(name: str) -> bool:
    """Tell a name such as ``Balance sheet`` or ``Sheet1``, which is not a firm's."""
    return not _without_statement(name)


def stack(sheets: list[Sheet], options: ReadOptions) -> Table:
    """Put a firm's sheets side by side, and the firms under one another."""
    by_firm: dict[str, list[Sheet]] = {}
    for firm, sheet in zip(_firms(sheets), sheets, strict=True):
        by_firm.setdefault(firm, []).append(sheet)
    firms = {firm: _side_by_side(firm, own) for firm, own in by_firm.items()}
    cells = pd.concat(firms, names=[FIRM, PERIOD_END])
    taken = [name for name in cells if first_of([name], [FIRM, PERIOD_END])]
    frame = cells.drop(columns=taken).reset_index()
    frame.index += 1
    figures = frame.iloc[:, 2:].drop(columns=AMOUNTS_IN, errors="ignore")
    decimal = options.decimal or decimal_mark(figures.stack().dropna()) or "."
    columns = dict(frame.items())
    notes = [note for sheet in sheets for note in sheet.notes]
    for name, values in figures.items():
        columns[name], noted = type_column(str(name), as_cells(values), decimal, frame.index)
        notes += noted
    files = {sheet.file.name if sheet.file else None for sheet in sheets}
    name = files.pop() if len(files) == 1 else "the spreads"
    return Table(pd.DataFrame(columns), name, list(dict.fromkeys(notes)))


def _firms(sheets: list[Sheet]) -> list[str]:
    """Name each sheet's firm: by a column, a title, the sheet or the file, in that order."""
    pages: dict[tuple[Path | None, str | None], list[Sheet]] = {}
    for sheet in sheets:
        pages.setdefault((sheet.file, sheet.name), []).append(sheet)
    is_whole = {
        page: all(any(part.has(line) for part in parts) for line in ("total_assets", "revenue"))
        for page, parts in pages.items()
    }
    n_balance_sheets = Counter(
        page for page, parts in pages.items() for part in parts if part.has("total_assets")
    )
    n_pages = Counter(file for file, _ in pages)
    n_files = Counter(name for _, name in pages)

    def of_page(file: Path | None, name: str | None) -> str:
        if file is None:
            return "1"
        own = [page for page in pages if page[0] == file]
        # The sheets of one firm's workbook, or the one sheet of a form that each firm's file has.
        is_part = len(own) > 1 and not any(map(is_whole.get, own))
        is_part &= sum(map(n_balance_sheets.__getitem__, own)) == 1
        is_form = n_pages[file] == 1 and n_files[name] > 1
        if name and not (is_part or is_form or is_statement_name(name)):
            return name if is_whole[file, name] else _without_statement(name)
        is_one_statement = len(own) == 1 and not is_whole[file, name]
        stem = _without_statement(file.stem) if is_one_statement else file.stem
        return stem or file.resolve().parent.name

    names = {page: of_page(*page) for page in pages}
    firms: list[str] = []
    for sheet in sheets:
        page = (sheet.file, sheet.name)
        # Several firms may stand on one sheet, each under its name.
        is_shared = sheet.file is not None and n_balance_sheets[page] > 1
        if is_shared and sheet.firm is None and not is_statement_name(sheet.title):
            names[page] = sheet.title
        firms.append(sheet.firm or names[page])
    return firms


def _without_statement(name: str) -> str:
    """Make ``Acme`` of ``Acme_balance-sheet`` or ``P&L Acme``."""
    name = name[:_LONGEST_NAME]
    rest = _ENDS_IN_STATEMENT.sub("", name)
    return (_STARTS_WITH_STATEMENT.sub("", name) if rest == name else rest).strip()


def _side_by_side(firm: str, sheets: list[Sheet]) -> pd.DataFrame:
    """Join one firm's statements by period. A label stays one column unless its figures clash."""
    merged: list[tuple[str, dict[Any, Any]]] = []
    for sheet in sheets:
        for label, column in sheet.cells.items():
            name = unrepeated(str(label))
            texts = {end: text for end, text in column.items() if pd.notna(text)}
            for other, known in merged:
                if other == name and all(known.get(end, t) == t for end, t in texts.items()):
                    known.update(texts)
                    break
            else:
                merged.append((name, texts))
    names = [name for name, _ in merged]
    if any(names.count(caption) > 1 for caption in (AMOUNTS_IN, "currency")):
        raise InputError(
            f"The statements of {firm!r} are in different units or currencies. Give all in one."
        )
    columns = dict(zip(kept_apart(names), (texts for _, texts in merged), strict=True))
    return pd.DataFrame(columns, dtype=object).sort_index()
