"""Outcomes as people keep them."""

import ast
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from as_scored import as_scored
from creditrs import InputError
from creditrs.data.dataset import load_dataset
from creditrs.data.labels import RatingTarget
from creditrs.data.outcomes import DistressTarget
from creditrs.data.statuses import read_statuses
from creditrs.data.wide import split_period
from creditrs.errors import SETTING_MARK
from creditrs.reading.dates import parse_row_dates

SAMPLES = Path(__file__).parent / "samples" / "labels"


def sample(name, column, **target):
    return load_dataset(SAMPLES / f"{name}.csv", DistressTarget(column, **target))


def advice(error):
    """The settings with values that a message advises."""
    marks = SETTING_MARK.finditer(str(error.value))
    return {mark["name"]: ast.literal_eval(mark["value"]) for mark in marks if mark["value"]}


@pytest.mark.parametrize(
    ("header", "distress", "health"),
    [
        ("bankrupt", 1, 0), ("isDefaulted", True, False), ("Default (yes/no)", "Y", "N"),
        ("survived", 0, 1), ("not_failed", "no", "yes"), ("Insolvenz", "ja", "nein"),
        ("défaut", "oui", "non"), ("是否违约", "是", "否"), ("Банкрот", 1, -1),
        ("y", "Bankrupt", "Non-Bankrupt"), ("y", "nonperforming", "performing"),
        ("y", "insolvent", "solvent"), ("y", "B", "alive"), ("y", "违约", "未违约"),
    ],
)  # fmt: skip
def test_words_outweigh_the_counts(header, distress, health):
    statuses = read_statuses(pd.Series([distress] * 3 + [health], name=header), None, None)
    assert statuses.distressed.tolist() == [True] * 3 + [False]


@pytest.mark.parametrize("header", ["class", "current status", "good_bad", "status (0=failed)"])
def test_without_words_only_a_clear_minority_tells(header):
    assert read_statuses(pd.Series([0, 1, 1], name=header), None, None).value == "0"
    assert read_statuses(pd.Series([1, 0, 0], name=header), None, None).value == "1"
    with pytest.raises(InputError, match="equally common"):
        read_statuses(pd.Series([0] * 9 + [1] * 11, name=header), None, None)


def test_a_sample_that_is_mostly_bankrupt():
    data = sample("mostly_bankrupt", "bankrupt")
    assert (data.distressed, data.target.sum()) == ("1", 41)


@pytest.mark.parametrize("named", [None, "Bankrupt"])
def test_each_status_must_be_placed_and_the_advice_does_it(named):
    with pytest.raises(InputError, match="In liquidation") as refusal:
        sample("many_statuses", "status", distressed=named)
    for settings in (advice(refusal), {"distressed": ["Bankrupt", "in liquidation"]}):
        data = sample("many_statuses", "status", **settings)
        assert (data.target.sum(), len(data.target)) == (18, 55)
        assert (data.excluded["reason"] == "the outcome is unknown").sum() == 5


def test_statuses_that_no_word_explains():
    codes = pd.Series([0, 0, 1, 2, 3], name="code")
    with pytest.raises(InputError, match="also has '0', '1', '2'") as refusal:
        read_statuses(codes, 3, None)
    assert read_statuses(codes, **advice(refusal)).known.tolist() == [1, 1, 0, 0, 1]
    assert read_statuses(codes, [2, 3], [0, 1]).distressed.tolist() == [0, 0, 0, 1, 1]
    with pytest.raises(InputError, match="cannot be both"):
        read_statuses(codes, [2, 3], [0, 2])


def test_a_threshold():
    equity = pd.read_csv(SAMPLES / "continuous_target.csv")["equity_next_year"]
    with pytest.raises(InputError, match="threshold") as refusal:
        sample("continuous_target", "equity_next_year")
    assert advice(refusal) == {"distressed": "<=0"}
    data = sample("continuous_target", "equity_next_year", distressed="<=0")
    assert data.target.tolist() == (equity <= 0).tolist()
    grey = read_statuses(pd.Series([1.0, 2.0, 3.5, np.nan]), "< 1,8", ">3")
    assert (grey.distressed.tolist(), grey.known.tolist()) == ([1, 0, 0, 0], [1, 0, 1, 0])
    for rule, message in (("<-1e9", "No value"), (">-1e9", "Every value"), ("<x", "no threshold")):
        with pytest.raises(InputError, match=message):
            read_statuses(equity, rule, None)


def test_numbered_periods():
    file = SAMPLES / "period_numbers.csv"
    data = load_dataset(file, DistressTarget("Failed"), firm="Company", date="Time")
    assert data.frame["Time"].dt.year.tolist() == (2000 + pd.read_csv(file)["Time"]).tolist()
    assert data.label_dates.nunique() == 8
    quarters = parse_row_dates(pd.Series([1, 5, None], name="Quarter no"))
    assert quarters.dropna().astype(str).tolist() == ["2001-03-31", "2002-03-31"]
    with pytest.raises(InputError, match="not dates"):
        parse_row_dates(pd.Series([98, 99, 0, 1], name="year"))
    seasons = pd.read_csv(file).eval("Time = Time % 2")
    with pytest.raises(InputError, match="recur within a firm"):
        load_dataset(seasons, DistressTarget("Failed"), firm="Company", date="Time")


