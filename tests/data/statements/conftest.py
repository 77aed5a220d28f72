import csv

import pytest
from xlsxwriter import Workbook

from creditrs import derive_ratios


@pytest.fixture
def read(tmp_path):
    """Read rows as a CSV file, or named sheets of rows as a workbook."""

    def write_and_read(rows=None, **sheets):
        if rows:
            with (tmp_path / "Acme.csv").open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows(rows)
            return derive_ratios(tmp_path / "Acme.csv")
        with Workbook(tmp_path / "Acme.xlsx") as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name.replace("_", " "))
                for at, row in enumerate(rows):
                    sheet.write_row(at, 0, row)
        return derive_ratios(tmp_path / "Acme.xlsx")

    return write_and_read
