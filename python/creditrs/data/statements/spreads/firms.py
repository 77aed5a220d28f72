"""Making one table of all firms' spreads."""

from dataclasses import dataclass, field
from itertools import islice, product
from typing import Any

import numpy as np
import pandas as pd

from creditrs.credit.items import LINES
from creditrs.data.statements.amounts import AMOUNTS_IN
from creditrs.data.statements.flows import CASH_FLOW_MONTHS, FLOW_MONTHS
from creditrs.data.statements.headers import is_in_cash_flow, unrepeated
from creditrs.data.statements.rows import FILING_DATES
from creditrs.data.statements.spreads.figures import TOTALS, amounts_in, decimal_of, to_numbers
from creditrs.data.statements.spreads.forecasts import forecasts_in
from creditrs.data.statements.spreads.owners import by_owner, is_statement_name
from creditrs.data.statements.spreads.sections import line_of
from creditrs.data.statements.spreads.selection import agree, statements_among
from creditrs.data.statements.spreads.sheets import Sheet
from creditrs.errors import InputError
from creditrs.reading.cells import type_column
from creditrs.reading.headers import first_of, kept_apart
from creditrs.reading.numbers import as_cells, cell_text
from creditrs.reading.table import ReadOptions, Table

FIRM, PERIOD_END = "firm", "period_end"
_LISTED, _MANY_FIGURES = 4, 10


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


def stack(sheets: list[Sheet], options: ReadOptions) -> Table:
    """Put a firm's sheets side by side, and the firms under one another."""
    by_firm = by_owner(sheets)
    firms, notes, read = {}, _notes_on_unpaired(by_firm), []
    for firm, own in by_firm.items():
        own.sort(key=lambda sheet: not is_statement_name(sheet.name or ""))
        chosen, left_out = statements_among(own)
        joined = _side_by_side(firm, chosen)
        joined, remarks = _without_empty_periods(joined, firm)
        notes += remarks
        joined = _with_trailing_years_stated(joined, chosen)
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


def _without_empty_periods(cells: pd.DataFrame, firm: str) -> tuple[pd.DataFrame, list[str]]:
    """Leave out the columns of a spread that await their figures, or hold only formulas of none."""
    amounts = np.array(list(amounts_in(cells, cells.columns).values())).reshape(-1, len(cells))
    is_filled = (np.abs(amounts) > 0).any(axis=0)
    if is_filled.all() or not is_filled.any():
        return cells, []
    texts = cells[~is_filled].to_numpy()
    n_figures = (np.abs(to_numbers(texts.ravel())) > 0).reshape(texts.shape).sum(axis=1)
    lost = cells.index[~is_filled][n_figures >= _MANY_FIGURES].strftime("%Y-%m-%d")
    note = f"Periods of {firm} in which no line is recognised are left out: {', '.join(lost)}."
    return cells[is_filled], [note] if len(lost) else []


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


def _notes_on_unpaired(by_firm: dict[str, list[Sheet]]) -> list[str]:
    """Say if one firm has only a balance sheet and another only an income statement."""
    balances, flows = (
        [firm for firm, own in by_firm.items() if any(sheet.figures_of(line) for sheet in own)]
        for line in TOTALS
    )
    lone = zip(
        (x for x in balances if x not in flows),
        (x for x in flows if x not in balances),
        strict=False,
    )
    return [
        f"{one!r} has no income statement, and {other!r} no balance sheet. If they are one firm, "
        "name their sheets or files alike, as in 'Acme BS' and 'Acme P&L'."
        for one, other in islice(lone, 1)
    ]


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
    others = [sheet for sheet in left_out if _differs(sheet, chosen)]
    if repeats := [sheet for sheet in left_out if sheet not in others]:
        listed = _places(repeats, chosen)
        notes.append(f"Spreads that repeat the statements of {firm} are left out: in {listed}.")
    if others:
        notes.append(
            f"Spreads that differ from the statements of {firm} are left out: in "
            f"{_places(others, chosen)}. If one is another firm's, give it a file of its own."
        )
    return notes


def _differs(sheet: Sheet, chosen: list[Sheet]) -> bool:
    """Tell a spread that has a total for periods of the statements, and never the same figure."""
    pairs = [
        (each, line)
        for each, line in product(chosen, TOTALS)
        if each.is_interim == sheet.is_interim
        and each.figures_of(line).keys() & sheet.figures_of(line).keys()
    ]
    return bool(pairs) and not any(agree(sheet, each, line) for each, line in pairs)


def _places(left_out: list[Sheet], chosen: list[Sheet]) -> str:
    read, names = {*map(_place, chosen)}, list(dict.fromkeys(map(_place, left_out)))
    places = ["part of " * (name in read) + repr(name) for name in names[:_LISTED]]
    return ", ".join(places) + ", ..." * (len(names) > _LISTED)


def _place(sheet: Sheet) -> str | None:
    return sheet.name or (sheet.file.name if sheet.file else None)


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
