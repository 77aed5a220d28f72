//! A fitted ensemble, whose output is the mean of its trees' leaves.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x8, f64x8};
use fearless_simd_macros::simd;
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::bins::{Edges, Value, rows_from};
use super::bytes::{ByteSet, low_bits};
use super::top_splits::{BLOCK_ROWS, BlockColumn, TopSplits};
use super::tree::{LEAF, Tree};
use super::walkers::Walkers;
use crate::error::try_zeroed;
use crate::{Control, Result, ensure};

/// Outputs are summed this many at a time.
const LANES: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub struct Trees {
    pub(super) edges: Edges,
    /// Their values run on for `LANES`, so that a whole vector can be loaded at any leaf.
    pub(super) trees: Vec<Tree>,
    tops: Vec<TopSplits>,
    pub(super) outputs: usize,
}

/// A tree that is ready to join an ensemble.
pub(super) struct Member(Tree, TopSplits);

impl Member {
    pub fn of(tree: &Tree) -> Self {
        let values = [&tree.values[..], &[0.0; LANES]].concat();
        let (splits, subsets, covers) =
            (tree.splits.clone(), tree.subsets.clone(), tree.covers.clone());
        Self(Tree { splits, subsets, values, covers }, TopSplits::of(tree))
    }
}

impl Trees {
    pub(super) fn new(edges: Edges, members: Vec<Member>, outputs: usize) -> Self {
        let (trees, tops) = members.into_iter().map(|Member(tree, top)| (tree, top)).unzip();
        Self { edges, trees, tops, outputs }
    }

    pub fn count(&self) -> usize {
        self.trees.len()
    }

    pub fn width(&self) -> usize {
        self.edges.0.len()
    }

    pub fn outputs(&self) -> usize {
        self.outputs
    }

    /// How many splits use each column.
    pub fn split_counts(&self) -> Vec<i64> {
        let mut counts = vec![0; self.width()];
        for split in self.trees.iter().flat_map(|tree| &tree.splits) {
            counts[usize::from(split.column)] += 1;
        }
        counts
    }

    /// The outputs for `x`, row after row.
    pub fn predict<T: Value>(&self, x: ArrayView2<T>, control: &Control) -> Result<Vec<f64>> {
        self.by_blocks(x, self.outputs, control, |block, out| {
            let rows = out.len() / self.outputs;
            let all = ByteSet(std::array::from_fn(|word| low_bits(rows.saturating_sub(64 * word))));
            self.average(block, out, &|_| all, control)
        })
    }

    /// As `predict`, but on this thread alone: for a few rows, waking a pool costs more.
    pub fn predict_here<T: Value>(&self, x: ArrayView2<T>) -> Result<Vec<f64>> {
        self.check_width(x.ncols())?;
        let (mut bytes, mut out) = (vec![0; self.width()], vec![0.0; x.nrows() * self.outputs]);
        let (mut walkers, mut leaves) = (Vec::new(), vec![0; self.count()]);
        for (row, out) in out.chunks_mut(self.outputs).enumerate() {
            self.edges.bin_into(rows_from(x, row, 1), &mut bytes, [1, 1]);
            // The row goes down all trees abreast, so that their cache misses overlap.
            walkers.extend(self.trees.iter().map(Tree::root).enumerate());
            while !walkers.is_empty() {
                walkers.retain_mut(|(id, node)| {
                    let tree = &self.trees[*id];
                    leaves[*id] = *node & !LEAF;
                    let Some(split) = tree.splits.get(*node as usize) else {
                        return false;
                    };
                    let right = tree.goes_right::<true>(split, bytes[usize::from(split.column)]);
                    *node = split.children[usize::from(right)];
                    true
                });
            }
            for (tree, &leaf) in self.trees.iter().zip(&leaves) {
                let values = &tree.values[leaf as usize * self.outputs..];
                out.iter_mut().zip(values).for_each(|(sum, &value)| *sum += f64::from(value));
            }
            out.iter_mut().for_each(|sum| *sum /= self.count() as f64);
        }
        Ok(out)
    }

    fn check_width(&self, width: usize) -> Result<()> {
        let fitted = self.width();
        ensure!(
            width == fitted,
            "the trees were fitted on {fitted} columns, but the input has {width}"
        );
        Ok(())
    }

