"""Weak, small and secretive borrowers: those in samples/borrowers, and simulated ones."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

from creditrs import (
    ChangeModel,
    DistressModel,
    RatingModel,
    datasets,
    derive_ratios,
    load,
    rating_study,
    score_table,
)
from creditrs.credit.default_rates import INDICATIVE
from creditrs.credit.formulas import BOUND
from creditrs.credit.items import MAIN_ITEMS
from creditrs.credit.ratios import RATIOS, why_no_input
from creditrs.credit.scales import NOTCHES
from creditrs.credit.shocks import shock_items
from creditrs.models.limits import answer, floor_grades
from creditrs.models.rating.baselines import OrderedLogitModel
from creditrs.models.scoring.assessment import assess
from creditrs.report.memos.statements import FigureTables

SAMPLES = Path(__file__).with_name("samples") / "borrowers"
ROLES = {"firm": "firm", "date": "period_end"}
EARNINGS = ["ebitda", "pretax_income", "net_income", "operating_cash_flow"]


def studied(table, **options):
    return rating_study(table, "rating", quick=True, n_jobs=1, **options).model


@cache
def simulated_model():
    return studied(SAMPLES / "train.csv", **ROLES)


@cache
def real_model(folder):
    roles = {"firm": "Ticker Symbol", "date": "Period Ending"}
    return studied(folder / "nyse_statements.csv", ratings=folder / "ratings_delwadia.csv", **roles)


@pytest.fixture(params=["simulated", "real"])
def model(request):
    if request.param == "simulated":
        return simulated_model()
    return real_model(request.getfixturevalue("public_data"))


def latest(model, name, **options):
    """Score a sample, whose amounts are in millions, and keep each firm's last row."""
    if name.endswith(".csv") and model is not simulated_model():
        options["unit"] = 1e6
    scores = score_table(model, SAMPLES / name, **options)
    return scores.groupby(model.firm, sort=False).tail(1).set_index(model.firm)


def no_better(scores, worse, than):
    """Tell whether one firm is not rated, or graded no better than another."""
    first, second = scores.loc[worse], scores.loc[than]
    if first["limit"].startswith("Not rated"):
        return True
    notches = scores["notch"].cat.codes
    # A gap is an estimate, which for a failing firm can fall just short of the truth.
    return first["pd"] >= 0.99 * second["pd"] and notches[worse] >= notches[than]


def test_a_failing_firm_is_held_to_the_floor_and_responds_to_stress(model):
    scores = latest(model, "borrowers.xlsx", shocks={"ebitda": -0.5})
    failing, strong = scores.loc["Failing Retail"], scores.loc["Strong Tools"]
    assert strong["limit"] == ""
    assert strong["notch"] == strong["model_notch"]
    if not failing["limit"].startswith("Not rated"):
        alone = assess(model, SAMPLES / "borrowers.xlsx", only=["Failing Retail"])
        assert failing["pd"] >= alone.answers.bounds.floor[-1] > 0.15
        assert NOTCHES.index(failing["notch"]) >= NOTCHES.index("CCC+")
        assert failing["stressed_pd"] > 1.05 * failing["pd"] > 0.15
        assert (failing["to_change"] == "") == failing["limit"].startswith("Floor")
    else:
        # It is a little smaller than a model of the S&P 500 can rate.
        assert "too small" in failing["limit"]
        assert model is not simulated_model()


def test_smaller_is_worse_and_then_not_rated(model):
    scores = latest(model, "size.xlsx")
    rated = scores["pd"].dropna()
    assert len(rated) >= 2
    assert (np.diff(rated) < 0).all()
    tiny = scores.loc["Sales 3m"]
    assert tiny["limit"].startswith("Not rated: too small")
    assert tiny.filter(regex="^(predicted|best|worst|expected|notch|pd|p_)").isna().all()
    assert tiny["model_notch"] in NOTCHES

    own = latest(model, "size.xlsx", limits=False)
    assert (own["limit"] == "").all()
    assert own["notch"].equals(scores["model_notch"].rename("notch"))


