"""A scorecard as a workbook of live formulas: one borrower's spread, and a list of many."""

from pathlib import Path
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name

from creditrs.credit.ratios import find_ratio
from creditrs.data.statements.section import Statements
from creditrs.data.statements.template import FORM, UNITS, lay_spread
from creditrs.export.calculation import Calculation, Category, Figure, points_of
from creditrs.export.cells import FIRST_STEP, TABLES, Cells, Tables
from creditrs.export.workings import (
    BORROWER_ROW,
    COLUMN_ROW,
    LIST_ROWS,
    LIST_TOP,
    TITLE_ROW,
    Entry,
    of_list,
    write_workings,
)
from creditrs.models.scorecard.card import POINTS_TO_HALVE, Line

_ITEM_LABELS = {item: label for lines in FORM.values() for item, (label, _) in lines.items()}
_UNIT = Figure("#unit")
# The title and the style of each result.
_RESULTS = {
    "points": ("Points", "plain"),
    "model_notch": ("Scorecard's own notch", "plain"),
    "notch": ("Notch", "grade"),
    "pd": ("PD", "percent"),
    "limit": ("Limit", "text"),
}
_HEADER = {"bold": True, "bg_color": "#1F3864", "font_color": "white", "text_wrap": True}
_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 13},
    "header": _HEADER,
    "number header": _HEADER | {"align": "right"},
    "entry": {"bg_color": "#FFFBE6", "border": 1, "border_color": "#D9D9D9"},
    "aside": {"italic": True, "font_color": "#666666"},
    "warning": {"bold": True, "font_color": "#9C0006"},
    "text": {"font_color": "#9C0006", "indent": 1},
    "paragraph": {"font_color": "#9C0006", "text_wrap": True, "valign": "top"},
    "grade": {"bold": True, "align": "right"},
    "percent": {"num_format": "0.00%", "align": "right"},
    "ratio": {"num_format": "0.000", "align": "right"},
    "amount": {"num_format": "#,##0", "align": "right"},
    "value": {"align": "right", "top": 1, "shrink": True},
    "large value": {"num_format": "#,##0", "align": "right", "top": 1, "shrink": True},
    "plain": {"align": "right"},
}
# Where the results stand beside the borrower's figures, and their ratios under them, from 0.
_PANEL_COLUMN, _RATIOS_ROW = 4, 11
# The page of points lists so many values in a line.
_VALUES_A_LINE = 10
# A line with a knot this large is of an amount, which is shown without decimals.
_LEAST_AMOUNT = 10_000


def write_scorecard(calculation: Calculation, path: Path) -> None:
    """Write the workbook, for a calculation that has read nothing yet."""
    spec, inputs = calculation.spec, map(str, calculation.model.inputs_)
    items = list(_ITEM_LABELS) if spec.statements.derive else []
    columns = [name for name in dict.fromkeys([*spec.columns.use, *inputs]) if name not in items]
    for column in columns:
        calculation.read(column)
    if items:
        calculation.read_items(items, _UNIT.name)
        as_typed = Statements(items={item: item for item in items})
        calculation.derive(as_typed, [*columns, *items])
    calculation.grade()
    options = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    with Workbook(path, options) as book:
        _Sheets(book, calculation).write()


