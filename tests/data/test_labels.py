import numpy as np
import pandas as pd
import pytest

from creditrs import InputError
from creditrs.credit.ratios import categorize
from creditrs.data.dataset import load_dataset
from creditrs.data.labels import RatingTarget
from creditrs.data.outcomes import DistressTarget
from creditrs.datasets import make_rating_panel, make_vendor_tables


def years(**firms):
    """One row a firm and year from 2010, with the target in column y."""
    rows = [(f, 2010 + k, y) for f, ys in firms.items() for k, y in enumerate(ys)]
    table = pd.DataFrame(rows, columns=["firm", "year", "y"])
    return table.assign(roa=np.arange(len(table)) / 7)


def outcomes(table, kind=RatingTarget, horizon=None):
    data = load_dataset(table, kind("y", horizon), firm="firm", date="year")
    rows = data.excluded.query("kind == 'row'").set_index("name")["reason"]
    found = data.target.astype(object).to_dict() | rows.to_dict()
    return [found[row] for row in sorted(found)]


def test_rating_a_horizon_ahead():
    table = years(a=["A", "BBB", "NR", "BB"], b=["B", "D", "CCC"])
    gone = "no row of the firm 24 months later"
    assert outcomes(table, horizon=24) == ["no rating in force", "BB", gone, gone, "D", gone, gone]
    data = load_dataset(table, RatingTarget("y", 12), firm="firm", date="year")
    assert (data.label_dates.dt.year - data.frame["year"].dt.year == 1).all()


def test_a_horizon_stays_with_the_rows_agency():
    table = pd.concat([years(a=["A", "A-"]).assign(agency="S&P"), years(a=["B1", "B2"])])
    found = outcomes(table.fillna("Moody's").assign(roa=[0.1, 0.2, 0.3, 0.4]), horizon=12)
    assert found[::2] == ["A-", "B"]


@pytest.mark.parametrize(
    ("values", "distressed", "value"),
    [
        ([1, 0, 0], None, "1"),
        ([0.0, 1.0, 1.0], None, "0"),
        (["failed", "alive", "Alive "], None, "failed"),
        ([True, False, False], "1", "True"),
        ([1, 0, 0], True, "1"),
        (["ST", None, None], "ST", "ST"),
        (["x", "y", "y"], "X", "x"),
    ],
)
def test_which_value_is_distress(values, distressed, value):
    data = load_dataset(years(a=values), DistressTarget("y", distressed=distressed))
    assert (data.target.tolist(), data.distressed) == ([True, False, False], value)
    assert f"y = {value} means distress" in data.notes[0]


@pytest.mark.parametrize(
    ("values", "distressed", "message"),
    [
        ([0, 0], None, "only one class"),
        ([0, 1], None, "equally common"),
        ([0, 1, 2], None, "has 3 values"),
        ([0, 1, 1], 2, "no value 2"),
    ],
)
def test_unclear_flags(values, distressed, message):
    with pytest.raises(InputError, match=message):
        load_dataset(years(a=values), DistressTarget("y", distressed=distressed))


ENDS = "the file ends within 24 months"


@pytest.mark.parametrize("mark", ["ST", "*ST", "SST", "S*ST", "\uff0aST"])
def test_st_names_two_years_ahead(mark):
    table = years(a=["甲"] * 3 + [f"{mark}甲"] * 2, b=["STAR"] * 5, c=["丙"] * 2)
    gone = "no row of the firm 24 months later"
    assert outcomes(table, DistressTarget) == [
        *[False, True, True, "already in distress", "already in distress"],
        *[False, False, False, ENDS, ENDS],
        *[gone, gone],
    ]


@pytest.mark.parametrize("event", ["2013-04-28", 2013])
def test_st_dates_two_years_ahead(event):
    table = years(a=[event] * 5, b=[None] * 5)
    assert outcomes(table, DistressTarget) == [
        *[False, True, True, "already in distress", "already in distress"],
        *[False, False, False, ENDS, ENDS],
    ]


def test_st_names_of_a_drawn_sample_stand_as_they_are():
    assert outcomes(years(a=["*ST甲"], b=["乙"], c=["丙"]), DistressTarget) == [True, False, False]


def test_todays_names_on_every_row_are_refused():
    with pytest.raises(InputError, match="horizon=0"):
        outcomes(years(a=["*ST甲"] * 4, b=["乙"] * 4, c=["丙"] * 4), DistressTarget)


def test_csmar_workbook(tmp_path):
    panel = make_rating_panel(60, 24)
    table = make_vendor_tables(panel)["csmar"]
    table.to_excel(tmp_path / "FI_T1.xlsx", index=False)
    data = load_dataset(tmp_path / "FI_T1.xlsx", DistressTarget("ShortName"))
    assert (data.firm, data.date) == ("Stkcd", "Accper")
    assert data.frame["Stkcd"].iloc[0].startswith("00")
    assert data.inputs == table.columns[4:].tolist()
    assert list(categorize(data.inputs, None, data.long_names).values()) == [
        "liquidity", "coverage", "leverage", "efficiency", "return", "margin",
    ]  # fmt: skip
    reasons = data.excluded.query("kind == 'row'")["reason"]
    assert (reasons == "statement of the parent company alone").sum() == (len(table) - 2) / 2
    assert len(reasons) + len(data.frame) == data.n_rows == len(table)
    assert 0 < data.target.mean() < 0.3


def test_second_versions_of_a_statement():
    table = pd.DataFrame({"gvkey": [1, 1, 2], "datadate": 20101231, "indfmt": ["FS", "INDL", "FS"]})
    data = load_dataset(table.assign(y=["A", "A", "B"], roa=[0.1, 0.2, 0.3]), RatingTarget("y"))
    assert data.frame.index.tolist() == [1, 2]
