"""Two firms' statements, in the many arrangements that hold more than one."""

import csv
from itertools import product

import pandas as pd
import pytest

from creditrs import InputError, derive_ratios, read_table
from statement_layouts import write_workbook

FIRMS, YEARS = ["Alder", "Birch"], [2021, 2022, 2023]
DAYS = [f"{year}-12-31" for year in YEARS]
SIZES = {
    "Total assets": 9620,
    "Total liabilities": 4910,
    "Inventories": 3140,
    "Revenue": 8740,
    "Operating profit": 1110,
    "Net income": 650,
}
ITEMS = ["total_assets", "total_liabilities", "inventory", "revenue", "ebit", "net_income"]
BALANCES, FLOWS = list(SIZES)[:3], list(SIZES)[3:]
ROWS = [(firm, year) for firm in FIRMS for year in YEARS]
CELLS = [(firm, year, line) for firm, year in ROWS for line in SIZES]


def figure(firm, year, line):
    return SIZES[line] * (1 + 3 * FIRMS.index(firm)) + 37 * (year - 2020)


def history(firm, line):
    return [figure(firm, year, line) for year in YEARS]


def statement(firm, year, lines=SIZES):
    return [figure(firm, year, line) for line in lines]


def peers(year, line):
    return [figure(firm, year, line) for firm in FIRMS]


@pytest.fixture
def read(tmp_path):
    """Read rows as a CSV file, or named sheets of rows as a workbook."""

    def write_and_read(content):
        if isinstance(content, dict):
            return derive_ratios(write_workbook(tmp_path / "peers.xlsx", content))
        return derive_ratios(write_csv(tmp_path / "peers.csv", content))

    return write_and_read


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def assert_right(ratios, rows=ROWS):
    firms, ends = ratios.iloc[:, 0], pd.to_datetime(ratios.iloc[:, 1])
    found = dict(
        zip(zip(firms, ends.dt.year, strict=True), ratios[ITEMS].to_numpy().tolist(), strict=True)
    )
    assert len(ratios) == len(rows)
    assert found == {row: statement(*row) for row in rows}


MATRICES = {
    line: [["Date", *FIRMS], *([f"{year}-12-31", *peers(year, line)] for year in YEARS)]
    for line in SIZES
}
ARRANGEMENTS = {
    "a sheet an item, a column a firm": MATRICES,
    "a sheet an item, a column a year": {
        line: [["Company", *YEARS], *([firm, *history(firm, line)] for firm in FIRMS)]
        for line in SIZES
    },
    "a sheet a year": {
        str(year): [["Company", *SIZES], *([firm, *statement(firm, year)] for firm in FIRMS)]
        for year in YEARS
    },
    "a sheet a firm, which a column names": {
        firm: [["Company", "Year", *SIZES], *([firm, y, *statement(firm, y)] for y in YEARS)]
        for firm in FIRMS
    },
    "a block of columns a firm, each with its dates": [
        [cell for firm in FIRMS for cell in (firm, *[""] * (len(SIZES) + 1))],
        ["Dates", *SIZES, ""] * 2,
        *(
            [cell for firm in FIRMS for cell in (f"{y}-12-31", *statement(firm, y), "")]
            for y in YEARS
        ),
    ],
    "the firm in each header": [
        ["Name", *(f"{firm} - {line}" for firm in FIRMS for line in SIZES)],
        *([year, *statement("Alder", year), *statement("Birch", year)] for year in YEARS),
    ],
    "a row a figure, under unknown headers": [
        ["Who", "When", "What", "How much"],
        *([*cell, figure(*cell)] for cell in CELLS),
    ],
    "a row an item and period, a column a firm": [
        ["Item", "Year", *FIRMS],
        *([line, year, *peers(year, line)] for year in YEARS for line in SIZES),
    ],
    "a spread whose first column names the firm": [
        ["Who", "Item", *YEARS],
        *([firm, line, *history(firm, line)] for firm in FIRMS for line in SIZES),
    ],
    "a spread with a name above each firm's lines": [
        ["", *YEARS],
        *(
            row
            for firm in FIRMS
            for row in ([firm, "", "", ""], *([line, *history(firm, line)] for line in SIZES))
        ),
    ],
    "a row for each firm under each line": [
        ["", *YEARS],
        *(row for line in SIZES for row in ([line], *([f, *history(f, line)] for f in FIRMS))),
    ],
    "a label only in its first firm's row": [
        ["Item", "Company", *YEARS],
        *([line * (f == "Alder"), f, *history(f, line)] for line in SIZES for f in FIRMS),
    ],
    "the years under each item": [
        ["Company", *(cell for line in SIZES for cell in (line, "", ""))],
        ["", *YEARS * len(SIZES)],
        *([firm, *(x for line in SIZES for x in history(firm, line))] for firm in FIRMS),
    ],
    "a sheet a statement, with a title for each firm": {
        name: [
            row
            for firm in FIRMS
            for row in (
                [firm, "", "", ""],
                ["", *YEARS],
                *([line, *history(firm, line)] for line in lines),
            )
        ]
        for name, lines in (("BS", BALANCES), ("IS", FLOWS))
    },
    "a row a figure, with budgets": [
        ["Company", "Year", "Item", "Scenario", "Value"],
        *([*cell, "Budget", 1] for cell in CELLS),
        *([*cell, "Actual", figure(*cell)] for cell in CELLS),
    ],
    "a parent's rows beside its group's, and a firm with no group": [
        ["Company", "Year", "Basis", *SIZES],
        *(["Alder", year, "Standalone", *SIZES.values()] for year in YEARS),
        *(["Alder", year, "Consolidated", *statement("Alder", year)] for year in YEARS),
        *(["Birch", year, "Standalone", *statement("Birch", year)] for year in YEARS),
    ],
    "the firms under each year": [
        ["", *(cell for year in YEARS for cell in (year, ""))],
        ["", *FIRMS * len(YEARS)],
        *([line, *(x for year in YEARS for x in peers(year, line))] for line in SIZES),
    ],
}


