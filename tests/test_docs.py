"""The examples in the manual run, and its links lead somewhere."""

import re
from pathlib import Path
from runpy import run_path

import pytest

import creditrs
from creditrs.models.limits import floor_grades

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


# The tutorial has a test of its own.
WITH_EXAMPLES = [page for page in PAGES if examples(page) and page.name != "tutorial.md"]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for example in examples(page):
        exec(compile(example, str(page), "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_api_page_lists_every_public_name():
    listed = set(re.findall(r"`(\w+)`", (ROOT / "docs/api.md").read_text("utf-8")))
    assert {*creditrs.__all__, *creditrs.datasets.__all__} - listed == {"__version__"}


def test_every_generated_table_is_on_a_page():
    asked = re.findall(r"<!-- table: (\w+) -->", "".join(page.read_text("utf-8") for page in PAGES))
    assert sorted(asked) == sorted(run_path(str(ROOT / "docs/generated.py"))["TABLES"])


def test_the_table_of_floors_agrees_with_the_code():
    page = (ROOT / "docs/limits.md").read_text("utf-8")
    floors, grades = (
        re.search(rf"^\| {row} \| (.*) \|$", page, re.MULTILINE)[1].split(" | ")
        for row in ("Floor from", "Best grade")
    )
    panel = creditrs.datasets.make_rating_panel(40, 1)[["rating", "debt_assets", "npm"]]
    least = floor_grades(creditrs.RatingModel().fit(panel, panel["rating"]))
    assert [f"{100 * least[grade]:#.2g}".rstrip(".") + "%" for grade in grades] == floors
