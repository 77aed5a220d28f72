"""One firm's statements, laid out in the many ways in which people lay them out."""

import csv

import pandas as pd
import pytest
from xlsxwriter import Workbook

from creditrs import derive_ratios
from creditrs.errors import InputError

ASSETS = [
    ["Cash", 1310, 1520],
    ["Inventories", 2140, 2260],
    ["Total current assets", 3450, 3780],
    ["Property, plant and equipment", 6170, 6630],
    ["Total assets", 9620, 10410],
]
CLAIMS = [
    ["Trade payables", 1180, 1240],
    ["Bank overdraft", 430, 310],
    ["Total current liabilities", 1610, 1550],
    ["Term loan", 3300, 3700],
    ["Total liabilities", 4910, 5250],
    ["Shareholders' equity", 4710, 5160],
    ["Total liabilities and equity", 9620, 10410],
]
INCOME = [
    ["Revenue", 8740, 9390],
    ["Cost of sales", 7630, 8120],
    ["Operating profit", 1110, 1270],
    ["Interest expense", 240, 260],
    ["Net income", 650, 750],
]
BALANCE = ASSETS + CLAIMS
LINES, YEARS = BALANCE + INCOME, ["", 2022, 2023]
ITEMS = ["total_assets", "cash", "debt", "equity", "revenue", "ebit", "net_income"]
RIGHT = [[9620, 1310, 3730, 4710, 8740, 1110, 650], [10410, 1520, 4010, 5160, 9390, 1270, 750]]


@pytest.fixture
def read(tmp_path):
    """Read rows as a CSV file, or named sheets of rows as a workbook."""

    def write_and_read(rows=None, **sheets):
        if rows:
            with (tmp_path / "Acme.csv").open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows(rows)
            return derive_ratios(tmp_path / "Acme.csv")
        with Workbook(tmp_path / "Acme.xlsx") as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name.replace("_", " "))
                for at, row in enumerate(rows):
                    sheet.write_row(at, 0, row)
        return derive_ratios(tmp_path / "Acme.xlsx")

    return write_and_read


def assert_right(ratios, ends=("2022-12-31", "2023-12-31")):
    assert ratios["period_end"].astype(str).tolist() == list(ends)
    assert ratios[ITEMS].to_numpy().tolist() == RIGHT[-len(ends) :]


def says(ratios, words):
    return any(words in note for note in ratios.attrs["notes"])


def beside(left, right):
    """Put two tables side by side, with an empty column between."""
    height, blank = max(len(left), len(right)), [""] * len(left[0])
    left, right = (rows + [blank] * (height - len(rows)) for rows in (left, right))
    return [[*one, "", *other] for one, other in zip(left, right, strict=True)]


def is_total(label):
    return label.startswith(("Total", "Net", "Operating"))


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


@pytest.mark.parametrize(
    ("head", "ends"),
    [
        ([["", "FY2022 (Mar 31, 2022)", "FY2023 (Mar 31, 2023)"]], ["2022-03-31", "2023-03-31"]),
        ([["", "June 30,", ""], YEARS], ["2022-06-30", "2023-06-30"]),
        ([["For the years ended 30 June 2023 and 2022"], [], YEARS], ["2022-06-30", "2023-06-30"]),
        ([["", "2022-03-01", "2023-03-01"]], ["2022-03-31", "2023-03-31"]),
        ([["", "2025-03-22", "2025-03-23"]], ["2022-03-31", "2023-03-31"]),
        ([["", "Jan - Dec 22", "Jan - Dec 23"]], ["2022-12-31", "2023-12-31"]),
        ([["", "2010-12", "2011-12"]], ["2010-12-31", "2011-12-31"]),
        ([["", "2011-12", "2012-12"]], ["2011-12-31", "2012-12-31"]),
        ([["", "2022年3月期", "2023年3月期"]], ["2022-03-31", "2023-03-31"]),
        ([["", "Sep '22Sep 24, 2022", "Sep '23Sep 30, 2023"]], ["2022-09-24", "2023-09-30"]),
        ([["", "FY21-22", "FY22-23"]], ["2022-12-31", "2023-12-31"]),
    ],
)
def test_the_last_day_is_found_wherever_it_stands(read, head, ends):
    assert_right(read([*head, *LINES]), ends)


