"""Deciding whose each spread is, and making one table of all."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from creditrs.credit.items import LINES
from creditrs.data.statements.amounts import AMOUNTS_IN
from creditrs.data.statements.flows import CASH_FLOW_MONTHS, FLOW_MONTHS
from creditrs.data.statements.headers import is_in_cash_flow, unrepeated
from creditrs.data.statements.rows import FILING_DATES
from creditrs.data.statements.spreads.figures import TOTALS, amounts_in, decimal_of, to_numbers
from creditrs.data.statements.spreads.forecasts import forecasts_in
from creditrs.data.statements.spreads.sections import line_of
from creditrs.data.statements.spreads.selection import agree, statements_among
from creditrs.data.statements.spreads.sheets import Sheet
from creditrs.errors import InputError
from creditrs.patterns import Pattern
from creditrs.reading.cells import type_column
from creditrs.reading.headers import first_of, kept_apart
from creditrs.reading.numbers import as_cells, cell_text
from creditrs.reading.table import ReadOptions, Table

FIRM, PERIOD_END = "firm", "period_end"
_STATEMENT_WORD = (
    r"(?:(?:sheet|tabelle|feuil|hoja|planilha|工作表)\d*|consolidated|standardi[sz]ed|adjusted"
    r"|as reported|gaap|annual(?:ly)?|quarter(?:ly|s)|ttm|condensed|interim|bal(?:ance)?|sheets|bs"
    r"|is|cfs?|p ?[&n]? ?l|income|stmt|statements?|profit|raw|three|fsm|sofp|soci"
    r"|profit(?: and | ?& ?| or | )?loss|cash|flows?|of|operations|position|spreads?|financials?"
    r"|data|inputs?|key stats|summary|ratios|historicals?|actuals|model|bbg|adj|highlights"
    r"|stand.?alone|history|yearly|results?|quote|json|export|fundamentals?|comprehensive"
    r"|main|reports?|particulars|accounts?|analysis|dashboard|3(?=\W?stat)"
    r"|projections?|projected|forecasts?|common.?size|horizontal|vertical|trend"
    r"|^\d\d?[a-z]?(?=[_.)]| -)"
    r"|e?resultados?|estados?(?: de)?|bilan[zç]?o?|guv|dre|资产负债表|利润表|现金流量表)"
)
_STATEMENT = rf"{_STATEMENT_WORD}(?:[\W_]*{_STATEMENT_WORD})*[\W_]*"
_ENDS_IN_STATEMENT = Pattern(rf"(?:^|[\W_]+){_STATEMENT}$", re.IGNORECASE)
_STARTS_WITH_STATEMENT = Pattern(rf"^{_STATEMENT}[\W_]", re.IGNORECASE)
_OTHER_TOTALS = ("net_income", "operating_cash_flow")
_LONGEST_NAME, _LISTED = 100, 4
# The spreads of one file, by the name of their sheet.
Book = dict[str | None, list[Sheet]]


@dataclass(frozen=True)
class Spread(Table):
    """A table that was made of spreads.

    Attributes
    ----------
    lines : list of str
        The columns that were their rows.
    wholes : dict
        For each line that adds up to another, the other.
    """

    lines: list[str] = field(default_factory=list)
    wholes: dict[str, str] = field(default_factory=dict)


def is_statement_name(name: str) -> bool:
    """Tell a name such as ``Balance sheet`` or ``Sheet1``, which is not a firm's."""
    return not without_statement(name)


def stack(sheets: list[Sheet], options: ReadOptions) -> Table:
    """Put a firm's sheets side by side, and the firms under one another."""
    by_firm: dict[str, list[Sheet]] = {}
    for firm, sheet in zip(_firms(sheets), sheets, strict=True):
        by_firm.setdefault(firm, []).append(sheet)
    firms, notes, read = {}, [], []
    for firm, own in _with_strays_joined(_with_views_joined(by_firm)).items():
        own.sort(key=lambda sheet: not is_statement_name(sheet.name or ""))
        chosen, left_out = statements_among(own)
        joined = _side_by_side(firm, chosen)
        joined = _with_trailing_years_stated(_without_empty_periods(joined), chosen)
        joined, remarks = _without_later_filings(joined)
        notes += remarks
        forecasts, why = forecasts_in(joined, chosen)
        firms[firm] = joined.drop(forecasts) if len(forecasts) else joined
        read += chosen
        notes += [note for sheet in chosen for note in sheet.notes]
        for end in forecasts[:1]:
            notes.append(
                f"The periods of {firm} from {end:%Y-%m-%d} are left out as forecasts, since {why}."
            )
        notes += _notes_on(firm, chosen, left_out)
    cells = pd.concat(firms)
    columns = {
        name: pd.Series(cells.index.get_level_values(level), range(1, len(cells) + 1))
        for level, name in enumerate([FIRM, PERIOD_END])
    }
    rows = columns[FIRM].index
    cells = cells[[name for name in cells if not first_of([name], columns)]].set_axis(rows)
    lines = list(dict.fromkeys(line for sheet in read for line in sheet.lines))
    figures = cells[cells.columns.intersection(lines)].to_numpy().ravel()
    decimal = options.decimal or decimal_of(figures[pd.notna(figures)])
    for name, values in cells.items():
        columns[str(name)], noted = (
            (values, [])
            if name == AMOUNTS_IN
            else type_column(str(name), as_cells(values), decimal, rows)
        )
        notes += noted
    files = dict.fromkeys(sheet.file.name for sheet in read if sheet.file)
    return Spread(
        pd.DataFrame(columns),
        ", ".join(files) if 0 < len(files) <= _LISTED else "the spreads" if files else None,
        list(dict.fromkeys(notes)),
        lines=lines,
        wholes={part: whole for sheet in read[::-1] for part, whole in sheet.wholes.items()},
    )


