//! The search for the precisions with the most evidence, one class against the rest.

use std::sync::Arc;

use rayon::prelude::*;

use super::basis::{Basis, Column};
use super::blocks::Blocks;
use super::kernel::Kernel;
use super::moves::WorkingSet;
use super::posterior::{Likelihood, Posterior, Term};
use super::sample::Sample;
use super::screen::screen;
use crate::{Control, Error, Result, ensure};

/// The first passes look at about this many columns, since almost any will do then.
const FIRST_LOOK: usize = 128;
/// Nominees of a pass, besides one for every two columns of the model.
const NOMINEES: usize = 32;
/// Refreshes of the approximation between passes.
const REFRESHES: usize = 3;
/// Moves hold B fixed, so the evidence can dip when it is refreshed. A deeper fall is undone.
const DIP: f64 = 1.0;
/// The first passes skip at most this many panels for each that they screen.
const WIDEST_STRIDE: usize = 16;
/// A pass that gains less evidence than this makes the next one screen four times the panels.
const SMALL_PASS_GAIN: f64 = 1.0;
/// Once a refresh changes the evidence by less than this, new nominees are worth more than another.
const SMALL_REFRESH_GAIN: f64 = 0.2;
/// The tolerance of the first and the last posterior, whose weights are reported.
const EXACT_MODE: f64 = 1e-11;
/// Full passes without a new best, after which the moves are taken to go in circles.
const PATIENCE: usize = 8;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The search ends when no move gains this much log evidence.
    pub tolerance: f64,
    /// The most passes over the kernel.
    pub max_passes: usize,
    pub max_vectors: usize,
    /// Memory for kernel columns. The others are computed on each pass.
    pub cache_bytes: usize,
}

/// One fitted machine.
#[derive(Debug, Default)]
pub struct Machine {
    /// Training row, weight and prior precision of each relevance vector.
    pub vectors: Vec<(usize, f64, f64)>,
    /// The bias and its prior precision, which is infinite if it was pruned.
    pub bias: (f64, f64),
    pub evidence: f64,
    pub passes: usize,
    pub converged: bool,
}

/// Fits one machine for two classes, and one a class for more.
pub fn fit(
    sample: &Sample,
    kernel: Kernel,
    settings: Settings,
    control: &Control,
) -> Result<Vec<Machine>> {
    ensure!(
        kernel.gamma > 0.0 && kernel.gamma.is_finite(),
        "gamma must be a positive, finite number"
    );
    ensure!(kernel.coef0.is_finite(), "coef0 must be a finite number");
    ensure!(settings.tolerance > 0.0, "tol must be a positive number");
    let classes = usize::from(sample.classes == 2)..sample.classes;
    control.expect(classes.len());
    let basis = Basis::new(sample, kernel, settings.cache_bytes, control)?;
    let total = Blocks::of(&sample.weight);
    let solve = |class| {
        let positive = Blocks::of(&sample.weight_of(class));
        let likelihood = Likelihood { positive, total: &total, arch: kernel.arch, control };
        let machine = Search { basis: &basis, likelihood, settings }.run();
        control.advance(1);
        machine
    };
    classes.into_par_iter().map(solve).collect()
}

struct Search<'a> {
    basis: &'a Basis<'a>,
    likelihood: Likelihood<'a>,
    settings: Settings,
}

