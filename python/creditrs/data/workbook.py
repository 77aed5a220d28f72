"""A workbook's sheet to a grid of cells."""

import io
import re
import zipfile
from typing import IO

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ..errors import InputError
from . import limits
from .layout import Grid

_ROW = re.compile(rb'row r="(\d+)"')
_COLUMN = re.compile(rb' r="([A-Z]+)\d')


def read_workbook(raw: bytes, sheet: str | int | None) -> tuple[Grid, list[str]]:
    """Read one sheet, and say which if there was a choice."""
    if zipfile.is_zipfile(io.BytesIO(raw)):
        _check_size(zipfile.ZipFile(io.BytesIO(raw)))
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        name, others = _choose(book) if sheet is None else (_named(book.sheet_names, sheet), [])
        rows = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
    except CalamineError as error:
        raise InputError(
            f"It cannot be opened ({error}). Save it again as .xlsx or CSV."
        ) from error
    columns = [pa.array(map(_text, cells), pa.string()) for cells in zip(*rows, strict=True)]
    limits.check_shape(len(rows), len(columns))
    cells = pa.table(columns, names=[str(j) for j in range(len(columns))])
    notes = [f"Sheet {name!r} was read, not {', '.join(map(repr, others))}; --sheet picks another."]
    return Grid(cells, np.arange(len(rows))), notes if others else []


def _text(cell: object) -> str | None:
    return (repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)) or None


def _named(names: list[str], sheet: str | int) -> str:
    if str(sheet) in names:
        return str(sheet)
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(names):
        return names[int(sheet) - 1]
    raise InputError(
        f"It has no sheet {sheet!r}. Name one of {', '.join(map(repr, names))}, or count from 1."
    )


def _choose(book: CalamineWorkbook) -> tuple[str, list[str]]:
    """Take the first visible sheet that is not a mere cover page beside the largest."""
    names = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ] or book.sheet_names[:1]
    if len(names) == 1:
        return names[0], []
    sizes = {sheet.name: sheet.height * sheet.width for sheet in map(book.get_sheet_by_name, names)}
    chosen = next(name for name in names if 5 * sizes[name] >= max(sizes.values()))
    return chosen, [name for name in names if name != chosen and sizes[name]]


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
    while more := sheet.read(2**22):
        block = block[-32:] + more
        # A formatted cell without a value takes no room, and whole columns of them are common.
        filled = re.sub(rb"<c [^<>]*/>|<row [^<>]*/>", b"", block) if b"/>" in block else block
        if b"</c>" in filled or b":c>" in filled:
            rows = max([rows, *map(int, _ROW.findall(filled))])
            columns = max([columns, *map(_column_number, set(_COLUMN.findall(filled)))])
        limits.check(rows * columns, limits.MAX_WORKBOOK_CELLS, "cells on a sheet")


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
