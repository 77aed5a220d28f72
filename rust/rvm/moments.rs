//! The products of columns C with each other and with the residual: C'BC and C'(t - p).

use std::ops::Range;

use faer::{Col, Mat};
use pulp::{Arch, Simd};

use super::basis::Column;
use super::blocks::{BLOCK, Blocks};
use super::posterior::Slope;
use super::products::{GROUP, dot_products};
use crate::simd::vectorized;
use crate::{Control, Result};

/// Blocks of rows in which a group of columns stays in the first cache.
const STRIP: usize = 11;
/// More multiplications than this are worth two threads' while.
const SHARED_WORK: usize = 250_000;

#[derive(Clone)]
pub(super) struct Moments {
    /// C'BC, of which only the lower triangle counts.
    pub gram: Mat<f64>,
    /// C'(t - p)
    pub gradient: Col<f64>,
}

/// Takes the moments of `columns`. Those of the first few may be `known` at this slope already.
pub(super) fn moments(
    columns: &[&Column],
    slope: &Slope,
    known: Option<&Moments>,
    arch: Arch,
    control: &Control,
) -> Result<Moments> {
    let first = known.map_or(0, |known| known.gradient.nrows());
    let task = Task { columns, first, slope, arch, control };
    let mut moments = task.run(0..slope.residual.len())?;
    if let Some(Moments { gram, gradient }) = known {
        moments.gram.submatrix_mut(0, 0, first, first).copy_from(gram);
        moments.gradient.subrows_mut(0, first).copy_from(gradient);
    }
    Ok(moments)
}

/// The rows of the moments from `first` on.
struct Task<'a> {
    columns: &'a [&'a Column],
    first: usize,
    slope: &'a Slope,
    arch: Arch,
    control: &'a Control,
}

impl Task<'_> {
    /// Halves the blocks by a rule that ignores the thread count, so that sums keep their order.
    fn run(&self, blocks: Range<usize>) -> Result<Moments> {
        let (size, rows) = (self.columns.len(), blocks.len() * BLOCK);
        let work = rows * (size * size - self.first * self.first) / 2;
        if blocks.len() > STRIP && rows > size && work > SHARED_WORK {
            let middle = blocks.start + blocks.len() / 2;
            let (early, late) =
                rayon::join(|| self.run(blocks.start..middle), || self.run(middle..blocks.end));
            let (mut sum, late) = (early?, late?);
            sum.gram += late.gram;
            sum.gradient += late.gradient;
            return Ok(sum);
        }
        let mut sum = Moments { gram: Mat::zeros(size, size), gradient: Col::zeros(size) };
        for start in blocks.clone().step_by(STRIP) {
            self.control.check()?;
            let strip = start..blocks.end.min(start + STRIP);
            // Only the widest vectors come with registers for sixteen sums.
            vectorized!(self.arch, |simd| match lanes(simd) {
                8 => self.add_strip::<_, 4>(simd, strip, &mut sum),
                _ => self.add_strip::<_, 2>(simd, strip, &mut sum),
            });
        }
        Ok(sum)
    }

    /// Weighs a group of columns, and multiplies it by this many `OTHERS` at a time.
    #[inline(always)]
    fn add_strip<S: Simd, const OTHERS: usize>(
        &self,
        simd: S,
        strip: Range<usize>,
        sum: &mut Moments,
    ) {
        let size = self.columns.len();
        let curvature = self.slope.curvature[strip.clone()].as_flattened();
        let residual = self.slope.residual[strip.clone()].as_flattened();
        // The last column stands in for those that its group lacks.
        let column =
            |index: usize| self.columns[index.min(size - 1)].values[strip.clone()].as_flattened();
        let mut weighted = Blocks::zeroed(GROUP * strip.len());
        for top in (self.first..size).step_by(GROUP) {
            let rows = top..size.min(top + GROUP);
            let group = std::array::from_fn(|member| column(top + member));
            let [products] = dot_products(simd, group, [residual]);
            rows.clone().zip(products).for_each(|(i, product)| sum.gradient[i] += product);

            for (weighted, values) in weighted.chunks_mut(strip.len()).zip(group) {
                for ((cell, value), b) in
                    weighted.as_flattened_mut().iter_mut().zip(values).zip(curvature)
                {
                    *cell = value * b;
                }
            }
            let group = std::array::from_fn(|member| {
                weighted[member * strip.len()..][..strip.len()].as_flattened()
            });
            for left in (0..rows.end).step_by(OTHERS) {
                let others: [_; OTHERS] = std::array::from_fn(|other| column(left + other));
                for (j, products) in (left..size).zip(dot_products(simd, group, others)) {
                    let cells = &mut sum.gram.col_as_slice_mut(j)[rows.clone()];
                    cells.iter_mut().zip(products).for_each(|(cell, product)| *cell += product);
                }
            }
        }
    }
}

fn lanes<S: Simd>(_: S) -> usize {
    S::F64_LANES
}
