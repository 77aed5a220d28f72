"""Vendors' full exports and typed spreads, with the lines that could be taken for an item.

A sample lists ``Header=formula`` on the right items. A line without a formula heads a section.
"""

import numpy as np
import pandas as pd
import pytest

from creditrs import InputError, derive_ratios
from statement_layouts import annual, compustat, quarterly, write_workbook

SHORT = {
    "total_assets": "ta", "current_assets": "ca", "cash": "che", "receivables": "ar",
    "inventory": "inv", "plant": "ppe", "total_liabilities": "tl", "current_liabilities": "cl",
    "payables": "ap", "short_term_debt": "sd", "long_term_debt": "ld", "equity": "eq",
    "revenue": "rev", "cost_of_sales": "cogs", "depreciation": "da", "ebit": "ebit",
    "interest": "i", "tax": "tax", "net_income": "ni", "operating_cash_flow": "cfo",
    "capex": "capex",
}  # fmt: skip
RIGHT = derive_ratios(annual().query("firm <= 'F0002'"))
FIRMS = list(RIGHT["firm"].unique())
KEYS = RIGHT[["firm", "period_end"]]

TABLES = {
    "Yahoo": """Net Debt=sd+ld-che|Total Equity Gross Minority Interest=1.1*eq|
        Stockholders Equity=eq|Total Liabilities Net Minority Interest=tl|Long Term Debt=.9*ld|
        Long Term Debt And Capital Lease Obligation=ld|Current Debt And Capital Lease Obligation=sd|
        Commercial Paper=.4*sd|Payables=1.1*ap|Accounts Payable=ap|Total Assets=ta|Net PPE=ppe|
        Receivables=1.2*ar|Accounts Receivable=ar|Cash Equivalents=.2*che|
        Cash Cash Equivalents And Short Term Investments=che|Cash And Cash Equivalents=.7*che|
        Reconciled Depreciation=da|Total Revenue=rev|Operating Revenue=.99*rev|
        Capital Expenditure=-capex|Purchase Of PPE=-.9*capex|Operating Cash Flow=cfo""",
    "Bloomberg": """bs_tot_asset=ta|bs_cash_near_cash_item=.7*che|bs_st_borrow=sd|
        bs_mkt_sec_other_st_invest=.3*che|short_and_long_term_debt=sd+ld|total_equity=eq|
        tot_common_eqy=.9*eq|sales_rev_turn=rev|is_int_expense=i|cf_depr_amort=da""",
    "Capital IQ": """IQ_TOTAL_ASSETS=ta|IQ_TOTAL_CA=ca|IQ_NPPE=ppe|IQ_TOTAL_CL=cl|IQ_ST_DEBT=.4*sd|
        IQ_CURRENT_PORT_DEBT=.6*sd|IQ_INTEREST_EXP=-i|
        Total Revenue [LTM] ($USDmm, Historical rate)=rev""",
    "SimFin": """SimFinId=1+0*ta|Payables & Accruals=ap|Short Term Debt=sd|Total Assets=ta|
        Revenue=rev|Cost of Revenue=-cogs|Depreciation & Amortization=-.3*da|
        Interest Expense, Net=-i|Income Tax (Expense) Benefit, Net=-tax|Net Income=ni|
        Depreciation & Amortization.1=da|Net Cash from Operating Activities=cfo|
        Change in Fixed Assets & Intangibles=-capex""",
    "FMP, merged": """fillingDate=|inventory_x=inv|totalAssets=ta|accountPayables=ap|revenue=rev|
        netIncome_x=ni|netIncome_y=1.1*ni|inventory_y=.1*inv|accountsPayables=.1*ap|
        netCashProvidedByOperatingActivities=cfo|operatingCashFlow=cfo""",
    "Orbis": """Total assets th USD=ta|Stock th USD=inv|Fixed assets th USD=ta-ca|Loans th USD=sd|
        Tangible fixed assets th USD=ppe|Operating P/L [EBIT] th USD=ebit""",
    "SEC tags": """Assets=ta|AssetsCurrent=ca|LongTermDebt=ld+sd|LongTermDebtNoncurrent=ld|
        OperatingIncomeLoss=ebit|NetIncomeLoss=ni""",
    "A few mnemonics": "at=ta|lt=tl|sale=rev",
    "Adjusted and net": """Total assets=ta|Adjusted EBIT=1.2*ebit|EBIT=ebit|
        Interest expense, net=.9*i|Interest expense=i""",
}  # fmt: skip
SPREADS = {
    "American": """Current assets:|Accounts receivable, net of allowance of $12=ar|
        Marketable securities=.3*che|Cash and cash equivalents=.7*che|Total current assets=ca|
        Marketable securities=2*che|Total assets=ta|Commercial paper=.4*sd|
        Current portion of long-term debt=.6*sd|Total current liabilities=cl|Term debt=ld|
        INCOME STATEMENT|Total revenues=rev|Cost of revenues=-cogs|
        Provision for income taxes=-tax|Net income=ni|
        CASH FLOW|Net income=1.1*ni|Inventories=.1*inv|Accounts receivable=.1*ar|
        Net cash provided by operating activities=cfo""",
    "British": """Turnover=rev|Interest payable and similar charges=-i|Tangible assets=ppe|
        Stocks=inv|Total assets=ta|Trade creditors=-ap|Bank loans and overdrafts=-sd|
        Creditors: amounts falling due within one year=-cl|Net assets=eq""",
    "IFRS": """Non-current assets|Trade and other receivables=.1*ar|Current assets|
        Trade and other receivables=ar|Total=ca|Total assets=ta|Non-controlling interests=.1*eq|
        Total equity=eq|Borrowings=ld|Total non-current liabilities=tl-cl|Borrowings=sd|
        Total current liabilities=cl|Revenue=rev""",
    "Bloomberg": """Total Assets|+ Accounts & Notes Receiv=ar|+ Property, Plant & Equip, Net=ppe|
        + Property, Plant & Equip=2*ppe|Total Assets=ta|+ ST Debt=sd|+ ST Borrowings=.3*sd|
        + Current Portion of LT Debt=.6*sd|+ LT Debt=ld|+ LT Borrowings=.9*ld|Revenue=rev""",
}  # fmt: skip
SIMPLE = "Total assets=ta|Total liabilities=tl|Revenue=rev|Net income=ni"


