from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.special import expit
from scipy.stats import kendalltau
from sklearn.metrics import roc_auc_score

import creditrs
from creditrs import InputError, validation_study
from creditrs.cli import main
from creditrs.credit.scales import NOTCHES
from creditrs.models.development import code_styles
from creditrs.models.rating.baselines import OrderedLogitModel
from creditrs.report import summarize
from creditrs.studies.validation.verdicts import ranking_verdict
from small_models import statement_model, statements

SAMPLES = Path(__file__).parent / "samples"


def portfolio(firms=3000, years=1, seed=0):
    """Simulated firms whose `pd` is true, and whose `score` is higher for the safer."""
    rng = np.random.default_rng(seed)
    quality = rng.normal(size=firms).repeat(years) + 0.3 * rng.normal(size=firms * years)
    chance = expit(-3.5 - 1.3 * quality)
    return pd.DataFrame(
        {
            "firm": np.arange(firms).repeat(years),
            "year": np.tile(2015 + np.arange(years), firms),
            "pd": chance,
            "score": 600 + 50 * (quality + rng.normal(size=len(quality))),
            "grade": np.digitize(-quality, [-1, -0.4, 0.1, 0.6, 1.2]) + 1,
            "default": (rng.random(len(chance)) < chance).astype(int),
        }
    )


def verdict(result, test, group="all"):
    return result.details["tests"].set_index(["test", "group"])["verdict"][test, group]


def metric(result, name, split="all"):
    return result.metrics.query("split == @split and metric == @name")["value"].iloc[0]


def rulings(result):
    return {each.topic: getattr(each, "ruling", None) for each in summarize(result)}


def run(*arguments):
    return CliRunner().invoke(main, ["validate", *map(str, arguments)], catch_exceptions=False)


def test_a_vendors_pd_is_too_low_although_it_ranks(tmp_path):
    done = run(SAMPLES / "vendor_pd.csv", "--outcome=default", "--pd=vendor_pd", "--out", tmp_path)
    assert "the PD is too low" in done.output
    tests = pd.read_csv(tmp_path / "tests.csv")
    assert list(tests) == ["test", "group", "statistic", "p_value", "verdict"]
    overall = tests[tests["group"] == "all"].set_index("test")["verdict"]
    assert set(overall[["jeffreys", "binomial", "hosmer_lemeshow", "spiegelhalter"]]) == {"too low"}
    assert overall["auc"] == "pass"
    assert "CAP curve" in (tmp_path / "report.html").read_text("utf-8")


def test_a_scorecard_is_two_notches_too_kind():
    result = validation_study(SAMPLES / "scorecard.csv", "SP", grade="internal_grade")
    assert "two notches too kind" in summarize(result)[0].text
    assert metric(result, "bias") == pytest.approx(-2, abs=0.3)
    assert "Bias by grade" in result.to_html()


def test_the_backtest_sample_gives_its_reference_values(public_data):
    file = public_data / "pd_backtest.csv"
    result = validation_study(file, "default_flag", pd="predicted_pd", grade="ratings")
    tests = result.details["tests"].set_index(["test", "group"]).sort_index()
    jeffreys = tests["p_value"]["jeffreys"][["A", "B", "C"]]
    assert jeffreys.tolist() == pytest.approx([0.01995857, 0.84955196, 0.59864873])
    assert tests["statistic"]["hosmer_lemeshow", "all"] == pytest.approx(5.644444)
    assert metric(result, "brier") == pytest.approx(0.097270, abs=1e-6)


def test_a_true_pd_passes_in_every_year():
    table = portfolio(years=4)
    result = validation_study(table, "default", pd="pd", grade="grade")
    assert set(rulings(result).values()) <= {"passed", None}
    assert {"Does each year hold?", "Is it stable?"} <= set(rulings(result))
    last = table[table["year"] == 2018]
    assert metric(result, "auc", "2018") == pytest.approx(
        roc_auc_score(last["default"], last["pd"])
    )
    assert result.details["moves"]["firms"].sum() == 3 * 3000
    assert "Moves between grades" in result.to_html()


