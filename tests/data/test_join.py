from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from creditrs import InputError, RatingModel, build_panel, read_table
from creditrs.cli import main
from creditrs.credit.ratios import RATIOS
from creditrs.data.dataset import load_dataset
from creditrs.data.labels import RatingTarget
from creditrs.data.spec.steps import load_table
from creditrs.datasets import make_rating_panel, make_vendor_tables
from creditrs.reading.dates import add_months
from reference.panel import label

SAMPLE = Path(__file__).parent / "samples/panel"
FILES = [SAMPLE / f"{name}.csv" for name in ("wrds_ratios", "fisd_ratings", "fisd_issues")]


def outcomes(panel):
    both = pd.concat([panel.rows["rating"].astype(object), panel.left_out["reason"]])
    return both.sort_index().tolist()


def expected():
    table = pd.read_csv(SAMPLE / "expected.csv")
    return table["rating"].fillna(table["left_out_because"]).tolist()


def ratios(*dates, date="public_date"):
    return pd.DataFrame({"gvkey": "001001", date: dates, "roa": 0.1})


def history(*actions, **columns):
    """One firm's actions, and another firm's that keeps the file going until 2020."""
    rows = [(1001, *action.split(" ", 1)) for action in actions] + [(2, "2020-12-31", "A")]
    return pd.DataFrame(rows, columns=["gvkey", "date", "rating"]).assign(**columns)


@pytest.fixture(scope="module")
def vendor():
    return make_vendor_tables(make_rating_panel(15, 12))


@pytest.mark.parametrize("read", [Path, read_table, pd.read_csv])
def test_sample(read):
    assert outcomes(build_panel(*map(read, FILES))) == expected()


def test_sample_from_the_command_line(tmp_path):
    wrds, ratings, issues = map(str, FILES)
    options = ["--ratings", ratings, "--issues", issues, "--out", str(tmp_path / "panel.csv")]
    assert CliRunner().invoke(main, ["panel", wrds, *options]).exit_code == 0
    answer = pd.read_csv(SAMPLE / "expected.csv", dtype=str).iloc[:, :3].dropna()
    written = pd.read_csv(tmp_path / "panel.csv", dtype=str)[answer.columns]
    assert written.to_numpy().tolist() == answer.to_numpy().tolist()


def test_row_order_and_arguments_are_left_alone():
    tables = [read_table(path).sample(frac=1, random_state=0) for path in FILES]
    copies = [table.copy() for table in tables]
    assert outcomes(build_panel(*tables)) == expected()
    assert all(a.equals(b) and a.attrs == b.attrs for a, b in zip(tables, copies, strict=True))


def test_wrds_long_labels_and_other_fisd_names():
    wrds, ratings, issues = map(read_table, FILES)
    labels = {"gvkey": "Global Company Key", "qdate": "Fiscal quarter end", "public_date": "Date"}
    wrds = wrds.rename(columns=labels | {"de_ratio": RATIOS["de_ratio"].wrds})
    issues = issues.rename(columns={"security_level": "rank"})
    with pytest.raises(InputError, match=r"rename={'NAME': 'security_level'}"):
        build_panel(wrds, ratings, issues)
    table, spec, *_ = load_table(
        wrds, ratings=ratings, issues=issues, rename={"rank": "security_level"}
    )
    assert (spec.roles.firm, spec.roles.date) == ("Global Company Key", "Date")
    assert table.frame["rating"].tolist() == [text for text in expected() if text.isupper()]


def test_fisd_in_one_file():
    wrds, ratings, issues = map(read_table, FILES)
    assert outcomes(build_panel(wrds, ratings.merge(issues))) == expected()
    with pytest.raises(InputError, match="`issues`"):
        build_panel(wrds, ratings)


def test_codes_typed_in_full_width():
    wrds, ratings, issues = map(read_table, FILES)
    ratings.loc[2, "rating_type"], issues.loc[2, "security_level"] = "\uff33PR", "\uff33EN"
    assert outcomes(build_panel(wrds, ratings, issues)) == expected()


def test_other_agency():
    assert set(build_panel(*FILES, agency="Moody's").rows["rating"]) == {"BBB-"}
    with pytest.raises(InputError, match="Moody's, S&P"):
        build_panel(*FILES, agency="Fitch")


