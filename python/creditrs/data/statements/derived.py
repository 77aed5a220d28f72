"""Applying a spec's section to a table of statements. Nothing here guesses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from creditrs.credit.items import ITEMS
from creditrs.credit.ratios import find_ratio, is_share_signal, why_no_input
from creditrs.credit.shocks import shock_items
from creditrs.data.excluded import Exclusions
from creditrs.data.join_record import LAG
from creditrs.data.statements import checks
from creditrs.data.statements.amounts import AMOUNTS_IN, Lines, completed, read_lines
from creditrs.data.statements.files import with_row_a_period
from creditrs.data.statements.flows import CASH_FLOW_MONTHS, FLOW_MONTHS, Flows
from creditrs.data.statements.headers import any_match, unrepeated
from creditrs.data.statements.ratios import SIZES, compute_ratios
from creditrs.data.statements.rows import StatementRows, find_rows
from creditrs.data.statements.section import Statements
from creditrs.errors import InputError, setting
from creditrs.reading.dates import DTYPE, add_months
from creditrs.reading.headers import kept_apart
from creditrs.reading.table import Table

PUBLIC_DATE, CURRENCY, DOUBT = "public_date", "currency", "doubt"
_LISTED = 8
# A sample whose median firm has this much in assets cannot be in thousands.
_SURELY_IN_ONES = 2e9


def apply(
    table: Table, section: Statements, shocks: Mapping[str, float] | None = None
) -> "Derived":
    """Derive the items and ratios of a table. `shocks` change items by a share beforehand."""
    if not section.items and (shocks or section.unit not in (None, section.usual_unit)):
        option = "shocks" if shocks else "unit"
        raise InputError(f"`{option}` needs statements, and this table holds only ratios.")
    rows = find_rows(with_row_a_period(table), section)
    if taken := {section.firm_code, section.period_end, PUBLIC_DATE} & section.define.keys():
        raise InputError(f"{taken.pop()!r} names the rows. Give the formula another name.")
    frame = rows.table.frame
    flows = Flows(frame, rows.panel, section)
    lines = read_lines(frame, section, flows)
    items = completed(lines, section, frame.index)
    is_ready = not section.items and all(name in frame for name in section.define)
    define = {} if is_ready and section.ratios else section.define

    def ratios_of(items: pd.DataFrame) -> pd.DataFrame:
        year_before, leaves_gaps = rows.panel.lag(12), bool(section.leaves_gaps)
        return compute_ratios(items, frame, year_before, define, section.factor, leaves_gaps)

    changes = {name: share for name, share in (shocks or {}).items() if name in ITEMS}
    shocked = shock_items(items, changes) if changes else items
    ratios = ratios_of(shocked)
    if section.is_derived:
        # Its ratios may have used rows that are gone, so they only move by what a shock adds.
        before = ratios_of(items) if changes else ratios
        given = [name for name in ratios if name in frame and name in before]
        moved = frame[given] + (ratios[given] - before[given]) if changes else frame[given]
        ratios = ratios.assign(**{name: moved[name] for name in given})
    for name in define if section.items and not section.ratios else ():
        if ratios[name].isna().all():
            raise InputError(
                f"The formula of {name!r} has no value in any row. The statements give "
                f"{', '.join(items) or 'no item'}. Name others with `items`."
            )
    return Derived(section, rows, lines, shocked, ratios, *checks.review(rows, flows, lines, items))


@dataclass(frozen=True)
class Derived:
    """A table's rows with their lines, items and ratios, and what is in doubt about them.

    Attributes
    ----------
    unfit, doubts : dict
        For each reason to leave rows out, and each to doubt them, a mask of those rows.
    balance : str
        A note on whether the balance sheets balance.
    """

    section: Statements
    rows: StatementRows
    lines: Lines
    items: pd.DataFrame
    ratios: pd.DataFrame
    unfit: checks.Marks
    doubts: checks.Marks
    notes: list[str]
    balance: str

    def table(self, without: Sequence[str] = (), **unfit: np.ndarray) -> Table:
        """Return the file's columns, followed by the filing date, the items and the ratios.

        An item takes the place of a column of its name. A ratio that the file has under one of our
        names may be defined otherwise, so it stays, numbered.
        """
        table, section = self.rows.table, self.section
        frame, read = table.frame, section.columns(table.frame.columns)
        replaced = {*without, *self.items}
        replaced.update(name for name in self.ratios if section.is_derived or name in read)
        own = frame[[name for name in frame.columns if name not in replaced]]
        own.columns = pd.Index(kept_apart([*self.ratios, *own])[self.ratios.shape[1] :])
        added: dict[str, Any] = {}
        if column := checks.currency_column(frame):
            added[CURRENCY] = frame[column]
        elif section.currency:
            added[CURRENCY] = section.currency
        if section.filed:
            added[PUBLIC_DATE] = frame[section.filed]
        if self.doubts:
            added[DOUBT] = np.array([None, *self.doubts])[
                np.select([*self.doubts.values()], range(1, len(self.doubts) + 1))
            ]
        facts = pd.DataFrame({k: v for k, v in added.items() if k not in own}, frame.index)
        whole = pd.concat([own, facts, self.items, self.ratios], axis=1)
        reasons = Exclusions(len(frame))
        for reason, rows in (self.unfit | unfit).items():
            reasons.add(rows, reason)
        return reasons.taken_from(replace(table, frame=whole, notes=[*table.notes, *self.notes]))

    def for_training(self) -> Table:
        """Return the rows that a study may learn from."""
        superseded = {"a later period was public by its filing date": self.rows.is_superseded()}
        table = self.with_every_public_date(self.table((), **superseded))
        summary = (
            f"The file holds statements: {len(self._derived)} ratios and sizes were derived from "
            f"{self.items.shape[1]} items, and its other amounts are left out. To use its columns "
            f"as they are, pass {setting('derive', False)}."
        )
        return replace(table, notes=[*table.notes, summary]) if self.lines else table

    def no_inputs(self) -> dict[str, str]:
        """Give the columns that a model should not read, each with the reason."""
        if not self.lines:
            return {}
        frame = self.rows.table.frame
        amounts = [*checks.other_amounts(self.rows, self.section, self.items), *self.items]
        amounts += frame.columns.intersection([AMOUNTS_IN, FLOW_MONTHS, CASH_FLOW_MONTHS]).tolist()
        reasons = dict.fromkeys(amounts, "an amount or a share count, not a ratio")
        for name, fate in checks.fates(self.rows, self.section).items():
            reasons |= {name: f"a line of the spread: {fate}"} if name in reasons else {}
        reasons = {name: why for name, why in reasons.items() if name not in self._derived}
        if self.lines.keys() - {"total_assets", "revenue", "market_value"}:
            # Another layout would lack the file's own copy, and so be scored with a gap.
            for name in self.table().frame.columns.difference(self._derived):
                ratio = find_ratio(unrepeated(str(name)), self.rows.table.long_names.get(name, ""))
                if ratio and ratio.name in self.ratios:
                    reasons[name] = f"the file's own copy of {ratio.name}, which is derived"
                elif ratio and not ratio.sign and not ratio.is_size and not is_share_signal(name):
                    reasons.setdefault(name, "it has no sign, so bad news can improve it")
        reasons |= {DOUBT: "it says what does not add up"} if self.doubts else {}
        reasons |= {CURRENCY: "the currency of the amounts"} if len(self.currencies) == 1 else {}
        standard = self.ratios.columns.difference(list(self.section.define))
        return reasons | {name: why for name in standard if (why := why_no_input(name))}

    def for_model(self) -> Statements:
        """Add to the section what a model of these rows must remember."""
        section = self.section
        named = {
            line: text
            for line, text in section.items.items()
            if isinstance(text, str) and getattr(any_match(text), "line", None) != line
        }
        remembered = {
            "known_as": ({} if section.is_derived else named, "their headers do not tell"),
            "ratios": (tuple(self._derived), "the statements give them"),
            "currencies": (tuple(self.currencies), "the file says so"),
        }
        for name, (value, why) in remembered.items():
            section = section.found(name, value, why) if value else section
        if section.unit is not None and section.sizes_in is None:
            # From now on a file that states its unit is believed, unless that was just overruled.
            unit = None if section.amounts_in in (None, section.unit) else section.unit
            section = section.found("usual_unit", section.unit, "it was stated in training")
            return replace(section.found("sizes_in", 1.0, "a unit was stated"), unit=unit)
        is_huge = self.items.get("total_assets", pd.Series([0])).median() > _SURELY_IN_ONES
        if section.amounts_in:
            return section.found("sizes_in", section.amounts_in, "that of the training file")
        return (
            section.found("sizes_in", 1.0, "no firms are so large in thousands")
            if is_huge
            else section
        )

    def for_scoring(self, firm: str | None, date: str | None) -> Table:
        """Return the table with all the ratios of a model that has this firm and date."""
        section, theirs = self.section, self.currencies
        if not section.items:
            return self.table()
        every = checks.distinct_currencies([*section.currencies, *theirs])
        if len(every) > 1 and theirs and any(name in SIZES for name in section.ratios):
            trained = f", and it was trained on {every[0]}" if section.currencies else ""
            raise InputError(
                f"The amounts are in {' and '.join(theirs[:5])}. The model reads the firms' "
                f"sizes{trained}. Convert the amounts to the model's currency, and name it "
                "in a column 'currency'."
            )
        # The model must not take an amount for the ratio of that name which it was trained on.
        misnamed = [name for name in section.sources("gross_profit") if find_ratio(name)]
        table = self.with_every_public_date(self.table([AMOUNTS_IN, *misnamed]), date)
        frame = table.frame
        lacking = [name for name in section.ratios if name not in frame]
        table = replace(table, frame=frame.reindex(columns=[*frame, *lacking]))
        if firm and section.firm_code is None:
            table = table.with_column(firm, pd.Series(self.rows.panel.firms + 1, self.items.index))
        table = replace(table, firm=section.firm_code, date=table.date or section.period_end)
        more = f" and {len(lacking) - _LISTED} more" if len(lacking) > _LISTED else ""
        names = ", ".join(lacking[:_LISTED]) + more
        note = f"The statements do not give {names}, so those count as missing."
        return replace(table, notes=[*table.notes, note]) if lacking else table

    @property
    def currencies(self) -> list[str]:
        """The currencies of the rows, the commonest first."""
        column = checks.currency_column(self.rows.table.frame)
        stated = self.rows.table.frame[column].value_counts().index if column else []
        return checks.distinct_currencies([*stated, self.section.currency or ""])

    @property
    def _derived(self) -> list[str]:
        return [*(name for name in SIZES if name in self.items), *self.ratios]

    def with_every_public_date(self, table: Table, date: str | None = None) -> Table:
        """Take a statement without a filing date to be public after the usual lag.

        A table that has no filing dates at all gets them only for a model that goes by them.
        """
        frame = table.frame
        filed = frame.get(PUBLIC_DATE)
        is_complete = date != PUBLIC_DATE if filed is None else filed.notna().all()
        if is_complete or self.section.period_end in (None, PUBLIC_DATE):
            return table
        usual = add_months(pd.Series(self.rows.panel.dates.astype(DTYPE), self.items.index), LAG)
        return table.with_column(PUBLIC_DATE, usual if filed is None else filed.fillna(usual))
