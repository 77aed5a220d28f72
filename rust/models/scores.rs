//! Normal scores: each value's rank among the training values, as a standard normal quantile.

use ndarray::ArrayView2;

use super::in_row_blocks;
use crate::{Control, Result, ensure};

/// A column's increasing training quantiles, and their ranks.
pub struct Ranking<'a> {
    pub knots: &'a [f64],
    pub ranks: &'a [f64],
}

impl Ranking<'_> {
    /// Interpolates between the knots, and is level beyond them.
    fn rank(&self, value: f64) -> f64 {
        let above = self.knots.partition_point(|&knot| knot <= value);
        let below = above.saturating_sub(1);
        if above == 0 || above == self.knots.len() || value == self.knots[below] {
            return self.ranks[below];
        }
        let rise = self.ranks[above] - self.ranks[below];
        let share = (value - self.knots[below]) / (self.knots[above] - self.knots[below]);
        self.ranks[below] + rise * share
    }
}

/// Scores each column of `ratios` by its ranking. A missing value stays missing.
///
/// With a `tail`, ranks stay that far from 0 and 1 and become normal quantiles. What a rank
/// lies below 0 or above 1 is added, so that a score can go on past the training values.
pub fn rank_scores(
    ratios: ArrayView2<f64>,
    rankings: &[Ranking],
    tail: Option<f64>,
    control: &Control,
) -> Result<Vec<f64>> {
    let width = ratios.ncols();
    ensure!(
        rankings.len() == width
            && rankings.iter().all(|r| !r.knots.is_empty() && r.knots.len() == r.ranks.len()),
        "expected one ranking a column, with one rank a knot"
    );
    ensure!(tail.is_none_or(|tail| 0.0 < tail && tail < 0.5), "a tail lies between 0 and 0.5");
    in_row_blocks(ratios.dim(), control, |first, block| {
        // A column at a time keeps its knots in the cache.
        for (j, ranking) in rankings.iter().enumerate() {
            let column = ratios.column(j);
            for (i, score) in block[j..].iter_mut().step_by(width).enumerate() {
                let value = column[first + i];
                *score = if value.is_nan() { value } else { ranking.rank(value) };
            }
        }
        if let Some(tail) = tail {
            for score in block {
                let beyond = *score - score.clamp(0.0, 1.0);
                *score = normal_quantile(score.clamp(tail, 1.0 - tail)) + beyond;
            }
        }
    })
}

/// The standard normal quantile to 15 digits, by algorithm AS 241 (Wichura 1988), without its
/// branch for chances below 1e-11.
#[allow(clippy::excessive_precision, reason = "the coefficients are as published")]
fn normal_quantile(chance: f64) -> f64 {
    #[rustfmt::skip]
    const CENTRE: [[f64; 8]; 2] = [
        [2.5090809287301226727e3, 3.3430575583588128105e4, 6.7265770927008700853e4,
         4.5921953931549871457e4, 1.3731693765509461125e4, 1.9715909503065514427e3,
         1.3314166789178437745e2, 3.3871328727963666080],
        [5.2264952788528545610e3, 2.8729085735721942674e4, 3.9307895800092710610e4,
         2.1213794301586595867e4, 5.3941960214247511077e3, 6.8718700749205790830e2,
         4.2313330701600911252e1, 1.0],
    ];
    #[rustfmt::skip]
    const TAILS: [[f64; 8]; 2] = [
        [7.74545014278341407640e-4, 2.27238449892691845833e-2, 2.41780725177450611770e-1,
         1.27045825245236838258, 3.64784832476320460504, 5.76949722146069140550,
         4.63033784615654529590, 1.42343711074968357734],
        [1.05075007164441684324e-9, 5.47593808499534494600e-4, 1.51986665636164571966e-2,
         1.48103976427480074590e-1, 6.89767334985100004550e-1, 1.67638483018380384940,
         2.05319162663775882187, 1.0],
    ];
    let quotient = |[above, below]: &[[f64; 8]; 2], x: f64| {
        let polynomial = |terms: &[f64; 8]| terms[1..].iter().fold(terms[0], |sum, t| sum * x + t);
        polynomial(above) / polynomial(below)
    };
    let offset = chance - 0.5;
    if offset.abs() > 0.425 {
        let depth = (-libm::log(chance.min(1.0 - chance))).sqrt();
        return quotient(&TAILS, depth - 1.6).copysign(offset);
    }
    offset * quotient(&CENTRE, 0.180625 - offset * offset)
}
