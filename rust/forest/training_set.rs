//! The checked and binned training set, which all trees and null refits share.

use fearless_simd::prelude::*;
use fearless_simd::u8x16;
use ndarray::ArrayView2;
use rand::Rng;
use rand::seq::SliceRandom;

use super::bins::{Edges, MAX_BINS, Value};
use super::node::Run;
use crate::{Control, Result, ensure};

pub const MAX_COLUMNS: usize = u16::MAX as usize;
pub const MAX_CLASSES: usize = 1000;
pub const MAX_ROWS: usize = 100_000_000;
/// Rows whose bytes of one column are gathered in a register, and stored together.
pub(super) const GATHERED: usize = 8;
/// Lighter weights, relative to the heaviest, are raised to this so that no total is zero.
const LIGHTEST: f64 = 1e-30;

/// What the grower must know about a column.
#[derive(Clone, Copy, Debug, Default)]
pub struct Column {
    /// The values are codes of unordered levels.
    pub categorical: bool,
    /// +1 if more never moves a row toward earlier classes, -1 for the reverse, else 0.
    pub direction: i8,
}

/// The classes to learn, and how rows are weighted and grouped.
#[derive(Clone, Copy, Debug, Default)]
pub struct Target<'a> {
    pub labels: &'a [u32],
    pub classes: usize,
    pub row_weights: Option<&'a [f64]>,
    pub class_weights: Option<&'a [f64]>,
    /// Each row's group, numbered from 0. Within a group, row order is time order.
    pub groups: Option<&'a [u32]>,
}

pub struct TrainingSet {
    pub(super) edges: Edges,
    /// Row after row, so that a deep node reads one cache line a row for all drawn columns.
    /// Runs on for `SLACK`.
    pub(super) bytes: Vec<u8>,
    pub(super) columns: Vec<Column>,
    pub(super) labels: Labels,
    classes: usize,
    weights: Weights,
    pub(super) groups: Option<Buckets>,
}

impl TrainingSet {
    pub fn new<T: Value>(
        x: ArrayView2<T>,
        columns: Vec<Column>,
        target: Target,
        control: &Control,
    ) -> Result<Self> {
        let (rows, width) = x.dim();
        let classes = target.classes;
        for (name, count, limit) in [
            ("rows", rows, MAX_ROWS),
            ("columns", width, MAX_COLUMNS),
            ("classes", classes, MAX_CLASSES),
        ] {
            ensure!(
                (1..=limit).contains(&count),
                "the forest takes 1 to {limit} {name}, but the input has {count}"
            );
        }
        ensure!(
            columns.len() == width && target.labels.len() == rows,
            "the forest needs one description a column and one label a row"
        );
        ensure!(
            target.groups.is_none_or(|groups| groups.len() == rows),
            "groups must have one entry a row"
        );
        let weights = Weights {
            of_row: target.row_weights.map(|given| scaled(given, rows)).transpose()?,
            of_class: target.class_weights.map(|given| scaled(given, classes)).transpose()?,
        };
        let labels = Labels::new(target.labels.to_vec(), classes, &weights)?;
        let groups = target.groups.map(Buckets::of_groups).transpose()?;
        let edges = Edges::fit(x, MAX_BINS, control)?;
        let bytes = edges.bin(x, control)?;
        Ok(Self { edges, bytes, columns, labels, classes, weights, groups })
    }

