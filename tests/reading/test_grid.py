"""The core cuts text as Python's own reader does."""

import csv
import io
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from creditrs.reading.grid import Grid, fitted

PARTS = ["a", "é", "1.5", "abcdefghi", " ", ",", ",", '"', '"', "\n", "\r\n", "\r"]


@settings(max_examples=400, derandomize=True)
@given(st.lists(st.sampled_from(PARTS), min_size=1, max_size=30).map("".join))
def test_cells_are_those_of_the_csv_module(text):
    expected = list(csv.reader(io.StringIO(text, newline=""), skipinitialspace=True))
    width = max(1, *map(len, expected))
    grid = Grid(text.encode(), ",")
    columns, _ = grid.columns(np.arange(len(grid)), width, range(width))
    rows = zip(*(cells.fill_null("").to_pylist() for cells in columns.values()), strict=True)
    assert list(map(list, rows)) == [fitted(row, width) for row in expected]
    assert grid.equal_to([]).tolist() == [not "".join(row).strip() for row in expected]


@settings(max_examples=200, derandomize=True)
@given(st.lists(st.text("00123456789.-", max_size=20), min_size=2, max_size=6))
def test_numbers_are_those_of_python(cells):
    def expected(cell):
        is_code = cell.isdigit() and (len(cell) > 15 or (len(cell) > 1 and cell[0] == "0"))
        with suppress(ValueError):
            return np.nan if is_code else float(cell)
        return np.nan

    grid = Grid(",".join(cells).encode() + b"\n", ",")
    _, numbers = grid.columns(np.arange(1), len(cells), [], range(len(cells)))
    found = [column.values[0] for column in numbers.values()]
    np.testing.assert_array_equal(found, [*map(expected, cells)])


def test_a_comma_between_cells_is_no_decimal_mark():
    _, numbers = Grid(b'1,5,"2,5"\n', ",").columns(np.arange(1), 3, [], range(3), ",")
    assert [column.values[0] for column in numbers.values()] == [1, 5, 2.5]


def test_numbers_and_the_words_among_them():
    grid = Grid(b'1,5;x\n"-2e3";x\nn.a.;x\n007;x\n;x\n1.5;x\n', ";")
    _, numbers = grid.columns(np.arange(6), 2, [], [0], ",")
    np.testing.assert_array_equal(numbers[0].values, [1.5, -2000, *[np.nan] * 4])
    assert numbers[0].words == ["007", "1.5", "n.a."]


@pytest.mark.parametrize("delimiter", [",", " ", "1"])
def test_a_row_equals_its_own_cells_however_it_begins(delimiter):
    lines = ["a,b", " a,b", '"a",b', "ab,b", "b,a", ",b", "1b", "", "é,b", "\ta,b"]
    grid = Grid("\n".join(lines).encode(), delimiter)
    rows = grid.rows(range(len(grid)), width=3)
    for row in rows:
        assert grid.equal_to(row).tolist() == [other == row for other in rows]
