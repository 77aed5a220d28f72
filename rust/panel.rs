//! The index of a table's rows by firm and day, with as-of searches and sums over the past.

use ndarray::ArrayView2;

use crate::error::try_zeroed;
use crate::{Result, ensure};

/// A missing day, as NumPy writes it.
pub const NO_DAY: i64 = i64::MIN;
/// The answer of a search that finds nothing.
pub const NO_ROW: i64 = -1;

/// Rows sorted by firm and then day. Those that lack either come last.
///
/// Firm `f` has the positions `starts[f]..starts[f + 1]`, and each position has a row and its day.
pub struct Sorted {
    pub starts: Vec<i64>,
    pub order: Vec<i64>,
    pub days: Vec<i64>,
}

/// Sorts rows by firm and day. Rows of one firm and day keep their order.
pub fn sort(firms: &[i64], days: &[i64]) -> Result<Sorted> {
    ensure!(firms.len() == days.len(), "each row needs one firm and one day");
    let n_firms = firms.iter().max().map_or(0, |&last| last.max(-1).saturating_add(1)) as usize;
    let group = |row: usize| {
        if firms[row] < 0 || days[row] == NO_DAY { n_firms } else { firms[row] as usize }
    };

    // A counting sort gathers the firms, and leaves most files in the order of their days.
    let mut starts = try_zeroed::<i64>(n_firms + 2)?;
    (0..firms.len()).for_each(|row| starts[group(row) + 1] += 1);
    (1..starts.len()).for_each(|firm| starts[firm] += starts[firm - 1]);
    let (mut next, mut order) = (starts.clone(), vec![0; firms.len()]);
    for row in 0..firms.len() {
        let position = &mut next[group(row)];
        order[*position as usize] = row as i64;
        *position += 1;
    }
    starts.pop();

    let mut sorted_days = vec![0; firms.len()];
    for firm in starts.windows(2) {
        let positions = firm[0] as usize..firm[1] as usize;
        order[positions.clone()].sort_by_key(|&row| days[row as usize]);
        positions.for_each(|position| sorted_days[position] = days[order[position] as usize]);
    }
    Ok(Sorted { starts, order, days: sorted_days })
}

/// The arrays of `Sorted` that a search needs.
pub struct Index<'a> {
    pub starts: &'a [i64],
    pub order: &'a [i64],
    pub days: &'a [i64],
}

impl Index<'_> {
    /// Gives each position the one at which its firm begins, and the one at which its day does.
    pub fn pasts(&self) -> [Vec<i64>; 2] {
        let mut first = Vec::from_iter(0..self.order.len() as i64);
        let mut today = first.clone();
        for firm in self.starts.windows(2) {
            for position in firm[0] as usize + 1..firm[1] as usize {
                first[position] = firm[0];
                if self.days[position] == self.days[position - 1] {
                    today[position] = today[position - 1];
                }
            }
        }
        [first, today]
    }

    /// Finds each firm's latest row on or before each day.
    ///
    /// With `ends`, which go by row, only a row that ends after the day counts.
    pub fn as_of(&self, firms: &[i64], days: &[i64], ends: Option<&[i64]>) -> Result<Vec<i64>> {
        let Some(ends) = ends else {
            return self.search(firms, days, |begun, _, _| begun.last());
        };
        ensure!(ends.len() == self.order.len(), "each row needs one end");
        let ends: Vec<i64> = (self.order.iter().map(|&row| ends[row as usize]))
            .map(|end| if end == NO_DAY { i64::MAX } else { end })
            .collect();
        let outlasting = self.outlasting(&ends);
        self.search(firms, days, |begun, _, day| {
            std::iter::successors(begun.last(), |&position| outlasting[position])
                .find(|&position| ends[position] > day)
        })
    }

    /// Finds each firm's first row after each day.
    pub fn after(&self, firms: &[i64], days: &[i64]) -> Result<Vec<i64>> {
        self.search(firms, days, |_, mut to_come, _| to_come.next())
    }

    /// Splits a firm's positions into those begun by a day and those to come, for `choose`.
    fn search(
        &self,
        firms: &[i64],
        days: &[i64],
        choose: impl Fn(Positions, Positions, i64) -> Option<usize>,
    ) -> Result<Vec<i64>> {
        ensure!(firms.len() == days.len(), "each search needs one firm and one day");
        let find = |firm: i64, day: i64| {
            let firm = usize::try_from(firm).ok().filter(|_| day != NO_DAY)?;
            let (start, stop) = (*self.starts.get(firm)?, *self.starts.get(firm + 1)?);
            let (start, stop) = (start as usize, stop as usize);
            let split = start + self.days[start..stop].partition_point(|&own| own <= day);
            choose(start..split, split..stop, day).map(|position| self.order[position])
        };
        Ok(firms.iter().zip(days).map(|(&firm, &day)| find(firm, day).unwrap_or(NO_ROW)).collect())
    }

    /// For each position, the nearest earlier one of its firm that ends later.
    ///
    /// Once a row has ended, so have all between the two, and a search skips them.
    fn outlasting(&self, ends: &[i64]) -> Vec<Option<usize>> {
        let mut outlasting = vec![None; ends.len()];
        for firm in self.starts.windows(2) {
            for position in firm[0] as usize + 1..firm[1] as usize {
                outlasting[position] =
                    std::iter::successors(Some(position - 1), |&earlier| outlasting[earlier])
                        .find(|&earlier| ends[earlier] > ends[position]);
            }
        }
        outlasting
    }
}

type Positions = std::ops::Range<usize>;

/// Adds up each row's past, which for position `i` is `order[first[i]..today[i]]`. NaN counts as 0.
///
/// The sums start afresh with each firm, so that no firm's rounding reaches another.
pub fn past_sums(
    order: &[i64],
    first: &[i64],
    today: &[i64],
    values: ArrayView2<f64>,
) -> Result<Vec<f64>> {
    let (rows, width) = values.dim();
    ensure!([order.len(), first.len(), today.len()] == [rows; 3], "each row needs one value");
    let mut result = try_zeroed(rows.saturating_mul(width))?;
    let add = |sums: &mut [f64], positions: Positions, sign: f64| {
        for &row in &order[positions] {
            for (sum, value) in sums.iter_mut().zip(values.row(row as usize)) {
                *sum += if value.is_nan() { 0.0 } else { sign * value };
            }
        }
    };
    let (mut sums, mut held) = (vec![0.0; width], 0..0);
    for position in 0..rows {
        let past = first[position] as usize..today[position] as usize;
        if past.start >= held.end {
            sums.fill(0.0);
            held = past.start..past.start;
        }
        add(&mut sums, held.start..past.start, -1.0);
        add(&mut sums, held.end..past.end, 1.0);
        held = past;
        result[order[position] as usize * width..][..width].copy_from_slice(&sums);
    }
    Ok(result)
}
