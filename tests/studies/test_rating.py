import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.base import clone

from creditrs import InputError, datasets, parse_ratings, rating_study
from creditrs.estimators.importance_test import ImportanceTest
from creditrs.models.limits import answer
from creditrs.report import summarize
from creditrs.studies.engine.design import savable
from creditrs.studies.rating import selection
from creditrs.studies.rating.design import CONTENDERS

MODELS = savable(CONTENDERS)
ANSWERS = "^(split|model|row|predicted|p_.*|range_.*)$"


def value(study, split, model, metric="mean_class_error"):
    return study.metrics.set_index(["split", "model", "metric"])["value"][split, model, metric]


def test_every_model_meets_the_others_on_the_same_rows(study):
    models = study.predictions.groupby("split")["model"].agg(set)
    assert models["new_firms"] == {*MODELS, "no-signs"}
    assert models["new_firms_later_dates"] == set(MODELS)
    assert models["later_dates"] == {*MODELS, "last-rating"}
    assert models["random_rows"] == {
        "forest",
        "majority",
        "ordered-logit",
        "recommended",
        "scorecard",
    }
    rows = study.predictions.groupby(["split", "model"])["row"].agg(tuple)
    assert (rows.groupby("split").nunique() == 1).all()


def test_metrics_follow_from_the_predictions(study, panel):
    table = study.predictions.query("rated")
    assert table["firm"].tolist() == panel["firm"][table["row"]].tolist()
    assert table["actual"].tolist() == study.data.target[table["row"]].tolist()
    assert np.allclose(table[[f"p_{name}" for name in study.classes]].sum(axis=1), 1)
    misses = (table["actual"].cat.codes - table["predicted"].cat.codes).abs()
    for (split, model), error in misses.groupby([table["split"], table["model"]]).mean().items():
        assert value(study, split, model) == pytest.approx(error)
    assert study.metrics.eval("low <= value <= high").all()


def test_the_error_in_notches_is_that_of_the_models_own_notch(study, panel):
    fold = study.folds.set_index("split").loc["later_dates"]
    later, frame = study.data.frame["date"] >= fold["cut"], study.data.frame
    ratings = parse_ratings(panel["rating"])["rating"].loc[frame.index]
    model = clone(study.model).fit(frame[~later], ratings[~later])
    scored = answer(model, frame)
    errors, later = scored.notch - ratings.cat.codes, later & scored.rated
    found = value(study, "later_dates", "recommended", "mean_notch_error")
    assert found == pytest.approx(errors[later].abs().mean())
    last = ratings.cat.codes.groupby(frame["firm"]).diff()[later].abs().mean()
    assert value(study, "later_dates", "last-rating", "mean_notch_error") == pytest.approx(last)
    assert 0.8 < value(study, "new_firms", "recommended", "notch_coverage") <= 1


def test_the_study_finds_what_the_simulation_holds(study):
    assert len(study.classes) == 5
    assert value(study, "new_firms", "recommended") < 0.7 * value(study, "new_firms", "majority")
    assert value(study, "random_rows", "forest") < value(study, "new_firms", "forest")
    table = study.selection.set_index("feature")
    assert table.loc["de_ratio", "category"] == "leverage"
    assert table.loc[["de_ratio", "debt_at"], "union"].all()
    assert study.category_importance["category"][0] == "leverage"
    assert study.risk_importance["risk"][0] == "financial"
    shares = study.stability.set_index("feature")["union"]
    assert shares[["de_ratio", "debt_at"]].mean() > shares[["bm", "at_turn"]].mean() + 0.5


def test_later_labels_move_no_later_prediction(study, panel, rate):
    later = panel["date"] >= study.folds["cut"].max()
    changed = panel.copy()
    changed.loc[later, "rating"] = panel.loc[later, "rating"].to_numpy()[::-1]
    tested = "split == 'later_dates' and model != 'last-rating'"
    first, second = (each.predictions.query(tested) for each in (study, rate(changed)))
    assert first["actual"].tolist() != second["actual"].tolist()
    assert_frame_equal(first.filter(regex=ANSWERS), second.filter(regex=ANSWERS))


def test_row_order_and_job_count_change_nothing(study, panel, rate):
    other = rate(panel.sample(frac=1, random_state=0), n_jobs=3)
    for name in ("metrics", "predictions", "selection", "stability", "category_importance"):
        assert_frame_equal(getattr(study, name), getattr(other, name), check_exact=True)
    assert other.settings == study.settings


