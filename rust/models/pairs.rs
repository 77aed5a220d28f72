//! Ratios that are derived from two inputs, and how well each follows a target.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};
use ndarray::ArrayView2;

use super::{in_row_blocks, run_tasks};
use crate::simd::{self, vectorized};
use crate::{Control, Error, Result, ensure};

/// Derived ratios that are matched in one product: few enough to stay in the cache.
const PAIRS_PER_TASK: usize = 48;
/// About this many rows settle a derived ratio's middle and spread well enough to screen it.
const SPREAD_ROWS: usize = 64;

#[derive(Clone, Copy, Debug)]
pub enum Operation {
    /// Ordered like `a / b` for positive values, but with no jump where `b` changes sign.
    Quotient,
    Difference,
    Product,
    /// `a` times the positive part of `b`, which never falls as `a` rises.
    Scaled,
}

impl TryFrom<usize> for Operation {
    type Error = Error;

    fn try_from(code: usize) -> Result<Self> {
        let all = [Self::Quotient, Self::Difference, Self::Product, Self::Scaled];
        all.get(code).copied().ok_or_else(|| Error::Invalid(format!("no operation is {code}")))
    }
}

/// An operation on two inputs. All but a difference first divide each input by its unit.
#[derive(Clone, Copy, Debug)]
pub struct Pair {
    pub operation: Operation,
    pub left: usize,
    pub right: usize,
}

/// The inputs of some rows as contiguous columns, as given and in their units.
struct Columns {
    raw: Vec<Vec<f64>>,
    scaled: Vec<Vec<f64>>,
}

impl Columns {
    /// Copies the inputs that `pairs` use, and leaves the others empty.
    fn new(values: ArrayView2<f64>, units: &[f64], pairs: &[Pair]) -> Self {
        let mut raw = vec![Vec::new(); units.len()];
        let mut scaled = raw.clone();
        for j in pairs.iter().flat_map(|pair| [pair.left, pair.right]) {
            if raw[j].is_empty() {
                raw[j] = values.column(j).to_vec();
                scaled[j] = raw[j].iter().map(|value| value / units[j]).collect();
            }
        }
        Self { raw, scaled }
    }

    #[inline(always)]
    fn derive(&self, pair: Pair, derived: &mut [f64]) {
        let is_raw = matches!(pair.operation, Operation::Difference);
        let inputs = if is_raw { &self.raw } else { &self.scaled };
        let cells = derived.iter_mut().zip(inputs[pair.left].iter().zip(&inputs[pair.right]));
        for (cell, (&a, &b)) in cells {
            *cell = match pair.operation {
                Operation::Quotient => (a - b) / (a.abs() + b.abs()),
                Operation::Difference => a - b,
                Operation::Product => a * b,
                Operation::Scaled => a * if b < 0.0 { 0.0 } else { b },
            };
        }
    }
}

fn check(values: ArrayView2<f64>, units: &[f64], pairs: &[Pair]) -> Result<()> {
    ensure!(
        units.len() == values.ncols() && pairs.iter().all(|p| p.left.max(p.right) < units.len()),
        "expected one unit an input, and pairs of those inputs"
    );
    Ok(())
}

/// Returns rows x `pairs`.
pub fn derive(
    values: ArrayView2<f64>,
    units: &[f64],
    pairs: &[Pair],
    control: &Control,
) -> Result<Vec<f64>> {
    check(values, units, pairs)?;
    in_row_blocks((values.nrows(), pairs.len()), control, |first, block| {
        let mut derived = vec![0.0; block.len() / pairs.len()];
        let rows = values.slice_axis(ndarray::Axis(0), (first..first + derived.len()).into());
        let columns = Columns::new(rows, units, pairs);
        for (j, &pair) in pairs.iter().enumerate() {
            columns.derive(pair, &mut derived);
            block.chunks_exact_mut(pairs.len()).zip(&derived).for_each(|(row, &d)| row[j] = d);
        }
    })
}

/// For each pair, the products of its ratio with each column of `targets`, and last with itself.
///
/// A ratio is first squashed, which is a cheap stand-in for its ranks, and multiplied by `roots`.
pub fn match_pairs(
    values: ArrayView2<f64>,
    units: &[f64],
    pairs: &[Pair],
    roots: &[f64],
    targets: ArrayView2<f64>,
    control: &Control,
) -> Result<Vec<f64>> {
    check(values, units, pairs)?;
    let (rows, width) = targets.dim();
    ensure!(values.nrows() == rows && roots.len() == rows, "expected one weight and target a row");
    let columns = Columns::new(values, units, pairs);
    let targets = Mat::from_fn(rows, width, |i, j| targets[(i, j)] as f32);
    let mut result = vec![0.0; pairs.len() * (width + 1)];
    let tasks = pairs.chunks(PAIRS_PER_TASK).zip(result.chunks_mut(PAIRS_PER_TASK * (width + 1)));
    run_tasks(tasks.collect(), control, |(pairs, result)| {
        let (mut block, mut derived) = (Mat::<f32>::zeros(rows, pairs.len()), vec![0.0; rows]);
        vectorized!(simd::arch(), |_simd| {
            for (j, &pair) in pairs.iter().enumerate() {
                columns.derive(pair, &mut derived);
                squash(&derived, roots, block.col_as_slice_mut(j));
            }
        });
        let mut products = Mat::zeros(width, pairs.len());
        matmul(&mut products, Accum::Replace, targets.transpose(), &block, 1.0, Par::Seq);
        for (j, row) in result.chunks_mut(width + 1).enumerate() {
            row.iter_mut().zip(products.col_as_slice(j)).for_each(|(r, &p)| *r = p.into());
            row[width] = block.col(j).squared_norm_l2().into();
        }
    })?;
    Ok(result)
}

/// Brings values into (-1, 1) around their median, times `roots`. A gap becomes 0.
#[inline(always)]
fn squash(values: &[f64], roots: &[f64], squashed: &mut [f32]) {
    let spaced = values.iter().step_by(1 + values.len() / SPREAD_ROWS);
    let mut sample: Vec<f64> = spaced.copied().filter(|value| !value.is_nan()).collect();
    let Some(last) = sample.len().checked_sub(1) else { return };
    let mut tenth =
        |tenths: usize| *sample.select_nth_unstable_by(last * tenths / 10, f64::total_cmp).1;
    let (middle, spread) = (tenth(5), tenth(8) - tenth(2));
    for ((cell, value), root) in squashed.iter_mut().zip(values).zip(roots) {
        let offset = value - middle;
        let share = offset / (offset.abs() + spread);
        *cell = if share.is_nan() { 0.0 } else { (share * root) as f32 };
    }
}