    /// Bins `x` in parallel blocks, and has `fill` write `outputs` numbers for each row.
    pub(super) fn by_blocks<T: Value>(
        &self,
        x: ArrayView2<T>,
        outputs: usize,
        control: &Control,
        fill: impl Fn(&[BlockColumn], &mut [f64]) -> Result<()> + Sync,
    ) -> Result<Vec<f64>> {
        self.check_width(x.ncols())?;
        let mut out = try_zeroed(x.nrows().saturating_mul(outputs))?;
        control.expect(x.nrows());
        let blocks = out.par_chunks_mut(BLOCK_ROWS * outputs).with_max_len(1);
        blocks.enumerate().try_for_each(|(index, out)| {
            let x = rows_from(x, index * BLOCK_ROWS, BLOCK_ROWS);
            let mut block = vec![[0; BLOCK_ROWS]; x.ncols()];
            self.edges.bin_into(x, block.as_flattened_mut(), [1, BLOCK_ROWS]);
            fill(&block, out).map(|()| control.advance(x.nrows()))
        })?;
        Ok(out)
    }

    /// Averages over trees for a block of rows. `asked(tree)` has the rows that the tree is to
    /// judge; a row that no tree judges gets NaN.
    pub(super) fn average(
        &self,
        block: &[BlockColumn],
        out: &mut [f64],
        asked: &dyn Fn(usize) -> ByteSet,
        control: &Control,
    ) -> Result<()> {
        let mut tally = Tally {
            sums: vec![Sums([[0.0; LANES]; BLOCK_ROWS]); self.outputs.div_ceil(LANES)],
            votes: [0; BLOCK_ROWS],
            asked: ByteSet::default(),
            rows: Vec::new(),
            uncounted: 0,
            walkers: Walkers::default(),
            arrived: Walkers::default(),
        };
        for index in 0..self.count() {
            control.check()?;
            let asked = asked(index);
            dispatch!(crate::simd::level(), simd => add_tree(simd, &mut tally, self, index, block, asked));
        }
        tally.count_votes();
        for (row, out) in out.chunks_mut(self.outputs).enumerate() {
            let sums = tally.sums.iter().flat_map(|sums| sums.0[row]);
            out.iter_mut()
                .zip(sums)
                .for_each(|(out, sum)| *out = sum / f64::from(tally.votes[row]));
        }
        Ok(())
    }
}

#[derive(Clone)]
#[repr(align(64))]
struct Sums([[f64; LANES]; BLOCK_ROWS]);

/// A block's running totals.
struct Tally {
    sums: Vec<Sums>,
    votes: [u32; BLOCK_ROWS],
    /// The rows that the last tree judged, as a set and as a list.
    asked: ByteSet,
    rows: Vec<u8>,
    /// How many trees have judged those rows since `votes` was last updated.
    uncounted: u32,
    walkers: Walkers,
    arrived: Walkers,
}

impl Tally {
    #[inline(always)]
    fn count_votes(&mut self) {
        let trees = std::mem::take(&mut self.uncounted);
        self.rows.iter().for_each(|&row| self.votes[usize::from(row)] += trees);
    }
}

#[simd]
fn add_tree<S: Simd>(
    simd: S,
    tally: &mut Tally,
    trees: &Trees,
    index: usize,
    block: &[BlockColumn],
    asked: ByteSet,
) {
    let (tree, top) = (&trees.trees[index], &trees.tops[index]);
    if asked != tally.asked {
        tally.count_votes();
        tally.asked = asked;
        tally.rows.clear();
        asked.iter().for_each(|row| tally.rows.push(row));
    }
    tally.uncounted += 1;
    let places = top.pass(simd, tree, block);
    if trees.outputs == 1 && top.is_whole(tree) {
        let mut at_places = [0.0; 256];
        for (value, exit) in at_places.iter_mut().zip(&top.exits[..=tree.splits.len()]) {
            *value = f64::from(tree.values[(exit & !LEAF) as usize]);
        }
        let sums = &mut tally.sums[0].0;
        for row in tally.rows.iter().map(|&row| usize::from(row)) {
            sums[row][0] += at_places[usize::from(places[row])];
        }
        return;
    }
    for ((id, node), &row) in tally.walkers.add(tally.rows.len()).zip(&tally.rows) {
        (*id, *node) = (row.into(), top.exits[usize::from(places[usize::from(row)])]);
    }
    tally.arrived.clear();
    tally.walkers.descend(simd, tree, &mut tally.arrived, |row, column| {
        block[column][row as usize % BLOCK_ROWS]
    });
    for (part, sums) in tally.sums.iter_mut().enumerate() {
        let (values, outputs) = (&tree.values[part * LANES..], trees.outputs);
        for (row, leaf) in tally.arrived.iter() {
            let at = (leaf & !LEAF) as usize * outputs;
            let (low, high) = f32x8::from_slice(simd, &values[at..at + LANES]).widen();
            let sums = &mut sums.0[row as usize % BLOCK_ROWS];
            (f64x8::load_array_ref(simd, sums) + low.combine(high)).store_array(sums);
        }
    }
}
