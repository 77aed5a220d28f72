import errno
import json
import re
import runpy
import signal
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import wraps
from pathlib import Path

import click
import pandas as pd
import pytest
from click.testing import CliRunner

import creditrs
import small_studies as studies
from creditrs import datasets
from creditrs.cli import console, main
from creditrs.cli.console import say

RATE = "rate firms.csv --rating rating --firm firm --date date"


def run(command):
    return CliRunner().invoke(main, command, catch_exceptions=False)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    studies.panel().to_csv("firms.csv", index=False)


@pytest.fixture
def study_raises(monkeypatch):
    def install(error):
        def study(*_, **__):
            raise error

        monkeypatch.setattr(creditrs, "rating_study", study, raising=False)

    return install


def test_help_imports_no_numerics():
    command = [sys.executable, "-X", "importtime", "-m", "creditrs", "rate", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--as-published" in done.stdout
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "pandas", "sklearn", "matplotlib", "rich", "joblib"}


@pytest.mark.parametrize("kind", ["rating", "change", "distress"])
def test_scoring_imports_no_library_of_fitting(kind):
    saved = Path(__file__).parents[1] / "saved_models" / "0.2.0"
    command = ["-m", "creditrs", "predict", saved / f"{kind}.creditrs", saved / "rows.csv"]
    done = subprocess.run([sys.executable, "-X", "importtime", *command], capture_output=True)
    assert done.returncode == 0
    imported = {line.split("|")[-1].strip() for line in done.stderr.decode().splitlines()}
    assert "pandas" in imported
    assert not imported & {"scipy", "sklearn", "joblib", "matplotlib", "jinja2"}


def test_a_small_rating_study_imports_neither_scikit_learn_nor_scipy(tmp_path):
    file = Path(__file__).parents[1] / "models/samples/borrowers/train.csv"
    command = ["-m", "creditrs", "rate", file, "--rating", "rating", "--quick", "--out", tmp_path]
    done = subprocess.run([sys.executable, "-X", "importtime", *command], capture_output=True)
    assert done.returncode == 0
    imported = {line.split("|")[-1].strip() for line in done.stderr.decode().splitlines()}
    assert "creditrs.estimators.importance_test" in imported
    assert not imported & {"scipy", "sklearn"}


def test_paragraphs_wrap_and_advice_stays_on_one_line(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "40")
    with click.Context(main.commands["rate"]):
        say("- To leave this input out of the study, pass `drop=['Net profit margin']`.", "  ")
    assert capsys.readouterr().out.splitlines() == [
        "  - To leave this input out of the",
        "    study, pass",
        "    --drop 'Net profit margin'.",
    ]


def test_every_option_is_documented():
    docs = Path(__file__).parents[2] / "docs"
    with_tables = runpy.run_path(docs / "generated.py")["with_tables"]
    manual = with_tables((docs / "commands.md").read_text(encoding="utf-8"))
    assert not [name for name in main.commands if f"`{name}" not in manual]
    flags = {
        flag for each in main.commands.values() for param in each.params for flag in param.opts
    }
    assert not [flag for flag in flags if flag.startswith("--") and flag not in manual]


def test_demo_runs_both_studies_and_writes_memos(monkeypatch):
    # The full demo runs in the installation check; here its data is cut down.
    statements = datasets.make_statements(32, 2)
    sample = datasets.make_distress_sample(60).iloc[:, :8]
    monkeypatch.setattr(datasets, "make_statements", lambda *_, **__: statements)
    monkeypatch.setattr(datasets, "make_distress_sample", lambda **_: sample)
    done = run("demo --out demo")
    assert done.exit_code == 0
    assert "simulated" in done.stdout
    assert "though the model gives" in done.stdout
    assert "Not rated: too small" in done.stdout
    for study in ("rate", "distress"):
        assert "Simulated" in Path("demo", study, "report.html").read_text(encoding="utf-8")
    assert Path("demo/memos.html").read_text(encoding="utf-8").count('class="memo"') == 12


