//! The two-class support vector machine, by sequential minimal optimisation.
//!
//! Each step moves the pair of rows that second-order information picks (Fan, Chen and Lin 2005).
//! A row's weight is its class's sign times its multiplier, so the weights add up to 0.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, Par};
use rayon::prelude::*;

use crate::error::try_zeroed;
use crate::rvm::exp_negative;
use crate::simd::{self, vectorized};
use crate::{Control, Result, ensure};

/// The whole kernel is kept, which takes at most 400 MB.
pub const MAX_ROWS: usize = 10_000;
/// Rows of the kernel that one thread computes at once.
const BAND_ROWS: usize = 192;
/// The search ends when no two rows disagree about the bias by more than this.
const TOLERANCE: f32 = 1e-3;
/// Stands in for the curvature between two copies of a row, which is 0.
const LEAST_CURVATURE: f32 = 1e-6;
/// Rounding could make the steps go in circles. Real fits take a few steps a row.
const MAX_STEPS_PER_ROW: usize = 1000;

/// The score of a point is `bias` plus the sum of `weights` times its kernels at the rows.
#[derive(Debug)]
pub struct Machine {
    pub weights: Vec<f64>,
    pub bias: f64,
}

/// Fits row-major `values` with the kernel `exp(-gamma d²)`. `costs` is the price of a unit of error for a
/// false and for a true label.
pub fn fit(
    values: &[f64],
    labels: &[bool],
    costs: [f64; 2],
    gamma: f64,
    control: &Control,
) -> Result<Machine> {
    let rows = labels.len();
    ensure!(rows <= MAX_ROWS, "an SVM fits at most {MAX_ROWS} rows, not {rows}");
    ensure!(labels.contains(&true) && labels.contains(&false), "an SVM needs rows of both classes");
    ensure!(
        !values.is_empty() && values.len().is_multiple_of(rows),
        "X needs a column, and one label for each row"
    );
    ensure!(values.iter().all(|value| value.is_finite()), "X contains NaN or infinity");
    ensure!(costs.iter().all(|&cost| cost > 0.0), "C must be positive");
    ensure!(gamma > 0.0 && gamma.is_finite(), "gamma must be a positive, finite number");
    let gram = gram(values, rows, gamma, control)?;
    let kernels = |row: usize| &gram[row * rows..][..rows];
    let mut dual = Dual::new(labels, costs);
    vectorized!(simd::arch(), |_simd| {
        for _ in 0..MAX_STEPS_PER_ROW * rows {
            control.check()?;
            let (rising, highest, lowest) = dual.extremes();
            if highest - lowest < TOLERANCE {
                break;
            }
            let falling = dual.partner(highest, kernels(rising));
            dual.step([rising, falling], [kernels(rising), kernels(falling)]);
        }
        Ok(Machine { bias: dual.bias(), weights: dual.weights })
    })
}

/// The kernel between each two rows, in single precision.
///
/// Squared distances come from one matrix product. That is several times faster than taking
/// differences, and exact enough for centred inputs without outliers, as ranks and scores are.
fn gram(values: &[f64], rows: usize, gamma: f64, control: &Control) -> Result<Vec<f32>> {
    let width = values.len() / rows;
    let mean = |column: usize| values[column..].iter().step_by(width).sum::<f64>() / rows as f64;
    let (means, scale): (Vec<f64>, _) = ((0..width).map(mean).collect(), gamma.sqrt());
    let cell = |column: usize, row: usize| scale * (values[row * width + column] - means[column]);
    let points = Mat::from_fn(width, rows, |column, row| cell(column, row) as f32);
    let norms: Vec<f32> = points.col_iter().map(|point| point.squared_norm_l2()).collect();

    let mut gram: Vec<f32> = try_zeroed(rows * rows)?;
    gram.par_chunks_mut(BAND_ROWS * rows).enumerate().try_for_each(|(band, kernels)| {
        let (first, count) = (band * BAND_ROWS, kernels.len() / rows);
        let products = MatMut::from_column_major_slice_mut(kernels, rows, count);
        let own = points.subcols(first, count);
        matmul(products, Accum::Replace, points.transpose(), own, 2.0, Par::Seq);
        vectorized!(simd::arch(), |_simd| {
            for (kernels, own_norm) in kernels.chunks_mut(rows).zip(&norms[first..]) {
                for (kernel, norm) in kernels.iter_mut().zip(&norms) {
                    *kernel = exp_negative(-f64::from(own_norm + norm - *kernel).abs()) as f32;
                }
            }
        });
        control.check()
    })?;
    Ok(gram)
}

/// The weights so far, and what each row makes of them.
struct Dual {
    weights: Vec<f64>,
    /// The least and the greatest weight of each row.
    limits: Vec<[f64; 2]>,
    /// The bias that would put each row exactly on its margin.
    biases: Vec<f64>,
    /// 0 where a weight can still rise or fall, and otherwise an infinity that hides the row.
    rise_masks: Vec<f32>,
    fall_masks: Vec<f32>,
}

