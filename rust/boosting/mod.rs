//! Gradient boosting of two classes or of a number, on histograms, with monotone constraints.
//!
//! The input becomes `bins` once. Each round of `fit` has `grow` build one tree,
//! which sums the loss's derivatives into a `histogram` and looks for the best `cut` of it.
//! The result is the forest's `Trees`, which predicts, explains and saves itself.

mod bins;
mod cut;
mod fit;
mod grow;
mod histogram;
mod loss;

pub use fit::{Settings, fit};
pub use loss::Target;