def test_a_title_dates_a_statement_of_one_period(read):
    balance = [[label, "", b] if is_total(label) else [label, b] for label, _, b in BALANCE]
    income = [[label, b] for label, _, b in INCOME]
    ratios = read(
        One=[["Acme"], ["Balance sheet as at 30 June 2023"], *balance, ["Printed 4 July 2023"]],
        Two=[["Acme"], ["Profit and loss"], ["July 1, 2022 to June 30, 2023"], *income],
    )
    assert_right(ratios, ["2023-06-30"])


def test_a_title_says_what_the_flows_cover(read):
    income = [[label, b] for label, _, b in INCOME]
    assert read([["January - June 2023"], *income])["revenue"].tolist() == [2 * 9390]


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


def test_quarters_are_read_where_only_they_have_balance_sheets(read):
    head = ["", "Q123", "Q223", "Q323", "Q423", "", 2022, 2023]
    income = [[label, *[b / 4] * 4, "", a, b] for label, a, b in INCOME]
    ratios = read([head, *income, *([label, a, a, a, b] for label, a, b in BALANCE)])
    assert_right(ratios.tail(1), ["2023-12-31"])


@pytest.mark.parametrize(
    "view",
    [
        [YEARS, INCOME[0], INCOME[-1]],
        [YEARS, ["Revenue", 8.74, 9.39], ["Total assets", 9.62, 10.41]],
        [YEARS, *([label, a / 9620, b / 10410] for label, a, b in BALANCE)],
        [YEARS, ["Revenue", 3100, 3300], ["Operating profit", 410, 420]],
        [YEARS, ["Total debt", 11, 12], ["Capex", 0.04, 0.05], ["Cash", 3, 4]],
    ],
)
def test_another_view_of_a_firm_is_no_firm_and_overrules_nothing(read, view):
    ratios = read(Overview=view, Acme=[YEARS, *LINES])
    assert_right(ratios)
    assert ratios["capex"].isna().all()


def test_a_full_statement_comes_before_a_summary_that_is_named_for_it(read):
    summary = [YEARS, ["Total assets", 9600, 10400], ["Cash", 1300, 1500]]
    assert_right(read(Balance_sheet=summary, Data=[YEARS, *LINES]))


def test_reports_that_overlap_are_joined(read):
    earlier = [["", 2021, 2022], *([label, a - 10, a] for label, a, _ in LINES)]
    ratios = read(FY2023=[YEARS, *LINES], FY2022=earlier)
    assert ratios["revenue"].tolist() == [8730, 8740, 9390]


def test_a_forecast_in_one_statement_is_one_in_all(read):
    ratios = read(
        Income=[[*YEARS, "2024E"], *([*row, 9000] for row in INCOME)],
        Balance_sheet=[[*YEARS, 2024], *([*row, row[2]] for row in BALANCE)],
    )
    assert_right(ratios)
    assert says(ratios, "from 2024-12-31 are left out as forecasts")


def test_a_statement_with_last_days_dates_one_with_years(read):
    income = [["", "2022-09-24", "2023-09-30"], *INCOME]
    assert_right(read(Balance_sheet=[YEARS, *BALANCE], Income=income), income[0][1:])


def test_the_profit_within_equity_is_not_the_income_statements(read):
    equity = [["Capital", 4110, 4460], ["Net income", 600, 700]]
    balance = [YEARS, *BALANCE[:-2], *equity, *BALANCE[-2:]]
    assert_right(read(Balance_sheet=balance, Income=[YEARS, *INCOME]))


def test_borrowing_within_the_cash_flows_is_no_debt(read):
    flows = [["Borrowings", 70, 400], ["Dividends", -30, -40], ["CFFF", 40, 360]]
    assert read([YEARS, *INCOME, *flows])["debt"].isna().all()


def test_a_table_of_statements_is_found_behind_other_sheets(read):
    labels, *years = zip(*LINES, strict=True)
    table = [
        ["Company", "Year", *labels],
        *(["Acme", 2022 + at, *row] for at, row in enumerate(years)),
    ]
    about = [["Topic", "Text"], *([f"Point {at}", "Some words"] for at in range(30))]
    assert read(About=about, Figures=table)["revenue"].tolist() == [8740, 9390]


