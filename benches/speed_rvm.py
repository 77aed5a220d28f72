"""The relevance vector machine beside fastrvm."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.preprocessing import scale

from creditrs import RVMClassifier
from harness import Row, optional, race, simulated_ratios
from released import race_call

fastrvm = optional("fastrvm")
TEST_ROWS = 3000
# From here fastrvm takes seconds, with threads or without, so it is timed only with them.
SLOW_ROWS = 1000


def sample(rows: int, columns: int = 12, classes: int = 2) -> tuple[np.ndarray, ...]:
    """Return training and test rows; of two classes, the second has a quarter of the rows."""
    X, y = simulated_ratios(rows + TEST_ROWS, columns, 4 if classes == 2 else classes)
    X, y = scale(X), (y == 0).astype(int) if classes == 2 else y
    return X[:rows], y[:rows], X[rows:], y[rows:]


def fit(
    work: str, data: tuple[np.ndarray, ...], target: float | None = None, **kernel: object
) -> Row:
    X, y, test_X, test_y = data
    ours = RVMClassifier(**kernel)
    peer = fastrvm and fastrvm.RVC(fit_intercept=True, **kernel)
    threaded = fastrvm and fastrvm.RVC(fit_intercept=True, n_jobs=-1, **kernel)
    peers = {"fastrvm": peer, "with n_jobs=-1": threaded}
    if len(X) >= SLOW_ROWS:
        peer, peers = threaded, {"fastrvm with n_jobs=-1": threaded}
    fits = {name: each and partial(each.fit, X, y) for name, each in peers.items()}
    row = race(work, partial(ours.fit, X, y), fits, target)
    assert not peer or ours.score(test_X, test_y) > peer.score(test_X, test_y) - 0.025, work
    return row


def run() -> Iterator[Row]:
    for rows, target in [(320, 60), (2000, 190)]:
        work = f"RVM fit, {rows:,} x 12, the median of three widths"
        timed = [fit(work, sample(rows), target, gamma=gamma) for gamma in (0.03, 0.05, 0.07)]
        yield sorted(
            timed, key=lambda row: min(each or 1 for each in row.peers.values()) / row.ours
        )[1]
    # fastrvm's time differs much between machines, so the release shows whether ours has changed.
    setup = "from speed_rvm import sample; X, y, *_ = sample(2000)"
    work = "creditrs.RVMClassifier(gamma=0.05).fit(X, y)"
    yield race_call("RVM fit, 2,000 x 12, beside the release", setup, work, target=1)
