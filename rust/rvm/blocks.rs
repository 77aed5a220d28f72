//! Values in blocks of one vector lane a row.

use std::ops::{Deref, DerefMut};

use crate::{Error, Result};

/// Rows evaluated at once, one a vector lane.
pub(super) const BLOCK: usize = 48;
pub(super) type Lanes = [f64; BLOCK];
const CACHE_LINE: usize = 64;

/// Blocks that begin where cache lines do. A vector that lies across two takes two loads.
#[derive(Clone)]
pub(super) struct Blocks<T = f64> {
    /// The blocks, after `start` values of padding.
    values: Vec<T>,
    start: usize,
}

impl<T: Copy + Default> Blocks<T> {
    const PADDING: usize = CACHE_LINE / size_of::<T>();

    pub fn zeroed(count: usize) -> Self {
        let mut blocks = Self::within(Vec::with_capacity(count * BLOCK + Self::PADDING));
        blocks.values.resize(blocks.start + count * BLOCK, T::default());
        blocks
    }

    /// The `values`, with zeros to fill the last block.
    pub fn of(values: &[T]) -> Self {
        let mut blocks = Self::zeroed(values.len().div_ceil(BLOCK));
        blocks.as_flattened_mut()[..values.len()].copy_from_slice(values);
        blocks
    }

    /// No blocks yet, but room to `push` this many.
    pub fn reserved(count: usize) -> Result<Self> {
        let (mut room, length) = (Vec::new(), count * BLOCK + Self::PADDING);
        room.try_reserve_exact(length).map_err(|_| Error::OutOfMemory(length * size_of::<T>()))?;
        Ok(Self::within(room))
    }

    #[inline(always)]
    pub fn push(&mut self, block: &[T; BLOCK]) {
        self.values.extend_from_slice(block);
    }

    fn within(mut values: Vec<T>) -> Self {
        let start = values.as_ptr().align_offset(CACHE_LINE).min(Self::PADDING);
        values.resize(start, T::default());
        Self { values, start }
    }
}

impl<T> Deref for Blocks<T> {
    type Target = [[T; BLOCK]];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        self.values[self.start..].as_chunks().0
    }
}

impl<T> DerefMut for Blocks<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.values[self.start..].as_chunks_mut().0
    }
}
