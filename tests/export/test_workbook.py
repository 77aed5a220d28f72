import re
import shutil
import subprocess
from itertools import pairwise

import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner

from creditrs import RatingModel
from creditrs.cli import main
from creditrs.data.statements.template import FORM
from creditrs.datasets import make_rating_panel
from creditrs.export import workbook, workings

TITLES = {"Points": "points", "Notch": "notch", "PD": "pd", "Limit": "limit"}
ITEMS = {label: item for lines in FORM.values() for item, (label, _) in lines.items()}
TYPED = 5


def recalculated(book, folder):
    """Save a workbook, and read the values that LibreOffice works out."""
    if shutil.which("soffice") is None:
        pytest.skip("LibreOffice is not installed")
    book.save(folder / "filled.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "done"]
    subprocess.run([*command, "filled.xlsx"], cwd=folder, check=True, capture_output=True)
    return openpyxl.load_workbook(folder / "done" / "filled.xlsx", data_only=True)


def fill(book, rows, firm):
    """Paste the rows under their own headers, and type one of them as the borrower."""
    rows = rows[[firm, *rows.columns.drop(firm)]].astype(object).where(rows.notna(), None)
    # As if the list were narrower than the headers that it is pasted over.
    book["List"].move_range(f"B{workings.LIST_TOP}:Z{workings.LIST_TOP}", cols=rows.shape[1])
    for row, cells in enumerate([rows.columns, *rows.to_numpy()], workings.LIST_TOP):
        for column, cell in enumerate(cells, 1):
            written = book["List"].cell(row, column)
            written.value = cell
            if isinstance(cell, str):
                written.data_type = "s"
    borrower = rows.iloc[TYPED].rename(str.lower)
    for label, entry in book["Borrower"].iter_rows(max_col=2):
        name = ITEMS.get(label.value, str(label.value).lower())
        if name in borrower and name not in ("period_end", "currency"):
            entry.value = borrower[name]


def test_the_workbook_equals_predict(case, tmp_path, monkeypatch):
    # A shorter list than users get is quicker to work out.
    for module in (workbook, workings):
        monkeypatch.setattr(module, "LIST_ROWS", len(case.rows) + 1)
    book = openpyxl.load_workbook(case.export("scorecard.xlsx"))
    assert book.vba_archive is None
    fill(book, case.rows, case.firm)
    book = recalculated(book, tmp_path)

    warnings, too_long, header, *lines = book["Results"].values
    lacking = set(re.findall(r"No (.+?)\.", warnings[0] or ""))
    assert all(ITEMS[label] not in case.rows for label in lacking)
    assert not any(too_long)
    results = pd.DataFrame(lines, columns=header).rename(columns=TITLES).replace("", None)
    assert results.iloc[-1].isna().all()
    results = results[:-1]
    assert results["Firm"].tolist() == case.rows[case.firm].tolist()
    case.assert_equals(results)

    panel = dict(book["Borrower"].iter_rows(min_col=5, max_col=6, max_row=8, values_only=True))
    for title in TITLES.keys() & panel.keys():
        assert (panel[title] or None) == (results[TITLES[title]][TYPED] or None)
    if "notch" in case.scores:
        page = list(book["Scorecard"].values)
        least = {
            grade: points
            for above, below in pairwise(page)
            if below[0] == "From a total of"
            for grade, points in zip(above[1:], below[1:], strict=True)
            if grade
        }
        for row in case.scores.dropna(subset="points").itertuples():
            assert next(g for g in least if least[g] <= row.points) == row.model_notch
    assert not [c for sheet in book for row in sheet.iter_rows() for c in row if c.data_type == "e"]


def test_another_kind_of_model_is_told_how_to_get_a_scorecard(tmp_path):
    panel = make_rating_panel(20, 2)
    RatingModel("firm", "date").fit(panel, panel["rating"]).save(tmp_path / "model.creditrs")
    out = tmp_path / "scorecard.xlsx"
    run = CliRunner().invoke(main, ["export", str(tmp_path / "model.creditrs"), "--out", str(out)])
    assert run.exit_code == 2
    assert "--model scorecard" in run.output
    assert not out.exists()
