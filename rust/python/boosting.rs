//! Bindings of the gradient booster.

use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::forest::Trees;
use super::job::Job;
use crate::boosting::{self, Settings, Target};

/// Reads the settings from the attributes of a Python object.
fn read_settings(given: &Bound<'_, PyAny>) -> PyResult<Settings> {
    Ok(Settings {
        rounds: given.getattr("rounds")?.extract()?,
        learning_rate: given.getattr("learning_rate")?.extract()?,
        max_leaves: given.getattr("max_leaves")?.extract()?,
        min_leaf: given.getattr("min_leaf")?.extract()?,
        l2: given.getattr("l2")?.extract()?,
        bins: given.getattr("bins")?.extract()?,
        tree_columns: given.getattr("tree_columns")?.extract()?,
        node_columns: given.getattr("node_columns")?.extract()?,
        seed: given.getattr("seed")?.extract()?,
    })
}

/// True and false labels, or numbers with their weights.
#[derive(FromPyObject)]
pub enum GivenTarget<'py> {
    Labels(PyReadonlyArray1<'py, bool>),
    Numbers(PyReadonlyArray1<'py, f64>, PyReadonlyArray1<'py, f64>),
}

#[pyfunction]
pub fn fit_booster(
    x: PyReadonlyArray2<f64>,
    target: GivenTarget,
    directions: Vec<i8>,
    settings: &Bound<'_, PyAny>,
    job: &Job,
) -> PyResult<Trees> {
    let (values, settings) = (x.as_array(), read_settings(settings)?);
    let target = match &target {
        GivenTarget::Labels(labels) => Target::Labels(labels.as_slice()?),
        GivenTarget::Numbers(values, weights) => {
            Target::Numbers { values: values.as_slice()?, weights: weights.as_slice()? }
        }
    };
    let fit = |control: &_| boosting::fit(values, target, &directions, &settings, control);
    job.run(x.py(), fit).map(Trees)
}
