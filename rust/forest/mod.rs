//! A random forest that picks split columns by significance tests, with its importances.
//!
//! `bins` turns the input into bytes once. `grow` builds one `tree` from a `sample`, asking
//! `split` what to do at each `node`. `fit` runs that over many trees and over shuffled targets.

mod arrays;
mod bins;
mod bytes;
mod chi_square;
mod crown;
mod cut;
mod fit;
mod grow;
mod hand;
mod importance;
mod leaves;
mod levels;
mod masks;
mod node;
mod predict;
mod sample;
mod settings;
mod shapley;
mod split;
mod tail;
#[cfg(test)]
mod tests;
mod training;
mod tree;

pub use arrays::Arrays;
pub(crate) use bins::Edges;
pub use bins::Value;
pub use fit::{Fitted, fit, refit_importances};
pub use importance::Importance;
pub use predict::Trees;
pub use settings::{Rule, Settings};
pub use tail::log_p_value;
pub use training::{Column, Target, Training};
