//! What a row's features take from its firm's earlier rows.

use ndarray::ArrayView2;

use super::run_tasks;
use crate::error::try_zeroed;
use crate::simd::{self, vectorized};
use crate::{Control, Result, ensure};

/// A spread starts from this variance, so that a firm with no past does not look steady.
const FIRST_VARIANCE: f64 = 0.2;
/// Scores are cut to whole multiples of this, so that their sums do not depend on their order.
const STEP: f64 = 1.0 / 65536.0;

/// Rows sorted by firm and date. The past of position `i` is `order[first[i]..today[i]]`.
pub struct Timeline {
    pub(super) order: Vec<usize>,
    pub(super) first: Vec<usize>,
    pub(super) today: Vec<usize>,
    days: Vec<i64>,
}

/// A row's position in the timeline, and the place for its results.
pub(super) type Slot<'a> = (usize, &'a mut [f64]);

impl Timeline {
    pub fn new(
        order: Vec<usize>,
        first: Vec<usize>,
        today: Vec<usize>,
        days: Vec<i64>,
    ) -> Result<Self> {
        let rows = order.len();
        ensure!(
            [first.len(), today.len(), days.len()] == [rows; 3]
                && (0..rows).all(|i| order[i] < rows && first[i] <= today[i] && today[i] <= i),
            "the timeline's arrays do not fit together"
        );
        Ok(Self { order, first, today, days })
    }

    /// Builds `wanted` x `width` results. `fill` gets one firm's wanted rows, earliest first.
    pub(super) fn by_firm(
        &self,
        rows: usize,
        wanted: &[usize],
        width: usize,
        control: &Control,
        fill: impl Fn(&mut [Slot]) + Sync,
    ) -> Result<Vec<f64>> {
        ensure!(
            rows == self.order.len() && wanted.iter().all(|&row| row < rows),
            "the rows are not those of the timeline"
        );
        let mut positions = vec![0; rows];
        self.order.iter().enumerate().for_each(|(position, &row)| positions[row] = position);
        let mut result = try_zeroed(wanted.len().saturating_mul(width))?;
        let positions = wanted.iter().map(|&row| positions[row]);
        let mut slots: Vec<Slot> = positions.zip(result.chunks_mut(width.max(1))).collect();
        slots.sort_by_key(|slot| slot.0);
        let firms = slots.chunk_by_mut(|a, b| self.first[a.0] == self.first[b.0]);
        run_tasks(firms.collect(), control, fill)?;
        Ok(result)
    }

    /// Fills each gap with the firm's value at the last earlier date that has one, and with the
    /// least of them if that date has several.
    pub fn carry_forward(&self, values: ArrayView2<f64>, control: &Control) -> Result<Vec<f64>> {
        let (rows, width) = values.dim();
        self.by_firm(rows, &Vec::from_iter(0..rows), width, control, |firm| {
            let (mut earlier, mut of_day) = (vec![f64::NAN; width], vec![f64::NAN; width]);
            for (position, filled) in firm {
                if self.today[*position] == *position {
                    for (earlier, of_day) in earlier.iter_mut().zip(&mut of_day) {
                        *earlier = known_or(std::mem::replace(of_day, f64::NAN), *earlier);
                    }
                }
                for (j, &value) in values.row(self.order[*position]).iter().enumerate() {
                    of_day[j] = of_day[j].min(value);
                    filled[j] = known_or(value, earlier[j]);
                }
            }
        })
    }

