import errno
import json
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import creditrs
from creditrs import InputError
from creditrs.report.folder import check_folder
from creditrs.report.page import group_folders

FILES = {
    *(f"{name}.csv" for name in ("metrics", "predictions", "comparisons", "selection", "excluded")),
    "model.creditrs",
    "report.html",
    "scorecard.csv",
    "study.json",
    "spec.toml",
}


@pytest.fixture(autouse=True)
def no_charts(monkeypatch):
    monkeypatch.setattr("creditrs.report.folder.render", lambda result, spell: repr(result))


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_the_files_hold_the_result(study, panel, tmp_path):
    out = tmp_path / "new" / "out"
    assert study.write(out) == out / "report.html"
    assert set(contents(out)) == FILES
    for name in ("metrics", "selection"):
        table = pd.read_csv(out / f"{name}.csv")
        pd.testing.assert_frame_equal(table, getattr(study, name), check_dtype=False)
    assert json.loads((out / "study.json").read_text())["settings"] == study.settings
    assert creditrs.load(out / "model.creditrs").predict(panel).equals(study.model.predict(panel))


def test_a_new_run_replaces_ours_and_nothing_else(study, sectors, tmp_path):
    (tmp_path / "watchlist.csv").write_text("mine")
    sectors.write(tmp_path)
    assert {f"Oil_gas/{name}" for name in FILES} < set(contents(tmp_path))
    (tmp_path / "Oil_gas" / "notes.txt").write_text("mine")
    study.write(tmp_path)
    assert set(contents(tmp_path)) == FILES | {"watchlist.csv", "Oil_gas/notes.txt"}
    assert [path.name for path in tmp_path.iterdir() if path.is_dir()] == ["Oil_gas"]


@pytest.mark.parametrize("name", ["report.html", "predictions.csv", "study.json"])
def test_a_users_file_of_the_same_name_is_refused(study, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=f"{name} is in the way"):
        study.write(tmp_path)
    assert contents(tmp_path) == {name: b"mine"}


def test_an_edited_manifest_cannot_claim_other_files(study, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    for path in (tmp_path / "metrics.csv", out / "ratios.csv"):
        path.write_text("mine")
    claimed = ["study.json", "../metrics.csv", str(tmp_path / "metrics.csv"), "ratios.csv"]
    (out / "study.json").write_text(json.dumps({"creditrs": "rating", "files": claimed}))
    study.write(out)
    assert (tmp_path / "metrics.csv").read_text() == (out / "ratios.csv").read_text() == "mine"


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
def test_a_failure_at_any_step_leaves_the_earlier_results(study, tmp_path, monkeypatch, error):
    small = replace(study, predictions=study.predictions[:1], comparisons=study.comparisons[:1])
    small.write(tmp_path)
    before, move = contents(tmp_path), Path.replace
    later = replace(small, metrics=study.metrics[:1], settings={})
    for failing in range(0, 3 * len(FILES) - 2, 2):
        steps = iter(range(1000))

        def faulty(source, target, steps=steps, failing=failing):
            if next(steps) == failing:
                raise error
            return move(source, target)

        monkeypatch.setattr(Path, "replace", faulty)
        with pytest.raises(type(error)):
            later.write(tmp_path)
        assert contents(tmp_path) == before


def test_a_file_is_no_folder(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="not a folder"):
        check_folder(tmp_path / "file" / "out", "rating")


def test_group_folders_are_plain_and_distinct():
    folders = group_folders(["a/b", "A b", "..", "CON", "能源", "report.html"])
    assert list(folders.values()) == ["a_b", "A_b_2", "group", "CON_2", "能源", "report_html"]
