import numpy as np
import pandas as pd
import pytest

from creditrs import InputError
from creditrs.data.spec.steps import load_table
from creditrs.datasets import make_rating_panel

TABLE = pd.DataFrame(
    {
        "firm": ["a", "b", "a", "b"],
        "date": ["2010-03-31", "2010-04-30", "2010-06-30", "2010-07-31"],
        "price": [1.0, 10, -2, 20],
        "shares": 2,
    }
)


def load(table, **options):
    return load_table(table, **options)[0]


def test_series_join_on_their_last_known_value():
    oil = pd.DataFrame({"DATE": ["2010-07-01", "2010-04-30", "2010-06-30"], "oil": [3, 1, np.nan]})
    np.testing.assert_equal(load(TABLE, market=oil).frame["oil"].to_numpy(), [np.nan, 1, 1, 3])


def test_series_with_a_firm_code_join_by_firm():
    values = pd.DataFrame({"firm": ["a", "b"], "date": ["2010-01-31", "2010-05-31"], "cap": [1, 2]})
    np.testing.assert_equal(load(TABLE, market=[values]).frame["cap"].to_numpy(), [1, np.nan, 1, 2])


def test_several_values_on_a_date_are_refused():
    with pytest.raises(InputError, match="several values on one date"):
        load(TABLE, market=pd.DataFrame({"date": "2010-01-31", "oil": [1, 2]}))


def test_total_counts_each_firms_latest_value():
    frame = load(TABLE, market_value="price*shares").frame
    assert frame["market_value"].tolist() == [2, 20, 4, 40]
    assert frame["sector_market_value"].tolist() == [2, 22, 24, 44]


def test_total_of_an_aligned_panel_is_the_sum_by_sector_and_date():
    panel = make_rating_panel(20, 12)
    totals = load(panel, market_value="ptb").frame["sector_market_value"]
    np.testing.assert_allclose(totals, panel.groupby(["sector", "date"])["ptb"].transform("sum"))
