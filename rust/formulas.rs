//! Arithmetic on columns: many formulas at once, over blocks of rows that stay in the cache.
//!
//! A program is a list of steps, each of which reads earlier steps. A missing value is NaN, and
//! whatever has no finite answer, such as a division by zero, is missing.

use std::str::FromStr;

use ndarray::{ArrayViewMut2, Axis};
use rayon::prelude::*;

use crate::simd::{self, vectorized};
use crate::{Control, Error, Result, ensure};

/// Rows that pass through the program together. More would push the steps' values out of the cache.
const BLOCK: usize = 256;
/// Rows of one task: enough to pay for its scratch space.
const TASK: usize = 64 * BLOCK;
/// What a bounded quotient gives for a division by zero. Spreadsheets and SQL have no infinity.
const BOUND: f64 = 9999.0;

/// What a step does with two values.
#[derive(Clone, Copy, Debug)]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Min,
    Max,
    /// The left value, or the right one where the left is missing.
    First,
    /// The sum of the values that are known.
    Total,
    /// The left value where it exceeds the right one.
    Above,
    /// The natural logarithm of the left value.
    Log,
    /// The quotient, held within `BOUND` of zero. Zero over zero is zero.
    Bounded,
    /// The whole number nearest to the left value. A half goes away from zero, as in spreadsheets.
    Round,
}

impl FromStr for Operation {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match name {
            "add" => Self::Add,
            "subtract" => Self::Subtract,
            "multiply" => Self::Multiply,
            "divide" => Self::Divide,
            "power" => Self::Power,
            "min" => Self::Min,
            "max" => Self::Max,
            "first" => Self::First,
            "total" => Self::Total,
            "above" => Self::Above,
            "log" => Self::Log,
            "bounded" => Self::Bounded,
            "round" => Self::Round,
            _ => return Err(Error::Invalid(format!("there is no operation {name:?}"))),
        })
    }
}

impl Operation {
    #[inline(always)]
    fn apply(self, left: &[f64], right: &[f64], out: &mut [f64]) {
        #[inline(always)]
        fn each(left: &[f64], right: &[f64], out: &mut [f64], f: impl Fn(f64, f64) -> f64) {
            for ((out, &a), &b) in out.iter_mut().zip(left).zip(right) {
                *out = f(a, b);
            }
        }
        let known = |x: f64| if x.is_nan() { 0.0 } else { x };
        match self {
            Self::Add => each(left, right, out, |a, b| a + b),
            Self::Subtract => each(left, right, out, |a, b| a - b),
            Self::Multiply => each(left, right, out, |a, b| a * b),
            Self::Divide => each(left, right, out, |a, b| finite(a / b)),
            Self::Power => each(left, right, out, power),
            Self::Min => each(left, right, out, |a, b| if a < b || a.is_nan() { a } else { b }),
            Self::Max => each(left, right, out, |a, b| if a > b || a.is_nan() { a } else { b }),
            Self::First => each(left, right, out, |a, b| if a.is_nan() { b } else { a }),
            Self::Total => each(left, right, out, |a, b| if a.is_nan() { b } else { a + known(b) }),
            Self::Above => each(left, right, out, |a, b| if a > b { a } else { f64::NAN }),
            Self::Log => each(left, right, out, |a, _| finite(a.ln())),
            Self::Bounded => each(left, right, out, bounded),
            Self::Round => each(left, right, out, |a, _| a.round()),
        }
    }
}

#[inline(always)]
fn finite(value: f64) -> f64 {
    if value.abs() < f64::INFINITY { value } else { f64::NAN }
}

#[inline(always)]
fn bounded(above: f64, below: f64) -> f64 {
    // Adding zero turns a negative zero positive, which would otherwise turn the quotient's sign.
    let quotient = if above == 0.0 && below == 0.0 { 0.0 } else { above / (below + 0.0) };
    quotient.clamp(-BOUND, BOUND) + 0.0
}

