//! One look at all rows before a forest is grown, for what a node could not afford to find out.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, u32x16};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::node::Run;
use super::p_value::{PValues, Statistic};
use super::sample::SHARE;
use super::screen::{LANES, Screen, screen};
use super::settings::{Rule, Settings};
use super::training_set::{Labels, TrainingSet};
use crate::error::try_zeroed;
use crate::{Control, Result};

/// A pair is clear if its p-value is below this, divided by the number of pairs tested. It is
/// stricter than the usual level because a pair taken by chance favours columns of many values.
pub const BEYOND_CHANCE: f64 = 0.01;
/// The search for pairs grows with the square of the columns, so wider inputs go without it.
const MOST_COLUMNS: usize = 2048;
/// A node tries one of the pairs that were found. More would crowd out the strongest.
const MOST_PAIRS: usize = 8;
/// Where a tree has fewer independent rows, the survey can miss a relation that a forest can use.
const SMALL_TABLE_ROWS: f64 = 300.0;
const WORD_ROWS: usize = u32::BITS as usize;

/// What a forest is grown for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Prediction,
    /// Its importances alone, on the real target or on one of many shuffled ones.
    Selection,
}

pub struct Survey {
    /// Whether any column or pair is related to the target. If none is, trees stop early, which
    /// keeps refits on shuffled targets cheap.
    pub has_signal: bool,
    /// Whether the rows are too few to rely on tests alone, here or in a node.
    pub is_small: bool,
    /// Pairs that tell more together than either column alone. A draw seldom holds both.
    pub pairs: Vec<[usize; 2]>,
    /// How many of a tree's rows are worth one independent row, since a group's are near copies.
    pub copies: f64,
}

impl Survey {
    pub fn of(
        training: &TrainingSet,
        labels: &Labels,
        settings: &Settings,
        purpose: Purpose,
        control: &Control,
    ) -> Result<Self> {
        let (rows, runs) = labels.by_class.as_runs();
        let stops = settings.rule != Rule::Cart && settings.alpha < 1.0;
        if !stops || settings.as_published || runs.len() < 2 {
            return Ok(Self { has_signal: false, is_small: false, pairs: Vec::new(), copies: 1.0 });
        }
        let mut columns = Screen::new(training, settings.ordinal);
        dispatch!(crate::simd::level(), simd => screen(simd, &mut columns, rows, &runs));
        let (copies, mut p_values) = (near_copies(training, labels, usize::MAX), PValues::new(1.0));

        let mut pairs = Vec::new();
        if settings.rule == Rule::Interaction && training.width() <= MOST_COLUMNS {
            let halves = Halves::of(training, &columns.middles, rows, &runs)?;
            let tests = training.width() * (training.width() - 1) / 2;
            let ceiling = (BEYOND_CHANCE / tests as f64).ln();
            let strongest = halves.strongest_pairs(&columns, control)?.into_iter();
            let clear = strongest.take(MOST_PAIRS).filter(|&(_, value)| {
                let statistic = Statistic { value: value.into(), df: columns.test.df() };
                p_values.log_p(statistic.deflated(copies), ceiling) < ceiling
            });
            pairs.extend(clear.map(|(pair, _)| pair));
        }
        let ceiling = (settings.alpha / columns.tests() as f64).ln();
        // Trees draw rows by their weight, and so may see what all rows together hide.
        let has_signal = training.has_row_weights()
            || !pairs.is_empty()
            || dispatch!(crate::simd::level(), simd => columns.take_best(simd, &mut p_values, copies, ceiling).is_some());
        let independent_rows = SHARE * training.rows() as f64 / copies;
        // Growing on without a signal would triple the cost of the null test.
        let is_small =
            independent_rows < SMALL_TABLE_ROWS && (has_signal || purpose == Purpose::Prediction);
        let copies = near_copies(training, labels, settings.max_rows_per_group);
        Ok(Self { has_signal, is_small, pairs, copies })
    }

    /// Whether a node is split even if none of its tests is significant.
    #[inline(always)]
    pub fn grows_on(&self) -> bool {
        self.has_signal || self.is_small
    }
}

