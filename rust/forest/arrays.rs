//! An ensemble as plain arrays, for saving. Arrays from outside are checked in full.

use super::bins::{Edges, MAX_BINS};
use super::bytes::ByteSet;
use super::predict::{Member, Trees};
use super::settings::{MAX_DEPTH, MAX_TREES};
use super::training_set::{MAX_CLASSES, MAX_COLUMNS};
use super::tree::{LEAF, Question, Tree};
use crate::{Error, Result};

const MISSING_RIGHT: u8 = 0;
const MISSING_LEFT: u8 = 1;
const SUBSET: u8 = 2;

/// All trees end to end. A tree of s splits has s + 1 leaves.
#[derive(Clone, Debug, Default)]
pub struct Arrays {
    /// One a column, and that many ascending edges each.
    pub edge_counts: Vec<u8>,
    pub edges: Vec<f64>,
    /// One a tree.
    pub split_counts: Vec<u32>,
    /// Two a split: a later split of the same tree, or -1 minus a leaf.
    pub children: Vec<i32>,
    pub columns: Vec<u16>,
    /// One a split: 0 if missing values go right, 1 if left, 2 for a subset of levels.
    pub kinds: Vec<u8>,
    /// One a split: how many of the column's bins go left, or 0 for a subset.
    pub left_bins: Vec<u8>,
    /// Four words a subset, with a bit for each bin that goes right.
    pub subsets: Vec<u64>,
    /// The outputs of each leaf.
    pub values: Vec<f32>,
    /// The training weight of each leaf.
    pub covers: Vec<f32>,
}

impl Trees {
    pub fn to_arrays(&self) -> Arrays {
        let mut arrays = Arrays {
            edge_counts: self.edges.0.iter().map(|edges| edges.len() as u8).collect(),
            edges: self.edges.0.concat(),
            ..Arrays::default()
        };
        for tree in &self.trees {
            arrays.split_counts.push(tree.splits.len() as u32);
            for split in &tree.splits {
                let signed =
                    |child: u32| child.checked_sub(LEAF).map_or(child, |leaf| !leaf) as i32;
                arrays.children.extend(split.children.map(signed));
                arrays.columns.push(split.column);
                arrays.kinds.push(if split.subset > 0 { SUBSET } else { split.shift });
                arrays.left_bins.push(split.cut.wrapping_add(1 - split.shift));
            }
            arrays.subsets.extend(tree.subsets[1..].iter().flat_map(|subset| subset.0));
            arrays.values.extend(&tree.values[..tree.covers.len() * self.outputs]);
            arrays.covers.extend(&tree.covers);
        }
        arrays
    }

    pub fn from_arrays(arrays: &Arrays) -> Result<Self> {
        let width = arrays.edge_counts.len();
        let outputs = arrays.values.len().checked_div(arrays.covers.len()).unwrap_or(0);
        require((1..=MAX_COLUMNS).contains(&width), "the number of columns is impossible")?;
        require(arrays.split_counts.len() <= MAX_TREES, "the number of trees is impossible")?;
        require((1..=MAX_CLASSES).contains(&outputs), "the number of outputs is impossible")?;
        require(arrays.values.iter().all(|value| value.is_finite()), "a leaf value is not finite")?;
        require(
            arrays.covers.iter().all(|&cover| cover > 0.0 && cover.is_finite()),
            "a leaf has no weight",
        )?;

        let mut rest = Rest {
            edges: &arrays.edges,
            children: &arrays.children,
            columns: &arrays.columns,
            kinds: &arrays.kinds,
            left_bins: &arrays.left_bins,
            subsets: &arrays.subsets,
            values: &arrays.values,
            covers: &arrays.covers,
        };
        let mut edges = Vec::new();
        for &count in &arrays.edge_counts {
            let column = take(&mut rest.edges, count.into())?;
            let ordered = column.is_sorted() && !column.iter().any(|edge| edge.is_nan());
            require(ordered && column.len() < MAX_BINS, "a column's edges are out of order")?;
            edges.push(column.to_vec());
        }
        let trees =
            arrays.split_counts.iter().map(|&splits| rest.tree(splits as usize, width, outputs));
        let trees = trees.collect::<Result<Vec<_>>>()?;
        require(rest.is_empty(), "the arrays' lengths disagree")?;
        Ok(Self::new(Edges(edges), trees, outputs))
    }
}

/// What is left to read.
struct Rest<'a> {
    edges: &'a [f64],
    children: &'a [i32],
    columns: &'a [u16],
    kinds: &'a [u8],
    left_bins: &'a [u8],
    subsets: &'a [u64],
    values: &'a [f32],
    covers: &'a [f32],
}

impl Rest<'_> {
    fn is_empty(&self) -> bool {
        let splits =
            self.children.len() + self.columns.len() + self.kinds.len() + self.left_bins.len();
        splits + self.edges.len() + self.subsets.len() + self.values.len() + self.covers.len() == 0
    }

    fn tree(&mut self, splits: usize, width: usize, outputs: usize) -> Result<Member> {
        let mut tree = Tree::default();
        tree.clear();
        tree.covers = take(&mut self.covers, splits + 1)?.to_vec();
        tree.values = take(&mut self.values, (splits + 1) * outputs)?.to_vec();
        // Splits first and leaves after them; 0 until a parent claims the node.
        let mut depths = vec![0; 2 * splits + 1];
        for index in 0..splits {
            let column = usize::from(take(&mut self.columns, 1)?[0]);
            require(column < width, "a split names no column")?;
            let question = match (take(&mut self.kinds, 1)?[0], take(&mut self.left_bins, 1)?[0]) {
                (MISSING_RIGHT, bins @ 1..) => {
                    Question::Above { cut: bins - 1, missing_first: false }
                }
                (MISSING_LEFT, bins) => Question::Above { cut: bins, missing_first: true },
                (SUBSET, 0) => {
                    let words = take(&mut self.subsets, 4)?;
                    Question::Among(ByteSet(std::array::from_fn(|word| words[word])))
                }
                _ => return Err(damaged("a split is of no known kind")),
            };
            tree.push_split(column, question);
            for (side, &child) in take(&mut self.children, 2)?.iter().enumerate() {
                let (node, place, exists) = match u32::try_from(child) {
                    Ok(split) => {
                        (split, split as usize, (index + 1..splits).contains(&(split as usize)))
                    }
                    Err(_) => {
                        (!child as u32 | LEAF, splits + !child as usize, !child as usize <= splits)
                    }
                };
                require(exists && depths[place] == 0, "the splits do not form a tree")?;
                require(depths[index] < MAX_DEPTH, "a tree is too deep")?;
                depths[place] = depths[index] + 1;
                tree.splits[index].children[side] = node;
            }
        }
        Ok(Member::of(&tree))
    }
}

fn take<'a, T>(rest: &mut &'a [T], count: usize) -> Result<&'a [T]> {
    rest.split_off(..count).ok_or_else(|| damaged("the arrays' lengths disagree"))
}

fn require(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(damaged(otherwise)) }
}

fn damaged(why: &str) -> Error {
    Error::Invalid(format!("the trees are damaged: {why}"))
}
