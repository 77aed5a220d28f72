"""One firm's statements, in the formats in which sites and libraries hand them out."""

import json
import struct

import pandas as pd
import pytest

from creditrs import derive_ratios, read_table
from creditrs.errors import InputError
from creditrs.reading.workbook import _with_workbook_alone

DAYS = ["2022-12-31", "2023-12-31"]
BALANCE = {
    "totalAssets": [9620, 10410],
    "totalLiabilities": [4910, 5250],
    "totalCurrentAssets": [3450, 3780],
    "inventory": [2140, 2260],
}
INCOME = {
    "totalRevenue": [8740, 9390],
    "operatingIncome": [1110, 1270],
    "interestExpense": [240, 260],
    "netIncome": [650, 750],
}
FRAME = pd.DataFrame(BALANCE | INCOME, pd.to_datetime(DAYS))
ITEMS = ["total_assets", "total_liabilities", "revenue", "net_income"]
RIGHT = [[9620, 4910, 8740, 650], [10410, 5250, 9390, 750]]
QUARTERS = ["2023-03-31", "2023-06-30", "2023-09-30", "2023-12-31"]


def records(lines, day="date", wrap=lambda figure: figure):
    return [
        {day: end} | {name: wrap(figures[at]) for name, figures in lines.items()}
        for at, end in enumerate(DAYS)
    ]


def quarters(lines, day="date"):
    return [{day: end} | dict.fromkeys(lines, 2000 + at) for at, end in enumerate(QUARTERS)]


def by_day(lines):
    return {record.pop("date"): record for record in records(lines)}


def by_line(lines):
    return {name: dict(zip(DAYS, figures, strict=True)) for name, figures in lines.items()}


def assert_right(ratios, n_firms=1):
    assert ratios["period_end" if "period_end" in ratios else "date"].astype(str).tolist() == (
        DAYS * n_firms
    )
    assert ratios[ITEMS].to_numpy().tolist() == RIGHT * n_firms


@pytest.fixture
def read(tmp_path):
    """Read files, each given as its text or as what JSON is made of."""

    def write_and_read(**files):
        paths = [tmp_path / ".".join(name.rsplit("_", 1)) for name in files]
        for path, content in zip(paths, files.values(), strict=True):
            path.write_text(content if isinstance(content, str) else json.dumps(content))
        return derive_ratios(*paths)

    return write_and_read


def both(shape):
    return {"balance_sheet": shape(BALANCE), "income_statement": shape(INCOME)}


DOCUMENTS = {
    "records": records(BALANCE | INCOME),
    "lines": "\n".join(map(json.dumps, records(BALANCE | INCOME))),
    "statements": both(records),
    "beside a symbol": {"symbol": "ACME", "fetched": "2024-05-01", "data": both(records)},
    "by day": both(by_day),
    "by line": both(by_line),
    "by day, then by statement": {
        day: {"balance": by_day(BALANCE)[day], "income": by_day(INCOME)[day]} for day in DAYS
    },
    "one day a record": both(lambda lines: [{k: v} for k, v in by_day(lines).items()]),
    "wrapped": both(lambda lines: records(lines, wrap=lambda x: {"raw": x, "fmt": "9.6k"})),
    "described": both(
        lambda lines: records(lines, wrap=lambda x: {"value": x, "unit": "USD", "label": "A line"})
    ),
    "named figures": [
        {"date": day, "report": {"bs": [{"label": k, "value": v} for k, v in figures.items()]}}
        for day, figures in by_day(BALANCE | INCOME).items()
    ],
    "columns": {"date": DAYS, "balance": BALANCE, "income": INCOME},
    "years and quarters": both(lambda x: {"yearly": records(x), "quarterly": quarters(x)}),
    "within texts": both(lambda lines: FRAME[list(lines)].T.to_json(date_format="iso")),
    "timestamps": {
        name: {"1672444800000": x, "1703980800000": y} for name, (x, y) in FRAME.items()
    },
    "rows of lines": [{"item": k} | v for k, v in by_line(BALANCE | INCOME).items()],
    **{
        f"{name} by {orient}": frame.to_json(orient=orient, date_format="iso")
        for name, frame in {"table": FRAME, "spread": FRAME.T}.items()
        for orient in ("columns", "index", "split")
    },
    "numbered rows": FRAME.reset_index(names="date").to_json(date_format="iso"),
}


@pytest.mark.parametrize("shape", DOCUMENTS)
def test_json_of_one_firm(read, shape):
    assert_right(read(Acme_json=DOCUMENTS[shape]))


@pytest.mark.parametrize("shape", [records, by_day, by_line])
def test_json_of_several_firms(read, shape):
    under_names = read(data_json={"ACME": both(shape), "BOLT": both(shape)})
    assert_right(under_names, n_firms=2)
    assert under_names["firm"].tolist() == ["ACME", "ACME", "BOLT", "BOLT"]
    assert_right(read(data_json=[{"ticker": name} | both(shape) for name in ("ACME", "BOLT")]), 2)


