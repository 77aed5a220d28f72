import multiprocessing
import os
import threading
from functools import partial

import joblib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info

from creditrs import CurvatureForestClassifier
from creditrs.runtime import thread_count
from creditrs.studies.engine import parallel
from creditrs.studies.engine.parallel import Task, run_tasks, share_cores


@given(st.lists(st.floats(1e-3, 1e6), min_size=1, max_size=80), st.integers(1, 128))
def test_running_tasks_never_hold_more_threads_than_cores(costs, cores):
    workers, threads = share_cores(costs, cores)
    assert workers >= 1
    assert sum(sorted(threads)[-workers:]) <= cores


def test_a_few_dear_tasks_still_fill_many_cores():
    _, threads = share_cores([100] * 8 + [1] * 40, 32)
    assert threads == [3] * 8 + [2] * 40


def thread_counts():
    blas = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    return thread_count(None), {pool["num_threads"] for pool in blas}


def test_tasks_get_their_share_and_blas_one_thread():
    before = threadpool_info()
    tasks = [Task(thread_counts, cost) for cost in (1, 20, 1)]
    assert run_tasks(tasks, 4, "", None) == [(1, {1}), (3, {1}), (1, {1})]
    assert threadpool_info() == before


def test_results_keep_their_order_and_progress_counts_them():
    calls = []
    tasks = [Task(partial(int, number), number + 1) for number in range(6)]
    assert run_tasks(tasks, 2, "Work", lambda *call: calls.append(call)) == list(range(6))
    assert calls == [("Work", done, 6) for done in range(7)]


def workers():
    return set(run_tasks([Task(os.getpid)] * 2, 2, "", None))


def test_the_callers_backend_is_used():
    assert workers() == {os.getpid()}
    with joblib.parallel_config("loky"):
        assert os.getpid() not in workers()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_many_workers_are_processes_but_not_in_a_forked_child(monkeypatch):
    monkeypatch.setattr(parallel, "_MAX_THREAD_WORKERS", 1)
    assert os.getpid() not in workers()
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(workers() != {os.getpid()})
    )
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


@pytest.mark.filterwarnings("error")
def test_an_interrupt_stops_the_core_on_worker_threads():
    started, ended, finished = threading.Event(), threading.Event(), []
    x = np.random.default_rng(0).normal(size=(20_000, 20))

    def endless():
        started.set()
        try:
            finished.append(CurvatureForestClassifier(20_000, alpha=1).fit(x, x[:, 0] > x[:, 1]))
        finally:
            ended.set()

    def interrupt(description, done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_tasks([Task(endless), Task(started.wait)], 2, "", interrupt)
    assert ended.wait(30)
    assert not finished
    assert run_tasks([Task(int)] * 2, 2, "", None) == [0, 0]
