//! The ordered logit's loss, and its first two derivatives.
//!
//! With a and b the distances from a row's score to its class's upper and lower cut, the class's
//! probability is `σ(a) σ(-b) (1 - exp(b - a))`, whose last factor depends on the cuts alone.
//! The parameters are the slopes, each in units of its prior deviation, and then the cuts.

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, Mat, MatRef, Par};
use rayon::prelude::*;

use crate::rvm::{add_scaled, dot, exp_negative, ln_1p_unit};
use crate::simd::{self, vectorized};

/// Rows are summed in blocks of this many, so that no sum depends on the number of threads.
const BLOCK_ROWS: usize = 2048;
/// Curvature only steers the steps, so each block's is summed in single precision. Its diagonal
/// is then raised by this share, and this much, which keeps it positive definite.
const JITTER: (f64, f64) = (1e-5, 1e-10);

/// The rows, and what is believed of the slopes before them.
pub struct Problem<'a> {
    /// Row-major, with one column for each of `deviations`.
    pub x: &'a [f64],
    /// Added to each row's score.
    pub offsets: &'a [f64],
    /// Each row's class, counted from 0. Every class occurs.
    pub classes: &'a [usize],
    pub weights: &'a [f64],
    /// Each slope's prior deviation, and its prior mean in that unit.
    pub deviations: &'a [f64],
    pub centres: &'a [f64],
    /// 1 for a slope that is at least 0, -1 for one that is at most 0, and 0 for a free one.
    pub signs: &'a [i8],
}

/// The loss at some parameters, and what its curvature there is made of.
pub struct Point {
    pub parameters: Vec<f64>,
    pub loss: f64,
    /// Minus the gradient.
    pub descent: Vec<f64>,
    /// Each row's curvature at its lower and its upper cut.
    bends: Vec<[f64; 2]>,
}

pub struct Likelihood<'a> {
    problem: &'a Problem<'a>,
    /// The weight of each class.
    pub totals: Vec<f64>,
}

impl<'a> Likelihood<'a> {
    pub fn new(problem: &'a Problem<'a>) -> Self {
        let mut totals = vec![0.0; problem.classes.iter().max().map_or(0, |last| last + 1)];
        for (&class, weight) in problem.classes.iter().zip(problem.weights) {
            totals[class] += weight;
        }
        Self { problem, totals }
    }

    fn width(&self) -> usize {
        self.problem.deviations.len()
    }

    fn row(&self, row: usize) -> &[f64] {
        &self.problem.x[row * self.width()..][..self.width()]
    }

    /// Evaluates the loss. It is NaN or infinite where the cuts are out of order.
    pub fn at(&self, parameters: Vec<f64>) -> Point {
        let Problem { deviations, centres, .. } = *self.problem;
        let width = self.width();
        let slopes: Vec<f64> = parameters.iter().zip(deviations).map(|(a, b)| a * b).collect();
        let cuts = &parameters[width..];
        let mut bends = vec![[0.0; 2]; self.problem.classes.len()];
        let blocks = bends.par_chunks_mut(BLOCK_ROWS).enumerate();
        let blocks =
            blocks.map(|(block, bends)| self.sum(block * BLOCK_ROWS, &slopes, cuts, bends));
        let (mut loss, mut descent) = (0.0, vec![0.0; parameters.len()]);
        for (more_loss, more_descent) in blocks.collect::<Vec<_>>() {
            loss += more_loss;
            descent.iter_mut().zip(more_descent).for_each(|(sum, more)| *sum += more);
        }
        for j in 0..width {
            let strain = parameters[j] - centres[j];
            loss += strain * strain / 2.0;
            descent[j] = deviations[j] * descent[j] - strain;
        }
        for (upper, total, gap) in self.inner_classes(&parameters) {
            loss -= total * libm::log(-libm::expm1(-gap));
            descent[upper] += total / libm::expm1(gap);
            descent[upper - 1] -= total / libm::expm1(gap);
        }
        Point { parameters, loss, descent, bends }
    }

    /// Sums the loss and the descent of the rows from `first` on, and notes their `bends`.
    fn sum(
        &self,
        first: usize,
        slopes: &[f64],
        cuts: &[f64],
        bends: &mut [[f64; 2]],
    ) -> (f64, Vec<f64>) {
        let Problem { offsets, classes, weights, .. } = *self.problem;
        let (mut loss, mut descent) = (0.0, vec![0.0; slopes.len() + cuts.len()]);
        let (of_slopes, of_cuts) = descent.split_at_mut(slopes.len());
        // How far each score lies inside its lower and its upper cut. An end class lacks one.
        let mut margins = vec![[f64::INFINITY; 2]; bends.len()];
        let mut costs_and_chances = vec![(0.0, 0.0); 2 * bends.len()];
        vectorized!(simd::arch(), |simd| {
            for (row, margins) in (first..).zip(&mut margins) {
                let score = dot(simd, self.row(row), slopes) + offsets[row];
                for (cut, side, direction) in own_cuts(classes[row], cuts.len()) {
                    margins[side] = direction * (cuts[cut] - score);
                }
            }
            // In a loop of their own, the exponentials and logarithms run in vector lanes.
            for (both, &margin) in costs_and_chances.iter_mut().zip(margins.as_flattened()) {
                *both = cost_and_chance(margin);
            }
            for ((row, bends), sides) in (first..).zip(bends).zip(costs_and_chances.chunks(2)) {
                let mut pull = 0.0;
                for (cut, side, direction) in own_cuts(classes[row], cuts.len()) {
                    let (cost, beyond) = sides[side];
                    loss += weights[row] * cost;
                    of_cuts[cut] += weights[row] * beyond * direction;
                    pull -= weights[row] * beyond * direction;
                    bends[side] = weights[row] * beyond * (1.0 - beyond);
                }
                add_scaled(simd, of_slopes, pull, self.row(row));
            }
        });
        (loss, descent)
    }

