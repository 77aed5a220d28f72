import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from sklearn import manifold
from sklearn.datasets import make_swiss_roll
from sklearn.utils import estimator_checks

from creditrs import InputError, Isomap, _core
from reference import isomap as reference

pytestmark = pytest.mark.filterwarnings(
    "ignore:The neighbour graph is disconnected", "ignore:The data has only"
)


def cloud(rows, columns=10, seed=0):
    return np.random.default_rng(seed).standard_t(4, size=(rows, columns))


def signs(ours, theirs):
    return np.sign((ours * theirs).sum(axis=0))


def assert_same_up_to_sign(ours, theirs):
    assert_allclose(ours * signs(ours, theirs), theirs, atol=1e-8 * np.abs(theirs).max())


@estimator_checks.parametrize_with_checks([Isomap(), Isomap(n_components=2, n_landmarks=8)])
def test_follows_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_get_feature_names_out_error",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
        "check_set_output_transform_polars",
        "check_global_set_output_transform_polars",
    ],
)
def test_follows_scikit_learn_on_names_and_frames(check):
    getattr(estimator_checks, check)("Isomap", Isomap())


@pytest.mark.parametrize(
    ("X", "dimensions"),
    [(cloud(90), 5), (cloud(603, 25), 12), (make_swiss_roll(700, random_state=0)[0], 4)],
)
def test_equals_scikit_learn(X, dimensions):
    train, new = X[:-40], X[-40:]
    ours = Isomap(n_components=dimensions).fit(train)
    theirs = manifold.Isomap(n_neighbors=7, n_components=dimensions, eigen_solver="dense").fit(
        train
    )
    assert_same_up_to_sign(
        np.vstack([ours.embedding_, ours.transform(new), ours.transform(train)]),
        np.vstack([theirs.embedding_, theirs.transform(new), theirs.embedding_]),
    )
    assert_allclose(ours.eigenvalues_, theirs.kernel_pca_.eigenvalues_, rtol=1e-9)
    expected = reference.residual_variance(theirs.dist_matrix_, theirs.embedding_)
    assert_allclose(ours.residual_variance_, expected, atol=1e-9)


def test_rounded_lengths_give_the_same_result_and_leave_the_table_whole():
    X, new = cloud(1501), cloud(50, seed=1)
    ours = Isomap(n_components=6).fit(X)
    theirs = manifold.Isomap(n_neighbors=7, n_components=6, eigen_solver="arpack").fit(X)
    assert_same_up_to_sign(ours.embedding_, theirs.embedding_)
    assert_same_up_to_sign(ours.transform(new), theirs.transform(new))
    assert_array_equal(pickle.loads(pickle.dumps(ours)).transform(X), ours.transform(X))


def test_a_huge_outlier_leaves_the_other_dimensions_right():
    X = cloud(300)
    X[7, 2] = 1e5
    expected = manifold.Isomap(n_neighbors=7, n_components=5, eigen_solver="dense").fit_transform(X)
    ours = Isomap(n_components=5).fit_transform(X)
    assert_allclose(ours * signs(ours, expected), expected, atol=0.01)


def test_ties_duplicates_and_parts_equal_the_reference():
    grid = np.random.default_rng(0).integers(0, 5, size=(120, 3)).astype(float)
    blobs = [cloud(15, 3, seed) + 60 * cloud(1, 3, 10 + seed) for seed in range(6)]
    X = np.vstack([grid, *blobs, np.repeat(cloud(1, 3) + 30, 20, axis=0)])
    with pytest.warns(UserWarning, match="joined by their closest rows"):
        model = Isomap(n_components=3).fit(X)
    assert model.n_connected_components_ >= 7
    assert_same_up_to_sign(model.embedding_, reference.scale(reference.path_lengths(X, 7), 3))


@pytest.mark.parametrize("far", [1e3, 1e7, 1e25])
def test_neighbours_are_exact_where_single_precision_cannot_tell_them_apart(far):
    X = np.vstack([cloud(150, 4), cloud(100, 4, seed=1) + np.array([far, 0, 0, 0])]) / far
    table = np.empty((1, 250, 250))
    _core.isomap_paths(X, 7, None, table, _core.Job(2))
    assert_allclose(table[0], reference.path_lengths(X, 7), rtol=1e-12)


