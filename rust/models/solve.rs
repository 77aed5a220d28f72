//! Ridge regression whose coefficients keep their signs, by block principal pivoting.
//!
//! The method (Kim and Park 2011) guesses which signed coefficients are not 0, solves for those,
//! and moves at once every one that proves to be in the wrong set. It takes a handful of steps.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::{factor, solve};
use faer::{ColRef, MatMut, MatRef, Par};
use ndarray::ArrayView2;

use super::descent::Descent;
use crate::{Control, Error, Result, ensure};

/// After this many steps without fewer misplaced coefficients, only one moves a step, which is
/// slower but cannot go round in a circle.
const PATIENCE: usize = 3;
/// A coefficient at 0 stays there unless its pull exceeds rounding, as a share of the largest.
const ROUNDING: f64 = 1e-11;
/// Far more steps than any problem takes, so that a hopeless one still ends.
const STEPS_PER_COEFFICIENT: usize = 20;

/// For each of `penalties`, the `x` that minimises
/// `x' gram x / 2 - x' moments + penalty |x / scales|² / 2`, as one row of the result.
///
/// A scale of 0 holds its coefficient at 0, and a sign of 1 or -1 keeps it on that side.
pub fn ridge_path(
    gram: ArrayView2<f64>,
    moments: &[f64],
    scales: &[f64],
    signs: &[i8],
    penalties: &[f64],
    control: &Control,
) -> Result<Vec<f64>> {
    let size = moments.len();
    ensure!(
        gram.dim() == (size, size) && scales.len() == size && signs.len() == size,
        "expected a square system, with one scale and one sign a coefficient"
    );
    let gram = gram.as_standard_layout();
    let cells = gram.as_slice().expect("the layout is standard");
    let system = MatRef::from_column_major_slice(cells, size, size);
    // The first guess goes by each column alone, and each solution is the guess for the next.
    let against = |j: usize| f64::from(signs[j]) * moments[j] < 0.0;
    let mut held: Vec<bool> = (0..size).map(|j| scales[j] == 0.0 || against(j)).collect();
    // What is held and has no sign is never let go.
    let signs: Vec<i8> = (0..size).map(|j| if scales[j] == 0.0 { 0 } else { signs[j] }).collect();
    let mut path = Vec::with_capacity(penalties.len() * size);
    let mut descent = Descent::new(system, moments, scales);
    for &penalty in penalties {
        let ridge: Vec<f64> = scales.iter().map(|scale| penalty / (scale * scale)).collect();
        let problem = Quadratic { system, ridge: Some(&ridge), moments, signs: &signs };
        path.extend(problem.pivot(&mut held, control, |held| {
            if let Some(x) = descent.as_mut().and_then(|d| d.solve_without(held, penalty)) {
                return Ok(x);
            }
            // Later penalties are smaller, and would take still more steps.
            descent = None;
            problem.solve_without(held)
        })?);
    }
    Ok(path)
}

/// The function `x' system x / 2 - x' moments`, where each x keeps its sign of 1 or -1, if any.
pub struct Quadratic<'a> {
    /// Symmetric, with contiguous columns.
    pub system: MatRef<'a, f64>,
    /// Added to the system's diagonal, which makes it positive definite.
    pub ridge: Option<&'a [f64]>,
    pub moments: &'a [f64],
    pub signs: &'a [i8],
}

impl Quadratic<'_> {
    /// `held` marks the coefficients that rest at 0: a guess on entry, and the truth on return.
    pub fn minimise(&self, held: &mut [bool], control: &Control) -> Result<Vec<f64>> {
        self.pivot(held, control, |held| self.solve_without(held))
    }

    /// As `minimise`, with another way to do `solve_without`.
    fn pivot(
        &self,
        held: &mut [bool],
        control: &Control,
        mut solve_without: impl FnMut(&[bool]) -> Result<Vec<f64>>,
    ) -> Result<Vec<f64>> {
        let (mut fewest, mut stalled) = (usize::MAX, 0);
        let mut steps_left = STEPS_PER_COEFFICIENT * held.len();
        loop {
            control.check()?;
            let mut x = solve_without(held)?;
            let misplaced = self.misplaced(&x, held);
            if misplaced.is_empty() || steps_left == 0 {
                misplaced.iter().for_each(|&j| x[j] = 0.0);
                return Ok(x);
            }
            steps_left -= 1;
            stalled = if misplaced.len() < fewest { 0 } else { stalled + 1 };
            fewest = fewest.min(misplaced.len());
            let moved = if stalled > PATIENCE { 1 } else { misplaced.len() };
            misplaced.iter().rev().take(moved).for_each(|&j| held[j] = !held[j]);
        }
    }

    /// The signed coefficients that are on the wrong side, or at 0 and pulled to the right one.
    fn misplaced(&self, x: &[f64], held: &[bool]) -> Vec<usize> {
        let least = ROUNDING * self.moments.iter().fold(0.0, |most, m| m.abs().max(most));
        let pull =
            |j: usize| self.moments[j] - self.system.col(j).transpose() * ColRef::from_slice(x);
        let is_wrong = |&j: &usize| {
            let sign = f64::from(self.signs[j]);
            if held[j] { sign * pull(j) > least } else { sign * x[j] < 0.0 }
        };
        (0..x.len()).filter(|&j| self.signs[j] != 0).filter(is_wrong).collect()
    }

    /// The best coefficients if the `held` ones are 0, whatever the signs of the others.
    fn solve_without(&self, held: &[bool]) -> Result<Vec<f64>> {
        let used: Vec<usize> = (0..held.len()).filter(|&j| !held[j]).collect();
        let size = used.len();
        let mut cells = vec![0.0; size * size];
        for (place, (column, &j)) in cells.chunks_mut(size.max(1)).zip(&used).enumerate() {
            let whole = self.system.col(j).try_as_col_major().expect("it is contiguous").as_slice();
            column[place..].iter_mut().zip(&used[place..]).for_each(|(cell, &i)| *cell = whole[i]);
            column[place] += self.ridge.map_or(0.0, |ridge| ridge[j]);
        }
        let mut lower = MatMut::from_column_major_slice_mut(&mut cells, size, size);
        let scratch = factor::cholesky_in_place_scratch::<f64>(size, Par::Seq, Default::default());
        let mut buffer = MemBuffer::new(scratch);
        let stack = MemStack::new(&mut buffer);
        factor::cholesky_in_place(
            lower.as_mut(),
            Default::default(),
            Par::Seq,
            stack,
            Default::default(),
        )
        .map_err(|_| Error::Invalid("a regression has no single solution".into()))?;
        let mut found: Vec<f64> = used.iter().map(|&j| self.moments[j]).collect();
        let right = MatMut::from_column_major_slice_mut(&mut found, size, 1);
        solve::solve_in_place(lower.as_ref(), right, Par::Seq, stack);

        let mut x = vec![0.0; held.len()];
        used.iter().zip(found).for_each(|(&j, value)| x[j] = value);
        Ok(x)
    }
}