    /// For each `wanted` row, four blocks of columns and then `spare` zeros.
    ///
    /// The blocks are each score's typical level, its current one, its mean so far and its spread
    /// so far. Typical is halfway between that mean and the one of `recent_days`. A missing score
    /// takes the recent mean or else the mean so far, and is NaN if the firm has had no value yet.
    pub fn summaries(
        &self,
        scores: ArrayView2<f64>,
        wanted: &[usize],
        recent_days: i64,
        spare: usize,
        control: &Control,
    ) -> Result<Vec<f64>> {
        let (rows, width) = scores.dim();
        let scores = scores.as_standard_layout();
        let scores = scores.as_slice().expect("the layout is standard");
        self.by_firm(rows, wanted, 4 * width + spare, control, |firm| {
            let row = |position: usize| &scores[self.order[position] * width..][..width];
            // The sums of the whole past, and of its part that is no longer recent.
            let mut past = RunningSums::new(self.first[firm[0].0], width);
            let mut stale = past.clone();
            let mut own = Sums::new(width);
            vectorized!(simd::arch(), |_simd| {
                for &mut (position, ref mut result) in firm {
                    while past.next < self.today[position] {
                        past.add(own.read(row(past.next)));
                    }
                    let recent_from = self.days[position].saturating_sub(recent_days);
                    while stale.next < past.next && self.days[stale.next] < recent_from {
                        stale.add(own.read(row(stale.next)));
                    }
                    summarise(own.read(row(position)), &past.sums, &stale.sums, result);
                }
            });
        })
    }
}

#[inline(always)]
fn known_or(value: f64, fallback: f64) -> f64 {
    if value.is_nan() { fallback } else { value }
}

/// For each column: the number of known scores, and the sums of their steps and of those squared.
/// All are whole numbers, which add exactly.
#[derive(Clone)]
struct Sums {
    counts: Vec<f64>,
    steps: Vec<f64>,
    squares: Vec<f64>,
}

impl Sums {
    fn new(width: usize) -> Self {
        Self { counts: vec![0.0; width], steps: vec![0.0; width], squares: vec![0.0; width] }
    }

    /// Becomes the sums of one row.
    #[inline(always)]
    fn read(&mut self, scores: &[f64]) -> &Self {
        let [counts, steps, squares] = [&mut self.counts, &mut self.steps, &mut self.squares];
        for (((count, step), square), score) in
            counts.iter_mut().zip(steps).zip(squares).zip(scores)
        {
            *count = if score.is_nan() { 0.0 } else { 1.0 };
            *step = known_or((score / STEP).trunc(), 0.0);
            *square = *step * *step;
        }
        self
    }

    #[inline(always)]
    fn columns(&self, width: usize) -> [&[f64]; 3] {
        [&self.counts[..width], &self.steps[..width], &self.squares[..width]]
    }
}

/// The sums over a firm's rows before position `next`.
#[derive(Clone)]
struct RunningSums {
    next: usize,
    sums: Sums,
}

impl RunningSums {
    fn new(next: usize, width: usize) -> Self {
        Self { next, sums: Sums::new(width) }
    }

    #[inline(always)]
    fn add(&mut self, row: &Sums) {
        let Sums { counts, steps, squares } = &mut self.sums;
        for (sums, more) in [(counts, &row.counts), (steps, &row.steps), (squares, &row.squares)] {
            sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
        }
        self.next += 1;
    }
}

/// Writes each score's typical level, current level, mean so far and spread so far.
#[inline(always)]
fn summarise(own: &Sums, past: &Sums, stale: &Sums, result: &mut [f64]) {
    let width = own.counts.len();
    let [own_counts, own_steps, own_squares] = own.columns(width);
    let [counts, steps, squares] = past.columns(width);
    let [stale_counts, stale_steps, _] = stale.columns(width);
    let (typical, rest) = result.split_at_mut(width);
    let (current, rest) = rest.split_at_mut(width);
    let (so_far, rest) = rest.split_at_mut(width);
    let spread = &mut rest[..width];
    for j in 0..width {
        // A mean of no scores is NaN.
        let (count, total) = (counts[j] + own_counts[j], steps[j] + own_steps[j]);
        let lasting = total / count * STEP;
        let recent = known_or((total - stale_steps[j]) / (count - stale_counts[j]) * STEP, lasting);
        let mean_square = ((squares[j] + own_squares[j]) * STEP * STEP + FIRST_VARIANCE) / count;
        typical[j] = (recent + lasting) / 2.0;
        current[j] = if own_counts[j] == 0.0 { recent } else { own_steps[j] * STEP };
        so_far[j] = lasting;
        spread[j] = known_or(mean_square - lasting * lasting, FIRST_VARIANCE).sqrt();
    }
}
