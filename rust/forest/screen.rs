//! A quick test of every column at once, for a node whose own draw shows nothing clear.
//!
//! Bytes are ranks, so comparing their means between classes is a rank test. A second test
//! compares their distances from the middle rank, which finds a class that lies at both ends.
//! Both need only sums, which a row gives for sixteen columns at a time.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16};
use fearless_simd_macros::simd;

use super::bytes::widen;
use super::cells::Formula;
use super::node::Run;
use super::p_value::{PValues, Statistic};
use super::training_set::TrainingSet;

pub const LANES: usize = 16;
/// The squares of this many bytes add up within 31 bits.
const ROWS_A_SUM: usize = 1 << 15;
/// A variance below this share of the mean square is lost in rounding.
const LEAST_VARIANCE: f32 = 1e-5;

/// Compares the means of a value between the classes of a node, for sixteen values at once.
pub struct MeanTest {
    ordinal: bool,
    /// Each run's size, and the weight of its deviation from the node's mean.
    runs: Vec<(f32, f32)>,
    rows: f32,
}

impl MeanTest {
    pub fn new(ordinal: bool) -> Self {
        Self { ordinal, runs: Vec::new(), rows: 0.0 }
    }

    /// Starts on a node with these runs.
    #[inline(always)]
    pub fn start(&mut self, runs: &[Run]) {
        let size = |run: &Run| (run.end - run.start) as f32;
        self.rows = runs[runs.len() - 1].end as f32;
        self.runs.clear();
        if self.ordinal {
            let mean = runs.iter().map(|run| size(run) * run.class as f32).sum::<f32>() / self.rows;
            let deviation = |run: &Run| run.class as f32 - mean;
            let squares: f32 = runs.iter().map(|run| size(run) * deviation(run).powi(2)).sum();
            self.runs.extend(runs.iter().map(|run| (size(run), deviation(run) / squares.sqrt())));
        } else {
            self.runs.extend(runs.iter().map(|run| (size(run), size(run).recip())));
        }
    }

    pub fn df(&self) -> usize {
        if self.ordinal { 1 } else { self.runs.len() - 1 }
    }

    /// The rows, less one, times the share of the variance that the classes explain. `sums` has
    /// the values' sum in each run, and `squares` the sum of their squares in the whole node.
    #[inline(always)]
    pub fn statistics<S: Simd>(
        &self,
        simd: S,
        sums: &[[f32; LANES]],
        squares: f32x16<S>,
    ) -> f32x16<S> {
        let zero = f32x16::splat(simd, 0.0);
        let (mut total, mut explained) = (zero, zero);
        for sum in sums {
            total += f32x16::load_array_ref(simd, sum);
        }
        let mean = total * self.rows.recip();
        for (sum, &(size, weight)) in sums.iter().zip(&self.runs) {
            let deviation = f32x16::load_array_ref(simd, sum) - mean * size;
            explained += if self.ordinal { deviation } else { deviation * deviation } * weight;
        }
        let explained = if self.ordinal { explained * explained } else { explained };
        let variation = (squares - total * mean).max(squares * LEAST_VARIANCE + f32::MIN_POSITIVE);
        explained * (self.rows - 1.0) / variation
    }
}

pub struct Screen<'a> {
    training: &'a TrainingSet,
    /// Each column's middle byte, with room for a whole vector at the last.
    pub middles: Vec<u8>,
    categorical: Vec<usize>,
    pub test: MeanTest,
    formula: Formula,
    /// For each run, the sums of the bytes less the middle, and of their distances from it.
    shifts: Vec<[f32; LANES]>,
    distances: Vec<[f32; LANES]>,
    /// The larger statistic of each numeric column, and the curvature test of each other one.
    pub by_ranks: Vec<f32>,
    by_levels: Vec<(usize, Statistic)>,
}

impl<'a> Screen<'a> {
    pub fn new(training: &'a TrainingSet, ordinal: bool) -> Self {
        let middles = training.edges.0.iter().map(|edges| (edges.len() / 2) as u8);
        let width = training.width();
        Self {
            training,
            middles: middles.chain([0; LANES]).collect(),
            categorical: (0..width).filter(|&at| training.columns[at].categorical).collect(),
            test: MeanTest::new(ordinal),
            formula: Formula::new(ordinal),
            shifts: Vec::new(),
            distances: Vec::new(),
            by_ranks: vec![0.0; width.next_multiple_of(LANES)],
            by_levels: Vec::new(),
        }
    }

    /// How many tests a screen makes.
    pub fn tests(&self) -> usize {
        2 * self.training.width() - self.categorical.len()
    }

