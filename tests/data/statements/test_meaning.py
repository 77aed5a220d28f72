"""Which line a label names, which of several is taken, and what is said of those that lack."""

import numpy as np
import pandas as pd
import pytest

from creditrs import derive_ratios
from creditrs.data.statements.headers import any_match
from creditrs.errors import InputError

WORDED = {
    "total_assets": ["Balance Sheet Total Assets", "totalasset", "Assets Total - Q",
                     "TOTAL ACTIVOS", "資產總額",
                     "Total Assets (A+B)", "TỔNG CỘNG TÀI SẢN", "资产总计(元)_TotAss"],
    "current_assets": ["C. CURRENT ASSETS", "Assets, current", "total_cur_assets", "Aset lancar"],
    "total_liabilities": ["Total Liabilitites", "A. NỢ PHẢI TRẢ", "Total pasivos", "负债总计"],
    "liabilities_and_equity": ["Total Liabs. & Stockhldrs' Equity", "Total capital & liabilities"],
    "equity": ["Total Acme Inc. stockholders' equity", "歸屬於母公司業主之權益合計"],
    "cash": ["cash_n_short_term_invest_fq", "Cash & equivalents, ST and LT marketable securities"],
    "long_term_debt": ["Debt and finance leases, net of current portion",
                       "Deuda financiera no corriente", "Debt, less current maturities"],
    "current_portion": ["Current portion of debt and finance leases"],
    "revenue": ["A.1. Revenues from sales and services", "Ingresos netos", "營業收入合計"],
    "ebit": ["opinc", "EBIT (EBITDA less D&A)", "營業利益(損失)", "Laba operasi"],
    "ebitda": ["Earnings before interest, tax and depreciation", "EBITDA (Operating Profit)"],
    "interest": ["Interest expense on debt", "intexp", "Interest expense (enter as -)"],
    "net_interest_income": ["Interest income (expense), net"],
    "net_finance_costs": ["Net interest (income)/expense", "Interest expense (income), net"],
    "net_income": ["Net earnings to Acme shareholders", "Utilidad neta", "Income after taxes"],
    "operating_cash_flow": ["Cash Flow from Oper. Act.", "營業活動之淨現金流入(流出)"],
    None: ["Net tangible assets", "Liabilities to equity", "Revenue Y/Y", "Revenue 2023",
           "EBIT(1-T)", "Other operating income", "Net debt", "Cost of debt", "Service revenue",
           "Income taxes payable", "Net income attributable to noncontrolling interests",
           "Purchase of investment property",
           "Interest income", "Average total assets", "Other accounts receivable",
           "lag_total_assets", "Nguồn kinh phí đã hình thành TSCĐ", "Ingresos financieros"],
}  # fmt: skip


@pytest.mark.parametrize(
    ("label", "line"), [(label, line) for line, labels in WORDED.items() for label in labels]
)
def test_a_label_is_read_by_its_terms(label, line):
    assert getattr(any_match(label), "line", None) == line


def read(columns):
    return derive_ratios(pd.DataFrame({"firm": "Alder", "year": [2021, 2022, 2023], **columns}))


def times(*amounts):
    return np.outer(amounts, [1.0, 1.2, 1.5])


def table(**amounts):
    return {name.replace("_", " "): times(each)[0] for name, each in amounts.items()}


def notes(found):
    return " ".join(found.attrs["notes"])


def test_a_sum_proves_lines_under_unknown_names():
    found = read(table(Widget_revenue=900, Widget_cost_of_sales=600, Gross_profit=300))
    assert (found["revenue"][0], found["cost_of_sales"][0]) == (900, 600)


def test_a_label_that_no_sum_proves_is_only_offered():
    found = read(table(Widget_revenue=500, Widget_cost_of_sales=600, Gross_profit=300, Assets=9))
    assert found["revenue"].isna().all()
    assert "No line gives revenue. The likeliest unused are 'Widget revenue'" in notes(found)


def test_an_operating_profit_before_depreciation_is_ebitda():
    lines = table(Operating_profit=200, Other_income=15, Interest=20, Depreciation=50, PBT=145)
    assert read(lines).loc[0, ["ebitda", "ebit"]].tolist() == [200, 150]
    assert read(lines | table(PBT=195)).loc[0, ["ebitda", "ebit"]].tolist() == [250, 200]