class _Sheets:
    """The workbook's sheets, and where each entry and result lies in them."""

    def __init__(self, book: Workbook, calculation: Calculation) -> None:
        self.book, self.results, self.model = book, calculation.results, calculation.model
        self.section = calculation.spec.statements
        self.styles = {name: book.add_format(style) for name, style in _STYLES.items()}
        self.tables = Tables(calculation)
        self.inputs = list(map(str, self.model.used_inputs))
        self.ratios = self.inputs[: len(self.model.card.lines)]
        lines = zip(self.ratios, self.model.card.lines, strict=True)
        self.amounts = {name for name, line in lines if line.knots.max() >= _LEAST_AMOUNT}
        wanted = [*self.ratios, *map(points_of, self.inputs), *self.results.values()]
        self.cells = Cells(calculation, wanted, self.tables)
        self.entries: dict[Figure | Category, Entry] = {}
        # A model whose training files stated no unit takes amounts as they are typed.
        self.unit = "" if self.section.sizes_in is None else "millions"

    def write(self) -> None:
        names = ("Borrower", "List", "Results", "Scorecard", TABLES, "Workings")
        borrower, listed, results, page, tables, workings = map(self.book.add_worksheet, names)
        rows = self._lay_spread(borrower) if self.section.derive else self._lay_form(borrower)
        self._find_entries(borrower, rows)
        self._write_panel(borrower)
        self._write_list(listed)
        self._write_results(results)
        self._write_grades(page, self._write_page(page) + 1)
        self.tables.write(tables, self.styles)
        write_workings(workings, self.cells, self.entries, self.styles)
        # A slip of the hand must not change an approved model. There is no password.
        for sheet in (results, page, tables, workings):
            sheet.protect("", {"format_columns": True})
        for sheet in (borrower, page):
            sheet.set_landscape()
            sheet.fit_to_pages(1, 1)

    def _lay_spread(self, sheet: Any) -> dict[str, int]:
        """Lay out the template's spread with warnings of what is wrong, and return its rows."""
        currency = "".join(filter(str.isalpha, self.section.currencies[:1]))
        spread = lay_spread(self.book, sheet, 1, self.unit, currency)
        months, stated, unit = (
            f"B{spread.rows[n] + 1}" for n in ("flow_months", "currency", "unit")
        )
        checks = f"B{spread.checks[0] + 1}:B{spread.checks[-1] + 1}"
        problems = {
            f"{months}<>12": "Type the flows of a whole year.",
            f'COUNTIF({checks},"Off*")>0': "The spread fails a check, at its foot.",
        }
        if self.unit:
            problems[f"ISERROR({self._unit_in(unit)})"] = "Choose the unit."
        if currency:
            problems[f'{stated}<>"{currency}"'] = f"Convert the amounts to {currency}."
        said = "&".join(f'IF({test},"{words} ","")' for test, words in problems.items())
        sheet.write_formula(1, _PANEL_COLUMN, f"={said}", self.styles["warning"], "")
        if not self.unit:
            note = "Type amounts in the unit of the training file, which stated none."
            sheet.write_string(spread.rows["unit"], 2, note, self.styles["warning"])
        return spread.rows | {"#last": spread.checks[-1] + 1}

    def _lay_form(self, sheet: Any) -> dict[str, int]:
        sheet.set_column(0, 1, 36)
        sheet.set_column(2, 2, 2)
        sheet.write_string(0, 0, "Firm")
        sheet.write_blank(0, 1, None, self.styles["entry"])
        sheet.write_string(1, 0, "Type each figure in the unit of training.", self.styles["aside"])
        return {"#last": 1}

    def _find_entries(self, sheet: Any, rows: dict[str, int]) -> None:
        """Give each thing that the formulas read a cell: in the spread, or else below it."""
        last, agency = rows["#last"], getattr(self.model, "agency_input", None)
        for source in (column.source for column in self.cells.columns):
            if not isinstance(source, Figure | Category):
                continue
            name, row, headers = source.name, None, [source.name]
            if source == _UNIT:
                typed = self._unit_in(f"Borrower!$B${rows['unit'] + 1}")
                self.entries[source] = Entry(typed, ["unit"], self._unit_in("List!$B$1"))
                continue
            if isinstance(source, Category) and not (agency and agency.column == name):
                row = rows.get("sector")
            elif name in _ITEM_LABELS and name in rows:
                row, headers = (
                    rows[name],
                    [_ITEM_LABELS[name], name, *self.section.sources(name)[:1]],
                )
            if row is None:
                row = last = last + 1
                sheet.write_string(row, 0, name)
                sheet.write_blank(row, 1, None, self.styles["entry"])
            self.entries[source] = Entry(f"Borrower!$B${row + 1}", headers)
            sheet.data_validation(row, 1, row, 1, self._validation(source))

    def _validation(self, source: Figure | Category) -> dict[str, Any]:
        if isinstance(source, Category):
            levels = f"={self.tables.levels(source)}"
            return {"validate": "list", "source": levels, "error_type": "warning"}
        return {
            "validate": "decimal",
            "criteria": ">",
            "value": -1e300,
            "error_message": "Type a number.",
        }

    def _unit_in(self, cell: str) -> str:
        """Write the number that the unit's word in a cell stands for."""
        if not self.unit:
            return "1"
        words, numbers = ",".join(f'"{word}"' for word in UNITS), ",".join(map(str, UNITS.values()))
        return f"CHOOSE(MATCH({cell},{{{words}}},0),{numbers})"

    def _write_panel(self, sheet: Any) -> None:
        """Show the borrower's results, and each ratio with its points."""
        styles, (label, value, points, most) = self.styles, range(_PANEL_COLUMN, _PANEL_COLUMN + 4)
        sheet.freeze_panes(0, 0)
        sheet.set_column(label - 1, label - 1, 2)
        sheet.set_column(label, label, 40)
        sheet.set_column(value, most, 15)
        sheet.write_string(0, label, "Result", styles["title"])
        for row, (result, name) in enumerate(self.results.items(), 2):
            title, style = _RESULTS[result]
            sheet.write_string(row, label, title)
            if result == "limit":
                style = "paragraph"
                sheet.merge_range(row, value, _RATIOS_ROW - 2, most, "", styles[style])
            sheet.write_formula(row, value, f"={self._cell(name)}", styles[style], "")
        sheet.write_string(_RATIOS_ROW, label, "On the scorecard", styles["header"])
        sheet.write_row(_RATIOS_ROW, value, ["Value", "Points", "Out of"], styles["number header"])
        pairs = zip(self.inputs, self.model.card.entries, strict=True)
        for row, (name, entry) in enumerate(pairs, _RATIOS_ROW + 1):
            sheet.write_string(row, label, self._label(name))
            if isinstance(entry, Line):
                cell = self._cell(name)
                shown = f'=IF(Workings!A{BORROWER_ROW},IF({cell}="","missing",{cell}),"")'
                sheet.write_formula(row, value, shown, styles[self._style_of(name)], "")
            sheet.write_formula(row, points, f"={self._cell(points_of(name))}", styles["plain"], "")
            sheet.write_number(row, most, entry.points.max())

    def _write_list(self, sheet: Any) -> None:
        headers = [entry.headers[0] for entry in self.entries.values() if not entry.shared]
        self._write_headers(sheet, headers)
        hint = (
            f"Paste up to {LIST_ROWS:,} rows below, each with a firm and then one year's figures. "
            "Columns are found by their headers, in any order. The sheet Results has the grades."
        )
        sheet.write_string(1, 0, hint, self.styles["aside"])
        if self.unit and _UNIT in self.entries:
            sheet.write_string(0, 0, "Unit of the amounts")
            sheet.write_string(0, 1, self.unit, self.styles["entry"])
            sheet.data_validation(0, 1, 0, 1, {"validate": "list", "source": list(UNITS)})

    def _write_results(self, sheet: Any) -> None:
        shown = [(*_RESULTS[result], name) for result, name in self.results.items()]
        shown += [(self._label(name), self._style_of(name), name) for name in self.ratios]
        shown += [(f"Points: {self._label(n)}", "plain", points_of(n)) for n in self.inputs]
        self._write_headers(sheet, [title for title, *_ in shown])
        if "limit" in self.results:
            sheet.set_column(len(self.results), len(self.results), 40)
        for row, warning in enumerate(self._warnings_of_list()):
            sheet.write_formula(row, 0, warning, self.styles["warning"], "")
        for number in range(1, LIST_ROWS + 1):
            row = LIST_TOP + number
            sheet.write_formula(row - 1, 0, f'={of_list(row, 1)}&""', None, "")
            for place, (_, style, name) in enumerate(shown, 1):
                cell = self._cell(name, BORROWER_ROW + number)
                sheet.write_formula(row - 1, place, f"={cell}", self.styles[style], "")

    def _warnings_of_list(self) -> list[str]:
        """Write the formulas that say if the list lacks a column, or is too long."""
        listed = {source for source, entry in self.entries.items() if not entry.shared}
        columns = enumerate(self.cells.columns, FIRST_STEP)
        letters = [xl_col_to_name(place) for place, each in columns if each.source in listed]
        lacking = "&".join(
            f'IF(Workings!{letter}{COLUMN_ROW}=0,"No "&Workings!{letter}{TITLE_ROW}&". ","")'
            for letter in letters
        )
        beyond = f"{of_list(LIST_TOP + LIST_ROWS + 1, 1)}:{of_list('ROWS(List!$A:$A)', 1)}"
        too_long = f"Only the first {LIST_ROWS:,} rows of the list are scored."
        has_rows = f"Workings!A{BORROWER_ROW + 1}"
        return [f'=IF({has_rows},{lacking},"")', f'=IF(COUNTA({beyond})>0,"{too_long}","")']

    def _write_headers(self, sheet: Any, headers: list[str]) -> None:
        sheet.write_string(LIST_TOP - 1, 0, "Firm", self.styles["header"])
        sheet.write_row(LIST_TOP - 1, 1, headers, self.styles["number header"])
        sheet.set_row(LIST_TOP - 1, 48)
        sheet.set_column(0, 0, 28)
        sheet.set_column(1, len(headers), 16)
        sheet.freeze_panes(LIST_TOP, 1)

    def _write_page(self, sheet: Any) -> int:
        """List each input's values with their points, and return the next free row."""
        styles, row = self.styles, 3
        sheet.set_column(0, 0, 40)
        sheet.set_column(1, _VALUES_A_LINE, 15)
        sheet.write_string(0, 0, "Scorecard", styles["title"])
        rule = (
            "Points run straight between the values shown, are level beyond them, and are rounded. "
            f"{POINTS_TO_HALVE} more halve the odds. The sheet {TABLES} has the PD of each total."
        )
        sheet.write_string(1, 0, rule, styles["aside"])
        for name, entry in zip(self.inputs, self.model.card.entries, strict=True):
            above = "large value" if name in self.amounts else "value"
            row = self._write_pairs(
                sheet, row, (self._label(name), "Points"), entry.listed(), above
            )
        return row

    def _write_grades(self, sheet: Any, row: int) -> None:
        """State the rest of what a committee approves: the points of each grade, and the limits."""
        tables = self.tables.frames
        if "notch" not in self.results:
            return
        grades = tables["Points"].drop_duplicates("notch")[["notch", "points"]][::-1]
        row = self._write_pairs(
            sheet, row, ("Grade", "From a total of"), grades.to_numpy().tolist()
        )
        if "Floors" in tables:
            floors = tables["Floors"][["notch", "floor"]][1:]
            titles = "Best grade of a loss-maker", "From a floor on its PD of"
            row = self._write_pairs(sheet, row, titles, floors.to_numpy().tolist(), below="percent")
        sheet.write_column(row, 0, tables["Limits"]["limit"].tolist())

    def _write_pairs(
        self,
        sheet: Any,
        row: int,
        titles: tuple[str, str],
        pairs: list[Any],
        above: str = "value",
        below: str = "plain",
    ) -> int:
        """Write pairs across the page, in the styles `above` and `below`. Return the next row."""
        sheet.write_string(row, 0, titles[0], self.styles["header"])
        for start in range(0, len(pairs), _VALUES_A_LINE):
            firsts, seconds = zip(*pairs[start : start + _VALUES_A_LINE], strict=True)
            sheet.write_row(row, 1, firsts, self.styles[above])
            sheet.write_string(row + 1, 0, titles[1], self.styles["plain"])
            sheet.write_row(row + 1, 1, seconds, self.styles[below])
            row += 2
        return row

    def _cell(self, name: str, row: int = BORROWER_ROW) -> str:
        return f"Workings!{self.cells.letter(name)}{row}"

    def _style_of(self, ratio: str) -> str:
        return "amount" if ratio in self.amounts else "ratio"

    def _label(self, name: str) -> str:
        """Call a ratio that we derive by its label, and a user's column by its own name."""
        ratio = find_ratio(name) if name in self.section.ratios else None
        return ratio.label if ratio and name not in self.section.define else name
