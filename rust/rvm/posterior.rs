//! The Laplace approximation: Newton steps to the most probable weights, and the evidence there.

use std::ops::Range;
use std::sync::Arc;

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::linalg::solvers::Solve;
use faer::{Accum, Col, Mat, MatRef, Par, Side};
use pulp::Arch;
use rayon::prelude::*;

use super::basis::Column;
use super::vector::{add_scaled, dot, exp_negative, ln_1p_unit};
use crate::simd::vectorized;
use crate::{Control, Result};

const NEWTON_STEPS: usize = 60;
/// Rows whose columns stay in cache for one product.
const STRIP: usize = 256;

/// A column of the model, with its prior precision and its weight.
#[derive(Clone)]
pub(super) struct Term {
    pub column: Arc<Column>,
    pub precision: f64,
    pub weight: f64,
}

/// One class against the rest: each row's weight in the class, and in all.
pub(super) struct Likelihood<'a> {
    pub positive: Vec<f64>,
    pub total: &'a [f64],
    pub arch: Arch,
    pub control: &'a Control,
}

/// The log-likelihood at some weights, with its first two derivatives by each row's score.
pub(super) struct Slope {
    value: f64,
    /// t - p
    pub residual: Vec<f64>,
    /// p (1 - p), the diagonal of B
    pub curvature: Vec<f64>,
}

pub(super) struct Posterior {
    pub terms: Vec<Term>,
    pub slope: Slope,
    /// The lower Cholesky factor of H = P'BP + diag(a).
    pub factor: Mat<f64>,
    pub evidence: f64,
}

impl Likelihood<'_> {
    /// Climbs from the weights of `terms` until a step would gain less than `tolerance`.
    /// Gives nothing where rounding leaves H without a factor.
    pub fn posterior(&self, mut terms: Vec<Term>, tolerance: f64) -> Result<Option<Posterior>> {
        let penalty = |terms: &[Term]| -> f64 {
            terms.iter().map(|term| 0.5 * term.precision * term.weight.powi(2)).sum()
        };
        let mut slope = self.slope(&terms);
        for steps_left in (0..NEWTON_STEPS).rev() {
            let columns: Vec<&Column> = terms.iter().map(|term| &*term.column).collect();
            let (mut hessian, mut gradient) = self.moments(&columns, &slope)?;
            for (index, term) in terms.iter().enumerate() {
                hessian[(index, index)] += term.precision;
                gradient[index] -= term.precision * term.weight;
            }
            let Ok(cholesky) = hessian.llt(Side::Lower) else {
                break;
            };
            let step = cholesky.solve(&gradient);
            let promised = 0.5 * (step.transpose() * &gradient);
            let height = slope.value - penalty(&terms);
            let higher = (0..30).take_while(|_| promised > tolerance && steps_left > 0).find_map(
                |halvings| {
                    let mut moved = terms.clone();
                    for (term, step) in moved.iter_mut().zip(step.iter()) {
                        term.weight += step * 0.5f64.powi(halvings);
                    }
                    let slope = self.slope(&moved);
                    (slope.value - penalty(&moved) > height).then_some((moved, slope))
                },
            );
            if let Some(higher) = higher {
                (terms, slope) = higher;
                continue;
            }
            let factor = cholesky.L().to_owned();
            let shrinkage = |(index, term): (usize, &Term)| {
                (term.precision.sqrt() / factor[(index, index)]).ln()
            };
            let evidence = height + terms.iter().enumerate().map(shrinkage).sum::<f64>();
            return Ok(evidence.is_finite().then_some(Posterior {
                terms,
                slope,
                factor,
                evidence,
            }));
        }
        Ok(None)
    }

    fn slope(&self, terms: &[Term]) -> Slope {
        const SHARE: usize = 4 * STRIP;
        let (mut residual, mut curvature) =
            (vec![0.0; self.total.len()], vec![0.0; self.total.len()]);
        let shares = residual.par_chunks_mut(SHARE).zip(curvature.par_chunks_mut(SHARE));
        let share = |(index, (residual, curvature)): (usize, (&mut [f64], &mut [f64]))| {
            let rows = index * SHARE..index * SHARE + residual.len();
            let (total, positive) = (&self.total[rows.clone()], &self.positive[rows.clone()]);
            vectorized!(self.arch, |simd| {
                let mut scores = vec![0.0; rows.len()];
                for term in terms {
                    add_scaled(simd, &mut scores, term.weight, &term.column.values[rows.clone()]);
                }
                for row in 0..rows.len() {
                    let score = scores[row];
                    let odds = exp_negative(-score.abs());
                    let likelier = 1.0 / (1.0 + odds);
                    let (wrong, sign) = if score > 0.0 {
                        (total[row] - positive[row], 1.0)
                    } else {
                        (positive[row], -1.0)
                    };
                    residual[row] = (total[row] * odds * likelier - wrong) * sign;
                    curvature[row] = total[row] * odds * likelier * likelier;
                    scores[row] = -wrong * score.abs() - total[row] * ln_1p_unit(odds);
                }
                scores.iter().sum::<f64>()
            })
        };
        let values: Vec<f64> = shares.enumerate().map(share).collect();
        Slope { value: values.iter().sum(), residual, curvature }
    }

    /// The lower triangle of C'BC, and C'(t - p).
    pub fn moments(&self, columns: &[&Column], slope: &Slope) -> Result<(Mat<f64>, Col<f64>)> {
        self.moments_of(0..self.total.len(), columns, slope)
    }

    /// Halves the rows by a rule that ignores the thread count, so that sums keep their order.
    fn moments_of(
        &self,
        rows: Range<usize>,
        columns: &[&Column],
        slope: &Slope,
    ) -> Result<(Mat<f64>, Col<f64>)> {
        let size = columns.len();
        if rows.len() > STRIP.max(size) && rows.len() * size * size > 500_000 {
            let middle = rows.start + rows.len() / 2;
            let (first, second) = rayon::join(
                || self.moments_of(rows.start..middle, columns, slope),
                || self.moments_of(middle..rows.end, columns, slope),
            );
            let ((mut gram, mut gradient), second) = (first?, second?);
            gram += second.0;
            gradient += second.1;
            return Ok((gram, gradient));
        }
        self.control.check()?;
        let mut gradient = Col::zeros(size);
        let mut scaled = vec![0.0; rows.len() * size];
        vectorized!(self.arch, |simd| {
            let mut roots = slope.curvature[rows.clone()].to_vec();
            roots.iter_mut().for_each(|value| *value = value.sqrt());
            for (index, scaled) in scaled.chunks_mut(rows.len()).enumerate() {
                let values = &columns[index].values[rows.clone()];
                gradient[index] = dot(simd, values, &slope.residual[rows.clone()]);
                for ((scaled, value), root) in scaled.iter_mut().zip(values).zip(&roots) {
                    *scaled = value * root;
                }
            }
        });
        let scaled = MatRef::from_column_major_slice(&scaled, rows.len(), size);
        let mut gram = Mat::zeros(size, size);
        let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
        matmul(
            &mut gram,
            lower,
            Accum::Replace,
            scaled.transpose(),
            full,
            scaled,
            full,
            1.0,
            Par::Seq,
        );
        Ok((gram, gradient))
    }
}
