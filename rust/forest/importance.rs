//! Out-of-bag permutation importance, of columns or of groups of columns.
//!
//! A row is followed down once. A shuffled copy of it branches off only where the shuffled
//! value first goes the other way, since until then the two share their path.

use rand::Rng;
use rand::seq::SliceRandom;

use super::sample::below;
use super::training::{Labels, Training};
use super::tree::{LEAF, Tree, Walker};

const BLOCK_ROWS: usize = 256;

/// For each group, the rise in error when it is shuffled, summed up over trees.
#[derive(Clone, Debug, PartialEq)]
pub struct Importance {
    pub mean: Vec<f64>,
    pub deviation: Vec<f64>,
    /// Mean over deviation.
    pub score: Vec<f64>,
}

impl Importance {
    /// `rises` has each tree's rise for each group. `rows` is the size of the training set.
    pub(super) fn new<'a>(rises: impl Iterator<Item = &'a [f32]> + Clone, rows: usize) -> Self {
        let trees = rises.clone().count() as f64;
        let groups = rises.clone().next().map_or(0, <[f32]>::len);
        let (mut mean, mut deviation) = (vec![0.0; groups], vec![0.0; groups]);
        for tree in rises.clone() {
            mean.iter_mut()
                .zip(tree)
                .for_each(|(sum, &rise)| *sum += f64::from(rise));
        }
        mean.iter_mut().for_each(|sum| *sum /= trees);
        for tree in rises {
            for ((sum, mean), &rise) in deviation.iter_mut().zip(&mean).zip(tree) {
                *sum += (f64::from(rise) - mean).powi(2);
            }
        }
        deviation
            .iter_mut()
            .for_each(|sum| *sum = (*sum / trees).sqrt());
        // Where all trees agree, the error of one row stands in for the deviation.
        let ratio = |(mean, &deviation): (&f64, &f64)| match deviation > 0.0 {
            true => mean / deviation,
            false => mean * rows as f64,
        };
        let score = mean.iter().zip(&deviation).map(ratio).collect();
        Self {
            mean,
            deviation,
            score,
        }
    }
}

/// A copy of a row that takes one group's values from another row.
#[derive(Clone, Copy, Default)]
struct Branch {
    row: u32,
    donor: u32,
    group: u32,
}

/// One thread's buffers.
#[derive(Default)]
pub struct Shuffler {
    /// The out-of-bag rows in random order: bytes, class and weight.
    bytes: Vec<u8>,
    truths: Vec<(u32, f32)>,
    /// Row i takes group g from row i + offsets[g]. In a random order that is a random row.
    offsets: Vec<u32>,
    votes: Vec<u32>,
    walkers: Vec<Walker>,
    leaves: Vec<u32>,
    branched: Vec<bool>,
    branches: Vec<Branch>,
    branch_walkers: Vec<Walker>,
    branch_leaves: Vec<u32>,
}

impl Shuffler {
    /// Takes in a tree and its out-of-bag rows.
    pub fn load(
        &mut self,
        tree: &Tree,
        rows: &mut [u32],
        training: &Training,
        labels: &Labels,
        ordinal: bool,
        rng: &mut impl Rng,
    ) {
        self.bytes.clear();
        self.truths.clear();
        self.votes.clear();
        self.votes.extend(
            tree.values
                .chunks(training.classes())
                .map(|leaf| vote(leaf, ordinal)),
        );
        if self.votes.iter().all(|&vote| vote == self.votes[0]) {
            return;
        }
        rows.shuffle(rng);
        let width = training.width();
        for row in rows.iter().map(|&row| row as usize) {
            self.bytes
                .extend_from_slice(&training.bytes[row * width..][..width]);
            let weight = labels.weights.as_ref().map_or(1.0, |weights| weights[row]);
            self.truths.push((labels.of_row[row], weight));
        }
    }

    /// The rise in the loaded tree's error for each group. `group_of` has each column's group.
    pub fn rises(
        &mut self,
        tree: &Tree,
        group_of: &[u32],
        ordinal: bool,
        rng: &mut impl Rng,
    ) -> Vec<f32> {
        let groups = group_of.iter().max().map_or(0, |&last| last as usize + 1);
        let (rows, width) = (self.truths.len(), group_of.len());
        if rows == 0 {
            return vec![0.0; groups];
        }
        self.offsets.clear();
        self.offsets
            .extend((0..groups).map(|_| below(rows, rng) as u32));
        self.branched.resize(BLOCK_ROWS * groups, false);
        let mut rises = vec![0.0; groups];
        for first in (0..rows).step_by(BLOCK_ROWS) {
            let count = match tree.has_subsets() {
                true => self.find_branches::<true>(tree, group_of, first),
                false => self.find_branches::<false>(tree, group_of, first),
            };
            let (bytes, branches) = (&self.bytes[..], &self.branches[..count]);
            self.branch_leaves.resize(count, 0);
            let mut live = 0;
            for index in 0..count {
                let walker = self.branch_walkers[index];
                self.branch_leaves[index] = walker.node & !LEAF;
                self.branch_walkers[live] = walker;
                live += usize::from(walker.node < LEAF);
            }
            tree.descend(
                &mut self.branch_walkers[..live],
                &mut self.branch_leaves,
                |id, column| {
                    let Branch { row, donor, group } = branches[id];
                    let source =
                        std::hint::select_unpredictable(group_of[column] == group, donor, row);
                    bytes[source as usize * width + column]
                },
            );
            for (branch, &leaf) in branches.iter().zip(&self.branch_leaves) {
                let (row, group) = (branch.row as usize, branch.group as usize);
                let (truth, weight) = self.truths[row];
                let most = if ordinal { u32::MAX } else { 1 };
                let error = |leaf: u32| self.votes[leaf as usize].abs_diff(truth).min(most) as f32;
                rises[group] += f64::from(weight * (error(leaf) - error(self.leaves[row - first])));
                self.branched[(row - first) * groups + group] = false;
            }
        }
        let total: f64 = self
            .truths
            .iter()
            .map(|&(_, weight)| f64::from(weight))
            .sum();
        rises.iter().map(|rise| (rise / total) as f32).collect()
    }

