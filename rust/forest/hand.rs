//! The columns drawn at a node, with their bytes gathered in the order of its rows.

use fearless_simd::Simd;
use rand::Rng;

use super::bytes::{Bytes, SLACK};
use super::sample::below;
use super::training::{Column, Training};

/// Rows are gathered in blocks whose bytes stay in the first-level cache.
const GATHER_ROWS: usize = 256;

/// A drawn column that varies within the node.
#[derive(Clone, Copy)]
pub struct Drawn {
    pub column: usize,
    pub kind: Column,
    /// Its smallest and largest byte.
    pub range: (u8, u8),
}

#[derive(Default)]
pub struct Hand {
    pub drawn: Vec<Drawn>,
    /// All columns, with those drawn at this node first.
    deck: Vec<usize>,
    bytes: Vec<u8>,
    rows: usize,
}

impl Hand {
    /// Prepares for a tree, leaving no trace of earlier trees.
    pub fn reset(&mut self, width: usize, most_drawn: usize, rows: usize) {
        self.deck.clear();
        self.deck.extend(0..width);
        self.bytes.resize(most_drawn.min(width) * rows + SLACK, 0);
    }

    #[inline(always)]
    pub fn bytes(&self, drawn: usize) -> Bytes<'_> {
        Bytes { padded: &self.bytes[drawn * self.rows..], len: self.rows }
    }

    /// Draws `count` random columns. Constant ones do not count.
    #[inline(always)]
    pub fn draw<S: Simd>(
        &mut self,
        simd: S,
        training: &Training,
        rows: &[u32],
        count: usize,
        rng: &mut impl Rng,
    ) {
        let mut deck = std::mem::take(&mut self.deck);
        let (width, mut dealt) = (deck.len(), 0);
        self.drawn.clear();
        while self.drawn.len() < count && dealt < width {
            let end = width.min(dealt + count - self.drawn.len());
            for card in dealt..end {
                deck.swap(card, card + below(width - card, rng));
            }
            self.add(simd, training, rows, &deck[dealt..end]);
            dealt = end;
        }
        self.deck = deck;
    }

    /// Adds those of `columns` that vary.
    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, training: &Training, rows: &[u32], columns: &[usize]) {
        let (first, len, width) = (self.drawn.len(), rows.len(), training.width());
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
                if self.drawn.len() < slot {
                    self.bytes.copy_within(slot * len..(slot + 1) * len, self.drawn.len() * len);
                }
                self.drawn.push(Drawn { column, kind: training.columns[column], range });
            }
        }
    }
}
