"""Each way of saving one small table gives the clean file's result, or a message."""

import csv
import gzip
import io
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from creditrs import InputError, read_table
from creditrs.reading.table import open_sheets, read_grids

SAMPLES = Path(__file__).parent / "samples"
HEADER = ["firm", "date", "rating", "assets", "margin"]
ROWS = [
    ["001001", "2006-01-31", "BBB", "1234.5", "0.0278"],
    ["002002", "2006-04-30", "A-", "87.25", "-0.35"],
    ["003003", "2006-07-31", "BB+", "", "0.5"],
    ["104004", "2006-10-31", "B", "12", "0.125"],
]
CLEAN = pd.DataFrame(
    {
        "firm": [row[0] for row in ROWS],
        "date": pd.to_datetime([row[1] for row in ROWS]).as_unit("us"),
        "rating": [row[2] for row in ROWS],
        "assets": [1234.5, 87.25, np.nan, 12],
        "margin": [0.0278, -0.35, 0.5, 0.125],
    }
)


def text(rows=(HEADER, *ROWS), **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return out.getvalue()


def with_column(name, cells):
    j = HEADER.index(name)
    return [
        HEADER,
        *([*row[:j], cell, *row[j + 1 :]] for row, cell in zip(ROWS, cells, strict=True)),
    ]


def assert_clean(frame):
    pd.testing.assert_frame_equal(frame.reset_index(drop=True), CLEAN)


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, **options)

    return read


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


