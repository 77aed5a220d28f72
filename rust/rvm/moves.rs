//! Adding, deleting and re-estimating columns of a working set, with B held fixed.
//!
//! The state is the matrix [C'BC + diag(a), C'Bz], z being the working response, with the model's
//! columns swept. Inside the model it then holds -H⁻¹ and the weights; outside, S on the diagonal
//! and Q in the last row. Every move is one rank-one update, whose cost is free of the row count.

use std::sync::Arc;

use super::basis::Column;
use super::blocks::{BLOCK, Blocks};
use super::moments::Moments;
use super::posterior::{Likelihood, Posterior, Term};
use super::vector::add_scaled;
use crate::Result;
use crate::simd::vectorized;

/// A share of c'Bc below which S is rounding noise.
pub(super) const NOISE: f64 = 1e-11;
/// Bounds the weights on separable data.
const LEAST_PRECISION: f64 = 1e-14;
/// The table's rows are updated in runs of this many cells, which fill a cache line.
const RUN: usize = 8;

pub(super) struct WorkingSet<'a> {
    likelihood: &'a Likelihood<'a>,
    columns: Vec<Arc<Column>>,
    /// Infinite outside the model.
    precision: Vec<f64>,
    floor: Vec<f64>,
    /// The lower triangle, with a row for each column and then one for the response.
    table: Blocks,
    stride: usize,
    pivot: Vec<f64>,
}

struct Move {
    index: usize,
    precision: f64,
    gain: f64,
}

impl<'a> WorkingSet<'a> {
    /// The model's columns, and those of `nominees` that are not among them.
    pub fn new(
        likelihood: &'a Likelihood,
        posterior: &Posterior,
        nominees: &[Arc<Column>],
    ) -> Result<Self> {
        let terms = &posterior.terms;
        let outside =
            |column: &&Arc<Column>| terms.iter().all(|term| term.column.centre != column.centre);
        let inside = terms.iter().map(|term| &term.column);
        let columns: Vec<_> = inside.chain(nominees.iter().filter(outside)).cloned().collect();
        let borrowed: Vec<&Column> = columns.iter().map(Arc::as_ref).collect();
        let Moments { gram, gradient } =
            likelihood.moments(&borrowed, &posterior.slope, Some(&posterior.moments))?;
        let size = columns.len();
        let stride = (size + 1).next_multiple_of(RUN);
        let mut table = Blocks::zeroed(((size + 1) * stride).div_ceil(BLOCK));
        let cells = table.as_flattened_mut();
        for i in 0..size {
            (0..=i).for_each(|j| cells[i * stride + j] = gram[(i, j)]);
            let fitted = |(j, term): (usize, &Term)| term.weight * gram[(i.max(j), i.min(j))];
            cells[size * stride + i] =
                gradient[i] + terms.iter().enumerate().map(fitted).sum::<f64>();
        }
        let mut set = Self {
            likelihood,
            columns,
            precision: vec![f64::INFINITY; size],
            floor: (0..size).map(|i| NOISE * gram[(i, i)]).collect(),
            table,
            stride,
            pivot: vec![0.0; stride],
        };
        for (index, term) in terms.iter().enumerate() {
            set.apply(index, term.precision)?;
        }
        Ok(set)
    }

    /// Takes the best move while it gains more than `tolerance`, at most `limit` times.
    /// Returns the number of moves and their whole gain.
    pub fn climb(
        &mut self,
        limit: usize,
        tolerance: f64,
        max_vectors: usize,
    ) -> Result<(usize, f64)> {
        let mut gained = 0.0;
        for moves in 0..limit {
            let Some(best) = self.best_move(tolerance, max_vectors) else {
                return Ok((moves, gained));
            };
            self.apply(best.index, best.precision)?;
            gained += best.gain;
        }
        Ok((limit, gained))
    }

    pub fn terms(&self) -> Vec<Term> {
        let term = |index: usize| Term {
            column: self.columns[index].clone(),
            precision: self.precision[index],
            weight: self.cell(self.columns.len(), index),
        };
        self.inside().map(term).collect()
    }

