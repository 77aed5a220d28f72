"""Time and peak memory of the RVM at 20,000 rows, on one thread and two. The limit is 2 GB."""

import resource
import time

from creditrs import RVMClassifier
from speed_rvm import sample

if __name__ == "__main__":
    X, y, test_X, test_y = sample(20_000)
    for threads in (1, 2):
        start = time.perf_counter()
        model = RVMClassifier(gamma=0.05, n_jobs=threads).fit(X, y)
        print(
            f"{threads} threads: {time.perf_counter() - start:.1f} s, "
            f"{len(model.relevance_)} vectors, test error {1 - model.score(test_X, test_y):.3f}"
        )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"peak memory of the process: {peak:.2f} GB")
    assert peak < 2
