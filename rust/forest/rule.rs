//! Picking the column that a node splits, or deciding that the node is a leaf.
//!
//! The paper's rule looks at the drawn columns alone. Ours takes a drawn column that is clearly
//! related to the target. Failing that it looks further, so that an unlucky draw neither ends the
//! node nor wastes it on noise: at all columns, at those that won above, and at pairs.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use rand::Rng;

use super::chi_square::{PairSearch, Tests, Winner, best_pair, test_singles};
use super::node::Node;
use super::sample::below;
use super::screen::{Screen, screen};
use super::settings::{Rule, Settings};
use super::split::{Candidate, Choice, Cutter, best_cut, look_ahead};
use super::survey::{BEYOND_CHANCE, Survey};
use super::training_set::TrainingSet;
use crate::{Control, Result};

/// However lax `alpha` is, a column must pass this level to spare the node its pair tests.
const USUAL_LEVEL: f64 = 0.05;
/// From this many rows, a node whose draw shows nothing clear screens all columns at once. A
/// smaller one does so only to avoid becoming a leaf, since such nodes are many and gain little.
const SCREEN_FIRST_ROWS: usize = 48;
/// A node of fewer rows can hardly pass a screen.
const SCREEN_ROWS: usize = 12;
/// A node of fewer rows leaves most cells of a pair empty, and tests none.
const PAIR_ROWS: usize = 12;
/// From this many independent rows, four to a cell, a node seeks the most significant pair. In a
/// smaller one a pair is seldom clear, so it asks only whether any pair is significant.
const CLEAR_PAIR_ROWS: f64 = 64.0;
/// A smaller node asks that of the pairs of so many columns, which nearly always hold one.
const SMALL_NODE_COLUMNS: usize = 10;
/// Quartiles and missing values cross in this many cells. Pairs with more, which have many levels,
/// are tested only where each cell can expect `ROWS_A_CELL`.
const NUMERIC_CELLS: usize = 25;
const ROWS_A_CELL: usize = 4;

/// The columns of the last clear test above a node; a single column stands twice.
pub type Lead = Option<[usize; 2]>;

pub struct Splitter<'a> {
    settings: &'a Settings,
    cutter: Cutter<'a>,
    tests: Tests,
    screen: Screen<'a>,
    ceilings: Ceilings,
}

/// The ln p below which the best of each kind of test counts, allowing for how many there are.
struct Ceilings {
    clear_single: f64,
    clear_pair: f64,
    /// For one column of a clear pair to matter on its own.
    alone: f64,
    screened: f64,
}

/// The node that is being split, and what is known of it from outside.
struct Site<'a> {
    node: Node<'a>,
    lead: &'a mut Lead,
    survey: &'a Survey,
    control: &'a Control,
}

impl<'a> Splitter<'a> {
    pub fn new(training: &'a TrainingSet, settings: &'a Settings) -> Self {
        let screen = Screen::new(training, settings.ordinal);
        let drawn = settings.max_features.min(training.width()) as f64;
        Self {
            settings,
            cutter: Cutter::new(training, settings),
            tests: Tests::new(settings.alpha, settings.ordinal),
            ceilings: Ceilings {
                clear_single: (settings.alpha.min(USUAL_LEVEL) / drawn).ln(),
                clear_pair: (BEYOND_CHANCE / (drawn * (drawn + 1.0) / 2.0)).ln(),
                alone: (BEYOND_CHANCE / 2.0).ln(),
                screened: (settings.alpha / screen.tests() as f64).ln(),
            },
            screen,
        }
    }

    /// Prepares for a tree of `rows` rows, leaving no trace of earlier trees.
    pub fn reset(&mut self, rows: usize) {
        self.cutter.reset(rows);
    }

