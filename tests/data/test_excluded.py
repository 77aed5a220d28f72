"""Taking rows out of a table, and keeping the record of them."""

import numpy as np
import pandas as pd
import pytest

from creditrs.data import excluded
from creditrs.data.excluded import Exclusions, rows_where
from creditrs.reading.table import Table


@pytest.mark.parametrize("marked", [[True, False, True], [False] * 3])
@pytest.mark.parametrize("copies", [1, 30])
def test_a_long_frame_gives_the_rows_that_pandas_does(monkeypatch, marked, copies):
    monkeypatch.setattr(excluded, "_THREADED_ROWS", 0)
    kinds = {
        "amount": [1.5, np.nan, 3],
        "count": pd.array([1, 2, None], "Int64"),
        "flag": [True, False, True],
        "name": ["a", None, "c"],
        "anything": pd.Series(["a", 2, "c"], dtype=object),
        "grade": pd.Categorical(["B", "A", None], ["B", "A"], ordered=True),
        "day": pd.date_range("2020-01-01", periods=3),
        "moment": pd.date_range("2020-01-01", periods=3, tz="UTC"),
    }
    frame = pd.concat([pd.DataFrame(kinds).add_suffix(n) for n in range(copies)], axis=1).copy()
    frame.index = pd.Index(["x", "y", "z"], name="row")
    found = rows_where(frame, np.array(marked))
    pd.testing.assert_frame_equal(found, frame[marked])
    found["added"] = 0  # pandas would warn of a frame in too many pieces.


def test_rows_left_out_at_several_steps_reach_the_user_as_lists():
    table = Table(pd.DataFrame({"x": range(4)}, [5, 6, 7, 8]))
    for reason in ("blank", "late", "blank"):
        reasons = Exclusions(len(table.frame))
        reasons.add(np.arange(len(table.frame)) == 0, reason)
        table = reasons.taken_from(table)
    listed = table.to_frame().attrs["excluded"]
    assert listed == {"blank": [5, 7], "late": [6]}
    assert all(type(rows) is list for rows in listed.values())
