"""Typing all the columns of a table."""

from collections.abc import Mapping, Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from creditrs.reading.cells import in_parallel, type_column, type_dates
from creditrs.reading.grid import Cells
from creditrs.reading.header_row import NoTableError
from creditrs.reading.numbers import is_number
from creditrs.reading.options import ReadOptions
from creditrs.reading.placeholders import without_codes, without_placeholders


def typed_frame(
    columns: Mapping[str, Cells | pd.Series], rows: pd.Index, options: ReadOptions
) -> tuple[pd.DataFrame, list[str]]:
    """Return columns as a frame of numbers, dates and text, with notes on what became missing.

    A column is either cells of text, or a Series that has its type and is labelled by `rows`.
    """
    if rows.empty or not columns:
        raise NoTableError("It has a header but no rows. Export the table again.")

    def convert(name: str) -> tuple[pd.Series, list[str]]:
        values, notes = columns[name], list[str]()
        if not isinstance(values, pd.Series):
            cells = _without_words(values, options.missing)
            values, notes = type_column(name, cells, options.decimal, rows)
        values, more_notes = without_placeholders(without_codes(values, options.missing))
        return values, notes + more_notes

    typed = in_parallel(convert, list(columns))
    frame = pd.DataFrame({values.name: values for values, _ in typed}, copy=False)
    notes = [note for _, notes in typed for note in notes]
    for name, dates in type_dates(frame, options.day_first).items():
        if dates.hasnans and len(lost := frame[name][dates.isna()].dropna()):
            notes.append(
                f"Column {name!r} has impossible dates, such as {str(lost.iloc[0])!r} in row "
                f"{lost.index[0]}, in {len(lost)} of its cells. They count as missing."
            )
        frame[name] = dates
    return frame, notes


def _without_words(cells: Cells, codes: Sequence[str]) -> Cells:
    """Empty the cells that hold a user's word for a gap, lest numbers be taken for text."""
    words = [code for code in codes if not is_number(code)]
    if not words:
        return cells
    return pc.if_else(pc.is_in(pc.utf8_trim_whitespace(cells), pa.array(words)), None, cells)