    /// The loss's second derivatives at `point`.
    pub fn curvature(&self, point: &Point) -> Mat<f64> {
        let size = point.parameters.len();
        let mut lower = Mat::<f64>::zeros(size, size);
        let firsts: Vec<usize> = (0..point.bends.len()).step_by(BLOCK_ROWS).collect();
        // Each block's sum is a whole matrix, so only as many are held as there are threads.
        for firsts in firsts.chunks(rayon::current_num_threads()) {
            let blocks = firsts.par_iter().map(|&first| {
                let end = point.bends.len().min(first + BLOCK_ROWS);
                self.block_curvature(first, &point.bends[first..end])
            });
            blocks.collect::<Vec<_>>().iter().for_each(|block| lower += block);
        }
        for (upper, total, gap) in self.inner_classes(&point.parameters) {
            let odds = libm::expm1(gap).recip();
            let bend = total * odds * (1.0 + odds);
            lower[(upper, upper)] += bend;
            lower[(upper - 1, upper - 1)] += bend;
            lower[(upper, upper - 1)] -= bend;
        }
        for j in 0..size {
            let prior = f64::from(j < self.width());
            lower[(j, j)] += prior + JITTER.0 * lower[(j, j)] * prior + JITTER.1;
        }
        Mat::from_fn(size, size, |i, j| lower[(i.max(j), i.min(j))])
    }

    /// The lower triangle of the curvature of the rows from `first` on.
    fn block_curvature(&self, first: usize, bends: &[[f64; 2]]) -> Mat<f64> {
        let (width, cuts) = (self.width(), self.totals.len() - 1);
        let deviations = self.problem.deviations;
        let mut scaled = Vec::with_capacity(bends.len() * width);
        // For each cut, the sum of the bends at it, and of the rows times those.
        let (mut at_cuts, mut across) = (vec![0.0; cuts], vec![vec![0.0; width]; cuts]);
        vectorized!(simd::arch(), |simd| {
            for (row, bends) in (first..).zip(bends) {
                let root = (bends[0] + bends[1]).sqrt();
                let cells = self.row(row).iter().zip(deviations);
                scaled.extend(cells.map(|(x, deviation)| (root * x * deviation) as f32));
                for (cut, side, _) in own_cuts(self.problem.classes[row], cuts) {
                    at_cuts[cut] += bends[side];
                    add_scaled(simd, &mut across[cut], bends[side], self.row(row));
                }
            }
        });
        let scaled = MatRef::from_row_major_slice(&scaled, bends.len(), width);
        let mut gram = Mat::<f32>::zeros(width, width);
        let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
        let columns = scaled.transpose();
        matmul(&mut gram, lower, Accum::Replace, columns, full, scaled, full, 1.0, Par::Seq);
        Mat::from_fn(width + cuts, width + cuts, |i, j| match i.checked_sub(width) {
            _ if j > i => 0.0,
            None => gram[(i, j)].into(),
            Some(cut) if j < width => -across[cut][j] * deviations[j],
            Some(cut) => f64::from(i == j) * at_cuts[cut],
        })
    }

    /// For each class between two cuts: its upper cut's place, its weight, and the cuts' gap.
    fn inner_classes(&self, parameters: &[f64]) -> impl Iterator<Item = (usize, f64, f64)> {
        (1..self.totals.len() - 1).map(move |class| {
            let upper = self.width() + class;
            (upper, self.totals[class], parameters[upper] - parameters[upper - 1])
        })
    }
}

/// The cuts that bound a class. Each comes with its side, 0 for the lower, and the direction in
/// which it moves to widen the class.
#[inline(always)]
fn own_cuts(class: usize, cuts: usize) -> impl Iterator<Item = (usize, usize, f64)> {
    let lower = class.checked_sub(1).map(|cut| (cut, 0, -1.0));
    lower.into_iter().chain((class < cuts).then_some((class, 1, 1.0)))
}

/// For a score that is `margin` inside a cut: `-ln σ(margin)`, and the chance of lying beyond it.
#[inline(always)]
fn cost_and_chance(margin: f64) -> (f64, f64) {
    let small = exp_negative(-margin.abs());
    let beyond = if margin < 0.0 { 1.0 } else { small } / (1.0 + small);
    // Unlike `max`, this comparison passes on a NaN, by which bad input is noticed.
    (ln_1p_unit(small) + if margin > 0.0 { 0.0 } else { -margin }, beyond)
}
