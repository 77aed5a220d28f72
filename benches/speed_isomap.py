"""Shortest paths beside SciPy, and Isomap beside scikit-learn with its faster solver, ARPACK."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse.csgraph import shortest_path
from sklearn import manifold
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
        # A fit leaves this until it is read. The peer has no such figure.
        yield race(
            f"Isomap fit and residual variance, {name}",
            lambda: ours.fit(X).residual_variance_,
            peers,
        )
        # One row is quickest for the peer without its thread pool.
        for rows, n_jobs in ((new, -1), (new[:1], 1)):
            peer.nbrs_.n_jobs = n_jobs
            yield race(
                f"Isomap transform, {len(rows):,} new against {name}",
                lambda rows=rows: ours.transform(rows),
                {"scikit-learn": lambda rows=rows: peer.transform(rows)},
            )


def run() -> Iterator[Row]:
    X = simulated_ratios(2000, 25)[0]
    yield paths("2,000 rows", X, target=29)
    yield from isomap("2,000 rows", X, 12, target=16)
