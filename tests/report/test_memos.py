import re
from html import unescape
from pathlib import Path

import pandas as pd
import pytest

from creditrs import InputError, RatingModel, load, score_table, write_memos
from creditrs.credit.default_rates import INDICATIVE
from creditrs.models.scoring.assessment import assess
from creditrs.report.memos import document
from creditrs.report.memos.advice import firm_advice
from creditrs.report.memos.drivers import firm_drivers
from creditrs.report.wording import chance
from saved_models.make import fitted, panel
from small_models import statement_model, statements

STRESS = {"ebitda": -0.2, "interest": 0.3}
HOSTILE = "<script>alert(1)</script> & {{ 7 * 7 }}"


def few_firms():
    new = statements()[1]
    return new[new["firm"].isin(new["firm"].unique()[:6])]


def pages(path):
    """Return the text of the summary, and of each firm's page."""
    sections = path.read_text(encoding="utf-8").split("<section")[1:]
    return [" ".join(unescape(re.sub("<[^>]*>", " ", section)).split()) for section in sections]


@pytest.fixture(scope="module")
def memos(tmp_path_factory):
    path, new = tmp_path_factory.mktemp("memos") / "memos.html", few_firms()
    first = new["firm"] == new["firm"].iloc[0]
    # The first firm has all that lengthens a page: a long name, gaps and wild values.
    new = new.assign(company=first.map({True: HOSTILE + " Holdings" * 9, False: None}))
    new.loc[first, ["interest", "cash"]] = None
    new.loc[first, "net_income"] *= -300
    write_memos(statement_model(), new, path, STRESS)
    return path, score_table(statement_model(), new, 0, STRESS).groupby("firm").tail(1)


def test_each_page_agrees_with_the_scores(memos):
    path, scores = memos
    summary, *firms = pages(path)
    assert f"Default within a year {chance(scores['pd'].mean())}" in summary
    assert "Migration under stress" in summary
    for page, row in zip(firms, scores.itertuples(), strict=True):
        assert row.firm in page
        assert f"Model grade {row.notch} " in page
        ends = " to ".join(dict.fromkeys([row.best_notch, row.worst_notch]))
        assert f"90% range {ends} " in page
        assert f"Default within a year {chance(row.pd)}" in page
        assert f"Under stress {row.stressed_notch} {chance(row.stressed_pd)} EBITDA" in page
        assert "Caution" in page or not row.outside
        assert "Debt / EBITDA" in page
        assert "of 110 firms" in page
        assert not re.search(r"\b(nan|inf|None|[a-z]+_[a-z]+)\b", page)


def test_a_page_names_its_gaps(tmp_path):
    samples = Path(__file__).parents[1] / "models/samples/sense"
    train = pd.read_csv(samples / "train.csv")
    model = RatingModel("Ticker", n_estimators=4).fit(train, train["Rating"])
    firm = pd.read_csv(samples / "base.csv")[1:2]
    gappy = firm.assign(**{"Debt/EBITDA": float("nan")})
    write_memos(model, gappy, tmp_path / "m.html", {"Debt/EBITDA": 0.2})
    page = pages(tmp_path / "m.html")[1]
    assert "The stress leaves out Debt / EBITDA, which is missing" in page
    assert "Ask for the figures behind Debt / EBITDA" in page


@pytest.fixture(scope="module")
def decided(tmp_path_factory):
    """Memos with a firm that is failing, one that is too small, and overrides."""
    path, new = (
        tmp_path_factory.mktemp("decided") / "memos.html",
        few_firms().assign(currency="EUR"),
    )
    sound, failing, tiny, *_ = new["firm"].unique()
    amounts, is_failing = new.select_dtypes("number").columns, new["firm"] == failing
    new[amounts] = new[amounts].mul(1 - 0.99999 * (new["firm"] == tiny), axis=0)
    new.loc[is_failing, "net_income"] = -0.6 * new["total_assets"]
    lines = [{"cap": "CCC", "reason": HOSTILE}, {"notches": -1, "reason": "Weak governance. " * 6}]
    overrides = pd.DataFrame(lines).assign(firm=sound, approver="A. Smith")
    rates = INDICATIVE.rates.rename_axis("grade").reset_index(name="pd")
    rates = rates.assign(pd_3y=1 - (1 - rates["pd"]) ** 3, pd_5y=1 - (1 - rates["pd"]) ** 5)
    given = {"shocks": STRESS, "master_scale": rates, "overrides": overrides}
    write_memos(statement_model(), new, path, **given)
    return path, score_table(statement_model(), new, 0, **given).groupby("firm").tail(1), new


