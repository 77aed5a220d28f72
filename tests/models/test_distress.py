import multiprocessing

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logit
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import cross_val_score

from creditrs import DistressModel, InputError, load
from creditrs.datasets import make_distress_sample
from creditrs.models.base import fit_together
from creditrs.models.distress.baselines import ForestDistressModel, LogisticDistressModel
from creditrs.models.distress.kernel import KernelDistressModel
from creditrs.models.rows import Rows
from creditrs.models.training import Training
from creditrs.runtime import thread_limit

SAMPLE = make_distress_sample(2300)
TRAIN, TEST = SAMPLE[:300], SAMPLE[300:]
OPTIONS = {"firm": "firm", "date": "date", "random_state": 0, "quick": True}
MODELS = {
    "recommended": DistressModel(**OPTIONS),
    "isomap-rvm": KernelDistressModel(**OPTIONS),
    "pca-svm": KernelDistressModel(**OPTIONS, reduction="pca", machine="svm"),
    "rvm": KernelDistressModel(**OPTIONS, reduction=None),
    "logistic": LogisticDistressModel(**OPTIONS),
    "forest": ForestDistressModel(**OPTIONS),
}


def fitted(frame, name="recommended", **changes):
    return clone(MODELS[name]).set_params(**changes).fit(frame, frame["distressed"])


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    return fitted(TRAIN, request.param)


def test_ranks_unseen_firms_and_is_calibrated(model):
    chance = model.predict_proba(TEST)[:, 1]
    assert roc_auc_score(TEST["distressed"], chance) > 0.91
    bins = (
        TEST["distressed"].sub(chance).groupby(pd.qcut(chance, 5, duplicates="drop"), observed=True)
    )
    assert bins.mean().abs().mean() < 0.04
    assert_array_equal(model.predict(TEST), chance > 0.5)


def test_explanation_adds_up_and_points_the_right_way(model):
    rows = TEST[:200]
    parts, scores = model.explain(rows), model.decision_function(rows)
    assert list(parts) == ["base", *model.inputs_]
    assert parts["base"].nunique() == 1
    assert_allclose(parts.sum(axis=1), scores, atol=1e-8)
    assert_allclose(logit(model.predict_proba(rows)[:, 1]), scores, atol=1e-6)
    assert parts.iloc[:, 1:].std().idxmax() in SAMPLE.attrs["drivers"]
    assert parts["roa"].corr(rows["roa"], method="spearman") < -0.5


def test_other_rows_and_row_order_never_move_a_prediction(model):
    expected = model.decision_function(TEST[:40])
    later = TEST[:40].assign(date=pd.Timestamp("2030-01-01"), roa=-9.0)
    mixed = pd.concat([later, TEST[:99][::-1]], ignore_index=True)
    assert_array_equal(model.decision_function(mixed)[::-1][:40], expected)
    assert model.decision_function(TEST[3:4]) == expected[3]
    assert model.predict_proba(TEST[:0]).shape == (0, 2)


def test_training_order_and_threads_change_nothing(model):
    shuffled = TRAIN.sample(frac=1, random_state=0)
    with thread_limit(1):
        again = clone(model).fit(shuffled, shuffled["distressed"])
    assert_array_equal(again.decision_function(TEST[:99]), model.decision_function(TEST[:99]))


def test_fitting_together_changes_no_model(model):
    team = [clone(MODELS["isomap-rvm"]).set_params(machine="svm"), clone(model)]
    fit_together(team, TRAIN, TRAIN["distressed"])
    assert_array_equal(team[1].decision_function(TEST[:99]), model.decision_function(TEST[:99]))


def test_shuffled_labels_are_not_learned_from_copies_of_a_firm():
    rng = np.random.default_rng(0)
    # Near copies of a firm would let a model that validates by rows trust its memory.
    panel = pd.concat([TRAIN.assign(distressed=rng.permutation(TRAIN["distressed"]))] * 3)
    panel = panel.assign(roa=panel["roa"] + rng.normal(scale=1e-4, size=len(panel)))
    by_firm, by_row = (
        fitted(table).predict_proba(TEST)[:, 1]
        for table in (panel, panel.assign(firm=range(len(panel))))
    )
    assert by_firm.std() < by_row.std() / 3
    # On the real outcomes of new firms, it has learned no more than the base rate tells.
    flat = np.full(len(TEST), TRAIN["distressed"].mean())
    losses = [brier_score_loss(TEST["distressed"], chance) for chance in (by_firm, flat)]
    assert losses[0] == pytest.approx(losses[1], abs=0.03)


