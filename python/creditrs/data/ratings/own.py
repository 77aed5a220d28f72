"""Ratings that stand in the same table as the figures."""

from dataclasses import replace

import numpy as np
import pandas as pd

from creditrs.credit.scales import is_default
from creditrs.data import vendors
from creditrs.data.excluded import Exclusions
from creditrs.data.links import number_codes
from creditrs.data.panel import Panel, pair_numbers
from creditrs.data.ratings.kinds import agency_notches, pass_over_other_kinds
from creditrs.data.ratings.meanings import Trait, has, infer_meanings, marks, row_traits
from creditrs.data.ratings.raters import agencies_in, check_agency, infer_raters, raters, rows_of
from creditrs.data.ratings.section import Ratings
from creditrs.data.ratings.series import ask_about_series
from creditrs.errors import InputError
from creditrs.reading.headers import named_column
from creditrs.reading.table import Table


def infer(table: Table, stated: Ratings, remembered: str | None = None) -> Ratings:
    """Find whose ratings the column `stated.rating` holds, and what other columns say of them.

    A table that names no agency is taken to hold the ratings of the one `remembered`.
    """
    column = named_column(table.frame.columns, str(stated.rating), "the rating")
    others = table.frame.drop(columns=list({table.firm, table.date} - {None, column}))
    section, rows = infer_raters(others, replace(stated, rating=column)), _rows(table, column)
    section = check_agency(raters(others, section, rows.firms), section, "the table", remembered)
    return infer_kinds(others, section, rows)


def apply(table: Table, section: Ratings) -> Table:
    """Leave out the rows whose rating is another agency's, or not the firm's long-term one.

    If the section names no agency, every agency's rows stay.
    """
    frame, column, notes = table.frame, str(section.rating), list(table.notes)
    rows, reasons = _rows(table, column), Exclusions(len(frame))
    if section.agency is not None and agencies_in(names := raters(frame, section, rows.firms)):
        reasons.add(~rows_of(names, section.agency, rows.firms), "another agency")
        notes.append(f"Only the ratings by {section.agency} are used (`agency`).")
    symbols = counting_ratings(frame, section, rows, reasons)
    if len(frame) and not reasons.used.any():
        raise InputError(
            f"No row holds a firm's long-term rating: {reasons.tally()}. Name the column that "
            "does with `rating`."
        )
    return reasons.taken_from(replace(table.with_column(column, symbols), notes=notes))


def infer_kinds(frame: pd.DataFrame, section: Ratings, rows: Panel) -> Ratings:
    """Find what the other columns say of each rating, and ask if one parts two series of them."""
    notches = agency_notches(frame[section.rating], section)
    section = infer_meanings(frame, section, rows.firms, notches, figures=True)
    if notches is None or not rows.placed.any():
        return section
    streams = pair_numbers(rows.firms, raters(frame, section, rows.firms))
    series = Panel(pair_numbers(streams, row_traits(frame, section)), rows.dates)
    # Among figures, a whole number is a flag or a count that may well move the rating.
    texts = [name for name, dtype in frame.dtypes.items() if dtype.kind == "O"]
    return ask_about_series(frame[texts], section, series, notches)


def counting_ratings(
    frame: pd.DataFrame, section: Ratings, rows: Panel, reasons: Exclusions
) -> pd.Series:
    """Leave out other kinds of rating, and return the symbols with WR where a row withdraws one.

    A default stays, since agencies withdraw a rating as they mark one.
    """
    symbols, traits = frame[section.rating], row_traits(frame, section)
    streams = pair_numbers(rows.firms, raters(frame, section, rows.firms))
    pass_over_other_kinds(symbols, section, traits, streams, rows.dates, reasons, figures=True)
    if not (withdrawn := has(traits, Trait.WITHDRAWN)).any():
        return symbols
    withdrawn &= ~marks(symbols, is_default)
    # A categorical's categories may be the scale, and a blank ends a rating too.
    is_categorical = isinstance(symbols.dtype, pd.CategoricalDtype)
    return (
        symbols.mask(withdrawn) if is_categorical else symbols.astype(object).mask(withdrawn, "WR")
    )


def _rows(table: Table, column: str) -> Panel:
    """Index the rows. Dates that are still text are left for a later step to refuse."""
    frame = table.frame
    firm = table.firm or vendors.firm_column(frame.columns.drop(column))
    firms = np.arange(len(frame)) if firm is None else number_codes(frame[firm])[0]
    is_dated = table.date is not None and frame[table.date].dtype.kind == "M"
    return Panel(
        firms, frame[table.date] if is_dated else np.full(len(frame), "NaT", "datetime64[D]")
    )
