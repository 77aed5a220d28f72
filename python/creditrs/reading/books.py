"""The sheets of a file that may have several: a workbook, JSON or a web page."""

from functools import partial

from creditrs.reading.delimited import read_delimited
from creditrs.reading.files import COMPOUND_FILE, JSON, WORKBOOKS, ZIP_FILE
from creditrs.reading.grid import Grid, Row, StoredSheet, named_sheet
from creditrs.reading.options import ReadOptions
from creditrs.reading.text import as_utf8

# A sheet that is smaller than this share of the largest is taken for a cover page.
_COVER_PAGE = 0.2
_OPENING_BYTES = 512


def sheets_of(
    raw: memoryview, suffix: str, options: ReadOptions, marks_unsaved: bool = False
) -> list[StoredSheet]:
    """Open the sheet that `options` name, or all. Delimited text has none.

    What a site calls a workbook may be a web page or delimited text, so the content decides. Each
    reader is imported only when it is needed.
    """
    opening = bytes(raw[:_OPENING_BYTES])
    is_text = suffix not in WORKBOOKS or (suffix == ".xls" and _is_text(opening))
    if opening.startswith((COMPOUND_FILE, ZIP_FILE)) or not is_text:
        from creditrs.reading.workbook import read_workbook

        return read_workbook(raw, suffix, options.sheet, marks_unsaved)
    if suffix in JSON:
        from creditrs.reading.nested import json_sheets

        return _stored(json_sheets(as_utf8(raw, options.encoding)[0]), options.sheet)
    if suffix not in WORKBOOKS:
        return []
    text = as_utf8(raw, options.encoding)[0]
    if bytes(text[:_OPENING_BYTES]).lstrip().startswith(b"<"):
        from creditrs.reading.markup import markup_sheets

        return _stored(markup_sheets(text), options.sheet)
    return [StoredSheet("Sheet1", len(text), partial(read_delimited, text, options.delimiter))]


def main_sheet(sheets: list[StoredSheet]) -> tuple[Grid, list[str]]:
    """Read the first sheet that is more than a cover page, and note the others."""
    largest = max(each.n_cells for each in sheets)
    chosen = next(each for each in sheets if each.n_cells >= _COVER_PAGE * largest)
    others = ", ".join(repr(each.name) for each in sheets if each is not chosen and each.n_cells)
    note = f"Sheet {chosen.name!r} was read, not {others}; `sheet` picks another."
    return chosen.grid(), [note] if others else []


def _is_text(opening: bytes) -> bool:
    """Tell markup or delimited text from a workbook, even a damaged one."""
    is_utf16 = opening.startswith((b"\xff\xfe", b"\xfe\xff"))
    is_marked = any(mark in opening for mark in b"<\t,;")
    return is_marked and (is_utf16 or b"\0" not in opening)


def _stored(sheets: dict[str, list[Row]], sheet: str | int | None) -> list[StoredSheet]:
    names = list(sheets) if sheet is None else [named_sheet(list(sheets), sheet)]
    return [
        StoredSheet(name, sum(map(len, sheets[name])), partial(Grid.of_rows, sheets[name]))
        for name in names
    ]
