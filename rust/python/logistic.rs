//! Bindings of logistic regression.

use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::job::Job;
use super::rvm::row_major;
use crate::logistic::{self, Problem};

/// The slopes, each in units of its prior deviation, followed by the cuts. `prior` holds the
/// slopes' deviations, their means in that unit, and their signs.
#[pyfunction]
pub fn fit_ordered_logit<'py>(
    x: PyReadonlyArray2<'py, f64>,
    offsets: PyReadonlyArray1<f64>,
    classes: PyReadonlyArray1<usize>,
    weights: PyReadonlyArray1<f64>,
    prior: (Vec<f64>, Vec<f64>, Vec<i8>),
    job: &Job,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let problem = Problem {
        x: &row_major(&x)?,
        offsets: offsets.as_slice()?,
        classes: classes.as_slice()?,
        weights: weights.as_slice()?,
        deviations: &prior.0,
        centres: &prior.1,
        signs: &prior.2,
    };
    let parameters = job.run(x.py(), |control| logistic::fit(&problem, control))?;
    Ok(PyArray1::from_vec(x.py(), parameters))
}
