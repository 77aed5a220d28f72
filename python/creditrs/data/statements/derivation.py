"""How a study turned statements into ratios, kept so that its model can do the same again."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from creditrs.credit.ratios import RATIOS, find_ratio
from creditrs.data.combine import combine_tables
from creditrs.data.excluded import Exclusions
from creditrs.data.statements import checks
from creditrs.data.statements.amounts import AMOUNTS_IN, Amounts, read_amounts
from creditrs.data.statements.derived import PUBLIC_DATE, Derived, with_every_public_date
from creditrs.data.statements.files import with_row_a_period
from creditrs.data.statements.flows import FLOW_MONTHS
from creditrs.data.statements.mapping import (
    ItemMap,
    checked,
    has_columns,
    holds_statements,
    map_items,
)
from creditrs.data.statements.ratios import (
    SIZES,
    check_formulas,
    is_empty,
)
from creditrs.data.statements.rows import StatementRows, find_rows
from creditrs.data.statements.spreads import label_column
from creditrs.errors import InputError, setting
from creditrs.reading.headers import first_of
from creditrs.reading.table import Table

# Borrowing more lowers the cost of debt and the share that is due soon, until the next statement
# shows its interest. With these as inputs, tripled debt upgraded one real firm in eight.
_FLATTERED_BY_DEBT = "debt profile"
_LISTED = 8
# A sample whose median firm has this much in assets cannot be in thousands.
_SURELY_IN_ONES = 2e9


@dataclass(frozen=True)
class Derivation:
    """The settings that turn statements into ratios. It holds no data.

    Attributes
    ----------
    items : dict
        The column of each item whose header is not recognised.
    define : dict
        The user's own ratios, each with its formula.
    unit : float or None
        What one unit of the file's amounts is worth, such as 1e6.
    ratios : tuple of str
        The derived columns that the model reads, sizes among them. `fit` sets this and the rest.
    left_out : dict
        The columns that are no inputs unless the user keeps them, each with the reason.
    sources : dict
        For each item, the columns that it came from in the training file.
    firm, date : str or None
        The model's names for the firm and the date.
    sizes_in : float or None
        The unit of the sizes that the model was trained on, if it is known.
    currencies : tuple of str
        The currencies of the training file, if it stated them.
    """

    items: dict[str, str] = field(default_factory=dict)
    define: dict[str, str] = field(default_factory=dict)
    unit: float | None = None
    ratios: tuple[str, ...] = ()
    left_out: dict[str, str] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)
    firm: str | None = None
    date: str | None = None
    sizes_in: float | None = None
    currencies: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        checked(self.items)
        check_formulas(self.define)
        if self.unit is not None and not (isinstance(self.unit, Real) and 0 < self.unit < math.inf):
            raise InputError(f"`unit` must be a positive number, such as 1e6, not {self.unit!r}.")

    def derive(
        self,
        table: Table,
        firm: str | None = None,
        date: str | None = None,
        day_first: bool | None = None,
        once: bool = False,
    ) -> Derived:
        """Derive every item and ratio that a table allows. With `once`, refuse any repeated row."""
        table = with_row_a_period(table, firm)
        found = map_items(table, self.items)
        if not found.matches and label_column(table.frame) is not None:
            raise InputError(
                f"{table.name or 'The table'} lists items in rows, but no row above them is "
                "recognised as periods. Head each column of figures like 2023 or 2023-12-31."
            )
        if not found.matches and not self.define:
            raise InputError(
                f"No column of {table.name or 'the table'} is recognised as an item of a financial "
                f"statement. Name each with {setting('items', {'total_assets': 'COLUMN'})}."
            )
        rows = find_rows(table, found, firm, date, day_first, once)
        if taken := {rows.firm, rows.period, PUBLIC_DATE} & self.define.keys():
            raise InputError(f"{taken.pop()!r} names the rows. Give the formula another name.")
        amounts = read_amounts(rows, found)
        derived = Derived.compute(rows, found, amounts, self.define, self.unit or 1.0)
        for name in self.define:
            if is_empty(derived.ratios[name].to_numpy()):
                raise InputError(
                    f"The formula of {name!r} has no value in any row. The statements give "
                    f"{', '.join(amounts.items) or 'no item'}. Name others with `items`."
                )
        return derived

    def fit(
        self, table: Table, firm: str | None, date: str | None, day_first: bool | None
    ) -> tuple[Table, Self]:
        """Derive a study's ratios, and return its table with a record of what was done."""
        derived = self.derive(table, firm, date, day_first)
        rows, items = derived.rows, derived.items
        ratios = (*(name for name in SIZES if name in items), *derived.ratios)
        reasons = Exclusions(len(items))
        reasons.add(rows.is_superseded(), "a later period was public by its filing date")
        table = reasons.taken_from(with_every_public_date(derived.table(), rows))
        fitted = replace(
            self,
            ratios=ratios,
            left_out=self._no_inputs(derived),
            sources=derived.amounts.sources,
            sizes_in=1.0 if self.unit else derived.amounts.unit or _unit_shown_by(items),
            currencies=tuple(checks.currencies(rows.table.frame)),
        )
        summary = (
            f"The file holds statements: {len(ratios)} ratios and sizes were derived from "
            f"{items.shape[1]} items, and its other amounts are left out. To use its columns as "
            f"they are, pass {setting('derive', False)}."
        )
        notes = [*table.notes, *([summary] if items.shape[1] else []), *derived.notes()]
        return replace(table, notes=notes), fitted

    def for_model(self, inputs: Sequence[str], firm: str | None, date: str | None) -> Self:
        """Keep what a model with these inputs needs, and refuse sizes in several currencies."""
        ratios = tuple(name for name in self.ratios if name in inputs)
        sizes = [name for name in SIZES if name in ratios]
        if sizes and len(self.currencies) > 1:
            raise InputError(
                f"The amounts are in several currencies ({', '.join(self.currencies[:5])}), so "
                "the firms' sizes cannot be compared. Convert them to one currency, or leave the "
                f"sizes out with {setting('drop', sizes)}."
            )
        return replace(self, ratios=ratios, firm=firm, date=date)

    def apply(
        self,
        tables: Table | Sequence[Table],
        shocks: Mapping[str, float] | None = None,
        *,
        asked: "Derivation | None" = None,
        day_first: bool | None = None,
    ) -> Table:
        """Give new statements, in any layout, the columns that the model reads.

        A table of ratios is left as it is.

        Parameters
        ----------
        tables : Table or a list of them
            The statements.
        shocks : mapping, optional
            A share by which to change each of some items, before the ratios are derived.
        asked : Derivation, optional
            The columns, formulas and unit of these statements, where they are not the study's.
        day_first : bool, optional
            The order of day and month, where the dates do not show it.
        """
        table = (
            tables if isinstance(tables, Table) else combine_tables(tables, self.firm, self.date)
        )
        table = with_row_a_period(table, self.firm) if self.sources else table
        asked, frame = asked or Derivation(), table.frame
        named = {item: text for item, text in self.items.items() if has_columns(frame, text)}
        named |= asked.items
        is_ready = all(name in frame for name in self.ratios) and asked == Derivation()
        if not (named or holds_statements(table)) and (is_ready or self.sources):
            if shocks or asked.unit is not None:
                option = "shocks" if shocks else "unit"
                raise InputError(f"`{option}` needs statements, and this table holds only ratios.")
            return table

        found = map_items(table, named)
        rows = self._rows(table, found, day_first)
        if is_ready and found.is_derived and not shocks:
            return self._as_the_model_reads(rows.table, rows)
        self._refuse_other_currency(rows.table.frame)
        amounts = read_amounts(rows, found)
        factor = self._factor(found, amounts, asked.unit)
        derived = Derived.compute(rows, found, amounts, self.define | asked.define, factor, shocks)
        # The model must not take an amount for the ratio of that name which it was trained on.
        misnamed = [name for name in found.columns_of("gross_profit") if find_ratio(name)]
        table = derived.table(without=[AMOUNTS_IN, *misnamed])
        return self._as_the_model_reads(replace(table, notes=table.notes + derived.notes()), rows)

    def _no_inputs(self, derived: Derived) -> dict[str, str]:
        items = derived.items
        if not items.shape[1]:
            return {}
        amounts = [*checks.other_amounts(derived.rows, derived.found, items), *items]
        amounts += derived.rows.table.frame.columns.intersection([AMOUNTS_IN, FLOW_MONTHS]).tolist()
        inputs = {*SIZES, *derived.ratios}
        reasons = {
            name: "an amount or a share count, not a ratio"
            for name in amounts
            if name not in inputs
        }
        for name in derived.ratios.columns.difference(list(self.define)):
            if RATIOS[name].category == _FLATTERED_BY_DEBT:
                reasons[name] = "borrowing more can improve it"
        return reasons

    def _rows(self, table: Table, found: ItemMap, day_first: bool | None) -> StatementRows:
        columns = table.frame.columns
        firm, date = (
            first_of(columns, [name]) if name else None for name in (self.firm, self.date)
        )
        period = None if date == PUBLIC_DATE else date
        return find_rows(table, found, firm, period, day_first, once=False)

    def _factor(self, found: ItemMap, amounts: Amounts, given_unit: float | None) -> float:
        """Return what turns a new file's amounts into the unit that the model was trained on."""
        if given_unit is not None:
            return given_unit / (self.sizes_in or 1.0)
        if found.is_derived:
            return 1.0
        if amounts.unit is not None and self.sizes_in is not None:
            return amounts.unit / self.sizes_in
        return self.unit or 1.0

    def _refuse_other_currency(self, frame: pd.DataFrame) -> None:
        theirs = checks.currencies(frame)
        every = checks.distinct_currencies([*self.currencies, *theirs])
        if len(every) > 1 and theirs and any(name in SIZES for name in self.ratios):
            trained = f", and it was trained on {self.currencies[0]}" if self.currencies else ""
            raise InputError(
                f"The amounts are in {' and '.join(theirs[:5])}. The model reads the firms' "
                f"sizes{trained}. Convert the amounts to the model's currency, and name it "
                "in a column 'currency'."
            )

    def _as_the_model_reads(self, table: Table, rows: StatementRows) -> Table:
        """Add the firm and the date under the model's names, and the ratios that cannot be had."""
        table = with_every_public_date(table, rows, add_column=self.date == PUBLIC_DATE)
        frame = table.frame
        added: dict[str, Any] = {}
        for name, column in ((self.firm, rows.firm), (self.date, rows.period)):
            if name and column and first_of(frame.columns, [name]) is None:
                added[name] = frame[column]
        if self.firm and rows.firm is None:
            added[self.firm] = rows.periods.firms + 1
        lacking = [name for name in self.ratios if name not in frame]
        added |= dict.fromkeys(lacking, np.nan)
        table = replace(table, frame=pd.concat([frame, pd.DataFrame(added, frame.index)], axis=1))
        if not lacking:
            return table
        more = f" and {len(lacking) - _LISTED} more" if len(lacking) > _LISTED else ""
        names = ", ".join(lacking[:_LISTED]) + more
        note = f"The statements do not give {names}, so those count as missing."
        return replace(table, notes=[*table.notes, note])


def _unit_shown_by(items: pd.DataFrame) -> float | None:
    is_huge = "total_assets" in items and items["total_assets"].median() > _SURELY_IN_ONES
    return 1.0 if is_huge else None
