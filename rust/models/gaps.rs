//! Estimating a signed input that a row lacks, from the known one that goes most closely with it.

use ndarray::ArrayView2;

use super::in_row_blocks;
use crate::{Control, Result, ensure};

/// The signed inputs on one scale, along which more is worse.
pub struct Weakness<'a> {
    /// Rising normal scores, and each input's value at each of them.
    pub scores: &'a [f64],
    pub levels: ArrayView2<'a, f64>,
    /// Those of the inputs' scores, none of them negative.
    pub correlations: ArrayView2<'a, f64>,
    /// The deviations of its own error by which each input's estimate lies to the bad side.
    pub leans: &'a [f64],
    /// The input that holds market value, and the ratios of it. A row without it hides nothing by
    /// lacking those, so there they have no lean.
    pub market_value: Option<usize>,
    pub of_market_value: &'a [usize],
    /// The share of a lean that holds where the firm gave the input before.
    pub later_lean: f64,
    /// The score at which the training range ends.
    pub weakest: f64,
    /// Two inputs are related above this correlation.
    pub related: f64,
}

impl Weakness<'_> {
    /// Returns `last`, the firms' last known values, with an estimate in each gap of `scores`.
    ///
    /// The worse of the two counts, unless the input has no lean: a gap in it hides nothing.
    pub fn fill(
        &self,
        scores: ArrayView2<f64>,
        last: ArrayView2<f64>,
        control: &Control,
    ) -> Result<Vec<f64>> {
        let width = self.leans.len();
        ensure!(
            [scores.dim(), last.dim()] == [(scores.nrows(), width); 2]
                && self.correlations.dim() == (width, width)
                && self.levels.dim() == (width, self.scores.len())
                && self.scores.len() > 1
                && self.of_market_value.iter().chain(&self.market_value).all(|&j| j < width),
            "the signed inputs do not fit their scale"
        );
        let mut unlisted_leans = self.leans.to_vec();
        self.of_market_value.iter().for_each(|&j| unlisted_leans[j] = 0.0);
        in_row_blocks(scores.dim(), control, |first, block| {
            let mut known = Vec::with_capacity(width);
            for (row, filled) in (first..).zip(block.chunks_exact_mut(width)) {
                known.clear();
                known.extend((0..width).map(|j| (j, scores[(row, j)])).filter(|x| !x.1.is_nan()));
                let is_listed = self.market_value.is_some_and(|j| !scores[(row, j)].is_nan());
                let leans = if is_listed { self.leans } else { &unlisted_leans };
                for (j, cell) in filled.iter_mut().enumerate() {
                    *cell = last[(row, j)];
                    if scores[(row, j)].is_nan() && (cell.is_nan() || leans[j] > 0.0) {
                        *cell = cell.max(self.estimate(j, leans[j], &known, !cell.is_nan()));
                    }
                }
            }
        })
    }

    /// Estimates one input from the scores of the row's `known` ones.
    fn estimate(&self, input: usize, lean: f64, known: &[(usize, f64)], given_before: bool) -> f64 {
        let (mut correlation, mut closest, mut beyond) = (0.0, 0.0, 0.0f64);
        for &(other, score) in known {
            let closeness = self.correlations[(input, other)];
            if closeness > correlation {
                (correlation, closest) = (closeness, score);
            }
            // A firm that lies past the training range in any related input may do so in this one.
            if closeness > self.related {
                beyond = beyond.max(score - self.weakest);
            }
        }
        let expected = correlation * closest.min(self.weakest) + beyond;
        let lean = lean * (1.0 - correlation * correlation).sqrt();
        // An estimate is never better than the median, unless the firm's own past bears it out.
        let score = if given_before {
            expected + self.later_lean * lean
        } else {
            (expected + lean).max(0.0)
        };
        self.level(input, score)
    }

    /// Interpolates an input's value at a score. Past the last score it is the worst case, since a
    /// ratio that is derived from it still tells that from the last level.
    fn level(&self, input: usize, score: f64) -> f64 {
        if score > self.scores[self.scores.len() - 1] {
            return f64::INFINITY;
        }
        let above = self.scores.partition_point(|&at| at <= score).clamp(1, self.scores.len() - 1);
        let share =
            (score - self.scores[above - 1]) / (self.scores[above] - self.scores[above - 1]);
        let (low, high) = (self.levels[(input, above - 1)], self.levels[(input, above)]);
        low + (high - low) * share.clamp(0.0, 1.0)
    }
}