def _without_empty_periods(cells: pd.DataFrame) -> pd.DataFrame:
    """Leave out the columns of a spread that await their figures, or hold only formulas of none."""
    amounts = np.array(list(amounts_in(cells, cells.columns).values())).reshape(-1, len(cells))
    is_filled = (np.abs(amounts) > 0).any(axis=0)
    return cells[is_filled] if is_filled.any() and not is_filled.all() else cells


def _with_trailing_years_stated(cells: pd.DataFrame, sheets: list[Sheet]) -> pd.DataFrame:
    """Give yearly income statements the twelve months that only the cash flows are headed with."""
    if CASH_FLOW_MONTHS not in cells or any(sheet.is_interim for sheet in sheets):
        return cells
    years = cells[CASH_FLOW_MONTHS].where(cells[CASH_FLOW_MONTHS] == "12")
    return cells.assign(**{FLOW_MONTHS: cells.get(FLOW_MONTHS, years).combine_first(years)})


def _without_later_filings(cells: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Empty the filing dates that are over a year late, if most are. Capital IQ gives the last."""
    if (name := first_of(cells.columns, FILING_DATES)) is None:
        return cells, []
    filed = pd.to_datetime(cells[name], errors="coerce", format="mixed", utc=True)
    is_late = filed.dt.tz_localize(None) > cells.index + pd.DateOffset(years=1)
    if 2 * is_late.sum() <= filed.count():
        return cells, []
    note = f"Dates in {name!r} over a year after their period are of later filings, and left out."
    return cells.assign(**{name: cells[name].mask(is_late)}), [note]


def _notes_on(firm: str, chosen: list[Sheet], left_out: list[Sheet]) -> list[str]:
    notes = []
    if doubtful := [repr(label) for sheet in chosen for label in sheet.doubtful]:
        notes.append(
            f"Liabilities of {firm} that are not counted as debt: {', '.join(doubtful)}. If one is "
            "a borrowing, put 'loan' in its label."
        )
    balances, flows = ({end for sheet in chosen for end in sheet.figures_of(x)} for x in TOTALS)
    if balances and flows and not balances & flows:
        notes.append(
            f"The balance sheets of {firm}, up to {max(balances):%Y-%m-%d}, share no period with "
            f"its income statements, up to {max(flows):%Y-%m-%d}. Head their columns alike."
        )
    read = {_place(sheet) for sheet in chosen}
    if names := list(dict.fromkeys(map(_place, left_out))):
        places = ["part of " * (name in read) + repr(name) for name in names[:_LISTED]]
        listed = ", ".join(places) + ", ..." * (len(names) > _LISTED)
        notes.append(f"Spreads that repeat the statements of {firm} are left out: in {listed}.")
    return notes


def _place(sheet: Sheet) -> str | None:
    return sheet.name or (sheet.file.name if sheet.file else None)


class _Owned:
    """The spreads that go by one name, and what they show."""

    def __init__(self, sheets: list[Sheet]) -> None:
        self.sheets, self.files = sheets, {sheet.file for sheet in sheets}
        self.labels = {label for sheet in sheets for label in sheet.lines}
        self.periods = {end for sheet in sheets for end in sheet.cells.index}
        self.has_assets, self.has_revenue = (_has(sheets, line) for line in TOTALS)
        self.fullness = (self.has_assets, self.has_revenue, len({*map(line_of, self.labels)}))

    def is_view_of(self, host: Self, is_only_host: bool) -> bool:
        """Tell spreads that repeat another's figures, or that are too slight to be a firm's."""
        is_copy = 2 * len(self.labels & host.labels) > len(self.labels | host.labels)
        if is_copy and self.fullness[:2] == host.fullness[:2]:
            # Copies of one form are firms, or a user's cases of one.
            is_case = self.has_assets and self.has_revenue and self.periods == host.periods
            has_plans = any(sheet.forecast_years for sheet in self.sheets)
            return (has_plans or not is_case) and self._repeats(host)
        is_slight = not self.has_assets and (
            not self.has_revenue or (host.has_assets and not is_copy)
        )
        return (is_slight and is_only_host) or self._repeats(host)

    def _repeats(self, host: Self) -> bool:
        shared = [line for line in TOTALS if _has(self.sheets, line) and _has(host.sheets, line)]
        if not (self.has_assets or self.has_revenue):
            shared = [line for line in _OTHER_TOTALS if _has(self.sheets, line)][:1]
        pairs = list(product(self.sheets, host.sheets))
        return bool(shared) and all(any(agree(*pair, line) for pair in pairs) for line in shared)


def _with_views_joined(by_firm: dict[str, list[Sheet]]) -> dict[str, list[Sheet]]:
    """Give a dashboard or a schedule to a fuller firm of its file, whatever its sheet is called."""
    owned = {firm: _Owned(sheets) for firm, sheets in by_firm.items()}
    joined: dict[str, list[Sheet]] = {}
    for firm, own in sorted(owned.items(), key=lambda pair: pair[1].fullness, reverse=True):
        is_named = any(sheet.firm for sheet in own.sheets)
        hosts = [] if is_named else [host for host in joined if own.files & owned[host].files]
        homes = (host for host in hosts if own.is_view_of(owned[host], len(hosts) == 1))
        joined.setdefault(next(homes, firm), []).extend(own.sheets)
    return {firm: joined[firm] for firm in by_firm if firm in joined}


def _with_strays_joined(by_firm: dict[str, list[Sheet]]) -> dict[str, list[Sheet]]:
    """Take spreads for one firm's, whatever their names, if no statement is among them twice."""
    holders = [
        [firm for firm, own in by_firm.items() if _has(own, line)]
        for line in ("total_assets", "revenue", "operating_cash_flow")
    ]
    if len(holders[0]) != 1 or any(len(firms) > 1 for firms in holders):
        return by_firm
    return {holders[0][0]: [sheet for own in by_firm.values() for sheet in own]}


def _firms(sheets: list[Sheet]) -> list[str]:
    """Name each sheet's firm: by a column, a title, the sheet or the file, in that order."""
    books: dict[Path | None, Book] = {}
    for sheet in sheets:
        books.setdefault(sheet.file, {}).setdefault(sheet.name, []).append(sheet)
    # Where each firm's file is a copy of one form, the name of its only sheet is the form's.
    only_sheets = Counter(next(iter(book)) for book in books.values() if len(book) == 1)
    forms = {name for name, n_files in only_sheets.items() if n_files > 1}
    names = {file: _firms_of_sheets(file, book, forms) for file, book in books.items()}
    titles = {file: _firms_in_titles(book, names[file]) for file, book in books.items()}
    firms = []
    for sheet in sheets:
        own = names[sheet.file]
        if (title := without_statement(sheet.title)) in titles[sheet.file][sheet.name]:
            own[sheet.name] = title  # It holds until the next title.
        firms.append(sheet.firm or own[sheet.name])
    return firms


def _firms_in_titles(book: Book, names: dict[str | None, str]) -> dict[str | None, set[str]]:
    """Find for each sheet the titles that name firms. `names` are the sheets' own firms."""
    with_assets = [name for name, parts in book.items() if _has(parts, "total_assets")]
    shared = [name for name in with_assets if _holds_several_firms(book[name])]
    # One firm's workbook may have a sheet with the assets of each of its segments.
    if shared != with_assets and len(set(names.values())) == 1:
        shared = []
    titles = {
        name: {without_statement(part.title) for part in parts if any(map(part.figures_of, TOTALS))}
        - {""}
        for name, parts in book.items()
    }
    known = {title for name in shared for title in titles[name]}
    return {
        name: own & known if len(own) > 1 or name in shared else set()
        for name, own in titles.items()
    }


def _firms_of_sheets(
    file: Path | None, book: Book, forms: set[str | None]
) -> dict[str | None, str]:
    """Name the firm of each sheet in a file. A frame's firm is ``1``."""
    if file is None:
        return dict.fromkeys(book, "1")
    with_assets = {name for name, parts in book.items() if _has(parts, "total_assets")}
    whole = {name for name in with_assets if _has(book[name], "revenue")}
    is_one_statement = len(book) == 1 and not whole
    stem = _without_year(file.stem, [part for parts in book.values() for part in parts])
    stem = without_statement(stem) if is_one_statement else stem
    of_file = stem or file.resolve().parent.name
    is_one_firm = book.keys() <= forms if len(book) == 1 else len(with_assets) == 1 and not whole
    # Beside a sheet that is called just "Balance sheet", others are views of the same firm. So
    # they are beside one such as "Data", if one of them repeats its total assets.
    for name in (name for name in with_assets if is_statement_name(name or "")):
        others = (_assets(book[other]) for other in with_assets - {name})
        is_one_firm |= name not in whole or any(_assets(book[name]) & each for each in others)

    def of_sheet(name: str | None) -> str:
        own = _without_year(name or "", book[name])
        if is_one_firm or is_statement_name(own):
            return of_file
        return own if name in whole else without_statement(own)

    return {name: of_sheet(name) for name in book}


def _assets(parts: list[Sheet]) -> set[tuple[pd.Timestamp, int]]:
    """Give the total assets of each period, without their decimals."""
    pairs = (pair for part in parts for pair in part.figures_of("total_assets").items())
    return {(end, round(figure)) for end, figure in pairs}


def _has(parts: list[Sheet], line: str) -> bool:
    return any(part.figures_of(line) for part in parts)


def _holds_several_firms(parts: list[Sheet]) -> bool:
    """Tell a sheet that has different total assets for one period. A summary only repeats them."""
    stated = _assets(parts)
    return len(stated) > len(dict(stated))


def _without_year(name: str, parts: list[Sheet]) -> str:
    """Make ``Acme`` of ``Acme FY2023``, if that is the last year of its spreads."""
    year = max(part.cells.index.max().year for part in parts)
    return re.sub(rf"(?i)(^|[\W_]+)(fy ?)?{year}(?![^\W_])", "", name).lstrip(" _-")


def without_statement(name: str) -> str:
    """Make ``Acme`` of ``Acme_balance-sheet`` or ``P&L Acme``."""
    name = name[:_LONGEST_NAME]
    rest = _ENDS_IN_STATEMENT.sub("", name)
    return (_STARTS_WITH_STATEMENT.sub("", name) if rest == name else rest).strip()


def _in_unit_of(first: Sheet, sheet: Sheet) -> pd.DataFrame:
    """Convert a spread's figures to the first one's unit, if both state one."""
    cells = sheet.cells
    if AMOUNTS_IN not in cells or AMOUNTS_IN not in first.cells:
        return cells
    unit, own = first.cells[AMOUNTS_IN].iloc[0], cells[AMOUNTS_IN].iloc[0]
    amounts = cells[
        [name for name in sheet.lines if line_of(name) not in ("share_price", "shares")]
    ]
    if unit == own:
        return cells
    numbers = to_numbers(amounts.to_numpy().ravel()).reshape(amounts.shape) * own / unit
    converted = pd.DataFrame(numbers, amounts.index, amounts.columns).dropna(axis=1, how="all")
    converted = converted.map(lambda number: cell_text(float(f"{number:.15g}")), na_action="ignore")
    return cells.assign(**{**converted, AMOUNTS_IN: unit})


def _side_by_side(firm: str, sheets: list[Sheet]) -> pd.DataFrame:
    """Join one firm's statements by period. A label is one column unless its figures clash."""
    merged: list[tuple[str, dict[Any, Any]]] = []
    given: set[tuple[str | None, Any]] = set()
    for sheet in sheets:
        earlier = set(given)
        cells = _in_unit_of(sheets[0], sheet)
        ends = list(cells.index)
        for label, column in zip(cells.columns, cells.to_numpy(object).T, strict=True):
            name, line = unrepeated(str(label)), line_of(str(label))
            texts = {end: text for end, text in zip(ends, column, strict=True) if pd.notna(text)}
            # What an earlier spread gives is not taken again, but the cash flow statement's own is.
            if line and not is_in_cash_flow(name):
                line = "borrowings" if LINES[line].adds_up else line
                texts = {end: text for end, text in texts.items() if (line, end) not in earlier}
                given.update((line, end) for end in texts)
            for other, known in merged:
                if other == name and all(known.get(end, t) == t for end, t in texts.items()):
                    known.update(texts)
                    break
            else:
                merged += [(name, texts)] if texts else []
    names = [name for name, _ in merged]
    if any(names.count(caption) > 1 for caption in (AMOUNTS_IN, "currency", FLOW_MONTHS)):
        raise InputError(
            f"The statements of {firm!r} differ in their unit, their currency or the months that "
            "they cover. Give all alike, or pick one sheet with `sheet`."
        )
    columns = dict(zip(kept_apart(names), (texts for _, texts in merged), strict=True))
    return pd.DataFrame(columns, dtype=object).sort_index()
