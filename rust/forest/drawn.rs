//! The columns drawn at a node, with their bytes gathered in the order of its rows.

use fearless_simd::Simd;
use rand::Rng;

use super::bytes::{Bytes, SLACK};
use super::sample::below;
use super::training_set::{Column, TrainingSet};

/// Rows are gathered in blocks whose bytes stay in the first-level cache.
const GATHER_ROWS: usize = 256;

/// A drawn column that varies within the node.
#[derive(Clone, Copy)]
pub struct DrawnColumn {
    pub column: usize,
    pub kind: Column,
    /// Its smallest and largest byte.
    pub range: (u8, u8),
}

#[derive(Default)]
pub struct DrawnColumns {
    pub columns: Vec<DrawnColumn>,
    /// All columns, with those drawn at this node first.
    order: Vec<usize>,
    bytes: Vec<u8>,
    rows: usize,
}

impl DrawnColumns {
    /// Prepares for a tree, leaving no trace of earlier trees.
    pub fn reset(&mut self, width: usize, most_drawn: usize, rows: usize) {
        self.order.clear();
        self.order.extend(0..width);
        self.bytes.resize(most_drawn.min(width) * rows + SLACK, 0);
    }

    #[inline(always)]
    pub fn bytes(&self, slot: usize) -> Bytes<'_> {
        Bytes { padded: &self.bytes[slot * self.rows..], len: self.rows }
    }

    /// Draws `count` random columns. Constant ones do not count.
    #[inline(always)]
    pub fn draw<S: Simd>(
        &mut self,
        simd: S,
        training: &TrainingSet,
        rows: &[u32],
        count: usize,
        rng: &mut impl Rng,
    ) {
        let mut order = std::mem::take(&mut self.order);
        let (width, mut tried) = (order.len(), 0);
        self.columns.clear();
        while self.columns.len() < count && tried < width {
            let end = width.min(tried + count - self.columns.len());
            for place in tried..end {
                order.swap(place, place + below(width - place, rng));
            }
            self.add(simd, training, rows, &order[tried..end]);
            tried = end;
        }
        self.order = order;
    }

    /// Adds those of `columns` that vary.
    #[inline(always)]
    pub fn add<S: Simd>(
        &mut self,
        simd: S,
        training: &TrainingSet,
        rows: &[u32],
        columns: &[usize],
    ) {
        let (first, len, width) = (self.columns.len(), rows.len(), training.width());
        self.rows = len;
        for (block, rows) in rows.chunks(GATHER_ROWS).enumerate() {
            for (slot, &column) in (first..).zip(columns) {
                let out = &mut self.bytes[slot * len + block * GATHER_ROWS..][..rows.len()];
                let source = &training.bytes[column..];
                for (byte, &row) in out.iter_mut().zip(rows) {
                    *byte = source[row as usize * width];
                }
            }
        }
        for (slot, &column) in (first..).zip(columns) {
            let range = self.bytes(slot).range(simd, 0);
            if range.0 < range.1 {
                if self.columns.len() < slot {
                    self.bytes.copy_within(slot * len..(slot + 1) * len, self.columns.len() * len);
                }
                self.columns.push(DrawnColumn { column, kind: training.columns[column], range });
            }
        }
    }
}
