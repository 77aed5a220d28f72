"""Made-up histories with the habits of real ones, and the ratings that count in them."""

from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from creditrs import InputError, build_panel, infer_spec, migration_study
from creditrs.cli import main
from creditrs.credit.agencies import AGENCIES, agency_name
from creditrs.data.ratings.spells import read_history
from creditrs.data.spec.record import Spec

SAMPLES = Path(__file__).parent / "samples/histories"


def paths(history, **options):
    """Each firm's changes, as "date rating", with - where the rating ends."""
    spells = read_history(history, **options).spells
    steps = spells["date"].dt.strftime("%Y-%m-%d ") + spells["rating"].astype(object).fillna("-")
    return steps.groupby(spells["firm"].astype(str).str.split().str[0]).agg(list).to_dict()


def actions(*rows):
    """Firm a's (date, rating, type), and another firm that keeps the file going."""
    table = pd.DataFrame(rows, columns=["date", "rating", "rating_type"]).assign(firm="a")
    other = {"firm": "z", "date": "2017-12-01", "rating": "A", "rating_type": "LT Issuer Rating"}
    return pd.concat([table, pd.DataFrame([other])], ignore_index=True)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        ("moodys_default", {"Alder": ["2012-06-15 B-", "2016-03-09 D", "2016-03-18 -"]}),
        (
            "moodys_investment_grade",
            {
                "Birch": ["2012-06-15 A", "2018-05-22 A-"],
                "Cedar": ["2012-06-15 BB+", "2015-08-12 BBB-"],
                "Dune": ["2012-06-15 BBB-", "2020-03-24 BB+"],
            },
        ),
        ("moodys_bonds_by_cusip", {"Birch": ["2012-06-15 A"]}),
        ("rocr_element_names", {"0000000101": ["2012-06-15 B-", "2016-03-18 D", "2016-03-19 -"]}),
        ("ciq_fsr", {"13": ["2015-05-05 BBB+"]}),
    ],
)
def test_the_rating_that_counts(sample, expected, step):
    found = paths(pd.read_csv(SAMPLES / f"{sample}.csv", dtype=str)[::step])
    assert {firm: found[firm] for firm in expected} == expected


def test_the_converters_files_of_obligors_and_of_issuers_are_stacked():
    obligors = pd.read_csv(SAMPLES / "rocr_element_names.csv", dtype=str)
    assert len(paths(obligors)) == 3
    bonds = pd.DataFrame({"ISSNAME": "Fir Paper Co", "CUSIP": ["111111AA1", "111111AB9"]})
    bonds = bonds.assign(RAN="Fitch Ratings", OBT="Instrument", RAD="2014-05-06", RAC="NW")
    bonds = bonds.assign(R=["BBB", "BB"], RT=["Senior Unsecured", "Subordinated"], MD="2019-03-01")
    found = paths([obligors, bonds.assign(INSTNAME="1ST NOTES")])
    assert (len(found), found["Fir"]) == (4, ["2014-05-06 BBB", "2019-03-01 -"])


def test_the_issuers_rating_comes_first_then_the_familys_then_senior_debts():
    history = actions(
        ("2011-01-10", "Baa1", "Backed Senior Unsecured"),
        ("2012-01-10", "Ba3", "Senior Unsecured"),
        ("2012-06-10", "Aa1", "Senior Secured"),
        ("2013-01-10", "Ba2", "LT Corporate Family Ratings"),
        ("2014-01-10", "Ba1", "LT Issuer Rating"),
        ("2015-01-10", "WR", "LT Issuer Rating"),
        ("2016-01-10", "WR", "LT Corporate Family Ratings"),
    )
    grades = [step.split()[1] for step in paths(history)["a"]]
    assert grades == ["BBB+", "BB-", "BB", "BB+", "BB", "BB-"]