def test_one_bad_year_is_named_unless_correlation_explains_it():
    table = portfolio(years=4)
    table.loc[table["year"] == 2017, "pd"] *= 0.65
    found = {each.topic: each for each in summarize(validation_study(table, "default", pd="pd"))}
    assert "too low in 2017." in found["Does each year hold?"].text
    assert "shifted" in found["Is it stable?"].text
    allowing = validation_study(table, "default", pd="pd", correlation=0.15)
    assert rulings(allowing)["Does each year hold?"] == "passed"


def test_a_firm_counts_once_a_year():
    table = portfolio().assign(date=pd.Timestamp("2020-03-31")).drop(columns="year")
    quarterly = pd.concat([table.assign(date=pd.Timestamp("2020-06-30")), table], ignore_index=True)
    once, twice = (validation_study(each, "default", pd="pd") for each in (table, quarterly))
    pd.testing.assert_frame_equal(once.details["tests"], twice.details["tests"])
    assert len(twice.excluded) == len(table)
    with pytest.raises(InputError, match="several rows"):
        validation_study(quarterly.drop(columns="date"), "default", pd="pd")


def test_dates_of_default_count_for_a_year():
    table = portfolio(years=3).drop(columns="default")
    table["defaulted_on"] = pd.to_datetime("2017-05-01")
    table["defaulted_on"] = table["defaulted_on"].where(table["firm"] < 40)
    result = validation_study(table, "defaulted_on", pd="pd")
    rates = [metric(result, "default_rate", year) for year in ("2015", "2016")]
    assert rates == pytest.approx([0, 40 / 3000])


@pytest.mark.parametrize(
    ("header", "factor"), [("pd", 100), ("PD (%)", 100), ("pd_bps", 10_000), ("pd %", 1)]
)
def test_a_pd_in_other_units_gives_the_same_result(header, factor):
    table = portfolio()
    other = table.drop(columns="pd").assign(**{header: factor * table["pd"]})
    assert metric(validation_study(other, "default", pd=header), "mean_pd") == pytest.approx(
        table["pd"].mean()
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(pd=t["pd"].mask(t.index == 7, 1.4)), "1.4 in row 7"),
        (lambda t: t.assign(pd=t["pd"].mask(t.index == 7, -0.1)), "no probability"),
        (lambda t: t.assign(pd=t["score"]), "score='pd'"),
        (
            lambda t: t.assign(pd=1000 * t["pd"].clip(upper=0.1), default=t.index < 3),
            "basis points",
        ),
        (lambda t: t.assign(default=1), "one value"),
    ],
)
def test_bad_input_names_its_cause(change, message):
    with pytest.raises(InputError, match=message):
        validation_study(change(portfolio()), "default", pd="pd")


def test_a_score_or_a_grade_may_run_either_way_but_a_pd_may_not():
    table = portfolio()
    table = table.assign(
        turned=-table["score"], upside_down=7 - table["grade"], safe=1 - table["pd"]
    )
    result = validation_study(
        table, "default", score=["score", "turned"], grade=["grade", "upside_down"]
    )
    auc = result.metrics.query("metric == 'auc'").set_index("model")["value"]
    assert (
        auc["score"]
        == auc["turned"]
        == pytest.approx(roc_auc_score(table["default"], -table["score"]))
    )
    assert auc["grade"] == auc["upside_down"] > 0.75
    assert "A higher 'score' is read as safer" in " ".join(result.notes)
    assert verdict(validation_study(table, "default", pd="safe"), "auc") == "reversed"


def test_too_few_defaults_do_not_pass():
    table = portfolio(firms=200).assign(pd=0.002, default=0)
    result = validation_study(table, "default", pd="pd", grade="grade")
    tests = result.details["tests"].query("test != 'concentration'")
    assert set(tests["verdict"]) == {"too few defaults"}
    assert rulings(result)["Is the PD high enough?"] == "cannot tell"
    assert result.details["grades"]["upper_bound"].iloc[0] == pytest.approx(1 - 0.1 ** (1 / 200))
    assert "too few defaults to tell" in result.to_html()