def test_repeated_rows_of_noise_score_at_chance_without_a_firm_column():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(400, 5)), columns=["a", "b", 2019, 2020, "e"])
    frame["rating"] = rng.choice(["A", "BBB", "BB"], 400)
    options = {"quick": True, "model": "forest+intersection"}
    study = rating_study(pd.concat([frame] * 3), "rating", **options)
    assert value(study, "random_rows", "forest", "accuracy") > 0.7
    assert study.metrics.query("split == 'new_firms' and metric == 'accuracy'").value.max() < 0.42
    assert set(study.model.inputs_) == set(study.selection.query("intersection")["feature"])


def test_an_empty_selection_is_a_result():
    # Each rating has the very same values, so no column can tell them apart.
    frame = pd.DataFrame({"a": np.arange(90) // 3, "rating": ["A", "BBB", "BB"] * 30})
    frame = frame.assign(firm=frame["a"], a=np.sin(frame["a"]))
    study = rating_study(frame, "rating", firm="firm", keep=["a"], quick=True, model="forest+union")
    assert not study.selection["union"].any()
    assert any("union scenario kept no feature in 5 of 5 folds" in note for note in study.notes)
    assert value(study, "new_firms", "forest+union", "accuracy") == pytest.approx(1 / 3)
    assert study.model.predict(frame).nunique() == 1


@pytest.fixture(scope="module")
def ahead(panel, rate):
    joining = {"ratings": panel[["firm", "date", "rating"]], "panel": {"lag": 0}, "horizon": 6}
    return rate(panel.drop(columns="rating"), classes="notches", model="ordered-logit", **joining)


def test_a_separate_history_labels_rows_at_the_horizon(ahead, panel):
    later = panel[["firm", "rating"]].assign(date=panel["date"] - pd.offsets.QuarterEnd(2))
    both = ahead.data.frame.assign(label=ahead.data.target).merge(later, on=["firm", "date"])
    assert len(both) > 200
    assert both["label"].astype(str).tolist() == both["rating"].astype(str).tolist()
    assert ahead.settings["step"] == "notch"
    rarest = ahead.class_counts.query("firms > 0").sort_values("firms").iloc[0]
    assert f"{rarest['class']} ({rarest['firms']})" in " ".join(ahead.notes)
    assert type(ahead.model).__name__ == "OrderedLogitModel"


def test_last_rating_and_training_use_only_labels_that_were_known(ahead):
    rows = ahead.data.frame.assign(label=ahead.data.target, known=ahead.data.label_dates)
    checked = 0
    for row in ahead.predictions.query("model == 'last-rating'").itertuples():
        known = rows[(rows["firm"] == row.firm) & (rows["known"] <= row.date)]
        if len(known):
            checked += 1
            assert row.predicted == known["label"].iloc[-1]
    assert checked > 20
    fold = ahead.folds.set_index("split").loc["later_dates"]
    assert fold["train_rows"] == (rows["known"] < fold["cut"]).sum()
    assert (rows["known"] == rows["date"] + pd.offsets.QuarterEnd(2)).all()


def test_as_published_takes_the_papers_rule_and_keeps_more_noise(study, panel, rate):
    published = rate(panel.drop(columns="date"), date=None, as_published=True, monotonic=None)
    table = published.selection.set_index("feature")
    limits = published.null_scores.quantile(0.95)[table.index]
    assert table["null"].tolist() == (table["score"] >= limits).tolist()
    noise = ["curr_ratio", "bm", "at_turn", "short_debt"]
    assert table["null"][noise].sum() > study.selection.set_index("feature")["null"][noise].sum()


def test_by_runs_one_study_a_sector_and_accounts_for_every_row(sectors, panel, rate):
    assert len(sectors.groups) == 2
    assert "sector tiny was not studied" in " ".join(sectors.notes)
    left_out = sectors.excluded.query("kind == 'row'")
    assert set(left_out["reason"]) == {"no value in sector", "its sector could not be studied"}
    assert len(left_out) + sum(len(s.data.frame) for s in sectors.groups.values()) == len(panel)
    name, group = next(iter(sectors.groups.items()))
    alone = rate(panel.loc[group.data.frame.index].drop(columns=["date", "sector"]), date=None)
    stacked = sectors.metrics[sectors.metrics["group"] == name]
    assert_frame_equal(stacked.drop(columns="group"), alone.metrics)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda frame: frame.assign(rating="BBB"), {}, "one class"),
        (lambda frame: frame[:30], {}, "at least 10"),
        (lambda frame: frame[:0], {}, "no rows"),
        (pd.DataFrame.to_numpy, {}, "DataFrame"),
        (None, {"panel": {"lags": 3}}, "Did you mean .*'lag'"),
        (None, {"firm": "frim"}, "firm"),
        (None, {"by": "sektor"}, "sector"),
        (None, {"by": "firm"}, "No group"),
        (None, {"model": "last-rating"}, "one of forest"),
        (None, {"classes": 1}, "from 2 up"),
        (None, {"n_permutations": 5}, "at least 19"),
        (None, {"random_state": -1}, "seed"),
        (None, {"monotonic": {"de_ration": -1}}, "de_ratio"),
        (None, {"categories": {"de_ration": "leverage"}}, "de_ratio"),
    ],
)
def test_bad_input_gets_its_cause(panel, rate, change, options, message):
    with pytest.raises(InputError, match=message):
        rate(change(panel) if change else panel, **options)


