//! What one row of a table of prices says.

use super::Quotes;
use super::splits::SHORT_DAYS;

const MICROSECONDS_A_DAY: i64 = 86_400_000_000;
/// Two rows of one day agree if their figures differ by no more than an export's rounding.
const ROUNDING: f64 = 1e-4;
/// A price that is this many times too high or too low for one day is a misprint, if the next is
/// within `BACK_IN_LINE` times the one before.
const MISPRINT: f64 = 1.8;
const BACK_IN_LINE: f64 = 1.1;

/// A figure that is missing is NaN, and so is a price or an amount of zero or less.
#[derive(Clone, Copy)]
pub(super) struct Quote {
    pub row: usize,
    pub day: i64,
    pub change: f64,
    pub adjusted: f64,
    pub close: f64,
    pub traded: f64,
    pub shares: f64,
}

impl Quote {
    /// What comes before a firm's first quote.
    pub const NONE: Self = Self {
        row: usize::MAX,
        day: 0,
        change: f64::NAN,
        adjusted: f64::NAN,
        close: f64::NAN,
        traded: f64::NAN,
        shares: f64::NAN,
    };

    #[inline(always)]
    pub fn of(quotes: &Quotes, row: usize) -> Self {
        let above = |column: &[f64], least: f64| match column.get(row) {
            Some(&value) if value > least && value.is_finite() => value,
            _ => f64::NAN,
        };
        Self {
            row,
            day: quotes.moments[row].div_euclid(MICROSECONDS_A_DAY),
            change: above(quotes.returns, (-1.0_f64).next_down()),
            adjusted: above(quotes.adjusted, 0.0),
            close: above(quotes.closes, 0.0),
            traded: above(quotes.traded, 0.0),
            shares: above(quotes.shares, 0.0),
        }
    }

    #[inline(always)]
    pub fn is_blank(&self) -> bool {
        self.change.is_nan() && self.adjusted.is_nan() && self.close.is_nan()
    }

    /// Whether the best figure that two quotes of one day both have differs.
    pub fn contradicts(&self, other: &Self) -> bool {
        let ratios = [
            (2.0 + self.change) / (2.0 + other.change),
            self.adjusted / other.adjusted,
            self.close / other.close,
        ];
        ratios.iter().find(|r| !r.is_nan()).is_some_and(|r| (r - 1.0).abs() > ROUNDING)
    }

    /// Whether this price is far off for a single day, as when a decimal point has slipped.
    #[inline(always)]
    pub fn is_misprint_between(&self, before: &Self, after: &Self) -> bool {
        let price =
            |quote: &Self| if self.adjusted.is_nan() { quote.close } else { quote.adjusted };
        let (start, middle, end) = (price(before), price(self), price(after));
        (middle > start * MISPRINT || start > middle * MISPRINT)
            && (end < start * BACK_IN_LINE && start < end * BACK_IN_LINE)
            && (after.day - self.day) as f64 <= SHORT_DAYS
            && after.change.is_nan()
    }
}
