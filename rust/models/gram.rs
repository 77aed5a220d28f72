//! The weighted sums of products that a regression needs, without ever holding its design whole.
//!
//! Each block of rows is multiplied in single precision, which is twice as fast and ample for
//! scores near 1. The blocks are added in double precision, in their order.

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, Mat, MatMut, MatRef, Par};
use ndarray::{ArrayView2, Axis};

use super::run_tasks;
use super::terms::{self, Term};
use crate::error::try_zeroed;
use crate::rvm::exp_negative;
use crate::simd::{self, vectorized};
use crate::{Control, Result, ensure};

/// More rows a block make the product more efficient, and its rounding coarser.
const BLOCK_ROWS: usize = 512;

/// Further columns of a design: the radial kernel of a row with each landmark, times a matrix.
pub struct Landmarks<'a> {
    /// The features that the kernel sees, each with the factor that stretches it.
    pub seen: Vec<(usize, f64)>,
    /// Landmarks x seen features, stretched already.
    pub points: ArrayView2<'a, f64>,
    pub gamma: f64,
    /// Upper triangular, with a row for each landmark.
    pub whitener: ArrayView2<'a, f64>,
}

/// The symmetric matrix of weighted products of these columns: the `terms`, the kernel's, the
/// target `y`, and a column of ones.
pub fn cross_products(
    x: ArrayView2<f64>,
    terms: &[Term],
    landmarks: Option<&Landmarks>,
    y: &[f64],
    weights: &[f64],
    control: &Control,
) -> Result<Vec<f64>> {
    terms::check(terms, x.ncols())?;
    ensure!(y.len() == x.nrows() && weights.len() == y.len(), "expected one y and weight a row");
    let kernel = landmarks.map(|landmarks| KernelColumns::new(landmarks, x.ncols())).transpose()?;
    let width = terms.len() + kernel.as_ref().map_or(0, |kernel| kernel.points.nrows()) + 2;

    let mut total: Vec<f64> = try_zeroed(width * width)?;
    let starts: Vec<usize> = (0..y.len()).step_by(BLOCK_ROWS).collect();
    let threads = rayon::current_thread_index().map_or(1, |_| rayon::current_num_threads());
    let mut products = vec![Mat::<f32>::zeros(width, width); threads.min(starts.len())];
    for wave in starts.chunks(threads) {
        run_tasks(wave.iter().zip(&mut products).collect(), control, |(&start, product)| {
            let rows = start..y.len().min(start + BLOCK_ROWS);
            let block = x.slice_axis(Axis(0), rows.clone().into());
            let design = design(block, terms, kernel.as_ref(), &y[rows.clone()], &weights[rows]);
            let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
            let (left, right) = (design.transpose(), design.as_ref());
            triangular::matmul(
                product,
                lower,
                Accum::Replace,
                left,
                full,
                right,
                full,
                1.0,
                Par::Seq,
            );
        })?;
        for product in &products[..wave.len()] {
            for (j, row) in total.chunks_mut(width).enumerate() {
                let cells = row[j..].iter_mut().zip(&product.col_as_slice(j)[j..]);
                cells.for_each(|(sum, &cell)| *sum += f64::from(cell));
            }
        }
    }
    for i in 0..width {
        (0..i).for_each(|j| total[i * width + j] = total[j * width + i]);
    }
    Ok(total)
}

fn single(matrix: ArrayView2<f64>) -> Mat<f32> {
    Mat::from_fn(matrix.nrows(), matrix.ncols(), |i, j| matrix[(i, j)] as f32)
}

/// One block's columns, with each row multiplied by the root of its weight.
fn design(
    x: ArrayView2<f64>,
    terms: &[Term],
    kernel: Option<&KernelColumns>,
    y: &[f64],
    weights: &[f64],
) -> Mat<f32> {
    let features = single(x);
    let count = kernel.map_or(0, |kernel| kernel.points.nrows());
    let mut design = Mat::zeros(x.nrows(), terms.len() + count + 2);
    for (j, term) in terms.iter().enumerate() {
        let (column, low, high) = (design.col_as_slice_mut(j), term.low as f32, term.high as f32);
        let cells = column.iter_mut().zip(features.col_as_slice(term.feature));
        cells.for_each(|(cell, value)| *cell = value.max(low).min(high));
        if let Some(gate) = term.gate {
            multiply(column, features.col_as_slice(gate));
        }
    }
    if let Some(kernel) = kernel {
        kernel.fill(features.as_ref(), design.as_mut().subcols_mut(terms.len(), count));
    }
    let target = terms.len() + count;
    design.col_as_slice_mut(target).iter_mut().zip(y).for_each(|(cell, &y)| *cell = y as f32);
    design.col_as_slice_mut(target + 1).fill(1.0);
    let roots: Vec<f32> = weights.iter().map(|weight| weight.sqrt() as f32).collect();
    (0..design.ncols()).for_each(|j| multiply(design.col_as_slice_mut(j), &roots));
    design
}

fn multiply(column: &mut [f32], factors: &[f32]) {
    column.iter_mut().zip(factors).for_each(|(cell, factor)| *cell *= factor);
}

/// `Landmarks` in single precision.
struct KernelColumns<'a> {
    seen: &'a [(usize, f64)],
    points: Mat<f32>,
    gamma: f32,
    whitener: Mat<f32>,
}

impl<'a> KernelColumns<'a> {
    fn new(landmarks: &'a Landmarks, width: usize) -> Result<Self> {
        let Landmarks { seen, points, gamma, whitener } = landmarks;
        ensure!(
            seen.iter().all(|&(feature, _)| feature < width)
                && points.ncols() == seen.len()
                && whitener.dim() == (points.nrows(), points.nrows()),
            "the landmarks do not fit the features"
        );
        Ok(Self {
            seen,
            points: single(*points),
            gamma: *gamma as f32,
            whitener: single(*whitener),
        })
    }

    fn fill(&self, features: MatRef<f32>, columns: MatMut<f32>) {
        let stretched = Mat::from_fn(features.nrows(), self.seen.len(), |i, j| {
            features[(i, self.seen[j].0)] * self.seen[j].1 as f32
        });
        let mut kernel = Mat::zeros(columns.nrows(), columns.ncols());
        matmul(&mut kernel, Accum::Replace, &stretched, self.points.transpose(), 2.0, Par::Seq);
        let (of_rows, of_points) = (squared_lengths(&stretched), squared_lengths(&self.points));
        vectorized!(simd::arch(), |_simd| {
            for (j, of_point) in of_points.iter().enumerate() {
                for (cell, of_row) in kernel.col_as_slice_mut(j).iter_mut().zip(&of_rows) {
                    let exponent = self.gamma * (*cell - of_row - of_point);
                    *cell = exp_negative(exponent.min(0.0).into()) as f32;
                }
            }
        });
        let (upper, full) = (BlockStructure::TriangularUpper, BlockStructure::Rectangular);
        let (left, right) = (kernel.as_ref(), self.whitener.as_ref());
        triangular::matmul(columns, full, Accum::Replace, left, full, right, upper, 1.0, Par::Seq);
    }
}

fn squared_lengths(rows: &Mat<f32>) -> Vec<f32> {
    let mut lengths = vec![0.0; rows.nrows()];
    for j in 0..rows.ncols() {
        lengths.iter_mut().zip(rows.col_as_slice(j)).for_each(|(sum, x)| *sum += x * x);
    }
    lengths
}
