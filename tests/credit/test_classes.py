from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from creditrs import InputError
from creditrs.credit.classes import RatingClasses
from creditrs.credit.scales import NOTCHES


@given(st.lists(st.integers(0, 30), min_size=8, max_size=8), st.integers(2, 5))
def test_balanced_classes_are_the_most_even(extra, n_classes):
    counts = np.array(extra) + 1
    ratings = np.repeat(NOTCHES[6:14], counts)
    sizes = RatingClasses.fit(ratings, n_classes).transform(ratings).value_counts()
    # The fifth of these notches is BB+.
    allowed = [cuts for cuts in combinations(range(1, 8), n_classes - 1) if 4 in cuts]
    assert (sizes**2).sum() == min((np.add.reduceat(counts, [0, *c]) ** 2).sum() for c in allowed)


def test_unseen_notches_stay_on_their_side_of_investment_grade():
    classes = RatingClasses.fit(["A", "B"] * 3)
    assert classes.transform(["BBB-", "BB+"]).tolist() == ["AAA-BBB", "BB-D"]


def test_named_divisions():
    bands = RatingClasses.fit(["A"], "bands")
    assert (bands.labels, bands.step) == (["AAA-AA", "A", "BBB", "BB", "B-D"], "class")
    assert bands.transform(["Aa3", "A+", "SD", "NR"]).cat.codes.tolist() == [0, 1, 4, -1]
    notches = RatingClasses.fit(["A"], "notches")
    assert (notches.labels, notches.step) == (list(NOTCHES), "notch")
    assert RatingClasses.fit(["A"], ["Baa3", "A"]).labels == ["AAA to A", "A- to BBB-", "BB+ to D"]


def test_own_scale():
    classes = RatingClasses.fit([1, 2, 3, 4], 2, scale=[4, 3, 2, 1])
    assert classes.transform(["4", 1.0]).tolist() == ["4 to 3", "2 to 1"]


@pytest.mark.parametrize("classes", [1, "many", ["Z"], [], 2.5, True])
def test_bad_classes(classes):
    with pytest.raises(InputError, match="worst"):
        RatingClasses.fit(["A", "B"], classes)


def test_one_class():
    with pytest.raises(InputError, match="only one class"):
        RatingClasses.fit(["A", "A2"])
