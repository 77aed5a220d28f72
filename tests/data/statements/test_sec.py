import json
import zipfile

import numpy as np
import pandas as pd
import pytest

from creditrs import InputError, derive_ratios, report_progress
from creditrs.data.layouts.sec import BALANCES, FLOWS
from creditrs.data.statements import sec


def fact(end, value, filed, start=None, form="10-K"):
    period = {"end": end} if start is None else {"start": start, "end": end}
    return period | {"val": value, "filed": filed, "form": form, "fy": 1999, "fp": "FY"}


def document(cik=1, currency="USD", taxonomy="us-gaap", **tags):
    tags = {tag: {"label": tag, "units": {currency: facts}} for tag, facts in tags.items()}
    return json.dumps({"cik": cik, "entityName": f"Firm {cik}", "facts": {taxonomy: tags}})


def made_up(cik=1, currency="USD"):
    """Two years of 52 and 53 weeks, a restatement, a change of tag, and a first half."""
    return document(
        cik,
        currency,
        Assets=[
            fact("2020-12-26", 90, "2022-02-01"),
            fact("2020-12-26", 100, "2021-02-01"),
            fact("2020-12-26", 70, "2021-01-15", form="8-K"),
            fact("2022-01-01", 120, "2022-02-01"),
            fact("2022-07-02", 130, "2022-08-01", form="10-Q"),
        ],
        SalesRevenueNet=[
            fact("2020-12-26", 200, "2021-02-01", "2019-12-29"),
            fact("2020-12-26", 55, "2021-02-01", "2020-09-27"),
            fact("2021-06-26", 105, "2021-08-01", "2020-12-27", "10-Q"),
        ],
        Revenues=[
            fact("2020-12-26", 180, "2022-02-01", "2019-12-29"),
            fact("2022-01-01", 240, "2022-02-01", "2020-12-27"),
            fact("2022-07-02", 135, "2022-08-01", "2022-01-02", "10-Q"),
        ],
        InventoryNet=[fact(end, 9, "2022-02-01") for end in ("2020-12-26", "2022-01-01")],
        StockholdersEquity=[fact("2022-01-01", 50, "2022-02-01")],
        LongTermDebt=[fact("2022-01-01", 40, "2022-02-01")],
        LongTermDebtCurrent=[fact("2022-01-01", 10, "2022-02-01")],
        CommercialPaper=[fact("2022-01-01", 5, "2022-02-01")],
    )


def test_figures_are_those_first_filed(tmp_path):
    path = tmp_path / "CIK0000000001.json"
    path.write_text(made_up())
    found = derive_ratios(path)
    assert found["public_date"].astype(str).tolist() == ["2021-02-01", "2022-02-01", "2022-08-01"]
    assert found["total_assets"].tolist() == [100, 120, 130]
    assert found["revenue"].tolist() == [200, 240, 240 + 135 - 105]
    np.testing.assert_equal(found["inventory"].tolist(), [np.nan, 9, np.nan])
    year = found.iloc[1]
    assert (year["debt"], year["short_term_debt"], year["total_liabilities"]) == (45, 15, 70)
    assert year["at_turn"] == 240 / 110


def test_a_folder_and_a_zip_agree_and_odd_files_are_noted(tmp_path):
    texts = [made_up(1), made_up(2), made_up(3, "JPY"), made_up(4)[:-9], "{}"]
    with zipfile.ZipFile(tmp_path / "facts.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for cik, text in enumerate(texts, 1):
            (tmp_path / f"CIK{cik:010}.json").write_text(text)
            archive.writestr(f"CIK{cik:010}.json", text)
    steps = []
    with report_progress(lambda *done: steps.append(done)):
        found = derive_ratios(tmp_path / "facts.zip")
    assert (5, 5) in steps
    pd.testing.assert_frame_equal(found, derive_ratios(tmp_path))
    assert found["cik"].unique().tolist() == [1, 2]
    notes = " ".join(found.attrs["notes"])
    assert all(text in notes for text in ("CIK0000000004.json", "no balance sheet", "Firm 3"))
    with pytest.raises(InputError, match="CIK 1 are given twice"):
        derive_ratios(tmp_path, tmp_path / "facts.zip")
    with pytest.raises(InputError, match="cannot be read as SEC company facts"):
        derive_ratios(tmp_path / "CIK0000000004.json")


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_BYTES_A_FIRM"])
def test_limits(tmp_path, monkeypatch, limit):
    (tmp_path / "CIK1.json").write_text(made_up())
    monkeypatch.setattr(sec, limit, 100)
    with pytest.raises(InputError, match="limit"):
        derive_ratios(tmp_path)


def test_a_tag_has_one_line():
    tags = " ".join((BALANCES | FLOWS).values()).split()
    assert len(tags) == len(set(tags))
    assert next(iter(BALANCES)) == "total_assets"


@pytest.fixture(scope="module")
def real(public_data):
    return derive_ratios(public_data / "sec_companyfacts.zip")


def test_apple_and_a_filer_under_ifrs(real):
    apple = real[real["cik"] == 320193].set_index("period_end")
    first = apple.loc["2009-09-26"]
    assert first["public_date"] == pd.Timestamp("2009-10-27")
    assert (first[["total_assets", "revenue", "net_income"]] / 1e6).tolist() == [53851, 36537, 5704]
    assert apple.loc["2023-09-30", "debt"] == 111_088e6
    assert real.loc[real["cik"] == 1997711, ["revenue", "debt", "equity"]].notna().all(axis=None)


def test_company_facts_agree_with_another_source(real, public_data):
    ciks = {"ABT": 1800, "XOM": 34088, "MCD": 63908, "AAPL": 320193, "NVDA": 1045810}
    other = derive_ratios(public_data / "nyse_statements.csv")
    other = other.assign(cik=other["Ticker Symbol"].map(ciks), period_end=other["Period Ending"])
    both = other.merge(real, on=["cik", "period_end"])
    assert len(both) >= 12
    for item in ("total_assets", "equity", "net_income", "operating_cash_flow"):
        np.testing.assert_allclose(both[f"{item}_x"], both[f"{item}_y"], rtol=0.01)
    # The other source has Abbott's revenue as restated after it spun off two businesses.
    differs = ~np.isclose(both["revenue_x"], both["revenue_y"], rtol=0.01)
    assert both.loc[differs, "Ticker Symbol"].tolist() == ["ABT", "ABT"]
