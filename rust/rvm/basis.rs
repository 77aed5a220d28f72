//! The candidate columns: one kernel for each training row.

use std::borrow::Cow;

use rayon::prelude::*;

use super::blocks::{BLOCK, Blocks};
use super::kernel::{Kernel, Shape, transpose};
use super::panel::{self, LEAST_SCALE, PanelRow};
use super::sample::Sample;
use crate::simd::vectorized;
use crate::{Control, Result};

/// A kernel column, or the bias, divided by `scale` so that no value is above 1 in size.
pub(super) struct Column {
    /// The row at the kernel's centre; the bias has none.
    pub centre: Option<usize>,
    /// Past the last row they are 0.
    pub values: Blocks,
    pub scale: f64,
}

pub(super) struct Basis<'a> {
    pub sample: &'a Sample,
    pub kernel: Kernel,
    blocks: Vec<Blocks>,
    norms: Vec<f64>,
    stored: Vec<Blocks<f32>>,
}

impl<'a> Basis<'a> {
    /// Stores as many panels as fit in `bytes`.
    pub fn new(
        sample: &'a Sample,
        kernel: Kernel,
        bytes: usize,
        control: &Control,
    ) -> Result<Self> {
        let block = |rows: &[f64]| transpose(rows.chunks(sample.width), sample.width);
        let blocks = sample.values.chunks(BLOCK * sample.width).map(block).collect();
        let norms = panel::scaled_norms(&kernel, sample);
        let mut basis = Self { sample, kernel, blocks, norms, stored: Vec::new() };
        let panels = basis.panels().min(bytes / (sample.len() * size_of::<PanelRow>()));
        let store = |panel| control.check().and_then(|()| basis.compute(panel));
        basis.stored = (0..panels).into_par_iter().map(store).collect::<Result<_>>()?;
        Ok(basis)
    }

    pub fn panels(&self) -> usize {
        self.blocks.len()
    }

    /// The rows at a panel's centres. They are spread out, so any panel is a fair sample.
    pub fn centres(&self, panel: usize) -> impl Iterator<Item = usize> {
        (panel..self.sample.len()).step_by(self.panels())
    }

    pub fn panel(&self, panel: usize) -> Result<Cow<'_, Blocks<f32>>> {
        Ok(match self.stored.get(panel) {
            Some(stored) => Cow::Borrowed(stored),
            None => Cow::Owned(self.compute(panel)?),
        })
    }

    pub fn column(&self, centre: Option<usize>) -> Column {
        let mut values = Blocks::zeroed(self.blocks.len());
        let mut scale = 1.0;
        vectorized!(self.kernel.arch, |simd| {
            for (lanes, block) in values.iter_mut().zip(&self.blocks) {
                *lanes = match centre {
                    Some(centre) => self.kernel.evaluate(simd, block, self.sample.row(centre)),
                    None => [1.0; BLOCK],
                };
            }
            let values = values.as_flattened_mut();
            values[self.sample.len()..].fill(0.0);
            if !matches!(self.kernel.shape, Shape::Rbf) {
                // Sizes are in the order of their bits, whose maximum takes vector code.
                let bits = values.iter().map(|value| value.abs().to_bits());
                scale = f64::from_bits(bits.fold(LEAST_SCALE.to_bits(), u64::max));
                values.iter_mut().for_each(|value| *value /= scale);
            }
        });
        Column { centre, values, scale }
    }

    /// Tells whether a column has several values. A constant one is the bias over again.
    pub fn varies(&self, column: &Column) -> bool {
        let values = &column.values.as_flattened()[..self.sample.len()];
        values.iter().any(|&value| value != values[0])
    }

    fn compute(&self, panel: usize) -> Result<Blocks<f32>> {
        let Self { sample, kernel, norms, .. } = self;
        let centres = transpose(self.centres(panel).map(|centre| sample.row(centre)), sample.width);
        let centre_norms = transpose(self.centres(panel).map(|centre| &norms[centre..=centre]), 1);
        panel::compute(kernel, sample, norms, &centres, &centre_norms[0])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd;

    #[test]
    fn panels_hold_the_columns_in_single_precision() {
        // Far from the origin, the RBF's square must not be expanded.
        for shift in [0.0, 100.0, 1e7] {
            let values: Vec<f64> = (0..303).map(|i| shift + 3.0 * f64::from(i * i).sin()).collect();
            let sample = Sample::new(&values, 3, &[0; 101], &[1.0; 101]).unwrap();
            for shape in [Shape::Rbf, Shape::Polynomial, Shape::Sigmoid, Shape::Linear] {
                for arch in simd::available() {
                    let kernel = Kernel { shape, gamma: 0.5, degree: 3, coef0: -1.0, arch };
                    let basis = Basis::new(&sample, kernel, 0, &Control::default()).unwrap();
                    (0..basis.panels()).for_each(|panel| assert_holds_columns(&basis, panel));
                }
            }
        }
    }

    fn assert_holds_columns(basis: &Basis, panel: usize) {
        let rows = basis.panel(panel).unwrap();
        assert_eq!(rows.len(), basis.sample.len());
        for (lane, centre) in basis.centres(panel).enumerate() {
            let column = basis.column(Some(centre));
            for (row, exact) in rows.iter().zip(column.values.as_flattened()) {
                assert!((f64::from(row[lane]) - exact).abs() < 2e-7, "{:?}", basis.kernel);
            }
        }
    }
}
