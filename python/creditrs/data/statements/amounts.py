"""From a table's columns to the standard items: of trailing years, in one unit, and complete."""

import re
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd

from creditrs.credit.formulas import Program, names_in
from creditrs.credit.items import IDENTITIES, ITEMS, LINES
from creditrs.data.statements.flows import Flows
from creditrs.data.statements.headers import CSMAR, PLAIN, stated_unit
from creditrs.data.statements.mapping import ItemMap, are_agreed, column_values, parts_settled
from creditrs.data.statements.ratios import is_empty
from creditrs.data.statements.rows import StatementRows
from creditrs.reading.numbers import as_numbers

# The column in which a table says what one unit of its amounts is worth.
AMOUNTS_IN = "amounts_in"
# Where a vendor gives ones and the largest amount is less than this, a user has rescaled them.
_LEAST_IN_ONES = 1e7
# Chinese statements are a fixed form, on which a firm leaves blank the debts that it has not.
_BLANK_IS_NONE = ("short_term_loans", "current_portion", "bank_loans", "bonds")
# Assets may differ from liabilities and equity by this share: rounding, and mezzanine capital.
BALANCE_TOLERANCE = 0.01
# Income before and after tax shows the sign of the tax if their gap is its size, within this share.
_TAX_TOLERANCE = 0.1


@dataclass(frozen=True)
class Amounts:
    """The standard items of each row.

    Attributes
    ----------
    items : pandas.DataFrame
        The items that the table gives or implies, in the table's unit.
    sources : dict
        For each item, its columns or the formula on columns that gave it.
    unit : float or None
        The table's unit, if its layout or its headers tell.
    n_checked, unbalanced : int, pandas.Index
        How many rows state both sides of the balance sheet, and those in which the sides differ.
    notes : list of str
        How flows were read.
    """

    items: pd.DataFrame
    sources: dict[str, str]
    unit: float | None
    n_checked: int
    unbalanced: pd.Index
    notes: list[str]


def read_amounts(rows: StatementRows, found: ItemMap) -> Amounts:
    """Read the lines that a table has, and complete the items by their identities."""
    frame = rows.table.frame
    reader = _LineReader(rows, found)
    wanted = found.lines - parts_settled(found)
    lines = {line: reader.read(line) for line in LINES if line in wanted}
    lines = {line: values for line, values in lines.items() if _has_any(values, line, found)}
    if "tax" in lines:
        lines["tax"] = _tax_as_cost(lines)

    program = Program(np.full(len(frame), -1))
    sources = {line: " or ".join(map(repr, reader.columns_used[line])) for line in lines}
    for line, values in lines.items():
        program.add_column(line, values)
        if LINES[line].is_cost or LINES[line].is_owed:
            program.define(line, f"abs({line})")
        if LINES[line].never_zero:
            program.define(line, f"positive({line})")
        if found.layout == CSMAR and line in _BLANK_IS_NONE:
            program.fill(line, "0 * total_liabilities")
    for item, formula in () if found.is_derived else IDENTITIES:
        if program.fill(item, formula):
            sources.setdefault(item, _in_columns(formula, sources))

    names = [name for name in ITEMS if name in program]
    values = program.run(names)
    if "interest" in names and "debt" in names:
        # Some sources write 0 for interest that is not disclosed, or that is netted with income.
        interest, debt = values[names.index("interest")], values[names.index("debt")]
        interest[(interest == 0) & (debt > 0)] = np.nan
    items = pd.DataFrame(values.T, frame.index, names, copy=False)
    n_checked, is_off = _check_balance(lines, len(frame))
    sources = {name: sources[name] for name in names}
    unbalanced = frame.index[is_off]
    return Amounts(items, sources, reader.unit, n_checked, unbalanced, reader.flows.notes())


