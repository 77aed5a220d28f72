"""The forest's speed-up from threads, and its time and extra memory at a million rows."""

import threading
import time
from functools import partial

import psutil

from creditrs import CurvatureForestClassifier, ImportanceSelector
from harness import Work, seconds, simulated_ratios


def measure(name: str, work: Work) -> float:
    """Print the time and return the peak resident bytes above those at the start."""
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.01):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    work()
    done.set()
    extra = max(sizes) - sizes[0]
    print(f"{name}: {time.perf_counter() - start:.1f} s, {extra / 1e6:.0f} MB extra")
    return extra


if __name__ == "__main__":
    X, y = simulated_ratios(1_000_000)
    forest = CurvatureForestClassifier(40, random_state=0)
    assert measure("40 trees with importance, 1,000,000 x 48", partial(forest.fit, X, y)) < X.nbytes
    measure("Predict 1,000,000 rows", partial(forest.predict, X))
    selector = ImportanceSelector(random_state=0)
    measure("200 shuffles, 20,000 x 48", partial(selector.fit, X[:20_000], y[:20_000]))
    for model, rows in ((forest, 50_000), (selector, 2000)):
        one, two = (
            seconds(partial(model.set_params(n_jobs=threads).fit, X[:rows], y[:rows]), 2)
            for threads in (1, 2)
        )
        print(
            f"{type(model).__name__}, {rows:,} rows: two threads are {one / two:.2f} times as fast"
        )
