"""Ratings that stand in the same table as the figures."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from creditrs.data import vendors
from creditrs.data.excluded import Exclusions
from creditrs.data.links import number_codes
from creditrs.data.moments import pair_numbers
from creditrs.data.ratings.kinds import pass_over_other_kinds
from creditrs.data.ratings.later import with_last_ratings
from creditrs.data.ratings.raters import Raters
from creditrs.data.ratings.withdrawals import as_withdrawn
from creditrs.errors import InputError
from creditrs.reading.headers import first_of, named_column
from creditrs.reading.table import Table


def keep_own_ratings(
    table: Table,
    column: str,
    *,
    firm: str | None,
    date: str | None,
    agency: str | None,
    scale: Sequence[Any] | None,
    agency_remembered: bool = False,
) -> Table:
    """Leave out the rows whose rating is another agency's, or not the firm's long-term one.

    Without `agency`, every agency's rows stay. If it is `agency_remembered` from a saved model, a
    table that names no agency is taken to hold that one's ratings.
    """
    frame = table.frame
    column = named_column(frame.columns, column, "the rating")
    firm, date = (first_of(frame.columns, [name]) if name else None for name in (firm, date))
    firm = firm or vendors.firm_column(frame.columns.drop(column))
    firms = np.arange(len(frame)) if firm is None else number_codes(frame[firm])[0]
    # A column of dates that is still text is refused later, with advice.
    dates = frame[date] if date is not None and frame[date].dtype.kind == "M" else None
    others = frame.drop(columns=[name for name in (firm, date) if name not in (None, column)])

    reasons = Exclusions(len(frame))
    raters = Raters.of(others, column, firms, scale)
    notes = list(table.notes)
    if agency is not None:
        own, name = raters.rows_of(agency, "the table", insist=not agency_remembered)
        reasons.add(~own, "another agency")
        if name is not None:
            notes.append(f"Only the ratings by {name} are used (`agency`).")
    streams = pair_numbers(firms, raters.names)
    pass_over_other_kinds(others, column, streams, dates, reasons, scale, figures=True)
    if len(frame) and not reasons.used.any():
        raise InputError(
            f"No row holds a firm's long-term rating: {reasons.tally()}. Name the column that "
            "does with `rating`."
        )
    table = table.with_column(column, as_withdrawn(frame, column, firms))
    return reasons.taken_from(replace(table, notes=notes))


def current_column(frame: pd.DataFrame, named: str | None, rating_input: str) -> str:
    """Find the rating that a model reads as `rating_input`, unless the user `named` another."""
    column = first_of(frame.columns, [rating_input] if named is None else [named, rating_input])
    if column is None:
        raise InputError(
            f"The model reads each firm's current rating, and there is no column {rating_input!r}. "
            "Pass the history of ratings with `ratings`, or name the column with `rating`."
        )
    return column


def current_ratings(
    frame: pd.DataFrame,
    column: str,
    firm: str | None,
    date: str | None,
    scale: Sequence[Any] | None,
) -> pd.Series:
    """Return the ratings of rows to score, filled in as in a study if the rows say enough."""
    if firm not in frame or date not in frame or frame[date].dtype.kind != "M":
        return frame[column]
    return with_last_ratings(frame, column, number_codes(frame[firm])[0], frame[date], scale)
