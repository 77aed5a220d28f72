//! The four kernels, and weighted sums of them.

use std::str::FromStr;

use pulp::{Arch, Simd};
use rayon::prelude::*;

use super::blocks::{BLOCK, Blocks, Lanes};
use super::vector::{add_scaled, exp_negative};
use crate::error::try_zeroed;
use crate::simd::vectorized;
use crate::{Control, Error, Result, ensure};

/// Kernel values stop here, so that sums of them stay finite.
const LARGEST: f64 = 1e250;

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Linear,
    Polynomial,
    Sigmoid,
    Rbf,
}

impl FromStr for Shape {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "linear" => Ok(Self::Linear),
            "poly" => Ok(Self::Polynomial),
            "sigmoid" => Ok(Self::Sigmoid),
            "rbf" => Ok(Self::Rbf),
            _ => Err(Error::Invalid(format!(
                "kernel must be linear, poly, sigmoid or rbf, not {name:?}"
            ))),
        }
    }
}

/// A kernel with scikit-learn's parameters, and the instructions that evaluate it.
#[derive(Clone, Copy, Debug)]
pub struct Kernel {
    pub shape: Shape,
    pub gamma: f64,
    pub degree: u16,
    pub coef0: f64,
    pub arch: Arch,
}

/// Up to `BLOCK` rows, as one `Lanes` an input.
pub(super) fn transpose<'a>(rows: impl Iterator<Item = &'a [f64]>, width: usize) -> Blocks {
    let mut block = Blocks::zeroed(width);
    for (lane, row) in rows.enumerate() {
        for (lanes, &value) in block.iter_mut().zip(row) {
            lanes[lane] = value;
        }
    }
    block
}

impl Kernel {
    /// The kernel between one centre and each row of a block.
    #[inline(always)]
    pub(super) fn evaluate<S: Simd>(&self, simd: S, block: &[Lanes], centre: &[f64]) -> Lanes {
        let mut values = [0.0; BLOCK];
        if let Shape::Rbf = self.shape {
            // Differences, since expanding the square loses every digit beside an outlier.
            for (lanes, &c) in block.iter().zip(centre) {
                let sums = S::as_mut_simd_f64s(&mut values).0;
                for (sum, &x) in sums.iter_mut().zip(S::as_simd_f64s(lanes).0) {
                    let gap = simd.sub_f64s(x, simd.splat_f64s(c));
                    *sum = simd.mul_add_e_f64s(gap, gap, *sum);
                }
            }
            for value in &mut values {
                *value = exp_negative(-self.gamma * *value);
            }
            return values;
        }
        for (lanes, &c) in block.iter().zip(centre) {
            add_scaled(simd, &mut values, c, lanes);
        }
        self.of_products(simd, values)
    }

    /// The values of any kernel but the RBF, from the rows' dot products.
    #[inline(always)]
    pub(super) fn of_products<S: Simd>(&self, simd: S, mut values: Lanes) -> Lanes {
        match self.shape {
            Shape::Polynomial => {
                let mut power = [self.coef0; BLOCK];
                add_scaled(simd, &mut power, self.gamma, &values);
                values = [1.0; BLOCK];
                for bit in 0..u16::BITS - self.degree.leading_zeros() {
                    for (value, power) in values.iter_mut().zip(&mut power) {
                        *value *= if self.degree >> bit & 1 == 1 { *power } else { 1.0 };
                        *power *= *power;
                    }
                }
            }
            Shape::Sigmoid => {
                for value in &mut values {
                    let x = self.gamma * *value + self.coef0;
                    let e = exp_negative(-2.0 * x.abs());
                    *value = ((1.0 - e) / (1.0 + e)).copysign(x);
                }
            }
            Shape::Linear | Shape::Rbf => {}
        }
        for value in &mut values {
            *value = if value.is_nan() { 0.0 } else { value.clamp(-LARGEST, LARGEST) };
        }
        values
    }

    /// For each row and each of `outputs` sums, the kernels at `vectors` times their `weights`
    /// (one row a vector). All matrices are row-major. A row's result depends on no other row.
    pub fn expand(
        &self,
        rows: &[f64],
        vectors: &[f64],
        width: usize,
        weights: &[f64],
        outputs: usize,
        control: &Control,
    ) -> Result<Vec<f64>> {
        ensure!(width > 0 && outputs > 0, "a kernel sum needs an input and an output");
        ensure!(
            vectors.len() / width * outputs == weights.len(),
            "each vector needs one weight an output"
        );
        let mut result = try_zeroed((rows.len() / width).saturating_mul(outputs))?;
        let block = |(result, rows): (&mut [f64], &[f64])| {
            control.check()?;
            let block = transpose(rows.chunks(width), width);
            let mut sums = vec![[0.0; BLOCK]; outputs];
            vectorized!(self.arch, |simd| {
                for (vector, weights) in vectors.chunks(width).zip(weights.chunks(outputs)) {
                    let values = self.evaluate(simd, &block, vector);
                    for (sum, &weight) in sums.iter_mut().zip(weights) {
                        add_scaled(simd, sum, weight, &values);
                    }
                }
            });
            for (lane, row) in result.chunks_mut(outputs).enumerate() {
                row.iter_mut().zip(&sums).for_each(|(value, sum)| *value = sum[lane]);
            }
            Ok(())
        };
        // One block stays on this thread, so that scoring a few rows needs no pool.
        if rows.len() <= BLOCK * width {
            block((&mut result, rows))?;
        } else {
            let blocks = result.par_chunks_mut(BLOCK * outputs);
            blocks.zip(rows.par_chunks(BLOCK * width)).try_for_each(block)?;
        }
        Ok(result)
    }
}