def test_finds_a_signal_that_lies_in_the_gap_between_two_ratios():
    rng = np.random.default_rng(0)
    margin, burden = rng.lognormal(size=900), rng.uniform(0.1, 1, 900)
    frame = pd.DataFrame({"gross": margin, "net": margin * burden, "noise": rng.random(900)})
    model = DistressModel(quick=True, random_state=0).fit(frame[:400], burden[:400] < 0.3)
    assert roc_auc_score(burden[400:] < 0.3, model.decision_function(frame[400:])) > 0.98
    sizes = model.explain(frame[400:]).abs().mean()
    assert min(sizes["gross"], sizes["net"]) > 5 * sizes["noise"]


@pytest.mark.parametrize("share_copied", [1.0, 0.4])
def test_the_gap_between_two_copies_of_a_ratio_is_not_read(share_copied):
    """The sources of the two classes differ in a detail of bookkeeping, and in nothing else."""
    rng = np.random.default_rng(0)
    sales, failed = rng.lognormal(size=1500), rng.random(1500) < 0.3
    copied = np.where(failed, 1.001 * sales, sales)
    other = np.where(rng.random(1500) < share_copied, copied, rng.lognormal(size=1500))
    frame = pd.DataFrame({"a": sales, "b": other})
    model = DistressModel(quick=True, random_state=0).fit(frame[:500], failed[:500])
    assert roc_auc_score(failed[500:], model.decision_function(frame[500:])) < 0.56


@pytest.fixture(scope="module", params=["mostly signed", "mostly free"])
def contrary(request):
    """A model of labels that go against half of the signs, and in which gaps mean health."""
    rng = np.random.default_rng(0)
    names = ["roa", "npm", "roe", "debt_at", "debt_ebitda", "quick_ratio", "at_turn"]
    names += list("abcdefg") if request.param == "mostly free" else []
    values = rng.lognormal(sigma=0.5, size=(500, len(names))) * rng.lognormal(size=(500, 1)) / 9
    values[rng.random(values.shape) < 0.05] *= -1
    values[rng.random(values.shape) < 0.05] = 0
    frame = pd.DataFrame(values, columns=names).mask(rng.random(values.shape) < 0.1)
    ranks = frame.rank(pct=True).fillna(0.5)
    risk = ranks.npm - ranks.roa + ranks.debt_ebitda - ranks.debt_at + ranks.roe * ranks.at_turn
    risk += frame.quick_ratio.isna() - frame[["roa", "at_turn"]].isna().sum(axis=1)
    model = DistressModel(quick=True, random_state=0).fit(frame, risk > 0.4)
    model.check_units = False
    return frame, model


def test_a_worse_signed_input_never_lowers_the_risk(contrary):
    frame, model = contrary
    signs = {"roa": 1, "npm": 1, "roe": 1, "debt_at": -1, "debt_ebitda": -1, "quick_ratio": 1}
    assert model.signs_ == signs
    rng, before = np.random.default_rng(0), model.decision_function(frame)
    for name, sign in signs.items():
        for size in (1e-3, 0.1, 1e6):
            step = size * rng.random(len(frame))
            # Negative leverage is the worst already, and rising past 0 would be a recovery.
            worse = frame[name] - sign * step * ((sign > 0) | (frame[name] >= 0))
            assert (model.decision_function(frame.assign(**{name: worse})) >= before - 1e-12).all()
    assert (model.decision_function(frame.assign(roa=frame.roa - 1)) > before).mean() > 0.8


def test_a_negative_denominator_is_the_worst_case(contrary):
    frame, model = contrary
    loss, heavy, light = (
        model.decision_function(frame.assign(debt_ebitda=value)) for value in (-1.5, 99.0, 0.01)
    )
    assert (loss >= heavy - 1e-12).all()
    assert (loss > light).all()


def test_a_gap_is_never_better_than_a_middling_value(contrary):
    frame, model = contrary
    # An input that is known also serves to estimate the others, so those have no gaps here.
    frame = frame.fillna(frame[model.inputs_].median())
    for name, middling in zip(model.inputs_, model.scorer_.features.signs.neutral, strict=True):
        blank, given = (frame.assign(**{name: value}) for value in (np.nan, middling))
        gain = model.decision_function(blank) - model.decision_function(given)
        assert gain.min() >= (0.1 if name == "quick_ratio" else -1e-12)
    assert_allclose(model.explain(frame).sum(axis=1), model.decision_function(frame), atol=1e-8)


