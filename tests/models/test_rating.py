"""What every rating model promises."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GroupKFold, cross_val_score

from creditrs import InputError, RatingModel
from creditrs.datasets import make_rating_panel
from creditrs.models.rating.baselines import ForestRatingModel, MajorityModel, OrderedLogitModel

RATIOS = ["debt_at", "de_ratio", "intcov", "cash_debt", "npm", "roa", "bm", "divyield"]
BANDS = ["AAA-AA", "A", "BBB", "BB", "B-D"]
PANEL = make_rating_panel(40, 8)
FRAME, RATINGS = PANEL[["firm", "date", "sector", *RATIOS]], PANEL["rating"]
KINDS = [RatingModel, ForestRatingModel, OrderedLogitModel, MajorityModel]


def build(kind=RatingModel, **options):
    trees = {"n_estimators": 12} if kind in (RatingModel, ForestRatingModel) else {}
    roles = {"firm": "firm", "date": "date", "classes": "bands", "random_state": 0}
    return kind(**roles | trees | options)


@pytest.fixture(scope="module", params=KINDS)
def model(request):
    return build(request.param).fit(FRAME, RATINGS)


def test_outputs_agree_with_each_other(model):
    frame = FRAME.set_axis(FRAME.index[::-1] // 2)
    chances, graded = model.predict_proba(frame), model.grade(frame)
    assert_allclose(chances.sum(axis=1), 1)
    assert graded["predicted"].dtype == pd.CategoricalDtype(BANDS, ordered=True)
    assert graded["predicted"].equals(model.predict(frame))
    assert graded.index.equals(frame.index)
    assert_allclose(model.expected_class(frame), chances @ np.arange(5))
    assert_array_equal(graded[[f"p_{band}" for band in BANDS]], chances)
    assert ((graded.best <= graded.predicted) & (graded.predicted <= graded.worst)).all()
    wider = model.predict_range(frame, coverage=0.99)
    assert ((wider.best <= graded.best) & (graded.worst <= wider.worst)).all()


def test_explanations_add_up_among_the_users_columns(model):
    parts = model.explain(FRAME)
    assert list(parts) == ["base", "sector", *RATIOS]
    assert parts["base"].nunique() == 1
    assert_allclose(parts.sum(axis=1), model.expected_class(FRAME), atol=1e-10)


def test_only_the_firms_earlier_rows_count(model):
    twins = pd.concat([FRAME, FRAME.iloc[::7].assign(npm=9.0)], ignore_index=True)
    chances = model.predict_proba(twins)
    shuffled = twins.sample(frac=1, random_state=0)
    assert_array_equal(model.predict_proba(shuffled[twins.columns[::-1]]), chances[shuffled.index])
    for at in (0, 5, 14, len(twins) - 3):
        row = twins.loc[at]
        past = twins[((twins.firm == row.firm) & (twins.date < row.date)) | (twins.index == at)]
        assert_array_equal(model.predict_proba(past)[past.index == at][0], chances[at])


def test_polars_frames_and_text_dates_give_the_same(model):
    table = pl.from_pandas(FRAME.assign(date=FRAME.date.dt.strftime("%d/%m/%Y")))
    refitted = clone(model).fit(table, pl.Series(RATINGS.tolist()))
    assert_array_equal(refitted.predict_proba(table), model.predict_proba(FRAME))


def test_odd_rows_at_prediction(model):
    odd = FRAME.head(4).assign(sector="Shipping", npm=[np.inf, -np.inf, 1e308, np.nan], bm=None)
    assert_allclose(model.predict_proba(odd).sum(axis=1), 1)
    assert_allclose(model.explain(odd).sum(axis=1), model.expected_class(odd), atol=1e-10)
    assert model.grade(FRAME.head(0)).empty
    assert model.explain(FRAME.head(0)).empty
    with pytest.raises(InputError, match="no column 'npm', 'bm'"):
        model.predict(FRAME.drop(columns=["npm", "bm"]))
    with pytest.raises(InputError, match=r"'roa'.*'high'"):
        model.predict(FRAME.assign(roa="high"))


def test_clone_pickle_and_cross_validation(model):
    copy = pickle.loads(pickle.dumps(model))
    assert_array_equal(copy.predict_proba(FRAME), model.predict_proba(FRAME))
    with pytest.raises(NotFittedError):
        clone(model).predict(FRAME)
    scores = cross_val_score(model, FRAME, RATINGS, groups=FRAME.firm, cv=GroupKFold(2))
    assert (scores > (0.1 if type(model) is MajorityModel else 0.35)).all()


@pytest.mark.parametrize("kind", KINDS)
def test_unseen_classes_keep_their_column(kind):
    middle = RATINGS.isin(["A", "BBB", "BBB-", "BB"])
    fitted = build(kind, classes="notches").fit(FRAME[middle], RATINGS[middle])
    chances = pd.DataFrame(fitted.predict_proba(FRAME), columns=fitted.classes_)
    assert chances.shape[1] == 22
    assert list(chances.columns[chances.any()]) == ["A", "BBB", "BBB-", "BB"]


def test_names_dates_and_the_target_are_no_inputs():
    table = PANEL[[*FRAME, "rating"]].assign(name=FRAME.firm + " Inc.", filed=FRAME.date)
    assert build(MajorityModel).fit(table, table["rating"]).inputs_ == ["sector", *RATIOS]


def test_the_order_of_day_and_month_is_remembered():
    days = FRAME.date.where(FRAME.index > 7, FRAME.date - pd.offsets.MonthBegin(1))
    fitted = build().fit(FRAME.assign(date=days.dt.strftime("%d/%m/%Y")), RATINGS)
    early = FRAME.assign(date=days).head(8)
    unclear = early.assign(date=early.date.dt.strftime("%d/%m/%Y"))
    assert_array_equal(fitted.predict_proba(unclear), fitted.predict_proba(early))


def test_an_internal_scale():
    grades = RATINGS.str.count("A").rsub(3)
    fitted = build(classes="notches", scale=[0, 1, 2, 3]).fit(FRAME, grades)
    assert fitted.classes_.tolist() == ["0", "1", "2", "3"]
    assert fitted.score(FRAME, grades) > grades.value_counts(normalize=True).max()


def test_a_forest_on_chosen_columns():
    chosen = build(ForestRatingModel, columns=["npm", "sector"]).fit(FRAME, RATINGS)
    assert list(chosen.explain(FRAME[["sector", "npm"]])) == ["base", "npm", "sector"]
    empty = build(ForestRatingModel, columns=[]).fit(FRAME, RATINGS)
    majority = build(MajorityModel).fit(FRAME, RATINGS)
    assert empty.grade(FRAME).equals(majority.grade(FRAME))


@pytest.mark.parametrize(
    ("options", "frame", "ratings", "message"),
    [
        ({}, FRAME, ["BBB"] * len(FRAME), "only one class"),
        ({}, FRAME, RATINGS[1:], "one target value for each row"),
        ({}, FRAME.head(0), RATINGS[:0], "no rows"),
        ({}, FRAME.to_numpy(), RATINGS, "pandas or polars"),
        ({}, FRAME[["firm", "date"]], RATINGS, "no inputs"),
        ({}, FRAME.assign(firm=FRAME.index % 3), RATINGS, "Only 3 firms"),
        ({}, FRAME.rename(columns={"npm": "roa"}), RATINGS, "Two columns are named 'roa'"),
        ({"firm": "firms"}, FRAME, RATINGS, "no column 'firms'.*'firm'"),
        ({"monotonic": {"debt_a": -1}}, FRAME, RATINGS, "Did you mean 'debt_at'"),
        ({"monotonic": {"sector": 1}}, FRAME, RATINGS, "numeric inputs"),
        ({"monotonic": {"npm": "up"}}, FRAME, RATINGS, r"Give \+1"),
        ({"n_estimators": 0}, FRAME, RATINGS, "n_estimators"),
    ],
)
def test_bad_input_is_named(options, frame, ratings, message):
    with pytest.raises(ValueError, match=message):
        build(**options).fit(frame, ratings)
