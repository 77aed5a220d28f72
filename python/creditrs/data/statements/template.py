"""The blank spread of `creditrs template`, which is laid out as the reader of spreads expects."""

from pathlib import Path
from typing import Any, NamedTuple

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_rowcol_to_cell

from creditrs.atomic import replacing
from creditrs.credit.items import TOLERANCE

# Each item's label, and what belongs in it, under the headings of the statements.
FORM = {
    "Income statement": {
        "revenue": ("Revenue", ""),
        "cost_of_sales": ("Cost of sales", "Costs may have either sign"),
        "ebitda": ("EBITDA", "May be blank if EBIT and depreciation are given"),
        "depreciation": ("Depreciation and amortization", "All of it, as in the cash flows"),
        "ebit": ("EBIT", "Operating profit"),
        "interest": ("Interest expense", "Before any interest earned"),
        "pretax_income": ("Pretax income", ""),
        "tax": ("Income tax", ""),
        "net_income": ("Net income", "A loss is negative"),
    },
    "Balance sheet": {
        "cash": ("Cash and short-term investments", ""),
        "receivables": ("Receivables", "From customers"),
        "inventory": ("Inventory", ""),
        "current_assets": ("Total current assets", ""),
        "plant": ("Net property, plant and equipment", ""),
        "total_assets": ("Total assets", ""),
        "payables": ("Payables", "To suppliers"),
        "short_term_debt": ("Debt due within one year", "Overdrafts, revolvers and instalments"),
        "current_liabilities": ("Total current liabilities", ""),
        "long_term_debt": ("Long-term debt", "All other borrowing, with finance leases"),
        "total_liabilities": ("Total liabilities", "Without equity"),
        "retained_earnings": ("Retained earnings", "A deficit is negative"),
        "equity": ("Shareholders' equity", "Without minority interests"),
        "minority_interest": ("Minority interest", ""),
    },
    "Cash flow statement": {
        "operating_cash_flow": ("Operating cash flow", ""),
        "capex": ("Capital expenditure", ""),
        "dividends": ("Dividends paid", ""),
    },
    "Memo": {"market_value": ("Market value of equity", "For a listed firm")},
}
# Each check's name, its parts and their whole, and whether the parts are all of it.
_CHECKS = (
    ("the sheet balances", "total_liabilities equity minority_interest", "total_assets", True),
    ("current assets hold their parts", "cash receivables inventory", "current_assets", False),
    ("assets hold their parts", "current_assets plant", "total_assets", False),
    ("current liabilities hold their parts", "payables short_term_debt", "current_liabilities",
     False),
    ("liabilities hold their parts", "current_liabilities long_term_debt", "total_liabilities",
     False),
)  # fmt: skip
UNITS = {"ones": 1.0, "thousands": 1e3, "millions": 1e6, "billions": 1e9}
_HINT = "Type 0 where the firm has none, and leave blank what you do not know."


class Cells(NamedTuple):
    """Where a spread's entries are, counted from 0.

    Attributes
    ----------
    rows : dict
        The row of each item, and of ``firm``, ``sector``, ``currency`` and ``unit``, whose entries
        are in the first of `columns`, and of ``period_end`` and ``flow_months``.
    columns : range
        The columns of the periods.
    checks : range
        The rows of the checks. Each cell reads ``OK``, says what is off, or is empty.
    """

    rows: dict[str, int]
    columns: range
    checks: range


def write_template(path: Path) -> None:
    """Write a workbook with one blank spread."""
    with replacing(path) as draft, Workbook(draft) as book:
        lay_spread(book, book.add_worksheet("Spread"))


def lay_spread(
    book: Any, sheet: Any, n_periods: int = 5, unit: str = "", currency: str = "", top: int = 0
) -> Cells:
    """Lay a blank spread on an XlsxWriter worksheet, from the row `top` down."""
    entry = {"bg_color": "#FFFBE6", "border": 1, "border_color": "#D9D9D9", "font_color": "#0000C0"}
    text, bold = book.add_format(entry), book.add_format({"bold": True})
    amount = book.add_format(entry | {"num_format": "#,##0.0;-#,##0.0;0"})
    day = book.add_format(entry | {"num_format": "yyyy-mm-dd", "bold": True})
    heading = book.add_format({"bold": True, "bg_color": "#1F3864", "font_color": "white"})
    aside = book.add_format({"italic": True, "font_color": "#666666", "indent": 1})
    columns, rows, last = range(1, n_periods + 1), {}, n_periods
    sheet.set_column(0, 0, 42)
    sheet.set_column(1, last, 15)
    sheet.set_column(last + 1, last + 1, 60)

    captions = {"firm": "", "sector": "", "currency": currency, "unit": unit}
    for row, (name, value) in enumerate(captions.items(), top):
        rows[name] = row
        sheet.write_string(row, 0, name.capitalize(), bold)
        sheet.write(row, 1, value, text)
    sheet.data_validation(row, 1, row, 1, {"validate": "list", "source": list(UNITS)})

    rows["period_end"], rows["flow_months"], row = row + 2, row + 3, row + 3
    sheet.write_string(row - 1, 0, "Period end", bold)
    sheet.write_row(row - 1, 1, [None] * n_periods, day)
    sheet.write_string(row, 0, "Months covered")
    sheet.write_row(row, 1, [12] * n_periods, text)
    sheet.write_string(row, last + 1, _HINT, aside)
    sheet.freeze_panes(row, 1)
    for statement, lines in FORM.items():
        row += 1
        sheet.write_row(row, 0, [statement, *[None] * n_periods], heading)
        for item, (label, meaning) in lines.items():
            rows[item] = row = row + 1
            sheet.write_string(row, 0, label, bold if label.startswith("Total") else None)
            sheet.write_row(row, 1, [None] * n_periods, amount)
            sheet.write(row, last + 1, meaning, aside)

    sheet.write_row(row + 1, 0, ["Checks", *[None] * n_periods], heading)
    checks, right = range(row + 2, row + 2 + len(_CHECKS)), book.add_format({"align": "right"})
    for row, (name, parts, whole, is_all) in zip(checks, _CHECKS, strict=True):
        sheet.write_string(row, 0, f"Check: {name}")
        for column in columns:
            total, *cells = (xl_rowcol_to_cell(rows[n], column) for n in [whole, *parts.split()])
            sheet.write_formula(row, column, _check(total, cells, is_all), right, "")
    failed = book.add_format({"bg_color": "#FFC7CE", "font_color": "#9C0006"})
    rule = {"type": "text", "criteria": "begins with", "value": "Off", "format": failed}
    sheet.conditional_format(checks[0], 1, checks[-1], last, rule)
    return Cells(rows, columns, checks)


def _check(whole: str, parts: list[str], is_all: bool) -> str:
    """Write a check as Excel does. Parts that are all of the whole need their first two."""
    excess = f"SUM({','.join(parts)})-{whole}"
    is_blank = f"COUNT({whole},{parts[0]},{parts[1]})<3" if is_all else f"COUNT({whole})=0"
    is_off = f"{'ABS' if is_all else ''}({excess})>{TOLERANCE}*ABS({whole})"
    return f'=IF({is_blank},"",IF({is_off},"Off by "&ROUND({excess},1),"OK"))'
