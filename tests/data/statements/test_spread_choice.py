"""Which of a firm's sheets and years are read, joined or left out."""

import pandas as pd
import pytest

from acme import (
    BALANCE,
    INCOME,
    LINES,
    YEARS,
    assert_right,
    beside,
    longer,
    says,
)
from creditrs import derive_ratios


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


def test_a_table_of_statements_is_found_behind_other_sheets(read):
    labels, *years = zip(*LINES, strict=True)
    table = [
        ["Company", "Year", *labels],
        *(["Acme", 2022 + at, *row] for at, row in enumerate(years)),
    ]
    about = [["Topic", "Text"], *([f"Point {at}", "Some words"] for at in range(30))]
    assert read(About=about, Figures=table)["revenue"].tolist() == [8740, 9390]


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


def test_segments_that_count_revenue_otherwise_add_no_year(read):
    segments = [["", 2021, 2022, 2023], ["Total revenues", 9000, 9500, 9390]]
    segments += [[label, 1, 2, 3] for label in ("Total operating income", "Total interest expense")]
    assert_right(read(BS=[YEARS, *BALANCE], IS=[YEARS, *INCOME], Segments=segments))


def test_the_group_comes_before_the_parent_company(read):
    halves = [[label, a / 2, b / 2] for label, a, b in LINES]
    assert_right(read(Standalone=[YEARS, *halves], Consolidated=[YEARS, *LINES]))


def test_numbered_sheets_name_no_firm(read):
    ratios = read(
        **{"01. Historical IS": [YEARS, *INCOME], "2b - Projection BS": [YEARS, *BALANCE]}
    )
    assert ratios["firm"].tolist() == ["Acme", "Acme"]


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


def test_years_of_income_long_after_the_last_balance_sheet_are_forecasts(read):
    income = [["", *range(2015, 2020)], *([*row, 9501, 9602, 9703] for row in INCOME)]
    assert_right(read(IS=income, BS=[["", 2015, 2016], *BALANCE]), ["2015-12-31", "2016-12-31"])


def test_statements_that_cannot_be_paired_say_so(read):
    other = [[label, 2 * a, 2 * b] for label, a, b in LINES]
    ratios = read(Acme=[YEARS, *other], Bolt=[YEARS, *BALANCE], Crux=[YEARS, *INCOME])
    assert says(ratios, "'Bolt' has no income statement, and 'Crux' no balance sheet")


def test_a_panel_of_key_figures_beside_a_spread_names_no_firms(read):
    panel = [["Company name", ""], ["Share price", ""], ["EPS", ""]]
    view = beside(panel, [YEARS, *INCOME[:2]])
    view = [[row[0], 5, *row[2:]] if at else row for at, row in enumerate(view)]
    assert_right(read(Data=[YEARS, *LINES], Dashboard=view))


def test_a_fault_in_a_sheet_that_is_not_needed_is_noted(read):
    ratios = read(Venture=[["", "01/02/2022", "03/04/2023"], *LINES], Acme=[YEARS, *LINES])
    assert_right(ratios)
    assert says(ratios, "Sheet 'Venture' is left out")


def test_one_years_growth_may_be_round_by_chance(read):
    ratios = read([["", 2021, 2022, 2023], *longer(BALANCE), ["Revenue", 10501, 12340, 13574]])
    assert len(ratios) == 3


def test_a_spread_with_other_figures_is_not_said_to_repeat(read):
    other = [[label, 2 * a, 2 * b] for label, a, b in INCOME]
    assert says(read(Acme=[YEARS, *LINES], Bolt=[YEARS, *other]), "Spreads that differ from")


def test_a_small_firm_in_millions_is_no_view_in_shares(read):
    rows = [[label, round(a / 20000, 3), round(b / 20000, 3)] for label, a, b in LINES]
    assert len(read([["Firm", "Acme"], ["Unit", "millions"], YEARS, *rows])) == 2
