//! A random forest that picks split columns by significance tests, with its importances.
//!
//! `bins` turns the input into bytes once. `grow` builds one `tree` from a `sample`, asking
//! the `rule` what to do at each `node`. `fit` runs that over many trees and over shuffled
//! targets. The rule draws on the tests of `chi_square` and `screen`, and on a `survey` of all rows.

mod arrays;
mod bins;
mod bytes;
mod cells;
mod chi_square;
mod cut;
mod drawn;
mod fit;
mod grow;
mod importance;
mod leaves;
mod levels;
mod masks;
mod node;
mod p_value;
mod predict;
mod rule;
mod sample;
mod screen;
mod settings;
mod shapley;
mod split;
mod survey;
#[cfg(test)]
mod tests;
mod top_splits;
mod training_set;
mod tree;
mod walkers;

pub use arrays::Arrays;
pub use bins::Value;
pub(crate) use bins::{Edges, rows_from};
pub use fit::{Fitted, fit, importances, null_scores};
pub use importance::Importance;
pub use p_value::log_p_value;
pub use predict::Trees;
pub use settings::{Rule, Settings};
pub use training_set::{Column, Target, TrainingSet};
