"""Which columns hold which lines of a statement: those recognised, and those that a user names."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from creditrs.credit.formulas import Program, names_in
from creditrs.credit.items import ITEMS, MAIN_ITEMS
from creditrs.credit.ratios import RATIOS
from creditrs.data.statements.headers import (
    PLAIN,
    YEAR,
    LineMatch,
    any_match,
    vendor_match,
)
from creditrs.data.statements.recognition import recognise
from creditrs.errors import InputError, setting
from creditrs.reading.headers import first_of, hint, named_column
from creditrs.reading.numbers import as_numbers
from creditrs.reading.table import Table

# A table of ratios often has a size or two. With this many lines it holds statements: the first
# count is for a table with total assets, the second for one without.
_FEWEST_WITH_ASSETS, _FEWEST_LINES = 3, 5
# Total assets that are negative in this share of the rows are no slips, but were transformed.
_MANY_NEGATIVE = 0.1
_PRICES = {"market_value", "share_price", "shares"}
_USERS_RANK = -1


@dataclass(frozen=True)
class ItemMap:
    """The columns that hold statement lines.

    Attributes
    ----------
    matches : dict
        For each such column, its line and rank. A user's formula on columns counts as a column.
    layout : str
        ``"Compustat"``, ``"CSMAR"`` or ``"plain"``.
    is_derived : bool
        The table is our own result, with complete items of trailing years.
    unit : float or None
        The unit in which the table's vendor gives amounts.
    """

    matches: dict[str, LineMatch]
    layout: str = PLAIN
    is_derived: bool = False
    unit: float | None = None

    @property
    def lines(self) -> set[str]:
        """The lines that have a column."""
        return {match.line for match in self.matches.values()}

    def columns_of(self, line: str) -> list[str]:
        """List a line's columns, the most preferred first."""
        columns = [column for column, match in self.matches.items() if match.line == line]
        return sorted(columns, key=lambda column: self.matches[column].rank)


def holds_statements(table: Table | pd.DataFrame) -> bool:
    """Tell a table of financial statements from a table of ratios."""
    table = table if isinstance(table, Table) else Table(table)
    found = map_items(table, {})
    lines = found.lines - _PRICES
    if "total_assets" not in lines:
        return len(lines) >= _FEWEST_LINES
    # Standardised or logarithmic "amounts" give no ratios.
    assets = pd.to_numeric(table.frame[found.columns_of("total_assets")[0]], errors="coerce")
    return len(lines) >= _FEWEST_WITH_ASSETS and (assets < 0).mean() < _MANY_NEGATIVE


def map_items(table: Table, items: Mapping[str, str]) -> ItemMap:
    """Match a table's headers. `items` names an item's column, or a formula on columns."""
    frame = table.frame
    if _is_derived(frame):
        exact = {name: LineMatch(name, 0, PLAIN, YEAR) for name in ITEMS if name in frame}
        found = ItemMap(exact, is_derived=True)
    else:
        matches, layout, unit = recognise(table)
        found = ItemMap(matches, layout, unit=unit)
    named = {_users_column(frame, text, item): item for item, text in checked(items).items()}
    matches = {
        column: match
        for column, match in found.matches.items()
        if match.line not in named.values() and column not in named
    }
    for column, item in named.items():
        known = found.matches.get(column) or vendor_match(column) or any_match(column)
        period = known.period if known else None
        matches[column] = LineMatch(item, _USERS_RANK, found.layout, period)
    return replace(found, matches=matches)


def checked(items: Mapping[str, str]) -> dict[str, str]:
    """Spell the names of the user's items as `ITEMS` does, and refuse unknown ones."""
    for name in items:
        if first_of(ITEMS, [name]) is None:
            raise InputError(
                f"{name!r} in `items` is no standard item. They are {', '.join(ITEMS)}. "
                "Give the item first, and then its column."
            )
    return {str(first_of(ITEMS, [name])): column for name, column in items.items()}


def has_columns(frame: pd.DataFrame, text: str) -> bool:
    """Tell whether a table has the column, or the columns of the formula, that a user named."""
    try:
        _users_column(frame, text, "")
    except InputError:
        return False
    return True


def column_values(frame: pd.DataFrame, column: str) -> np.ndarray:
    """Read a column of an `ItemMap` as numbers."""
    if column in frame:
        return as_numbers(frame[column])
    program = Program(np.full(len(frame), -1))
    for name in names_in(column):
        program.add_column(
            name, as_numbers(frame[named_column(frame.columns, name, "in a formula")])
        )
    program.define(column, column)
    return program.run([column])[0]


def are_agreed(line: str, rivals: Mapping[str, np.ndarray], is_open: np.ndarray) -> bool:
    """Tell whether equally good columns for a line agree in the rows that `is_open` to them.

    If they differ and a main item depends on the line, the table is refused.
    """
    for first, second in combinations(rivals, 2):
        a, b = np.abs(rivals[first]), np.abs(rivals[second])
        if (is_open & (np.abs(a - b) > 1e-6 * a)).any():
            item = _ITEM_OF_PART.get(line, line)
            if item not in MAIN_ITEMS:
                return False
            raise InputError(
                f"Both {first!r} and {second!r} could be {item}, and their values differ. "
                f"Pass {setting('items', {item: first})}, or the other."
            )
    return True


# The item that a user names to settle which column is one of its parts.
_ITEM_OF_PART = {
    "cash_at_bank": "cash",
    "short_term_loans": "short_term_debt",
    "plant_depreciation": "depreciation",
    "net_finance_costs": "interest",
    "current_portion": "short_term_debt",
    "bank_loans": "long_term_debt",
    "bonds": "long_term_debt",
    "short_term_investments": "cash",
    "amortization": "depreciation",
    "total_equity": "equity",
    "common_equity": "equity",
}


def parts_settled(found: ItemMap) -> set[str]:
    """Name the parts that are not needed, because the user has named their item's column."""
    named = {match.line for match in found.matches.values() if match.rank == _USERS_RANK}
    return {part for part, item in _ITEM_OF_PART.items() if item in named}


def _users_column(frame: pd.DataFrame, text: str, item: str) -> str:
    """Return the column that a user names, or else the text as a formula on columns."""
    if first_of(frame.columns, [text]) is not None:
        return named_column(frame.columns, text, item)
    # The terms of a sum need no quotes.
    for formula in (text, " + ".join(repr(term.strip()) for term in text.split("+"))):
        with suppress(InputError):
            names = names_in(formula)
            if names and all(first_of(frame.columns, [name]) for name in names):
                return formula
    raise InputError(f"There is no column {text!r} for {item}. {hint(frame.columns, text)}")


def _is_derived(frame: pd.DataFrame) -> bool:
    """Tell items under their standard names, with most of the ratios that they allow."""
    items = [name for name in ITEMS if name in frame]
    given = sum(name in frame for name in RATIOS if name not in ITEMS)
    if len(items) < _FEWEST_WITH_ASSETS or not given:
        return False
    known = {name for name in items if frame[name].notna().any()}
    allowed = [
        name
        for name, ratio in RATIOS.items()
        if ratio.formula and name not in ITEMS and known.issuperset(names_in(ratio.formula))
    ]
    return sum(name in frame for name in allowed) > len(allowed) / 2
