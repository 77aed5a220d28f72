//! A radial kernel as a few columns of a regression, by Nyström's method.

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Accum, Mat, MatMut, MatRef, Par, Side};
use ndarray::ArrayView2;

use super::single;
use crate::rvm::exp_negative;
use crate::simd::{self, vectorized};
use crate::{Error, Result, ensure};

/// Added to the kernel's diagonal, so that landmarks may coincide.
const JITTER: f64 = 1e-4;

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

/// The `whitener` of these `points`: the inverse of their kernel's upper Cholesky factor.
pub fn whitener(points: ArrayView2<f64>, gamma: f64) -> Result<Vec<f64>> {
    let count = points.nrows();
    let points = Mat::from_fn(count, points.ncols(), |i, j| points[(i, j)]);
    let mut kernel = Mat::zeros(count, count);
    matmul(&mut kernel, Accum::Replace, &points, points.transpose(), 1.0, Par::Seq);
    let lengths: Vec<f64> = (0..count).map(|j| kernel[(j, j)]).collect();
    vectorized!(simd::arch(), |_simd| {
        for (j, of_column) in lengths.iter().enumerate() {
            for (cell, of_row) in kernel.col_as_slice_mut(j)[j..].iter_mut().zip(&lengths[j..]) {
                *cell = exp_negative((gamma * (2.0 * *cell - of_row - of_column)).min(0.0));
            }
            kernel[(j, j)] += JITTER;
        }
    });
    let unusable = |_| Error::Invalid("the landmarks contain NaN or infinity".into());
    let factored = kernel.llt(Side::Lower).map_err(unusable)?;
    // Read row after row, the columns of the lower factor's inverse are the upper one's.
    let mut cells = vec![0.0; count * count];
    let inverse = MatMut::from_column_major_slice_mut(&mut cells, count, count);
    invert_lower_triangular(inverse, factored.L(), Par::Seq);
    Ok(cells)
}

/// `Landmarks` in single precision.
pub(super) struct KernelColumns<'a> {
    seen: &'a [(usize, f64)],
    points: Mat<f32>,
    gamma: f32,
    whitener: Mat<f32>,
}

impl<'a> KernelColumns<'a> {
    pub fn new(landmarks: &'a Landmarks, width: usize) -> Result<Self> {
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

    pub fn count(&self) -> usize {
        self.points.nrows()
    }

    /// Writes the `columns` of some rows, given their `features`.
    pub fn fill(&self, features: MatRef<f32>, columns: MatMut<f32>) {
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
