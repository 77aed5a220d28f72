//! Choosing a node's split: draw columns, pick one by the rule, and cut it.

use fearless_simd::prelude::*;

use fearless_simd_macros::simd;
use rand::Rng;

use super::bins::MISSING;
use super::bytes::{ByteSet, Bytes, SLACK};
use super::chi_square::{Tests, Winner};
use super::cut::{Scanner, Scored};
use super::levels::LevelOrder;
use super::node::{Node, Run, weigh};
use super::sample::below;
use super::settings::{Rule, Settings};
use super::training::Training;
use super::tree::Question;
use crate::{Control, Result};

/// A test is beyond chance if its p-value is below this, divided by the number of such tests.
const BEYOND_CHANCE: f64 = 0.01;
/// Rows are gathered in blocks whose bytes stay in the first-level cache.
const GATHER_ROWS: usize = 256;

/// A chosen split. The node's rows whose key is at most `cut` go left.
pub struct Choice<'a> {
    pub column: usize,
    pub question: Question,
    pub keys: Bytes<'a>,
    pub cut: u8,
}

/// A drawn column that varies within the node.
#[derive(Clone, Copy)]
struct Drawn {
    column: usize,
    /// Where its bytes begin in `Splitter::bytes`.
    start: usize,
    range: (u8, u8),
}

/// The best cut of one drawn column.
#[derive(Clone, Copy)]
struct Candidate {
    drawn: usize,
    scored: Scored,
    missing_left: bool,
    /// For a categorical column, the levels that go left.
    levels: ByteSet,
}

impl Candidate {
    const NONE: Self = Self {
        drawn: 0,
        scored: Scored::NONE,
        missing_left: false,
        levels: ByteSet([0; 4]),
    };

    #[inline(always)]
    fn exists(&self) -> bool {
        self.scored.merit() >= 0
    }

    #[inline(always)]
    fn or_better(self, other: Self) -> Self {
        if other.scored.merit() > self.scored.merit() {
            other
        } else {
            self
        }
    }
}

pub struct Splitter<'a> {
    training: &'a Training,
    settings: &'a Settings,
    /// All columns; the first `dealt` have been drawn at this node.
    deck: Vec<usize>,
    dealt: usize,
    drawn: Vec<Drawn>,
    bytes: Vec<u8>,
    /// A column's bytes in another order of bins.
    keys: Vec<u8>,
    tests: Tests,
    scanner: Scanner,
    order: LevelOrder,
}

impl<'a> Splitter<'a> {
    pub fn new(training: &'a Training, settings: &'a Settings) -> Self {
        // With two classes the ordinal gain is Gini's, and only it knows a cut's direction.
        let ordered = settings.ordinal || training.classes() == 2;
        Self {
            training,
            settings,
            deck: Vec::new(),
            dealt: 0,
            drawn: Vec::new(),
            bytes: Vec::new(),
            keys: Vec::new(),
            tests: Tests::new(settings.alpha, settings.ordinal),
            scanner: Scanner::new(training.classes(), ordered, settings.min_leaf),
            order: LevelOrder::default(),
        }
    }

    /// Prepares for a tree of `rows` rows, leaving no trace of earlier trees.
    pub fn reset(&mut self, rows: usize) {
        self.deck.clear();
        self.deck.extend(0..self.training.width());
        let columns = self.settings.max_features.min(self.deck.len());
        self.bytes
            .resize(columns * rows.next_multiple_of(16) + SLACK, 0);
        self.keys.resize(rows + SLACK, 0);
    }

