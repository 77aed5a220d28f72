"""Inputs of pure noise score as chance, whatever leak is put beside them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.tree import DecisionTreeRegressor

from creditrs.credit.scales import NOTCHES
from creditrs.data.dataset import load_dataset
from creditrs.data.labels import ChangeTarget, RatingTarget
from creditrs.data.outcomes import DistressTarget
from creditrs.studies.engine.splits import make_folds

SAMPLES = Path(__file__).parent / "samples" / "labels"
RNG = np.random.default_rng(0)
N_FIRMS, YEARS = 300, np.arange(2010, 2015)
FIRM, YEAR = np.repeat(np.arange(N_FIRMS), len(YEARS)), np.tile(YEARS, N_FIRMS)
NOISE = pd.Series(RNG.normal(size=len(FIRM)))
BASE = pd.DataFrame({"firm": FIRM, "year": YEAR, "x": RNG.normal(size=len(FIRM))})
FAILS_IN = pd.Series(RNG.choice([2012, 2013, 2014, 2015, *[np.nan] * 8], N_FIRMS)[FIRM])
EVER, FLAG = FAILS_IN.notna(), pd.Series(RNG.random(len(FIRM)) < 0.3)
EQUITY = pd.Series(RNG.normal(0.5, size=len(FIRM)))
NOTCH = pd.Series(RNG.integers(16, size=len(FIRM)))

TARGETS = {
    "dates": (FAILS_IN, DistressTarget("y")),
    "states": (YEAR >= FAILS_IN, DistressTarget("y", 24, distressed=True)),
    "flags": (FLAG, DistressTarget("y")),
    "threshold": (EQUITY, DistressTarget("y", distressed="<=0")),
    "rating": (np.array(NOTCHES)[NOTCH], RatingTarget("y")),
}
LEAKS = [
    ("dates", "z", EVER.astype(int)),
    ("dates", "z", EVER ^ (FIRM % 50 == 0)),
    ("dates", "z", NOISE.where(EVER & (FIRM % 5 > 0))),
    ("dates", "costat", np.where(EVER | (FIRM % 4 == 0), "I", "A")),
    ("dates", "years to default", (FAILS_IN - YEAR).fillna(9) + NOISE / 9),
    ("states", "z", np.where(EVER, "gone", "here")),
    ("states", "z", (FAILS_IN - YEAR <= 2).astype(int)),
    ("flags", "state", np.where(FLAG, "a", "b")),
    ("flags", "z", NOISE.where(FLAG & (FIRM % 2 == 0) | (FIRM == 7))),
    ("flags", "z", NOISE.where(~FLAG & (FIRM % 5 > 0))),
    ("flags", "z", NOISE.abs().where(FLAG, 0)),
    ("flags", "z", NOISE.abs().where(FLAG, -1)),
    ("flags", "z", (20 * NOISE.abs()).round() + 100 * FLAG),
    ("flags", "current ratio", NOISE.where(FLAG)),
    ("flags", "ROA next year", NOISE - 2 * FLAG),
    ("threshold", "z", EQUITY * 1000),
    ("rating", "z", NOTCH + NOISE.round() / 2),
    ("rating", "z", np.exp(-NOTCH - NOISE / 2).where(FIRM % 3 > 0)),
    ("rating", "margin_t+1", NOISE * 3 - NOTCH),
]


def load(target, name, values, **options):
    labels, target = TARGETS[target]
    table = BASE.assign(y=labels, **{name: values})
    return load_dataset(table, target, firm="firm", date="year", **options)


def skill(data):
    """The rank correlation of a tree's predictions with the target, on unseen firms."""
    inputs = pd.get_dummies(data.frame[data.inputs])
    target = data.target.cat.codes if data.target.dtype == "category" else data.target
    train = data.frame["firm"] < N_FIRMS / 2
    tree = DecisionTreeRegressor(min_samples_leaf=20, random_state=0).fit(
        inputs[train], target[train]
    )
    return spearmanr(tree.predict(inputs[~train]), target[~train]).statistic


@pytest.mark.parametrize(("target", "name", "values"), LEAKS)
def test_noise_with_a_leak_scores_as_chance(target, name, values):
    data = load(target, name, values)
    assert data.inputs == ["x"]
    assert abs(skill(data)) < 0.15
    assert skill(load(target, name, values, keep=[name])) > 0.3


