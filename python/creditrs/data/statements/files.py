"""Opening a job's files, among which may be company facts and spreads."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from creditrs.data.statements import sec, spread
from creditrs.errors import InputError
from creditrs.reading.table import ReadOptions, Table, open_table


def open_files(files: Sequence[Any], options: ReadOptions) -> list[Table]:
    """Open paths and frames as tables with one row a firm and period.

    All company facts become one table, and so do all spreads.
    """
    tables: list[Table] = []
    documents: list[sec.Document] = []
    sheets: list[spread.Sheet] = []
    for file in _with_folders_listed(files):
        if found := sec.documents_in(file):
            documents += found
            continue
        try:
            table = open_table(file, options)
        except InputError:
            # A spread has titles and sections where a table has a header, and may not read as one.
            if not (found_sheets := spread.sheets_in(file, None, options)):
                raise
        else:
            found_sheets = spread.sheets_in(file, table, options)
            tables += [] if found_sheets else [table]
        sheets += found_sheets
    facts = [sec.read_company_facts(documents)] if documents else []
    return facts + ([spread.stack(sheets, options)] if sheets else []) + tables


def _with_folders_listed(files: Sequence[Any]) -> list[Any]:
    listed: list[Any] = []
    for file in files:
        if isinstance(file, str | os.PathLike) and Path(file).expanduser().is_dir():
            inside = sorted(Path(file).expanduser().glob("[!.]*.json"))
            if not inside:
                raise InputError(
                    f"{file}: The folder holds no company facts, such as CIK0000320193.json. "
                    "Name other files one by one."
                )
            listed += inside
        else:
            listed.append(file)
    return listed
