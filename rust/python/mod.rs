//! The `creditrs._core` extension module.

mod boosting;
mod forest;
mod isomap;
mod job;
mod logistic;
mod models;
mod panel;
mod prices;
mod rvm;
mod statements;
mod svm;
mod text;

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyValueError};
use pyo3::prelude::*;

use crate::Error;

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error {
            Error::Invalid(_) => PyValueError::new_err(message),
            Error::OutOfMemory(_) => PyMemoryError::new_err(message),
            Error::Interrupted => PyKeyboardInterrupt::new_err(message),
        }
    }
}

#[pymodule(gil_used = true)]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<job::Job>()?;
    module.add_function(wrap_pyfunction!(job::usable_cores, module)?)?;
    isomap::register(module)?;
    forest::register(module)?;
    models::register(module)?;
    panel::register(module)?;
    module.add_function(wrap_pyfunction!(statements::evaluate_formulas, module)?)?;
    module.add_function(wrap_pyfunction!(statements::read_company_facts, module)?)?;
    module.add_function(wrap_pyfunction!(prices::price_signals, module)?)?;
    text::register(module)?;
    module.add_function(wrap_pyfunction!(rvm::rvm_fit, module)?)?;
    module.add_function(wrap_pyfunction!(rvm::kernel_sums, module)?)?;
    module.add_function(wrap_pyfunction!(svm::svm_fit, module)?)?;
    module.add_function(wrap_pyfunction!(boosting::fit_booster, module)?)?;
    module.add_function(wrap_pyfunction!(logistic::fit_ordered_logit, module)?)?;
    Ok(())
}