def lines(sample):
    names = {short: RIGHT[item] for item, short in SHORT.items()}
    parts = (line.strip().partition("=") for line in sample.split("|"))
    return [(label, eval(formula, names) if formula else None) for label, _, formula in parts]


def table(sample):
    return KEYS.assign(**dict(lines(sample)))


def spread(sample, firm, heading="FY{:%Y}".format):
    rows = RIGHT.index[RIGHT["firm"] == firm][::-1]
    figures = [
        [label, *([None] * len(rows) if values is None else values[rows])]
        for label, values in lines(sample)
    ]
    return [["$m", *map(heading, RIGHT["period_end"][rows])], *figures]


def assert_right(found, sample):
    """Check each item that was found, and that none of those given in full was missed."""
    given = {line.rpartition("=")[2].strip("- \n") for line in sample.split("|")}
    found = found.sort_values(list(found.columns[:2]))
    assert found.iloc[:, 0].tolist() == RIGHT["firm"].tolist()
    for item, short in SHORT.items():
        if short in given or found[item].notna().any():
            np.testing.assert_allclose(found[item], RIGHT[item], atol=0.2, err_msg=item)


@pytest.mark.parametrize("name", TABLES)
def test_a_vendors_table(name):
    assert_right(derive_ratios(table(TABLES[name])), TABLES[name])


@pytest.mark.parametrize("name", SPREADS)
def test_a_typed_spread(name, tmp_path):
    sheets = {firm: spread(SPREADS[name], firm) for firm in FIRMS}
    assert_right(derive_ratios(write_workbook(tmp_path / "book.xlsx", sheets)), SPREADS[name])


def test_changes_are_no_balances_even_without_a_rival():
    changes = np.resize([5.0, -3.0], len(RIGHT))
    frame = table("Total assets=ta|Equity=eq").assign(Receivables=changes, Liabilities=changes)
    assert_right(derive_ratios(frame), "=tl")


def test_firms_are_told_apart_however_their_spreads_are_filed(tmp_path):
    halves = {"balance-sheet": "Total assets=ta|Equity=eq", "P&L": "Sales=rev|Net income=ni"}
    for folder in ("forms", "parts", "books"):
        (tmp_path / folder).mkdir()
    by_statement, stacked = {}, []
    for firm in FIRMS:
        write_workbook(tmp_path / "forms" / f"{firm}.xlsx", {"Our form": spread(SIMPLE, firm)})
        parts = [spread(half, firm) for half in halves.values()]
        write_workbook(tmp_path / "books" / f"{firm}.xlsx", {"Bilanz": parts[0], "GuV": parts[1]})
        for name, rows in zip(halves, parts, strict=True):
            path = tmp_path / "parts" / f"{firm}_annual_{name}.csv"
            pd.DataFrame(rows).to_csv(path, header=False, index=False)
            by_statement[f"{firm} {name}"] = rows
        stacked += [[firm, *[None] * 4], *spread(SIMPLE, firm)]
    write_workbook(tmp_path / "a.xlsx", by_statement)
    write_workbook(tmp_path / "b.xlsx", {"Sheet1": stacked})
    for source in ("forms", "parts", "books", "a.xlsx", "b.xlsx"):
        assert_right(derive_ratios(tmp_path / source), SIMPLE)


