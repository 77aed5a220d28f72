//! Newton's method, which keeps one curvature for as long as its steps converge quickly.

use faer::ColRef;

use super::likelihood::{Likelihood, Point, Problem};
use crate::models::Quadratic;
use crate::{Control, Result, ensure};

const MAX_STEPS: usize = 200;
const MAX_HALVINGS: usize = 40;
/// The search ends when a step promises less than this gain for each unit of weight.
const TOLERANCE: f64 = 1e-10;
/// Curvature costs as much as several steps, so it is worked out again only after a step that
/// promised more than this share of what the one before did.
const SLOW: f64 = 0.05;

/// The likeliest slopes, each in units of its prior deviation, followed by the cuts.
pub fn fit(problem: &Problem, control: &Control) -> Result<Vec<f64>> {
    check(problem)?;
    let likelihood = Likelihood::new(problem);
    let totals = &likelihood.totals;
    ensure!(totals.len() > 1 && totals.iter().all(|&total| total > 0.0), "a class has no weight");
    let mut point = likelihood.at(start(problem, totals));
    ensure!(point.loss.is_finite(), "a regression's inputs contain NaN or infinity");

    let signs = [problem.signs, &vec![0; totals.len() - 1]].concat();
    let mut held = vec![false; signs.len()];
    let mut curvature = likelihood.curvature(&point);
    let (enough, mut last_promise) = (TOLERANCE * totals.iter().sum::<f64>(), f64::INFINITY);
    for _ in 0..MAX_STEPS {
        control.check()?;
        let pushed = &curvature * ColRef::from_slice(&point.parameters);
        let moments: Vec<f64> = pushed.iter().zip(&point.descent).map(|(a, b)| a + b).collect();
        let system = curvature.as_ref();
        let quadratic = Quadratic { system, ridge: None, moments: &moments, signs: &signs };
        let target = quadratic.minimise(&mut held, control)?;
        let step = target.iter().zip(&point.parameters).map(|(to, from)| to - from);
        let promise: f64 = step.zip(&point.descent).map(|(step, descent)| step * descent).sum();
        if promise < enough {
            break;
        }
        let Some(next) = move_toward(&likelihood, &point, target) else {
            break;
        };
        point = next;
        if promise > SLOW * last_promise {
            curvature = likelihood.curvature(&point);
        }
        last_promise = promise;
    }
    Ok(point.parameters)
}

fn check(problem: &Problem) -> Result<()> {
    let (rows, width) = (problem.classes.len(), problem.deviations.len());
    ensure!(
        problem.x.len() == rows * width
            && [problem.offsets.len(), problem.weights.len()] == [rows; 2]
            && [problem.centres.len(), problem.signs.len()] == [width; 2]
            && problem.classes.iter().all(|&class| class < rows),
        "a regression's arrays disagree in size"
    );
    Ok(())
}

/// No slopes, and the cuts that then give each class its share.
fn start(problem: &Problem, totals: &[f64]) -> Vec<f64> {
    let offset = problem.offsets.iter().sum::<f64>() / problem.offsets.len() as f64;
    let cuts = (1..totals.len()).map(|class| {
        let (below, above) = totals.split_at(class);
        libm::log(below.iter().sum::<f64>() / above.iter().sum::<f64>()) + offset
    });
    problem.deviations.iter().map(|_| 0.0).chain(cuts).collect()
}

/// Goes to `target`, or half as far as often as it takes for the loss to fall.
fn move_toward(likelihood: &Likelihood, point: &Point, mut target: Vec<f64>) -> Option<Point> {
    for _ in 0..MAX_HALVINGS {
        let trial = likelihood.at(target);
        if trial.loss <= point.loss {
            return Some(trial);
        }
        let ends = trial.parameters.iter().zip(&point.parameters);
        target = ends.map(|(&far, &near)| f64::midpoint(far, near)).collect();
    }
    None
}
