import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from creditrs import InputError, change_study, datasets, score_table

CHANCES = ["p_downgrade", "p_none", "p_upgrade"]


@pytest.fixture(scope="module")
def history():
    frame = datasets.make_rating_panel(70, 24, random_state=2)
    return frame[["firm", "date", "rating", "de_ratio", "debt_at", "intcov", "npm", "roa"]]


def watch(frame, **options):
    return change_study(
        frame, "rating", **{"firm": "firm", "date": "date", "quick": True} | options
    )


@pytest.fixture(scope="module")
def changes(history):
    return watch(history)


def test_the_model_beats_the_baselines_on_later_dates(changes):
    later = changes.metrics.query("split == 'later_dates'")
    later = later.pivot(index="model", columns="metric", values="value")
    assert set(later.index) == {
        "forest",
        "svm",
        "no-change",
        "migration",
        "recommended",
        "no-signs",
    }
    chance = later.loc["no-change", ["downgrade_auc", "top_tenth_capture"]]
    assert chance.tolist() == pytest.approx([0.5, 0.1])
    assert later["downgrade_auc"]["recommended"] > later["downgrade_auc"]["migration"] + 0.05


def test_nothing_from_the_cut_on_reaches_the_training(changes, history):
    cut = changes.folds["cut"][0]
    known = changes.data.label_dates
    assert changes.folds["train_rows"][0] == (known < cut).sum()
    assert (
        known.dropna() > changes.data.frame["date"][known.notna()] + pd.Timedelta(days=364)
    ).all()
    changed, after = history.copy(), history["date"] > cut
    changed.loc[after, "rating"] = history.loc[after, "rating"].to_numpy()[::-1]
    changed.loc[after, "npm"] *= -1
    first, second = (
        study.predictions[study.predictions["date"] == cut].query("split == 'later_dates'")
        for study in (changes, watch(changed))
    )
    assert first["actual"].tolist() != second["actual"].tolist()
    assert_frame_equal(first[["model", "row", *CHANCES]], second[["model", "row", *CHANCES]])


def test_the_watchlist_ranks_each_current_firms_latest_row(changes, history):
    table, latest = changes.watchlist, history.groupby("firm")["date"].max()
    current = latest >= "2018-12-31"
    assert table.set_index("firm")["date"].to_dict() == latest[current].to_dict()
    assert changes.details["unwatched"]["firm"].tolist() == latest.index[~current].tolist() != []
    assert table["rank"].tolist() == list(range(1, current.sum() + 1))
    assert table["p_downgrade"].is_monotonic_decreasing
    assert table["rating"].tolist() == history["rating"][table["row"]].tolist()
    scores = score_table(changes.model, history).loc[table["row"]]
    assert np.allclose(table[CHANCES], scores[CHANCES])
    assert table["reason_1"].tolist() == scores["reason_1"].tolist()


def fates():
    """Yearly figures until 2019. Firm 0 leaves in 2012, 1 is withdrawn and 2 defaults in 2017."""
    rows = pd.MultiIndex.from_product([range(30), range(2008, 2020)], names=["firm", "year"])
    rows = rows.to_frame(index=False).query("firm > 0 or year <= 2012")
    firm, year = rows["firm"], rows.pop("year")
    ended = [(firm == 1) & (year >= 2017), (firm == 2) & (year >= 2017)]
    return rows.assign(
        conm="Company " + firm.astype(str),
        date=pd.to_datetime(year.astype(str) + "-12-31"),
        rating=np.select([*ended, year > 2008 + firm % 9], ["NR", "D", "BB"], "BBB"),
        ratio=np.random.default_rng(0).normal(size=len(rows)),
    )


