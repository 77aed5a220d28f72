//! A pass over the kernel that finds the columns worth adding.
//!
//! With H = LL' and Z = L⁻¹P'B, a column c has S = c'Bc - |Zc|² and Q = c'(t - p): one matrix
//! product for a whole panel. It is taken in single precision, and again in double where the
//! subtraction leaves too few digits.

use std::ops::Deref;

use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Mat, Par};
use pulp::{Arch, Simd};
use rayon::prelude::*;

use super::basis::Basis;
use super::blocks::{BLOCK, Blocks};
use super::moves::NOISE;
use super::panel::PanelRow;
use super::posterior::Posterior;
use super::products::{Float, GROUP, combine, weighted_squares};
use crate::simd::{prefetch, vectorized};
use crate::{Control, Result};

/// A bound on single precision's error in S, as a share of c'Bc.
const ROUNDING: f64 = 2e-6;
/// A promising column whose S is within this many such errors of 0 is done in double precision.
const SAFETY: f64 = 20.0;
/// Smaller probes count as 0 in single precision, since their products would be subnormal, and slow.
const LEAST_PROBE: f64 = 1e-14;
/// A thread takes at least enough blocks of probes for this many multiplications a row.
const SHARED_WORK: usize = 4000;

/// What the columns are multiplied by, in one block of rows.
struct Probe<T> {
    /// The rows of Z and then t - p, filled with zeros to whole groups.
    rows: Vec<[[T; BLOCK]; GROUP]>,
    curvature: [T; BLOCK],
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
    let (arch, size) = (basis.kernel.arch, posterior.terms.len());
    let (double, unit) = probes(arch, posterior);
    let single: Vec<_> =
        double.iter().map(|probe| vectorized!(arch, |_simd| probe.narrowed())).collect();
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
        let mut factors =
            vectorized!(arch, |simd| factors_of(simd, values.chunks(BLOCK), &single, size));
        if candidates(factors).any(|(_, (whole, s, q))| {
            s < SAFETY * ROUNDING * whole && unit * q * q > s - ROUNDING * whole
        }) {
            let blocks = values.chunks(BLOCK).map(widened);
            factors = vectorized!(arch, |simd| factors_of(simd, blocks, &double, size));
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
fn probes(
    arch: Arch,
    Posterior { terms, slope, factor, .. }: &Posterior,
) -> (Vec<Probe<f64>>, f64) {
    let size = terms.len();
    let curvatures = slope.curvature.as_flattened().iter();
    let unit = curvatures.fold(1e-100, |most: f64, &value| most.max(value));
    // Each column holds a row of L⁻¹.
    let mut inverse = Mat::zeros(size, (size + 1).next_multiple_of(GROUP));
    invert_lower_triangular(
        inverse.subcols_mut(0, size).transpose_mut(),
        factor.as_ref(),
        Par::Seq,
    );
    let (per_unit, per_root) = (unit.recip(), unit.sqrt().recip());
    let probe = |block: usize| {
        let (residual, curvature) = (slope.residual[block], slope.curvature[block]);
        let mut z = vec![[[0.0; BLOCK]; GROUP]; (size + 1).div_ceil(GROUP)];
        vectorized!(arch, |simd| {
            for (first, group) in (0..).step_by(GROUP).zip(&mut z) {
                let columns =
                    terms.iter().take(first + GROUP).map(|term| &term.column.values[block]);
                let rows = std::array::from_fn(|member| inverse.col_as_slice(first + member));
                combine::<false, _, _>(simd, group, columns, rows);
                for row in group {
                    row.iter_mut().zip(&curvature).for_each(|(value, b)| *value *= b * per_root);
                }
            }
        });
        z.as_flattened_mut()[size] = residual.map(|value| value * per_unit);
        Probe { rows: z, curvature: curvature.map(|value| value * per_unit) }
    };
    let blocks = (0..slope.curvature.len()).into_par_iter();
    (blocks.with_min_len(SHARED_WORK / (size * size + 1)).map(probe).collect(), unit)
}

impl Probe<f64> {
    #[inline(always)]
    fn narrowed(&self) -> Probe<f32> {
        let rows = vec![[[0.0; BLOCK]; GROUP]; self.rows.len()];
        let mut single = Probe { rows, curvature: [0.0; BLOCK] };
        narrow(
            single.rows.as_flattened_mut().as_flattened_mut(),
            self.rows.as_flattened().as_flattened(),
        );
        narrow(&mut single.curvature, &self.curvature);
        single
    }
}

#[inline(always)]
fn narrow(single: &mut [f32], double: &[f64]) {
    for (cell, &value) in single.iter_mut().zip(double) {
        *cell = if value.abs() > LEAST_PROBE { value as f32 } else { 0.0 };
    }
}

#[inline(always)]
fn widened(single: &[PanelRow]) -> Blocks {
    let mut double = Blocks::zeroed(single.len());
    for (cell, &value) in double.as_flattened_mut().iter_mut().zip(single.as_flattened()) {
        *cell = value.into();
    }
    double
}

/// The factors of a panel's columns. Each block of rows is summed apart, which rounds little.
#[inline(always)]
fn factors_of<S: Simd, T: Float>(
    simd: S,
    panel: impl Iterator<Item: Deref<Target = [[T; BLOCK]]>>,
    probes: &[Probe<T>],
    size: usize,
) -> Factors {
    let mut products = vec![[[T::default(); BLOCK]; GROUP]; probes[0].rows.len()];
    let mut whole = [0.0; BLOCK];
    for (rows, probe) in panel.zip(probes) {
        for (group, (sums, [a, b, c, d])) in products.iter_mut().zip(&probe.rows).enumerate() {
            // Each group fetches a third of the next block, which is in no near cache.
            let ahead = BLOCK * BLOCK + group.min(2) * BLOCK / 3;
            let rows = rows.iter().inspect(|row| prefetch(row.as_ptr().wrapping_add(ahead)));
            combine::<true, _, _>(simd, sums, rows, [a, b, c, d]);
        }
        let squares = weighted_squares(simd, &rows, &probe.curvature);
        whole.iter_mut().zip(squares).for_each(|(sum, square)| *sum += square.into());
    }
    let (products, mut s) = (products.as_flattened(), whole);
    for products in &products[..size] {
        for (s, &product) in s.iter_mut().zip(products) {
            *s -= product.into().powi(2);
        }
    }
    std::array::from_fn(|lane| (whole[lane], s[lane], products[size][lane].into()))
}