def test_formulas_that_were_never_calculated_are_not_zeros(read):
    rows = [
        [label, "=1+1", "=2+2"] if label == "Operating profit" else [label, *x]
        for label, *x in LINES
    ]
    with pytest.raises(InputError, match="'Operating profit' in sheet 'Acme' is a formula"):
        read(Acme=[YEARS, *rows])
    assert_right(read(Acme=[YEARS, *LINES], Summary=[YEARS, *rows[-5:-2]]))


def test_revenue_that_grows_by_an_exact_rate_is_a_forecast(read):
    ratios = read(
        [
            [*YEARS, 2024],
            *([*row, row[2] * 11 / 10] for row in BALANCE),
            ["Revenue", 8741, 9391, 10330.1],
        ]
    )
    assert ratios["revenue"].tolist() == [8741, 9391]
    assert says(ratios, "grows by an exact rate")


def test_nine_months_come_before_their_last_quarter(read):
    spans = ["", "Three Months Ended September 30,", "", "Nine Months Ended September 30,"]
    ratios = read([spans, [*YEARS, 2022, 2023], *([label, 1, 2, a, b] for label, a, b in INCOME)])
    assert ratios["period_end"].astype(str).tolist() == ["2022-09-30", "2023-09-30"]
    assert ratios["revenue"].iloc[-1] == 9390 * 12 / 9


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


@pytest.mark.parametrize("code", ["company_id", "house"])
def test_files_are_joined_on_their_codes_and_not_on_row_numbers(code):
    keys = {code: ["A", "A", "B", "B"], "year": [2022, 2023] * 2}
    balance = pd.DataFrame({"id": [1, 2, 3, 4], **keys, "Total assets": [10, 20, 30, 40]})
    income = pd.DataFrame({**keys, "Revenue": [11, 21, 31, 41]})[::-1].reset_index(drop=True)
    ratios = derive_ratios(balance.drop(columns="id"), income)
    assert (ratios["revenue"] - ratios["total_assets"]).tolist() == [1] * 4
    if code == "company_id":
        ratios = derive_ratios(balance, income.assign(id=[1, 2, 3, 4]))
        assert (ratios["revenue"] - ratios["total_assets"]).tolist() == [1] * 4


def test_files_of_numbered_quarters_are_joined():
    keys = {"ticker": "A", "year": [2022] * 4 + [2023], "quarter": [1, 2, 3, 4, 1]}
    balance = pd.DataFrame(keys | {"Total assets": 900})
    income = pd.DataFrame(keys | {"Revenue": [100, 90, 110, 100, 120]})
    assert derive_ratios(balance, income)["revenue"].tolist()[3:] == [400, 420]


def test_copies_of_one_form_are_firms_however_little_of_it_is_known(read):
    other = [YEARS, *([label, a + 1, b + 1] for label, a, b in INCOME[2:])]
    assert read(Alder=[YEARS, *INCOME[2:]], Birch=other)["firm"].nunique() == 2


def test_a_sum_that_equals_the_assets_is_the_other_side(read):
    assert_right(read([YEARS, *INCOME, *BALANCE[:-1], ["TL + E", 9620, 10410]]))


def test_a_total_of_profit_and_working_capital_is_the_operating_cash_flow(read):
    flows = [INCOME[-1], ["Depreciation", 300, 320], ["Working capital", -50, -70]]
    ratios = read([YEARS, *LINES, ["Funds"], *flows, ["Total", 900, 1000]])
    assert ratios["operating_cash_flow"].tolist() == [900, 1000]


def test_fiscal_quarters_end_on_the_days_that_stand_above_some(read):
    head = [["", "", "2022-12-31", "2023-04-01", ""], ["", "Q123", "Q223", "Q323", "Q423"]]
    ratios = read([*head, *([label, a, a, a, b] for label, a, b in BALANCE)])
    ends = ["2022-09-30", "2022-12-31", "2023-04-01", "2023-06-30"]
    assert ratios["period_end"].astype(str).tolist() == ends


@pytest.mark.parametrize("dates", [[31122022, 30062023], ["FY22 Q4", "2Q FY23"]])
def test_rows_are_dated_by_bare_digits_or_fiscal_quarters(dates):
    ratios = derive_ratios(pd.DataFrame({"firm": "A", "Date": dates, "Total assets": [9, 10]}))
    assert ratios["Date"].astype(str).tolist() == ["2022-12-31", "2023-06-30"]