@pytest.mark.parametrize("ratings", ["to the end", "blank after 2017", "a file that ends in 2017"])
def test_the_watchlist_has_the_latest_figures_of_the_firms_still_rated(ratings):
    table, options = fates(), {}
    known = table["date"] < "2018"
    if ratings == "blank after 2017":
        table["rating"] = table["rating"].where(known)
    elif ratings != "to the end":
        options = {"ratings": table.loc[known, ["firm", "date", "rating"]], "panel": {"lag": 0}}
        del table["rating"]
    study = watch(table, model="migration", **options)
    listed = study.watchlist.sort_values("firm")
    assert listed["name"].tolist() == [f"Company {firm}" for firm in range(3, 30)]
    assert (listed["date"] == "2019-12-31").all()
    reasons = study.details["unwatched"]["reason"].tolist()
    assert reasons[0] in ("no recent figures", "no longer rated")
    assert reasons[1:] == ["no longer rated", "in default"]


def test_the_watchlist_knows_what_happened_after_the_latest_figures():
    table = fates()
    actions = table[["firm", "date", "rating"]].drop_duplicates(["firm", "rating"])
    since = {"firm": [3, 4, 5], "date": pd.Timestamp("2020-02-15"), "rating": ["B", "NR", "D"]}
    actions = pd.concat([actions, pd.DataFrame(since)])
    study = watch(table.drop(columns="rating"), ratings=actions, panel={"lag": 0})
    ratings = study.watchlist.set_index("firm")["rating"].sort_index()
    assert ratings.to_dict() == {3: "B"} | dict.fromkeys(range(6, 30), "BB")


def test_one_mistyped_date_does_not_make_every_firm_stale():
    table = fates()
    table.loc[table.index[-1], "date"] = pd.Timestamp("2091-12-31")
    study = watch(table, model="migration")
    assert set(study.watchlist["firm"]) == set(range(3, 30))


def two_agencies():
    """One agency is always a letter above the other, and cuts a firm in 2013 or 2017, or never."""
    rows = pd.MultiIndex.from_product(
        [range(30), range(2010, 2020), ["Fitch", "S&P"]], names=["firm", "year", "agency"]
    ).to_frame(index=False)
    cut = rows["year"] >= np.array([2013, 2017, 9999])[rows["firm"] % 3]
    kind = rows["agency"] == "Fitch"
    return rows.drop(columns="year").assign(
        date=pd.to_datetime(rows["year"].astype(str) + np.where(kind, "-03-31", "-09-30")),
        rating=np.where(kind, np.where(cut, "A-", "A"), "BBB"),
        ratio=np.random.default_rng(0).normal(size=len(rows)),
    )


@pytest.mark.parametrize("drop", [[], ["agency"]])
def test_another_agencys_rating_is_no_change(drop):
    study = watch(two_agencies(), drop=drop, model="migration")
    assert study.class_counts["rows"].tolist() == [20, 520, 0]
    matrix = study.migration.set_index("from")
    assert matrix["rows"].to_dict() == {"A": 190, "A-": 80, "BBB": 270}
    assert np.allclose(matrix[["A", "A-", "BBB"]], [[17 / 19, 2 / 19, 0], [0, 1, 0], [0, 0, 1]])
    assert any("undefined" in note and "upgrade_auc" in note for note in study.notes)
    assert set(study.watchlist["agency"]) == {"S&P"}


def test_a_separate_history_gives_the_same_changes():
    table = two_agencies().query("agency == 'Fitch'").drop(columns="agency")
    ratings = table[["firm", "date", "rating"]]
    study = watch(table.drop(columns="rating"), ratings=ratings, panel={"lag": 0})
    assert study.class_counts["rows"].tolist() == [20, 250, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"date": None}, "firm and date"),
        ({"horizon": 0}, "at least 1"),
        ({"horizon": 120}, "nothing to learn"),
        ({"horizon": 48}, "horizon"),
        ({"model": "majority"}, "one of forest, svm"),
    ],
)
def test_bad_input_gets_its_cause(history, options, message):
    with pytest.raises(InputError, match=message):
        watch(history, **options)
