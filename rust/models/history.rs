//! What a row's features take from its firm's earlier rows.

use ndarray::{ArrayView1, ArrayView2};

use super::run_tasks;
use crate::error::try_zeroed;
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
        self.by_firm(rows, wanted, 4 * width + spare, control, |firm| {
            let row = |position: usize| scores.row(self.order[position]);
            // The sums of the whole past, and of its part that is no longer recent.
            let mut past = RunningSums::new(self.first[firm[0].0], width);
            let mut stale = past.clone();
            for &mut (position, ref mut result) in firm {
                while past.next < self.today[position] {
                    past.add(row(past.next));
                }
                let recent_from = self.days[position].saturating_sub(recent_days);
                while stale.next < past.next && self.days[stale.next] < recent_from {
                    stale.add(row(stale.next));
                }
                for (j, &score) in row(position).iter().enumerate() {
                    let summary = summarise(Sums::of(score), past.sums[j], stale.sums[j]);
                    for (block, value) in summary.into_iter().enumerate() {
                        result[block * width + j] = value;
                    }
                }
            }
        })
    }
}

fn known_or(value: f64, fallback: f64) -> f64 {
    if value.is_nan() { fallback } else { value }
}

/// The number of known scores, and the sums of their steps and of those squared.
#[derive(Clone, Copy, Default)]
struct Sums {
    count: i64,
    steps: i64,
    squares: i64,
}

impl Sums {
    fn of(score: f64) -> Self {
        let steps = i64::from((score / STEP) as i32); // NaN becomes 0.
        Self { count: (!score.is_nan()).into(), steps, squares: steps * steps }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            steps: self.steps + other.steps,
            squares: self.squares + other.squares,
        }
    }
}

/// Each column's sums over a firm's rows before position `next`.
#[derive(Clone)]
struct RunningSums {
    next: usize,
    sums: Vec<Sums>,
}

impl RunningSums {
    fn new(next: usize, width: usize) -> Self {
        Self { next, sums: vec![Sums::default(); width] }
    }

    fn add(&mut self, scores: ArrayView1<f64>) {
        self.sums.iter_mut().zip(scores).for_each(|(sums, &s)| *sums = sums.plus(Sums::of(s)));
        self.next += 1;
    }
}

/// One score's typical level, current level, mean so far and spread so far.
fn summarise(own: Sums, past: Sums, stale: Sums) -> [f64; 4] {
    let mean = |steps: i64, count: i64| steps as f64 / count as f64 * STEP;
    let all = past.plus(own);
    if all.count == 0 {
        return [f64::NAN, f64::NAN, f64::NAN, FIRST_VARIANCE.sqrt()];
    }
    let lasting = mean(all.steps, all.count);
    let recent = known_or(mean(all.steps - stale.steps, all.count - stale.count), lasting);
    let current = if own.count == 0 { recent } else { own.steps as f64 * STEP };
    let mean_square = (all.squares as f64 * STEP * STEP + FIRST_VARIANCE) / all.count as f64;
    [(recent + lasting) / 2.0, current, lasting, (mean_square - lasting * lasting).sqrt()]
}
