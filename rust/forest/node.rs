//! The rows of the nodes that wait to be split.
//!
//! A node keeps its rows in class order, so each class is one run and no label is ever looked up.

use fearless_simd::prelude::*;
use fearless_simd::{mask32x8, u32x8};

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
    /// False if every weight is 1.
    pub is_weighted: bool,
    /// Whether a sample of the cuts will do.
    pub is_twig: bool,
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
    /// False if every weight is 1, which saves moving and summing them.
    pub weighted: bool,
    spare: Vec<u32>,
    right_runs: Vec<Run>,
}

impl Stack {
    /// Empties the stack and makes room for a root of `len` rows.
    pub fn reset(&mut self, len: usize) {
        self.runs.clear();
        self.rows.resize(len + SLACK, 0);
        self.weights.resize(len + SLACK, 0.0);
        self.spare.resize(len + SLACK, 0);
    }

    /// The last node, which begins at `place`.
    #[inline(always)]
    pub fn last<S: Simd>(&mut self, simd: S, place: Place) -> Node<'_> {
        let (runs, weights) = (&mut self.runs[place.run..], &self.weights[place.row..]);
        match self.weighted {
            true => weigh(simd, runs, weights),
            false => runs.iter_mut().for_each(|run| run.cumulative = run.end as f32),
        }
        let len = runs[runs.len() - 1].end;
        let rows = &self.rows[place.row..][..len];
        Node { rows, weights, runs, is_weighted: self.weighted, is_twig: false }
    }

    /// Replaces the last node by its rows whose key is at most `cut`, followed by the others.
    /// Returns the place of those others.
    #[inline(always)]
    pub fn partition<S: Simd>(&mut self, simd: S, place: Place, keys: Bytes, cut: u8) -> Place {
        let left = partition(simd, &mut self.rows[place.row..], &mut self.spare, keys, cut);
        if self.weighted {
            let weights = bytemuck::cast_slice_mut(&mut self.weights[place.row..]);
            partition(simd, weights, &mut self.spare, keys, cut);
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

/// Moves the values whose key is at most `cut` ahead of the others, in order, and counts them.
#[inline(always)]
fn partition<S: Simd>(
    simd: S,
    values: &mut [u32],
    spare: &mut [u32],
    keys: Bytes,
    cut: u8,
) -> usize {
    let (mut left, mut right) = (0, 0);
    for first in (0..keys.len).step_by(64) {
        let mut bits =
            keys.load(simd, first).simd_le(cut).to_bitmask() & low_bits(keys.len - first);
        for at in (first..keys.len.min(first + 64)).step_by(8) {
            let some = u32x8::from_slice(simd, &values[at..at + 8]);
            let to_left = mask32x8::from_bitmask(simd, bits & 0xff);
            some.compress(to_left).store_slice(&mut values[left..left + 8]);
            some.compress(!to_left).store_slice(&mut spare[right..right + 8]);
            let count = (bits as u8).count_ones() as usize;
            (left, right, bits) = (left + count, right + 8 - count, bits >> 8);
        }
    }
    for at in (0..keys.len - left).step_by(16) {
        values[left + at..][..16].copy_from_slice(&spare[at..at + 16]);
    }
    left
}
