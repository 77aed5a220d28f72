//! Out-of-bag permutation importance, of columns or of groups of columns.
//!
//! A row is followed down once. A shuffled copy of it branches off only where the shuffled
//! value first goes the other way, since until then the two share their path.

use std::hint::select_unpredictable;

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use rand::Rng;
use rand::seq::SliceRandom;

use super::bytes::ByteSet;
use super::sample::below;
use super::training_set::{Labels, TrainingSet};
use super::tree::{LEAF, Tree};
use super::walkers::Walkers;

/// Values are shuffled within random blocks of rows, which stay in the first-level cache.
/// A row's place in its block is one byte.
const BLOCK_ROWS: usize = 256;
/// Stands for the node of a copy that went the same way as its row.
const UNCHANGED: u32 = u32::MAX;

/// For each group, the rise in error when it is shuffled, summed up over trees.
#[derive(Clone, Debug, PartialEq)]
pub struct Importance {
    pub mean: Vec<f64>,
    pub deviation: Vec<f64>,
    /// Mean over deviation.
    pub score: Vec<f64>,
    /// The rises that these sum up, tree after tree.
    pub by_tree: Vec<f64>,
}

impl Importance {
    /// `rises` has each tree's rise for each group. `rows` is the size of the training set.
    pub(super) fn new<'a>(rises: impl Iterator<Item = &'a [f64]> + Clone, rows: usize) -> Self {
        let trees = rises.clone().count() as f64;
        let groups = rises.clone().next().map_or(0, <[f64]>::len);
        let (mut mean, mut deviation) = (vec![0.0; groups], vec![0.0; groups]);
        for tree in rises.clone() {
            mean.iter_mut().zip(tree).for_each(|(sum, &rise)| *sum += rise);
        }
        mean.iter_mut().for_each(|sum| *sum /= trees);
        for tree in rises.clone() {
            for ((sum, mean), &rise) in deviation.iter_mut().zip(&mean).zip(tree) {
                *sum += (rise - mean).powi(2);
            }
        }
        deviation.iter_mut().for_each(|sum| *sum = (*sum / trees).sqrt());
        // Where all trees agree, the error of one row stands in for the deviation.
        let ratio = |(mean, &deviation): (&f64, &f64)| match deviation > 1e-9 * mean.abs() {
            true => mean / deviation,
            false => mean * rows as f64,
        };
        let score = mean.iter().zip(&deviation).map(ratio).collect();
        Self { mean, deviation, score, by_tree: rises.flatten().copied().collect() }
    }
}

/// A tree on trial, with the data that it is tried on.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub tree: &'a Tree,
    pub training: &'a TrainingSet,
    pub labels: &'a Labels,
    pub ordinal: bool,
}

/// One column's values for a block of rows.
#[derive(Clone)]
struct BlockColumn {
    /// As they are, and shuffled.
    bytes: [[u8; BLOCK_ROWS]; 2],
    group: u32,
}

/// The id of a walker that is a copy of `row`, with `group` shuffled.
#[inline(always)]
fn copy_id(row: u8, group: u32) -> u32 {
    group << u8::BITS | u32::from(row)
}

#[inline(always)]
fn row_and_group(id: u32) -> (u8, u32) {
    (id as u8, id >> u8::BITS)
}

/// One thread's buffers.
#[derive(Default)]
pub struct Shuffler {
    /// The tree on trial, ending wherever all the leaves below vote alike. A leaf's number is its vote.
    voter: Tree,
    /// The columns that it reads. The others of `block` are not filled in.
    used: Vec<usize>,
    /// A block of out-of-bag rows in random order, and their classes and weights.
    block: Vec<BlockColumn>,
    truths: Vec<(u32, f32)>,
    /// Row i takes group g from row i + offsets[g]. In a random order that is a random row.
    offsets: Vec<usize>,
    walkers: Walkers,
    copies: Walkers,
    arrived: Walkers,
    /// For each group, the rows of which a copy has branched off.
    branched: Vec<ByteSet>,
}

impl Shuffler {
    /// The rise in the tree's error on `rows`, for each group of each grouping of the columns.
    pub fn rises(
        &mut self,
        trial: Trial,
        rows: &mut [u32],
        groupings: &[Vec<u32>],
        rng: &mut impl Rng,
    ) -> Vec<Vec<f64>> {
        let groups = |of: &Vec<u32>| of.iter().max().map_or(0, |&last| last as usize + 1);
        let mut rises: Vec<_> = groupings.iter().map(|of| vec![0.0; groups(of)]).collect();
        if groupings.is_empty() || rows.is_empty() || self.prune(trial) >= LEAF {
            return rises;
        }
        rows.shuffle(rng);
        let (blocks, mut total) = (rows.len().div_ceil(BLOCK_ROWS), 0.0);
        for block in 0..blocks {
            let rows = &rows[block * rows.len() / blocks..(block + 1) * rows.len() / blocks];
            dispatch!(crate::simd::level(), simd => load(simd, self, trial, rows));
            total += self.truths.iter().map(|&(_, weight)| f64::from(weight)).sum::<f64>();
            for (group_of, rises) in groupings.iter().zip(&mut rises) {
                self.shuffle(group_of, rises.len(), rng);
                let ordinal = trial.ordinal;
                dispatch!(crate::simd::level(), simd => add_rises(simd, self, ordinal, rises));
            }
        }
        rises.iter_mut().flatten().for_each(|rise| *rise /= total);
        rises
    }

