"""A kind of study that fits nothing needs only its folder and its record."""

import json
import pickle

import pandas as pd
import pytest

from creditrs import InputError, StudyResult
from creditrs.cli import main
from creditrs.cli.flags import spelling
from creditrs.report import charts, render, summarize
from creditrs.report.findings import summary
from creditrs.report.folder import TABLES
from creditrs.report.study import EXCLUDED, FINDINGS, SETTINGS, Kind, Section, Verdict


def scope(result):
    return [f"{len(result.details['tally'])} grades"]


def find(result):
    yield Verdict("Is it spread?", "Yes.", "passed")
    yield Verdict("Is it stable?", "Pass `date='<year end>'`.", "cannot tell")


@pytest.fixture
def census(tmp_path, monkeypatch):
    folder = tmp_path / "census"
    (folder / "templates").mkdir(parents=True)
    (folder / "__init__.py").touch()
    (folder / "charts.py").write_text("UNIT = 'firms'")
    (folder / "templates" / "tally.html").write_text(
        "{{ result.details.tally.firms.sum() }} {{ own.UNIT }}"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(TABLES, "census", ("tally", "metrics"))
    kind = Kind(
        name="census",
        title="Census",
        package="census",
        scope=scope,
        findings=find,
        sections=(FINDINGS, Section("tally", "Tally"), EXCLUDED, SETTINGS),
    )
    tally = pd.DataFrame({"grade": ["A", "B"], "firms": [3, 4]})
    return StudyResult(record=kind, settings={}, details={"tally": tally})


def test_a_kind_without_folds_or_a_model_is_written_and_summed_up(census, tmp_path):
    page = census.write(tmp_path / "out").read_text(encoding="utf-8")
    assert "7 firms" in page
    assert '<span class="ruling cannot-tell">' in page
    files = json.loads((tmp_path / "out" / "study.json").read_text())["files"]
    assert files == ["study.json", "report.html", "tally.csv"]
    assert list(summary(census))[:2] == [
        ("Census: 2 grades.", "", False),
        ("Is it spread?", "Yes.", False),
    ]
    assert [caution for _, _, caution in summarize(census)] == [False, True]
    assert summarize(pickle.loads(pickle.dumps(census)))[1].ruling == "cannot tell"
    with pytest.raises(InputError, match="census study"):
        charts.confusion(census)

    assert "<code>date=&#39;&lt;year end&gt;&#39;</code>" in page
    assert "<code>--date " in render(census, spell=spelling(main.commands["rate"]))
