"""Opening a job's files, among which may be statements that are no plain table."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from creditrs.data import vendors, wide
from creditrs.data.statements import sec, spreads
from creditrs.data.statements.recognition import holds_statements, lines_in
from creditrs.data.statements.rows import PERIOD_ENDS
from creditrs.errors import InputError
from creditrs.reading.codes import code, map_distinct
from creditrs.reading.dates import parse_dates
from creditrs.reading.files import WORKBOOKS
from creditrs.reading.headers import first_of
from creditrs.reading.table import ReadOptions, Table, open_sheets, open_table

_IN_A_FOLDER = (".csv", ".tsv", ".parquet", *WORKBOOKS)
_VALUES = ("value", "amount", "val", "figure")
_FEWEST_LINES = 2


def open_files(files: Sequence[Any], options: ReadOptions) -> list[Table]:
    """Open paths and frames as tables with one row a firm and period.

    All company facts become one table, and so do all spreads.
    """
    tables: list[Table] = []
    documents: list[sec.Document] = []
    sheets: list[spreads.Sheet] = []
    for file in _with_folders_listed(files):
        if found := sec.documents_in(file):
            documents += found
            continue
        try:
            table = _with_column_a_line(open_table(file, options))
        except InputError:
            # A spread has titles and sections where a table has a header, and may not read as one.
            if not (found_sheets := spreads.sheets_in(file, None, options)):
                raise
        else:
            found_sheets = spreads.sheets_in(file, table, options)
            tables += [] if found_sheets else _with_other_sheets(file, table, options)
        sheets += found_sheets
    facts = [sec.read_company_facts(documents)] if documents else []
    return facts + ([spreads.stack(sheets, options)] if sheets else []) + tables


def with_row_a_period(table: Table) -> Table:
    """Date rows by their numbered quarters, or by headers like ``Revenue 2023``."""
    if (ends := _ends_of_numbered_quarters(table.frame)) is not None:
        return table.with_column(wide.PERIOD_END, ends)
    stems = pd.DataFrame(columns=wide.yearly_stems(table.frame.columns), dtype=float)
    if len(lines_in(Table(stems))) < _FEWEST_LINES or holds_statements(table):
        return table
    return wide.to_long(table, table.firm and first_of(table.frame.columns, [table.firm]))[0]


def _ends_of_numbered_quarters(frame: pd.DataFrame) -> pd.Series | None:
    """Date the rows of a table that has no dates, but a year and a quarter of 1 to 4."""
    year = first_of(frame.columns, [*vendors.YEARS, "fyearq"])
    quarter = first_of(frame.columns, ["quarter", "qtr", "fqtr", "fiscal quarter"])
    if not (year and quarter) or first_of(frame.columns, [*PERIOD_ENDS, "date"]):
        return None
    numbers = map_distinct(frame[quarter], lambda value: code(value).upper().removeprefix("Q"))
    if not numbers.dropna().isin(list("1234")).all():
        return None
    return parse_dates(map_distinct(frame[year], code) + "Q" + numbers)


def _with_folders_listed(files: Sequence[Any]) -> list[Any]:
    """Put a folder's company facts in its place, or else its tables."""
    listed: list[Any] = []
    for file in files:
        if not (isinstance(file, str | os.PathLike) and Path(file).expanduser().is_dir()):
            listed.append(file)
            continue
        # Names that start with ~ are Excel's locks on open workbooks.
        paths = sorted(Path(file).expanduser().glob("[!.~]*"))
        inside = [path for path in paths if path.suffix.lower() == ".json"]
        inside = inside or [path for path in paths if path.suffix.lower() in _IN_A_FOLDER]
        if not inside:
            raise InputError(
                f"{file}: The folder holds no tables or company facts. Name the files."
            )
        listed += inside
    return listed


def _with_column_a_line(table: Table) -> Table:
    """Reshape a table that has a row for each figure: its firm, period, item and value."""
    frame = table.frame
    value = first_of(frame.columns, _VALUES)
    label = value and spreads.label_column(frame, among=frame.shape[1])
    if label is None:
        return table
    keys = [vendors.firm_column(frame.columns.drop(label)), vendors.usual_date(frame)]
    keys += [first_of(frame.columns, names) for names in (vendors.PERIOD_ENDS, ["currency"])]
    keys = list(dict.fromkeys(filter(None, keys)))
    figures = frame[[*keys, label, value]].dropna(subset=[label, value]).drop_duplicates()
    if not keys or (is_repeat := figures.duplicated([*keys, label])).any():
        again = f"Row {figures.index[is_repeat][0]} repeats an item. " if keys else ""
        raise InputError(
            f"{table.name or 'The table'} has a row for each figure. {again}Give each item once a "
            "firm and period, and head those columns 'firm' and 'period_end'."
        )
    turned = figures.pivot(index=keys, columns=label, values=value)[figures[label].unique()]
    turned = turned.rename_axis(columns=None).reset_index()
    return replace(table, frame=turned.set_axis(turned.index + 1))


def _with_other_sheets(file: Any, table: Table, options: ReadOptions) -> list[Table]:
    """Take a workbook's other sheets too, where each holds one statement or one firm."""
    is_path = isinstance(file, str | os.PathLike)
    if not is_path or Path(file).suffix.lower() not in WORKBOOKS or options.sheet is not None:
        return [table]
    lines, has_firm = lines_in(table), vendors.firm_column(table.frame.columns)
    if len(lines) < _FEWEST_LINES or (has_firm and {"total_assets", "revenue"} <= lines):
        return [table]
    if not any(note.startswith("Sheet ") for note in table.notes):  # It has no other sheets.
        return [table]
    sheets = [s for s in open_sheets(file, options) if len(lines_in(s)) >= _FEWEST_LINES]
    if len(sheets) < 2:
        return [table]
    return sheets if has_firm else [_named_after_sheet(sheet, Path(file)) for sheet in sheets]


def _named_after_sheet(table: Table, path: Path) -> Table:
    if vendors.firm_column(table.frame.columns):
        return table
    sheet = str(table.name).removeprefix(f"{path.name} [").removesuffix("]")
    firm = path.stem if spreads.is_statement_name(sheet) else sheet
    return replace(table, frame=table.frame.assign(firm=firm))
