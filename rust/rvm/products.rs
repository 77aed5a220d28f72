//! Matrix products whose sums stay in vector registers.
//!
//! The solver's matrices are thin and lie in pieces, so a library would spend as long on packing
//! them as on multiplying.

use bytemuck::Pod;
use pulp::Simd;

use super::blocks::BLOCK;

/// Sums that are made together, from one reading of their terms.
pub(super) const GROUP: usize = 4;

/// Single or double precision, for code that is written once for both.
pub(super) trait Float: Pod + Default + Into<f64> {
    type Vector<S: Simd>: Pod;

    fn splat<S: Simd>(self, simd: S) -> Self::Vector<S>;
    fn add<S: Simd>(simd: S, operands: [Self::Vector<S>; 2]) -> Self::Vector<S>;
    fn mul<S: Simd>(simd: S, operands: [Self::Vector<S>; 2]) -> Self::Vector<S>;
    /// The product of the first two, plus the third.
    fn mul_add<S: Simd>(simd: S, operands: [Self::Vector<S>; 3]) -> Self::Vector<S>;
}

macro_rules! float {
    ($float:ty, $vector:ident, $splat:ident, $add:ident, $mul:ident, $mul_add:ident) => {
        impl Float for $float {
            type Vector<S: Simd> = S::$vector;

            #[inline(always)]
            fn splat<S: Simd>(self, simd: S) -> S::$vector {
                simd.$splat(self)
            }

            #[inline(always)]
            fn add<S: Simd>(simd: S, [a, b]: [S::$vector; 2]) -> S::$vector {
                simd.$add(a, b)
            }

            #[inline(always)]
            fn mul<S: Simd>(simd: S, [a, b]: [S::$vector; 2]) -> S::$vector {
                simd.$mul(a, b)
            }

            #[inline(always)]
            fn mul_add<S: Simd>(simd: S, [a, b, c]: [S::$vector; 3]) -> S::$vector {
                simd.$mul_add(a, b, c)
            }
        }
    };
}
float!(f32, f32s, splat_f32s, add_f32s, mul_f32s, mul_add_e_f32s);
float!(f64, f64s, splat_f64s, add_f64s, mul_f64s, mul_add_e_f64s);

/// For each list of `factors`, sums the `terms` times those factors. The result is added to
/// `sums` if `ADD`, and otherwise replaces them.
#[inline(always)]
pub(super) fn combine<'a, const ADD: bool, S: Simd, T: Float>(
    simd: S,
    sums: &mut [[T; BLOCK]; GROUP],
    terms: impl ExactSizeIterator<Item = &'a [T; BLOCK]> + Clone,
    factors: [&[T]; GROUP],
) {
    // Three vectors of each sum leave four of AVX2's registers for the terms and a factor.
    // Portable code has vectors of one lane, and the compiler joins its neighbours.
    if S::IS_SCALAR {
        combine_in_parts::<ADD, 8, S, T>(simd, sums, terms, factors);
    } else {
        combine_in_parts::<ADD, 3, S, T>(simd, sums, terms, factors);
    }
}

#[inline(always)]
fn combine_in_parts<'a, const ADD: bool, const VECTORS: usize, S: Simd, T: Float>(
    simd: S,
    sums: &mut [[T; BLOCK]; GROUP],
    terms: impl ExactSizeIterator<Item = &'a [T; BLOCK]> + Clone,
    [a, b, c, d]: [&[T]; GROUP],
) {
    let count = terms.len();
    let factors = [&a[..count], &b[..count], &c[..count], &d[..count]];
    let parts = size_of::<[T; BLOCK]>() / size_of::<[T::Vector<S>; VECTORS]>();
    for part in 0..parts {
        let mut held = [[T::default().splat(simd); VECTORS]; GROUP];
        for (index, term) in (0..count).zip(terms.clone()) {
            let term: &[T::Vector<S>] = &bytemuck::cast_slice(term)[part * VECTORS..];
            for member in 0..GROUP {
                let factor = factors[member][index].splat(simd);
                for at in 0..VECTORS {
                    held[member][at] = T::mul_add(simd, [term[at], factor, held[member][at]]);
                }
            }
        }
        for member in 0..GROUP {
            let sum = &mut bytemuck::cast_slice_mut(&mut sums[member])[part * VECTORS..];
            for at in 0..VECTORS {
                let new = held[member][at];
                sum[at] = if ADD { T::add(simd, [sum[at], new]) } else { new };
            }
        }
    }
}

/// Adds up the squares of the `terms`, each times its weight.
#[inline(always)]
pub(super) fn weighted_squares<S: Simd, T: Float>(
    simd: S,
    terms: &[[T; BLOCK]],
    weights: &[T],
) -> [T; BLOCK] {
    let mut sums = [T::default(); BLOCK];
    for (term, weight) in terms.iter().zip(weights) {
        let vectors: &[T::Vector<S>] = bytemuck::cast_slice(term);
        for (sum, &value) in bytemuck::cast_slice_mut(&mut sums).iter_mut().zip(vectors) {
            *sum = T::mul_add(simd, [T::mul(simd, [value, value]), weight.splat(simd), *sum]);
        }
    }
    sums
}

/// The dot products of a group of columns with each of some `others`. All have one length, which
/// is a number of whole blocks.
#[inline(always)]
pub(super) fn dot_products<S: Simd, const OTHERS: usize>(
    simd: S,
    group: [&[f64]; GROUP],
    others: [&[f64]; OTHERS],
) -> [[f64; GROUP]; OTHERS] {
    let count = S::as_simd_f64s(group[0]).0.len();
    let group = group.map(|values| &S::as_simd_f64s(values).0[..count]);
    let others = others.map(|values| &S::as_simd_f64s(values).0[..count]);
    let mut held = [[simd.splat_f64s(0.0); GROUP]; OTHERS];
    for index in 0..count {
        for j in 0..OTHERS {
            for i in 0..GROUP {
                held[j][i] = simd.mul_add_e_f64s(group[i][index], others[j][index], held[j][i]);
            }
        }
    }
    let mut sums = [[0.0; GROUP]; OTHERS];
    for j in 0..OTHERS {
        for i in 0..GROUP {
            sums[j][i] = simd.reduce_sum_f64s(held[j][i]);
        }
    }
    sums
}
