//! The curvature and interaction tests.
//!
//! Each bin of a column is a bit mask over the node's rows, and bins come in quads of four.
//! Crossing two quads fills the 16 lanes of a vector, where each cell is a population count.
//! The statistic adds up over cells, so a column with more bins just has more quads, and a
//! column crossed with itself gives its own test.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u8x32, u8x64, u32x4, u32x16};
use fearless_simd_macros::simd;

use super::bins::MISSING;
use super::bytes::{ByteSet, Bytes, low_bits};
use super::node::Run;
use super::tail::Tail;
use crate::{Control, Result};

/// Crossings that are counted together, to share loop overhead and fill the pipeline.
const TOGETHER: usize = 3;
/// Tests are judged once this many crossings wait, which bounds memory on wide inputs.
const BATCH: usize = 1024;

type Quad = [u32; 4];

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

/// A class's words of 32 rows, and the factor of its counts in the statistic.
struct ClassWords {
    end: usize,
    factor: f32,
}

pub struct Tests {
    ordinal: bool,
    tail: Tail,
    /// The first row and the valid bits of each word. No word spans two classes.
    words: Vec<(usize, u32)>,
    classes: Vec<ClassWords>,
    /// The statistic is `(sum - offset) * scale`.
    offset: f64,
    scale: f64,
    /// Quad after quad, each with one entry a word.
    masks: Vec<Quad>,
    /// Each column's part of `masks`.
    columns: Vec<Range<usize>>,
    singles: Vec<(f64, usize)>,
    tests: Vec<Test>,
    crossings: Vec<Crossing>,
}

impl Tests {
    pub fn new(alpha: f64, ordinal: bool) -> Self {
        Self {
            ordinal,
            tail: Tail::new(alpha),
            words: Vec::new(),
            classes: Vec::new(),
            offset: 0.0,
            scale: 0.0,
            masks: Vec::new(),
            columns: Vec::new(),
            singles: Vec::new(),
            tests: Vec::new(),
            crossings: Vec::new(),
        }
    }

    /// Starts on a node with these runs, and no columns yet.
    #[inline(always)]
    pub fn start(&mut self, runs: &[Run]) {
        self.words.clear();
        self.classes.clear();
        self.masks.clear();
        self.columns.clear();
        let rows = runs[runs.len() - 1].end as f64;
        let size = |run: &Run| (run.end - run.start) as f64;
        let mean = runs
            .iter()
            .map(|run| size(run) * run.class as f64)
            .sum::<f64>()
            / rows;
        let mut squares = 0.0;
        for run in runs {
            let starts = (run.start..run.end).step_by(32);
            self.words
                .extend(starts.map(|at| (at, low_bits(run.end - at) as u32)));
            let deviation = run.class as f64 - mean;
            squares += size(run) * deviation * deviation;
            let factor = if self.ordinal {
                deviation
            } else {
                size(run).recip()
            };
            self.classes.push(ClassWords {
                end: self.words.len(),
                factor: factor as f32,
            });
        }
        (self.offset, self.scale) = match self.ordinal {
            true => (0.0, (rows - 1.0) / squares),
            false => (1.0, rows),
        };
    }

    /// Adds a numeric column, cut at its quartiles. `max` is its largest byte.
    #[inline(always)]
    pub fn add_numeric<S: Simd>(&mut self, simd: S, column: Bytes, max: u8) {
        let first = self.masks.len();
        let (observed, max) = match max {
            MISSING => (
                column.count_below(simd, [MISSING])[0],
                column.range(simd, 1).1 - 1,
            ),
            _ => (column.len, max),
        };
        let ranks = [
            observed.div_ceil(4),
            observed.div_ceil(2),
            (3 * observed).div_ceil(4),
        ];
        let [q1, q2, q3] = column.at_ranks(simd, ranks);
        // A value that fills a whole quarter starts a bin, so it never swallows those below it.
        let bounds = [
            q1 + u8::from(q1 < q2),
            q2 + u8::from(q2 < q3),
            q3 + u8::from(q3 < max),
        ];
        for &(at, valid) in &self.words {
            let bytes = u8x32::from_slice(simd, &column.padded[at..at + 32]);
            let a = bytes.simd_lt(bounds[0]).to_bitmask() as u32 & valid;
            let b = bytes.simd_lt(bounds[1]).to_bitmask() as u32 & valid;
            let c = bytes.simd_lt(bounds[2]).to_bitmask() as u32 & valid;
            let d = bytes.simd_lt(MISSING).to_bitmask() as u32 & valid;
            self.masks.push([a, a ^ b, b ^ c, c ^ d]);
        }
        if observed < column.len {
            self.add_levels(simd, column, &[MISSING]);
        }
        self.columns.push(first..self.masks.len());
    }

    /// Adds a categorical column, with one bin a level.
    #[inline(always)]
    pub fn add_categorical<S: Simd>(&mut self, simd: S, column: Bytes) {
        let first = self.masks.len();
        let (mut levels, mut count) = ([0; 256], 0);
        for level in ByteSet::of(column.values()).iter() {
            levels[count] = level;
            count += 1;
        }
        for quad in levels[..count].chunks(4) {
            self.add_levels(simd, column, quad);
        }
        self.columns.push(first..self.masks.len());
    }

