import numpy as np
import pandas as pd
import polars as pl
import pytest

from creditrs import InputError, parse_ratings, read_table
from creditrs.data.dataset import load_dataset
from creditrs.data.labels import RatingTarget
from creditrs.data.outcomes import DistressTarget
from creditrs.datasets import make_distress_sample, make_rating_panel

PANEL = make_rating_panel(80, 8).iloc[:, :8]
NOTCH = parse_ratings(PANEL["rating"])["rating"].cat.codes.astype(int)
FIRM = PANEL["firm"].str[1:].astype(int)
ROW = pd.Series(np.arange(len(PANEL)))
NOISE = pd.Series(np.random.default_rng(0).normal(size=len(PANEL)))


def left_out(data, kind):
    return data.excluded.query("kind == @kind").set_index("name")["reason"].to_dict()


def run(table=PANEL, horizon=None, **options):
    target = RatingTarget("rating", horizon)
    return load_dataset(table, target, **{"firm": "firm", "date": "date"} | options)


NO_INPUTS = {
    "Unnamed: 0": (ROW * 3, "row index"),
    "n": (ROW[::-1].to_numpy(), "row index"),
    "Company Name": ("Firm " + PANEL["firm"], "name"),
    "label": ("Firm " + PANEL["firm"], "identifies a firm"),
    "TICKER": (PANEL["firm"], "identifier"),
    "SIC Code": (4500 + FIRM % 7, "identifier"),
    "ref": (FIRM * 7919, "identifier"),
    "reg": (FIRM.astype(str) + np.where(FIRM % 9, "", "X"), "identifies a firm"),
    "A+": (NOTCH == 4, "restates"),
    "fyear": (PANEL["date"].dt.year, "date"),
    "For Year": (PANEL["date"].dt.year.mask(ROW == 5, 1215), "date"),
    "filed": (PANEL["date"].dt.strftime("%d%b%Y"), "date"),
    "nothing": (np.nan, "empty"),
    "currency": ("USD", "constant"),
    "flag": (NOTCH < 10, "restates"),
    "sloppy flag": ((NOTCH < 10) ^ (ROW % 60 == 0), "restates"),
    "partial flag": (pd.Series(np.where(NOTCH < 10, "IG", "HY")).where(ROW % 3 > 0), "restates"),
    "score": (22 - NOTCH, "restates"),
    "pd": (np.exp(NOTCH / 2 - 10), "restates"),
    "other": ((NOTCH + NOISE).round().map({k: f"Baa{k - 6}" for k in (7, 8, 9)}), "another rating"),
    "second": ((NOTCH + NOISE / 2).round(), "another rating"),
    "avg_rating": (NOTCH + NOISE, "another rating"),
    "paper": (np.select([NOTCH + NOISE < 6, NOTCH < 9], ["A-1", "A-2"], "A-3"), "another rating"),
    "junk spread": (NOISE.where(NOTCH >= 10), "restates"),
}
INPUTS = {
    "coverage": NOTCH + NOISE / 100,
    "rounded": (NOTCH + 2 * NOISE).round(1),
    "Year founded": 1960 + FIRM % 40,
    "Total assets": 100_000 + FIRM * 7919,
    "Gesamtleistung (lei)": (1000 * np.exp(NOISE[FIRM])).round().to_numpy(),
    "operating margin": -NOTCH + NOISE,
    "employees": (1000 * np.exp(NOISE)).round(),
    "pays dividend": (NOTCH + 2 * NOISE < 9).astype(int),
    "S&P 500": (NOTCH + 2 * NOISE < 9).astype(int),
    "Rating Agency Name": np.where(ROW % 2, "Fitch", "DBRS"),
    "Country Code": np.where(FIRM % 2, "DE", "CA"),
    "ownership": np.where(FIRM % 2, "state", "private"),
    "ESG rating": np.where(FIRM % 2, "AAA", "BB"),
    "gsector": 10 + 5 * (FIRM % 4),
    "yield": NOISE.map("{:.2%}".format),
}


@pytest.fixture(scope="module")
def wide():
    return run(PANEL.assign(**{name: values for name, (values, _) in NO_INPUTS.items()}, **INPUTS))


@pytest.mark.parametrize("name", NO_INPUTS)
def test_no_input(wide, name):
    assert NO_INPUTS[name][1] in left_out(wide, "column")[name]


def test_inputs(wide):
    assert wide.inputs == ["sector", *PANEL.columns[4:], *INPUTS]
    assert wide.frame.columns.tolist() == ["firm", "date", *wide.inputs]
    assert (wide.frame["gsector"].dtype.kind, wide.frame["yield"].dtype.kind) == ("O", "f")