def test_withholding_figures_gains_nothing(model):
    scores = latest(model, "withheld.xlsx")
    assert no_better(scores, "Failing withheld", than="Failing full")
    assert no_better(scores, "LBO no interest", than="LBO full")
    scores = latest(model, "interest_blank.csv")
    assert_allclose(scores["pd"], scores["pd"]["Pays"], rtol=1e-6, equal_nan=False)


def test_no_debt_is_best_and_no_earnings_worst(model):
    debts = latest(model, "debt_free.csv")["pd"]
    assert debts["NoDebt"] < debts["SomeDebt"]
    earnings = latest(model, "ebitda_zero.csv")["pd"]
    assert earnings["Zero"] >= earnings["SmallProfit"]
    cash = latest(model, "less_cash.csv")["pd"]
    assert cash["After"] > cash["Before"]


def test_zero_cases_are_the_ends_of_the_ratios():
    no_debt = derive_ratios(SAMPLES / "debt_free.csv").iloc[0]
    assert (no_debt[["intcov_ratio", "ebitda_int", "ocf_debt", "fcf_debt"]] == BOUND).all()
    assert derive_ratios(SAMPLES / "ebitda_zero.csv")["debt_ebitda"].iloc[1] == BOUND


def test_a_larger_shock_is_never_kinder(model):
    sizes = (-0.1, -0.5, -0.9, -1, -1.5)
    found = [latest(model, "firm.csv", shocks={"ebitda": size}).iloc[0] for size in sizes]
    assert (np.diff([found[0]["pd"], *(firm["stressed_pd"] for firm in found)]) > 0).all()


@cache
def borrowers():
    """Simulated firms, among them some with losses, with negative equity and without debt."""
    firms = datasets.make_statements(200, 2, 5).drop(columns=["rating", "defaulted"])
    kind = pd.factorize(firms["firm"])[0] % 4
    changed = [{}, {"ebitda": -1.3}, {"debt": 2.0}, {"debt": -1.0}]
    return pd.concat(
        shock_items(derive_ratios(firms[kind == k], **ROLES), shocks)[firms.columns]
        for k, shocks in enumerate(changed)
    ).reset_index(drop=True)


def default_chances(statements):
    return score_table(simulated_model(), statements, 0)["pd"].to_numpy()


def moved(statements, amount, up=(), down=()):
    changed = {item: statements[item] + amount for item in up}
    return statements.assign(**changed, **{item: statements[item] - amount for item in down})


def lose_cash(firms, share):
    lines = ["cash", "current_assets", "total_assets", "equity", "retained_earnings"]
    return moved(firms, share * firms["cash"], down=lines)


def make_a_loss(firms, share):
    owed = ["cost_of_sales", "short_term_debt", "current_liabilities", "total_liabilities"]
    return moved(
        firms, share * firms["revenue"] / 5, owed, [*EARNINGS, "equity", "retained_earnings"]
    )


def borrow(firms, share):
    loan = share * firms["total_assets"] / 3
    firms = moved(firms, loan, ["long_term_debt", "total_liabilities"], ["equity"])
    return moved(firms, 0.05 * loan, ["interest"], EARNINGS[1:])


@pytest.mark.parametrize("news", [lose_cash, make_a_loss, borrow])
@settings(max_examples=4)
@given(less=st.floats(0, 0.5), more=st.floats(0.01, 0.5))
def test_bad_news_never_helps(news, less, more):
    before, after = (default_chances(news(borrowers(), share)) for share in (less, less + more))
    assert (after >= before * (1 - 1e-9)).all()
    assert (after > before).mean() > 0.5


