//! Training rows in one canonical form: sorted, with copies merged into weights.
//!
//! The solver finds a local optimum. This form makes it the same one whatever the order of the
//! rows, and whether a row is repeated or weighted.

use std::cmp::Ordering;

use crate::{Result, ensure};

pub const MAX_ROWS: usize = 100_000;
pub const MAX_CLASSES: usize = 1000;

/// The distinct rows that have weight.
pub struct Sample {
    pub(super) values: Vec<f64>,
    pub(super) width: usize,
    /// Where each row first occurs in the input.
    pub(super) origin: Vec<usize>,
    pub(super) weight: Vec<f64>,
    /// Distinct row, class and weight of each input row.
    labels: Vec<(usize, usize, f64)>,
    pub(super) classes: usize,
}

impl Sample {
    /// Takes row-major `values`, class numbers from 0, and a weight for each row.
    pub fn new(values: &[f64], width: usize, labels: &[usize], weights: &[f64]) -> Result<Self> {
        let rows = labels.len();
        ensure!(
            width > 0 && values.len() == rows * width && weights.len() == rows,
            "X needs a column, and one label and one weight for each row"
        );
        ensure!(
            rows <= MAX_ROWS,
            "an RVM fits at most {MAX_ROWS} rows, not {rows}; fit it on a sample"
        );
        ensure!(
            values.iter().all(|value| value.is_finite()),
            "X contains NaN or infinity; fill or drop those values"
        );
        ensure!(
            weights.iter().all(|weight| (0.0..=1e100).contains(weight)),
            "sample_weight must lie between 0 and 1e100"
        );
        ensure!(
            labels.iter().all(|&label| label < MAX_CLASSES),
            "an RVM fits at most {MAX_CLASSES} classes; is the target a measurement?"
        );
        let row = |index: usize| &values[index * width..][..width];
        let mut order: Vec<usize> = (0..rows).filter(|&index| weights[index] > 0.0).collect();
        ensure!(!order.is_empty(), "every sample weight is zero; give some rows weight");
        order.sort_unstable_by(|&a, &b| {
            let by_values = row(a).partial_cmp(row(b)).unwrap_or(Ordering::Equal);
            by_values.then(weights[a].total_cmp(&weights[b]))
        });
        let mut sample = Self {
            values: Vec::with_capacity(values.len()),
            width,
            origin: Vec::new(),
            weight: Vec::new(),
            labels: Vec::with_capacity(rows),
            classes: labels.iter().fold(2, |most, label| most.max(label + 1)),
        };
        for copies in order.chunk_by(|&a, &b| row(a) == row(b)) {
            let place = sample.len();
            sample.values.extend(row(copies[0]));
            sample.origin.extend(copies.iter().min());
            sample.weight.push(copies.iter().map(|&index| weights[index]).sum());
            sample
                .labels
                .extend(copies.iter().map(|&index| (place, labels[index], weights[index])));
        }
        Ok(sample)
    }

    /// scikit-learn's `gamma="scale"`, with weights: one over the inputs times their pooled variance.
    pub fn scale_gamma(&self) -> f64 {
        let total: f64 = self.weight.iter().sum();
        let mean_of = |term: &dyn Fn(&[f64]) -> f64| -> f64 {
            let rows = self.values.chunks(self.width).zip(&self.weight);
            rows.map(|(row, weight)| weight / total * term(row)).sum()
        };
        let mean = mean_of(&|row| row.iter().sum()) / self.width as f64;
        let spread = mean_of(&|row| row.iter().map(|value| (value - mean).powi(2)).sum());
        if spread > 0.0 { spread.recip().clamp(f64::MIN_POSITIVE, f64::MAX) } else { 1.0 }
    }

    pub(super) fn len(&self) -> usize {
        self.origin.len()
    }

    pub(super) fn row(&self, index: usize) -> &[f64] {
        &self.values[index * self.width..][..self.width]
    }

    /// The weight that each row gives to one class.
    pub(super) fn weight_of(&self, class: usize) -> Vec<f64> {
        let mut weights = vec![0.0; self.len()];
        for &(row, _, weight) in self.labels.iter().filter(|label| label.1 == class) {
            weights[row] += weight;
        }
        weights
    }
}
