"""The words in which a test ends, and the thresholds behind them."""

from typing import NamedTuple

import numpy as np

LEVEL = 0.05
ALL = "all"
# The events that a probability can be of.
DEFAULT, DOWNGRADE = "default", "downgrade"

PASS = "pass"
TOO_FEW_DEFAULTS, TOO_FEW_FIRMS = "too few defaults", "too few firms"
TOO_LOW, TOO_HIGH, MISFIT = "too low", "too high", "misfit"
TOO_KIND, TOO_HARSH = "too kind", "too harsh"
WEAK, CHANCE, REVERSED = "weak", "no better than chance", "reversed"
CONCENTRATED, SHIFTED = "concentrated", "shifted"
BETTER, NO_CLEAR_GAP, WORSE = "better", "no clear gap", "worse"
BORDERLINE = "borderline"
TOO_FEW = (TOO_FEW_DEFAULTS, TOO_FEW_FIRMS)
UNDECIDED = (*TOO_FEW, BORDERLINE)

# A ranking is weak below an accuracy ratio (an AUC of 0.7) or a Kendall's tau of this size.
ADEQUATE_RANKING = 0.4


class Test(NamedTuple):
    """A row of tests.csv. `group` is a grade, or `ALL`."""

    test: str
    group: str
    statistic: float
    p_value: float
    verdict: str


def ranking_verdict(value: float, low: float, high: float, undecided: str) -> str:
    """Judge a rank correlation by its interval, which may be too wide to tell: `undecided`."""
    if high < 0:
        return REVERSED
    if high < ADEQUATE_RANKING:
        return WEAK if low > 0 else CHANCE
    if not low > 0:
        return undecided
    return PASS if value >= ADEQUATE_RANKING else BORDERLINE


def beyond_chance(p_values: np.ndarray) -> np.ndarray:
    """Mark the tests that fail although there are so many of them, by Holm's rule."""
    order = np.argsort(p_values)
    limits = LEVEL / np.arange(len(order), 0, -1)
    failed = np.empty(len(order), dtype=bool)
    failed[order] = np.logical_and.accumulate(np.asarray(p_values)[order] < limits)
    return failed


def paired_verdict(lead: float, p_value: float) -> str:
    """Say whether the first of two models is the better, given its `lead` over the second."""
    return NO_CLEAR_GAP if not p_value < LEVEL else BETTER if lead > 0 else WORSE