    pub fn rows(&self) -> usize {
        self.labels.of_row.len()
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn classes(&self) -> usize {
        self.classes
    }

    /// Hands the bytes of `rows` to `store(slot, at, bytes)`, where `slot` is a place in `columns`
    /// and `at` one in `rows`. The last row is repeated to fill the last `bytes`.
    #[inline(always)]
    pub(super) fn gather<S: Simd>(
        &self,
        simd: S,
        rows: &[u32],
        columns: &[usize],
        mut store: impl FnMut(usize, usize, &[u8]),
    ) {
        let (bytes, width) = (&self.bytes[..], self.width());
        for at in (0..rows.len()).step_by(GATHERED) {
            let mut sources = [&bytes[..width]; GATHERED];
            for (row, source) in (at..).zip(&mut sources) {
                *source = &bytes[rows[row.min(rows.len() - 1)] as usize * width..][..width];
            }
            for (slot, &column) in columns.iter().enumerate() {
                let mut some = u8x16::splat(simd, 0);
                for (lane, source) in sources.iter().enumerate() {
                    some[lane] = source[column];
                }
                store(slot, at, &some.as_slice()[..GATHERED]);
            }
        }
    }

    pub(super) fn has_row_weights(&self) -> bool {
        self.weights.of_row.is_some()
    }

    /// A target that is unrelated to the inputs. With groups, each group gets the history of
    /// another, stretched to its length, so the null keeps the persistence of the real target.
    pub(super) fn shuffled_labels(&self, rng: &mut impl Rng) -> Result<Labels> {
        let real = &self.labels.of_row;
        let mut labels = real.clone();
        match &self.groups {
            None => labels.shuffle(rng),
            Some(groups) => {
                let mut donors: Vec<_> = groups.iter().collect();
                donors.shuffle(rng);
                for (rows, donor) in groups.iter().zip(donors) {
                    for (step, &row) in rows.iter().enumerate() {
                        let source = (2 * step + 1) * donor.len() / (2 * rows.len());
                        labels[row as usize] = real[donor[source] as usize];
                    }
                }
            }
        }
        Labels::new(labels, self.classes, &self.weights)
    }
}

struct Weights {
    of_row: Option<Vec<f64>>,
    of_class: Option<Vec<f64>>,
}

fn scaled(weights: &[f64], len: usize) -> Result<Vec<f64>> {
    let heaviest = weights.iter().copied().fold(0.0, f64::max);
    let usable = |weight: &f64| (0.0..f64::INFINITY).contains(weight);
    ensure!(
        weights.len() == len && heaviest > 0.0 && weights.iter().all(usable),
        "expected {len} finite weights, none negative and not all zero"
    );
    Ok(weights.iter().map(|weight| (weight / heaviest).max(LIGHTEST)).collect())
}

/// A target, by row and by class.
pub(super) struct Labels {
    pub of_row: Vec<u32>,
    pub by_class: Buckets,
    /// Each row's own weight times that of its class, scaled to a mean of 1.
    pub weights: Option<Vec<f32>>,
}

impl Labels {
    fn new(of_row: Vec<u32>, classes: usize, given: &Weights) -> Result<Self> {
        let by_class = Buckets::new(&of_row, classes)?;
        let weights = (given.of_row.is_some() || given.of_class.is_some()).then(|| {
            let at = |weights: &Option<Vec<f64>>, index: usize| {
                weights.as_ref().map_or(1.0, |w| w[index])
            };
            let rows = of_row.iter().enumerate();
            let products = rows
                .map(|(row, &class)| at(&given.of_row, row) * at(&given.of_class, class as usize));
            let mean = products.clone().sum::<f64>() / of_row.len() as f64;
            products.map(|weight| (weight / mean).max(LIGHTEST) as f32).collect()
        });
        Ok(Self { of_row, by_class, weights })
    }
}

/// The rows that have each key, in row order.
pub(super) struct Buckets {
    rows: Vec<u32>,
    starts: Vec<usize>,
}

impl Buckets {
    fn new(keys: &[u32], count: usize) -> Result<Self> {
        let mut starts = vec![0; count + 1];
        for &key in keys {
            ensure!((key as usize) < count, "code {key} is not below {count}");
            starts[key as usize + 1] += 1;
        }
        for key in 0..count {
            starts[key + 1] += starts[key];
        }
        let mut next = starts.clone();
        let mut rows = vec![0; keys.len()];
        for (row, &key) in keys.iter().enumerate() {
            rows[next[key as usize]] = row as u32;
            next[key as usize] += 1;
        }
        Ok(Self { rows, starts })
    }

    fn of_groups(groups: &[u32]) -> Result<Self> {
        let mut buckets = Self::new(groups, groups.len())?;
        buckets.starts.dedup();
        Ok(buckets)
    }

    /// All rows in the order of their keys, and the run of each key that occurs.
    pub fn as_runs(&self) -> (&[u32], Vec<Run>) {
        let runs = self.starts.windows(2).enumerate().filter(|(_, ends)| ends[0] < ends[1]);
        (&self.rows, runs.map(|(key, ends)| Run::new(key, ends[0], ends[1])).collect())
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u32]> {
        self.starts.windows(2).map(|ends| &self.rows[ends[0]..ends[1]])
    }
}
