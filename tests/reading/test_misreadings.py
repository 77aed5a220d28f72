"""Files that are easy to misread in silence."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from creditrs import InputError, build_panel, read_table
from creditrs.reading.table import ReadOptions, open_table

SAMPLES = Path(__file__).parent / "samples"
ROA = np.random.default_rng(0).normal(0.03, 0.05, 60).round(3).tolist()


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "a.csv").write_text(content, "utf-8")
        return read_table(tmp_path / "a.csv", **options)

    return read


@pytest.fixture
def column(read):
    def column(cells, **options):
        lines = "".join(f"f{row},{cell}\n" for row, cell in enumerate(cells))
        return read("firm,x\n" + lines, **options)["x"]

    return column


def test_cyrillic():
    frame = read_table(SAMPLES / "cp1251.csv")
    assert frame.columns.tolist() == ["Банк", "Маржа", "Долг", "Рейтинг"]


def test_quoted_text_is_unchanged():
    assert read_table(SAMPLES / "quoted_text.csv")["note"].iloc[0] == 'aka "A", "B"'


def test_fractions_under_an_integer_attribute():
    assert read_table(SAMPLES / "fractions.arff")["a"].tolist() == [1.5, 0.25]


def test_a_wide_file_with_commas_in_its_names(read):
    names = [f"2020, Item {j}, EUR" for j in range(1500)]
    frame = read(";".join(["Firm", *names]) + "\n" + ("F" + ";7,5;;3,3" * 500 + "\n") * 3)
    assert frame.columns[1:].tolist() == names
    assert frame.iloc[0, 1] == 7.5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", ["csv", "dta"])
def test_a_wide_file_is_joined_without_warnings(tmp_path, suffix):
    table = pd.DataFrame(np.arange(600).reshape(2, 300) / 7).add_prefix("x")
    table = table.assign(gvkey=[1, 2], datadate="2010-12-31")
    getattr(table, "to_csv" if suffix == "csv" else "to_stata")(path := tmp_path / f"a.{suffix}")
    ratings = pd.DataFrame(
        {"gvkey": [1, 2], "rating_date": ["2010-01-05", "2012-01-05"], "rating": "A"}
    )
    rows = build_panel(path, ratings).rows
    assert rows.assign(more=1)["rating"].tolist() == ["A"]


def test_columns_aligned_by_spaces(read):
    frame = read_table(SAMPLES / "space_aligned.txt")
    assert (frame.shape, frame.iloc[0].tolist()) == ((60, 3), [6.75, 50.86, "BBB"])
    assert read('firm  x \n"A B"   1,5\nC  2,5 \n').to_numpy().tolist() == [
        ["A B", 1.5],
        ["C", 2.5],
    ]
    assert read("Company name\nAcme Corp\nBolt Inc\n").shape == (2, 1)
    with pytest.raises(InputError, match="could not be split"):
        read("Company name   ROA\nAcme Corp      1.5\nBolt           2.5\n")
    with pytest.raises(InputError, match="Row 3 has 2 cells"):
        read("a b c\n1 2 3\n4   6\n", delimiter="space")


def test_a_named_delimiter(read):
    with pytest.raises(InputError, match="`delimiter="):
        read("a~b~c\nx~1.5~2\ny~2.5~3\n")
    assert read("a~b~c\nx~1.5~2\n", delimiter="~").shape == (1, 3)
    assert read("a,b\tc\nx,y\t1\n", delimiter="tab").columns.tolist() == ["a,b", "c"]
    assert read("a,b\n1,2\n", delimiter="~").shape == (1, 2)
    with pytest.raises(InputError, match="one ASCII character"):
        read("a", delimiter="::")


def test_a_first_record_is_no_header(read):
    with pytest.raises(InputError, match="no header: row 1 holds data"):
        read_table(SAMPLES / "no_header.dat")
    with pytest.raises(InputError, match="no header"):
        read("Acme,US,675,BBB\nBolt,US,606,A\n")
    with pytest.raises(InputError, match="no header"):
        read("a,2021-12-31,BBB\nb,2021-11-30,BB\n")


def test_numbers_and_years_as_names(read):
    frame = read_table(SAMPLES / "years_header.csv")
    assert frame.columns[1:].tolist() == ["2021", "2022", "2023"]
    assert frame["2021"].tolist() == [910, 410, 500, 35]
    assert read("Acme Corp\nItem,2022,2021\nSales,1,2\nDebt,3,4\n").columns[1] == "2022"
    assert read("name,1100,1200\na,5,6\nb,7,8\n").columns[1] == "1100"
    assert read("firm,from,to\na,2001,2002\nb,2003,2004\n").columns[1] == "from"
    assert read(",x,y\na,2001,2002\nb,30,55\n").columns[1] == "x"
    grouped = read(",2021,,2022,\nfirm,roa,debt,roa,debt\na,0.1,2,0.2,3\n")
    assert grouped.columns.tolist() == ["firm", "roa 2021", "debt 2021", "roa 2022", "debt 2022"]


def test_years_of_two_digits_in_front():
    assert read_table(SAMPLES / "short_years.csv")["date"].dt.year.tolist() == [2019, 2019, 2020]


def test_some_percent_signs(column):
    with pytest.raises(InputError, match=r"'5%' in row 2, but '5\.2' in row 3"):
        read_table(SAMPLES / "some_percent.csv")
    assert column(["5%", 0.052, 0]).tolist() == [0.05, 0.052, 0]
    assert column(["150%", 1.2, 1.4]).tolist() == [1.5, 1.2, 1.4]


def test_a_placeholder_is_missing_and_noted():
    frame = read_table(SAMPLES / "sentinel.csv")
    assert (frame["roa"].isna().sum(), frame["roa"].min()) == (5, 0.031)
    assert "has -999, far from its other values, in 5 of" in frame.attrs["notes"][0]


@pytest.mark.parametrize(
    ("cells", "gaps"),
    [
        ([*ROA, -9999], 1),
        ([*ROA, -99.99, -99.99], 2),
        ([*ROA, 99999, 99999], 2),
        ([*ROA, -3500.2, *[-999] * 70], 70),
        ([0, 1, 1, 0, -999], 1),
        ([-999], 1),
        ([round(20_000 * value) for value in ROA] + [-999, -999, 9999], 0),
        ([*ROA, 400.5, 999, 999], 0),
        ([*ROA, 999], 0),
    ],
)
def test_placeholders_are_told_from_amounts_and_caps(column, cells, gaps):
    assert column(cells).isna().sum() == gaps


def test_named_codes_for_missing(read):
    text = "x,n,flag,kind\n-1.0,3,0,withheld\n0.5,withheld,1,a\n0,4,0,b\n"
    options = {"missing": [-1, 0, "withheld"]}
    frame = read(text, **options)
    assert frame.isna().sum().tolist() == [2, 1, 0, 1]
    assert frame["n"].dtype.kind == "f"
    given = open_table(pd.read_csv(io.StringIO(text)), ReadOptions(**options))
    assert given.frame.isna().sum().tolist() == [2, 1, 0, 1]


def test_levels_that_look_like_gaps(column):
    frame = read_table(SAMPLES / "none_level.csv")
    assert frame[["collateral", "state"]].notna().all(axis=None)
    assert column(["Full", "None", "n.a."]).isna().tolist() == [False, False, True]
    assert column(["Energy", "NA", "NULL"]).isna().tolist() == [False, True, True]
    assert column([1.5, "none", "NM"]).isna().tolist() == [False, True, True]
    assert column(["true", "false", "none"]).fillna(-1).tolist() == [1, 0, -1]


def test_a_table_of_words_without_a_header(tmp_path):
    (tmp_path / "a.csv").write_text("P,A,N,NB\nN,A,N,B\nP,P,A,NB\n")
    with pytest.raises(InputError, match="no header"):
        read_table(tmp_path / "a.csv")


@pytest.mark.parametrize("firm", ["3M", "NA", "1T"])
@pytest.mark.parametrize("header", ["firm", "Company Name", "Ticker"])
def test_a_lone_firms_name_stays_text(tmp_path, header, firm):
    (tmp_path / "t.csv").write_text(f"{header},debt,cash\n{firm},3M,NA\n{firm},4M,NA\n")
    table = read_table(tmp_path / "t.csv")
    assert table[header].tolist() == [firm, firm]
    assert table["debt"].tolist() == [3e6, 4e6]
    assert table["cash"].isna().all()


def test_a_narrow_open_document_sheet_is_read():
    assert read_table(Path(__file__).parent / "samples" / "three_columns.ods").shape[1] == 3