def test_grades_are_ordered_or_the_order_is_asked_for():
    table = portfolio()
    words = ["prime", "good", "fair", "watch", "weak", "bad"]
    table["word"] = np.array(words)[table["grade"] - 1]
    with pytest.raises(InputError, match="order is unknown"):
        validation_study(table, "default", grade="word")
    by_pd = validation_study(table, "default", pd="pd", grade="word")
    assert by_pd.details["grades"]["grade"].tolist() == words
    table.loc[3, "word"] = "goood"
    rates = table.groupby("word")["pd"].mean()[words]
    result = validation_study(table, "default", grade="word", scale=words, master_scale=rates)
    assert result.excluded["reason"].tolist() == ["the grade 'goood' is not on the scale"]
    assert verdict(result, "hosmer_lemeshow") == "pass"


def test_the_better_of_two_models_is_named():
    table = portfolio().rename(columns={"score": "<b>old</b>"})
    result = validation_study(table, "default", pd="pd", score="<b>old</b>")
    assert summarize(result)[2].text.startswith("pd ranks firms better than <b>old</b>.")
    assert result.comparisons.query("metric == 'auc'")["low"].iloc[0] > 0
    assert "<b>old" not in result.to_html()


def test_a_biased_sector_is_named_and_tau_is_scipys():
    rng = np.random.default_rng(1)
    actual, sector = rng.integers(4, 16, 900), rng.choice(["Energy", "Retail", "Banks"], 900)
    given = actual + rng.integers(-1, 2, 900) + 2 * (sector == "Energy")
    grades = np.array(NOTCHES)
    table = pd.DataFrame({"sp": grades[actual], "ours": grades[given], "sector": sector})
    table["score"] = -actual + 3 * rng.normal(size=900)
    result = validation_study(table, "sp", grade="ours", score="score")
    found = {each.topic: each.text for each in summarize(result)}
    assert found["ours: Does each sector hold?"].endswith("two notches too harsh in Energy.")
    taus = result.metrics.query("metric == 'kendall_tau'")["value"].tolist()
    assert taus == pytest.approx([kendalltau(x, actual)[0] for x in (given, -table["score"])])


@pytest.fixture(scope="module")
def developed(tmp_path_factory):
    panel = creditrs.datasets.make_rating_panel(n_firms=150, n_quarters=6)
    known = panel["firm"].isin(panel["firm"].unique()[:70])
    study = creditrs.rating_study(panel[known], "rating", firm="firm", date="date", quick=True)
    path = tmp_path_factory.mktemp("developed") / "model.creditrs"
    study.model.save(path)
    return path, panel, known


def test_training_rows_do_not_pass_as_a_test(developed, tmp_path):
    path, panel, known = developed
    panel.to_csv(tmp_path / "all.csv", index=False)
    result = validation_study(tmp_path / "all.csv", "rating", model=path)
    assert result.settings["rows"] == (~known).sum()
    scores = creditrs.score_table(creditrs.load(path), panel[~known], reasons=0)
    actual = creditrs.parse_ratings(panel["rating"][~known])["rating"].cat.codes
    assert metric(result, "bias") == pytest.approx((scores["notch"].cat.codes - actual).mean())
    assert rulings(result)["As good as when built?"] == "passed"
    assert "Drift of the inputs" in result.to_html()
    with pytest.raises(InputError, match="trained on all"):
        validation_study(panel[known], "rating", model=path)


def test_a_model_that_has_decayed_fails_against_its_development(developed):
    path, panel, known = developed
    new = panel[~known].copy()
    new["rating"] = new["rating"].to_numpy()[::-1]
    new["debt_at"] += 0.3
    found = rulings(validation_study(new, "rating", model=path))
    assert found["As good as when built?"] == found["Are its inputs as they were?"] == "failed"