SAME = {
    "clean": text(),
    "semicolons": text(delimiter=";"),
    "decimal commas": text(delimiter=";").replace(".", ","),
    "thousands points": text(delimiter=";").replace(".", ",").replace("1234", "1.234"),
    "quoted decimal commas": text([[c.replace(".", ",") for c in r] for r in (HEADER, *ROWS)]),
    "tabs": text(delimiter="\t"),
    "bars": text(delimiter="|"),
    "byte-order mark": text().encode("utf-8-sig"),
    "utf-16": text(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "old Mac line ends": text(lineterminator="\r"),
    "quoted": text(quoting=csv.QUOTE_ALL),
    "spaces": text().replace(",", ", "),
    "spaces and quotes": text(quoting=csv.QUOTE_ALL).replace(",", ", "),
    "padded with zero bytes": text().replace("BBB", "BBB\0\0"),
    "DOS end": text() + "\x1a",
    "trailing separator": text().replace("\n", ",\n"),
    "trailing separator under the header": text([HEADER]) + text(ROWS).replace("\n", ",\n"),
    "blank end": text() + "\n,,,,\n\n",
    "no last line end": text().rstrip(),
    "codes as formulas": text(with_column("firm", [f'="{row[0]}"' for row in ROWS])),
    "dressed numbers": text(with_column("margin", ["2.78%", "(0.35)", "5.0E-1", "12.5%"])),
    **{
        f"missing as {gap!r}": text(with_column("assets", ["1,234.5", "87.25", gap, "12"]))
        for gap in (" ", "?", "NaN", "#N/A N/A", "n.a.", "NM")
    },
    **{
        f"dates as {form}": text(with_column("date", CLEAN["date"].dt.strftime(form).str.upper()))
        for form in ("%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d%b%Y", "%d.%m.%Y")
    },
    "serial dates": text(with_column("date", [38748, 38837, 38929, 39021])),
}


@pytest.mark.parametrize("form", SAME)
def test_same_result(read, form):
    frame = read(SAME[form])
    assert_clean(frame)
    assert frame.index.tolist() == [2, 3, 4, 5]
    assert not frame.attrs["excluded"]


AROUND = {
    "titles": ([["Ratios, all firms"], ["Exported:", "2020-01-01"], [], HEADER, *ROWS], [1, 2, 3]),
    "group names": ([["Details", "", "", "Values", ""], HEADER, *ROWS], [1]),
    "summary under header": ([HEADER, ["Average", "", "", "4.5", "0.1"], [], *ROWS], [2, 3]),
    "screen summary": ([HEADER, ["None (4 securities)", "", "", "4.5", "0.1"], *ROWS], [2]),
    "bare summary": ([HEADER, ["", "", "", "4.5", "0.1"], [""] * 5, *ROWS], [2, 3]),
    "names and units": ([HEADER, list("甲乙丙丁戊"), ["没有单位"] * 5, *ROWS], [2, 3]),
    "units": ([HEADER, ["", "", "", "USD m", "%"], *ROWS], [2]),
    "footer": ([HEADER, *ROWS, ["Total", "", "", "9", "1"], [], ["Source: a vendor"]], [6, 7, 8]),
    "two exports": ([HEADER, *ROWS[:2], [], HEADER, *ROWS[2:]], [4, 5]),
    "merged header": ([[*HEADER[:3], "Ratios", ""], ["", "", "", *HEADER[3:]], *ROWS], [2]),
}


@pytest.mark.parametrize("form", AROUND)
@pytest.mark.parametrize("saved_as", [",", ";", "xlsx"])
def test_rows_around_the_table_are_listed(read, form, saved_as):
    rows, skipped = AROUND[form]
    if saved_as == "xlsx":
        frame = read(workbook(data=rows), "table.xlsx")
    else:
        frame = read(text(rows, delimiter=saved_as))
    assert_clean(frame)
    assert sorted(row for rows in frame.attrs["excluded"].values() for row in rows) == skipped
    assert [rows[row - 1] for row in frame.index] == ROWS


def test_data_at_the_edges_is_kept(read):
    rows = [HEADER, ["Total", *ROWS[0][1:]], *ROWS, ["Mean", "2007-01-31", "A", "NM", "NM"]]
    assert len(read(text(rows))) == 6


@pytest.mark.parametrize(
    ("encoding", "header"),
    [
        ("gb18030", ["公司", "日期", "评级", "总资产", "营业利润率"]),
        ("cp949", ["회사명", "결산일자", "신용등급", "총자산", "영업이익률"]),
        ("cp1252", ["Société", "date", "qualité", "actifs", "marge"]),
        ("cp1252", ["Größe", "Datum", "Bonität", "Aktiva €", "x"]),
        ("cp1252", ["compañía", "año", "calificación", "x", "y"]),
        ("cp1252", ["firm", "date", "rating", "assets £m", "margin"]),
        ("cp1251", ["Банк", "Дата", "Рейтинг", "Активы", "Маржа"]),
        ("cp1250", ["Spółka", "Zobowiązania", "Płynność", "x", "y"]),
        ("cp932", ["会社名", "日付", "格付", "総資産", "利益率"]),
        ("utf-16-le", HEADER),
        ("utf-16", ["회사명", "日期", "qualité", "a", "b"]),
    ],
)
def test_encodings(read, encoding, header):
    frame = read(text([header, *ROWS * 200]).encode(encoding))
    assert frame.columns.tolist() == header
    assert_clean(frame[:4].set_axis(HEADER, axis=1))
    assert any("`encoding`" in note for note in frame.attrs["notes"]) == ("utf" not in encoding)


def test_a_file_of_many_blocks(read):
    lines = "x;y;name\n" + '0,25;n.a.;"a\nb\nc"\n1,5;2,5;b\n1,25\n' * 6000
    for end, last in (("1.234,5;NM;é\n", "é"), ("1.234,5\nSource: a vendor\n", "")):
        frame = read(lines + end)
        assert frame["x"].tolist() == [0.25, 1.5, 1.25] * 6000 + [1234.5]
        assert frame["y"].sum() == 15_000
        assert frame["name"].fillna("").tolist() == ["a\nb\nc", "b", ""] * 6000 + [last]
    with pytest.raises(InputError, match="Row 18002 has 4 cells"):
        read(lines + "1;2;3;4\n")


def test_named_encoding(read):
    with pytest.raises(InputError, match="`encoding="):
        read("Société,x\na,1\n".encode("cp1252"), encoding="utf-8")
    with pytest.raises(InputError, match="no encoding 'nope'"):
        read(text(), encoding="nope")
    assert read("фирма,x\nж,1\n".encode("cp1251"), encoding="cp1251").columns[0] == "фирма"


def test_headers_are_kept_apart(read):
    frame = read(",x,x,x.1,rating\n0,1.5,2.5,3.5,A\n1,4.5,5.5,6.5,B\n")
    assert frame.columns.tolist() == ["Unnamed: 0", "x", "x.2", "x.1", "rating"]


def test_narrow_table_under_wordy_titles(read):
    frame = read("Ratings, all firms, final\n\nSource:,WRDS,FISD\nfirm,date,rating\n1,2006,A\n")
    assert frame.columns.tolist() == HEADER[:3]


@pytest.mark.parametrize("separator", ",;")
def test_long_texts_and_long_headers(read, separator):
    call = 'He said "well", then; paused.\n' * 6000
    assert read(text([["x", "call"], [1, call], [2, call]], delimiter=separator)).shape == (2, 2)
    names = [f"A long name for ratio number {j}" for j in range(700)]
    assert read(text([names, [0.5] * 700], delimiter=separator)).shape == (1, 700)


def test_row_names_without_a_header(read):
    frame = read('"x","rating"\n"1",1.5,"A"\n"2",2.5,"B"\n')
    assert frame[["x", "rating"]].to_numpy().tolist() == [[1.5, "A"], [2.5, "B"]]


def test_codes_stay_codes(read):
    frame = read("cusip,tic,big,n\n12345E10,NA,12345678901234567891,1\n99999910,IBM,2,2\n")
    assert frame.iloc[0].tolist() == ["12345E10", "NA", "12345678901234567891", 1]


def test_a_late_surprise_does_not_change_the_type(read):
    frame = read("x,y\n" + "1.5,2\n" * 500 + '"1,000.5",NM\n')
    assert frame.iloc[-1].fillna(-1).tolist() == [1000.5, -1]


def test_unknown_words_among_ratios_are_missing_and_noted(read):
    frame = read(text(with_column("margin", ["0.1", "NEG", "0.3", "0.4"])))
    assert frame["margin"].isna().tolist() == [False, True, False, False]
    assert "'NEG'" in frame.attrs["notes"][0]


def test_day_order_comes_from_the_option_or_another_column(read):
    assert read("date,x\n01/02/2006,1\n")["date"].iloc[0] == "01/02/2006"
    assert read("date,x\n01/02/2006,1\n", day_first=False)["date"].iloc[0].month == 1
    assert read("date,qdate\n01/02/2006,31/12/2005\n")["date"].iloc[0].month == 2


def test_decimal_option(read):
    assert read("firm;x\na;1,234\nb;2,345\n", decimal=",")["x"].tolist() == [1.234, 2.345]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "empty"),
        ("\n\n", "a.csv", "empty"),
        (text([HEADER]), "a.csv", "no rows"),
        (text(ROWS), "a.csv", "no header"),
        ("firm;x\na;1,234\nb;2,345\n", "a.csv", "'x'.*'1,234'.*`decimal=','`"),
        (text().replace("87.25", "8,725.5"), "a.csv", "Row 3 has 6 cells"),
        (text().replace("A-", '"A-'), "a.csv", "Row 3 opens a quotation"),
        (text().replace("-0.35", '"-0.35'), "a.csv", "Row 3 opens a quotation"),
        (bytes(range(256)) * 9, "a.csv", "not text"),
        *[(text(), f"a.{end}", "cannot be") for end in ("xlsx", "parquet", "dta", "xpt", "arff")],
        (text(), "a.sas7bdat", "cannot be"),
        (workbook(data=[]), "a.xlsx", "empty"),
        (text().replace("BBB", "B\0B"), "a.csv", "zero bytes"),
        (text(), "a.zip", "damaged"),
        (gzip.compress(text().encode())[:-9], "a.csv.gz", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
@pytest.mark.filterwarnings("ignore:overflow")
def test_messages_name_the_file_and_the_cause(read, content, name, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read(content, name)


def test_no_file(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: No such file"):
        read_table(tmp_path / "absent.csv")


@pytest.mark.parametrize("suffix", ["xlsx", "xlsm", "parquet", "pq", "dta", "csv.gz", "csv.zip"])
def test_formats(tmp_path, suffix):
    path = tmp_path / f"table.{suffix}"
    if suffix == "dta":
        CLEAN.to_stata(path, write_index=False, convert_dates={"date": "td"})
    else:
        writers = {"xlsx": CLEAN.to_excel, "xlsm": CLEAN.to_excel}
        writers |= {"parquet": CLEAN.to_parquet, "pq": CLEAN.to_parquet}
        writers.get(suffix, CLEAN.to_csv)(path, index=False)
    assert_clean(read_table(path))


@pytest.mark.parametrize("suffix", ["ods", "xls", "xlsb", "sas7bdat.gz"])
def test_saved_formats(suffix):
    assert_clean(read_table(SAMPLES / f"table.{suffix}"))


def test_a_sas_file_that_names_no_encoding(read):
    raw = bytearray(gzip.decompress((SAMPLES / "table.sas7bdat.gz").read_bytes()))
    assert read(raw, "a.sas7bdat").attrs["labels"]["margin"].startswith("Marge opéra")
    for no_encoding in (0, 255):
        raw[70] = no_encoding
        assert_clean(read(raw, "a.sas7bdat"))


@pytest.mark.parametrize("encoding", [None, "gb18030"])
def test_old_stata_files_in_other_encodings(tmp_path, encoding):
    names = ["万科企业", "平安银行"]
    as_bytes = [name.encode("gb18030").decode("latin-1") for name in names]
    table = pd.DataFrame({"name": as_bytes, "coded": pd.Categorical(as_bytes)})
    table.to_stata(tmp_path / "a.dta", write_index=False, version=114)
    frame = read_table(tmp_path / "a.dta", encoding=encoding)
    assert frame["name"].tolist() == frame["coded"].tolist() == names


def test_two_stata_codes_with_one_label(tmp_path):
    labels = {"status": {1: "active", 2: "failed", 3: "failed"}}
    pyreadstat.write_dta(
        pd.DataFrame({"x": 0.5, "status": [1, 2, 3, 4]}),
        str(tmp_path / "a.dta"),
        variable_value_labels=labels,
    )
    assert read_table(tmp_path / "a.dta")["status"].tolist() == ["active", "failed", "failed", "4"]


@pytest.mark.parametrize(
    ("unit", "day"),
    [("td", "01-01"), ("tm", "01-31"), ("tq", "03-31"), ("th", "06-30"), ("ty", "12-31")],
)
def test_stata_periods_read_as_their_last_day(tmp_path, unit, day):
    table = pd.DataFrame({"t": pd.to_datetime(["2006-01-01", None]), "x": 1})
    table.to_stata(tmp_path / "a.dta", convert_dates={"t": unit})
    assert read_table(tmp_path / "a.dta")["t"].iloc[0] == pd.Timestamp(f"2006-{day}")


def test_sas_transport(tmp_path):
    table = CLEAN.assign(date=CLEAN["date"].dt.date, zero=0.0)
    pyreadstat.write_xport(table, str(tmp_path / "a.xpt"), file_format_version=5)
    frame = read_table(tmp_path / "a.xpt")
    assert (frame.pop("zero") == 0).all()
    assert_clean(frame)


def test_arff(read):
    frame = read(
        "@relation r\n@attribute x numeric\r\n@attribute kind {a,b}\n@attribute class {0,1}\n"
        "@data\n1.5,a,0\r\n?,?,1\n",
        "table.arff",
    )
    assert frame.to_csv(header=False).split() == ["1,1.5,a,0", "2,,,1"]


def test_arff_with_names_and_dates(read):
    frame = read(
        "% a comment\n@RELATION r\n@ATTRIBUTE firm STRING\n"
        "@attribute 'rating date' date yyyy-MM-dd\n"
        "@attribute\tdate\tdate 'dd/MM/yyyy'\n@attribute sector {能源,'Oil, gas'}\n@data\n"
        "'Acme, Inc.',2014-02-28,31/01/2014,能源\n?,?,01/02/2014,'Oil, gas'\n",
        "table.arff",
    )
    assert frame.to_csv(header=False).splitlines() == [
        '1,"Acme, Inc.",2014-02-28,2014-01-31,能源',
        '2,,,2014-02-01,"Oil, gas"',
    ]


def test_arff_with_sparse_rows_and_escapes(read):
    head = "@relation r\n@attribute x real\n@attribute y{a,b}\n@attribute z string\n@data\n"
    frame = read(head + "{2 'it\\'s, so'}\n{0 1.5, 1 b, 2 \"c\"}\n", "a.arff")
    assert frame.to_numpy().tolist() == [[0, "a", "it's, so"], [1.5, "b", "c"]]
    with pytest.raises(InputError, match="record 1 has 2 values for 3"):
        read(head + "1,a\n", "a.arff")


def test_archive_with_a_description(read):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("FI_T1[DES].txt", "What each code means")
        archive.writestr("FI_T1.xlsx", workbook(data=[HEADER, *ROWS]))
    assert_clean(read(packed.getvalue(), "table.zip"))


def test_sheets(read):
    book = workbook(cover=[["Ratios"]], data=[HEADER, *ROWS], old=[HEADER, ROWS[0]])
    frame = read(book, "a.xlsx")
    assert_clean(frame)
    assert "'data' was read" in frame.attrs["notes"][0]
    assert len(read(book, "a.xlsx", sheet="old")) == len(read(book, "a.xlsx", sheet=3)) == 1
    with pytest.raises(InputError, match="'cover', 'data', 'old'"):
        read(book, "a.xlsx", sheet="new")


def test_every_sheet(tmp_path):
    spread = [["Acme"], [], ["", 2021, 2022], ["Sales", 10.5, None], ["Debt", 3, 4]]
    path = tmp_path / "a.xlsx"
    path.write_bytes(workbook(cover=[["Ratios"]], data=[HEADER, *ROWS], acme=spread, blank=[]))
    data, acme = open_sheets(path)
    assert_clean(data.frame)
    assert (acme.name, acme.frame["2021"].tolist()) == ("a.xlsx [acme]", [10.5, 3])
    grids = read_grids(path)
    assert list(grids) == ["cover", "data", "acme"]
    assert grids["acme"][1:4] == [["", "", ""], ["", "2021", "2022"], ["Sales", "10.5", ""]]


def test_cells_merged_down_a_column(read):
    book = openpyxl.load_workbook(io.BytesIO(workbook(data=[HEADER, *ROWS])))
    book.active.merge_cells("A2:A4")
    book.save(out := io.BytesIO())
    assert read(out.getvalue(), "a.xlsx")["firm"].tolist() == ["001001"] * 3 + ["104004"]


def test_stored_numbers_ignore_the_decimal_mark_of_text_cells(read):
    book = workbook(data=[["a", "b", "c"], [1.234, "0,5", "1,5"], [2.345, "1,25", "2,5"]])
    assert read(book, "a.xlsx").iloc[0].tolist() == [1.234, 0.5, 1.5]
