import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.linalg import expm

from creditrs import InputError, migration_study
from creditrs.cli import main
from creditrs.credit.default_rates import read_master_scale
from creditrs.data.panel import Panel
from creditrs.judge.resamples import Resamples
from creditrs.report import summarize
from creditrs.studies.migration import durations
from creditrs.studies.migration.paths import DAYS_A_YEAR, Paths

STATES = ["A", "BBB", "BB", "D", "NR"]
GENERATOR = np.array(
    [
        [-0.16, 0.10, 0.01, 0.00, 0.05],
        [0.06, -0.22, 0.10, 0.01, 0.05],
        [0.01, 0.10, -0.24, 0.08, 0.05],
        [0, 0, 0, 0, 0],
        [0, 0, 0, 0, 0],
    ]
)
STILL_RATED = GENERATOR[:4, :4] + np.diag(GENERATOR[:4, 4])
TRUTHS = {"cohort": expm(GENERATOR)[:3], "duration": expm(STILL_RATED)[:3]}


def simulate(firms, years=10, seed=0):
    """A history of actions from `GENERATOR`, in which a withdrawal says nothing of the firm."""
    rng = np.random.default_rng(seed)
    firm, state, time = np.arange(firms), rng.integers(3, size=firms), np.zeros(firms)
    parts = []
    while len(firm):
        dates = pd.Timestamp("2000-01-01") + pd.to_timedelta(np.floor(time * DAYS_A_YEAR), "D")
        parts.append(pd.DataFrame({"firm": firm, "date": dates, "rating": np.take(STATES, state)}))
        firm, state, time = (each[state < 3] for each in (firm, state, time))
        time = time + rng.exponential(-1 / GENERATOR[state, state])
        odds = GENERATOR[state].clip(0).cumsum(axis=1)
        state = (odds < rng.random(len(firm))[:, None] * odds[:, -1:]).sum(axis=1)
        firm, state, time = (each[time < years] for each in (firm, state, time))
    return pd.concat(parts, ignore_index=True)


def history(*rows):
    return pd.DataFrame(rows, columns=["firm", "date", "rating"])


