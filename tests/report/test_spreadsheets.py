import csv

import numpy as np
import openpyxl
import pandas as pd
import pytest

from creditrs import InputError
from creditrs.atomic import replacing
from creditrs.report.spreadsheets import write_csv, write_table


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


TYPED = pd.DataFrame(
    {
        "firm": ["=1+1", "007", None],
        "date": pd.to_datetime(["2020-03-31", None, "2021-01-01"]),
        "pd": [0.000123456, np.nan, np.inf],
        "assets": [1234567.891, -2 / 3, 0],
        "id": [2**60, 2, 3],
        "flag": [True, False, True],
        "grade": pd.Categorical(["A", None, "B"]),
    }
)


def test_a_workbook_has_typed_cells_under_a_frozen_header(tmp_path):
    write_table(TYPED, tmp_path / "t.xlsx", {"none": TYPED[:0]}, formats={"pd": "0.00%"})
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    assert (book.sheetnames, book["table"].freeze_panes) == (["table", "none"], "A2")
    first = book["table"][2]
    assert "".join(cell.data_type for cell in first) == "sdnnsbs"
    assert [cell.value for cell in first] == [*TYPED.iloc[0, :4], str(2**60), True, "A"]
    assert first[2].number_format == "0.00%"
    assert [cell.value for cell in book["table"][3]][:3] == ["007", None, None]
    assert list(tmp_path.iterdir()) == [tmp_path / "t.xlsx"]


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
def test_a_workbook_keeps_any_text_and_every_digit(tmp_path):
    texts = ["a<b & c>", " spaced ", "two\nlines", "bell\x07", "_x0041_", "资产", "</t>"]
    rows = 8400
    table = pd.DataFrame({"text": texts * (rows // 7), "x": np.geomspace(1e-200, 1e200, rows) / 3})
    write_table(table, tmp_path / "t.xlsx")
    back = pd.read_excel(tmp_path / "t.xlsx", engine="calamine")
    assert back.to_numpy().tolist() == table.to_numpy().tolist()


def test_a_table_too_long_for_a_sheet_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"Write a \.csv"):
        write_table(pd.DataFrame({"x": np.zeros(2**20)}), tmp_path / "t.xlsx")
    assert not list(tmp_path.iterdir())


def test_csv_is_rounded_and_parquet_is_exact(tmp_path):
    for name in ("t.csv", "t.parquet"):
        write_table(TYPED, tmp_path / name, {"more": pd.DataFrame({0: [1, "a"]})}, digits=4)
    figures = [row[2:4] for row in cells(tmp_path / "t.csv")[1:]]
    assert figures == [["0.0001235", "1234568"], ["", "-0.6667"], ["inf", "0"]]
    back = pd.read_parquet(tmp_path / "t.parquet")
    pd.testing.assert_frame_equal(back.iloc[:, 1:], TYPED.iloc[:, 1:], check_exact=True)
    assert pd.read_parquet(tmp_path / "t-more.parquet")["0"].tolist() == ["1", "a"]
    assert (tmp_path / "t-more.csv").exists()
