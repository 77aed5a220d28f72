"""Scoring makes credit sense: on the made-up files in samples/sense, and on simulated firms."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from creditrs import InputError, RatingModel, read_table, score_table
from creditrs.credit.items import ITEMS
from creditrs.credit.ratios import RATIOS
from creditrs.models.distress.baselines import LogisticDistressModel
from creditrs.models.rating.baselines import OrderedLogitModel
from creditrs.models.scoring.assessment import assess
from creditrs.models.scoring.moves import NO_MOVE, find_moves
from saved_models.make import fitted, panel
from small_models import statement_model, statements

SAMPLES = Path(__file__).with_name("samples") / "sense"


@cache
def model(monotonic="auto"):
    train = read_table(SAMPLES / "train.csv")
    model = RatingModel("Ticker", monotonic=monotonic, random_state=0, n_estimators=30)
    return model.fit(train, train["Rating"])


def scored(name, **settings):
    return score_table(model(), SAMPLES / f"{name}.csv", **settings)


@pytest.mark.parametrize("name", ["half_liquidity", "negative_ebitda"])
def test_worse_figures_improve_no_firm(name):
    before, after = scored("base"), scored(name)
    for column in ("expected_class", "expected_notch", "pd"):
        assert (after[column] >= before[column] - 1e-12).all()
    assert (after["notch"] >= before["notch"]).all()


def test_a_negative_denominator_is_told_as_such():
    scores = scored("negative_ebitda")
    reasons = scores.filter(like="reason_").stack()
    told = reasons[reasons.str.startswith("Debt/EBITDA")]
    assert len(told) > 20
    assert told.str.startswith("Debt/EBITDA is -1.5 (negative, which ranks worst): worsens").all()
    assert not scores["to_change"].str.contains("Debt/EBITDA (?:up|down)").any()


def test_a_column_in_millions_is_refused_until_the_user_insists():
    message = "'Market Cap' seems to be in another unit, 1,000,000 times too small.*check_units"
    with pytest.raises(InputError, match=message):
        scored("millions")
    with pytest.raises(InputError, match=message):
        model().predict(read_table(SAMPLES / "millions.csv"))
    assert scored("millions", check_units=False)["outside"].all()


@pytest.mark.parametrize(
    ("column", "factor", "told"),
    [("ROA", 0.01, "100 times too small"), ("Quick Ratio", 100, "100 times too large"),
     ("Market Cap", 1000, "1,000 times too large"), ("Market Cap", 1e-3, "1,000 times too small")],
)  # fmt: skip
def test_other_slips_of_unit_are_refused(column, factor, told):
    base = read_table(SAMPLES / "base.csv")
    with pytest.raises(InputError, match=f"{column}.*{told}"):
        score_table(model(), base.assign(**{column: base[column] * factor}), 0)


def test_one_row_in_another_unit_is_flagged():
    base, millions = (read_table(SAMPLES / f"{name}.csv") for name in ("base", "millions"))
    for table in (millions[:1], pd.concat([millions[:1], base[1:]])):
        why = score_table(model(), table, 0)["outside_why"]
        assert re.fullmatch(
            r"Market Cap is 28,910, where training had .*: check its unit", why.iloc[0]
        )
        assert (why[1:] == "").all()


def test_no_ordinary_portfolio_is_refused():
    train, rng = read_table(SAMPLES / "train.csv"), np.random.default_rng(0)
    groups = [rng.choice(len(train), size, replace=False) for size in (3, 4, 8, 30) * 25]
    groups += [train[name].argsort().to_numpy()[-80:] for name in ("ROA", "Debt/EBITDA")]
    groups += [np.flatnonzero(train["Rating"] == grade) for grade in train["Rating"].unique()]
    for rows in groups:
        assert len(model().read_rows(train.iloc[rows])) == len(rows)


def test_statements_of_small_firms_with_little_debt_are_not_refused():
    model, new = statement_model(), statements()[1]
    amounts = new.columns.intersection(ITEMS)
    small = new.assign(**{item: new[item] / 100 for item in amounts})
    small[new.filter(regex="debt|interest").columns] /= 50
    assert len(score_table(model, small, 0)) == len(new)
    with pytest.raises(InputError, match=r"1,000 times too small.*unit=1000"):
        score_table(model, new.assign(**{item: new[item] / 1000 for item in amounts}), 0)


def test_a_private_firm_is_flagged_and_gets_a_wider_range_and_no_merit():
    base, private = scored("base"), scored("private")
    assert private["outside_why"].str.contains("Market Cap, a main input, is missing").all()
    widths = [
        (s["worst_notch"].cat.codes - s["best_notch"].cat.codes).mean() for s in (base, private)
    ]
    assert widths[1] > widths[0]
    assert private["pd"].mean() > base["pd"].mean()
    assert private["expected_notch"].mean() > base["expected_notch"].mean()
    assert not private.filter(like="reason_").stack().str.contains("is missing: improves").any()


def test_a_gap_that_helped_in_training_is_no_reason():
    frame = pd.DataFrame({"x": np.tile([1.0, 2, 3, np.nan], 50)})
    gappy = LogisticDistressModel().fit(frame, (frame.index % 4 < 3) & (frame.index % 3 > 0))
    assert gappy.explain(frame)["x"][3] < -0.5
    assert score_table(gappy, frame)["reason_1"][3] == ""


@pytest.mark.parametrize("kind", ["signed", "unsigned", "distress"])
def test_advice_follows_the_signs_and_moves_only_what_a_firm_can(kind):
    read = assess(statement_model(kind), statements()[1])
    moves = find_moves(read.reasons, read.rows, read.latest, 3)
    moved = [(move.worse, *ratio) for move in moves for ratio in move.ratios]
    assert len(moved) > 40
    for worse, j, value, needed in moved:
        ratio = RATIOS[read.model.inputs_[j]]
        assert not (ratio.is_size or ratio.two_faced)
        rises = needed > read.sense.in_order(np.array(value), j)
        assert ratio.sign == (1 if rises ^ worse else -1)


def test_a_declared_ratio_scores_as_it_does_under_its_own_name():
    train, new = (read_table(SAMPLES / f"{name}.csv") for name in ("train", "base"))
    new.loc[::2, "Debt/EBITDA"] = -1.5
    coded = {"Debt/EBITDA": "x1"}
    declared = RatingModel(
        "Ticker", monotonic={"x1": "Debt/EBITDA"}, random_state=0, n_estimators=30
    ).fit(train.rename(columns=coded), train["Rating"])
    expected = score_table(model(), new, shocks={"Debt/EBITDA": -0.5})
    for shocked in ("x1", "Debt/EBITDA"):
        scores = score_table(declared, new.rename(columns=coded), shocks={shocked: -0.5})
        assert_frame_equal(scores.replace("x1", "Debt/EBITDA", regex=True), expected)
    assert expected["to_change"].str.contains("Debt/EBITDA turning positive").any()


def test_advice_ignores_a_fit_against_the_sign_and_what_is_given():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"roa": rng.normal(size=300), "Shares Outstanding": rng.lognormal(size=300)}
    )
    frame["region"] = frame["tier"] = rng.integers(4, size=300)
    backwards = LogisticDistressModel().fit(frame, frame.sum(axis=1) > 4)
    assert (score_table(backwards, frame)["to_change"] == NO_MOVE).all()


@cache
def by_agencies():
    rng = np.random.default_rng(0)
    agency = rng.choice(
        ["Egan-Jones", "Standard & Poor's Ratings", "Moody's"], 400, p=[0.5, 0.2, 0.3]
    )
    frame = pd.DataFrame({"x": rng.normal(size=400), "Rater": agency})
    kindness = frame["x"] + 2 * (agency == "Egan-Jones")
    return frame, OrderedLogitModel().fit(frame, np.where(kindness > 0.5, "A", "BB"))


def test_scoring_needs_no_agency_and_says_whose_scale_it_gives():
    frame, model = by_agencies()
    unrated, as_sp = frame[["x"]], frame.assign(Rater="Standard & Poor's Ratings")
    assert (model.predict_proba(unrated) == model.predict_proba(as_sp)).all()
    for same in (unrated, frame.assign(Rater=None), frame.assign(Rater="S&P")):
        assert_frame_equal(score_table(model, same), score_table(model, as_sp))
    scores = score_table(model, unrated)
    assert set(scores["scale"]) == {"S&P"}
    assert not scores["outside"].any()
    assert not scores.filter(like="reason_").stack().str.contains("Rater").any()
    kinder = score_table(model, unrated, agency="egan jones")
    assert set(kinder["scale"]) == {"Egan-Jones"}
    assert (kinder["pd"] < scores["pd"]).all()
    with pytest.raises(InputError, match="no ratings of Fitch"):
        score_table(model, unrated, agency="Fitch")


def test_a_model_of_wrds_labels_scores_its_mnemonics_but_not_another_unit():
    frame = panel()[["firm", "rating", *fitted("rating").profile_.numeric]]
    labels = {name: RATIOS[name].wrds for name in frame.columns[2:] if name in RATIOS}
    labelled = OrderedLogitModel("firm").fit(frame.rename(columns=labels), frame["rating"])
    assert len(labels) > 1
    assert (
        labelled.predict_proba(frame) == labelled.predict_proba(frame.rename(columns=labels))
    ).all()
    assert "Read as the same ratio" in score_table(labelled, frame, 0).attrs["notes"][0]
    name = next(iter(labels))
    with pytest.raises(InputError, match=rf"no column '{name}'.*'{name} \(%\)'"):
        fitted("rating").predict(panel().rename(columns={name: f"{name} (%)"}))


def test_a_word_for_no_figure_is_missing_in_a_file_of_one_row(tmp_path):
    header = "Ticker,Market Cap,Debt/EBITDA,Quick Ratio,ROA\n"
    for name, cell in (("word", "NEG"), ("blank", "")):
        (tmp_path / f"{name}.csv").write_text(f"{header}T1,2000000000,2.5,1.1,{cell}\n")
    assert_frame_equal(*(score_table(model(), tmp_path / f"{n}.csv") for n in ("word", "blank")))


@pytest.mark.parametrize("unnamed", [pd.Series.to_numpy, list, lambda s: s.rename("y")])
def test_the_target_is_no_input_however_it_is_passed(unnamed):
    frame = panel()
    assert "rating" not in OrderedLogitModel().fit(frame, unnamed(frame["rating"])).inputs_
    frame = frame.assign(failed=(frame.index % 4 == 0).astype(int))
    assert "failed" not in LogisticDistressModel().fit(frame, unnamed(frame["failed"] == 1)).inputs_