def test_lando_and_skodebergs_example(monkeypatch):
    # They count in months, which are whole days in a year of 360.
    monkeypatch.setattr(durations, "DAYS_A_YEAR", 360)
    first = [(firm, 0, firm // 10) for firm in range(20)]
    moves = sorted([*first, (0, 1, 1), (10, 2, 0), (11, 6, 2)])
    firms, months, states = map(np.array, zip(*moves, strict=True))
    grades, ends = ["A", "B"], np.full(20, 360).astype("datetime64[D]")
    changes = Panel(firms, (30 * months).astype("datetime64[D]"))
    paths = Paths(grades, grades, changes, firms, states, ends)
    generators, _ = durations.intensities(paths, Resamples.draw(np.arange(20), 0))
    found = generators[0][[0, 1, 1], [1, 0, 2]]
    assert found == pytest.approx([0.100840, 0.104348, 0.104348], abs=1e-6)
    rows = [[0.90867, 0.08657, 0.00475], [0.08959, 0.81607, 0.09434]]
    assert durations.transitions(generators[:1], 1)[0] == pytest.approx(np.array(rows), abs=1e-5)


def test_a_simulated_history_gives_back_the_matrix_that_made_it():
    result = migration_study(simulate(6000))
    assert list(result.migration) == ["from", "rows", "A", "BBB", "BB", "D", "withdrawn"]
    assert result.migration.iloc[:, 2:].to_numpy() == pytest.approx(TRUTHS["cohort"], abs=0.01)
    by_duration = result.details["duration"].iloc[:, 2:].to_numpy()
    assert by_duration == pytest.approx(TRUTHS["duration"], abs=0.01)

    cells, rates = result.details["intervals"], result.details["default_rates"]
    assert (cells["high"] - cells["low"]).max() < 0.02
    assert list(rates) == ["grade", "years", "rate", "low", "high"]
    after_five = rates.query("years == 5")["rate"].to_numpy()
    assert after_five == pytest.approx(expm(5 * STILL_RATED)[:3, 3], abs=0.015)
    longer = read_master_scale(result.details["master_scale"]).longer
    assert longer["pd_5y"].rates[STATES[:3]].to_numpy() == pytest.approx(after_five)
    after_three = longer["pd_3y"].rates
    assert after_three[STATES[:3]].to_numpy() == pytest.approx(
        expm(3 * STILL_RATED)[:3, 3], abs=0.01
    )
    assert 0.28 < after_three["CCC"] < longer["pd_5y"].rates["CCC"] < 1


def test_a_master_scale_reaches_no_further_than_the_cohorts_were_followed():
    table = migration_study(simulate(200, years=4)).details["master_scale"]
    assert list(table) == ["grade", "pd", "pd_3y"]


def test_the_intervals_hold_the_truth_about_95_times_in_100():
    truth = np.concatenate([each.ravel() for each in TRUTHS.values()])
    cells = [migration_study(simulate(900, seed=seed)).details["intervals"] for seed in range(8)]
    held = [(each["low"] <= truth) & (truth <= each["high"]) for each in cells]
    assert 0.88 < np.mean(held) < 0.99


def test_the_last_rating_stays_in_force_and_default_absorbs():
    result = migration_study(
        history(
            ("quiet", "2009-06-15", "BBB"),
            ("failed", "2009-03-10", "BB"),
            ("failed", "2010-04-20", "D"),
            ("failed", "2010-09-05", "BB"),
            ("left", "2009-08-12", "BB"),
            ("left", "2011-02-17", "NR"),
            ("late", "2011-12-20", "A"),
        )
    )
    matrix = result.migration.set_index("from")
    assert matrix.loc["BBB", ["rows", "BBB"]].tolist() == [2, 1]
    assert matrix.loc["BB", ["rows", "BB", "D", "withdrawn"]].tolist() == [4, 0.5, 0.25, 0.25]
    rates = result.details["default_rates"].set_index(["grade", "years"])
    assert rates.loc[("BB", 1), "rate"] == pytest.approx(1 / 3.5)
    assert rates.loc[("BBB", 1), "rate"] == 0 < rates.loc[("BBB", 1), "high"]


def test_agencies_are_followed_apart_in_any_order():
    steady = [
        (firm, f"{year}-{month}-15", rating, agency)
        for firm in "abc"
        for year in range(2010, 2014)
        for month, rating, agency in (("03", "BBB", "S&P"), ("09", "Ba2", "Moody's"))
    ]
    table = pd.DataFrame(steady, columns=["firm", "date", "rating", "agency"])
    result = migration_study(table.sample(frac=1, random_state=0))
    assert result.details["cohorts"]["unchanged"].eq(1).all()
    assert {"No defaults", "Agencies"} <= {each.topic for each in summarize(result)}
    assert "master_scale" not in result.details
    assert not any("Not used" in note for note in result.notes)
    assert migration_study(table, panel={"agency": "Moody's"}).classes == ["BB"]


def test_the_command_writes_a_master_scale_that_scoring_reads(tmp_path):
    simulate(400).to_csv(tmp_path / "history.csv", index=False)
    arguments = ["migration", str(tmp_path / "history.csv"), "--out", str(tmp_path / "out")]
    assert CliRunner().invoke(main, arguments, catch_exceptions=False).exit_code == 0
    rates = read_master_scale(tmp_path / "out/master_scale.csv").rates
    assert 0 < rates["AAA"] == rates["A"] < rates["A-"] < rates["BBB"] < rates["BB"] < rates["D"]
    assert rates["BB"] == pytest.approx(0.072, abs=0.02)
    assert "Cumulative default rates" in (tmp_path / "out/report.html").read_text("utf-8")


def test_a_history_that_is_too_short_advises_a_horizon_that_works():
    short = history(("a", "2020-02-10", "A"), ("b", "2020-02-10", "BB"), ("a", "2020-09-03", "BBB"))
    with pytest.raises(InputError, match="horizon=7"):
        migration_study(short)
    result = migration_study(short, horizon=7)
    assert result.migration.set_index("from").loc["A", "BBB"] == 1
    assert "no yearly default rates" in result.to_html()


def test_the_cohorts_of_the_public_history_are_those_of_a_plain_count(public_data):
    table = pd.read_csv(public_data / "rating_history.csv")
    table["Date"] = pd.to_datetime(table["Date"], dayfirst=True)
    # The reader has its own rule for two actions on one day.
    table = table[~table.duplicated(["CustomerId", "Date"], keep=False)].sort_values("Date")
    moves = []
    for year in range(2000, 2006):
        start, end = pd.Timestamp(year, 1, 1), pd.Timestamp(year + 1, 1, 1)
        before, after = (
            table[table["Date"] <= day].groupby("CustomerId")["Rating"].last()
            for day in (start, end)
        )
        within = table[(table["Date"] > start) & (table["Date"] <= end)]
        after[within["CustomerId"][within["Rating"] == "D"]] = "D"
        moves.append(pd.DataFrame({"from": before, "to": after.replace("NR", "withdrawn")}))
    moves = pd.concat(moves, ignore_index=True).dropna()
    expected = pd.crosstab(moves["from"], moves["to"], normalize="index")
    ours = migration_study(table).migration.set_index("from").drop(columns="rows")
    assert ours.to_numpy() == pytest.approx(expected.loc[ours.index, ours.columns].to_numpy())


def yearly_snapshots(actions):
    ends = pd.date_range("2000-12-31", periods=9, freq="YE")
    states = [
        actions[actions["date"] <= end].groupby("firm").last().assign(date=end) for end in ends
    ]
    return pd.concat(states).query("rating != 'NR'").reset_index()


def test_yearly_snapshots_give_back_the_matrix_too():
    table = yearly_snapshots(simulate(6000))
    table = table.assign(date=table["date"].dt.year).set_axis(["Kunde", "Jahr", "Note"], axis=1)
    by_duration = migration_study(table).details["duration"].iloc[:, 2:].to_numpy()
    assert by_duration == pytest.approx(TRUTHS["duration"], abs=0.01)
    with pytest.raises(InputError, match="horizon=12"):
        migration_study(table, horizon=6)


def test_an_ordinary_grade_may_be_called_d():
    table = simulate(200).replace({"rating": {"BBB": "C", "BB": "D", "D": "E"}})
    result = migration_study(table, scale=list("ABCDE"))
    assert list(result.migration)[2:] == ["A", "C", "D", "E", "defaulted", "withdrawn"]


def test_a_master_scale_claims_no_more_than_the_history_shows():
    table = simulate(30)
    table.loc[0, "rating"] = "Dflt"
    result = migration_study(table)
    cautions = {each.topic for each in summarize(result) if each.caution}
    assert {"Few defaults", "Unreadable ratings"} <= cautions
    assert result.details["master_scale"].set_index("grade")["pd"]["CCC"] == pytest.approx(0.28)
