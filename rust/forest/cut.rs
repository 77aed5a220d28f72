//! The best Gini cut of one column's bytes, sixteen candidate cuts at a time.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16};

use super::bytes::Bytes;
use super::node::{Node, Run};

/// Up to this many rows, comparing each row with each beats clearing and summing histograms.
const FEW_ROWS: usize = 48;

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

pub struct Scanner {
    ordinal: bool,
    min_leaf: usize,
    /// One histogram a run, all zero between calls.
    histograms: Vec<[f32; 256]>,
    /// For each run and candidate, the weight on the left of that run and those before it.
    left: Vec<[f32; 16]>,
    carries: Vec<f32>,
}

impl Scanner {
    pub fn new(classes: usize, ordinal: bool, min_leaf: usize) -> Self {
        Self {
            ordinal,
            min_leaf,
            histograms: vec![[0.0; 256]; classes],
            left: vec![[0.0; 16]; classes],
            carries: vec![0.0; classes],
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
        if keys.len <= FEW_ROWS {
            for at in (0..keys.len).step_by(16) {
                let lanes = i32x16::from_fn(
                    simd,
                    #[inline(always)]
                    |lane| lane as i32,
                );
                let valid = lanes.simd_lt((keys.len - at) as i32);
                let cuts = valid.select(keys.load_wide(simd, at), i32x16::splat(simd, 255));
                self.left_by_rows(simd, node, keys, cuts);
                best = best.max(self.score(simd, node.runs, cuts, allowed));
            }
        } else {
            for (run, histogram) in node.runs.iter().zip(&mut self.histograms) {
                let weights = &node.weights[run.start..run.end];
                for (&key, weight) in keys.padded[run.start..run.end].iter().zip(weights) {
                    histogram[usize::from(key)] += weight;
                }
            }
            self.carries[..node.runs.len()].fill(0.0);
            for block in usize::from(range.0 / 16)..usize::from(range.1 / 16) + 1 {
                let lanes = i32x16::from_fn(
                    simd,
                    #[inline(always)]
                    |lane| lane as i32,
                );
                self.left_by_histograms(simd, node.runs.len(), block);
                best = best.max(self.score(simd, node.runs, lanes + 16 * block as i32, allowed));
            }
        }
        Scored(best.reduce_max())
    }

    #[inline(always)]
    fn left_by_rows<S: Simd>(&mut self, simd: S, node: Node, keys: Bytes, cuts: i32x16<S>) {
        let mut left = f32x16::splat(simd, 0.0);
        for (run, out) in node.runs.iter().zip(&mut self.left) {
            let weights = &node.weights[run.start..run.end];
            for (&key, &weight) in keys.padded[run.start..run.end].iter().zip(weights) {
                left = cuts.simd_ge(i32::from(key)).select(left + weight, left);
            }
            left.store_array(out);
        }
    }

    /// Takes one block of 16 bins out of the histograms, as running sums.
    #[inline(always)]
    fn left_by_histograms<S: Simd>(&mut self, simd: S, runs: usize, block: usize) {
        let mut left = f32x16::splat(simd, 0.0);
        let rest = self.left.iter_mut().zip(&mut self.carries);
        for (histogram, (out, carry)) in self.histograms[..runs].iter_mut().zip(rest) {
            let bins = &mut histogram.as_chunks_mut::<16>().0[block];
            let mut sums = f32x16::load_array(simd, std::mem::take(bins));
            sums += sums.shift_elements_right::<1>(0.0);
            sums += sums.shift_elements_right::<2>(0.0);
            sums += sums.shift_elements_right::<4>(0.0);
            sums += sums.shift_elements_right::<8>(0.0);
            sums += *carry;
            *carry = sums[15];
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
        let left = f32x16::load_array_ref(simd, &self.left[runs.len() - 1]);
        let share = left * total.recip();
        let zero = f32x16::splat(simd, 0.0);
        let (mut squares, mut lean, mut previous) = (zero, zero, zero);
        for (pair, cumulative) in runs.windows(2).zip(&self.left) {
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

/// The cuts from `low` up to but not including `high` leave enough rows on both sides.
#[derive(Clone, Copy)]
struct Allowed {
    low: i32,
    high: i32,
    direction: f32,
}
