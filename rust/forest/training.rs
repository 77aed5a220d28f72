//! The checked and binned training set, which all trees and null refits share.

use ndarray::ArrayView2;
use rand::Rng;
use rand::seq::SliceRandom;

use super::bins::{Edges, Value};
use crate::{Control, Result, ensure};

pub const MAX_COLUMNS: usize = u16::MAX as usize;
pub const MAX_CLASSES: usize = 1000;
pub const MAX_ROWS: usize = 100_000_000;
/// Lighter weights, relative to the mean, would underflow in the products of the Gini gain.
const LIGHTEST: f64 = 1e-6;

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

pub struct Training {
    pub(super) edges: Edges,
    /// Row after row, so that a deep node reads one cache line a row for all drawn columns.
    pub(super) bytes: Vec<u8>,
    pub(super) columns: Vec<Column>,
    pub(super) labels: Labels,
    /// Scaled to a mean of 1.
    pub(super) row_weights: Option<Vec<f32>>,
    pub(super) class_weights: Vec<f32>,
    pub(super) groups: Option<Buckets>,
}

impl Training {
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
        let labels = Labels::new(target.labels.to_vec(), classes)?;
        let groups = target.groups.map(Buckets::of_groups).transpose()?;
        let row_weights = target.row_weights.map(|w| scaled(w, rows)).transpose()?;
        let class_weights = target.class_weights.map(|w| scaled(w, classes));
        let class_weights = class_weights.unwrap_or_else(|| Ok(vec![1.0; classes]))?;
        let edges = Edges::fit(x, control)?;
        let bytes = edges.bin(x, control)?;
        Ok(Self {
            edges,
            bytes,
            columns,
            labels,
            row_weights,
            class_weights,
            groups,
        })
    }

    pub fn rows(&self) -> usize {
        self.labels.of_row.len()
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn classes(&self) -> usize {
        self.class_weights.len()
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
        Labels::new(labels, self.classes())
    }
}

fn scaled(weights: &[f64], len: usize) -> Result<Vec<f32>> {
    let mean: f64 = weights.iter().map(|weight| weight / len as f64).sum();
    ensure!(
        weights.len() == len && mean > 0.0 && mean.is_finite() && weights.iter().all(|&w| w >= 0.0),
        "expected {len} finite weights, none negative and not all zero"
    );
    Ok(weights
        .iter()
        .map(|weight| (weight / mean).max(LIGHTEST) as f32)
        .collect())
}

/// A target, by row and by class.
pub(super) struct Labels {
    pub of_row: Vec<u32>,
    pub by_class: Buckets,
}

impl Labels {
    fn new(of_row: Vec<u32>, classes: usize) -> Result<Self> {
        let by_class = Buckets::new(&of_row, classes)?;
        Ok(Self { of_row, by_class })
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

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u32]> {
        self.starts
            .windows(2)
            .map(|ends| &self.rows[ends[0]..ends[1]])
    }
}
