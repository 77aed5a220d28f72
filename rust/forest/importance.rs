//! Out-of-bag permutation importance, of columns or of groups of columns.
//!
//! A row is followed down once. A shuffled copy of it branches off only where the shuffled
//! value first goes the other way, since until then the two share their path.

use rand::Rng;
use rand::seq::SliceRandom;

use super::sample::below;
use super::training_set::{Labels, TrainingSet};
use super::tree::{LEAF, Tree, Walker, keep_walking};

/// Values are shuffled within random blocks of rows, which stay in the first-level cache.
const BLOCK_ROWS: usize = 256;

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

/// A copy of a row that takes one group's values from another row of its block.
#[derive(Clone, Copy, Default)]
struct Branch {
    row: u16,
    donor: u16,
    group: u32,
}

/// One thread's buffers.
#[derive(Default)]
pub struct Shuffler {
    /// The class that each leaf predicts.
    votes: Vec<u32>,
    /// A block of out-of-bag rows in random order: their bytes, and their classes and weights.
    bytes: Vec<u8>,
    truths: Vec<(u32, f32)>,
    /// Row i takes group g from row i + offsets[g]. In a random order that is a random row.
    offsets: Vec<u32>,
    walkers: Vec<Walker>,
    leaves: Vec<u32>,
    /// For each row and group, whether a copy has branched off.
    branched: Vec<bool>,
    branches: Vec<Branch>,
    branch_walkers: Vec<Walker>,
    branch_leaves: Vec<u32>,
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
        if groupings.is_empty() || rows.is_empty() {
            return rises;
        }
        let leaves = trial.tree.values.chunks(trial.training.classes());
        self.votes.clear();
        self.votes.extend(leaves.map(|leaf| vote(leaf, trial.ordinal)));
        if self.votes.iter().all(|&vote| vote == self.votes[0]) {
            return rises;
        }
        rows.shuffle(rng);
        let (blocks, mut total) = (rows.len().div_ceil(BLOCK_ROWS), 0.0);
        for block in 0..blocks {
            self.load(trial, &rows[block * rows.len() / blocks..(block + 1) * rows.len() / blocks]);
            total += self.truths.iter().map(|&(_, weight)| f64::from(weight)).sum::<f64>();
            for (group_of, rises) in groupings.iter().zip(&mut rises) {
                self.offsets.clear();
                self.offsets.extend(rises.iter().map(|_| below(self.truths.len(), rng) as u32));
                self.add_rises(trial, group_of, rises);
            }
        }
        rises.iter_mut().flatten().for_each(|rise| *rise /= total);
        rises
    }

    fn load(&mut self, Trial { training, labels, .. }: Trial, rows: &[u32]) {
        let width = training.width();
        self.bytes.clear();
        self.truths.clear();
        for row in rows.iter().map(|&row| row as usize) {
            self.bytes.extend_from_slice(&training.bytes[row * width..][..width]);
            let weight = labels.weights.as_ref().map_or(1.0, |weights| weights[row]);
            self.truths.push((labels.of_row[row], weight));
        }
    }

    fn add_rises(
        &mut self,
        Trial { tree, ordinal, .. }: Trial,
        group_of: &[u32],
        rises: &mut [f64],
    ) {
        self.branched.resize(BLOCK_ROWS * rises.len(), false);
        let count = match tree.has_subsets() {
            true => self.find_branches::<true>(tree, group_of),
            false => self.find_branches::<false>(tree, group_of),
        };
        self.branch_leaves.clear();
        self.branch_leaves.extend(self.branch_walkers[..count].iter().map(|at| at.node & !LEAF));
        let live = keep_walking(&mut self.branch_walkers[..count]);
        let (bytes, branches) = (&self.bytes[..], &self.branches[..count]);
        tree.descend(&mut self.branch_walkers[..live], &mut self.branch_leaves, |id, column| {
            let Branch { row, donor, group } = branches[id];
            let source = std::hint::select_unpredictable(group_of[column] == group, donor, row);
            bytes[usize::from(source) * group_of.len() + column]
        });
        let most = if ordinal { u32::MAX } else { 1 };
        for (branch, &leaf) in branches.iter().zip(&self.branch_leaves) {
            let (row, group) = (usize::from(branch.row), branch.group as usize);
            let (truth, weight) = self.truths[row];
            let error = |leaf: u32| self.votes[leaf as usize].abs_diff(truth).min(most) as f32;
            rises[group] += f64::from(weight * (error(leaf) - error(self.leaves[row])));
            self.branched[row * rises.len() + group] = false;
        }
    }

    /// Walks the block's rows to their leaves, and returns how many copies branched off.
    fn find_branches<const SUBSETS: bool>(&mut self, tree: &Tree, group_of: &[u32]) -> usize {
        let (rows, width, groups) = (self.truths.len() as u32, group_of.len(), self.offsets.len());
        let (mut live, mut count) = (self.truths.len(), 0);
        self.leaves.resize(live, 0);
        self.walkers.clear();
        self.walkers.extend((0..rows).map(|id| Walker { id, node: 0 }));
        // For each walker, its shuffled copy and the child that this would go to.
        let mut forks = [(Branch::default(), 0); BLOCK_ROWS];
        while live > 0 {
            if self.branches.len() < count + live {
                self.branches.resize(count + live, Branch::default());
                self.branch_walkers.resize(count + live, Walker::default());
            }
            // Local slices, so that a store does not make the compiler reload every buffer.
            let (bytes, offsets, branched) =
                (&self.bytes[..], &self.offsets[..], &mut self.branched[..]);
            let (branches, branch_walkers) = (&mut self.branches[..], &mut self.branch_walkers[..]);
            let (walkers, leaves) = (&mut self.walkers[..live], &mut self.leaves[..]);
            for (Walker { id: row, node }, fork) in walkers.iter_mut().zip(&mut forks) {
                let split = &tree.splits[*node as usize];
                let column = usize::from(split.column);
                let group = group_of[column];
                let donor = *row + offsets[group as usize];
                let donor = donor.min(donor.wrapping_sub(rows));
                let side = |row: u32| {
                    tree.goes_right::<SUBSETS>(split, bytes[row as usize * width + column])
                };
                let [own, shuffled] =
                    [*row, donor].map(|row| split.children[usize::from(side(row))]);
                *fork = (Branch { row: *row as u16, donor: donor as u16, group }, shuffled);
                *node = own;
                leaves[*row as usize] = own & !LEAF;
            }
            // A pass of its own, for the reason that `keep_walking` gives.
            for (own, &(branch, node)) in walkers.iter().zip(&forks) {
                let branched = &mut branched[own.id as usize * groups + branch.group as usize];
                let branches_here = (own.node != node) & !*branched;
                *branched |= branches_here;
                branches[count] = branch;
                branch_walkers[count] = Walker { id: count as u32, node };
                count += usize::from(branches_here);
            }
            live = keep_walking(walkers);
        }
        count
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
                        let byte = shuffler.bytes[(row + shift) % rows.len() * 6 + column];
                        node = split.children[usize::from(tree.goes_right::<true>(split, byte))];
                    }
                    shuffler.votes[(node - LEAF) as usize] != shuffler.truths[row].0
                };
                (0..rows.len()).filter(is_wrong).count() as f64
            };
            for (group, &offset) in shuffler.offsets.iter().enumerate() {
                let rise = errors(group, offset as usize) - errors(group, 0);
                assert_eq!(rises[group], rise / rows.len() as f64);
            }
            assert!(rises[0] > 0.05);
        }
    }
}
