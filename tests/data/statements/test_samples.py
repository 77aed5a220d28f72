"""Small made-up files, each of which stands for a kind of fault that real files have shown."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from python_calamine import CalamineWorkbook
from xlsxwriter import Workbook

from creditrs import InputError, derive_ratios, infer_spec, read_table, score_table
from creditrs.cli import main
from creditrs.credit.items import MAIN_ITEMS
from creditrs.data.dataset import load_dataset
from creditrs.data.labels import RatingTarget
from creditrs.data.statements.template import FORM, lay_spread
from small_models import statement_model, statements
from statement_layouts import annual, compustat, write_workbook

SAMPLES = Path(__file__).parent / "samples"
# The figures of each sample's rows, by firm and then by date. Empty cells are not listed.
RIGHT = {
    "half_year_balance": {"revenue": [406, 414, 422], "total_assets": [1000] * 4},
    "halves_split.csv": {"revenue": [420, 424, 428, 434, 440]},
    "annual_plus_quarter.csv": {"revenue": [5443.2, 5264.4, 5637.4]},
    "spread_with_quarter.csv": {"revenue": [900, 950]},
    "report_date.csv": {"revenue": [406, 410, 414, 418, 422]},
    "bare_total.csv": {"equity": [100, -100], "total_liabilities": [850, 1100]},
    "revolver_dropped.xlsx": {"debt": [220], "short_term_debt": [175]},
    "deferred_tax": {"roe": [50 / 350, 0.16]},
    "sec_tags": {
        "revenue": [1e9, 1e9], "ebitda": [240e6, 240e6], "interest": [30e6, 30e6], "capex": [80e6],
    },
    "profit_sheet": {"ni_at": [50 / 900, 0.06]},
    "tax_alone.csv": {"tax": [-10, -10]},
    "tax_batch.csv": {"tax": [25, 25, 25, 25, -10, -10]},
    "compustat_teq.csv": {"equity": [330, 380]},
    "missed_names.csv": {
        "operating_cash_flow": [90], "market_value": [1.5e9], "net_income": [60], "capex": [30],
        "short_term_debt": [50], "receivables": [120],
    },
    "orbis_new_names.xlsx": {
        "ebit": [110, 121, 165, 182], "net_income": [64, 70, 96, 106], "debt": [400, 440, 600, 660],
        "cash": [60, 66, 90, 99],
    },
    "lseg_fundamentals.csv": {
        "revenue": [1500, 1650, 2250, 2475], "cost_of_sales": [1100, 1210, 1650, 1815],
        "long_term_debt": [300, 330, 450, 495], "receivables": [150, 165, 225, 248],
    },
    "edgar_report.xlsx": {"debt_assets": [580 / 950, 0.6], "revenue": [750, 800]},
    "edgar_report_notes.xlsx": {"debt_assets": [580 / 950, 0.6]},
    "bloomberg_fa.xlsx": {"total_assets": [1000, 1200]},
    "screener.xlsx": {"total_assets": [880, 940, 1000], "debt_at": [280 / 880, 290 / 940, 0.3]},
    "yahoo_amortization": {"depreciation": [36, 38, 40]},
    "yahoo_capex.csv": {"capex": [26, 28, 30]},
    "netease_cash": {"interest": [17, 18], "depreciation": [38, 40], "capex": [28, 30]},
    "share_classes": {"ni_at": [0.06, 0.06, 0.04]},
    "one_firm_years": {"ni_at": [50 / 900, 0.06]},
    "long_two_labels.csv": {"debt_assets": [0.6]},
}  # fmt: skip


def derived(name):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        found = derive_ratios(SAMPLES / name)
    return found.sort_values(list(found.columns[:2]))


def notes(found):
    return " ".join(found.attrs["notes"])


def typed(text, tmp_path):
    """Derive a spread whose lines are ``label=figure``, or headings, between bars."""
    rows = [line.strip().partition("=")[::2] for line in text.split("|")]
    pd.DataFrame([("", "2023"), *rows]).to_csv(tmp_path / "Acme.csv", header=False, index=False)
    return derive_ratios(tmp_path / "Acme.csv")


@pytest.mark.parametrize("name", RIGHT)
def test_a_sample_gives_its_figures(name):
    found = derived(name)
    for column, figures in RIGHT[name].items():
        np.testing.assert_allclose(found[column].dropna(), figures, err_msg=column)


@pytest.mark.parametrize("name", ["seasonal_cash_flow.csv", "seasonal_flow_months.csv"])
def test_rising_quarters_are_no_running_totals(name):
    assert derived(name)["operating_cash_flow"][3::4].tolist() == [185, 200, 190]


def test_names_dates_and_notes():
    assert set(derived("firm_3M.csv")["firm"]) == {"3M"}
    assert set(derived("firm_NA.csv")["firm"]) == {"NA"}
    assert derived("yyyymm_periods.csv")["period_end"].iloc[1] == pd.Timestamp("2023-12-31")
    assert derived("report_date.csv")["public_date"].iloc[0] == pd.Timestamp("2021-03-26")
    assert "balances in all 4" in notes(derived("compustat_minority.csv"))
    assert "left out: F0003 on 2023-03-31" in notes(derived("annual_plus_quarter.csv"))
    assert set(derived("orbis_new_names.xlsx")["currency"]) == {"EUR"}
    assert read_table(SAMPLES / "three_columns.ods").shape == (2, 3)
    with pytest.raises(InputError, match=r"Financial Statement Data Sets.*company facts"):
        derived("sec_data_set")


@pytest.mark.parametrize("name", ["half_year_balance", "revolver_dropped.xlsx"])
def test_a_files_own_spec_changes_nothing(name, tmp_path):
    infer_spec(SAMPLES / name).write(tmp_path / "spec.toml")
    again = derive_ratios(SAMPLES / name, spec=tmp_path / "spec.toml")
    pd.testing.assert_frame_equal(again, derive_ratios(SAMPLES / name))


def test_a_market_value_in_another_unit_gives_no_ratios():
    found = derived("missed_names.csv")
    assert "bm" not in found and "different units" in notes(found)


def test_scores_do_not_depend_on_later_rows_and_faults_are_named():
    def scores(name):
        return score_table(statement_model(), SAMPLES / name, reasons=0)

    alone, followed = scores("one_year.csv"), scores("one_year_plus_quarter.csv")
    assert alone["expected_notch"].tolist() == followed["expected_notch"].tolist()
    faulty = scores("negative_assets.csv")
    assert len(faulty) == 3 and "F0003 on 2021-12-31, total assets are negative" in notes(faulty)
    with pytest.raises(InputError, match=r"appears twice, in rows 4 and 5\. Delete one"):
        scores("period_twice.csv")


def test_rival_columns_are_told_apart_by_arithmetic():
    frame = annual().rename(columns={"equity": "Shareholders' equity"})
    right = derive_ratios(frame)
    rivals = {"Net worth": 3 * right["equity"], "Sales": right["revenue"] / 2}
    gross = {"Gross profit": right["revenue"] - right["cost_of_sales"]}
    found = derive_ratios(pd.concat([pd.DataFrame(rivals | gross), frame], axis=1))
    np.testing.assert_allclose(found[["equity", "revenue"]], right[["equity", "revenue"]])


def test_vendors_wholes_beside_their_parts():
    labels = {"at": "Assets - Total", "seq": "Stockholders Equity - Parent"}
    frame = compustat().rename(columns=labels)
    frame["Stockholders Equity - Total"] = 1.005 * annual()["equity"]
    assert derive_ratios(frame)["equity"].equals(annual()["equity"])
    debts = pd.DataFrame({"Total Assets": [100], "Short-Term Debt": [4], "Current Debt": [10]})
    assert derive_ratios(debts)["short_term_debt"].tolist() == [10]
    codes = {"B001101000": [100], "B001200000": [90], "B001211000": [5]}
    assert derive_ratios(pd.DataFrame(codes))["ebit"].tolist() == [15]


def test_a_study_leaves_out_the_files_copies_of_derived_ratios():
    frame = statements()[0].drop(columns="defaulted")
    copy = frame["current_assets"] / frame["current_liabilities"]
    frame = frame.assign(**{"Current Ratio": copy, "curr_ratio": copy})
    inputs = load_dataset(frame, RatingTarget("rating"), firm="firm", date="period_end").inputs
    assert [name for name in inputs if "curr" in name.lower()] == ["curr_ratio"]


def test_quarters_that_may_run_are_reconciled_or_asked_about():
    ends = pd.date_range("2021-03-31", periods=12, freq="QE")
    run = np.tile([1, 2, 3, 4], 3) * np.repeat([1.0, 1.1, 1.2], 4)
    frame = pd.DataFrame(
        {"period_end": ends, "Assets": 900, "Sales": 100 * run, "Net income": 9 * run}
    )
    with pytest.raises(InputError, match="may cover the year to date"):
        derive_ratios(frame)
    retained = np.repeat([9.0, 9.9, 10.8], 4).cumsum()
    for settled in (
        derive_ratios(frame.assign(retained_earnings=retained)),
        derive_ratios(frame.assign(flow_months=np.tile([3, 6, 9, 12], 3))),
        derive_ratios(frame, flows={"income": "year to date"}),
    ):
        np.testing.assert_allclose(settled["revenue"][3:8], [400, 410, 420, 430, 440])


def test_every_line_of_a_spread_is_accounted_for(tmp_path):
    found = typed(
        """Cash=20|Notes receivable=30|Plant and machinery=450|Total assets=500|Trade creditors=41|
        Acme Capital=60|Bank facility B=17|Total current liabilities=118|Term loan A=100|
        Senior notes due 2029=53|Total long-term debt=153|Total liabilities=271|Equity=229|
        Term loan A=100|Headcount=12""",
        tmp_path,
    )
    assert found[["short_term_debt", "debt"]].to_numpy().tolist() == [[17, 170]]
    assert "not counted as debt: 'Acme Capital'" in notes(found)
    fates = found.attrs["lines"]
    assert len(fates) == 14 and fates["Headcount"] == "unused"
    assert fates["Notes receivable"] == "part of 'Total assets'"
    assert fates["Cash"] == "gives cash_at_bank"


def test_debt_is_nil_only_where_the_lines_add_up_without_it(tmp_path):
    lines = "Total assets=500|Accounts payable=41|Accrued wages=19|Total current liabilities={}|"
    lines += "Long-term debt=100|Total liabilities={}"
    assert typed(lines.format(60, 160), tmp_path)["debt"].tolist() == [100]
    assert typed(lines.format(90, 190), tmp_path)["debt"].isna().all()


def test_a_yearly_summary_is_not_mixed_with_quarterly_statements(tmp_path):
    ends = pd.date_range("2022-03-31", periods=8, freq="QE")
    quarters = ["", *(f"3 months\nQ{end.quarter}\n{end:%b-%d-%Y}" for end in ends)]
    sheets = {
        "Key Stats": [["", "FY2022", "FY2023"], ["Total Revenue", 400, 400], ["EBITDA", 80, 80]],
        "Income Statement": [quarters, ["Revenue", *[100] * 8], ["Pretax income", *range(8)]],
        "Balance Sheet": [quarters, ["Total assets", *[900] * 8], ["Total equity", *[300] * 8]],
        "DCF": [["", "2031"], ["Revenue", 900], ["EBIT", 90]],
    }
    found = derive_ratios(write_workbook(tmp_path / "Acme.xlsx", sheets))
    assert len(found) == 8 and found[["revenue", "pretax_income"]].iloc[-1].tolist() == [400, 22]


def test_a_filing_gives_the_year_to_date_and_no_changes_as_balances(tmp_path):
    title, ends = (
        "{} - USD ($) shares in Thousands, $ in Millions",
        ["Jun. 30, 2023", "Jun. 30, 2022"],
    )
    sheets = {
        "Balance Sheets": [
            [title.format("Balance"), ends[0]],
            ["Total assets", 900],
            ["Inventories", 70],
        ],
        "Income": [
            [title.format("Income"), "3 Months Ended", None, "6 Months Ended", None],
            [None, *ends, *ends],
            ["Net sales", 110, 90, 200, 170],
            ["Net income attributable to Acme, Inc.", 9, 8, 16, 15],
        ],
        "Cash Flows": [
            [title.format("Cash Flows"), "6 Months Ended", None],
            [None, *ends],
            ["Inventories", -4, 3],
            ["Net cash provided by operating activities", 30, 20],
        ],
    }
    found = derive_ratios(write_workbook(tmp_path / "Acme.xlsx", sheets))
    wanted = ["revenue", "net_income", "operating_cash_flow", "inventory"]
    assert found[wanted].to_numpy().tolist() == [[400, 32, 60, 70]]
    assert infer_spec(tmp_path / "Acme.xlsx").statements.amounts_in == 1e6


def test_a_filled_template_is_read_whole(tmp_path):
    right = derive_ratios(annual().query("firm == 'F0001'").assign(market_value=900.0))
    assert {item for lines in FORM.values() for item in lines} >= set(MAIN_ITEMS) - {"debt"}
    with Workbook(tmp_path / "filled.xlsx") as book:
        sheet = book.add_worksheet("Spread")
        rows = lay_spread(book, sheet, unit="thousands", currency="CHF").rows
        sheet.write(rows["firm"], 1, "3M")
        sheet.write_row(rows["period_end"], 1, right["period_end"].astype(str))
        for item in right.columns.intersection(list(MAIN_ITEMS)).intersection(list(rows)):
            sheet.write_row(rows[item], 1, right[item])
    found = derive_ratios(tmp_path / "filled.xlsx")
    np.testing.assert_allclose(found[right.columns[2:]], right[right.columns[2:]])
    assert found[["firm", "currency"]].drop_duplicates().to_numpy().tolist() == [["3M", "CHF"]]


def test_the_template_command_replaces_no_file(tmp_path):
    command = ["template", "--out", str(tmp_path / "spread.xlsx")]
    assert CliRunner().invoke(main, command).exit_code == 0
    assert CalamineWorkbook.from_path(tmp_path / "spread.xlsx").sheet_names == ["Spread"]
    assert "may hold figures" in CliRunner().invoke(main, command).output
