"""`derive_ratios`: from files of statements to one table of items and ratios."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from creditrs.credit.items import ITEMS, MAIN_ITEMS
from creditrs.data.combine import combine_tables
from creditrs.data.sources import Sources, as_list
from creditrs.data.spec.record import Spec, SpecOrFile
from creditrs.data.statements import checks
from creditrs.data.statements.amounts import AMOUNTS_IN
from creditrs.data.statements.derivation import Derivation
from creditrs.data.statements.derived import Derived
from creditrs.data.statements.flows import FLOW_MONTHS
from creditrs.errors import InputError
from creditrs.reading.table import Table


def derive_ratios(
    *tables: Any,
    firm: str | None = None,
    date: str | None = None,
    items: Mapping[str, str] | None = None,
    define: Mapping[str, str] | None = None,
    unit: float | None = None,
    spec: SpecOrFile | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Turn financial statements into standard items, and the ratios that those allow.

    Flows are those of the trailing year. A figure is the one first filed. A missing item follows
    from an identity where one holds, and is otherwise missing.

    Parameters
    ----------
    *tables : DataFrame or path
        Statements from Compustat or CSMAR, under plain names, or as an analyst's spread with years
        in columns. SEC company facts may be a file, a folder or the bulk zip. Tables of the same
        columns are stacked, and others are joined on firm and period.
    firm, date : str, optional
        The columns of the firm and of the period's end. They are found by their usual names.
    items : mapping, optional
        The column of each item whose header is not recognised, as ``{"revenue": "Takings"}``.
    define : mapping, optional
        Further ratios, as ``{"net_leverage": "(debt - cash) / ebitda"}``. A formula is arithmetic
        on items, ratios and columns, and is never run as code.
    unit : float, optional
        What one unit of the amounts is worth, such as 1e6. The items are multiplied by it.
    spec, **options
        How to read the files, as in `infer_spec`.

    Returns
    -------
    pandas.DataFrame
        One row a firm and period: the firm, the period's end, the columns that are no amounts,
        ``public_date`` where it is known, the items and the ratios. ``attrs["items"]`` says where
        each item came from, and ``attrs["notes"]`` whether the balance sheets balance.

    Raises
    ------
    InputError
        If an item matches two columns, currencies are mixed, or a period appears twice.
    """
    files = [file for given in tables for file in as_list(given)]
    named = {"firm": firm, "date": date, "items": items, "define": define, "unit": unit}
    derived = derive_all(files, spec, **named, **options)
    frame = for_users(derived).to_frame()
    frame.attrs["items"] = derived.amounts.sources
    return frame


def derive_all(files: Any, spec: SpecOrFile | None = None, **options: Any) -> Derived:
    """Derive every item and ratio that files allow. Each of `options` is a key of the `spec`."""
    stated = Spec.stated(spec, **options)
    firm, date, section = stated.roles.firm, stated.roles.date, stated.statements
    table = combine_tables(Sources.open(files, stated.reading).files, firm, date)
    derivation = Derivation(section.items, section.define, section.unit)
    return derivation.derive(table, firm, date, once=True)


def for_users(derived: Derived) -> Table:
    """Lay a result out to be read: the firm and period first, every main item, no other amounts."""
    rows, amounts = derived.rows, derived.amounts
    currencies = checks.currencies(rows.table.frame)
    if len(currencies) > 1:
        raise InputError(
            f"The amounts are in several currencies ({', '.join(currencies[:5])}), so the firms' "
            "sizes cannot be compared. Convert them, or derive each currency's rows apart."
        )
    left_out = checks.other_amounts(rows, derived.found, derived.items)
    left_out += [name for name in rows.table.frame if str(name).startswith("Unnamed: ")]
    roles = [name for name in (rows.firm, rows.period) if name is not None]
    frame = rows.table.frame
    ordered = frame[[*roles, *(name for name in frame if name not in {*roles, *left_out})]]
    items = derived.items
    names = [name for name in ITEMS if name in items or name in MAIN_ITEMS]
    blank = np.full(len(items), np.nan)
    columns = {name: items[name] if name in items else blank.copy() for name in names}
    table = replace(
        derived,
        rows=replace(rows, table=replace(rows.table, frame=ordered)),
        items=pd.DataFrame(columns, items.index, copy=False),
    ).table(without=[AMOUNTS_IN, FLOW_MONTHS])
    notes = [*table.notes, *derived.notes(), checks.balance_note(amounts, rows)]
    return replace(table, notes=list(dict.fromkeys(notes)))