def test_a_circle_has_its_repeated_eigenvalues_and_not_the_larger_negative_ones():
    angles = np.linspace(0, 2 * np.pi, 300, endpoint=False)
    X = np.column_stack([np.cos(angles), np.sin(angles)])
    expected = (reference.scale(reference.path_lengths(X, 2), 6) ** 2).sum(axis=0)
    assert_allclose(Isomap(2, 6).fit(X).eigenvalues_, expected, rtol=1e-9)


def test_a_lattice_has_all_copies_of_its_repeated_eigenvalues():
    X = np.indices((7, 7, 7)).reshape(3, -1).T.astype(float)
    expected = (reference.scale(reference.path_lengths(X, 26), 12) ** 2).sum(axis=0)
    assert_allclose(Isomap(26, 12).fit(X).eigenvalues_, expected, rtol=1e-9)


def test_residual_variance_is_that_of_the_last_fit_and_of_any_copy():
    X = cloud(150)
    expected = reference.residual_variance(
        reference.path_lengths(X, 7), Isomap(7, 3).fit_transform(X)
    )
    model = Isomap(7, 3)
    assert not hasattr(model, "residual_variance_")
    assert not np.allclose(model.fit(cloud(150, 2)).residual_variance_, expected)
    model.fit(X).embedding_[:] = 0
    for copy in (pickle.loads(pickle.dumps(model)), model):
        assert_allclose(copy.residual_variance_, expected, atol=1e-9)


def test_landmarks_equal_the_reference_and_come_close_to_exact():
    X = make_swiss_roll(400, random_state=1)[0]
    model = Isomap(n_components=2, n_landmarks=50).fit(X)
    lengths = reference.path_lengths(X, 7)
    assert_same_up_to_sign(model.embedding_, reference.scale(lengths, 2, model.landmarks_))
    assert_allclose(model.transform(X), model.embedding_, atol=1e-9)
    assert np.corrcoef(pdist(model.embedding_), pdist(reference.scale(lengths, 2)))[0, 1] > 0.99
    others = np.setdiff1d(range(400), model.landmarks_)
    embedded = cdist(model.embedding_[others], model.embedding_[model.landmarks_])
    r = np.corrcoef(embedded.ravel(), lengths[np.ix_(others, model.landmarks_)].ravel())[0, 1]
    assert model.residual_variance_[1] == pytest.approx(1 - r**2)


def test_auto_takes_landmarks_past_ten_thousand_rows():
    model = Isomap().fit(np.random.default_rng(0).random((10_001, 2)))
    assert (len(model.landmarks_), model.n_components_) == (1024, 2)


@pytest.mark.parametrize("columns", [1, 3, 60])
def test_auto_dimension_follows_the_rule(columns):
    X = np.random.default_rng(0).random((300, columns))
    curve = Isomap(12, 30).fit(X).residual_variance_
    enough, gains = np.flatnonzero(curve < 0.05), np.flatnonzero(-np.diff(curve) >= 0.002)
    model = Isomap(12).fit(X)
    assert model.n_components_ == (enough[0] + 1 if len(enough) else gains[-1] + 2)
    assert_allclose(model.residual_variance_, curve[: len(model.residual_variance_)], atol=1e-9)
    assert_allclose(model.transform(X), model.embedding_, atol=1e-7)


@pytest.mark.parametrize("rows", [2, 5, 400, 1600])
def test_dimensions_that_the_data_lacks_are_zero(rows):
    line = np.arange(rows) - (rows - 1) / 2
    with pytest.warns(UserWarning, match="only 1 of the 9 dimensions.*n_components=1"):
        model = Isomap(n_components=9).fit(np.outer(line, [3, 4]))
    assert_allclose(abs(model.embedding_[:, 0]), abs(5 * line), atol=1e-8)
    assert not model.embedding_[:, 1:].any()
    assert not model.transform([[1, 7]])[:, 1:].any()
    assert_allclose(model.residual_variance_, 0, atol=1e-12)


