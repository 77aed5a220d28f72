//! Large ridge regressions by conjugate gradients, each starting from the last solution.
//!
//! Once columns are scaled by their priors, the penalty outweighs all but a few directions. A
//! solution then takes some tens of products with the matrix, which costs far less than factoring
//! it. The work is in single precision, in which the matrix was summed.

use faer::linalg::matmul::matmul;
use faer::{Accum, Col, Mat, MatRef, Par, Scale, unzip, zip};

/// A solution is accepted once its residual is this share of the moments, which is their rounding.
const TOLERANCE: f32 = 4e-6;
/// With fewer coefficients than this, factoring is as quick.
const FEWEST_COEFFICIENTS: usize = 256;
/// Factoring costs about as much as one product for every so many coefficients.
const COEFFICIENTS_PER_STEP: usize = 5;

/// A regression on the `columns` that have a scale, each multiplied by it.
pub struct Descent<'a> {
    scales: &'a [f64],
    columns: Vec<usize>,
    gram: Mat<f32>,
    moments: Col<f32>,
    solution: Col<f32>,
}

impl<'a> Descent<'a> {
    /// Returns nothing if the regression is too small to gain.
    pub fn new(gram: MatRef<f64>, moments: &[f64], scales: &'a [f64]) -> Option<Self> {
        let columns: Vec<usize> = (0..scales.len()).filter(|&j| scales[j] != 0.0).collect();
        let size = columns.len();
        if size < FEWEST_COEFFICIENTS {
            return None;
        }
        let mut scaled = Mat::zeros(size, size);
        for (place, &j) in columns.iter().enumerate() {
            let whole = gram.col(j).try_as_col_major().expect("it is contiguous").as_slice();
            for (cell, &i) in scaled.col_as_slice_mut(place).iter_mut().zip(&columns) {
                *cell = (whole[i] * scales[i] * scales[j]) as f32;
            }
        }
        let moments = Col::from_fn(size, |i| (moments[columns[i]] * scales[columns[i]]) as f32);
        Some(Self { scales, columns, gram: scaled, moments, solution: Col::zeros(size) })
    }

    /// The best coefficients if the `held` ones are 0, or nothing if factoring would be quicker.
    pub fn solve_without(&mut self, held: &[bool], penalty: f64) -> Option<Vec<f64>> {
        let size = self.columns.len();
        let free = Col::from_fn(size, |i| f32::from(!held[self.columns[i]]));
        let of_free = |x: &Col<f32>| zip!(x, &free).map(|unzip!(x, free)| x * free);
        let times_system = |x: &Col<f32>| {
            let mut product = Scale(penalty as f32) * x;
            matmul(&mut product, Accum::Add, &self.gram, x, 1.0, Par::Seq);
            of_free(&product)
        };
        let enough = TOLERANCE.powi(2) * self.moments.squared_norm_l2();

        let mut x = of_free(&self.solution);
        let mut residual = of_free(&self.moments) - times_system(&x);
        let (mut direction, mut error) = (residual.clone(), residual.squared_norm_l2());
        for _ in 0..size / COEFFICIENTS_PER_STEP {
            if error <= enough {
                self.solution = x;
                return Some(self.unscaled());
            }
            let change = times_system(&direction);
            let step = Scale(error / (direction.transpose() * &change));
            x += step * &direction;
            residual -= step * &change;
            let last_error = std::mem::replace(&mut error, residual.squared_norm_l2());
            direction = &residual + Scale(error / last_error) * &direction;
        }
        None
    }

    fn unscaled(&self) -> Vec<f64> {
        let mut x = vec![0.0; self.scales.len()];
        for (&j, &value) in self.columns.iter().zip(self.solution.iter()) {
            x[j] = f64::from(value) * self.scales[j];
        }
        x
    }
}
