"""The forest, Isomap and the RVM on inputs of other shapes and kinds than those of the targets."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.datasets import make_swiss_roll

import speed_rvm
from creditrs import RVMClassifier
from harness import Row, race, simulated_ratios
from speed_forest import as_frame, other_fit
from speed_isomap import isomap, paths


def forests() -> Iterator[Row]:
    rng = np.random.default_rng(1)
    for rows, columns, classes, trees in (
        (300, 10, 2, 200),
        (300, 500, 5, 200),
        (5000, 500, 5, 40),
        (5000, 48, 22, 40),
        (200_000, 10, 2, 8),
    ):
        name = f"{rows:,} x {columns}, {classes} classes"
        yield other_fit(name, trees, *simulated_ratios(rows, columns, classes, seed=1))
    X, y = simulated_ratios(5000, seed=2)
    yield other_fit("float32, column-major", 50, np.asfortranarray(X, np.float32), y)
    yield other_fit("a fifth missing", 50, np.where(rng.random(X.shape) < 0.2, np.nan, X), y)
    yield other_fit("weights", 50, X, y, sample_weight=rng.uniform(0.5, 1.5, len(y)))
    yield other_fit("groups", 50, X, y, groups=np.arange(len(y)) // 10)
    for levels in (12, 200):
        coded = {str(j): pd.qcut(X[:, j], levels, labels=False) for j in range(8)}
        frame = as_frame(X).assign(**coded).astype(dict.fromkeys(coded, "category"))
        yield other_fit(f"8 columns of {levels} levels", 100, frame, y)
    noise = rng.normal(size=(5000, 200))
    yield other_fit("3 drivers among 200 columns", 40, noise, noise[:, :3].sum(axis=1) > 1)


def isomaps() -> Iterator[Row]:
    for name, X, dimensions in (
        ("6,000 rows", simulated_ratios(6000, 25)[0], 12),
        ("Swiss roll of 2,000 rows", make_swiss_roll(2000, random_state=0)[0], 2),
        ("300 x 10", simulated_ratios(300, 10)[0], 5),
    ):
        yield paths(name, X)
        yield from isomap(name, X, dimensions)
    yield from isomap("2,000 x 500", simulated_ratios(2000, 500)[0], 12)
    narrow = np.asfortranarray(simulated_ratios(2000, 25)[0], dtype=np.float32)
    yield from isomap("2,000 rows, float32 in Fortran order", narrow, 12)


def machines() -> Iterator[Row]:
    fit, sample, fastrvm = speed_rvm.fit, speed_rvm.sample, speed_rvm.fastrvm
    yield fit("RVM fit, 1,000 x 2", sample(1000, 2))
    yield fit("RVM fit, 400 x 500", sample(400, 500))
    yield fit("RVM fit, 300 x 12, five classes", sample(300, classes=5))
    for kernel, rows in (("linear", 400), ("poly", 200), ("sigmoid", 400)):
        yield fit(f"RVM fit, {rows} x 12, {kernel} kernel", sample(rows), kernel=kernel)

    X, y, test_X, _ = sample(600)
    ours = RVMClassifier().fit(X, y)
    peer = fastrvm and fastrvm.RVC(fit_intercept=True).fit(X, y)
    for name, rows in [("one row", test_X[:1]), (f"{len(test_X):,} rows", test_X)]:
        peers = {"fastrvm": peer and partial(peer.predict_proba, rows)}
        yield race(f"RVM predict, {name}", partial(ours.predict_proba, rows), peers)


def run() -> Iterator[Row]:
    yield from forests()
    yield from isomaps()
    yield from machines()
