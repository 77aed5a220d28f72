import numpy as np
import pandas as pd
import pytest

from creditrs import InputError
from creditrs.studies.engine.splits import SPLITS, link_repeats, make_folds


@pytest.fixture
def panel():
    firms = np.repeat(np.arange(40), 12)
    dates = pd.Series(np.tile(pd.date_range("2010-03-31", periods=12, freq="QE"), 40))
    return firms, firms % 4, dates


def of(folds, split):
    return [fold for fold in folds if fold.split == split]


def test_each_firm_is_held_out_once_and_whole(panel):
    firms = panel[0]
    folds = of(make_folds(*panel)[0], "new_firms")
    assert len(folds) == 5
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(firms)))
    for fold in folds:
        assert len(fold.train) + len(fold.test) == len(firms)
        assert not set(firms[fold.train]) & set(firms[fold.test])


def test_the_latest_quarter_of_rows_is_cut_between_dates(panel):
    dates = panel[2]
    (fold,) = of(make_folds(*panel)[0], "later_dates")
    assert len(fold.test) == len(dates) / 4
    assert dates[fold.train].max() < fold.cut == dates[fold.test].min()


def test_training_labels_are_dated_before_the_cut(panel):
    firms, _, dates = panel
    known = dates + pd.offsets.QuarterEnd(2)
    folds, _ = make_folds(*panel, known)
    for fold in of(folds, "later_dates") + of(folds, "new_firms_later_dates"):
        assert known[fold.train].max() == fold.cut - pd.offsets.QuarterEnd(1)
    for fold in of(folds, "new_firms_later_dates"):
        assert not set(firms[fold.train]) & set(firms[fold.test])


def test_two_firms_of_a_rare_class_never_share_a_fold():
    firms, target = np.arange(33), np.r_[1, 1, np.zeros(31, int)]
    for seed in range(20):
        folds, _ = make_folds(firms, target, splits=("new_firms",), seed=seed)
        assert max(target[fold.test].sum() for fold in folds) == 1


def test_repeats_deal_the_firms_anew(panel):
    folds = of(make_folds(*panel, repeats=3)[0], "new_firms")
    assert [fold.number for fold in folds] == list(range(15))
    assert len({fold.test.tobytes() for fold in folds}) == 15


def test_a_split_that_the_data_cannot_give_is_explained(panel):
    firms, target, dates = panel
    assert {fold.split for fold in make_folds(*panel)[0]} == set(SPLITS)
    folds, notes = make_folds(firms, target, pd.Series(dates[0], dates.index))
    assert {fold.split for fold in folds} == {"new_firms", "random_rows"}
    assert "one date" in notes[0]
    _, notes = make_folds(firms, (dates > "2012-06").to_numpy(int), dates)
    assert "one class" in notes[0]


def test_too_little_data_is_refused():
    with pytest.raises(InputError, match=r"at least 10 different firms.*hold 9"):
        make_folds(np.repeat(np.arange(9), 5), np.arange(45) % 2)
    with pytest.raises(InputError, match="one class"):
        make_folds(np.arange(20), np.r_[1, np.zeros(19, int)])


def test_firms_that_share_figures_are_linked_through_each_other():
    inputs = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 5)))
    inputs["agency"] = [f"agency {row}" for row in range(60)]
    inputs.iloc[[2, 4], :5] = inputs.iloc[[1, 3], :5].to_numpy()
    groups = link_repeats(np.arange(60) // 2, inputs)
    assert len(set(groups[:6])) == 1
    assert len(set(groups)) == 28


def test_rows_that_agree_by_chance_link_nothing():
    rng = np.random.default_rng(0)
    firms = np.arange(400) // 4
    coarse = pd.DataFrame(rng.integers(3, size=(400, 5)))
    assert (link_repeats(firms, coarse) == firms).all()
    market = pd.DataFrame(rng.normal(size=(40, 6))[np.arange(400) % 40])
    ratios = pd.DataFrame(rng.normal(size=(400, 10)), columns=range(6, 16))
    ratios[::7] = np.nan
    assert (link_repeats(firms, market.join(ratios)) == firms).all()
