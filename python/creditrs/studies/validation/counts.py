"""Tables in which a row stands for many borrowers, such as one row a grade."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from creditrs.errors import InputError
from creditrs.patterns import Pattern
from creditrs.reading.headers import named_column
from creditrs.reading.numbers import as_numbers
from creditrs.reading.table import Table

# Each borrower becomes a row, so that every test is the same as on a list of them.
MAX_BORROWERS = 10_000_000
_TOTAL = Pattern(r"(sub|grand)?\W*totals?\b.*|.*\btotal|all|sum|overall|portfolio", re.IGNORECASE)


def one_row_a_borrower(table: Table, count: str, outcome: str, kept: Collection[Any]) -> Table:
    """Repeat each row for its borrowers, flag its defaults in `outcome`, and keep these columns."""
    frame = table.frame
    count = named_column(frame.columns, count, "the count of borrowers")
    if count == outcome:
        raise InputError(f"Column {count!r} cannot count both the borrowers and their defaults.")
    borrowers, defaults = (_whole_numbers(frame[name]) for name in (count, outcome))
    if len(wrong := np.flatnonzero((borrowers > 0) & ~(defaults <= borrowers))):
        raise InputError(
            f"Row {frame.index[wrong[0]]} has {borrowers[wrong[0]]:,.0f} borrowers in {count!r}, "
            f"so {outcome!r} must hold their number of defaults, from 0 to that many. Write 0 "
            "for none, in place of a dash or a blank."
        )
    if len(wrong := np.flatnonzero((defaults > 0) & ~(borrowers > 0))):
        raise InputError(f"Row {frame.index[wrong[0]]} has defaults, but no borrower in {count!r}.")
    is_total = frame.map(lambda cell: bool(_TOTAL.fullmatch(str(cell).strip())))
    # A column that says "All" in every row only names the portfolio.
    is_total = is_total.loc[:, ~is_total.all()].any(axis=1)
    repeats = np.where(is_total, 0, np.nan_to_num(borrowers))
    if not 0 < repeats.sum() <= MAX_BORROWERS:
        raise InputError(
            f"Column {count!r} adds up to {repeats.sum():,.0f} borrowers, and the tests take 1 to "
            f"{MAX_BORROWERS:,}. It must count borrowers, and not their exposure."
        )
    repeats = repeats.astype(np.intp)
    rows = np.repeat(np.arange(len(frame)), repeats)
    place_in_row = np.arange(len(rows)) - (repeats.cumsum() - repeats)[rows]
    expanded = frame[[name for name in frame if name in kept]].iloc[rows]
    skipped = {"it has no borrower, or is a total": frame.index[repeats == 0].tolist()}
    return replace(
        table,
        frame=expanded.assign(**{outcome: place_in_row < defaults[rows]}),
        skipped=table.skipped | skipped,
        firm=None,
    )


def _whole_numbers(column: pd.Series) -> np.ndarray:
    values = as_numbers(column)
    if len(wrong := np.flatnonzero((values < 0) | (values % 1 > 0) | np.isinf(values))):
        raise InputError(
            f"With `count`, column {column.name!r} must hold numbers of borrowers, and it has "
            f"{values[wrong[0]]:g} in row {column.index[wrong[0]]}."
        )
    return values


def count_column(frame: pd.DataFrame, outcome: str, taken: Collection[Any]) -> Any:
    """Find a column that could count the borrowers whose defaults `outcome` counts, or None."""
    whole = [name for name, column in frame.items() if _is_count(column)]
    others = [name for name in whole if name != outcome and name not in taken]
    larger = (name for name in others if not (frame[name] < frame[outcome]).any())
    return next(larger, None) if outcome in whole else None


def _is_count(column: pd.Series) -> bool:
    known = column.dropna()
    return column.dtype.kind in "iuf" and bool(((known >= 0) & (known % 1 == 0)).all())
