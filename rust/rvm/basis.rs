//! The candidate columns: one kernel for each training row.

use std::borrow::Cow;

use rayon::prelude::*;

use super::kernel::{BLOCK, Kernel, Lanes, Shape, transpose};
use super::sample::Sample;
use crate::simd::vectorized;
use crate::{Control, Error, Result};

/// Columns smaller than this are not scaled up, so that their weights stay finite.
const LEAST_SCALE: f64 = 1e-40;

/// A kernel column, or the bias, divided by `scale` so that no value is above 1 in size.
pub(super) struct Column {
    /// The row at the kernel's centre; the bias has none.
    pub centre: Option<usize>,
    pub values: Vec<f64>,
    pub scale: f64,
}

/// One row of a panel of scaled columns. Single precision is enough to nominate a column: it is
/// computed again in full before it enters the model.
pub(super) type PanelRow = [f32; BLOCK];

pub(super) struct Basis<'a> {
    pub sample: &'a Sample,
    pub kernel: Kernel,
    blocks: Vec<Vec<Lanes>>,
    stored: Vec<Vec<PanelRow>>,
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
        let mut basis = Self { sample, kernel, blocks, stored: Vec::new() };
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

    pub fn panel(&self, panel: usize) -> Result<Cow<'_, [PanelRow]>> {
        Ok(match self.stored.get(panel) {
            Some(stored) => stored.into(),
            None => self.compute(panel)?.into(),
        })
    }

    pub fn column(&self, centre: Option<usize>) -> Column {
        let mut lanes = vec![[1.0; BLOCK]; self.blocks.len()];
        if let Some(centre) = centre {
            vectorized!(self.kernel.arch, |simd| {
                for (lanes, block) in lanes.iter_mut().zip(&self.blocks) {
                    *lanes = self.kernel.evaluate(simd, block, self.sample.row(centre));
                }
            });
        }
        let mut values = lanes.into_flattened();
        values.truncate(self.sample.len());
        let mut scale = 1.0;
        if self.needs_scaling() {
            scale = values.iter().fold(LEAST_SCALE, |most, value| most.max(value.abs()));
            values.iter_mut().for_each(|value| *value /= scale);
        }
        Column { centre, values, scale }
    }

    fn needs_scaling(&self) -> bool {
        !matches!(self.kernel.shape, Shape::Rbf)
    }

    fn compute(&self, panel: usize) -> Result<Vec<PanelRow>> {
        let Self { sample, kernel, .. } = self;
        let centres = transpose(self.centres(panel).map(|centre| sample.row(centre)), sample.width);
        let mut rows = Vec::new();
        let refused = |_| Error::OutOfMemory(sample.len() * size_of::<PanelRow>());
        rows.try_reserve_exact(sample.len()).map_err(refused)?;
        vectorized!(kernel.arch, |simd| {
            let mut factors = [1.0; BLOCK];
            if self.needs_scaling() {
                let mut scales = [LEAST_SCALE; BLOCK];
                for row in sample.values.chunks(sample.width) {
                    for (scale, value) in
                        scales.iter_mut().zip(&kernel.evaluate(simd, &centres, row))
                    {
                        *scale = scale.max(value.abs());
                    }
                }
                factors = scales.map(f64::recip);
            }
            for row in sample.values.chunks(sample.width) {
                let values = kernel.evaluate(simd, &centres, row);
                let mut narrow = [0.0; BLOCK];
                for lane in 0..BLOCK {
                    let value = values[lane] * factors[lane];
                    // Squares of smaller values would be subnormal, and slow.
                    narrow[lane] = if value.abs() > 1e-12 { value as f32 } else { 0.0 };
                }
                rows.push(narrow);
            }
        });
        Ok(rows)
    }
}
