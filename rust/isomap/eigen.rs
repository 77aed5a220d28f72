//! The leading eigenvectors of the doubly centred matrix of squared lengths, which is never formed.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;

use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::matrix_free::LinOp;
use faer::matrix_free::eigen::{
    PartialEigenParams, partial_self_adjoint_eigen, partial_self_adjoint_eigen_scratch,
};
use faer::{Col, Mat, MatMut, MatRef, Par, Side};
use pulp::{Simd, WithSimd};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::rows::dot;
use super::{Context, Rows};
use crate::{Error, Result, ensure};

/// The residual at which an eigenvector is accepted, and the eigenvalue that is only rounding,
/// as shares of the matrix's norm.
const TOLERANCE: f64 = 1e-11;
const NEGLIGIBLE: f64 = 1e-13;
/// Rows that a product handles side by side, and the most tasks that it is split into.
const BAND: usize = 4;
const MAX_TASKS: usize = 64;

/// The matrix B = -J D² J / 2 of classical scaling. As an operator it is B plus its norm, which
/// has no negative eigenvalue, so that the largest in magnitude are the largest of B.
pub struct Gram<'a> {
    lengths: Rows<'a>,
    /// Each row's mean squared length.
    pub means: Vec<f64>,
    norm: f64,
    /// Past products. A longer run of the solver starts with the same vectors as a shorter one.
    products: Mutex<Vec<(Vec<f64>, Vec<f64>)>>,
    context: Context<'a>,
}

impl<'a> Gram<'a> {
    pub fn new(lengths: Rows<'a>, context: Context<'a>) -> Result<Self> {
        let n = lengths.count() as f64;
        let (means, fourths): (Vec<f64>, Vec<f64>) = (lengths.values.par_chunks(lengths.width))
            .map_init(Vec::new, |squares: &mut Vec<f64>, row| {
                context.vectorize(
                    #[inline(always)]
                    || {
                        squares.clear();
                        squares.extend(row.iter().map(|length| length * length));
                        (dot(row, row) / n, dot(squares, squares))
                    },
                )
            })
            .unzip();
        let centred = fourths.iter().sum::<f64>() - 2.0 * n * dot(&means, &means)
            + means.iter().sum::<f64>().powi(2);
        ensure!(
            centred.is_finite(),
            "the path lengths are too large; scale the rows"
        );
        let norm = 0.5 * centred.max(0.0).sqrt();
        Ok(Self {
            lengths,
            means,
            norm,
            products: Mutex::default(),
            context,
        })
    }

    /// Those of the `count` largest eigenvalues that are positive, and their eigenvectors.
    pub fn leading(&self, count: usize) -> Result<Vec<(f64, Vec<f64>)>> {
        if self.norm == 0.0 {
            return Ok(Vec::new());
        }
        // Enough steps for the spectra of ratios, and no fewer than the solver takes anyway.
        let mut steps = (3 * count + 44).max(64);
        let mut pairs = loop {
            if steps + steps / 2 >= self.lengths.count() {
                break self.dense()?;
            }
            if let Some(pairs) = self.lanczos(count, steps)? {
                break pairs;
            }
            steps += steps / 4;
        };
        pairs.truncate(count);
        pairs.retain(|&(value, _)| value > NEGLIGIBLE * self.norm);
        Ok(pairs)
    }

    fn dense(&self) -> Result<Vec<(f64, Vec<f64>)>> {
        let (n, means) = (self.lengths.count(), &self.means);
        let mean = means.iter().sum::<f64>() / n as f64;
        let square = |i: usize, j: usize| self.lengths.row(j)[i].powi(2);
        let gram = Mat::from_fn(n, n, |i, j| {
            0.5 * (means[i] + means[j] - mean - square(i, j))
        });
        let eigen = (gram.self_adjoint_eigen(Side::Lower))
            .map_err(|_| Error::Invalid("the eigenvectors did not converge".into()))?;
        let pair = |i: usize| (eigen.S()[i], eigen.U().col(i).iter().copied().collect());
        Ok((0..n).rev().map(pair).collect())
    }

