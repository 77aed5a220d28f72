//! The columns drawn at a node, with their bytes gathered in the order of its rows.

use fearless_simd::Simd;
use rand::Rng;

use super::bytes::{Bytes, SLACK};
use super::sample::below;
use super::training_set::{Column, TrainingSet};

/// Rows are gathered in blocks whose bytes stay in the first-level cache.
const GATHER_ROWS: usize = 256;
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
        Bytes { padded: &self.bytes[slot * self.rows..], len: self.rows }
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
            self.add(simd, rows, &order[tried..end]);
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
            self.add(simd, rows, &[column]);
        }
        known.or((self.columns.len() > next).then_some(next))
    }

    /// Adds those of `columns` that vary.
    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, rows: &[u32], columns: &[usize]) {
        let training = self.training;
        let (first, len) = (self.columns.len(), rows.len());
        let needed = (first + columns.len()) * len + SLACK;
        if self.bytes.len() < needed {
            self.bytes.resize(needed, 0);
        }
        self.rows = len;
        for (block, rows) in rows.chunks(GATHER_ROWS).enumerate() {
            for (slot, columns) in (first..).step_by(4).zip(columns.chunks(4)) {
                let out = &mut self.bytes[slot * len + block * GATHER_ROWS..];
                match *columns {
                    [a] => gather(training, rows, [a], out, len),
                    [a, b] => gather(training, rows, [a, b], out, len),
                    [a, b, c] => gather(training, rows, [a, b, c], out, len),
                    [a, b, c, d] => gather(training, rows, [a, b, c, d], out, len),
                    _ => unreachable!("chunks of one to four"),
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

/// Copies the rows' bytes of a few columns, which share the work of finding each row. In `out`,
/// the columns lie `stride` apart.
#[inline(never)]
fn gather<const N: usize>(
    training: &TrainingSet,
    rows: &[u32],
    columns: [usize; N],
    mut out: &mut [u8],
    stride: usize,
) {
    let (bytes, width) = (&training.bytes[..], training.width());
    // Checked once here, so that the loop need not.
    assert!(columns.iter().all(|&column| column < width));
    let outs: [&mut [u8]; N] = std::array::from_fn(|_| {
        let end = stride.min(out.len());
        &mut out.split_off_mut(..end).expect("within bounds")[..rows.len()]
    });
    for (at, &row) in rows.iter().enumerate() {
        let row = &bytes[row as usize * width..][..width];
        for i in 0..N {
            outs[i][at] = row[columns[i]];
        }
    }
}
