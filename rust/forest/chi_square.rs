//! The curvature and interaction tests.
//!
//! Crossing two quads of bins fills the 16 lanes of a vector, where each cell is a population
//! count. The statistic adds up over cells, so a test is a sum over crossings, and a column
//! crossed with itself gives its own test.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u8x64, u32x4, u32x16};
use fearless_simd_macros::simd;

use super::masks::Masks;
use super::node::Run;
use super::p_value::PValues;
use crate::{Control, Result};

/// Crossings that are counted together, to share loop overhead and fill the pipeline.
const TOGETHER: usize = 3;
/// Tests are judged once this many crossings wait, which bounds memory on wide inputs.
const BATCH: usize = 1024;

/// The most significant test at a node. A single column is paired with itself.
#[derive(Clone, Copy, Debug)]
pub struct Winner {
    pub columns: [usize; 2],
    pub log_p: f64,
}

#[derive(Clone, Copy)]
struct Test {
    columns: [usize; 2],
    sum: f32,
    cells: usize,
}

#[derive(Clone, Copy)]
struct Crossing {
    /// Where the masks of the two quads begin.
    quads: [usize; 2],
    test: usize,
}

pub struct Tests {
    pub masks: Masks,
    ordinal: bool,
    p_values: PValues,
    /// What each run's counts are multiplied by.
    factors: Vec<f32>,
    /// The statistic is `(sum - offset) * scale`.
    offset: f64,
    scale: f64,
    /// The statistic and the degrees of freedom of each column's own test.
    singles: Vec<(f64, usize)>,
    tests: Vec<Test>,
    crossings: Vec<Crossing>,
}

impl Tests {
    pub fn new(alpha: f64, ordinal: bool) -> Self {
        Self {
            masks: Masks::default(),
            ordinal,
            p_values: PValues::new(alpha),
            factors: Vec::new(),
            offset: 0.0,
            scale: 0.0,
            singles: Vec::new(),
            tests: Vec::new(),
            crossings: Vec::new(),
        }
    }