def test_real_ratings_are_predicted_without_a_leak(public_data):
    path = public_data / "ratings_gewerc.csv"
    study = rating_study(path, "Rating", firm="Symbol", quick=True)
    assert 0.38 < value(study, "new_firms", "forest", "accuracy") < 0.52
    assert "Name" in study.excluded["name"].tolist()
    assert study.settings["file"] == path.name


def test_a_large_table_selects_on_a_sample_of_whole_firms(panel, rate, monkeypatch):
    monkeypatch.setattr(selection, "MAX_SELECTION_ROWS", 100)
    seen = []
    run = ImportanceTest.run
    monkeypatch.setattr(
        ImportanceTest, "run", lambda test, names: seen.append(test.training) or run(test, names)
    )
    study = rate(panel.drop(columns="date"), date=None, monotonic=None)
    assert len(seen) == 6
    ratios = panel.select_dtypes("float").to_numpy()
    for training in seen:
        shown = {tuple(row[-ratios.shape[1] :].astype(str)) for row in training.x}
        firms = panel["firm"][[tuple(row.astype(str)) in shown for row in ratios]].value_counts()
        assert 25 <= len(firms) < 30
        assert firms.sum() == panel["firm"].isin(firms.index).sum()
    assert any("drawn at random" in note for note in study.notes)


@pytest.fixture(scope="module")
def borrowers():
    """Simulated statements. In the last year, one firm shrinks away and some are failing."""
    frame = datasets.make_statements(40, 4).drop(columns=["defaulted", "sector"])
    last = frame.index[frame["period_end"] == frame["period_end"].max()]
    frame.loc[last[0], frame.select_dtypes("number").columns] *= 1e-6
    frame.loc[last[1:9], "net_income"] = -0.4 * frame["total_assets"]
    return frame


@pytest.mark.parametrize("limits", [True, False])
def test_held_out_grades_are_those_that_scoring_gives(borrowers, rate, limits):
    study = rate(borrowers, date="period_end", monotonic=None, limits=limits, classes=3)
    frame, data = study.data.frame, study.data
    early = frame["period_end"] < study.folds["cut"].max()
    model = clone(study.model).fit(frame[early], borrowers["rating"].loc[frame.index][early])
    scored = answer(model, data.table.loc[frame.index], limits=limits)
    assert (scored.floored[~early].sum() > 3) == (not scored.rated.all()) == limits

    rows = study.predictions.query("split == 'later_dates' and model == 'recommended'")
    table = scored.table.loc[rows["row"]]
    assert rows["rated"].tolist() == table["notch"].notna().tolist()
    assert rows["predicted"][rows["rated"]].tolist() == table["predicted"].dropna().tolist()
    actual = parse_ratings(borrowers["rating"])["rating"].cat.codes[table.index]
    errors = (table["notch"].cat.codes - actual)[table["notch"].notna()].abs()
    assert value(study, "later_dates", "recommended", "mean_notch_error") == pytest.approx(
        errors.mean()
    )
    told = {each.topic: each.text for each in summarize(study)}.get("Not rated", "")
    _, count, firms = study.details["not_rated"].query("model == 'recommended'").iloc[0, 1:]
    assert (f"did not rate {count} rows of {firms} firms" in told) == limits
