"""What each row of a ratings history is, and how far it reaches."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from as_scored import as_scored
from creditrs import InputError, build_panel, rating_changes
from creditrs.credit.scales import NOTCHES
from creditrs.data.dataset import load_dataset
from creditrs.data.labels import ChangeTarget, RatingTarget
from creditrs.data.ratings.spells import read_history

SAMPLES = Path(__file__).parent / "samples/join"
RATIOS = pd.read_csv(SAMPLES / "join_ratios.csv")


def sample(name):
    return pd.read_csv(SAMPLES / f"{name}.csv")


def labels(ratings, ratios=RATIOS, **options):
    """Each row's rating, or None."""
    found = build_panel(ratios, ratings, **options).rows["rating"].astype(object).to_dict()
    return [found.get(row) for row in ratios.index]


def actions(*rows, columns=("type",)):
    """Firm 1's actions, and another firm's that keeps the file going."""
    table = pd.DataFrame(rows, columns=["date", "rating", *columns]).assign(gvkey=1)
    return pd.concat([table, table[:1].assign(gvkey=9, date="2016-12-01")], ignore_index=True)


def test_short_term_ratings_by_their_type():
    assert labels(SAMPLES / "short_term.csv") == ["BB+", "A", "CCC+", "BBB"]


@pytest.mark.parametrize("step", [1, -1])
def test_short_term_ratings_of_the_same_day_without_a_type(step):
    history = sample("short_term").drop(columns="ratingtypename").drop(index=3)
    assert labels(history[::step]) == ["BB+", "A", "CCC+", "BBB"]


@pytest.mark.parametrize(
    ("own", "other", "symbol"),
    [
        ("Long Term", "Short Term", "B"),
        ("langfristig", "kurzfristig", "NR"),
        ("Largo plazo", "Corto plazo", "C"),
        ("长期", "短期", "B"),
        ("STDLONG", "STDSHORT", "B"),
        ("STDLONG", "FCLONG", "BB"),
        ("Local Currency LT", "Foreign Currency LT", "BB"),
        ("Issuer", "Issue", "BB"),
        ("主体评级", "债项评级", "AAA"),
        ("Issuer Credit Rating", "Senior Unsecured", "BB"),
        ("Senior Unsecured", "Senior Subordinated", "BB"),
        ("LT Corporate Family Ratings", "Probability of Default", "CCC"),
        ("Long Term Issuer Default Rating", "Local Currency Long Term Issuer Default Rating", "A"),
        ("Long Term Issuer Default Rating", "National Long Term Rating", "AAA"),
        ("Long Term Issuer Default Rating", "Viability Rating", "BB"),
        ("Issuer Credit Rating", "Something new", "BB"),
    ],
)
def test_another_kind_of_rating_is_passed_over(own, other, symbol):
    rows = [("2014-01-10", "BB+", own), ("2015-02-01", symbol, other)]
    assert labels(actions(*rows, columns=["x7"]))[0] == "BB+"

    # The same holds beside the figures.
    table = actions(*rows, ("2015-03-01", "BB+", own), columns=["x7"]).assign(roa=[1.5, 2, 3, 4])
    data = load_dataset(table, ChangeTarget("rating", 12), firm="gvkey", date="date")
    assert data.frame.index.tolist() == [0, 2, 3]
    assert data.changes["change"][0] == "none"


