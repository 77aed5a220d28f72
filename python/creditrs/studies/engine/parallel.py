"""Spreading a study's tasks over cores or a cluster, with the same results on any number."""

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any

import joblib
from joblib.parallel import get_active_backend

from creditrs.errors import InputError
from creditrs.runtime import report_progress, thread_count, thread_limit
from creditrs.threads import one_blas_thread

StudyProgress = Callable[[str, int, int], object]

# Threads start at once and share the data. Past this many they would queue for the GIL.
_MAX_THREAD_WORKERS = 4
# Each process costs an interpreter's memory and start-up, so further cores become their threads.
_MAX_WORKERS = 16
_CONNECT_SECONDS = 10
_IMPORTED_BY = os.getpid()


@dataclass(frozen=True, eq=False)
class Task:
    """A picklable piece of work, its rough cost beside the others', and the name of its kind."""

    work: Callable[[], Any]
    cost: float = 1.0
    kind: str = ""

    def guarded(self) -> "Task":
        """Return the same work, which gives a `Failure` in the place of an error."""
        return replace(self, work=partial(attempt, self.work))


class Failure(str):
    """What went wrong, in one sentence."""


def attempt(work: Callable[..., Any], *arguments: Any) -> Any:
    """Return the result of a call, or its `Failure`."""
    try:
        return work(*arguments)
    except Exception as error:
        text = str(error).strip().partition("\n")[0].rstrip(".")
        return Failure(
            f"{text}." if isinstance(error, InputError) else f"{type(error).__name__}: {text}."
        )


class _Abandoned(BaseException):
    """Ends a task on a worker thread once nobody waits for it."""


class _Leash:
    """Stops calls into the core on worker threads, which Ctrl-C does not reach."""

    def __init__(self) -> None:
        self.pulled = threading.Event()

    def __call__(self, done: int, total: int) -> None:
        if self.pulled.is_set():
            raise _Abandoned

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Leash, ()


@contextmanager
def cluster(scheduler: str | None) -> Iterator[None]:
    """Send the joblib work of the block to the Dask scheduler at this address, if there is one."""
    if scheduler is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("A scheduler needs Dask: pip install distributed.") from error
    try:
        client = Client(scheduler, set_as_default=False, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler} ({error}). Check the address (`scheduler`)."
        ) from error
    with client, joblib.parallel_config(backend="dask", client=client):
        yield


def share_cores(costs: Sequence[float], cores: int) -> tuple[int, list[int]]:
    """Return a count of workers and each task's threads, which never add up to more than `cores`.

    A task that would outlast the whole run on one core gets its share of the cores.
    """
    total, least = sum(costs), -(-cores // _MAX_WORKERS)
    threads = [max(least, int(cores * cost / total)) for cost in costs]
    return min(len(costs), (cores - sum(threads)) // least + len(threads)), threads


def run_tasks(
    tasks: Sequence[Task], n_jobs: int | None, description: str, progress: StudyProgress | None
) -> list[Any]:
    """Run `tasks` on the active joblib backend. Results come in the order given."""
    cores = thread_count(n_jobs)
    workers, threads = share_cores([task.cost for task in tasks], cores)
    # A forked child would wait for ever on the worker processes of its parent.
    forked = os.getpid() != _IMPORTED_BY
    prefer = "threads" if workers <= _MAX_THREAD_WORKERS or forked else "processes"
    # With more tasks queued than workers, loky can print a traceback when it is interrupted.
    # A thread that finds its next task queued does not wait for others to hand it over.
    queued = "2 * n_jobs" if prefer == "threads" else "n_jobs"
    if type(get_active_backend()[0]).__name__ == "DaskDistributedBackend":
        workers, threads, queued = -1, [1] * len(tasks), "all"
    order = _in_turns(tasks)
    report = progress or (lambda *_: None)
    leash = _Leash()
    results: dict[int, Any] = {}
    report(description, 0, len(tasks))
    try:
        # Held here too, because the limit is the whole process's and worker threads overlap.
        with one_blas_thread():
            finished = joblib.Parallel(
                workers,
                prefer=prefer,
                batch_size=1,
                pre_dispatch=queued,
                return_as="generator_unordered",
            )(joblib.delayed(_run)(at, tasks[at], threads[at], leash) for at in order)
            try:
                for position, result in finished:
                    results[position] = result
                    report(description, len(results), len(tasks))
            except BaseException as error:
                # Lets joblib cancel the rest, as it does when a task fails.
                finished.throw(error)
    finally:
        leash.pulled.set()
    return [results[position] for position in range(len(tasks))]


def _in_turns(tasks: Sequence[Task]) -> list[int]:
    """Order tasks so that the kinds take turns, each with its dearest first.

    Two threads that both run mostly in Python wait for each other, unlike one in the core.
    """
    dearest_first = sorted(range(len(tasks)), key=lambda position: -tasks[position].cost)
    turns: dict[str, Iterator[int]] = defaultdict(count)
    return sorted(dearest_first, key=lambda position: next(turns[tasks[position].kind]))


def _run(position: int, task: Task, threads: int, leash: _Leash) -> tuple[int, Any]:
    with thread_limit(threads), report_progress(leash), one_blas_thread():
        return position, task.work()