def test_distress_and_change_models_are_tested_against_their_own_events():
    sample = creditrs.datasets.make_distress_sample().drop(columns=["firm", "date"])
    old, new = sample[::2], sample[1::2]
    model = creditrs.DistressModel(quick=True, random_state=0).fit(old, old["distressed"])
    result = validation_study(sample, "distressed", model=model)
    expected = roc_auc_score(new["distressed"], model.predict_proba(new)[:, 1])
    assert metric(result, "auc") == pytest.approx(expected)

    panel = creditrs.datasets.make_rating_panel(n_firms=60, n_quarters=16)
    model = creditrs.ChangeModel("firm", "date", "rating", n_estimators=10, random_state=0)
    model.fit(panel[panel["firm"].isin(panel["firm"].unique()[:30])])
    result = validation_study(panel, "rating", model=model)
    assert result.settings["event"] == "downgrade"
    assert 20 < result.settings["firms"] <= 30
    assert 0.02 < metric(result, "default_rate") < 0.5


def test_a_date_of_default_beside_the_flag_is_not_the_date_of_the_row():
    table = portfolio().drop(columns="year")
    table["default_date"] = pd.Series(pd.Timestamp("2021-03-04"), table.index)[
        table["default"] == 1
    ]
    assert validation_study(table, "default", pd="pd").settings["rows"] == len(table)


def test_small_percents_are_not_taken_for_shares():
    table = portfolio().assign(default=lambda t: t.index < 9)
    table["PD (%)"] = (10 * table["pd"]).clip(upper=0.9)
    result = validation_study(table, "default", pd="PD (%)")
    assert metric(result, "mean_pd") == pytest.approx(table["PD (%)"].mean() / 100)
    table["default"] = table.index < 200
    with pytest.raises(InputError, match=r"0\.5% or 50%"):
        validation_study(table, "default", pd="PD (%)")
    table["pd"] = table["PD (%)"].mask(table.index < 5, 2.5)
    with pytest.raises(InputError, match="'pd': 'pd %'"):
        validation_study(table, "default", pd="pd")
    renamed = validation_study(table, "default", pd="pd %", panel={"rename": {"pd": "pd %"}})
    assert metric(renamed, "mean_pd") == pytest.approx(table["pd"].mean() / 100)


def test_flags_on_the_quarter_of_default_are_not_lost():
    firms = portfolio(firms=1000).drop(columns="year")
    ends = pd.date_range("2020-03-31", periods=5, freq="QE")
    table = firms.merge(pd.DataFrame({"quarter": range(5), "date": ends}), how="cross")
    fails_in = (table["firm"] % 4 + 1).where(table["default"] == 1)
    table = table.assign(default=table["quarter"] == fails_in)[~(table["quarter"] > fails_in)]
    with pytest.raises(InputError, match="horizon=12"):
        validation_study(table, "default", pd="pd")
    result = validation_study(table, "default", pd="pd", horizon=12)
    assert metric(result, "default_rate") == pytest.approx(firms["default"].mean())


def test_a_default_counts_once_over_a_long_horizon():
    table = portfolio(firms=300, years=7).drop(columns="default")
    table["failed_on"] = pd.Series(pd.Timestamp("2018-05-01"), table.index)[table["firm"] < 40]
    result = validation_study(table, "failed_on", pd="pd", horizon=24)
    assert result.details["grades"]["defaults"].sum() == 40


def test_the_order_of_a_firms_loans_does_not_matter():
    table = portfolio(firms=300)
    loans = pd.concat([table, table.assign(pd=table["pd"] / 2)], ignore_index=True)
    means = [
        metric(validation_study(t, "default", pd="pd"), "mean_pd") for t in (loans, loans[::-1])
    ]
    assert means == pytest.approx([table["pd"].mean()] * 2)


