//! The leading eigenvectors of classical scaling.
//!
//! The time goes to reading the path lengths from memory, some seventy times. So a large problem is
//! solved on lengths rounded to 31 bits, and again on the exact ones only if that could matter.

use faer::Mat;
use rayon::prelude::*;

use super::Context;
use super::lanczos::{Eigenpairs, dense, lanczos};
use super::operator::{Length, Operator};
use super::rows::{dot, sum_pairs};
use super::triangle::Triangles;
use crate::simd::vectorized;
use crate::{Result, ensure};

/// The eigenvalue that is only rounding, as a share of the matrix's norm.
const NEGLIGIBLE: f64 = 1e-13;
/// Fewer rows fit in the cache as they are.
const ROUND_FROM: usize = 1500;
/// The most that rounding the lengths may add to a residual, as a share of its eigenvalue.
const ROUNDING: f64 = 5e-8;

/// The doubly centred matrix of squared path lengths.
pub struct Gram<'a> {
    /// Each row's lengths after the diagonal, and its mean squared length.
    pub upper: &'a [&'a [f64]],
    pub means: Vec<f64>,
    norm: f64,
    exact: Operator<'a, f64>,
    /// With the least eigenvalue for which it will do.
    rounded: Option<(Operator<'a, i32>, f64)>,
    context: Context<'a>,
}

impl Gram<'_> {
    /// Lends `work` the matrix for the symmetric `n` x `n` `lengths`, which end as they began.
    pub fn with<T>(
        lengths: &mut [f64],
        n: usize,
        context: Context,
        work: impl FnOnce(&Gram) -> Result<T>,
    ) -> Result<T> {
        let (means, norm) = moments(lengths, n, context)?;
        // No path is longer than two that meet at the first row.
        let mut first = lengths[..n].to_vec();
        first.sort_unstable_by(f64::total_cmp);
        let unit = 2.001 * first[n - 1] / f64::from(i32::MAX);
        // What the rounding errors, taken as independent, add to a product with a unit vector.
        let least = 0.3 * unit * means.iter().sum::<f64>().sqrt() / ROUNDING;
        let rounds = n >= ROUND_FROM && least < 0.02 * n as f64 * first[n / 2].powi(2);

        let mut triangles = Triangles::of(lengths.chunks_exact_mut(n));
        let upper = &triangles.upper.clone();
        let copy = rounds.then(|| triangles.rounded(unit));
        let rounded =
            (copy.as_ref()).map(|copy| (Operator::new(copy, norm / unit / unit, context), least));
        let exact = Operator::new(upper, norm, context);
        let result = work(&Gram { upper, means, norm, exact, rounded, context });
        if rounds {
            triangles.mirror();
        }
        result
    }

    /// Those of the `count` largest eigenvalues that are positive, and their eigenvectors.
    pub fn leading(&self, count: usize) -> Result<Eigenpairs> {
        if self.norm == 0.0 {
            return Ok(Vec::new());
        }
        if let Some((operator, least)) = &self.rounded {
            let pairs = self.solve(operator, count)?;
            if pairs.iter().all(|(value, _)| value >= least) {
                return Ok(pairs);
            }
        }
        let mut pairs = self.solve(&self.exact, count)?;
        pairs.retain(|&(value, _)| value > NEGLIGIBLE * self.norm);
        Ok(pairs)
    }

    fn solve(&self, operator: &Operator<impl Length>, count: usize) -> Result<Eigenpairs> {
        let (n, means) = (self.upper.len(), &self.means);
        if let Some(mut pairs) = lanczos(&|x| operator.product(x), n, count, self.context)? {
            pairs.iter_mut().for_each(|(value, _)| *value *= self.norm);
            return Ok(pairs);
        }
        let mean = means.iter().sum::<f64>() / n as f64;
        let length = |i: usize, j: usize| if i > j { self.upper[j][i - j - 1] } else { 0.0 };
        let cell = |i: usize, j: usize| 0.5 * (means[i] + means[j] - mean - length(i, j).powi(2));
        dense(Mat::from_fn(n, n, cell), count)
    }
}

/// Each row's mean squared length, and the Frobenius norm of the doubly centred matrix.
fn moments(lengths: &[f64], n: usize, context: Context) -> Result<(Vec<f64>, f64)> {
    let (means, fourths): (Vec<f64>, Vec<f64>) = (lengths.par_chunks(n))
        .map(|row| {
            vectorized!(context.arch, |_simd| {
                (dot(row, row) / n as f64, sum_pairs(row, row, |a, b| (a * b).powi(2)))
            })
        })
        .unzip();
    let centred = fourths.iter().sum::<f64>() - 2.0 * n as f64 * dot(&means, &means)
        + means.iter().sum::<f64>().powi(2);
    ensure!(centred.is_finite(), "the path lengths are too large; scale the rows");
    Ok((means, 0.5 * centred.max(0.0).sqrt()))
}