def test_an_ebit_of_nothing_follows_from_its_lines():
    assert read(table(Operating_income=0, Interest_expense=20, PBT=100))["ebit"][0] == 120


def test_net_income_follows_from_pretax_income():
    found = read(table(Net_income=400, PBT=100, Tax=20, Profit_attributable_to_owners=78))
    assert found["net_income"][0] == 78


def test_a_table_in_the_order_of_a_balance_sheet_has_all_its_borrowings():
    found = read(table(
        Total_assets=1000, Trade_payables=110, Accruals=47, Total_current_liabilities=157,
        Term_loan_B=203, Convertible_notes=71, Total_liabilities=431, Total_equity=569,
    ))  # fmt: skip
    assert found.loc[0, ["short_term_debt", "debt"]].tolist() == [0, 274]


def test_a_borrowing_that_is_not_counted_is_named():
    found = read(table(Assets=1000, Long_term_debt=200, Revolver=70, Short_term_debt=10))
    assert "Debt leaves out 'Revolver'" in notes(found)


def test_borrowings_among_the_cash_flows_are_no_debt():
    found = read(table(Revenue=900, CFFO=80, Capex=-30, Borrowings=55, CFFF=20))
    assert found["debt"].isna().all()


def test_a_renamed_line_is_one_line():
    found = read({"Revenue": [900, 0, 0], "Sales": [0, 950, 990], "Total assets": 1000})
    assert found["revenue"].tolist() == [900, 950, 990]


def test_a_tie_over_a_minor_item_stops_nothing():
    found = read(table(Assets=1000, Revenue=900, COGS=500, Cost_of_sales=600))
    assert found["cost_of_sales"].isna().all()
    assert found["revenue"][0] == 900


def test_the_net_cash_flow_beats_that_before_tax():
    found = read(table(Cash_flow_from_operations=120, Net_cash_used_in_operating_activities=90))
    assert found["operating_cash_flow"][0] == 90


def test_what_is_odd_in_most_rows_is_said():
    found = read(table(Assets=1000, Debt=20, Interest_expense=40))
    assert "interest is too much for the debt" in notes(found)


def test_a_few_clashing_periods_are_left_out():
    frame = pd.DataFrame({"firm": np.arange(60), "year": 2023, "total_assets": 1000.0})
    copy, clash = frame[:1], frame[1:2].assign(total_assets=5.0)
    assert derive_ratios(pd.concat([frame, copy, clash]))["firm"].tolist() == [0, *range(2, 60)]
    with pytest.raises(InputError, match="appears twice"):
        derive_ratios(pd.concat([frame[:5], clash]))


def test_sharadar_is_read_in_one_dimension():
    found = derive_ratios(pd.DataFrame({
        "ticker": "ALDR", "dimension": ["ARY", "ARQ", "MRY"], "datekey": "2024-02-20",
        "reportperiod": "2023-12-30", "assets": 1000, "assetsc": 400, "cashneq": 50,
        "revenue": [900, 240, 905], "netinc": [60, 14, 61], "ncfo": [90, 22, 90],
    }))  # fmt: skip
    assert found[["revenue", "net_income", "operating_cash_flow"]].values.tolist() == [
        [900, 60, 90]
    ]


def test_tushare_is_to_date_and_as_first_filed():
    found = derive_ratios(pd.DataFrame({
        "ts_code": "600001.SH", "ann_date": [20220820, 20230320, 20230820, 20230820],
        "end_date": [20220630, 20221231, 20230630, 20230630], "update_flag": [0, 0, 0, 1],
        "total_liab": 600, "money_cap": 80, "st_borr": 50, "lt_borr": np.nan,
        "revenue": [400, 900, 450, 455], "operate_profit": 70, "total_profit": [30, 72, 40, 40],
        "fin_exp": [4, 8, 5, 5], "n_income": 20,
    }))  # fmt: skip
    assert found.iloc[-1][["revenue", "ebit", "debt"]].tolist() == [950, 91, 50]


