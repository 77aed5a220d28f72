import numpy as np
import pandas as pd
import pytest

from creditrs import InputError
from creditrs.credit.default_rates import INDICATIVE, read_master_scale
from creditrs.credit.scales import NOTCHES

# S&P's averages for AA to B-, 1981 to 2024, in percent.
OBSERVED = [0.02, 0.02, 0.04, 0.05, 0.05, 0.09, 0.13, 0.21, 0.27, 0.44, 0.87, 1.83, 2.69, 5.16]


def test_the_indicative_scale_rises_through_the_observed_rates():
    rates = INDICATIVE.rates
    assert tuple(rates.index) == NOTCHES
    assert (np.diff(rates, prepend=0) > 0).all()
    np.testing.assert_allclose(100 * rates["AA":"B-"], OBSERVED, rtol=0.1, atol=0.015)


def test_letters_pools_and_percents_are_read(tmp_path):
    path = tmp_path / "scale.csv"
    path.write_text("Grade;PD\nAAA-A;0,05%\nBaa;0,2%\nBB;1%\nBB-;2%\nB;4%\nCCC/C;25%\n")
    rates = read_master_scale(path).rates
    percents = [0.05] * 7 + [0.2] * 3 + [1, 1, 2] + [4] * 3 + [25] * 5 + [100]
    np.testing.assert_allclose(100 * rates, percents)
    bare = pd.DataFrame({"rating": rates.index, "PD (%)": percents})
    np.testing.assert_allclose(read_master_scale(bare).rates, rates)


@pytest.mark.parametrize(
    "text",
    [
        "Moody's,1-year PD\nA,0.0005\nB,0.03\nNR,\n",
        "Rating,PD (bps)\nA,5\nB,300\n",
        "Rating,PD %\nA,0.05%\nB,3%\n",
        "信用等级,违约概率\nA,0.05%\nB,3%\n",
        "PD,S&P\n0.0005,A\n0.03,B\n",
    ],
)
def test_a_scale_is_read_as_users_type_it(text, tmp_path):
    (tmp_path / "scale.csv").write_text(text, encoding="utf-8")
    rates = read_master_scale(tmp_path / "scale.csv").rates
    np.testing.assert_allclose(rates[["A", "B"]], [0.0005, 0.03])


def test_an_internal_scale_has_only_its_users_rates():
    assert read_master_scale(None, [1, 2, 3]) is None
    scale = read_master_scale({"1": 0.01, "2": 0.03}, [1, 2, 3])
    assert scale.average(np.array([[0.5, 0.5, 0]])) == pytest.approx([0.02])
    with pytest.raises(InputError, match="no pd for 3"):
        scale.average(np.array([[0.5, 0.4, 0.1]]))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ({"A": 0.1, "B": 4}, "B in the given master scale is 4"),
        ({"A": 0.01, "A-": np.nan}, "A- in the given master scale is missing"),
        ({"A": 0.02, "BBB": 0.01}, r"BBB\+ has a lower pd than A-"),
        ({"A": 0.01, "A2": 0.02}, "two rates for A2"),
        ({"good": 0.01}, "'good' in the given master scale is not a grade"),
        (pd.DataFrame({"x": ["A"], "y": [0.1], "z": [1]}), "columns grade and pd"),
        (pd.DataFrame({"grade": ["A", "BB"], "pd (%)": [0.05, 0.5]}), "shares or percents"),
    ],
)
def test_a_faulty_scale_is_refused(source, cause):
    with pytest.raises(InputError, match=cause):
        read_master_scale(source)


def test_cumulative_rates_are_optional_and_read_like_the_one_year_ones():
    table = pd.DataFrame({"grade": ["A", "BB"], "pd": [0.001, 0.01], "PD 5 years (%)": [0.5, 6]})
    longer = read_master_scale(table).longer
    assert list(longer) == ["pd_5y"]
    assert longer["pd_5y"].rates[["A-", "BB+", "D"]].tolist() == pytest.approx([0.005, 0.06, 1])
    assert read_master_scale().longer == read_master_scale(table[["grade", "pd"]]).longer == {}
    with pytest.raises(InputError, match=r"'pd_3y'.*BB\+ has a lower rate than over fewer years"):
        read_master_scale(table.assign(pd_3y=[0.002, 0.009]))
