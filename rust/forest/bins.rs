//! Turning each column into bytes, once for all trees and all null refits.

use ndarray::{ArrayView1, ArrayView2, Axis};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::bytes::SLACK;
use crate::error::try_zeroed;
use crate::{Control, Result};

/// The byte of a missing value. Observed values take the bytes below it.
pub const MISSING: u8 = u8::MAX;
pub const MAX_BINS: usize = MISSING as usize;
/// Quantiles come from this many rows, which leaves 64 to a bin.
const QUANTILE_ROWS: usize = 1 << 14;
/// Rows that are binned together, so that a column's edges are fetched once for all of them.
const BLOCK_ROWS: usize = 256;
/// Values whose searches run side by side, since each step of one waits for its last.
const ABREAST: usize = 8;

/// A number type that inputs may have.
pub trait Value: Copy + Into<f64> + Send + Sync {}
impl Value for f32 {}
impl Value for f64 {}

/// Each column's ascending bin edges. A value's byte is the number of edges below it.
#[derive(Clone, Debug, PartialEq)]
pub struct Edges(pub Vec<Vec<f64>>);

impl Edges {
    /// Finds the edges of at most so many `bins` a column, which is no more than `MAX_BINS`.
    pub fn fit<T: Value>(x: ArrayView2<T>, bins: usize, control: &Control) -> Result<Self> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        let mut rows: Vec<usize> = match x.nrows() {
            n if n <= QUANTILE_ROWS => (0..n).collect(),
            n => (0..QUANTILE_ROWS).map(|_| rng.random_range(0..n)).collect(),
        };
        rows.sort_unstable();
        let columns = (0..x.ncols()).into_par_iter().map(|column| {
            control.check()?;
            Ok(column_edges(x.column(column), &rows, bins))
        });
        columns.collect::<Result<_>>().map(Self)
    }

    /// The bytes of `x`, row after row, and then `SLACK` more.
    pub fn bin<T: Value>(&self, x: ArrayView2<T>, control: &Control) -> Result<Vec<u8>> {
        let mut bytes = try_zeroed(x.len() + SLACK)?;
        let blocks = bytes[..x.len()].par_chunks_mut(BLOCK_ROWS * x.ncols());
        blocks.enumerate().try_for_each(|(block, bytes)| {
            self.bin_into(rows_from(x, block * BLOCK_ROWS, BLOCK_ROWS), bytes, [x.ncols(), 1]);
            control.check()
        })?;
        Ok(bytes)
    }

    /// Writes the bytes of a few rows, with these `strides` between rows and between columns.
    pub fn bin_into<T: Value>(&self, x: ArrayView2<T>, bytes: &mut [u8], strides: [usize; 2]) {
        for (column, edges) in self.0.iter().enumerate() {
            let (values, out) = (x.column(column), &mut bytes[column * strides[1]..]);
            // Short searches serve the booster's few edges, and flags.
            let done = match edges.len() {
                _ if values.len() < ABREAST => 0,
                ..2 => bin_abreast::<2, T>(edges, values, out, strides[0]),
                2..32 => bin_abreast::<32, T>(edges, values, out, strides[0]),
                32..64 => bin_abreast::<64, T>(edges, values, out, strides[0]),
                _ => bin_abreast::<256, T>(edges, values, out, strides[0]),
            };
            for row in done..values.len() {
                let value: f64 = values[row].into();
                let below = edges.partition_point(|&edge| edge < value) as u8;
                out[row * strides[0]] = if value.is_nan() { MISSING } else { below };
            }
        }
    }
}

