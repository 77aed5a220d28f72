"""Writing down what a table of statements means. This is the only step that guesses."""

from dataclasses import replace

import numpy as np
import pandas as pd

from creditrs.credit.items import ITEMS
from creditrs.data.statements import checks
from creditrs.data.statements.amounts import AMOUNTS_IN
from creditrs.data.statements.choice import infer_items
from creditrs.data.statements.columns import column_values, columns_read
from creditrs.data.statements.files import with_row_a_period
from creditrs.data.statements.headers import VENDORS, stated_currency, stated_unit, vendor_of
from creditrs.data.statements.recognition import holds_statements, is_derived
from creditrs.data.statements.rows import infer_roles, placed_rows
from creditrs.data.statements.section import Statements
from creditrs.data.statements.spans import infer_spans
from creditrs.data.statements.spreads import label_column
from creditrs.data.statements.spreads.sheets import NO_PERIODS
from creditrs.errors import InputError, setting
from creditrs.reading.headers import hint
from creditrs.reading.numbers import as_numbers
from creditrs.reading.table import Table

# The figures of about this many rows, of whole firms, are evidence enough.
_SAMPLE = 20_000
# Where a vendor gives ones and the largest amount is less than this, a user has rescaled them.
_LEAST_IN_ONES = 1e7


def infer(table: Table, stated: Statements) -> Statements:
    """Complete what is stated of a table's statements. `derive` then says whether it holds any."""
    is_asked = bool(stated.items or stated.define or stated.unit is not None)
    if stated.derive is False and is_asked and "derive" not in stated.evidence:
        raise InputError("`items`, `define` and `unit` derive ratios. Leave out `derive`.")
    if not (is_asked or stated.derive or (stated.derive is None and holds_statements(table))):
        return stated.found("derive", False, "too few columns are lines of a statement")
    section = stated.found("derive", True, "the columns are lines of statements")
    section = replace(section, derive=True).found("scale_part_years", True, "the default")
    table = with_row_a_period(table)
    headers = table.frame.columns
    for line, text in section.known_as.items():
        if isinstance(text, str) and columns_read(headers, text):
            section = section.found(f"items.{line}", text, "it was named so in training")
    for line in section.items:
        if lacking := [text for text in section.sources(line) if not columns_read(headers, text)]:
            raise InputError(
                f"There is no column {lacking[0]!r} for {line}. {hint(headers, lacking[0])}"
            )
    is_ready = section.ratios and all(name in headers for name in section.define)
    if is_ready and not section.items and not holds_statements(table):
        return section  # A model of statements is given ratios.

    if vendor := vendor_of([name for name in headers if isinstance(name, str)]):
        section = section.found("vendor", vendor, "its headers")
    if is_derived(table.frame):
        section = section.found("is_derived", True, "it has our items and their ratios")
        for name in (name for name in ITEMS if name in headers):
            section = section.found(f"items.{name}", name, "its header")
    section = infer_roles(table, section)
    sample = _some_firms(table, section)
    section = section if section.is_derived else infer_items(sample, section)
    if not (section.items or section.define or section.questions):
        raise _no_items(table)
    section = _with_unit(table.frame, section)
    if section.is_derived:
        return section
    rows = placed_rows(sample, section)
    return infer_spans(rows.table, rows.panel, section)


def _some_firms(table: Table, section: Statements) -> Table:
    every = len(table.frame) // _SAMPLE + 1
    if every == 1:
        return table
    firm = section.firm_code
    firms = pd.factorize(table.frame[firm])[0] if firm else np.arange(len(table.frame))
    return replace(table, frame=table.frame.take(np.flatnonzero(firms % every == 0)))


def _with_unit(frame: pd.DataFrame, section: Statements) -> Statements:
    """Find the unit and the currency of the amounts."""
    columns, layout = section.columns(frame.columns), VENDORS.get(section.vendor or "")
    if layout and layout.currency and not checks.currency_column(frame):
        section = section.found("currency", layout.currency, f"that is {layout.name}'s")
    if layout and layout.year_ends:
        section = section.found("year_ends", layout.year_ends, f"it is so at {layout.name}")
    if AMOUNTS_IN in frame:
        units = as_numbers(frame[AMOUNTS_IN])
        for unit in units[units > 0][:1]:
            section = section.found("amounts_in", float(unit), "the file says so")
    for column in (column for column in columns if column not in section.sources("market_value")):
        if unit := stated_unit(column):
            section = section.found("amounts_in", unit, f"the header {column!r} says so")
        if (currency := stated_currency(column)) and not checks.currency_column(frame):
            section = section.found("currency", currency, f"the header {column!r} says so")
    if layout and layout.unit:
        amounts = (np.abs(column_values(frame, column)) for column in columns)
        if layout.unit > 1 or any((each > _LEAST_IN_ONES).any() for each in amounts):
            section = section.found("amounts_in", float(layout.unit), f"that is {layout.name}'s")
    return section


def _no_items(table: Table) -> InputError:
    if label_column(table.frame) is not None:
        return InputError(f"{table.name or 'The table'} {NO_PERIODS}")
    return InputError(
        f"No column of {table.name or 'the table'} is recognised as an item of a financial "
        f"statement. Name each with {setting('items', {'total_assets': 'COLUMN'})}, or copy the "
        "figures into the spread that `creditrs template` writes."
    )
