"""Opening a job's files, among which may be statements that are no plain table."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from creditrs.data import vendors, wide
from creditrs.data.statements import sec, spreads
from creditrs.data.statements.amounts import AMOUNTS_IN
from creditrs.data.statements.headers import stated_currency, stated_unit
from creditrs.data.statements.recognition import PRICES, holds_statements, lines_in
from creditrs.data.statements.rows import PERIOD_ENDS
from creditrs.errors import InputError
from creditrs.patterns import Pattern
from creditrs.reading.codes import code, map_distinct
from creditrs.reading.dates import parse_dates
from creditrs.reading.files import BOOKS, JSON, WORKBOOKS
from creditrs.reading.headers import first_of, words
from creditrs.reading.table import ReadOptions, Table, open_sheets, open_table

_IN_A_FOLDER = (".csv", ".tsv", ".parquet", *WORKBOOKS)
_VALUE = Pattern(r"^((item|metric|indicator) )?(value|amount|val|figure)\b")
_LABELS = ("item", "line item", "metric", "label", "account")
_TAGS = ("concept", "tag", "xbrl tag", "element")
_BESIDE_FIGURES = (["currency"], ["quarter", "fiscal period", "period type"])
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
            # A model's one spread may be its valuation, and its statements plain tables.
            if not any(sheet.figures_of("total_assets") for sheet in found_sheets):
                own = _with_other_sheets(file, table, options)
                is_fuller = any("total_assets" in lines_in(each) for each in own if found_sheets)
                if is_fuller or not found_sheets:
                    tables, found_sheets = tables + own, []
        sheets += found_sheets
    facts = [sec.read_company_facts(documents)] if documents else []
    return facts + ([spreads.stack(sheets, options)] if sheets else []) + tables


def with_row_a_period(table: Table) -> Table:
    """Date rows by their numbered quarters, or by headers like ``Revenue 2023``."""
    table = with_quarters_dated(table)
    stems = pd.DataFrame(columns=wide.yearly_stems(table.frame.columns), dtype=float)
    if len(lines_in(Table(stems))) < _FEWEST_LINES or holds_statements(table):
        return table
    return wide.to_long(table, table.firm and first_of(table.frame.columns, [table.firm]))[0]


def with_quarters_dated(table: Table) -> Table:
    """Date the rows of statements that have no dates, but a year and a quarter of 1 to 4."""
    frame = table.frame
    year = first_of(frame.columns, [*vendors.YEARS, "fyearq"])
    quarter = first_of(frame.columns, ["quarter", "qtr", "fqtr", "fiscal quarter"])
    if not (year and quarter) or first_of(frame.columns, [*PERIOD_ENDS, "date"]):
        return table
    numbers = map_distinct(frame[quarter], lambda value: code(value).upper().removeprefix("Q"))
    if not numbers.dropna().isin(list("1234")).all() or not lines_in(table):
        return table
    ends = parse_dates(map_distinct(frame[year], code) + "Q" + numbers)
    return table.with_column(wide.PERIOD_END, ends)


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


def _with_column_a_line(table: Table) -> Table:
    """Reshape a table that has a row for each figure: its firm, period, item and value."""
    frame = table.frame
    value = next((name for name in frame if _VALUE.search(words(name))), None)
    if value and first_of(frame.columns, ["adsh"]):
        raise InputError(f"{table.name or 'The table'}: {sec.DATA_SET}")
    tag = first_of(frame.columns, _TAGS)
    tags = sec.tags_in(frame[tag]) if value and tag else None
    frame, tag = (frame, None) if tags is None else (frame.assign(**{str(tag): tags}), tag)
    label = tag or (value and spreads.label_column(frame, among=frame.shape[1]))
    if value and not label and (named := first_of(frame.columns, _LABELS)):
        label = named if any(map(spreads.line_of, map(str, frame[named].head(300)))) else None
    if value is None or label is None:
        return table
    keys = [vendors.firm_column(frame.columns.drop(label)), vendors.usual_date(frame)]
    keys += [first_of(frame.columns, names) for names in (PERIOD_ENDS, *_BESIDE_FIGURES)]
    keys = list(dict.fromkeys(filter(None, keys)))
    if not keys:
        raise InputError(
            f"{table.name or 'The table'} has a row for each figure, but no firm or period. Add "
            "columns 'firm' and 'period_end'."
        )
    figures = frame[[*keys, label, value]].dropna(subset=[label, value]).drop_duplicates()
    # A label that comes twice, as a balance and as its change perhaps, gives two columns.
    again = figures.groupby([*keys, label], dropna=False).cumcount()
    names = figures[label].astype(str) + ("." + again.astype(str)).where(again > 0, "")
    figures = figures.assign(**{label: names})
    turned = figures.pivot(index=keys, columns=label, values=value)[names.unique()]
    lines = sec.items_of_tags(turned) if tag else turned.rename_axis(columns=None)
    stated = {AMOUNTS_IN: stated_unit(value), "currency": stated_currency(value)}
    beside = turned.index.to_frame(index=False).assign(**{k: v for k, v in stated.items() if v})
    turned = pd.concat([beside, lines.reset_index(drop=True)], axis=1)
    return replace(table, frame=turned.set_axis(turned.index + 1))


def _with_other_sheets(file: Any, table: Table, options: ReadOptions) -> list[Table]:
    """Take a workbook's other sheets too, where each holds one statement or one firm."""
    is_path = isinstance(file, str | os.PathLike)
    if not is_path or Path(file).suffix.lower() not in BOOKS or options.sheet is not None:
        return [table]
    lines, has_firm = lines_in(table), vendors.firm_column(table.frame.columns)
    is_export = Path(file).suffix.lower() in JSON
    if has_firm and {"total_assets", "revenue"} <= lines and not is_export:
        return [table]
    if len(lines) < _FEWEST_LINES and not (is_export or spreads.may_be_cover(table)):
        return [table]
    if not any(note.startswith("Sheet ") for note in table.notes):  # It has no other sheets.
        return [table]
    sheets = []
    for sheet in open_sheets(file, options):
        with suppress(InputError):
            sheets.append(_with_column_a_line(sheet))
    sheets = [sheet for sheet in sheets if len(lines_in(sheet)) >= _FEWEST_LINES]
    if len(lines) < _FEWEST_LINES:  # The sheet that was read is no statement. Is another?
        is_found = any(
            holds_statements(each) or "total_assets" in lines_in(each) for each in sheets
        )
        sheets = sheets if is_found else []
    if len(sheets) < 1 + (len(lines) >= _FEWEST_LINES):
        return [table]
    return sheets
