//! The best cut of one column's histogram.

use super::histogram::{MAX_BINS, Sums};

/// What a node asks of its two sides.
#[derive(Clone, Copy)]
pub struct Rules {
    pub min_leaf: f32,
    pub l2: f32,
    /// The range that cuts further up, on constrained columns, leave for this node's steps.
    pub low: f32,
    pub high: f32,
}

impl Rules {
    /// The Newton step for rows with these sums, within the allowed range.
    #[inline(always)]
    pub fn step(self, gradient: f32, curvature: f32) -> f32 {
        let step = -gradient / (curvature + self.l2);
        // Unlike `clamp`, which may panic, these comparisons become vector code.
        let step = if step > self.low { step } else { self.low };
        if step < self.high { step } else { self.high }
    }

    /// Twice the fall in the loss that `step` brings, to second order.
    #[inline(always)]
    fn gain(self, gradient: f32, curvature: f32, step: f32) -> f32 {
        -step * (2.0 * gradient + (curvature + self.l2) * step)
    }
}

#[derive(Clone, Copy)]
pub struct Cut {
    pub gain: f32,
    /// How many of the column's bins go left.
    pub left_bins: u8,
    pub missing_left: bool,
    pub left: Sums,
}

/// Space for the sums left of each cut, one array a kind so that many cuts are judged at once.
pub struct Scanner {
    gradients: [f32; MAX_BINS],
    curvatures: [f32; MAX_BINS],
    counts: [f32; MAX_BINS],
    gains: [f32; MAX_BINS],
}

impl Scanner {
    pub fn new() -> Self {
        let zeros = [0.0; MAX_BINS];
        Self { gradients: zeros, curvatures: zeros, counts: zeros, gains: zeros }
    }

    /// The best cut that gains more than `least`. `bins` ends with that of the missing values.
    /// With a `direction` of 1 the right side's step must be the higher, and with -1 the lower.
    #[inline(always)]
    pub fn best(
        &mut self,
        bins: &[Sums],
        total: Sums,
        direction: i8,
        rules: Rules,
        least: f32,
    ) -> Option<Cut> {
        let missing = bins[bins.len() - 1];
        let right = self.scan(bins, Sums::default(), total, direction, rules, least);
        if missing.count() == 0.0 {
            // A value that training never saw missing here follows the majority.
            let majority = |cut: Cut| 2.0 * cut.left.count() > total.count();
            return right.map(|cut| Cut { missing_left: majority(cut), ..cut });
        }
        let least = right.map_or(least, |cut| cut.gain);
        let left = self.scan(bins, missing, total, direction, rules, least);
        left.map(|cut| Cut { missing_left: true, ..cut }).or(right)
    }

    /// Judges every cut, with `start` on its left side.
    #[inline(always)]
    fn scan(
        &mut self,
        bins: &[Sums],
        start: Sums,
        total: Sums,
        direction: i8,
        rules: Rules,
        least: f32,
    ) -> Option<Cut> {
        let bins = &bins[..bins.len().min(MAX_BINS)];
        let mut left = start;
        for (at, &bin) in bins.iter().enumerate() {
            left = left + bin;
            self.gradients[at] = left.gradient();
            self.curvatures[at] = left.curvature();
            self.counts[at] = left.count();
        }
        let unsplit = rules.step(total.gradient(), total.curvature());
        let unsplit = rules.gain(total.gradient(), total.curvature(), unsplit);
        // Positive floats order as their bits do, and a maximum of integers becomes vector code.
        let mut most = 0;
        // The last cut leaves no row on the right, and only rounds the loop up to whole vectors.
        for at in 0..bins.len() {
            let (gradient, curvature) = (self.gradients[at], self.curvatures[at]);
            let (other, its_curvature) =
                (total.gradient() - gradient, total.curvature() - curvature);
            let steps = [rules.step(gradient, curvature), rules.step(other, its_curvature)];
            let gain = rules.gain(gradient, curvature, steps[0])
                + rules.gain(other, its_curvature, steps[1])
                - unsplit;
            let allowed = (self.counts[at] >= rules.min_leaf)
                & (total.count() - self.counts[at] >= rules.min_leaf)
                & ((steps[1] - steps[0]) * f32::from(direction) >= 0.0)
                & (gain > least);
            self.gains[at] = if allowed { gain } else { 0.0 };
            most = most.max(self.gains[at].to_bits());
        }
        if most == 0 {
            return None;
        }
        let last = self.gains.iter().position(|gain| gain.to_bits() == most)?;
        let left = bins[..=last].iter().fold(start, |sum, &bin| sum + bin);
        Some(Cut { gain: self.gains[last], left_bins: last as u8 + 1, missing_left: false, left })
    }
}
