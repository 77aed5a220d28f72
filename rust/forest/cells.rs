//! Counting a node's rows into the cells of the curvature and interaction tests.
//!
//! Sixteen cells fill the lanes of a vector: one quad of bins crossed with another, or four quads
//! side by side. A test's statistic adds up over cells, so each count returns its part of it.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x16, u8x64, u32x4, u32x16};

use super::masks::Masks;
use super::node::Run;
use super::p_value::Statistic;

/// Crossings that are counted together, to share loop overhead and fill the pipeline.
pub const TOGETHER: usize = 3;

/// What some cells add to a test.
#[derive(Clone, Copy, Default)]
pub struct Part {
    sum: f32,
    pub occupied: usize,
}

impl std::ops::AddAssign for Part {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.sum += other.sum;
        self.occupied += other.occupied;
    }
}

/// How the counts of one node become a statistic.
#[derive(Default)]
pub struct Formula {
    ordinal: bool,
    /// What each run's counts are multiplied by.
    factors: Vec<f32>,
    /// The statistic is `(sum - offset) * scale`.
    offset: f64,
    scale: f64,
}

/// Sixteen cells' totals over the runs so far.
#[derive(Clone, Copy)]
struct Totals<S: Simd> {
    sizes: f32x16<S>,
    sums: f32x16<S>,
}

impl<S: Simd> Totals<S> {
    #[inline(always)]
    fn zero(simd: S) -> Self {
        Self { sizes: f32x16::splat(simd, 0.0), sums: f32x16::splat(simd, 0.0) }
    }

    #[inline(always)]
    fn add_run(&mut self, counts: u32x16<S>, factor: f32, ordinal: bool) {
        let counts: f32x16<S> = counts.cast_signed().to_float();
        self.sizes += counts;
        self.sums += if ordinal { counts } else { counts * counts } * factor;
    }

    /// Each cell's term of the sum, and a bit for each occupied cell.
    #[inline(always)]
    fn terms(self, ordinal: bool) -> (f32x16<S>, u64) {
        let terms = if ordinal { self.sums * self.sums } else { self.sums } / self.sizes.max(1.0);
        (terms, self.sizes.simd_gt(0.0).to_bitmask())
    }

    #[inline(always)]
    fn part(self, ordinal: bool) -> Part {
        let (terms, occupied) = self.terms(ordinal);
        Part { sum: terms.reduce_sum(), occupied: occupied.count_ones() as usize }
    }
}

impl Formula {
    pub fn new(ordinal: bool) -> Self {
        Self { ordinal, ..Self::default() }
    }

    /// Starts on a node with these runs.
    #[inline(always)]
    pub fn start(&mut self, runs: &[Run]) {
        self.factors.clear();
        let rows = runs[runs.len() - 1].end as f64;
        let size = |run: &Run| (run.end - run.start) as f64;
        if self.ordinal {
            // The variance of class position between cells, over its variance between rows.
            let mean = runs.iter().map(|run| size(run) * run.class as f64).sum::<f64>() / rows;
            let deviation = |run: &Run| run.class as f64 - mean;
            self.factors.extend(runs.iter().map(|run| deviation(run) as f32));
            let squares: f64 = runs.iter().map(|run| size(run) * deviation(run).powi(2)).sum();
            (self.offset, self.scale) = (0.0, (rows - 1.0) / squares);
        } else {
            // Pearson's statistic is n (Σ count² / (cell size · class size) - 1).
            self.factors.extend(runs.iter().map(|run| (size(run) as f32).recip()));
            (self.offset, self.scale) = (1.0, rows);
        }
    }

    /// The statistic of a test whose cells add up to `whole`.
    #[inline(always)]
    pub fn statistic(&self, whole: Part) -> Statistic {
        let df_per_cell = if self.ordinal { 1 } else { self.factors.len() - 1 };
        Statistic {
            value: (f64::from(whole.sum) - self.offset) * self.scale,
            df: whole.occupied.saturating_sub(1) * df_per_cell,
        }
    }