    /// None if the node should be a leaf. `lead` is updated for the nodes below.
    #[inline(always)]
    pub fn choose<S: Simd>(
        &mut self,
        simd: S,
        node: Node,
        lead: &mut Lead,
        survey: &Survey,
        rng: &mut impl Rng,
        control: &Control,
    ) -> Result<Option<Choice<'_>>> {
        self.cutter.drawn.draw(simd, node.rows, self.settings.max_features, rng);
        let mut best = Candidate::NONE;
        if self.settings.rule == Rule::Cart {
            for slot in 0..self.count() {
                best = best.or_better(best_cut(simd, &mut self.cutter, node, slot));
            }
        } else {
            self.tests.start(node.runs);
            test_singles(simd, &mut self.tests, &self.cutter.drawn, node.runs);
            let site = &mut Site { node, lead, survey, control };
            best = match self.settings.as_published {
                true => cut_as_published(simd, self, site)?,
                false => self.cut_refined(simd, site, rng)?,
            };
        }
        Ok(if best.exists() { Some(self.cutter.settle(simd, node, best)) } else { None })
    }

    #[inline(always)]
    fn cut_refined<S: Simd>(
        &mut self,
        simd: S,
        site: &mut Site,
        rng: &mut impl Rng,
    ) -> Result<Candidate> {
        let Site { node, survey, .. } = *site;
        let mut single = self.significant_single();
        while let Some(winner) = single
            && self.is_clear(winner, self.ceilings.clear_single, site)
        {
            let best = self.try_cut(simd, node, winner.slots[0]);
            if best.exists() {
                *site.lead = Some(self.columns_of(winner));
                return Ok(best);
            }
            single = self.significant_single();
        }

        let screens = survey.has_signal && node.rows.len() >= SCREEN_ROWS;
        let screens_first = screens && node.rows.len() >= SCREEN_FIRST_ROWS;
        let drawn = self.count();
        if screens_first {
            let best = cut_screened(simd, self, site);
            if best.exists() {
                return Ok(best);
            }
        }

        let mut known_pair = 0..0;
        if let Some(lead) = *site.lead
            && self.settings.alpha < 1.0
        {
            known_pair = self.add(simd, node, lead);
        }
        if !survey.pairs.is_empty() {
            known_pair = self.add(simd, node, survey.pairs[below(survey.pairs.len(), rng)]);
        }
        if self.count() > drawn {
            test_singles(simd, &mut self.tests, &self.cutter.drawn, node.runs);
            single = self.significant_single();
        }
        let best = cut_significant(simd, self, site, single, known_pair)?;
        let screens_last = screens && !screens_first && !best.exists();
        Ok(if screens_last { cut_screened(simd, self, site) } else { best })
    }

    #[inline(always)]
    fn count(&self) -> usize {
        self.cutter.drawn.columns.len()
    }

    #[inline(always)]
    fn columns_of(&self, winner: Winner) -> [usize; 2] {
        winner.slots.map(|slot| self.cutter.drawn.columns[slot].column)
    }

    #[inline(always)]
    fn significant_single(&mut self) -> Option<Winner> {
        self.tests.best_single(0..self.count(), self.tests.p_values.log_alpha)
    }

    /// Whether ln p stays below `ceiling` once a group's near copies count as one row.
    #[inline(always)]
    fn is_clear(&mut self, winner: Winner, ceiling: f64, site: &Site) -> bool {
        let copies = site.survey.copies;
        winner.log_p < ceiling
            && (copies == 1.0
                || self.tests.p_values.log_p(winner.statistic.deflated(copies), ceiling) < ceiling)
    }

    /// Draws two given columns too. Returns the slots that a search for their pair must cover.
    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, node: Node, [a, b]: [usize; 2]) -> Range<usize> {
        let a = self.cutter.drawn.slot_of(simd, node.rows, a);
        let b = self.cutter.drawn.slot_of(simd, node.rows, b);
        a.zip(b).filter(|(a, b)| a != b).map_or(0..0, |(a, b)| a.max(b)..a.max(b) + 1)
    }

    /// A column's best cut. If the leaf size or a constraint rules out every cut, the column is
    /// excluded, so that the runner-up gets its turn.
    #[inline(always)]
    fn try_cut<S: Simd>(&mut self, simd: S, node: Node, slot: usize) -> Candidate {
        let best = best_cut(simd, &mut self.cutter, node, slot);
        if !best.exists() {
            self.tests.exclude(slot);
        }
        best
    }

    /// The pairs that are worth testing, given the best significant column, if any.
    #[inline(always)]
    fn pair_search(
        &self,
        site: &Site,
        single: Option<Winner>,
        known_pair: Range<usize>,
    ) -> PairSearch {
        let rows = site.node.rows.len();
        let may_be_clear = rows as f64 >= CLEAR_PAIR_ROWS * site.survey.copies;
        let slots = match single {
            _ if self.settings.rule != Rule::Interaction || rows < PAIR_ROWS => 0..0,
            None if may_be_clear => 0..self.count(),
            None => 0..self.count().min(SMALL_NODE_COLUMNS),
            Some(single) if may_be_clear && single.log_p > USUAL_LEVEL.ln() => 0..self.count(),
            Some(_) => known_pair,
        };
        PairSearch {
            slots,
            most_cells: NUMERIC_CELLS.max(rows / ROWS_A_CELL),
            ceiling: single.map_or(self.tests.p_values.log_alpha, |single| single.log_p),
            any_will_do: single.is_none() && !may_be_clear,
        }
    }
}

