"""A workbook's sheet to a grid of cells."""

import io
import re
import struct
import zipfile
from functools import partial
from typing import IO

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotLoaded,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from creditrs.errors import InputError
from creditrs.reading import limits
from creditrs.reading.files import COMPOUND_FILE
from creditrs.reading.grid import Grid, StoredSheet, named_sheet
from creditrs.reading.numbers import NOT_CALCULATED, cell_text
from creditrs.reading.text import as_stream

_ROW = re.compile(rb'row r="(\d+)"')
_COLUMN = re.compile(rb' r="([A-Z]+)\d')
_FORMULA = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v>([^<]*)</v>|<v ?/>)?</c>'
)
# Formulas are looked for in workbooks up to this size, unpacked. Larger ones are exports.
_LARGEST_MODEL_BYTES = 2**23
# An .xls file has a header, and a directory of entries with their links at this offset.
_HEADER_BYTES, _ENTRY_BYTES, _LINKS = 512, 128, 68
_WORKBOOK_STREAM = "Workbook\0".encode("utf-16-le")
# A sheet's XML is scanned in blocks, which overlap so that no cell's address is cut in two.
_BLOCK_BYTES, _OVERLAP_BYTES = 2**22, 32


def read_workbook(
    raw: memoryview, suffix: str, sheet: str | int | None, marks_unsaved: bool = False
) -> list[StoredSheet]:
    """Open `sheet`, or every visible sheet.

    With `marks_unsaved`, formulas that all give 0 are taken for never calculated. That holds for
    the totals of statements, but a column of flags may well be all 0.
    """
    if zipfile.is_zipfile(as_stream(raw)):
        archive = zipfile.ZipFile(as_stream(raw))
        _check_size(archive)
        raw = (marks_unsaved and _with_unsaved_results_marked(archive)) or raw
    try:
        book = _opened(raw)
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=suffix != ".ods")
            for name in _candidates(book, sheet)
        ]
    except CalamineError as error:
        raise InputError(f"It cannot be opened ({error}). Save it as .xlsx or CSV.") from error
    return [StoredSheet(s.name, s.height * s.width, partial(_grid, s)) for s in sheets]


def _opened(raw: memoryview) -> CalamineWorkbook:
    try:
        return CalamineWorkbook.from_filelike(as_stream(raw))
    except CalamineError:
        if (repaired := _with_workbook_alone(raw)) is None:
            raise
        return CalamineWorkbook.from_filelike(as_stream(repaired))


def _with_workbook_alone(raw: memoryview) -> memoryview | None:
    """Copy an ``.xls`` file so that its directory lists only the workbook.

    Some programs, such as Morningstar's, write the directory's tree out of order. Excel does not
    mind, but the reader does.
    """
    if raw[: len(COMPOUND_FILE)] != COMPOUND_FILE or len(raw) < _HEADER_BYTES:
        return None
    copy = bytearray(raw)
    sector_shift, first_sector = struct.unpack_from("<30xH16xI", copy)
    root = (first_sector + 1) << sector_shift
    entries = range(_HEADER_BYTES, len(copy) - _ENTRY_BYTES + 1, _ENTRY_BYTES)
    workbook = next((at for at in entries if copy.startswith(_WORKBOOK_STREAM, at)), None)
    if workbook is None or root + _ENTRY_BYTES not in entries:
        return None
    second = root + _ENTRY_BYTES
    copy[second : second + _ENTRY_BYTES] = copy[workbook : workbook + _ENTRY_BYTES]
    # An entry links to its left and right sibling, and to its child.
    struct.pack_into("<3i", copy, root + _LINKS, -1, -1, 1)
    struct.pack_into("<3i", copy, second + _LINKS, -1, -1, -1)
    return memoryview(copy)


def _with_unsaved_results_marked(archive: zipfile.ZipFile) -> memoryview | None:
    """Copy a workbook that a program wrote and nothing has calculated, if this is one.

    Its formulas have no results, or all have 0. In the copy each reads `NOT_CALCULATED`.
    """
    names = archive.namelist()
    if sum(member.file_size for member in archive.infolist()) > _LARGEST_MODEL_BYTES:
        return None
    sheets = {name: archive.read(name) for name in names if "worksheets/" in name}
    models = [xml for xml in sheets.values() if b"</f>" in xml]
    results = (found[2] for xml in models for found in _FORMULA.finditer(xml))
    if not models or any(result not in (None, b"", b"0", b"0.0") for result in results):
        return None
    copy, marked = io.BytesIO(), rb'<c r="\1" t="str"><v>%b</v></c>' % NOT_CALCULATED.encode()
    with zipfile.ZipFile(copy, "w") as written:
        for name in names:
            content = _FORMULA.sub(marked, sheets[name]) if name in sheets else archive.read(name)
            written.writestr(name, content)
    return copy.getbuffer()


def _candidates(book: CalamineWorkbook, sheet: str | int | None) -> list[str]:
    names = book.sheet_names
    if sheet is None:
        return [
            each.name
            for each in book.sheets_metadata
            if each.typ == SheetTypeEnum.WorkSheet and each.visible == SheetVisibleEnum.Visible
        ] or names[:1]
    return [named_sheet(names, sheet)]


def _grid(sheet: CalamineSheet) -> Grid:
    limits.check_shape(sheet.total_height, sheet.total_width)
    rows = sheet.to_python(skip_empty_area=False)
    # A cell merged down a column, such as a firm's name beside its years, holds for each row.
    for (top, left), (bottom, right) in _merged_ranges(sheet):
        for row in rows[top + 1 : bottom + 1]:
            if left == right < len(row):
                row[left] = rows[top][left]
    return Grid.of_rows([*map(cell_text, row)] for row in rows)


def _merged_ranges(sheet: CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    try:
        return sheet.merged_cell_ranges
    except (MergedCellsNotLoaded, MergedCellsNotSupported):  # In .ods files.
        return []


def _check_size(archive: zipfile.ZipFile) -> None:
    unpacked = sum(member.file_size for member in archive.infolist())
    limits.check(unpacked, limits.MAX_WORKBOOK_BYTES, "bytes when unpacked")
    for name in archive.namelist():
        if "worksheets/" in name and name.endswith(".xml"):
            with archive.open(name) as sheet:
                _check_extent(sheet)


def _check_extent(sheet: IO[bytes]) -> None:
    """One far cell makes the reader allocate the whole rectangle, whatever the sheet declares."""
    rows = columns = 0
    block = b""
    while more := sheet.read(_BLOCK_BYTES):
        block = block[-_OVERLAP_BYTES:] + more
        # A formatted cell without a value takes no room, and whole columns of them are common.
        filled = re.sub(rb"<c [^<>]*/>|<row [^<>]*/>", b"", block) if b"/>" in block else block
        if b"</c>" in filled or b":c>" in filled:
            rows = max([rows, *map(int, _ROW.findall(filled))])
            columns = max([columns, *map(_column_number, set(_COLUMN.findall(filled)))])
        limits.check(rows * columns, limits.MAX_WORKBOOK_CELLS, "cells on a sheet")


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