@pytest.mark.parametrize("name", ARRANGEMENTS)
def test_an_arrangement_changes_no_figure(read, name):
    assert_right(read(ARRANGEMENTS[name]))


def test_a_file_for_each_item(tmp_path):
    paths = [write_csv(tmp_path / f"{line}.csv", rows) for line, rows in MATRICES.items()]
    assert_right(derive_ratios(paths))


def test_a_title_dates_a_column_for_each_firm(read):
    rows = [["Year ended 31 December 2023", "", ""], ["", *FIRMS]]
    rows += [[line, *peers(2023, line)] for line in SIZES]
    assert_right(read(rows), [(firm, 2023) for firm in FIRMS])


def test_rows_of_forecasts_are_left_out(read):
    rows = [[firm, f"FY{year}A", *statement(firm, year)] for firm, year in ROWS]
    ratios = read([["Company", "Column", *SIZES], *rows, ["Alder", "FY2024E", *SIZES.values()]])
    assert_right(ratios)
    assert "Forecasts are left out: FY2024E." in ratios.attrs["notes"]


def test_one_period_with_two_sets_of_figures_does_not_stop_a_join():
    rows = pd.DataFrame({"firm": [f"F{n}" for n in range(50)], "period_end": DAYS[0]})
    balance, income = (rows.assign(**{x: SIZES[x] for x in own}) for own in (BALANCES, FLOWS))
    ratios = derive_ratios(balance, pd.concat([income, income[:1].assign(Revenue=1)]))
    assert ratios["revenue"].isna().tolist() == [True] + [False] * 49
    assert any("such as those of F0" in note for note in ratios.attrs["notes"])


def test_a_header_is_known_without_its_accents(read):
    header = ["RAZON SOCIAL", *(f"{line} {year}" for year in YEARS for line in SIZES)]
    rows = [[firm, *(x for year in YEARS for x in statement(firm, year))] for firm in FIRMS]
    assert_right(read([header, *rows]))


@pytest.mark.parametrize("form", ["{firm}_{kind}_v2", "{kind} {firm} (1)", "{firm}{kind}"])
@pytest.mark.parametrize("is_turned", [False, True])
def test_statements_are_paired_by_what_differs_in_their_names(tmp_path, form, is_turned):
    for firm, (kind, lines) in product(FIRMS, {"neraca": BALANCES, "laba": FLOWS}.items()):
        rows = [["Year", *YEARS], *([line, *history(firm, line)] for line in lines)]
        path = tmp_path / f"{form.format(firm=firm, kind=kind)}.csv"
        write_csv(path, zip(*rows, strict=True) if is_turned else rows)
    assert_right(derive_ratios(tmp_path))


def test_reports_that_share_a_balance_sheet_are_one_firms(tmp_path):
    for name, own in {"Alder": slice(2), "Latest": slice(1, 3)}.items():
        rows = [["", *YEARS[own]], *([line, *history("Alder", line)[own]] for line in SIZES)]
        write_csv(tmp_path / f"{name}.csv", rows)
    assert_right(derive_ratios(tmp_path), ROWS[:3])


def table(lines, firm="Company"):
    return pd.DataFrame(
        [[*row, *statement(*row, lines)] for row in ROWS], None, [firm, "Year", *lines]
    )


def test_statements_may_head_their_firms_differently():
    assert_right(derive_ratios(table(BALANCES), table(FLOWS, "Stock")))


def test_firms_named_only_in_their_first_rows_are_joined():
    tables = [table(BALANCES), table(FLOWS)]
    assert_right(derive_ratios([t.assign(Company=t["Company"].drop_duplicates()) for t in tables]))


def test_amounts_that_each_name_their_scale(read):
    rows = [[*row, *(f"Rs. {x / 1000} thousand" for x in statement(*row))] for row in ROWS]
    assert_right(read([["Company", "Year", *SIZES], *rows]))