/// Kish's design effect: 1, plus the other rows of a row's group times their agreement on its
/// class beyond chance. At most `most_rows` of each group count.
fn near_copies(training: &TrainingSet, labels: &Labels, most_rows: usize) -> f64 {
    let Some(groups) = &training.groups else {
        return 1.0;
    };
    let mut seen = vec![0.0; training.classes()];
    let (mut couples, mut agreeing, mut rows, mut companions) = (0.0, 0.0, 0.0, 0.0);
    for members in groups.iter() {
        let classes = members.iter().map(|&row| labels.of_row[row as usize] as usize);
        for class in classes.clone() {
            agreeing += 2.0 * seen[class];
            seen[class] += 1.0;
        }
        classes.for_each(|class| seen[class] = 0.0);
        let (size, taken) = (members.len() as f64, members.len().min(most_rows) as f64);
        couples += size * (size - 1.0);
        rows += taken;
        companions += taken * (taken - 1.0);
    }
    let shares = labels.by_class.iter().map(|rows| rows.len() as f64 / training.rows() as f64);
    let by_chance: f64 = shares.map(|share| share * share).sum();
    // Groups of one row give NaN, which `max` turns into 0.
    let agreement = ((agreeing / couples - by_chance) / (1.0 - by_chance)).max(0.0);
    1.0 + agreement * companions / rows
}

/// For each row and column, a bit that says whether the value lies in the column's upper half.
struct Halves {
    /// For each word of rows in class order, one entry a column. No word spans two runs.
    bits: Vec<u32>,
    stride: usize,
    words_by_run: Vec<usize>,
    width: usize,
}

impl Halves {
    fn of(training: &TrainingSet, middles: &[u8], rows: &[u32], runs: &[Run]) -> Result<Self> {
        let (width, stride) = (training.width(), training.width().next_multiple_of(LANES));
        let by_run = runs.iter().map(|run| rows[run.start..run.end].chunks(WORD_ROWS));
        let words: Vec<_> = by_run.clone().flatten().collect();
        let mut bits: Vec<u32> = try_zeroed(words.len() * stride)?;
        bits.par_chunks_mut(stride).zip(words).with_min_len(64).for_each(|(bits, rows)| {
            for &row in rows {
                let bytes = &training.bytes[row as usize * width..][..width];
                for ((bits, byte), middle) in bits.iter_mut().zip(bytes).zip(middles) {
                    *bits = *bits << 1 | u32::from(byte > middle);
                }
            }
        });
        Ok(Self { bits, stride, words_by_run: by_run.map(|words| words.len()).collect(), width })
    }

    /// Each column with its best partner, and their statistic, strongest first.
    fn strongest_pairs(&self, alone: &Screen, control: &Control) -> Result<Vec<([usize; 2], f32)>> {
        let pairs = (1..self.width).into_par_iter().with_min_len(LANES).map(|column| {
            control.check()?;
            Ok(dispatch!(crate::simd::level(), simd => best_partner(simd, self, alone, column)))
        });
        let mut pairs = pairs.collect::<Result<Vec<_>>>()?;
        pairs.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(pairs)
    }
}

/// Tests, for each earlier column, whether the classes differ in how often it and `column` lie in
/// opposite halves. Returns the best pair that beats both its columns, or a statistic of 0.
#[simd]
fn best_partner<S: Simd>(
    simd: S,
    halves: &Halves,
    alone: &Screen,
    column: usize,
) -> ([usize; 2], f32) {
    let mut best = ([column; 2], 0.0);
    let mut sums = vec![[0.0; LANES]; halves.words_by_run.len()];
    for first in (0..column).step_by(LANES) {
        let mut words = halves.bits.chunks_exact(halves.stride);
        let mut total = f32x16::splat(simd, 0.0);
        for (sum, &count) in sums.iter_mut().zip(&halves.words_by_run) {
            let mut opposite = u32x16::splat(simd, 0);
            for bits in words.by_ref().take(count) {
                let others = u32x16::from_slice(simd, &bits[first..first + LANES]);
                opposite += (others ^ bits[column]).count_ones();
            }
            let opposite: f32x16<S> = opposite.cast_signed().to_float();
            opposite.store_array(sum);
            total += opposite;
        }
        // A bit is its own square.
        let statistics = alone.test.statistics(simd, &sums, total);
        if statistics.reduce_max() > alone.by_ranks[column].max(best.1) {
            for (lane, other) in (first..column).take(LANES).enumerate() {
                let to_beat = alone.by_ranks[column].max(alone.by_ranks[other]).max(best.1);
                if statistics[lane] > to_beat {
                    best = ([other, column], statistics[lane]);
                }
            }
        }
    }
    best
}