@pytest.mark.parametrize("seed", range(6))
def test_bad_news_and_silence_do_not_lower_the_chance_of_distress(seed):
    train = derive_ratios(SAMPLES / "train.csv", **ROLES)
    inputs = [name for name in train if name in RATIOS and RATIOS[name].formula]
    inputs = [name for name in inputs if not why_no_input(name)]
    model = DistressModel(random_state=seed, quick=True)
    model.fit(train[inputs], train["rating"].str.match("B[+-]?$|BB-|C"))

    def risks(statements):
        return model.predict_proba(derive_ratios(statements, **ROLES).reindex(columns=inputs))[:, 1]

    before = risks(borrowers())
    for news in (lose_cash, make_a_loss, borrow):
        assert (risks(news(borrowers(), 0.5)) >= before * (1 - 1e-9)).all()
    silent = risks(borrowers().assign(operating_cash_flow=np.nan))
    assert (silent < 0.95 * before)[before > np.median(before)].mean() <= 0.05


def test_losing_cash_does_not_help_in_a_study_of_few_firms():
    model = studied(datasets.make_statements(120, 5).drop(columns="defaulted"), **ROLES)
    before, after = score_table(model, SAMPLES / "less_cash.csv", 0)["pd"]
    assert after > before


@pytest.mark.parametrize("only_last_year", [False, True])
def test_silence_pays_at_most_one_weak_firm_in_twenty(only_last_year):
    firms = borrowers()
    before, is_last = default_chances(firms), ~firms["firm"].duplicated(keep="last").to_numpy()
    weak = is_last & (before > np.median(before))
    for item in firms.columns.intersection(MAIN_ITEMS):
        hidden = firms.assign(**{item: firms[item].mask(is_last | (not only_last_year))})
        assert (default_chances(hidden)[weak] < 0.95 * before[weak]).mean() <= 0.05, item


def test_a_firm_that_gives_too_little_is_not_rated_and_is_asked_for_more():
    firms = borrowers()[:4]
    bare = firms[[*ROLES.values(), "total_assets", "total_liabilities", "net_income"]]
    scores = score_table(simulated_model(), bare)
    assert scores["pd"].isna().all()
    assert scores["limit"].str.match("Not rated: too many .* Ask for .*revenue.*EBITDA").all()
    assert not scores["limit"].str.contains("total assets").any()
    no_profit = firms.assign(net_income=np.nan, pretax_income=np.nan)
    assert score_table(simulated_model(), no_profit)["limit"].str.contains("net income").all()


def test_every_figure_follows_the_floor_and_the_reasons_add_up():
    model = simulated_model()
    read = assess(model, borrowers())
    answers, scores = read.answers, read.scores(reasons=20)
    assert 10 < answers.floored.sum() < len(scores) - 10
    assert_array_equal(scores["limit"] != "", answers.floored)

    grades = scores[["best_notch", "notch", "worst_notch"]].apply(lambda grade: grade.cat.codes)
    assert (np.diff(grades, axis=1) >= 0).all()
    assert (
        (scores["best"] <= scores["predicted"]) & (scores["predicted"] <= scores["worst"])
    ).all()
    assert_array_equal(model.rating_classes_.transform(scores["notch"]), scores["predicted"])
    chances = scores.filter(regex="^p_").to_numpy()
    assert_allclose(chances.sum(axis=1), 1)
    assert_array_equal(model.choose(chances), scores["predicted"].cat.codes)
    # Where the two distributions cross, the worse of both averages a little more than either.
    excess = (INDICATIVE.average(answers.notch_chances) / scores["pd"])[answers.floored]
    assert 0.98 < excess.min() <= excess.median() < 1.05

    explained = model.explain(read.table.frame).sum(axis=1) + answers.floor_in_classes
    assert_allclose(explained, scores["expected_class"])
    told = scores.filter(like="reason_").apply(lambda reason: reason.str.startswith("the floor"))
    assert told.any(axis=1)[answers.floor_in_classes > 0.1].all()

    unlimited = score_table(model, borrowers(), 20, limits=False)
    assert_frame_equal(scores[~answers.floored], unlimited[~answers.floored])


