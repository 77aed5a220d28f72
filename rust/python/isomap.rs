//! Bindings for Isomap. Python allocates the path lengths, since NumPy asks for huge pages.

use numpy::ndarray::Dimension;
use numpy::{
    Element, IntoPyArray, PyArrayMethods, PyReadonlyArray, PyReadonlyArray1, PyReadonlyArray2,
    PyReadonlyArray3, PyReadwriteArray, PyReadwriteArray2, PyReadwriteArray3,
    PyUntypedArrayMethods,
};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::job::Job;
use crate::ensure;
use crate::isomap::{self, Context, Dimensions, Graph, Projection, Rows, Table};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("PANEL_WIDTH", isomap::LANES)?;
    module.add_function(wrap_pyfunction!(shortest_paths, module)?)?;
    module.add_function(wrap_pyfunction!(isomap_paths, module)?)?;
    module.add_function(wrap_pyfunction!(isomap_embed, module)?)?;
    module.add_function(wrap_pyfunction!(isomap_residual_variance, module)?)?;
    module.add_function(wrap_pyfunction!(isomap_project, module)?)
}

/// Fills `out` with the shortest paths of the graph whose edges run from `heads` to `tails`.
#[pyfunction]
fn shortest_paths(
    py: Python<'_>,
    heads: PyReadonlyArray1<usize>,
    tails: PyReadonlyArray1<usize>,
    lengths: PyReadonlyArray1<f64>,
    mut out: PyReadwriteArray2<f64>,
    job: &Job,
) -> PyResult<()> {
    let (heads, tails, lengths) = (flat(&heads)?, flat(&tails)?, flat(&lengths)?);
    ensure!(
        heads.len() == lengths.len() && tails.len() == lengths.len(),
        "each edge needs a head, a tail and a length"
    );
    ensure!(out.shape()[0] == out.shape()[1], "the output must be square");
    let (vertices, out) = (out.shape()[0], flat_mut(&mut out)?);
    job.run(py, |control| {
        let edges = (0..lengths.len()).map(|edge| (heads[edge], tails[edge], lengths[edge]));
        isomap::all_pairs(&Graph::new(vertices, edges)?, out, Context::new(control))
    })
}

/// Fills `table` with path lengths in the graph of `k` neighbours, and counts the graph's parts.
#[pyfunction]
fn isomap_paths(
    py: Python<'_>,
    points: PyReadonlyArray2<f64>,
    k: usize,
    landmarks: Option<Vec<usize>>,
    mut table: PyReadwriteArray3<f64>,
    job: &Job,
) -> PyResult<usize> {
    let (points, table) = (rows(&points)?, flat_mut(&mut table)?);
    job.run(py, |control| {
        let context = Context::new(control);
        let (graph, parts) = isomap::neighbor_graph(points, k, context)?;
        match landmarks {
            Some(landmarks) => isomap::from_landmarks(&graph, &landmarks, table, context)?,
            None => isomap::all_pairs(&graph, table, context)?,
        }
        Ok(parts)
    })
}

/// Scales the path lengths into so many `dimensions`, or chooses their number if that is None.
#[pyfunction]
fn isomap_embed<'py>(
    py: Python<'py>,
    mut table: PyReadwriteArray3<f64>,
    landmarks: Option<Vec<usize>>,
    dimensions: Option<usize>,
    job: &Job,
) -> PyResult<Bound<'py, PyDict>> {
    let (points, width) = (table.shape()[1], table.shape()[2]);
    let lengths = flat_mut(&mut table)?;
    let dimensions = dimensions.map_or(Dimensions::Auto, Dimensions::Exactly);
    let found = job.run(py, |control| {
        let context = Context::new(control);
        let Some(landmarks) = landmarks else {
            return isomap::embed(lengths, points, dimensions, context);
        };
        let table = Table::new(lengths, points, width)?;
        isomap::embed_by_landmarks(table, &landmarks, dimensions, context)
    })?;
    let (d, result) = (found.dimensions, PyDict::new(py));
    let (n, m) = (found.coordinates.len() / d, found.means.len());
    result.set_item("coordinates", found.coordinates.into_pyarray(py).reshape([n, d])?)?;
    result.set_item("weights", found.weights.into_pyarray(py).reshape([d, m])?)?;
    result.set_item("means", found.means.into_pyarray(py))?;
    result.set_item("eigenvalues", found.eigenvalues.into_pyarray(py))?;
    if let Some(curve) = found.residual_variance {
        result.set_item("residual_variance", curve.into_pyarray(py))?;
    }
    Ok(result)
}

/// The residual variance that `isomap_embed` left out, from the square matrix of path `lengths`.
#[pyfunction]
fn isomap_residual_variance<'py>(
    lengths: PyReadonlyArray2<'py, f64>,
    weights: PyReadonlyArray2<f64>,
    job: &Job,
) -> PyResult<Bound<'py, numpy::PyArray1<f64>>> {
    let (py, lengths, weights) = (lengths.py(), rows(&lengths)?, rows(&weights)?);
    let curve = job.run(py, |control| {
        isomap::exact_residual_variance(lengths, weights, Context::new(control))
    })?;
    Ok(curve.into_pyarray(py))
}

/// The coordinates of `new` rows, given what `isomap_paths` and `isomap_embed` made of `points`.
#[pyfunction]
fn isomap_project<'py>(
    new: PyReadonlyArray2<'py, f64>,
    points: PyReadonlyArray2<f64>,
    k: usize,
    table: PyReadonlyArray3<f64>,
    weights: PyReadonlyArray2<f64>,
    means: PyReadonlyArray1<f64>,
    job: &Job,
) -> PyResult<Bound<'py, numpy::PyArray2<f64>>> {
    let py = new.py();
    let (new, points, table) = (rows(&new)?, rows(&points)?, panels(&table)?);
    let projection = Projection { weights: rows(&weights)?, means: flat(&means)? };
    let coordinates = job.run(py, |control| {
        isomap::project(new, points, k, table, projection, Context::new(control))
    })?;
    coordinates.into_pyarray(py).reshape([new.count(), projection.weights.count()])
}

fn flat<'a, T: Element, D: Dimension>(array: &'a PyReadonlyArray<T, D>) -> PyResult<&'a [T]> {
    ensure!(array.is_c_contiguous(), "the core takes arrays in C order");
    Ok(array.as_slice()?)
}

fn flat_mut<'a, D: Dimension>(array: &'a mut PyReadwriteArray<f64, D>) -> PyResult<&'a mut [f64]> {
    ensure!(array.is_c_contiguous(), "the core takes arrays in C order");
    Ok(array.as_slice_mut()?)
}

fn rows<'a>(array: &'a PyReadonlyArray2<f64>) -> PyResult<Rows<'a>> {
    Ok(Rows::new(flat(array)?, array.shape()[1])?)
}

fn panels<'a>(array: &'a PyReadonlyArray3<f64>) -> PyResult<Table<'a>> {
    Ok(Table::new(flat(array)?, array.shape()[1], array.shape()[2])?)
}
