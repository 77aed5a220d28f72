import numpy as np
import pandas as pd
import pytest

from creditrs import InputError, derive_ratios
from creditrs.data.statements import holds_statements
from creditrs.data.statements.headers import VENDORS
from creditrs.datasets import make_rating_panel, make_statements
from statement_layouts import (
    COMPUSTAT,
    FLOWS,
    TYPED,
    annual,
    compustat,
    quarterly,
    spread_rows,
    write_workbook,
)

EXPECTED = derive_ratios(annual())
FIGURES = list(EXPECTED.columns[2:])


def assert_figures(found, expected=EXPECTED, columns=FIGURES):
    np.testing.assert_allclose(found[columns], expected[columns], rtol=1e-9, atol=1e-9)


def year_ends(found):
    return found[found.iloc[:, 1].dt.month == 12]


def test_simulated_statements_balance_and_weak_firms_default():
    statements = make_statements(500, 6)
    assert "balances in all" in derive_ratios(statements).attrs["notes"][-1]
    retained = statements.groupby("firm")["retained_earnings"].diff()
    assert (retained.dropna() <= statements["net_income"][retained.notna()] + 0.3).all()
    by_letter = statements.groupby(statements["rating"].str.strip("+-"))["defaulted"].mean()
    assert by_letter["A"] < 0.01 < by_letter["B"]
    assert not statements["defaulted"][statements["firm"].duplicated(keep="last")].any()


def test_compustat_by_mnemonic_or_label_and_plain_names():
    headers = {name: VENDORS["Compustat"].lines[name].split("|") for name in TYPED}
    labels = {name: next(h for h in headers[name] if not h.islower()) for name in TYPED}
    for names in (COMPUSTAT, labels, TYPED, {k: v.upper() for k, v in COMPUSTAT.items()}):
        assert_figures(derive_ratios(annual().rename(columns=names)))
    shuffled = compustat().sample(frac=1, random_state=0)
    assert_figures(derive_ratios(shuffled).sort_index())


@pytest.mark.parametrize(
    ("header", "item"),
    [
        ("totalAssets", "total_assets"),
        ("BS_TOT_ASSET", "total_assets"),
        ("Tot Debt LF", "debt"),
        ("EBITDA T12M", "ebitda"),
        ("IQ_TOTAL_REV", "revenue"),
        ("IS_INT_EXPENSE", "interest"),
        ("Finance costs (EUR)", "interest"),
        ("减：所得税费用", "tax"),  # noqa: RUF001
    ],
)
def test_plain_headers(header, item):
    assert derive_ratios(pd.DataFrame({header: [7.0]}))[item].tolist() == [7]


def test_ratios_are_no_statements():
    assert holds_statements(annual()) and holds_statements(compustat())
    assert not holds_statements(make_rating_panel(5, 2).assign(total_assets=1.0, revenue=2.0))
    headers = ["Debt ratio", "Cash Ratio", "Equity (%)", "Average total assets", "at", "re"]
    assert not holds_statements(pd.DataFrame(1.0, [0], [*headers, "Total assets"]))


def test_compustat_quarters_become_trailing_years():
    names = {name: mnemonic + "q" for name, mnemonic in COMPUSTAT.items()}
    frame = quarterly().rename(columns=names)
    running = quarterly(running=True)
    frame = frame.drop(columns=["oancfq", "capxq"]).assign(
        oancfy=running["operating_cash_flow"], capxy=running["capex"]
    )
    found = derive_ratios(frame)
    assert_figures(year_ends(found))
    assert found["revenue"].iloc[:3].isna().all()
    first, second = annual().iloc[0], annual().iloc[1]
    for item in ("revenue", "capex"):
        assert found[item].iloc[5] == pytest.approx(0.54 * first[item] + 0.46 * second[item])
    assert derive_ratios(frame.drop(index=5))["revenue"].loc[6:8].isna().all()


@pytest.mark.parametrize("running", [False, True])
def test_plain_quarters_show_whether_they_run(running):
    frame = quarterly(running).drop(columns="fqtr")
    frame["period_end"] += pd.offsets.QuarterEnd(1)  # The fiscal year ends in March.
    found = derive_ratios(frame)
    assert_figures(found[found["period_end"].dt.month == 3])
    assert_figures(derive_ratios(found), found)
    assert_figures(derive_ratios(frame.assign(flow_months=12)), frame, FLOWS)


def test_a_year_and_a_quarter_date_the_rows():
    frame = quarterly().assign(year=lambda rows: rows["period_end"].dt.year)
    assert_figures(year_ends(derive_ratios(frame.drop(columns="period_end"))))


