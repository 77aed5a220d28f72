"""A researcher's own models, the one rule that all are judged by, and what a failure costs."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import creditrs
import small_studies
from creditrs import InputError
from creditrs.models.rating.baselines import OrderedLogitModel
from creditrs.report import summarize
from creditrs.studies import diagnostics
from creditrs.studies.engine.rivals import _chances
from creditrs.studies.rating.design import RatingDesign

EXAMPLES = Path(__file__).parents[2] / "examples"
QUICK = {"quick": True, "n_jobs": 2}


class Broken(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        raise RuntimeError("out of order")

    def predict(self, X):
        raise NotImplementedError


def firms(count=90):
    """One row a firm, with gaps, an infinity and a column of text."""
    frame = small_studies.panel(count, 1).drop(columns="date")
    frame.loc[::7, small_studies.SCRIPT] = np.nan
    frame.loc[3, small_studies.KOREAN] = np.inf
    return frame


BY_NAME = make_pipeline(
    make_column_transformer((SimpleImputer(), [small_studies.CHINESE])), LogisticRegression()
)


@pytest.fixture(scope="module")
def contest():
    rivals = {
        "logit": LogisticRegression(),
        "by name": BY_NAME,
        "margins only": LinearSVC(),
        "tree": DecisionTreeClassifier(max_features=1),
        "broken": Broken(),
    }
    return creditrs.rating_study(firms(), "rating", firm="firm", rivals=rivals, **QUICK)


def test_a_rival_is_fitted_on_each_folds_training_rows_and_gives_its_median(contest):
    rows = diagnostics.held_out(contest, model="by name")
    frame, codes = contest.data.frame, contest.data.target.cat.codes
    for _, fold in rows.groupby("fold"):
        train = ~frame.index.isin(fold["row"])
        chances = (
            clone(BY_NAME).fit(frame[train], codes[train]).predict_proba(frame.loc[fold["row"]])
        )
        np.testing.assert_allclose(fold.filter(like="p_"), chances, atol=1e-6)
        assert fold["predicted"].cat.codes.tolist() == (chances.cumsum(1) < 0.5).sum(1).tolist()


def test_rivals_are_in_every_table_and_in_the_report(contest):
    scores = contest.metrics.query("split == 'new_firms'").pivot(index="model", columns="metric")
    errors = scores["value"][["mean_class_error", "mean_notch_error"]]
    for name in ("logit", "by name", "margins only"):
        assert (errors.loc[name] < 0.8 * errors.loc["majority"]).all()
    for table in (contest.comparisons, contest.mcnemar, contest.calibration):
        assert "tree" in set(table["model"])
    assert "margins only" in {each.topic: each.text for each in summarize(contest)}["Rivals"]
    assert "LinearSVC()" in contest.to_html()


def test_a_rival_that_fails_costs_its_own_row(contest):
    assert "broken" not in set(contest.metrics["model"])
    (note,) = (note for note in contest.notes if "broken" in note)
    assert "RuntimeError: out of order" in note


def test_a_rival_without_a_seed_gets_the_studys(contest):
    rivals = {"tree": DecisionTreeClassifier(max_features=1)}
    again = creditrs.rating_study(
        firms(), "rating", firm="firm", rivals=rivals, quick=True, n_jobs=1
    )
    pd.testing.assert_frame_equal(
        *(diagnostics.held_out(s, model="tree") for s in (contest, again))
    )


@pytest.mark.parametrize("cv", [None, GroupKFold(3)])
def test_a_rival_that_tunes_itself_does_so_on_unseen_firms(cv):
    """Among rows dealt at random, the nearest neighbour would be the firm itself."""
    rng = np.random.default_rng(0)
    firm, labels = np.tile(np.arange(60), 5), np.tile(rng.integers(2, size=60), 5)
    inputs = rng.normal(size=(60, 3))[firm]
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1]}, cv=cv)
    _chances(search, inputs, labels, firm, inputs)
    assert search.best_score_ < 0.7


def test_a_rival_in_a_distress_study_is_called_at_the_same_cut_off():
    frame = firms(150).drop(columns=["firm", "sector"])
    frame["failed"] = frame.pop("rating") == "B"
    steps = QuantileTransformer(n_quantiles=20), creditrs.Isomap(12, 3), creditrs.RVMClassifier()
    rivals = {"isomap-12": make_pipeline(*steps)}
    study = creditrs.distress_study(frame, "failed", cost_ratio=3, rivals=rivals, **QUICK)
    rows = diagnostics.held_out(study, model="isomap-12")
    assert ((rows["predicted"] == "distressed") == (rows["p_distressed"] > 0.25)).all()
    assert study.metrics.query("model == 'isomap-12' and metric == 'auc'")["value"].item() > 0.7


def test_a_rival_in_a_change_study_sees_the_rating_in_force():
    only_rating = make_pipeline(
        make_column_transformer(("passthrough", ["rating"])), LogisticRegression()
    )
    options = {"model": "migration", "monotonic": None, "rivals": {"reversion": only_rating}}
    study = creditrs.change_study(small_studies.panel(), "rating", **small_studies.ROLES, **options)
    rows = diagnostics.held_out(study, model="reversion")
    notches = study.data.frame["rating"].cat.codes[rows["row"]]
    assert np.corrcoef(notches, rows["p_downgrade"])[0, 1] < -0.9


def test_the_scorecards_totals_give_the_grades_that_it_gives():
    study = creditrs.rating_study(firms(), "rating", firm="firm", model="scorecard", **QUICK)
    totals, scores = (
        study.details["scorecard_totals"],
        creditrs.score_table(study.model, firms(), 0, limits=False),
    )
    looked_up = totals["grade"][totals["points"].searchsorted(scores["points"], "right") - 1]
    assert looked_up.tolist() == scores["notch"].tolist()
    assert "What the total means" in study.to_html()


@pytest.mark.parametrize(
    ("rivals", "message"),
    [
        ([DummyClassifier()], "a name"),
        ({"forest": DummyClassifier()}, "no model has"),
        ({"class": DummyClassifier}, "instance"),
        ({"regressor": LinearRegression()}, "classifier"),
    ],
)
def test_what_is_no_rival_is_refused_before_any_work(rivals, message):
    with pytest.raises(InputError, match=message):
        creditrs.rating_study("no such file.csv", "rating", rivals=rivals)


def test_on_random_ratings_the_model_has_no_edge_over_the_ordered_logit():
    """Against the logit's likeliest class it would have one, from the rule of answering alone."""
    fair, unfair = [], []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.normal(size=(250, 2)), columns=["a", "b"])
        frame["rating"] = rng.choice(small_studies.GRADES, len(frame))
        study = creditrs.rating_study(frame, "rating", **QUICK)
        table = study.predictions
        medians = (table.filter(like="p_").cumsum(axis=1) < 0.5).sum(axis=1)
        assert table["predicted"].cat.codes.tolist() == medians.tolist()
        ours, logit = (
            diagnostics.held_out(study, model=m) for m in ("recommended", "ordered-logit")
        )
        actual, likeliest = ours["actual"].cat.codes, logit.filter(like="p_").to_numpy().argmax(1)
        calls = ours["predicted"].cat.codes, logit["predicted"].cat.codes, likeliest
        errors = [(each - actual).abs().mean() for each in calls]
        fair.append(errors[1] - errors[0])
        unfair.append(errors[2] - errors[0])
        found = {each.topic: each.text for each in summarize(study)}
        assert "No clear skill" in found
        assert "clearly beat" not in found["Against baselines"]
    assert abs(np.mean(fair)) < 0.04
    assert np.mean(unfair) > 0.2