    /// None if the node should be a leaf.
    #[inline(always)]
    pub fn choose<S: Simd>(
        &mut self,
        simd: S,
        node: Node,
        rng: &mut impl Rng,
        control: &Control,
    ) -> Result<Option<Choice<'_>>> {
        self.draw(simd, node, rng);
        let mut best = Candidate::NONE;
        if self.settings.rule == Rule::Cart {
            for drawn in 0..self.drawn.len() {
                best = best.or_better(best_cut(simd, self, node, drawn));
            }
        } else {
            best = self.choose_by_tests(simd, node, control)?;
        }
        Ok(if best.exists() {
            Some(self.settle(simd, node, best))
        } else {
            None
        })
    }

    /// Gathers the bytes of `max_features` random columns. Constant ones do not count.
    #[inline(always)]
    fn draw<S: Simd>(&mut self, simd: S, node: Node, rng: &mut impl Rng) {
        let (width, len) = (self.deck.len(), node.rows.len());
        let stride = len.next_multiple_of(16);
        self.drawn.clear();
        self.dealt = 0;
        while self.drawn.len() < self.settings.max_features && self.dealt < width {
            let wanted = (self.settings.max_features - self.drawn.len()).min(width - self.dealt);
            for card in self.dealt..self.dealt + wanted {
                self.deck.swap(card, card + below(width - card, rng));
            }
            let hand = &self.deck[self.dealt..][..wanted];
            let first = self.drawn.len();
            gather(
                self.training,
                node.rows,
                hand,
                &mut self.bytes[first * stride..],
                stride,
            );
            for (slot, &column) in (first..).zip(hand) {
                let from = slot * stride;
                let range = Bytes {
                    padded: &self.bytes[from..],
                    len,
                }
                .range(simd, 0);
                if range.0 < range.1 {
                    let start = self.drawn.len() * stride;
                    if start < from {
                        self.bytes.copy_within(from..from + len, start);
                    }
                    self.drawn.push(Drawn {
                        column,
                        start,
                        range,
                    });
                }
            }
            self.dealt += wanted;
        }
    }

    #[inline(always)]
    fn choose_by_tests<S: Simd>(
        &mut self,
        simd: S,
        node: Node,
        control: &Control,
    ) -> Result<Candidate> {
        self.tests.start(node.runs);
        for drawn in &self.drawn {
            let values = Bytes {
                padded: &self.bytes[drawn.start..],
                len: node.rows.len(),
            };
            match self.training.columns[drawn.column].categorical {
                true => self.tests.add_categorical(simd, values),
                false => self.tests.add_numeric(simd, values, drawn.range.1),
            }
        }
        let pairs = self.settings.rule == Rule::Interaction;
        while let Some(winner) = self.tests.run(simd, pairs, control)? {
            let [a, b] = winner.columns;
            let best = match a == b {
                true => best_cut(simd, self, node, a),
                false => self.cut_of_pair(simd, node, winner),
            };
            if best.exists() {
                return Ok(best);
            }
            // The leaf size or a constraint rules out every cut, so the runner-up gets its turn.
            self.tests.exclude(a);
            self.tests.exclude(b);
        }
        Ok(Candidate::NONE)
    }

    #[inline(always)]
    fn cut_of_pair<S: Simd>(&mut self, simd: S, node: Node, winner: Winner) -> Candidate {
        let [a, b] = winner.columns;
        if !self.settings.pair_by_gini {
            let own = [self.tests.single_log_p(a), self.tests.single_log_p(b)];
            let pairs = self.drawn.len() * (self.drawn.len() - 1) / 2;
            if winner.log_p > (BEYOND_CHANCE / pairs as f64).ln() {
                // Where the pair may have won by chance, Gini would favour the finer column.
                let (first, second) = if own[1] < own[0] { (b, a) } else { (a, b) };
                let best = best_cut(simd, self, node, first);
                return if best.exists() {
                    best
                } else {
                    best_cut(simd, self, node, second)
                };
            }
            if own[0].min(own[1]) > (BEYOND_CHANCE / 2.0).ln() {
                return look_ahead(simd, self, node, a, b)
                    .or_better(look_ahead(simd, self, node, b, a));
            }
        }
        best_cut(simd, self, node, a).or_better(best_cut(simd, self, node, b))
    }

    /// Turns the winning cut into a question that also places values unseen in this node.
    #[inline(always)]
    fn settle<S: Simd>(&mut self, simd: S, node: Node, best: Candidate) -> Choice<'_> {
        let Drawn {
            column,
            start,
            range,
        } = self.drawn[best.drawn];
        let len = node.rows.len();
        let values = Bytes {
            padded: &self.bytes[start..],
            len,
        };
        if self.training.columns[column].categorical {
            for (key, &level) in self.keys.iter_mut().zip(values.values()) {
                *key = u8::from(!best.levels.contains(level));
            }
            let keys = Bytes {
                padded: &self.keys,
                len,
            };
            let mut right = !best.levels;
            if left_is_larger(simd, keys, 0) {
                let seen = ByteSet::of(values.values());
                right = ByteSet(std::array::from_fn(|word| right.0[word] & seen.0[word]));
            }
            return Choice {
                column,
                question: Question::Among(right),
                keys,
                cut: 0,
            };
        }
        let keys = if best.missing_left {
            missing_first(simd, values, &mut self.keys)
        } else {
            values
        };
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
            MISSING => Question::Above {
                cut,
                missing_first: best.missing_left,
            },
            _ if left_is_larger(simd, keys, cut) => Question::Above {
                cut: cut + 1,
                missing_first: true,
            },
            _ => Question::Above {
                cut,
                missing_first: false,
            },
        };
        Choice {
            column,
            question,
            keys,
            cut,
        }
    }
}

