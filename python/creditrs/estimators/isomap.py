"""Isomap, and the all-pairs shortest paths that it rests on."""

import warnings
from functools import cached_property
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from creditrs import _core
from creditrs.errors import InputError
from creditrs.estimators.memory import allocate
from creditrs.parameters import check_count
from creditrs.runtime import job

# n_landmarks="auto" keeps the table of path lengths within 800 MB, so it is exact to 10,000 rows.
AUTO_CELLS = 10**8
AUTO_LANDMARKS = (128, 1024)
# The core works on rows scaled to a range near 1. Values are capped so that squares stay finite.
CAP = 1e100
MAX_COMPONENTS = 1 << 16

# The path lengths dwarf the rest of a fitted Isomap and follow from its rows. Held here, they stay
# out of pickles and model files, and a copy recomputes them on its first `transform`.
_tables: WeakKeyDictionary["Isomap", np.ndarray] = WeakKeyDictionary()


def shortest_paths(graph: Any, n_jobs: int | None = None) -> np.ndarray:
    """Compute the shortest path between every two vertices of an undirected graph.

    Parameters
    ----------
    graph : sparse matrix or array of shape (n, n)
        Each stored entry, a stored zero too, is an edge of that length and runs both ways.
        Where both directions are stored, the shorter counts.
    n_jobs : int, optional
        The number of threads; all cores by default.

    Returns
    -------
    ndarray of shape (n, n)
        The exact path lengths as float64, infinite where there is no path.
    """
    graph = sparse.csr_array(graph)
    if graph.ndim != 2 or graph.shape[0] != graph.shape[1] or graph.dtype.kind == "c":
        raise InputError(
            f"A graph is a square matrix of real lengths, not {graph.dtype} of shape {graph.shape}."
        )
    work = f"The matrix of paths between {graph.shape[0]:,} vertices"
    lengths = allocate(graph.shape, work, "Use a smaller graph.")
    edges = graph.tocoo()
    heads, tails = edges.row.astype(np.uintp), edges.col.astype(np.uintp)
    _core.shortest_paths(heads, tails, edges.data.astype(float), lengths, job(n_jobs))
    return lengths


