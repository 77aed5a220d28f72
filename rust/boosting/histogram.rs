//! Sums of the loss's derivatives over the rows in each bin.

use std::ops::{Add, Sub};

use rayon::prelude::*;

use super::bins::Bins;

/// Columns that are summed in one pass over the rows, so that their additions overlap.
const ABREAST: usize = 4;
/// With fewer rows than this, handing columns to other threads costs more than it saves.
const PARALLEL_ROWS: usize = 2048;

/// The gradient, curvature and count of some rows. The fourth number fills the vector register.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(16))]
pub struct Sums([f32; 4]);

impl Sums {
    #[inline(always)]
    pub fn of_row(gradient: f32, curvature: f32) -> Self {
        Self([gradient, curvature, 1.0, 0.0])
    }

    #[inline(always)]
    pub fn gradient(self) -> f32 {
        self.0[0]
    }

    #[inline(always)]
    pub fn curvature(self) -> f32 {
        self.0[1]
    }

    #[inline(always)]
    pub fn count(self) -> f32 {
        self.0[2]
    }
}

impl Add for Sums {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|lane| self.0[lane] + other.0[lane]))
    }
}

impl Sub for Sums {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(std::array::from_fn(|lane| self.0[lane] - other.0[lane]))
    }
}

/// One `Sums` for each bin of each of a tree's columns.
pub struct Histogram {
    sums: Vec<Sums>,
    bins: usize,
}

impl Histogram {
    /// Sums `rows`, whose derivatives are `derivatives[row]`. Each column is summed in row order
    /// by one thread, so the result does not depend on the number of threads.
    pub fn new(bins: &Bins, columns: &[usize], rows: &[u32], derivatives: &[Sums]) -> Self {
        let width = bins.observed + 1;
        let mut sums = vec![Sums::default(); columns.len().next_multiple_of(ABREAST) * width];
        let fill = |(sums, columns): (&mut [Sums], &[usize])| {
            // A short last group repeats its last column, into space that nobody reads.
            let bytes: [_; ABREAST] =
                std::array::from_fn(|at| bins.column(columns[at.min(columns.len() - 1)]));
            // Equal lengths let one check of the row's number serve every column.
            let bytes = bytes.map(|bytes| &bytes[..derivatives.len()]);
            let mut chunks = sums.chunks_mut(width);
            let mut sums: [_; ABREAST] =
                std::array::from_fn(|_| &mut chunks.next().expect("the group is whole")[..width]);
            for &row in rows {
                let derivative = derivatives[row as usize];
                for (sums, bytes) in sums.iter_mut().zip(bytes) {
                    let sum = &mut sums[usize::from(bytes[row as usize])];
                    *sum = *sum + derivative;
                }
            }
        };
        if rows.len() < PARALLEL_ROWS {
            sums.chunks_mut(ABREAST * width).zip(columns.chunks(ABREAST)).for_each(fill);
        } else {
            sums.par_chunks_mut(ABREAST * width).zip(columns.par_chunks(ABREAST)).for_each(fill);
        }
        Self { sums, bins: width }
    }

    /// Turns a parent's histogram into that of one child, given the other's.
    pub fn subtract(&mut self, sibling: &Self) {
        self.sums.iter_mut().zip(&sibling.sums).for_each(|(sum, &other)| *sum = *sum - other);
    }

    /// The bins of the tree's column at `place`. The last holds the missing values.
    pub fn column(&self, place: usize) -> &[Sums] {
        &self.sums[place * self.bins..][..self.bins]
    }
}