    fn cell(&self, row: usize, column: usize) -> f64 {
        self.table.as_flattened()[row * self.stride + column]
    }

    fn inside(&self) -> impl Iterator<Item = usize> {
        (0..self.columns.len()).filter(|&index| self.precision[index].is_finite())
    }

    fn best_move(&self, tolerance: f64, max_vectors: usize) -> Option<Move> {
        let size = self.columns.len();
        let is_vector = |index: usize| self.columns[index].centre.is_some();
        let full = size > max_vectors
            && self.inside().filter(|&index| is_vector(index)).count() >= max_vectors;
        let mut best = None;
        let mut most = tolerance;
        for index in 0..size {
            let (diagonal, response) = (self.cell(index, index), self.cell(size, index));
            let (old, floor) = (self.precision[index], self.floor[index]);
            let (s, q) = if old.is_finite() {
                let inverse = -1.0 / diagonal;
                (inverse - old, response * inverse)
            } else if diagonal <= floor || response.powi(2) <= diagonal || full && is_vector(index)
            {
                continue;
            } else {
                (diagonal, response)
            };
            let precision = if s > 0.0 && q * q > s {
                (s * s / (q * q - s)).max(floor).max(LEAST_PRECISION)
            } else {
                f64::INFINITY
            };
            // In prior variances, which are 0 outside the model, one formula serves every move.
            let (before, after) = (old.recip(), precision.recip());
            let growth = s * (after - before) / (1.0 + s * before);
            let fit = q * q * (after - before) / ((1.0 + s * before) * (1.0 + s * after));
            if after == 0.0 {
                // However little a deletion gains, the column has no place in the model.
                let gain = 0.5 * (fit - growth.ln_1p());
                if best.is_none() || gain > most {
                    most = most.max(gain);
                    best = Some(Move { index, precision, gain });
                }
            } else if 0.5 * (fit - growth / (1.0 + growth)) > most {
                // That bound spares most logarithms.
                let gain = 0.5 * (fit - growth.ln_1p());
                if gain > most {
                    most = gain;
                    best = Some(Move { index, precision, gain });
                }
            }
        }
        best
    }

    fn apply(&mut self, index: usize, precision: f64) -> Result<()> {
        self.likelihood.control.check()?;
        let (stride, old) = (self.stride, std::mem::replace(&mut self.precision[index], precision));
        let (rows, pivot) = (self.columns.len() + 1, &mut self.pivot);
        let table = &mut self.table.as_flattened_mut()[..rows * stride];
        pivot[..index].copy_from_slice(&table[index * stride..][..index]);
        (index..rows).for_each(|row| pivot[row] = table[row * stride + index]);
        let diagonal = pivot[index];
        // The factor of the update; what then multiplies the column's own row; and its diagonal.
        let (factor, own, corner) = if old.is_infinite() {
            let inverse = 1.0 / (diagonal + precision);
            (-inverse, inverse, -inverse)
        } else if precision.is_infinite() {
            (-1.0 / diagonal, -1.0 / diagonal, -1.0 / diagonal - old)
        } else {
            let own = 1.0 / (1.0 - (precision - old) * diagonal);
            ((precision - old) * own, own, diagonal * own)
        };
        vectorized!(self.likelihood.arch, |simd| {
            let pivot_runs = pivot.as_chunks::<RUN>().0;
            for (row, (cells, &value)) in table.chunks_exact_mut(stride).zip(&*pivot).enumerate() {
                let runs = cells.as_chunks_mut::<RUN>().0.iter_mut().take(row / RUN + 1);
                for (run, pivot) in runs.zip(pivot_runs) {
                    add_scaled(simd, run, factor * value, pivot);
                }
            }
            for (cell, value) in table[index * stride..].iter_mut().zip(&pivot[..index]) {
                *cell = own * value;
            }
        });
        (index + 1..rows).for_each(|row| table[row * stride + index] = own * pivot[row]);
        table[index * stride + index] = corner;
        Ok(())
    }
}
