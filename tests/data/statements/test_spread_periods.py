"""How a spread's periods are dated, and what its flows cover."""

import pandas as pd
import pytest

from acme import (
    BALANCE,
    INCOME,
    LINES,
    YEARS,
    assert_right,
    is_total,
    longer,
    says,
)
from creditrs import derive_ratios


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


def test_quarters_are_read_where_only_they_have_balance_sheets(read):
    head = ["", "Q123", "Q223", "Q323", "Q423", "", 2022, 2023]
    income = [[label, *[b / 4] * 4, "", a, b] for label, a, b in INCOME]
    ratios = read([head, *income, *([label, a, a, a, b] for label, a, b in BALANCE)])
    assert_right(ratios.tail(1), ["2023-12-31"])


def test_a_statement_with_last_days_dates_one_with_years(read):
    income = [["", "2022-09-24", "2023-09-30"], *INCOME]
    assert_right(read(Balance_sheet=[YEARS, *BALANCE], Income=income), income[0][1:])


def test_nine_months_come_before_their_last_quarter(read):
    spans = ["", "Three Months Ended September 30,", "", "Nine Months Ended September 30,"]
    ratios = read([spans, [*YEARS, 2022, 2023], *([label, 1, 2, a, b] for label, a, b in INCOME)])
    assert ratios["period_end"].astype(str).tolist() == ["2022-09-30", "2023-09-30"]
    assert ratios["revenue"].iloc[-1] == 9390 * 12 / 9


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


def test_twelve_months_above_the_cash_flows_hold_for_the_income_too(read):
    days = ["", "2021-12-31", "2022-12-31", "2023-09-30"]
    balance, income = ([[label, x, x, y] for label, x, y in rows] for rows in (BALANCE, INCOME))
    headed = [f"12 months {day}" if day else "" for day in days]
    cash = [headed, ["Cash flow from operations", 700, 800, 900], ["Capex", 70, 80, 90]]
    ratios = read(BS=[days, *balance], IS=[days, *income], CF=cash)
    assert ratios["revenue"].tolist() == [8740, 8740, 9390]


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


def test_a_trailing_year_after_the_last_whole_one_is_kept(read):
    days = ["Dec-31-2021", "Dec-31-2022", "Sep-30-2023"]
    heads = [f"12 months\n{days[0]}", f"12 months\n{days[1]}", f"LTM\n12 months\n{days[2]}"]
    balance, income = ([[label, a - 9, a, b] for label, a, b in own] for own in (BALANCE, INCOME))
    ratios = read(Income_Statement=[["", *heads], *income], Balance_Sheet=[["", *days], *balance])
    assert_right(ratios[1:], ["2022-12-31", "2023-09-30"])


def test_a_year_that_only_the_income_has_ends_as_the_others_do(read):
    income = [["", 2021, 2022, 2023], *([label, a - 9, a, b] for label, a, b in INCOME)]
    ratios = read(IS=income, BS=[["", "2022-01-31", "2023-01-31"], *BALANCE])
    assert ratios["period_end"].astype(str).tolist() == ["2021-01-31", "2022-01-31", "2023-01-31"]


def test_todays_capitalization_is_of_no_period(read):
    today = [["Current capitalization"], ["Share price", 9], ["Market cap", 900], ["Other", 5]]
    ratios = read([["", 2021, 2022, 2023], *longer(LINES), *today])
    assert_right(ratios[1:])
    assert ratios["market_value"].isna().all()


def test_the_dates_of_later_filings_are_left_out(read):
    ratios = read([["", 2021, 2022, 2023], ["Filing Date", *["2024-02-27"] * 3], *longer(LINES)])
    assert (ratios["public_date"] == "2024-02-27").tolist() == [False, False, True]
    assert says(ratios, "are of later filings")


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


def test_statements_that_share_no_period_say_so(read):
    assert says(read(IS=[YEARS, *INCOME], BS=[["", 2020, 2021], *BALANCE]), "share no period")


def test_quarters_under_excels_day_numbers_are_a_block_of_their_own(read):
    quarters = [["Report Date", 45016, 45107, 45199], ["EBITDA", 301, 302, 303]]
    ratios = read([["Report Date", 2021, 2022, 2023], *longer(LINES), ["Quarters"], *quarters])
    assert_right(ratios[1:])
    assert 303 not in ratios["ebitda"].tolist()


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