@pytest.mark.parametrize(
    ("symbol", "kind", "is_default"),
    [
        ("D", "Subordinated", True),
        ("SD", "Foreign Currency LT Issuer", True),
        ("D", "Short Term", True),
        ("Caa2-PD/LD", "Probability of Default", True),
        ("D-PD", "LT Issuer Rating", True),
        ("D", "Bank Financial Strength", False),
    ],
)
def test_a_default_on_any_rating_holds_until_the_next_word(symbol, kind, is_default):
    own = "LT Issuer Rating"
    history = actions(
        ("2014-01-10", "B2", own), ("2015-01-10", symbol, kind), ("2015-03-10", "B3", own)
    )
    assert paths(history)["a"] == ["2014-01-10 B", *["2015-01-10 D"] * is_default, "2015-03-10 B-"]


def test_a_firm_with_no_rating_that_counts_adds_no_default():
    history = actions(("2014-01-10", "B", "Senior Secured"), ("2015-01-10", "D", "Senior Secured"))
    assert list(paths(history)) == ["z"]


def test_grades_of_the_chance_of_default_are_told_by_their_mark():
    history = actions(("2014-01-10", "B1", "Organization"), ("2014-01-10", "B2-PD", "Organization"))
    assert paths(history)["a"] == ["2014-01-10 B+"]


def test_a_reinstated_rating_that_bears_the_class_of_a_withdrawal_stands():
    history = pd.DataFrame({"firm": [*"bcdefghijk"], "date": "2017-01-10", "rating": "WR"})
    history.loc[10] = "a", "2014-01-10", "Baa3"
    assert paths(history.assign(rating_action_class="WO"))["a"] == ["2014-01-10 BBB-"]


def test_a_bond_is_told_by_all_its_codes():
    # One converter repeats the code of the bond before, where a bond has none of its own.
    history = actions(
        *[("2014-01-10", "A", "Senior Unsecured")] * 2, ("2015-01-10", "WD", "Senior Unsecured")
    )
    history = history.assign(instrument_identifier="X1", cusip_number=["A1", "B2", "B2", None])
    assert paths(history)["a"] == ["2014-01-10 A"]


@pytest.mark.parametrize(
    ("sample", "agencies"),
    [
        ("sister_agencies", {"Chengxin", "Chengxin Securities"}),
        ("agency_dropped", {"Dagong", "China Bond Rating"}),
    ],
)
def test_each_agency_is_followed_apart(sample, agencies):
    history = read_history(SAMPLES / f"{sample}.csv")
    assert set(history.spells["agency"]) == agencies
    assert not history.table.skipped
    if sample == "sister_agencies":
        assert not history.spells.duplicated(["firm", "agency"]).any()


def test_an_agencys_name_names_it_and_no_sister():
    assert [agency_name(name) for name in AGENCIES] == list(AGENCIES)
    assert agency_name("CRISIL, an S&P Global company") == "CRISIL"
    assert agency_name("Moody's Local Currency") == "Moody's" != agency_name("Moody's Local")


def test_several_files_of_ratings_are_stacked(tmp_path):
    files = [SAMPLES / f"two_ratings_{name}.csv" for name in "ab"]
    command = ["panel", SAMPLES / "two_ratings_statements.csv", "--out", tmp_path / "panel.csv"]
    CliRunner().invoke(main, map(str, [*command, "--ratings", files[0], "--ratings", files[1]]))
    assert pd.read_csv(tmp_path / "panel.csv")["firm"].nunique() == 6


def test_stacked_files_that_cannot_be_read_alike_are_refused():
    first, second = (pd.read_csv(SAMPLES / f"two_ratings_{name}.csv") for name in "ab")
    figures = SAMPLES / "two_ratings_statements.csv"
    other = second.rename(columns={"rating": "Note"})
    with pytest.raises(InputError, match=r"table 2 has no column 'rating'.*rename"):
        build_panel(figures, [first, other])
    assert (
        build_panel(figures, [first, other], rename={"Note": "rating"}).rows["firm"].nunique() == 6
    )
    with pytest.raises(InputError, match="table 2 has no column 'agency'"):
        build_panel(figures, [first.assign(agency="Fitch"), second])

    months = first[:1].merge(
        pd.Series(pd.date_range("2018-01-31", periods=60, freq="ME"), name="day"), "cross"
    )
    moves = months.assign(firm="F0004", day=pd.date_range("2018-01-09", periods=60, freq="41D"))
    with pytest.raises(InputError, match="table 1 holds snapshots"):
        build_panel(figures, [t.drop(columns="period_end") for t in (months, moves)])