def failing(method, when):
    def patched(self, *arguments):
        if when(self, *arguments):
            raise np.linalg.LinAlgError("singular")
        return method(self, *arguments)

    return patched


@pytest.mark.parametrize("saved", ["ordered-logit", "majority"])
def test_a_fold_that_fails_costs_the_model_or_if_that_is_saved_the_fold(monkeypatch, saved):
    def when(design, models, frame, fold):
        in_fold = (fold.split, fold.number) == ("new_firms", 2)
        return in_fold and any(type(model) is OrderedLogitModel for model in models)

    monkeypatch.setattr(RatingDesign, "fit", failing(RatingDesign.fit, when))
    study = creditrs.rating_study(firms(40), "rating", firm="firm", model=saved, **QUICK)
    folds = study.predictions.query("split == 'new_firms'").groupby("model")["fold"].nunique()
    assert set(folds) == {4 if saved == "ordered-logit" else 5}
    assert ("ordered-logit" in folds) == (saved == "ordered-logit")
    assert "ordered-logit failed in 1 of the folds" in " ".join(study.notes)
    assert "LinAlgError: singular" in study.to_html()


def test_a_group_that_fails_costs_its_own_rows(monkeypatch):
    frame, (lost, kept) = firms(50), small_studies.SECTORS
    first = frame.index[frame["sector"] == lost][0]
    patched = failing(RatingDesign.final_model, lambda design: first in design.data.frame.index)
    monkeypatch.setattr(RatingDesign, "final_model", patched)
    study = creditrs.rating_study(frame, "rating", firm="firm", by="sector", **QUICK)
    assert list(study.groups) == [kept]
    assert f"sector {lost} was not studied. LinAlgError: singular." in study.notes
    assert (study.excluded["kind"] == "row").sum() == len(study.data.frame) == 25


def test_the_rating_paper_prints_the_scenarios_by_sector(tmp_path, capsys):
    firms(50).replace(
        {"sector": dict(zip(small_studies.SECTORS, ["air", "oil"], strict=True))}
    ).to_csv(tmp_path / "own.csv", index=False)
    main = runpy.run_path(EXAMPLES / "rating_paper.py")["main"]
    main([str(tmp_path / "own.csv"), "--rating", "rating", "--firm", "firm", "--quick"])
    lines = capsys.readouterr().out.split("Accuracy in %, new_firms\n")[1].splitlines()
    assert lines[0].split() == ["air", "oil"]
    assert [line.split()[0] for line in lines[2:6]] == [
        "permutation",
        "null",
        "union",
        "intersection",
    ]


def test_the_distress_paper_prints_three_classifiers_errors(capsys):
    runpy.run_path(EXAMPLES / "distress_paper.py")["main"](["--quick"])
    rows = [line.split() for line in capsys.readouterr().out.splitlines() if "VM" in line]
    assert [row[0] for row in rows] == ["Isomap-RVM", "Isomap-SVM", "PCA-RVM"] * 2
    for _, missed, alarmed, total, *_ in rows:
        assert float(total) == pytest.approx(0.25 * float(missed) + 0.75 * float(alarmed), abs=0.15)