/// Writes the bytes of whole groups of `ABREAST` values, `stride` apart, and returns their number.
/// `TABLE` is a power of two, and above the number of `edges`.
fn bin_abreast<const TABLE: usize, T: Value>(
    edges: &[f64],
    values: ArrayView1<T>,
    out: &mut [u8],
    stride: usize,
) -> usize {
    let mut table = [f64::INFINITY; TABLE];
    table[..edges.len()].copy_from_slice(edges);
    let whole = values.len() - values.len() % ABREAST;
    for first in (0..whole).step_by(ABREAST) {
        let some: [f64; ABREAST] = std::array::from_fn(|i| values[first + i].into());
        let mut below = [0; ABREAST];
        for level in (0..TABLE.ilog2()).rev() {
            let step = 1 << level;
            for (below, value) in below.iter_mut().zip(some) {
                let stays = value <= table[(*below + step - 1) % TABLE];
                *below = std::hint::select_unpredictable(stays, *below, *below + step);
            }
        }
        for (i, (below, value)) in below.into_iter().zip(some).enumerate() {
            // NaN passes every entry, so in the longest table it ends at `MISSING` by itself.
            let is_gap = TABLE <= MAX_BINS && value.is_nan();
            out[(first + i) * stride] = if is_gap { MISSING } else { below as u8 };
        }
    }
    whole
}

/// At most `count` rows of `x`, from row `first` on.
pub fn rows_from<T>(x: ArrayView2<T>, first: usize, count: usize) -> ArrayView2<T> {
    let end = x.nrows().min(first + count);
    x.slice_axis_move(Axis(0), (first..end).into())
}

fn column_edges<T: Value>(column: ArrayView1<T>, rows: &[usize], bins: usize) -> Vec<f64> {
    let mut keys = few_distinct(column, bins).unwrap_or_else(|| {
        let sampled: Vec<_> = rows.iter().filter_map(|&row| key(column[row])).collect();
        // A mostly empty column leaves the sample too few values.
        if sampled.len() * 8 < rows.len() {
            column.iter().filter_map(|&value| key(value)).collect()
        } else {
            sampled
        }
    });
    keys.sort_unstable();

    // Bins are filled in turn, so those that a common value leaves unused go to the others.
    let mut edges = Vec::new();
    let mut rest = &keys[..];
    while !rest.is_empty() {
        let (even, beyond) = rest.split_at(rest.len().div_ceil(bins - edges.len()));
        let is_tie = |key: &&i64| Some(*key) == even.last();
        let first_tie = even.len() - even.iter().rev().take_while(is_tie).count();
        let past_ties = even.len() + beyond.iter().take_while(is_tie).count();
        let is_common = first_tie > 0 && past_ties - first_tie > first_tie + 1;
        let end = if is_common && edges.len() + 1 < bins { first_tie } else { past_ties };
        if end < rest.len() {
            edges.push(between(value(rest[end - 1]), value(rest[end])));
        }
        rest = &rest[end..];
    }
    edges
}

/// The column's distinct values, unless there are more than bins. Looks at every row, so that
/// a rare value keeps a bin of its own.
fn few_distinct<T: Value>(column: ArrayView1<T>, bins: usize) -> Option<Vec<i64>> {
    let mut seen = FxHashSet::with_capacity_and_hasher(bins + 1, FxBuildHasher);
    for key in column.iter().filter_map(|&value| key(value)) {
        if seen.insert(key) && seen.len() > bins {
            return None;
        }
    }
    Some(seen.into_iter().collect())
}

/// An integer that orders as the value does, since integers sort faster. None for NaN.
fn key<T: Value>(value: T) -> Option<i64> {
    // Adding zero turns -0 into 0.
    let value = value.into() + 0.0;
    (!value.is_nan()).then(|| flip_negative(value.to_bits() as i64))
}

fn value(key: i64) -> f64 {
    f64::from_bits(flip_negative(key) as u64)
}

fn flip_negative(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}

/// An edge with `low <= edge < high`. Beside an infinity, it sets only the infinity apart.
fn between(low: f64, high: f64) -> f64 {
    let middle = low / 2.0 + high / 2.0;
    if high == f64::INFINITY {
        f64::MAX
    } else if middle < high {
        middle.max(low)
    } else {
        low
    }
}
