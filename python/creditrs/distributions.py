"""Three distributions that are finite sums at whole degrees of freedom.

SciPy has them too, but takes longer to import than scoring a file or judging a small study does.
"""

import math
from functools import lru_cache
from statistics import NormalDist

import numpy as np

# Newton's method stops at a step below this share of the quantile, or after so many steps.
_TOLERANCE, _MOST_STEPS = 1e-10, 100


def chi_square_tail(statistic: float, degrees: int) -> float:
    """Return the chance of a larger statistic."""
    half = statistic / 2
    if half <= 0:
        return 1.0
    if math.isinf(half):
        return 0.0
    # The tail is a finite sum of Poisson terms, and for odd degrees also that of one degree.
    powers = (degrees / 2 - step for step in range(1, degrees // 2 + 1))
    terms = (math.exp(power * math.log(half) - half - math.lgamma(power + 1)) for power in powers)
    return sum(terms) + degrees % 2 * math.erfc(math.sqrt(half))


def heads_at_most(heads: int, tosses: int) -> float:
    """Return the chance that so many `tosses` of a fair coin give no more than so many `heads`."""
    counts = np.arange(1, heads + 1)
    log_ways = np.r_[0, np.log((tosses - counts + 1) / counts).cumsum()]
    return float(np.exp(log_ways - tosses * math.log(2)).sum())


@lru_cache(maxsize=256)  # A report asks for the same few again and again.
def student_quantile(degrees: int, chance: float) -> float:
    """Return the value below which Student's t lies with a `chance` of a half or more."""
    log_peak = math.lgamma((degrees + 1) / 2) - math.lgamma(degrees / 2)
    log_peak -= math.log(degrees * math.pi) / 2
    # The normal quantile is too small, and from that side no step can overshoot.
    value = NormalDist().inv_cdf(chance)
    for _ in range(_MOST_STEPS):
        density = math.exp(log_peak - (degrees + 1) / 2 * math.log1p(value**2 / degrees))
        step = (chance - (1 + _student_within(value, degrees)) / 2) / density
        value += step
        if step <= _TOLERANCE * value:
            break
    return value


def _student_within(value: float, degrees: int) -> float:
    """Return the chance that Student's t lies between minus `value` and `value`."""
    angle, is_odd = math.atan(value / math.sqrt(degrees)), degrees % 2
    numerators = np.arange(1 + is_odd, degrees - 2, 2)
    series = 1 + (math.cos(angle) ** 2 * numerators / (numerators + 1)).cumprod().sum()
    if not is_odd:
        return math.sin(angle) * series
    return 2 / math.pi * (angle + (degrees > 1) * math.sin(angle) * math.cos(angle) * series)
