//! Normal scores: each value's rank among the training values, as a standard normal quantile.

use std::hint::select_unpredictable;

use ndarray::{ArrayView2, ArrayViewMut1, Axis};

use super::in_row_blocks;
use crate::forest::rows_from;
use crate::rvm::ln_1p_unit;
use crate::simd::{self, vectorized};
use crate::{Control, Result, ensure};

/// Values whose searches run side by side, since each step of one waits for its last.
const ABREAST: usize = 8;
/// The most knots of a ranking.
const MAX_KNOTS: usize = 512;
/// The normal quantile has one formula within this distance of a half, and another beyond.
const CENTRAL: f64 = 0.425;

/// A column's increasing training quantiles, and their ranks.
pub struct Ranking<'a> {
    pub knots: &'a [f64],
    pub ranks: &'a [f64],
}

/// A ranking laid out for searching.
struct Table {
    /// The knots, and then NaN, which no value passes.
    knots: Box<[f64; MAX_KNOTS]>,
    first_step: usize,
    /// For each knot: its rank, and the run and the rise to the next. The last has no rise.
    spans: Vec<[f64; 3]>,
}

impl Table {
    fn of(&Ranking { knots, ranks }: &Ranking) -> Self {
        let mut padded = Box::new([f64::NAN; MAX_KNOTS]);
        padded[..knots.len()].copy_from_slice(knots);
        let span = |i: usize| [ranks[i - 1], knots[i] - knots[i - 1], ranks[i] - ranks[i - 1]];
        let spans = (1..knots.len()).map(span).chain([[ranks[knots.len() - 1], 1.0, 0.0]]);
        let first_step = knots.len().next_power_of_two() / 2;
        Self { knots: padded, first_step, spans: spans.collect() }
    }

    /// Replaces each value by its rank: interpolated between the knots, and level beyond them.
    fn rank(&self, values: &mut [f64; ABREAST]) {
        // The last knot that is no larger, or else the first. No step needs a branch.
        let (mut below, mut step) = ([0; ABREAST], self.first_step);
        while step > 0 {
            for i in 0..ABREAST {
                let next = (below[i] + step) % MAX_KNOTS;
                below[i] = select_unpredictable(self.knots[next] <= values[i], next, below[i]);
            }
            step /= 2;
        }
        let knots = below.map(|below| self.knots[below % MAX_KNOTS]);
        let spans = below.map(|below| self.spans[below]);
        for ((value, knot), [rank, run, rise]) in values.iter_mut().zip(knots).zip(spans) {
            *value = rank + rise * ((*value - knot) / run).clamp(0.0, 1.0);
        }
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
            && rankings.iter().all(|r| (1..=MAX_KNOTS).contains(&r.knots.len()) && r.knots.len() == r.ranks.len()),
        "expected one ranking a column, with one rank a knot"
    );
    ensure!(tail.is_none_or(|tail| 0.0 < tail && tail < 0.5 - CENTRAL), "a tail is too wide");
    let tables: Vec<_> = rankings.iter().map(Table::of).collect();
    in_row_blocks(ratios.dim(), control, |first, block| {
        let rows = block.len() / width;
        let mut scores = vec![0.0; rows.next_multiple_of(ABREAST)];
        let mut far_out = (vec![0; scores.len()], vec![0.0; scores.len()]);
        // A column at a time keeps its knots in the cache.
        for (j, table) in tables.iter().enumerate() {
            let column = rows_from(ratios, first, rows).index_axis_move(Axis(1), j);
            ArrayViewMut1::from(&mut scores[..rows]).assign(&column);
            scores.as_chunks_mut().0.iter_mut().for_each(|values| table.rank(values));
            if let Some(tail) = tail {
                vectorized!(simd::arch(), |_simd| to_normal(
                    &mut scores[..rows],
                    tail,
                    &mut far_out
                ));
            }
            block.chunks_exact_mut(width).zip(&scores).for_each(|(row, &score)| row[j] = score);
        }
    })
}

/// Turns ranks into normal quantiles. The places and the ranks of the few in the tails are set
/// aside in `far_out`, so that each of the two formulas runs in vector lanes.
#[inline(always)]
fn to_normal(ranks: &mut [f64], tail: f64, (places, far_out): &mut (Vec<usize>, Vec<f64>)) {
    let mut count = 0;
    for (place, &rank) in ranks.iter().enumerate() {
        (places[count], far_out[count]) = (place, rank);
        count += usize::from((rank - 0.5).abs() > CENTRAL);
    }
    for rank in ranks.iter_mut() {
        let offset = *rank - 0.5;
        *rank = offset * quotient(&CENTRE, 0.180625 - offset * offset);
    }
    for rank in &mut far_out[..count.next_multiple_of(ABREAST)] {
        let size = tail_size(rank.min(1.0 - *rank).max(tail));
        *rank = size.copysign(*rank - 0.5) + (*rank - rank.clamp(0.0, 1.0));
    }
    places[..count].iter().zip(far_out).for_each(|(&place, score)| ranks[place] = *score);
}

/// How far from 0 the normal quantile of a small `chance` lies.
#[inline(always)]
fn tail_size(chance: f64) -> f64 {
    // A float is a power of two times a number from 1 to 2, and its bits hold the two apart.
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    let (bits, one) = (chance.to_bits(), 1.0_f64.to_bits());
    let halvings = f64::from((one >> FRACTION_BITS) as i32 - (bits >> FRACTION_BITS) as i32);
    let leading = f64::from_bits(one | bits & ((1 << FRACTION_BITS) - 1));
    let surprise = halvings * std::f64::consts::LN_2 - ln_1p_unit(leading - 1.0);
    quotient(&TAILS, surprise.sqrt() - 1.6)
}

#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "an iterator here is not unrolled")]
fn quotient(polynomials: &[[f64; 8]; 2], x: f64) -> f64 {
    let [mut above, mut below] = [polynomials[0][0], polynomials[1][0]];
    for power in 1..8 {
        above = above * x + polynomials[0][power];
        below = below * x + polynomials[1][power];
    }
    above / below
}

// The standard normal quantile to 15 digits, by algorithm AS 241 (Wichura 1988), without its
// branch for chances below 1e-11.
#[rustfmt::skip]
#[allow(clippy::excessive_precision, reason = "the coefficients are as published")]
const CENTRE: [[f64; 8]; 2] = [
    [2.5090809287301226727e3, 3.3430575583588128105e4, 6.7265770927008700853e4,
     4.5921953931549871457e4, 1.3731693765509461125e4, 1.9715909503065514427e3,
     1.3314166789178437745e2, 3.3871328727963666080],
    [5.2264952788528545610e3, 2.8729085735721942674e4, 3.9307895800092710610e4,
     2.1213794301586595867e4, 5.3941960214247511077e3, 6.8718700749205790830e2,
     4.2313330701600911252e1, 1.0],
];
#[rustfmt::skip]
#[allow(clippy::excessive_precision, reason = "the coefficients are as published")]
const TAILS: [[f64; 8]; 2] = [
    [7.74545014278341407640e-4, 2.27238449892691845833e-2, 2.41780725177450611770e-1,
     1.27045825245236838258, 3.64784832476320460504, 5.76949722146069140550,
     4.63033784615654529590, 1.42343711074968357734],
    [1.05075007164441684324e-9, 5.47593808499534494600e-4, 1.51986665636164571966e-2,
     1.48103976427480074590e-1, 6.89767334985100004550e-1, 1.67638483018380384940,
     2.05319162663775882187, 1.0],
];