def test_a_year_above_several_days_is_not_what_each_covers(read):
    head = [["", *[2023] * 4], ["", "March 31", "June 30", "September 30", "December 31"]]
    rows = [["Revenue", 100, 90, 110, 105], ["Total assets", *[900] * 4]]
    assert read([*head, *rows])["revenue"].iloc[-1] == 405


@pytest.mark.parametrize(
    "heading", ["{0}0101-{0}1231", "{0}.01.01 ~ {0}.12.31", "01/01/{0}-31/12/{0}"]
)
def test_flows_headed_by_their_first_and_last_day(read, heading):
    days = ["", heading.format(2022), heading.format(2023)]
    assert_right(read(BS=[YEARS, *BALANCE], IS=[days, *INCOME]))


def test_an_income_statement_without_periods_is_named(read):
    ratios = read(BS=[YEARS, *BALANCE], IS=[["", "Then", "Now"], *INCOME])
    assert says(ratios, "Sheet 'IS' is left out")


def test_a_footer_gives_the_years_last_month(read):
    ratios = read([YEARS, *LINES, ["Fiscal year ends in Jun 30 | USD"]])
    assert_right(ratios, ["2022-06-30", "2023-06-30"])


def test_growth_under_the_same_labels_is_no_amount(read):
    growth = [[label, 12.5, 35.9] for label in ("Total revenue", "Cost of sales", "Net income")]
    growth += [["Operating profit", 4.5, 14.4]]
    assert_right(read([YEARS, *LINES, ["Annual growth"], *growth]))


def test_twelve_months_above_the_cash_flows_hold_for_the_income_too(read):
    days = ["", "2021-12-31", "2022-12-31", "2023-09-30"]
    balance, income = ([[label, x, x, y] for label, x, y in rows] for rows in (BALANCE, INCOME))
    headed = [f"12 months {day}" if day else "" for day in days]
    cash = [headed, ["Cash flow from operations", 700, 800, 900], ["Capex", 70, 80, 90]]
    ratios = read(BS=[days, *balance], IS=[days, *income], CF=cash)
    assert ratios["revenue"].tolist() == [8740, 8740, 9390]


def test_segments_that_count_revenue_otherwise_add_no_year(read):
    segments = [["", 2021, 2022, 2023], ["Total revenues", 9000, 9500, 9390]]
    segments += [[label, 1, 2, 3] for label in ("Total operating income", "Total interest expense")]
    assert_right(read(BS=[YEARS, *BALANCE], IS=[YEARS, *INCOME], Segments=segments))


@pytest.mark.parametrize(
    ("heads", "last"),
    [
        (["22-Mar", "23-Mar"], "03-31"),
        (["2022.03", "2023.03"], "03-31"),
        (["FY2022/3", "FY2023/3"], "03-31"),
        (["X2022", "X2023"], "12-31"),
        (["22A", "23A"], "12-31"),
        (["Year2022", "Year2023"], "12-31"),
        (["'22", "'23"], "12-31"),
        (["21-22", "22-23"], "12-31"),
        (["30/06/2565", "30/06/2566"], "06-30"),
        (["('2022-06-30', '12M')", "('2023-06-30', '12M')"], "06-30"),
    ],
)
def test_rarer_forms_of_a_period(read, heads, last):
    assert_right(read([["", *heads], *LINES]), [f"2022-{last}", f"2023-{last}"])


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


def test_the_group_comes_before_the_parent_company(read):
    halves = [[label, a / 2, b / 2] for label, a, b in LINES]
    assert_right(read(Standalone=[YEARS, *halves], Consolidated=[YEARS, *LINES]))


def test_a_trailing_year_after_the_last_whole_one_is_kept(read):
    days = ["Dec-31-2021", "Dec-31-2022", "Sep-30-2023"]
    heads = [f"12 months\n{days[0]}", f"12 months\n{days[1]}", f"LTM\n12 months\n{days[2]}"]
    balance, income = ([[label, a - 9, a, b] for label, a, b in own] for own in (BALANCE, INCOME))
    ratios = read(Income_Statement=[["", *heads], *income], Balance_Sheet=[["", *days], *balance])
    assert_right(ratios[1:], ["2022-12-31", "2023-09-30"])


def test_a_page_pasted_into_one_column(read):
    assert_right(read(Sheet1=[[cell] for row in [["Item", 2022, 2023], *LINES] for cell in row]))


