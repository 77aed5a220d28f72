"""A table of statements with its items and ratios, before it is laid out for a user or a model."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from creditrs.credit.items import ITEMS
from creditrs.credit.shocks import shock_items
from creditrs.data.join import LAG
from creditrs.data.statements import checks
from creditrs.data.statements.amounts import Amounts
from creditrs.data.statements.mapping import ItemMap
from creditrs.data.statements.ratios import defined_ratios, standard_ratios
from creditrs.data.statements.rows import StatementRows
from creditrs.reading.dates import DTYPE, add_months
from creditrs.reading.headers import kept_apart
from creditrs.reading.table import Table

PUBLIC_DATE = "public_date"


@dataclass(frozen=True)
class Derived:
    """The rows of a table, what was read from them, and their items and ratios, row for row."""

    rows: StatementRows
    found: ItemMap
    amounts: Amounts
    items: pd.DataFrame
    ratios: pd.DataFrame

    @classmethod
    def compute(
        cls,
        rows: StatementRows,
        found: ItemMap,
        amounts: Amounts,
        define: Mapping[str, str],
        factor: float,
        shocks: Mapping[str, float] | None = None,
    ) -> Self:
        """Multiply the items by `factor`, shock them, and compute the ratios."""
        frame, year_before = rows.table.frame, rows.periods.before(12)

        def ratios_of(items: pd.DataFrame) -> pd.DataFrame:
            ratios = standard_ratios(items, year_before)
            if not define:
                return ratios
            own = defined_ratios(define, items, frame, year_before, factor)
            return pd.concat([ratios.drop(columns=list(own), errors="ignore"), own], axis=1)

        items = amounts.items if factor == 1 else amounts.items * factor
        changes = {name: share for name, share in (shocks or {}).items() if name in ITEMS}
        shocked = shock_items(items, changes) if changes else items
        ratios = ratios_of(shocked)
        if found.is_derived:
            # Its ratios may have used rows that are gone, so they only move by what a shock adds.
            before = ratios_of(items) if changes else ratios
            given = [name for name in ratios if name in frame and name in before]
            moved = frame[given] + (ratios[given] - before[given]) if changes else frame[given]
            ratios = ratios.assign(**{name: moved[name] for name in given})
        return cls(rows, found, amounts, shocked, ratios)

    def table(self, without: Iterable[str] = ()) -> Table:
        """Return the file's columns, followed by the filing date, the items and the ratios.

        An item takes the place of a column of its name. A ratio that the file has under one of our
        names may be defined otherwise, so it stays, numbered.
        """
        frame, filed = self.rows.table.frame, self.rows.filed
        replaced = {*without, *self.items}
        replaced.update(
            name for name in self.ratios if self.found.is_derived or name in self.found.matches
        )
        own = frame[[name for name in frame.columns if name not in replaced]]
        own.columns = pd.Index(kept_apart([*self.ratios, *own])[self.ratios.shape[1] :])
        dated = [] if filed is None or PUBLIC_DATE in frame else [filed.to_frame(PUBLIC_DATE)]
        whole = pd.concat([own, *dated, self.items, self.ratios], axis=1)
        return replace(self.rows.table, frame=whole)

    def notes(self) -> list[str]:
        """Say how the flows were read, and what looks wrong."""
        notes = [*self.amounts.notes, *checks.unit_notes(self.amounts, self.rows)]
        if not self.amounts.unbalanced.empty:
            notes.append(checks.balance_note(self.amounts, self.rows))
        return notes


def with_every_public_date(table: Table, rows: StatementRows, add_column: bool = False) -> Table:
    """Take a statement without a filing date to be public after the usual lag.

    A table that has no filing dates at all gets them only with `add_column`.
    """
    frame = table.frame
    is_complete = frame[PUBLIC_DATE].notna().all() if PUBLIC_DATE in frame else not add_column
    if is_complete or rows.period in (None, PUBLIC_DATE):
        return table
    usual = add_months(pd.Series(rows.periods.ends.astype(DTYPE), frame.index), LAG)
    frame = frame.copy(deep=False)
    frame[PUBLIC_DATE] = usual if rows.filed is None else rows.filed.fillna(usual)
    return replace(table, frame=frame)
