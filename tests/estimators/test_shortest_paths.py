import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse.csgraph import shortest_path
from sklearn.neighbors import kneighbors_graph

from creditrs import shortest_paths
from reference.isomap import floyd_warshall


def neighbors(rows, columns):
    X = np.random.default_rng(0).normal(size=(rows, columns))
    return kneighbors_graph(X, 5, mode="distance")


def shuffled_chain(n):
    order = np.random.default_rng(0).permutation(n).astype(np.int32)
    return sparse.coo_array((np.arange(1.0, n), (order[:-1], order[1:])), shape=(n, n))


GRAPHS = {
    "plane": neighbors(701, 2),
    "cloud": neighbors(530, 20),
    "pieces": neighbors(300, 1),
    "chain": shuffled_chain(400),
    "long hops cost more": sparse.csr_array(np.subtract.outer(range(90), range(90)) ** 2),
    "no edges": sparse.csr_array((40, 40)),
}


@pytest.mark.parametrize("graph", GRAPHS.values(), ids=GRAPHS)
def test_equals_scipy_at_any_thread_count(graph):
    lengths = shortest_paths(graph, n_jobs=1)
    assert_allclose(lengths, shortest_path(graph.tocsr(), directed=False), rtol=1e-13)
    assert_array_equal(lengths, shortest_paths(graph, n_jobs=3))
    assert_array_equal(lengths, lengths.T)


@given(st.data(), st.integers(1, 50))
def test_equals_floyd_warshall_with_zeros_loops_and_unequal_directions(data, n):
    vertex = st.integers(0, n - 1)
    length = st.sampled_from([0.0, 1.0, 2.0, 7.0, np.inf])
    edges = data.draw(st.dictionaries(st.tuples(vertex, vertex), length, min_size=1, max_size=120))
    places = tuple(np.array(list(edges)).T)
    dense = np.full((n, n), np.inf)
    dense[places] = list(edges.values())
    graph = sparse.coo_array((list(edges.values()), places), shape=(n, n))
    assert_array_equal(shortest_paths(graph), floyd_warshall(dense))


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok"])
@pytest.mark.parametrize("dtype", [np.float32, np.int64, bool])
def test_takes_any_format_and_type(form, dtype):
    graph = sparse.csr_matrix([[0, 1, 0], [0, 0, 1], [0, 0, 0]], dtype=dtype).asformat(form)
    assert_array_equal(shortest_paths(graph), [[0, 1, 2], [1, 0, 1], [2, 1, 0]])


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (sparse.csr_array([[0, -1.0], [0, 0]]), "0 or more"),
        (sparse.csr_array([[0, np.nan], [0, 0]]), "0 or more"),
        (sparse.csr_array((2, 3)), "square"),
        (sparse.csr_array((10**6, 10**6)), "8,000.0 GB"),
    ],
)
def test_refuses_with_the_cause(graph, cause):
    with pytest.raises(ValueError, match=cause):
        shortest_paths(graph)