def test_forecasts_and_parts_of_a_year_are_left_out_with_a_note(tmp_path):
    sheets = {}
    for firm in FIRMS:
        header, *rows = spread(SIMPLE, firm, "Restated\n12 months\n{:%b-%d-%Y}".format)
        status = ["", *["Actual"] * 5, "Budget"]
        sheets[firm] = [status, [*header, "Q1 2024", "2025"], *([*row, 1, 1] for row in rows)]
    found = derive_ratios(write_workbook(tmp_path / "book.xlsx", sheets))
    assert_right(found, SIMPLE)
    assert found.attrs["notes"][:2] == [
        "Forecasts are left out: 2025.",
        "Parts of a year are left out: Q1 2024.",
    ]


def test_a_trailing_year_beside_a_year_is_no_half():
    rows = {"FY2023": [900, 500], "LTM Jun-24": [950, 520]}
    found = derive_ratios(pd.DataFrame(rows, ["Revenue", "Total assets"]))
    assert found["revenue"].tolist() == [900, 950]
    with pytest.raises(InputError, match="no row above them is recognised as periods"):
        derive_ratios(pd.DataFrame({"Item": ["Revenue", "Total assets"], "This year": [9, 5]}))


def test_tables_of_other_shapes(tmp_path):
    frame = table(SIMPLE)
    wide = frame.pivot(index="firm", columns="period_end")
    wide.columns = [f"{label} {end.year}" for label, end in wide.columns]
    by_sheet = {
        "statements": {"BS": frame.iloc[:, :4], "PL": KEYS.join(frame.iloc[:, 4:])},
        "firms": {firm: rows.drop(columns="firm") for firm, rows in frame.groupby("firm")},
    }
    for name, sheets in by_sheet.items():
        with pd.ExcelWriter(tmp_path / f"{name}.xlsx") as writer:
            for sheet, rows in sheets.items():
                rows.to_excel(writer, sheet_name=sheet, index=False)
    for source in (
        wide.reset_index(),
        frame.melt(list(KEYS), var_name="Item", value_name="Value"),
        frame.rename(columns={"firm": "Who"}),
        frame.assign(firm=frame["firm"].mask(frame["firm"].duplicated())),
        tmp_path / "statements.xlsx",
        tmp_path / "firms.xlsx",
    ):
        found = derive_ratios(source)
        assert_right(found, SIMPLE)
        assert found["revenue_growth"].count() == len(RIGHT) - len(FIRMS)


def test_each_firm_may_report_as_often_as_it_likes():
    quarters = quarterly().drop(columns="fqtr")
    for yearly in (FIRMS[:1], annual()["firm"].unique()[1:]):
        parts = annual()[annual()["firm"].isin(yearly)], quarters[~quarters["firm"].isin(yearly)]
        found = derive_ratios(pd.concat(parts)).sort_values(list(KEYS))
        years = found[found["period_end"].dt.month == 12]
        np.testing.assert_allclose(years["revenue"], annual()["revenue"])


def test_unmarked_trailing_years_are_not_added_up():
    frame = quarterly().drop(columns="fqtr")
    frame[["revenue", "interest"]] *= 4
    with pytest.raises(InputError, match=r"may cover whole years.*'flow_months'"):
        derive_ratios(frame)
    assert derive_ratios(frame.assign(flow_months=12))["revenue"].equals(frame["revenue"])
    stated = derive_ratios(frame.assign(flow_months=3))
    assert stated["revenue"][3] == pytest.approx(frame["revenue"][:4].sum())