def test_the_operating_cash_flow_is_the_one_that_adds_up():
    others = table(Investing_activities=-50, Financing_activities=-15, Net_change_in_cash=25)
    assert read(table(Revenue=900, Funds=120, Surplus=90) | others)["operating_cash_flow"][0] == 90


def test_net_interest_income_implies_no_interest():
    lines = table(Debt=500, EBIT=200, PBT=150) | {"Interest income (expense), net": [9, 8, -30]}
    np.testing.assert_array_equal(read(lines)["interest"], [np.nan, np.nan, 30])


def test_cash_and_the_bank_are_added_up():
    lines = table(Cash=3, Bank=40, Total_current_assets=90)
    assert read(lines)["cash"][0] == 43
    assert read(table(Cash_and_bank=43, Bank=40, Total_current_assets=90))["cash"][0] == 43


def test_revenue_is_without_other_income():
    lines = table(Revenue_from_operations=900, Other_income=30, Total_revenue=930)
    assert read(lines)["revenue"][0] == 900


def test_a_period_that_is_no_date_yields_to_the_year():
    assert len(read({"period": ["Early", "Early", "Late"], **table(Assets=9)})) == 3


def test_worldscope_is_read_by_its_codes():
    found = read({"ASSETS (WC02999)": 1000, "WC01001": 900, "WC03255": 250})
    assert found.loc[0, ["total_assets", "revenue", "debt"]].tolist() == [1000, 900, 250]


def test_long_term_debt_that_includes_its_current_portion_counts_it_once():
    lines = table(Assets=1000, Current_portion_of_debt=30)
    found = read(lines | {"Long-term debt (includes current portion)": times(330)[0]})
    assert found.loc[0, ["short_term_debt", "long_term_debt", "debt"]].tolist() == [30, 300, 330]


def test_debt_is_not_nil_beside_loans_that_are_not_placed():
    found = read(table(
        Assets=1000, Payables=110, Accruals=47, Total_current_liabilities=157, Provisions=20,
        Total_liabilities=177, Equity=823, Loans=90,
    ))  # fmt: skip
    assert found["debt"].isna().all()
    assert "Debt leaves out 'Loans'" in notes(found)


def test_an_operating_profit_after_finance_costs_is_no_ebit():
    found = read(table(
        Revenue=900, Cost_of_sales=600, Selling_expenses=123, Financial_expenses=30,
        Operating_profit=147, PBT=152,
    ))  # fmt: skip
    assert found["ebit"][0] == 182


@pytest.mark.parametrize(
    "labels",
    [
        "資產總額|短期借款|應付短期票券|一年內到期長期負債|應付公司債",
        "SUMASSET|STBORROW|NONLLIABONEYEAR|LTBORROW|BONDPAY|SUMSHEQUITY",
    ],
)
def test_chinese_debt_has_all_its_parts(labels):
    assert (
        read(dict(zip(labels.split("|"), [1000, 40, 15, 25, 100, 500], strict=False)))["debt"][0]
        == 180
    )


def test_sabi_is_read_in_spanish():
    amounts = {"Total activo": 1000, "Pasivo líquido": 200, "Deudas financieras": 50,
               "Acreedores a L. P.": 350, "Ingresos de explotación": 900}  # fmt: skip
    found = read({f"{label}\nmil EUR": amount for label, amount in amounts.items()})
    assert found.loc[0, ["current_liabilities", "debt", "revenue"]].tolist() == [200, 400, 900]


def spread(tmp_path, lines):
    """Read a spread of these labels and amounts, and return its first year and its notes."""
    rows = [[label, *times(amount or np.nan)[0]] for label, amount in lines]
    pd.DataFrame(rows, columns=["", 2021, 2022, 2023]).to_csv(tmp_path / "Alder.csv", index=False)
    found = derive_ratios(tmp_path / "Alder.csv")
    return found.iloc[0], notes(found)


def test_cash_is_known_by_its_place_among_the_assets(tmp_path):
    lines = {"Cash and liquid widgets": 70, "Receivables": 41, "Total current assets": 111,
             "Cash flow statement": None, "Cash at end of year": 66}  # fmt: skip
    assert spread(tmp_path, lines.items())[0]["cash"] == 70


