//! The busiest splits of a tree, which a whole block of rows passes at once in vector lanes.
//!
//! Each row carries one byte that names its place. A split moves the rows at its place that go
//! right to a new place, and leaves the others where they are.

use fearless_simd::prelude::*;
use fearless_simd::{mask8x64, u8x16, u8x32, u8x64};

use super::bytes::{signed, signed_byte};
use super::tree::{Split, Tree};
use crate::simd::prefetch;

/// A cache line.
type Line = [u8; 64];

pub const BLOCK_ROWS: usize = 256;
/// One column's bytes for a block of rows.
pub type BlockColumn = [u8; BLOCK_ROWS];

/// Below this share of the rows, walking those rows one by one is cheaper than testing all.
const BUSY_SHARE: f64 = 1.0 / 128.0;
/// A tree of no more splits, such as a booster's, is passed whole, so that no row has to walk.
const FEW_SPLITS: usize = 32;
/// A place is one byte, and each split makes one more.
const MOST_SPLITS: usize = u8::MAX as usize;

#[derive(Clone, Debug, PartialEq)]
pub struct TopSplits {
    /// Parents first, each with the place that it splits. Split i sends rows to place i + 1.
    splits: Vec<(Split, u8)>,
    /// The node that each place stands for after the last of those splits.
    pub exits: Box<[u32; 256]>,
}

impl TopSplits {
    pub fn of(tree: &Tree) -> Self {
        let covers = tree.split_covers();
        let mut top = Self { splits: Vec::new(), exits: Box::new([tree.root(); 256]) };
        let share = if tree.splits.len() > FEW_SPLITS { BUSY_SHARE } else { 0.0 };
        let mut least = covers.first().map_or(0.0, |root| share * root);
        // Places may run out, and then go to the busiest splits. A parent is as busy as its child.
        let mut busy: Vec<f64> = covers.iter().copied().filter(|&cover| cover > least).collect();
        if busy.len() > MOST_SPLITS {
            least = *busy.select_nth_unstable_by(MOST_SPLITS, |a, b| b.total_cmp(a)).1;
        }
        let mut places = vec![0; tree.splits.len() + 1];
        for (node, &split) in tree.splits.iter().enumerate().filter(|&(at, _)| covers[at] > least) {
            top.splits.push((split, places[node]));
            let sides = [places[node], top.splits.len() as u8];
            for (place, child) in sides.into_iter().zip(split.children) {
                top.exits[usize::from(place)] = child;
                // The spare last entry takes the leaves' places, which are not needed.
                places[tree.splits.len().min(child as usize)] = place;
            }
        }
        top
    }

    /// Whether these are all the splits of `tree`, so that each exit is a leaf.
    pub fn is_whole(&self, tree: &Tree) -> bool {
        self.splits.len() == tree.splits.len()
    }

    /// The place at which each row of the block leaves these splits.
    #[inline(always)]
    pub fn pass<S: Simd>(&self, simd: S, tree: &Tree, block: &[BlockColumn]) -> BlockColumn {
        let mut places = [u8x64::splat(simd, 0); BLOCK_ROWS / 64];
        // This loop leaves memory idle, so it fetches what the rows will need after it.
        let (splits, values) =
            (tree.splits.as_ptr().cast::<Line>(), tree.values.as_ptr().cast::<Line>());
        let last_split = size_of_val(&tree.splits[..]) / size_of::<Line>();
        let last_value = size_of_val(&tree.values[..]) / size_of::<Line>();
        for (index, (split, place)) in self.splits.iter().enumerate() {
            prefetch(splits.wrapping_add(index.min(last_split)));
            prefetch(values.wrapping_add(index.min(last_value)));
            let parts = block[usize::from(split.column)].as_chunks().0;
            let to = u8x64::splat(simd, index as u8 + 1);
            for (places, bytes) in places.iter_mut().zip(parts) {
                let moves = places.simd_eq(*place) & go_right(simd, tree, split, bytes);
                *places = moves.select(to, *places);
            }
        }
        let mut out = [0; BLOCK_ROWS];
        for (places, out) in places.iter().zip(out.as_chunks_mut().0) {
            places.store_array(out);
        }
        out
    }
}

/// `Tree::goes_right` for 64 rows.
#[inline(always)]
pub fn go_right<S: Simd>(simd: S, tree: &Tree, split: &Split, bytes: &[u8; 64]) -> mask8x64<S> {
    let bytes = u8x64::load_array_ref(simd, bytes);
    if split.subset == 0 {
        return signed(bytes, split.shift).simd_gt(signed_byte(split.cut));
    }
    let words = tree.subsets[split.subset as usize].0.map(u64::to_le_bytes);
    let set = u8x32::from_slice(simd, words.as_flattened());
    let bits = u8x16::load_array(simd, [1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0]);
    let bits = u8x64::block_splat(bits).swizzle_dyn_within_blocks(bytes & 7);
    (set.combine(set).swizzle_dyn(bytes >> 3) & bits).simd_eq(bits)
}