def test_a_change_in_a_balance_never_stands_in_for_it():
    frame = annual().rename(columns={"receivables": "Net Receivables"})
    frame.loc[0, "Net Receivables"] = np.nan
    found = derive_ratios(frame.assign(**{"Accounts Receivable": -5.0}))
    assert np.isnan(found.loc[0, "receivables"])
    assert found.attrs["items"]["receivables"] == "'Net Receivables'"


def test_csmar_statements_are_joined(tmp_path):
    frame = quarterly(running=True)
    keys = pd.DataFrame(
        {"Stkcd": "00" + frame["firm"].str[1:], "Accper": frame["period_end"], "Typrep": "A"}
    )
    codes = {n: text.split("|")[0] for n, text in VENDORS["CSMAR"].lines.items() if n in TYPED}
    lines = frame[list(codes)].rename(columns=codes).assign(
        A001101000=frame["cash"] - 5, A001107000=5,
        A002101000=frame["short_term_debt"], A002125000=np.nan,
        A002201000=0.75 * frame["long_term_debt"], A002203000=0.25 * frame["long_term_debt"],
        A003103000=10, A003105000=frame["retained_earnings"] - 10,
        B001211101=np.nan, B001211000=frame["interest"],
        D000103000=frame["depreciation"] * 0.9, D000104000=frame["depreciation"] * 0.1,
    )  # fmt: skip
    paths = []
    for letters in ("A", "B", "CD"):
        part = keys.join(lines[[code for code in lines if code[0] in letters]])
        parent = part.assign(Typrep="B", **dict.fromkeys(part.columns[3:], 1.0))
        opening = part.iloc[[3]].assign(Accper=part["Accper"].iloc[3] + pd.Timedelta(days=1))
        paths.append(tmp_path / f"{letters}.csv")
        pd.concat([part, parent, opening]).to_csv(paths[-1], index=False)
    assert_figures(year_ends(derive_ratios(*paths)))


def test_missing_items_follow_from_identities_or_stay_missing():
    frame = annual().assign(**{"Gross profit": annual()["revenue"] - annual()["cost_of_sales"]})
    assert_figures(derive_ratios(frame.drop(columns=["cost_of_sales", "equity", "ebitda"])))
    few = derive_ratios(annual().drop(columns="short_term_debt"))
    assert few["debt"].isna().all() and "debt_at" not in few and "capital_ratio" in few


def test_costs_may_have_either_sign_and_a_refund_stays_one():
    frame = annual().assign(tax=EXPECTED["tax"])
    frame.loc[0, ["tax", "net_income"]] = -50, frame.loc[0, "pretax_income"] + 50
    costs = ["cost_of_sales", "interest", "capex", "tax", "depreciation"]
    found = derive_ratios(frame.assign(**{name: -frame[name] for name in costs}))
    assert_figures(found, derive_ratios(frame))
    assert found.loc[0, "tax"] == -50


def test_two_columns_for_one_item_are_refused_until_one_is_named():
    frame = annual().rename(columns={"revenue": "Revenue"}).assign(Sales=1.0)
    with pytest.raises(InputError, match=r"'Revenue' and 'Sales' could be revenue.*items="):
        derive_ratios(frame)
    assert_figures(derive_ratios(frame, items={"Revenue": "revenue"}))
    with pytest.raises(InputError, match="no column 'Takings'"):
        derive_ratios(frame, items={"revenue": "Takings"})
    with pytest.raises(InputError, match="no standard item"):
        derive_ratios(frame, items={"Sales": "revenue"})


def test_an_item_may_be_a_sum_of_columns():
    frame = annual().drop(columns="long_term_debt").assign(Loans=annual()["long_term_debt"] - 5)
    assert_figures(derive_ratios(frame.assign(Notes=5), items={"long_term_debt": "Loans + Notes"}))


def test_a_repeated_period_is_refused_unless_it_was_filed_later():
    again = annual().iloc[[1]].assign(revenue=1.0)
    with pytest.raises(InputError, match="2021-12-31 of 'F0001' appears twice"):
        derive_ratios(pd.concat([annual(), again]))
    filed = annual().assign(filing_date=lambda rows: rows["period_end"] + pd.Timedelta(days=60))
    found = derive_ratios(pd.concat([again.assign(filing_date=pd.Timestamp(2023, 1, 5)), filed]))
    assert_figures(found)
    assert found["public_date"].tolist() == filed["filing_date"].tolist()


