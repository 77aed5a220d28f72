"""Shortest paths beside SciPy, and Isomap beside scikit-learn with its faster solver, ARPACK."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse.csgraph import shortest_path
from sklearn import manifold
from sklearn.datasets import make_swiss_roll
from sklearn.neighbors import kneighbors_graph

from creditrs import Isomap, shortest_paths
from harness import Row, race, simulated_ratios


def paths(name: str, X: np.ndarray, target: float | None = None) -> Row:
    graph = kneighbors_graph(X, 7, mode="distance")
    expected = shortest_path(graph, directed=False, indices=range(0, len(X), 20))
    np.testing.assert_allclose(shortest_paths(graph)[::20], expected, rtol=1e-12)
    peers = {"SciPy": lambda: shortest_path(graph, "D", directed=False)}
    return race(f"Shortest paths, {name}", lambda: shortest_paths(graph), peers, target)


def isomap(name: str, X: np.ndarray, dimensions: int, target: float | None = None) -> Iterator[Row]:
    ours = Isomap(7, dimensions).fit(X)
    peer = manifold.Isomap(n_neighbors=7, n_components=dimensions, eigen_solver="arpack", n_jobs=-1)
    new = X[:1000] * 1.1
    found = np.vstack([ours.embedding_, ours.transform(new)])
    expected = np.vstack([peer.fit_transform(X), peer.transform(new)])
    tolerance = 1e-3 if X.dtype == np.float32 else 1e-7
    np.testing.assert_allclose(abs(found), abs(expected), atol=tolerance * abs(expected).max())
    peers = {"scikit-learn": lambda: peer.fit(X)}
    yield race(f"Isomap fit, {name}", lambda: ours.fit(X), peers, target)
    if target:
        # One row is quickest for the peer without its thread pool.
        for rows, n_jobs in ((new, -1), (new[:1], 1)):
            peer.nbrs_.n_jobs = n_jobs
            yield race(
                f"Isomap transform, {len(rows):,} new against {name}",
                lambda rows=rows: ours.transform(rows),
                {"scikit-learn": lambda rows=rows: peer.transform(rows)},
            )


def run() -> Iterator[Row]:
    for rows in (2000, 6000):
        X = simulated_ratios(rows, 25)[0]
        yield paths(f"{rows:,} rows", X, target=32)
        yield from isomap(f"{rows:,} rows", X, 12, target=15)
    roll = make_swiss_roll(2000, random_state=0)[0]
    yield paths("Swiss roll of 2,000 rows", roll)
    yield from isomap("Swiss roll of 2,000 rows", roll, 2)
    yield paths("300 rows", simulated_ratios(300, 10)[0])
    yield from isomap("300 x 10", simulated_ratios(300, 10)[0], 5)
    yield from isomap("2,000 x 500", simulated_ratios(2000, 500)[0], 12)
    narrow = np.asfortranarray(simulated_ratios(2000, 25)[0], dtype=np.float32)
    yield from isomap("2,000 rows, float32 in Fortran order", narrow, 12)
