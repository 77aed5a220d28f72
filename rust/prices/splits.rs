//! Telling a split from a crash, in prices that may not be adjusted.

/// The new shares for an old one in the splits that firms make. A reverse split has the inverse of
/// any but the first.
const RATIOS: [f64; 16] =
    [1.5, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 10.0, 12.0, 15.0, 20.0, 25.0, 30.0, 50.0, 100.0];
/// No smaller move of the log price is looked at, and no smaller change in the number of shares.
const LEAST_MOVE: f64 = 0.15;
/// A step of up to this many days is that of daily prices.
pub(super) const SHORT_DAYS: f64 = 5.0;
/// A move of no more than so many of the firm's usual ones needs no explanation. Daily moves have
/// far heavier tails than those of weeks and months.
const ORDINARY_SHORT_MOVES: f64 = 8.0;
const ORDINARY_LONG_MOVES: f64 = 4.0;
/// What a split leaves of a move is within this many usual ones, or within `LEAST_SLACK`.
const SLACK_MOVES: f64 = 3.0;
const LEAST_SLACK: f64 = 0.04;
/// News that moves a price as far as a split does multiplies the day's value traded by more than
/// `BURST` times the split's ratio, or than `LARGEST_BURST`. In a week or a month, that is lost
/// among the quiet days.
const BURST: f64 = 1.2;
const LARGEST_BURST: f64 = 5.0;
/// A firm does not split a share whose log price has just moved by less than this.
const COLLAPSE: f64 = -0.25;
/// The weight of the newest step in what is usual, and a new firm's variance a day.
const NEWEST: f64 = 0.05;
const FIRST_VARIANCE: f64 = 8e-4;

/// Why a move was taken for a split.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Evidence {
    /// The number of shares changed the other way.
    Shares,
    /// It has a split's size, and trading stayed calm.
    CalmTrading,
    /// It has a split's size, and the file has nothing more to tell by.
    SizeAlone,
}

/// A row on which each share became `ratio` shares.
#[derive(Clone, Copy, Debug)]
pub struct Split {
    pub row: usize,
    pub ratio: f64,
    pub evidence: Evidence,
}

/// The way from one quote to the next. What the file does not give is NaN.
pub(super) struct Step {
    /// The change in the log price.
    pub size: f64,
    pub days: f64,
    pub traded: f64,
    /// The shares outstanding, over those before.
    pub new_shares: f64,
}

impl Step {
    #[inline(always)]
    fn trading_days(&self) -> f64 {
        if self.days <= SHORT_DAYS { 1.0 } else { self.days * (5.0 / 7.0) }
    }
}

/// Moving averages of a firm's steps so far.
pub(super) struct Usual {
    /// The squared move for each trading day that a step takes.
    variance: f64,
    /// The sum of the recent moves.
    trend: f64,
    traded: f64,
    /// The length of the shortest step.
    least_days: f64,
}

impl Usual {
    /// What is taken to be usual after a firm's first quote, which has this value `traded`.
    pub fn at_first(traded: f64) -> Self {
        Self { variance: FIRST_VARIANCE, trend: 0.0, traded, least_days: f64::INFINITY }
    }

    #[inline(always)]
    pub fn learn(&mut self, step: &Step) {
        self.variance += NEWEST * (step.size * step.size / step.trading_days() - self.variance);
        self.trend += step.size - NEWEST * self.trend;
        self.least_days = self.least_days.min(step.days);
        if self.traded.is_nan() {
            self.traded = step.traded;
        } else if !step.traded.is_nan() {
            self.traded += NEWEST * (step.traded - self.traded);
        }
    }

    /// The ratio of the split that explains a step, if one does.
    #[inline(always)]
    pub fn split_in(&self, step: &Step) -> Option<(f64, Evidence)> {
        if step.size.abs() < LEAST_MOVE {
            return None;
        }
        let left_by = |ratio: f64| (step.size + ratio.ln()).abs();
        if step.new_shares.ln().abs() >= LEAST_MOVE && left_by(step.new_shares) < step.size.abs() {
            return Some((step.new_shares, Evidence::Shares));
        }

        let usual_move = (self.variance * step.trading_days()).sqrt();
        let is_short = step.days <= SHORT_DAYS;
        let ordinary = if is_short { ORDINARY_SHORT_MOVES } else { ORDINARY_LONG_MOVES };
        let ratios = RATIOS.into_iter().chain(RATIOS[1..].iter().map(|ratio| ratio.recip()));
        let ratio = ratios.min_by(|&a, &b| left_by(a).total_cmp(&left_by(b)))?;
        let fits = left_by(ratio) <= LEAST_SLACK.max(SLACK_MOVES * usual_move);
        if !fits || step.size.abs() <= ordinary * usual_move {
            return None;
        }
        let is_daily = is_short || self.least_days <= SHORT_DAYS;
        if is_daily && !(self.traded.is_nan() && step.traded.is_nan()) {
            let burst = (BURST * ratio.max(ratio.recip())).min(LARGEST_BURST);
            let is_calm = step.traded.max(0.0) < burst * self.traded;
            let is_collapsing = ratio > 1.0 && self.trend < COLLAPSE;
            return (is_calm && !is_collapsing).then_some((ratio, Evidence::CalmTrading));
        }
        step.new_shares.is_nan().then_some((ratio, Evidence::SizeAlone))
    }
}
