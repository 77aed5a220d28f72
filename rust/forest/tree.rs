//! A fitted tree, flat and in terms of bytes, and the walk down it.

use super::bytes::ByteSet;

/// Set in a child's number when it counts leaves, not splits.
pub const LEAF: u32 = 1 << 31;

/// What sends a row to the right.
#[derive(Clone, Copy, Debug)]
pub enum Question {
    /// Its byte exceeds `cut`. With `missing_first`, bytes are first raised by one, which
    /// wraps a missing value round to 0.
    Above {
        cut: u8,
        missing_first: bool,
    },
    Among(ByteSet),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Split {
    pub children: [u32; 2],
    /// Index into `Tree::subsets`; 0, the empty set, for a numeric split.
    pub subset: u32,
    pub column: u16,
    pub cut: u8,
    pub shift: u8,
}

/// A child always comes after its parent, and the root is first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tree {
    pub splits: Vec<Split>,
    pub subsets: Vec<ByteSet>,
    /// Each leaf's outputs, leaf after leaf.
    pub values: Vec<f32>,
    /// Each leaf's training weight.
    pub covers: Vec<f32>,
}

/// Something on its way down a tree.
#[derive(Clone, Copy, Default)]
pub struct Walker {
    pub id: u32,
    pub node: u32,
}

/// Moves the walkers that have not reached a leaf to the front, and counts them. This is a pass of
/// its own because, within a step, each store's address would wait for the last walker's loads.
#[inline(always)]
pub fn keep_walking(walkers: &mut [Walker]) -> usize {
    let mut live = 0;
    for index in 0..walkers.len() {
        let walker = walkers[index];
        walkers[live] = walker;
        live += usize::from(walker.node < LEAF);
    }
    live
}

impl Tree {
    pub fn clear(&mut self) {
        self.splits.clear();
        self.subsets.clear();
        self.subsets.push(ByteSet::default());
        self.values.clear();
        self.covers.clear();
    }

    pub fn root(&self) -> u32 {
        if self.splits.is_empty() { LEAF } else { 0 }
    }

    /// Adds a split whose children are yet to be set, and returns its number.
    pub fn push_split(&mut self, column: usize, question: Question) -> u32 {
        let (cut, shift, subset) = match question {
            Question::Above { cut, missing_first } => (cut, missing_first.into(), 0),
            Question::Among(levels) => {
                self.subsets.push(levels);
                (u8::MAX, 0, self.subsets.len() as u32 - 1)
            }
        };
        self.splits.push(Split { children: [0; 2], subset, column: column as u16, cut, shift });
        self.splits.len() as u32 - 1
    }

    pub fn has_subsets(&self) -> bool {
        self.subsets.len() > 1
    }

    /// `SUBSETS` may be false only for a tree without any.
    #[inline(always)]
    pub fn goes_right<const SUBSETS: bool>(&self, split: &Split, byte: u8) -> bool {
        let above = byte.wrapping_add(split.shift) > split.cut;
        above | (SUBSETS && self.subsets[split.subset as usize].contains(byte))
    }

    /// Takes each walker from a split to its leaf, whose number goes to `leaves[id]`. `byte(id, column)` gives
    /// its values. All walkers move one level at a time, so that no branch depends on the data.
    #[inline(always)]
    pub fn descend(
        &self,
        walkers: &mut [Walker],
        leaves: &mut [u32],
        byte: impl Fn(usize, usize) -> u8,
    ) {
        let mut live = walkers.len();
        while live > 0 {
            live = match self.has_subsets() {
                true => self.step::<true>(&mut walkers[..live], leaves, &byte),
                false => self.step::<false>(&mut walkers[..live], leaves, &byte),
            };
        }
    }

    #[inline(always)]
    fn step<const SUBSETS: bool>(
        &self,
        walkers: &mut [Walker],
        leaves: &mut [u32],
        byte: impl Fn(usize, usize) -> u8,
    ) -> usize {
        for Walker { id, node } in walkers.iter_mut() {
            let split = &self.splits[*node as usize];
            let right = self.goes_right::<SUBSETS>(split, byte(*id as usize, split.column.into()));
            *node = split.children[usize::from(right)];
            leaves[*id as usize] = *node & !LEAF;
        }
        keep_walking(walkers)
    }

    /// The training weight below each split.
    pub fn split_covers(&self) -> Vec<f64> {
        let mut covers = vec![0.0; self.splits.len()];
        for (index, split) in self.splits.iter().enumerate().rev() {
            covers[index] = split.children.iter().map(|&child| self.cover(child, &covers)).sum();
        }
        covers
    }

    pub fn cover(&self, node: u32, split_covers: &[f64]) -> f64 {
        match node.checked_sub(LEAF) {
            Some(leaf) => self.covers[leaf as usize].into(),
            None => split_covers[node as usize],
        }
    }
}
