"""Workbooks as analysts and EDGAR make them, and readings that must not pass in silence."""

import numpy as np
import pandas as pd
import pytest

from acme import says
from creditrs import derive_ratios

BALANCE = [["Total assets", 1000, 1200], ["Total liabilities", 600, 700], ["Equity", 400, 500]]
INCOME = [["Revenue", 900, 950], ["EBIT", 90, 95], ["Net income", 50, 60]]
YEARS = ["", 2022, 2023]


def filing(*periods):
    """Make a filing whose income statement has these months and ends, and a note in thousands."""
    months, ends = zip(*periods, strict=True)
    return {
        "Cover": [["Document and Entity Information"], ["Entity Registrant Name", "Acme Inc"]],
        "Sheet": [
            ["Balance Sheets (USD $)", "Dec. 31, 2022", "Dec. 31, 2023"],
            BALANCE[0],
            ["Total stockholdersâ€™ equity", 400, 500],
        ],
        "Operations": [
            ["Statements of Operations (USD $)", *(f"{n} Months Ended" for n in months)],
            ["", *ends],
            *([*row, 5000][: len(ends) + 1] for row in INCOME),
        ],
        "Segments": [["Segments"], ["$ in thousands", 2021], ["Total assets", 1], ["Revenue", 2]],
    }


def test_a_filing_is_read_from_its_statements_alone(read):
    periods = [(12, "Dec. 31, 2022"), (12, "Dec. 31, 2023"), (82, "Dec. 31, 2023")]
    ratios = read(**filing(*periods))
    assert ratios[["revenue", "equity"]].to_numpy().tolist() == [[900, 400], [950, 500]]


def test_the_short_period_of_a_new_fiscal_year_is_scaled(read):
    ratios = read(**filing((10, "Dec. 31, 2022"), (12, "Dec. 31, 2023")))
    assert ratios["revenue"].tolist() == [1080, 950]
    assert says(ratios, "scaled")


def test_a_models_computed_years_are_forecasts(read):
    rows = [[*row, row[2] * 1.0312345, row[2] * 1.0712345] for row in BALANCE + INCOME]
    ratios = read(Model=[[*YEARS, 2024, 2025], *rows])
    assert ratios["period_end"].dt.year.tolist() == [2022, 2023]
    assert says(ratios, "from 2024-12-31 are left out as forecasts")
    converted = [[label, *(x / 1.0712345 for x in figures)] for label, *figures in rows]
    assert len(read(Model=[[*YEARS, 2024, 2025], *converted])) == 4


def test_a_heading_of_forecasts_holds_for_the_columns_after_it(read):
    rows = [[*row, 1, 2] for row in BALANCE]
    assert len(read(Model=[["", "Actual", "", "Forecast", ""], [*YEARS, 2024, 2025], *rows])) == 2


def test_plans_are_left_out_with_a_note_unless_they_are_all(read):
    plan = [["", 2024, 2025], *INCOME]
    ratios = read(Acme=[YEARS, *BALANCE, *INCOME], DCF=plan)
    assert len(ratios) == 2
    assert says(ratios, "plans are left out: 'DCF'")
    assert len(read(Cover=[["Acme"]], Valuation=[YEARS, *BALANCE])) == 2


def test_excels_day_numbers_head_a_spread(read):
    ratios = read(Acme=[["", 45016, 45382], *BALANCE])
    assert ratios["period_end"].astype(str).tolist() == ["2023-03-31", "2024-03-31"]


def test_a_models_sheet_is_of_the_firm_whose_history_it_repeats(read):
    spread = [YEARS, *BALANCE, *INCOME]
    assert read(Historical_Data=spread, Ours=spread)["firm"].tolist() == ["Acme", "Acme"]


TYPED = [
    ["Current assets"], ["Cash", 100, 200], ["Stock", 300, 300], ["", 400, 500],
    ["Total assets", 1000, 1200],
    ["Current liabilities"], ["Trade payables", 150, 180], ["Accruals", 50, 20],
    ["Total current liabilitites", 200, 200],
    ["Debt", 300, 350], ["5.25% senior notes", 100, 150], ["Total liabilitites", 600, 700],
    ["Owners' share", 340, 430], ["Minority interest", 60, 70],
    ["Total shareholders' equity", 400, 500],
]  # fmt: skip


