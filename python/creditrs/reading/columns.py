"""Typing all the columns of a table."""

from collections.abc import Mapping, Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from creditrs.reading.cells import (
    as_integers,
    as_text,
    may_be_numbers,
    type_column,
    type_dates,
)
from creditrs.reading.grid import Cells, Grid, Numbers, Row
from creditrs.reading.header_row import NoTableError
from creditrs.reading.numbers import is_missing, is_number
from creditrs.reading.options import ReadOptions
from creditrs.reading.placeholders import find_placeholders, mask_placeholders, without_codes
from creditrs.threads import map_threads

# A copy packs columns together. With more than 100 loose ones, pandas warns at each that is added.
LOOSE_COLUMNS = 80
_MOST_NOTES = 5


def grid_columns(
    grid: Grid, rows: pd.Index, names: list[str], sample: list[Row], options: ReadOptions
) -> dict[str, Cells | pd.Series]:
    """Read a table's columns for `typed_frame`, at the `rows` that count from 1.

    Those that are plain numbers in the `sample` of rows are converted as they are read. The few
    that turn out to hold something else are then fetched as text.
    """
    positions, width = rows.to_numpy() - 1, len(names)
    mark = options.decimal or "."
    shown = [[row[j] for row in sample] for j in range(width)]
    # While the decimal mark is in doubt, a cell such as 1.234 needs a closer look.
    likely = {
        j
        for j, cells in enumerate(shown)
        if options.decimal is not None and may_be_numbers(names[j], cells)
    }
    texts, numbers = grid.columns(positions, width, set(range(width)) - likely, likely, mark)
    plain = {j: each for j, each in numbers.items() if _only_gaps(each, options.codes)}
    if others := numbers.keys() - plain.keys():
        texts |= grid.columns(positions, width, others)[0]

    def column(j: int) -> Cells | pd.Series:
        if j in texts:
            return texts[j]
        values = plain[j].values if mark in "".join(shown[j]) else as_integers(plain[j].values)
        return pd.Series(values, rows, name=names[j], copy=False)

    return {name: column(j) for j, name in enumerate(names)}


def typed_frame(
    columns: Mapping[str, Cells | pd.Series], rows: pd.Index, options: ReadOptions
) -> tuple[pd.DataFrame, list[str], ReadOptions]:
    """Return a frame of numbers, dates and text, notes, and `options` with what the cells showed.

    A column is either cells of text, or a Series that has its type and is labelled by `rows`.
    """
    if rows.empty or not columns:
        raise NoTableError("It has a header but no rows. Export the table again.")

    def convert(name: str) -> tuple[pd.Series, list[str]]:
        values, notes = columns[name], list[str]()
        if not isinstance(values, pd.Series):
            cells = _without_words(values, options.codes)
            values, notes = type_column(name, cells, options.decimal, rows, categorical=True)
        return without_codes(values, options), notes

    converted = map_threads(convert, list(columns))
    typed = {values.name: values for values, _ in converted}
    notes = [note for _, notes in converted for note in notes]
    if len(notes) > _MOST_NOTES:
        notes[1:] = [f"So do words in {len(notes) - 1:,} more columns of numbers."]
    unstated = [values for name, values in typed.items() if name not in options.placeholders]
    for values, codes in zip(unstated, map_threads(find_placeholders, unstated), strict=True):
        if codes:
            why = "runs of nines, far from the column's other values"
            options = options.found(f"placeholders.{values.name}", codes, why)
    notes += mask_placeholders(typed, options.placeholders)
    dated, options = type_dates(typed, options)
    for name, dates in dated.items():
        if dates.hasnans and len(lost := typed[name][dates.isna()].dropna()):
            notes.append(
                f"Column {name!r} has impossible dates, such as {str(lost.iloc[0])!r} in row "
                f"{lost.index[0]}, in {len(lost)} of its cells. They count as missing."
            )
        typed[name] = dates
    for name, values in typed.items():
        if values.dtype == "category" and not isinstance(columns[name], pd.Series):
            typed[name] = as_text(values)
    return pd.DataFrame(typed, copy=len(typed) > LOOSE_COLUMNS), notes, options


def _only_gaps(column: Numbers, codes: Sequence[str]) -> bool:
    """Tell whether all the cells that are no plain numbers spell a missing value."""
    if column.words is None:
        return False
    return all(is_missing(word) or word in codes for word in map(str.strip, column.words))


def _without_words(cells: Cells, codes: Sequence[str]) -> Cells:
    """Empty the cells that hold a user's word for a gap, lest numbers be taken for text."""
    words = [code for code in codes if not is_number(code)]
    if not words:
        return cells
    return pc.if_else(pc.is_in(pc.utf8_trim_whitespace(cells), pa.array(words)), None, cells)
