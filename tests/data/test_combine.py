"""Several files as one table."""

import numpy as np
import pandas as pd
import pytest

from creditrs import InputError
from creditrs.data.dataset import load_dataset
from creditrs.data.labels import RatingTarget
from creditrs.data.spec.steps import load_table
from creditrs.datasets import make_rating_panel

PANEL = make_rating_panel(12, 4)[["firm", "date", "sector", "rating", "roa", "npm", "de_ratio"]]
KEYS = ["firm", "date"]


def combined(*tables, **options):
    return load_table(list(tables), **options).table


def same_study(tables, **options):
    whole = load_dataset(PANEL, RatingTarget("rating"), firm="firm", date="date")
    parts = load_dataset(tables, RatingTarget("rating"), firm="firm", date="date", **options)
    assert sorted(parts.inputs) == sorted(whole.inputs)
    assert parts.target.tolist() == whole.target.tolist()
    np.testing.assert_allclose(parts.frame[["roa", "npm"]], whole.frame[["roa", "npm"]])
    return parts


def test_files_of_the_same_columns_are_stacked_and_their_overlap_counts_once(tmp_path):
    PANEL[:20].to_csv(tmp_path / "a.csv", index=False)
    later = PANEL[18:].iloc[:, ::-1].rename(columns=str.upper)
    later.to_csv(tmp_path / "b.csv", index=False, sep=";", decimal=",")
    data = same_study([tmp_path / "a.csv", tmp_path / "b.csv"])
    assert data.frame.index[[0, 20]].tolist() == ["a.csv:2", "b.csv:4"]
    assert data.excluded.query("kind == 'row'")["name"].tolist() == ["b.csv:2", "b.csv:3"]


def test_a_further_column_does_not_keep_files_from_being_stacked():
    frame = combined(PANEL[:20], PANEL[20:].assign(bm=1.5)).frame
    assert (len(frame), frame["bm"].count()) == (len(PANEL), len(PANEL) - 20)


def test_other_files_are_joined_through_a_table_of_codes():
    codes = pd.DataFrame({"firm": PANEL["firm"].unique()}).assign(cik=lambda t: t.index + 70)
    margins = PANEL.merge(codes)[["cik", "date", "npm"]].sample(frac=1, random_state=0)
    # Fiscal periods of whole weeks end a few days off.
    margins["date"] += pd.to_timedelta(np.resize([-3, 0, 3], len(margins)), "D")
    sectors = PANEL[["firm", "sector"]].drop_duplicates()
    same_study([sectors, PANEL.drop(columns=["npm", "sector"]), margins, codes])


def test_csmar_statements_join_without_the_parents_and_the_opening_balance():
    keys = {"Stkcd": "000001", "Accper": pd.to_datetime(["2020-12-31"] * 2 + ["2021-01-01"])}
    balance = pd.DataFrame(keys | {"Typrep": ["B", "A", "A"], "A001000000": [1.0, 2, 3]})
    income = pd.DataFrame(keys | {"Typrep": ["A", "B", "A"], "X1": [4.0, 5, 6]})
    table = combined(balance.rename(columns={"A001000000": "X0"}), income.assign(Stkcd=1))
    assert table.frame[["X0", "X1"]].to_numpy().tolist() == [[2, 4]]
    assert len(table.skipped) == 2


def test_a_row_is_public_when_its_last_part_is():
    keys = {"gvkey": [1], "datadate": pd.to_datetime(["2020-12-31"])}
    early = pd.DataFrame(keys | {"filing_date": pd.to_datetime(["2021-02-01"]), "a": 1.5})
    late = pd.DataFrame(keys | {"filing_date": pd.to_datetime(["2021-04-01"]), "b": 2.5})
    for order in ((early, late), (late, early)):
        assert combined(*order).frame["filing_date"].tolist() == [pd.Timestamp("2021-04-01")]


def test_years_join_with_dates():
    yearly = pd.DataFrame({"firm": "a", "year": [2019, 2020], "staff": [10, 20]})
    dated = pd.DataFrame({"firm": "a", "date": ["2020-12-31", "2019-12-31"], "roa": 0.5})
    assert combined(dated, yearly).frame["staff"].tolist() == [20, 10]


def test_yearly_figures_are_not_given_to_earlier_quarters():
    yearly = pd.DataFrame({"firm": "a", "year": [2019, 2020], "staff": [10, 20]})
    dates = pd.date_range("2019-12-31", periods=5, freq="QE")
    quarters = pd.DataFrame({"firm": "a", "date": dates, "roa": 0.5})
    assert combined(quarters, yearly).frame["staff"].tolist() == [10, 10, 10, 10, 20]
    assert combined(yearly, quarters).frame["staff"].tolist() == [10, 10, 10, 10, 20]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (PANEL[["date", "npm"]], "share no firm code.*`market`"),
        (pd.concat([PANEL[KEYS].assign(x=1.5), PANEL[KEYS][:1].assign(x=2.5)]), "Rows 0 and"),
        (PANEL[KEYS].assign(date=PANEL["date"] + pd.DateOffset(years=30), x=1.5), "No row of"),
    ],
)
def test_files_that_cannot_be_joined(other, message):
    with pytest.raises(InputError, match=message):
        combined(PANEL, other)