def test_the_only_borrowing_of_an_unclassified_balance_sheet_is_its_debt(tmp_path):
    lines = {"Total assets": 900, "Long-term debt": 250, "Payables": 41, "Total liabilities": 400}
    year, said = spread(tmp_path, lines.items())
    assert year["debt"] == 250
    assert "shows no short-term borrowings" in said


def test_redeemable_shares_complete_the_balance(tmp_path):
    lines = {"Total assets": 900, "Debt": 250, "Other long-term obligations": 150,
             "Total liabilities": 400, "Shares subject to redemption": 70, "Total equity": 430,
             "Total liabilities and equity": 900}  # fmt: skip
    year, said = spread(tmp_path, lines.items())
    assert year["debt"] == 250
    assert "balances in all 3 rows" in said


def test_parts_that_exceed_their_total_are_in_doubt():
    found = read(table(Assets=1000, Current_assets=900, Noncurrent_assets=300))
    assert found["doubt"][0] == "current and non-current assets are more than their total"


def test_a_gain_on_discontinued_operations_makes_tax_no_refund():
    assert read(table(PBT=1100, Tax=220, Net_income=1400))["tax"][0] == 220


def test_alpha_vantages_current_debt_counts_where_its_total_bears_it_out():
    found = read({
        "currentNetReceivables": 9, "currentDebt": [140, 70, 90], "shortTermDebt": [72, 18, 0],
        "currentLongTermDebt": [68, 52, 45], "longTermDebtNoncurrent": 500,
        "shortLongTermDebtTotal": [1300, 570, 500],
    })  # fmt: skip
    assert found["debt"].tolist() == [572, 570, 545]


def test_a_vendor_without_minority_interests_may_leave_a_small_gap():
    found = read({"currentNetReceivables": 9, "totalAssets": 1000, "totalLiabilities": 600,
                  "totalShareholderEquity": [370, 200, 430]})  # fmt: skip
    assert found["doubt"].notna().tolist() == [False, True, True]


def test_a_whole_is_taken_and_not_a_kind_of_it(tmp_path):
    lines = {"Revenue": 900, "Profit before tax - domestic": 31, "Profit before tax - foreign": 52,
             "Profit before income tax expense (benefit)": 83}  # fmt: skip
    assert spread(tmp_path, lines.items())[0]["pretax_income"] == 83


def test_cash_in_hand_does_not_hold_larger_bank_deposits():
    lines = table(Cash_on_hand=3, Bank_deposits=40, Total_current_assets=90)
    assert read(lines)["cash"][0] == 43


def test_a_liability_that_names_its_lender_is_debt(tmp_path):
    lines = {"Total assets": 900, "Banks": 250, "N/P": 33, "Payables": 41, "Total liabilities": 324}
    assert spread(tmp_path, lines.items())[0]["debt"] == 283


def test_interest_paid_does_not_stand_in_silently_for_a_charge():
    found = read(table(Assets=900, Interest_paid=8, Interest_expense_and_hedging_losses=11))
    assert "If it is 'Interest expense and hedging losses'" in notes(found)


def test_subtotals_under_unknown_names_are_told_by_their_terms(tmp_path):
    lines = {"Till": 70, "Widgets": 41, "Floating means": 111, "Non-current assets": 500,
             "Total assets": 611, "Equity": 300, "Bank loans": 150, "Pensions": 27,
             "Long-term claims": 177, "Phải trả người lao động": 90, "Taxes due": 44,
             "Short-term claims": 134, "Total equity and liabilities": 611}  # fmt: skip
    year, said = spread(tmp_path, lines.items())
    assert year[["current_assets", "current_liabilities", "debt"]].tolist() == [111, 134, 150]
    assert "not counted" not in said


def test_subtotals_above_their_parts_and_totals_below_keep_the_sides_apart(tmp_path):
    lines = {"Current assets": 111, "Cash": 48, "Fixed deposits with banks": 22, "Stock": 41,
             "Non-current assets": 500, "Plant": 477, "Goodwill": 23, "Total assets": 611,
             "Current liabilities": 134, "Borrowings": 44, "Payables": 90,
             "Long-term liabilities": 177, "Long term financing": 150, "Pensions": 27,
             "Equity": 300, "Total equity and liabilities": 611}  # fmt: skip
    assert spread(tmp_path, lines.items())[0][["cash", "debt"]].tolist() == [70, 194]