def test_equal_rows_embed_at_the_origin():
    assert_array_equal(Isomap().fit_transform(np.ones((300, 3))), np.zeros((300, 1)))


@pytest.mark.parametrize("factor", [2.0**-900, 2.0**900])
def test_the_unit_does_not_matter(factor):
    X = cloud(200)
    assert_array_equal(Isomap().fit_transform(X * factor), Isomap().fit_transform(X) * factor)


@pytest.mark.parametrize("n_landmarks", [None, 150])
def test_threads_layout_company_and_pickling_change_no_bit(n_landmarks):
    X, new = cloud(700).astype(np.float32), cloud(150, seed=1).round()
    model = Isomap(n_landmarks=n_landmarks, n_jobs=1).fit(X.astype(float))
    expected = model.transform(new)
    for same in (X, np.asfortranarray(X), pd.DataFrame(X), np.repeat(X, 2, axis=1)[:, ::2]):
        other = Isomap(n_landmarks=n_landmarks, n_jobs=3).fit(same)
        assert_array_equal(other.embedding_, model.embedding_)
    assert_array_equal(np.vstack([model.transform([row]) for row in new]), expected)
    pickled = pickle.dumps(model)
    assert len(pickled) < 10 * model.points_.nbytes
    assert_array_equal(pickle.loads(pickled).transform(new), expected)


def test_an_exact_run_that_cannot_fit_is_refused():
    with pytest.raises(InputError, match=r"1,000,000 rows needs 8,000\.0 GB.*n_landmarks"):
        Isomap(n_landmarks=None).fit(np.zeros((10**6, 1)))


ODD_VALUES = st.sampled_from([0.0, 1.0, -1.0, 0.1, 5e-324, 1e-200, 1e200])


@given(
    arrays(float, st.tuples(st.integers(2, 200), st.integers(1, 3)), elements=ODD_VALUES),
    st.integers(1, 12),
    st.sampled_from(["auto", 1, 4, 300]),
    st.sampled_from([None, 2, 17, 120]),
)
def test_odd_tables_give_finite_results(X, k, dimensions, n_landmarks):
    model = Isomap(k, dimensions, n_landmarks).fit(X)
    assert np.isfinite(model.embedding_).all()
    assert np.isfinite(model.transform(X[::-1])).all()
    assert ((model.residual_variance_ >= 0) & (model.residual_variance_ <= 1)).all()


@given(st.data())
def test_bindings_answer_or_raise_value_error(data):
    def draw(dimensions, dtype=float):
        elements = st.floats() | ODD_VALUES if dtype is float else st.integers(0, 4)
        shape = array_shapes(min_dims=dimensions, max_dims=dimensions, min_side=0, max_side=3)
        return data.draw(arrays(dtype, shape, elements=elements))

    count, job = data.draw(st.integers(0, 3)), _core.Job(2)
    landmarks = data.draw(st.none() | st.lists(st.integers(0, 3), max_size=3))
    for call in (
        lambda: _core.shortest_paths(draw(1, np.uintp), draw(1, np.uintp), draw(1), draw(2), job),
        lambda: _core.isomap_paths(draw(2), count, landmarks, draw(3), job),
        lambda: _core.isomap_paths(draw(2), count, None, np.empty((1, 3, 3)), job),
        lambda: _core.isomap_embed(draw(3), landmarks, count, job),
        lambda: _core.isomap_residual_variance(draw(2), draw(2), job),
        lambda: _core.isomap_project(draw(2), draw(2), count, draw(3), draw(2), draw(1), job),
    ):
        try:
            call()
        except ValueError as error:
            assert str(error)


@pytest.mark.parametrize(
    "bad",
    [{"n_neighbors": 0}, {"n_components": "all"}, {"n_components": 10**9}, {"n_landmarks": 1}],
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        Isomap(**bad).fit(np.eye(9))
