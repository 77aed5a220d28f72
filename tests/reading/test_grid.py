"""The core cuts text as Python's own reader does."""

import csv
import io

import numpy as np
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


def test_numbers_and_the_words_among_them():
    grid = Grid(b'1,5;x\n"-2e3";x\nn.a.;x\n007;x\n;x\n1.5;x\n', ";")
    _, numbers = grid.columns(np.arange(6), 2, [], [0], ",")
    np.testing.assert_array_equal(numbers[0].values, [1.5, -2000, *[np.nan] * 4])
    assert numbers[0].words == ["007", "1.5", "n.a."]