def test_the_grade_is_a_look_up_of_the_floor():
    answers = assess(simulated_model(), borrowers()).answers
    least = floor_grades(simulated_model())
    floors = np.nan_to_num(answers.bounds.floor)
    caps = [NOTCHES.index(least[least <= floor].index[-1]) for floor in floors]
    assert_array_equal(answers.notch, np.maximum(answers.model_notch, caps))
    assert_array_equal(answers.pd, np.maximum(answers.model_pd, floors))


def test_a_saved_model_keeps_its_limits(tmp_path):
    simulated_model().save(tmp_path / "model.creditrs")
    models = simulated_model(), load(tmp_path / "model.creditrs")
    gappy = borrowers().assign(cash=np.nan)
    assert_frame_equal(*(score_table(model, gappy, 0) for model in models))


def sound_firms(**columns):
    """Return firms of letters A and BBB alone, with a net margin and the given constant columns."""
    margin = np.linspace(0.01, 0.2, 60)
    frame = pd.DataFrame({"Net margin": margin, **columns})
    return frame, np.where(margin + 0.05 * np.sin(np.arange(60)) > 0.1, "A", "BBB")


@pytest.mark.parametrize(
    ("usual", "failing"),
    [
        ({"Debt ratio": 0.5, "ROA": 0.05}, {"Debt ratio": 1.1, "ROA": -0.2}),
        ({"Debt ratio": 50, "ROA": 5}, {"Debt ratio": 110, "ROA": -20}),
        ({"Equity / assets": 0.5}, {"Equity / assets": -0.1}),
        ({"Liabilities / equity": 1}, {"Liabilities / equity": -11}),
        ({"Equity multiplier": 2}, {"Equity multiplier": -10}),
        ({}, {"Total Assets": 100, "Total Liabilities": 110, "Net Income": -20}),
    ],
)
def test_the_floor_reads_ratios_in_any_form_and_items_that_are_no_inputs(usual, failing):
    model = OrderedLogitModel().fit(*sound_firms(**usual))
    scores = score_table(model, pd.DataFrame([{"Net margin": -0.2, **failing}]), 0).iloc[0]
    by_hand = 1 / (1 + np.exp(3.31 - 2.7 * 1.1 - 0.4 * np.log(0.2) + 1.38 * 1.5) / 2)
    assert scores["pd"] == pytest.approx(by_hand)
    # Training had neither such a grade nor any plus or minus.
    assert (scores["model_notch"], scores["notch"]) == ("BBB", "B")


def test_an_internal_scale_has_a_floor_only_with_a_master_scale():
    frame, letters = sound_firms(**{"Debt ratio": 0.5})
    grades = np.where(letters == "A", "good", "fair")
    model = OrderedLogitModel(scale=["good", "fair", "weak"]).fit(frame, grades)
    failing = pd.DataFrame([{"Net margin": -0.5, "Debt ratio": 1.2}])
    assert answer(model, failing).table["notch"][0] == "fair"
    rates = {"good": 0.001, "fair": 0.005, "weak": 0.05}
    assert answer(model, failing, rates).table["notch"][0] == "weak"


def test_an_adverse_figure_goes_on_counting_and_a_favourable_one_does_not():
    model = RatingModel(random_state=0, n_estimators=5).fit(*sound_firms())
    margins = pd.DataFrame({"Net margin": [-0.2, -0.05, 0.0, 0.3, 0.9]})
    risks = model.expected_class(margins).to_numpy()
    assert (np.diff(risks[:4]) < 0).all()
    assert risks[3] == risks[4]


def test_a_master_scale_of_few_defaults_does_not_make_the_floor_harsher():
    usual, low = (
        score_table(simulated_model(), borrowers(), 0, master_scale=rates)
        for rates in (None, INDICATIVE.rates[:-1] / 300)
    )
    assert (usual["notch"] != usual["model_notch"]).any()
    assert low["notch"].equals(usual["notch"])