def test_rate_then_predict():
    done = run(f"{RATE} --quick --classes A,BB --model forest --drop sector --seed 7 --jobs 1")
    assert (done.exit_code, done.stderr) == (0, "")
    assert done.stdout.endswith(f"Report: {Path('out/report.html')}\n")
    assert "Columns left out: sector (" in done.stdout
    settings = json.loads(Path("out/study.json").read_bytes())["settings"]
    expected = {"classes": ["A", "BB"], "model": "forest", "drop": ["sector"], "seed": 7}
    assert {name: settings[name] for name in expected} == expected

    new = studies.panel().drop(columns="rating")
    new.iloc[:, ::-1].to_csv("new.csv", index=False, sep=";", decimal=",")
    assert run("predict out/model.creditrs new.csv").exit_code == 0
    scored = pd.read_csv("new-scored.csv")
    assert scored["predicted"].tolist() == creditrs.load("out/model.creditrs").predict(new).tolist()
    assert scored["firm"].str.startswith("'=").all()
    assert set(pd.read_csv("new-scored-drift.csv")["drift"]) == {"none"}

    new.drop(columns=studies.CHINESE).to_csv("new.csv", index=False)
    done = run("predict out/model.creditrs new.csv")
    assert done.exit_code == 2
    assert "new.csv" in done.stderr
    assert studies.CHINESE in done.stderr


def test_watch_then_predict_with_ratings_from_a_history():
    done = run("watch firms.csv --rating rating --firm firm --date date --quick --horizon 24")
    assert done.exit_code == 0
    watchlist = pd.read_csv("out/watchlist.csv")
    assert watchlist["p_downgrade"].is_monotonic_decreasing
    assert "next 24 months" in Path("out/report.html").read_text(encoding="utf-8")

    frame = studies.panel()
    frame.drop(columns="rating").to_csv("ratios.csv", index=False)
    frame[["firm", "date"]].assign(grade=frame["rating"]).to_csv("grades.csv", index=False)
    history = "--ratings grades.csv --rating grade --lag 0"
    assert run(f"predict out/model.creditrs ratios.csv {history} --reasons 0").exit_code == 0
    latest = pd.read_csv("ratios-scored.csv").set_index("row").loc[watchlist["row"]]
    assert latest["p_downgrade"].tolist() == pytest.approx(
        watchlist["p_downgrade"].tolist(), rel=1e-5
    )


def test_distress_says_which_value_it_took():
    frame = studies.panel(120, 1).drop(columns=["firm", "date"])
    frame.assign(sound=(frame.pop("rating") != "B").astype(int)).to_csv("firms.csv", index=False)
    done = run("distress firms.csv --target sound --quick --as-published --model isomap-rvm")
    assert done.exit_code == 0
    assert "distress" in next(line for line in done.stdout.splitlines() if "sound" in line).lower()
    assert "random split" in Path("out/report.html").read_text(encoding="utf-8")


def test_panel_joins_and_lists_what_it_leaves_out():
    Path("ratios.csv").write_text("id,end,roa\na,2020-03-31,1\na,2020-06-30,2\nb,2020-03-31,3\n")
    Path("grades.csv").write_text("id,end,grade\na,2019-01-15,A\na,2020-11-15,BB\na,2022-01-15,B\n")
    done = run("panel ratios.csv --ratings grades.csv --rating grade --firm id --date end --lag 3")
    assert done.exit_code == 0
    assert pd.read_csv("ratios-panel.csv")["rating"].tolist() == ["A", "BB"]
    assert len(pd.read_csv("ratios-panel-excluded.csv")) == 1


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("rate absent.csv --rating rating", ["absent.csv"]),
        ("rate empty.csv --rating rating", ["empty.csv"]),
        ("rate firms.csv", ["--rating"]),
        ("rate firms.csv --rating ratng", ["firms.csv", "ratng", "'rating'"]),
        ("rate firms.csv --rating rating --firm sector", ["firms.csv", "--firm"]),
        (f"{RATE} --model oracle", ["oracle", "forest+null"]),
        (f"{RATE} --classes 1", ["classes", "notches"]),
        (f"{RATE} --jobs 0", ["--jobs"]),
        (f"{RATE} --rename old", ["OLD=NEW"]),
        (f"{RATE} --monotonic a=2", ["+1, -1 or 0"]),
        (f"{RATE} --monotonic a=0 --no-signs", ["not both"]),
        ("watch firms.csv --rating rating", ["--firm, --date"]),
        ("distress firms.csv --target rating", ["firms.csv", "'rating'"]),
        ("predict empty.csv firms.csv", ["empty.csv"]),
        ("predict empty.csv firms.csv --out scores.xls", ["CSV"]),
        ("predict empty.csv firms.csv --out .", ["CSV"]),
        ("predict empty.csv firms.csv --out firms.csv/scores.csv", ["not a folder"]),
        ("predict empty.csv firms.csv --out ./firms.csv", ["is an input"]),
        ("panel firms.csv --ratings empty.csv --out empty.csv", ["is an input"]),
    ],
)
def test_bad_input_gets_status_2_and_one_message(command, words):
    Path("empty.csv").touch()
    before = {path: path.read_bytes() for path in Path().iterdir()}
    done = run(command)
    assert done.exit_code == 2
    assert done.stderr.count("Error:") == 1
    assert [word for word in words if word not in done.stderr] == []
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    "command",
    [
        f"{RATE} --out firms.csv",
        f"{RATE} --out firms.csv/in",
        "rate predictions.csv --rating actual --out .",
    ],
)
def test_an_unusable_folder_is_refused_before_the_work(study_raises, command):
    study_raises(AssertionError("the study ran"))
    Path("predictions.csv").touch()
    Path("study.json").write_text('{"creditrs": "rating", "files": ["predictions.csv"]}')
    done = run(command)
    assert done.exit_code == 2
    assert "--out" in done.stderr


