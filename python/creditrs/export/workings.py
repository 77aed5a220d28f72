"""The sheet of workings: a row for the borrower and one for each listed firm, a cell a step."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from xlsxwriter.utility import xl_col_to_name

from creditrs.export.cells import ENTRY, FIRST_STEP, ROW, Cells

# The list has formulas for so many firms. More would make the file slow to open.
LIST_ROWS = 1000
# Rows are counted from 1. This one holds the list's headers, and those of its results.
LIST_TOP = 3
# The workings start with a title, two other headers that the list may give an entry, and the
# list's column that has one of those. The borrower comes next, and then the list.
TITLE_ROW, COLUMN_ROW, BORROWER_ROW = 1, 4, 5
# Whole columns, so that cutting, pasting and deleting rows in the list breaks no formula.
_LIST = "List!$A:$GR"
_LIST_WIDTH = 200


class Entry(NamedTuple):
    """Where the user gives something.

    Attributes
    ----------
    typed : str
        Its value for the one borrower.
    headers : list of str
        What its column in the list may be called.
    shared : str
        Its value for all the list, if it has no column there.
    """

    typed: str
    headers: list[str]
    shared: str = ""


def of_list(row: object, column: object) -> str:
    """Write a cell of the list. Column 0 stands for the whole row."""
    return f"INDEX({_LIST},{row},{column})"


def write_workings(
    sheet: Any, cells: Cells, entries: Mapping[Any, Entry], styles: Mapping[str, Any]
) -> None:
    """Fill the sheet. A row without figures stays blank."""
    rows = range(BORROWER_ROW + 1, BORROWER_ROW + 1 + LIST_ROWS)
    figures = [entry.typed for entry in entries.values() if not entry.shared]
    is_filled = [f"=COUNT({','.join(figures)})>0"]
    is_filled += [f"=COUNTA({of_list(LIST_TOP + 1 + n, 0)})>0" for n in range(LIST_ROWS)]
    sheet.write_string(TITLE_ROW - 1, 0, "has figures", styles["header"])
    for row, formula in enumerate(is_filled, BORROWER_ROW):
        sheet.write_formula(row - 1, 0, formula, None, "")

    for place, column in enumerate(cells.columns, FIRST_STEP):
        entry = entries.get(column.source)
        titles = entry.headers if entry else [column.title]
        sheet.write_string(TITLE_ROW - 1, place, titles[0], styles["header"])
        sheet.write_column(TITLE_ROW, place, titles[1:], styles["aside"])
        letter, given = xl_col_to_name(place), [""] * (1 + LIST_ROWS)
        if entry and entry.shared:
            given = [entry.typed, *[entry.shared] * LIST_ROWS]
        elif entry:
            found = f"{letter}${COLUMN_ROW}"
            sheet.write_formula(found, _column_in_list(letter, len(titles)), styles["aside"], "")
            pasted = (of_list(LIST_TOP + 1 + n, found) for n in range(LIST_ROWS))
            given = [entry.typed, *(f'IF({found}=0,"",{cell})' for cell in pasted)]
        formula = f'=IF($A{ROW},IFERROR({column.text},""),"")'
        for row, cell in zip([BORROWER_ROW, *rows], given, strict=True):
            own = formula.replace(ROW, str(row)).replace(ENTRY, cell)
            sheet.write_formula(row - 1, place, own, None, "")
    sheet.set_column(0, len(cells.columns), 14)
    sheet.freeze_panes(TITLE_ROW, 0)


def _column_in_list(letter: str, n_headers: int) -> str:
    """Write the formula that finds an entry's column in the list, or 0.

    A narrow list that is pasted over the headers leaves some of those standing to its right. So
    the leftmost column of each header is tried, and counts only if it has figures.
    """
    headers = f"{of_list(LIST_TOP, 1)}:{of_list(LIST_TOP, _LIST_WIDTH - 1)}"
    formula = "0"
    for row in reversed(range(TITLE_ROW, TITLE_ROW + n_headers)):
        # MATCH would take * and ? in a header for wildcards.
        is_it = f"(LOWER(TRIM({headers}))=LOWER(TRIM({letter}{row})))"
        leftmost = f"{_LIST_WIDTH}-SUMPRODUCT(MAX({is_it}*({_LIST_WIDTH}-COLUMN({headers}))))"
        below = f"{of_list(LIST_TOP + 1, leftmost)}:{of_list(LIST_TOP + LIST_ROWS, leftmost)}"
        formula = f"IF(COUNTA({below})>0,{leftmost},{formula})"
    return f"={formula}"
