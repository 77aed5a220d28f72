//! Growing one tree, always at the leaf whose cut gains the most.

use std::ops::Range;

use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::bins::Bins;
use super::cut::{Cut, Rules, Scanner};
use super::fit::Settings;
use super::histogram::{Histogram, Sums};
use crate::forest::Arrays;
use crate::simd::{self, vectorized};

/// A smaller gain is rounding noise.
const LEAST_GAIN: f32 = 1e-6;

struct Leaf {
    /// Its part of `Grower::rows`.
    rows: Range<usize>,
    total: Sums,
    rules: Rules,
    /// Where in `Arrays::children` its parent names it. The root has no parent.
    slot: Option<usize>,
    plan: Option<Plan>,
}

/// How a leaf would best be split.
struct Plan {
    column: usize,
    cut: Cut,
    histogram: Histogram,
}

impl Leaf {
    fn step(&self) -> f32 {
        self.rules.step(self.total.gradient(), self.total.curvature())
    }
}

/// The state of one booster between its trees.
pub struct Grower<'a> {
    bins: &'a Bins,
    directions: &'a [i8],
    settings: &'a Settings,
    rng: Xoshiro256PlusPlus,
    scanner: Scanner,
    /// The columns that the current tree drew.
    columns: Vec<usize>,
    /// The training rows, with each leaf's together.
    rows: Vec<u32>,
    spare_rows: Vec<u32>,
}

impl<'a> Grower<'a> {
    pub fn new(
        bins: &'a Bins,
        directions: &'a [i8],
        settings: &'a Settings,
        rng: Xoshiro256PlusPlus,
    ) -> Self {
        let (columns, rows, spare_rows) = Default::default();
        Self { bins, directions, settings, rng, scanner: Scanner::new(), columns, rows, spare_rows }
    }

    /// Appends a tree to `trees`, and adds its leaves' values to the rows' `scores`.
    pub fn grow(&mut self, derivatives: &[Sums], scores: &mut [f32], trees: &mut Arrays) {
        let mut leaves = vec![self.root(derivatives)];
        let mut splits = 0;
        while let Some((place, plan)) = take_best_plan(&mut leaves) {
            let parent = leaves.remove(place);
            if let Some(slot) = parent.slot {
                trees.children[slot] = splits;
            }
            let mut sides = self.split(&parent, &plan, trees);
            splits += 1;
            if leaves.len() + 2 >= self.settings.max_leaves {
                leaves.extend(sides);
                break;
            }
            self.plan_both(&mut sides, plan.histogram, derivatives);
            leaves.extend(sides);
        }
        trees.split_counts.push(splits as u32);
        for (number, leaf) in leaves.iter().enumerate() {
            if let Some(slot) = leaf.slot {
                trees.children[slot] = !(number as i32);
            }
            let value = self.settings.learning_rate * leaf.step();
            self.rows[leaf.rows.clone()].iter().for_each(|&row| scores[row as usize] += value);
            trees.values.push(value);
            trees.covers.push(leaf.rows.len() as f32);
        }
    }

    /// Draws the tree's columns, and plans its first split.
    fn root(&mut self, derivatives: &[Sums]) -> Leaf {
        let Settings { min_leaf, l2, tree_columns, .. } = *self.settings;
        let mut all: Vec<usize> = (0..self.directions.len()).collect();
        self.columns = all.partial_shuffle(&mut self.rng, tree_columns).0.to_vec();
        self.rows.clear();
        self.rows.extend(0..derivatives.len() as u32);
        let histogram = Histogram::new(self.bins, &self.columns, &self.rows, derivatives);
        let total = histogram.column(0).iter().fold(Sums::default(), |sum, &bin| sum + bin);
        let rules = Rules { min_leaf: min_leaf as f32, l2, low: f32::MIN, high: f32::MAX };
        let mut root = Leaf { rows: 0..self.rows.len(), total, rules, slot: None, plan: None };
        root.plan = self.plan(&root, histogram);
        root
    }

