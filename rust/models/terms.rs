//! The terms of a score: features, pieces of them, and features within one level of a text.

use ndarray::{ArrayView1, ArrayView2, ArrayViewMut1};

use super::in_row_blocks;
use crate::forest::rows_from;
use crate::simd::{self, vectorized};
use crate::{Control, Result, ensure};

/// A feature held between two limits, and perhaps multiplied by a second one, its gate.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub feature: usize,
    pub low: f64,
    pub high: f64,
    pub gate: Option<usize>,
}

impl Term {
    fn piece(&self, row: ArrayView1<f64>) -> f64 {
        row[self.feature].max(self.low).min(self.high)
    }

    fn opening(&self, row: ArrayView1<f64>) -> f64 {
        self.gate.map_or(1.0, |gate| row[gate])
    }
}

pub(super) fn check(terms: &[Term], width: usize) -> Result<()> {
    ensure!(
        terms.iter().all(|term| term.feature.max(term.gate.unwrap_or(0)) < width),
        "a term names a feature that the rows lack"
    );
    Ok(())
}

/// For each row, the terms times their `weights`, which have a row a term and a column an output.
/// A row's result depends on no other row.
pub fn term_sums(
    x: ArrayView2<f64>,
    terms: &[Term],
    weights: ArrayView2<f64>,
    control: &Control,
) -> Result<Vec<f64>> {
    check(terms, x.ncols())?;
    ensure!(weights.nrows() == terms.len(), "expected one row of weights a term");
    let outputs = weights.ncols();
    // Signs leave many weights at exactly 0.
    let weighted = terms.iter().zip(weights.rows());
    let used: Vec<_> = weighted.filter(|(_, weights)| weights.iter().any(|&w| w != 0.0)).collect();
    let mut is_read = vec![false; x.ncols()];
    let read = used.iter().flat_map(|(term, _)| term.gate.into_iter().chain([term.feature]));
    read.for_each(|feature| is_read[feature] = true);
    in_row_blocks((x.nrows(), outputs), control, |first, block| {
        // With each feature's rows side by side, a term is added to all of them in vector lanes.
        let rows = block.len() / outputs;
        let mut features = vec![0.0; rows * x.ncols()];
        let x = rows_from(x, first, rows);
        for (feature, cells) in features.chunks_exact_mut(rows).enumerate() {
            if is_read[feature] {
                ArrayViewMut1::from(cells).assign(&x.column(feature));
            }
        }
        let column = |feature: usize| &features[feature * rows..][..rows];
        let (mut pieces, mut sums) = (vec![0.0; rows], vec![0.0; block.len()]);
        vectorized!(simd::arch(), |_simd| {
            for (term, weights) in &used {
                for (piece, value) in pieces.iter_mut().zip(column(term.feature)) {
                    *piece = value.max(term.low).min(term.high);
                }
                if let Some(gate) = term.gate {
                    pieces.iter_mut().zip(column(gate)).for_each(|(piece, gate)| *piece *= gate);
                }
                for (sums, &weight) in sums.chunks_mut(rows).zip(weights).filter(|x| *x.1 != 0.0) {
                    sums.iter_mut().zip(&pieces).for_each(|(sum, piece)| *sum += piece * weight);
                }
            }
        });
        for (k, sums) in sums.chunks(rows).enumerate() {
            block.chunks_exact_mut(outputs).zip(sums).for_each(|(row, &sum)| row[k] = sum);
        }
    })
}

/// Splits each row's weighted sum, less that of `centre`, among the features: exact Shapley values.
pub fn term_parts(
    x: ArrayView2<f64>,
    terms: &[Term],
    weights: &[f64],
    centre: ArrayView1<f64>,
    control: &Control,
) -> Result<Vec<f64>> {
    let width = x.ncols();
    check(terms, width)?;
    ensure!(
        weights.len() == terms.len() && centre.len() == width,
        "expected one weight a term, and one centre a feature"
    );
    in_row_blocks(x.dim(), control, |first, block| {
        for (term, &weight) in terms.iter().zip(weights).filter(|(_, weight)| **weight != 0.0) {
            let (usual_piece, usual_opening) = (term.piece(centre), term.opening(centre));
            for (i, parts) in block.chunks_mut(width).enumerate() {
                let (piece, opening) =
                    (term.piece(x.row(first + i)), term.opening(x.row(first + i)));
                // Each factor of a product gets its own move, times the other's mean.
                parts[term.feature] +=
                    weight * (piece - usual_piece) * (opening + usual_opening) / 2.0;
                if let Some(gate) = term.gate {
                    parts[gate] += weight * (opening - usual_opening) * (piece + usual_piece) / 2.0;
                }
            }
        }
    })
}
