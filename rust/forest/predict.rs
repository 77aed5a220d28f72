//! A fitted ensemble, whose output is the mean of its trees' leaves.

use ndarray::ArrayView2;
use rayon::prelude::*;

use super::bins::{Edges, Value, rows_from};
use super::tree::{Tree, Walker};
use crate::error::try_zeroed;
use crate::{Control, Result, ensure};

/// Rows go through all trees in blocks whose bytes stay in the first-level cache.
pub const BLOCK_ROWS: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub struct Trees {
    pub(super) edges: Edges,
    pub(super) trees: Vec<Tree>,
    pub(super) outputs: usize,
}

impl Trees {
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
        self.by_blocks(x, BLOCK_ROWS, self.outputs, control, |bytes, out| {
            self.average(bytes, out, |_| [u64::MAX; _], control)
        })
    }

    /// As `predict`, but on this thread alone: for a few rows, waking a pool costs more.
    pub fn predict_here<T: Value>(&self, x: ArrayView2<T>) -> Result<Vec<f64>> {
        self.check_width(x.ncols())?;
        let (mut bytes, mut out) = (vec![0; self.width()], vec![0.0; x.nrows() * self.outputs]);
        let (mut walkers, mut leaves) = (Vec::new(), vec![0; self.count()]);
        for (row, out) in out.chunks_mut(self.outputs).enumerate() {
            self.edges.bin_into(rows_from(x, row, 1), &mut bytes);
            // The row goes down all trees abreast, so that their cache misses overlap.
            walkers.extend((0..).zip(&self.trees).map(|(id, tree)| Walker {
                id,
                node: tree.root(),
            }));
            while !walkers.is_empty() {
                walkers.retain_mut(|Walker { id, node }| {
                    let tree = &self.trees[*id as usize];
                    leaves[*id as usize] = *node & !super::tree::LEAF;
                    let Some(split) = tree.splits.get(*node as usize) else {
                        return false;
                    };
                    let right = tree.goes_right::<true>(split, bytes[usize::from(split.column)]);
                    *node = split.children[usize::from(right)];
                    true
                });
            }
            for (tree, &leaf) in self.trees.iter().zip(&leaves) {
                self.add_leaf(tree, leaf, out);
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
        rows: usize,
        outputs: usize,
        control: &Control,
        fill: impl Fn(&[u8], &mut [f64]) -> Result<()> + Sync,
    ) -> Result<Vec<f64>> {
        self.check_width(x.ncols())?;
        let mut out = try_zeroed(x.nrows().saturating_mul(outputs))?;
        control.expect(x.nrows());
        let blocks = out.par_chunks_mut(rows * outputs).with_max_len(1);
        blocks.enumerate().try_for_each(|(block, out)| {
            let x = rows_from(x, block * rows, rows);
            let mut bytes = vec![0; x.len()];
            self.edges.bin_into(x, &mut bytes);
            control.advance(x.nrows());
            fill(&bytes, out)
        })?;
        Ok(out)
    }

    /// Averages over trees for a block of rows. `asked(tree)` has a bit for each row that the tree
    /// is to judge; a row that no tree judges gets NaN.
    pub(super) fn average(
        &self,
        bytes: &[u8],
        out: &mut [f64],
        asked: impl Fn(usize) -> [u64; BLOCK_ROWS / 64],
        control: &Control,
    ) -> Result<()> {
        let (width, rows) = (self.width(), bytes.len() / self.width());
        let mut walkers = [Walker::default(); BLOCK_ROWS];
        let (mut leaves, mut votes) = ([0; BLOCK_ROWS], [0u32; BLOCK_ROWS]);
        let mut ids = [0; BLOCK_ROWS];
        for (index, tree) in self.trees.iter().enumerate() {
            control.check()?;
            let (asked, mut count) = (asked(index), 0);
            for row in 0..rows {
                ids[count] = row;
                walkers[count] = Walker {
                    id: row as u32,
                    node: tree.root(),
                };
                count += (asked[row / 64] >> (row % 64) & 1) as usize;
            }
            tree.descend(&mut walkers[..count], &mut leaves, |row, column| {
                bytes[row * width + column]
            });
            for &row in &ids[..count] {
                self.add_leaf(
                    tree,
                    leaves[row],
                    &mut out[row * self.outputs..][..self.outputs],
                );
                votes[row] += 1;
            }
        }
        for (sums, votes) in out.chunks_mut(self.outputs).zip(votes) {
            sums.iter_mut().for_each(|sum| *sum /= f64::from(votes));
        }
        Ok(())
    }

    #[inline(always)]
    fn add_leaf(&self, tree: &Tree, leaf: u32, sums: &mut [f64]) {
        let values = &tree.values[leaf as usize * self.outputs..];
        sums.iter_mut()
            .zip(values)
            .for_each(|(sum, &value)| *sum += f64::from(value));
    }
}
