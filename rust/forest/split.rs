//! Finding the best cut of a drawn column, and turning it into a tree's question.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::bins::MISSING;
use super::bytes::{ByteSet, Bytes, SLACK};
use super::cut::{Scanner, Scored};
use super::drawn::{DrawnColumn, DrawnColumns};
use super::levels::LevelOrder;
use super::masks::Masks;
use super::node::{Node, Run, weigh};
use super::settings::Settings;
use super::training_set::TrainingSet;
use super::tree::Question;

/// A chosen split. The node's rows whose key is at most `cut` go left.
pub struct Choice<'a> {
    pub column: usize,
    pub question: Question,
    pub keys: Bytes<'a>,
    pub cut: u8,
}

/// The best cut of one drawn column.
#[derive(Clone, Copy)]
pub struct Candidate {
    slot: u16,
    scored: Scored,
    missing_left: bool,
    /// For a categorical column, the place in `Cutter::level_sets` of the levels that go left.
    levels: u32,
}

impl Candidate {
    pub const NONE: Self = Self { slot: 0, scored: Scored::NONE, missing_left: false, levels: 0 };

    #[inline(always)]
    pub fn exists(&self) -> bool {
        self.scored.merit() >= 0
    }

    #[inline(always)]
    pub fn or_better(self, other: Self) -> Self {
        std::hint::select_unpredictable(other.scored.merit() > self.scored.merit(), other, self)
    }
}

pub struct Cutter<'a> {
    pub drawn: DrawnColumns<'a>,
    ordinal: bool,
    /// A column's bytes in another order of bins.
    keys: Vec<u8>,
    scanner: Scanner,
    order: LevelOrder,
    /// Kept apart from the candidates since the last split, which are copied often.
    level_sets: Vec<ByteSet>,
}

impl<'a> Cutter<'a> {
    pub fn new(training: &'a TrainingSet, settings: &Settings) -> Self {
        // With two classes the ordinal gain is Gini's, and only it knows a cut's direction.
        let ordered = settings.ordinal || training.classes() == 2;
        Self {
            drawn: DrawnColumns::new(training),
            ordinal: settings.ordinal,
            keys: Vec::new(),
            scanner: Scanner::new(training.classes(), ordered, settings.min_leaf),
            order: LevelOrder::default(),
            level_sets: Vec::new(),
        }
    }

    /// Prepares for a tree of `rows` rows, leaving no trace of earlier trees.
    pub fn reset(&mut self, rows: usize) {
        self.drawn.reset();
        self.keys.resize(rows + SLACK, 0);
    }

    /// Turns the winning cut into a question that also places values unseen in this node.
    #[inline(always)]
    pub fn settle<S: Simd>(&mut self, simd: S, node: Node, best: Candidate) -> Choice<'_> {
        let DrawnColumn { column, kind, range } = self.drawn.columns[usize::from(best.slot)];
        let (values, len) = (self.drawn.bytes(best.slot.into()), node.rows.len());
        let left_levels = self.level_sets.get(best.levels as usize).copied().unwrap_or_default();
        self.level_sets.clear();
        if kind.categorical {
            for (key, &level) in self.keys.iter_mut().zip(values.values()) {
                *key = u8::from(!left_levels.contains(level));
            }
            let keys = Bytes { padded: &self.keys, len };
            let mut right = !left_levels;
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

/// Adds one with wrap-around, which makes a missing value the lowest byte.
#[inline(always)]
fn missing_first<'k, S: Simd>(simd: S, values: Bytes, keys: &'k mut [u8]) -> Bytes<'k> {
    for at in (0..values.len).step_by(64) {
        (values.load(simd, at) + 1).store_slice(&mut keys[at..at + 64]);
    }
    Bytes { padded: keys, len: values.len }
}

#[simd]
pub fn best_cut<S: Simd>(simd: S, this: &mut Cutter, node: Node, slot: usize) -> Candidate {
    let DrawnColumn { kind, range, .. } = this.drawn.columns[slot];
    let (values, len) = (this.drawn.bytes(slot), node.rows.len());
    let mut best = Candidate { slot: slot as u16, ..Candidate::NONE };
    if kind.categorical {
        this.order.rank(node, values.values(), this.ordinal, &mut this.keys);
        let (ranks, last) = (Bytes { padded: &this.keys, len }, this.order.levels.len() - 1);
        best.scored = this.scanner.best(simd, node, ranks, (0, last as u8), 0);
        let left = this.order.levels.iter().take(usize::from(best.scored.cut()) + 1);
        let mut levels = ByteSet::default();
        left.for_each(|&level| levels.insert(level));
        best.levels = this.level_sets.len() as u32;
        this.level_sets.push(levels);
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
pub fn look_ahead<S: Simd>(
    simd: S,
    this: &mut Cutter,
    masks: &Masks,
    node: Node,
    slot: usize,
    other: usize,
) -> Candidate {
    let mut weights = vec![0.0; node.rows.len() + SLACK];
    let mut runs: Vec<Run> = node.runs.to_vec();
    let mut best = Candidate::NONE;
    for bin in masks.bins_of(other) {
        if !masks.keep_weights(simd, bin, node.weights, &mut weights) {
            continue;
        }
        weigh(simd, &mut runs, &weights);
        let within = Node { weights: &weights, runs: &runs, is_weighted: true, ..node };
        best = best.or_better(best_cut(simd, this, within, slot));
    }
    best
}