#[inline(always)]
fn left_is_larger<S: Simd>(simd: S, keys: Bytes, cut: u8) -> bool {
    2 * keys.count_below(simd, [cut + 1])[0] > keys.len
}

/// Copies `columns` of `rows` into `out`, one column every `stride` bytes.
#[inline(always)]
fn gather(training: &Training, rows: &[u32], columns: &[usize], out: &mut [u8], stride: usize) {
    let width = training.width();
    for (block, rows) in rows.chunks(GATHER_ROWS).enumerate() {
        for (slot, &column) in columns.iter().enumerate() {
            let out = &mut out[slot * stride + block * GATHER_ROWS..][..rows.len()];
            let source = &training.bytes[column..];
            for (byte, &row) in out.iter_mut().zip(rows) {
                *byte = source[row as usize * width];
            }
        }
    }
}

/// Adds one with wrap-around, which makes a missing value the lowest byte.
#[inline(always)]
fn missing_first<'k, S: Simd>(simd: S, values: Bytes, keys: &'k mut [u8]) -> Bytes<'k> {
    for at in (0..values.len).step_by(64) {
        (values.load(simd, at) + 1).store_slice(&mut keys[at..at + 64]);
    }
    Bytes {
        padded: keys,
        len: values.len,
    }
}

#[simd]
fn best_cut<S: Simd>(simd: S, this: &mut Splitter, node: Node, drawn: usize) -> Candidate {
    let Drawn {
        column,
        start,
        range,
    } = this.drawn[drawn];
    let (column, len) = (this.training.columns[column], node.rows.len());
    let values = Bytes {
        padded: &this.bytes[start..],
        len,
    };
    let mut best = Candidate {
        drawn,
        ..Candidate::NONE
    };
    if column.categorical {
        this.order
            .rank(node, values.values(), this.settings.ordinal, &mut this.keys);
        let (ranks, last) = (
            Bytes {
                padded: &this.keys,
                len,
            },
            this.order.levels.len() - 1,
        );
        best.scored = this.scanner.best(simd, node, ranks, (0, last as u8), 0);
        for &level in this
            .order
            .levels
            .iter()
            .take(usize::from(best.scored.cut()) + 1)
        {
            best.levels.insert(level);
        }
        return best;
    }
    best.scored = this
        .scanner
        .best(simd, node, values, range, column.direction);
    if range.1 == MISSING {
        let keys = missing_first(simd, values, &mut this.keys);
        let scored = this
            .scanner
            .best(simd, node, keys, keys.range(simd, 0), column.direction);
        best = best.or_better(Candidate {
            scored,
            missing_left: true,
            ..best
        });
    }
    best
}

/// The cut of column `drawn` that gains most within one bin of column `other`. In a pure
/// interaction no cut gains anything until the other column is split too (Loh 2009).
#[simd]
fn look_ahead<S: Simd>(
    simd: S,
    this: &mut Splitter,
    node: Node,
    drawn: usize,
    other: usize,
) -> Candidate {
    let bins: Vec<Vec<usize>> = this.tests.bins(other).map(Iterator::collect).collect();
    let mut weights = vec![0.0; node.rows.len() + SLACK];
    let mut runs: Vec<Run> = node.runs.to_vec();
    let mut best = Candidate::NONE;
    for rows in bins.iter().filter(|rows| !rows.is_empty()) {
        weights.fill(0.0);
        rows.iter()
            .for_each(|&row| weights[row] = node.weights[row]);
        weigh(simd, &mut runs, &weights);
        let within = Node {
            rows: node.rows,
            weights: &weights,
            runs: &runs,
        };
        best = best.or_better(best_cut(simd, this, within, drawn));
    }
    best
}