@pytest.mark.parametrize("form", ["? {:,}", "Rs.{:,}", "{} zł"])
def test_a_table_whose_amounts_each_name_their_currency(read, form):
    columns = [[label, form.format(a), form.format(b)] for label, a, b in LINES]
    assert_right(read([*zip(["period_end", 2022, 2023], *columns, strict=True)]))


def test_a_year_that_only_the_income_has_ends_as_the_others_do(read):
    income = [["", 2021, 2022, 2023], *([label, a - 9, a, b] for label, a, b in INCOME)]
    ratios = read(IS=income, BS=[["", "2022-01-31", "2023-01-31"], *BALANCE])
    assert ratios["period_end"].astype(str).tolist() == ["2021-01-31", "2022-01-31", "2023-01-31"]


def test_numbered_sheets_name_no_firm(read):
    ratios = read(
        **{"01. Historical IS": [YEARS, *INCOME], "2b - Projection BS": [YEARS, *BALANCE]}
    )
    assert ratios["firm"].tolist() == ["Acme", "Acme"]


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


def longer(rows):
    return [[label, a - 9, a, b] for label, a, b in rows]


def test_todays_capitalization_is_of_no_period(read):
    today = [["Current capitalization"], ["Share price", 9], ["Market cap", 900], ["Other", 5]]
    ratios = read([["", 2021, 2022, 2023], *longer(LINES), *today])
    assert_right(ratios[1:])
    assert ratios["market_value"].isna().all()


def test_the_dates_of_later_filings_are_left_out(read):
    ratios = read([["", 2021, 2022, 2023], ["Filing Date", *["2024-02-27"] * 3], *longer(LINES)])
    assert (ratios["public_date"] == "2024-02-27").tolist() == [False, False, True]
    assert says(ratios, "are of later filings")


def test_a_balance_sheet_in_rounded_percentages_is_left_out(read):
    shares = [[label, *[round(a / 96.2, 2)] * 3] for label, a, _ in BALANCE]
    years = ["", 2021, 2022, 2023]
    assert read([years, *longer(INCOME), years, *shares])["total_assets"].isna().all()


def test_two_views_of_a_balance_sheet_are_one_firms(read):
    assert_right(read(BS_one=[YEARS, *BALANCE], BS_two=[YEARS, *BALANCE], IS_one=[YEARS, *INCOME]))


def test_an_appendix_that_repeats_one_firms_profit_is_no_firm(read):
    other = [[label, 2 * a, 2 * b] for label, a, b in LINES]
    ratios = read(Acme=[YEARS, *LINES], Bolt=[YEARS, *other], Appendix=[YEARS, *INCOME[2:]])
    assert ratios["firm"].unique().tolist() == ["Acme", "Bolt"]


def test_a_year_and_its_part_date_the_rows():
    parts = pd.DataFrame({"report_year": 2022, "report_period": ["Q1", "HY", "Q3", "FY"]})
    balance = parts.assign(firm="A", total_assets=900, total_liabilities=500)
    ratios = derive_ratios(balance, parts.assign(firm="A", revenue=[100, 210, 320, 450]))
    assert ratios.set_index("period_end")["revenue"]["2022-12-31"] == 450
    assert len(ratios) == 4


def test_months_that_excel_took_for_days_with_one_put_right(read):
    heads = ["2021-03-21", "2024-03-22", "2024-03-23"]
    assert_right(read([["", *heads], *longer(LINES)])[1:], ["2022-03-31", "2023-03-31"])


