"""Every estimator and model after a fork, on several threads, and under Ctrl-C."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

import creditrs
from creditrs import CurvatureForestClassifier as Forest
from creditrs import GeneticSearchCV, ImportanceSelector, Isomap, RVMClassifier, datasets
from creditrs.runtime import thread_limit
from saved_models.make import KINDS, fit, fitted, panel

pytestmark = [
    pytest.mark.skipif(sys.platform == "win32", reason="needs fork and POSIX signals"),
    pytest.mark.filterwarnings("ignore:.*multi-threaded, use of fork"),
]

ESTIMATORS = {
    "forest": Forest(20, random_state=0),
    "selector": ImportanceSelector("union", Forest(10), n_permutations=20, random_state=0),
    "isomap": Isomap(),
    "landmarks": Isomap(n_landmarks=40),
    "rvm": RVMClassifier(),
    "search": GeneticSearchCV(
        RVMClassifier(),
        {"gamma": (0.01, 1.0)},
        population_size=4,
        n_generations=1,
        cv=2,
        random_state=0,
    ),
}


def sample(rows, columns=6):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    return X, X[:, 0] + rng.normal(size=rows) > 0


def answer(estimator, X):
    return estimator.transform(X) if hasattr(estimator, "transform") else estimator.predict_proba(X)


def fit_and_answer(name):
    if name in KINDS:
        return fit(name).explain(panel()).to_numpy()
    X, y = sample(300)
    return answer(clone(ESTIMATORS[name]).fit(X, y), X)


@cache
def expected(name):
    with thread_limit(2):
        return fit_and_answer(name)


def assert_holds_in_a_fork(check):
    child = multiprocessing.get_context("fork").Process(target=check)
    child.start()
    child.join(120)
    hung = child.is_alive()
    child.kill()
    assert (hung, child.exitcode) == (False, 0)


def test_a_forked_child_does_all_that_its_parent_did():
    with threadpool_limits(2):
        HistGradientBoostingClassifier(max_iter=2).fit(*sample(300))
    answers = {name: expected(name) for name in (*ESTIMATORS, *KINDS)}

    def check():
        with thread_limit(2):
            for name, parents in answers.items():
                assert_array_equal(fit_and_answer(name), parents, name)

    assert_holds_in_a_fork(check)


def test_a_fork_while_another_thread_is_in_the_core():
    running, forked = threading.Event(), threading.Event()

    def progress(done, total):
        running.set()
        if forked.is_set():
            raise InterruptedError

    def work():
        with creditrs.report_progress(progress), pytest.raises(InterruptedError):
            Forest(50_000, n_jobs=2).fit(*sample(2000))

    parents = expected("forest")
    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(work)
        running.wait(60)
        try:
            assert_holds_in_a_fork(lambda: assert_array_equal(fit_and_answer("forest"), parents))
        finally:
            forked.set()
        busy.result()


@pytest.mark.parametrize("name", ESTIMATORS)
def test_threads_share_an_estimator(name):
    X, y = sample(300)
    estimator = clone(ESTIMATORS[name]).fit(X, y)
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(partial(answer, estimator), np.split(X, 12)))
    assert_array_equal(np.vstack(parts), expected(name))


@pytest.mark.parametrize("kind", ["rating", "forest-rating", "change", "distress", "isomap-rvm"])
def test_threads_share_a_loaded_model_while_another_fits(kind, tmp_path):
    fitted(kind).save(tmp_path / "model")
    model, frame = creditrs.load(tmp_path / "model"), panel()[:30]
    with ThreadPoolExecutor(4) as pool:
        refitted = pool.submit(fit_and_answer, kind)
        tables = list(pool.map(partial(creditrs.score_table, model), [frame] * 3))
    assert_array_equal(refitted.result(), expected(kind))
    alone = creditrs.score_table(fitted(kind), frame)
    for table in tables:
        assert_frame_equal(table, alone, check_exact=True)


@contextmanager
def ctrl_c_after(seconds):
    """Send SIGINT after so much CPU time, which unlike the clock does not depend on other load."""
    start, ended, sent = time.process_time(), threading.Event(), []

    def watch():
        while not ended.wait(0.005):
            if time.process_time() - start > seconds:
                sent.append(time.process_time())
                return os.kill(os.getpid(), signal.SIGINT)

    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield sent
    finally:
        ended.set()
        watcher.join()
        signal.signal(signal.SIGINT, earlier)


@cache
def long_panel():
    few = datasets.make_rating_panel(100, 40)
    copies = (few.assign(firm=few["firm"].astype(str) + f"-{copy}") for copy in range(20))
    return pd.concat(copies, ignore_index=True)


def long_fit(name, rows, columns=6, **settings):
    return partial(clone(ESTIMATORS[name]).set_params(**settings).fit, *sample(rows, columns))


def long_forest_call(method):
    X, y = sample(1_000_000)
    forest = Forest(600, "cart", importance=False, random_state=0).fit(X[:1000], y[:1000])
    return partial(getattr(forest, method), X)


def long_transform():
    X, _ = sample(300_000)
    return partial(Isomap(40, 2).fit(X[:1500]).transform, X)


def long_rvm_prediction():
    X, y = sample(2_000_000, 4)
    rvm = RVMClassifier().fit(X[:50], y[:50])
    # Fitting so many vectors would take longer than the test.
    rvm.relevance_vectors_, rvm.dual_coef_, rvm.order_ = (
        X[:5000],
        np.ones((1, 5000)),
        np.arange(5000),
    )
    return partial(rvm.predict_proba, X)


def long_svm_fit():
    frame = long_panel()[:6000]
    model = clone(KINDS["isomap-svm"]).set_params(quick=False)
    return partial(model.fit, frame, frame.index % 5 == 0)


def long_study(study, target):
    frame = long_panel()[:8000].assign(distressed=lambda rows: rows.index % 5 == 0)
    return partial(study, frame, target, firm="firm", date="date")


# Each call would take seconds or more. The quick one beside it must work afterwards.
LONG_CALLS = {
    "forest fit": (lambda: long_fit("forest", 100_000, n_estimators=5000), "forest"),
    "forest predict": (lambda: long_forest_call("predict_proba"), "forest"),
    "forest shap": (lambda: long_forest_call("shap_values"), "forest"),
    "null refits": (lambda: long_fit("selector", 2000, n_permutations=50_000), "selector"),
    "neighbours": (lambda: long_fit("landmarks", 60_000, 40), "landmarks"),
    "eigenvectors": (lambda: long_fit("isomap", 3000, 20, n_components=300), "isomap"),
    "isomap transform": (long_transform, "isomap"),
    "shortest paths": (
        lambda: partial(creditrs.shortest_paths, sparse.random_array((6000, 6000), density=0.03)),
        "isomap",
    ),
    "rvm fit": (lambda: long_fit("rvm", 8000, gamma=2.0), "rvm"),
    "rvm predict": (long_rvm_prediction, "rvm"),
    "genetic search": (lambda: long_fit("search", 4000, population_size=50), "search"),
    "rating fit": (lambda: partial(fit, "rating", long_panel()), "rating"),
    "change fit": (lambda: partial(fit, "change", long_panel()), "change"),
    "distress fit": (lambda: partial(fit, "distress", long_panel()), "logistic-distress"),
    "isomap-svm fit": (long_svm_fit, "isomap-svm"),
    "scoring": (lambda: partial(creditrs.score_table, fitted("rating"), long_panel()), "rating"),
    "rating study": (lambda: long_study(creditrs.rating_study, "rating"), "forest-rating"),
    "change study": (lambda: long_study(creditrs.change_study, "rating"), "change"),
    "distress study": (lambda: long_study(creditrs.distress_study, "distressed"), "pca-rvm"),
}


@pytest.mark.parametrize("name", LONG_CALLS)
def test_ctrl_c_ends_a_long_call_within_a_second_and_the_next_works(name):
    prepare, quick = LONG_CALLS[name]
    call = prepare()
    with thread_limit(2), pytest.raises(KeyboardInterrupt), ctrl_c_after(0.3) as sent:
        call()
    assert time.process_time() - sent[0] < 1
    assert_array_equal(fit_and_answer(quick), expected(quick))
