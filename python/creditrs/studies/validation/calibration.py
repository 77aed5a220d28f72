"""The statistics that set default probabilities against the defaults that followed.

They are those of Basel Working Paper 14 (2005) and of the ECB's instructions for reporting
validation results (2019). The functions that take `firms`, `defaults` and `pd` take one value a
grade: its number of firms, its number of defaults and its mean probability of default.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special

# Values of the economy's one factor, in standard deviations, over which correlated defaults are
# averaged. A finer grid costs time and changes no published critical value.
_ECONOMY = np.linspace(-8, 8, 4001)
_ECONOMY_WEIGHTS = special.softmax(-(_ECONOMY**2) / 2)

# The customary least count behind a chi-square cell. It is also about the count at which a test
# at 5% has an even chance to notice a probability that is half of the truth.
ENOUGH_DEFAULTS = 5
# A PD of up to this many times the default rate may be no more than prudent.
PRUDENT = 3


class Tested(NamedTuple):
    """A test's statistic and its p-value."""

    statistic: float
    p_value: float


def jeffreys(firms: ArrayLike, defaults: ArrayLike, pd: ArrayLike) -> np.ndarray:
    """Return the chance, under Jeffreys' prior, that the true default rate is at most `pd`."""
    survivors = np.subtract(firms, defaults)
    return special.betainc(np.add(defaults, 0.5), survivors + 0.5, pd)


def binomial(
    firms: ArrayLike, defaults: ArrayLike, pd: ArrayLike, correlation: float = 0.0
) -> np.ndarray:
    """Return the chance of so many defaults or more, if `pd` is right.

    With an asset `correlation`, defaults move together as in Vasicek's one-factor model, so that
    a bad year is less of a surprise.
    """
    fewer = np.subtract(defaults, 1)
    if not correlation:
        return special.bdtrc(fewer, firms, pd)
    threshold = special.ndtri(np.asarray(pd, float))[..., None]
    in_that_economy = special.ndtr(
        (threshold - np.sqrt(correlation) * _ECONOMY) / np.sqrt(1 - correlation)
    )
    tails = special.bdtrc(fewer[..., None], np.asarray(firms)[..., None], in_that_economy)
    return tails @ _ECONOMY_WEIGHTS


def hosmer_lemeshow(firms: ArrayLike, defaults: ArrayLike, pd: ArrayLike) -> Tested:
    """Test all grades at once. There are as many degrees of freedom as grades.

    Neighbouring grades are pooled until each expects `ENOUGH_DEFAULTS`. Without that, one default
    in a very safe grade would reject a true scale far more often than the level allows.
    """
    expected = np.multiply(firms, pd)
    starts = _pool_starts(expected)
    firms, defaults, expected = (np.add.reduceat(x, starts) for x in (firms, defaults, expected))
    with np.errstate(divide="ignore", invalid="ignore"):
        statistic = ((expected - defaults) ** 2 / (expected * (1 - expected / firms))).sum()
    return Tested(float(statistic), float(special.chdtrc(len(starts), statistic)))


def _pool_starts(expected: np.ndarray) -> list[int]:
    """Return the first grade of each pool. Grades left over at the end join the last pool."""
    starts, first, pooled = [], 0, 0.0
    for grade, count in enumerate(expected):
        pooled += count
        if pooled >= ENOUGH_DEFAULTS:
            starts.append(first)
            first, pooled = grade + 1, 0.0
    return starts or [0]


def spiegelhalter(defaulted: np.ndarray, pd: np.ndarray) -> Tested:
    """Test whether the Brier score is what right probabilities would give. One value is a firm."""
    lean = 1 - 2 * pd
    with np.errstate(divide="ignore", invalid="ignore"):
        z = (defaulted - pd) @ lean / np.sqrt(lean**2 @ (pd * (1 - pd)))
    return Tested(float(z), float(2 * special.ndtr(-abs(z))))


def order_of_grades(firms: np.ndarray, defaults: np.ndarray) -> tuple[Tested, slice]:
    """Test whether the default rate rises from grade to grade, and find the most disordered run.

    The nearest rates that never fall pool some neighbours. The statistic is the likelihood ratio
    of the observed rates to those, and each grade that a pool absorbs is a degree of freedom.
    """
    edges = optimize.isotonic_regression(defaults / firms, weights=firms).blocks
    # Grades with one rate, such as those without a default, are tied and not out of order.
    pools = [slice(*ends) for ends in pairwise(edges)]
    pools = [pool for pool in pools if np.ptp(defaults[pool] / firms[pool])]
    if not pools:
        return Tested(0.0, 1.0), slice(0)
    ratios = [_likelihood_ratio(firms[pool], defaults[pool]) for pool in pools]
    p_value = special.chdtrc(sum(len(firms[pool]) - 1 for pool in pools), sum(ratios))
    return Tested(sum(ratios), float(p_value)), pools[np.argmax(ratios)]


def _likelihood_ratio(firms: np.ndarray, defaults: np.ndarray) -> float:
    """Return G for one rate in all these grades, with Williams' correction for small counts."""
    observed, total = np.array([defaults, firms - defaults]), firms.sum()
    by_outcome = observed.sum(axis=1)
    ratio = 2 * special.rel_entr(observed, np.outer(by_outcome, firms) / total).sum()
    excess = ((total / firms).sum() - 1) * ((total / by_outcome).sum() - 1)
    return float(ratio / (1 + excess / (6 * total * (len(firms) - 1))))


def prudent_bounds(firms: ArrayLike, defaults: ArrayLike, confidence: float) -> np.ndarray:
    """Return Pluto and Tasche's upper bound on each grade's probability of default.

    The grades come best first. Each is pooled with all worse ones, which can only be riskier, so
    that even a grade with no default gets a bound.
    """
    firms, defaults = (np.cumsum(np.asarray(counts)[::-1])[::-1] for counts in (firms, defaults))
    bounds = special.betaincinv(defaults + 1, firms - defaults, confidence)
    return np.where(defaults < firms, bounds, 1.0)


def rate_interval(firms: int, defaults: int) -> tuple[float, float]:
    """Return Jeffreys' 95% interval for a default rate."""
    low, high = special.betaincinv(defaults + 0.5, firms - defaults + 0.5, [0.025, 0.975])
    return low if defaults else 0.0, high if defaults < firms else 1.0


def delong(places: np.ndarray, happened: np.ndarray, firms: np.ndarray) -> tuple[float, float]:
    """Return the AUC and its standard error, with a firm's rows counted together.

    The method is Obuchowski's (1997). `places` are the rows' `placements` or, to compare two
    rankings, the differences of theirs. `firms` numbers each row's firm, from 0.
    """
    auc = places[happened].mean()
    variance, by_outcome = 0.0, []
    for rows in (happened, ~happened):
        by_outcome.append(np.bincount(firms, (places - auc) * rows) / rows.sum())
        variance += _unbiased(firms[rows]) * (by_outcome[-1] ** 2).sum()
    variance += 2 * _unbiased(firms) * (by_outcome[0] @ by_outcome[1])
    return float(auc), float(np.sqrt(np.maximum(variance, 0)))


def _unbiased(firms: np.ndarray) -> float:
    """Return the factor n / (n - 1) of a variance among these firms; NaN for one firm."""
    count = np.count_nonzero(np.bincount(firms))
    return count / (count - 1) if count > 1 else np.nan