def test_an_issuers_other_cusip_and_lost_zeros():
    table = pd.DataFrame({"cusip": [3783310, 59491810], "public_date": "2014-02-28", "roa": 0.1})
    issues = pd.DataFrame(
        {"issue_id": [1, 2], "issuer_id": 9, "issuer_cusip": ["037833", "11111X"]}
    )
    issues = issues.assign(maturity=["2010-01-31", None], security_level="SEN")
    ratings = pd.DataFrame({"issue_id": [1, 2], "rating_date": ["2015-01-31", "2013-01-31"]})
    panel = build_panel(table, ratings.assign(rating=["B", "AA"]), issues)
    assert outcomes(panel) == ["AA", "firm not in the ratings"]


@pytest.mark.parametrize("seed", range(4))
def test_bonds_against_the_reference(seed):
    rng = np.random.default_rng(seed)
    days = pd.date_range("2010-01-31", periods=60, freq="ME")
    issues = pd.DataFrame({"issue_id": range(60), "issuer_id": rng.integers(6, size=60)})
    issues = issues.assign(maturity=rng.choice(days, 60), security_level="SEN")
    ratings = pd.DataFrame({"issue_id": rng.integers(60, size=300), "date": rng.choice(days, 300)})
    ratings["rating"] = rng.choice(["A", "BB", "B-", "NR", "D"], 300, p=[0.2, 0.2, 0.2, 0.35, 0.05])
    table = pd.MultiIndex.from_product([range(6), days[:51:3]], names=["issuer_id", "public_date"])
    table = table.to_frame(index=False)

    found = build_panel(table, ratings, issues).rows["rating"].astype(object).to_dict()
    owners = issues["issuer_id"].to_numpy()[ratings["issue_id"]]
    ahead = add_months(table["public_date"], 3)
    for row, firm, public in table.itertuples():
        actions = list(ratings[owners == firm].itertuples(index=False))
        assert found.get(row) == label(actions, issues["maturity"], public, ahead[row])


@pytest.mark.parametrize("ending", ["NR", "WR", "WD", ""])
def test_a_rating_ends(ending):
    actions = history("2010-01-15 A", f"2011-01-15 {ending}", "2012-01-15 Ba1")
    panel = build_panel(ratios("2009-06-30", "2010-06-30", "2011-06-30", "2012-06-30"), actions)
    assert outcomes(panel) == ["no rating in force", "A", "no rating in force", "BB+"]


def test_short_term_ratings_are_passed_over_and_unreadable_ones_are_not():
    usual = [f"{year}-01-15 A" for year in range(1980, 2010)]
    actions = history(*usual, "2010-01-15 A-1", "2011-01-15 Baa4")
    panel = build_panel(ratios("2010-06-30", "2011-06-30"), actions)
    assert outcomes(panel) == ["A", "the rating in force is unreadable"]
    assert "'Baa4' in row 31" in panel.rows.attrs["notes"][-1]


def test_horizon_and_lag():
    actions = history("2010-01-15 A", "2010-06-30 BBB", "2010-09-30 BB", "2011-03-31 B")
    assert outcomes(build_panel(ratios("2010-03-31"), actions)) == ["BBB"]
    assert outcomes(build_panel(ratios("2010-03-31"), actions, horizon=12)) == ["B"]
    ended = ratios("2010-03-31", date="datadate")
    assert outcomes(build_panel(ended, actions)) == ["BB"]
    assert outcomes(build_panel(ended, actions, lag=0, horizon=0)) == ["A"]
    assert "3 months after 'datadate'" in build_panel(ended, actions).rows.attrs["notes"][0]
    with pytest.raises(InputError, match="horizon must be"):
        build_panel(ended, actions, horizon=-3)


def test_calendar_quarters():
    months = pd.date_range("2010-02-28", periods=6, freq="ME")
    panel = build_panel(ratios(*months), history("2009-01-15 A"))
    assert panel.rows["public_date"].dt.month.tolist() == [2, 4, 7]
    assert set(panel.left_out["reason"]) == {"repeats its calendar quarter"}


