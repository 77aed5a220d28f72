//! A pass over the kernel that finds the columns worth adding.
//!
//! With H = LL' and Z = L⁻¹P'B, a column c has S = c'Bc - |Zc|² and Q = c'(t - p): one matrix
//! product for a whole panel. It is taken in single precision, and again in double where the
//! subtraction leaves too few digits.

use faer::linalg::matmul::matmul;
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::traits::RealField;
use faer::{Accum, Mat, MatRef, Par};
use pulp::{Arch, Simd};
use rayon::prelude::*;

use super::basis::{Basis, PanelRow};
use super::kernel::BLOCK;
use super::moves::NOISE;
use super::posterior::Posterior;
use crate::simd::vectorized;
use crate::{Control, Result};

/// Rows in one product, few enough to stay in the first cache and to round little.
const STRIP: usize = 128;
/// A bound on single precision's error in S, as a share of c'Bc.
const ROUNDING: f64 = 2e-6;
/// A promising column whose S is within this many such errors of 0 is done in double precision.
const SAFETY: f64 = 20.0;

/// For a strip of rows: Z', with t - p and B as two more columns.
struct Probe {
    double: Mat<f64>,
    single: Mat<f32>,
}

/// c'Bc, S and Q.
type Factors = [(f64, f64, f64); BLOCK];

/// The centres in `panels` whose column alone would gain more than `tolerance`, in order, each with its gain.
pub(super) fn screen(
    basis: &Basis,
    posterior: &Posterior,
    panels: Vec<usize>,
    tolerance: f64,
    control: &Control,
) -> Result<Vec<(usize, f64)>> {
    let arch = basis.kernel.arch;
    let (probes, unit) = probes(posterior);
    let mut outside = vec![true; basis.sample.len()];
    for centre in posterior.terms.iter().filter_map(|term| term.column.centre) {
        outside[centre] = false;
    }
    let screen_panel = |panel: usize| {
        control.check()?;
        let values = basis.panel(panel)?;
        let candidates = |factors: Factors| {
            basis.centres(panel).zip(factors).filter(|(centre, _)| outside[*centre])
        };
        let mut factors = single(arch, &values, &probes);
        if candidates(factors).any(|(_, (whole, s, q))| {
            s < SAFETY * ROUNDING * whole && unit * q * q > s - ROUNDING * whole
        }) {
            factors = double(&values, &probes);
        }
        let useful = candidates(factors).filter_map(|(centre, (whole, s, q))| {
            let ratio = unit * q * q / s;
            let gain =
                (s > NOISE * whole && ratio > 1.0).then(|| 0.5 * (ratio - 1.0 - ratio.ln()))?;
            (gain > tolerance).then_some((centre, gain))
        });
        Ok(useful.collect())
    };
    let found: Vec<Vec<_>> = panels.into_par_iter().map(screen_panel).collect::<Result<_>>()?;
    let mut found = found.concat();
    found.sort_unstable_by_key(|&(centre, _)| centre);
    Ok(found)
}

/// The probes, in a unit of weight that keeps them within single precision's range, and that unit.
fn probes(Posterior { terms, slope, factor, .. }: &Posterior) -> (Vec<Probe>, f64) {
    let size = terms.len();
    let unit = slope.curvature.iter().fold(1e-100, |most: f64, &value| most.max(value));
    let mut inverse = Mat::zeros(size, size);
    invert_lower_triangular(inverse.as_mut(), factor.as_ref(), Par::Seq);
    let strips = slope.curvature.par_chunks(STRIP).zip(slope.residual.par_chunks(STRIP));
    let probe = |(strip, (curvature, residual)): (usize, (&[f64], &[f64]))| {
        let mut weighted = Mat::zeros(curvature.len(), size);
        for (index, term) in terms.iter().enumerate() {
            let values = term.column.values[strip * STRIP..].iter().zip(curvature);
            for (cell, (value, b)) in weighted.col_as_slice_mut(index).iter_mut().zip(values) {
                *cell = value * b;
            }
        }
        let mut double = Mat::zeros(curvature.len(), size + 2);
        let z = double.subcols_mut(0, size);
        matmul(z, Accum::Replace, weighted, inverse.transpose(), unit.sqrt().recip(), Par::Seq);
        for (index, values) in [(size, residual), (size + 1, curvature)] {
            for (cell, value) in double.col_as_slice_mut(index).iter_mut().zip(values) {
                *cell = value / unit;
            }
        }
        let mut single = Mat::zeros(curvature.len(), size + 2);
        for index in 0..size + 2 {
            for (cell, &value) in
                single.col_as_slice_mut(index).iter_mut().zip(double.col_as_slice(index))
            {
                *cell = if value.abs() > 1e-14 { value as f32 } else { 0.0 };
            }
        }
        Probe { double, single }
    };
    (strips.enumerate().map(probe).collect(), unit)
}

fn single(arch: Arch, panel: &[PanelRow], probes: &[Probe]) -> Factors {
    let last = probes[0].single.ncols() - 1;
    let mut products = Mat::zeros(BLOCK, last);
    let mut whole = [0.0; BLOCK];
    for (strip, Probe { single, .. }) in panel.chunks(STRIP).zip(probes) {
        let squares =
            vectorized!(arch, |simd| weighted_squares(simd, strip, single.col_as_slice(last)));
        whole.iter_mut().zip(squares).for_each(|(sum, square)| *sum += f64::from(square));
        add_products(&mut products, strip.as_flattened(), single);
    }
    factors(whole, &products)
}

fn double(panel: &[PanelRow], probes: &[Probe]) -> Factors {
    let last = probes[0].double.ncols() - 1;
    let mut products = Mat::zeros(BLOCK, last);
    let mut whole = [0.0; BLOCK];
    for (strip, Probe { double, .. }) in panel.chunks(STRIP).zip(probes) {
        let values: Vec<f64> = strip.as_flattened().iter().map(|&value| value.into()).collect();
        for (row, b) in values.chunks(BLOCK).zip(double.col_as_slice(last)) {
            whole.iter_mut().zip(row).for_each(|(sum, c)| *sum += c * c * b);
        }
        add_products(&mut products, &values, double);
    }
    factors(whole, &products)
}

#[inline(always)]
fn weighted_squares<S: Simd>(simd: S, strip: &[PanelRow], weights: &[f32]) -> PanelRow {
    let mut sums = [0.0; BLOCK];
    for (row, &weight) in strip.iter().zip(weights) {
        for (sum, &c) in S::as_mut_simd_f32s(&mut sums).0.iter_mut().zip(S::as_simd_f32s(row).0) {
            *sum = simd.mul_add_e_f32s(simd.mul_f32s(c, c), simd.splat_f32s(weight), *sum);
        }
    }
    sums
}

fn add_products<T: RealField>(products: &mut Mat<T>, strip: &[T], probe: &Mat<T>) {
    let strip = MatRef::from_column_major_slice(strip, BLOCK, probe.nrows());
    let probe = probe.subcols(0, products.ncols());
    matmul(products, Accum::Add, strip, probe, T::one_impl(), Par::Seq);
}

fn factors<T: Copy + Into<f64>>(whole: [f64; BLOCK], products: &Mat<T>) -> Factors {
    let size = products.ncols() - 1;
    let mut s = whole;
    for index in 0..size {
        for (s, &product) in s.iter_mut().zip(products.col_as_slice(index)) {
            *s -= product.into().powi(2);
        }
    }
    std::array::from_fn(|lane| (whole[lane], s[lane], products[(lane, size)].into()))
}
