//! What a booster fits: the log-odds of two classes, or the mean of a number.

use super::histogram::Sums;
use crate::rvm::exp_negative;
use crate::simd::{self, vectorized};
use crate::{Result, ensure};

#[derive(Clone, Copy)]
pub enum Target<'a> {
    /// Fitted by the logistic loss. The output is the log-odds of a true label.
    Labels(&'a [bool]),
    /// Fitted by weighted squared error.
    Numbers { values: &'a [f64], weights: &'a [f64] },
}

impl Target<'_> {
    pub(super) fn has_rows(self, rows: usize) -> bool {
        match self {
            Self::Labels(labels) => labels.len() == rows,
            Self::Numbers { values, weights } => values.len() == rows && weights.len() == rows,
        }
    }

    /// The best score to give all rows.
    pub(super) fn baseline(self) -> Result<f32> {
        match self {
            Self::Labels(labels) => {
                let (count, events) = (labels.len(), labels.iter().filter(|&&label| label).count());
                ensure!(0 < events && events < count, "boosting needs rows of both classes");
                Ok(libm::logf(events as f32 / (count - events) as f32))
            }
            Self::Numbers { values, weights } => {
                let total: f64 = values.iter().zip(weights).map(|(v, weight)| weight * v).sum();
                let mean = total / weights.iter().sum::<f64>();
                ensure!(mean.is_finite(), "boosting needs finite values, and some weight");
                Ok(mean as f32)
            }
        }
    }

    /// Writes the loss's gradient and curvature at each row's score.
    pub(super) fn derivatives(self, scores: &[f32], derivatives: &mut [Sums]) {
        let rows = derivatives.iter_mut().zip(scores);
        match self {
            Self::Labels(labels) => vectorized!(simd::arch(), |_simd| {
                for ((sums, &score), &label) in rows.zip(labels) {
                    let odds = exp_negative((-score.abs()).into()) as f32;
                    let chance = if score < 0.0 { odds } else { 1.0 } / (1.0 + odds);
                    *sums = Sums::of_row(chance - f32::from(label), chance * (1.0 - chance));
                }
            }),
            Self::Numbers { values, weights } => {
                for ((sums, score), (&value, &weight)) in rows.zip(values.iter().zip(weights)) {
                    *sums = Sums::of_row(weight as f32 * (score - value as f32), weight as f32);
                }
            }
        }
    }
}