def test_firms_that_all_seem_tiny_are_asked_for_their_unit():
    train = datasets.make_statements(40, 2).drop(columns="defaulted")
    model = studied(train, panel={"unit": 1e6}, model="scorecard", **ROLES)
    for unit, is_asked in ((1, True), (1e6, False)):
        notes = score_table(model, train[:2], 0, unit=unit).attrs["notes"]
        assert any("thousands or millions" in note for note in notes) == is_asked


def write_off_stock(firms, share):
    lines = ["inventory", "current_assets", "total_assets", "equity", "retained_earnings"]
    return moved(firms, share * firms["inventory"], ["cost_of_sales"], [*lines, *EARNINGS[:3]])


def pay_a_dividend(firms, share):
    return lose_cash(firms, share / 2).pipe(borrow, share / 2)


def pay_more_interest(firms, share):
    owed = ["interest", "short_term_debt", "current_liabilities", "total_liabilities"]
    lost = [*EARNINGS[1:], "equity", "retained_earnings"]
    return moved(firms, share * firms["interest"], owed, lost)


def owe_sooner(firms, share):
    due = ["short_term_debt", "current_liabilities"]
    return moved(firms, share * firms["long_term_debt"], due, ["long_term_debt"])


def owe_a_fine(firms, share):
    lost = ["pretax_income", "net_income", "equity", "retained_earnings"]
    return moved(firms, share * firms["revenue"] / 5, ["total_liabilities"], lost)


def in_the_last_year(firms, changed):
    return firms.where(firms["firm"].duplicated(keep="last"), changed, axis=0)


OTHER_NEWS = [write_off_stock, pay_a_dividend, pay_more_interest, owe_a_fine]


@pytest.mark.parametrize("news", OTHER_NEWS)
def test_bad_news_of_the_last_year_alone_never_helps(news):
    firms = borrowers()
    before, after = (default_chances(in_the_last_year(firms, news(firms, s))) for s in (0, 0.6))
    assert (after >= before * (1 - 1e-9)).all()
    assert (after > before).any()


def test_debt_that_falls_due_does_not_help():
    # The margin is for Zmijewski's score, which as published rises a little with the current ratio.
    firms = borrowers()
    change = default_chances(owe_sooner(firms, 0.6)) / default_chances(firms)
    assert change.min() > 0.999
    assert np.median(change) > 1


def test_bad_news_and_silence_do_not_make_a_downgrade_less_likely():
    train = derive_ratios(SAMPLES / "train.csv", **ROLES)
    inputs = [n for n in train if n in RATIOS and RATIOS[n].formula and not why_no_input(n)]
    columns = [*ROLES.values(), "rating", *inputs]
    model = ChangeModel(*columns[:3], random_state=0, n_estimators=20).fit(train[columns])

    def risks(changed):
        rows = derive_ratios(in_the_last_year(borrowers(), changed), **ROLES).assign(rating="BB")
        return model.predict_proba(rows.reindex(columns=columns))[1::2, 0]

    before = risks(borrowers())
    for news in (lose_cash, make_a_loss, borrow, *OTHER_NEWS):
        assert (risks(news(borrowers(), 0.5)) >= before * (1 - 1e-9)).all(), news.__name__
    for item in ("operating_cash_flow", "interest", "cash", "retained_earnings", "net_income"):
        silent = risks(borrowers().assign(**{item: np.nan}))
        assert (silent < 0.95 * before)[before > np.median(before)].mean() <= 0.05, item


def test_a_memo_gives_total_assets_in_the_unit_of_its_other_amounts():
    tiny = assess(simulated_model(), SAMPLES / "size.xlsx", only=["Sales 3m"])
    table = FigureTables(tiny).of(tiny.latest[0], [tiny.model.inputs_.index("total_assets")])
    last = {line.label: line.history[-1] for line in table.amounts + table.ratios}
    assert table.money == "USD thousands"
    assert (last["Revenue"], last["Total assets"]) == ("3,000", "1,820")