@pytest.mark.parametrize("gap", [[], [""]])
def test_dated_quarters_beside_dated_years_are_left_out(read, gap):
    quarters = ["2023-03-31", "2023-06-30", "2023-09-30", "2023-12-31"]
    rows = [[*row, *gap, *[row[2] // 4] * 4] for row in LINES]
    assert_right(read([["", "2022-12-31", "2023-12-31", *gap, *quarters], *rows]))


def test_years_of_income_long_after_the_last_balance_sheet_are_forecasts(read):
    income = [["", *range(2015, 2020)], *([*row, 9501, 9602, 9703] for row in INCOME)]
    assert_right(read(IS=income, BS=[["", 2015, 2016], *BALANCE]), ["2015-12-31", "2016-12-31"])


def test_statements_that_share_no_period_say_so(read):
    assert says(read(IS=[YEARS, *INCOME], BS=[["", 2020, 2021], *BALANCE]), "share no period")


def test_statements_that_cannot_be_paired_say_so(read):
    other = [[label, 2 * a, 2 * b] for label, a, b in LINES]
    ratios = read(Acme=[YEARS, *other], Bolt=[YEARS, *BALANCE], Crux=[YEARS, *INCOME])
    assert says(ratios, "'Bolt' has no income statement, and 'Crux' no balance sheet")


def test_quarters_under_excels_day_numbers_are_a_block_of_their_own(read):
    quarters = [["Report Date", 45016, 45107, 45199], ["EBITDA", 301, 302, 303]]
    ratios = read([["Report Date", 2021, 2022, 2023], *longer(LINES), ["Quarters"], *quarters])
    assert_right(ratios[1:])
    assert 303 not in ratios["ebitda"].tolist()


def test_a_panel_of_key_figures_beside_a_spread_names_no_firms(read):
    panel = [["Company name", ""], ["Share price", ""], ["EPS", ""]]
    view = beside(panel, [YEARS, *INCOME[:2]])
    view = [[row[0], 5, *row[2:]] if at else row for at, row in enumerate(view)]
    assert_right(read(Data=[YEARS, *LINES], Dashboard=view))


def test_a_year_of_weeks_that_starts_on_a_months_last_day(read):
    heads = ["2006-10-01 to 2007-09-29", "2007-09-30 to 2008-09-27"]
    assert_right(read([["", *heads], *LINES]), ["2007-09-29", "2008-09-27"])


def test_a_trailing_year_may_be_headed_as_the_last_whole_one(read):
    rows = [[label, a - 20, a - 9, a, b, b + 7] for label, a, b in LINES]
    ratios = read([["", 2020, 2021, 2022, 2023, 2023], *rows])
    assert_right(ratios[2:])
    assert says(ratios, "Second columns of a period are left out: 2023.")


@pytest.mark.parametrize("heads", [["2022-06-01", "2023-06-30"], ["June 31 2022", "31 Jun 2023"]])
def test_a_slip_in_a_months_last_day(read, heads):
    assert_right(read([["", *heads], *LINES]), ["2022-06-30", "2023-06-30"])


def test_a_fault_in_a_sheet_that_is_not_needed_is_noted(read):
    ratios = read(Venture=[["", "01/02/2022", "03/04/2023"], *LINES], Acme=[YEARS, *LINES])
    assert_right(ratios)
    assert says(ratios, "Sheet 'Venture' is left out")


def test_another_column_may_say_that_a_row_is_a_rate(read):
    rows = [[label, "", a, b] for label, a, b in LINES]
    ratios = read([["", "Topic", 2022, 2023], *rows, ["EBITDA", "Yearly growth", 0.12, 0.25]])
    assert not (ratios["ebitda"] < 1).any()


def test_one_years_growth_may_be_round_by_chance(read):
    ratios = read([["", 2021, 2022, 2023], *longer(BALANCE), ["Revenue", 10501, 12340, 13574]])
    assert len(ratios) == 3


def test_a_spread_with_other_figures_is_not_said_to_repeat(read):
    other = [[label, 2 * a, 2 * b] for label, a, b in INCOME]
    assert says(read(Acme=[YEARS, *LINES], Bolt=[YEARS, *other]), "Spreads that differ from")


def test_years_typed_into_cells_for_dates(read):
    assert_right(read([["", "1905-07-14", "1905-07-15"], *LINES]))


def test_a_column_whose_period_was_forgotten_is_named(read):
    assert says(
        read([[*YEARS, ""], *([*row, row[2]] for row in LINES)]), "since no period heads it"
    )


def test_cash_flows_and_a_market_value_for_the_latest_year_alone(read):
    latest = [["Operating cash flow", 800], ["Capex", 300], ["Market value", 9000]]
    ratios = read(
        [["", 2023, 2022, 2021], *([x, c, b, a] for x, a, b, c in longer(LINES)), *latest]
    )
    assert ratios[["operating_cash_flow", "market_value"]].iloc[-1].tolist() == [800, 9000]


def test_a_small_firm_in_millions_is_no_view_in_shares(read):
    rows = [[label, round(a / 20000, 3), round(b / 20000, 3)] for label, a, b in LINES]
    assert len(read([["Firm", "Acme"], ["Unit", "millions"], YEARS, *rows])) == 2
