"""The tutorial's steps run as they are printed, and give what it says."""

import re
import shlex
from pathlib import Path

import pandas as pd
from click.testing import CliRunner

from creditrs.cli import main

TUTORIAL = (Path(__file__).parents[1] / "docs/tutorial.md").read_text("utf-8")


def test_the_tutorial_runs_word_for_word(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", TUTORIAL, re.DOTALL | re.MULTILINE):
        if language == "python":
            exec(block, {})
            continue
        for line in block.splitlines():
            done = CliRunner().invoke(main, shlex.split(line)[1:], catch_exceptions=False)
            assert done.exit_code == 0, done.output

    report = Path("model/report.html").read_text("utf-8")
    assert all(f"<h2>{title}</h2>" in report for title in ("What matters", "Credit sense"))
    applicants = pd.read_csv("applicants.csv")
    scores = pd.read_excel("scores.xlsx", engine="calamine")
    assert len(scores) == len(applicants)
    assert scores["pd"].between(0, 1, inclusive="neither").all()
    for page in ("memos.html", "stressed.html"):
        text = Path(page).read_text("utf-8")
        assert all(firm in text for firm in applicants["firm"].unique())
    assert len(pd.read_csv("validation/excluded.csv")) == len(pd.read_csv("statements.csv"))
    tests = pd.read_csv("validation/tests.csv").query("group == 'all'").set_index("test")
    assert tests.loc[["bias", "kendall_tau", "development"], "verdict"].eq("pass").all()