    /// Makes the `voter`, and returns its root.
    fn prune(&mut self, Trial { tree, training, ordinal, .. }: Trial) -> u32 {
        self.voter.splits.clone_from(&tree.splits);
        self.voter.subsets.clone_from(&tree.subsets);
        // What takes each node's place: the splits first, then the leaves.
        let splits = tree.splits.len();
        let mut stand_ins = vec![0; splits];
        let leaves = tree.values.chunks(training.classes());
        stand_ins.extend(leaves.map(|leaf| vote(leaf, ordinal) | LEAF));
        let place = |node: u32| (node & !LEAF) as usize + usize::from(node >= LEAF) * splits;
        let mut is_used = vec![false; training.width()];
        for (index, split) in self.voter.splits.iter_mut().enumerate().rev() {
            let [left, right] = split.children;
            let [left, right] = [stand_ins[place(left)], stand_ins[place(right)]];
            split.children = [left, right];
            stand_ins[index] = select_unpredictable(left == right, left, index as u32);
            is_used[usize::from(split.column)] |= left != right;
        }
        self.used.clear();
        self.used.extend((0..training.width()).filter(|&column| is_used[column]));
        stand_ins[0]
    }

    fn shuffle(&mut self, group_of: &[u32], groups: usize, rng: &mut impl Rng) {
        let rows = self.truths.len();
        self.offsets.clear();
        self.offsets.extend((0..groups).map(|_| below(rows, rng)));
        for &column in &self.used {
            let BlockColumn { bytes: [own, shuffled], group } = &mut self.block[column];
            *group = group_of[column];
            let (head, tail) = own[..rows].split_at(self.offsets[*group as usize]);
            shuffled[..tail.len()].copy_from_slice(tail);
            shuffled[tail.len()..rows].copy_from_slice(head);
        }
    }

    /// Moves each row one level down, and lists its copy that has the split's group shuffled.
    #[inline(never)]
    fn step_and_copy<const SUBSETS: bool>(&mut self) {
        let Self { voter, walkers, copies, .. } = self;
        let (splits, block) = (&voter.splits[..], &self.block[..]);
        let copies = copies.add(walkers.len());
        for ((&mut row, node), (copy, copy_node)) in walkers.iter_mut().zip(copies) {
            let split = &splits[*node as usize];
            let BlockColumn { bytes: [own, shuffled], group } = &block[usize::from(split.column)];
            let child = |bytes: &[u8; BLOCK_ROWS]| {
                let right = voter.goes_right::<SUBSETS>(split, bytes[row as usize % BLOCK_ROWS]);
                split.children[usize::from(right)]
            };
            let (own, shuffled) = (child(own), child(shuffled));
            (*node, *copy) = (own, copy_id(row as u8, *group));
            *copy_node = select_unpredictable(own == shuffled, UNCHANGED, shuffled);
        }
    }
}

#[simd]
fn load<S: Simd>(simd: S, this: &mut Shuffler, trial: Trial, rows: &[u32]) {
    let Trial { training, labels, .. } = trial;
    this.block.resize(training.width(), BlockColumn { bytes: [[0; BLOCK_ROWS]; 2], group: 0 });
    let (block, used) = (&mut this.block[..], &this.used[..]);
    training.gather(simd, rows, used, |slot, at, bytes| {
        block[used[slot]].bytes[0][at..][..bytes.len()].copy_from_slice(bytes);
    });
    let weight = |row: usize| labels.weights.as_ref().map_or(1.0, |weights| weights[row]);
    this.truths.clear();
    this.truths.extend(rows.iter().map(|&row| (labels.of_row[row as usize], weight(row as usize))));
}