@pytest.mark.parametrize(
    ("error", "status", "word"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), 2, "free space"),
        (MemoryError(), 1, "memory"),
        (KeyError("slip"), 1, "--traceback"),
    ],
)
def test_failures_end_in_a_message(study_raises, error, status, word):
    study_raises(error)
    done = run(RATE)
    assert done.exit_code == status
    assert word in done.stderr
    with pytest.raises(type(error)):
        run(f"--traceback {RATE}")


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        ("rate --rating r", "rating"),
        ("watch --rating r --firm f --date d", "change"),
        ("distress", "distress"),
    ],
)
def test_files_signs_and_reading_options_reach_each_study(monkeypatch, command, kind):
    calls = []

    @wraps(getattr(creditrs, f"{kind}_study"))
    def study(files, **given):
        calls.append((files, given["monotonic"], given.get("sheet")))
        raise KeyboardInterrupt

    monkeypatch.setattr(creditrs, f"{kind}_study", study)
    run(f"{command} firms.csv firms.csv --no-signs")
    run(f"{command} firms.csv --monotonic a=0 --sheet 2020")
    file = Path("firms.csv")
    assert calls == [([file, file], None, None), (file, {"a": 0}, "2020")]


@pytest.mark.filterwarnings("default")
def test_a_warning_from_a_worker_thread_names_flags(monkeypatch):
    def study(*_, **__):
        with ThreadPoolExecutor() as pool:
            pool.submit(warnings.warn, "Pass `firm='Ticker Symbol'`.").result()
        raise KeyboardInterrupt

    monkeypatch.setattr(creditrs, "rating_study", study, raising=False)
    assert re.match(r"Warning: Pass --firm .Ticker Symbol.\.\n", run(RATE).stderr)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_shows_progress_and_ctrl_c_ends_cleanly(monkeypatch):
    import os
    import pty

    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [sys.executable, "-m", "creditrs", *RATE.split(), "--permutations", "20000"],
        stderr=terminal,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        os.close(terminal)
        shown = b""
        while b"Fitting" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        while b"Interrupted" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    assert process.returncode == 130
    assert b"Traceback" not in shown
    assert not Path("out").exists()


@pytest.mark.parametrize(
    "more", ["--firm sector", "--day-first --month-first", "--rename a=b --rename a=c"]
)
def test_no_option_drops_a_repeated_value(study_raises, more):
    study_raises(AssertionError("the study ran"))
    done = run(f"{RATE} {more}")
    assert done.exit_code == 2
    assert re.search("only once|two values", done.stderr)


def test_several_files_of_ratings_are_stacked():
    frame = studies.panel()
    frame.drop(columns="rating").to_csv("ratios.csv", index=False)
    for name, part in frame[["firm", "date", "rating"]].groupby(frame.index % 2 == 0):
        part.to_csv(f"{name}.csv", index=False)
    assert run("panel ratios.csv --ratings True.csv --ratings False.csv --lag 0").exit_code == 0
    # Each firm's last row has no rating three months on.
    assert len(pd.read_csv("ratios-panel.csv")) == len(frame) - frame["firm"].nunique()


def test_a_log_shows_that_a_long_task_is_alive(monkeypatch):
    lines, written = [], threading.Event()
    monkeypatch.setattr(console, "_LOG_SECONDS", 0.01)

    def echo(line, err):
        lines.append((line, err))
        if line.startswith("Fitting"):
            written.set()

    monkeypatch.setattr(console.click, "echo", echo)
    with console.progress_bar("Reading") as show:
        show("Fitting", 3, 40)
        assert written.wait(30)
    assert lines[-1][0].startswith("Fitting: 3 of 40 tasks, after ")
    assert lines[-1][1]