    /// One run without restarts, which converges in the fewest products.
    fn lanczos(&self, count: usize, steps: usize) -> Result<Option<Vec<(f64, Vec<f64>)>>> {
        let n = self.lengths.count();
        let params = PartialEigenParams {
            max_dim: steps,
            max_restarts: 1,
            ..Default::default()
        };
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        let start = Col::from_fn(n, |_| rng.random::<f64>() - 0.5);
        let (mut vectors, mut values) = (Mat::zeros(n, count), vec![0.0; count]);
        let scratch = partial_self_adjoint_eigen_scratch(self, count, Par::Seq, params);
        let mut memory =
            MemBuffer::try_new(scratch).map_err(|_| Error::OutOfMemory(scratch.size_bytes()))?;
        self.context.control.expect(steps * n / 64);
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let (vectors, stack) = (vectors.as_mut(), MemStack::new(&mut memory));
            let start = start.as_ref();
            partial_self_adjoint_eigen(
                vectors,
                &mut values,
                self,
                start,
                TOLERANCE,
                Par::Seq,
                stack,
                params,
            )
        }));
        self.context.control.check()?;
        let converged = outcome
            .unwrap_or_else(|panic| resume_unwind(panic))
            .n_converged_eigen;
        let pair = |i: usize| {
            (
                (values[i] - 1.0) * self.norm,
                vectors.col_as_slice(i).to_vec(),
            )
        };
        Ok((converged == count).then(|| (0..count).map(pair).collect()))
    }

    /// (B / norm + I) x, from the upper triangle alone: reading memory is what takes the time.
    fn product(&self, x: &[f64]) -> Vec<f64> {
        let n = x.len();
        let mut centred = x.to_vec();
        centre(&mut centred);
        // Strips of equal area. Their number depends on the size alone, and so does the rounding.
        let tasks = (n / 128).clamp(1, MAX_TASKS);
        let edge = |task: usize| {
            let below = (1.0 - task as f64 / tasks as f64).sqrt();
            ((n as f64 * (1.0 - below)) as usize)
                .next_multiple_of(BAND)
                .min(n)
        };
        let strips: Vec<Vec<f64>> = (0..tasks)
            .into_par_iter()
            .map(|task| {
                let rows = edge(task)..edge(task + 1);
                self.context.arch.dispatch(Strip {
                    lengths: self.lengths,
                    rows,
                    x: &centred,
                })
            })
            .collect();
        let mut y = vec![0.0; n];
        for strip in strips {
            y[n - strip.len()..]
                .iter_mut()
                .zip(strip)
                .for_each(|(y, part)| *y += part);
        }
        centre(&mut y);
        y.iter_mut()
            .zip(x)
            .for_each(|(y, x)| *y = x - 0.5 / self.norm * *y);
        y
    }
}

fn centre(values: &mut [f64]) {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.iter_mut().for_each(|value| *value -= mean);
}

impl std::fmt::Debug for Gram<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Gram").finish_non_exhaustive()
    }
}

impl LinOp<f64> for Gram<'_> {
    fn apply_scratch(&self, _columns: usize, _par: Par) -> StackReq {
        StackReq::EMPTY
    }

    fn nrows(&self) -> usize {
        self.lengths.count()
    }

    fn ncols(&self) -> usize {
        self.lengths.count()
    }

    fn apply(&self, out: MatMut<f64>, rhs: MatRef<f64>, _par: Par, _stack: &mut MemStack) {
        if self.context.control.check().is_err() {
            // The solver offers no other way out; `lanczos` catches this.
            resume_unwind(Box::new(Error::Interrupted));
        }
        let mut products = self.products.lock().expect("no panic under this lock");
        for (mut out, x) in out.col_iter_mut().zip(rhs.col_iter()) {
            let x: Vec<f64> = x.iter().copied().collect();
            let place = products
                .iter()
                .position(|(past, _)| *past == x)
                .unwrap_or_else(|| {
                    let y = self.product(&x);
                    products.push((x, y));
                    products.len() - 1
                });
            out.copy_from(faer::ColRef::from_slice(&products[place].1));
        }
        self.context.control.advance(self.nrows() / 64);
    }

    fn conj_apply(&self, out: MatMut<f64>, rhs: MatRef<f64>, par: Par, stack: &mut MemStack) {
        self.apply(out, rhs, par, stack);
    }
}

/// What some rows of the upper triangle and their mirror image add to D² x, from their first on.
struct Strip<'a> {
    lengths: Rows<'a>,
    rows: std::ops::Range<usize>,
    x: &'a [f64],
}

impl WithSimd for Strip<'_> {
    type Output = Vec<f64>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<f64> {
        let Self { lengths, rows, x } = self;
        let n = x.len();
        let mut y = vec![0.0; n - rows.start];
        for top in rows.clone().step_by(BAND) {
            // Whole vectors run from `body` to the end, and the cells before it are done singly.
            let body = n - n.saturating_sub(top + BAND) / S::F64_LANES * S::F64_LANES;
            for i in top..n.min(top + BAND) {
                for j in i + 1..body {
                    let square = lengths.row(i)[j].powi(2);
                    y[i - rows.start] += square * x[j];
                    y[j - rows.start] += square * x[i];
                }
            }
            if body == n {
                continue;
            }
            let xs = S::as_simd_f64s(&x[body..]).0;
            let ys = &mut S::as_mut_simd_f64s(&mut y[body - rows.start..]).0[..xs.len()];
            let band: [_; BAND] = std::array::from_fn(|i| {
                &S::as_simd_f64s(&lengths.row(top + i)[body..]).0[..xs.len()]
            });
            let weights = &x[top..top + BAND];
            let mut sums = [simd.splat_f64s(0.0); BAND];
            for j in 0..xs.len() {
                let mut mirrored = ys[j];
                for i in 0..BAND {
                    let squares = simd.mul_f64s(band[i][j], band[i][j]);
                    sums[i] = simd.mul_add_e_f64s(squares, xs[j], sums[i]);
                    mirrored = simd.mul_add_e_f64s(squares, simd.splat_f64s(weights[i]), mirrored);
                }
                ys[j] = mirrored;
            }
            for (y, sum) in y[top - rows.start..].iter_mut().zip(sums) {
                *y += simd.reduce_sum_f64s(sum);
            }
        }
        y
    }
}
