//! The rows of the nodes that wait to be split.
//!
//! A node keeps its rows in class order, so each class is one run and no label is ever looked up.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, mask32x16, u32x16};

use super::bytes::{Bytes, SLACK, low_bits, sum};

/// The rows of one class within a node.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub class: usize,
    /// Offsets from the node's first row.
    pub start: usize,
    pub end: usize,
    /// The weight of this run and those before it, once `weigh` has set it.
    pub cumulative: f32,
}

impl Run {
    #[inline(always)]
    pub fn new(class: usize, start: usize, end: usize) -> Self {
        Self { class, start, end, cumulative: 0.0 }
    }
}

#[inline(always)]
pub fn weigh<S: Simd>(simd: S, runs: &mut [Run], weights: &[f32]) {
    let mut cumulative = 0.0;
    for run in runs {
        cumulative += sum(simd, weights, run.start, run.end);
        run.cumulative = cumulative;
    }
}

/// One node's rows. `weights` runs on past them by at least `SLACK`.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub rows: &'a [u32],
    pub weights: &'a [f32],
    pub runs: &'a [Run],
}

impl Node<'_> {
    #[inline(always)]
    pub fn weight(&self) -> f32 {
        self.runs[self.runs.len() - 1].cumulative
    }
}

/// Where a node's rows and runs begin on the stack.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub row: usize,
    pub run: usize,
}

/// The waiting nodes, end to end. Only the last is worked on, so vector stores may overrun it.
#[derive(Default)]
pub struct Stack {
    pub rows: Vec<u32>,
    pub weights: Vec<f32>,
    pub runs: Vec<Run>,
    right_rows: Vec<u32>,
    right_weights: Vec<f32>,
    right_runs: Vec<Run>,
}

impl Stack {
    /// Empties the stack and makes room for a root of `len` rows.
    pub fn reset(&mut self, len: usize) {
        self.runs.clear();
        self.rows.resize(len + SLACK, 0);
        self.weights.resize(len + SLACK, 0.0);
        self.right_rows.resize(len + SLACK, 0);
        self.right_weights.resize(len + SLACK, 0.0);
    }

    /// The last node, which begins at `place`.
    #[inline(always)]
    pub fn last<S: Simd>(&mut self, simd: S, place: Place) -> Node<'_> {
        let (runs, weights) = (&mut self.runs[place.run..], &self.weights[place.row..]);
        weigh(simd, runs, weights);
        let len = runs[runs.len() - 1].end;
        Node { rows: &self.rows[place.row..][..len], weights, runs }
    }

    /// Replaces the last node by its rows whose key is at most `cut`, followed by the others.
    /// Returns the place of those others.
    #[inline(always)]
    pub fn partition<S: Simd>(&mut self, simd: S, place: Place, keys: Bytes, cut: u8) -> Place {
        let (rows, weights) = (&mut self.rows[place.row..], &mut self.weights[place.row..]);
        let (mut left, mut right) = (0, 0);
        for at in (0..keys.len).step_by(16) {
            let valid = low_bits(keys.len - at) & 0xffff;
            let goes_left = keys.load_wide(simd, at).simd_le(i32::from(cut)).to_bitmask() & valid;
            let to_left = mask32x16::from_bitmask(simd, goes_left);
            let some_rows = u32x16::from_slice(simd, &rows[at..at + 16]);
            let some_weights = f32x16::from_slice(simd, &weights[at..at + 16]);
            some_rows.compress(to_left).store_slice(&mut rows[left..left + 16]);
            some_weights.compress(to_left).store_slice(&mut weights[left..left + 16]);
            some_rows.compress(!to_left).store_slice(&mut self.right_rows[right..right + 16]);
            some_weights.compress(!to_left).store_slice(&mut self.right_weights[right..right + 16]);
            left += goes_left.count_ones() as usize;
            right += (valid & !goes_left).count_ones() as usize;
        }
        for at in (0..right).step_by(16) {
            rows[left + at..][..16].copy_from_slice(&self.right_rows[at..at + 16]);
            weights[left + at..][..16].copy_from_slice(&self.right_weights[at..at + 16]);
        }
        Place { row: place.row + left, run: self.partition_runs(simd, place.run, keys, cut) }
    }

    #[inline(always)]
    fn partition_runs<S: Simd>(&mut self, simd: S, first: usize, keys: Bytes, cut: u8) -> usize {
        self.right_runs.resize(self.runs.len() - first, Run::new(0, 0, 0));
        let (mut left_runs, mut right_runs) = (first, 0);
        let mut left = 0;
        for index in first..self.runs.len() {
            let Run { class, start, end, .. } = self.runs[index];
            let members = Bytes { padded: &keys.padded[start..], len: end - start };
            let [count] = members.count_below(simd, [cut + 1]);
            self.runs[left_runs] = Run::new(class, left, left + count);
            self.right_runs[right_runs] = Run::new(class, start - left, end - left - count);
            left_runs += usize::from(count > 0);
            right_runs += usize::from(count < members.len);
            left += count;
        }
        self.runs.truncate(left_runs);
        self.runs.extend(&self.right_runs[..right_runs]);
        left_runs
    }
}
