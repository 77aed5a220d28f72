"""Whole studies at ten times the size: time, memory, serial share, and the answer to Ctrl-C."""

import os
import resource
import signal
import threading
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import creditrs
from creditrs import datasets

Study = Callable[..., object]


def one_core(study: Study) -> tuple[float, float, float]:
    """Return the CPU seconds in all, outside any task, and of the longest task."""
    marks = []

    def mark(description: str, done: int, total: int) -> None:
        marks.append((done, time.process_time()))

    start = time.process_time()
    study(n_jobs=1, progress=mark)
    total = time.process_time() - start
    tasks = [end - begin for (_, begin), (done, end) in pairwise(marks) if done]
    return total, total - sum(tasks), max(tasks)


def wall(study: Study) -> float:
    start = time.perf_counter()
    study(n_jobs=2)
    return time.perf_counter() - start


def interrupted(study: Study, after: float) -> float:
    """Return the seconds from Ctrl-C until the study has stopped."""
    sent = []

    def interrupt() -> None:
        sent.append(time.perf_counter())
        os.kill(os.getpid(), signal.SIGINT)

    timer = threading.Timer(after, interrupt)
    timer.start()
    try:
        study(n_jobs=2)
    except KeyboardInterrupt:
        return time.perf_counter() - sent[0]
    timer.cancel()
    return float("nan")


if __name__ == "__main__":
    print("| Study, quick | Rows | One core, s | Serial | Longest task | Two cores, s |", end=" ")
    print("Ctrl-C, s | Peak so far, GB |\n" + "|---" * 8 + "|")
    for firms in (100, 1000):
        panel = datasets.make_rating_panel(firms, 32)
        sample = datasets.make_distress_sample(5 * firms).drop(columns="date")
        for kind, table, target, date in (
            ("rating", panel, "rating", "date"),
            ("change", panel, "rating", "date"),
            ("distress", sample, "distressed", None),
        ):
            function = getattr(creditrs, f"{kind}_study")
            study = partial(function, table, target, firm="firm", date=date, quick=True)
            both = wall(study)
            total, serial, longest = one_core(study)
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
            print(
                f"| {kind} | {len(table):,} | {total:.1f} | {serial / total:.1%} | "
                f"{longest / total:.1%} | {both:.1f} | {interrupted(study, both / 3):.2f} | "
                f"{peak:.2f} |",
                flush=True,
            )
