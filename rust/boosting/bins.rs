//! The input as one small number a cell, stored column after column.

use ndarray::{ArrayView2, Axis, Slice};
use rayon::prelude::*;

use crate::error::try_zeroed;
use crate::forest::Edges;
use crate::{Control, Result};

/// Edges come from evenly spaced rows, at least this many for each bin. Sorting more takes as
/// long as the boosting itself.
const ROWS_PER_BIN: usize = 24;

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
        let fine = Edges::fit(x.slice_axis(Axis(0), Slice::new(0, None, step)), control)?;
        let edges: Vec<_> = fine.0.iter().map(|edges| thinned(edges, observed)).collect();
        let mut bytes: Vec<u8> = try_zeroed(x.len())?;
        bytes.par_chunks_mut(x.nrows()).enumerate().try_for_each(|(column, bytes)| {
            let edges = Edges(vec![edges[column].clone()]);
            edges.bin_into(x.slice_axis(Axis(1), (column..=column).into()), bytes, [1, 0]);
            bytes.iter_mut().for_each(|byte| *byte = (*byte).min(observed as u8));
            control.check()
        })?;
        Ok(Self { edges, observed, rows: x.nrows(), bytes })
    }

    pub fn column(&self, column: usize) -> &[u8] {
        &self.bytes[column * self.rows..][..self.rows]
    }
}

/// Keeps evenly spaced edges, so that at most `bins` bins remain.
fn thinned(edges: &[f64], bins: usize) -> Vec<f64> {
    if edges.len() < bins {
        return edges.to_vec();
    }
    (1..bins).map(|bin| edges[bin * (edges.len() + 1) / bins - 1]).collect()
}