    #[inline(always)]
    fn add_levels<S: Simd>(&mut self, simd: S, column: Bytes, levels: &[u8]) {
        for &(at, valid) in &self.words {
            let bytes = u8x32::from_slice(simd, &column.padded[at..at + 32]);
            let mut quad = [0; 4];
            for (mask, &level) in quad.iter_mut().zip(levels) {
                *mask = bytes.simd_eq(level).to_bitmask() as u32 & valid;
            }
            self.masks.push(quad);
        }
    }

    /// Leaves a column out of later calls of `run`.
    pub fn exclude(&mut self, column: usize) {
        self.columns[column] = 0..0;
    }

    /// Tests each column, and each pair if asked. None if nothing is significant.
    #[inline(always)]
    pub fn run<S: Simd>(
        &mut self,
        simd: S,
        pairs: bool,
        control: &Control,
    ) -> Result<Option<Winner>> {
        let (count, words) = (self.columns.len(), self.words.len());
        let mut best = Winner {
            columns: [count; 2],
            log_p: self.tail.log_alpha,
        };
        self.singles.resize(count, (0.0, 0));
        self.tests.clear();
        self.crossings.clear();
        // Single columns come first, so they win ties with pairs.
        for distance in 0..if pairs { count } else { 1 } {
            for columns in (distance..count).map(|second| [second - distance, second]) {
                let test = self.tests.len();
                self.tests.push(Test {
                    columns,
                    sum: 0.0,
                    cells: 0,
                });
                let (first, second) = (&self.columns[columns[0]], &self.columns[columns[1]]);
                let mut a = first.start;
                while a < first.end {
                    let (mut b, end) = if distance == 0 {
                        (a, a + words)
                    } else {
                        (second.start, second.end)
                    };
                    while b < end {
                        self.crossings.push(Crossing {
                            quads: [a, b],
                            test,
                        });
                        b += words;
                    }
                    a += words;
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

    /// ln p of one column's own test, after `run`.
    pub fn single_log_p(&mut self, column: usize) -> f64 {
        let (statistic, df) = self.singles[column];
        self.tail.log_p(statistic, df, f64::INFINITY)
    }

    /// For each bin of a column, the node's rows that lie in it.
    pub fn bins(&self, column: usize) -> impl Iterator<Item = impl Iterator<Item = usize>> {
        let quads = self.masks[self.columns[column].clone()].chunks(self.words.len());
        quads.flat_map(move |quad| {
            (0..4).map(move |bin| {
                quad.iter()
                    .zip(&self.words)
                    .flat_map(move |(masks, &(at, _))| {
                        ByteSet([masks[bin].into(), 0, 0, 0])
                            .iter()
                            .map(move |bit| at + usize::from(bit))
                    })
            })
        })
    }
}

/// Finishes the waiting tests, and improves `best` by them.
#[simd]
fn judge<S: Simd>(simd: S, this: &mut Tests, best: &mut Winner) {
    let spare = Crossing {
        quads: [0, 0],
        test: this.tests.len(),
    };
    this.crossings
        .resize(this.crossings.len().next_multiple_of(TOGETHER), spare);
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
    let df_per_cell = if this.ordinal {
        1
    } else {
        this.classes.len() - 1
    };
    let mut leader = (f64::NEG_INFINITY, usize::MAX);
    for test in &this.tests {
        let statistic = (f64::from(test.sum) - this.offset) * this.scale;
        let df = test.cells.saturating_sub(1) * df_per_cell;
        if test.columns[0] == test.columns[1] {
            this.singles[test.columns[0]] = (statistic, df);
        }
        let outdone = (statistic <= leader.0) & (df >= leader.1);
        if (df > 0) & !outdone & this.tail.may_be_significant(statistic, df) {
            let log_p = this.tail.log_p(statistic, df, best.log_p);
            if log_p < best.log_p {
                *best = Winner {
                    columns: test.columns,
                    log_p,
                };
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
    let words = this.words.len();
    let mut quads = [[&this.masks[..0]; 2]; TOGETHER];
    for i in 0..TOGETHER {
        let [a, b] = crossings[i].quads;
        quads[i] = [&this.masks[a..][..words], &this.masks[b..][..words]];
    }
    let mut sizes = [f32x16::splat(simd, 0.0); TOGETHER];
    let mut sums = sizes;
    let mut start = 0;
    for class in &this.classes {
        let mut counts = [u32x16::splat(simd, 0); TOGETHER];
        for word in start..class.end.min(words) {
            for i in 0..TOGETHER {
                let a = u32x16::block_splat(u32x4::load_array_ref(simd, &quads[i][0][word]));
                let b = u32x16::block_splat(u32x4::load_array_ref(simd, &quads[i][1][word]));
                counts[i] += (a.swizzle_dyn_within_blocks(spread) & b).count_ones();
            }
        }
        for i in 0..TOGETHER {
            let count: f32x16<S> = counts[i].cast_signed().to_float();
            sizes[i] += count;
            sums[i] += if ORDINAL { count } else { count * count } * class.factor;
        }
        start = class.end;
    }
    let mut results = [(0.0, 0); TOGETHER];
    for i in 0..TOGETHER {
        let terms = if ORDINAL { sums[i] * sums[i] } else { sums[i] } / sizes[i].max(1.0);
        results[i] = (
            terms.reduce_sum(),
            sizes[i].simd_gt(0.0).to_bitmask().count_ones() as usize,
        );
    }
    results
}