/// Walks the block's rows down, lists the copies that branch off, and returns the rows' votes.
#[simd]
fn find_branches<S: Simd>(simd: S, this: &mut Shuffler) -> [u32; BLOCK_ROWS] {
    for ((id, node), row) in this.walkers.add(this.truths.len()).zip(0..) {
        (*id, *node) = (row, 0);
    }
    this.arrived.clear();
    while this.walkers.len() > 0 {
        match this.voter.has_subsets() {
            true => this.step_and_copy::<true>(),
            false => this.step_and_copy::<false>(),
        }
        this.walkers.hand_over(simd, LEAF, &mut this.arrived);
    }
    let mut votes = [0; BLOCK_ROWS];
    for (row, leaf) in this.arrived.iter() {
        votes[row as usize] = leaf & !LEAF;
    }
    this.copies.hand_over(simd, UNCHANGED, &mut this.arrived);

    // A copy that has already left its row's path cannot leave it again further down.
    this.branched.clear();
    this.branched.resize(this.offsets.len(), ByteSet::default());
    let branched = &mut this.branched[..];
    for (&mut id, node) in this.copies.iter_mut() {
        let (row, group) = row_and_group(id);
        let branched = &mut branched[group as usize];
        *node = select_unpredictable(branched.contains(row), UNCHANGED, *node);
        branched.insert(row);
    }
    this.copies.hand_over(simd, UNCHANGED, &mut this.arrived);
    votes
}

/// Adds to each group's rise the errors of the block's copies, less those of their rows.
#[simd]
fn add_rises<S: Simd>(simd: S, this: &mut Shuffler, ordinal: bool, rises: &mut [f64]) {
    let votes = find_branches(simd, this);
    let (block, truths) = (&this.block[..], &this.truths[..]);
    this.arrived.clear();
    this.copies.descend(simd, &this.voter, &mut this.arrived, |id, column| {
        let ((row, group), column) = (row_and_group(id), &block[column]);
        column.bytes[usize::from(column.group == group)][usize::from(row)]
    });
    let most = if ordinal { u32::MAX } else { 1 };
    for (id, leaf) in this.arrived.iter() {
        let (row, group) = row_and_group(id);
        let (truth, weight) = truths[usize::from(row)];
        let error = |vote: u32| vote.abs_diff(truth).min(most).cast_signed();
        let rise = error(leaf & !LEAF) - error(votes[usize::from(row)]);
        rises[group as usize] += f64::from(weight * rise as f32);
    }
}

/// The class that a leaf predicts: the median if classes are ordered, else the likeliest.
fn vote(probabilities: &[f32], ordinal: bool) -> u32 {
    let (mut sum, mut below_median, mut likeliest) = (0.0, 0, (0, 0.0));
    for (class, &probability) in probabilities.iter().enumerate() {
        sum += probability;
        below_median += u32::from(sum < 0.5);
        likeliest = if probability > likeliest.1 { (class as u32, probability) } else { likeliest };
    }
    if ordinal { below_median } else { likeliest.0 }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::super::grow::Grower;
    use super::super::survey::{Purpose, Survey};
    use super::super::{Settings, tests::training};
    use super::*;

    #[test]
    fn one_walk_equals_a_whole_walk_for_each_group() {
        let (training, settings) = (training(600).1, Settings { alpha: 1.0, ..Settings::new(6) });
        let (mut grower, mut shuffler) = (Grower::new(&training, &settings), Shuffler::default());
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(0);
        let control = &Default::default();
        let survey =
            Survey::of(&training, &training.labels, &settings, Purpose::Selection, control)
                .unwrap();
        grower.grow(&training.labels, &survey, rng, control).unwrap();
        let (tree, rows) = (&grower.tree, &mut grower.sample.trial_rows);
        let trial = Trial { tree, training: &training, labels: &training.labels, ordinal: false };
        for group_of in [[0, 1, 2, 3, 4, 5], [0, 1, 0, 2, 2, 1]] {
            let rises = shuffler.rises(trial, rows, &[group_of.to_vec()], rng).remove(0);
            let errors = |group: usize, offset: usize| {
                let is_wrong = |&row: &usize| {
                    let mut node = tree.root();
                    while let Some(split) = tree.splits.get(node as usize) {
                        let column = usize::from(split.column);
                        let shift = if group_of[column] as usize == group { offset } else { 0 };
                        let donor = rows[(row + shift) % rows.len()] as usize;
                        let byte = training.bytes[donor * 6 + column];
                        node = split.children[usize::from(tree.goes_right::<true>(split, byte))];
                    }
                    let mut leaves = tree.values.chunks(training.classes());
                    let leaf = leaves.nth((node - LEAF) as usize).unwrap();
                    vote(leaf, false) != training.labels.of_row[rows[row] as usize]
                };
                (0..rows.len()).filter(is_wrong).count() as f64
            };
            for (group, &offset) in shuffler.offsets.iter().enumerate() {
                let rise = errors(group, offset) - errors(group, 0);
                assert_eq!(rises[group], rise / rows.len() as f64);
            }
            assert!(rises[0] > 0.05);
        }
    }
}
