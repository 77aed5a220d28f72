//! The forest's parameters.

use crate::{Result, ensure};

/// Deeper nodes become leaves, which bounds the memory of walks over a tree.
pub const MAX_DEPTH: usize = 1000;
pub const MAX_TREES: usize = 1_000_000;

/// How a node picks the column to split.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// The best Gini cut of any drawn column.
    Cart,
    /// The column with the most significant curvature test.
    Curvature,
    /// The most significant column or pair.
    Interaction,
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub trees: usize,
    pub rule: Rule,
    /// A node with no p-value below this is a leaf; 1 turns the stop off.
    pub alpha: f64,
    /// A node tests only its own draw, and a winning pair always takes its better Gini cut.
    pub as_published: bool,
    pub max_features: usize,
    pub max_depth: usize,
    pub min_leaf: usize,
    pub bootstrap: bool,
    pub max_rows_per_group: usize,
    pub ordinal: bool,
    pub seed: u64,
}

impl Settings {
    /// The defaults for an input with this many columns.
    pub fn new(columns: usize) -> Self {
        Self {
            trees: 500,
            rule: Rule::Interaction,
            alpha: 0.05,
            as_published: false,
            max_features: columns.isqrt(),
            max_depth: MAX_DEPTH,
            min_leaf: 1,
            bootstrap: false,
            max_rows_per_group: usize::MAX,
            ordinal: false,
            seed: 0,
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        ensure!(
            (1..=MAX_TREES).contains(&self.trees),
            "n_estimators is {}; use 1 to {MAX_TREES}",
            self.trees
        );
        ensure!(
            self.alpha > 0.0 && self.alpha <= 1.0,
            "alpha is {}; use a level above 0 and at most 1",
            self.alpha
        );
        ensure!(
            self.max_features > 0 && self.min_leaf > 0 && self.max_rows_per_group > 0,
            "max_features, min_samples_leaf and max_rows_per_group must be at least 1"
        );
        Ok(())
    }
}
