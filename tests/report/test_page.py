import io
import re
import subprocess
import sys

import matplotlib as mpl
import numpy as np
import pytest

import small_studies as studies
from creditrs import InputError
from creditrs.report import charts
from creditrs.report.charts import canvas

SECTIONS = {
    "rating": "findings models inputs sense errors scorecard drift paper splits excluded settings",
    "change": "findings watchlist models inputs sense errors drift splits excluded settings",
    "distress": "findings models inputs sense errors scorecard paper excluded settings",
    "by_sector": "findings groups excluded settings",
}


@pytest.mark.parametrize("name", SECTIONS)
def test_report_opens_offline_and_fits_a_phone(browser, tmp_path, name):
    file = tmp_path / "report.html"
    file.write_text(studies.page(name), encoding="utf-8")
    tab, requests, complaints = browser.new_page(viewport={"width": 360, "height": 700}), [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("console", lambda message: complaints.append(message.text))
    tab.on("pageerror", lambda error: complaints.append(error))
    tab.goto(file.as_uri())

    assert (requests, complaints) == ([file.as_uri()], [])
    sections = tab.eval_on_selector_all("section", "all => all.map(each => each.id)")
    assert sections == SECTIONS[name].split()
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    assert tab.locator("script, img, i").count() == 0
    labels = tab.locator("svg text").all_text_contents()
    if name == "by_sector":
        assert studies.SECTORS[1] in labels
    else:
        assert {studies.SCRIPT, studies.DOLLARS, studies.CHINESE, studies.SECTORS[1]} <= set(labels)
    tab.close()


@pytest.mark.parametrize("name", SECTIONS)
def test_names_are_escaped_and_nothing_is_left_unfilled(name):
    page = studies.page(name)
    assert not re.search("<script|<img|<i>|https?:", page)
    text = re.sub("<code>monotonic=None</code>|<[^>]*>", " ", page)
    assert not re.search(r"\b(nan|NaN|NaT|None)\b", text)
    ids = re.findall(r' id="([^"]*)"', page)
    assert len(ids) == len(set(ids))


def test_report_accounts_for_every_row_and_can_be_reproduced():
    result, page = studies.rating(), " ".join(studies.page("rating").split())
    assert "Of 320 rows read, the study used 318 and left out 2." in page
    assert "one step is a class, not a notch" in page
    assert result.settings["data_hash"] in page
    assert result.settings["version"] in page


def test_a_notebook_gets_the_same_report_as_a_fragment():
    fragment = studies.rating()._repr_html_()
    assert "<body" not in fragment
    assert fragment[fragment.index("<section") :].strip() in studies.page("rating")


def test_charts_leave_matplotlib_as_it_was_and_ignore_its_settings():
    with mpl.rc_context({"text.usetex": True, "font.size": 30}):
        figure = charts.confusion(studies.rating())
        assert mpl.rcParams["font.size"] == 30
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    assert {text.get_fontsize() < 10 for text in figure.axes[0].texts} == {True}
    code = "import sys, creditrs.report.page; sys.exit('matplotlib' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_importance_chart_draws_the_line_that_selection_used():
    result = studies.rating()
    strokes = charts.papers.importance(result).strokes
    line = [each for each in strokes if each.style == "dashed"][-1]
    scores = [each.points[0] for each in strokes if each.style == "dots" and len(each.points) == 1]
    beyond = [x > line.points[0, 0] for x, _ in sorted(scores, key=lambda point: point[1])]
    np.testing.assert_array_equal(beyond, result.selection["permutation"])


def test_long_names_stay_distinct_and_short():
    first, second = (canvas.label("净" * 40 + end) for end in ("2019", "2020"))
    assert first != second
    assert len(first) <= 20


def test_a_chart_of_another_study_is_refused():
    with pytest.raises(InputError, match="rating study has no embedding"):
        charts.embedding(studies.rating())
