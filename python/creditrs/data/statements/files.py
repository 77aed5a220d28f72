"""Opening a job's files, among which may be statements that are no plain table."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from creditrs.data import vendors, wide
from creditrs.data.roles import firm_headers
from creditrs.data.statements import sec, spreads
from creditrs.data.statements.column_blocks import blocks_stacked, may_have_blocks
from creditrs.data.statements.dating import (
    dated_by_names,
    with_months_since_start,
    with_quarters_dated,
    with_rows_dated,
    without_undated_rows,
)
from creditrs.data.statements.long_tables import with_column_a_line
from creditrs.data.statements.matrices import are_items, joined_matrices
from creditrs.data.statements.recognition import PRICES, holds_statements, lines_in
from creditrs.data.statements.rows import PERIOD_ENDS
from creditrs.data.statements.spreads.periods import period_within
from creditrs.data.statements.versions import main_versions
from creditrs.errors import InputError
from creditrs.reading.files import BOOKS, JSON, WORKBOOKS
from creditrs.reading.headers import first_of
from creditrs.reading.table import (
    ReadOptions,
    Table,
    open_sheets,
    open_table,
    read_grids,
    table_of_rows,
)

_IN_A_FOLDER = (".csv", ".tsv", ".parquet", *WORKBOOKS)
_FEWEST_LINES = 2
_TOTALS = {"total_assets", "revenue", "operating_cash_flow"}


def open_files(files: Sequence[Any], options: ReadOptions) -> list[Table]:
    """Open paths and frames as tables with one row a firm and period.

    All company facts become one table, and so do all spreads.
    """
    tables: list[Table] = []
    documents: list[sec.Document] = []
    sheets: list[spreads.Sheet] = []
    files = _with_folders_listed(files)
    if matrices := _of_files_of_items(files, options):
        return [matrices]
    for file in files:
        if found := sec.documents_in(file):
            documents += found
            continue
        try:
            table = _reshaped(file, open_table(file, options), options)
        except InputError:
            # A spread has titles and sections where a table has a header, and may not read as one.
            if not (found_sheets := spreads.sheets_in(file, None, options)):
                raise
        else:
            if matrices := _of_sheets_of_items(file, table, options):
                tables.append(matrices)
                continue
            found_sheets = spreads.sheets_in(file, table, options)
            # A model's one spread may be its valuation, and its statements plain tables.
            if not any(sheet.figures_of("total_assets") for sheet in found_sheets):
                own = _with_other_sheets(file, table, options)
                is_fuller = any("total_assets" in lines_in(each) for each in own if found_sheets)
                if is_fuller or not found_sheets:
                    tables, found_sheets = tables + own, []
        sheets += found_sheets
    tables = [main_versions(each) if holds_statements(each) else each for each in tables]
    tables = [with_months_since_start(each) for each in tables]
    tables = dated_by_names([without_undated_rows(with_rows_dated(each)) for each in tables])
    facts = [sec.read_company_facts(documents)] if documents else []
    return facts + ([spreads.stack(sheets, options)] if sheets else []) + tables


def _of_files_of_items(files: list[Any], options: ReadOptions) -> Table | None:
    """Join files such as ``total_assets.csv``, if each has one item of all firms and periods."""
    paths = {Path(file).stem: file for file in files if isinstance(file, str | os.PathLike)}
    if len(paths) < len(files) or not are_items(list(paths)):
        return None
    with suppress(InputError):
        tables = {name: open_table(path, options) for name, path in paths.items()}
        joined = joined_matrices(tables, "the files")
        return joined if joined and paths.keys() <= {*joined.frame} else None
    return None


def _of_sheets_of_items(file: Any, table: Table, options: ReadOptions) -> Table | None:
    """Join a workbook's sheets, if each has one item of all firms and periods."""
    if isinstance(file, Table) or not are_items(table.sheets):
        return None
    sheets = open_sheets(file, options)
    names = (str(_sheet_of(each, file)) for each in sheets)
    return joined_matrices(dict(zip(names, sheets, strict=True)), str(table.name))


def _sheet_of(table: Table, file: Any) -> str | None:
    """Name the sheet of a table that `open_sheets` gave."""
    name = str(table.name)
    return None if name == Path(file).name else name.removeprefix(f"{Path(file).name} [")[:-1]


def _reshaped(file: Any, table: Table, options: ReadOptions) -> Table:
    """Give each line one column, if it has one for each firm, or a row for each figure."""
    return with_column_a_line(_with_blocks_stacked(file, table, options))


def _with_blocks_stacked(file: Any, table: Table, options: ReadOptions) -> Table:
    """Read a table again, if it has the same columns once for each firm."""
    if not (isinstance(file, str | os.PathLike) and may_have_blocks(table)):
        return table
    grids = read_grids(file, replace(options, sheet=_sheet_of(table, file) or options.sheet))
    rows = next(filter(None, map(blocks_stacked, grids.values())), None)
    if not rows:
        return table
    return replace(table_of_rows(rows, options), name=table.name, sheets=table.sheets)


def with_row_a_period(table: Table) -> Table:
    """Date rows by their numbered quarters, or by headers like ``Revenue 2023``."""
    table = with_quarters_dated(table)
    if len(yearly_lines(table)) < _FEWEST_LINES or holds_statements(table):
        return table
    frame = table.frame
    names = (name for name, each in frame.items() if each.dtype.kind == "O" and each.is_unique)
    firm = table.firm and first_of(frame.columns, [table.firm])
    return wide.to_long(table, firm or _code_of_each_row(frame) or next(names, None))[0]


