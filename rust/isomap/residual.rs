//! Residual variance: how much of the spread in path lengths an embedding leaves unexplained.

use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::{Context, Rows};
use crate::Result;

/// Pairs that are taken through all dimensions together, within the first-level cache.
const BLOCK: usize = 512;
/// A spread below this share of the sum of squares is only rounding.
const NO_SPREAD: f64 = 1e-12;

/// Pairs of one point and the landmarks from `first` on.
pub struct Pairs<'a> {
    pub point: &'a [f64],
    pub first: usize,
    pub lengths: &'a [f64],
}

/// 1 - r² between path lengths and embedded distances, in the first 1, 2, ... `dimensions`.
/// `axes` has the landmarks' coordinates, one row a dimension; any further ones are zero.
pub fn residual_variance(
    pairs: &[Pairs],
    axes: Rows,
    dimensions: usize,
    context: Context,
) -> Result<Vec<f64>> {
    context.control.expect(pairs.len());
    let parts: Vec<Vec<Sums>> = (pairs.par_chunks(16))
        .map(|pairs| {
            context.control.check()?;
            context.control.advance(pairs.len());
            Ok(context.arch.dispatch(Correlate { pairs, axes }))
        })
        .collect::<Result<_>>()?;
    let total = |row: usize| [0, 1, 2].map(|i| parts.iter().map(|sums| sums[row][i]).sum::<f64>());
    let count = pairs.iter().map(|pairs| pairs.lengths.len()).sum::<usize>() as f64;
    let [path, path_squared, _] = total(axes.count());
    let path_spread = path_squared - path * path / count;
    let unexplained = |[sum, squared, product]: Sums| {
        let spread = squared - sum * sum / count;
        if path_spread <= NO_SPREAD * path_squared {
            0.0
        } else if spread <= NO_SPREAD * squared {
            1.0
        } else {
            (1.0 - (product - path * sum / count).powi(2) / (path_spread * spread)).max(0.0)
        }
    };
    let mut curve: Vec<f64> = (0..axes.count()).map(total).map(unexplained).collect();
    curve.resize(dimensions, curve[axes.count() - 1]);
    Ok(curve)
}

/// Sums of a distance, of its square, and of its product with the path length.
type Sums = [f64; 3];

/// Gives the sums for each number of dimensions, then those of the path lengths themselves.
struct Correlate<'a> {
    pairs: &'a [Pairs<'a>],
    axes: Rows<'a>,
}

impl WithSimd for Correlate<'_> {
    type Output = Vec<Sums>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<Sums> {
        let mut totals = vec![[0.0; 3]; self.axes.count() + 1];
        for pairs in self.pairs {
            let count = pairs.lengths.len();
            let whole = count - count % S::F64_LANES;
            for start in (0..whole).step_by(BLOCK) {
                add(simd, pairs, self.axes, start..whole.min(start + BLOCK), &mut totals);
            }
            add(pulp::Scalar, pairs, self.axes, whole..count, &mut totals);
        }
        totals
    }
}

#[inline(always)]
fn add<S: Simd>(
    simd: S,
    pairs: &Pairs,
    axes: Rows,
    span: std::ops::Range<usize>,
    totals: &mut [Sums],
) {
    let zero = simd.splat_f64s(0.0);
    let lengths = S::as_simd_f64s(&pairs.lengths[span.clone()]).0;
    let mut squares = [0.0; BLOCK];
    let squares = S::as_mut_simd_f64s(&mut squares).0;
    for (dimension, total) in totals.iter_mut().enumerate() {
        let mut sums = [zero; 3];
        if let Some(&own) = pairs.point.get(dimension) {
            let others = S::as_simd_f64s(&axes.row(dimension)[pairs.first..][span.clone()]).0;
            for ((square, &other), &length) in squares.iter_mut().zip(others).zip(lengths) {
                let gap = simd.sub_f64s(other, simd.splat_f64s(own));
                *square = simd.mul_add_e_f64s(gap, gap, *square);
                let distance = single_sqrt::<S>(*square);
                sums[0] = simd.add_f64s(sums[0], distance);
                sums[1] = simd.mul_add_e_f64s(distance, distance, sums[1]);
                sums[2] = simd.mul_add_e_f64s(distance, length, sums[2]);
            }
        } else {
            for &length in lengths {
                sums[0] = simd.add_f64s(sums[0], length);
                sums[1] = simd.mul_add_e_f64s(length, length, sums[1]);
            }
        }
        for (total, sum) in total.iter_mut().zip(sums) {
            *total += simd.reduce_sum_f64s(sum);
        }
    }
}

/// Square roots in single precision, which take half the time. The sums stay in double precision,
/// so over all pairs the roundings cancel.
#[inline(always)]
fn single_sqrt<S: Simd>(squares: S::f64s) -> S::f64s {
    let mut vector = [squares];
    for lane in bytemuck::cast_slice_mut::<_, f64>(&mut vector) {
        *lane = f64::from((*lane as f32).sqrt());
    }
    vector[0]
}
