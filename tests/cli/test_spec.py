"""A spec stands in for the flags of every command, and advice works when it is pasted."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from creditrs import datasets
from creditrs.cli import main

PANEL = datasets.make_rating_panel(24, 8)
# Nothing here is read rightly unless it is stated: headers, a code for gaps, dates or grades.
ODD = pd.DataFrame(
    {
        "Kunde": PANEL["firm"],
        "Tag": (PANEL["date"] + pd.Timedelta(days=2)).dt.strftime("%d/%m/%Y"),
        "Urteil": PANEL["rating"],
        "x1": PANEL["de_ratio"].mask(PANEL.index % 9 == 0, -1),
        "Rendite": PANEL["roa"],
        "noise": PANEL["gpm"],
        "Lage": np.where(PANEL["roa"] < PANEL["roa"].median(), "p", "q"),
        "guess": (1 - PANEL["npm"].rank(pct=True)).clip(0.01, 0.9),
    }
)
READING = "--missing -1 --day-first --rename Rendite=roa"
ROLES = f"--firm Kunde --date Tag {READING}"
CHOICES = "--drop noise --drop guess --monotonic x1=Debt/EBITDA"
STUDY = "--quick --out out"
# For each command: what it always needs, and the flags that a spec can replace.
COMMANDS = {
    "rate": (f"odd.csv {STUDY}", f"--rating Urteil {ROLES} {CHOICES} --category x1=mine"),
    "watch": (f"odd.csv {STUDY}", f"--rating Urteil {ROLES} {CHOICES} --horizon 6"),
    "distress": (f"odd.csv {STUDY}", f"--target Lage --distressed p {ROLES} {CHOICES}"),
    "validate": ("odd.csv --out out", f"--outcome Lage --distressed p --pd guess {ROLES}"),
    "migration": ("odd.csv --out out", f"--rating Urteil {ROLES} --horizon 6"),
    "panel": ("odd.csv --ratings history.csv --out out/p.csv", f"--rating Urteil {ROLES} --lag 1"),
    "ratios": ("books.csv --out out/r.csv", "--item revenue=Takings --unit 1e3 --missing -1"),
}


def run(command, status=0):
    result = CliRunner().invoke(main, shlex.split(command))
    assert result.exit_code == status, result.output
    return result.output


def tables():
    found = {path.name: path.read_bytes() for path in Path("out").glob("*.csv")}
    assert found
    return found


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ODD.to_csv("odd.csv", index=False)
    ODD[["Kunde", "Tag", "Urteil"]].to_csv("history.csv", index=False)
    books = datasets.make_statements(6, 2).rename(columns={"revenue": "Takings"})
    books.assign(cash=books["cash"].mask(books.index == 3, -1)).to_csv("books.csv", index=False)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_spec_gives_the_same_result_as_the_flags(command):
    needed, flags = COMMANDS[command]
    run(f"{command} {needed} {flags}")
    expected = tables()
    if Path("out/spec.toml").exists():
        shutil.copy("out/spec.toml", "spec.toml")
    else:
        run(f"inspect {needed.partition(' --out')[0]} {flags} --out spec.toml")
    shutil.rmtree("out")
    run(f"{command} {needed} --spec spec.toml")
    assert tables() == expected
    if command == "rate":
        check_that_the_model_keeps_the_spec()


def check_that_the_model_keeps_the_spec():
    def scores(table, flags=""):
        table.to_csv("new.csv", index=False)
        run(f"predict out/model.creditrs new.csv --reasons 0 --out s.csv {flags}")
        return pd.read_csv("s.csv")[["Tag", "expected_notch"]]

    row = ODD.iloc[[9]].drop(columns="Urteil")
    assert row["x1"].item() == -1
    assert scores(row)["Tag"].item() == f"{PANEL['date'][9] + pd.Timedelta(days=2):%Y-%m-%d}"
    assert scores(row).equals(scores(row.assign(x1=np.nan)))
    assert not scores(row).equals(scores(row.assign(x1=-1.001)))
    assert scores(ODD, "--spec spec.toml").equals(scores(ODD))


def test_inspect_prints_the_spec_and_reads_it_back():
    printed = run(f"inspect odd.csv --rating Urteil {ROLES} {CHOICES}")
    assert re.search(r'x1 = "input" +# Debt / EBITDA, as stated; more is never better', printed)
    Path("spec.toml").write_text(printed.replace('noise = "left out"', 'noise = "input"'))
    assert "Inputs: 4." in run("inspect odd.csv --spec spec.toml --out spec.toml")
    assert "Inputs: 3." in run("inspect odd.csv --spec spec.toml --drop noise --out spec.toml")


def test_all_open_questions_come_in_one_message_whose_advice_works():
    command = "distress odd.csv --target Lage --firm Kunde --date Tag --quick --drop guess"
    message = run(command, status=2)
    assert "2 questions" in message
    advice = re.findall(r"--day-first|--distressed p", message)
    assert len(advice) == 2
    run(message.partition("in a spec instead: creditrs ")[2])
    asked = Path("spec.toml").read_text()
    assert 'firm = "Kunde"' in asked
    assert asked.count("OPEN QUESTION") == 2
    answered = run(f"inspect odd.csv --target Lage --date Tag {' '.join(advice)}")
    assert "OPEN QUESTION" not in answered
