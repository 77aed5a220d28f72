"""Time and memory of Isomap on large inputs, each in a fresh process, on one thread and two."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor

from creditrs import Isomap
from harness import simulated_ratios


def measure(rows: int, n_landmarks: str | None, threads: int) -> tuple[float, float, float]:
    """Return the seconds, and the process's peak bytes before the fit and after."""
    X = simulated_ratios(rows, 25)[0]
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
    Isomap(7, 12, n_landmarks, threads).fit(X)
    seconds = time.perf_counter() - start
    return seconds, 1024 * before, 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


if __name__ == "__main__":
    for rows, n_landmarks in ((6000, None), (20_000, None), (200_000, "auto")):
        for threads in (1, 2):
            with ProcessPoolExecutor(1) as process:
                seconds, before, peak = process.submit(measure, rows, n_landmarks, threads).result()
            matrices = (peak - before) / (8 * rows**2)
            memory = "with landmarks" if n_landmarks else f"{matrices:.2f} n x n matrices"
            print(
                f"{rows:,} rows, {threads} threads: {seconds:.2f} s, {peak / 1e9:.2f} GB, {memory}"
            )
            assert peak < 2e9 if n_landmarks else matrices < 1.15
