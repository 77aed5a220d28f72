import re
import subprocess
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner

from creditrs import score_table
from creditrs.cli import main
from small_models import statement_model, statements

PREDICT = "predict model.creditrs new.csv"


def run(command):
    return CliRunner().invoke(main, command, catch_exceptions=False)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    statement_model().save("model.creditrs")
    statements()[1].to_csv("new.csv", index=False)


def test_a_stress_test_with_the_users_scale_is_rounded_in_csv():
    Path("rates.csv").write_text("grade,pd\nAAA-A,0.1%\nBBB,0.3%\nBB,1%\nB,5%\nCCC,25%\n")
    done = run(f"{PREDICT} --shock ebitda=-20% --shock interest=+30% --master-scale rates.csv")
    assert done.exit_code == 0
    assert re.search(r"The shocks move \d+ of 40 firms", done.stdout)
    shocks = {"ebitda": -0.2, "interest": 0.3}
    expected = score_table(statement_model(), "new.csv", 0, shocks, "rates.csv")
    found = pd.read_csv("new-scored.csv")
    assert found["stressed_notch"].tolist() == expected["stressed_notch"].tolist()
    assert found["stressed_pd"].tolist() == pytest.approx(
        expected["stressed_pd"].tolist(), rel=1e-5
    )
    assert found["pd"].astype(str).str.len().max() <= 10
    assert pd.read_csv("new-scored-migration.csv")["firms"].sum() == 40


def test_a_workbook_holds_everything():
    assert run(f"{PREDICT} --out scores.xlsx --only F0111 --only F0112").exit_code == 0
    book = openpyxl.load_workbook("scores.xlsx")
    assert book.sheetnames == ["scores", "drift", "excluded", "notes"]
    first = {head.value: cell for head, cell in zip(*book["scores"][1:2], strict=True)}
    assert (first["pd"].number_format, first["period_end"].is_date) == ("0.000%", True)
    assert set(pd.read_excel("scores.xlsx", engine="openpyxl")["firm"]) == {"F0111", "F0112"}
    assert len(list(Path().iterdir())) == 3


def test_wrong_units_are_refused_with_advice_that_works():
    new = statements()[1]
    new.assign(**new.select_dtypes("number") * 1e6).to_csv("new.csv", index=False)
    done = run(PREDICT)
    assert done.exit_code == 2
    assert "1,000,000 times too large" in done.stderr
    for advice in ("--unit 1e-06", "--any-units"):
        assert advice in done.stderr
        assert run(f"{PREDICT} --reasons 0 {advice}").exit_code == 0
        assert pd.read_csv("new-scored.csv")["outside"].all() == (advice == "--any-units")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--shock ebitda=-20", "--shock ebitda=-20%"),
        ("--shock ebidta=-20%", "Did you mean"),
        ("--only nobody", "no firm 'nobody'"),
        ("--out model.creditrs", "CSV, Excel or Parquet"),
    ],
)
def test_a_slip_is_named_and_nothing_is_written(options, cause):
    done = run(f"{PREDICT} {options}")
    assert (done.exit_code, cause in done.stderr) == (2, True)
    assert len(list(Path().iterdir())) == 2


def test_scoring_imports_no_charts_and_no_studies():
    command = [sys.executable, "-X", "importtime", "-m", "creditrs", *PREDICT.split()]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not re.findall(
        r"\| +(matplotlib|jinja2|creditrs\.studies|sklearn\.ensemble)\b", imported
    )
