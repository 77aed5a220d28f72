"""Threads and progress reporting for calls into the core."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from numbers import Integral

from creditrs import _core

Progress = Callable[[int, int], object]

_progress: ContextVar[Progress | None] = ContextVar("progress", default=None)
_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)

# Reads cgroup files, which takes longer than a small fit.
_cpu_count = cache(_core.usable_cores)


@contextmanager
def report_progress(callback: Progress | None) -> Iterator[None]:
    """Report the progress of long calls made inside the block.

    Parameters
    ----------
    callback : callable or None
        Called as ``callback(done, total)`` about twenty times a second, and when a call ends.
        An exception that it raises stops the call.
    """
    token = _progress.set(callback)
    try:
        yield
    finally:
        _progress.reset(token)


@contextmanager
def thread_limit(threads: int) -> Iterator[None]:
    """Make ``n_jobs=None`` mean `threads` inside the block."""
    token = _limit.set(threads)
    try:
        yield
    finally:
        _limit.reset(token)


def thread_count(n_jobs: int | None) -> int:
    """Resolve `n_jobs`: None is every core that we may use, and -1, -2... count as in joblib."""
    if n_jobs is None:
        return _limit.get() or _default_threads()
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}.")
    return int(n_jobs) if n_jobs > 0 else max(1, _cpu_count() + 1 + int(n_jobs))


def _default_threads() -> int:
    if _on_dask_worker():
        return 1
    # Where joblib is not loaded, this is no worker of its.
    joblib = sys.modules.get("joblib.parallel")
    if joblib is None or not joblib.get_active_backend()[0].nesting_level:
        return _cpu_count()
    # joblib tells a worker process its share of the cores here; a worker thread gets one.
    share = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(share)) if share.isdecimal() else 1


def _on_dask_worker() -> bool:
    """Tell a Dask task, which has one core although joblib does not count it as nested."""
    try:
        return "distributed" in sys.modules and sys.modules["distributed"].get_worker() is not None
    except ValueError:
        return False


def job(n_jobs: int | None) -> _core.Job:
    """Describe how one call into the core runs."""
    return _core.Job(thread_count(n_jobs), _progress.get())
