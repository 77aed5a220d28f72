//! What a booster fits: the log-odds of two classes, or the mean of a number.

use super::histogram::Sums;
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

    /// The best score to give all of `rows`.
    pub(super) fn baseline(self, rows: &[u32]) -> Result<f32> {
        let rows = rows.iter().map(|&row| row as usize);
        match self {
            Self::Labels(labels) => {
                let (count, events) = (rows.len(), rows.filter(|&row| labels[row]).count());
                ensure!(0 < events && events < count, "boosting needs rows of both classes");
                Ok(libm::logf(events as f32 / (count - events) as f32))
            }
            Self::Numbers { values, weights } => {
                let total: f64 = rows.clone().map(|row| weights[row]).sum();
                let mean = rows.map(|row| weights[row] * values[row]).sum::<f64>() / total;
                ensure!(mean.is_finite(), "boosting needs finite values, and some weight");
                Ok(mean as f32)
            }
        }
    }

    /// The loss's gradient and curvature at one row's `score`.
    pub(super) fn derivatives(self, row: usize, score: f32) -> Sums {
        match self {
            Self::Labels(labels) => {
                let chance = 1.0 / (1.0 + libm::expf(-score));
                Sums::of_row(chance - f32::from(labels[row]), chance * (1.0 - chance))
            }
            Self::Numbers { values, weights } => {
                let weight = weights[row] as f32;
                Sums::of_row(weight * (score - values[row] as f32), weight)
            }
        }
    }
}
