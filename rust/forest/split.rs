//! Choosing a node's split: draw columns, pick one by the rule, and cut it.

use fearless_simd::prelude::*;

use fearless_simd_macros::simd;
use rand::Rng;

use super::bins::MISSING;
use super::bytes::{ByteSet, Bytes, SLACK};
use super::chi_square::Tests;
use super::cut::{Scanner, Scored};
use super::drawn::{DrawnColumn, DrawnColumns};
use super::levels::LevelOrder;
use super::node::{Node, Run, weigh};
use super::settings::{Rule, Settings};
use super::training_set::TrainingSet;
use super::tree::Question;
use crate::{Control, Result};

/// A test is beyond chance if its p-value is below this, divided by the number of such tests.
const BEYOND_CHANCE: f64 = 0.01;

/// The columns of a test; a single column stands twice.
pub type Lead = Option<[usize; 2]>;

/// A chosen split. The node's rows whose key is at most `cut` go left.
pub struct Choice<'a> {
    pub column: usize,
    pub question: Question,
    pub keys: Bytes<'a>,
    pub cut: u8,
}

/// The best cut of one drawn column.
#[derive(Clone, Copy)]
struct Candidate {
    slot: usize,
    scored: Scored,
    missing_left: bool,
    /// For a categorical column, the levels that go left.
    levels: ByteSet,
}

impl Candidate {
    const NONE: Self =
        Self { slot: 0, scored: Scored::NONE, missing_left: false, levels: ByteSet([0; 4]) };

    #[inline(always)]
    fn exists(&self) -> bool {
        self.scored.merit() >= 0
    }

    #[inline(always)]
    fn or_better(self, other: Self) -> Self {
        if other.scored.merit() > self.scored.merit() { other } else { self }
    }
}

pub struct Splitter<'a> {
    training: &'a TrainingSet,
    settings: &'a Settings,
    drawn: DrawnColumns,
    /// A column's bytes in another order of bins.
    keys: Vec<u8>,
    tests: Tests,
    scanner: Scanner,
    order: LevelOrder,
}

impl<'a> Splitter<'a> {
    pub fn new(training: &'a TrainingSet, settings: &'a Settings) -> Self {
        // With two classes the ordinal gain is Gini's, and only it knows a cut's direction.
        let ordered = settings.ordinal || training.classes() == 2;
        Self {
            training,
            settings,
            drawn: DrawnColumns::default(),
            keys: Vec::new(),
            tests: Tests::new(settings.alpha, settings.ordinal),
            scanner: Scanner::new(training.classes(), ordered, settings.min_leaf),
            order: LevelOrder::default(),
        }
    }

    /// Prepares for a tree of `rows` rows, leaving no trace of earlier trees.
    pub fn reset(&mut self, rows: usize) {
        self.drawn.reset(self.training.width(), self.settings.max_features + 2, rows);
        self.keys.resize(rows + SLACK, 0);
    }

    /// None if the node should be a leaf. `lead` is the last test above this node that was
    /// beyond chance, and is updated for the nodes below.
    #[inline(always)]
    pub fn choose<S: Simd>(
        &mut self,
        simd: S,
        node: Node,
        lead: &mut Lead,
        rng: &mut impl Rng,
        control: &Control,
    ) -> Result<Option<Choice<'_>>> {
        self.drawn.draw(simd, self.training, node.rows, self.settings.max_features, rng);
        let mut best = Candidate::NONE;
        if self.settings.rule == Rule::Cart {
            for slot in 0..self.drawn.columns.len() {
                best = best.or_better(best_cut(simd, self, node, slot));
            }
        } else {
            self.tests.start(node.runs);
            best = choose_by_tests(simd, self, node, lead, control)?;
            // An unlucky draw must not end a branch whose signal is known to lie in other columns.
            if !best.exists() && self.add_lead(simd, node, *lead) {
                best = choose_by_tests(simd, self, node, lead, control)?;
            }
        }
        Ok(if best.exists() { Some(self.settle(simd, node, best)) } else { None })
    }

    /// Adds the lead's columns to those drawn, and tells whether any was new.
    #[inline(always)]
    fn add_lead<S: Simd>(&mut self, simd: S, node: Node, lead: Lead) -> bool {
        let before = self.drawn.columns.len();
        for column in lead.into_iter().flatten() {
            if self.drawn.columns.iter().all(|drawn| drawn.column != column) {
                self.drawn.add(simd, self.training, node.rows, &[column]);
            }
        }
        self.drawn.columns.len() > before
    }

    /// Turns the winning cut into a question that also places values unseen in this node.
    #[inline(always)]
    fn settle<S: Simd>(&mut self, simd: S, node: Node, best: Candidate) -> Choice<'_> {
        let DrawnColumn { column, kind, range } = self.drawn.columns[best.slot];
        let (values, len) = (self.drawn.bytes(best.slot), node.rows.len());
        if kind.categorical {
            for (key, &level) in self.keys.iter_mut().zip(values.values()) {
                *key = u8::from(!best.levels.contains(level));
            }
            let keys = Bytes { padded: &self.keys, len };
            let mut right = !best.levels;
            if left_is_larger(simd, keys, 0) {
                let seen = ByteSet::of(values.values());
                right = ByteSet(std::array::from_fn(|word| right.0[word] & seen.0[word]));
            }
            return Choice { column, question: Question::Among(right), keys, cut: 0 };
        }
        let keys =
            if best.missing_left { missing_first(simd, values, &mut self.keys) } else { values };
        // Counting from just past the cut, with wrap-around, finds the nearest byte on each side.
        let past = best.scored.cut() + 1;
        let (to_next, to_last) = keys.range(simd, past.wrapping_neg());
        let (next, last) = (past + to_next, past.wrapping_add(to_last));
        let cut = match (last, next) {
            (_, MISSING) if !best.missing_left => MISSING - 1,
            (0, _) if best.missing_left => 0,
            _ => last.midpoint(next - 1),
        };
        let question = match range.1 {
            MISSING => Question::Above { cut, missing_first: best.missing_left },
            _ if left_is_larger(simd, keys, cut) => {
                Question::Above { cut: cut + 1, missing_first: true }
            }
            _ => Question::Above { cut, missing_first: false },
        };
        Choice { column, question, keys, cut }
    }
}