def test_compustat_firm_that_drops_out_is_unrated():
    months = pd.date_range("2010-01-31", periods=9, freq="ME").strftime("%Y%m%d")
    actions = history(*(f"{month} BBB" for month in months), spsticrm="A-2")
    long_term = "S&P Domestic Long Term Issuer Credit Rating"
    actions.columns = ["Global Company Key", "Data Date", long_term, "spsticrm"]
    panel = build_panel(ratios("2010-06-30", "2010-12-31"), actions)
    assert outcomes(panel) == ["BBB", "no rating in force"]


def test_layouts_agree(vendor):
    plain = build_panel(vendor["wrds"], vendor["history"]).rows["rating"]
    bonds = build_panel(vendor["wrds"], vendor["fisd_ratings"], vendor["fisd_issues"])
    months = build_panel(vendor["wrds"], vendor["compustat"]).rows["rating"]
    assert bonds.rows["rating"].equals(plain)
    shared = plain.index.intersection(months.index)
    assert len(shared) > 0.8 * len(plain)
    assert months[shared].equals(plain[shared])


def test_every_row_is_accounted_for_in_the_study(vendor):
    wrds = vendor["wrds"].assign(rating=np.resize(["A", "B"], len(vendor["wrds"])))
    data = load_dataset(wrds, RatingTarget(), ratings=vendor["history"])
    rows = data.excluded.query("kind == 'row'")["name"]
    assert sorted([*rows, *data.frame.index]) == list(range(data.n_rows)) == list(wrds.index)
    assert (data.firm, data.date) == ("gvkey", "public_date")
    assert data.label_dates.equals(add_months(data.frame["public_date"], 3))
    assert set(data.excluded.query("kind == 'column'")["name"]) == {
        "cusip",
        "qdate",
        "rating.1",
        "label_date",
        "label_lag",
        "label_horizon",
    }


def test_columns_of_any_name_and_own_scale():
    table = pd.DataFrame({"Kunde": ["x1"], "Stichtag": ["15.03.2010"], "roa": 0.1})
    actions = pd.DataFrame({"Nr": "X1", "Seit": ["2010-01-15", "2011-01-15"], "Note": [2, 3]})
    panel = build_panel(table, actions, firm="Kunde", scale=[1, 2, 3])
    assert outcomes(panel) == [2]


def test_one_column_an_agency():
    actions = history("2010-01-15 A", Moodys="Baa1").rename(columns={"rating": "S&P"})
    assert outcomes(build_panel(ratios("2010-06-30"), actions)) == ["A"]
    assert outcomes(build_panel(ratios("2010-06-30"), actions, agency="MR")) == ["BBB+"]


def test_files_that_do_not_meet():
    with pytest.raises(InputError, match=r"No firm is in both.*1001.*7"):
        build_panel(ratios("2010-06-30"), history("2010-01-15 A", gvkey=7))
    with pytest.raises(InputError, match=r"no rating in force \(1\)"):
        build_panel(ratios("2000-06-30"), history("2010-01-15 A"))
    with pytest.raises(InputError, match="`ratings`"):
        load_dataset(ratios("2000-06-30"), RatingTarget("rating"), lag=3)


def test_a_model_fitted_on_joined_rows_scores_plain_ratios():
    panel = make_rating_panel(20, 8)
    figures = panel[["firm", "date", "roa", "de_ratio"]]
    rows = build_panel(figures, panel[["firm", "date", "rating"]].assign(agency="Fitch")).rows
    model = RatingModel(firm="firm", date="date").fit(rows.drop(columns="rating"), rows["rating"])
    assert model.inputs_ == ["roa", "de_ratio"]


def test_ratings_are_found_on_any_sheet_of_a_workbook(tmp_path):
    firms = pd.DataFrame({"firm": ["Alder", "Birch"], "town": ["Ely", "Rye"]})
    ratings = firms[["firm"]].assign(date=["2018-05-06", "2021-05-06"], rating=["A", "BB"])
    with pd.ExcelWriter(tmp_path / "ratings.xlsx") as book:
        firms.to_excel(book, sheet_name="Firms", index=False)
        ratings.to_excel(book, sheet_name="History", index=False)
    ratios = firms[["firm"]].assign(public_date="2019-05-06", roa=[0.1, 0.2])
    panel = build_panel(ratios, ratings=tmp_path / "ratings.xlsx")
    assert panel.rows["rating"].tolist() == ["A"]