@pytest.mark.parametrize(
    ("target", "name", "values"),
    [
        ("rating", "Debt/EBITDA", NOTCH + NOISE / 100),
        ("rating", "z", NOTCH + 3 * NOISE),
        ("rating", "debt due next year", NOISE),
        ("flags", "z", FLAG + NOISE / 100),
        ("flags", "z", NOISE.where(RNG.random(len(FIRM)) < np.where(FLAG, 0.4, 0.95))),
        ("flags", "z", NOISE.where(FIRM == 3)),
        ("flags", "days past due", (30 * NOISE.abs()).round().where(FLAG | (FIRM % 9 == 0), 0)),
        ("dates", "prior default", (FIRM % 3 == 0).astype(int)),
    ],
)
def test_honest_inputs_stay(target, name, values):
    assert name in load(target, name, values).inputs


@pytest.mark.parametrize(
    ("file", "target", "options", "leak"),
    [
        ("ever_failed", DistressTarget("bankruptcy_date"), {"date": "year"}, "bankrupt"),
        ("outcome_year", DistressTarget("Emerge"), {}, "YearEmerged"),
        ("rating_copy", RatingTarget("rating"), {}, "composite"),
    ],
)
def test_samples(file, target, options, leak):
    data = load_dataset(SAMPLES / f"{file}.csv", target, firm="firm", **options)
    assert data.excluded.query("kind == 'column'")["name"].tolist() == [leak]


def test_a_rare_event_in_a_large_table():
    fails = np.arange(100_000) % 5000 == 0
    noise = np.random.default_rng(0).normal(size=len(fails))
    table = pd.DataFrame({"y": fails, "x": noise, "z": np.where(fails, noise, np.nan)})
    assert load_dataset(table, DistressTarget("y")).inputs == ["x"]


def test_columns_for_years_after_the_labels_dates():
    table = BASE.assign(y=FLAG, year=2012, **{f"roa {year}": NOISE + year for year in YEARS})
    data = load_dataset(table, DistressTarget("y"), date="year")
    assert data.inputs == ["x", "roa 2010", "roa 2011", "roa 2012"]


def splits(data):
    firms, target = pd.factorize(data.frame["firm"])[0], pd.factorize(data.target)[0]
    folds, _ = make_folds(firms, target, data.frame["year"], data.label_dates)
    return {fold.split for fold in folds}


def test_labels_set_afterwards_give_no_test_on_later_dates():
    roles = {"firm": "firm", "date": "year"}
    failed = load_dataset(SAMPLES / "constant_label.csv", DistressTarget("status"), **roles)
    rated = load_dataset(BASE.assign(y=np.array(NOTCHES)[FIRM % 9]), RatingTarget("y"), **roles)
    for data in (failed, rated):
        assert splits(data) == {"new_firms", "random_rows"}
        assert "set afterwards" in data.notes[-1]
    for target in ("flags", "rating"):
        assert "later_dates" in splits(load(target, "z", NOISE))


def test_whole_amounts_are_no_identifiers():
    amounts = np.random.default_rng(0).choice(np.arange(100_000, 999_999), 200, replace=False)
    table = pd.DataFrame(
        {
            "y": FLAG[:200],
            "Revenue": np.sort(amounts),
            "Produktion": amounts,
            "ref": np.sort(amounts),
        }
    )
    assert load_dataset(table, DistressTarget("y")).inputs == ["Revenue", "Produktion"]


@pytest.mark.parametrize("target", [ChangeTarget("y", 12), RatingTarget("y", 12)])
def test_the_coming_move_of_a_rating_is_no_input(target):
    steps = RNG.choice([-1, 0, 0, 0, 1], (N_FIRMS, len(YEARS)))
    past, coming = steps.ravel(), np.roll(steps, -1, axis=1).ravel()
    notches = 5 + FIRM % 8 + steps.cumsum(axis=1).ravel()
    outlook = np.where((coming > 0) & (FIRM % 3 > 0) | (FIRM % 11 == 0), "negative", "stable")
    table = BASE.assign(y=np.array(NOTCHES)[notches], past=past, outlook=outlook)
    table = table.assign(a=(coming > 0).astype(int), b=coming)
    data = load_dataset(table, target, firm="firm", date="year")
    assert data.inputs == ["x", "past", "outlook"]
