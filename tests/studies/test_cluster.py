import importlib
import runpy
import socket
from pathlib import Path

import psutil
import pytest
from pandas.testing import assert_frame_equal
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

from creditrs import InputError
from creditrs.runtime import thread_count
from creditrs.studies.engine import parallel

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


class OnlyHere(DummyClassifier):
    """A rival whose library cannot be imported where it is unpacked."""

    def __reduce__(self):
        return importlib.import_module, ("a_library_that_the_workers_lack",)


def assert_same(first, second):
    for name in ("metrics", "predictions", "comparisons", "selection", "null_scores"):
        assert_frame_equal(getattr(first, name), getattr(second, name), check_exact=True)


def test_the_example_grid_runs_on_the_cluster(client, panel):
    def finished():
        return client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)

    run_grid = runpy.run_path(Path(__file__).parents[2] / "examples" / "grid.py")["run_grid"]
    one_date = panel[panel["date"] == panel["date"].max()]
    before = finished()
    options = {"quick": True, "scheduler": client.scheduler.address}
    grid = run_grid(one_date, [0], [3], **options)
    assert finished() > before + 40
    assert set(grid["sector"]) == set(panel["sector"])
    assert not grid.duplicated(["seed", "classes", "sector", "split", "model", "metric"]).any()


def test_a_cluster_gives_the_same_study_though_a_worker_is_killed(client, panel, rate):
    panel = panel[panel["date"] == panel["date"].max()]
    rivals = {"logit": LogisticRegression(), "not installed there": OnlyHere()}
    study = rate(panel, rivals={"logit": rivals["logit"]})
    workers = client.run(lambda: psutil.Process().pid)
    victim = psutil.Process(min(workers.values()))

    def kill(description, done, total):
        if description == "Fitting" and done == 4:
            victim.kill()

    there = rate(panel, scheduler=client.scheduler.address, progress=kill, rivals=rivals)
    assert not victim.is_running()
    assert_same(there, study)
    assert "logit" in set(there.metrics["model"])
    assert "No module named" in " ".join(there.notes)
    assert there.model.predict(panel).equals(study.model.predict(panel))


def test_a_scheduler_that_does_not_answer_is_named(panel, rate, monkeypatch):
    monkeypatch.setattr(parallel, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"):
            rate(panel, scheduler=address)


def test_a_task_on_a_worker_keeps_to_one_thread(client):
    assert client.submit(thread_count, None).result() == 1
