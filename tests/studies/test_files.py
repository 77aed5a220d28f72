import csv

import numpy as np
import pandas as pd
import pytest

from creditrs.atomic import replacing
from creditrs.report.spreadsheets import write_csv


def cells(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_text_never_becomes_a_formula(tmp_path, dtype):
    risky = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1", '=HYPERLINK("a","b")']
    harmless = ["BBB-", "-1.5", "a, b", "two\nlines", "a;=1"]
    write_csv(pd.DataFrame({"=header": risky + harmless}, dtype=dtype), tmp_path / "t.csv")
    found = [row[0] for row in cells(tmp_path / "t.csv")]
    assert found == [f"'{text}" for text in ["=header", *risky]] + harmless


def test_values_survive_the_round_trip(tmp_path):
    table = pd.DataFrame(
        {
            "ratio": [-1 / 3, np.nan, np.inf],
            "count": [-1, 2, 3],
            "kept": [True, False, True],
            "date": pd.to_datetime(["2020-03-31", None, "2021-01-01"]),
            "firm": ["001", np.nan, "x"],
        }
    )
    write_csv(table, tmp_path / "t.csv")
    back = pd.read_csv(tmp_path / "t.csv", parse_dates=["date"])
    pd.testing.assert_frame_equal(back, table, check_dtype=False, rtol=1e-15)
    assert cells(tmp_path / "t.csv")[1][3] == "2020-03-31"
    assert (tmp_path / "t.csv").read_bytes().startswith(b"ratio,count,")


@pytest.mark.parametrize("table", [{"资产负债率": [0.5]}, {"firm": ["삼성"]}])
def test_excel_is_told_the_encoding(tmp_path, table):
    write_csv(pd.DataFrame(table), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert pd.read_csv(tmp_path / "t.csv").to_dict("list") == table


def test_an_empty_table_keeps_its_header(tmp_path):
    write_csv(pd.DataFrame(columns=["kind", "name"]), tmp_path / "t.csv")
    assert cells(tmp_path / "t.csv") == [["kind", "name"]]


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]
