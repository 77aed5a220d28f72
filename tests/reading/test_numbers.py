import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from creditrs import InputError
from creditrs.reading.numbers import as_cells, as_numbers, is_number, plain_numbers, read_numbers

FORMS = {
    "2.78%": 0.0278, "1,234.5": 1234.5, "(0.35)": -0.35, "3.25509E+11": 3.25509e11, "1e-3": 0.001,
    "inf": np.inf, "-Inf": -np.inf, "\u22121.5": -1.5, "1.5-": -1.5, "(2.5%)": -0.025, "+.5": 0.5,
    "$1,000": 1000, "-$2.5": -2.5, "$(3.5)": -3.5, "3.2x": 3.2, "1.5B": 1.5e9, "1 234.5": 1234.5,
    "1'234.5": 1234.5, "12,34,567.5": 1234567.5, " 7 ": 7, "\uff11.\uff15": 1.5, "4.5 %": 0.045,
}  # fmt: skip


def test_forms_together_and_alone():
    assert as_numbers(pd.Series(list(FORMS))).tolist() == list(FORMS.values())
    assert [as_numbers(pd.Series([text]))[0] for text in FORMS] == list(FORMS.values())


def test_missing():
    gaps = ["", " ", "?", "NaN", "#N/A N/A", "n.a.", "NM", "#DIV/0!", "--", ".", "NULL", None]
    assert np.isnan(as_numbers(pd.Series(gaps))).all()


@pytest.mark.parametrize(
    ("texts", "decimal", "expected"),
    [
        (["1,234", "0,5"], ".", [1.234, 0.5]),
        (["1,234", "0.5"], ",", [1234, 0.5]),
        (["1.234", "1.234,5"], None, [1234, 1234.5]),
        (["1.234", "12"], ",", [1234, 12]),
        (["2,78%", "(0,35)", "3,2E+11"], None, [0.0278, -0.35, 3.2e11]),
    ],
)
def test_the_column_shows_its_decimal_mark(texts, decimal, expected):
    assert read_numbers(as_cells(pd.Series(texts)), decimal)[0].tolist() == expected


def test_a_stray_word_is_named():
    with pytest.raises(InputError, match=r"'roa'.*row 9 has 'about 2'"):
        as_numbers(pd.Series(["1.5", "about 2"], index=[8, 9], name="roa"))


def test_a_vendors_word_is_missing_even_alone():
    assert all(
        np.isnan(as_numbers(pd.Series([word]))) for word in ("NEG", "n.d.", "Not meaningful")
    )


@given(st.text("0123456789", min_size=1, max_size=18), st.integers(0, 18), st.booleans())
def test_the_core_reads_digits_as_python_does(digits, point, negative):
    text = f"{'-' * negative}{digits[:point]}.{digits[point:]}"
    for mark in ".,":
        cells = as_cells(pd.Series(["x", text.replace(".", mark), None, "-"])).slice(1)
        np.testing.assert_array_equal(plain_numbers(cells, mark), [float(text), np.nan, np.nan])


@pytest.mark.parametrize("text", ["1.2.3", "1,5", "1-", "--1", "e5", "1 2", "inf"])
def test_the_core_leaves_other_forms_alone(text):
    assert plain_numbers(as_cells(pd.Series(["1", text]))) is None


@given(st.lists(st.floats(allow_nan=False), min_size=1))
def test_floats_come_back_exactly(values):
    assert as_numbers(pd.Series([repr(value) for value in values])).tolist() == values


@given(st.lists(st.text("0123456789.,-+()%eE$ x'MB", max_size=7), min_size=1, max_size=30))
def test_whatever_looks_like_a_number_converts(texts):
    values, _ = read_numbers(as_cells(pd.Series(texts)), ".")
    assert (~np.isnan(values)).tolist() == [is_number(text.strip()) for text in texts]
