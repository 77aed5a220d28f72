//! The loops under the credit models. Which features and priors to use is decided in Python.
//!
//! `gaps` estimates missing inputs, `pairs` derives ratios and `scores` ranks them.
//! `history` summarises each firm's past. `terms`
//! turns features into the columns of a regression, `gram` sums their products, and `solve` fits
//! coefficients that keep their signs, large ones through `descent`. Matrices that are passed as
//! slices are row-major.

mod descent;
mod gaps;
mod gram;
mod history;
mod pairs;
mod past_ranks;
mod scores;
mod solve;
mod terms;

pub use gaps::Weakness;
pub use gram::{Landmarks, cross_products};
pub use history::Timeline;
pub use pairs::{Operation, Pair, derive, match_pairs};
pub use scores::{Ranking, rank_scores};
pub use solve::{Quadratic, ridge_path};
pub use terms::{Term, term_parts, term_sums};

use rayon::prelude::*;

use crate::{Control, Result};

/// Rows that one task takes: enough to outweigh handing it out.
const ROWS_PER_TASK: usize = 256;

/// Does `work` on each task: side by side inside a pool, and in turn on a thread outside any.
fn run_tasks<T: Send>(tasks: Vec<T>, control: &Control, work: impl Fn(T) + Sync) -> Result<()> {
    let checked = |task| control.check().map(|()| work(task));
    match rayon::current_thread_index() {
        Some(_) => tasks.into_par_iter().try_for_each(checked),
        None => tasks.into_iter().try_for_each(checked),
    }
}

/// Builds a matrix, for which `fill` gets the number of a first row and some rows from there.
fn in_row_blocks(
    (rows, width): (usize, usize),
    control: &Control,
    fill: impl Fn(usize, &mut [f64]) + Sync,
) -> Result<Vec<f64>> {
    let mut result = crate::error::try_zeroed(rows.saturating_mul(width))?;
    let blocks = result.chunks_mut(ROWS_PER_TASK * width.max(1)).enumerate().collect();
    run_tasks(blocks, control, |(index, block)| fill(index * ROWS_PER_TASK, block))?;
    Ok(result)
}