def test_what_would_flatter_a_model_does_not_pass():
    table = portfolio()
    failed = table["default"] == 1
    gaps = table.assign(pd=table["pd"].mask(failed & (table.index % 3 == 0)))
    assert (
        rulings(validation_study(gaps, "default", pd="pd"))["Does it cover the firms?"] == "failed"
    )
    hindsight = table.assign(score=table["score"] - 1000 * failed, grade=table.index < 20)
    found = rulings(validation_study(hindsight, "default", score="score"))
    assert found["Does it rank firms?"] == "cannot tell"
    assert (
        verdict(validation_study(hindsight, "default", pd="pd", grade="grade"), "concentration")
        == "concentrated"
    )
    graded = table.assign(grade=np.array(NOTCHES)[2 * table["grade"]])
    graded.loc[failed & (table.index % 2 == 0), "grade"] = "D"
    assert (
        "D"
        not in validation_study(graded, "default", grade="grade")
        .details["grades"]["grade"]
        .tolist()
    )


def test_a_ranking_just_short_of_adequate_is_called_borderline():
    assert ranking_verdict(0.38, 0.34, 0.42, undecided="too few defaults") == "borderline"
    assert ranking_verdict(0.38, -0.1, 0.8, undecided="too few defaults") == "too few defaults"


def rated(rows=600):
    notches = np.random.default_rng(0).integers(1, 16, rows)
    return pd.DataFrame({"sp": np.array(NOTCHES)[notches], "ours": np.array(NOTCHES)[notches]})


def test_notches_are_compared_with_plain_letters_as_letters():
    result = validation_study(
        rated().assign(sp=lambda t: t["sp"].str.rstrip("+-")), "sp", grade="ours"
    )
    assert metric(result, "mean_notch_error") == 0
    assert set(rulings(result).values()) == {"passed", None}


def test_only_the_right_agency_and_term_count_as_the_outcome():
    table = rated().assign(agency="Fitch")
    others = [table.assign(agency="DBRS", sp="CCC"), table.head(99).assign(sp="F2")]
    mixed = pd.concat([table, *others], ignore_index=True).rename(columns={"sp": "actual"})
    result = validation_study(mixed, "actual", grade="ours", panel={"agency": "Fitch"})
    assert (result.settings["rows"], metric(result, "mean_notch_error")) == (len(table), 0)


def test_grades_as_the_outcome_get_advice_that_works():
    table = portfolio(firms=300).assign(actual=lambda t: t["grade"])
    with pytest.raises(InputError, match=r"scale=\['1', '2', '3', '4', '5', '6'\]"):
        validation_study(table, "actual", grade="grade")
    result = validation_study(
        table.assign(flat=3), "actual", grade=["grade", "flat"], scale=[*"123456"]
    )
    taus = result.details["tests"].query("test == 'kendall_tau'")["verdict"]
    assert taus.tolist() == ["pass", "no better than chance"]


def test_rounded_or_partly_restated_training_rows_are_still_known(developed):
    path, panel, known = developed
    ratios = panel.select_dtypes("float")
    for changed in (ratios.round(2), ratios.assign(gpm=ratios["gpm"] + 0.01, roe=np.nan)):
        result = validation_study(panel.assign(**changed), "rating", model=path)
        assert result.settings["training_rows_left_out"]["model"] == pytest.approx(
            known.sum(), rel=0.02
        )


def test_a_ratings_file_is_read_at_the_models_horizon_and_no_further(developed):
    path, panel, known = developed
    model = creditrs.load(path)
    model.development_ = replace(model.development_, horizon=6, outcome=None)
    ratios, history = panel[~known].drop(columns="rating"), panel[["firm", "date", "rating"]]
    result = validation_study(ratios, model=model, ratings=history)
    assert result.settings["rows"] == len(creditrs.build_panel(ratios, history, horizon=6).rows)
    assert "past the end of the ratings" in set(result.excluded["reason"])


