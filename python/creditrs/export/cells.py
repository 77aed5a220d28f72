"""A calculation as a row of spreadsheet formulas, and the sheet of tables that they look into."""

from collections.abc import Iterable
from typing import Any, ClassVar

import pandas as pd
from xlsxwriter.utility import xl_col_to_name, xl_range_abs

from creditrs.export.calculation import Calculation, Category, Figure, Source
from creditrs.export.translation import Translation

TABLES = "Tables"
# In a formula these stand for the number of its own row, and for the cell that the user filled.
ROW, ENTRY = "<row>", "<entry>"
# The workings start with a column that tells whether a row holds a firm.
FIRST_STEP = 1
_TABLE_TOP = 2


class Tables:
    """The sheet of tables, which lie side by side. Names stand in cells, and never in formulas."""

    def __init__(self, calculation: Calculation) -> None:
        self.frames = dict(calculation.tables)
        for source in calculation.sources:
            if isinstance(source, Category):
                named = source.levels.listed()[:-1]
                self.frames[_title(source)] = pd.DataFrame(named, columns=["level", "points"])

    def range(self, title: str, column: str | None = None) -> str:
        """Return the address of a table's column, by default its first."""
        frame, before = self.frames[title], list(self.frames).index(title)
        left = sum(other.shape[1] + 1 for other in list(self.frames.values())[:before])
        place = left + (frame.columns.get_loc(column) if column else 0)
        return f"{TABLES}!{xl_range_abs(_TABLE_TOP, place, _TABLE_TOP + len(frame) - 1, place)}"

    def levels(self, source: Category) -> str:
        """Return the address of a category's levels."""
        return self.range(_title(source))

    def write(self, sheet: Any, styles: dict[str, Any]) -> None:
        """Fill the sheet."""
        left = 0
        for title, frame in self.frames.items():
            sheet.write_string(0, left, title, styles["title"])
            for place, (header, column) in enumerate(frame.items(), left):
                sheet.write_string(1, place, header, styles["header"])
                style = styles["percent"] if header in ("pd", "floor") else None
                sheet.write_column(_TABLE_TOP, place, column.tolist(), style)
                sheet.set_column(place, place, 30 if header in ("level", "limit") else 10)
            left += frame.shape[1] + 1
        sheet.freeze_panes(_TABLE_TOP, 0)


class Cells(Translation):
    """Formulas for Excel 2007 and later, and for LibreOffice.

    Within a formula a missing value is an error, which spreads as it should. A cell shows it as
    empty text, which VALUE makes an error again.
    """

    missing = "NA()"
    operations: ClassVar = {
        "add": "({a}+{b})",
        "subtract": "({a}-{b})",
        "multiply": "({a}*{b})",
        "divide": "({a}/{b})",
        "power": "POWER({a},{b})",
        "min": "MIN({a},{b})",
        "max": "MAX({a},{b})",
        "first": "IFERROR({a},{b})",
        "total": "IFERROR({a}+IFERROR({b},0),{b})",
        "above": "IF({a}>{b},{a},NA())",
        "log": "LN({a})",
        "round": "ROUND({a},0)",
        "bounded": "IF({b}=0,{bound}*SIGN({a}),MAX(-{bound},MIN({bound},{a}/{b})))",
    }

    def __init__(self, calculation: Calculation, wanted: Iterable[str], tables: Tables) -> None:
        self._tables = tables
        super().__init__(calculation, wanted)

    def letter(self, name: str) -> str:
        """Return the column of the workings that holds one of the wanted names."""
        return xl_col_to_name(FIRST_STEP + self.place(name))

    def reference(self, place: int) -> str:
        """Write the value of a column in the formula's own row."""
        return f"VALUE({xl_col_to_name(FIRST_STEP + place)}{ROW})"

    def number(self, value: float) -> str:
        """Write a constant."""
        text = repr(value).removesuffix(".0").upper()
        return f"({text})" if value < 0 else text

    def source(self, source: Source, looked_up: str) -> str:
        """Write a figure, a category's points, or a lookup of the expression `looked_up`."""
        tables = self._tables
        if isinstance(source, Figure):
            return f'IF({ENTRY}="",NA(),VALUE({ENTRY}))'
        if isinstance(source, Category):
            # A lookup function would take * and ? in a name for wildcards.
            is_it = f"(LOWER({tables.levels(source)})=LOWER(TRIM({ENTRY})))"
            other, points = source.levels.points[-1], tables.range(_title(source), "points")
            known = f"{other}+SUMPRODUCT({is_it}*({points}-{other}))"
            return f'IF(IFERROR(TRIM({ENTRY}),"")="",{source.blank},{known})'
        keys, cells = tables.range(source.table), tables.range(source.table, source.column)
        # An empty cell would come back as 0.
        as_text = '&""' if tables.frames[source.table][source.column].dtype.kind == "O" else ""
        return f"LOOKUP({looked_up},{keys},{cells}){as_text}"


def _title(source: Category) -> str:
    return f"Points of {source.name}"
