"""`derive_ratios`: from files of statements to one table of items and ratios."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from creditrs.credit.items import ITEMS, MAIN_ITEMS
from creditrs.data.combine import combine_tables
from creditrs.data.prices.listing import Listing
from creditrs.data.prices.section import infer as infer_prices
from creditrs.data.sources import Sources, as_list
from creditrs.data.spec.record import Spec, SpecOrFile
from creditrs.data.spec.steps import MADE
from creditrs.data.statements import PUBLIC_DATE, Derived, apply, checks, infer
from creditrs.data.statements.amounts import AMOUNTS_IN, origins
from creditrs.data.statements.files import statements_only
from creditrs.data.statements.flows import CASH_FLOW_MONTHS, FLOW_MONTHS
from creditrs.data.statements.gaps import gap_notes
from creditrs.errors import InputError
from creditrs.reading.headers import named_column
from creditrs.reading.table import Table


def derive_ratios(
    *tables: Any,
    firm: str | None = None,
    date: str | None = None,
    items: Mapping[str, str] | None = None,
    define: Mapping[str, str] | None = None,
    unit: float | None = None,
    prices: Any = None,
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
    prices : DataFrame, path or a list of them, optional
        Share prices, whose signals are added as of the day on which each statement became public.
    spec, **options
        How to read the files, as in `infer_spec`.

    Returns
    -------
    pandas.DataFrame
        One row a firm and period: the firm, the period's end, the columns that are no amounts,
        ``public_date`` where it is known, the items and the ratios. ``attrs["items"]`` says where
        each item came from, ``attrs["lines"]`` what became of each line of a spread, and
        ``attrs["notes"]`` whether the balance sheets balance.

    Raises
    ------
    InputError
        If two columns are equally good for a key item, a firm's currencies are mixed, or many
        periods appear twice with different figures.
    """
    files = [file for given in tables for file in as_list(given)]
    named = {"firm": firm, "date": date, "items": items, "define": define, "unit": unit}
    derived, table, sources = derive_all(files, spec, prices, **named, **options)
    frame = table.to_frame()
    frame.attrs["items"] = sources
    frame.attrs["lines"] = checks.fates(derived.rows, derived.section)
    return frame


def derive_all(
    files: Any, spec: SpecOrFile | None = None, prices: Any = None, **options: Any
) -> tuple[Derived, Table, dict[str, str]]:
    """Derive every item and ratio that files allow, and lay them out as `for_users` does.

    Each of `options` is a key of the `spec`.
    """
    stated = Spec.stated(spec, **options)
    firm, date = stated.roles.firm, stated.roles.date
    sources = Sources.open(files, stated.reading, prices=prices)
    tables = sources.files
    if any(isinstance(file, str | PathLike) and Path(file).is_dir() for file in as_list(files)):
        tables = statements_only(tables)
    table = combine_tables(tables, firm, date)
    for role, name in (("firm", firm), ("date", date)):
        if name and name not in MADE:
            named_column(table.frame.columns, name, f"the {role}")
    table = replace(table, firm=firm, date=date)
    # Only a model must answer for every row. Here a figure is that of a whole year, or is empty.
    section = replace(stated.statements, derive=True, scale_part_years=False)
    section = infer(table, section)
    section.answered()
    derived = apply(table, section)
    table, items = for_users(derived)
    return derived, _with_signals(table, derived, stated, sources.prices), items


def _with_signals(table: Table, derived: Derived, stated: Spec, prices: list[Table]) -> Table:
    """Add the signals of share prices, as of each filing date or else after the usual lag."""
    if not prices:
        return table
    section = derived.for_model()
    dated = derived.with_every_public_date(table, PUBLIC_DATE)
    dated = replace(dated, firm=section.firm_code, date=PUBLIC_DATE)
    reading = infer_prices(dated, prices, stated.prices).answered()
    listing = Listing.of(dated, prices, reading, 0, section)
    listing.checked_section().answered()
    return listing.added_to(dated)


def for_users(derived: Derived) -> tuple[Table, dict[str, str]]:
    """Lay a result out to be read, and say where each item came from.

    The firm and the period come first, every main item has a column, and no other amount has.
    """
    rows, section, items = derived.rows, derived.section, derived.items
    on_currencies = _currency_notes(derived)
    left_out = [AMOUNTS_IN, FLOW_MONTHS, CASH_FLOW_MONTHS]
    left_out += checks.other_amounts(rows, section, items)
    left_out += [name for name in rows.table.frame if str(name).startswith("Unnamed: ")]
    roles = [name for name in (section.firm_code, section.period_end) if name is not None]
    left_out = [name for name in left_out if name not in roles]
    names = [name for name in ITEMS if name in items or name in MAIN_ITEMS]
    repeats = {"repeats another row": np.isin(np.arange(len(items)), rows.panel.repeats()[0])}
    table = replace(derived, items=items.reindex(columns=names)).table(left_out, **repeats)
    frame = table.frame[list(dict.fromkeys([*roles, *table.frame]))]
    sources = origins(derived.lines, section, items)
    notes = [*table.notes, derived.balance, *on_currencies, *gap_notes(derived, sources)]
    return replace(table, frame=frame, notes=list(dict.fromkeys(notes))), sources


def _currency_notes(derived: Derived) -> list[str]:
    """Warn of firms in different currencies. Refuse one firm in two, which falsifies growth."""
    if len(currencies := derived.currencies) < 2:
        return []
    mixed = f"The amounts are in several currencies ({', '.join(currencies[:5])})"
    frame = derived.rows.table.frame
    stated = frame[checks.currency_column(frame)].groupby(derived.rows.panel.firms).unique()
    if any(len(checks.distinct_currencies(each[pd.notna(each)])) > 1 for each in stated):
        raise InputError(
            f"{mixed}, even for one firm. Convert them, or derive each currency's rows apart."
        )
    return [f"{mixed}. The firms' ratios can be compared, but not their items."]