    /// Records the planned split in `trees`, and returns its two sides.
    fn split(&mut self, parent: &Leaf, plan: &Plan, trees: &mut Arrays) -> [Leaf; 2] {
        let Plan { column, cut, .. } = *plan;
        let middle = self.partition(parent.rows.clone(), column, cut);
        let slot = trees.children.len();
        trees.children.extend([0, 0]);
        trees.columns.push(column as u16);
        trees.kinds.push(cut.missing_left.into());
        trees.left_bins.push(cut.left_bins);
        let side = |rows, total, slot| Leaf { rows, total, rules: parent.rules, slot, plan: None };
        let mut left = side(parent.rows.start..middle, cut.left, Some(slot));
        let mut right = side(middle..parent.rows.end, parent.total - cut.left, Some(slot + 1));
        // No leaf below may cross the sides' midpoint, so that their order holds for every row.
        let midpoint = f32::midpoint(left.step(), right.step());
        match self.directions[column] {
            0 => {}
            1.. => (left.rules.high, right.rules.low) = (midpoint, midpoint),
            _ => (left.rules.low, right.rules.high) = (midpoint, midpoint),
        }
        [left, right]
    }

    /// Moves the rows that go left to the front, keeping their order. Returns where they end.
    fn partition(&mut self, range: Range<usize>, column: usize, cut: Cut) -> usize {
        let (bytes, missing) = (self.bins.column(column), self.bins.observed as u8);
        let rows = &mut self.rows[range.clone()];
        self.spare_rows.resize(self.spare_rows.len().max(rows.len()), 0);
        let mut lefts = 0;
        for at in 0..rows.len() {
            let row = rows[at];
            let byte = bytes[row as usize];
            // Writing to both sides spares a branch that cannot be predicted.
            rows[lefts] = row;
            self.spare_rows[at - lefts] = row;
            lefts += usize::from((byte < cut.left_bins) | (cut.missing_left & (byte == missing)));
        }
        let rights = rows.len() - lefts;
        rows[lefts..].copy_from_slice(&self.spare_rows[..rights]);
        range.start + lefts
    }

    /// Plans both sides of a split. Only the smaller is summed: the other is what remains.
    fn plan_both(&mut self, sides: &mut [Leaf; 2], mut remainder: Histogram, derivatives: &[Sums]) {
        let [left, right] = sides;
        let (small, large) =
            if left.rows.len() <= right.rows.len() { (left, right) } else { (right, left) };
        if large.rows.len() < 2 * self.settings.min_leaf {
            return;
        }
        let rows = &self.rows[small.rows.clone()];
        let histogram = Histogram::new(self.bins, &self.columns, rows, derivatives);
        remainder.subtract(&histogram);
        small.plan = self.plan(small, histogram);
        large.plan = self.plan(large, remainder);
    }

    /// The best cut among columns that the leaf draws from the tree's.
    fn plan(&mut self, leaf: &Leaf, histogram: Histogram) -> Option<Plan> {
        if leaf.rows.len() < 2 * self.settings.min_leaf {
            return None;
        }
        let mut places: Vec<usize> = (0..self.columns.len()).collect();
        let drawn = places.partial_shuffle(&mut self.rng, self.settings.node_columns).0;
        let mut best: Option<(usize, Cut)> = None;
        vectorized!(simd::arch(), |_simd| {
            for &place in drawn.iter() {
                let (column, bins) = (self.columns[place], histogram.column(place));
                let least = best.map_or(LEAST_GAIN, |(_, cut)| cut.gain);
                let direction = self.directions[column];
                let cut = self.scanner.best(bins, leaf.total, direction, leaf.rules, least);
                best = cut.map(|cut| (column, cut)).or(best);
            }
        });
        best.map(|(column, cut)| Plan { column, cut, histogram })
    }
}

/// Takes the plan with the largest gain, and says whose it was.
fn take_best_plan(leaves: &mut [Leaf]) -> Option<(usize, Plan)> {
    let gain = |leaf: &Leaf| leaf.plan.as_ref().map_or(0.0, |plan| plan.cut.gain);
    let place = (0..leaves.len()).max_by(|&a, &b| gain(&leaves[a]).total_cmp(&gain(&leaves[b])))?;
    Some((place, leaves[place].plan.take()?))
}
