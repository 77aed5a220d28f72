//! Sums of the loss's derivatives over the rows in each bin.

use std::ops::{Add, Sub};

use rayon::prelude::*;

use super::bins::Bins;

/// The most bins of a column, with that of its missing values. A fixed size needs no checks.
pub const MAX_BINS: usize = 64;
/// Columns that are summed in one pass over the rows. Their additions overlap, which matters most
/// where row after row falls in one bin.
const ABREAST: usize = 8;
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
    sums: Vec<[Sums; MAX_BINS]>,
    bins: usize,
}

impl Histogram {
    /// Sums `rows`, whose derivatives are `derivatives[row]`. Each column is summed in row order
    /// by one thread, so the result does not depend on the number of threads.
    pub fn new(bins: &Bins, columns: &[usize], rows: &[u32], derivatives: &[Sums]) -> Self {
        let mut sums = vec![[Sums::default(); MAX_BINS]; columns.len()];
        let fill = |(sums, columns): (&mut [[Sums; MAX_BINS]], &[usize])| {
            let add = match columns.len() {
                1 => add_rows::<1>,
                2 => add_rows::<2>,
                3 => add_rows::<3>,
                4 => add_rows::<4>,
                5 => add_rows::<5>,
                6 => add_rows::<6>,
                7 => add_rows::<7>,
                _ => add_rows::<ABREAST>,
            };
            add(sums, bins, columns, rows, derivatives);
        };
        // Groups of even size leave no column to be summed alone.
        let group = columns.len().div_ceil(columns.len().div_ceil(ABREAST));
        if rows.len() < PARALLEL_ROWS {
            sums.chunks_mut(group).zip(columns.chunks(group)).for_each(fill);
        } else {
            sums.par_chunks_mut(group).zip(columns.par_chunks(group)).for_each(fill);
        }
        Self { sums, bins: bins.observed + 1 }
    }

    /// Turns a parent's histogram into that of one child, given the other's.
    pub fn subtract(&mut self, sibling: &Self) {
        for (sums, others) in self.sums.iter_mut().zip(&sibling.sums) {
            sums[..self.bins].iter_mut().zip(others).for_each(|(sum, &other)| *sum = *sum - other);
        }
    }

    /// The bins of the tree's column at `place`. The last holds the missing values.
    pub fn column(&self, place: usize) -> &[Sums] {
        &self.sums[place][..self.bins]
    }
}

/// Adds each row's derivatives to its bin in each of `N` columns.
fn add_rows<const N: usize>(
    sums: &mut [[Sums; MAX_BINS]],
    bins: &Bins,
    columns: &[usize],
    rows: &[u32],
    derivatives: &[Sums],
) {
    let sums = &mut sums[..N];
    // Equal lengths let one check of the row's number serve every column.
    let bytes: [_; N] = std::array::from_fn(|at| &bins.column(columns[at])[..derivatives.len()]);
    for &row in rows {
        let derivative = derivatives[row as usize];
        for at in 0..N {
            let sum = &mut sums[at][usize::from(bytes[at][row as usize]) % MAX_BINS];
            *sum = *sum + derivative;
        }
    }
}