fn power(base: f64, exponent: f64) -> f64 {
    // `powf` gives 1 for a missing base to the power 0, and for 1 to a missing power.
    if base.is_nan() || exponent.is_nan() { f64::NAN } else { finite(base.powf(exponent)) }
}

/// One step of a program.
#[derive(Clone, Copy, Debug)]
pub enum Step<'a> {
    Constant(f64),
    /// A column's value in the same firm's row of `years_back` years earlier.
    Column {
        values: &'a [f64],
        years_back: usize,
    },
    /// An operation on the steps at these two positions.
    Apply(Operation, usize, usize),
}

/// Runs the program, and writes the steps at `wanted` to the rows of `out`.
///
/// `year_before` gives each row's row of a year earlier, or a negative number if it has none.
pub fn evaluate(
    steps: &[Step],
    year_before: &[i64],
    wanted: &[usize],
    mut out: ArrayViewMut2<f64>,
    control: &Control,
) -> Result<()> {
    let n_rows = year_before.len();
    let is_valid = |(position, step): (usize, &Step)| match *step {
        Step::Constant(_) => true,
        Step::Column { values, .. } => values.len() == n_rows,
        Step::Apply(_, left, right) => left.max(right) < position,
    };
    ensure!(steps.iter().enumerate().all(is_valid), "a step reads what is not there");
    ensure!(wanted.iter().all(|&step| step < steps.len()), "a wanted step is not there");
    ensure!(out.dim() == (wanted.len(), n_rows), "the output has the wrong shape");
    ensure!(out.is_standard_layout(), "the output is not contiguous");

    let tasks: Vec<_> = out.axis_chunks_iter_mut(Axis(1), TASK).collect();
    tasks.into_par_iter().enumerate().try_for_each(|(task, mut out)| {
        control.check()?;
        let initial =
            |step: &Step| [if let Step::Constant(value) = step { *value } else { 0.0 }; BLOCK];
        let mut values: Vec<_> = steps.iter().map(initial).collect();
        vectorized!(simd::arch(), |_simd| {
            for (block, mut out) in out.axis_chunks_iter_mut(Axis(1), BLOCK).enumerate() {
                let (start, length) = (task * TASK + block * BLOCK, out.ncols());
                run_block(steps, year_before, start, length, &mut values);
                for (mut row, &step) in out.rows_mut().into_iter().zip(wanted) {
                    let row = row.as_slice_mut().expect("the layout was checked");
                    for (out, &value) in row.iter_mut().zip(&values[step]) {
                        *out = finite(value);
                    }
                }
            }
        });
        Ok(())
    })
}

#[inline(always)]
fn run_block(
    steps: &[Step],
    year_before: &[i64],
    start: usize,
    length: usize,
    values: &mut [[f64; BLOCK]],
) {
    for (position, step) in steps.iter().enumerate() {
        let (earlier, later) = values.split_at_mut(position);
        let out = &mut later[0][..length];
        match *step {
            Step::Constant(_) => {} // It is filled once for all blocks.
            Step::Column { values, years_back: 0 } => {
                out.copy_from_slice(&values[start..start + length]);
            }
            Step::Column { values, years_back: 1 } => {
                for (out, &row) in out.iter_mut().zip(&year_before[start..]) {
                    // A negative row wraps around to one that is not there.
                    *out = values.get(row as usize).map_or(f64::NAN, |&x| x);
                }
            }
            Step::Column { values, years_back } => {
                for (row, out) in (start..).zip(out) {
                    let back = |row: usize, _| usize::try_from(*year_before.get(row)?).ok();
                    let earlier_row = (0..years_back).try_fold(row, back);
                    *out = earlier_row.and_then(|row| values.get(row)).map_or(f64::NAN, |&x| x);
                }
            }
            Step::Apply(operation, left, right) => {
                operation.apply(&earlier[left], &earlier[right], out);
            }
        }
    }
}
