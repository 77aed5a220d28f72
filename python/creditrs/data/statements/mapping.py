"""Deciding which columns of a table hold which lines of a statement."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from creditrs.credit.formulas import Program, names_in
from creditrs.credit.items import ITEMS, LINES, MAIN_ITEMS
from creditrs.credit.ratios import RATIOS
from creditrs.data.layouts import LAYOUTS
from creditrs.data.statements.headers import (
    COMPUSTAT,
    CSMAR,
    LAST_RESORT,
    PLAIN,
    YEAR,
    Match,
    any_match,
    is_csmar_code,
    layout_matches,
    plain_match,
    unrepeated,
    vendor_match,
    vendor_of,
)
from creditrs.errors import InputError, setting
from creditrs.reading.headers import first_of, hint, key, require, words
from creditrs.reading.numbers import as_numbers
from creditrs.reading.table import Table

# "at", "re" or "ap" may mean anything. This many together are Compustat's.
_FEWEST_MNEMONICS = 3
# A table of ratios often has a size or two. With this many lines it holds statements: the first
# count is for a table with total assets, the second for one without.
_FEWEST_WITH_ASSETS, _FEWEST_LINES = 3, 5
_PRICES = {"market_value", "share_price", "shares"}
_USERS_RANK = -1
_UNITS = {COMPUSTAT: 1e6, CSMAR: 1.0}
# What a cash flow statement repeats of the other two, as it is or as its change.
_IN_CASH_FLOWS = {
    "receivables", "inventory", "payables", "cash_at_bank", "short_term_investments",
    "pretax_income", "net_income", "interest", "tax",
}  # fmt: skip
# Of these it has the whole, while an income statement has some within the cost of sales.
_WHOLE_IN_CASH_FLOWS = {"depreciation", "plant_depreciation", "amortization"}
_TOTALS = {"total_assets", "current_assets", "total_liabilities", "current_liabilities", "revenue"}
# With this share of negative values, a column is not the balance of an asset or a liability.
_NEGATIVE_SHARE, _SAMPLE = 0.15, 2000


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

    matches: dict[str, Match]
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
    return len(lines) >= _FEWEST_WITH_ASSETS and (assets < 0).mean() < 0.1


def map_items(table: Table, items: Mapping[str, str]) -> ItemMap:
    """Match a table's headers. `items` names an item's column, or a formula on columns."""
    frame = table.frame
    if _is_derived(frame):
        exact = {name: Match(name, 0, PLAIN, YEAR) for name in ITEMS if name in frame}
        found = ItemMap(exact, is_derived=True)
    else:
        found = _by_headers(table)
    named = {_users_column(frame, text, item): item for item, text in checked(items).items()}
    matches = {
        column: match
        for column, match in found.matches.items()
        if match.line not in named.values() and column not in named
    }
    for column, item in named.items():
        known = found.matches.get(column) or vendor_match(column) or any_match(column)
        period = known.period if known else None
        matches[column] = Match(item, _USERS_RANK, found.layout, period)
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
        program.add_column(name, as_numbers(frame[require(frame.columns, name, "in a formula")]))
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
        return require(frame.columns, text, item)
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


def _by_headers(table: Table) -> ItemMap:
    headers = [column for column in table.frame.columns if isinstance(column, str)]
    coded = {column: match for column in headers if (match := vendor_match(column))}
    vendor = vendor_of(headers)
    plain = {
        column: match
        for column in headers
        if not is_csmar_code(column)
        and (match := _named(column, vendor) or _named(table.long_names.get(column, ""), vendor))
        and _holds_amounts(table.frame[column], match.line)
    }
    plain = _without_cash_flow_twins(plain)
    layout = _layout(table, coded)
    coded = {column: match for column, match in coded.items() if match.layout == layout}
    if coded:
        # A vendor's file has hundreds of lines, of which some have a plain name by chance.
        wanted = ITEMS.keys() - {match.line for match in coded.values()}
        if layout == CSMAR:
            wanted = LINES.keys() - {match.line for match in coded.values()}
        plain = {column: match for column, match in plain.items() if match.line in wanted}
    unit = _UNITS.get(layout) or (None if vendor is None else LAYOUTS[vendor].unit)
    return ItemMap(plain | coded, layout, unit=unit)


def _named(header: str, vendor: int | None) -> Match | None:
    """Match a header as the table's vendor means it, or plainly, or as another vendor means it."""
    listed = layout_matches(header)
    if vendor in listed:
        return listed[vendor]
    # In a table of a bank or a shop, one word such as "Loans" or "Stock" means something else.
    others = list(listed.values()) if len(words(header).split()) > 1 else []
    last = others[0]._replace(rank=LAST_RESORT + others[0].rank) if others else None
    return plain_match(header) or last


def _without_cash_flow_twins(matches: dict[str, Match]) -> dict[str, Match]:
    """Choose between columns of one header, where one of them is of the cash flow statement."""
    columns = list(matches)
    lines = [match.line for match in matches.values()]
    if "operating_cash_flow" not in lines:
        return matches
    # The statement reaches from the operating cash flow to the nearest total of another one.
    middle = lines.index("operating_cash_flow")
    totals = [at for at, line in enumerate(lines) if line in _TOTALS]
    start = max((at for at in totals if at < middle), default=-1)
    end = min((at for at in totals if at > middle), default=len(lines))
    twins: dict[str, list[int]] = {}
    for at, column in enumerate(columns):
        if lines[at] in _IN_CASH_FLOWS | _WHOLE_IN_CASH_FLOWS:
            twins.setdefault(key(unrepeated(column)), []).append(at)
    passed_over = []
    for nearest, *others in (
        sorted(each, key=lambda at: abs(at - middle)) for each in twins.values()
    ):
        if others and start < nearest < end:
            passed_over += others if lines[nearest] in _WHOLE_IN_CASH_FLOWS else [nearest]
    last = {columns[at]: matches[columns[at]]._replace(rank=2 * LAST_RESORT) for at in passed_over}
    return matches | last


def _layout(table: Table, coded: dict[str, Match]) -> str:
    if any(match.layout == CSMAR for match in coded.values()):
        return CSMAR
    if first_of(table.frame.columns, ["stkcd", "accper", "统计截止日期", "会计期间"]):
        return CSMAR
    telling = [
        column for column in coded if plain_match(column) is None or column.endswith("- Total")
    ]
    has_key = first_of(table.frame.columns, ["gvkey", "global company key"]) is not None
    return COMPUSTAT if len(telling) >= (1 if has_key else _FEWEST_MNEMONICS) else PLAIN


def _holds_amounts(values: pd.Series, line: str) -> bool:
    """Tell a line's amounts from text, from its changes, and from a ratio such as lt_debt."""
    if values.dtype.kind not in "fiu":
        return values.dtype.kind == "O" and _has_digits(values)
    if LINES[line].is_held or LINES[line].is_owed:
        sample = as_numbers(values.iloc[:: len(values) // _SAMPLE + 1])
        n_negative, n_positive = (sample < 0).sum(), (sample > 0).sum()
        is_custom = LINES[line].is_owed and not n_positive  # British accounts subtract creditors.
        if n_negative > _NEGATIVE_SHARE * (n_negative + n_positive) and not is_custom:
            return False
    is_also_ratio = values.name in RATIOS and not RATIOS[str(values.name)].is_size
    return not is_also_ratio or values.abs().median() > 1


def _has_digits(values: pd.Series) -> bool:
    cells = values.dropna().head(20).astype(str)
    return cells.empty or cells.str.contains(r"\d").mean() > 0.5
