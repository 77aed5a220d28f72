import datetime

import pandas as pd
import pytest

from creditrs import InputError
from creditrs.reading.dates import add_months, parse_dates


def days(values, day_first=None):
    return parse_dates(values, day_first).dt.strftime("%Y-%m-%d").fillna("").tolist()


@pytest.mark.parametrize(
    "value",
    [
        20181231, 20181231.0, "31/12/2018", "12/31/2018", "31.12.18", "31DEC2018", "31-Dec-18",
        "Dec 31, 2018", "December 31st 2018", "Monday, 31 December 2018", "2018Q4", "Q4 2018",
        "4Q18", "2018-Q4", 2018, "FY2018", 43465, "43465.5", "2018-12", 201812, "2018m12", "Dec-18",
        "12/2018", "2018/12/31", "2018-12-31T23:30:00-05:00", "12/31/2018 5:00 PM",
        "31DEC2018:00:00:00", "2018年12月31日", datetime.date(2018, 12, 31), pd.Period("2018Q4"),
        pd.Timestamp("2018-12-31 23:00", tz="America/New_York"),
    ],
)  # fmt: skip
def test_forms(value):
    assert days([value]) == ["2018-12-31"]


def test_one_order_for_the_column():
    assert days(["01/02/2006", "31/01/2006"]) == ["2006-02-01", "2006-01-31"]
    assert days(["01/02/2006", "1/31/2006"]) == ["2006-01-02", "2006-01-31"]
    assert days(["01/01/2006"]) == ["2006-01-01"]


def test_unclear_order_is_refused_until_named():
    with pytest.raises(InputError, match=r"01/02/2006.*`day_first=True`"):
        parse_dates(["01/02/2006"])
    assert days(["01/02/2006"], True) == ["2006-02-01"]
    assert days(["01/02/2006"], False) == ["2006-01-02"]


@pytest.mark.parametrize("form", ["%y-%m-%d", "%y/%m/%d", "%d-%m-%y", "%m/%d/%y"])
@pytest.mark.parametrize(
    ("start", "step"), [("2019", "QE"), ("2011", "ME"), ("2005", "47D"), ("1995", "YE")]
)
def test_two_digit_years(form, start, step):
    dates = pd.date_range(start, periods=60 if step == "47D" else 14, freq=step)
    assert days(dates.strftime(form)) == dates.strftime("%Y-%m-%d").tolist()


def test_a_day_that_may_be_a_year_is_refused_until_named():
    with pytest.raises(InputError, match="Day and year cannot be told apart"):
        parse_dates(["19-03-29", "20-06-14"])
    assert days(["19-03-29"], True) == ["2029-03-19"]


def test_both_orders_are_refused():
    with pytest.raises(InputError, match="one format"):
        parse_dates(["31/01/2006", "01/31/2006"])


@pytest.mark.parametrize("impossible", ["0/01/1900", "30/02/2006", "0", "n.a.", None])
def test_impossible_dates_are_missing(impossible):
    assert days(["31/01/2006"] * 9 + [impossible])[-2:] == ["2006-01-31", ""]


@pytest.mark.parametrize("values", [["AAA", "BB", "B"], [0.5, 1.5, 2.5], [19000, 19100, 19200]])
def test_other_columns_are_refused(values):
    with pytest.raises(InputError, match="not dates"):
        parse_dates(values)


def test_month_ends_stay_month_ends():
    moved = add_months(parse_dates(["2014-02-28", "2014-11-30", "2014-01-30", None]), 3)
    assert days(moved) == ["2014-05-31", "2015-02-28", "2014-04-30", ""]
