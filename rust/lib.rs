//! The numerics of creditrs. Only the `python` module knows about Python.
//!
//! Parallel code uses the rayon pool that it is called in. The bindings always supply one,
//! because rayon's global pool hangs in a forked child.

pub mod boosting;
pub mod control;
pub mod error;
pub mod forest;
pub mod formulas;
pub mod isomap;
pub mod logistic;
pub mod models;
pub mod panel;
pub mod prices;
pub mod rvm;
pub mod sec;
pub mod simd;
pub mod svm;
pub mod text;

#[cfg(feature = "python")]
mod python;

pub use control::Control;
pub use error::{Error, Result};
