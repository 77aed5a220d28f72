"""The tutorial's steps run as they are printed, and give what it says."""

import re
import shlex
from datetime import date
from pathlib import Path

import openpyxl
import pandas as pd
from click.testing import CliRunner

from creditrs.cli import main

TUTORIAL = (Path(__file__).parents[1] / "docs/tutorial.md").read_text("utf-8")
# A step is a block of code, or the table of figures to type.
STEPS = re.findall(r"^```(\w+)\n([^`]*)^```|^\| Row .*\n.*\n((?:\|.*\n)+)", TUTORIAL, re.MULTILINE)


def as_typed(text):
    """What a spreadsheet makes of a cell's text."""
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        return date.fromisoformat(text)
    return int(text) if text.isdigit() else text or None


def type_into_spread(table):
    book = openpyxl.load_workbook("spread.xlsx")
    rows = {row[0].value: row for row in book.active.iter_rows()}
    for line in table.splitlines():
        label, *entries = (cell.strip() for cell in line.split("|")[1:-1])
        for cell, entry in zip(rows[label][1:], entries, strict=False):
            cell.value = as_typed(entry)
    book.save("spread.xlsx")


def follow_the_tutorial():
    """Take every step, and return what each command printed."""
    printed = {}
    for language, block, table in STEPS:
        if table:
            type_into_spread(table)
        elif language == "python":
            exec(block, {})
        elif language == "text":
            Path("overrides.csv").write_text(block, "utf-8")
        else:
            _, command, *words = shlex.split(block)
            done = CliRunner().invoke(main, [command, *words], catch_exceptions=False)
            assert done.exit_code == 0, done.output
            printed[command] = " ".join(done.output.split())
    return printed


def text_of(page):
    return " ".join(re.sub(r"<[^>]+>", " ", Path(page).read_text("utf-8")).split())


def test_the_tutorial_runs_word_for_word(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = follow_the_tutorial()

    assert "ebitda ebit + depreciation" in printed["ratios"]
    assert "The balance sheet balances" in printed["ratios"]

    report = Path("model/report.html").read_text("utf-8")
    assert all(f"<h2>{title}</h2>" in report for title in ("What matters", "Credit sense"))
    metrics = pd.read_csv("model/metrics.csv").set_index(["split", "model", "metric"])["value"]
    assert metrics["new_firms", "scorecard", "mean_notch_error"] < 1
    assert re.search(r"\[caution\].* lost to the firm's last rating", printed["rate"])

    scores = pd.read_excel("scores.xlsx", engine="calamine")
    assert scores["firm"].tolist() == ["Alder", "Alder"]
    assert scores["pd"].between(0, 1, inclusive="neither").all()
    assert scores["notch"].iloc[-1] == "BB"
    memo = text_of("memo.html")
    for said in (
        "Final grade BB- ",
        "largest customer is leaving",
        "No limit binds",
        "Under stress",
    ):
        assert said in memo

    assert "Borrower" in openpyxl.load_workbook("scorecard.xlsx", read_only=True).sheetnames

    assert len(pd.read_csv("validation/excluded.csv")) == len(pd.read_csv("rated.csv"))
    tests = pd.read_csv("validation/tests.csv").query("group == 'all'").set_index("test")
    assert tests.loc[["bias", "kendall_tau", "development"], "verdict"].eq("pass").all()
    assert "Fit for use." in printed["validate"]
