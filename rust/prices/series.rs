//! One firm's quotes as a clean series: a point a day, with splits taken out.

use super::quote::Quote;
use super::splits::{Split, Step, Usual};
use super::{Quotes, Reading};

/// A total loss has no logarithm, so a return counts as this at worst.
const WORST_RETURN: f64 = -0.999;

/// A day on which the firm was quoted.
#[derive(Clone, Copy, Default)]
pub(super) struct Point {
    pub day: i64,
    /// The quote's row in the table.
    pub row: usize,
    /// The latest day on which the price moved.
    pub moved: i64,
    /// The sums so far of the squared log returns, and of the value traded.
    pub squares: f64,
    pub traded: f64,
}

/// The buffers are kept from one firm to the next.
#[derive(Default)]
pub(super) struct Series {
    pub points: Vec<Point>,
    /// For each point, the log of what a holding of 1 on the first day had grown to.
    pub levels: Vec<f64>,
    quotes: Vec<Quote>,
}

impl Series {
    /// Reads a firm's `rows`, and answers for each of the sorted `days` before it reads past it.
    pub fn follow(
        &mut self,
        quotes: &Quotes,
        rows: impl Iterator<Item = usize>,
        days: &[i64],
    ) -> Reading {
        let mut reading = Reading::default();
        let Some(&last_day) = days.last() else { return reading };
        let mut own = std::mem::take(&mut self.quotes);
        own.clear();
        rows.filter(|&row| quotes.moments[row] != i64::MIN).for_each(|row| {
            let quote = Quote::of(quotes, row);
            if quote.day <= last_day && !quote.is_blank() {
                own.push(quote);
            }
        });
        if !own.is_sorted_by(|a, b| a.day < b.day) {
            own.sort_by_key(|quote| quote.day);
            own.dedup_by(|next, kept| {
                let is_repeat = next.day == kept.day;
                reading.conflicts.extend((is_repeat && next.contradicts(kept)).then_some(next.row));
                is_repeat
            });
        }
        self.points.clear();
        self.levels.clear();

        let (mut earlier, mut before) = (&Quote::NONE, &Quote::NONE);
        let mut usual = Usual::at_first(own.first().unwrap_or(before).traded);
        let mut unread = own.iter().peekable();
        for &day in days {
            while let Some(quote) = unread.next_if(|quote| quote.day <= day) {
                if before.is_misprint_between(earlier, quote) {
                    self.points.pop();
                    self.levels.pop();
                    reading.splits.pop_if(|split| split.row == before.row);
                    before = earlier;
                }
                let step = log_return(before, quote, &mut usual, &mut reading.splits);
                self.push(quote, step);
                (earlier, before) = (before, quote);
            }
            reading.signals.extend(self.signals(day));
        }
        self.quotes = own;
        reading
    }

    #[inline(always)]
    fn push(&mut self, quote: &Quote, step: f64) {
        let first = Point { moved: i64::MIN, ..Point::default() };
        let last = self.points.last().unwrap_or(&first);
        self.points.push(Point {
            day: quote.day,
            row: quote.row,
            moved: if step == 0.0 { last.moved } else { quote.day },
            squares: last.squares + step * step,
            traded: last.traded + quote.traded.max(0.0),
        });
        self.levels.push(self.levels.last().unwrap_or(&0.0) + step);
    }
}

/// The move between two quotes: by the stated return, or else by the better of the two prices.
#[inline(always)]
fn log_return(before: &Quote, now: &Quote, usual: &mut Usual, splits: &mut Vec<Split>) -> f64 {
    if before.is_blank() {
        return 0.0;
    }
    if !now.change.is_nan() {
        return now.change.max(WORST_RETURN).ln_1p();
    }
    let adjusted = now.adjusted / before.adjusted;
    if !adjusted.is_nan() {
        return adjusted.ln();
    }
    let mut step = Step {
        size: (now.close / before.close).ln(),
        days: (now.day - before.day) as f64,
        traded: now.traded,
        new_shares: now.shares / before.shares,
    };
    if step.size.is_nan() {
        return 0.0;
    }
    if let Some((ratio, evidence)) = usual.split_in(&step) {
        splits.push(Split { row: now.row, ratio, evidence });
        step.size += ratio.ln();
    }
    usual.learn(&step);
    step.size
}