class _LineReader:
    """Reads each line from its columns, as a balance or as a flow of the trailing year."""

    def __init__(self, rows: StatementRows, found: ItemMap) -> None:
        self._frame, self._found, self.flows = rows.table.frame, found, Flows(rows, found)
        self.columns_used: dict[str, list[str]] = {}
        self._stated = {column: stated_unit(column) for column in found.matches}
        stated = [unit for unit in self._stated.values() if unit]
        self._of_rows = None
        if AMOUNTS_IN in self._frame and not found.is_derived:
            self._of_rows = as_numbers(self._frame[AMOUNTS_IN])
            stated = pd.Series(self._of_rows).dropna().unique().tolist() or stated
        self.unit = stated[0] if stated else self._vendors_unit()

    def read(self, line: str) -> np.ndarray:
        """Take each row's value from the most preferred column that has one."""
        columns = self._found.columns_of(line)
        self.columns_used[line] = columns[:1]
        if len(columns) == 1:
            return self._column(columns[0])
        values, used = np.full(len(self._frame), np.nan), []
        for _, equals in groupby(columns, lambda column: self._found.matches[column].rank):
            is_open = np.isnan(values)
            rivals = {column: self._column(column) for column in equals}
            if self._found.layout == PLAIN:
                rivals = {name: rival for name, rival in rivals.items() if _is_alike(values, rival)}
            if not are_agreed(line, rivals, is_open):
                break
            for column, rival in rivals.items():
                fills = np.isnan(values) & ~np.isnan(rival)
                if fills.any():
                    values = np.where(fills, rival, values)
                    used.append(column)
        self.columns_used[line] = used or columns[:1]
        return values

    def _column(self, column: str) -> np.ndarray:
        match = self._found.matches[column]
        values = self._in_one_unit(column_values(self._frame, column), column)
        return self.flows.of_trailing_years(values, match) if LINES[match.line].is_flow else values

    def _vendors_unit(self) -> float | None:
        found = self._found
        if found.layout != PLAIN or found.unit is None:
            return found.unit
        amounts = (np.abs(column_values(self._frame, column)) for column in found.matches)
        return found.unit if any((each > _LEAST_IN_ONES).any() for each in amounts) else None

    def _in_one_unit(self, values: np.ndarray, column: str) -> np.ndarray:
        if self.unit is None or self._found.matches[column].line == "share_price":
            return values
        if (stated := self._stated[column]) is not None:
            return values if stated == self.unit else values * (stated / self.unit)
        if self._of_rows is None or (self._of_rows == self.unit).all():
            return values
        return values * np.nan_to_num(self._of_rows / self.unit, nan=1.0)


def _is_alike(better: np.ndarray, other: np.ndarray) -> bool:
    """Tell a line's second name from another line, which mostly stands beside it and differs."""
    differs = np.abs(np.abs(better) - np.abs(other)) > BALANCE_TOLERANCE * np.abs(better)
    return bool(2 * differs.sum() <= (~np.isnan(other)).sum())


def _has_any(values: np.ndarray, line: str, found: ItemMap) -> bool:
    is_blank_debt = found.layout == CSMAR and line in _BLANK_IS_NONE
    return is_blank_debt or not is_empty(values)


def _tax_as_cost(lines: dict[str, np.ndarray]) -> np.ndarray:
    """Make tax positive where it is paid. It may be a refund, so its sign is not simply dropped."""
    tax = lines["tax"]
    is_reversed = np.full(len(tax), (tax < 0).sum() > (tax > 0).sum())
    if "pretax_income" in lines and "net_income" in lines:
        paid = lines["pretax_income"] - lines["net_income"]
        is_told = np.abs(np.abs(paid) - np.abs(tax)) < _TAX_TOLERANCE * np.abs(tax)
        is_reversed = np.where(is_told, paid * tax < 0, is_reversed)
    return np.where(is_reversed, -tax, tax)


def _check_balance(lines: dict[str, np.ndarray], n_rows: int) -> tuple[int, np.ndarray]:
    """Count the rows that state both sides of the balance sheet, and mark those that differ."""
    equity = lines.get("total_equity", lines.get("equity"))
    if equity is None or not {"total_assets", "total_liabilities"} <= lines.keys():
        return 0, np.zeros(n_rows, bool)
    assets = lines["total_assets"]
    gap = assets - np.abs(lines["total_liabilities"]) - equity
    if "minority_interest" in lines:  # Equity includes it in some layouts, and not in others.
        gap = np.fmin(np.abs(gap), np.abs(gap - lines["minority_interest"]))
    return int((~np.isnan(gap)).sum()), np.abs(gap) > BALANCE_TOLERANCE * np.abs(assets)


def _in_columns(formula: str, sources: dict[str, str]) -> str:
    """Spell an identity for a reader: parts by their columns, and without those that are absent."""
    names = names_in(formula)
    known = [name for name in names if name in sources]
    if formula.startswith("total("):
        formula = " + ".join(known)
    for name in names:
        if name not in known:
            formula = re.sub(rf" [-+] optional\({name}\)|optional\({name}\) \+ ", "", formula)
    formula = re.sub(r"optional\((\w+)\)", r"\1", formula)
    return re.sub(r"\w+", lambda m: m[0] if m[0] in ITEMS else sources.get(m[0], m[0]), formula)