def test_a_typed_sheet_is_read_by_its_sums(read):
    memo = [YEARS, *INCOME, ["Total current assets", 400, 500], ["Loans", 400, 500]]
    row = read(Balance_sheet=[YEARS, *TYPED], Income=memo).iloc[-1]
    assert row[["current_liabilities", "debt", "total_liabilities"]].tolist() == [200, 500, 700]
    without = [line for line in TYPED if line[0] != "Total liabilitites"]
    row = read(Balance_sheet=[YEARS, *without]).iloc[-1]
    assert row[["current_assets", "total_liabilities"]].tolist() == [500, 700]


def test_of_two_totals_of_revenue_the_whole_is_taken(read):
    sales = [["Total net sales", 800, 840], ["Fees", 100, 110], ["Total revenues", 900, 950]]
    assert read(Acme=[YEARS, *sales, *BALANCE])["revenue"].tolist() == [900, 950]


def test_a_firm_with_only_current_liabilities_has_no_long_term_debt():
    lines = {"total_assets": 9, "total_liabilities": 5, "current_liabilities": 5}
    assert derive_ratios(pd.DataFrame([lines | {"short_term_debt": 2}]))["debt"].tolist() == [2]


def test_zeros_for_both_parts_of_a_debt_are_gaps():
    lines = {"total_assets": 9, "short_term_debt": 0, "long_term_debt": 0, "debt": [4, 0]}
    np.testing.assert_array_equal(derive_ratios(pd.DataFrame(lines))["long_term_debt"], [np.nan, 0])


@pytest.mark.parametrize(
    ("change", "doubt"),
    [
        ({"equity": 100}, "the balance sheet does not balance"),
        ({"debt": 550}, "debt is more than its short-term part"),
        ({"revenue": 0.9, "ebit": 0.09}, "different units"),
        ({"revenue": 900_000}, "different units"),
    ],
)
def test_a_row_that_does_not_add_up_says_so(change, doubt):
    sound = {"total_assets": 1000, "total_liabilities": 600, "current_liabilities": 200,
             "short_term_debt": 50, "debt": 300, "equity": 400, "revenue": 900,
             "ebit": 90}  # fmt: skip
    doubts = derive_ratios(pd.DataFrame([sound, sound | change]))["doubt"]
    assert pd.isna(doubts.iloc[0])
    assert doubt in doubts.iloc[1]


@pytest.mark.parametrize("yearly", ["annual", "TTM"])
def test_files_that_hold_years_and_quarters_are_joined(yearly):
    ends = pd.date_range("2022-03-31", periods=5, freq="QE")
    keys = {"symbol": "A", "fiscal_date": [*ends, ends[3]]}
    kinds = [*["quarterly"] * 5, yearly]
    balance = pd.DataFrame(keys | {"report_type": kinds, "totalAssets": 900, "totalEquity": 300})
    revenue = [100, 110, 120, 130, 140, 460]
    income = pd.DataFrame(keys | {"report_type": kinds, "totalRevenue": revenue, "netIncome": 9})
    ratios = derive_ratios(balance if yearly == "annual" else balance[:5], income)
    found = ratios.sort_values("fiscal_date")["revenue"]
    np.testing.assert_array_equal(found, [np.nan, np.nan, np.nan, 460, 500])


def test_a_sheet_for_each_year_is_one_firms(read):
    years = {f"FY{YEARS[j]}": [[row[0], row[j]] for row in (YEARS, *BALANCE)] for j in (1, 2)}
    assert read(**years)["firm"].tolist() == ["Acme", "Acme"]


def test_another_sheet_adds_no_periods_among_those_of_the_statement(read):
    other = [["", "2022-05-31", "2023-05-31"], *BALANCE]
    assert len(read(Balance_sheet=[YEARS, *BALANCE], As_reported=other)) == 2


def test_a_figure_per_share_is_no_line(read):
    loss = [["Net loss", -50, -60], ["Net loss (in dollars per share)", -0.5, -0.6]]
    assert read(Acme=[YEARS, *BALANCE, *loss])["net_income"].tolist() == [-50, -60]