def test_pairs_are_counted_after_the_advice(tmp_path):
    command = ["migration", str(SAMPLES / "from_to.csv"), "--out", str(tmp_path / "out")]
    assert "--scale 1,2,3" in " ".join(CliRunner().invoke(main, command).output.split())
    assert CliRunner().invoke(main, [*command, "--scale", "1,2,3"]).exit_code == 0
    matrix = pd.read_csv(tmp_path / "out/migration.csv", index_col="from")
    counts = matrix[["1", "2", "3"]].mul(matrix["rows"], axis=0).round()
    assert counts.to_numpy().tolist() == [[5, 5, 0], [5, 5, 5], [0, 0, 5]]


def test_numbered_columns_are_periods_and_each_starts_a_cohort():
    study = migration_study(SAMPLES / "quarter_columns.csv", scale=[1, 2, 3], horizon=3)
    wide = pd.read_csv(SAMPLES / "quarter_columns.csv", index_col="client").to_numpy()
    counts = pd.crosstab(wide[:, :-1].ravel(), wide[:, 1:].ravel(), normalize="index")
    assert study.migration[["1", "2", "3"]].to_numpy() == pytest.approx(counts.to_numpy())


@pytest.mark.parametrize("sample", ["moodys_investment_grade", "sister_agencies", "from_to"])
def test_a_historys_spec_reads_it_the_same_way(sample, tmp_path):
    first = read_history(
        SAMPLES / f"{sample}.csv", scale=[1, 2, 3] if sample == "from_to" else None
    )
    first.spec.write(tmp_path / "spec.toml")
    assert read_history(SAMPLES / f"{sample}.csv", tmp_path / "spec.toml").spells.equals(
        first.spells
    )


def test_a_meaning_that_is_corrected_in_the_spec_is_followed(tmp_path):
    history = actions(("2014-01-10", "BB", "LT Issuer Rating"), ("2015-01-10", "AA", "Issuer X"))
    ratios = pd.DataFrame({"firm": "a", "public_date": ["2014-06-30", "2015-06-30"], "roa": [1, 2]})
    spec = infer_spec(ratios, ratings=history)
    assert spec.ratings.meanings["rating_type"]["Issuer X"] == "issuer"
    (tmp_path / "spec.toml").write_text(str(spec).replace('"issuer"', '"other"'), "utf-8")
    assert build_panel(ratios, history).rows["rating"].tolist() == ["BB", "AA"]
    assert build_panel(ratios, history, spec=tmp_path / "spec.toml").rows["rating"].tolist() == [
        "BB",
        "BB",
    ]
    wrong = Spec.stated(meanings={"rating_type": {"Issuer X": "isuer"}})
    with pytest.raises(InputError, match=r"'isuer'.*issuer"):
        build_panel(ratios, history, spec=wrong)


def test_no_agency_or_type_is_advised_or_taken_as_the_firm():
    history = actions(("2014-01-10", "BB", "Long Term")).assign(Agency="Fitch")
    with pytest.raises(InputError, match=r"as the firm\. Add one"):
        read_history(history.drop(columns="firm"))
    with pytest.raises(InputError, match="firm='pais'"):
        read_history(history.rename(columns={"firm": "pais"}).assign(zona="Sur"))


def test_a_rating_in_foreign_currency_counts_until_there_is_a_local_one():
    history = pd.DataFrame(
        {
            "firm": "Alder",
            "date": pd.to_datetime(["2000-03-01", "2002-03-01", "2003-03-01", "2005-03-01"]),
            "currency": ["Foreign", "Local", "Foreign", "Local"],
            "rating": ["BB", "BBB", "BB+", "A"],
        }
    )
    years = pd.to_datetime([f"{year}-01-01" for year in range(2001, 2005)])
    ratios = pd.DataFrame({"firm": "Alder", "date": years, "roa": 0.1})
    rows = build_panel(ratios, history, horizon=0, lag=0).rows
    assert rows["rating"].tolist() == ["BB", "BB", "BBB", "BBB"]
