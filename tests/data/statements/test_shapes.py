"""One firm's statements, laid out in the many ways in which people lay them out."""

import pytest

from acme import ASSETS, BALANCE, CLAIMS, INCOME, LINES, YEARS, assert_right, beside, is_total
from creditrs import derive_ratios
from creditrs.errors import InputError

LAYOUTS = {
    "no cell above the labels": [YEARS[1:], *LINES],
    "periods a column to the right": [["", *YEARS], *LINES],
    "a sign before each figure": [YEARS, *([label, "$", a, "$", b] for label, a, b in LINES)],
    "a sign before totals": [
        ["", 2022, "", 2023],
        *(
            [label, "$", a, "$", b] if is_total(label) else [label, a, "", b]
            for label, a, b in LINES
        ),
    ],
    "a sign that pushes the row along": [
        YEARS,
        *([label, "$", a, "$", b] if is_total(label) else [label, a, b] for label, a, b in LINES),
    ],
    "merged cells of a web page": [
        ["", 2022, 2022, "", 2023, 2023],
        *(
            [label, "$" if is_total(label) else a, a, "", "$" if is_total(label) else b, b]
            for label, a, b in LINES
        ),
    ],
    "notes without a heading": [
        YEARS,
        *(
            [label, "" if is_total(label) else at + 3, a, b]
            for at, (label, a, b) in enumerate(LINES)
        ),
    ],
    "notes in some rows alone": [
        YEARS,
        *(
            [label, a, b] if at % 4 else [label, at + 3, a, b]
            for at, (label, a, b) in enumerate(LINES)
        ),
    ],
    "shares beside each figure": [
        ["", 2022, "", 2023, ""],
        *([label, a, a / 9620, b, b / 10410] for label, a, b in LINES),
    ],
    "parts and totals in two columns": [
        ["", 2022, "", 2023, ""],
        *(
            [label, "", a, "", b] if is_total(label) else [label, a, "", b, ""]
            for label, a, b in LINES
        ),
    ],
    "labels indented by columns": [
        ["", "", *YEARS],
        *(
            [*[""] * (at % 3), label, *[""] * (2 - at % 3), a, b]
            for at, (label, a, b) in enumerate(LINES)
        ),
    ],
    "far to the right": [[*[""] * 9, *row] for row in (YEARS, *LINES)],
    "statements side by side": beside([YEARS, *INCOME], [YEARS, *BALANCE]),
    "sides side by side": [*beside([YEARS, *ASSETS], [YEARS, *CLAIMS]), [], YEARS, *INCOME],
    "a schedule at the side": beside(
        [YEARS, *LINES],
        [
            ["Vans", "", ""],
            ["", 2023, 2024],
            ["Opening", 5, 6],
            ["Bought", 2, 1],
            ["Closing", 7, 7],
        ],
    ),
    "a valuation above": [
        ["Last reported year", 2022],
        ["Plus: Debt", 77],
        ["Less: Cash", 55],
        [],
        YEARS,
        *LINES,
    ],
    "a valuation below": [YEARS, *LINES, [], ["Cash and cash equivalents", 55, 56]],
    "growth under the same labels": [YEARS, ["Total revenue", 0.0312, 0.0744], *LINES],
    "words around the periods": [
        ["", "Año 2022", "2023 RM'000", "Change 2023"],
        *([*row, 1] for row in LINES),
    ],
    "a stray number beside the periods": [
        ["", 2022, 2023, "2024E", "2025E", 0.07],
        *([*row, 5, 6] for row in LINES),
    ],
    "later years that are not marked actual": [
        ["", "2022A", "2023A", 2024],
        *([*row, 9000] for row in LINES),
    ],
    "this year and the last": [
        ["Balance sheet as at 31 December 2023"],
        ["", "Current year", "Prior year"],
        *([label, b, a] for label, a, b in LINES),
    ],
    "a source above the labels": [["Source: registry filing", 2022, 2023], *LINES],
    "the company before the group": [
        ["", "Company", "", "Group", ""],
        [*YEARS, 2022, 2023],
        *([label, a / 2, b / 2, a, b] for label, a, b in LINES),
    ],
    "dated quarters beside years": [
        ["", "2023-03-31", "2023-06-30", "2023-09-30", "2023-12-31", 2022, 2023],
        *([label, 1, 2, 3, 4, a, b] for label, a, b in LINES),
    ],
    "points between thousands": [
        YEARS,
        *([label, *(f"{x:,}".replace(",", ".") for x in (a, b))] for label, a, b in LINES),
    ],
    "a label over two rows": [
        YEARS,
        *LINES[:8],
        ["Long-term debt, less current"],
        ["maturities", 3300, 3700],
        *LINES[9:],
    ],
    "amounts that look like years": [
        YEARS,
        ["Staff", 2019, 2020],
        LINES[0],
        ["Vans", 2011, 2012],
        *LINES[1:],
    ],
    "a period that awaits its figures": [[*YEARS, 2024], *([*row, 0] for row in LINES)],
    "shares under the amounts": [
        YEARS,
        *LINES,
        *([label, a / 8740, b / 9390] for label, a, b in INCOME),
    ],
    "debt among the assumptions": [YEARS, ["Term loan", 3300, 3700], *INCOME, *BALANCE],
    "account codes without a heading": [
        YEARS,
        *([label, 4001 + 7 * at, a, b] for at, (label, a, b) in enumerate(LINES)),
    ],
    "a trailing year above the labels": [
        ["TTM", 2023, 2022],
        *([label, b + 1, b, a] for label, a, b in LINES),
    ],
    "years that count on for centuries": [[*YEARS, *range(2024, 2300)], *LINES],
    "statements with periods in other orders": [
        YEARS,
        *BALANCE,
        ["", 2023, 2022],
        *([label, b, a] for label, a, b in INCOME),
    ],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_changes_no_figure(read, layout):
    assert_right(read(LAYOUTS[layout]))
    assert_right(read(Sheet1=LAYOUTS[layout]))


def test_a_bracket_in_a_cell_of_its_own_is_a_minus(read):
    rows = [["", 2022, "", 2023, ""], ["Revenue", 90, "", 95, ""], ["Net income", "(5", ")", 7, ""]]
    assert read(rows)["net_income"].tolist() == [-5, 7]


def test_thousands_without_quotes_are_refused(tmp_path):
    rows = [f"{label.replace(',', '')},{a:,},{b:,}" for label, a, b in LINES]
    (tmp_path / "Acme.csv").write_text("\n".join([",2022,2023", *rows]))
    with pytest.raises(InputError, match="Put quotes around numbers"):
        derive_ratios(tmp_path / "Acme.csv")


def test_firms_may_stand_above_their_years(read):
    head = [["", "Alder", "", "Birch", ""], [*YEARS, *YEARS[1:]]]
    ratios = read([*head, *([label, a, b, 2 * a, 2 * b] for label, a, b in LINES)])
    assert ratios.groupby("firm")["revenue"].last().to_dict() == {"Alder": 9390, "Birch": 18780}
    head[0] = ["", "Group", "", "Company", ""]
    assert_right(read([*head, *([label, a, b, a / 2, b / 2] for label, a, b in LINES)]))


def test_firms_side_by_side_are_named_by_their_titles(read):
    def firm(name, times):
        rows = [[label, times * a, times * b] for label, a, b in LINES]
        titles = [[f"{name} {each}", "", ""] for each in ("Balance Sheet", "Income Statement")]
        return [titles[0], YEARS, *rows[: len(BALANCE)], titles[1], YEARS, *rows[len(BALANCE) :]]

    ratios = read(beside(firm("Alder", 1), firm("Birch", 2)))
    assert ratios.groupby("firm")["revenue"].last().to_dict() == {"Alder": 9390, "Birch": 18780}


def test_the_profit_within_equity_is_not_the_income_statements(read):
    equity = [["Capital", 4110, 4460], ["Net income", 600, 700]]
    balance = [YEARS, *BALANCE[:-2], *equity, *BALANCE[-2:]]
    assert_right(read(Balance_sheet=balance, Income=[YEARS, *INCOME]))


def test_borrowing_within_the_cash_flows_is_no_debt(read):
    flows = [["Borrowings", 70, 400], ["Dividends", -30, -40], ["CFFF", 40, 360]]
    assert read([YEARS, *INCOME, *flows])["debt"].isna().all()


def test_formulas_that_were_never_calculated_are_not_zeros(read):
    rows = [
        [label, "=1+1", "=2+2"] if label == "Operating profit" else [label, *x]
        for label, *x in LINES
    ]
    with pytest.raises(InputError, match="'Operating profit' in sheet 'Acme' is a formula"):
        read(Acme=[YEARS, *rows])
    assert_right(read(Acme=[YEARS, *LINES], Summary=[YEARS, *rows[-5:-2]]))


def test_a_heading_may_name_the_firm_and_the_year(read):
    ratios = read([["", "Alder FY2023", "Birch FY2023"], *LINES])
    assert ratios.set_index("firm")["revenue"].to_dict() == {"Alder": 8740, "Birch": 9390}


def test_figures_with_commas_are_converted_to_one_unit(read):
    income = [[label, f"{1000 * a:,}", f"{1000 * b:,}"] for label, a, b in INCOME]
    balance = [["USD millions", 2022, 2023], *BALANCE]
    assert_right(read(Balance_sheet=balance, Income=[["USD thousands", 2022, 2023], *income]))


def test_equity_beside_the_years_profit_is_capital(read):
    equity = [["Equity", 4060, 4410], INCOME[-1], ["Total equity", 4710, 5160]]
    assert_right(read([YEARS, *INCOME, *BALANCE[:-2], *equity, BALANCE[-1]]))


def test_copies_of_one_form_are_firms_however_little_of_it_is_known(read):
    other = [YEARS, *([label, a + 1, b + 1] for label, a, b in INCOME[2:])]
    assert read(Alder=[YEARS, *INCOME[2:]], Birch=other)["firm"].nunique() == 2


def test_a_sum_that_equals_the_assets_is_the_other_side(read):
    assert_right(read([YEARS, *INCOME, *BALANCE[:-1], ["TL + E", 9620, 10410]]))


def test_a_total_of_profit_and_working_capital_is_the_operating_cash_flow(read):
    flows = [INCOME[-1], ["Depreciation", 300, 320], ["Working capital", -50, -70]]
    ratios = read([YEARS, *LINES, ["Funds"], *flows, ["Total", 900, 1000]])
    assert ratios["operating_cash_flow"].tolist() == [900, 1000]


def test_growth_under_the_same_labels_is_no_amount(read):
    growth = [[label, 12.5, 35.9] for label in ("Total revenue", "Cost of sales", "Net income")]
    growth += [["Operating profit", 4.5, 14.4]]
    assert_right(read([YEARS, *LINES, ["Annual growth"], *growth]))


def test_parts_and_totals_in_two_columns_under_each_year(read):
    rows = [
        [label, "", a, "", b] if label.startswith("Total") else [label, a, "", b, ""]
        for label, a, b in LINES
    ]
    assert_right(read([["", 2022, 2022, 2023, 2023], *rows]))


def test_labels_after_the_figures(read):
    assert_right(read([[2022, 2023, "index"], *([a, b, label] for label, a, b in LINES)]))


def test_lines_of_a_csv_pasted_into_one_column(read):
    rows = [[";".join(map(str, row))] for row in [["Item", 2022, 2023], *LINES]]
    assert_right(read(Sheet1=rows))


def test_figures_that_each_name_their_currency(read):
    assert_right(read([YEARS, *([label, f"Rs. {a:,}", f"Rs. {b:,}"] for label, a, b in LINES)]))


def test_statements_with_periods_in_rows_one_under_another(read):
    balance, income = (zip(["Year", 2022, 2023], *own, strict=True) for own in (BALANCE, INCOME))
    assert_right(read([*balance, [], *income]))


def test_a_page_pasted_into_one_column(read):
    assert_right(read(Sheet1=[[cell] for row in [["Item", 2022, 2023], *LINES] for cell in row]))


@pytest.mark.parametrize("form", ["? {:,}", "Rs.{:,}", "{} zł"])
def test_a_table_whose_amounts_each_name_their_currency(read, form):
    columns = [[label, form.format(a), form.format(b)] for label, a, b in LINES]
    assert_right(read([*zip(["period_end", 2022, 2023], *columns, strict=True)]))


ARRANGED = {
    "labels between the years": [[2022, "Item", 2023], *([a, label, b] for label, a, b in LINES)],
    "labels above their figures": [
        YEARS,
        *(row for label, *own in LINES for row in ([label], ["", *own])),
    ],
    "shares before the amounts": [
        ["", 2022, 2022, 2023, 2023],
        ["", "%", "Amount", "%", "Amount"],
        *([label, round(a / 96.2, 1), a, round(b / 104.1, 1), b] for label, a, b in LINES),
    ],
    "a block for each year": [
        ["Year", 2022],
        *([label, a] for label, a, _ in LINES),
        ["Year", 2023],
        *([label, b] for label, _, b in LINES),
    ],
}


@pytest.mark.parametrize("name", ARRANGED)
def test_an_arrangement_changes_no_figure(read, name):
    assert_right(read(ARRANGED[name]))


@pytest.mark.parametrize(("spread", "turned"), [(BALANCE, INCOME), (INCOME, BALANCE)])
def test_only_one_statement_has_its_periods_in_rows(read, spread, turned):
    assert_right(read(A=[*zip(["Year", 2022, 2023], *turned, strict=True)], B=[YEARS, *spread]))


def test_another_column_may_say_that_a_row_is_a_rate(read):
    rows = [[label, "", a, b] for label, a, b in LINES]
    ratios = read([["", "Topic", 2022, 2023], *rows, ["EBITDA", "Yearly growth", 0.12, 0.25]])
    assert not (ratios["ebitda"] < 1).any()
