//! A panel: the kernel columns of `BLOCK` centres, in single precision.
//!
//! That is enough to nominate a column, which is computed again in full before it enters the model.

use std::f64::consts::LOG2_E;

use pulp::Simd;

use super::blocks::{BLOCK, Blocks, Lanes};
use super::kernel::{Kernel, Shape};
use super::products::{GROUP, combine};
use super::sample::Sample;
use super::vector::exp2_single;
use crate::Result;
use crate::simd::vectorized;

/// Columns smaller than this are not scaled up, so that their weights stay finite.
pub(super) const LEAST_SCALE: f64 = 1e-40;
/// Smaller values are stored as 0, since their squares would be subnormal, and slow.
const LEAST_VALUE: f32 = 1e-12;
/// Up to this gamma |c|², expanding the square |x - c|² loses no digit of single precision.
const FARTHEST: f64 = 1e6;

/// One row of a panel, whose columns are scaled so that no value is above 1 in size.
pub(super) type PanelRow = [f32; BLOCK];

/// Computes the panel of some transposed `centres`. `norms` are those of `scaled_norms`.
pub(super) fn compute(
    kernel: &Kernel,
    sample: &Sample,
    norms: &[f64],
    centres: &[Lanes],
    centre_norms: &Lanes,
) -> Result<Blocks<f32>> {
    let mut panel = Blocks::reserved(sample.len())?;
    // Sums on the stack would tempt the compiler to hold more of them than there are registers.
    let mut room = Blocks::zeroed(GROUP);
    let mut dots = Dots { sample, centres, room: &mut room.as_chunks_mut().0[0] };
    vectorized!(kernel.arch, |simd| match kernel.shape {
        Shape::Rbf if centre_norms.iter().all(|&norm| norm < FARTHEST) => {
            let mut scaled = Blocks::of(centres.as_flattened());
            for value in scaled.as_flattened_mut() {
                *value = *value * kernel.gamma * (2.0 * LOG2_E);
            }
            push_rbf(simd, Dots { centres: &scaled, ..dots }, norms, centre_norms, &mut panel);
        }
        Shape::Rbf => {
            for row in sample.values.chunks(sample.width) {
                panel.push(&narrowed(&kernel.evaluate(simd, centres, row), &[1.0; BLOCK]));
            }
        }
        _ => {
            let factors = scales(simd, kernel, &mut dots).map(f64::recip);
            for first in (0..sample.len()).step_by(GROUP) {
                for &products in dots.of_group(simd, first) {
                    panel.push(&narrowed(&kernel.of_products(simd, products), &factors));
                }
            }
        }
    });
    Ok(panel)
}

/// Each row's gamma |x|², as a power of 2 and not of e.
pub(super) fn scaled_norms(kernel: &Kernel, sample: &Sample) -> Vec<f64> {
    let norm = |row: &[f64]| row.iter().map(|value| value * kernel.gamma * value).sum::<f64>();
    sample.values.chunks(sample.width).map(|row| LOG2_E * norm(row)).collect()
}

/// The dot products of the sample's rows with some centres.
struct Dots<'a> {
    sample: &'a Sample,
    centres: &'a [Lanes],
    room: &'a mut [Lanes; GROUP],
}

impl Dots<'_> {
    /// Those of a group of rows, or of as many as are left.
    #[inline(always)]
    fn of_group<S: Simd>(&mut self, simd: S, first: usize) -> &[Lanes] {
        let count = GROUP.min(self.sample.len() - first);
        let row = |member: usize| self.sample.row(first + member.min(count - 1));
        let rows = [row(0), row(1), row(2), row(3)];
        combine::<false, _, _>(simd, self.room, self.centres.iter(), rows);
        &self.room[..count]
    }
}

/// Fills a panel with the RBF by expanding its square. The centres are scaled as the norms are,
/// and doubled.
#[inline(always)]
fn push_rbf<S: Simd>(
    simd: S,
    mut dots: Dots,
    norms: &[f64],
    centre_norms: &Lanes,
    panel: &mut Blocks<f32>,
) {
    for first in (0..norms.len()).step_by(GROUP) {
        for (products, norm) in dots.of_group(simd, first).iter().zip(&norms[first..]) {
            let mut exponents = [0.0; BLOCK];
            for lane in 0..BLOCK {
                exponents[lane] = (products[lane] - centre_norms[lane] - norm) as f32;
            }
            panel.push(&exponents);
        }
        // In a loop of its own, this takes vectors of twice the lanes.
        for value in panel[first..].as_flattened_mut() {
            *value = exp2_single(simd, *value);
        }
    }
}

/// The largest size in each column, which belongs to its least or its greatest dot product.
#[inline(always)]
fn scales<S: Simd>(simd: S, kernel: &Kernel, dots: &mut Dots) -> Lanes {
    let (mut least, mut greatest) = ([f64::INFINITY; BLOCK], [f64::NEG_INFINITY; BLOCK]);
    for first in (0..dots.sample.len()).step_by(GROUP) {
        for products in dots.of_group(simd, first) {
            for (lane, &product) in products.iter().enumerate() {
                least[lane] = if product < least[lane] { product } else { least[lane] };
                greatest[lane] = if product > greatest[lane] { product } else { greatest[lane] };
            }
        }
    }
    let (low, high) = (kernel.of_products(simd, least), kernel.of_products(simd, greatest));
    std::array::from_fn(|lane| low[lane].abs().max(high[lane].abs()).max(LEAST_SCALE))
}

#[inline(always)]
fn narrowed(values: &Lanes, factors: &Lanes) -> PanelRow {
    let mut row = [0.0; BLOCK];
    for lane in 0..BLOCK {
        let value = (values[lane] * factors[lane]) as f32;
        row[lane] = if value.abs() > LEAST_VALUE { value } else { 0.0 };
    }
    row
}
