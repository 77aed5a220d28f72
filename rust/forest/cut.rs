//! The best Gini cut of one column's bytes, sixteen candidate cuts at a time.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, mask8x16, u8x16};

use super::bytes::{Bytes, low_bits, widen};
use super::node::{Node, Run};

/// Up to this many rows, comparing each row with each beats clearing and summing histograms.
const FEW_ROWS: usize = 48;

/// Fifteen evenly spaced rows, for each size of a small node.
static SPACED_ROWS: [[u8; 15]; 256] = {
    let mut rows = [[0; 15]; 256];
    let mut cell = 0;
    while cell < 15 * 256 {
        rows[cell / 15][cell % 15] = (cell % 15 * (cell / 15) / 15) as u8;
        cell += 1;
    }
    rows
};

/// A gain and its cut in one integer that orders by gain, so one vector maximum finds both.
/// The cut takes the place of the gain's last eight bits, and ties go to the lowest cut.
#[derive(Clone, Copy, Debug)]
pub struct Scored(i32);

impl Scored {
    /// No cut is allowed.
    pub const NONE: Self = Self(-1);

    /// Orders as the gain does, and is negative for `NONE`.
    #[inline(always)]
    pub fn merit(self) -> i32 {
        self.0 >> 8
    }

    /// Bytes up to this one go left.
    #[inline(always)]
    pub fn cut(self) -> u8 {
        !self.0 as u8
    }
}

/// Starts on a cache line, so that no vector is stored across two.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Aligned<T>(T);

pub struct Scanner {
    ordinal: bool,
    min_leaf: usize,
    /// One histogram a run, all zero between calls. Byte 16 i + j is in lane i of vector j, so a
    /// running sum within each stretch of 16 bytes is a sum of whole vectors.
    histograms: Vec<Aligned<[f32; 256]>>,
    /// For each run and candidate, the weight on the left of that run and those before it.
    left: Vec<Aligned<[f32; 16]>>,
    /// For each row of a small node and each candidate, how many rows up to it are on the left.
    counts: Box<[[u8; 16]; 256]>,
    /// For each run and stretch, the weight up to the last byte that was taken.
    carries: Vec<Aligned<[f32; 16]>>,
}

impl Scanner {
    pub fn new(classes: usize, ordinal: bool, min_leaf: usize) -> Self {
        Self {
            ordinal,
            min_leaf,
            histograms: vec![Aligned([0.0; 256]); classes],
            left: vec![Aligned([0.0; 16]); classes],
            counts: Box::new([[0; 16]; 256]),
            carries: vec![Aligned([0.0; 16]); classes],
        }
    }

    /// The best cut of `keys`, whose smallest and largest bytes are `range`. A `direction` of
    /// +1 allows only cuts with the earlier classes on the left, and -1 only the reverse.
    #[inline(always)]
    pub fn best<S: Simd>(
        &mut self,
        simd: S,
        node: Node,
        keys: Bytes,
        range: (u8, u8),
        direction: i8,
    ) -> Scored {
        let [low, high] = match self.min_leaf {
            1 => [range.0, range.1],
            rows => keys.at_ranks(simd, [rows, keys.len + 1 - rows]),
        };
        let allowed = Allowed { low: low.into(), high: high.into(), direction: direction.into() };
        let mut best = i32x16::splat(simd, Scored::NONE.0);
        if node.is_twig {
            // Cuts at evenly spaced rows. The first is the lowest allowed, so one always is.
            let mut cuts = u8x16::splat(simd, low);
            for (lane, &row) in (1..).zip(&SPACED_ROWS[keys.len]) {
                cuts[lane] = keys.padded[usize::from(row)];
            }
            self.left_by_rows(simd, node, keys, cuts);
            best = self.score(simd, node.runs, widen_vector(cuts), allowed);
        } else if keys.len <= FEW_ROWS {
            for at in (0..keys.len).step_by(16) {
                let valid = mask8x16::from_bitmask(simd, low_bits(keys.len - at));
                let cuts = u8x16::from_slice(simd, &keys.padded[at..at + 16]);
                let cuts = valid.select(cuts, u8x16::splat(simd, u8::MAX));
                self.left_by_rows(simd, node, keys, cuts);
                best = best.max(self.score(simd, node.runs, widen_vector(cuts), allowed));
            }
        } else {
            for (run, Aligned(histogram)) in node.runs.iter().zip(&mut self.histograms) {
                let rows = run.start..run.end;
                add_weights(histogram, &keys.padded[rows.clone()], &node.weights[rows]);
            }
            self.start_stretches(simd, node.runs.len());
            for step in 0..usize::from(range.1.min(15)) + 1 {
                let lanes = i32x16::from_fn(
                    simd,
                    #[inline(always)]
                    |lane| lane as i32,
                );
                self.left_by_histograms(simd, node.runs.len(), step);
                best = best.max(self.score(simd, node.runs, lanes * 16 + step as i32, allowed));
            }
        }
        Scored(best.reduce_max())
    }

    /// For a node of fewer than 256 rows.
    #[inline(always)]
    fn left_by_rows<S: Simd>(&mut self, simd: S, node: Node, keys: Bytes, cuts: u8x16<S>) {
        if node.is_weighted {
            return self.weigh_left(simd, node, keys, widen_vector(cuts));
        }
        // One loop serves all runs, since the CPU cannot foresee where each would end.
        let (minus_one, zero) = (u8x16::splat(simd, u8::MAX), u8x16::splat(simd, 0));
        let mut left = zero;
        for (&key, counts) in keys.values().iter().zip(&mut *self.counts) {
            left -= cuts.simd_ge(key).select(minus_one, zero);
            left.store_array(counts);
        }
        for (run, Aligned(out)) in node.runs.iter().zip(&mut self.left) {
            let left: f32x16<S> = widen(simd, &self.counts[run.end - 1]).to_float();
            left.store_array(out);
        }
    }