def test_an_ebit_after_interest_gets_it_back(read):
    below = [["Interest expense", 10, 10], ["Income tax", 40, 25]]
    assert read(Acme=[YEARS, *INCOME, *below])["ebit"].tolist() == [100, 95]


def test_files_of_rows_are_named_after_their_firms(tmp_path):
    for firm, times in (("AMZN", 1), ("NFLX", 2)):
        for name, rows in (("balance_sheet", BALANCE), ("income_statement", INCOME)):
            lines = {label: np.multiply(figures, times) for label, *figures in rows}
            ends = {"date": ["2022-12-31", "2023-12-31"]}
            pd.DataFrame(ends | lines).to_csv(tmp_path / f"{firm}_{name}.csv", index=False)
    found = derive_ratios(tmp_path).groupby("firm")[["total_assets", "revenue"]].last()
    assert found.T.to_dict("list") == {"AMZN": [1200, 950], "NFLX": [2400, 1900]}


def test_debt_raised_above_the_balance_sheet_is_no_borrowing(read):
    flows = [["Operating cash flow", 70, 80], ["Debt, net", 30, 100]]
    assert read(Acme=[YEARS, *flows, *TYPED])["debt"].tolist() == [400, 500]


@pytest.mark.parametrize(
    ("label", "item"),
    [
        ("Accounts receivable, net of allowance of $5,000", "receivables"),
        ("Accounts receivable, net of allowance of $1.2 million", "receivables"),
        ("Total Books-A-Million stockholders' equity", "equity"),
    ],
)
def test_an_amount_or_a_name_in_a_label_is_no_unit(read, label, item):
    ratios = read(Acme=[["USD millions", 2022, 2023], BALANCE[0], [label, 40, 50]])
    assert ratios[item].tolist() == [40, 50]
    ratios = read(Acme=[["USD thousands", 2022, 2023], BALANCE[0], [label, 40, 50]])
    assert ratios[item].tolist() == [40, 50]


def test_statements_in_different_units_are_converted(read):
    sheets = filing((12, "Dec. 31, 2022"), (12, "Dec. 31, 2023"))
    sheets["Sheet"][0][0] += " $ in Thousands"
    assert read(**sheets)["revenue"].tolist() == [0.9, 0.95]


def test_an_equity_that_equals_the_assets_is_the_closing_total(read):
    closing = ["Total and stockholders' equity", 1000, 1200]
    assert read(Acme=[YEARS, *TYPED, closing])["equity"].tolist() == [400, 500]


def test_a_long_sheet_of_prices_does_not_hide_the_spread(read):
    prices = [["Day", "Price"], *([day, 10 + day] for day in range(600))]
    assert len(read(Prices=prices, Acme=[YEARS, *BALANCE])) == 2


def test_a_row_above_the_dates_may_say_that_a_column_is_a_quarter(read):
    head = [["Fiscal Period", "Q4"], ["Source", "x"], ["Report Date", "2022-12-31"]]
    lines = [row[:2] for row in BALANCE + INCOME]
    ratios = read(Acme=[*head, ["Restated Date", "2023-02-03"], *lines])
    assert ratios[["period_end", "revenue"]].iloc[0].tolist() == [pd.Timestamp(2022, 12, 31), 3600]


def test_a_trailing_year_may_repeat_the_last_one(read):
    head = [
        ["", "2022-12-31_FY", "2023-12-31_FY", "2023-12-31"],
        ["periodType", "12M", "12M", "TTM"],
    ]
    assert read(Acme=[*head, *([*row, row[2]] for row in INCOME)])["revenue"].tolist() == [900, 950]


@pytest.mark.parametrize(
    ("name", "n_firms"),
    [("Budget_Rent", 2), ("LBO_Holdings", 2), ("Budget", 1), ("Acme_Budget", 1), ("Worst_case", 1)],
)
def test_a_firm_may_be_named_like_a_plan(read, name, n_firms):
    doubled = [[label, *(2 * x for x in figures)] for label, *figures in BALANCE + INCOME]
    ratios = read(Acme=[YEARS, *BALANCE, *INCOME], **{name: [YEARS, *doubled]})
    assert ratios["firm"].nunique() == n_firms
    assert len(ratios) == 2 * n_firms
