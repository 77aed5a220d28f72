from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as peer

from creditrs.judge.answers import Answers, Outcomes
from creditrs.judge.metrics import measure
from creditrs.judge.resamples import Resamples
from creditrs.judge.tables import judge, mcnemar
from creditrs.studies.change.kind import CHANGE
from creditrs.studies.distress.kind import DISTRESS
from creditrs.studies.rating.kind import RATING


def guess(actual, classes, seed, skill=1.0):
    noise = np.random.default_rng(seed).normal(size=(len(actual), classes))
    chances = np.exp(noise + skill * np.eye(classes)[actual])
    chances /= chances.sum(axis=1, keepdims=True)
    return Answers(chances.argmax(axis=1), chances)


def measured(contest, actual, answers, resamples):
    outcomes = Outcomes(actual, resamples.blocks, contest.subject)
    return measure(outcomes, answers, contest.measured, resamples)


def score_split(contest, actual, answers, firms, seed):
    return judge(Outcomes(actual, firms, contest.subject), answers, contest.measured, seed)


def each_resample(resamples):
    for number in (0, 1, 500):
        yield number, resamples.weights[number, resamples.blocks]


def test_rating_metrics_equal_scikit_learns_on_every_resample():
    actual = np.arange(300) % 5
    forecast = guess(actual, 5, 0)
    predicted = forecast.predicted
    forecast = Answers(predicted, forecast.probabilities, class_range=predicted[:, None] + [-1, 1])
    resamples = Resamples.draw(np.arange(300) // 4, 0)
    ours = measured(RATING.contest, actual, forecast, resamples)
    for number, weights in each_resample(resamples):
        given = {"sample_weight": weights}
        near = np.average(abs(actual - predicted) <= 1, weights=weights)
        expected = {
            "accuracy": peer.accuracy_score(actual, predicted, **given),
            "mean_class_error": peer.mean_absolute_error(actual, predicted, **given),
            "kappa": peer.cohen_kappa_score(actual, predicted, weights="quadratic", **given),
            "within_one": near,
            "range_coverage": near,
            "range_width": 3,
            "ranked_probability_score": peer.mean_squared_error(
                actual[:, None] <= np.arange(4), forecast.probabilities.cumsum(1)[:, :4], **given
            ),
        }
        assert {name: ours[name][number] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(("rows", "tolerance"), [(400, 5e-3), (5000, 1e-3)])
def test_distress_metrics_equal_scikit_learns_on_every_resample(rows, tolerance):
    actual = (np.arange(rows) % 9 == 0).astype(int)
    forecast = guess(actual, 2, 0)
    chance = forecast.probabilities[:, 1]
    resamples = Resamples.draw(np.arange(rows), 0)
    ours = measured(DISTRESS.contest, actual, forecast, resamples)
    assert ours["auc"][0] == pytest.approx(peer.roc_auc_score(actual, chance), abs=1e-12)
    for number, weights in each_resample(resamples):
        given = {"sample_weight": weights}
        healthy, distressed = peer.recall_score(actual, forecast.predicted, average=None, **given)
        expected = {
            "auc": peer.roc_auc_score(actual, chance, **given),
            "type_1_error": 1 - distressed,
            "type_2_error": 1 - healthy,
            "total_error": peer.zero_one_loss(actual, forecast.predicted, **given),
            "brier": peer.brier_score_loss(actual, chance, **given),
        }
        found = {name: ours[name][number] for name in expected}
        # Only the AUC of a resample is approximate.
        assert found.pop("auc") == pytest.approx(expected.pop("auc"), abs=tolerance)
        assert found == pytest.approx(expected, abs=1e-12)


def test_rows_that_are_not_rated_are_counted_and_left_out_for_every_model():
    actual, firms = np.arange(300) % 3, np.arange(300) // 2
    rated, contest = firms >= 20, RATING.contest
    ours, rival = guess(actual, 3, 0), guess(actual, 3, 1)
    models = {"ours": replace(ours, rated=rated), "rival": rival}
    tables = score_split(contest, actual, models, firms, 0)
    assert tables["not_rated"].to_numpy().tolist() == [["ours", 40, 20]]
    accuracy = tables["metrics"].query("metric == 'accuracy'")["value"].tolist()
    assert accuracy == pytest.approx([(m.predicted == actual)[rated].mean() for m in (ours, rival)])


def test_capture_counts_the_top_tenth_and_shares_out_ties():
    actual = np.ones(100, dtype=int)
    actual[[0, 5, 9, 10, 60]] = 0
    resamples = Resamples.draw(np.arange(100), 0)

    def of(down):
        forecast = Answers(np.ones(100, int), np.column_stack([down, 1 - down, 0 * down]))
        return measured(CHANGE.contest, actual, forecast, resamples)

    assert of(np.linspace(1, 0, 100))["top_tenth_capture"][0] == pytest.approx(3 / 5)
    assert of(1.0 * (np.arange(100) < 20))["top_tenth_capture"][0] == pytest.approx(2 / 5)
    flat = of(np.zeros(100))
    assert (flat["top_tenth_capture"][0], flat["downgrade_auc"][0]) == pytest.approx((0.1, 0.5))
    assert np.isnan(flat["upgrade_auc"]).all()


@pytest.mark.parametrize("n_firms", [200, 4000])
def test_intervals_count_firms_not_rows(n_firms):
    firms = np.repeat(np.arange(n_firms), 10)
    actual = firms % 2
    forecast = Answers(np.zeros_like(actual), np.full((len(actual), 2), 0.5))
    table = score_split(RATING.contest, actual, {"only": forecast}, firms, 0)["metrics"]
    accuracy = table.set_index("metric").loc["accuracy"]
    assert accuracy.high - accuracy.low == pytest.approx(1.96 / np.sqrt(n_firms), rel=0.15)


def test_pairs_tell_a_real_gap_from_none():
    actual = np.arange(600) % 3
    good = guess(actual, 3, 0, skill=1.5)
    models = {"good": good, "copy": good, "poor": guess(actual, 3, 0, skill=1.2)}
    tables = score_split(RATING.contest, actual, models, np.arange(600), 0)
    pairs = tables["comparisons"].query("metric == 'accuracy'").set_index(["model", "against"])
    assert pairs.loc[("good", "copy"), ["low", "high", "p_value"]].tolist() == [0, 0, 1]
    assert pairs.loc[("good", "poor"), "low"] > 0
    assert pairs.loc[("poor", "good"), "high"] < 0
    assert pairs.loc[("poor", "good"), "p_value"] < 0.01


def test_calibration_tells_true_probabilities_from_inflated_ones():
    rng = np.random.default_rng(0)
    chance = rng.random(20_000) / 4
    actual = (rng.random(20_000) < chance).astype(int)
    models = {
        name: Answers(0 * actual, np.column_stack([1 - p, p]))
        for name, p in {"true": chance, "double": 2 * chance}.items()
    }
    tables = score_split(DISTRESS.contest, actual, models, np.arange(20_000), 0)
    errors = tables["metrics"].query("metric == 'calibration_error'")["value"]
    assert errors.tolist() == pytest.approx([0, 0.125], abs=0.01)
    bins = tables["calibration"].query("model == 'double'")
    assert bins["count"].tolist() == [2000] * 10
    assert bins["observed"].to_numpy() == pytest.approx(bins["predicted"] / 2, abs=0.025)


def test_mcnemar_is_exact_for_single_rows_and_not_fooled_by_copies():
    first = np.r_[[True] * 14, [False] * 6, [True] * 30]
    second = np.r_[[False] * 14, [True] * 6, [True] * 30]
    firms = np.arange(50)
    assert mcnemar(first, second, firms) == pytest.approx((14, 6, stats.binomtest(6, 20).pvalue))
    copied = mcnemar(*(np.repeat(each, 10) for each in (first, second, firms)))
    assert copied == pytest.approx((140, 60, stats.chi2.sf(8**2 / 20, 1)))