@pytest.mark.parametrize("telling", [True, False])
def test_gaps_count_only_where_they_tell(telling, tmp_path):
    rng = np.random.default_rng(0)
    frame, failed = pd.DataFrame(rng.normal(size=(200, 30))).add_prefix("x"), np.arange(200) < 50
    gappy = failed if telling else rng.permutation(failed)
    frame = frame.mask(gappy[:, None] & (rng.random(frame.shape) < 0.04))
    model = DistressModel(quick=True, random_state=0).fit(frame, failed)
    blank = frame.fillna(0).mask(np.tile(np.arange(30) < 2, (200, 1)))
    rise = model.decision_function(blank) - model.decision_function(frame.fillna(0))
    assert rise.mean() > 2 if telling else rise.mean() < 0.5
    model.save(tmp_path / "model.creditrs")
    explained = load(tmp_path / "model.creditrs").explain(frame)
    assert_allclose(explained.sum(axis=1), model.decision_function(frame), atol=1e-8)


def test_signs_can_be_freed():
    frame = TRAIN[["roa", "npm", "distressed"]].assign(roa=-TRAIN.roa)
    for monotonic, signs in [({"roa": 0}, {"npm": 1}), (None, {})]:
        model = DistressModel(random_state=0, quick=True, monotonic=monotonic).fit(
            frame, frame["distressed"]
        )
        assert model.signs_ == signs
        raised = model.decision_function(frame.assign(roa=frame.roa + 0.1))
        assert (raised > model.decision_function(frame)).mean() > 0.8


def test_base_rate_fits_a_population_with_fewer_events():
    population = pd.concat([TEST.query("distressed == 0"), TEST.query("distressed == 1")[:60]])
    rate = population["distressed"].mean()
    model = fitted(TRAIN, base_rate=rate, cost_ratio="balanced")
    assert model.predict_proba(population)[:, 1].mean() == pytest.approx(rate, abs=0.012)
    assert model.cutoff_ == rate
    assert fitted(TRAIN, "logistic", cost_ratio=4).cutoff_ == 0.2


@pytest.mark.filterwarnings("ignore:The neighbour graph")
@pytest.mark.parametrize("name", ["recommended", "isomap-rvm", "pca-svm", "forest"])
@pytest.mark.parametrize(
    "columns",
    [
        {"a": [1.0, 2.0]},
        {"a": np.ones(12), "empty": np.nan},
        {"sector": list("abc") * 4},
        {"a": [np.inf, -np.inf, 1e308, 0, 0, np.nan] * 2, "b": [1e308, -1e308, 9, 0, 0, 1] * 2},
    ],
)
def test_odd_tables_give_finite_results(name, columns):
    frame = pd.DataFrame(columns)
    model = clone(MODELS[name]).set_params(firm=None, date=None)
    model.fit(frame, np.arange(len(frame)) % 6 == 1)
    assert np.isfinite(model.decision_function(frame)).all()
    assert_allclose(model.explain(frame).sum(axis=1), model.decision_function(frame), atol=1e-7)


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        (["ST", "ok"], {}, "holds 'ST'"),
        ([1, np.nan], {}, "holds nan"),
        ([1, 1], {}, "one class"),
        ([0, 1], {"base_rate": 2}, "base rate"),
        ([0, 1], {"cost_ratio": 0}, "cost ratio"),
    ],
)
def test_bad_input_is_named(target, options, message):
    with pytest.raises(InputError, match=message):
        DistressModel(**options).fit(TRAIN[:2], target)


def test_cross_validates():
    frame, target = TRAIN.drop(columns="distressed"), TRAIN["distressed"]
    assert (
        cross_val_score(MODELS["recommended"], frame, target, cv=2, scoring="roc_auc").min() > 0.85
    )


def test_inner_folds_keep_firms_whole_and_hold_both_classes():
    firms, labels = np.arange(60) // 3, np.isin(np.arange(60), [0, 4, 5, 59])
    training = Training(None, Rows(np.zeros((60, 1)), firms, None, None), labels, labels, 0, None)
    folds = training.even_folds(5)
    assert set(folds) == {0, 1, 2}
    for train, test in ((folds != fold, folds == fold) for fold in range(3)):
        assert not set(firms[train]) & set(firms[test])
        assert set(labels[train]) == set(labels[test]) == {False, True}
    rows, offset = training.sample(20)
    assert logit(labels[rows].mean()) + offset == pytest.approx(logit(4 / 60))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_fits_in_a_child_forked_after_openmp_ran():
    HistGradientBoostingClassifier(max_iter=2).fit(TRAIN[["roa"]], TRAIN["distressed"])
    child = multiprocessing.get_context("fork").Process(target=fitted, args=(TRAIN,), daemon=True)
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0