def test_a_change_of_fiscal_year():
    ends = pd.to_datetime(["2019-06-29", "2020-06-27", "2021-01-02", "2022-01-01", "2022-12-31"])
    frame = pd.DataFrame({"period_end": ends, "Revenue": [90, 100, 55, 120, 132], "Assets": 100})
    found = derive_ratios(frame.assign(firm="a", flow_months=[12, 12, 6, 12, 12]))
    assert found["revenue"].tolist() == [90, 100, 110, 120, 132]
    np.testing.assert_allclose(found["revenue_growth"], [np.nan, 1 / 9, np.nan, 1 / 11, 0.1])
    # Compustat then has one quarter under both calendars.
    quarters = compustat(quarterly()).assign(datacqtr="x")
    twice = pd.concat([quarters, quarters.iloc[[5]].assign(fqtr=4, datacqtr=None, sale=1.0)])
    np.testing.assert_array_equal(derive_ratios(twice)["npm"], derive_ratios(quarters)["npm"])


def test_a_formula_reads_the_item_and_not_its_column_of_quarters():
    frame = quarterly().rename(columns={"ebitda": "EBITDA", "long_term_debt": "Notes due"})
    items = {"debt": "short_term_debt + Notes due"}
    found = derive_ratios(frame, items=items, define={"times": "Debt / EBITDA"})
    np.testing.assert_allclose(found["times"], found["debt_ebitda"])
    assert found["times"].count() > 50
    with pytest.raises(InputError, match="another name"):
        derive_ratios(frame, define={"firm": "cash"})


def test_a_loss_on_negative_revenue_is_no_margin():
    found = derive_ratios(pd.DataFrame({"Revenue": [-5, 10], "Net income": [-1, 1]}))
    np.testing.assert_equal(found["npm"].tolist(), [np.nan, 0.1])


@pytest.mark.parametrize(
    ("heading", "ends", "revenue"),
    [
        ("Years ended June 30,2022,2023", ["2022-06-30", "2023-06-30"], [9, 18]),
        ("Nine months ended 30 Sep,2022,2023", ["2022-09-30", "2023-09-30"], [12, 24]),
        ("3M,2022,2023", ["2022-12-31", "2023-12-31"], [9, 18]),
        ("Assets,2022,2023", ["2022-12-31", "2023-12-31"], [9, 18]),
        (",FY22,FY23\nMonths,12,18", ["2022-12-31", "2023-12-31"], [9, 12]),
        (",2022,2023\nFiled,2023-03-01,2024-03-01", ["2022-12-31", "2023-12-31"], [9, 18]),
        (",2022,\n,Q1,Q2", ["2022-03-31", "2022-06-30"], [np.nan, np.nan]),
    ],
)
def test_headings_of_a_spread(heading, ends, revenue, tmp_path):
    path = tmp_path / "Realty Income.csv"
    path.write_text(f"{heading}\nInventory,2,3\nTotal assets,20,21\nSales,9,18\nNet loss,(3),4\n")
    found = derive_ratios(path)
    assert found["period_end"].astype(str).tolist() == ends
    assert found["inventory"].tolist() == [2, 3]
    np.testing.assert_allclose(found["revenue"], revenue)
    assert not (found["net_income"] > 0).any()


def test_spreads_in_dollars_and_euros_keep_their_currencies(tmp_path):
    sheets = {firm: spread(SIMPLE, firm) for firm in FIRMS}
    sheets[FIRMS[0]][0][0] = "€m"
    found = derive_ratios(write_workbook(tmp_path / "book.xlsx", sheets))
    assert found["currency"].nunique() == 2
    assert "ratios can be compared, but not their items" in " ".join(found.attrs["notes"])


def test_tickers_are_no_labels():
    tickers = ["AP", "NI", "CASH", *"ABCDEFGH"]
    frame = pd.DataFrame({"Ticker": tickers, "Year": 2020, "Value": 1.0, "Revenue": 5.0})
    assert derive_ratios(frame)["Ticker"].tolist() == tickers


def test_a_summary_and_a_common_size_statement_are_no_further_firms(tmp_path):
    sheets = {}
    for firm in FIRMS:
        rows = spread(SIMPLE, firm)
        shares = [[row[0], *["100%"] * 4] for row in rows[1:]]
        again = [["Highlights", *rows[0][1:]], *rows[1:], ["Common size", *rows[0][1:]], *shares]
        sheets[firm] = rows + again
    assert_right(derive_ratios(write_workbook(tmp_path / "book.xlsx", sheets)), SIMPLE)


def test_a_gross_margin_may_be_an_amount():
    sample = "Total assets=ta|Sales=rev|Gross margin=rev-cogs"
    assert_right(derive_ratios(table(sample)), sample + "|=cogs")
    assert "Gross margin" in derive_ratios(table(sample + "-rev+cogs+35"))
