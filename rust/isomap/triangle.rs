//! A symmetric matrix as two triangles, of which the lower only repeats the upper.

use rayon::prelude::*;

/// Rows that are mirrored together, so that each read uses whole cache lines.
const BAND: usize = 32;

/// Each row's cells after the diagonal, and before it.
pub struct Triangles<'a> {
    pub upper: Vec<&'a [f64]>,
    lower: Vec<&'a mut [f64]>,
}

impl<'a> Triangles<'a> {
    pub fn of(rows: impl Iterator<Item = &'a mut [f64]>) -> Self {
        let split = |(diagonal, row): (usize, &'a mut [f64])| {
            let (lower, rest) = row.split_at_mut(diagonal);
            (&rest[1..], lower)
        };
        let (upper, lower) = rows.enumerate().map(split).unzip();
        Self { upper, lower }
    }

    /// Rounds the upper triangle to whole `unit`s, which take half the bytes. To need no memory,
    /// the copy borrows half of the lower triangle, until `mirror` restores that.
    pub fn rounded(&mut self, unit: f64) -> Vec<&[i32]> {
        for lower in &mut self.lower {
            let half = lower.len().div_ceil(2);
            *lower = &mut std::mem::take(lower)[..half];
        }
        // Adding 2^52 leaves the nearest whole number in the low bits; unlike a cast, it vectorises.
        let (scale, shift) = (unit.recip(), (1u64 << 52) as f64);
        (self.lower.par_iter_mut().rev().zip(&self.upper))
            .map(|(lower, upper)| {
                let copy = &mut bytemuck::cast_slice_mut(lower)[..upper.len()];
                for (units, length) in copy.iter_mut().zip(*upper) {
                    *units = (length * scale + shift).to_bits() as i32;
                }
                &*copy
            })
            .collect()
    }

    /// Copies the upper triangle to the lower.
    pub fn mirror(mut self) {
        self.lower.par_chunks_mut(BAND).enumerate().for_each(|(band, rows)| {
            let columns = rows.last().map_or(0, |row| row.len());
            for (j, upper) in self.upper[..columns].iter().enumerate() {
                for (i, row) in (band * BAND..).zip(&mut *rows) {
                    if let Some(cell) = row.get_mut(j) {
                        *cell = upper[i - j - 1];
                    }
                }
            }
        });
    }
}