impl Search<'_> {
    fn run(&self) -> Result<Machine> {
        let Settings { tolerance, max_passes, max_vectors, .. } = self.settings;
        let bias = Arc::new(self.basis.column(None));
        let start = Term { column: bias.clone(), precision: 1.0, weight: 0.0 };
        let mut current = self.mode(vec![start])?;
        let mut best = (current.evidence, current.terms.clone());
        let mut stride = (self.basis.sample.len() / FIRST_LOOK).clamp(1, WIDEST_STRIDE);
        let (mut passes, mut stale, mut converged) = (0, 0, false);
        while passes < max_passes && !converged {
            let mut nominees = self.nominate(&current, passes % stride, stride)?;
            nominees.push(bias.clone());
            passes += 1;
            let before = current.evidence;
            let mut settled = true;
            for _ in 0..REFRESHES {
                let Some(next) = self.improve(&current, &nominees)? else {
                    break;
                };
                let gained = next.evidence - current.evidence;
                (current, settled) = (next, false);
                if gained.abs() < SMALL_REFRESH_GAIN {
                    break;
                }
            }
            stale = if current.evidence > best.0 + tolerance || stride > 1 { 0 } else { stale + 1 };
            if current.evidence > best.0 - if settled { DIP } else { 0.0 } {
                best = (current.evidence, current.terms.clone());
            }
            converged = stride == 1 && (settled || stale == PATIENCE);
            if current.evidence - before < SMALL_PASS_GAIN {
                stride = stride.div_ceil(4);
            }
        }
        let mut machine = self.machine(&self.mode(best.1)?);
        machine.passes = passes;
        machine.converged = converged && machine.vectors.len() < max_vectors;
        Ok(machine)
    }

    fn mode(&self, terms: Vec<Term>) -> Result<Posterior> {
        let failure = "the RVM's equations lost all precision; rescale X or sample_weight";
        self.likelihood.posterior(terms, EXACT_MODE)?.ok_or_else(|| Error::Invalid(failure.into()))
    }

    /// Screens every `stride`-th panel, and keeps the best of each stretch of them: the best
    /// overall would be near copies of each other.
    fn nominate(
        &self,
        current: &Posterior,
        offset: usize,
        stride: usize,
    ) -> Result<Vec<Arc<Column>>> {
        let panels = (offset..self.basis.panels()).step_by(stride).collect();
        let useful =
            screen(self.basis, current, panels, self.settings.tolerance, self.likelihood.control)?;
        let places = NOMINEES + current.terms.len() / 2;
        let stretches = useful.par_chunks(useful.len().div_ceil(places).max(1));
        let winners =
            stretches.filter_map(|stretch| stretch.iter().max_by(|a, b| a.1.total_cmp(&b.1)));
        let columns = winners.map(|&(centre, _)| self.basis.column(Some(centre)));
        Ok(columns.filter(|column| self.basis.varies(column)).map(Arc::new).collect())
    }

    /// Makes a batch of moves and refreshes the approximation. Gives nothing if no move is left.
    fn improve(&self, current: &Posterior, nominees: &[Arc<Column>]) -> Result<Option<Posterior>> {
        let Settings { tolerance, max_vectors, .. } = self.settings;
        let mut limit = 10 * (current.terms.len() + nominees.len());
        while limit > 0 {
            let mut set = WorkingSet::new(&self.likelihood, current, nominees)?;
            let (moves, gained) = set.climb(limit, tolerance / 10.0, max_vectors)?;
            let terms = set.terms();
            if gained < tolerance && terms.len() >= current.terms.len() {
                break;
            }
            match self.likelihood.posterior(terms, tolerance / 10.0)? {
                Some(next) if next.evidence > current.evidence - DIP => return Ok(Some(next)),
                // B changed too much along the way: go less far.
                _ => limit = moves / 4,
            }
        }
        Ok(None)
    }

    fn machine(&self, posterior: &Posterior) -> Machine {
        let mut machine = Machine {
            bias: (0.0, f64::INFINITY),
            evidence: posterior.evidence,
            ..Machine::default()
        };
        for Term { column, precision, weight } in &posterior.terms {
            match column.centre {
                Some(centre) => machine.vectors.push((
                    self.basis.sample.origin[centre],
                    weight / column.scale,
                    (precision * column.scale.powi(2)).min(f64::MAX),
                )),
                None => machine.bias = (*weight, *precision),
            }
        }
        if machine.vectors.is_empty() {
            // With nothing to go on, the answer is the base rate, not a shrunken one.
            let positive: f64 = self.likelihood.positive.as_flattened().iter().sum();
            let total: f64 = self.likelihood.total.as_flattened().iter().sum();
            machine.bias.0 = (positive / (total - positive).max(0.0)).ln().clamp(-40.0, 40.0);
        }
        machine
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rvm::Shape;
    use crate::simd;

    #[test]
    fn every_instruction_set_finds_the_same_machine() {
        let values: Vec<f64> = (0..900).map(|i| f64::from(i * i).sin()).collect();
        let label =
            |row: &[f64]| usize::from(row[0] + row[1] * row[1] + 0.5 * (99.0 * row[2]).sin() > 0.5);
        let labels: Vec<usize> = values.chunks(3).map(label).collect();
        let sample = Sample::new(&values, 3, &labels, &[1.0; 300]).unwrap();
        let settings =
            Settings { tolerance: 0.01, max_passes: 100, max_vectors: 100, cache_bytes: 1 << 20 };
        for shape in [Shape::Rbf, Shape::Polynomial, Shape::Sigmoid, Shape::Linear] {
            let fit_with = |arch| {
                let kernel = Kernel { shape, gamma: 0.5, degree: 3, coef0: 1.0, arch };
                fit(&sample, kernel, settings, &Control::default()).unwrap().remove(0)
            };
            let machines: Vec<Machine> = simd::available().into_iter().map(fit_with).collect();
            for machine in &machines {
                assert!(machine.converged && !machine.vectors.is_empty());
                assert_eq!(machine.vectors.len(), machines[0].vectors.len());
                assert!((machine.evidence - machines[0].evidence).abs() < 1e-6);
            }
        }
    }
}
