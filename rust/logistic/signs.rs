//! The least of a quadratic, with some unknowns held to one side of 0.

use faer::linalg::solvers::Solve;
use faer::{Col, Mat, MatRef, Side};

use crate::{Error, Result};

/// Rounds that may pass without fewer misplaced unknowns, before they are moved one at a time.
const PATIENCE: usize = 3;
/// Moving one at a time ends in theory. This many rounds an unknown guard against rounding.
const MAX_ROUNDS_PER_UNKNOWN: usize = 10;
/// A pull on an unknown that is this small beside the largest moment is rounding noise.
const NOISE: f64 = 1e-12;

/// Minimises `x'Ax / 2 - x'b` for a positive definite `system` A and `moments` b. An unknown with a
/// sign of 1 is at least 0, and one with -1 at most 0.
///
/// `held` marks the unknowns that rest at 0: a guess on entry, and the truth on return. The method
/// is block principal pivoting, which takes one round after a right guess.
pub fn solve_signed(
    system: MatRef<f64>,
    moments: &[f64],
    signs: &[i8],
    held: &mut [bool],
) -> Result<Vec<f64>> {
    let size = moments.len();
    let noise = NOISE * moments.iter().fold(0.0, |most, moment| moment.abs().max(most));
    let (mut fewest, mut stalled) = (usize::MAX, 0);
    let mut x = solve_free(system, moments, held)?;
    for _ in 0..MAX_ROUNDS_PER_UNKNOWN * size {
        let pull = |j: usize| moments[j] - (0..size).map(|i| system[(i, j)] * x[i]).sum::<f64>();
        let misplaced = (0..size).filter(|&j| match held[j] {
            true => f64::from(signs[j]) * pull(j) > noise,
            false => f64::from(signs[j]) * x[j] < 0.0,
        });
        let misplaced: Vec<usize> = misplaced.collect();
        if misplaced.is_empty() {
            break;
        }
        stalled = if misplaced.len() < fewest { 0 } else { stalled + 1 };
        fewest = fewest.min(misplaced.len());
        let first_moved = if stalled > PATIENCE { misplaced.len() - 1 } else { 0 };
        misplaced[first_moved..].iter().for_each(|&j| held[j] = !held[j]);
        x = solve_free(system, moments, held)?;
    }
    let on_its_side = |(x, &sign): (f64, &i8)| if f64::from(sign) * x < 0.0 { 0.0 } else { x };
    Ok(x.into_iter().zip(signs).map(on_its_side).collect())
}

/// Solves for the unknowns that are not `held` at 0.
fn solve_free(system: MatRef<f64>, moments: &[f64], held: &[bool]) -> Result<Vec<f64>> {
    let free: Vec<usize> = (0..held.len()).filter(|&j| !held[j]).collect();
    let block = Mat::from_fn(free.len(), free.len(), |i, j| system[(free[i], free[j])]);
    let failure = |_| Error::Invalid("a regression lost all precision; rescale its inputs".into());
    let factor = block.llt(Side::Lower).map_err(failure)?;
    let solved = factor.solve(Col::from_fn(free.len(), |i| moments[free[i]]));
    let mut x = vec![0.0; held.len()];
    free.iter().zip(solved.iter()).for_each(|(&j, &value)| x[j] = value);
    Ok(x)
}
