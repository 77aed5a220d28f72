"""Giving each row of a prepared table its firm, its date and its label."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from creditrs.data import vendors
from creditrs.data.excluded import Exclusions
from creditrs.data.join_record import panel_roles
from creditrs.data.labels import FirmDates, Labels, Target
from creditrs.data.links import number_codes
from creditrs.data.roles import repeated_firm, usual_roles
from creditrs.data.sources import as_list
from creditrs.data.spec.record import Spec
from creditrs.data.spec.sections import INPUT
from creditrs.data.spec.steps import with_roles_of
from creditrs.errors import InputError, setting
from creditrs.reading.codes import as_codes
from creditrs.reading.dates import are_numbered, parse_row_dates, period_months
from creditrs.reading.headers import match_columns, named_column
from creditrs.reading.table import Table


class LabelledRows(NamedTuple):
    """Every row of a table, with its label or the reason why it has none.

    `frame` has its dates parsed. `column`, `firm` and `date` name the outcome's column and the
    other two, which `spec` records too. `notes` says what was decided on the way.
    """

    frame: pd.DataFrame
    column: str
    firm: str | None
    date: str | None
    timeline: FirmDates
    reasons: Exclusions
    labels: Labels
    notes: list[str]
    spec: Spec


def label_rows(table: Table, spec: Spec, target: Target, keep: Sequence[str] = ()) -> LabelledRows:
    """Settle the firm and the date, and read the labels. No column in `keep` is the firm."""
    frame = table.frame.copy(deep=False)
    if frame.empty:
        raise InputError("The table has no rows. Check the file, or the filter that made it.")
    column = named_column(frame.columns, target.column or target.default_column(frame), target.role)
    if table.firm is None or table.date is None:
        firm, date = panel_roles(frame)
        table = replace(table, firm=table.firm or firm, date=table.date or date)
        table = usual_roles(table, [column]) if target.needs_roles(frame[column]) else table
    firm, date = table.firm, table.date
    if column in (firm, date) or (firm is not None and firm == date):
        raise InputError("The target, the firm and the date must be three different columns.")
    spec = with_roles_of(table, spec)
    notes = list(table.notes)
    if firm is None:
        spec = _with_repeated_firm(frame.drop(columns=column), spec, as_list(keep))
        if (firm := spec.roles.firm) is not None:
            notes.append(f"Values of {firm!r} repeat, so it is taken to name the firm (`firm`).")
    if date is None and (usual := vendors.usual_date(frame.drop(columns=column))):
        advice = f"To date the rows, pass {setting('date', usual)}."
        spec = replace(spec, roles=spec.roles.remarking("date", advice))
    if firm is not None and spec.roles.keep_unnamed:
        own = pd.Series("row " + frame.index.astype(str), frame.index)
        frame[firm] = as_codes(frame[firm]).fillna(own)
    if date is not None and are_numbered(frame[date]):
        notes.append(_numbered_periods(frame, firm, date))

    reasons = Exclusions(len(frame))
    timeline = _timeline(frame, firm, date, reasons)
    vendors.mark_duplicate_statements(frame, reasons)
    labels = target.labels(frame, column, timeline, reasons)
    notes += labels.notes
    return LabelledRows(frame, column, firm, date, timeline, reasons, labels, notes, spec)


def _timeline(
    table: pd.DataFrame, firm: str | None, date: str | None, reasons: Exclusions
) -> FirmDates:
    """Parse the dates in place, and give each firm the first of its spellings."""
    firms = dates = None
    if firm is not None:
        firms = number_codes(table[firm])[0]
        reasons.add(firms < 0, "no firm")
        _, first, inverse = np.unique(firms, return_index=True, return_inverse=True)
        table[firm] = table[firm].array.take(first[inverse])
    if date is not None:
        table[date] = dates = parse_row_dates(table[date])
        reasons.add(dates.isna(), "no valid date")
    return FirmDates(firms, dates)


def _with_repeated_firm(frame: pd.DataFrame, spec: Spec, keep: list[str]) -> Spec:
    """Find a firm that the user did not name: else it would be on both sides of a test."""
    roles = replace(spec.roles, firm=None)
    likely = repeated_firm(frame, roles.date if roles.date in frame else None)
    if likely and not match_columns([likely], keep) and spec.columns.use.get(likely) != INPUT:
        roles = roles.found("firm", likely, "its values repeat as a firm's code does")
        if frame[likely].hasnans:
            roles = roles.found("keep_unnamed", True, "the firm's column was not stated")
    return replace(spec, roles=roles)


def _numbered_periods(frame: pd.DataFrame, firm: str | None, date: str) -> str:
    """Say how numbered periods are dated, or refuse numbers that begin anew, as quarters do."""
    if firm is not None and frame.duplicated([firm, date]).mean() >= 0.5:
        raise InputError(
            f"Column {date!r} holds numbers that recur within a firm, so they do not order its "
            "rows. Give `date` a column of dates, or of periods such as 2021Q1."
        )
    first = frame[date].dropna().nsmallest(1)
    return (
        f"{date!r} numbers the periods, which are taken to last {period_months(date)} months each. "
        f"Period {first.iloc[0]:.0f} is shown as {parse_row_dates(first).iloc[0]:%Y-%m-%d}."
    )
