import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pandas.testing import assert_frame_equal

from creditrs import InputError, drift_table, score_table
from creditrs.models.distress.baselines import LogisticDistressModel
from creditrs.models.graded import GradeModel
from creditrs.models.rating.baselines import ForestRatingModel
from creditrs.models.scoring import moves
from creditrs.models.scoring.assessment import assess, latest_rows
from creditrs.models.scoring.moves import NO_MOVE, find_moves
from saved_models.make import KINDS, fitted, panel


def predicted(model, frame):
    classes = model.predict(frame)
    return model.outcomes[classes.astype(int)] if classes.dtype == bool else classes.to_numpy()


@pytest.mark.parametrize("kind", KINDS)
def test_the_table_agrees_with_the_model(kind):
    model, frame = fitted(kind), panel()[:60]
    scores = score_table(model, frame, reasons=2)
    assert ("points" in scores) == ("scorecard" in kind)
    assert scores.columns.drop("points", errors="ignore")[:3].tolist() == [
        "firm",
        "date",
        "predicted",
    ]
    assert scores["predicted"].tolist() == predicted(model, frame).tolist()
    assert (scores.filter(regex="^p_").to_numpy() == model.predict_proba(frame)).all()
    assert not scores["outside"][frame.notna().all(axis=1)].any()
    unit = 0.01 if "p_downgrade" in scores else 1
    effects = model.explain(frame).drop(columns="base").abs() / unit
    scores, effects = (table[frame.notna().all(axis=1)] for table in (scores, effects))
    for reason, (_, sizes) in zip(scores["reason_1"], effects.iterrows(), strict=True):
        told = reason.startswith(f"{sizes.idxmax()} is ") and f"{sizes.max():.2f}" in reason
        assert told if sizes.max() >= 0.005 else reason == ""


@pytest.mark.parametrize("kind", ["rating", "forest-rating", "distress"])
def test_each_move_gives_its_outcome_when_made_by_hand(kind):
    model, frame = fitted(kind), panel()[:100].sample(frac=1, random_state=0, ignore_index=True)
    before, read = predicted(model, frame), assess(model, frame)
    found = find_moves(read.reasons, read.rows, latest_rows(read.rows), 3)
    assert len({move.row for move in found}) >= 8
    for row, _, _, outcome, ratios in found[:25]:
        moved = frame.copy()
        lasts = model.uses_history and isinstance(model, GradeModel)
        rows = frame["firm"] == frame["firm"][row] if lasts else frame.index == row
        for position, value, needed in ratios:
            name = model.inputs_[position]
            assert frame[name][row] == value
            bound = {"lower" if needed > value else "upper": needed}
            moved.loc[rows, name] = frame.loc[rows, name].clip(**bound)
        assert predicted(model, moved)[row] == outcome != before[row]


def test_a_known_threshold_is_found_and_told():
    debt = np.linspace(0, 1, 1001)
    frame = pd.DataFrame({"debt": debt, "flat": 1.0})
    model = LogisticDistressModel().fit(frame, debt > 0.7)
    scores = score_table(model, pd.DataFrame({"debt": [0.1, 0.9, np.nan], "flat": 1.0}))
    assert re.fullmatch(r"debt up from 0.1 to 0.71? gives distressed", scores["to_change"][0])
    assert re.fullmatch(r"debt down from 0.9 to 0.(69|7) gives healthy", scores["to_change"][1])
    assert scores["to_change"][2] == NO_MOVE
    assert scores["reason_1"][0].startswith("debt is 0.1 (low, percentile 10): lowers the log-odds")
    assert scores["reason_1"][1].startswith("debt is 0.9 (high, percentile 90): raises")
    assert (scores[["reason_2", "reason_3"]] == "").all(axis=None)


def test_ratios_move_together_where_none_is_enough():
    frame = pd.DataFrame(np.random.default_rng(0).random((500, 3)), columns=list("abc"))
    model = LogisticDistressModel().fit(frame, frame["a"] + frame["b"] - frame["c"] > 0.7)
    told = score_table(model, pd.DataFrame({"a": [0.1], "b": 0.1, "c": 0.9}))["to_change"][0]
    assert sorted(re.findall(r"(\w) (up|down)", told)) == [("a", "up"), ("b", "up"), ("c", "down")]
    assert (told.count(" and "), told.count("gives distressed")) == (2, 1)


def test_more_ratios_move_where_the_main_ones_are_not_enough():
    frame = pd.DataFrame(np.random.default_rng(0).random((500, 10))).add_prefix("r")
    model = LogisticDistressModel().fit(frame, frame.sum(axis=1) > 5)
    told = score_table(model, frame[:1] * 0 + 0.1)["to_change"][0]
    assert re.search(r"and 7 more ratios moved by up to (39|4[0-3]) percentiles gives dis", told)


def test_a_gap_and_a_level_can_be_reasons():
    frame = pd.DataFrame({"cash": np.tile([1, 1, 1, np.nan], 50), "sector": [*"aaaab"] * 40})
    model = LogisticDistressModel().fit(frame, frame["cash"].isna() | (frame["sector"] == "b"))
    scores = score_table(model, frame)
    assert scores["reason_1"][3].startswith("cash is missing: raises")
    assert scores["reason_1"][4].startswith("sector is b: raises")


def test_a_model_without_inputs_has_no_reasons():
    model = ForestRatingModel(columns=[]).fit(panel(), panel()["rating"])
    assert score_table(model, panel())[["reason_1", "to_change"]].eq(["", NO_MOVE]).all(axis=None)
    assert drift_table(model, panel()).empty


def test_only_latest_rows_are_searched_when_history_counts():
    frame = panel()
    latest = frame["date"] == frame.groupby("firm")["date"].transform("max")
    assert ((score_table(fitted("rating"), frame)["to_change"] != "") == latest).all()


def test_batches_index_headers_and_frame_library_do_not_matter(monkeypatch):
    model, frame = fitted("rating"), panel()[:50]
    expected = score_table(model, frame).iloc[:, 2:]
    monkeypatch.setattr(moves, "BATCH_ROWS", 16)
    shouted = frame.iloc[:, ::-1].rename(columns=str.upper).set_axis([7] * 50)
    for same in (shouted, pl.from_pandas(frame)):
        assert_frame_equal(score_table(model, same).iloc[:, 2:].set_axis(frame.index), expected)


def test_new_sectors_and_wild_values_are_scored_and_flagged():
    model, frame = fitted("rating"), panel()
    ratio = model.profile_.numeric[0]
    frame = frame.assign(**{"sector": "Rail", ratio: np.inf})
    scores = score_table(model, frame)
    assert scores["predicted"].notna().all()
    assert scores["outside_why"].str.contains(f"'Rail' was not seen in training; {ratio} is").all()
    assert set(drift_table(model, frame).query("drift == 'large'")["feature"]) == {"sector", ratio}


def test_many_rows_of_a_few_ordinary_firms_are_no_drift():
    frame = panel()
    few = frame[frame["firm"].isin(frame["firm"].unique()[:4])]
    drift = drift_table(fitted("rating"), pd.concat([few] * 20))
    assert drift["psi"].max() > 0.25
    assert (drift["drift"] == "none").all()


def test_bad_requests_name_the_cause():
    model = fitted("rating")
    with pytest.raises(InputError, match="no column 'sector'"):
        score_table(model, panel().drop(columns="sector"))
    with pytest.raises(InputError, match="no rows"):
        score_table(model, panel()[:0])
    with pytest.raises(InputError, match="0 to 20"):
        score_table(model, panel(), reasons=-1)
