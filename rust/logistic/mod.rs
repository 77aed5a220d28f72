//! Logistic regression for ordered classes, of which two are the usual case.
//!
//! `fit` takes Newton steps on the `likelihood`. Each step is a quadratic problem with signs.

mod fit;
mod likelihood;

pub use fit::fit;
pub use likelihood::Problem;
