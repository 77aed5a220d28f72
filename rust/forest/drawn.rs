//! The columns drawn at a node, with their bytes gathered in the order of its rows.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use rand::Rng;

use super::bytes::{Bytes, SLACK};
use super::sample::below;
use super::training_set::{Column, GATHERED, TrainingSet};

/// Further cuts hardly raise the best gain that a column reaches by chance.
const MANY_CUTS: usize = 32;

/// A drawn column that varies within the node.
#[derive(Clone, Copy)]
pub struct DrawnColumn {
    pub column: usize,
    pub kind: Column,
    /// Its smallest and largest byte.
    pub range: (u8, u8),
}

/// A column's slot is its place in `columns`.
pub struct DrawnColumns<'a> {
    pub columns: Vec<DrawnColumn>,
    training: &'a TrainingSet,
    /// All columns, with those drawn at this node first.
    order: Vec<usize>,
    bytes: Vec<u8>,
    rows: usize,
}

impl<'a> DrawnColumns<'a> {
    pub fn new(training: &'a TrainingSet) -> Self {
        Self { columns: Vec::new(), training, order: Vec::new(), bytes: Vec::new(), rows: 0 }
    }

    /// Prepares for a tree, leaving no trace of earlier trees.
    pub fn reset(&mut self) {
        self.order.clear();
        self.order.extend(0..self.training.width());
    }

    #[inline(always)]
    pub fn bytes(&self, slot: usize) -> Bytes<'_> {
        Bytes { padded: &self.bytes[slot * self.stride()..], len: self.rows }
    }

    /// How far apart the columns lie in `bytes`.
    #[inline(always)]
    fn stride(&self) -> usize {
        self.rows.next_multiple_of(GATHERED)
    }

    /// Whether two drawn columns are of one kind, and offer as many cuts within a factor of two.
    #[inline(always)]
    pub fn are_alike(&self, a: usize, b: usize) -> bool {
        let [a, b] = [a, b].map(|slot| {
            let DrawnColumn { column, kind, .. } = self.columns[slot];
            (kind.categorical, self.training.edges.0[column].len().clamp(1, MANY_CUTS).ilog2())
        });
        a == b
    }

    /// Draws `count` random columns. Constant ones do not count.
    #[inline(always)]
    pub fn draw<S: Simd>(&mut self, simd: S, rows: &[u32], count: usize, rng: &mut impl Rng) {
        let mut order = std::mem::take(&mut self.order);
        let (width, mut tried) = (order.len(), 0);
        self.columns.clear();
        while self.columns.len() < count && tried < width {
            let end = width.min(tried + count - self.columns.len());
            for place in tried..end {
                order.swap(place, place + below(width - place, rng));
            }
            add(simd, self, rows, &order[tried..end]);
            tried = end;
        }
        self.order = order;
    }

    /// The slot of a column, which is drawn now if need be. None if it is constant.
    #[inline(always)]
    pub fn slot_of<S: Simd>(&mut self, simd: S, rows: &[u32], column: usize) -> Option<usize> {
        let next = self.columns.len();
        let known = self.columns.iter().position(|drawn| drawn.column == column);
        if known.is_none() {
            add(simd, self, rows, &[column]);
        }
        known.or((self.columns.len() > next).then_some(next))
    }
}

/// Adds those of `columns` that vary.
#[simd]
fn add<S: Simd>(simd: S, this: &mut DrawnColumns, rows: &[u32], columns: &[usize]) {
    this.rows = rows.len();
    let (first, stride) = (this.columns.len(), this.stride());
    let needed = (first + columns.len()) * stride + SLACK;
    if this.bytes.len() < needed {
        this.bytes.resize(needed, 0);
    }
    let out = &mut this.bytes[first * stride..];
    this.training.gather(simd, rows, columns, |slot, at, bytes| {
        out[slot * stride + at..][..GATHERED].copy_from_slice(bytes);
    });
    for (slot, &column) in (first..).zip(columns) {
        let (range, next) = (this.bytes(slot).range(simd, 0), this.columns.len());
        if range.0 < range.1 {
            if next < slot {
                this.bytes.copy_within(slot * stride..(slot + 1) * stride, next * stride);
            }
            this.columns.push(DrawnColumn { column, kind: this.training.columns[column], range });
        }
    }
}