def test_a_file_a_statement_with_years_and_quarters(read):
    balance, income = (
        {"symbol": "ACME", "annualReports": records(x, wrap=str), "quarterlyReports": quarters(x)}
        for x in (BALANCE, INCOME)
    )
    ratios = read(balance_json=balance, income_json=income)
    assert_right(ratios)
    assert any("Quarters beside" in note for note in ratios.attrs["notes"])


@pytest.mark.parametrize(
    ("content", "cause"), [('{"a": [1', "as JSON"), ({"a": 1}, "no table"), ("[" * 10**5, "JSON")]
)
def test_json_without_a_table_is_refused(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(Acme_json=content)


def test_what_sites_call_a_workbook(read):
    spread = FRAME.T.set_axis(DAYS, axis=1)
    assert_right(read(Acme_xls=spread.to_csv(sep="\t")))
    assert_right(read(Acme_xls=f"<html><style>p {{}}</style><h1>Acme</h1>{spread.to_html()}"))
    rows = [["", *DAYS], *([name, *figures] for name, figures in spread.iterrows())]
    cells = ("".join(f"<Cell><Data>{cell}</Data></Cell>" for cell in row) for row in rows)
    table = "".join(f"<Row>{row}</Row>" for row in cells)
    table = table.replace("<Cell><Data></Data></Cell><Cell>", '<Cell ss:Index="2">')
    assert_right(read(Acme_xls=f'<?xml ?><Worksheet ss:Name="Data"><Table>{table}</Table>'))


def test_a_directory_out_of_order_is_left_with_only_the_workbook():
    def entry(name, *links):
        return struct.pack("<68s3i48x", name.encode("utf-16-le"), *links)

    header = struct.pack("<30sH16xI460x", b"\xd0\xcf\x11\xe0", 9, 0)
    stored = [
        entry("Root Entry", -1, -1, 2),
        entry("Notes", -1, -1, -1),
        entry("Workbook", 1, 1, -1),
    ]
    repaired = bytes(_with_workbook_alone(memoryview(header + b"".join(stored))))
    assert repaired.startswith(
        header + entry("Root Entry", -1, -1, 1) + entry("Workbook", -1, -1, -1)
    )


def test_statements_are_joined_on_a_code_of_unknown_name(read):
    def table(lines):
        rows = [{"kind": "A", "sc": code} | row for code in (71, 72) for row in records(lines)]
        return pd.DataFrame(rows).to_csv(index=False)

    ratios = read(balance_csv=table(BALANCE), income_csv=table(INCOME))
    assert_right(ratios, n_firms=2)
    assert ratios["firm"].tolist() == [71, 71, 72, 72]


def test_names_beat_a_code_that_few_firms_have(read):
    rows = [
        {"firm_name": name, "ticker": "AC" if name == "Acme" else None} | row
        for name in ("Acme", "Bolt", "Cog")
        for row in records(BALANCE | INCOME)
    ]
    ratios = read(firms_csv=pd.DataFrame(rows).to_csv(index=False))
    assert ratios.columns[0] == "firm_name"
    assert_right(ratios, n_firms=3)


def test_an_amount_that_could_be_a_timestamp_stays_an_amount(tmp_path):
    amounts = dict.fromkeys(["profitForThePeriod", "consolidatedSales", "salesToDate"], 700_000_000)
    (tmp_path / "a.json").write_text(json.dumps([{"endDate": 1672444800} | amounts]))
    assert read_table(tmp_path / "a.json").iloc[0].tolist() == [
        pd.Timestamp("2022-12-31"),
        *amounts.values(),
    ]


@pytest.mark.parametrize("orient", ["split", "table"])
def test_a_column_of_dates_in_the_json_of_pandas(tmp_path, orient):
    frame = FRAME.reset_index(drop=True).assign(date=[1672444800000, 1703980800000])
    frame.to_json(tmp_path / "a.json", orient=orient, index=False)
    assert read_table(tmp_path / "a.json")["date"].astype(str).tolist() == DAYS


def test_a_column_of_formulas_that_all_give_zero_keeps_its_zeros(tmp_path):
    flags = pd.DataFrame({"firm": ["A", "B"], "default": ["=IF(1>2,1,0)"] * 2})
    flags.to_excel(tmp_path / "a.xlsx", index=False, engine="xlsxwriter")
    assert read_table(tmp_path / "a.xlsx")["default"].tolist() == [0, 0]


def test_a_standard_tag_names_a_figure_whose_label_changes(read):
    tags = {"Assets": 0, "Liabilities": 1, "Revenues": 2, "NetIncomeLoss": 3}
    filings = [
        {
            "date": day,
            "report": [
                {"concept": f"us-gaap_{tag}", "label": f"Line {day[3]}", "value": figures[at]}
                for tag, at in tags.items()
            ],
        }
        for day, figures in zip(DAYS, RIGHT, strict=True)
    ]
    assert_right(read(Acme_json=filings))
