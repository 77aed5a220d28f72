//! The input as one small number a cell, stored column after column.

use ndarray::{ArrayView2, Axis, Slice};
use rayon::prelude::*;

use crate::error::try_zeroed;
use crate::forest::{Edges, rows_from};
use crate::{Control, Result};

/// Edges come from evenly spaced rows, at least this many for each bin. Sorting more takes as
/// long as the boosting itself.
const ROWS_PER_BIN: usize = 24;
/// So many columns and rows are binned together, so that each cache line is fetched once.
const GROUP_COLUMNS: usize = 16;
const BLOCK_ROWS: usize = 128;

/// A value's bin is the number of its column's edges below it. A missing value has the bin
/// `observed`, after all others.
pub struct Bins {
    pub edges: Vec<Vec<f64>>,
    /// The most bins that a column's observed values fill.
    pub observed: usize,
    rows: usize,
    bytes: Vec<u8>,
}

impl Bins {
    pub fn new(x: ArrayView2<f64>, observed: usize, control: &Control) -> Result<Self> {
        let step = (x.nrows() / (ROWS_PER_BIN * observed)).max(1) as isize;
        let edges =
            Edges::fit(x.slice_axis(Axis(0), Slice::new(0, None, step)), observed, control)?;
        let mut bytes: Vec<u8> = try_zeroed(x.len())?;
        let groups = bytes.par_chunks_mut(GROUP_COLUMNS * x.nrows());
        let groups = groups.zip(edges.0.par_chunks(GROUP_COLUMNS)).enumerate();
        groups.try_for_each(|(group, (bytes, edges))| {
            let first = group * GROUP_COLUMNS;
            let columns = x.slice_axis(Axis(1), (first..first + edges.len()).into());
            let edges = Edges(edges.to_vec());
            for start in (0..x.nrows()).step_by(BLOCK_ROWS) {
                let block = rows_from(columns, start, BLOCK_ROWS);
                edges.bin_into(block, &mut bytes[start..], [1, x.nrows()]);
            }
            bytes.iter_mut().for_each(|byte| *byte = (*byte).min(observed as u8));
            control.check()
        })?;
        Ok(Self { edges: edges.0, observed, rows: x.nrows(), bytes })
    }

    pub fn column(&self, column: usize) -> &[u8] {
        &self.bytes[column * self.rows..][..self.rows]
    }
}
