//! Vector operations on one column's bytes within a node.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i8x64, i32x16, mask8x32, mask8x64, mask32x16, u8x32, u8x64};

/// Buffers run this far past their contents, so that a whole vector can always be loaded.
pub const SLACK: usize = 64;
/// Up to this many bytes, comparing each with each finds ranks sooner than a search by bits.
pub const FEW_BYTES: usize = 32;

/// A word whose lowest `count` bits are set.
#[inline(always)]
pub fn low_bits(count: usize) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

/// Adds `shift` with wrap-around, and gives signed bytes in the same order, which AVX2 compares
/// in one instruction rather than three.
#[inline(always)]
pub fn signed<S: Simd>(bytes: u8x64<S>, shift: u8) -> i8x64<S> {
    fearless_simd::Bytes::bitcast(bytes + (shift ^ 0x80))
}

#[inline(always)]
pub fn signed_byte(byte: u8) -> i8 {
    (byte ^ 0x80).cast_signed()
}

/// The first sixteen bytes, each in a 32-bit lane.
#[inline(always)]
pub fn widen<S: Simd>(simd: S, bytes: &[u8]) -> i32x16<S> {
    let bytes = &bytes[..16];
    i32x16::from_fn(
        simd,
        #[inline(always)]
        |lane| bytes[lane].into(),
    )
}

/// A column's bytes in the order of a node's rows.
#[derive(Clone, Copy)]
pub struct Bytes<'a> {
    /// At least `len + SLACK` long.
    pub padded: &'a [u8],
    pub len: usize,
}

impl<'a> Bytes<'a> {
    #[inline(always)]
    pub fn values(self) -> &'a [u8] {
        &self.padded[..self.len]
    }

    #[inline(always)]
    pub fn load<S: Simd>(self, simd: S, start: usize) -> u8x64<S> {
        u8x64::from_slice(simd, &self.padded[start..start + 64])
    }

    /// The smallest and the largest byte, after adding `shift` with wrap-around.
    #[inline(always)]
    pub fn range<S: Simd>(self, simd: S, shift: u8) -> (u8, u8) {
        let last = (self.len - 1) & !63;
        let valid = mask8x64::from_bitmask(simd, low_bits(self.len - last));
        let tail = valid.select(self.load(simd, last), u8x64::splat(simd, self.padded[0])) + shift;
        let (mut min, mut max) = (tail, tail);
        for chunk in self.padded[..last].as_chunks().0 {
            let chunk = u8x64::load_array_ref(simd, chunk) + shift;
            (min, max) = (min.min(chunk), max.max(chunk));
        }
        (min.reduce_min(), max.reduce_max())
    }

    /// How many bytes lie below each bound.
    #[inline(always)]
    pub fn count_below<S: Simd, const N: usize>(self, simd: S, bounds: [u8; N]) -> [usize; N] {
        let last = (self.len - 1) & !63;
        let (tail, valid) = (signed(self.load(simd, last), 0), low_bits(self.len - last));
        let bounds = bounds.map(signed_byte);
        let mut counts = [0; N];
        for i in 0..N {
            counts[i] = (tail.simd_lt(bounds[i]).to_bitmask() & valid).count_ones() as usize;
        }
        for chunk in self.padded[..last].as_chunks().0 {
            let chunk = signed(u8x64::load_array_ref(simd, chunk), 0);
            for i in 0..N {
                counts[i] += chunk.simd_lt(bounds[i]).to_bitmask().count_ones() as usize;
            }
        }
        counts
    }

    /// The bytes at these ranks, counted from 1.
    #[inline(always)]
    pub fn at_ranks<S: Simd, const N: usize>(self, simd: S, ranks: [usize; N]) -> [u8; N] {
        let mut search = Search::new(ranks);
        for bit in (0..8).rev() {
            search.step(simd, self, bit);
        }
        search.found
    }
}

/// A search for the bytes at some ranks, one bit at a time from the highest, with no sorting.
pub struct Search<const N: usize> {
    ranks: [usize; N],
    pub found: [u8; N],
}

impl<const N: usize> Search<N> {
    #[inline(always)]
    pub fn new(ranks: [usize; N]) -> Self {
        Self { ranks, found: [0; N] }
    }

    /// Does the whole search at once, on at most `FEW_BYTES`.
    #[inline(always)]
    pub fn finish_few<S: Simd>(&mut self, simd: S, bytes: Bytes) {
        let (last, zero) = (u8x32::splat(simd, u8::MAX), u8x32::splat(simd, 0));
        let valid = mask8x32::from_bitmask(simd, low_bits(bytes.len));
        let values = valid.select(u8x32::from_slice(simd, &bytes.padded[..FEW_BYTES]), last);
        let mut at_or_below = zero;
        for &byte in bytes.values() {
            at_or_below -= values.simd_ge(byte).select(last, zero);
        }
        for i in 0..N {
            let reached = at_or_below.simd_ge(self.ranks[i] as u8);
            self.found[i] = reached.select(values, last).reduce_min();
        }
    }

    #[inline(always)]
    pub fn step<S: Simd>(&mut self, simd: S, bytes: Bytes, bit: u8) {
        let trial = self.found.map(|byte| byte | 1 << bit);
        let counts = bytes.count_below(simd, trial);
        for i in 0..N {
            self.found[i] =
                std::hint::select_unpredictable(counts[i] < self.ranks[i], trial[i], self.found[i]);
        }
    }
}

/// The sum of `padded[start..end]`, in an order that is the same on every CPU.
#[inline(always)]
pub fn sum<S: Simd>(simd: S, padded: &[f32], start: usize, end: usize) -> f32 {
    let zero = f32x16::splat(simd, 0.0);
    let mut total = zero;
    for at in (start..end).step_by(16) {
        let valid = mask32x16::from_bitmask(simd, low_bits(end - at));
        total += valid.select(f32x16::from_slice(simd, &padded[at..at + 16]), zero);
    }
    total.reduce_sum()
}

/// A set of bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ByteSet(pub [u64; 4]);

impl ByteSet {
    #[inline(always)]
    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte >> 6)] >> (byte & 63) & 1 == 1
    }

    #[inline(always)]
    pub fn insert(&mut self, byte: u8) {
        self.0[usize::from(byte >> 6)] |= 1 << (byte & 63);
    }

    pub fn of(bytes: &[u8]) -> Self {
        let mut set = Self::default();
        if bytes.len() < 128 {
            bytes.iter().for_each(|&byte| set.insert(byte));
        } else {
            // Plain stores do not wait for each other, as the updates of one word do.
            let mut seen = [false; 256];
            bytes.iter().for_each(|&byte| seen[usize::from(byte)] = true);
            (0..=u8::MAX).filter(|&byte| seen[usize::from(byte)]).for_each(|byte| set.insert(byte));
        }
        set
    }

    pub fn iter(mut self) -> impl Iterator<Item = u8> {
        std::iter::from_fn(move || {
            let word = self.0.iter().position(|&word| word != 0)?;
            let bit = self.0[word].trailing_zeros() as usize;
            self.0[word] &= self.0[word] - 1;
            Some((word * 64 + bit) as u8)
        })
    }
}

impl std::ops::Not for ByteSet {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0.map(|word| !word))
    }
}
