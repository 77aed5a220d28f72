//! A fitted tree, flat and in terms of bytes.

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