def test_mixed_currencies_are_refused_and_slips_are_noted():
    with pytest.raises(InputError, match=r"several currencies \(USD, CAD\)"):
        derive_ratios(compustat().assign(curcd=["CAD"] + ["USD"] * (len(annual()) - 1)))
    frame = annual()
    frame.loc[2, "total_assets"] *= 1000
    notes = " ".join(derive_ratios(frame).attrs["notes"])
    assert "does not balance in 1 of" in notes and "300-fold" in notes


def test_units_and_defined_ratios():
    define = {"net": "(debt - cash) / ebitda", "twice": "2 * net", "soft": "Goodwill / equity"}
    found = derive_ratios(annual().assign(Goodwill=9.0), define=define, unit=1e6)
    assert_figures(found, columns=["roa", "altman_z"])
    np.testing.assert_allclose(found["debt"], 1e6 * EXPECTED["debt"])
    np.testing.assert_allclose(found["twice"], 2 * EXPECTED.eval(define["net"]))
    np.testing.assert_allclose(found["soft"], 9 / EXPECTED["equity"])
    with pytest.raises(InputError, match="'ebitd', which is no item"):
        derive_ratios(annual(), define={"x": "debt / ebitd"})
    with pytest.raises(InputError, match="no value in any row"):
        derive_ratios(annual(), define={"x": "market_value / debt"})
    with pytest.raises(InputError, match="positive number"):
        derive_ratios(annual(), unit=0)


def test_a_workbook_of_spreads(tmp_path):
    sheets = {firm: spread_rows(firm) for firm in annual()["firm"].unique()}
    sheets["F0002"] = spread_rows("F0002", unit="In USD '000", scale=1000)
    sheets["F0003"][5][0] = "Cash"
    cover = {"Read me": [["Prepared by", "Credit"], ["Status", "Draft"], ["Checked", "No"]]}
    found = derive_ratios(write_workbook(tmp_path / "book.xlsx", cover | sheets))
    assert found["firm"].tolist() == annual()["firm"].tolist()
    assert found["period_end"].tolist() == annual()["period_end"].tolist()
    assert_figures(found)
    assert "Forecasts are left out: FY2024E." in found.attrs["notes"]


def test_a_spread_as_a_text_file_a_frame_or_a_sheet_a_statement(tmp_path):
    expected, rows = EXPECTED[EXPECTED["firm"] == "F0001"], spread_rows("F0001")
    pd.DataFrame(rows).to_csv(tmp_path / "Acme.csv", header=False, index=False)
    cut = next(i for i, row in enumerate(rows) if row[:1] == ["Income statement"])
    book = write_workbook(tmp_path / "Acme.xlsx", {"Balance Sheet": rows[:cut], "P&L": rows[cut:]})
    for path in (tmp_path / "Acme.csv", book):
        found = derive_ratios(path)
        assert set(found["firm"]) == {"Acme"}
        assert_figures(found, expected)
    turned = annual().query("firm == 'F0001'").drop(columns="firm").set_index("period_end").T
    assert_figures(derive_ratios(turned), expected)


def test_sections_tell_borrowings_apart_and_a_dash_is_nil(tmp_path):
    (tmp_path / "a.csv").write_text(
        "EUR m;2021/22;2022/23\nTotal assets;1.000,5;1.200,0\nRevenue;900;950\n"
        "Current liabilities;;\nBorrowings;-;20\nNon-current liabilities;;\nBorrowings;300;310\n"
    )
    found = derive_ratios(tmp_path / "a.csv")
    assert found["debt"].tolist() == [300, 330]
    assert found["total_assets"].tolist() == [1000.5, 1200]
    assert found["period_end"].dt.year.tolist() == [2022, 2023]


def test_quarters_without_any_whole_year_are_said_to_give_no_flows():
    ends = pd.to_datetime(["2022-03-31", "2022-06-30", "2022-09-30", "2022-12-31", "2023-03-31"])
    months, revenue = [3, 6, 9, 12, 3], [10, 21, 33, 46, 14]
    frame = pd.DataFrame({"firm": "A", "date": ends, "flow_months": months, "revenue": revenue})
    frame = frame.assign(total_assets=100, total_liabilities=60)
    whole, parts = derive_ratios(frame), derive_ratios(frame.head(3))
    assert whole["revenue"].iloc[-1] == 50
    assert "turned into trailing years" in str(whole.attrs["notes"])
    assert "no rows make up a whole year" in str(parts.attrs["notes"])