    /// Counts the bins of four quads, given by where their masks begin.
    #[inline(always)]
    pub fn count_quads<S: Simd>(&self, simd: S, masks: &Masks, starts: [usize; 4]) -> [Part; 4] {
        let words = masks.words();
        let mut quads = [&masks.quads[..0]; 4];
        for i in 0..4 {
            quads[i] = &masks.quads[starts[i]..][..words];
        }
        let (mut totals, mut start) = (Totals::zero(simd), 0);
        for (&end, &factor) in masks.run_ends.iter().zip(&self.factors) {
            let mut counts = u32x16::splat(simd, 0);
            #[expect(clippy::needless_range_loop, reason = "one word of four slices")]
            for word in start..end.min(words) {
                let a = u32x4::load_array_ref(simd, &quads[0][word]);
                let b = u32x4::load_array_ref(simd, &quads[1][word]);
                let c = u32x4::load_array_ref(simd, &quads[2][word]);
                let d = u32x4::load_array_ref(simd, &quads[3][word]);
                counts += a.combine(b).combine(c.combine(d)).count_ones();
            }
            totals.add_run(counts, factor, self.ordinal);
            start = end;
        }
        let (terms, occupied) = totals.terms(self.ordinal);
        let (mut lanes, mut parts) = ([0.0; 16], [Part::default(); 4]);
        terms.store_array(&mut lanes);
        for (i, (part, terms)) in parts.iter_mut().zip(lanes.as_chunks().0).enumerate() {
            part.sum = f32x4::load_array_ref(simd, terms).reduce_sum();
            part.occupied = (occupied >> (4 * i) & 0xf).count_ones() as usize;
        }
        parts
    }

    /// Counts the cells in which two quads cross, for several such crossings.
    #[inline(always)]
    pub fn count_crossings<S: Simd>(
        &self,
        simd: S,
        masks: &Masks,
        starts: [[usize; 2]; TOGETHER],
    ) -> [Part; TOGETHER] {
        // Fills the four lanes of block i with mask i.
        let spread = u8x64::from_fn(
            simd,
            #[inline(always)]
            |byte| (byte / 16 * 4 + byte % 4) as u8,
        );
        let words = masks.words();
        let mut quads = [[&masks.quads[..0]; 2]; TOGETHER];
        for i in 0..TOGETHER {
            let [a, b] = starts[i];
            quads[i] = [&masks.quads[a..][..words], &masks.quads[b..][..words]];
        }
        let (mut totals, mut start) = ([Totals::zero(simd); TOGETHER], 0);
        for (&end, &factor) in masks.run_ends.iter().zip(&self.factors) {
            let mut counts = [u32x16::splat(simd, 0); TOGETHER];
            #[expect(clippy::needless_range_loop, reason = "one word of six slices")]
            for word in start..end.min(words) {
                for i in 0..TOGETHER {
                    let a = u32x16::block_splat(u32x4::load_array_ref(simd, &quads[i][0][word]));
                    let b = u32x16::block_splat(u32x4::load_array_ref(simd, &quads[i][1][word]));
                    counts[i] += (a.swizzle_dyn_within_blocks(spread) & b).count_ones();
                }
            }
            for i in 0..TOGETHER {
                totals[i].add_run(counts[i], factor, self.ordinal);
            }
            start = end;
        }
        let mut parts = [Part::default(); TOGETHER];
        for i in 0..TOGETHER {
            parts[i] = totals[i].part(self.ordinal);
        }
        parts
    }

    /// Counts the levels of a categorical column row by row, which needs no mask for each level.
    /// `level(i)` is the byte of the node's row i.
    #[inline(always)]
    pub fn count_levels<S: Simd>(
        &self,
        simd: S,
        runs: &[Run],
        level: impl Fn(usize) -> u8,
    ) -> Part {
        let (mut counts, mut totals) = ([0; 256], [Totals::zero(simd); 16]);
        let mut highest = 0;
        for (run, &factor) in runs.iter().zip(&self.factors) {
            for row in run.start..run.end {
                counts[usize::from(level(row))] += 1;
                highest = highest.max(level(row));
            }
            let blocks = counts.as_chunks_mut::<16>().0.iter_mut().zip(&mut totals);
            for (counts, totals) in blocks.take(usize::from(highest / 16) + 1) {
                let counts = u32x16::load_array(simd, std::mem::take(counts));
                totals.add_run(counts, factor, self.ordinal);
            }
        }
        let mut whole = Part::default();
        for totals in &totals[..=usize::from(highest / 16)] {
            whole += totals.part(self.ordinal);
        }
        whole
    }
}