    /// Starts on a node with these runs, and no columns yet.
    #[inline(always)]
    pub fn start(&mut self, runs: &[Run]) {
        self.masks.start(runs);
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

    /// Leaves a column out of later calls of `run`.
    pub fn exclude(&mut self, column: usize) {
        self.masks.columns[column] = 0..0;
        self.singles[column] = (0.0, 0);
    }

    /// Tests the columns from `first` on and, if asked, their pairs with every column.
    /// None if nothing is significant.
    #[inline(always)]
    pub fn run<S: Simd>(
        &mut self,
        simd: S,
        first: usize,
        pairs: bool,
        control: &Control,
    ) -> Result<Option<Winner>> {
        let (count, words) = (self.masks.columns.len(), self.masks.words());
        let mut best = Winner { columns: [count; 2], log_p: self.p_values.log_alpha };
        self.singles.resize(count, (0.0, 0));
        self.tests.clear();
        self.crossings.clear();
        // Single columns come first, so they win ties with pairs.
        for distance in 0..if pairs { count } else { 1 } {
            for columns in (distance.max(first)..count).map(|last| [last - distance, last]) {
                let test = self.tests.len();
                self.tests.push(Test { columns, sum: 0.0, cells: 0 });
                let [mut quads, others] = columns.map(|column| self.masks.columns[column].clone());
                while !quads.is_empty() {
                    let own = quads.start..quads.start + words;
                    let mut others = if distance == 0 { own } else { others.clone() };
                    while !others.is_empty() {
                        self.crossings.push(Crossing { quads: [quads.start, others.start], test });
                        others.start += words;
                    }
                    quads.start += words;
                }
                if self.crossings.len() >= BATCH {
                    control.check()?;
                    judge(simd, self, &mut best);
                }
            }
        }
        judge(simd, self, &mut best);
        Ok((best.columns[0] < count).then_some(best))
    }

    /// Of these columns, the one whose own test is most significant, after `run`.
    pub fn best_single(&mut self, columns: impl Iterator<Item = usize> + Clone) -> Winner {
        let mut best = Winner { columns: [0; 2], log_p: f64::INFINITY };
        for column in columns.clone() {
            let (statistic, df) = self.singles[column];
            let outdoes =
                |(other, its_df): (f64, usize)| (other > statistic) & (1..=df).contains(&its_df);
            if df > 0 && !columns.clone().any(|rival| outdoes(self.singles[rival])) {
                let log_p = self.p_values.log_p(statistic, df, best.log_p);
                if log_p < best.log_p {
                    best = Winner { columns: [column; 2], log_p };
                }
            }
        }
        best
    }
}

/// Finishes the waiting tests, and improves `best` by them.
#[simd]
fn judge<S: Simd>(simd: S, this: &mut Tests, best: &mut Winner) {
    let spare = Crossing { quads: [0, 0], test: this.tests.len() };
    this.crossings.resize(this.crossings.len().next_multiple_of(TOGETHER), spare);
    for crossings in this.crossings.as_chunks::<TOGETHER>().0 {
        let sums = match this.ordinal {
            true => count_cells::<S, true>(simd, this, crossings),
            false => count_cells::<S, false>(simd, this, crossings),
        };
        for (crossing, (sum, cells)) in crossings.iter().zip(sums) {
            if let Some(test) = this.tests.get_mut(crossing.test) {
                test.sum += sum;
                test.cells += cells;
            }
        }
    }
    let df_per_cell = if this.ordinal { 1 } else { this.factors.len() - 1 };
    let mut leader = (f64::NEG_INFINITY, usize::MAX);
    for test in &this.tests {
        let statistic = (f64::from(test.sum) - this.offset) * this.scale;
        let df = test.cells.saturating_sub(1) * df_per_cell;
        if test.columns[0] == test.columns[1] {
            this.singles[test.columns[0]] = (statistic, df);
        }
        let outdone = (statistic <= leader.0) & (df >= leader.1);
        if (df > 0) & !outdone & this.p_values.may_be_significant(statistic, df) {
            let log_p = this.p_values.log_p(statistic, df, best.log_p);
            if log_p < best.log_p {
                *best = Winner { columns: test.columns, log_p };
                leader = (statistic, df);
            }
        }
    }
    this.tests.clear();
    this.crossings.clear();
}

/// Each crossing's part of the statistic's sum, and its number of occupied cells.
#[inline(always)]
fn count_cells<S: Simd, const ORDINAL: bool>(
    simd: S,
    this: &Tests,
    crossings: &[Crossing; TOGETHER],
) -> [(f32, usize); TOGETHER] {
    // Fills the four lanes of block i with mask i.
    let spread = u8x64::from_fn(
        simd,
        #[inline(always)]
        |byte| (byte / 16 * 4 + byte % 4) as u8,
    );
    let (words, masks) = (this.masks.words(), &this.masks.quads);
    let mut quads = [[&masks[..0]; 2]; TOGETHER];
    for i in 0..TOGETHER {
        let [a, b] = crossings[i].quads;
        quads[i] = [&masks[a..][..words], &masks[b..][..words]];
    }
    let mut sizes = [f32x16::splat(simd, 0.0); TOGETHER];
    let mut sums = sizes;
    let mut start = 0;
    for (&end, &factor) in this.masks.run_ends.iter().zip(&this.factors) {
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
            let count: f32x16<S> = counts[i].cast_signed().to_float();
            sizes[i] += count;
            sums[i] += if ORDINAL { count } else { count * count } * factor;
        }
        start = end;
    }
    let mut results = [(0.0, 0); TOGETHER];
    for i in 0..TOGETHER {
        let terms = if ORDINAL { sums[i] * sums[i] } else { sums[i] } / sizes[i].max(1.0);
        results[i] = (terms.reduce_sum(), sizes[i].simd_gt(0.0).to_bitmask().count_ones() as usize);
    }
    results
}
