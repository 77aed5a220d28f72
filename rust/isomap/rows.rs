//! Borrowed matrices: plain rows, and the table of path lengths.

use crate::{Result, ensure};

/// A row-major matrix with at least one column.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub(super) values: &'a [f64],
    pub(super) width: usize,
}

impl<'a> Rows<'a> {
    pub fn new(values: &'a [f64], width: usize) -> Result<Self> {
        ensure!(
            width > 0 && values.len().is_multiple_of(width),
            "a matrix needs at least one column"
        );
        Ok(Self { values, width })
    }

    pub fn count(&self) -> usize {
        self.values.len() / self.width
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> &'a [f64] {
        &self.values[index * self.width..][..self.width]
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &'a [f64]> + use<'a> {
        self.values.chunks_exact(self.width)
    }
}

/// Path lengths from every point to each landmark, in panels of `points` rows by a few landmarks.
/// In exact Isomap every point is a landmark, and there is one square panel.
#[derive(Clone, Copy)]
pub struct Table<'a> {
    panels: Rows<'a>,
    pub(super) points: usize,
}

impl<'a> Table<'a> {
    pub fn new(values: &'a [f64], points: usize, panel_width: usize) -> Result<Self> {
        let panels = Rows::new(values, panel_width)?;
        ensure!(
            !values.is_empty() && panels.count().is_multiple_of(points),
            "the table of path lengths needs one row a point"
        );
        Ok(Self { panels, points })
    }

    /// The number of landmarks, with the padding that fills the last panel.
    pub(super) fn width(&self) -> usize {
        self.panels.values.len() / self.points
    }

    /// Lowers each of `lengths` to that of the path which reaches `point` after `step`.
    #[inline(always)]
    pub(super) fn reach(&self, point: usize, step: f64, lengths: &mut [f64]) {
        for (panel, lengths) in lengths.chunks_mut(self.panels.width).enumerate() {
            let onward = self.panels.row(panel * self.points + point);
            for (length, onward) in lengths.iter_mut().zip(onward) {
                *length = lesser(step + onward, *length);
            }
        }
    }
}

/// `f64::min` without its care for NaN, so that it is one instruction.
#[inline(always)]
pub(super) fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

/// The sum of `term` over pairs, in an order that vectorises and is the same on every CPU.
#[inline(always)]
pub(super) fn sum_pairs(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..8 {
            sums[lane] += term(a[lane], b[lane]);
        }
    }
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b)).sum();
    rest + sums.iter().sum::<f64>()
}

#[inline(always)]
pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    sum_pairs(a, b, |a, b| a * b)
}
