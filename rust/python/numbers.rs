//! Binding of the reader of numbers.

use numpy::{PyArray1, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;

use crate::numbers;

/// Fills `values` from Arrow's buffers, and returns the positions of the cells that are not plain
/// numbers. A call is short, and the caller spreads columns over threads, so it takes no job.
#[pyfunction]
pub fn read_plain_numbers<'py>(
    py: Python<'py>,
    text: PyReadonlyArray1<u8>,
    offsets: PyReadonlyArray1<i32>,
    mark: u8,
    mut values: PyReadwriteArray1<f64>,
) -> PyResult<Bound<'py, PyArray1<usize>>> {
    let (text, offsets, values) = (text.as_slice()?, offsets.as_slice()?, values.as_slice_mut()?);
    let others = py.detach(|| numbers::read_cells(text, offsets, mark, values))?;
    Ok(PyArray1::from_vec(py, others))
}
