"""The known financial ratios: their names, categories, signs and formulas."""

from creditrs.credit.ratios.categories import categorize
from creditrs.credit.ratios.matching import (
    find_ratio,
    in_percent,
    is_logarithm,
    is_share_signal,
    same_ratio,
)
from creditrs.credit.ratios.ratio import OTHER, RISK, Ratio
from creditrs.credit.ratios.table import RATIOS, items_behind, why_no_input

__all__ = [
    "OTHER",
    "RATIOS",
    "RISK",
    "Ratio",
    "categorize",
    "find_ratio",
    "in_percent",
    "is_logarithm",
    "is_share_signal",
    "items_behind",
    "same_ratio",
    "why_no_input",
]
