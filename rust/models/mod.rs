//! The loops under the credit models. Which features and priors to use is decided in Python.
//!
//! `gaps` estimates missing inputs, `pairs` derives ratios and `scores` ranks them.
//! `history` summarises each firm's past. `terms` and `landmarks` turn features into the columns of
//! a regression, `gram` sums their products, and `solve` fits coefficients that keep their signs,
//! large ones through `descent`. Matrices that are passed as slices are row-major.

mod descent;
mod gaps;
mod gram;
mod history;
mod landmarks;
mod pairs;
mod past_ranks;
mod scores;
mod solve;
mod terms;

pub use gaps::Weakness;
pub use gram::cross_products;
pub use history::Timeline;
pub use landmarks::{Landmarks, whitener};
pub use pairs::{Operation, Pair, derive, match_pairs};
pub use scores::{Ranking, rank_scores};
pub use solve::{Quadratic, ridge_path};
pub use terms::{Term, term_parts, term_sums};

use faer::Mat;
use ndarray::{ArrayView2, Zip};
use rayon::prelude::*;

use crate::forest::rows_from;
use crate::{Control, Result};

/// Rows that one task takes: enough to outweigh handing it out.
const ROWS_PER_TASK: usize = 256;
/// Rows that are turned into columns together: few enough to stay in the first-level cache.
const TILE_ROWS: usize = 128;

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

/// Copies a matrix into single precision, with contiguous columns.
fn single(matrix: ArrayView2<f64>) -> Mat<f32> {
    let mut result = Mat::zeros(matrix.nrows(), matrix.ncols());
    for first in (0..matrix.nrows()).step_by(TILE_ROWS) {
        let tile = rows_from(matrix, first, TILE_ROWS);
        for (j, column) in tile.columns().into_iter().enumerate() {
            let cells = &mut result.col_as_slice_mut(j)[first..][..column.len()];
            Zip::from(cells).and(column).for_each(|cell, &value| *cell = value as f32);
        }
    }
    result
}