    #[inline(always)]
    fn weigh_left<S: Simd>(&mut self, simd: S, node: Node, keys: Bytes, cuts: i32x16<S>) {
        let zero = f32x16::splat(simd, 0.0);
        let mut left = zero;
        for (run, Aligned(out)) in node.runs.iter().zip(&mut self.left) {
            let weights = &node.weights[run.start..run.end];
            for (&key, &weight) in keys.padded[run.start..run.end].iter().zip(weights) {
                left += cuts.simd_lt(i32::from(key)).select(zero, f32x16::splat(simd, weight));
            }
            left.store_array(out);
        }
    }

    /// Sets the carries to the weight before each stretch.
    #[inline(always)]
    fn start_stretches<S: Simd>(&mut self, simd: S, runs: usize) {
        for (Aligned(histogram), Aligned(carry)) in
            self.histograms[..runs].iter().zip(&mut self.carries)
        {
            let mut sums = f32x16::splat(simd, 0.0);
            for bins in histogram.as_chunks().0 {
                sums += f32x16::load_array_ref(simd, bins);
            }
            sums += sums.shift_elements_right::<1>(0.0);
            sums += sums.shift_elements_right::<2>(0.0);
            sums += sums.shift_elements_right::<4>(0.0);
            sums += sums.shift_elements_right::<8>(0.0);
            sums.shift_elements_right::<1>(0.0).store_array(carry);
        }
    }

    /// Takes the next byte of each stretch out of the histograms, as running sums.
    #[inline(always)]
    fn left_by_histograms<S: Simd>(&mut self, simd: S, runs: usize, step: usize) {
        let mut left = f32x16::splat(simd, 0.0);
        let rest = self.left.iter_mut().zip(&mut self.carries);
        for (Aligned(histogram), (Aligned(out), Aligned(carry))) in
            self.histograms[..runs].iter_mut().zip(rest)
        {
            let bins = &mut histogram.as_chunks_mut::<16>().0[step];
            let sums = f32x16::load_array_ref(simd, carry) + f32x16::load_array_ref(simd, bins);
            f32x16::splat(simd, 0.0).store_array(bins);
            sums.store_array(carry);
            left += sums;
            left.store_array(out);
        }
    }

    /// The Gini gain is N / (L R) times the summed squares of each class's surplus on the left,
    /// a form that stays accurate in single precision. Ordered classes use cumulative surpluses.
    #[inline(always)]
    fn score<S: Simd>(
        &self,
        simd: S,
        runs: &[Run],
        cuts: i32x16<S>,
        allowed: Allowed,
    ) -> i32x16<S> {
        let total = runs[runs.len() - 1].cumulative;
        let left = f32x16::load_array_ref(simd, &self.left[runs.len() - 1].0);
        let share = left * total.recip();
        let zero = f32x16::splat(simd, 0.0);
        let (mut squares, mut lean, mut previous) = (zero, zero, zero);
        for (pair, Aligned(cumulative)) in runs.windows(2).zip(&self.left) {
            let surplus = f32x16::load_array_ref(simd, cumulative) - share * pair[0].cumulative;
            if self.ordinal {
                let spanned = surplus * (pair[1].class - pair[0].class) as f32;
                squares += spanned * surplus;
                lean += spanned;
            } else {
                squares += (surplus - previous) * (surplus - previous);
                previous = surplus;
            }
        }
        squares += previous * previous;
        // Rounding can leave a side of weightless rows with a tiny or negative weight.
        let least = total * 1e-6;
        let gain = squares * total / (left.max(least) * (-left + total).max(least));
        let packed = (gain.to_bits().cast_signed() | 0xff) ^ cuts;
        let valid = cuts.simd_ge(allowed.low)
            & cuts.simd_lt(allowed.high)
            & (lean * allowed.direction).simd_ge(0.0);
        valid.select(packed, i32x16::splat(simd, Scored::NONE.0))
    }
}

#[inline(always)]
fn widen_vector<S: Simd>(bytes: u8x16<S>) -> i32x16<S> {
    let (low, high) = bytes.widen();
    let (low, high) = low.combine(high).widen();
    low.combine(high).cast_signed()
}

/// Adds each weight to its key's bin.
#[inline(always)]
fn add_weights(histogram: &mut [f32; 256], keys: &[u8], weights: &[f32]) {
    // Eight keys come in one load, or each would wait for the address of the last one's store.
    const LOW: u64 = u64::from_ne_bytes([0x0f; 8]);
    let ((keys, last_keys), (weights, last_weights)) = (keys.as_chunks(), weights.as_chunks::<8>());
    for (&keys, weights) in keys.iter().zip(weights) {
        let keys = u64::from_ne_bytes(keys);
        let bins = (keys & LOW) << 4 | keys >> 4 & LOW;
        for (bin, weight) in bins.to_ne_bytes().into_iter().zip(weights) {
            histogram[usize::from(bin)] += weight;
        }
    }
    for (&key, weight) in last_keys.iter().zip(last_weights) {
        histogram[usize::from(key.rotate_left(4))] += weight;
    }
}

/// The cuts from `low` up to but not including `high` leave enough rows on both sides.
#[derive(Clone, Copy)]
struct Allowed {
    low: i32,
    high: i32,
    direction: f32,
}
