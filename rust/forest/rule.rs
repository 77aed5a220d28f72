//! Picking the column that a node splits, or deciding that the node is a leaf.
//!
//! The paper's rule looks at the drawn columns alone. Ours takes a drawn column that is clearly
//! related to the target. Failing that it looks further, so that an unlucky draw neither ends the
//! node nor wastes it on noise: at all columns, at those that won above, and at pairs.
//!
//! Tests miss weak effects in few rows, yet the mean of many trees gains from following them. So
//! unless the target looks like noise, a node that shows nothing is still split, and small nodes
//! below it are *twigs*, which are split without tests.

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
/// A node of fewer rows is a twig, unless a clear test split its parent.
const TWIG_ROWS: usize = 128;
/// A node of fewer rows can hardly pass a test, and is always a twig.
const TEST_ROWS: usize = 24;
/// A twig draws at most so many columns. More cost time, and predict no better.
const TWIG_COLUMNS: usize = 3;
/// No node is split that holds less than this share of the table. That matters only from 200,000
/// rows, where the smallest nodes would take most of the memory.
const LEAST_SHARE: f64 = 3e-5;
/// From this many independent rows, four to a cell, a node seeks the most significant pair.
const PAIR_ROWS: f64 = 64.0;
/// Quartiles and missing values cross in this many cells. Pairs with more, which have many levels,
/// are tested only where each cell can expect `ROWS_A_CELL`.
const NUMERIC_CELLS: usize = 25;
const ROWS_A_CELL: usize = 4;

/// What the nodes above a node have found.
#[derive(Clone, Copy, Default)]
pub struct Lead {
    /// The columns of the last clear test; a single column stands twice.
    columns: Option<[usize; 2]>,
    /// Whether the parent was split although no test was clear.
    is_cold: bool,
}

impl Lead {
    fn clear(columns: [usize; 2]) -> Self {
        Self { columns: Some(columns), is_cold: false }
    }
}

