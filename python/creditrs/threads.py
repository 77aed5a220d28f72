"""Running NumPy and scikit-learn work on several cores, with the same result on any number."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from creditrs.runtime import thread_count, thread_limit

T = TypeVar("T")
U = TypeVar("U")

_lock = threading.Lock()
_limits = ExitStack()
_limited: set[ThreadpoolController] = set()
_holders = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep BLAS to one thread, since more reorder its sums.

    The limit is the whole process's, so the last of several overlapping callers lifts it.
    """
    global _holders
    with _lock:
        # SciPy brings a BLAS of its own, and may have been imported since the last caller came.
        libraries = _blas_libraries("scipy.linalg" in sys.modules)
        if libraries not in _limited:
            _limited.add(libraries)
            _limits.enter_context(libraries.limit(limits=1))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limits.close()
                _limited.clear()


@cache
def _blas_libraries(has_scipy: bool) -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def map_threads(function: Callable[[Any], T], items: Sequence) -> list[T]:
    """Call `function` on each item. Cores that the items leave over go to calls into the core."""
    cores = thread_count(None)
    workers = min(cores, len(items))
    if workers <= 1:
        return list(map(function, items))
    pool = ThreadPoolExecutor(workers)
    try:
        with thread_limit(cores // workers):
            futures = [pool.submit(copy_context().run, function, item) for item in items]
        return [future.result() for future in futures]
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def call_together(first: Callable[[], T], second: Callable[[], U]) -> tuple[T, U]:
    """Call two functions that do not depend on each other, at once if there are two cores."""
    results: list[Any] = map_threads(lambda function: function(), (first, second))
    return results[0], results[1]
