//! What a clean series says on one day.

use super::series::Series;
use crate::simd::{self, vectorized};

/// The numbers in an answer: volatility over a quarter, a year and three years; the return and the
/// fall from the high, each over a year and three years; the value traded on a trading day; the
/// log level of the series; and the row of the latest quote.
pub const WIDTH: usize = 10;

const QUARTER: i64 = 91;
const YEAR: i64 = 365;
const THREE_YEARS: i64 = 1096;
const DAYS_A_YEAR: f64 = 365.25;
const TRADING_DAYS: f64 = 252.0;
/// A price that has not moved for longer than this many days is stale. It leaves room for monthly
/// prices of which two in a row are equal.
const STALE_DAYS: i64 = 65;

impl Series {
    /// The signals on `day`, which is no earlier than the last point. A stale series has none, and a series that covers less
    /// than half of the last quarter or year has only its level and row.
    pub(super) fn signals(&self, day: i64) -> [f64; WIDTH] {
        let mut answer = [f64::NAN; WIDTH];
        let Some(now) = self.points.last() else { return answer };
        if day.saturating_sub(now.moved) > STALE_DAYS {
            return answer;
        }
        let level = self.levels[self.points.len() - 1];
        answer[WIDTH - 2..].copy_from_slice(&[level, now.row as f64]);

        let [quarter, year, three_years] =
            [QUARTER, YEAR, THREE_YEARS].map(|days| self.nearest(now.day - days));
        let span = |start: usize| now.day - self.points[start].day;
        if 2 * span(quarter) < QUARTER || 2 * span(year) < YEAR {
            return answer;
        }
        let years = |start: usize| span(start) as f64 / DAYS_A_YEAR;
        // Squared returns over the time that they took mean the same at any frequency.
        let volatility =
            |start: usize| ((now.squares - self.points[start].squares) / years(start)).sqrt();
        let year_high = highest(&self.levels[year..]);
        let three_year_high = year_high.max(highest(&self.levels[three_years..year]));
        let traded = (now.traded - self.points[year].traded) / years(year) / TRADING_DAYS;
        answer[..WIDTH - 2].copy_from_slice(&[
            volatility(quarter),
            volatility(year),
            volatility(three_years),
            (level - self.levels[year]).exp_m1(),
            (level - self.levels[three_years]).exp_m1(),
            1.0 - (level - year_high).exp(),
            1.0 - (level - three_year_high).exp(),
            if traded > 0.0 { traded } else { f64::NAN },
        ]);
        answer
    }

    /// The point that is nearest to `day`, or the earlier of two.
    fn nearest(&self, day: i64) -> usize {
        let after = self.points.partition_point(|point| point.day < day);
        let is_nearer =
            |before: usize| day - self.points[before].day <= self.points[after].day - day;
        after.checked_sub(1).filter(|&before| is_nearer(before)).unwrap_or(after)
    }
}

fn highest(levels: &[f64]) -> f64 {
    const LANES: usize = 16;
    let higher = |a: f64, b: f64| if b > a { b } else { a };
    let (blocks, rest) = levels.as_chunks::<LANES>();
    let mut highs = [f64::NEG_INFINITY; LANES];
    vectorized!(simd::arch(), |_simd| for block in blocks {
        highs.iter_mut().zip(block).for_each(|(high, &level)| *high = higher(*high, level));
    });
    highs.iter().chain(rest).copied().fold(f64::NEG_INFINITY, higher)
}