def test_a_line_that_repeats_the_one_above_counts_once(tmp_path):
    lines = {"Total assets": 900, "Current liabilities": 134, "Long-term debt": 270,
             "Long-term debt excl. leases": 258, "Non-convertible debt": 258,
             "Capitalized lease obligations": 12, "Total liabilities": 404}  # fmt: skip
    assert spread(tmp_path, lines.items())[0]["debt"] == 270


def test_provisions_beside_the_liabilities_are_liabilities(tmp_path):
    lines = {"Total actif": 900, "Total capitaux propres": 310, "Provisions pour risques": 70,
             "Total dettes": 520, "Total passif": 900}  # fmt: skip
    assert spread(tmp_path, lines.items())[0]["total_liabilities"] == 590


def test_british_accounts_give_total_assets(tmp_path):
    lines = {"Creditors: amounts falling due within one year": -230, "Turnover": 800,
             "Total assets less current liabilities": 770, "Net assets": 400}  # fmt: skip
    year = spread(tmp_path, lines.items())[0]
    assert year[["total_assets", "total_liabilities"]].tolist() == [1000, 600]


def test_a_total_debt_of_nothing_yields_to_its_parts():
    assert read(table(Total_debt=0, Short_term_debt=40, Long_term_debt=200))["debt"][0] == 240


def test_liabilities_in_two_parts_are_held_to_the_balance():
    lines = {"Assets": 1000, "Equity": 400, "Current liabilities": 200}
    found = read(lines | {"Non-current liabilities": [400, 0, 150]})
    assert found["total_liabilities"].tolist() == [600, 600, 350]
    assert found["doubt"].notna().tolist() == [False, False, True]


@pytest.mark.parametrize(
    "labels",
    [
        "TA CA CL TD",
        "FF_ASSETS FF_ASSETS_CURR FF_LIABS_CURR FF_DEBT",
        "line_1600 line_1200 line_1500 line_1410 line_1510",
    ],
)
def test_initials_and_codes_are_read_beside_that_of_total_assets(labels):
    amounts = [1000, 300, 230, 330]
    found = read(dict(zip(labels.split(), [*amounts, np.nan], strict=False)))
    items = ["total_assets", "current_assets", "current_liabilities", "debt"]
    assert found.loc[0, items].tolist() == amounts


def test_a_minority_beside_equity_is_no_liability(tmp_path):
    lines = {"Total assets": 900, "Payables": 520, "Outside non-controlling stakes": 70,
             "Shareholders' equity": 310, "Total liabilities and equity": 900}  # fmt: skip
    assert spread(tmp_path, lines.items())[0]["total_liabilities"] == 520


def test_a_table_in_the_order_of_a_balance_sheet_has_its_cash_by_place():
    found = read(table(
        Cash=48, Investments=22, Inventory=41, Total_current_assets=111, Total_assets=611,
        Total_liabilities=311,
    ))  # fmt: skip
    assert found["cash"][0] == 70


def typed(text):
    """Split ``"Cash=70|Stock=41"`` into labels and amounts."""
    return [(label, float(amount)) for label, amount in (x.split("=") for x in text.split("|"))]


OWED = "Total assets=900|Payables=170|Overdraft=61|Total current liabilities=231|"