def _code_of_each_row(frame: pd.DataFrame) -> str | None:
    """Find the code that tells the most rows apart, or the best kind of those that do as well."""
    codes = firm_headers(list(frame.columns))
    return max(codes, key=lambda code: frame[code].nunique(), default=None)


def yearly_lines(table: Table) -> set[str]:
    """Name the lines that have a column for each of several periods."""
    return lines_in(
        Table(pd.DataFrame(columns=wide.yearly_stems(table.frame.columns), dtype=float))
    )


def _with_folders_listed(files: Sequence[Any]) -> list[Any]:
    """Put a folder's company facts in its place, or else its tables."""
    listed: list[Any] = []
    for file in files:
        if not (isinstance(file, str | os.PathLike) and Path(file).expanduser().is_dir()):
            listed.append(file)
            continue
        # Names that start with ~ are Excel's locks on open workbooks.
        paths = sorted(Path(file).expanduser().glob("[!.~]*"))
        if sec.is_data_set(path.name for path in paths):
            raise InputError(f"{file}: {sec.DATA_SET}")
        documents = [path for path in paths if path.suffix.lower() in JSON]
        inside = [path for path in documents if sec.documents_in(path)]
        inside = inside or [path for path in paths if path.suffix.lower() in _IN_A_FOLDER]
        inside = inside or documents
        if not inside:
            raise InputError(
                f"{file}: The folder holds no tables or company facts. Name the files."
            )
        listed += inside
    return listed


def statements_only(tables: list[Table]) -> list[Table]:
    """Leave out the tables of a folder that hold neither statements nor the firms' sectors."""
    kept, others = [], []
    periods = [*PERIOD_ENDS, *vendors.YEARS, "date", "period"]
    are_dated = any(first_of(each.frame.columns, periods) and lines_in(each) for each in tables)
    for table in tables:
        frame = table.frame
        firm, sector = vendors.firm_column(frame.columns), first_of(frame.columns, vendors.SECTORS)
        # Today's figures in a list of firms are of none of the statements' periods.
        fits = first_of(frame.columns, periods) or not are_dated
        if fits and any(line not in PRICES for line in lines_in(table)):
            kept.append(table)
        elif firm and sector and frame[firm].is_unique:
            codes = [name for name in frame if vendors.firm_column([name])]
            kept.append(replace(table, frame=frame[[*codes, sector]]))
        else:
            others.append(str(table.name))
    if not others or not any(map(lines_in, kept)):
        return tables
    note = f"Files that hold no statements are left out: {', '.join(others)}."
    return [replace(each, notes=[*each.notes, note]) for each in kept]


def _with_other_sheets(file: Any, table: Table, options: ReadOptions) -> list[Table]:
    """Take a workbook's other sheets too, where each holds one statement or one firm."""
    is_path = isinstance(file, str | os.PathLike)
    if not is_path or Path(file).suffix.lower() not in BOOKS or options.sheet is not None:
        return [table]
    lines, has_firm = lines_in(table), vendors.firm_column(table.frame.columns)
    is_export = Path(file).suffix.lower() in JSON
    if has_firm and {"total_assets", "revenue"} <= lines and not is_export:
        return _with_like_sheets(file, table, has_firm, options)
    if len(lines) < _FEWEST_LINES and not (
        lines & _TOTALS or is_export or spreads.may_be_cover(table)
    ):
        return [table]
    if len(table.sheets) < 2:
        return [table]
    sheets = []
    for sheet in open_sheets(file, options):
        with suppress(InputError):
            sheets.append(_reshaped(file, sheet, options))
    sheets = [sheet for sheet in sheets if _is_statement(sheet, table)]
    if len(lines) < _FEWEST_LINES:  # The sheet that was read is no statement. Is another?
        is_found = any(
            holds_statements(each) or "total_assets" in lines_in(each) for each in sheets
        )
        sheets = sheets if is_found else []
    if len(sheets) < 1 + (len(lines) >= _FEWEST_LINES):
        return [table]
    read = [_sheet_of(each, file) for each in sheets]
    if others := ", ".join(repr(name) for name in table.sheets if name not in read):
        note = f"Sheets that hold no statements are left out: {others}."
        sheets[0] = replace(sheets[0], notes=[*sheets[0].notes, note])
    return sheets


def _is_statement(sheet: Table, main: Table) -> bool:
    """Tell a sheet of several lines, or of one total with the rows of the main sheet."""
    lines = lines_in(sheet)
    is_total = bool(lines & _TOTALS) and len(sheet.frame) == len(main.frame)
    return is_total or len(lines) >= _FEWEST_LINES


def _with_like_sheets(file: Any, table: Table, firm: str, options: ReadOptions) -> list[Table]:
    """Take the sheets of other firms, or of other periods, that have a table's columns."""
    are_periods = all(map(period_within, table.sheets))
    if len(table.sheets) < 2 or not (are_periods or table.frame[firm].nunique() == 1):
        return [table]
    sheets = [each for each in open_sheets(file, options) if firm in each.frame]
    sheets = [each for each in sheets if {"total_assets", "revenue"} <= lines_in(each)]
    firms = pd.concat(
        [table.frame[firm][:0], *(each.frame[firm].drop_duplicates() for each in sheets)]
    )
    return sheets if len(sheets) > 1 and (are_periods or firms.is_unique) else [table]
