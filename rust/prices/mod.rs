//! Signals of credit risk from share prices, each as of a given day.
//!
//! A firm's quotes are read in the order of time, and no step looks at a later quote or at
//! another firm.

mod quote;
mod series;
mod signals;
mod splits;

use rayon::prelude::*;

use crate::error::try_zeroed;
use crate::{Control, Result, ensure};
use series::Series;
pub use signals::WIDTH;
pub use splits::{Evidence, Split};

/// A long table of quotes, in any order. A column of numbers is empty if the file lacks it.
#[derive(Clone, Copy)]
pub struct Quotes<'a> {
    /// Each row's firm, from 0. A row with a negative one is passed over.
    pub firms: &'a [i32],
    /// Microseconds since 1970. A row with `i64::MIN` has no date.
    pub moments: &'a [i64],
    /// The return since the firm's previous row, as a fraction.
    pub returns: &'a [f64],
    /// A price that is known to be adjusted for splits.
    pub adjusted: &'a [f64],
    /// A price that may not be.
    pub closes: &'a [f64],
    /// The value of the shares that were traded since the previous row.
    pub traded: &'a [f64],
    /// The number of shares outstanding.
    pub shares: &'a [f64],
}

/// The answers for the days that were asked about, and what was met on the way to them.
#[derive(Default)]
pub struct Reading {
    /// `WIDTH` numbers for each day, which are NaN where the firm has no recent prices.
    pub signals: Vec<f64>,
    pub splits: Vec<Split>,
    /// Rows that give another price than an earlier row of the same firm and day.
    pub conflicts: Vec<usize>,
}

/// Works out the signals of each of `firms` as of the matching one of `days` since 1970.
pub fn read(quotes: Quotes, firms: &[i32], days: &[i64], control: &Control) -> Result<Reading> {
    let rows = quotes.firms.len();
    let numbers = [quotes.returns, quotes.adjusted, quotes.closes, quotes.traded, quotes.shares];
    ensure!(
        quotes.moments.len() == rows && numbers.iter().all(|c| c.is_empty() || c.len() == rows),
        "the columns of prices differ in length"
    );
    ensure!(firms.len() == days.len(), "the firms and the days differ in length");
    ensure!(rows.max(days.len()) < u32::MAX as usize, "there are too many rows");

    let n_firms = firms.iter().max().map_or(0, |&last| (i64::from(last) + 1).max(0) as usize);
    let (quoted, asked) = (Runs::of(quotes.firms, n_firms)?, Runs::of(firms, n_firms)?);
    let of_firms = (0..n_firms)
        .into_par_iter()
        .map_init(Series::default, |series, firm| {
            control.check()?;
            let mut places: Vec<usize> = asked.rows(firm).collect();
            places.sort_by_key(|&at| days[at]);
            let own_days: Vec<i64> = places.iter().map(|&at| days[at]).collect();
            Ok((places, series.follow(&quotes, quoted.rows(firm), &own_days)))
        })
        .collect::<Result<Vec<_>>>()?;

    let mut whole = Reading { signals: try_zeroed(days.len() * WIDTH)?, ..Reading::default() };
    whole.signals.fill(f64::NAN);
    for (places, reading) in of_firms {
        for (at, signals) in places.into_iter().zip(reading.signals.chunks(WIDTH)) {
            whole.signals[at * WIDTH..][..WIDTH].copy_from_slice(signals);
        }
        whole.splits.extend(reading.splits);
        whole.conflicts.extend(reading.conflicts);
    }
    Ok(whole)
}

/// Each firm's rows, as runs of neighbours. A table that is sorted by firm has one run a firm.
struct Runs {
    /// Where each firm's runs begin in `spans`, and where the last firm's end.
    starts: Vec<usize>,
    /// A run's first row, and the row after its last.
    spans: Vec<[u32; 2]>,
}

impl Runs {
    /// Groups the rows of the firms below `n_firms`, by counting.
    fn of(firms: &[i32], n_firms: usize) -> Result<Self> {
        let known = |firm: i32| usize::try_from(firm).ok().filter(|&firm| firm < n_firms);
        let mut starts = try_zeroed::<usize>(n_firms + 1)?;
        for firm in firms.chunk_by(i32::eq).filter_map(|run| known(run[0])) {
            starts[firm + 1] += 1;
        }
        for firm in 0..n_firms {
            starts[firm + 1] += starts[firm];
        }
        let (mut spans, mut next, mut row) = (try_zeroed(starts[n_firms])?, starts.clone(), 0);
        for run in firms.chunk_by(i32::eq) {
            let end = row + run.len() as u32;
            if let Some(firm) = known(run[0]) {
                spans[next[firm]] = [row, end];
                next[firm] += 1;
            }
            row = end;
        }
        Ok(Self { starts, spans })
    }

    fn rows(&self, firm: usize) -> impl Iterator<Item = usize> {
        let spans = &self.spans[self.starts[firm]..self.starts[firm + 1]];
        spans.iter().flat_map(|&[first, end]| first as usize..end as usize)
    }
}
