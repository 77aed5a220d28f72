//! Many rows on their way down a tree. They move one level at a time, so that no branch depends
//! on the data.

use fearless_simd::prelude::*;
use fearless_simd::u32x8;

use super::bytes::low_bits;
use super::tree::{LEAF, Tree};

/// Walkers are sorted out this many at a time, and the lists run on for as many.
const LANES: usize = 8;

/// A list of walkers, each with an id of its owner's choosing and the node that it stands at.
#[derive(Default)]
pub struct Walkers {
    ids: Vec<u32>,
    nodes: Vec<u32>,
    len: usize,
}

impl Walkers {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = (u32, u32)> {
        self.ids[..self.len].iter().copied().zip(self.nodes[..self.len].iter().copied())
    }

    #[inline(always)]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&mut u32, &mut u32)> {
        self.ids[..self.len].iter_mut().zip(&mut self.nodes[..self.len])
    }

    /// Adds `count` walkers, whose ids and nodes the caller must set.
    #[inline(always)]
    pub fn add(&mut self, count: usize) -> impl Iterator<Item = (&mut u32, &mut u32)> {
        self.reserve(count);
        self.len += count;
        let added = self.len - count..self.len;
        self.ids[added.clone()].iter_mut().zip(&mut self.nodes[added])
    }

    #[inline(always)]
    fn reserve(&mut self, count: usize) {
        let room = self.len + count + LANES;
        if self.ids.len() < room {
            self.ids.resize(room, 0);
            self.nodes.resize(room, 0);
        }
    }

    /// Moves the walkers whose node is `least` or more to the end of `others`. Both keep their order.
    ///
    /// One by one, each store's address would wait for the last walker's loads. That takes longer
    /// than the step itself, so this is a pass of its own, in vectors.
    #[inline(always)]
    pub fn hand_over<S: Simd>(&mut self, simd: S, least: u32, others: &mut Self) {
        others.reserve(self.len);
        // Local slices, so that a store does not make the compiler reload every buffer.
        let (ids, nodes) = (&mut self.ids[..], &mut self.nodes[..]);
        let (other_ids, other_nodes) = (&mut others.ids[..], &mut others.nodes[..]);
        let (len, mut kept, mut end) = (self.len, 0, others.len);
        for at in (0..len).step_by(LANES) {
            let some_ids = u32x8::from_slice(simd, &ids[at..at + LANES]);
            let some_nodes = u32x8::from_slice(simd, &nodes[at..at + LANES]);
            let stays = some_nodes.simd_lt(least);
            some_ids.compress(stays).store_slice(&mut ids[kept..kept + LANES]);
            some_nodes.compress(stays).store_slice(&mut nodes[kept..kept + LANES]);
            some_ids.compress(!stays).store_slice(&mut other_ids[end..end + LANES]);
            some_nodes.compress(!stays).store_slice(&mut other_nodes[end..end + LANES]);
            let count = (stays.to_bitmask() & low_bits(len - at)).count_ones() as usize;
            (kept, end) = (kept + count, end + LANES - count);
        }
        self.len = kept;
        others.len += len - kept;
    }

    /// Takes each walker to its leaf and hands it over to `arrived`. `byte(id, column)` gives its
    /// values.
    #[inline(always)]
    pub fn descend<S: Simd>(
        &mut self,
        simd: S,
        tree: &Tree,
        arrived: &mut Self,
        byte: impl Fn(u32, usize) -> u8,
    ) {
        self.hand_over(simd, LEAF, arrived);
        while self.len > 0 {
            match tree.has_subsets() {
                true => self.step::<true>(tree, &byte),
                false => self.step::<false>(tree, &byte),
            }
            self.hand_over(simd, LEAF, arrived);
        }
    }

    #[inline(always)]
    fn step<const SUBSETS: bool>(&mut self, tree: &Tree, byte: impl Fn(u32, usize) -> u8) {
        let splits = &tree.splits[..];
        for (&mut id, node) in self.iter_mut() {
            let split = &splits[*node as usize];
            let right = tree.goes_right::<SUBSETS>(split, byte(id, split.column.into()));
            *node = split.children[usize::from(right)];
        }
    }
}