    /// Takes the most significant column that is left from the last screen, if its ln p is below
    /// `ceiling` once every row counts as one of so many `copies`.
    #[inline(always)]
    pub fn take_best<S: Simd>(
        &mut self,
        simd: S,
        p_values: &mut PValues,
        copies: f64,
        ceiling: f64,
    ) -> Option<usize> {
        let mut largest = f32x16::splat(simd, 0.0);
        for block in self.by_ranks.as_chunks().0 {
            largest = largest.max(f32x16::load_array_ref(simd, block));
        }
        let largest = largest.reduce_max();
        let numeric = Statistic { value: largest.into(), df: self.test.df() };
        let statistic_of = |test: usize| {
            self.by_levels.get(test).map_or(numeric, |&(_, own)| own).deflated(copies)
        };
        let (test, ..) =
            p_values.most_significant(self.by_levels.len() + 1, statistic_of, ceiling)?;
        if test < self.by_levels.len() {
            return Some(self.by_levels.remove(test).0);
        }
        let column = self.by_ranks.iter().position(|&value| value == largest)?;
        self.by_ranks[column] = 0.0;
        Some(column)
    }
}

/// Tests every column on these rows, which are in class order.
#[simd]
pub fn screen<S: Simd>(simd: S, this: &mut Screen, rows: &[u32], runs: &[Run]) {
    let (bytes, width) = (&this.training.bytes[..], this.training.width());
    this.test.start(runs);
    this.shifts.resize(runs.len(), [0.0; LANES]);
    this.distances.resize(runs.len(), [0.0; LANES]);
    for (block, out) in this.by_ranks.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
        let middles = widen(simd, &this.middles[block * LANES..]);
        let columns = &bytes[block * LANES..];
        let zero = f32x16::splat(simd, 0.0);
        let mut squares = zero;
        for (index, run) in runs.iter().enumerate() {
            let (mut shifts, mut distances) = (zero, zero);
            for rows in rows[run.start..run.end].chunks(ROWS_A_SUM) {
                let mut sums = [i32x16::splat(simd, 0); 3];
                for &row in rows {
                    let shift = widen(simd, &columns[row as usize * width..][..LANES]) - middles;
                    sums[0] += shift;
                    sums[1] += shift.abs();
                    sums[2] += shift * shift;
                }
                shifts += sums[0].to_float::<f32x16<S>>();
                distances += sums[1].to_float::<f32x16<S>>();
                squares += sums[2].to_float::<f32x16<S>>();
            }
            shifts.store_array(&mut this.shifts[index]);
            distances.store_array(&mut this.distances[index]);
        }
        let of_means = this.test.statistics(simd, &this.shifts, squares);
        of_means.max(this.test.statistics(simd, &this.distances, squares)).store_array(out);
    }
    // The lanes past the last column have read the next row.
    this.by_ranks[width..].fill(0.0);

    this.by_levels.clear();
    this.formula.start(runs);
    for &column in &this.categorical {
        let level = |at: usize| bytes[rows[at] as usize * width + column];
        let cells = this.formula.count_levels(simd, runs, level);
        this.by_levels.push((column, this.formula.statistic(cells)));
        this.by_ranks[column] = 0.0;
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::super::tests::training;
    use super::*;

    /// The rows, less one, times the squared correlation of `values` with their fit by class.
    fn plain_statistic(values: &[f64], classes: &[u32], ordinal: bool) -> f64 {
        let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
        let covariance = |a: &[f64], b: &[f64]| {
            mean(&a.iter().zip(b).map(|(a, b)| a * b).collect::<Vec<_>>()) - mean(a) * mean(b)
        };
        let class_mean = |class: u32| {
            let members = values.iter().zip(classes).filter(|(_, own)| **own == class);
            mean(&members.map(|(value, _)| *value).collect::<Vec<_>>())
        };
        let fit = |&class: &u32| if ordinal { class.into() } else { class_mean(class) };
        let fitted: Vec<f64> = classes.iter().map(fit).collect();
        let spreads = covariance(values, values) * covariance(&fitted, &fitted);
        (values.len() - 1) as f64 * covariance(values, &fitted).powi(2) / spreads
    }

    #[test]
    fn statistics_equal_their_plain_definition() {
        let training = training(400).1;
        let (rows, runs) = training.labels.by_class.as_runs();
        for ordinal in [false, true] {
            let mut found = Screen::new(&training, ordinal);
            dispatch!(crate::simd::level(), simd => screen(simd, &mut found, rows, &runs));
            for column in 0..5 {
                let bytes = training.bytes[column..].iter().step_by(6).take(400);
                let middle = f64::from(found.middles[column]);
                let shifts: Vec<_> = bytes.map(|&byte| f64::from(byte) - middle).collect();
                let distances: Vec<_> = shifts.iter().map(|shift| shift.abs()).collect();
                let [a, b] = [shifts, distances]
                    .map(|values| plain_statistic(&values, &training.labels.of_row, ordinal));
                assert!((f64::from(found.by_ranks[column]) / a.max(b) - 1.0).abs() < 1e-3);
            }
        }
    }
}
