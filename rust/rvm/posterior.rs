//! The Laplace approximation: Newton steps to the most probable weights, and the evidence there.

use std::sync::Arc;

use faer::linalg::solvers::Solve;
use faer::{Mat, Side};
use pulp::{Arch, Simd};
use rayon::prelude::*;

use super::basis::Column;
use super::blocks::{BLOCK, Blocks, Lanes};
use super::moments::{Moments, moments};
use super::vector::{add_scaled, exp_negative, ln_1p_unit};
use crate::simd::vectorized;
use crate::{Control, Result};

const NEWTON_STEPS: usize = 60;
/// Blocks of rows whose likelihood is worth a thread's while.
const SHARE: usize = 64;

/// A column of the model, with its prior precision and its weight.
#[derive(Clone)]
pub(super) struct Term {
    pub column: Arc<Column>,
    pub precision: f64,
    pub weight: f64,
}

/// One class against the rest: each row's weight in the class, and in all.
pub(super) struct Likelihood<'a> {
    pub positive: Blocks,
    pub total: &'a [Lanes],
    pub arch: Arch,
    pub control: &'a Control,
}

/// The log-likelihood at some weights, with its first two derivatives by each row's score.
pub(super) struct Slope {
    value: f64,
    /// t - p
    pub residual: Blocks,
    /// p (1 - p), the diagonal of B
    pub curvature: Blocks,
}

pub(super) struct Posterior {
    pub terms: Vec<Term>,
    pub slope: Slope,
    pub moments: Moments,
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
            let moments = self.moments(&columns, &slope, None)?;
            let Moments { gram: mut hessian, mut gradient } = moments.clone();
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
                moments,
                factor,
                evidence,
            }));
        }
        Ok(None)
    }

    fn slope(&self, terms: &[Term]) -> Slope {
        let [mut residual, mut curvature] = [Blocks::zeroed; 2].map(|new| new(self.total.len()));
        let shares = residual.par_chunks_mut(SHARE).zip(curvature.par_chunks_mut(SHARE));
        let share = |(index, (residual, curvature)): (usize, (&mut [Lanes], &mut [Lanes]))| {
            let mut values = [0.0; BLOCK];
            vectorized!(self.arch, |simd| {
                for (block, slopes) in (index * SHARE..).zip(residual.iter_mut().zip(curvature)) {
                    let found = self.block_slope(simd, terms, block);
                    add_scaled(simd, &mut values, 1.0, &found[0]);
                    (*slopes.0, *slopes.1) = (found[1], found[2]);
                }
            });
            values.iter().sum()
        };
        let values: Vec<f64> = shares.enumerate().map(share).collect();
        Slope { value: values.iter().sum(), residual, curvature }
    }

    /// The log-likelihood, the residual and the curvature of each row of a block.
    #[inline(always)]
    fn block_slope<S: Simd>(&self, simd: S, terms: &[Term], block: usize) -> [Lanes; 3] {
        let (total, positive) = (self.total[block], self.positive[block]);
        let mut scores = [0.0; BLOCK];
        for term in terms {
            add_scaled(simd, &mut scores, term.weight, &term.column.values[block]);
        }
        let [mut value, mut residual, mut curvature] = [[0.0; BLOCK]; 3];
        for row in 0..BLOCK {
            let (score, negative) = (scores[row], total[row] - positive[row]);
            let odds = exp_negative(-score.abs());
            let likelier = 1.0 / (1.0 + odds);
            let (wrong, sign) = if score > 0.0 { (negative, 1.0) } else { (positive[row], -1.0) };
            residual[row] = (total[row] * odds * likelier - wrong) * sign;
            curvature[row] = total[row] * odds * likelier * likelier;
            value[row] = -wrong * score.abs() - total[row] * ln_1p_unit(odds);
        }
        [value, residual, curvature]
    }

    /// The moments of `columns`, of which those of the first few may be `known` at this slope.
    pub fn moments(
        &self,
        columns: &[&Column],
        slope: &Slope,
        known: Option<&Moments>,
    ) -> Result<Moments> {
        moments(columns, slope, known, self.arch, self.control)
    }
}
