//! The largest eigenvalues of a symmetric matrix, from its products with vectors (Lanczos's method).
//!
//! Each product adds a vector to an orthonormal basis, in which the matrix is tridiagonal. The whole
//! basis is kept, since restarts would take more products.

use faer::{Mat, Side};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::Context;
use super::rows::dot;
use crate::simd::vectorized;
use crate::{Error, Result};

/// The residual at which an eigenvector is accepted, and the length that is only rounding, for a
/// matrix of norm 1.
const TOLERANCE: f64 = 1e-11;
const VANISHED: f64 = 1e-15;
/// The copies of a repeated eigenvalue grow out of rounding errors, which takes about so many steps.
const LEAST_STEPS: usize = 64;

/// Eigenvalues with their eigenvectors, largest first.
pub type Eigenpairs = Vec<(f64, Vec<f64>)>;

/// The `count` largest eigenvalues of an `n` x `n` matrix whose norm is at most 1. None if that
/// takes so many steps that `dense` is quicker.
pub fn lanczos(
    product: &dyn Fn(&[f64]) -> Vec<f64>,
    n: usize,
    count: usize,
    context: Context,
) -> Result<Option<Eigenpairs>> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut basis: Vec<Vec<f64>> = Vec::new();
    // `beside[i]` links vector i of the basis to the one before it.
    let (mut diagonal, mut beside) = (Vec::new(), vec![0.0]);
    let mut next = vec![0.0; n];
    let mut steps = LEAST_STEPS.max(3 * count);
    while steps + steps / 2 < n {
        context.control.expect((steps - basis.len()) * (n / 64));
        for step in basis.len()..steps {
            context.control.check()?;
            // At the start, and whenever the basis leads nowhere new, any direction will do.
            if beside[step] == 0.0 {
                next.fill_with(|| rng.random::<f64>() - 0.5);
                orthonormalise(&mut next, &basis, context);
            }
            let mut image = product(&next);
            diagonal.push(dot(&image, &next));
            add(&mut image, -diagonal[step], &next);
            if let Some(last) = basis.last() {
                add(&mut image, -beside[step], last);
            }
            basis.push(std::mem::replace(&mut next, image));
            beside.push(orthonormalise(&mut next, &basis, context));
            context.control.advance(n / 64);
        }
        let tridiagonal = |i: usize, j: usize| match i.abs_diff(j) {
            0 => diagonal[i],
            1 => beside[i.max(j)],
            _ => 0.0,
        };
        let pairs = dense(Mat::from_fn(steps, steps, tridiagonal), count)?;
        if pairs.iter().all(|(_, shares)| (shares[steps - 1] * beside[steps]).abs() <= TOLERANCE) {
            let in_full = |(value, shares): (f64, Vec<f64>)| {
                let mut vector = vec![0.0; n];
                shares.iter().zip(&basis).for_each(|(&share, axis)| add(&mut vector, share, axis));
                (value, vector)
            };
            return Ok(Some(pairs.into_iter().map(in_full).collect()));
        }
        steps += steps / 12;
    }
    Ok(None)
}

/// The `count` largest eigenvalues of a symmetric matrix, of which the lower triangle is read.
pub fn dense(matrix: Mat<f64>, count: usize) -> Result<Eigenpairs> {
    let eigen = (matrix.self_adjoint_eigen(Side::Lower))
        .map_err(|_| Error::Invalid("the eigenvectors did not converge".into()))?;
    let pair = |i: usize| (eigen.S()[i], eigen.U().col(i).iter().copied().collect());
    Ok((0..matrix.nrows()).rev().take(count).map(pair).collect())
}

/// Takes the basis out of `vector`, and scales the rest to length 1. Returns the length that this
/// rest had, or 0 if it vanished.
fn orthonormalise(vector: &mut [f64], basis: &[Vec<f64>], context: Context) -> f64 {
    vectorized!(context.arch, |_simd| {
        let mut length = dot(vector, vector).sqrt();
        while length > VANISHED {
            for axis in basis {
                add(vector, -dot(vector, axis), axis);
            }
            let before = std::mem::replace(&mut length, dot(vector, vector).sqrt());
            // If most of the vector went, then rounding errors are a large part of the rest.
            if length > 0.7 * before {
                vector.iter_mut().for_each(|entry| *entry /= length);
                return length;
            }
        }
        0.0
    })
}

#[inline(always)]
fn add(vector: &mut [f64], factor: f64, other: &[f64]) {
    vector.iter_mut().zip(other).for_each(|(entry, other)| *entry += factor * other);
}