def test_a_model_brings_its_scale_and_keeps_to_its_own_event():
    panel = creditrs.datasets.make_rating_panel(n_firms=50, n_quarters=12).iloc[:, :8]
    known = panel["firm"].isin(panel["firm"].unique()[:25])
    grades = creditrs.parse_ratings(panel["rating"])["rating"].cat.codes // 3
    own = panel.assign(rating=pd.Categorical(grades, ordered=True))
    model = OrderedLogitModel(firm="firm", date="date").fit(own[known], own["rating"][known])
    assert (
        abs(metric(validation_study(panel.assign(rating=grades), "rating", model=model), "bias"))
        < 1
    )

    watch = creditrs.ChangeModel("firm", "date", "rating", n_estimators=5, random_state=0)
    flagged = panel.assign(default=panel["firm"].isin(panel["firm"].unique()[::3]))
    result = validation_study(flagged, "default", model=watch.fit(panel[known]))
    assert "jeffreys" not in set(result.details["tests"]["test"])


def test_what_remains_of_a_rounded_training_file_does_not_pass(developed):
    path, panel, known = developed
    table = pd.concat([panel[known], panel[~known].head(30)])
    table = table.assign(**table.select_dtypes("float").round(2))
    found = rulings(validation_study(table, "rating", model=path))
    assert found["Are the rows new to it?"] == "cannot tell"


def test_rows_pass_as_new_only_on_evidence(developed):
    path, panel, known = developed
    ratios = panel.select_dtypes("float")
    noise = np.random.default_rng(0).normal(1, 0.05, ratios.shape)
    other_vendor = panel.assign(**ratios * noise)
    for table, expected in (
        (panel, "passed"),
        (other_vendor[~known], "passed"),
        (other_vendor, "failed"),
        (other_vendor.assign(firm="ISIN" + panel["firm"]), "cannot tell"),
        (other_vendor.assign(date=panel["date"] + pd.DateOffset(years=2)), "passed"),
    ):
        found = rulings(validation_study(table.iloc[::2], "rating", model=path))
        assert found["Are the rows new to it?"] == expected
        assert expected == "passed" or found["Overall opinion"] != "passed"


@pytest.mark.parametrize(
    ("header", "codes", "are_alike"),
    [
        ("ticker", ["CHK", "AMZN"], True),
        ("name", ["Chesapeake", "Amazon.com Inc"], False),
        ("gvkey", [27786, 64768], True),
        ("permno", [78877, 84788], False),
    ],
)
def test_codes_of_one_kind_share_a_style(header, codes, are_alike):
    seen = {"Symbol": ["IBM", "AAPL"], "name": ["Microsoft", "Apple Inc"], "GVKEY": [12141, 1690]}
    styles = np.concatenate([code_styles(column) for _, column in pd.DataFrame(seen).items()])
    assert set(np.isin(code_styles(pd.Series(codes, name=header)), styles)) == {are_alike}


def test_a_saved_model_is_judged_by_the_grades_that_predict_gives():
    model, new = statement_model(), statements()[1]
    amounts, firms = new.select_dtypes("number").columns, new["firm"].unique()
    new = new.assign(**new[amounts].mul(np.where(new["firm"].isin(firms[:4]), 1e-5, 1), axis=0))
    new.loc[new["firm"].isin(firms[4:8]), "net_income"] = -0.6 * new["total_assets"]
    actual = np.arange(len(new)) % 12 + 4
    new["rating"] = np.array(NOTCHES)[actual]
    for limits in (False, True):
        notches = creditrs.score_table(model, new, 0, limits=limits)["notch"].cat.codes.to_numpy()
        result = validation_study(new, "rating", model=model, limits=limits)
        assert metric(result, "bias") == pytest.approx((notches - actual)[notches >= 0].mean())
        assert ("of 4 firms not rated" in result.to_html()) == limits


def test_a_default_past_the_horizon_of_the_others_is_no_extra_downgrade():
    panel = creditrs.datasets.make_rating_panel(n_firms=40, n_quarters=12).iloc[:, :8]
    known = panel["firm"].isin(panel["firm"].unique()[:20])
    watch = creditrs.ChangeModel("firm", "date", "rating", n_estimators=5, random_state=0)
    new = panel[~known].astype({"rating": str})
    new.loc[new["date"] == new["date"].max(), "rating"] = "D"
    result = validation_study(new, "rating", model=watch.fit(panel[known]))
    assert result.details["years"]["year"].max() == new["date"].max().year - 1
