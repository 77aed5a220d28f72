//! The logarithm of a chi-square p-value, which stays finite where the p-value underflows.

use std::f64::consts::PI;

/// Left of the mean, a density below this leaves a p-value of 1, and the sum would overflow.
const LOG_NEGLIGIBLE: f64 = -600.0;
/// The sum ends at a term that is this small a share of it.
const PRECISION: f64 = 1e-12;
/// From here erfc is close to underflow, and its asymptotic series is accurate.
const ERFC_SERIES_FROM: f64 = 500.0;

/// ln P(X >= statistic) for a chi-square variable with `df` degrees of freedom.
pub fn log_p_value(statistic: f64, df: usize) -> f64 {
    PValues::log_p_under(statistic, df, libm::lgamma(df as f64 / 2.0), f64::INFINITY)
}

/// The value of a chi-square statistic, and its degrees of freedom.
#[derive(Clone, Copy, Debug)]
pub struct Statistic {
    pub value: f64,
    pub df: usize,
}

impl Statistic {
    /// The statistic if every row is one of so many copies (Rao and Scott 1981).
    #[inline(always)]
    pub fn deflated(self, copies: f64) -> Self {
        Self { value: self.value / copies, ..self }
    }
}

/// Evaluates tails with what earlier calls have shown, which never changes an answer.
pub struct PValues {
    /// ln of the significance level; infinite when every test counts.
    pub log_alpha: f64,
    /// By degrees of freedom: ln Γ(df / 2), and the largest statistic known to be insignificant.
    known: Vec<(f64, f64)>,
}

impl PValues {
    const KNOWN_DF: usize = 512;

    pub fn new(alpha: f64) -> Self {
        let known = (0..Self::KNOWN_DF).map(|df| (libm::lgamma(df as f64 / 2.0), -1.0));
        Self {
            log_alpha: if alpha < 1.0 { alpha.ln() } else { f64::INFINITY },
            known: known.collect(),
        }
    }

    /// Of `count` tests, the one with the least p-value, and its ln p, if that is below `ceiling`.
    #[inline(always)]
    pub fn most_significant(
        &mut self,
        count: usize,
        statistic_of: impl Fn(usize) -> Statistic,
        mut ceiling: f64,
    ) -> Option<(usize, Statistic, f64)> {
        // The largest statistic goes first: it outdoes all with as many degrees of freedom.
        let (mut first, mut largest) = (0, f64::NEG_INFINITY);
        for test in 0..count {
            let value = statistic_of(test).value;
            first = std::hint::select_unpredictable(value > largest, test, first);
            largest = if value > largest { value } else { largest };
        }
        let mut leader = Statistic { value: f64::NEG_INFINITY, df: usize::MAX };
        let mut best = None;
        for turn in first..first + count {
            let test = turn.min(turn.wrapping_sub(count));
            let statistic = statistic_of(test);
            let Statistic { value, df } = statistic;
            let outdone = (value <= leader.value) & (df >= leader.df);
            let hopeless = (ceiling <= self.log_alpha)
                & self.known.get(df).is_some_and(|known| value <= known.1);
            if (df > 0) & !outdone & !hopeless {
                let log_p = self.log_p(statistic, ceiling);
                if log_p < ceiling {
                    (best, leader, ceiling) = (Some((test, statistic, log_p)), statistic, log_p);
                }
            }
        }
        best
    }

    /// ln p if that is below `ceiling`, and otherwise some number at or above `ceiling`.
    pub fn log_p(&mut self, Statistic { value: statistic, df }: Statistic, ceiling: f64) -> f64 {
        let Some((log_gamma, insignificant)) = self.known.get_mut(df) else {
            return log_p_value(statistic, df);
        };
        let log_p = Self::log_p_under(statistic, df, *log_gamma, ceiling);
        if log_p >= self.log_alpha {
            *insignificant = statistic.max(*insignificant);
        }
        log_p
    }

    /// With a = df / 2 and x = statistic / 2, Q(a, x) = x^(a-1) e^-x / Γ(a) + Q(a - 1, x).
    /// The recurrence ends at Q(0, x) = 0 or at Q(1/2, x) = erfc √x.
    fn log_p_under(statistic: f64, df: usize, log_gamma: f64, ceiling: f64) -> f64 {
        let (mut a, x) = (df as f64 / 2.0, statistic / 2.0);
        if x <= 0.0 || df == 0 {
            return 0.0;
        }
        let log_first = (a - 1.0) * x.ln() - x - log_gamma;
        if df > 1 && log_first >= ceiling {
            return log_first;
        }
        if x < a && log_first < LOG_NEGLIGIBLE {
            return 0.0;
        }
        let (mut term, mut sum, inverse) = (1.0, 0.0, x.recip());
        while a >= 1.0 && term > PRECISION * sum {
            sum += term;
            a -= 1.0;
            term *= a * inverse;
        }
        if a == 0.5 {
            sum += term * scaled_erfc(x);
        }
        (log_first + sum.ln()).min(0.0)
    }
}

/// √(πx) e^x erfc √x, which tends to 1.
fn scaled_erfc(x: f64) -> f64 {
    if x < ERFC_SERIES_FROM {
        (PI * x).sqrt() * x.exp() * libm::erfc(x.sqrt())
    } else {
        1.0 - (0.5 - (0.75 - 1.875 / x) / x) / x
    }
}
