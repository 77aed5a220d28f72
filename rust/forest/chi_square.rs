//! The curvature test of each drawn column, and the interaction test of each pair of them.

use std::ops::Range;

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::cells::{Formula, Part, TOGETHER};
use super::drawn::DrawnColumns;
use super::masks::Masks;
use super::node::Run;
use super::p_value::{PValues, Statistic};
use crate::{Control, Result};

/// Pairs are judged once this many crossings wait, which bounds memory on wide inputs.
const BATCH: usize = 1024;

/// The most significant of some tests. A single column is paired with itself.
#[derive(Clone, Copy, Debug)]
pub struct Winner {
    pub slots: [usize; 2],
    pub statistic: Statistic,
    pub log_p: f64,
}

/// Two quads to cross, given by where their masks begin, and the pair that they belong to.
#[derive(Clone, Copy)]
struct Crossing {
    quads: [usize; 2],
    pair: usize,
}

pub struct Tests {
    pub masks: Masks,
    pub p_values: PValues,
    formula: Formula,
    /// The cells of each drawn column's own test; none for an excluded column.
    singles: Vec<Part>,
    /// Quads that wait to be counted, each with its column's slot.
    quads: Vec<(usize, usize)>,
    pairs: Vec<([usize; 2], Part)>,
    crossings: Vec<Crossing>,
}

impl Tests {
    pub fn new(alpha: f64, ordinal: bool) -> Self {
        Self {
            masks: Masks::default(),
            p_values: PValues::new(alpha),
            formula: Formula::new(ordinal),
            singles: Vec::new(),
            quads: Vec::new(),
            pairs: Vec::new(),
            crossings: Vec::new(),
        }
    }

    /// Starts on a node with these runs, and no columns yet.
    #[inline(always)]
    pub fn start(&mut self, runs: &[Run]) {
        self.masks.start(runs);
        self.formula.start(runs);
        self.singles.clear();
    }

    /// Leaves a column out of all later tests at this node.
    pub fn exclude(&mut self, slot: usize) {
        self.singles[slot] = Part::default();
    }

    /// The most significant of these columns, if its ln p is below `ceiling`.
    #[inline(always)]
    pub fn best_single(&mut self, slots: Range<usize>, ceiling: f64) -> Option<Winner> {
        let singles = &self.singles[slots.clone()];
        let statistic_of = |test: usize| self.formula.statistic(singles[test]);
        let (test, statistic, log_p) =
            self.p_values.most_significant(singles.len(), statistic_of, ceiling)?;
        Some(Winner { slots: [slots.start + test; 2], statistic, log_p })
    }
}

/// Tests the columns drawn since the last call, each on its own.
#[simd]
pub fn test_singles<S: Simd>(simd: S, this: &mut Tests, drawn: &DrawnColumns, runs: &[Run]) {
    this.masks.add_quartiles(simd, drawn);
    this.quads.clear();
    for slot in this.singles.len()..drawn.columns.len() {
        let mut cells = Part::default();
        if drawn.columns[slot].kind.categorical {
            let levels = drawn.bytes(slot).values();
            cells = this.formula.count_levels(simd, runs, |row| levels[row]);
        }
        this.singles.push(cells);
        for quad in this.masks.quads_of(slot) {
            this.quads.push((quad, slot));
        }
    }
    for four in this.quads.chunks(4) {
        let mut starts = [0; 4];
        for (i, start) in starts.iter_mut().enumerate() {
            *start = four[i.min(four.len() - 1)].0;
        }
        let parts = this.formula.count_quads(simd, &this.masks, starts);
        for (&(_, slot), part) in four.iter().zip(parts) {
            this.singles[slot] += part;
        }
    }
}

/// Which pairs to test, and what to look for.
pub struct PairSearch {
    /// Each of these columns is paired with every earlier one.
    pub slots: Range<usize>,
    /// Pairs whose bins cross in more cells are passed over.
    pub most_cells: usize,
    /// A pair counts only if its ln p is below this.
    pub ceiling: f64,
}

/// The most significant pair that the search finds.
#[simd]
pub fn best_pair<S: Simd>(
    simd: S,
    this: &mut Tests,
    drawn: &DrawnColumns,
    search: PairSearch,
    control: &Control,
) -> Result<Option<Winner>> {
    let PairSearch { slots, most_cells, ceiling } = search;
    let mut best = None;
    this.pairs.clear();
    this.crossings.clear();
    for b in slots {
        for a in 0..b {
            if !(1..=most_cells).contains(&(this.singles[a].occupied * this.singles[b].occupied)) {
                continue;
            }
            for slot in [a, b] {
                if this.masks.columns[slot].is_empty() {
                    this.masks.add_categorical(simd, slot, drawn.bytes(slot));
                }
            }
            for own in this.masks.quads_of(a) {
                for other in this.masks.quads_of(b) {
                    this.crossings.push(Crossing { quads: [own, other], pair: this.pairs.len() });
                }
            }
            this.pairs.push(([a, b], Part::default()));
            if this.crossings.len() >= BATCH {
                control.check()?;
                judge_pairs(simd, this, ceiling, &mut best);
            }
        }
    }
    judge_pairs(simd, this, ceiling, &mut best);
    Ok(best)
}

/// Finishes the waiting pairs, and improves `best` by them.
#[simd]
fn judge_pairs<S: Simd>(simd: S, this: &mut Tests, ceiling: f64, best: &mut Option<Winner>) {
    for some in this.crossings.chunks(TOGETHER) {
        let mut starts = [[0; 2]; TOGETHER];
        for (i, start) in starts.iter_mut().enumerate() {
            *start = some[i.min(some.len() - 1)].quads;
        }
        let parts = this.formula.count_crossings(simd, &this.masks, starts);
        for (crossing, part) in some.iter().zip(parts) {
            this.pairs[crossing.pair].1 += part;
        }
    }
    let statistic_of = |pair: usize| this.formula.statistic(this.pairs[pair].1);
    let ceiling = best.map_or(ceiling, |best| best.log_p);
    let found = this.p_values.most_significant(this.pairs.len(), statistic_of, ceiling);
    if let Some((pair, statistic, log_p)) = found {
        *best = Some(Winner { slots: this.pairs[pair].0, statistic, log_p });
    }
    this.pairs.clear();
    this.crossings.clear();
}
