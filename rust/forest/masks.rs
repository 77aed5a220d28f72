//! The bins of a node's drawn columns, as bit masks over its rows.
//!
//! Bins come in quads of four. A numeric column has one quad for its quartiles and, if it has
//! missing values, one more; a categorical column has a bin for each level.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, mask32x16, u8x32};

use super::bins::MISSING;
use super::bytes::{ByteSet, Bytes, FEW_BYTES, Search, low_bits};
use super::drawn::DrawnColumns;
use super::node::Run;

/// Quartiles of several columns are searched side by side while their bytes fit in this much cache.
const CACHE_BYTES: usize = 1 << 15;

#[derive(Default)]
pub struct Masks {
    /// The first row and the valid bits of each word of 32 rows. No word spans two runs.
    words: Vec<(usize, u32)>,
    /// Where each run's words end.
    pub run_ends: Vec<usize>,
    /// Quad after quad, each with one entry a word.
    pub quads: Vec<[u32; 4]>,
    /// Each drawn column's part of `quads`. A categorical one has none until a pair needs it.
    pub columns: Vec<Range<usize>>,
    searches: Vec<Search<3>>,
}

impl Masks {
    #[inline(always)]
    pub fn words(&self) -> usize {
        self.words.len()
    }

    /// Starts on a node with these runs, and no columns yet.
    #[inline(always)]
    pub fn start(&mut self, runs: &[Run]) {
        self.words.clear();
        self.run_ends.clear();
        self.quads.clear();
        self.columns.clear();
        for run in runs {
            let starts = (run.start..run.end).step_by(32);
            self.words.extend(starts.map(|at| (at, low_bits(run.end - at) as u32)));
            self.run_ends.push(self.words.len());
        }
    }

    /// Adds the columns drawn since the last call, with masks for the numeric ones.
    #[inline(always)]
    pub fn add_quartiles<S: Simd>(&mut self, simd: S, drawn: &DrawnColumns) {
        while self.columns.len() < drawn.columns.len() {
            let first = self.columns.len();
            let batch =
                first..drawn.columns.len().min(first + CACHE_BYTES.div_ceil(drawn.bytes(0).len));
            self.searches.clear();
            for index in batch.clone() {
                let observed = match drawn.columns[index].range.1 {
                    MISSING => drawn.bytes(index).count_below(simd, [MISSING])[0],
                    _ => drawn.bytes(index).len,
                };
                self.searches
                    .push(Search::new([1, 2, 3].map(|quarter| (quarter * observed).div_ceil(4))));
            }
            if drawn.bytes(0).len <= FEW_BYTES {
                for (search, index) in self.searches.iter_mut().zip(batch.clone()) {
                    search.finish_few(simd, drawn.bytes(index));
                }
            } else {
                // Each step waits for the last, so the columns take turns to keep the CPU busy.
                for bit in (0..8).rev() {
                    for (search, index) in self.searches.iter_mut().zip(batch.clone()) {
                        search.step(simd, drawn.bytes(index), bit);
                    }
                }
            }
            for index in batch {
                let (start, column) = (self.quads.len(), drawn.columns[index]);
                if !column.kind.categorical {
                    let quartiles = self.searches[index - first].found;
                    self.add_numeric(simd, drawn.bytes(index), quartiles, column.range.1);
                }
                self.columns.push(start..self.quads.len());
            }
        }
    }

    #[inline(always)]
    fn add_numeric<S: Simd>(&mut self, simd: S, column: Bytes, [q1, q2, q3]: [u8; 3], max: u8) {
        let q4 = if max == MISSING { column.range(simd, 1).1 - 1 } else { max };
        // A value that fills a whole quarter starts a bin, so it never swallows those below it.
        let bounds = [q1 + u8::from(q1 < q2), q2 + u8::from(q2 < q3), q3 + u8::from(q3 < q4)];
        let start = self.quads.len();
        self.quads.resize(start + self.words.len(), [0; 4]);
        for (quad, &(at, valid)) in self.quads[start..].iter_mut().zip(&self.words) {
            let bytes = u8x32::from_slice(simd, &column.padded[at..at + 32]);
            let a = bytes.simd_lt(bounds[0]).to_bitmask() as u32 & valid;
            let b = bytes.simd_lt(bounds[1]).to_bitmask() as u32 & valid;
            let c = bytes.simd_lt(bounds[2]).to_bitmask() as u32 & valid;
            let d = bytes.simd_lt(MISSING).to_bitmask() as u32 & valid;
            *quad = [a, a ^ b, b ^ c, c ^ d];
        }
        if max == MISSING {
            self.add_levels(simd, column, &[MISSING]);
        }
    }

    /// Gives the categorical column in `slot` its masks.
    #[inline(always)]
    pub fn add_categorical<S: Simd>(&mut self, simd: S, slot: usize, column: Bytes) {
        let start = self.quads.len();
        let (mut levels, mut count) = ([0; 256], 0);
        for level in ByteSet::of(column.values()).iter() {
            levels[count] = level;
            count += 1;
        }
        for quad in levels[..count].chunks(4) {
            self.add_levels(simd, column, quad);
        }
        self.columns[slot] = start..self.quads.len();
    }

    #[inline(always)]
    fn add_levels<S: Simd>(&mut self, simd: S, column: Bytes, levels: &[u8]) {
        for &(at, valid) in &self.words {
            let bytes = u8x32::from_slice(simd, &column.padded[at..at + 32]);
            let mut quad = [0; 4];
            for (mask, &level) in quad.iter_mut().zip(levels) {
                *mask = bytes.simd_eq(level).to_bitmask() as u32 & valid;
            }
            self.quads.push(quad);
        }
    }

    /// Where each of a column's quads begins.
    #[inline(always)]
    pub fn quads_of(&self, slot: usize) -> impl Iterator<Item = usize> + use<> {
        let (Range { start, end }, words) = (self.columns[slot].clone(), self.words());
        // Unlike `step_by`, this needs no division.
        std::iter::successors(Some(start), move |at| Some(at + words))
            .take_while(move |&at| at < end)
    }

    /// A column's bins, each as the start of its quad and its place in that.
    pub fn bins_of(&self, slot: usize) -> impl Iterator<Item = (usize, usize)> {
        self.quads_of(slot).flat_map(|quad| (0..4).map(move |place| (quad, place)))
    }

    /// Copies the weights of the rows in one bin to `kept`, with 0 for all other rows. Tells
    /// whether the bin has any row.
    #[inline(always)]
    pub fn keep_weights<S: Simd>(
        &self,
        simd: S,
        (quad, place): (usize, usize),
        weights: &[f32],
        kept: &mut [f32],
    ) -> bool {
        let mut any = 0;
        for (masks, &(at, _)) in self.quads[quad..].iter().zip(&self.words) {
            any |= masks[place];
            for half in [0, 16] {
                let inside = mask32x16::from_bitmask(simd, u64::from(masks[place] >> half));
                let some = f32x16::from_slice(simd, &weights[at + half..][..16]);
                let some = inside.select(some, f32x16::splat(simd, 0.0));
                some.store_slice(&mut kept[at + half..][..16]);
            }
        }
        any != 0
    }
}
