//! Products with the matrix of classical scaling, B = -J D² J / 2, which is never formed.

use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::Context;
use crate::simd::prefetch;

/// Rows that a product handles side by side, and the most tasks that it is split into.
const BAND: usize = 4;
const MAX_TASKS: usize = 64;
/// Cells of a row that one turn of the inner loop takes: whole vectors on every CPU.
const CELLS: usize = 8;

/// A path length, exact or in whole units.
pub trait Length: Copy + Into<f64> + Sync {}
impl<T: Copy + Into<f64> + Sync> Length for T {}

/// B / norm.
pub struct Operator<'a, T> {
    upper: &'a [&'a [T]],
    norm: f64,
    context: Context<'a>,
}

impl<'a, T: Length> Operator<'a, T> {
    /// `upper` has each row's lengths after the diagonal, and `norm` is in the square of their unit.
    pub fn new(upper: &'a [&'a [T]], norm: f64, context: Context<'a>) -> Self {
        Self { upper, norm, context }
    }

    pub fn product(&self, x: &[f64]) -> Vec<f64> {
        let n = x.len();
        let mut centred = x.to_vec();
        centre(&mut centred);
        // Strips of equal area. Their number depends on the size alone, and so does the rounding.
        // A power of two shares out evenly among the usual numbers of cores.
        let tasks = (n / 128).next_power_of_two().min(MAX_TASKS);
        let edge = |task: usize| {
            let below = (1.0 - task as f64 / tasks as f64).sqrt();
            ((n as f64 * (1.0 - below)) as usize).next_multiple_of(BAND).min(n)
        };
        let strips: Vec<Vec<f64>> = (0..tasks)
            .into_par_iter()
            .map(|task| {
                let rows = edge(task)..edge(task + 1);
                self.context.arch.dispatch(Strip { upper: self.upper, rows, x: &centred })
            })
            .collect();
        let mut y = vec![0.0; n];
        for strip in strips {
            for (y, part) in y[n - strip.len()..].iter_mut().zip(strip) {
                *y += part;
            }
        }
        centre(&mut y);
        y.iter_mut().for_each(|y| *y *= -0.5 / self.norm);
        y
    }
}

fn centre(values: &mut [f64]) {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.iter_mut().for_each(|value| *value -= mean);
}

/// What some rows of the upper triangle and their mirror image add to D² x, from their first on.
struct Strip<'a, T> {
    upper: &'a [&'a [T]],
    rows: std::ops::Range<usize>,
    x: &'a [f64],
}

impl<T: Length> WithSimd for Strip<'_, T> {
    type Output = Vec<f64>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<f64> {
        let Self { upper, rows, x } = self;
        let (n, lanes) = (x.len(), S::F64_LANES);
        let mut y = vec![0.0; n - rows.start];
        for top in rows.clone().step_by(BAND) {
            // Whole vectors run from `body` to the end, and the cells before it are done singly.
            let body = n - n.saturating_sub(top + BAND) / CELLS * CELLS;
            for i in top..n.min(top + BAND) {
                for (j, &length) in (i + 1..body).zip(upper[i]) {
                    let square = length.into().powi(2);
                    y[i - rows.start] += square * x[j];
                    y[j - rows.start] += square * x[i];
                }
            }
            if body == n {
                continue;
            }
            let count = (n - body) / CELLS;
            let xs = &x[body..].as_chunks::<CELLS>().0[..count];
            let ys = &mut y[body - rows.start..].as_chunks_mut::<CELLS>().0[..count];
            let mut band: [&[[T; CELLS]]; BAND] = [&[]; BAND];
            let mut weights = [simd.splat_f64s(0.0); BAND];
            // Rows are too short for the CPU to learn to fetch ahead by itself.
            let mut ahead = [std::ptr::null::<[T; CELLS]>(); BAND];
            for i in 0..BAND {
                band[i] = &upper[top + i][body - top - i - 1..].as_chunks().0[..count];
                weights[i] = simd.splat_f64s(x[top + i]);
                ahead[i] = upper[(top + BAND + i).min(n - 1)].as_ptr().cast();
            }
            let mut sums = [simd.splat_f64s(0.0); BAND];
            for at in 0..count {
                let (x, y) = (S::as_simd_f64s(&xs[at]).0, S::as_mut_simd_f64s(&mut ys[at]).0);
                ahead.iter().for_each(|row| prefetch(row.wrapping_add(at)));
                for part in 0..CELLS / lanes {
                    let mut mirrored = y[part];
                    for i in 0..BAND {
                        let lengths = widen(simd, &band[i][at][part * lanes..]);
                        let squares = simd.mul_f64s(lengths, lengths);
                        sums[i] = simd.mul_add_e_f64s(squares, x[part], sums[i]);
                        mirrored = simd.mul_add_e_f64s(squares, weights[i], mirrored);
                    }
                    y[part] = mirrored;
                }
            }
            for (y, sum) in y[top - rows.start..].iter_mut().zip(sums) {
                *y += simd.reduce_sum_f64s(sum);
            }
        }
        y
    }
}

#[inline(always)]
fn widen<S: Simd>(simd: S, cells: &[impl Length]) -> S::f64s {
    let mut vector = [simd.splat_f64s(0.0)];
    let lanes: &mut [f64] = bytemuck::cast_slice_mut(&mut vector);
    for (lane, &cell) in lanes.iter_mut().zip(&cells[..S::F64_LANES]) {
        *lane = cell.into();
    }
    vector[0]
}