    /// Walks a block of rows to their leaves, and returns how many copies branched off.
    fn find_branches<const SUBSETS: bool>(
        &mut self,
        tree: &Tree,
        group_of: &[u32],
        first: usize,
    ) -> usize {
        let (rows, width, groups) = (self.truths.len() as u32, group_of.len(), self.offsets.len());
        let mut live = BLOCK_ROWS.min(self.truths.len() - first);
        self.leaves.resize(live, 0);
        self.walkers.clear();
        self.walkers
            .extend((0..live as u32).map(|id| Walker { id, node: 0 }));
        let mut count = 0;
        while live > 0 {
            if self.branches.len() < count + live {
                self.branches.resize(count + live, Branch::default());
                self.branch_walkers.resize(count + live, Walker::default());
            }
            let (bytes, offsets, branched) =
                (&self.bytes[..], &self.offsets[..], &mut self.branched[..]);
            let (branches, branch_walkers) = (&mut self.branches[..], &mut self.branch_walkers[..]);
            let (walkers, leaves) = (&mut self.walkers[..live], &mut self.leaves[..]);
            live = 0;
            for index in 0..walkers.len() {
                let Walker { id, node } = walkers[index];
                let split = &tree.splits[node as usize];
                let column = usize::from(split.column);
                let (row, group) = (first as u32 + id, group_of[column]);
                let donor = row + offsets[group as usize];
                let donor = donor.min(donor.wrapping_sub(rows));
                let side = |row: u32| {
                    tree.goes_right::<SUBSETS>(split, bytes[row as usize * width + column])
                };
                let (own, shuffled) = (side(row), side(donor));

                let branched = &mut branched[id as usize * groups + group as usize];
                let branches_here = (own != shuffled) & !*branched;
                *branched |= branches_here;
                branches[count] = Branch { row, donor, group };
                branch_walkers[count] = Walker {
                    id: count as u32,
                    node: split.children[usize::from(shuffled)],
                };
                count += usize::from(branches_here);

                let node = split.children[usize::from(own)];
                leaves[id as usize] = node & !LEAF;
                walkers[live] = Walker { id, node };
                live += usize::from(node < LEAF);
            }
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
        likeliest = if probability > likeliest.1 {
            (class as u32, probability)
        } else {
            likeliest
        };
    }
    if ordinal { below_median } else { likeliest.0 }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::super::grow::Grower;
    use super::super::{Settings, tests::training};
    use super::*;

    #[test]
    fn one_walk_equals_a_whole_walk_for_each_group() {
        let (training, settings) = (
            training(1000).1,
            Settings {
                alpha: 1.0,
                ..Settings::new(6)
            },
        );
        let (mut grower, mut shuffler) = (Grower::new(&training, &settings), Shuffler::default());
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(0);
        grower
            .grow(&training.labels, rng, &Default::default())
            .unwrap();
        let (tree, rows) = (&grower.tree, &mut grower.sample.out_of_bag);
        shuffler.load(tree, rows, &training, &training.labels, false, rng);
        for group_of in [[0, 1, 2, 3, 4, 5], [0, 1, 0, 2, 2, 1]] {
            let rises = shuffler.rises(tree, &group_of, false, rng);
            let errors = |group: usize, offset: usize| {
                let is_wrong = |&row: &usize| {
                    let mut node = tree.root();
                    while let Some(split) = tree.splits.get(node as usize) {
                        let column = usize::from(split.column);
                        let shift = if group_of[column] as usize == group {
                            offset
                        } else {
                            0
                        };
                        let byte = shuffler.bytes[(row + shift) % rows.len() * 6 + column];
                        node = split.children[usize::from(tree.goes_right::<true>(split, byte))];
                    }
                    shuffler.votes[(node - LEAF) as usize] != shuffler.truths[row].0
                };
                (0..rows.len()).filter(is_wrong).count() as f64
            };
            for (group, &offset) in shuffler.offsets.iter().enumerate() {
                let rise = errors(group, offset as usize) - errors(group, 0);
                assert_eq!(rises[group], (rise / rows.len() as f64) as f32);
            }
            assert!(rises[0] > 0.05);
        }
    }
}