impl Dual {
    fn new(labels: &[bool], costs: [f64; 2]) -> Self {
        let limits = |&label: &bool| if label { [0.0, costs[1]] } else { [-costs[0], 0.0] };
        let mut dual = Self {
            weights: vec![0.0; labels.len()],
            limits: labels.iter().map(limits).collect(),
            biases: labels.iter().map(|&label| if label { 1.0 } else { -1.0 }).collect(),
            rise_masks: vec![0.0; labels.len()],
            fall_masks: vec![0.0; labels.len()],
        };
        (0..labels.len()).for_each(|row| dual.set_weight(row, 0.0));
        dual
    }

    fn set_weight(&mut self, row: usize, weight: f64) {
        let [least, greatest] = self.limits[row];
        self.weights[row] = weight;
        self.rise_masks[row] = if weight < greatest { 0.0 } else { f32::NEG_INFINITY };
        self.fall_masks[row] = if weight > least { 0.0 } else { f32::INFINITY };
    }

    /// The row that asks for the highest bias among those whose weight can rise, that bias, and
    /// the lowest that a row whose weight can fall asks for.
    #[inline(always)]
    fn extremes(&self) -> (usize, f32, f32) {
        let rising = self.biases.iter().zip(&self.rise_masks);
        let falling = self.biases.iter().zip(&self.fall_masks);
        let (row, highest) = greatest(rising.map(|(&bias, mask)| bias as f32 + mask));
        let lowest =
            falling.map(|(&bias, mask)| ordered(bias as f32 + mask)).fold(i32::MAX, i32::min);
        (row, highest, unordered(lowest))
    }

    /// The row whose weight is best lowered, as that of the row with these `kernels` rises.
    #[inline(always)]
    fn partner(&self, highest: f32, kernels: &[f32]) -> usize {
        let rows = self.biases.iter().zip(&self.fall_masks).zip(kernels);
        let gains = rows.map(|((&bias, mask), &kernel)| {
            let gap = highest - (bias as f32 + mask);
            gap * gap.abs() / curvature(kernel)
        });
        greatest(gains).0
    }

    /// Moves weight from the second row to the first, as far as pays and the limits allow.
    #[inline(always)]
    fn step(&mut self, [rising, falling]: [usize; 2], kernels: [&[f32]; 2]) {
        let (ceiling, floor) = (self.limits[rising][1], self.limits[falling][0]);
        let (above, below) = (ceiling - self.weights[rising], self.weights[falling] - floor);
        let gap = self.biases[rising] - self.biases[falling];
        let step = (gap / f64::from(curvature(kernels[0][falling]))).min(above).min(below);
        self.set_weight(rising, if step == above { ceiling } else { self.weights[rising] + step });
        self.set_weight(falling, if step == below { floor } else { self.weights[falling] - step });
        for ((bias, &gained), &lost) in self.biases.iter_mut().zip(kernels[0]).zip(kernels[1]) {
            *bias -= step * (f64::from(gained) - f64::from(lost));
        }
    }

    /// The mean bias of the rows on a margin or, without any, the middle of the allowed range.
    fn bias(&self) -> f64 {
        let is_free = |&row: &usize| self.rise_masks[row] == 0.0 && self.fall_masks[row] == 0.0;
        let free: Vec<f64> =
            (0..self.biases.len()).filter(is_free).map(|row| self.biases[row]).collect();
        if free.is_empty() {
            let (_, highest, lowest) = self.extremes();
            return f32::midpoint(highest, lowest).into();
        }
        free.iter().sum::<f64>() / free.len() as f64
    }
}

/// The squared distance of two rows in an RBF kernel's space.
#[inline(always)]
fn curvature(kernel: f32) -> f32 {
    let distance = 2.0 - 2.0 * kernel;
    if distance > LEAST_CURVATURE { distance } else { LEAST_CURVATURE }
}

/// The first place of the greatest value, and that value, in two passes that become vector code.
#[inline(always)]
fn greatest(values: impl Iterator<Item = f32> + Clone) -> (usize, f32) {
    let most = values.clone().map(ordered).fold(i32::MIN, i32::max);
    let mut first = u32::MAX;
    for (place, value) in values.enumerate() {
        first = first.min(if ordered(value) == most { place as u32 } else { u32::MAX });
    }
    (first as usize, unordered(most))
}

/// An integer that orders as the value does: only the extremes of integers become vector code.
#[inline(always)]
fn ordered(value: f32) -> i32 {
    let bits = value.to_bits() as i32;
    bits ^ ((bits >> 31) & i32::MAX)
}

/// Undoes `ordered`, which is its own inverse on the bits.
#[inline(always)]
fn unordered(key: i32) -> f32 {
    f32::from_bits(ordered(f32::from_bits(key as u32)) as u32)
}