class Isomap(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Embed rows so that distances along their nearest-neighbour graph are kept.

    Parameters
    ----------
    n_neighbors : int, default=7
        Two rows are linked if either is among the other's nearest so many. Ties go to the earlier
        row. With fewer rows than that, all are linked.
    n_components : int or "auto", default="auto"
        "auto" takes the first dimension whose residual variance is below 0.05, or else the one
        after which no step gains 0.002, at most 30. Dimensions that the data lacks are zero,
        with a warning.
    n_landmarks : int, "auto" or None, default="auto"
        Measure paths from only this many rows, drawn with a fixed seed. None is exact, and holds
        one n x n matrix. "auto" is exact up to 10,000 rows, and takes 128 to 1,024 beyond.
    n_jobs : int, optional
        The number of threads; all cores by default. It never changes the result.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
        The training rows' coordinates.
    n_components_ : int
        The number of dimensions.
    eigenvalues_ : ndarray of shape (n_components,)
        The eigenvalues of classical scaling, largest first.
    n_connected_components_ : int
        The parts of the graph. Several are joined by their closest rows, with a warning.
    landmarks_ : ndarray or None
        The indices of the landmark rows, or None if the embedding is exact.
    """

    def __init__(
        self,
        n_neighbors: int = 7,
        n_components: int | str = "auto",
        n_landmarks: int | str | None = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_components = n_components
        self.n_landmarks = n_landmarks
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Embed the rows of `X`, which must be finite numbers; `y` is ignored."""
        parts = self.fit_silently(X).n_connected_components_
        if parts > 1:
            warnings.warn(
                f"The neighbour graph is disconnected: its {parts} connected components were "
                "joined by their closest rows. A larger n_neighbors avoids this.",
                stacklevel=2,
            )
        found = int(self.weights_.any(axis=1).sum())
        if found < self.n_components_:
            remedy = f"Use n_components={found}." if found else "All rows are the same."
            warnings.warn(
                f"The data has only {found} of the {self.n_components_} dimensions asked for, "
                f"so the others are zero in every row. {remedy}",
                stacklevel=2,
            )
        return self

    def fit_silently(self, X: ArrayLike) -> Self:
        """Fit without warnings, for callers that report `n_connected_components_` themselves."""
        self._check_parameters()
        rows = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        half_range = (rows.max(axis=0) / 2 - rows.min(axis=0) / 2).max()
        exponent = int(np.frexp(half_range)[1])
        points = _scaled(rows, exponent)
        k, landmarks = int(min(self.n_neighbors, len(rows) - 1)), self._draw_landmarks(len(rows))
        _tables.pop(self, None)
        table, parts = self._path_lengths(points, k, landmarks)
        dimensions = None if self.n_components == "auto" else int(self.n_components)
        found = _core.isomap_embed(table, landmarks, dimensions, job(self.n_jobs))

        # Nothing is set before this point, so an interrupted fit leaves no half-fitted state.
        self.points_, self.exponent_, self.landmarks_ = points, exponent, landmarks
        self.n_neighbors_, self.n_connected_components_ = k, parts
        self.weights_, self.mean_squares_ = found["weights"], found["means"]
        self.n_components_ = len(self.weights_)
        self.__dict__.pop("residual_variance_", None)
        if "residual_variance" in found:
            self.residual_variance_ = found["residual_variance"]
        self.embedding_ = np.ldexp(found["coordinates"], exponent)
        with np.errstate(over="ignore"):
            self.eigenvalues_ = np.ldexp(found["eigenvalues"], 2 * exponent)
        _tables[self] = table
        return self

    def fit_transform(self, X: ArrayLike, y: object = None) -> np.ndarray:
        """Fit, and return a copy of `embedding_`."""
        return self.fit(X).embedding_.copy()

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Place new rows, each by its paths through its nearest training rows."""
        check_is_fitted(self, "weights_")
        rows = _scaled(validate_data(self, X, dtype=np.float64, reset=False), self.exponent_)
        points, k, table = self.points_, self.n_neighbors_, self._table()
        placed = _core.isomap_project(
            rows, points, k, table, self.weights_, self.mean_squares_, job(self.n_jobs)
        )
        return np.ldexp(placed, self.exponent_)

    @cached_property
    def residual_variance_(self) -> np.ndarray:
        """Entry ``d - 1`` is 1 - r² between path lengths and distances in ``d`` dimensions.

        With "auto" it covers all that were tried: 12, or 30 if those were not enough. An exact fit
        of a given dimension does not need it, and leaves it until it is first read.
        """
        check_is_fitted(self, "weights_")
        return _core.isomap_residual_variance(self._table()[0], self.weights_, job(self.n_jobs))

    def _table(self) -> np.ndarray:
        if self not in _tables:
            _tables[self] = self._path_lengths(self.points_, self.n_neighbors_, self.landmarks_)[0]
        return _tables[self]

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def _check_parameters(self) -> None:
        check_count("n_neighbors", self.n_neighbors)
        if self.n_landmarks not in ("auto", None):
            check_count("n_landmarks", self.n_landmarks, least=2)
        count = self.n_components
        if count != "auto" and check_count("n_components", count) > MAX_COMPONENTS:
            raise InputError(f"n_components must be at most {MAX_COMPONENTS:,}, not {count:,}.")

    def _draw_landmarks(self, n_rows: int) -> np.ndarray | None:
        count = self.n_landmarks
        if count == "auto":
            exact = n_rows**2 <= AUTO_CELLS
            count = None if exact else int(np.clip(AUTO_CELLS // n_rows, *AUTO_LANDMARKS))
        if count is None or int(count) >= n_rows:
            return None
        return np.sort(np.random.default_rng(0).choice(n_rows, int(count), replace=False))

    def _path_lengths(
        self, points: np.ndarray, k: int, landmarks: np.ndarray | None
    ) -> tuple[np.ndarray, int]:
        n, width = len(points), _core.PANEL_WIDTH
        if landmarks is None:
            table = allocate((1, n, n), f"Exact Isomap of {n:,} rows", 'Use n_landmarks="auto".')
        else:
            work = f"Isomap of {n:,} rows with {len(landmarks):,} landmarks"
            table = allocate((-(-len(landmarks) // width), n, width), work, "Lower n_landmarks.")
        return table, _core.isomap_paths(points, k, landmarks, table, job(self.n_jobs))


def _scaled(rows: np.ndarray, exponent: int) -> np.ndarray:
    """Divide by a power of two, which changes no digit."""
    with np.errstate(over="ignore"):
        scaled = np.ldexp(rows, -exponent, order="C")
    return scaled.clip(-CAP, CAP, out=scaled)