@pytest.mark.parametrize(
    ("header", "values"),
    [("Position", ["Long", "Short"]), ("Owner", ["Domestic", "Foreign"]), ("Loan", ["Secured"])],
)
def test_columns_that_describe_the_firm_cost_no_rows(header, values):
    table = pd.DataFrame({"firm": np.arange(12) // 4, "rating": ["BBB", "BB", "AA"] * 4})
    table = table.assign(**{header: np.resize(values, 12)}, roa=np.arange(12) / 7)
    assert len(load_dataset(table, RatingTarget("rating"), firm="firm").frame) == 12


def test_a_firm_with_only_a_foreign_currency_rating_keeps_it():
    history = sample("short_term")
    history.loc[0, "ratingtypename"] = "Foreign Currency LT"
    assert labels(history)[0] == "BB+"


def test_a_fallen_angel_goes_from_the_issuer_to_the_family_rating():
    rows = [("2012-01-10", "Baa3", "LT Issuer Rating"), ("2015-01-10", "WR", "LT Issuer Rating")]
    assert labels(actions(*rows, ("2015-01-10", "Ba1", "LT Corporate Family Ratings")))[0] == "BB+"


def test_agencies_are_found_by_their_values():
    history = sample("agency_header")
    assert labels(history) == labels(history, agency="S&P") == ["BBB"] * 4
    assert labels(history, agency="moodys") == ["BB+"] * 4


def test_agencies_are_told_apart_by_their_symbols():
    history = sample("agency_header").drop(columns="Source")
    assert labels(history) == ["BBB"] * 4
    assert labels(history, agency="Moody's") == ["BB+"] * 4
    # One rating a firm, from whichever agency has one, is a single history.
    assert labels(history.drop(index=[0, 3, 5, 7])) == ["BB+", "BBB", "BBB", "BBB"]


def test_an_agency_that_cannot_be_applied_is_refused():
    with pytest.raises(InputError, match="Nothing in the ratings file says whose"):
        labels(sample("yearly_snapshots"), agency="Fitch")
    with pytest.raises(InputError, match=r"no ratings by Fitch.*S&P"):
        labels(sample("short_term"), agency="Fitch")


@pytest.mark.parametrize("source", [["S&P", "Moody's"], None])
def test_two_agencies_that_never_move_show_no_change(source):
    dates = pd.date_range("2010-03-31", periods=12, freq="QE")
    table = pd.DataFrame({"firm": 1, "date": dates, "rating": ["BBB", "Ba1"] * 6, "by": 0.5})
    table = table if source is None else table.assign(by=source * 6)
    assert set(rating_changes(table, "firm", "date", "rating", 3)["change"].dropna()) == {"none"}
    table["roa"] = np.arange(12) / 7
    data = load_dataset(table, RatingTarget("rating"), firm="firm", agency="Moody's")
    assert data.target.tolist() == ["BB+"] * 6


def test_internal_grades_are_no_agencys_symbols():
    dates = pd.date_range("2010-12-31", periods=3, freq="YE")
    table = pd.DataFrame({"firm": 1, "date": dates, "grade": ["A1", "BBB", "A1"]})
    changes = rating_changes(table, "firm", "date", "grade", scale=["A1", "BBB"])["change"]
    assert changes[:2].tolist() == ["downgrade", "upgrade"]


def test_a_header_gives_way_to_a_column_of_agencies():
    history = sample("agency_header").rename(columns={"rating": "Rating on the S&P scale"})
    assert labels(history) == ["BBB"] * 4


def test_a_mistyped_year_does_not_extend_the_history():
    with pytest.raises(InputError, match=r"past the end of the ratings \(4\).*2014-04-20"):
        labels(sample("mistyped_year"))


def test_snapshots_expire_at_the_files_frequency():
    assert labels(sample("yearly_snapshots")) == [None, "A", "A", "A"]


def test_snapshots_on_last_working_days_leave_no_holes():
    days = pd.date_range("2014-01-01", "2016-12-31", freq="BQE")
    history = pd.DataFrame({"gvkey": 1, "date": days, "rating": "A"})
    ratios = pd.DataFrame({"gvkey": 1, "public_date": days[:-1] + pd.offsets.QuarterEnd(0)})
    assert set(labels(history, ratios, horizon=0)) == {"A"}


def test_an_agency_whose_rows_stop_early_ends_there():
    days = pd.date_range("2010-01-01", "2012-12-31", periods=100).floor("D")
    stopped = pd.DataFrame({"gvkey": np.arange(100) % 50, "date": days, "agency": "S&P"})
    later = stopped.assign(agency="Fitch", date=days + pd.DateOffset(years=4))
    with pytest.raises(InputError, match="end on 2012-12-31"):
        labels(pd.concat([stopped, later]).assign(rating="A"))


@pytest.mark.parametrize(
    ("symbols", "expected"),
    [
        (["BB", "BBB"], "BB"),
        (["BBB", "WD"], None),
        (["BBB", "NR"], "BBB"),
        (["BBB", "F1+u"], "BBB"),
    ],
)
def test_two_actions_on_one_day(symbols, expected):
    rows = [("2014-01-10", symbol) for symbol in symbols]
    other = pd.DataFrame({"gvkey": [2, 2], "date": ["2014-01-10", "2016-01-10"], "rating": "A"})
    for order in (rows, rows[::-1]):
        assert labels(pd.concat([actions(*order, columns=[]), other]))[0] == expected


def test_a_column_an_agency_has_blanks_where_the_other_acted():
    history = actions(("2014-01-10", "BBB", None), ("2015-01-10", None, "Ba1"), columns=["Moody's"])
    history = history.rename(columns={"rating": "S&P"})
    assert labels(history)[0] == "BBB"
    assert set(read_history(history).spells["agency"]) == {"S&P", "Moody's"}


def test_national_ratings_are_never_mixed_with_global_ones():
    data = load_dataset(SAMPLES / "agency_prefix.csv", RatingTarget("rating"), firm="firm")
    assert sorted(data.target.unique()) == ["A", "AA", "B", "BB", "BBB"]
    assert len(data.target) == 60
    history = actions(("2014-01-10", "BB"), ("2015-01-10", "brAAA"), columns=[])
    assert labels(history)[0] == "BB"


def test_a_withdrawal_that_repeats_the_rating():
    rows = [("2014-01-10", "BB", "New"), ("2015-01-10", "BB", "Withdrawn")]
    history = actions(*rows, columns=["Rating action"])
    assert read_history(history).spells["status"].tolist() == ["rated", "withdrawn", "rated"]


def test_a_history_alone():
    history = read_history(SAMPLES / "history_only.csv")
    read = history.spec.ratings
    assert (read.rating_firm, read.rating_date, read.rating) == ("Id", "Date", "Rating")
    first = history.spells.query("firm == 1")
    assert first["rating"].tolist() == ["B", "BB", "B"]
    assert first["until"].tolist() == [*first["date"][1:], pd.Timestamp("2017-10-05")]


def test_spells_of_snapshots_end_and_defaults_stay_events():
    spells = read_history(sample("yearly_snapshots")).spells.query("firm == 1")
    assert spells["status"].tolist() == ["rated", "withdrawn"]
    assert spells["date"].iloc[1] == pd.Timestamp("2005-12-31")
    rows = [("2014-01-10", "CC"), ("2015-01-10", "D"), ("2015-01-10", "WR")]
    spells = read_history(actions(*rows, columns=[])).spells.query("firm == 1")
    assert spells["status"].tolist() == ["rated", "default", "withdrawn"]


def test_a_last_action_stays_in_force_but_a_panels_last_row_does_not():
    table = actions(("2012-02-10", "BB"), ("2013-07-20", "B"), columns=[])
    changes = rating_changes(table, "gvkey", "date", "rating", 24)["change"]
    assert changes[:2].tolist() == ["downgrade", "none"]
    table["date"] = ["2012-12-31", "2013-12-31", "2016-12-31"]
    assert rating_changes(table, "gvkey", "date", "rating", 12)["change"][1:].isna().all()


YEARS = pd.DataFrame({"gvkey": 1, "public_date": [f"{year}-06-30" for year in range(2013, 2019)]})
YEARS["roa"] = np.arange(6) / 7


def test_changes_come_from_the_history_and_the_last_rating_outlasts_it():
    history = actions(("2012-01-10", "BB"), ("2016-01-10", "B"), columns=[])
    # The firm has no row in 2016, when the change shows.
    data = load_dataset(YEARS.drop(index=3), ChangeTarget(horizon=12), ratings=history)
    assert data.target.tolist() == ["BB", "BB", "BB", "B", "B"]
    assert data.changes["change"].dropna().tolist() == ["none", "none", "downgrade"]
    assert data.changes["still_rated"].all()


def test_figures_that_go_on_past_their_column_of_ratings_keep_the_last():
    table = YEARS.assign(rating=["BB", "BB", "B", "B", None, None])
    data = load_dataset(table, ChangeTarget("rating", 12), firm="gvkey", date="public_date")
    assert data.target.tolist() == ["BB", "BB", "B", "B", "B", "B"]
    assert data.changes["change"].dropna().tolist() == ["none", "downgrade", "none"]
    assert data.changes["still_rated"].all()
    assert as_scored(data, data.table, "rating")["rating"].tolist() == data.target.tolist()


def draw_history(rng, n, firms, agency="S&P", kind="Local Currency LT", symbols=None):
    """Actions on few enough days that some firm has two on one."""
    days = pd.date_range("2010-01-05", "2014-12-20", periods=300).floor("D")
    return pd.DataFrame(
        {
            "gvkey": rng.choice(firms, n),
            "date": rng.choice(days, n),
            "agency": agency,
            "rating_type": kind,
            "rating": rng.choice(symbols or [*NOTCHES, "NR", "WR"], n),
        }
    )


@pytest.mark.parametrize("seed", range(5))
def test_labels_depend_on_nothing_but_the_firms_own_ratings(seed):
    rng = np.random.default_rng(seed)
    own, others = range(1, 16), range(100, 120)
    history = draw_history(rng, 300, own)
    history.loc[0, "date"] = pd.Timestamp("2014-12-20")
    dates = pd.date_range("2010-03-31", periods=24, freq="QE")
    ratios = pd.MultiIndex.from_product([own, dates], names=["gvkey", "public_date"])
    ratios = ratios.to_frame(index=False).assign(roa=rng.normal(size=len(ratios)))
    expected = labels(history, ratios)
    assert len(set(expected)) > 15
    assert expected[-1] is None

    short_of_default = [*NOTCHES[:-1], "NR", "WR"]
    # Before a firm's first rating in local currency, one in foreign currency does count.
    foreign = draw_history(rng, 200, own, kind="Foreign Currency LT", symbols=short_of_default)
    added = [
        draw_history(rng, 300, own, agency="Fitch"),
        draw_history(rng, 200, own, kind="Local Currency ST", symbols=["A-1", "B", "C", "NR"]),
        foreign[foreign["date"] >= foreign["gvkey"].map(history.groupby("gvkey")["date"].min())],
        draw_history(rng, 200, own, kind="Senior Subordinated", symbols=short_of_default),
        draw_history(rng, 300, others),
        draw_history(rng, 1, own).assign(date=pd.Timestamp(int(rng.integers(2018, 2099)), 6, 14)),
    ]
    crowded = pd.concat([history, *added]).sample(frac=1, random_state=seed)
    renamed = crowded.set_axis(["Kunde", "Seit", "Quelle", "Art", "Note"], axis=1)
    for variant in (history[::-1], crowded, renamed):
        assert labels(variant, ratios) == expected
    shuffled = ratios.sample(frac=1, random_state=seed)
    assert labels(history, shuffled) == [expected[row] for row in shuffled.index]

    def changes(table):
        named = table.columns[[0, 1, 4]]
        return rating_changes(table, *named)["change"].astype(object).fillna("?").tolist()

    # The same rows as one table of actions.
    alone = changes(history)
    assert changes(history[::-1])[::-1] == alone
    both = pd.concat([history, *added]).set_axis(renamed.columns, axis=1)
    assert changes(both)[: len(history)] == alone


def test_a_default_is_no_label_while_the_survivors_of_its_date_are_unknown():
    table = pd.DataFrame(
        {
            "gvkey": [1, 1, 1, 2, 2, 2],
            "date": ["2015-03-31", "2015-06-30", "2015-09-30"] * 2,
            "rating": ["B", "B", "D", "A", "A", "A"],
            "x": np.arange(6) / 7,
        }
    )
    history = table.drop(columns="x")
    assert labels(history, RATIOS[:2], horizon=3) == ["D", "A"]
    with pytest.raises(InputError, match=r"past the end of the ratings \(2\)"):
        labels(history, RATIOS[:2], horizon=6)

    roles = {"firm": "gvkey", "date": "date"}
    ahead = load_dataset(table, RatingTarget("rating", 6), **roles)
    assert ahead.target.to_dict() == {0: "D", 3: "A"}
    figures = table.drop(columns="rating")
    for data in (
        load_dataset(table, ChangeTarget("rating", 6), **roles),
        load_dataset(figures, ChangeTarget(None, 6), ratings=history, lag=0, **roles),
    ):
        assert data.changes["change"].dropna().to_dict() == {0: "downgrade", 3: "none"}


def test_a_firm_that_is_named_on_its_first_row_only():
    history = actions(("2014-01-10", "A"), ("2014-06-10", "B"), ("2015-01-10", "BB"), columns=())
    with pytest.raises(InputError, match="fill that column down"):
        labels(history.assign(gvkey=[1, None, None, 9]))


def test_a_history_with_a_column_for_each_firm():
    kind = " - S&P Issuer Credit Rating Local Currency LT"
    history = pd.DataFrame({
        "Dates": pd.date_range("2015-01-31", periods=12, freq="ME"),
        f"Alder Inc. (NYSE:ALD){kind}": ["A"] * 5 + ["BBB"] * 7,
        f"Birch Inc. (NYSE:BIR){kind}": "BB",
        f"Cedar Inc. (NYSE:CED){kind}": [None] * 8 + ["B"] * 4,
    })  # fmt: skip
    ratios = pd.DataFrame({"ticker": ["ALD", "BIR", "CED"], "date": "2014-12-31", "roa": 0.1})
    assert labels(history, ratios) == ["BBB", "BB", None]