def test_a_page_shows_the_way_to_the_final_grade(decided):
    (summary, sound, failing, tiny, plain, *_), scores = pages(decided[0]), decided[1]
    assert re.search("Overridden 1 .* Capped 1 .* Not rated 1 ", summary)
    first, second, _, fourth, *_ = scores.itertuples()
    path = "Limit .* 1 notch down .* cap at CCC CCC .* Smith Final grade CCC "
    assert re.search(f"Model grade {first.notch} {path}", sound) and HOSTILE in sound
    assert f"{chance(first.final_pd)} The PD to book" in sound and "too low" not in sound
    assert float(re.search(r"Under stress \S+ ([\d.]+)%", sound)[1]) >= round(
        100 * first.final_pd, 1
    )
    assert f"Model grade {second.model_notch} Limit {second.notch} {second.limit}" in failing
    assert "Model grade Not rated Too small" in tiny
    assert not re.search("PD to book|Why the model", tiny)
    assert f"Within 5 years {chance(fourth.pd_5y)}" in plain
    assert all("Analyst Date Approver" in page for page in (sound, failing, tiny))


def test_a_page_has_amounts_in_their_currency_and_peers_of_the_sector(decided):
    page, firm = pages(decided[0])[4], decided[2].groupby("firm").tail(1).iloc[3]
    assert "EUR" in page
    shown = re.search(r" Cash (?:[\d,.]+ )*?([\d,.]+) [\d,.]+ Equity", page)[1]
    assert float(shown.replace(",", "")) == pytest.approx(firm["cash"], rel=0.02)
    assert f"training firms, in {firm['sector']} and" in page


def test_the_file_loads_nothing_and_keeps_names_as_text(memos):
    html = memos[0].read_text(encoding="utf-8")
    assert not re.search(r"<script|https?:|src=|url\(", html)
    assert HOSTILE in pages(memos[0])[1]


def test_each_firm_prints_on_one_page(memos, decided, browser):
    page = browser.new_page()
    for path, scores, *_ in (memos, decided):
        page.goto(path.as_uri())
        for paper in ("A4", "Letter"):
            assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1 + len(scores)


def test_the_bars_add_up_to_the_notches_from_an_average_firm():
    read = assess(statement_model(), few_firms())
    totals = [sum(bar.harm for bar in bars.main) + bars.others for bars in firm_drivers(read)]
    average = read.results["expected_notch"].iloc[read.latest] - totals
    assert average.max() - average.min() < 0.15
    assert max(totals) - min(totals) > 3


def test_advice_on_an_item_gives_its_grade_when_tried():
    model, new = statement_model(), few_firms()
    told = [
        (row, grade, *move.groups())
        for (row, _), moves in firm_advice(assess(model, new)).items()
        for grade, words in moves
        if (move := re.match(r"(EBITDA|Debt) (up|down) by (\d+%)", words))
    ]
    assert len(told) > 6
    for row, grade, item, way, size in told[:6]:
        stressed = assess(model, new, {item.lower(): ("+" if way == "up" else "-") + size})
        chances = model.probabilities(stressed.shocked_rows)
        assert model.summarise(stressed.rows, chances)["notch"].iloc[row] == grade


def test_other_models_have_memos_too(tmp_path):
    folder = Path(__file__).parents[1] / "saved_models/0.1.0"
    rows, shocks = pd.read_csv(folder / "rows.csv"), {panel().columns[-1]: 0.3}
    for model, words in (
        (load(folder / "rating.creditrs"), "90% range"),
        (fitted("logistic-distress"), "Chance of distress"),
        (fitted("change"), "Chance of a downgrade"),
    ):
        write_memos(model, rows, tmp_path / "m.html", shocks)
        _, *firms = pages(tmp_path / "m.html")
        assert len(firms) == rows["firm"].nunique()
        assert all(words in page and "Default within" not in page for page in firms)


def test_too_many_firms_need_a_selection(tmp_path, monkeypatch):
    monkeypatch.setattr(document, "MAX_FIRMS", 2)
    with pytest.raises(InputError, match=r"6 firms.*only=\['F0111'\]"):
        write_memos(statement_model(), few_firms(), tmp_path / "m.html")
    assert not list(tmp_path.iterdir())
    write_memos(statement_model(), few_firms(), tmp_path / "m.html", only=["f0111"])
    assert len(pages(tmp_path / "m.html")) == 2


def test_a_page_warns_of_failure_that_the_grade_hides_and_shows_no_stand_in_for_zero(tmp_path):
    new = few_firms()
    tiny, slipping, free = (new["firm"] == firm for firm in new["firm"].unique()[:3])
    amounts = new.select_dtypes("number").columns
    new = new.assign(**new[amounts].mul(1 - 0.99999 * tiny, axis=0))
    new.loc[tiny, "net_income"] = -0.6 * new["total_assets"]
    new.loc[slipping, "net_income"] = -0.02 * new["total_assets"]
    new.loc[free, ["interest", "short_term_debt", "long_term_debt"]] = 0
    # On this scale every grade's rate is far below any floor.
    write_memos(statement_model(), new, tmp_path / "m.html", None, INDICATIVE.rates[:-1] / 300)
    _, unrated, rated, debt_free, *others = pages(tmp_path / "m.html")
    assert re.search(r"Not rated .* signs of failure: about [\d.]+% of large firms", unrated)
    assert re.search(r"Do not price by the grade: .* Net income \N{MINUS SIGN}", rated)
    assert "the PDs are far too low" in rated
    assert "9,999" not in debt_free and "is n.m." not in debt_free
    assert not any("large firms" in page for page in others)