pub struct Splitter<'a> {
    settings: &'a Settings,
    cutter: Cutter<'a>,
    tests: Tests,
    screen: Screen<'a>,
    ceilings: Ceilings,
    least_rows: usize,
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
            least_rows: (LEAST_SHARE * training.rows() as f64) as usize,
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
        let best = if self.settings.rule == Rule::Cart {
            self.cutter.drawn.draw(simd, node.rows, self.settings.max_features, rng);
            let mut best = Candidate::NONE;
            for slot in 0..self.count() {
                best = best.or_better(best_cut(simd, &mut self.cutter, node, slot));
            }
            best
        } else if survey.grows_on() && self.is_too_small(node, survey) {
            Candidate::NONE
        } else if survey.grows_on() && is_twig(node, lead, survey) {
            self.cut_twig(simd, node, rng)
        } else {
            // Where no screen makes up for an unlucky draw, a small table can afford a second.
            let draws = if survey.is_small && !survey.has_signal { 2 } else { 1 };
            let count = self.settings.max_features.saturating_mul(draws);
            self.cutter.drawn.draw(simd, node.rows, count, rng);
            self.tests.start(node.runs);
            test_singles(simd, &mut self.tests, &self.cutter.drawn, node.runs);
            let site = &mut Site { node, lead, survey, control };
            match self.settings.as_published {
                true => cut_as_published(simd, self, site)?,
                false => self.cut_refined(simd, site, rng)?,
            }
        };
        Ok(if best.exists() { Some(self.cutter.settle(simd, node, best)) } else { None })
    }

    /// Whether the node is a sliver of the table, or not even a perfect cut could be significant.
    /// Such a cut's chi-square is the number of rows, and among three classes -ln p is half of that.
    #[inline(always)]
    fn is_too_small(&self, node: Node, survey: &Survey) -> bool {
        let copies = if survey.is_small { 1.0 } else { survey.copies };
        let rows = node.rows.len();
        rows < self.least_rows || 0.5 * rows as f64 <= -self.tests.p_values.log_alpha * copies
    }

    /// Takes the best of a few cuts of a few columns.
    #[inline(always)]
    fn cut_twig<S: Simd>(&mut self, simd: S, node: Node, rng: &mut impl Rng) -> Candidate {
        let count = self.settings.max_features.min(TWIG_COLUMNS);
        self.cutter.drawn.draw(simd, node.rows, count, rng);
        if self.count() == 0 {
            return Candidate::NONE;
        }
        let node = Node { is_twig: true, ..node };
        let first = best_cut(simd, &mut self.cutter, node, 0);
        self.with_rivals(simd, node, 0, first)
    }

    /// Improves the `best` cut of the column in `slot` by those of the drawn columns that offer
    /// about as many cuts. Gini favours columns with many cuts, so it only chooses among equals.
    #[inline(always)]
    fn with_rivals<S: Simd>(
        &mut self,
        simd: S,
        node: Node,
        slot: usize,
        mut best: Candidate,
    ) -> Candidate {
        for other in 0..self.count() {
            if other != slot && self.cutter.drawn.are_alike(slot, other) {
                best = best.or_better(best_cut(simd, &mut self.cutter, node, other));
            }
        }
        best
    }

    /// Tests overlook a thin tail, and in a small table no later node has the rows to find it.
    #[inline(always)]
    fn with_rivals_if_small<S: Simd>(
        &mut self,
        simd: S,
        site: &Site,
        slot: usize,
        best: Candidate,
    ) -> Candidate {
        if site.survey.is_small { self.with_rivals(simd, site.node, slot, best) } else { best }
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
                *site.lead = Lead::clear(self.columns_of(winner));
                return Ok(best);
            }
            single = self.significant_single();
        }

        let drawn = self.count();
        if survey.has_signal {
            let best = cut_screened(simd, self, site);
            if best.exists() {
                return Ok(best);
            }
        }

        let mut known_pair = 0..0;
        if let Some(lead) = site.lead.columns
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
        cut_unclear(simd, self, site, single, known_pair)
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
        let has_rows = rows as f64 >= PAIR_ROWS * site.survey.copies;
        let shows_nothing = single.is_none_or(|single| single.log_p > USUAL_LEVEL.ln());
        let slots = match self.settings.rule {
            Rule::Interaction if has_rows && shows_nothing => 0..self.count(),
            Rule::Interaction => known_pair,
            _ => 0..0,
        };
        PairSearch {
            slots,
            most_cells: NUMERIC_CELLS.max(rows / ROWS_A_CELL),
            ceiling: single.map_or(self.tests.p_values.log_alpha, |single| single.log_p),
        }
    }
}

/// In a small table every split counts, so its nodes are tested for as long as they can be.
#[inline(always)]
fn is_twig(node: Node, lead: &Lead, survey: &Survey) -> bool {
    let rows = node.rows.len();
    rows < TEST_ROWS || (rows < TWIG_ROWS && lead.is_cold && !survey.is_small)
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
                *site.lead = Lead::clear([column; 2]);
                return this.with_rivals_if_small(simd, site, slot, best);
            }
        }
    }
    Candidate::NONE
}

/// Cuts a clear pair or else the most significant column. `single` is the best significant column,
/// and `known_pair` covers a pair that was clear above the node or in the survey.
#[simd]
fn cut_unclear<S: Simd>(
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
                if single.is_none() && (pair.is_some() || site.survey.grows_on()) {
                    single = this.tests.best_single(0..this.count(), f64::INFINITY);
                }
                let Some(single) = single else {
                    return Ok(Candidate::NONE);
                };
                site.lead.is_cold = true;
                let best = this.try_cut(simd, site.node, single.slots[0]);
                this.with_rivals_if_small(simd, site, single.slots[0], best)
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
    *site.lead = Lead::clear(this.columns_of(pair));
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
