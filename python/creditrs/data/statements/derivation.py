"""How a study turned statements into ratios, kept so that its model can do the same again."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from creditrs.credit.items import ITEMS
from creditrs.credit.ratios import find_ratio
from creditrs.credit.shocks import shock_items
from creditrs.data.combine import combine_tables
from creditrs.data.excluded import Exclusions
from creditrs.data.join import LAG
from creditrs.data.statements import checks
from creditrs.data.statements.amounts import AMOUNTS_IN, Amounts, read_amounts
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
    defined_ratios,
    is_empty,
    standard_ratios,
)
from creditrs.data.statements.rows import Rows, find_rows
from creditrs.errors import InputError, setting
from creditrs.reading.dates import add_months
from creditrs.reading.headers import first_of, kept_apart
from creditrs.reading.table import Table

PUBLIC_DATE = "public_date"


@dataclass(frozen=True)
class Derived:
    """A table of statements with its items and ratios, row for row."""

    rows: Rows
    found: ItemMap
    amounts: Amounts
    items: pd.DataFrame
    ratios: pd.DataFrame

    def table(self, without: Iterable[str] = ()) -> Table:
        """Return the file's columns, followed by the filing date, the items and the ratios.

        An item takes the place of a column of its name. A ratio that the file has under one of our
        names may be defined otherwise, so it stays, numbered.
        """
        frame, filed = self.rows.table.frame, self.rows.filed
        dated = [] if filed is None or PUBLIC_DATE in frame else [filed.rename(PUBLIC_DATE)]
        replaced = {*without, *self.items}
        if self.found.is_derived:
            replaced.update(self.ratios)
        replaced.update(name for name in self.ratios if name in self.found.matches)
        own = frame[[name for name in frame.columns if name not in replaced]]
        own.columns = pd.Index(kept_apart([*self.ratios, *own])[self.ratios.shape[1] :])
        whole = pd.concat([own, *map(pd.DataFrame, dated), self.items, self.ratios], axis=1)
        return replace(self.rows.table, frame=whole)

    def notes(self) -> list[str]:
        """Say what was read, and what looks wrong in it."""
        notes = [*self.amounts.notes, *checks.unit_notes(self.amounts, self.rows)]
        return notes + [checks.balance_note(self.amounts)] * (not self.amounts.unbalanced.empty)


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
    own_ratios : tuple of str
        The ratios that the training file had beside its statements.
    amounts : tuple of str
        The columns that are no inputs, because they are amounts.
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
    own_ratios: tuple[str, ...] = ()
    amounts: tuple[str, ...] = ()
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
        found = map_items(table, self.items)
        if not found.matches and not self.define:
            raise InputError(
                f"No column of {table.name or 'the table'} is recognised as an item of a financial "
                f"statement. Name each with {setting('items', {'total_assets': 'COLUMN'})}."
            )
        rows = find_rows(table, found, firm, date, day_first, once)
        amounts = read_amounts(rows, found)
        derived = self._with_ratios(rows, found, amounts, self.unit or 1.0)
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
        amounts = checks.other_amounts(rows, derived.found, items) if items.shape[1] else []
        sizes = [name for name in SIZES if name in items]
        amounts = [name for name in dict.fromkeys([*amounts, *items]) if name not in sizes]
        ratios = (*sizes, *derived.ratios)
        reasons = Exclusions(len(items))
        reasons.add(rows.is_superseded(), "a later period was public by its filing date")
        table = reasons.taken_from(_with_every_public_date(derived.table(), rows))
        fitted = replace(
            self,
            ratios=ratios,
            own_ratios=tuple(
                name for name in table.frame if find_ratio(name) and name not in {*ratios, *amounts}
            ),
            amounts=tuple(name for name in amounts if name not in derived.ratios),
            sources=derived.amounts.sources,
            sizes_in=derived.amounts.unit if self.unit is None else 1.0,
            currencies=tuple(checks.currencies(rows.table.frame)),
        )
        summary = (
            f"The file holds statements: {len(ratios)} ratios and sizes were derived from "
            f"{items.shape[1]} items, and its other amounts are no inputs. To use its columns as "
            f"they are, pass {setting('derive', False)}."
        )
        notes = [*table.notes, *[summary] * bool(items.shape[1]), *derived.notes()]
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
        own_ratios = tuple(name for name in self.own_ratios if name in inputs)
        return replace(self, ratios=ratios, own_ratios=own_ratios, firm=firm, date=date)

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
        steps = replace(self, define=self.define | asked.define)
        derived = steps._with_ratios(rows, found, amounts, factor, shocks)
        table = derived.table(without=[AMOUNTS_IN])
        return self._as_the_model_reads(replace(table, notes=table.notes + derived.notes()), rows)

    def _rows(self, table: Table, found: ItemMap, day_first: bool | None) -> Rows:
        columns = table.frame.columns
        firm, date = (
            first_of(columns, [name]) if name else None for name in (self.firm, self.date)
        )
        return find_rows(
            table, found, firm, None if date == PUBLIC_DATE else date, day_first, False
        )

    def _with_ratios(
        self,
        rows: Rows,
        found: ItemMap,
        amounts: Amounts,
        factor: float,
        shocks: Mapping[str, float] | None = None,
    ) -> Derived:
        items = amounts.items if factor == 1 else amounts.items * factor
        changes = {name: share for name, share in (shocks or {}).items() if name in ITEMS}
        shocked = shock_items(items, changes) if changes else items
        ratios = self._ratios(shocked, rows, factor)
        if found.is_derived:
            # Its ratios may have used rows that are gone, so they only move by what a shock adds.
            before = self._ratios(items, rows, factor) if changes else ratios
            frame = rows.table.frame
            given = [name for name in ratios if name in frame and name in before]
            moved = frame[given] + (ratios[given] - before[given]) if changes else frame[given]
            ratios = ratios.assign(**{name: moved[name] for name in given})
        return Derived(rows, found, amounts, shocked, ratios)

    def _ratios(self, items: pd.DataFrame, rows: Rows, factor: float) -> pd.DataFrame:
        year_before = rows.periods.before(12)
        ratios = standard_ratios(items, year_before)
        if not self.define:
            return ratios
        own = defined_ratios(self.define, items, rows.table.frame, year_before, factor)
        return pd.concat([ratios.drop(columns=list(own), errors="ignore"), own], axis=1)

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
        every = list(dict.fromkeys([*self.currencies, *theirs]))
        if len(every) > 1 and theirs and any(name in SIZES for name in self.ratios):
            trained = f", and it was trained on {self.currencies[0]}" if self.currencies else ""
            raise InputError(
                f"The amounts are in {' and '.join(theirs[:5])}. The model reads the firms' "
                f"sizes{trained}. Convert the amounts to one currency, which is the model's."
            )

    def _as_the_model_reads(self, table: Table, rows: Rows) -> Table:
        """Add the firm and the date under the model's names, and the ratios that cannot be had."""
        table = _with_every_public_date(table, rows, force=self.date == PUBLIC_DATE)
        frame = table.frame
        added: dict[str, Any] = {}
        for name, column in ((self.firm, rows.firm), (self.date, rows.period)):
            if name and column and first_of(frame.columns, [name]) is None:
                added[name] = frame[column]
        if self.firm and rows.firm is None:
            added[self.firm] = rows.periods.firms + 1
        lacking = [name for name in (*self.ratios, *self.own_ratios) if name not in frame]
        added |= dict.fromkeys(lacking, np.nan)
        more = f" and {len(lacking) - 8} more" if len(lacking) > 8 else ""
        note = f"The statements do not give {', '.join(lacking[:8])}{more}, which count as missing."
        frame = pd.concat([frame, pd.DataFrame(added, frame.index)], axis=1)
        return replace(table, frame=frame, notes=table.notes + [note] * bool(lacking))


def _with_every_public_date(table: Table, rows: Rows, force: bool = False) -> Table:
    """Take a statement without a filing date to be public after the usual lag."""
    frame = table.frame
    is_complete = frame[PUBLIC_DATE].notna().all() if PUBLIC_DATE in frame else not force
    if is_complete or rows.period in (None, PUBLIC_DATE):
        return table
    usual = add_months(rows.table.frame[rows.period], LAG)
    frame = frame.copy(deep=False)
    frame[PUBLIC_DATE] = usual if rows.filed is None else rows.filed.fillna(usual)
    return replace(table, frame=frame)
