//! The weighted sums of products that a regression needs, without ever holding its design whole.
//!
//! Each block of rows is multiplied in single precision, which is twice as fast and ample for
//! scores near 1. The blocks are added in double precision, in their order.

use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, Mat, MatMut, Par};
use ndarray::{ArrayView2, Axis};

use super::landmarks::{KernelColumns, Landmarks};
use super::terms::{self, Term};
use super::{run_tasks, single};
use crate::error::try_zeroed;
use crate::simd::{self, vectorized};
use crate::{Control, Result, ensure};

/// More rows a block make the product more efficient, and its rounding coarser.
const BLOCK_ROWS: usize = 512;
/// This share more on the diagonal outweighs the rounding of single precision.
const ROUNDING: f64 = 4e-6;
/// Equal values all round the same way, so the error of their sum can reach this share of it. A
/// column whose spread is no more than that is a constant.
const WORST_ROUNDING: f64 = 1e-4;
/// As many numbers as fill a cache line.
const BAND_ROWS: usize = 8;

/// The weighted products of a design's columns, each less its mean, with each other and with `y`.
///
/// The columns are the `terms` and then the kernel's, and `y` has a mean of 0. The result has a row
/// for each column, then the row of products with `y`, and last the row of means.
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
    let width = terms.len() + kernel.as_ref().map_or(0, KernelColumns::count) + 2;

    let mut total: Vec<f64> = try_zeroed(width * width)?;
    let starts: Vec<usize> = (0..y.len()).step_by(BLOCK_ROWS).collect();
    let threads = rayon::current_thread_index().map_or(1, |_| rayon::current_num_threads());
    // Each thread's room for a block of the design, and for its products.
    let room = || [BLOCK_ROWS.min(y.len()), width].map(|rows| Mat::<f32>::zeros(rows, width));
    let mut rooms: Vec<_> = (0..threads.min(starts.len())).map(|_| room()).collect();
    for wave in starts.chunks(threads) {
        run_tasks(
            wave.iter().zip(&mut rooms).collect(),
            control,
            |(&start, [design, product])| {
                let rows = start..y.len().min(start + BLOCK_ROWS);
                let block = x.slice_axis(Axis(0), rows.clone().into());
                let mut design = design.subrows_mut(0, rows.len());
                let (y, weights) = (&y[rows.clone()], &weights[rows]);
                fill_design(design.as_mut(), block, terms, kernel.as_ref(), y, weights);
                let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
                let (left, right) = (design.as_ref().transpose(), design.as_ref());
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
            },
        )?;
        for [_, product] in &rooms[..wave.len()] {
            for (j, row) in total.chunks_mut(width).enumerate() {
                let cells = row[j..].iter_mut().zip(&product.col_as_slice(j)[j..]);
                cells.for_each(|(sum, &cell)| *sum += f64::from(cell));
            }
        }
    }
    centred(&total, width, weights.iter().sum())
}

/// Centres the upper triangle of some `products`, whose last columns are the target and a constant.
fn centred(products: &[f64], width: usize, weight: f64) -> Result<Vec<f64>> {
    let size = width - 2;
    let sums: Vec<f64> = (0..size).map(|j| products[j * width + size + 1]).collect();
    let mut result: Vec<f64> = try_zeroed(width * size)?;
    let (gram, rest) = result.split_at_mut(size * size);
    let (moments, means) = rest.split_at_mut(size);
    let mut varies = vec![false; size];
    for j in 0..size {
        means[j] = sums[j] / weight;
        let square = products[j * width + j] * (1.0 + ROUNDING);
        let spread = square - sums[j] * means[j];
        varies[j] = spread > WORST_ROUNDING * square;
        if varies[j] {
            (gram[j * size + j], moments[j]) = (spread, products[j * width + size]);
        }
    }
    // Taking a band of rows at once lets the writes to the other triangle share cache lines.
    for first in (0..size).step_by(BAND_ROWS) {
        for j in (first..size).filter(|&j| varies[j]) {
            for i in (first..j.min(first + BAND_ROWS)).filter(|&i| varies[i]) {
                let product = products[i * width + j] - sums[i] * means[j];
                (gram[i * size + j], gram[j * size + i]) = (product, product);
            }
        }
    }
    Ok(result)
}

/// Writes one block's columns to `design`, with each row multiplied by the root of its weight.
fn fill_design(
    mut design: MatMut<f32>,
    x: ArrayView2<f64>,
    terms: &[Term],
    kernel: Option<&KernelColumns>,
    y: &[f64],
    weights: &[f64],
) {
    let features = single(x);
    let roots: Vec<f32> = weights.iter().map(|weight| weight.sqrt() as f32).collect();
    let target = design.ncols() - 2;
    if let Some(kernel) = kernel {
        let columns = design.as_mut().subcols_mut(terms.len(), target - terms.len());
        kernel.fill(features.as_ref(), columns);
    }
    vectorized!(simd::arch(), |_simd| {
        for (j, column) in design.col_iter_mut().enumerate() {
            let column = column.try_as_col_major_mut().expect("it is contiguous").as_slice_mut();
            if let Some(term) = terms.get(j) {
                let (low, high) = (term.low as f32, term.high as f32);
                let cells = column.iter_mut().zip(features.col_as_slice(term.feature));
                cells.for_each(|(cell, value)| *cell = value.max(low).min(high));
                if let Some(gate) = term.gate {
                    multiply(column, features.col_as_slice(gate));
                }
            } else if j == target {
                column.iter_mut().zip(y).for_each(|(cell, &y)| *cell = y as f32);
            } else if j > target {
                column.fill(1.0);
            }
            multiply(column, &roots);
        }
    });
}

#[inline(always)]
fn multiply(column: &mut [f32], factors: &[f32]) {
    column.iter_mut().zip(factors).for_each(|(cell, factor)| *cell *= factor);
}