@pytest.mark.parametrize(
    ("text", "item", "amount"),
    [
        ("Cash in hand=11|Cash at bank=59|Stock=41|Total current assets=111", "cash", 70),
        ("Petty cash=11|Bank - Alder=37|Bank - Birch=22|Total current assets=70", "cash", 70),
        ("Cash=48|Short-term investments=13|Marketable securities=9|Current assets=70", "cash", 70),
        ("EBIT=99|Interest on loans=-13|Interest on short-term debt=-7|PBT=79", "interest", 20),
        ("Sales=900|Cost of products=-530|Cost of services=-270|EBIT=100", "cost_of_sales", 800),
        ("Operating cash=11|Excess cash=59|Stock=41|Total current assets=111", "cash", 70),
        ("Revenue=900|Operating margin=150|Interest ex=20", "ebit", 150),
        ("Assets=900|Equity=356|Payables=170|Bonds=270|Total debt=544", "total_liabilities", 544),
        ("Assets=900|Equity=356|Non-current liabilities=313|Short-term debt=231",
         "current_liabilities", 231),
        ("Cash from operations=95|Property and equipment=-41|Acquisitions=-7|"
         "Cash from investing=-48", "capex", 41),
        (OWED + "Bonds=270|Total liabilities=501|Revenue=800|Debt=270", "debt", 331),
        ("Assets, Total=900|Cash=48|Short-term investments=22|Total current assets=70", "cash", 70),
        ("Sales=930|Less: excise duty=30|Net sales=900|Net profit=60", "revenue", 900),
        ("Net cash from operations=132|Tax paid=-37|Cash flow from operating activities=95",
         "operating_cash_flow", 95),
        (OWED + "Bonds=283|Unamortized discount=-13|Total liabilities=501", "debt", 331),
        (OWED + "Long-term debt=330|Less current portion=-61|Total liabilities=500", "debt", 330),
        (OWED + "Bonds=270|Pensions=43|Total debt=544", "debt", 331),
        (OWED + "Bonds=270|Total liabilities=501|Revenue=800|Total debt=501", "debt", 331),
        (OWED + "Bonds=270|Pensions=43|Total liabilities=313|Equity=356|Total=900",
         "total_liabilities", 544),
        (OWED + "Total equity=669|Total liabilities and equity=900|Revenue=800|Equity=1900",
         "equity", 669),
        (OWED + "Equity=37|Reserves=632|Total=900", "equity", 669),
    ],
)  # fmt: skip
def test_a_row_means_what_its_sums_show(tmp_path, text, item, amount):
    assert spread(tmp_path, typed(text))[0][item] == amount


def test_a_line_that_says_ebit_is_never_overruled():
    lines = table(Revenue=1450, EBIT=1433, Depreciation=512, Interest_expense=211, PBT=720)
    assert read(lines).loc[0, ["revenue", "ebit", "ebitda"]].tolist() == [1450, 1433, 1945]


def test_an_operating_profit_that_is_overruled_is_named():
    found = read(table(Operating_profit=200, Interest=20, Depreciation=50, PBT=130))
    assert "'Operating profit' gave ebitda, and not ebit" in notes(found)


def test_rows_that_lack_a_part_of_debt_are_counted():
    found = read({"Assets": 900, "Short-term debt": [5, None, None], "Long-term debt": 200})
    assert "Debt is missing in 2 of the rows" in notes(found)


@pytest.mark.parametrize(
    "period",
    [
        {"YYYY/MM": "2024/09", "Quarter": 3, "Month": 9},
        {"startDate": pd.Timestamp("2024-01-01"), "endDate": pd.Timestamp("2024-09-30")},
    ],
)
def test_a_row_may_say_how_long_its_period_is(period):
    row = {"firm": "Alder", **period, "Total assets": 1000, "Revenue": 900}
    assert derive_ratios(pd.DataFrame([row]))["revenue"].tolist() == [1200]


def test_a_blank_line_of_short_term_debt_is_unknown(tmp_path):
    lines = {"Total assets": 900, "Debt due within one year": None, "Current liabilities": 231,
             "Long-term debt": 250, "Total liabilities": 500}  # fmt: skip
    year, said = spread(tmp_path, lines.items())
    assert np.isnan(year["debt"])
    assert "Only long_term_debt was found" in said


@pytest.mark.parametrize(
    ("label", "debt", "is_named"),
    [("Floor plan payable", 401, False), ("Zephyr payable", 331, True),
     ("Loan loss reserve", 331, False), ("Dividends payable", 331, False)],
)  # fmt: skip
def test_a_payable_of_unknown_kind_is_named(tmp_path, label, debt, is_named):
    year, said = spread(tmp_path, typed(f"{OWED}Bonds=270|{label}=70|Total liabilities=571"))
    assert (year["debt"], label in said) == (debt, is_named)