#[inline(always)]
fn left_is_larger<S: Simd>(simd: S, keys: Bytes, cut: u8) -> bool {
    2 * keys.count_below(simd, [cut + 1])[0] > keys.len
}

/// Tests the columns drawn since the last call, and cuts the winner.
#[simd]
fn choose_by_tests<S: Simd>(
    simd: S,
    this: &mut Splitter,
    node: Node,
    lead: &mut Lead,
    control: &Control,
) -> Result<Candidate> {
    let (first, count) = (this.tests.masks.columns.len(), this.drawn.columns.len());
    this.tests.masks.add(simd, &this.drawn);
    let pairs = this.settings.rule == Rule::Interaction;
    let tests = if pairs { count * (count + 1) / 2 } else { count };
    while let Some(mut winner) = this.tests.run(simd, first, pairs, control)? {
        let mut only_together = false;
        let is_pair = winner.columns[0] != winner.columns[1];
        if !this.settings.as_published {
            if winner.log_p < (BEYOND_CHANCE / tests as f64).ln() {
                *lead = Some(winner.columns.map(|slot| this.drawn.columns[slot].column));
                only_together = is_pair
                    && this.tests.best_single(winner.columns.into_iter()).log_p
                        > (BEYOND_CHANCE / 2.0).ln();
            } else if is_pair {
                // The pair may have won by chance, and then Gini would favour the finer column.
                winner = this.tests.best_single(0..count);
            }
        }
        let [a, b] = winner.columns;
        let best = if a == b {
            best_cut(simd, this, node, a)
        } else if only_together {
            look_ahead(simd, this, node, a, b).or_better(look_ahead(simd, this, node, b, a))
        } else {
            best_cut(simd, this, node, a).or_better(best_cut(simd, this, node, b))
        };
        if best.exists() {
            return Ok(best);
        }
        // The leaf size or a constraint rules out every cut, so the runner-up gets its turn.
        this.tests.exclude(a);
        this.tests.exclude(b);
    }
    Ok(Candidate::NONE)
}

/// Adds one with wrap-around, which makes a missing value the lowest byte.
#[inline(always)]
fn missing_first<'k, S: Simd>(simd: S, values: Bytes, keys: &'k mut [u8]) -> Bytes<'k> {
    for at in (0..values.len).step_by(64) {
        (values.load(simd, at) + 1).store_slice(&mut keys[at..at + 64]);
    }
    Bytes { padded: keys, len: values.len }
}

#[simd]
fn best_cut<S: Simd>(simd: S, this: &mut Splitter, node: Node, slot: usize) -> Candidate {
    let DrawnColumn { kind, range, .. } = this.drawn.columns[slot];
    let (values, len) = (this.drawn.bytes(slot), node.rows.len());
    let mut best = Candidate { slot, ..Candidate::NONE };
    if kind.categorical {
        this.order.rank(node, values.values(), this.settings.ordinal, &mut this.keys);
        let (ranks, last) = (Bytes { padded: &this.keys, len }, this.order.levels.len() - 1);
        best.scored = this.scanner.best(simd, node, ranks, (0, last as u8), 0);
        for &level in this.order.levels.iter().take(usize::from(best.scored.cut()) + 1) {
            best.levels.insert(level);
        }
        return best;
    }
    best.scored = this.scanner.best(simd, node, values, range, kind.direction);
    if range.1 == MISSING {
        let keys = missing_first(simd, values, &mut this.keys);
        let scored = this.scanner.best(simd, node, keys, keys.range(simd, 0), kind.direction);
        best = best.or_better(Candidate { scored, missing_left: true, ..best });
    }
    best
}

/// The cut of the column in `slot` that gains most within one bin of column `other`. In a pure
/// interaction no cut gains anything until the other column is split too (Loh 2009).
#[simd]
fn look_ahead<S: Simd>(
    simd: S,
    this: &mut Splitter,
    node: Node,
    slot: usize,
    other: usize,
) -> Candidate {
    let mut weights = vec![0.0; node.rows.len() + SLACK];
    let mut runs: Vec<Run> = node.runs.to_vec();
    let mut best = Candidate::NONE;
    for rows in this.tests.masks.rows_by_bin(other) {
        weights.fill(0.0);
        rows.iter().for_each(|&row| weights[row] = node.weights[row]);
        weigh(simd, &mut runs, &weights);
        let within = Node { rows: node.rows, weights: &weights, runs: &runs };
        best = best.or_better(best_cut(simd, this, within, slot));
    }
    best
}