@pytest.mark.parametrize("column", ["event", "flag"])
def test_time_to_the_event_and_the_second_year_alone(column):
    table = pd.DataFrame(
        {"firm": np.repeat(["a", "b"], 7), "year": [*range(2010, 2017)] * 2, "x": np.arange(14) / 7}
    )
    outcomes = {"event": np.repeat([2014, np.nan], 7), "flag": [0] * 4 + [1] * 3 + [0] * 7}
    table[column] = outcomes[column]

    def months(**target):
        data = load_dataset(table, DistressTarget(column, 24, **target), firm="firm", date="year")
        assert data.months_to_event.notna().equals(data.target)
        return data.months_to_event.dropna().to_dict(), len(data.target)

    assert months() == ({2: 24, 3: 12}, 9)
    assert months(min_horizon=12) == ({2: 24}, 8)
    with pytest.raises(InputError, match="longer horizon"):
        months(min_horizon=24)


def test_a_month_that_has_begun_counts():
    events = ["2012-06-15", "2012-06-16", None]
    table = pd.DataFrame(
        {"date": ["2011-06-15"] * 2 + ["2016-01-01"], "y": events, "x": [0.1, 2, 3]}
    )
    assert load_dataset(table, DistressTarget("y")).months_to_event.tolist() == [12, 13]


@pytest.mark.parametrize(
    ("header", "stem", "end"),
    [
        ("Margin 2021", "Margin", "2021-12-31"), ("roa_fy19", "roa", "2019-12-31"),
        ("2020, Sales, EUR", "Sales, EUR", "2020-12-31"), ("Debt (2021Q1)", "Debt", "2021-03-31"),
        ("lev2018", "lev", "2018-12-31"), ("EBIT 2020-21", "EBIT", "2021-12-31"),
    ],
)  # fmt: skip
def test_periods_in_headers(header, stem, end):
    assert split_period(header) == (stem, pd.Timestamp(end))


@pytest.mark.parametrize("header", ["2021", "line_2110", "F020101A", "growth 2019 to 2021"])
def test_headers_without_one_period(header):
    assert split_period(header) is None


def test_one_column_a_year():
    file = SAMPLES / "wide_years.csv"
    assert load_dataset(file, RatingTarget("Score 2021")).inputs == ["Margin 2021", "Leverage 2021"]
    data = load_dataset(file, RatingTarget("Score"))
    assert (len(data.frame), data.firm, data.inputs) == (
        240,
        "Company name",
        ["Margin", "Leverage"],
    )
    assert data.frame.loc["4 (2023)", ["Margin", "Leverage"]].tolist() == [2.34, 62.36]
    assert data.target.loc[["4 (2022)", "4 (2023)"]].tolist() == ["BB", "B"]

    new = pd.DataFrame({"Company name": ["z"], "Margin 2024": [1.5], "Leverage 2024": [40.0]})
    prepared = as_scored(data, new)
    assert prepared[["Margin", data.date]].iloc[0].tolist() == [1.5, pd.Timestamp("2024-12-31")]
    assert as_scored(data, prepared).equals(prepared)


def test_one_column_a_year_beside_the_date_of_distress():
    figures = {f"roa {year}": [year / 7, year / 9] for year in range(2015, 2021)}
    data = load_dataset(pd.DataFrame({"y": ["2018-05-01", None], **figures}), DistressTarget("y"))
    assert data.target[data.target].index.tolist() == ["0 (2016)", "0 (2017)"]


def test_advice_to_name_the_firm_is_given_only_if_it_works():
    data = load_dataset(SAMPLES / "constant_name.csv", RatingTarget("rating"))
    assert (data.firm, data.notes) == (None, [])


def test_failed_and_healthy_firms_in_two_files(tmp_path):
    failed, healthy = (SAMPLES / f"two_files_{side}.csv" for side in ("failed", "healthy"))
    data = load_dataset([healthy, failed], DistressTarget())
    assert (data.target.tolist(), data.inputs) == (
        [False] * 48 + [True] * 12,
        ["margin", "leverage"],
    )

    # Names that say nothing, and a column that only the failed firms' file has.
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    table = pd.read_csv(healthy)
    table[:24].assign(recovery=np.arange(24) / 7).to_csv(paths[0], index=False)
    table[24:].to_csv(paths[1], index=False)
    with pytest.raises(InputError, match=r"`distressed='a\.csv'`"):
        load_dataset(paths, DistressTarget())
    data = load_dataset(paths, DistressTarget(distressed=paths[0]))
    assert (data.target.tolist(), data.inputs) == (
        [True] * 24 + [False] * 24,
        ["margin", "leverage"],
    )
    with pytest.raises(InputError, match="`target`"):
        load_dataset(healthy, DistressTarget())
