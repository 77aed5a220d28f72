"""Each test against its published value, and against its own level on simulated portfolios."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from creditrs.ranking import auc, placements
from creditrs.studies.validation import calibration
from creditrs.studies.validation.against_defaults import cap_curve
from creditrs.studies.validation.calibration import delong
from creditrs.studies.validation.stability import bandwidths, herfindahl
from creditrs.studies.validation.verdicts import two_sided

# The aSAH data of Turck et al. 2010, as R's pROC has it: s100b in hundredths, by outcome and wfns.
ASAH = {
    (False, 1): "4 4 4 4 5 5 6 6 7 7 7 7 8 8 8 8 9 9 9 9 10 10 10 10 11 11 13 13 14 14 14 15 16 18 "
    "19 48 50",
    (False, 2): "4 7 8 8 9 9 10 10 10 11 11 13 14 15 15 15 16 17 19 43",
    (False, 3): "5 7 33",
    (False, 4): "16 17 28 32 34 38 45 47",
    (False, 5): "24 46 47 50",
    (True, 1): "7 8",
    (True, 2): "7 7 9 9 10 10 11 14 25 30 41 58",
    (True, 3): "13",
    (True, 4): "13 16 23 26 27 48 71 96",
    (True, 5): "3 12 22 32 33 35 44 44 49 52 56 70 71 74 77 82 86 207",
}


def test_the_backtest_sample_gives_its_reference_values(public_data):
    table = pd.read_csv(public_data / "pd_backtest.csv")
    grades = table.groupby("ratings")
    counts = grades.size(), grades["default_flag"].sum(), grades["predicted_pd"].mean()
    counts = [each.to_numpy() for each in counts]
    assert calibration.jeffreys(*counts) == pytest.approx([0.01995857, 0.84955196, 0.59864873])
    assert calibration.binomial(*counts) == pytest.approx([0.02389227, 0.86744061, 0.66055279])
    assert calibration.hosmer_lemeshow(*counts) == pytest.approx((5.644444, 0.13025), abs=1e-5)
    rows = table["default_flag"].to_numpy(), table["predicted_pd"].to_numpy()
    assert calibration.spiegelhalter(*rows).statistic == pytest.approx(1.268014, abs=1e-6)


@pytest.mark.parametrize(
    ("defaults", "percent"),
    [([0, 0, 0], [0.2874, 0.3284, 0.7646]), ([0, 2, 1], [0.8332, 0.9519, 1.2903])],
)
def test_prudent_bounds_are_pluto_and_tasches(defaults, percent):
    bounds = calibration.prudent_bounds([100, 400, 300], defaults, 0.9)
    assert 100 * bounds == pytest.approx(percent, abs=5e-5)


def test_a_grade_in_which_all_defaulted_is_bounded_by_one():
    assert calibration.prudent_bounds([50, 3], [0, 3], 0.9)[1] == 1


@pytest.mark.parametrize(
    ("chance", "critical"), [(0.01, [19, 35, 49, 63, 77]), (0.05, [68, 128, 172, 212, 252])]
)
def test_critical_defaults_are_those_of_working_paper_14(chance, critical):
    for correlation, count in zip([0, 0.05, 0.1, 0.15, 0.2], critical, strict=True):
        below, at = calibration.binomial(1000, [count - 1, count], chance, correlation)
        assert below > 0.01 >= at


def test_delongs_paired_test_agrees_with_proc():
    rows = [(*key, int(value)) for key, values in ASAH.items() for value in values.split()]
    poor, wfns, s100b = map(np.array, zip(*rows, strict=True))
    first, second = (placements(risk, poor) for risk in (wfns, s100b))
    assert first[poor].mean() == auc(wfns, poor) == pytest.approx(roc_auc_score(poor, wfns))
    lead = delong(first - second, poor, np.arange(len(poor)))
    assert two_sided(*lead) == pytest.approx((2.208984, 0.027176), abs=1e-6)


def test_repeating_a_firms_rows_does_not_narrow_the_auc():
    rng = np.random.default_rng(0)
    risk, defaulted, firms = rng.normal(size=300), rng.random(300) < 0.2, np.arange(300)
    once = delong(placements(risk, defaulted), defaulted, firms)
    risk, defaulted, firms = (np.repeat(each, 4) for each in (risk, defaulted, firms))
    assert delong(placements(risk, defaulted), defaulted, firms) == pytest.approx(once)


def test_the_cap_curves_area_gives_the_accuracy_ratio():
    rng = np.random.default_rng(1)
    risk = rng.integers(8, size=500)
    defaulted = rng.random(500) < risk / 20
    curve = cap_curve(risk, defaulted)
    ratio = (np.trapezoid(curve["defaults"], curve["rows"]) - 0.5) / (0.5 - defaulted.mean() / 2)
    assert ratio == pytest.approx(2 * roc_auc_score(defaulted, risk) - 1)


@pytest.mark.parametrize("safest", [0.01, 0.0001])
def test_a_true_pd_is_rejected_about_as_often_as_the_level(safest):
    rng = np.random.default_rng(2)
    firms, chances = np.full(6, 500), np.geomspace(safest, 0.2, 6)
    each_firm = chances.repeat(firms)
    p_values = []
    for _ in range(4000):
        defaulted = rng.random(len(each_firm)) < each_firm
        defaults = defaulted.reshape(6, -1).sum(axis=1)
        p_values.append(
            [
                defaults[-1],
                calibration.hosmer_lemeshow(firms, defaults, chances).p_value,
                calibration.spiegelhalter(defaulted, each_firm).p_value,
            ]
        )
    worst, *joint = np.transpose(p_values)
    single = [test(500, worst, 0.2) for test in (calibration.jeffreys, calibration.binomial)]
    assert [np.mean(p < 0.05) for p in joint + single] == pytest.approx([0.05] * 4, abs=0.015)


def test_the_correlated_test_keeps_its_level_where_the_plain_one_does_not():
    from scipy.special import ndtr, ndtri

    rng = np.random.default_rng(3)
    economy = rng.normal(size=4000)
    defaults = rng.binomial(2000, ndtr((ndtri(0.03) - 0.1**0.5 * economy) / 0.9**0.5))
    counts, which = np.unique(defaults, return_inverse=True)
    plain, correlated = (calibration.binomial(2000, counts, 0.03, rho)[which] for rho in (0, 0.1))
    assert np.mean(correlated < 0.05) == pytest.approx(0.05, abs=0.012)
    assert np.mean(plain < 0.05) > 0.2


def test_concentration_runs_from_even_to_one_grade():
    assert herfindahl(np.array([5, 5, 5, 5])) == pytest.approx(0)
    assert herfindahl(np.array([20, 0, 0, 0])) == pytest.approx(1)


def test_bandwidths_by_hand():
    moves = np.array([[5, 1, 1], [0, 5, 2], [0, 4, 5]])
    assert bandwidths(moves) == pytest.approx(((1 + 2 + 2) / (2 + 2 + 2), 4 / 8))
