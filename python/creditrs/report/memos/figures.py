"""How memos write figures, and which one stands for each kind of model."""

import math

import numpy as np
import pandas as pd

from creditrs.credit.formulas import BOUND
from creditrs.models.scoring.assessment import Assessment
from creditrs.models.scoring.sense import InputSense
from creditrs.report import wording

MISSING = "\N{EN DASH}"
NOT_RATED = "Not rated"
NOT_MEANINGFUL = "n.m."
# Ratios of these kinds are read as percentages. One that is in percent already has larger values.
_SHARES, _LARGEST_SHARE = ("margin", "return"), 1.0
_RATES = ("revenue_growth", "asset_growth", "int_debt", "int_totdebt", "int_sale", "efftax")
_OF_PRICES = ("share_return", "drawdown", "volatility")
_LEAST_CHANCE = 1e-4
# From here on a figure is shortened, as in 1.25m. Below, "5.3k" could be thousands of millions.
_LONG = 1e6


def outcome(label: object) -> str:
    """Write a grade or another result. To a reader, a change of "none" would mean no result."""
    if pd.isna(label):
        return NOT_RATED
    return "no change" if label == "none" else str(label)


def chance_column(assessment: Assessment) -> str | None:
    """Name the probability that sums up the risk: of default, of distress or of a downgrade."""
    return next((name for name in CHANCE_NAMES if name in assessment.results), None)


CHANCE_NAMES = {
    "pd": "Default within a year",
    "p_distressed": "Chance of distress",
    "p_downgrade": "Chance of a downgrade",
}


def chance(value: float) -> str:
    """Write a probability, but none so small that no data could bear it out."""
    if math.isnan(value):
        return MISSING
    return "<0.01%" if value < _LEAST_CHANCE else wording.chance(value)


def amount(number: float, digits: int) -> str:
    """Write an amount of money, in its unit."""
    return (
        MISSING if math.isnan(number) else f"{number:z,.{digits}f}".replace("-", "\N{MINUS SIGN}")
    )


def value(sense: InputSense, position: int, number: float) -> str:
    """Write the value of an input as an analyst reads it."""
    if math.isnan(number):
        return MISSING
    ratio, quantiles = sense.ratios[position], sense.quantiles[position]
    is_over_zero = abs(number) == BOUND and ratio is not None and not ratio.is_size
    if is_over_zero or math.isinf(number) or (number < 0 and sense.negative_is_worst[position]):
        return NOT_MEANINGFUL
    if ratio is not None and ratio.name.startswith(_OF_PRICES):
        return wording.fine_percent(number)
    is_share = ratio is not None and (ratio.category in _SHARES or ratio.name in _RATES)
    if is_share and np.abs(quantiles[[25, 75]]).max() < _LARGEST_SHARE:
        return wording.fine_percent(number)
    if 0.1 <= abs(number) < 100 or number == 0:
        return wording.fixed(number, 2 if abs(number) < 10 else 1)
    if abs(number) >= _LONG:
        return wording.short(number)
    return wording.whole(number) if abs(number) >= 100 else wording.fixed(number, 3)