/// The paper's rule: the most significant column or pair of the draw gets its best Gini cut.
#[simd]
fn cut_as_published<S: Simd>(simd: S, this: &mut Splitter, site: &Site) -> Result<Candidate> {
    loop {
        let single = this.significant_single();
        let search = PairSearch {
            slots: if this.settings.rule == Rule::Interaction { 0..this.count() } else { 0..0 },
            most_cells: usize::MAX,
            ceiling: single.map_or(this.tests.p_values.log_alpha, |single| single.log_p),
            any_will_do: false,
        };
        let pair = best_pair(simd, &mut this.tests, &this.cutter.drawn, search, site.control)?;
        let Some(Winner { slots: [a, b], .. }) = pair.or(single) else {
            return Ok(Candidate::NONE);
        };
        let mut best = this.try_cut(simd, site.node, a);
        if a != b {
            best = best.or_better(this.try_cut(simd, site.node, b));
        }
        if best.exists() {
            return Ok(best);
        }
    }
}

/// Screens all columns, and cuts the best of those that are significant among so many.
#[simd]
fn cut_screened<S: Simd>(simd: S, this: &mut Splitter, site: &mut Site) -> Candidate {
    let (node, ceiling) = (site.node, this.ceilings.screened);
    screen(simd, &mut this.screen, node.rows, node.runs);
    while let Some(column) = this.screen.take_best(simd, &mut this.tests.p_values, 1.0, ceiling) {
        if let Some(slot) = this.cutter.drawn.slot_of(simd, node.rows, column) {
            let best = best_cut(simd, &mut this.cutter, node, slot);
            if best.exists() {
                *site.lead = Some([column; 2]);
                return best;
            }
        }
    }
    Candidate::NONE
}

/// Cuts a clear pair or else, if any test is significant, the most significant column. `single`
/// is the best significant column, and `known_pair` covers a pair that was clear above the node or in the survey.
#[simd]
fn cut_significant<S: Simd>(
    simd: S,
    this: &mut Splitter,
    site: &mut Site,
    mut single: Option<Winner>,
    known_pair: Range<usize>,
) -> Result<Candidate> {
    loop {
        let search = this.pair_search(site, single, known_pair.clone());
        let pair = best_pair(simd, &mut this.tests, &this.cutter.drawn, search, site.control)?;
        let best = match pair {
            Some(pair) if this.is_clear(pair, this.ceilings.clear_pair, site) => {
                cut_pair(simd, this, site, pair)
            }
            _ => {
                // A pair may have won by chance, and then Gini would favour the finer column.
                if pair.is_some() && single.is_none() {
                    single = this.tests.best_single(0..this.count(), f64::INFINITY);
                }
                let Some(single) = single else {
                    return Ok(Candidate::NONE);
                };
                this.try_cut(simd, site.node, single.slots[0])
            }
        };
        if best.exists() {
            return Ok(best);
        }
        single = this.significant_single();
    }
}

/// Cuts one column of a clear pair, looking a level further if they matter only together.
#[simd]
fn cut_pair<S: Simd>(simd: S, this: &mut Splitter, site: &mut Site, pair: Winner) -> Candidate {
    let (node, [a, b]) = (site.node, pair.slots);
    *site.lead = Some(this.columns_of(pair));
    let matters_alone = [a, b].into_iter().any(|slot| {
        let single = this.tests.best_single(slot..slot + 1, f64::INFINITY);
        single.is_some_and(|single| this.is_clear(single, this.ceilings.alone, site))
    });
    if matters_alone {
        return this.try_cut(simd, node, a).or_better(this.try_cut(simd, node, b));
    }
    let mut best = Candidate::NONE;
    for (slot, other) in [(a, b), (b, a)] {
        let cut = look_ahead(simd, &mut this.cutter, &this.tests.masks, node, slot, other);
        if !cut.exists() {
            this.tests.exclude(slot);
        }
        best = best.or_better(cut);
    }
    best
}