def test_averages_and_rates_among_the_rows_are_no_statements(read):
    rows = [[*row, *statement(*row)] for row in ROWS]
    others = [["Alder", "Average", *SIZES.values()], ["", "", *[0.1] * len(SIZES)]]
    assert_right(read([["Company", "Year", *SIZES], *rows[:3], *others, *rows[3:]]))


def test_a_sheet_of_quarters_is_known_by_its_name_if_each_firm_has_one_row(read):
    head, rows = ["Company", "Date", *SIZES], [(firm, 2023) for firm in FIRMS]
    years = [[firm, DAYS[-1], *statement(firm, year)] for firm, year in rows]
    quarters = [[firm, DAYS[-1], *SIZES.values()] for firm in FIRMS]
    parts = {"balance": slice(2, 5), "income": slice(5, 8)}
    sheets = {
        f"{span} {name}": [[*row[:2], *row[part]] for row in (head, *body)]
        for span, body in (("yearly", years), ("quarterly", quarters))
        for name, part in parts.items()
    }
    assert_right(read(sheets), rows)


def test_a_part_of_the_statements_does_not_cut_the_whole_short():
    whole = table(SIZES)
    assert_right(derive_ratios(whole[:2].assign(checked="yes"), whole))


@pytest.mark.parametrize(
    "names", [("CF", "MOS"), ("Sheet1", "Sheet2"), ("Delta", "Delta Financial")]
)
@pytest.mark.parametrize("parts", [{"": SIZES}, {" BS": BALANCES, " IS": FLOWS}])
def test_firms_whose_names_read_like_statements_stay_apart(read, names, parts):
    ratios = read(
        {
            name + kind: [["", *YEARS], *([line, *history(firm, line)] for line in lines)]
            for name, firm in zip(names, FIRMS, strict=True)
            for kind, lines in parts.items()
        }
    )
    assert ratios["firm"].nunique() == 2
    assert ratios[ITEMS].to_numpy().tolist() == [statement(*row) for row in ROWS]


@pytest.mark.parametrize("words", [("Actual", "Estimated"), ("Group", "Individual")])
def test_words_of_versions_that_describe_something_else_drop_no_row(words):
    rows = table(SIZES, "Who")
    assert_right(
        derive_ratios(rows.assign(staff=rows["Who"].map(dict(zip(FIRMS, words, strict=True)))))
    )


def test_a_statement_that_only_lacks_its_date_stays():
    rows = table(SIZES).drop(columns="Company")
    assert len(derive_ratios(rows.assign(Year=[2021, 2022, 2023, 2020, None, None]))) == 6


def test_a_list_of_firms_is_not_dated_by_any_years_in_it():
    rows = table(SIZES)[2:4].rename(columns={"Year": "Vintage"})
    assert "year" not in derive_ratios(rows)


def test_files_of_firms_whose_years_end_in_different_months(tmp_path):
    for (firm, day), (kind, lines) in product(
        zip(FIRMS, ["06-30", "09-30"], strict=True), {"balance": BALANCES, "income": FLOWS}.items()
    ):
        rows = [[f"{y}-{day}", "0000-00-00", *statement(firm, y, lines)] for y in YEARS]
        write_csv(tmp_path / f"{firm}_{kind}.csv", [["period_end", "filing_date", *lines], *rows])
    assert_right(derive_ratios(tmp_path))


def test_a_periods_first_day_says_what_its_flows_cover(read):
    ends = ["2022-03-31", "2022-06-30", "2022-09-30", "2022-12-31"]
    rows = [["2022-01-01", end, 900, 500, 100 * n] for n, end in enumerate(ends, 1)]
    head = ["startDate", "endDate", "Total assets", "Total liabilities", "Revenue"]
    assert read([head, *rows])["revenue"].iloc[-1] == 400


@pytest.mark.parametrize("kinds", [["Term loan", "Overdraft"], ["Revenue", "Net income"]])
def test_a_column_of_amounts_beside_a_kind_makes_no_row_a_figure(kinds):
    assert_right(derive_ratios(table(SIZES).assign(Account=kinds * 3, Amount=range(700, 706))))


def test_bands_of_size_stay_text(tmp_path):
    bands = ["10 million or more", "5 million+"]
    path = write_csv(tmp_path / "a.csv", [["band", "roa"], *([band, 0.1] for band in bands)])
    assert read_table(path)["band"].tolist() == bands


def test_sheets_that_cannot_be_paired_are_named(read):
    held = {"Assets": BALANCES, "Peers": BALANCES, "Trading": FLOWS}
    sheets = {
        name: [["Year", *lines], *([year, *statement("Alder", year, lines)] for year in YEARS)]
        for name, lines in held.items()
    }
    with pytest.raises(InputError, match="which of the sheets Assets, Peers, Trading"):
        read(sheets)
