//! Bindings of the support vector machine.

use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::job::Job;
use crate::svm;

/// Each row's weight in an RBF machine, and the bias.
#[pyfunction]
pub fn svm_fit<'py>(
    x: PyReadonlyArray2<'py, f64>,
    labels: PyReadonlyArray1<bool>,
    costs: [f64; 2],
    gamma: f64,
    job: &Job,
) -> PyResult<(Bound<'py, PyArray1<f64>>, f64)> {
    let (values, labels) = (super::rvm::row_major(&x)?, labels.as_slice()?);
    let machine = job.run(x.py(), |control| svm::fit(&values, labels, costs, gamma, control))?;
    Ok((PyArray1::from_vec(x.py(), machine.weights), machine.bias))
}