def test_few_firms_do_not_make_a_steady_ratio_a_leak():
    table = PANEL[FIRM <= 12].assign(rating=PANEL.groupby("firm")["rating"].transform("first"))
    table = table.assign(size=FIRM / 7, flag=table["rating"].str.match("A|BBB"))
    assert list(left_out(run(table), "column")) == ["flag"]
    table = PANEL[FIRM <= 20].assign(pd=np.exp(NOTCH / 2), band=(NOTCH // 4).map("band {}".format))
    assert list(left_out(run(table), "column")) == ["pd", "band"]


def test_keep_and_drop():
    data = run(PANEL.assign(flag=NOTCH < 10), keep=["flag"], drop=["GPM"])
    assert data.inputs[-1] == "flag"
    assert left_out(data, "column") == {"gpm": "dropped on request"}


def test_rows_left_out():
    table = PANEL.astype({"date": str})
    table.loc[:2, "rating"] = ["CC+", "WR", None]
    table.loc[3, "date"], table.loc[4, "firm"] = "0/01/1900", " "
    before, data = table.copy(), run(table)
    assert list(left_out(data, "row").values()) == [
        "unreadable rating 'CC+'", "rating withdrawn", "not rated", "no valid date", "no firm",
    ]  # fmt: skip
    assert data.n_rows == len(data.frame) + 5 == len(table)
    assert table.equals(before)


def test_one_level_under_several_spellings():
    table = PANEL.copy()
    table.loc[:2, "sector"] = ["AIRLINES", " Airlines.", "\uff21irlines"]
    assert run(table).frame["sector"].equals(PANEL["sector"])


def test_one_firm_under_two_spellings():
    codes = FIRM.map("{:06}".format).where(ROW % 2 == 0, FIRM.astype(str))
    assert run(PANEL.assign(firm=codes)).frame["firm"].nunique() == 80


@pytest.mark.parametrize(
    "table",
    [
        pl.from_pandas(PANEL),
        PANEL.set_index(["firm", "date"]),
        PANEL.set_axis(FIRM * 0),
        PANEL.convert_dtypes(),
    ],
)
def test_other_frames(table):
    assert run(table).inputs == run().inputs
    assert run(table).target.equals(run().target)


def test_more_columns_than_rows():
    assert len(run(make_rating_panel(12, 1)).inputs) == 49


def test_a_firm_that_was_not_named_is_found():
    assert run(firm=None).firm == "firm"
    assert run(firm=None, keep=["firm"]).firm is None
    assert run(PANEL.drop_duplicates("firm"), firm=None).firm is None
    gaps = PANEL.assign(firm=PANEL["firm"].mask(ROW == 0)).rename(columns={"firm": "Company name"})
    found = run(gaps, firm=None)
    assert (found.firm, len(found.frame)) == ("Company name", len(gaps))


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (PANEL, {"firm": "frim"}, "no column 'frim'.*Did you mean 'firm'"),
        (PANEL, {"drop": ["zzz"]}, "Its columns are 'firm', 'date'"),
        (PANEL, {"keep": ["rating"]}, "cannot be kept"),
        (PANEL, {"firm": "rating"}, "three different"),
        (PANEL, {"date": None, "horizon": 3}, "`firm` and `date`"),
        (PANEL[:0], {}, "no rows"),
        (PANEL.iloc[:, [0, 1, 3]], {}, "No column is left"),
        (PANEL.assign(rating="NR"), {}, "not rated"),
        (PANEL.assign(rating=NOTCH), {}, "`scale="),
        (PANEL.assign(date="01/02/2010"), {}, "day.first"),
        (PANEL.assign(x=NOISE.astype(str).mask(ROW == 9, "<0.1")), {}, "'x'.*row 9 has '<0.1'"),
    ],
)
def test_messages(table, options, message):
    with pytest.raises(InputError, match=message):
        run(table, **options)


def test_distress_leaks():
    sample = make_distress_sample()
    sick, noise = sample["distressed"], np.random.default_rng(0).normal(size=len(sample))
    leaks = {
        "status": np.where(sick, np.where(noise > 0, "bankrupt", "liquidated"), "alive"),
        "recovery": pd.Series(noise).where(sick == 1),
        "healthy": 1 - sick,
    }
    data = load_dataset(sample.assign(**leaks, z=sick + noise / 100), DistressTarget("distressed"))
    assert list(left_out(data, "column")) == ["firm", "date", *leaks]


@pytest.mark.parametrize("flag", ["Binary Rating", "x"])
def test_public_rating_file(public_data, flag):
    table = read_table(public_data / "ratings_delwadia.csv").rename(columns={"Binary Rating": flag})
    data = load_dataset(table, RatingTarget("Rating"), firm="Ticker", date="Rating Date")
    assert set(left_out(data, "column")) == {flag, "CIK", "SIC Code", "Corporation"}
    assert left_out(data, "row") == {6225: "unreadable rating 'CC+'"}
